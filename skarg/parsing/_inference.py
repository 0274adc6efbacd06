"""Running a parser network: in 8-bit integers on a CPU, or as it was trained on any device."""

import copy
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from skarg.parsing._int8 import Floats, Int8Layer, Int8Linear, Int8LSTM
from skarg.parsing._network import ParserNetwork
from skarg.parsing._subwords import SubwordBatch

# The lower layers keep more of a word's meaning than the upper ones.
N_VECTOR_LAYERS = 3


class Runner:
    """The network in float32. Results are on the CPU, without padding."""

    def __init__(self, network: ParserNetwork, device: str = "cpu") -> None:
        self.config, self.subwords, self.device = network.config, network.subwords, device
        self.network = network if device == "cpu" else copy.deepcopy(network).to(device)

    def states(self, batch: SubwordBatch) -> Tensor:
        """Return a vector for each subword."""
        states = self.network.encode(batch.to(self.device), N_VECTOR_LAYERS)[-1]
        return states.cpu()[~batch.padding]

    def score(self, batch: SubwordBatch) -> tuple[Tensor, Tensor, Tensor]:
        """Return what :meth:`states` does, each word's tag logits, and each span's label logits."""
        moved = batch.to(self.device)
        layers = self.network.encode(moved)
        tags, spans = self.network.score(layers[-1], moved)
        return layers[: N_VECTOR_LAYERS + 1][-1].cpu()[~batch.padding], tags.cpu(), spans.cpu()


class Int8Runner(Runner):
    """The network with its wide products in 8-bit integers; if ``fast``, less its top layer."""

    def __init__(self, network: Any, *, fast: bool) -> None:
        super().__init__(network)
        self._layers = [Int8Layer(layer) for layer in network.layers]
        if fast and len(self._layers) > N_VECTOR_LAYERS:
            self._layers.pop()
        self._lstms = Int8LSTM(network.rightward), Int8LSTM(network.leftward)
        self._merge, self._words, self._starts, self._ends = (
            Int8Linear(linear.weight, linear.bias)
            for linear in (network.merge[0], network.words[0], network.starts, network.ends)
        )

    def states(self, batch: SubwordBatch) -> Tensor:
        """Return a vector for each subword."""
        return self._encode(batch, N_VECTOR_LAYERS)[-1]

    def score(self, batch: SubwordBatch) -> tuple[Tensor, Tensor, Tensor]:
        """Return what :meth:`states` does, each word's tag logits, and each span's label logits."""
        network, layers = self.network, self._encode(batch, None)
        present = torch.arange(batch.first.shape[1]) < batch.n_words[:, None]
        sizes = (~batch.padding).sum(dim=1, keepdim=True)
        places = [(p + sizes.cumsum(0) - sizes)[present] for p in (batch.first, batch.last)]
        words = network.merge[1](self._merge(torch.cat([layers[-1][p] for p in places], dim=1)))
        lengths = batch.n_words.tolist()
        rightward = self._lstms[0](words, lengths)
        leftward = self._lstms[1](words.flip(0), lengths[::-1]).flip(0)
        words = network.words[1:](self._words(torch.cat([words, 2 * rightward, 2 * leftward], 1)))
        spans = torch.cat(list(self._score_spans(words, batch.n_words)))
        return layers[:N_VECTOR_LAYERS][-1], network.tagger(words), spans

    def _encode(self, batch: SubwordBatch, n_layers: int | None) -> list[Tensor]:
        lengths = (~batch.padding).sum(dim=1).tolist()
        states = [self.network.encode(batch, 0)[0][~batch.padding]]
        for layer in self._layers[:n_layers]:
            states.append(layer(states[-1], lengths))
        return states[1:]

    def _score_spans(self, words: Tensor, lengths: Tensor) -> Iterator[Tensor]:
        before, after = words.roll(1, 0), words.roll(-1, 0)
        before[lengths.cumsum(0) - lengths] = after[lengths.cumsum(0) - 1] = 0
        starts = self._starts(torch.cat([before, words], dim=1)).split(lengths.tolist())
        ends = self._ends(torch.cat([words, after], dim=1)).split(lengths.tolist())
        widths = self.network.widths.weight.numpy()
        # One sentence at a time stays in the processor's cache.
        for start, end in zip(starts, ends, strict=True):
            hidden = _span_states(start.numpy(), end.numpy(), widths)
            yield self.network.labeller(torch.from_numpy(hidden))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _span_states(starts: Floats, ends: Floats, widths: Floats) -> NDArray[np.float32]:
    """Compute what ``ParserNetwork.score`` calls ``hidden``, for one sentence, in one pass."""
    n, head = len(starts), widths.shape[1]
    hidden, row = np.empty((n * (n + 1) // 2, head), np.float32), 0
    for first in range(n):
        left, left_factor = starts[first, :head], starts[first, head:]
        for last in range(first, n):
            right, right_factor = ends[last, :head], ends[last, head:]
            width, out = widths[min(last - first, len(widths) - 1)], hidden[row]
            for j in range(head):
                value = left[j] + right[j] + width[j] + left_factor[j] * right_factor[j]
                out[j] = max(value, np.float32(0))
            row += 1
    return hidden
