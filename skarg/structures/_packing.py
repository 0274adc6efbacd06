"""Checking graphs that users bring, and packing them into the arrays of ``Graphs``."""

import re
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skarg._utils.ragged import object_array, offsets_of

_ADDRESS = re.compile(r"<.* at 0x[0-9A-Fa-f]+>")


class LooseGraph(NamedTuple):
    """One graph before it is packed; ``edges`` pairs the places of a parent and a child."""

    labels: Sequence[str]
    edges: Any
    features: NDArray[np.float32] | None = None
    spans: Any = None
    text: str = ""


def pack_graphs(kind: str, graphs: Iterable[LooseGraph]) -> dict[str, Any]:
    """Return the fields of ``Graphs``. A DAG without features gets zeros, if others have some."""
    loose, index = list(graphs), dict[str, int]()
    labels = [index.setdefault(label, len(index)) for graph in loose for label in graph.labels]
    edges = [np.array(graph.edges, dtype=np.int32).reshape(-1, 2) for graph in loose]
    spans = [np.full((len(g.labels), 2), -1) if g.spans is None else g.spans for g in loose]
    widths = {row: g.features.shape[1] for row, g in enumerate(loose) if g.features is not None}
    first, width = next(iter(widths.items()), (0, 0))
    for row, other in widths.items():
        if other != width:
            raise ValueError(f"Graph {row} has {other} features, but graph {first} has {width}.")
    features = [
        np.zeros((len(g.labels), width), np.float32) if g.features is None else g.features
        for g in loose
    ]
    return {
        "kind": kind,
        "node_offsets": offsets_of([len(graph.labels) for graph in loose]),
        "labels": np.array(labels, dtype=np.int32),
        "vocabulary": object_array(list(index)),
        "spans": np.concatenate([np.zeros((0, 2)), *spans], dtype=np.int32, casting="unsafe"),
        "edge_offsets": offsets_of([len(part) for part in edges]),
        "edges": np.concatenate([np.zeros((0, 2), np.int32), *edges]),
        "edge_types": np.zeros(sum(map(len, edges)), dtype=np.int8),
        "feature_offsets": offsets_of([len(part) for part in features]),
        "features": np.concatenate([np.zeros((0, width), np.float32), *features]),
        "texts": object_array([graph.text for graph in loose]),
    }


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
