"""Running the parser's head: in 8-bit integers on a CPU, or as it was trained on any device."""

from collections.abc import Iterator
from functools import lru_cache

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from skarg._encoders import Floats, Int8Linear, Int8LSTM, ModelFile
from skarg.parsing._network import ParserHead, Scores


@lru_cache(maxsize=2)
def load_head(file: ModelFile, device: str, integers: bool) -> nn.Module:
    """Return the head in a model's file."""
    settings = file.settings
    if "chains" not in settings:
        raise ValueError(f"{file.path} holds an encoder, but no parser.")
    if integers:
        return Int8Head(file)
    sizes = settings["head_width"], len(settings["tags"]), len(settings["chains"])
    return file.load(lambda: ParserHead(settings["width"], *sizes)).to(device)


class Int8Head(nn.Module):
    """Stands in for ``ParserHead``, with its wide products in 8-bit integers."""

    def __init__(self, file: ModelFile) -> None:
        super().__init__()
        self._rightward = Int8LSTM(file, "rightward")
        self._leftward = Int8LSTM(file, "leftward")
        self._merge, self._words, self._starts, self._ends = (
            Int8Linear(file, name + ".{}") for name in ("merge.0", "words.0", "starts", "ends")
        )
        self._floats = {
            name: (file.weight(f"{name}.weight"), file.weight(f"{name}.bias"))
            for name in ("merge.1", "words.2", "tagger", "labeller")
        }
        self._widths = file.weight("widths.weight").numpy()

    def forward(self, edges: Tensor, lengths: list[int]) -> Scores:
        """Score every word and every span."""
        words = self._normalized(self._merge(edges), "merge.1")
        rightward = self._rightward(words, lengths)
        leftward = self._leftward(words.flip(0), lengths[::-1]).flip(0)
        words = self._words(torch.cat([words, 2 * rightward, 2 * leftward], 1))
        words = self._normalized(nn.functional.gelu(words), "words.2")
        spans = torch.cat(list(self._score_spans(words, torch.tensor(lengths))))
        return Scores(nn.functional.linear(words, *self._floats["tagger"]), spans)

    def _normalized(self, states: Tensor, name: str) -> Tensor:
        return nn.functional.layer_norm(states, states.shape[1:], *self._floats[name])

    def _score_spans(self, words: Tensor, lengths: Tensor) -> Iterator[Tensor]:
        before = words.roll(1, 0)
        after = words.roll(-1, 0)
        before[lengths.cumsum(0) - lengths] = after[lengths.cumsum(0) - 1] = 0
        starts = self._starts(torch.cat([before, words], dim=1)).split(lengths.tolist())
        ends = self._ends(torch.cat([words, after], dim=1)).split(lengths.tolist())
        # One sentence at a time stays in the processor's cache.
        for start, end in zip(starts, ends, strict=True):
            hidden = _span_states(start.numpy(), end.numpy(), self._widths)
            yield nn.functional.linear(torch.from_numpy(hidden), *self._floats["labeller"])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _span_states(starts: Floats, ends: Floats, widths: Floats) -> NDArray[np.float32]:
    """Compute what ``ParserHead`` calls ``hidden``, for one sentence, in one pass."""
    n = len(starts)
    head = widths.shape[1]
    hidden = np.empty((n * (n + 1) // 2, head), np.float32)
    row = 0
    for first in range(n):
        left = starts[first, :head]
        left_factor = starts[first, head:]
        for last in range(first, n):
            right = ends[last, :head]
            right_factor = ends[last, head:]
            width = widths[min(last - first, len(widths) - 1)]
            out = hidden[row]
            for j in range(head):
                value = left[j] + right[j] + width[j] + left_factor[j] * right_factor[j]
                out[j] = max(value, np.float32(0))
            row += 1
    return hidden
