"""The best valid fragment of a tree, by dynamic programming.

A fragment is a connected set of two or more nodes. For "stk" it holds every child of its nodes,
for "sstk" every child that is no word, and for "ptk" any of them.
"""

import numba
import numpy as np
from numpy.typing import NDArray


def required_with_parent(is_leaf: NDArray[np.bool_], kernel: str | None) -> NDArray[np.bool_]:
    """Mark the nodes that a fragment must hold whenever it holds their parent."""
    return ~is_leaf if kernel == "sstk" else np.full(len(is_leaf), kernel == "stk")


def best_fragments(
    gains: NDArray[np.floating], parents: NDArray[np.int64], kernel: str | None
) -> NDArray[np.bool_]:
    """Mark, in each tree and for each column of ``gains``, the fragment with the greatest sum.

    The trees' nodes are in pre-order, and a root's parent is -1.
    """
    is_leaf = np.bincount(parents[parents >= 0], minlength=len(parents)) == 0
    columns = np.ascontiguousarray(gains.T, dtype=np.float64)
    return _best_fragments(columns, parents, required_with_parent(is_leaf, kernel)).T


def is_fragment(chosen: NDArray[np.bool_], parents: NDArray[np.int64], kernel: str | None) -> bool:
    """Tell whether the ``chosen`` nodes of one tree are a fragment."""
    is_leaf = np.bincount(parents[1:], minlength=len(parents)) == 0
    under_chosen = np.append(False, chosen[parents[1:]])
    lacking = under_chosen & required_with_parent(is_leaf, kernel) & ~chosen
    return bool(chosen.sum() > 1 and (chosen & ~under_chosen).sum() == 1 and not lacking.any())


@numba.njit(cache=True, nogil=True)
def _best_fragments(
    gains: NDArray[np.float64], parents: NDArray[np.int64], required: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    n = len(parents)
    chosen = np.zeros(gains.shape, np.bool_)
    for column in range(len(gains)):
        # best[v] is the greatest sum of a set that hangs from v; v alone is allowed there.
        best = gains[column].copy()
        # A fragment's top needs a child. If it would take none, it takes the least costly.
        cheapest, cost = np.full(n, -1), np.full(n, np.inf)
        top, top_sum = -1, -np.inf
        for node in range(n - 1, -1, -1):
            if cheapest[node] >= 0 and (top < 0 or best[node] - cost[node] > top_sum):
                top, top_sum = node, best[node] - cost[node]
            parent = parents[node]
            if parent < 0:
                if top >= 0:
                    chosen[column, top] = chosen[column, cheapest[top]] = True
                top = -1
                continue
            taken = required[node] or best[node] > 0
            if taken:
                best[parent] += best[node]
            price = 0.0 if taken else -best[node]
            if cheapest[parent] < 0 or price < cost[parent] or taken:
                cheapest[parent], cost[parent] = node, price
        for node in range(n):
            if parents[node] >= 0 and chosen[column, parents[node]]:
                chosen[column, node] |= required[node] or best[node] > 0
    return chosen
