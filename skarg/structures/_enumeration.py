"""Counting and listing all fragments of a tree."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from skarg.structures._projection import required_with_parent

MAX_FRAGMENTS = 20_000


def count_fragments(parents: NDArray[np.int64], kernel: str) -> int:
    """Count the fragments of one tree in pre-order, in linear time."""
    children, required = tree_layout(parents, kernel)
    ways = [1] * len(parents)
    for node in range(len(parents) - 1, 0, -1):
        ways[parents[node]] *= ways[node] + (not required[node])
    # A node alone is no fragment.
    alone = sum(not any(required[child] for child in below) for below in children)
    return sum(ways) - alone


def list_fragments(parents: NDArray[np.int64], kernel: str) -> Iterator[tuple[int, ...]]:
    """Yield the nodes of each fragment of one tree in pre-order."""
    children, required = tree_layout(parents, kernel)
    hanging: dict[int, list[tuple[int, ...]]] = {}
    for node in range(len(parents) - 1, -1, -1):
        options = [hanging.pop(child) + [()] * (not required[child]) for child in children[node]]
        hanging[node] = [sum(parts, (node,)) for parts in product(*options)]
        yield from (nodes for nodes in hanging[node] if len(nodes) > 1)


def tree_layout(
    parents: NDArray[np.int64], kernel: str | None
) -> tuple[list[list[int]], list[bool]]:
    """Return each node's children, and whether a fragment must hold it with its parent."""
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    is_leaf = np.array([not below for below in children])
    return children, required_with_parent(is_leaf, kernel).tolist()
