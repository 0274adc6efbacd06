"""Checking graphs that users bring, and packing them into the arrays of ``Graphs``."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skarg._utils.ragged import object_array

_ADDRESS = re.compile(r"<.* at 0x[0-9A-Fa-f]+>")


class LooseGraph(NamedTuple):
    """One graph before it is packed; ``edges`` pairs the places of a parent and a child.

    ``spans`` and ``features`` have a row for each word of a tree, or else for each node.
    """

    labels: Sequence[str]
    edges: Iterable[Sequence[int]]
    spans: Sequence[tuple[int, int]]
    features: NDArray[np.floating] | None = None
    text: str = ""


def tree_edges(parents: list[int]) -> Iterable[tuple[int, int]]:
    """Return the edges of a tree in pre-order."""
    return zip(parents[1:], count(1))


def pack_graphs(kind: str, graphs: Iterable[LooseGraph]) -> dict[str, Any]:
    """Return the fields of ``Graphs``. A graph without features gets zeros."""
    index: defaultdict[str, int] = defaultdict(count().__next__)
    labels = array("i")
    edges = array("i")
    spans = array("i")
    ends = [(0, 0, 0)]
    texts = []
    featured = {}
    for row, graph in enumerate(graphs):
        labels.fromlist([index[label] for label in graph.labels])
        edges.extend(chain.from_iterable(graph.edges))
        spans.extend(chain.from_iterable(graph.spans))
        ends.append((len(labels), len(edges) // 2, len(spans) // 2))
        texts.append(graph.text)
        if graph.features is not None:
            featured[row] = graph.features
    node_offsets, edge_offsets, feature_offsets = np.array(ends).T.copy()
    pairs = np.array(edges).reshape(-1, 2)
    node_spans = np.array(spans).reshape(-1, 2)
    if kind == "trees":
        shifted = pairs.T + np.repeat(node_offsets[:-1], np.diff(edge_offsets))
        node_spans = _spans_of_phrases(node_spans, shifted, len(labels))
    return {
        "kind": kind,
        "node_offsets": node_offsets,
        "labels": np.array(labels),
        "vocabulary": object_array(list(index)),
        "spans": node_spans,
        "edge_offsets": edge_offsets,
        "edges": pairs,
        "edge_types": np.zeros(len(pairs), dtype=np.int8),
        "feature_offsets": feature_offsets,
        "features": _stacked(featured, feature_offsets),
        "texts": object_array(texts),
    }


def _spans_of_phrases(
    words: NDArray[np.int32], edge_index: NDArray[np.int64], n_nodes: int
) -> NDArray[np.int32]:
    """Give each node of some trees the characters from the first to the last of its known words."""
    parents, children = edge_index
    spans = np.full((n_nodes, 2), -1, dtype=np.int32)
    spans[np.bincount(parents, minlength=n_nodes) == 0] = words
    # As an unsigned number, the -1 of an unknown start is never the least.
    starts = spans[:, 0].view(np.uint32)
    ends = spans[:, 1]
    above = np.arange(n_nodes)
    above[children] = parents
    # Each round reaches twice as far up as the last.
    while True:
        np.minimum.at(starts, above, starts.copy())
        np.maximum.at(ends, above, ends.copy())
        if np.array_equal(above[above], above):
            return spans
        above = above[above]


def _stacked(
    featured: dict[int, NDArray[np.floating]], offsets: NDArray[np.int64]
) -> NDArray[np.floating]:
    first, model = next(iter(featured.items()), (0, np.zeros((0, 0), np.float16)))
    width = model.shape[1]
    features = np.zeros((offsets[-1], width), model.dtype)
    for row, own in featured.items():
        if own.shape[1] != width:
            raise ValueError(
                f"Graph {row} has {own.shape[1]} features, but graph {first} has {width}."
            )
        features[offsets[row] : offsets[row + 1]] = own
    return features


def check_acyclic(edges: Iterable[Sequence[int]], names: Sequence[Any], place: str) -> None:
    """Refuse a cycle, spelled out by the nodes' ``names``."""
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for parent, child in edges:
        sorter.add(child, parent)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = error.args[1][1:]
        first = cycle.index(min(cycle))
        steps = [repr(names[node]) for node in cycle[first:] + cycle[: first + 1]]
        shown = steps if len(steps) <= 21 else [*steps[:15], "…", *steps[-5:]]
        raise ValueError(
            f"{place} has a cycle: {' -> '.join(shown)}. Edges must point only from parent to "
            "child, and no node may be its own ancestor."
        ) from None


def as_label(label: Any, place: str) -> str:
    """Spell a node's label, so that 1, 1.0, "1" and NumPy's or torch's 1 are the same."""
    label = label.tolist() if hasattr(label, "tolist") else label
    if label is None or type(label).__name__ == "NAType" or label != label:
        raise ValueError(f"{place} has no label ({label!r}).")
    if not isinstance(label, str) and _ADDRESS.fullmatch(str(label)):
        raise TypeError(
            f"{place} has a {type(label).__name__} as its label, which prints only as an address. "
            "Use a string or a number."
        )
    if isinstance(label, set | frozenset):  # Their order differs from one process to the next.
        return "{" + ", ".join(sorted(map(repr, label))) + "}"
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def as_features(given: Any, n_rows: int, place: str) -> NDArray[np.float32]:
    """Return finite numbers in ``n_rows`` rows, from lists, an array or a tensor."""
    if hasattr(given, "detach"):
        given = given.detach().cpu().float()
    try:
        with np.errstate(over="ignore"):
            rows = np.asarray(given).astype(np.float32)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{place} has features that are no array of numbers: {error}") from None
    if rows.ndim not in (1, 2) or len(rows) != n_rows:
        raise ValueError(f"{place} has features of shape {rows.shape}; expected ({n_rows}, width).")
    rows = rows[:, None] if rows.ndim == 1 else rows
    if not np.isfinite(rows).all():
        where = f" in row {np.argwhere(~np.isfinite(rows))[0, 0]}" if n_rows > 1 else ""
        raise ValueError(f"{place} has a feature{where} that is NaN, or infinite as a float32.")
    return rows
