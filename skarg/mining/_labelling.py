"""Labelling components with a classifier, and explaining labels by its fragments."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from skarg._text import Span, tokenize
from skarg._utils.composites import last_input, last_step
from skarg._utils.ragged import object_array
from skarg.mining._annotations import spans_of
from skarg.mining._candidates import (
    NONE,
    describe,
    is_ours,
    place_fragments,
    propose,
    shared_characters,
)
from skarg.mining._stages import classifier_input
from skarg.parsing import MAX_TOKENS
from skarg.structures import Component, Document, Fragment, describe_document

# Documents by their positions in the user's input, which errors name.
Chunk = Mapping[int, Document]
# For each document and each of its components, the fragments.
Explanations = list[list[list[Fragment]]]
_Row = dict[str, Any]
_ROWS_AT_ONCE = 2048


class _Decision(NamedTuple):
    label: str
    probability: float | None
    fragments: Sequence[Fragment]


class Labeller(NamedTuple):
    """How a miner uses its classifier, which is None if ``classes`` holds only one label.

    ``proposer`` is the segmenter if the classifier rejects some of its spans, and else None. With
    ``only_explains``, the linker gives the labels.
    """

    classifier: Any
    classes: Any
    proposer: Any
    only_explains: bool

    def label(
        self, given: Chunk, spans: list[list[Span]], explain: bool
    ) -> tuple[list[Document], Explanations]:
        """Return documents with the ``spans`` as components, and their fragments if asked."""
        texts = [document.text for document in given.values()]
        rows = list(map(describe, texts, spans))
        if is_ours(last_step(self.classifier)):
            _refuse_unparsable(given, rows)
        decisions = self._decide([row for own in rows for row in own], explain)
        found, explanations = [], []
        for text, listed in zip(texts, spans, strict=True):
            parts, fragments = [], []
            for span in listed:
                decision = next(decisions)
                if decision.label != NONE or self.proposer is None:
                    parts.append(Component(*span, decision.label, probability=decision.probability))
                    fragments.append(decision.fragments)
            found.append(Document(text, parts))
            if explain:
                explanations.append(place_fragments(found[-1], fragments))
        return found, explanations

    def explain(self, given: Chunk) -> Explanations:
        """Return the fragments behind the labels of the documents' components."""
        model = last_step(self.classifier)
        if not hasattr(model, "extract_fragments"):
            return [[[] for _ in document.components] for document in given.values()]
        rows = [self._rows_as_predicted(document) for document in given.values()]
        _refuse_unparsable(given, rows)
        fragments = self._extract(model, [row for own in rows for row in own if _has_words(row)])
        return [
            place_fragments(document, [next(fragments) if _has_words(row) else [] for row in own])
            for document, own in zip(given.values(), rows, strict=True)
        ]

    def _decide(self, rows: list[_Row], explain: bool) -> Iterator[_Decision]:
        model = last_step(self.classifier)
        if model is None:
            yield from [_Decision(self.classes[0], None, ())] * len(rows)
            return
        for _, X in self._model_inputs(rows):
            labels, probabilities = _predict(model, X)
            fragments = [()] * len(labels)
            if explain and hasattr(model, "extract_fragments"):
                # Given the labels, our classifiers need not predict them again.
                known = {"classes": labels} if is_ours(model) else {}
                fragments = model.extract_fragments(X, **known)
            yield from map(_Decision, labels.tolist(), probabilities, fragments)

    def _extract(self, model: Any, rows: list[_Row]) -> Iterator[list[Fragment]]:
        for own, X in self._model_inputs(rows):
            if not self.only_explains:
                yield from model.extract_fragments(X)
                continue
            labels = object_array([row["label"] for row in own])
            if (unknown := ~np.isin(labels, model.classes_)).any():
                labels[unknown] = model.predict(X)[unknown]
            yield from model.extract_fragments(X, classes=labels)

    def _model_inputs(self, rows: list[_Row]) -> Iterator[tuple[list[_Row], Any]]:
        """Yield runs of rows that bound the memory, with the input of the last step for each."""
        for done in range(0, len(rows), _ROWS_AT_ONCE):
            own = rows[done : done + _ROWS_AT_ONCE]
            yield own, last_input(self.classifier, classifier_input(self.classifier, own))

    def _rows_as_predicted(self, document: Document) -> list[_Row]:
        """Describe the components as ``label`` did: among the spans that it then rejected."""
        text, spans = document.text, spans_of(document)
        rejected = []
        if self.proposer is not None and spans:
            [proposed], taken = propose(self.proposer, [text]), np.array(spans)
            rejected = [span for span in proposed if not shared_characters(span, taken).any()]
        every = sorted(spans + rejected)
        described = dict(zip(every, describe(text, every), strict=True))
        rows = []
        for span, part in zip(spans, document.components, strict=True):
            rows.append(described[span] | {"label": part.label})
            if part.spans or part.implicit:
                rows[-1]["text"] = part.text
        return rows


def _predict(model: Any, X: Any) -> tuple[Any, Sequence[float | None]]:
    """Return each row's label, and its probability if the model gives one."""
    if not hasattr(model, "predict_proba"):
        labels = np.asarray(model.predict(X))
        return labels, [None] * len(labels)
    scores = np.asarray(model.predict_proba(X))
    # Another library's predict need not choose the most probable class.
    labels = model.classes_[scores.argmax(axis=1)] if is_ours(model) else model.predict(X)
    columns = list(map(list(model.classes_).index, labels))
    return np.asarray(labels), scores[np.arange(len(scores)), columns].clip(max=1).tolist()


def _has_words(row: _Row) -> bool:
    return bool(row["text"].strip())


def _refuse_unparsable(documents: Chunk, rows: list[list[_Row]]) -> None:
    for (position, document), own in zip(documents.items(), rows, strict=True):
        for row in own:
            if len(row["text"]) > MAX_TOKENS and len(tokenize(row["text"])) > MAX_TOKENS:
                raise ValueError(
                    f"In {describe_document(position, document)}, the component at character "
                    f"{row['start']:,} has over {MAX_TOKENS:,} words, which is the limit. Divide "
                    "the text into sentences or paragraphs."
                )
