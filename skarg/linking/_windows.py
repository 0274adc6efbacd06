"""Long documents in overlapping windows, so that the work grows in line with their length."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from skarg._utils.ragged import offsets_of, overlapping_windows
from skarg._utils.warning import warn
from skarg.linking._targets import Target
from skarg.structures import Graphs

_PAIRS_IN_A_RUN, _WINDOWS_IN_A_RUN = 200_000, 512


def windows(n_arguments: int, size: int | None) -> list[tuple[slice, slice]]:
    """Return the arguments that each window reads, and those whose links it decides.

    Every argument is decided once, with at least a quarter of ``size`` on each side of it.
    """
    if size is None:
        return [(slice(0, n_arguments), slice(0, n_arguments))]
    plan = overlapping_windows(n_arguments, size, margin=size // 4)
    return [(slice(read.start, read.stop), slice(kept.start, kept.stop)) for read, kept in plan]


def warn_of_long_links(
    targets: Sequence[Target], plan: list[tuple[int, slice]], size: int | None
) -> None:
    """Warn of the links that lie in no window of ``plan``, which lists documents and windows."""
    unseen = [each.links >= 0 for each in targets]
    for row, read in plan:
        unseen[row][read, read] = False
    if n_lost := sum(map(np.count_nonzero, unseen)):
        warn(
            f"{n_lost} links join arguments that share no window of {size}, and are not learned. "
            "Raise window, or set it to None."
        )


def excerpt(document: Graphs, nodes: slice) -> Graphs:
    """Return a run of one document's arguments, with the edges among them."""
    size = nodes.stop - nodes.start
    if size == len(document.labels):
        return document
    kept = ((document.edges >= nodes.start) & (document.edges < nodes.stop)).all(axis=1)
    return replace(
        document,
        node_offsets=offsets_of([size]),
        labels=document.labels[nodes],
        spans=document.spans[nodes],
        edge_offsets=offsets_of([kept.sum()]),
        edges=document.edges[kept] - nodes.start,
        edge_types=document.edge_types[kept],
        feature_offsets=offsets_of([size]),
        features=document.features[nodes],
        node_data={name: column[nodes] for name, column in document.node_data.items()},
    )


def runs_of_windows(graphs: Graphs, size: int | None) -> Iterator[list[Graphs]]:
    """Yield the windows of all documents in order, in runs that bound the memory."""
    run, n_pairs = [], 0
    for row, n in enumerate(graphs.n_nodes):
        document = graphs[[row]]
        for read, _ in windows(n, size):
            run.append(excerpt(document, read))
            n_pairs += (read.stop - read.start) ** 2
            if n_pairs >= _PAIRS_IN_A_RUN or len(run) == _WINDOWS_IN_A_RUN:
                yield run
                run, n_pairs = [], 0
    if run:
        yield run


def unbroken(document: Graphs) -> Graphs:
    """Return one document as it would be without its paragraph breaks, but for its edges."""
    zeros = np.zeros_like(document.node_data["paragraph"])
    joined = {"paragraph": zeros, "paragraph_from_end": zeros}
    return replace(document, node_data={**document.node_data, **joined})
