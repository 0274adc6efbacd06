"""The sparse terms of a graph: its words, word pairs, productions and spines, with their nodes.

A term is known by a 64-bit hash, whose top bits are its family. Saved models hold these keys, so
a family's definition must never change; add another family instead.
"""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skarg._utils.aliases import Floats
from skarg._utils.ragged import gather_ranges, offsets_of
from skarg.structures import Graphs

Keys = NDArray[np.uint64]
Ints = NDArray[np.int64]
# For each node of each occurrence: the term's key, the node, and its share of the occurrence.
Occurrences = tuple[Keys, Ints, Floats]

_FAMILY_SHIFT = 60
# The spines through a node number its parents times its children.
_MAX_SPINE_PARENTS = 8
_NUMBER = re.compile(r"[\W_]*\d[\d\W_]*")
_RUN = re.compile(r"(.)\1+")
# A search reads the same words again in every fit.
_remembered = lru_cache(maxsize=2**15)


class Family(IntEnum):
    """The kinds of term. In a DAG, each label is a word and each edge a pair."""

    WORD = 0
    PAIR = 1
    LETTERS = 2
    PRODUCTION = 3
    SPINE = 4
    CASE = 5


def family_of(keys: Keys) -> Ints:
    """Return each key's family."""
    return (keys >> _FAMILY_SHIFT).astype(np.int64)


def terms_by_graph(graphs: Graphs) -> Keys:
    """List each term once for every graph that has it."""
    keys, nodes, _ = _occurrences(graphs)
    distinct, columns = np.unique(keys, return_inverse=True)
    cells = (np.ones(len(keys), dtype=bool), (graph_of_nodes(graphs)[nodes], columns))
    return distinct[sparse.csr_array(cells, shape=(len(graphs), len(distinct))).indices]


def terms_by_node(graphs: Graphs, vocabulary: Keys) -> sparse.csr_array:
    """Return a matrix of nodes by terms. Over a graph's nodes, a term sums to ``1 + log count``."""
    keys, nodes, shares = _occurrences(graphs)
    columns = np.searchsorted(vocabulary, keys)
    known = np.append(vocabulary, np.uint64(2**64 - 1))[columns] == keys
    columns = columns[known]
    nodes = nodes[known]
    shares = shares[known]
    cells = graph_of_nodes(graphs)[nodes] * len(vocabulary) + columns
    cells = np.unique(cells, return_inverse=True)[1]
    counts = np.bincount(cells, shares)[cells]
    values = (shares * (1 + np.log(counts)) / counts).astype(np.float32)
    return sparse.csr_array((values, (nodes, columns)), (len(graphs.labels), len(vocabulary)))


def graph_of_nodes(graphs: Graphs) -> Ints:
    """Return each node's row."""
    return np.repeat(np.arange(len(graphs)), graphs.n_nodes)


def node_signatures(graphs: Graphs) -> Keys:
    """Return a hash of each node's label, and of the labels up to three edges away."""
    used, codes = np.unique(graphs.labels, return_inverse=True)
    signatures = _hash(graphs.vocabulary[used])[codes]
    parents, children = graphs.edge_index
    for _ in range(3):
        heard = signatures.copy()
        np.add.at(heard, children, _mix(signatures[parents]))
        np.add.at(heard, parents, _mix(~signatures[children]))
        signatures = _mix(heard)
    return signatures


def _occurrences(graphs: Graphs) -> Occurrences:
    used, codes = np.unique(graphs.labels, return_inverse=True)
    names = graphs.vocabulary[used]
    labels = _hash(names)[codes]
    edges = graphs.edge_index
    if graphs.kind == "trees":
        is_word = graphs.is_leaf
        inner = np.flatnonzero(~is_word)
        edges = edges[:, ~is_word[edges[1]]]
        parts = [*_of_words(graphs), _paths(Family.SPINE, labels, inner)]
        parts.append(_paths(Family.SPINE, labels, *edges))
    else:
        parts = [_paths(Family.WORD, labels, np.arange(len(labels)))]
        parts.append(_paths(Family.PAIR, labels, *edges))
    parts += [_productions(labels, edges, graphs.kind == "trees"), _long_spines(labels, edges)]
    keys, nodes, shares = map(np.concatenate, zip(*parts, strict=True))
    return keys, nodes, shares


