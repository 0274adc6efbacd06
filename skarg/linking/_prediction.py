"""What a link predictor makes of one document, put together from its windows and calibrated."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from skarg._utils.logistic import Targets, fit_logistic, linear
from skarg._utils.ragged import offsets_of
from skarg.linking._decoding import choose_beside
from skarg.linking._known import Known
from skarg.linking._targets import AttributeValue, Scheme
from skarg.structures import Document, Link
from skarg.training import Step

Value = TypeVar("Value", bound=np.generic)
_PRIOR_STRENGTH = 5.0


class Pairs(NamedTuple):
    """Pairs of arguments, each with the score of a link and the code of its likeliest type."""

    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    scores: NDArray[np.float64]
    types: NDArray[np.int16]

    @classmethod
    def joined(cls, parts: list["Pairs"]) -> "Pairs":
        sources, targets, scores, types = map(np.concatenate, zip(*parts, strict=True))
        return cls(sources, targets, scores, types)

    def select(self, rows: slice | NDArray[np.bool_]) -> "Pairs":
        return Pairs(self.sources[rows], self.targets[rows], self.scores[rows], self.types[rows])

    def leaving(self, start: int, stop: int) -> "Pairs":
        """Return the pairs whose source is in a range; the sources must be in order."""
        return self.select(slice(*self.sources.searchsorted([start, stop])))

    def shifted(self, places: int) -> "Pairs":
        """Return the pairs as they are numbered with that many more arguments before them."""
        return self._replace(sources=self.sources + places, targets=self.targets + places)


class WindowScores(NamedTuple):
    """The logits of a window's pairs and of its arguments."""

    pairs: Pairs
    nodes: NDArray[np.float64]


class Prediction(NamedTuple):
    """The pairs that may be linked, with probabilities, and each argument's label and attributes.

    Only candidates and known links are listed, so its size is in line with the document's length.
    """

    pairs: Pairs
    label_probabilities: NDArray[np.float64]
    attributes: list[dict[str, AttributeValue]]
    known: Known

    @property
    def is_known(self) -> NDArray[np.bool_]:
        """Which of the pairs are known links."""
        return np.isin(_keys(self.pairs.sources, self.pairs.targets), _keys(*self.known.pairs))

    @property
    def labels(self) -> NDArray[np.intp]:
        """The code of each argument's likeliest label."""
        return np.asarray(self.label_probabilities.argmax(axis=1))

    @property
    def probabilities(self) -> NDArray[np.float64]:
        return self.matrix(self.pairs.scores, 0)

    def matrix(self, values: NDArray[Value], blank: object) -> NDArray[Value]:
        """Return an n × n matrix with the pairs' ``values``, and ``blank`` elsewhere."""
        n = len(self.attributes)
        matrix = np.full((n, n), blank, dtype=values.dtype)
        matrix[self.pairs.sources, self.pairs.targets] = values
        return matrix

    def select(self, kept: NDArray[np.bool_]) -> "Prediction":
        return self._replace(pairs=self.pairs.select(kept))

    def without(self, barred: NDArray[np.bool_]) -> "Prediction":
        """Leave out the pairs for which ``barred[source's label, target's label]`` holds."""
        labels = self.labels
        is_barred = barred[labels[self.pairs.sources], labels[self.pairs.targets]]
        return self.select(~is_barred | self.is_known)

    def decoded(self, threshold: float, structure: str) -> "Prediction":
        """Keep only the pairs that are links: the known ones, and the best that fit beside them."""
        likely = self.select((self.pairs.scores > threshold) | self.is_known)
        sources, targets, probabilities, _ = likely.pairs
        gains = probabilities - threshold
        return likely.select(choose_beside(likely.is_known, sources, targets, gains, structure))

    def links(self, scheme: Scheme) -> list[Link]:
        """Return the known links as they were given, and then the other pairs as links."""
        types = scheme.types or [""]
        rows = zip(*(column.tolist() for column in self.pairs), strict=True)
        found = {(i, j): Link(i, j, types[code], probability=p) for i, j, p, code in rows}
        given = []
        for link in self.known.links:
            given.append(replace(link, label=link.label or found[link.source, link.target].label))
        for link in given:
            found.pop((link.source, link.target), None)
        return [*given, *found.values()]

    def written_into(self, document: Document, scheme: Scheme, inputs: Collection[str]) -> Document:
        """Return ``document`` with the pairs as its links, and with the labels if there are any."""
        if not scheme.labels:
            return replace(document, links=self.links(scheme))
        components = []
        for number, part in enumerate(document.components):
            told = {name: value for name, value in part.attributes.items() if name in inputs}
            attributes = self.attributes[number] | told
            known = self.known.components.get(number)
            if known is None:
                label = scheme.labels[self.label_probabilities[number].argmax()]
                probability = self.label_probabilities[number].max()
            else:
                label = known.label
                probability = known.probability
                attributes |= known.attributes
            components.append(
                replace(part, label=label, probability=probability, attributes=attributes)
            )
        return replace(document, components=components, links=self.links(scheme))


