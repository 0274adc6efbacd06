"""What the HTML report shows of a document, alone or beside another annotation of its text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from skarg.metrics import Alignment, Pair
from skarg.structures import Component, Document, Fragment, Link

Explanations = Sequence[Sequence[Fragment]]
_WORD = re.compile(r"\w+")


class Passage(NamedTuple):
    """A stretch of the text in which no component starts or ends."""

    text: str
    components: list[int]  # Those that cover it, the innermost first.
    starting: list[int]
    differs: bool  # Whether the other annotation leaves it unmarked.


class Verdict(NamedTuple):
    """How a component or link compares with its partner in the other annotation."""

    outcome: str
    other_label: str | None
    has_other_span: bool


@dataclass(frozen=True)
class Map:
    """One annotation of a text. Partners in two maps have the same one of ``numbers``."""

    document: Document
    explanations: Explanations
    numbers: Sequence[int]
    side: str = ""
    other: Document | None = None
    # By the parts' identity, since two links may be equal.
    verdicts: dict[int, Verdict] = field(default_factory=dict)

    def verdict(self, part: Component | Link) -> Verdict | None:
        """Return how one of the document's parts compares, if there is another annotation."""
        return self.verdicts.get(id(part))

    def passages(self) -> Iterator[Passage]:
        """Cut the text wherever a component of either annotation starts or ends."""
        text = self.document.text
        own = self.document.components
        parts = [*own, *(self.other.components if self.other else ())]
        opening = defaultdict(list)
        closing = defaultdict(list)
        for i, part in enumerate(parts):
            for start, end in part.spans or [(part.start, part.end)]:
                if start < end:
                    opening[start].append(i)
                    closing[end].append(i)
        covering: set[int] = set()
        for start, end in pairwise(sorted({0, len(text), *opening, *closing})):
            covering = covering.difference(closing[start]).union(opening[start])
            inner_first = [i for i in covering if i < len(own)]
            inner_first.sort(key=lambda i: (own[i].end - own[i].start, i))
            starting = [i for i in opening[start] if i < len(own) and own[i].start == start]
            words = text[start:end]
            is_unshared = self.other is not None and len(inner_first) == len(covering)
            yield Passage(words, inner_first, starting, is_unshared and not words.isspace())


class Section(NamedTuple):
    """A text's part of the page: one map, or the gold one and the predicted one."""

    position: int
    name: str | None
    maps: list[Map]
    alignment: Alignment | None = None


def single_section(position: int, document: Document, explanations: Explanations) -> Section:
    """Show a document as it is."""
    numbers = range(len(document.components))
    return Section(position, document.id, [Map(document, explanations, numbers)])


def compared_section(alignment: Alignment, explanations: Explanations) -> Section:
    """Show the gold annotation beside the predicted one."""
    true = alignment.true
    predicted = alignment.predicted
    pairs = alignment.components
    gold_map = Map(
        true,
        [()] * len(true.components),
        _numbers([pair.true for pair in pairs]),
        "gold",
        predicted,
    )
    predicted_map = Map(
        predicted, explanations, _numbers([pair.predicted for pair in pairs]), "predicted", true
    )
    for pair in alignment.components:
        _judge(pair, true.components, predicted.components, gold_map, predicted_map)
    for pair in alignment.links:
        _judge(pair, true.links, predicted.links, gold_map, predicted_map)
    name = predicted.id or true.id
    return Section(alignment.position, name, [gold_map, predicted_map], alignment)


def _numbers(places: list[int | None]) -> list[int]:
    """Return the number of each component's pair, from the component of each pair."""
    numbers = {place: number for number, place in enumerate(places) if place is not None}
    return [numbers[place] for place in sorted(numbers)]


def _judge(
    pair: Pair,
    true: Sequence[Component | Link],
    predicted: Sequence[Component | Link],
    gold_map: Map,
    predicted_map: Map,
) -> None:
    one = None if pair.true is None else true[pair.true]
    other = None if pair.predicted is None else predicted[pair.predicted]
    has_other_span = False
    if isinstance(one, Component) and isinstance(other, Component):
        # Corpora differ in whether a component takes in its full stop.
        has_other_span = _WORD.findall(one.text) != _WORD.findall(other.text)
    for shown, part, partner in [(gold_map, one, other), (predicted_map, other, one)]:
        if part is not None:
            label = None if partner is None else partner.label
            shown.verdicts[id(part)] = Verdict(pair.outcome, label, has_other_span)
