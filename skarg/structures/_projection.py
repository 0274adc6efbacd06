"""The best valid fragment of a tree or DAG, by dynamic programming.

A fragment is two or more nodes that one of them, its top, reaches without leaving the set; a node
without any edge is a fragment by itself. For "stk" a fragment holds every child of its nodes, for
"sstk" every child that is no leaf, and for "ptk" any of them.
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from skarg._utils.ragged import offsets_of

Ints = NDArray[np.int64]
# In a DAG the best fragment is NP-hard to find, so this many tops are tried.
_N_TOPS = 64
_compiled = numba.njit(cache=True, nogil=True)


def required_with_parent(is_leaf: NDArray[np.bool_], kernel: str | None) -> NDArray[np.bool_]:
    """Mark the nodes that a fragment must hold whenever it holds one of their parents."""
    return ~is_leaf if kernel == "sstk" else np.full(len(is_leaf), kernel == "stk")


def best_fragments(
    gains: NDArray[np.floating], edge_index: Ints, node_offsets: Ints, kernel: str | None
) -> NDArray[np.bool_]:
    """Mark, in each graph and for each column of ``gains``, the fragment with the greatest sum.

    The fragment is always valid. It is the very best unless a node has several parents.
    """
    parents, children = edge_index.astype(np.int64)
    n_children = np.bincount(parents, minlength=len(gains))
    n_parents = np.bincount(children, minlength=len(gains))
    if not len(gains) == len(n_children) == len(n_parents) == node_offsets[-1]:
        raise IndexError("An edge or batch index is out of range.")
    below = children[np.argsort(parents, kind="stable")], offsets_of(n_children)
    offsets = np.array(node_offsets)
    required = required_with_parent(n_children == 0, kernel)
    order = _topological(*below, n_parents.copy(), offsets)
    columns = np.ascontiguousarray(gains.T, dtype=np.float64)
    chosen = np.zeros(columns.shape, np.bool_)
    for gain, marks in zip(columns, chosen, strict=True):
        best = gain.copy()
        taken = required.copy()
        as_top, forced = _sum_upwards(gain, best, taken, order, *below, n_parents)
        _mark_best(marks, gain, as_top, forced, taken, order, *below, n_parents, offsets)
    return chosen.T


def is_fragment(chosen: NDArray[np.bool_], edge_index: Ints, kernel: str | None) -> bool:
    """Tell whether the ``chosen`` nodes of one graph are a fragment."""
    parents, children = edge_index
    is_leaf = np.bincount(parents, minlength=len(chosen)) == 0
    under_chosen = np.bincount(children[chosen[parents]], minlength=len(chosen)) > 0
    lacking = under_chosen & required_with_parent(is_leaf, kernel) & ~chosen
    large_enough = chosen.sum() > 1 or not chosen[edge_index].any()
    return bool(large_enough and (chosen & ~under_chosen).sum() == 1 and not lacking.any())


# The loops below use no array expressions, which would take seconds to compile.
@_compiled
def _topological(children: Ints, firsts: Ints, waiting: Ints, offsets: Ints) -> Ints:
    """Order each graph's nodes from parents to children; a tree comes out in pre-order."""
    order = np.empty(len(waiting), np.int64)
    stack = np.empty(len(waiting), np.int64)
    n_done = depth = 0
    for graph in range(len(offsets) - 1):
        for node in range(offsets[graph + 1] - 1, offsets[graph] - 1, -1):
            if waiting[node] == 0:
                stack[depth] = node
                depth += 1
        while depth:
            depth -= 1
            node = stack[depth]
            order[n_done] = node
            n_done += 1
            for edge in range(firsts[node + 1] - 1, firsts[node] - 1, -1):
                waiting[children[edge]] -= 1
                if waiting[children[edge]] == 0:
                    stack[depth] = children[edge]
                    depth += 1
        if n_done != offsets[graph + 1]:
            raise ValueError("The edges have a cycle, or join two graphs.")
    return order


@_compiled
def _sum_upwards(
    gain: Any, best: Any, taken: Any, order: Ints, children: Ints, firsts: Ints, n_parents: Ints
) -> Any:
    """Return each node's best sum as a top, and a child that it then holds.

    ``best`` becomes the greatest sum that hangs from a node, and ``taken`` whether its parent
    wants it. A node counts only for its strongest parent, or it would count many times over.
    """
    n = len(gain)
    leader = np.empty(n, np.int64)
    forced = np.empty(n, np.int64)
    as_top = np.empty(n, np.float64)
    for node in range(n):
        leader[node] = forced[node] = -1
    for node in range(n):
        for edge in range(firsts[node], firsts[node + 1]):
            if leader[children[edge]] < 0 or gain[node] > gain[leader[children[edge]]]:
                leader[children[edge]] = node
    for place in range(n - 1, -1, -1):
        # A top needs a child. If it would take none, it takes the least costly.
        node = order[place]
        cost = 0.0
        for edge in range(firsts[node + 1] - 1, firsts[node] - 1, -1):
            child = children[edge]
            if taken[child] and leader[child] == node:
                best[node] += best[child]
            price = 0.0 if taken[child] else -best[child]
            if forced[node] < 0 or price < cost or taken[child]:
                forced[node] = child
                cost = price
        taken[node] |= best[node] > 0
        as_top[node] = best[node] - cost if forced[node] >= 0 or not n_parents[node] else -np.inf
    return as_top, forced


@_compiled
def _mark_best(
    chosen: Any,
    gain: Any,
    as_top: Any,
    forced: Ints,
    taken: Any,
    order: Ints,
    children: Ints,
    firsts: Ints,
    n_parents: Ints,
    offsets: Ints,
) -> None:
    """Grow a fragment from each graph's most promising tops, and mark the one that sums highest."""
    held = np.empty(len(gain), np.int64)
    kept = np.empty(len(gain), np.int64)
    for graph in range(len(offsets) - 1):
        n_tops = 1
        n_kept = 0
        greatest = 0.0
        for node in range(offsets[graph], offsets[graph + 1]):
            if n_parents[node] > 1:
                n_tops = _N_TOPS
        for _ in range(n_tops):
            top = -1
            for place in range(offsets[graph + 1] - 1, offsets[graph] - 1, -1):
                node = order[place]
                if as_top[node] != -np.inf and (top < 0 or as_top[node] > as_top[top]):
                    top = node
            if top < 0:
                break
            as_top[top] = -np.inf
            held[0] = top
            size = 1
            n_done = 0
            total = 0.0
            while n_done < size:
                node = held[n_done]
                n_done += 1
                total += gain[node]
                for edge in range(firsts[node], firsts[node + 1]):
                    child = children[edge]
                    if not chosen[child] and (taken[child] or child == forced[top]):
                        chosen[child] = True
                        held[size] = child
                        size += 1
            for place in range(size):
                chosen[held[place]] = False
            if not n_kept or total > greatest:
                held, kept = kept, held
                n_kept = size
                greatest = total
        for place in range(n_kept):
            chosen[kept[place]] = True
