"""The spans that a miner's classifier labels: checking them, describing them, and their labels."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from skarg._text import Span, analyze, context_rows, unwrap
from skarg._utils.composites import pipeline_end
from skarg.linking import UNLABELLED
from skarg.mining._annotations import moved_links, spans_of, worded
from skarg.structures import Component, Document, Fragment

NONE = "none"


def is_ours(estimator: Any) -> bool:
    """Tell whether an estimator is one of skarg's, and not a user's subclass of one."""
    return type(estimator).__module__.startswith("skarg.")


def for_segmenter(segmenter: Any, text: str) -> str:
    """Return the text itself for a segmenter that analyses it, and else a line a paragraph."""
    inner = pipeline_end(segmenter)
    return text if is_ours(getattr(inner, "estimator", inner)) else unwrap(text)


def propose(segmenter: Any, texts: list[str]) -> list[list[Span]]:
    """Return the segmenter's spans, trimmed and in order."""
    results = list(segmenter.predict([for_segmenter(segmenter, text) for text in texts]))
    owner = type(segmenter).__name__
    if len(results) != len(texts):
        raise ValueError(f"{owner} gave {len(results)} lists of spans for {len(texts)} texts.")
    proposals = []
    for position, (text, spans) in enumerate(zip(texts, results, strict=True)):
        found = []
        for span in spans:
            is_pair = np.shape(span) == (2,) and all(isinstance(end, Integral) for end in span)
            inside = is_pair and 0 <= span[0] < span[1] <= len(text)
            if not inside or text[span[0] : span[1]].isspace():
                raise ValueError(
                    f"For text {position}, {owner} gave the span {span!r:.60}. Expected (start, "
                    f"end) around some words, within the text's {len(text)} characters."
                )
            found.append((int(span[0]), int(span[1])))
        proposals.append(sorted(set(filter(None, worded(text, found)))))
    return proposals


def describe(text: str, spans: Sequence[Span]) -> list[dict[str, Any]]:
    """Return a row for each span, with its plain text and its context columns."""
    analysis = analyze(text)
    return [
        row | {"text": analysis.plain[start:end]}
        for row, (start, end) in zip(
            context_rows(analysis, spans), analysis.to_plain(spans), strict=True
        )
    ]


def place_fragments(
    document: Document, extracted: Sequence[Sequence[Fragment]]
) -> list[list[Fragment]]:
    """Move each component's fragments from its plain text to its own ``text``."""
    analysis, placed = analyze(document.text), []
    plain = analysis.to_plain(spans_of(document))
    for part, (start, _), fragments in zip(document.components, plain, extracted, strict=True):
        spans, text = np.reshape([each.span for each in fragments], (-1, 2)), part.text
        if not (part.spans or part.implicit):
            moved = analysis.to_original(start + spans.clip(min=0)) - part.start
            spans = np.where(spans < 0, -1, moved.clip(0, len(text)))
        placed.append(
            [
                replace(each, span=(a, b), text=text[a:b])
                for each, (a, b) in zip(fragments, spans.tolist(), strict=True)
            ]
        )
    return placed


def shared_characters(span: Span, others: Any) -> Any:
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
        labels.append(document.components[shared.argmax()].label if shared.any() else NONE)
        if shared.any():
            main = document.components[shared.argmax()]
            if keep_all:
                shared[np.arange(len(gold)) != shared.argmax()] = 0
            places |= dict.fromkeys(np.flatnonzero(shared > most).tolist(), len(kept))
            most = np.maximum(most, shared)
            kept.append(Component(start, end, main.label, attributes=main.attributes))
        elif keep_all:
            kept.append(Component(start, end, UNLABELLED))
    return labels, Document(document.text, kept, moved_links(document, places))
