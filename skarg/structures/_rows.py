"""Taking and joining whole graphs, by moving the rows of their packed arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from skarg._utils.aliases import Indices
from skarg._utils.ragged import gather_ranges, object_array, offsets_of

if TYPE_CHECKING:
    from skarg.structures._graphs import Graphs


def taken(graphs: "Graphs", rows: Indices) -> "Graphs":
    """Return the graphs in ``rows``, which keep the whole vocabulary."""
    nodes, node_offsets = gather_ranges(graphs.node_offsets, rows)
    edges, edge_offsets = gather_ranges(graphs.edge_offsets, rows)
    featured, feature_offsets = gather_ranges(graphs.feature_offsets, rows)
    return replace(
        graphs,
        node_offsets=node_offsets,
        labels=graphs.labels[nodes],
        spans=graphs.spans[nodes],
        edge_offsets=edge_offsets,
        edges=graphs.edges[edges],
        edge_types=graphs.edge_types[edges],
        feature_offsets=feature_offsets,
        features=graphs.features[featured],
        texts=graphs.texts[rows],
        node_data={name: column[nodes] for name, column in graphs.node_data.items()},
        context={name: column[rows] for name, column in graphs.context.items()},
    )


def joined(parts: Sequence["Graphs"]) -> "Graphs":
    """Return the graphs of all parts, with one vocabulary of the labels that are used."""
    if not parts:
        raise ValueError("There are no Graphs to concatenate.")
    index: dict[str, int] = {}
    labels = []
    for position, part in enumerate(parts):
        if not hasattr(part, "node_offsets"):
            raise TypeError(f"parts[{position}] is a {type(part).__name__}; expected Graphs.")
        _check_same_layout(parts[0], part, position)
        used, codes = np.unique(part.labels, return_inverse=True)
        places = [index.setdefault(label, len(index)) for label in part.vocabulary[used]]
        labels.append(np.array(places, dtype=np.int32)[codes])
    fields: dict[str, Any] = {}
    for name in ("spans", "edges", "edge_types", "features", "texts"):
        fields[name] = np.concatenate([getattr(part, name) for part in parts])
    for name in ("node_offsets", "edge_offsets", "feature_offsets"):
        fields[name] = offsets_of(np.concatenate([np.diff(getattr(part, name)) for part in parts]))
    for name in ("node_data", "context"):
        tables = [getattr(part, name) for part in parts]
        fields[name] = {key: np.concatenate([each[key] for each in tables]) for key in tables[0]}
    vocabulary = object_array(list(index))
    return replace(parts[0], labels=np.concatenate(labels), vocabulary=vocabulary, **fields)


def _check_same_layout(first: "Graphs", part: "Graphs", position: int) -> None:
    unshared = sorted(part.context.keys() ^ first.context.keys())
    if unshared:
        column = unshared[0].partition("\t")[0]
        raise ValueError(
            f"Graphs {position} and 0 differ in the context {column!r}. "
            "If that is a column of text that one lacks throughout, fill it with ''."
        )
    if _layout(part) != _layout(first):
        raise ValueError(
            f"Graphs {position} and 0 come from different transformers: "
            f"{_layout(part)} against {_layout(first)}."
        )


def _layout(graphs: "Graphs") -> tuple[object, ...]:
    columns = sorted([*graphs.node_data, *graphs.context])
    return graphs.kind, dict(graphs.fingerprint), graphs.features.shape[1], columns
