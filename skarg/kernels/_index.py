"""Inverted indexes from what a node must match to the distinct subtrees that match it."""

import numpy as np

from skarg._utils.ragged import gather_ranges, offsets_of
from skarg.kernels._forest import Forest
from skarg.kernels._loops import Index, Ints, Nodes, intern


def prepare(forest: Forest, kernel: str) -> Nodes:
    """Give each node the key that another must share with it for their pair to score."""
    labels, parents, offsets = (
        # Fresh arrays, as numba would compile again for read-only ones.
        np.array(array, dtype=np.int64)
        for array in (forest.labels, forest.parents, forest.offsets)
    )
    n_labels = len(forest.vocabulary)
    subtrees = labels.copy()
    intern(subtrees, subtrees, parents, n_labels)
    if kernel == "ptk":
        return _nodes(offsets, parents, labels, subtrees)
    keys = subtrees
    if kernel == "sstk":
        keys = labels
        intern(keys, 2 * labels + (subtrees < n_labels), parents, n_labels)
    # A tree of one node has no production, so it matches by its label.
    alone = offsets[:-1][np.diff(offsets) == 1]
    keys[alone] = subtrees[alone] = max(keys.max(), subtrees.max(), n_labels) + 1 + subtrees[alone]
    # Words are no nodes in these kernels; their parents' keys already hold them.
    kept = np.flatnonzero(subtrees >= n_labels)
    places = offsets_of(subtrees >= n_labels)
    parents = parents[kept]
    parents = np.where(parents < 0, -1, places[parents])
    return _nodes(places[offsets], parents, keys[kept], subtrees[kept])


def _nodes(offsets: Ints, parents: Ints, keys: Ints, subtrees: Ints) -> Nodes:
    n_children = np.bincount(parents + 1, minlength=len(parents) + 1)[1:]
    # The roots, one for each tree, are sorted first.
    children = np.argsort(parents, kind="stable")[len(offsets) - 1 :]
    return Nodes(offsets, keys, subtrees, offsets_of(n_children), children)


def build_index(corpus: Nodes, trees: Ints, left: int) -> Index:
    """Index ``trees`` as the columns from ``left`` on."""
    nodes, offsets = gather_ranges(corpus.offsets, trees)
    column = left + np.repeat(np.arange(len(trees)), np.diff(offsets))
    keys = corpus.keys[nodes]
    _, first, inverse = np.unique(corpus.subtrees[nodes], return_index=True, return_inverse=True)
    order = np.lexsort((first, keys[first]))
    first = first[order]
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    entry = rank[inverse]

    slots, child_offsets = gather_ranges(corpus.child_offsets, nodes[first])
    owners = np.repeat(np.arange(len(first)), np.diff(child_offsets))
    children = entry[corpus.children[slots] + (first - nodes[first])[owners]]
    postings = np.argsort(entry)
    return Index(
        left=left,
        right=left + len(trees),
        keys=keys[first],
        first_columns=column[first],
        child_offsets=child_offsets,
        children=children.astype(np.uint32),
        owners=owners.astype(np.uint32),
        posting_offsets=offsets_of(np.bincount(entry)),
        posting_entries=entry[postings].astype(np.uint32),
        posting_columns=column[postings].astype(np.uint32),
    )
