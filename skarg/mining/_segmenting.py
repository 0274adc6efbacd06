"""The step that finds components, and how annotations move onto the spans that it finds."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from skarg._text import Span, unwrap
from skarg._utils.composites import pipeline_end
from skarg.linking import UNLABELLED
from skarg.mining._annotations import moved_links, spans_of, unlabelled, worded
from skarg.mining._sentence_segmenter import SentenceSegmenter
from skarg.mining._steps import Run, Step, Training
from skarg.mining._token_segmenter import TokenSegmenter
from skarg.structures import Component, Document

NONE = "none"


class Segment(Step):
    """The segmenter finds the components, which have blank labels.

    A segmenter from elsewhere finds no paragraphs itself, so its texts have a line for each.
    """

    name = "segment"

    def fit(self, training: Training) -> None:
        documents = training.documents
        if not self._reads_analysis():
            documents = [replace(each, text=unwrap(each.analysis)) for each in documents]
        training.fit(self.miner.segmenter_, documents)

    def transform(self, documents: list[Document], run: Run) -> list[Document]:
        X = documents if self._reads_analysis() else [unwrap(each.analysis) for each in documents]
        results = list(self.miner.segmenter_.predict(X))
        owner = type(self.miner.segmenter_).__name__
        if len(results) != len(X):
            raise ValueError(f"{owner} gave {len(results)} lists of spans for {len(X)} texts.")
        found = []
        for position, (document, spans) in enumerate(zip(documents, results, strict=True)):
            source = f"For text {run.first + position}, {owner}"
            checked = [_checked(span, document.text, source) for span in spans]
            distinct = {span for span in worded(document, checked) if span}
            found.append(unlabelled(document, sorted(distinct)))
        return found

    def _reads_analysis(self) -> bool:
        inner = pipeline_end(self.miner.segmenter_)
        return isinstance(getattr(inner, "estimator", inner), TokenSegmenter | SentenceSegmenter)


def _checked(span: Span, text: str, source: str) -> Span:
    is_pair = np.shape(span) == (2,) and all(isinstance(end, Integral) for end in span)
    inside = is_pair and 0 <= span[0] < span[1] <= len(text)
    if not inside or text[span[0] : span[1]].isspace():
        raise ValueError(
            f"{source} gave the span {span!r:.60}. Expected (start, end) around some words, "
            f"within the text's {len(text)} characters."
        )
    return int(span[0]), int(span[1])


def shared_characters(span: Span, others: NDArray[np.int64]) -> NDArray[np.int64]:
    """Count the characters that ``span`` shares with each row of ``others``."""
    return (np.minimum(others[:, 1], span[1]) - np.maximum(others[:, 0], span[0])).clip(min=0)


def project(
    document: Document, spans: Sequence[Span], keep_all: bool = False
) -> tuple[list[str], Document]:
    """Move annotations onto ``spans``; return each span's label, and the document of those kept.

    A span that holds half of a component, or half of which lies in one, is an argument, and takes
    the label of the component that fills most of it. A component's links go to the span that holds
    most of it. With ``keep_all`` the other spans stay too, without a label, and a span takes the
    links of one component only, so that the graph keeps its structure.
    """
    gold = np.array(spans_of(document), dtype=np.int64).reshape(-1, 2)
    labels: list[str] = []
    kept: list[Component] = []
    places: dict[int, int] = {}
    most = np.zeros(len(gold), dtype=np.int64)
    for start, end in spans:
        shared = shared_characters((start, end), gold)
        shared[2 * shared < np.minimum(gold[:, 1] - gold[:, 0], end - start)] = 0
        if shared.any():
            fullest = int(shared.argmax())
            main = document.components[fullest]
            labels.append(main.label)
            if keep_all:
                shared[np.arange(len(gold)) != fullest] = 0
            places |= dict.fromkeys(np.flatnonzero(shared > most).tolist(), len(kept))
            most = np.maximum(most, shared)
            kept.append(Component(start, end, main.label, attributes=main.attributes))
        else:
            labels.append(NONE)
            if keep_all:
                kept.append(Component(start, end, UNLABELLED))
    return labels, replace(document, components=kept, links=moved_links(document, places))
