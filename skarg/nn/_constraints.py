"""Constraints, in time linear in the nodes: the five of Ruggeri et al., and one on links.

Equations are numbered as in their paper, and sums run over the edges from a parent ``u`` to a child
``v``. Where a node of a DAG has several parents, the terms that ask whether it hangs from the
cluster count only the strongest.
"""

import torch
from torch import Tensor

from skarg.nn._segments import segment_sum

CONSTRAINT_NAMES = ("contiguity", "stk", "sstk", "overlap", "intensity")
TINY = 1e-8
EPSILON = 0.01


def contiguity_violation(
    p: Tensor, edge_index: Tensor, batch: Tensor, *, epsilon: float = EPSILON
) -> Tensor:
    """Measure how far clusters are from being connected (Eq. 9 of Ruggeri et al.).

    It is the mean over clusters of ``1 − Σ p_u p_v / (Σ p² · (1 − 1/m))``, clamped at 0, where
    ``m`` counts the cluster's nodes. A node with several parents counts with its strongest.

    Parameters
    ----------
    p : Tensor of shape (n_nodes, n_clusters)
        How far each node belongs to each cluster, from 0 to 1.
    edge_index : Tensor of shape (2, n_edges)
        The edges, from a parent ``u`` to a child ``v``.
    batch : Tensor of shape (n_nodes,)
        Each node's graph, in rising order.
    epsilon : float, default=0.01
        A node counts towards ``m`` if its ``p²`` reaches this value.

    Returns
    -------
    Tensor of shape (n_graphs,)
        Each graph's violation, which is 0 if one node of each cluster reaches all its others.

    Examples
    --------
    >>> path, batch = torch.tensor([[0, 1], [1, 2]]), torch.zeros(3, dtype=torch.long)
    >>> contiguity_violation(torch.tensor([[1.0], [0.0], [1.0]]), path, batch)
    tensor([1.])
    """
    parent, child = edge_index
    n_graphs = _count(batch)
    squares = p.square()
    links = _at(p, parent) * _at(p, child) * _is_strongest(p, edge_index)
    joined = segment_sum(links, batch[parent], n_graphs)
    active = segment_sum((squares >= epsilon).to(p.dtype), batch, n_graphs).clamp(min=1)
    return _shortfall(joined, segment_sum(squares, batch, n_graphs) * (1 - 1 / active))


def stk_violation(p: Tensor, edge_index: Tensor, batch: Tensor) -> Tensor:
    """Measure how far clusters are from the subtree kernel's fragments (Eq. 10 of Ruggeri et al.).

    It is the mean over clusters of ``1 − (Σ p_u p_v + Σ_leaf p_u p_v) / (Σ p_u² + Σ_leaf p_v²)``,
    clamped at 0, where ``Σ_leaf`` runs over the edges from each leaf's strongest parent.

    Parameters
    ----------
    p : Tensor of shape (n_nodes, n_clusters)
        How far each node belongs to each cluster, from 0 to 1.
    edge_index : Tensor of shape (2, n_edges)
        The edges, from a parent ``u`` to a child ``v``.
    batch : Tensor of shape (n_nodes,)
        Each node's graph, in rising order.

    Returns
    -------
    Tensor of shape (n_graphs,)
        Each graph's violation, which is 0 if clusters hold every child of their nodes, words too.
    """
    parent, child = edge_index
    above = _at(p, parent)
    below = _at(p, child)
    to_leaf = _ends_in_leaf(p, edge_index) * _is_strongest(p, edge_index)
    graph = batch[parent]
    n_graphs = _count(batch)
    return _shortfall(
        segment_sum(above * below * (1 + to_leaf), graph, n_graphs),
        segment_sum(above.square() + below.square() * to_leaf, graph, n_graphs),
    )


def sstk_violation(p: Tensor, edge_index: Tensor, batch: Tensor) -> Tensor:
    """Measure how far clusters are from the subset tree kernel's fragments.

    This is Eq. 11 of Ruggeri et al.: the mean over clusters of ``1 − Σ p_u p_v / Σ p_u²``, clamped
    at 0, over the edges that do not end in a leaf.

    Parameters
    ----------
    p : Tensor of shape (n_nodes, n_clusters)
        How far each node belongs to each cluster, from 0 to 1.
    edge_index : Tensor of shape (2, n_edges)
        The edges, from a parent ``u`` to a child ``v``.
    batch : Tensor of shape (n_nodes,)
        Each node's graph, in rising order.

    Returns
    -------
    Tensor of shape (n_graphs,)
        Each graph's violation, which is 0 if clusters hold all their nodes' children but leaves.
    """
    parent, child = edge_index
    above = _at(p, parent) * (1 - _ends_in_leaf(p, edge_index))
    graph = batch[parent]
    n_graphs = _count(batch)
    return _shortfall(
        segment_sum(above * _at(p, child), graph, n_graphs),
        segment_sum(above.square(), graph, n_graphs),
    )


