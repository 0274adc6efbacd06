"""What a link predictor makes of one document, put together from its windows."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from skarg.linking._targets import Scheme
from skarg.training import Step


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


def assemble(
    plan: list[tuple[slice, slice]],
    steps: Iterable[Step],
    calibration: NDArray[np.float64],
    scheme: Scheme,
) -> Prediction:
    """Take each argument's label and outgoing links from the window that decides it."""
    n, nodes = plan[-1][0].stop, []
    probabilities, types = np.zeros((n, n)), np.zeros((n, n), dtype=np.int16)
    for (read, decided), (output, _, batch) in zip(plan, steps, strict=True):
        sources, targets = (e.cpu().numpy() + read.start for e in (batch.sources, batch.targets))
        own = (decided.start <= sources) & (sources < decided.stop)
        pairs, logits = (sources[own], targets[own]), output.logits.cpu().double().numpy()[own]
        probabilities[pairs] = expit(calibration[0] * logits + calibration[1])
        types[pairs] = output.extras["types"].argmax(dim=1).cpu().numpy()[own]
        rows = slice(decided.start - read.start, decided.stop - read.start)
        nodes.append(output.extras["nodes"][rows].cpu().double().numpy())
    sizes = [max(len(scheme.labels), 1), *(1 + len(each) for each in scheme.attributes.values())]
    labels, *blocks = np.split(np.concatenate(nodes), np.cumsum(sizes)[:-1], axis=1)
    attributes: list[dict[str, Any]] = [{} for _ in range(n)]
    for (name, values), block in zip(scheme.attributes.items(), blocks, strict=True):
        for known, code in zip(attributes, block.argmax(axis=1), strict=True):
            if code:
                known[name] = values[code - 1]
    return Prediction(probabilities, types, softmax(labels, axis=1) if n else labels, attributes)
