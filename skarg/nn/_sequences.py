"""Layers over sequences that lie end to end, without padding."""

import numpy as np
import torch
from torch import Tensor, nn

from skarg._utils.ragged import length_batches, offsets_of

_PADDED_STEPS = 1200


def embed_bags(ids: Tensor, rows: Tensor, offsets: Tensor, mode: str) -> Tensor:
    """Return the "sum" or "mean" of ``rows[ids]`` for each bag; ``offsets`` are their starts."""
    if rows.is_cpu:
        return nn.functional.embedding_bag(ids, rows, offsets, mode=mode)
    # On Apple's MPS, torch 2.6 has no such operation.
    sizes = offsets.diff(append=offsets.new_tensor([len(ids)]))
    bags = torch.arange(len(offsets), device=rows.device).repeat_interleave(sizes)
    sums = rows.new_zeros(len(offsets), rows.shape[1]).index_add(0, bags, rows.index_select(0, ids))
    return sums if mode == "sum" else sums / sizes.clamp(min=1)[:, None]


def range_means(rows: Tensor, ranges: Tensor) -> Tensor:
    """Average ``rows[start:end]`` for each pair in the last dimension of ``ranges``."""
    starts, ends = ranges.reshape(-1, 2).T
    sizes = ends - starts
    offsets = sizes.cumsum(0) - sizes
    shifts = (starts - offsets).repeat_interleave(sizes)
    places = torch.arange(len(shifts), device=rows.device) + shifts
    means = embed_bags(places, rows, offsets, "mean")
    return means.view(*ranges.shape[:-1], rows.shape[1])


class BothWays(nn.Module):
    """An LSTM in each direction. No sequence may be empty."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(width, hidden)
        self.leftward = nn.LSTM(width, hidden)

    def forward(self, x: Tensor, lengths: list[int]) -> Tensor:
        """Return the states of both directions side by side."""
        offsets = offsets_of(lengths)
        # Padded groups of similar length run several times faster than packed sequences.
        groups = [np.array(group) for group in length_batches(lengths, _PADDED_STEPS)]
        directions = []
        for lstm in (self.rightward, self.leftward):
            states = []
            places = np.zeros(len(x), dtype=np.int64)
            done = 0
            for group in groups:
                first = offsets[group]
                last = offsets[group + 1] - 1
                step = np.arange((last - first).max() + 1)[:, None]
                rows = (first + step if lstm is self.rightward else last - step).clip(first, last)
                real = step <= last - first
                places[rows[real]] = done + np.flatnonzero(real)
                done += rows.size
                padded = nn.functional.embedding(torch.from_numpy(rows).to(x.device), x)
                states.append(lstm(padded)[0].flatten(0, 1))
            order = torch.from_numpy(places).to(x.device)
            directions.append(torch.cat(states).index_select(0, order))
        return torch.cat(directions, dim=1)
