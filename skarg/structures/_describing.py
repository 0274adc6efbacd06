"""Turning a set of nodes into a ``Fragment`` that a person can read."""

from collections.abc import Iterable

import numpy as np

from skarg.structures._escapes import unescape_word
from skarg.structures._fragment import Fragment, brackets, summarize
from skarg.structures._graphs import Graphs
from skarg.structures._projection import is_fragment


def make_fragment(
    graph: Graphs, nodes: Iterable[int], weight: float, kernel: str | None
) -> Fragment:
    """Describe ``nodes`` of the one graph in ``graph``."""
    from nltk import Tree

    held = sorted(map(int, nodes))
    labels = graph.vocabulary[graph.labels].tolist()
    edge_index = graph.edges.T
    chosen = np.zeros(len(labels), dtype=bool)
    chosen[held] = True
    inside = graph.edges[chosen[edge_index[0]] & chosen[edge_index[1]]].tolist()
    # Lists are several times as fast as arrays to read one by one.
    is_tree = graph.kind == "trees"
    sources = edge_index[0].tolist()
    is_word = [is_tree] * len(labels)
    for source in sources:
        is_word[source] = False
    parts = {node: labels[node] if is_word[node] else Tree(labels[node], []) for node in held}
    tops = dict(parts)
    for parent, child in inside:
        # A shared node is spelled out once; under its later parents it stands by its label alone.
        parts[parent].append(tops.pop(child) if child in tops else Tree(labels[child], []))
    tree = Tree("…", list(tops.values()))
    tree = tree[0] if len(tree) == 1 and isinstance(tree[0], Tree) else tree
    spans = graph.spans[list(set(held) - {parent for parent, _ in inside})]
    spans = spans[spans[:, 0] >= 0]
    start, end = (int(spans.min()), int(spans.max())) if len(spans) else (-1, -1)
    if is_tree:
        # In pre-order, edge j ends at node j + 1.
        summary = summarize(list(map(unescape_word, labels)), [-1, *sources], is_word, held)
    else:
        summary = brackets(tree)
    return Fragment(
        tuple(held),
        tree,
        weight,
        span=(start, end),
        text=graph.texts[0][start:end],
        summary=summary,
        valid=is_fragment(chosen, edge_index.astype(np.int64), kernel),
    )
