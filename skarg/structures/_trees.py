"""Conversion between ``nltk.Tree`` and pre-order arrays, without recursion."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from skarg.structures._escapes import unescape_word
from skarg.structures._packing import LooseGraph, tree_edges
from skarg.structures._preorder import walk

if TYPE_CHECKING:
    from nltk import Tree

    from skarg.structures._graphs import Graphs

# Treebanks and other parsers respell quotes.
_QUOTES = {"``": '"“„', "''": '"”', "`": "'‘", "'": "’"}
_MAX_SKIPPED = 20


class FlatTree(NamedTuple):
    """A tree in pre-order: each node's label or word and its parent, and which are the words."""

    names: list[str]
    parents: list[int]
    leaves: list[int]

    def to_tree(self) -> "Tree":
        """Build the ``nltk.Tree``; the first node's parent is ignored."""
        from nltk import Tree

        words = set(self.leaves) - {0}
        nodes: list[Any] = [
            name if i in words else Tree(name, []) for i, name in enumerate(self.names)
        ]
        for parent, child in tree_edges(self.parents):
            nodes[parent].append(nodes[child])
        return nodes[0]


def is_tree(value: object) -> bool:
    """Tell whether ``value`` is an ``nltk.Tree``, without the time that importing nltk takes."""
    return isinstance(value, getattr(sys.modules.get("nltk.tree"), "Tree", ()))


def tree_graphs(
    trees: Iterable["Tree | FlatTree"], texts: Sequence[str | None] | None
) -> Iterator[LooseGraph]:
    """Check and convert each tree, and find its words in its text."""
    if is_tree(trees):
        raise TypeError("trees is a single tree; expected a list of them. Pass [tree].")
    if isinstance(texts, str):
        raise TypeError("texts is a single string; expected one for each tree. Pass [text].")
    known = chain(() if texts is None else texts, repeat(None))
    row = -1
    for row, (given, text) in enumerate(zip(trees, known, strict=False)):
        tree = given if isinstance(given, FlatTree) else _flatten(given, row)
        words = [unescape_word(tree.names[leaf]) for leaf in tree.leaves]
        if not isinstance(text, str | None):
            raise TypeError(f"texts[{row}] is {text!r:.60}; expected a string.")
        text = text or " ".join(words)
        yield LooseGraph(tree.names, tree_edges(tree.parents), _align(words, text), text=text)
    if texts is not None and len(texts) != row + 1:
        raise ValueError(f"There are {row + 1} trees, but {len(texts)} texts.")


def flat_trees(graphs: "Graphs") -> Iterator[FlatTree]:
    """Unpack trees that are in pre-order."""
    parents = graphs.parents
    is_leaf = graphs.is_leaf
    for start, end in pairwise(graphs.node_offsets):
        names = graphs.vocabulary[graphs.labels[start:end]].tolist()
        (leaves,) = is_leaf[start:end].nonzero()
        yield FlatTree(names, (parents[start:end] - start).tolist(), leaves.tolist())


def _flatten(tree: "Tree", row: int) -> FlatTree:
    from nltk import Tree

    if not isinstance(tree, Tree):
        raise TypeError(f"Row {row} is a {type(tree).__name__}; expected an nltk.Tree.")
    nodes, parents = walk(tree, lambda node: node if isinstance(node, Tree) else ())
    names: list[str] = []
    leaves = []
    for node in nodes:
        if isinstance(node, str):
            leaves.append(len(names))
            names.append(node)
        elif not isinstance(node, Tree):
            raise TypeError(f"The tree in row {row} has the leaf {node!r}; leaves must be strings.")
        elif len(node) == 0:
            raise ValueError(f"The tree in row {row} has a node ({node.label()} ) with no words.")
        else:
            names.append(str(node.label()))
    return FlatTree(names, parents, leaves)


def _align(words: list[str], text: str) -> list[tuple[int, int]]:
    """Find each word's span in ``text``, in order; (-1, -1) for one that is not there."""
    spans = []
    cursor = 0
    for word in words:
        while text[cursor : cursor + 1].isspace():
            cursor += 1
        if text.startswith(word, cursor):
            span = cursor, cursor + len(word)
        else:
            found = []
            for spelling in (word, word.replace("_", " "), *_QUOTES.get(word, "")):
                start = text.find(spelling, cursor, cursor + len(spelling) + _MAX_SKIPPED)
                if start >= 0:
                    found.append((start, start + len(spelling)))
            span = min(found, default=(-1, -1))
        spans.append(span)
        cursor = max(cursor, span[1])
    return spans
