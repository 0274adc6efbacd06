"""Conversion between ``nltk.Tree`` and pre-order arrays, without recursion."""

import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skarg._utils.ragged import object_array, offsets_of
from skarg.structures._escapes import unescape_word

if TYPE_CHECKING:
    from nltk import Tree

# Treebanks and other parsers respell quotes.
_QUOTES = {"``": '"“„', "''": '"”', "`": "'‘", "'": "’"}
_MAX_SKIPPED = 20


class FlatTree(NamedTuple):
    """A tree in pre-order: each node's label or word and its parent, and which are the words."""

    names: list[str]
    parents: list[int]
    leaves: list[int]

    def to_tree(self) -> "Tree":
        """Build the ``nltk.Tree``."""
        leaves = set(self.leaves)
        return build_tree(self.names, self.parents, (n in leaves for n in range(len(self.names))))


def is_tree(value: Any) -> bool:
    """Tell whether ``value`` is an ``nltk.Tree``, without the time that importing nltk takes."""
    return isinstance(value, getattr(sys.modules.get("nltk.tree"), "Tree", ()))


def pack_trees(
    trees: Iterable["Tree | FlatTree"], texts: Sequence[str | None] | None
) -> dict[str, Any]:
    """Return the fields of ``Graphs`` for ``trees``."""
    if is_tree(trees):
        raise TypeError("trees is a single tree; expected a list of them. Pass [tree].")
    if isinstance(texts, str):
        raise TypeError("texts is a single string; expected one for each tree. Pass [text].")
    known = chain(() if texts is None else texts, repeat(None))
    index: defaultdict[str, int] = defaultdict(count().__next__)
    labels, parents, word_spans = array("i"), array("i"), array("i")
    sizes, n_leaves, sentences = [], [], []
    for row, (given, text) in enumerate(zip(trees, known, strict=False)):
        tree = given if isinstance(given, FlatTree) else _flatten(given, row)
        words = [unescape_word(tree.names[leaf]) for leaf in tree.leaves]
        if not isinstance(text, str | None):
            raise TypeError(f"texts[{row}] is {text!r:.60}; expected a string.")
        text = text or " ".join(words)
        labels.fromlist([index[name] for name in tree.names])
        parents.fromlist(tree.parents)
        word_spans.fromlist(_align(words, text))
        sizes.append(len(tree.names))
        n_leaves.append(len(words))
        sentences.append(text)
    if texts is not None and len(texts) != len(sentences):
        raise ValueError(f"There are {len(sentences)} trees, but {len(texts)} texts.")
    offsets, above = offsets_of(sizes), np.array(parents, dtype=np.int32)
    first = np.repeat(offsets[:-1], sizes)
    edges = np.column_stack([above, np.arange(len(above)) - first])[above >= 0].astype(np.int32)
    return {
        "kind": "trees",
        "node_offsets": offsets,
        "labels": np.array(labels, dtype=np.int32),
        "vocabulary": object_array(list(index)),
        "spans": _node_spans(
            np.where(above < 0, -1, above + first), np.reshape(word_spans, (-1, 2))
        ),
        "edge_offsets": offsets - np.arange(len(offsets)),
        "edges": edges,
        "edge_types": np.zeros(len(edges), dtype=np.int8),
        "feature_offsets": offsets_of(n_leaves),
        "features": np.zeros((sum(n_leaves), 0), dtype=np.float16),
        "texts": object_array(sentences),
    }


def build_tree(labels: Iterable[str], parents: Iterable[int], is_word: Iterable[bool]) -> "Tree":
    """Build a tree from pre-order arrays; the first node's parent is ignored."""
    from nltk import Tree

    nodes: list[Any] = []
    for label, parent, word in zip(labels, parents, is_word, strict=True):
        node = label if word and nodes else Tree(label, [])
        if nodes:
            nodes[parent].append(node)
        nodes.append(node)
    return nodes[0]


def _flatten(tree: "Tree", row: int) -> FlatTree:
    from nltk import Tree

    if not isinstance(tree, Tree):
        raise TypeError(f"Row {row} is a {type(tree).__name__}; expected an nltk.Tree.")
    names: list[str] = []
    parents, leaves = [], []
    stack: list[tuple[Any, int]] = [(tree, -1)]
    while stack:
        node, parent = stack.pop()
        parents.append(parent)
        if isinstance(node, str):
            leaves.append(len(names))
            names.append(node)
        elif not isinstance(node, Tree):
            raise TypeError(f"The tree in row {row} has the leaf {node!r}; leaves must be strings.")
        elif len(node) == 0:
            raise ValueError(f"The tree in row {row} has a node ({node.label()} ) with no words.")
        else:
            stack.extend((child, len(names)) for child in reversed(node))
            names.append(str(node.label()))
    return FlatTree(names, parents, leaves)


def _align(words: list[str], text: str) -> list[int]:
    """Find each word in ``text``, in order, and list starts and ends; -1 for one not there."""
    bounds: list[int] = []
    cursor = 0
    for word in words:
        while text[cursor : cursor + 1].isspace():
            cursor += 1
        if text.startswith(word, cursor):
            bounds += (cursor, cursor := cursor + len(word))
            continue
        spellings = [word, word.replace("_", " "), *_QUOTES.get(word, "")]
        found = [
            (start, start + len(spelling))
            for spelling in spellings
            if (start := text.find(spelling, cursor, cursor + len(spelling) + _MAX_SKIPPED)) >= 0
        ]
        bounds += min(found, default=(-1, -1))
        cursor = max(cursor, bounds[-1])
    return bounds


def _node_spans(parents: NDArray[np.int64], word_spans: NDArray[Any]) -> NDArray[np.int32]:
    """Give each node the characters from the first to the last of its words that were found."""
    nodes = np.arange(len(parents))
    last = nodes.copy()
    np.maximum.at(last, parents[parents >= 0], nodes[parents >= 0])
    found = last == nodes
    known = word_spans[word_spans[:, 0] >= 0]
    found[found] = word_spans[:, 0] >= 0
    # Following last children, in doubling steps, ends at each subtree's last node.
    while not np.array_equal(further := last[last], last):
        last = further
    n_found = np.cumsum(found)
    begin, end = n_found - found, n_found[last]
    spans, has_words = np.full((len(nodes), 2), -1, dtype=np.int32), end > begin
    spans[has_words] = np.column_stack([known[begin[has_words], 0], known[end[has_words] - 1, 1]])
    return spans
