"""The valid fragments that the model may choose from, listed for each graph."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skarg._utils.aliases import Floats
from skarg._utils.ragged import offsets_of
from skarg.classification._tcgnn._terms import Ints, Keys, graph_of_nodes, node_signatures
from skarg.structures import Graphs, dag_layout, unescape_word

_MARK = re.compile(r"""[.,;:!?()\[\]{}'"`‘’“”«»/…–—-]+""")
_READABLE = re.compile(r"[^\W_]")
_DANGLING = frozenset(["a", "an", "the", "and", "or", "of"])


@dataclass(frozen=True)
class Candidates:
    """Fragments, in the order of their graphs.

    ``members`` has a row for each and a column for each node, and ``graph`` gives its graph.
    ``flaws`` counts the ways in which it would make a poor quote.
    """

    members: sparse.csr_array
    graph: Ints
    flaws: NDArray[np.int8]

    @property
    def sizes(self) -> Ints:
        """The number of nodes in each."""
        return np.diff(self.members.indptr).astype(np.int64)


def list_candidates(graphs: Graphs, evidence: Floats, kernel: str | None, most: Ints) -> Candidates:
    """List fragments of up to ``most`` nodes in each graph; every graph gets at least one."""
    if graphs.kind == "trees":
        return _Trees(graphs).candidates(kernel, most)
    listed = []
    counts = []
    edges = np.split(graphs.edges.T.astype(np.int64), graphs.edge_offsets[1:-1], axis=1)
    signatures = node_signatures(graphs)
    for row, (start, stop) in enumerate(pairwise(graphs.node_offsets.tolist())):
        own = evidence[start:stop]
        weights = own @ own.sum(axis=0)
        dag = _Dag(edges[row], weights, signatures[start:stop], kernel, int(most[row]))
        fragments = dag.candidates()
        listed += [[start + node for node in nodes] for nodes in fragments]
        counts.append(len(fragments))
    owners = np.repeat(np.arange(len(listed)), [len(nodes) for nodes in listed])
    members = _matrix([(owners, np.fromiter(chain(*listed), np.int64))], len(listed), len(evidence))
    graph = np.repeat(np.arange(len(graphs)), counts)
    return Candidates(members, graph, np.zeros(len(listed), np.int8))


class _Trees:
    """Trees in pre-order, where a subtree and a run of words are both ranges of nodes."""

    def __init__(self, graphs: Graphs) -> None:
        self.parents = graphs.parents
        self.is_word = graphs.is_leaf
        self.graph = graph_of_nodes(graphs)
        self.children = np.flatnonzero(self.parents >= 0)
        self.words_before = offsets_of(self.is_word)
        self.ends = self._subtree_ends()
        used, codes = np.unique(graphs.labels[self.is_word], return_inverse=True)
        self.spellings = [unescape_word(word).lower() for word in graphs.vocabulary[used]]
        self.codes = codes
        self.is_mark = self._of_words([bool(_MARK.fullmatch(word)) for word in self.spellings])

    def candidates(self, kernel: str | None, most: Ints) -> Candidates:
        """List runs of words; for a partial tree kernel, each node with its children too."""
        limits = most[self.graph]
        if kernel == "stk":
            parts = [self._subtrees(limits)]
        elif kernel == "sstk":
            parts = [self._subset_trees(limits)]
        else:
            parts = [self._joined(*self._runs(limits)), self._productions(limits)]
        graph = np.concatenate([part.graph for part in parts])
        order = np.argsort(graph, kind="stable")
        members = sparse.vstack([part.members for part in parts], format="csr")
        flaws = np.concatenate([part.flaws for part in parts])
        return Candidates(members[order], graph[order], flaws[order])

    def _subtree_ends(self) -> Ints:
        last = np.arange(len(self.parents))
        np.maximum.at(last, self.parents[self.children], self.children)
        while (last[last] != last).any():
            last = last[last]
        return last + 1

    def _runs(self, limits: Ints) -> tuple[Ints, Ints]:
        """Return the ranges that hold a whole child, and go on up to some word of its parent."""
        firsts = self.children
        latest = np.minimum(self.ends[self.parents[firsts]], firsts + limits[firsts] - 1)
        owners, lasts = _ranges(self.ends[firsts] - 1, latest)
        ends_in_word = self.is_word[lasts]
        return firsts[owners[ends_in_word]], lasts[ends_in_word] + 1

    def _joined(self, starts: Ints, stops: Ints) -> Candidates:
        """Return each range together with the node above it."""
        tops = np.arange(len(starts)), self.parents[starts]
        members = _matrix([tops, _ranges(starts, stops)], len(starts), len(self.parents))
        return Candidates(members, self.graph[starts], self._flaws(starts, stops))

    def _subtrees(self, limits: Ints) -> Candidates:
        tops = np.flatnonzero(~self.is_word)
        sizes = self.ends[tops] - tops
        n_words = self.words_before[self.ends[tops]] - self.words_before[tops]
        tops = tops[(sizes <= limits[tops]) | (sizes == n_words + 1)]
        return self._joined(tops + 1, self.ends[tops])

    def _subset_trees(self, limits: Ints) -> Candidates:
        """Return each run's words, with all that is no word beneath the node above it."""
        starts, stops = self._runs(limits)
        tops = self.parents[starts]
        words = self.words_before
        others = offsets_of(~self.is_word)
        sizes = others[self.ends[tops]] - others[tops] + words[stops] - words[starts]
        fits = sizes <= limits[tops]
        starts = starts[fits]
        stops = stops[fits]
        tops = tops[fits]
        of_words, word_places = _ranges(words[starts], words[stops])
        of_others, other_places = _ranges(others[tops], others[self.ends[tops]])
        cells = [
            (of_words, np.flatnonzero(self.is_word)[word_places]),
            (of_others, np.flatnonzero(~self.is_word)[other_places]),
        ]
        members = _matrix(cells, len(tops), len(self.parents))
        return Candidates(members, self.graph[tops], self._flaws(starts, stops))

    def _productions(self, limits: Ints) -> Candidates:
        """Return each node with its children, where none of those is a word."""
        n_nodes = len(self.parents)
        nodes = np.arange(n_nodes)
        cells = [(nodes, nodes), (self.parents[self.children], self.children)]
        families = _matrix(cells, n_nodes, n_nodes)
        tops = np.flatnonzero((families @ self.is_word == 0) & (families.sum(axis=1) <= limits))
        is_mark_tag = (self.ends == nodes + 2) & self.is_mark[self.words_before[:-1]]
        has_mark = families[tops] @ is_mark_tag > 0
        return Candidates(families[tops], self.graph[tops], has_mark.astype(np.int8))

    def _flaws(self, starts: Ints, stops: Ints) -> NDArray[np.int8]:
        """Count 2 for bare symbols, and 1 for a mark at an edge or a run that breaks off."""
        first = self.words_before[starts]
        stop = self.words_before[stops]
        readable = offsets_of(self._of_words([bool(_READABLE.search(w)) for w in self.spellings]))
        depth = offsets_of(self._of_words([w.count("(") - w.count(")") for w in self.spellings]))
        dangles = self._of_words([word in _DANGLING for word in self.spellings])
        is_hyphen = self._of_words([word == "-" for word in self.spellings])
        in_same_graph = np.diff(self.graph[self.is_word]) == 0
        follows_hyphen = np.append(False, is_hyphen[:-1] & in_same_graph)
        precedes_hyphen = np.append(is_hyphen[1:] & in_same_graph, False)
        breaks_off = follows_hyphen[first] | precedes_hyphen[stop - 1] | dangles[stop - 1]
        breaks_off |= depth[first] != depth[stop]
        has_mark_at_edge = self.is_mark[first] | self.is_mark[stop - 1]
        has_no_letters = readable[first] == readable[stop]
        is_ragged = has_mark_at_edge | (breaks_off & (stop - first > 1))
        return np.where(has_no_letters, 2, is_ragged).astype(np.int8)

    def _of_words(self, of_spellings: list[bool] | list[int]) -> NDArray[np.bool_ | np.int64]:
        return np.array(of_spellings)[self.codes]


class _Dag:
    """One graph that has too many fragments to list, so they are grown along its ``weights``.

    Ties go by the nodes' ``signatures``, so that the order of the nodes decides nothing.
    """

    def __init__(
        self, edge_index: Ints, weights: Floats, signatures: Keys, kernel: str | None, most: int
    ) -> None:
        self.children, required = dag_layout(edge_index, len(weights), kernel)
        self.required = [[child for child in each if required[child]] for each in self.children]
        self.has_parent = set(edge_index[1].tolist())
        self.weights = weights.astype(np.float32).tolist()
        self.signatures: list[int] = signatures.tolist()
        self.most = most

    def candidates(self) -> list[tuple[int, ...]]:
        """List the edges and the branches, each with all that the kernel requires."""
        found: set[tuple[int, ...]] = set()
        for top, below in enumerate(self.children):
            if not below and top not in self.has_parent:
                found.add((top,))
            elif len(self.required[top]) >= self.most:
                # Too large, but a graph may have no other fragment.
                if not any(self.children[child] for child in below):
                    found.add(tuple(sorted({top, *below})))
            else:
                edges = ([top, child] for child in below)
                grown = chain(edges, self._grow(top, 1), self._grow(top, -1))
                found.update(map(self._close, grown))
        return sorted(found - {()}, key=lambda nodes: sum(self.signatures[n] for n in nodes))

    def _grow(self, top: int, sign: int) -> Iterator[list[int]]:
        """Yield what grows from ``top`` by taking the child that speaks most for, or against."""
        held: list[int] = []
        waiting = [(0.0, 0, top)]
        while waiting and len(held) < self.most:
            node = heapq.heappop(waiting)[-1]
            if node in held:
                continue
            held.append(node)
            if len(held) > 2:
                yield held
            for child in self.children[node]:
                rank = -sign * self.weights[child]
                heapq.heappush(waiting, (rank, self.signatures[child], child))

    def _close(self, nodes: list[int]) -> tuple[int, ...]:
        """Add the nodes that the kernel requires; return none if that makes too many."""
        held = list(nodes)
        for node in held:
            if max(len(held), len(self.required[node])) > self.most:
                return ()
            held += [child for child in dict.fromkeys(self.required[node]) if child not in held]
        return tuple(sorted(held))


def _ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Return, for all numbers in all the ranges, the place of the range and the number."""
    lengths = np.maximum(stops - starts, 0)
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts - offsets_of(lengths)[:-1])[owners]


def _matrix(cells: list[tuple[Ints, Ints]], n_rows: int, n_columns: int) -> sparse.csr_array:
    rows, columns = np.hstack(cells)
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), (n_rows, n_columns))
