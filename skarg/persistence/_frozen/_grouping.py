"""How the default TC-GNN of 0.2.0 gathers the weighted nodes of one graph into fragments."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skarg.classification._tcgnn._clusters import heaviest
from skarg.structures import Fragment, Graphs, dag_layout, make_fragment, unescape_word

# A fragment may grow this far beyond its free size, if its evidence pays for that.
_SPARE_NODES, _MAX_NODES = 6, 48
# To be shown, a fragment needs this share of the heaviest's weight; a leftover, which may be a
# bare comma, must far outweigh it.
_LEAST_SHARE, _LEAST_OF_LEFTOVER = 0.1, 3.0
_HANDFUL = 5
_MARK = re.compile(r"""[.,;:!?()\[\]{}'"`‘’“”«»/…–—-]+""")
_DANGLING = frozenset(["a", "an", "the", "and", "or", "of"])
_READABLE = re.compile(r"[^\W_]")


class Group(NamedTuple):
    """A fragment's nodes and weight. A ``leftover`` holds what no better fragment could take."""

    nodes: list[int]
    weight: float
    leftover: bool


class _Entry(NamedTuple):
    """A candidate in the queue; ``rank`` is minus its density, so that the densest is first."""

    rank: float
    size: int
    nodes: tuple[int, ...]


def read_fragments(
    graph: Graphs,
    weights: NDArray[np.float64],
    architecture: Mapping[str, Any],
    top: int | str | None,
) -> list[Fragment]:
    """Return the ``top`` fragments of one graph whose nodes have these ``weights``, or all."""
    kernel, n_clusters = architecture["kernel"], architecture["n_clusters"][0]
    free_size = architecture["alpha"] * len(weights) / n_clusters
    groups = group_nodes(graph, weights, kernel, free_size, architecture["delta"])
    if top == "auto":
        top = _HANDFUL
    if top is not None:
        groups = _worth_showing(groups)
    kept = [groups[place] for place in heaviest([group.weight for group in groups], top)]
    return [make_fragment(graph, group.nodes, group.weight, kernel) for group in kept]


def _worth_showing(groups: list[Group]) -> list[Group]:
    most = max((abs(group.weight) for group in groups if not group.leftover), default=0.0)
    first = max(groups, key=lambda group: (not group.leftover, group.weight))
    return [
        group
        for group in groups
        if group is first
        or abs(group.weight) >= most * (_LEAST_OF_LEFTOVER if group.leftover else _LEAST_SHARE)
    ]


def group_nodes(
    graph: Graphs, weights: NDArray[np.float64], kernel: str | None, free_size: float, delta: float
) -> list[Group]:
    """Share out all ``weights``, the densest evidence first; a node counts in its first fragment.

    Density is weight by size, where any size counts as at least ``free_size``. Leftovers aside, at
    most ``delta`` of a fragment lies in another.
    """
    layout, left = _Layout(graph, kernel), weights.tolist()
    limit = min(int(free_size) + _SPARE_NODES + 2, _MAX_NODES)
    candidates = layout.phrases(limit) if graph.kind == "trees" else layout.branches(left, limit)
    closed = {tuple(sorted(nodes)) for each in candidates if (nodes := layout.close(each, limit))}
    holders: list[set[int]] = [set() for _ in left]
    smallest = [len(left)] * len(left)  # The size of each node's smallest holder.
    groups: list[Group] = []

    def entry(nodes: tuple[int, ...]) -> _Entry:
        weight = abs(sum(map(left.__getitem__, nodes)))
        return _Entry(-weight / max(len(nodes), free_size), len(nodes), nodes)

    def take(nodes: list[int], leftover: bool) -> None:
        groups.append(Group(nodes, sum(left[node] for node in nodes), leftover))
        for node in nodes:
            left[node] = 0.0
            holders[node].add(len(groups) - 1)
            smallest[node] = min(smallest[node], len(nodes))

    def stands_apart(nodes: tuple[int, ...]) -> bool:
        # A node with thousands of children is in as many groups, so its holders are not walked.
        size, hub = len(nodes), max(nodes, key=lambda node: len(holders[node]))
        shared = Counter(other for node in nodes if node != hub for other in holders[node])
        return (not holders[hub] or delta * min(size, smallest[hub]) >= 1) and all(
            count + (other in holders[hub]) <= delta * min(size, len(groups[other].nodes))
            for other, count in shared.items()
        )

    queue = sorted(map(entry, closed))
    while queue:
        queued = heapq.heappop(queue)
        current = entry(queued.nodes)
        if current.rank > queued.rank:  # Another fragment has taken some of its weight.
            heapq.heappush(queue, current)
        elif current.rank and stands_apart(current.nodes):
            take(list(current.nodes), False)
    # A top that must hold all below it comes before those.
    for node in layout.downwards():
        if left[node] or not groups:
            take(sorted(layout.close(layout.least(node), len(left))), True)
    return groups


class _Layout:
    """One graph's edges as lists, and the sets of nodes that could be its fragments."""

    def __init__(self, graph: Graphs, kernel: str | None) -> None:
        self.labels = graph.vocabulary[graph.labels]
        self.children, required = dag_layout(graph.edge_index, len(self.labels), kernel)
        self.required = [[child for child in each if required[child]] for each in self.children]
        self.parents = [-1] * len(self.labels)
        for parent, child in graph.edges.tolist():
            self.parents[child] = parent

    def close(self, nodes: list[int], limit: int) -> list[int]:
        """Add the nodes that the kernel requires; return none if that passes ``limit``."""
        held, seen = list(nodes), set(nodes)
        for node in held:
            if max(len(held), len(self.required[node])) > limit:
                return []
            if self.required[node]:
                held += [child for child in self.required[node] if child not in seen]
                seen.update(self.required[node])
        return held

    def least(self, node: int) -> list[int]:
        """Return ``node`` with a child, or else with a parent."""
        if self.children[node]:
            return [node, self.children[node][0]]
        return [node, self.parents[node]] if self.parents[node] >= 0 else [node]

    def downwards(self) -> Iterator[int]:
        """Yield each node after one of its parents."""
        stack = [node for node, parent in enumerate(self.parents) if parent < 0]
        while stack:
            yield (node := stack.pop())
            stack += [child for child in set(self.children[node]) if self.parents[child] == node]

    def phrases(self, limit: int) -> Iterator[list[int]]:
        """Yield the runs of words that one could quote, with the nodes that join them."""
        words = [node for node, below in enumerate(self.children) if not below]
        spelled = [unescape_word(self.labels[node]).lower() for node in words]
        marks = {node for node, word in zip(words, spelled, strict=True) if _MARK.fullmatch(word)}
        for start, first in enumerate(words):
            top = self.parents[first]
            held = {top}
            for end, word in enumerate(words[start : start + limit], start + 1):
                node, is_whole = word, True
                # In pre-order, the path up from a later word passes above the top or meets the set.
                while node not in held and len(held) <= limit:
                    if node > top:
                        held.add(node)
                        node = self.parents[node]
                    else:
                        # A run may not start within one phrase and go on outside it.
                        is_whole &= not start or words[start - 1] < top
                        held.add(top := self.parents[top])
                if len(held) > limit or first in marks or not is_whole:
                    break
                if word not in marks and _reads_well(spelled, start, end):
                    yield list(held)
        for node, below in enumerate(self.children):
            if len(below) > 1 and not any(self._is_mark(child, marks) for child in below):
                yield [node, *below]

    def _is_mark(self, node: int, marks: set[int]) -> bool:
        return node in marks or (len(self.children[node]) == 1 and node + 1 in marks)

    def branches(self, weights: list[float], limit: int) -> Iterator[list[int]]:
        """Yield what grows from each node by taking the child that speaks most for or against."""
        # A top whose required nodes are too many already has no branch worth growing.
        tops = [top for top in range(len(weights)) if self.close([top], limit)]
        for sign in (1, -1):
            ranked = [
                sorted((-sign * weights[child], child) for child in below)[:limit]
                for below in self.children
            ]
            for top in tops:
                held, waiting = [top], list(ranked[top])
                if not waiting:
                    yield self.least(top)
                while waiting and len(held) < limit:
                    if (node := heapq.heappop(waiting)[1]) not in held:
                        held.append(node)
                        yield list(held)
                        for each in ranked[node]:
                            heapq.heappush(waiting, each)


def _reads_well(words: list[str], start: int, end: int) -> bool:
    """Refuse a run of symbols, and one that breaks off in a compound, a bracket or an article."""
    text = "".join(words[start:end])
    if end - start > 1 and (
        "-" in words[start - 1 : start] + words[end : end + 1]
        or text.count("(") != text.count(")")
        or words[end - 1] in _DANGLING
    ):
        return False
    return bool(_READABLE.search(text))
