"""Conversion between ``nltk.Tree`` and pre-order arrays, without recursion."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from nltk import Tree

from skarg.structures._escapes import unescape_word
from skarg.structures._ragged import object_array, offsets_of

# Treebanks and other parsers respell quotes.
_QUOTES = {"``": '"“„', "''": '"”', "`": "'‘", "'": "’"}
_MAX_SKIPPED = 20


def pack_trees(trees: Iterable[Tree], texts: Sequence[str | None] | None) -> dict[str, Any]:
    """Return the fields of ``Graphs`` for ``trees``."""
    index: dict[str, int] = {}
    labels: list[int] = []
    edges: list[tuple[int, int]] = []
    spans: list[list[int]] = []
    sizes, n_leaves, sentences = [], [], []
    for row, tree in enumerate(trees):
        names, parents, leaves = _flatten(tree, row)
        words = [unescape_word(names[leaf]) for leaf in leaves]
        text = (None if texts is None else texts[row]) or " ".join(words)
        labels += [index.setdefault(name, len(index)) for name in names]
        edges += zip(parents[1:], range(1, len(names)), strict=True)
        spans += _node_spans(parents, dict(zip(leaves, _align(words, text), strict=True)))
        sizes.append(len(names))
        n_leaves.append(len(leaves))
        sentences.append(text)
    return {
        "kind": "trees",
        "node_offsets": offsets_of(sizes),
        "labels": np.array(labels, dtype=np.int32),
        "vocabulary": object_array(list(index)),
        "spans": np.array(spans, dtype=np.int32).reshape(-1, 2),
        "edge_offsets": offsets_of([size - 1 for size in sizes]),
        "edges": np.array(edges, dtype=np.int32).reshape(-1, 2),
        "edge_types": np.zeros(len(edges), dtype=np.int8),
        "feature_offsets": offsets_of(n_leaves),
        "features": np.zeros((sum(n_leaves), 0), dtype=np.float16),
        "texts": object_array(sentences),
    }


def build_tree(labels: Iterable[str], parents: Iterable[int], is_word: Iterable[bool]) -> Tree:
    """Build a tree from pre-order arrays; the first node's parent is ignored."""
    nodes: list[Any] = []
    for label, parent, word in zip(labels, parents, is_word, strict=True):
        node = label if word and nodes else Tree(label, [])
        if nodes:
            nodes[parent].append(node)
        nodes.append(node)
    return nodes[0]


def _flatten(tree: Tree, row: int) -> tuple[list[str], list[int], list[int]]:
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
    return names, parents, leaves


def _align(words: list[str], text: str) -> list[tuple[int, int]]:
    """Find each word in ``text``, in order; (-1, -1) for one that is not there."""
    spans, cursor = [], 0
    for word in words:
        while cursor < len(text) and text[cursor].isspace():
            cursor += 1
        spellings = [word, word.replace("_", " "), *_QUOTES.get(word, "")]
        found = [
            (start, start + len(spelling))
            for spelling in spellings
            if (start := text.find(spelling, cursor, cursor + len(spelling) + _MAX_SKIPPED)) >= 0
        ]
        spans.append(min(found, default=(-1, -1)))
        cursor = max(cursor, spans[-1][1])
    return spans


def _node_spans(parents: list[int], leaf_spans: dict[int, tuple[int, int]]) -> list[list[int]]:
    spans = [list(leaf_spans.get(node, (-1, -1))) for node in range(len(parents))]
    for node in range(len(parents) - 1, 0, -1):
        if spans[node][0] >= 0:
            above = spans[parents[node]]
            above[:] = spans[node][0], max(above[1], spans[node][1])
    return spans
