"""The probabilities of a batch's pairs as a matrix, with the products that the network needs."""

from typing import Protocol

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from skarg.nn import segment_sum

# Up to this many arguments, dense products are the faster ones.
_ALWAYS_DENSE = 256
# In a sparse matrix, paths lead only along likelier links.
_NEGLIGIBLE = 1e-3


class LinkMatrix(Protocol):
    """The matrix ``L``, in which ``[i, j]`` is the probability of a link from ``i`` to ``j``."""

    def at(self, sources: Tensor, targets: Tensor) -> Tensor:
        """Return some entries. A source may be one place outside its target's document."""

    def spread(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return ``L x`` and ``Lᵀ x``: sums over each argument's parents, and over its children."""

    def paths(self, sources: Tensor, targets: Tensor) -> Tensor:
        """Return entries of ``L L``, the paths of two links."""

    def shared(self, sources: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return entries of ``L Lᵀ`` and ``Lᵀ L``: the shared parents, and the shared children."""


def link_matrix(p: Tensor, sources: Tensor, targets: Tensor, graph: Tensor) -> LinkMatrix:
    """Lay out the probabilities of some pairs. ``graph`` has each argument's document."""
    sizes = torch.bincount(graph, minlength=1)
    longest = int(sizes.max())
    if longest > _ALWAYS_DENSE and 2 * len(p) < len(sizes) * longest**2:
        return SparseLinks(p, sources, targets, graph)
    return DenseLinks(p, sources, targets, graph)


class DenseLinks:
    """A padded block for each document."""

    def __init__(self, p: Tensor, sources: Tensor, targets: Tensor, graph: Tensor) -> None:
        sizes = torch.bincount(graph, minlength=1)
        n = int(sizes.max())
        self._graph = graph
        self._first = (sizes.cumsum(0) - sizes)[graph]
        self._places = torch.arange(len(graph), device=graph.device) - self._first
        self._blocks = p.new_zeros(len(sizes), n, n)
        self._blocks[graph[sources], self._places[sources], self._places[targets]] = p

    def at(self, sources: Tensor, targets: Tensor) -> Tensor:
        padded = torch.nn.functional.pad(self._blocks, (0, 0, 1, 1))
        return self._take(padded, sources + 1, targets)

    def spread(self, x: Tensor) -> tuple[Tensor, Tensor]:
        n_graphs, n, _ = self._blocks.shape
        rows = self._graph * n + self._places
        padded = x.new_zeros(n_graphs * n, x.shape[1]).index_copy(0, rows, x)
        padded = padded.view(n_graphs, n, x.shape[1])
        parents = (self._blocks @ padded).flatten(0, 1)
        children = (self._blocks.mT @ padded).flatten(0, 1)
        return parents.index_select(0, rows), children.index_select(0, rows)

    def paths(self, sources: Tensor, targets: Tensor) -> Tensor:
        return self._take(self._blocks @ self._blocks, sources, targets)

    def shared(self, sources: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        parents = self._take(self._blocks @ self._blocks.mT, sources, targets)
        children = self._take(self._blocks.mT @ self._blocks, sources, targets)
        return parents, children

    def _take(self, blocks: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
        _, height, width = blocks.shape
        rows = self._graph[targets] * height + sources - self._first[targets]
        return blocks.flatten().index_select(0, rows * width + self._places[targets])


class SparseLinks:
    """For long documents, in which the work then grows with the candidates and not with n³."""

    def __init__(self, p: Tensor, sources: Tensor, targets: Tensor, graph: Tensor) -> None:
        self._p = p
        self._sources = sources
        self._targets = targets
        self._n = len(graph)
        self._keys, self._order = (sources * self._n + targets).sort()
        is_likely = p > _NEGLIGIBLE
        values = p[is_likely].detach().cpu().numpy()
        rows = sources[is_likely].cpu().numpy()
        columns = targets[is_likely].cpu().numpy()
        self._likely = csr_array((values, (rows, columns)), shape=(self._n, self._n))

    def at(self, sources: Tensor, targets: Tensor) -> Tensor:
        keys = sources * self._n + targets
        places = torch.searchsorted(self._keys, keys).clamp(max=len(self._keys) - 1)
        return self._p[self._order[places]] * (self._keys[places] == keys)

    def spread(self, x: Tensor) -> tuple[Tensor, Tensor]:
        from_targets = self._p[:, None] * x.index_select(0, self._targets)
        parents = segment_sum(from_targets, self._sources, self._n)
        from_sources = self._p[:, None] * x.index_select(0, self._sources)
        return parents, segment_sum(from_sources, self._targets, self._n)

    def paths(self, sources: Tensor, targets: Tensor) -> Tensor:
        return self._take(self._likely @ self._likely, sources, targets)

    def shared(self, sources: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        parents = self._take(self._likely @ self._likely.T, sources, targets)
        children = self._take(self._likely.T @ self._likely, sources, targets)
        return parents, children

    def _take(self, matrix: csr_array, sources: Tensor, targets: Tensor) -> Tensor:
        matrix.sort_indices()
        # SciPy needs indices that own their memory.
        values = matrix[sources.cpu().numpy().copy(), targets.cpu().numpy().copy()]
        return self._p.new_tensor(np.asarray(values))