def window_scores(step: Step) -> Iterator[WindowScores]:
    """Take a batch's output apart into that of its windows."""
    output, _, batch = step
    pairs = Pairs(
        batch.sources.cpu().int().numpy(),
        batch.targets.cpu().int().numpy(),
        output.logits.cpu().double().numpy(),
        output.extras["types"].argmax(dim=1).cpu().short().numpy(),
    )
    nodes = output.extras["nodes"].cpu().double().numpy()
    sizes = np.bincount(batch.graph.cpu().numpy(), minlength=len(batch))
    for start, stop in pairwise(offsets_of(sizes).tolist()):
        yield WindowScores(pairs.leaving(start, stop).shifted(-start), nodes[start:stop])


def assemble(
    plan: list[tuple[slice, slice]],
    scores: Iterable[WindowScores],
    calibration: NDArray[np.float64],
    scheme: Scheme,
    known: Known,
) -> Prediction:
    """Take each argument's label and outgoing links from the window that decides it."""
    parts = []
    nodes = []
    for (read, decided), window in zip(plan, scores, strict=True):
        rows = slice(decided.start - read.start, decided.stop - read.start)
        parts.append(window.pairs.leaving(rows.start, rows.stop).shifted(read.start))
        nodes.append(window.nodes[rows])
    pairs = Pairs.joined(parts)
    pairs = pairs._replace(scores=calibrated(pairs.scores, calibration))
    labels, attributes = _read_nodes(np.concatenate(nodes), scheme)
    for number, part in known.components.items():
        given = part.attributes.keys() & scheme.attributes.keys()
        attributes[number] |= {name: part.attributes[name] for name in given}
    return Prediction(_with_known_links(pairs, known), labels, attributes, known)


def _with_known_links(pairs: Pairs, known: Known) -> Pairs:
    """Make the known links certain, and add those that reach beyond their windows."""
    if not known.links:
        return pairs
    scored = _keys(pairs.sources, pairs.targets)
    given = _keys(*known.pairs)
    pairs = pairs._replace(scores=np.where(np.isin(scored, given), 1.0, pairs.scores))
    sources, targets = known.pairs[:, ~np.isin(given, scored)]
    usual_type = np.bincount(pairs.types, pairs.scores, minlength=1).argmax()
    types = np.full(len(sources), usual_type, dtype=np.int16)
    beyond = Pairs(sources, targets, np.ones(len(sources)), types)
    return Pairs.joined([pairs, beyond])


def _keys(sources: NDArray[np.int32], targets: NDArray[np.int32]) -> NDArray[np.int64]:
    return (sources.astype(np.int64) << 32) + targets


def _read_nodes(
    logits: NDArray[np.float64], scheme: Scheme
) -> tuple[NDArray[np.float64], list[dict[str, AttributeValue]]]:
    """Return the probabilities of the arguments' labels, and their likeliest attributes."""
    sizes = [max(len(scheme.labels), 1), *(1 + len(each) for each in scheme.attributes.values())]
    labels, *blocks = np.split(logits, np.cumsum(sizes)[:-1], axis=1)
    attributes: list[dict[str, AttributeValue]] = [{} for _ in logits]
    for (name, values), block in zip(scheme.attributes.items(), blocks, strict=True):
        for known, code in zip(attributes, block.argmax(axis=1), strict=True):
            if code:
                known[name] = values[code - 1]
    return softmax(labels, axis=1) if len(labels) else labels, attributes


def calibrated(logits: NDArray[np.float64], line: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the probabilities, for the slope and the shift in ``line``."""
    return np.asarray(expit(line[0] * logits + line[1]))


def fit_calibration(logits: NDArray[np.float64], linked: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return Platt's slope and intercept, drawn towards no change when there are few links."""
    targets = Targets(linked.astype(float), np.ones(len(linked)), exclusive=False)
    no_change = np.array([1.0, 0.0])
    bounds = [(0.05, None), (None, None)]
    return fit_logistic(linear(logits[:, None]), targets, no_change, _PRIOR_STRENGTH, bounds=bounds)


def best_threshold(
    probabilities: NDArray[np.float64], linked: NDArray[np.bool_], metric: str
) -> float:
    """Return the threshold with the best F1 or balanced accuracy.

    Each pair counts half by its label and half by its probability, which smooths a curve that few
    links would leave jagged.
    """
    order = np.argsort(-probabilities, kind="stable")
    ranked = probabilities[order]
    hits = np.cumsum((linked[order] + ranked) / 2)
    taken = np.arange(1, len(ranked) + 1)
    if metric == "f1":
        merit = hits / (taken + hits[-1])
    else:
        merit = hits / hits[-1] - (taken - hits) / (len(ranked) - hits[-1])
    below = np.append(ranked[1:], 0.0)
    cut = np.where(ranked > below, merit, -np.inf).argmax()
    return float((ranked[cut] + below[cut]) / 2)