def overlap_violation(p: Tensor, batch: Tensor, delta: float) -> Tensor:
    """Measure how much too far clusters overlap (Eq. 12 of Ruggeri et al.).

    It is ``‖max(G_ij / G_ii − δ, 0)‖`` over ``i ≠ j``, where ``G = PᵀP``.

    Parameters
    ----------
    p : Tensor of shape (n_nodes, n_clusters)
        How far each node belongs to each cluster, from 0 to 1.
    batch : Tensor of shape (n_nodes,)
        Each node's graph, in rising order.
    delta : float
        The share of a cluster that may lie in another.

    Returns
    -------
    Tensor of shape (n_graphs,)
        Each graph's violation, which is 0 if no cluster shares more than that.
    """
    gram = segment_sum(p[:, :, None] * p[:, None, :], batch, _count(batch))
    shares = gram / gram.diagonal(dim1=1, dim2=2)[:, :, None].clamp(min=TINY)
    others = 1 - torch.eye(p.shape[1], dtype=p.dtype, device=p.device)
    return torch.linalg.vector_norm((shares - delta).relu() * others, dim=(1, 2))


def intensity_violation(p: Tensor, batch: Tensor, alpha: float) -> Tensor:
    """Measure how much too small clusters are (Eq. 13 of Ruggeri et al.).

    A cluster's size, or intensity, is ``Σ p²``. The violation is ``‖max(t − Σ p², 0)‖ / t`` for the
    least size ``t``; dividing by ``t`` keeps large trees from dominating.

    Parameters
    ----------
    p : Tensor of shape (n_nodes, n_clusters)
        How far each node belongs to each cluster, from 0 to 1.
    batch : Tensor of shape (n_nodes,)
        Each node's graph, in rising order.
    alpha : float
        The least size, as a share of the graph's ``n_nodes / n_clusters``.

    Returns
    -------
    Tensor of shape (n_graphs,)
        Each graph's violation, which is 0 if every cluster has that size.
    """
    n_graphs = _count(batch)
    threshold = alpha * torch.bincount(batch, minlength=n_graphs).to(p.dtype)[:, None] / p.shape[1]
    missing = (threshold - segment_sum(p.square(), batch, n_graphs)).relu()
    return torch.linalg.vector_norm(missing / threshold.clamp(min=TINY), dim=1)


def out_degree_violation(
    probabilities: Tensor, sources: Tensor, batch: Tensor, n_graphs: int
) -> Tensor:
    """Measure by how much arguments are expected to have more than one outgoing link.

    It is the mean over each graph's nodes of ``max(Σ_j p_ij − 1, 0)``.

    Parameters
    ----------
    probabilities : Tensor of shape (n_pairs,)
        The probability of each candidate link.
    sources : Tensor of shape (n_pairs,)
        The node at which each candidate starts.
    batch : Tensor of shape (n_nodes,)
        Each node's graph, in rising order.
    n_graphs : int
        The number of graphs, some of which may have no node.

    Returns
    -------
    Tensor of shape (n_graphs,)
        Each graph's violation, which is 0 if no node's probabilities add up to more than 1.
    """
    excess = (segment_sum(probabilities, sources, len(batch)) - 1).relu()
    sizes = torch.bincount(batch, minlength=n_graphs).clamp(min=1)
    return segment_sum(excess, batch, n_graphs) / sizes


def _shortfall(reached: Tensor, needed: Tensor) -> Tensor:
    # Unclamped, a soft ratio can pass 1 without bound, and a multiplier would reward that.
    return ((needed - reached).relu() / needed.clamp(min=TINY)).mean(dim=1)


def _ends_in_leaf(p: Tensor, edge_index: Tensor) -> Tensor:
    n_children = torch.bincount(edge_index[0], minlength=len(p))
    return (n_children[edge_index[1]] == 0).to(p.dtype)[:, None]


def _is_strongest(p: Tensor, edge_index: Tensor) -> Tensor:
    """Mark, for each cluster, the edges from each node's strongest parent; equals share the 1."""
    above = _at(p.detach(), edge_index[0])
    child = edge_index[1]
    index = child[:, None].expand_as(above)
    peaks = torch.zeros_like(p).scatter_reduce(0, index, above, "amax", include_self=False)
    wins = (above == _at(peaks, child)).to(p.dtype)
    return wins / _at(segment_sum(wins, child, len(p)), child).clamp(min=1)


def _at(p: Tensor, nodes: Tensor) -> Tensor:
    # Its gradient is faster than that of p[nodes], and deterministic on a CPU.
    return p.index_select(0, nodes)


def _count(batch: Tensor) -> int:
    return int(batch[-1]) + 1 if len(batch) else 0
