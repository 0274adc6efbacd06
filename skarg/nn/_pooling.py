"""Pooling nodes into clusters that constraints shape into tree fragments."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from skarg.nn import _constraints as constraints
from skarg.nn._basics import mlp
from skarg.nn._fused_constraints import all_violations
from skarg.nn._segments import is_compiled, segment_outer, segment_sum

_CONNECTED = {"contiguity": constraints.contiguity_violation}
_SHAPE_CONSTRAINTS: dict[str, Mapping[str, Callable[..., Tensor]]] = {
    "stk": {**_CONNECTED, "stk": constraints.subtree_violation},
    "sstk": {**_CONNECTED, "sstk": constraints.subset_tree_violation},
    "ptk": _CONNECTED,
}
KERNELS = tuple(_SHAPE_CONSTRAINTS)


class Pooled(NamedTuple):
    """What a pooling layer gives.

    ``x`` has shape (n_graphs, k, width), ``adjacency`` (n_graphs, k, k) and ``assignment``
    (n_nodes, k). ``violations`` has a tensor of shape (n_graphs,) for each constraint.
    """

    x: Tensor
    adjacency: Tensor
    assignment: Tensor
    violations: dict[str, Tensor]


class TreePooling(nn.Module):
    """Assign nodes to clusters by ``P = σ(MLP(H))`` and pool to ``Pᵀ MLP(H)`` and ``PᵀAP``.

    Both products are divided by the clusters' masses, so that their scale does not grow with the
    sentence.

    Parameters
    ----------
    width : int
    n_clusters : int
    kernel : {"stk", "sstk", "ptk"} or None
        The fragments that clusters should be. None measures no constraint.
    activation : {"sigmoid", "softmax"}
    alpha, delta : float
        The thresholds of the intensity and overlap constraints.
    on_trees : bool
        False for a layer that follows another: its input is no tree, so only overlap and
        intensity apply, and it is called with the output of the layer before.
    """

    def __init__(
        self,
        width: int,
        n_clusters: int,
        kernel: str | None = "ptk",
        *,
        activation: str = "sigmoid",
        alpha: float = 0.3,
        delta: float = 0.5,
        on_trees: bool = True,
    ) -> None:
        super().__init__()
        if kernel not in (*KERNELS, None):
            raise ValueError(f"kernel must be one of {KERNELS} or None; got {kernel!r}.")
        if activation not in ("sigmoid", "softmax"):
            raise ValueError(f"activation must be 'sigmoid' or 'softmax'; got {activation!r}.")
        self.activation, self.alpha, self.delta, self.on_trees = activation, alpha, delta, on_trees
        self._shapes = _SHAPE_CONSTRAINTS[kernel] if kernel and on_trees else {}
        self.constraint_names = (*self._shapes, "overlap", "intensity") if kernel else ()
        self.assign = mlp(width, width, n_clusters)
        # The outer layer is linear, so it can follow the pooling and run on far fewer rows.
        self.content = nn.Sequential(nn.Linear(width, width), nn.ReLU(inplace=True))
        self.outer = nn.Linear(width, width)
        # Clusters must start apart: where they are equal, the overlap constraint has no slope.
        self.assign[-1].get_parameter("weight").data.mul_(4)

    def forward(self, x: Tensor, edges: Tensor, batch: Tensor | None = None) -> Pooled:
        """Pool trees, or the clusters of an earlier layer.

        For trees, ``x`` has shape (n_nodes, width), ``edges`` runs from parents to children, and
        ``batch`` gives each node's tree. Otherwise pass a dense ``x`` and adjacency.
        """
        if not self.on_trees:
            batch = torch.arange(len(x), device=x.device).repeat_interleave(x.shape[1])
        elif batch is None:
            batch = edges.new_zeros(len(x))
        p = self.activate(self.assign(x)).flatten(0, -2)
        return Pooled(
            *self.pool(self.content(x), edges, batch, p), p, self.measure(p, edges, batch)
        )

    def activate(self, logits: Tensor) -> Tensor:
        """Turn the output of ``assign`` into a soft assignment."""
        return logits.sigmoid() if self.activation == "sigmoid" else logits.softmax(-1)

    def pool(
        self, content: Tensor, edges: Tensor, batch: Tensor, p: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the clusters' states and adjacency, from ``content(x)`` and any assignment."""
        n_graphs = int(batch[-1]) + 1
        if self.on_trees:
            sums = segment_outer(p, content, batch, n_graphs)
            above, below = p.index_select(0, edges[0]), p.index_select(0, edges[1])
            joined = segment_outer(above, below, batch[edges[0]], n_graphs)
            adjacency = joined + joined.mT
        else:
            dense = p.view(n_graphs, -1, p.shape[1])
            sums, adjacency = dense.mT @ content, dense.mT @ edges @ dense
        mass = segment_sum(p, batch, n_graphs)[:, :, None] + 1e-3
        return self.outer(sums / mass), adjacency * (mass * mass.mT).rsqrt()

    def measure(self, p: Tensor, edges: Tensor, batch: Tensor) -> dict[str, Tensor]:
        """Return each graph's violation of each of the layer's constraints."""
        if self.constraint_names and self.on_trees and is_compiled(p):
            measured = all_violations(p, edges, batch, self.alpha, self.delta)
            return {name: measured[name] for name in self.constraint_names}
        violations = {name: shape(p, edges, batch) for name, shape in self._shapes.items()}
        if self.constraint_names:
            violations["overlap"] = constraints.overlap_violation(p, batch, self.delta)
            violations["intensity"] = constraints.intensity_violation(p, batch, self.alpha)
        return violations
