"""Turning edges that name their ends into links, when an end may be another edge."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skarg.io._shared._json import Json
from skarg.structures import Component, Link


class Edge(NamedTuple):
    """An edge as a file has it; ``joins`` marks a further premise of the edge it is aimed at."""

    place: str
    id: str | None
    source: str
    target: str
    label: str
    attributes: Json
    joins: bool = False
    probability: float | None = None


def index_by_id(components: Sequence[Component]) -> dict[str, int]:
    index: dict[str, int] = {}
    for i, component in enumerate(components):
        if component.id is not None and index.setdefault(component.id, i) != i:
            raise ValueError(f"the id {component.id!r} is used twice.")
    return index


def resolve_edges(
    edges: Sequence[Edge], units: Mapping[str, int], *, to_links: bool = True
) -> list[Link]:
    """Return one link for each edge; ``units`` maps the ids of components to their indices."""
    index = {edge.id: k for k, edge in enumerate(edges) if to_links}
    for edge in edges:
        if edge.source not in units:
            raise ValueError(f"{edge.place}: the link starts at {edge.source!r}, which is no unit.")
        if edge.target not in units and edge.target not in index:
            raise ValueError(
                f"{edge.place}: the link ends at {edge.target!r}, which is not defined."
            )
    targets = {k: units[edge.target] for k, edge in enumerate(edges) if edge.target in units}
    for first in range(len(edges)):
        chain: dict[int, None] = {}
        step = first
        while step not in targets:
            if step in chain:
                raise ValueError(f"{edges[step].place}: the link is aimed at itself, in a circle.")
            chain[step] = None
            step = index[edges[step].target]
        for k in reversed(chain):
            targets[k] = targets[step] if edges[k].joins else units[edges[step].source]
            step = k
    return [
        Link(
            units[edge.source],
            targets[k],
            edge.label,
            id=edge.id,
            target_link=None if edge.target in units else index[edge.target],
            attributes=edge.attributes,
            probability=edge.probability,
        )
        for k, edge in enumerate(edges)
    ]
