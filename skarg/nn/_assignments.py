"""Assignments that are valid fragments going forward, and soft going backward."""

import numpy as np
import torch
from torch import Tensor

from skarg.nn._segments import segment_sum
from skarg.structures import best_fragments


def project_onto_fragments(
    p: Tensor, edge_index: Tensor, kernel: str | None, batch: Tensor | None = None
) -> Tensor:
    """Replace each cluster of each graph by the valid fragment that is nearest to it.

    Pooling ignores a cluster's scale, so nearest means to ``p / max p``: the fragment maximises
    ``Σ (p − max p / 2)``. It takes linear time, and the gradient passes straight through. On trees
    the result is exact; where nodes share children it is valid, but may not be the very nearest.

    Parameters
    ----------
    p : Tensor of shape (n_nodes, n_clusters)
        How far each node belongs to each cluster, from 0 to 1.
    edge_index : Tensor of shape (2, n_edges)
        The edges, from parents to children.
    kernel : {"stk", "sstk", "ptk"} or None
        What counts as a fragment, as in :class:`TreePooling`. None is any connected set, as is
        "ptk". A fragment has at least two nodes, unless its one node has no edge.
    batch : Tensor of shape (n_nodes,), optional
        Each node's graph, in rising order. Without it, the graphs must be trees in pre-order.

    Returns
    -------
    Tensor of shape (n_nodes, n_clusters)
        A 1 for each node of each cluster's fragment, and 0 for the others.

    Examples
    --------
    >>> path = torch.tensor([[0, 1, 2], [1, 2, 3]])
    >>> project_onto_fragments(torch.tensor([[0.1], [0.9], [0.4], [0.8]]), path, "ptk").T
    tensor([[0., 1., 1., 1.]])
    """
    values = p.detach().cpu().numpy()
    edges = edge_index.cpu().numpy()
    if batch is None:
        is_first = np.bincount(edges[1], minlength=len(p)) == 0
    else:
        is_first = np.diff(batch.cpu().numpy(), prepend=-1) != 0
    starts = np.flatnonzero(is_first)
    peaks = np.maximum.reduceat(values, starts)[np.cumsum(is_first) - 1]
    chosen = best_fragments(values - peaks / 2, edges, np.append(starts, len(p)), kernel)
    return _straight_through(torch.from_numpy(chosen).to(p), p)


def choose_among_fragments(logits: Tensor, members: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
    """Give each cluster one listed fragment of each tree (section 3.1 of Ruggeri et al.).

    ``members`` has a column of fragment and node for each 1 in the paper's matrix ``T``, and
    ``batch`` gives each node's tree. A fragment's top node comes first; it scores that node's logit
    plus the mean of all its nodes'. Returns the assignment under a softmax over the fragments, and
    that of the best fragment with the same gradient.
    """
    from torch_geometric.utils import softmax

    fragment, node = members
    sizes = torch.bincount(fragment)
    n_fragments = len(sizes)
    n_trees = int(batch[-1]) + 1
    tree = batch.new_zeros(n_fragments).index_put((fragment,), batch[node])
    scores = segment_sum(logits.index_select(0, node), fragment, n_fragments) / sizes[:, None]
    scores = scores + logits.index_select(0, node[sizes.cumsum(0) - sizes])
    shares = softmax(scores, tree, num_nodes=n_trees)

    index = tree[:, None].expand_as(scores)
    top = scores.new_full((n_trees, scores.shape[1]), -torch.inf)
    top = top.scatter_reduce(0, index, scores.detach(), "amax")
    # Apple's MPS takes no such maximum of integers. Counted within their tree, they fit a float.
    counts = torch.bincount(tree, minlength=n_trees)
    places = torch.arange(n_fragments, device=logits.device) - (counts.cumsum(0) - counts)[tree]
    places = places.float()[:, None].expand_as(scores)
    winners = torch.where(scores == top[tree], places, -1)
    winner = places.new_full(top.shape, -1).scatter_reduce(0, index, winners, "amax")
    soft, hard = (
        segment_sum(weights.index_select(0, fragment), node, len(logits))
        for weights in (shares, (places == winner[tree]).to(scores))
    )
    return soft, _straight_through(hard, soft)


def _straight_through(hard: Tensor, soft: Tensor) -> Tensor:
    return hard + (soft - soft.detach())
