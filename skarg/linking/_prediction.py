"""What a link predictor makes of one document, put together from its windows."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from skarg._utils.ragged import offsets_of
from skarg.linking._targets import Scheme
from skarg.training import Step


class WindowScores(NamedTuple):
    """A window's link logits (-inf for no candidate) and type codes, and its arguments' logits."""

    links: NDArray[np.float64]
    types: NDArray[np.int16]
    nodes: NDArray[np.float64]


class Prediction(NamedTuple):
    """Link probabilities and type codes, n × n, and each argument's label and attributes."""

    probabilities: NDArray[np.float64]
    link_types: NDArray[np.int16]
    label_probabilities: NDArray[np.float64]
    attributes: list[dict[str, Any]]

    def fields(self, labels: list[str]) -> list[dict[str, Any]]:
        """Return what ``Component`` says of each argument; nothing if there are no ``labels``."""
        if not labels:
            return []
        return [
            {"label": labels[p.argmax()], "probability": p.max(), "attributes": attributes}
            for p, attributes in zip(self.label_probabilities, self.attributes, strict=True)
        ]


def window_scores(step: Step) -> Iterator[WindowScores]:
    """Take a batch's output apart into that of its windows."""
    output, _, batch = step
    graph, sources, targets = (t.cpu().numpy() for t in (batch.graph, batch.sources, batch.targets))
    logits, nodes = (t.cpu().double().numpy() for t in (output.logits, output.extras["nodes"]))
    codes = output.extras["types"].argmax(dim=1).cpu().numpy()
    for start, stop in pairwise(offsets_of(np.bincount(graph, minlength=len(batch)))):
        own, shape = slice(*sources.searchsorted([start, stop])), (stop - start, stop - start)
        links, types = np.full(shape, -np.inf), np.zeros(shape, dtype=np.int16)
        pairs = sources[own] - start, targets[own] - start
        links[pairs], types[pairs] = logits[own], codes[own]
        yield WindowScores(links, types, nodes[start:stop])


def assemble(
    plan: list[tuple[slice, slice]],
    scores: Iterable[WindowScores],
    calibration: NDArray[np.float64],
    scheme: Scheme,
) -> Prediction:
    """Take each argument's label and outgoing links from the window that decides it."""
    n, nodes = plan[-1][0].stop, []
    probabilities, types = np.zeros((n, n)), np.zeros((n, n), dtype=np.int16)
    slope, shift = calibration
    for (read, decided), window in zip(plan, scores, strict=True):
        rows = slice(decided.start - read.start, decided.stop - read.start)
        probabilities[decided, read] = expit(slope * window.links[rows] + shift)
        types[decided, read] = window.types[rows]
        nodes.append(window.nodes[rows])
    sizes = [max(len(scheme.labels), 1), *(1 + len(each) for each in scheme.attributes.values())]
    labels, *blocks = np.split(np.concatenate(nodes), np.cumsum(sizes)[:-1], axis=1)
    attributes: list[dict[str, Any]] = [{} for _ in range(n)]
    for (name, values), block in zip(scheme.attributes.items(), blocks, strict=True):
        for known, code in zip(attributes, block.argmax(axis=1), strict=True):
            if code:
                known[name] = values[code - 1]
    return Prediction(probabilities, types, softmax(labels, axis=1) if n else labels, attributes)
