"""Conversion between one graph and PyTorch Geometric's ``Data``."""

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch_geometric.data import Data

from skarg.structures._packing import LooseGraph, as_features, as_label, check_acyclic, pack_graphs
from skarg.structures._preorder import child_lists, walk

if TYPE_CHECKING:
    from skarg.structures._graphs import Graphs


def to_data(graph: "Graphs") -> Data:
    """Convert ``Graphs`` of length one."""
    x = np.zeros((len(graph.labels), graph.features.shape[1]), dtype=np.float32)
    x[graph.has_features] = graph.features
    return Data(
        x=torch.from_numpy(x),
        edge_index=torch.from_numpy(graph.edge_index),
        edge_type=torch.tensor(graph.edge_types, dtype=torch.long),
        span=torch.tensor(graph.spans),
        label=graph.vocabulary[graph.labels].tolist(),
        text=graph.texts[0],
        kind=graph.kind,
        # Lists of pairs, since PyG batches dicts key by key and fails on empty ones.
        node_columns=list(graph.node_data.items()),
        context_columns=list(graph.context.items()),
        fingerprint=list(graph.fingerprint.items()),
    )


def from_data(data: Any, label: str | None) -> list[dict[str, Any]]:
    """Return the fields of ``Graphs`` of length one for each graph of a list or a ``Batch``."""
    if hasattr(data, "to_data_list"):
        data = data.to_data_list()
    elif hasattr(data, "edge_stores"):
        raise TypeError("data is a single graph; expected a list of them. Pass [data].")
    return [_fields(graph, label, f"Data object {row}") for row, graph in enumerate(data)]


def _fields(data: Any, label: str | None, place: str) -> dict[str, Any]:
    if not isinstance(data, Data):
        raise TypeError(f"{place} is a {type(data).__name__}; expected torch_geometric.data.Data.")
    kind = data.get("kind")
    is_ours = isinstance(kind, str) and kind in ("trees", "arguments", "dags")
    kind = kind if is_ours else "dags"
    labels = _labels(data, label, place)
    edges = _array(data.get("edge_index", np.zeros((2, 0)))).astype(np.int64).T
    if edges.size and edges.shape[1:] != (2,):
        raise ValueError(f"{place} has an edge_index of shape {edges.T.shape}, not (2, n_edges).")
    edges = edges.reshape(-1, 2)
    stray = edges[(edges < 0) | (edges >= len(labels))]
    if len(stray):
        raise ValueError(f"{place} has {len(labels)} nodes, but an edge at node {stray[0]}.")
    x = as_features(data.get("x", np.zeros((len(labels), 0))), len(labels), place)
    if kind != "arguments" and not labels:
        raise ValueError(f"{place} has no nodes.")
    if kind == "dags":
        edges = edges[np.sort(np.unique(edges, axis=0, return_index=True)[1])]
        check_acyclic(edges.tolist(), range(len(labels)), place)
    elif kind == "trees":
        if not _is_preorder(edges, len(labels)):
            raise ValueError(
                f"{place} is not a tree in pre-order: edge j must run from the "
                "parent of node j + 1 to that node."
            )
        x = x[np.bincount(edges[:, 0], minlength=len(labels)) == 0]
    fields = pack_graphs(kind, [LooseGraph(labels, edges.tolist(), [(-1, -1)] * len(x), x)])
    if not is_ours:
        return fields
    fields["texts"][0] = data.get("text", "")
    if "span" in data:
        fields["spans"] = _array(data.span).astype(np.int32)
    if kind != "dags":
        # The transformers' vectors came in half precision, and go back to it.
        with np.errstate(over="ignore"):
            half = x.astype(np.float16)
        if np.array_equal(half, x):
            fields["features"] = half
        if "edge_type" in data:
            fields["edge_types"] = _array(data.edge_type).astype(np.int8)
    return fields | {
        "node_data": dict(data.get("node_columns", [])),
        "context": dict(data.get("context_columns", [])),
        "fingerprint": dict(data.get("fingerprint", [])),
    }


def _labels(data: Data, label: str | None, place: str) -> list[str]:
    if label is None:
        return ["node"] * (data.num_nodes or 0)
    given = data.get(label)
    given = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(given, list | tuple):
        raise ValueError(
            f"{place} lacks {label!r}, a list with a label for each node; it has {data.keys()}. "
            "Name another attribute with label=, or pass label=None to use only x and the edges."
        )
    if "num_nodes" in data and data.num_nodes != len(given):
        raise ValueError(f"{place} has {data.num_nodes} nodes, but {len(given)} labels.")
    return [as_label(each, f"Node {node} of {place}") for node, each in enumerate(given)]


def _array(values: Any) -> NDArray[Any]:
    return np.asarray(values.detach().cpu() if torch.is_tensor(values) else values)


def _is_preorder(edges: NDArray[Any], n_nodes: int) -> bool:
    if edges[:, 1].tolist() != list(range(1, n_nodes)):
        return False
    order, _ = walk(0, child_lists(edges.T, n_nodes).__getitem__)
    return order == list(range(n_nodes))
