"""The bundled encoders' network, a BERT with word shapes, as it is trained."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import torch
from torch import Tensor, nn

from skarg._encoders._checkpoint import read_checkpoint
from skarg._encoders._hub import find_source, load_pretrained
from skarg._encoders._model_file import quantize
from skarg._encoders._subwords import N_SHAPES, SubwordBatch

# The parts of a layer, and what transformers calls them.
_PARTS = {
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


@dataclass(frozen=True)
class BertConfig:
    """A network's vocabulary and sizes."""

    vocabulary: list[str]
    width: int
    n_layers: int
    n_heads: int
    feedforward_width: int

    @classmethod
    def among(cls, settings: Mapping[str, Any]) -> Self:
        """Pick the encoder's settings from those of a model file."""
        return cls(**{field.name: settings[field.name] for field in fields(cls)})


class Bert(nn.Module):
    """Subwords to their states in context."""

    def __init__(self, config: BertConfig, dropout: float = 0.1) -> None:
        super().__init__()
        self.config = config
        self.pieces = nn.Embedding(len(config.vocabulary), config.width)
        self.positions = nn.Embedding(512, config.width)
        self.shapes = nn.Embedding(N_SHAPES, config.width)
        self.norm = nn.LayerNorm(config.width, eps=1e-12)
        self.layers = Layers(encoder_layer(config, dropout) for _ in range(config.n_layers))
        self.dropout = nn.Dropout(dropout)
        nn.init.zeros_(self.shapes.weight)

    def forward(self, batch: SubwordBatch, n_layers: int | None = None) -> list[Tensor]:
        """Return the states of the embeddings and of each of the first ``n_layers`` layers."""
        embedded = self.pieces(batch.ids) + self.shapes(batch.shapes)
        states = [self.norm(embedded + self.positions.weight[: batch.ids.shape[1]])]
        hidden = self.dropout(states[0])
        for layer in list(self.layers)[:n_layers]:
            hidden = layer(hidden, src_key_padding_mask=batch.padding)
            states.append(hidden)
        return states


class Layers(nn.ModuleList):
    """Transformer layers that run one after another."""

    def forward(self, states: Tensor, padding: Tensor) -> Tensor:
        """Return the last layer's states."""
        for layer in self:
            states = layer(states, src_key_padding_mask=padding)
        return states


def encoder_layer(config: BertConfig, dropout: float = 0.1) -> nn.TransformerEncoderLayer:
    layer = nn.TransformerEncoderLayer(
        config.width,
        config.n_heads,
        config.feedforward_width,
        dropout=0.0,
        activation="gelu",
        layer_norm_eps=1e-12,
        batch_first=True,
    )
    # Only the residual branches drop out: masks for the wide tensors are slow to draw on a CPU.
    layer.dropout1.p = layer.dropout2.p = dropout
    return layer


def copy_bert(name: str, revision: str | None = None) -> Bert:
    """Copy an uncased BERT, by Hugging Face name or folder."""
    source = find_source(name, revision)
    (tokenizer, bert), _ = load_pretrained(source, lambda how: read_checkpoint(source.name, how))
    sizes = bert.config
    index = tokenizer.get_vocab()
    expected = "encoder must be an uncased BERT with 512 positions"
    if sizes.model_type != "bert" or sizes.max_position_embeddings != 512:
        raise ValueError(f"{expected}; {name!r} is a {sizes.model_type!r} model of another shape.")
    if tokenizer.tokenize("The Act") != tokenizer.tokenize("the act"):
        raise ValueError(f"{expected}; {name!r} is cased, and skarg would give it no capitals.")
    config = BertConfig(
        vocabulary=sorted(index, key=index.__getitem__),
        width=sizes.hidden_size,
        n_layers=sizes.num_hidden_layers,
        n_heads=sizes.num_attention_heads,
        feedforward_width=sizes.intermediate_size,
    )
    network = Bert(config).float()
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
        projections = [getattr(theirs.attention.self, part) for part in ("query", "key", "value")]
        weights = {
            "self_attn.in_proj_weight": torch.cat([part.weight for part in projections]),
            "self_attn.in_proj_bias": torch.cat([part.bias for part in projections]),
        }
        for our_name, their_name in _PARTS.items():
            weights |= theirs.get_submodule(their_name).state_dict(prefix=f"{our_name}.")
        ours.load_state_dict(weights)
    return network
