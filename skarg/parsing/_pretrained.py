"""Starting a parser network from a pretrained BERT-style encoder."""

import torch

from skarg.parsing._int8 import quantize
from skarg.parsing._network import ParserConfig, ParserNetwork


def network_from_bert(encoder: str, tags: list[str], chains: list[list[str]]) -> ParserNetwork:
    """Copy an uncased BERT, by Hugging Face name or folder, under fresh parsing heads."""
    from transformers import AutoModel, AutoTokenizer

    bert = AutoModel.from_pretrained(encoder)
    if bert.config.model_type != "bert" or bert.config.max_position_embeddings != 512:
        raise ValueError(
            f"encoder must be an uncased BERT with 512 positions; {encoder!r} is a "
            f"{bert.config.model_type!r} model."
        )
    index = AutoTokenizer.from_pretrained(encoder).get_vocab()
    network = ParserNetwork(
        ParserConfig(
            vocabulary=sorted(index, key=index.__getitem__),
            tags=tags,
            chains=chains,
            width=bert.config.hidden_size,
            n_layers=bert.config.num_hidden_layers,
            n_heads=bert.config.num_attention_heads,
            feedforward_width=bert.config.intermediate_size,
        )
    )
    embeddings = bert.embeddings
    # The frozen table is rounded now, so that training sees what the model file will hold.
    values, scale = quantize(embeddings.word_embeddings.weight.data[: len(index)])
    network.pieces.weight.data = values * scale
    network.pieces.requires_grad_(False)
    network.positions.weight.data = (
        embeddings.position_embeddings.weight.data + embeddings.token_type_embeddings.weight.data[0]
    )
    network.norm.load_state_dict(embeddings.LayerNorm.state_dict())
    for ours, theirs in zip(network.layers, bert.encoder.layer, strict=True):
        attention = theirs.attention.self
        projections = (attention.query, attention.key, attention.value)
        weights = {
            "self_attn.in_proj_weight": torch.cat([part.weight for part in projections]),
            "self_attn.in_proj_bias": torch.cat([part.bias for part in projections]),
        }
        for name, module in {
            "self_attn.out_proj": theirs.attention.output.dense,
            "norm1": theirs.attention.output.LayerNorm,
            "linear1": theirs.intermediate.dense,
            "linear2": theirs.output.dense,
            "norm2": theirs.output.LayerNorm,
        }.items():
            weights |= module.state_dict(prefix=f"{name}.")
        ours.load_state_dict(weights)
    return network
