"""Encoders that pass windows of subwords through layers, of which the top ones can learn."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from skarg._encoders._encoder import Encoder, Floats, to_bytes, to_halves
from skarg._encoders._passage import Passage, Unit
from skarg._utils.cache import CacheUse
from skarg._utils.parameters import Integer, check
from skarg._utils.ragged import Split, mean_of_runs, offsets_of


class LowerStates(NamedTuple):
    """The frozen states of one passage, with its windows laid end to end.

    ``lengths`` counts each window's rows, and ``sizes`` each word's subwords. Word by word,
    ``rows`` lists the rows of those subwords.
    """

    states: NDArray[np.float16]
    lengths: NDArray[np.int32]
    rows: NDArray[np.int32]
    sizes: NDArray[np.int32]


class TopLayers(nn.Module):
    """Some top layers of an encoder. Its ``state_dict`` holds their weights and nothing else."""

    def __init__(self, stack: nn.Module) -> None:
        super().__init__()
        self.stack = stack

    def forward(self, passages: Sequence[LowerStates]) -> Tensor:
        """Return a row for each word of the passages: the mean of its subwords' last states."""
        weight = next(self.parameters())
        lengths = np.concatenate([each.lengths for each in passages])
        starts = offsets_of([len(each.states) for each in passages])[:-1]
        present = np.arange(lengths.max(initial=0)) < lengths[:, None]
        padded = np.zeros((*present.shape, passages[0].states.shape[1]), np.float16)
        padded[present] = np.concatenate([each.states for each in passages])
        moved = [each.rows + start for each, start in zip(passages, starts, strict=True)]
        arrays = padded, ~present, np.hstack(moved), np.hstack([each.sizes for each in passages])
        states, padding, rows, sizes = (torch.from_numpy(a).to(weight.device) for a in arrays)
        states = states.to(weight.dtype)
        if len(states):
            states = self.stack(states, padding)
        subwords = states[~padding].index_select(0, rows)
        sums = states.new_zeros(len(sizes), states.shape[-1])
        return sums.index_add(0, torch.repeat_interleave(sizes), subwords) / sizes[:, None]


class _Read(NamedTuple):
    """The states of a passage's windows. Word by word, ``rows`` lists those of its subwords."""

    windows: list[Floats]
    rows: NDArray[np.int64]
    sizes: NDArray[np.int64]


class LayeredEncoder(Encoder):
    """A word's vector is the mean of its subwords' states. :meth:`top` gives layers to train."""

    # How many rows of a window's states stand before those of its subwords.
    _n_opening = 1
    # How many layers lead up to the word vectors, and so may be fine-tuned.
    n_layers: int

    def encode(self, passages: Sequence[Passage], unit: Unit = "sentence") -> list[Floats]:
        """Return the vectors of each passage's words; no passage is empty."""
        return [
            mean_of_runs(np.concatenate(read.windows)[read.rows], read.sizes)
            for read in self._read(passages, unit, None)
        ]

    def lower_states(
        self,
        passages: Sequence[Passage],
        n_top: int,
        *,
        unit: Unit = "sentence",
        cache: CacheUse = True,
        verbose: bool = False,
    ) -> list[LowerStates]:
        """Return what ``top(n_top)`` reads of each passage, computing only what is not cached."""
        depth = self._depth_below(n_top)

        def compute(chunk: list[Passage]) -> list[bytes]:
            return [_packed(read) for read in self._read(chunk, unit, depth)]

        nothing = np.zeros(0, np.int32)
        empty = LowerStates(np.zeros((0, self.width), np.float16), nothing, nothing, nothing)
        found = [empty] * len(passages)
        kind = f"layer {depth} by {unit}"
        for row, result in self._cached(compute, passages, kind, cache, verbose):
            found[row] = _unpacked(result, self.width)
        return found

    def top(self, n_top: int) -> TopLayers:
        """Return a trainable float32 copy of the top ``n_top`` layers, on the CPU."""
        layers = self._copy_layers(self._depth_below(n_top))
        return TopLayers(layers).float().cpu().requires_grad_().eval()

    def states(self, windows: list[list[int]], depth: int | None = None) -> list[Floats]:
        """Return each window's states, marks included: after ``depth`` layers, or its vectors."""
        return self._states(windows, depth)

    def _depth_below(self, n_top: int) -> int:
        check("The number of layers to fine-tune", n_top, Integer(1))
        if n_top > self.n_layers:
            raise ValueError(
                f"The encoder {self.fingerprint.partition(' ')[2]!r} has {self.n_layers} layers "
                f"that can be fine-tuned; got {n_top}."
            )
        return self.n_layers - n_top

    def _read(self, passages: Sequence[Passage], unit: Unit, depth: int | None) -> Iterator[_Read]:
        splits = self._split(passages, unit)
        inputs = [each.ids[read.start : read.stop] for each in splits for read, _ in each.windows]
        all_states = iter(self.states(inputs, depth))
        for split in splits:
            states = [next(all_states) for _ in split.windows]
            # The row of each subword, once the windows' states are laid end to end.
            rows = np.arange(len(split.ids))
            opening = self._n_opening
            for (read, kept), own in zip(split.windows, states, strict=True):
                rows[kept.start : kept.stop] += opening - read.start
                opening += len(own)
            sizes = split.ends - split.starts
            offsets = offsets_of(sizes)
            subwords = np.arange(offsets[-1]) + np.repeat(split.starts - offsets[:-1], sizes)
            yield _Read(states, rows[subwords], sizes)

    def _split(self, passages: Sequence[Passage], unit: Unit) -> list[Split]:
        """Split passages into subwords, and those into windows that the model can read."""
        raise NotImplementedError

    def _states(self, windows: list[list[int]], depth: int | None) -> list[Floats]:
        raise NotImplementedError

    def _copy_layers(self, depth: int) -> nn.Module:
        """Copy the layers above ``depth`` into a module from states and padding to states."""
        raise NotImplementedError


def tunable(encoder: Encoder) -> LayeredEncoder:
    """Return ``encoder`` if it has layers that can be fine-tuned."""
    if not isinstance(encoder, LayeredEncoder):
        raise ValueError(
            f"The encoder {encoder.fingerprint.split(' ', 1)[-1]!r} has 0 layers that can be "
            "fine-tuned. Keep it frozen, or pass a bundled or a Hugging Face encoder."
        )
    return encoder


def upper_half(layers: Sequence[Tensor]) -> Tensor:
    """Average the upper layers, since the last alone is tuned to the pretraining task."""
    upper = torch.stack(list(layers[len(layers) // 2 :]))
    return nn.functional.layer_norm(upper, upper.shape[-1:]).mean(dim=0)


def _packed(read: _Read) -> bytes:
    lengths = [len(window) for window in read.windows]
    counts = [len(lengths), len(read.rows), len(read.sizes)]
    layout = np.concatenate([counts, lengths, read.rows, read.sizes]).astype("<i4")
    return layout.tobytes() + to_bytes(to_halves(np.concatenate(read.windows)))


def _unpacked(data: bytes, width: int) -> LowerStates:
    counts = np.frombuffer(data, "<i4", 3)
    layout = np.frombuffer(data, "<i4", counts.sum(), counts.nbytes)
    lengths, rows, sizes = np.split(layout, counts.cumsum()[:-1])
    states = np.frombuffer(data, "<f2", offset=counts.nbytes + layout.nbytes)
    return LowerStates(states.reshape(-1, width), lengths, rows, sizes)
