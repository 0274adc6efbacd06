"""DAGs from networkx, which is never imported."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from skarg.structures._packing import LooseGraph, as_features, as_label, check_acyclic


def is_networkx(graph: Any) -> bool:
    """Tell whether this is a graph of networkx, directed or not."""
    return hasattr(graph, "adj") and hasattr(graph, "is_multigraph")


def networkx_graphs(
    graphs: Iterable[Any], label: str, features: str | None
) -> Iterator[LooseGraph]:
    """Check and convert each ``DiGraph``, keeping the order of its nodes and edges."""
    if is_networkx(graphs):
        raise TypeError("graphs is a single graph; expected a list of them. Pass [graph].")
    featured = False
    for row, graph in enumerate(graphs):
        if not is_networkx(graph) or not graph.is_directed():
            raise TypeError(
                f"Graph {row} is {'an undirected' if is_networkx(graph) else 'a'} "
                f"{type(graph).__name__}; expected a networkx.DiGraph whose edges point from "
                "parent to child."
            )
        loose = _convert(graph, label, features, row)
        featured |= loose.features is not None
        yield loose
    if features is not None and not featured:
        raise ValueError(f"features={features!r} is an attribute of no node.")


def _convert(graph: Any, label: str, features: str | None, row: int) -> LooseGraph:
    if not len(graph):
        raise ValueError(f"Graph {row} has no nodes.")
    labels = []
    vectors = {}
    for number, (node, attributes) in enumerate(graph.nodes(data=True)):
        place = f"Node {node!r} of graph {row}"
        if label not in attributes:
            raise ValueError(
                f"{place} has no attribute {label!r}, only {list(attributes)}. Give every node a "
                "label, or name the attribute that holds it with label=."
            )
        labels.append(as_label(attributes[label], place))
        vector = attributes.get(features or ("features" if "features" in attributes else "x"))
        if vector is not None:
            rows = vector[None] if hasattr(vector, "detach") else [vector]
            vectors[number] = as_features(rows, 1, place)[0]
            width = len(next(iter(vectors.values())))
            if len(vectors[number]) != width:
                raise ValueError(
                    f"{place} has {len(vectors[number])} features, but earlier ones have {width}."
                )
    matrix = None
    if vectors:
        matrix = np.zeros((len(labels), width), np.float32)
        matrix[list(vectors)] = list(vectors.values())
    numbers = {node: number for number, node in enumerate(graph)}
    edges = [(numbers[node], numbers[child]) for node in graph for child in graph.adj[node]]
    check_acyclic(edges, list(graph), f"Graph {row}")
    return LooseGraph(labels, edges, [(-1, -1)] * len(labels), matrix, str(graph.name))
