"""The parser's network: a BERT-style encoder, a BiLSTM, a tagger and a span labeller."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from skarg.parsing._subwords import N_SHAPES, SubwordBatch, Subwords

_MAX_WIDTH = 40


@dataclass(frozen=True)
class ParserConfig:
    """All that a model file holds besides weights. ``chains[0]`` is empty: no constituent."""

    vocabulary: list[str]
    tags: list[str]
    chains: list[list[str]]
    width: int = 384
    n_layers: int = 6
    n_heads: int = 12
    feedforward_width: int = 1536
    head_width: int = 256


class Scores(NamedTuple):
    """Logits for each word, and for each span in the order of sentence, start and end."""

    tags: Tensor
    spans: Tensor


class ParserNetwork(nn.Module):
    """Scores part-of-speech tags and constituent labels."""

    def __init__(self, config: ParserConfig, dropout: float = 0.1) -> None:
        super().__init__()
        self.config = config
        self.subwords = Subwords(config.vocabulary)
        width, head = config.width, config.head_width
        self.pieces = nn.Embedding(len(config.vocabulary), width)
        self.positions = nn.Embedding(512, width)
        self.shapes = nn.Embedding(N_SHAPES, width)
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.layers = nn.ModuleList(_encoder_layer(config, dropout) for _ in range(config.n_layers))
        self.dropout = nn.Dropout(dropout)
        self.merge = nn.Sequential(nn.Linear(2 * width, width), nn.LayerNorm(width))
        self.rightward = nn.LSTM(width, head, batch_first=True)
        self.leftward = nn.LSTM(width, head, batch_first=True)
        self.words = nn.Sequential(
            nn.Linear(width + 2 * head, head), nn.GELU(), nn.LayerNorm(head), nn.Dropout(dropout)
        )
        self.tagger = nn.Linear(head, len(config.tags))
        self.starts = nn.Linear(2 * head, 2 * head)
        self.ends = nn.Linear(2 * head, 2 * head)
        self.widths = nn.Embedding(_MAX_WIDTH + 1, head)
        self.labeller = nn.Linear(head, len(config.chains))
        nn.init.zeros_(self.shapes.weight)
        nn.init.zeros_(self.widths.weight)

    def encode(self, batch: SubwordBatch, n_layers: int | None = None) -> list[Tensor]:
        """Return subword states of the embeddings and of each of the first ``n_layers`` layers."""
        embedded = self.pieces(batch.ids) + self.shapes(batch.shapes)
        states = [self.norm(embedded + self.positions.weight[: batch.ids.shape[1]])]
        hidden = self.dropout(states[0])
        for layer in self.layers[:n_layers]:
            hidden = layer(hidden, src_key_padding_mask=batch.padding)
            states.append(hidden)
        return states

    def forward(self, batch: SubwordBatch) -> Scores:
        """Score every word and every span."""
        return self.score(self.encode(batch)[-1], batch)

    def score(self, subwords: Tensor, batch: SubwordBatch) -> Scores:
        """Score every word and every span, from the encoder's last states."""
        words = self._word_states(subwords, batch)
        n_words = words.shape[1]
        present = torch.arange(n_words, device=words.device) < batch.n_words[:, None]
        words = words * present[..., None]
        # A boundary is seen from both sides: the word inside the span and the one outside it.
        padded = nn.functional.pad(words, (0, 0, 1, 1))
        starts = self.starts(torch.cat([padded[:, :-2], words], -1)).flatten(0, 1)
        ends = self.ends(torch.cat([words, padded[:, 2:]], -1)).flatten(0, 1)

        ordered = present.new_ones(n_words, n_words).triu()
        sentence, first, last = (ordered & present[:, None, :]).nonzero(as_tuple=True)
        offset = sentence * n_words
        left, left_factor = (part.index_select(0, offset + first) for part in starts.chunk(2, -1))
        right, right_factor = (part.index_select(0, offset + last) for part in ends.chunk(2, -1))
        hidden = left + right + self.widths((last - first).clamp(max=_MAX_WIDTH))
        hidden = torch.addcmul(hidden, left_factor, right_factor).relu()
        return Scores(self.tagger(words[present]), self.labeller(hidden))

    def _word_states(self, subwords: Tensor, batch: SubwordBatch) -> Tensor:
        rows = torch.arange(len(subwords), device=subwords.device)[:, None]
        words = self.merge(torch.cat([subwords[rows, batch.first], subwords[rows, batch.last]], -1))
        words = self.dropout(words)
        # Mirroring each sentence in place keeps padding last, and is faster than packing.
        places = torch.arange(words.shape[1], device=words.device)
        mirror = (batch.n_words[:, None] - 1 - places) % words.shape[1]
        rightward = self.rightward(words)[0]
        leftward = self.leftward(words[rows, mirror])[0][rows, mirror]
        states: Tensor = self.words(torch.cat([words, 2 * rightward, 2 * leftward], -1))
        return states


def _encoder_layer(config: ParserConfig, dropout: float) -> nn.TransformerEncoderLayer:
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