def _of_words(graphs: Graphs) -> Iterator[Occurrences]:
    leaves = np.flatnonzero(graphs.is_leaf)
    used, codes = np.unique(graphs.labels[leaves], return_inverse=True)
    spelled = graphs.vocabulary[used]
    lowered = [word.lower() for word in spelled]
    words = np.zeros(len(graphs.labels), dtype=np.uint64)
    words[leaves] = _hash("0" if _NUMBER.fullmatch(word) else word for word in lowered)[codes]
    is_first = np.diff(graph_of_nodes(graphs)[leaves], prepend=-1) > 0
    is_last = np.roll(is_first, -1)
    start, end = _hash(["start", "end"])
    yield _paths(Family.WORD, words, leaves)
    yield _paths(Family.PAIR, words, leaves[~is_last], leaves[~is_first])
    yield _paths(Family.PAIR, words ^ start, leaves[is_first])
    yield _paths(Family.PAIR, words ^ end, leaves[is_last])

    cases = _hash(map(_case, spelled))[codes]
    yield _keyed(Family.CASE, np.where(is_first, cases ^ start, cases), leaves, 1.0)
    runs = list(map(_letter_runs, lowered))
    places, offsets = gather_ranges(offsets_of([len(each) // 8 for each in runs]), codes)
    letters = np.frombuffer(b"".join(runs), "<u8")[places]
    yield _keyed(Family.LETTERS, letters, np.repeat(leaves, np.diff(offsets)), 1.0)


@_remembered
def _letter_runs(word: str) -> bytes:
    """Return the digests of a word's runs of four letters."""
    return b"".join(_digest(f"<{word}>"[i : i + 4]) for i in range(max(len(word) - 1, 1)))


@_remembered
def _case(word: str) -> str:
    """Turn "McCoy-22" into "AaAa-0"."""
    kinds = (
        "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    return _RUN.sub(r"\1", "".join(kinds))


def _productions(labels: Keys, edges: Ints, ordered: bool) -> Occurrences:
    """Return each node with all its children; in a DAG their order does not count."""
    parents, children = edges[:, np.argsort(edges[0], kind="stable")]
    tops, starts, sizes = np.unique(parents, return_index=True, return_counts=True)
    places = (np.arange(len(parents)) - np.repeat(starts, sizes)) * ordered
    below = np.add.reduceat(_mix(labels[children] + places.astype(np.uint64)), starts)
    owners = np.append(np.arange(len(tops)), np.repeat(np.arange(len(tops)), sizes))
    keys = _mix(below) + labels[tops]
    shares = 1 / (sizes + 1)
    return _keyed(Family.PRODUCTION, keys[owners], np.append(tops, children), shares[owners])


def _long_spines(labels: Keys, edges: Ints) -> Occurrences:
    """Return the paths of three nodes."""
    n_parents = np.bincount(edges[1], minlength=len(labels))
    middle, lowest = edges[:, n_parents[edges[0]] <= _MAX_SPINE_PARENTS]
    places, offsets = gather_ranges(offsets_of(n_parents), middle)
    highest = edges[0, np.argsort(edges[1], kind="stable")][places]
    counts = np.diff(offsets)
    return _paths(Family.SPINE, labels, highest, middle.repeat(counts), lowest.repeat(counts))


def _paths(family: Family, labels: Keys, *steps: Ints) -> Occurrences:
    """Return the terms that are the labels of ``steps[0][i]``, ``steps[1][i]``, and so on."""
    keys = np.zeros(len(steps[0]), dtype=np.uint64)
    for nodes in steps:
        keys = _mix(keys) + labels[nodes]
    return _keyed(family, np.tile(keys, len(steps)), np.concatenate(steps), 1 / len(steps))


def _keyed(family: Family, keys: Keys, nodes: Ints, shares: Floats | float) -> Occurrences:
    marked = _mix(keys) >> (64 - _FAMILY_SHIFT) | np.uint64(family << _FAMILY_SHIFT)
    return marked.astype(np.uint64, copy=False), nodes, np.broadcast_to(shares, len(keys))


def _hash(texts: Iterable[str]) -> Keys:
    return np.frombuffer(b"".join(map(_digest, texts)), "<u8")


@_remembered
def _digest(text: str) -> bytes:
    return blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()


def _mix(keys: Keys) -> Keys:
    """Scramble the bits, so that sums of keys do not collide."""
    for _ in range(2):
        keys = (keys ^ keys >> 32) * np.uint64(0x9E3779B97F4A7C15)
    return np.bitwise_xor(keys, keys >> 32, dtype=np.uint64)
