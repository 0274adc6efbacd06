"""The tree fragments behind the labels of a document's components."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from skarg._utils.composites import last_step
from skarg._utils.ragged import object_array
from skarg.features import Prose
from skarg.mining._annotations import spans_of
from skarg.mining._labelling import (
    Label,
    Row,
    describe,
    fragments_for,
    model_inputs,
    refuse_unparsable,
)
from skarg.mining._segmenting import shared_characters
from skarg.mining._steps import Run
from skarg.structures import Document, Fragment

if TYPE_CHECKING:
    from skarg.mining._miner import ArgumentMiner

# For each document and each of its components, the fragments.
Explanations = list[list[list[Fragment]]]


def explain(miner: "ArgumentMiner", documents: list[Document], run: Run) -> Explanations:
    """Return the fragments behind the labels, and extract none that ``run`` has already."""
    if not hasattr(last_step(miner.classifier_), "extract_fragments"):
        return [[[] for _ in document.components] for document in documents]
    keys = [
        (document.text, part.start, part.end, part.label)
        for document in documents
        for part in document.components
    ]
    fragments: Iterator[Sequence[Fragment]]
    if all(key in run.fragments for key in keys):
        fragments = (run.fragments[key] for key in keys)
    else:
        fragments = _extract(miner, documents, run.first)
    return [_placed(each, [next(fragments) for _ in each.components]) for each in documents]


def _extract(
    miner: "ArgumentMiner", documents: list[Document], first: int
) -> Iterator[list[Fragment]]:
    """Yield the fragments of each component, as they lie in its plain text."""
    incoming = Label(miner).incoming(documents, first) if miner._rejects_ else documents
    by_document = list(map(_rows_as_predicted, documents, incoming))
    refuse_unparsable(documents, by_document, first)
    rows = [row for own in by_document for row in own]
    extracted = _extract_rows(miner, [row for row in rows if row["text"].strip()])
    for row in rows:
        yield next(extracted) if row["text"].strip() else []


def _extract_rows(miner: "ArgumentMiner", rows: list[Row]) -> Iterator[list[Fragment]]:
    model = last_step(miner.classifier_)
    for own, X in model_inputs(miner.classifier_, rows):
        if not miner._joint_:
            yield from model.extract_fragments(X)
            continue
        labels = object_array([row["label"] for row in own])
        unknown = ~np.isin(labels, model.classes_)
        if unknown.any():
            labels[unknown] = model.predict(X)[unknown]
        yield from fragments_for(model, X, labels)


def _rows_as_predicted(document: Document, incoming: Document) -> list[Row]:
    """Describe the components as the classifier saw them: among the spans that it rejected."""
    spans = spans_of(document)
    taken = np.array(spans).reshape(-1, 2)
    others = set(spans_of(incoming)) - set(spans)
    rejected = [span for span in others if not shared_characters(span, taken).any()]
    every = sorted(spans + rejected)
    described = dict(zip(every, describe(document, every), strict=True))
    rows = []
    for span, part in zip(spans, document.components, strict=True):
        row = described[span] | {"label": part.label}
        if part.spans or part.implicit:
            row["text"] = Prose(part.text)
        rows.append(row)
    return rows


def _placed(document: Document, extracted: list[Sequence[Fragment]]) -> list[list[Fragment]]:
    """Move each component's fragments from its plain text to its own ``text``."""
    analysis = document.analysis
    plain = analysis.to_plain(spans_of(document))
    placed = []
    for part, (start, _), fragments in zip(document.components, plain, extracted, strict=True):
        text = part.text
        spans = np.reshape([each.span for each in fragments], (-1, 2))
        if not (part.spans or part.implicit):
            moved = analysis.to_original(start + spans.clip(min=0)) - part.start
            spans = np.where(spans < 0, -1, moved.clip(0, len(text)))
        own = [
            replace(each, span=(a, b), text=text[a:b])
            for each, (a, b) in zip(fragments, spans.tolist(), strict=True)
        ]
        placed.append(own)
    return placed
