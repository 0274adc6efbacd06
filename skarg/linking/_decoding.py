"""Choosing the best set of links that has a given structure."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.csgraph import connected_components

from skarg._utils.checks import check_choice

STRUCTURES = ("free", "acyclic", "forest")
_MAX_ROUNDS = 10
_LARGEST_EXACT_TANGLE = 16
Gains = NDArray[np.float64]


def decode_links(
    probabilities: ArrayLike, *, threshold: float = 0.5, structure: str = "free"
) -> NDArray[np.int64]:
    """Choose the best set of links that has a given structure.

    The best set is the one with the largest sum of ``probability - threshold`` over its links.

    Parameters
    ----------
    probabilities : array-like of shape (n, n)
        ``[i, j]`` is the probability that argument ``i`` supports or attacks argument ``j``. The
        diagonal is ignored.
    threshold : float, default=0.5
        Only pairs above this probability can be links.
    structure : {"free", "acyclic", "forest"}, default="free"
        "free" takes every pair above the threshold. "acyclic" allows no cycle; the result is exact
        where cycles tie at most 16 arguments together, and comes from a local search beyond that.
        "forest" also allows only one link out of each argument, and is always exact.

    Returns
    -------
    ndarray of shape (n, n)
        A matrix with 1 for each chosen link, and 0 elsewhere.

    See Also
    --------
    GCNLinkPredictor : Estimates the probabilities, and calls this function in ``predict``.

    Examples
    --------
    >>> decode_links([[0, 0.8], [0.9, 0]], structure="forest").tolist()
    [[0, 0], [1, 0]]
    """
    check_choice("structure", structure, STRUCTURES)
    gains = np.asarray(probabilities, dtype=np.float64) - threshold
    if gains.ndim != 2 or gains.shape[0] != gains.shape[1] or np.isnan(gains).any():
        raise ValueError(f"probabilities must be a square matrix without NaN; got {gains.shape}.")
    np.fill_diagonal(gains, 0)
    np.maximum(gains, 0, out=gains)
    if structure == "free" or not gains.any():
        return (gains > 0).astype(np.int64)
    return (_forest(gains) if structure == "forest" else _acyclic(gains)).astype(np.int64)


def _forest(gains: Gains) -> NDArray[np.bool_]:
    """Chu, Liu and Edmonds's algorithm, with node ``n`` standing for "links to nothing"."""
    n = len(gains)
    score = np.hstack([np.where(gains > 0, gains, -np.inf), np.zeros((n, 1))])
    # Row g holds a group's best way out to each node, and the member that this link leaves from.
    member = np.repeat(np.arange(n, dtype=np.int32)[:, None], n + 1, axis=1)
    group = np.arange(n + 1)
    settled = np.arange(n + 1) == n
    chosen: dict[int, tuple[int, int]] = {}
    cycles: list[list[tuple[NDArray[np.intp], tuple[int, int]]]] = []
    for start in range(n):
        path = [] if settled[group[start]] else [group[start]]
        while path:
            last = path[-1]
            target = int(score[last].argmax())
            chosen[last] = (member[last, target], target)
            score[last] -= score[last, target]
            if settled[group[target]]:
                settled[path], path = True, []
            elif group[target] not in path:
                path.append(group[target])
            else:
                first = path.index(group[target])
                cycle, path = path[first:], path[: first + 1]
                cycles.append([(np.flatnonzero(group == g), chosen.pop(g)) for g in cycle])
                best = np.array(cycle)[score[cycle].argmax(axis=0)], np.arange(n + 1)
                score[cycle[0]], member[cycle[0]] = score[best], member[best]
                group[np.isin(group, cycle)] = cycle[0]
                score[cycle[0], group == cycle[0]] = -np.inf
    targets = np.full(n, -1)
    for source, target in chosen.values():
        targets[source] = target
    # Each cycle keeps its links, except in the part that already has a way out.
    for parts in reversed(cycles):
        for members, (source, target) in parts:
            if (targets[members] < 0).all():
                targets[source] = target
    return targets[:, None] == np.arange(n)


def _acyclic(gains: Gains) -> NDArray[np.bool_]:
    keep = gains > 0
    tangle = connected_components(keep, connection="strong")[1]
    for label in np.flatnonzero(np.bincount(tangle) > 1):
        block = np.ix_(tangle == label, tangle == label)
        inner = gains[block]
        order = _best_order(inner) if len(inner) <= _LARGEST_EXACT_TANGLE else _good_order(inner)
        rank = np.argsort(order)
        keep[block] &= rank[:, None] < rank
    return keep


def _best_order(gains: Gains) -> list[int]:
    """Order the nodes so that forward links gain most, by dynamic programming over subsets."""
    n = len(gains)
    subsets, bits = np.arange(2**n), 1 << np.arange(n)
    holds = (subsets[:, None] & bits) > 0
    arriving, sizes = holds @ gains, holds.sum(axis=1)
    best, last = np.zeros(2**n), np.zeros(2**n, dtype=np.intp)
    for size in range(1, n + 1):
        rows = subsets[sizes == size]
        options = np.where(holds[rows], best[rows[:, None] ^ bits] + arriving[rows], -np.inf)
        best[rows], last[rows] = options.max(axis=1), options.argmax(axis=1)
    order, left = [], 2**n - 1
    while left:
        order.append(int(last[left]))
        left ^= 1 << order[-1]
    return order[::-1]


def _good_order(gains: Gains) -> list[int]:
    """Start from net outflow, then move each node to its best place while that helps."""
    advantage = gains - gains.T
    order = np.argsort(-advantage.sum(axis=1), kind="stable")
    for _ in range(_MAX_ROUNDS):
        moved = False
        for node in range(len(gains)):
            others = order[order != node]
            cost = np.concatenate([[0], np.cumsum(advantage[node, others])])
            if cost.min() < cost[np.argmax(order == node)] - 1e-12:
                order, moved = np.insert(others, cost.argmin(), node), True
        if not moved:
            break
    return order.tolist()
