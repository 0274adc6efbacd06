"""LSTMs over a tree's words, over its nodes in pre-order, and up the tree."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from skarg._utils.ragged import length_batches
from skarg.classification._shared._batches import TreeBatch
from skarg.classification._shared._network import TreeNetwork
from skarg.nn import segment_sum
from skarg.training import Output

_PADDED_STEPS = 1200


class BiLSTM(TreeNetwork):
    """Reads the words, the nodes, or both; self-attention joins two readings."""

    def __init__(self, *, view: str, **shared: Any) -> None:
        super().__init__(**shared)
        views = ("words", "tree") if view == "both" else (view,)
        self.readers = nn.ModuleDict({name: _Reader(self.width) for name in views})
        self.attention = nn.MultiheadAttention(self.width, 1) if view == "both" else None

    def forward(self, batch: TreeBatch) -> Output:
        """Return class logits, with the trees' embeddings as an extra."""
        x = self.embed(batch)
        steps = {"words": (x[batch.leaves], batch.graph[batch.leaves]), "tree": (x, batch.graph)}
        readings = torch.stack([reader(*steps[name]) for name, reader in self.readers.items()])
        if self.attention is not None:
            readings = readings + self.attention(readings, readings, readings)[0]
        embedding = readings.mean(dim=0)
        return Output(self.classify(embedding, batch), [], {"embedding": embedding})


class _Reader(nn.Module):
    """An LSTM in each direction, and the maximum of their states over the sequence."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(width, width)
        self.leftward = nn.LSTM(width, width)
        self.merge = nn.Linear(2 * width, width)

    def forward(self, x: Tensor, sequence: Tensor) -> Tensor:
        lengths = torch.bincount(sequence)
        starts = lengths.cumsum(0) - lengths
        # Padded groups of similar length run several times faster than packed sequences.
        groups = length_batches(lengths.tolist(), _PADDED_STEPS)
        peaks = []
        for group in groups:
            length = lengths[group]
            start = starts[group]
            step = torch.arange(int(length.max()), device=x.device)[:, None]
            ahead = step.minimum(length - 1)
            states = [
                lstm(nn.functional.embedding(start + places, x))[0]
                for lstm, places in ((self.rightward, ahead), (self.leftward, length - 1 - ahead))
            ]
            padding = (step >= length)[..., None]
            peaks.append(torch.cat(states, dim=2).masked_fill(padding, -1).max(dim=0).values)
        order = torch.from_numpy(np.argsort(np.concatenate(groups))).to(x.device)
        return self.merge(torch.cat(peaks)[order])


class TreeLSTM(TreeNetwork):
    """The child-sum Tree-LSTM of Tai, Socher and Manning, run one depth at a time."""

    def __init__(self, **shared: Any) -> None:
        super().__init__(**shared)
        self.from_input = nn.Linear(self.width, 4 * self.width)
        self.from_children = nn.Linear(self.width, 3 * self.width, bias=False)
        self.from_child = nn.Linear(self.width, self.width, bias=False)
        # Open forget gates let the words reach the root from the start.
        self.from_input.bias.data[3 * self.width :] = 2

    def forward(self, batch: TreeBatch) -> Output:
        """Return class logits, with the roots' states as an extra."""
        order, sizes, places = _by_depth(batch)
        levels = self.from_input(self.embed(batch).index_select(0, order)).split(sizes)
        hidden = cell = levels[0].new_zeros(0, self.width)
        parents = places[:0]
        for given, above in zip(levels[::-1], places.split(sizes)[::-1], strict=True):
            gates, forget = given.split([3 * self.width, self.width], dim=1)
            kept = (forget.index_select(0, parents) + self.from_child(hidden)).sigmoid() * cell
            gates = gates + self.from_children(segment_sum(hidden, parents, len(given)))
            write, show, new = gates.chunk(3, dim=1)
            cell = (write.sigmoid() * new.tanh()).index_add(0, parents, kept)
            hidden = show.sigmoid() * cell.tanh()
            parents = above
        return Output(self.classify(hidden, batch), [], {"embedding": hidden})


def _by_depth(batch: TreeBatch) -> tuple[Tensor, list[int], Tensor]:
    """Return the nodes by depth, each depth's size, and each parent's place within its depth."""
    parents, children = batch.edge_index.cpu().numpy()
    above = np.zeros(len(batch.graph), np.int64)
    depths = [0] * len(batch.graph)
    above[children] = parents
    for parent, child in zip(parents.tolist(), children.tolist(), strict=True):
        depths[child] = depths[parent] + 1
    order = np.argsort(depths, kind="stable")
    sizes = np.bincount(depths)
    places = np.argsort(order) - (np.cumsum(sizes) - sizes)[depths]
    nodes, lifted = (torch.from_numpy(a).to(batch.graph) for a in (order, places[above[order]]))
    return nodes, sizes.tolist(), lifted
