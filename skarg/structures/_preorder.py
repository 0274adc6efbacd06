"""Pre-order, in which each node comes before its children."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from skarg.structures._graphs import Graphs

_Node = TypeVar("_Node")


def walk(
    root: _Node, children: Callable[[_Node], Sequence[_Node]]
) -> tuple[list[_Node], list[int]]:
    """Return a tree's nodes in pre-order, and the place of each one's parent. Any depth will do."""
    nodes: list[_Node] = []
    parents = []
    stack = [(root, -1)]
    while stack:
        node, parent = stack.pop()
        for child in reversed(children(node)):
            stack.append((child, len(nodes)))
        nodes.append(node)
        parents.append(parent)
    return nodes, parents


def child_lists(edge_index: NDArray[np.int64], n_nodes: int) -> list[list[int]]:
    """Return each node's children, in the order of the edges."""
    children: list[list[int]] = [[] for _ in range(n_nodes)]
    for parent, child in edge_index.T.tolist():
        children[parent].append(child)
    return children


def in_preorder(graphs: "Graphs", owner: str) -> "Graphs":
    """Renumber DAGs to lie as trees do, or tell ``owner``'s user which graph is no tree."""
    names = graphs.vocabulary[graphs.labels]
    n_parents = np.bincount(graphs.edge_index[1], minlength=len(names))
    children = child_lists(graphs.edge_index, len(names))
    order = np.empty(len(names), np.int64)
    for row, (start, end) in enumerate(pairwise(graphs.node_offsets.tolist())):
        roots = np.flatnonzero(n_parents[start:end] == 0)
        node = n_parents[start:end].argmax()
        if len(roots) > 1 or n_parents[start + node] > 1:
            cause = (
                f"its node {node} ({names[start + node]!r}) has {n_parents[start + node]} parents"
                if n_parents[start + node] > 1
                else f"it has {len(roots)} roots, the first being nodes {roots[0]} and {roots[1]}"
            )
            raise ValueError(
                f"{owner} takes only trees, but graph {row} is not a tree: {cause}. "
                "TCGNNClassifier takes any DAG."
            )
        order[start:end], _ = walk(start + int(roots[0]), children.__getitem__)
    places = np.argsort(order)
    edges = places[graphs.edge_index.T]
    by_child = np.argsort(edges[:, 1])
    shift = np.repeat(graphs.node_offsets[:-1], np.diff(graphs.edge_offsets))
    return replace(
        graphs,
        labels=graphs.labels[order],
        spans=graphs.spans[order],
        features=graphs.features[order],
        node_data={name: column[order] for name, column in graphs.node_data.items()},
        edges=(edges[by_child] - shift[:, None]).astype(np.int32),
        edge_types=graphs.edge_types[by_child],
    )
