"""The step in which a classifier labels the components."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from skarg._text import COLUMNS, Span, context_rows, tokenize
from skarg._utils.composites import last_input, last_step
from skarg._utils.ragged import object_array, runs
from skarg.classification import TreeClassifier, TreeKernelSVC
from skarg.features import Prose
from skarg.mining._annotations import labels_of, spans_of
from skarg.mining._segmenting import NONE, project
from skarg.mining._steps import Run, Step, Training
from skarg.parsing import MAX_TOKENS
from skarg.structures import Component, Document, Fragment, describe_document

# A span's plain text and its context columns.
Row = dict[str, Any]
_ROWS_AT_ONCE = 2048


class _Decision(NamedTuple):
    label: str
    probability: float | None
    fragments: Sequence[Fragment]


class Label(Step):
    """The classifier labels the components, and rejects some if the segmenter learns nothing."""

    name = "label"

    def is_on(self) -> bool:
        return not self.miner._joint_

    def fit(self, training: Training) -> None:
        miner = self.miner
        candidates = training.documents
        if miner._rejects_:
            # Later steps can find links only among these spans, so they learn from those too.
            candidates, training.documents = self._on_incoming_spans(training.documents)
        miner.classifier_ = fit_classifier(miner.classifier_, candidates, training)
        miner.classes_ = object_array(sorted(labels_of(training.documents)))

    def transform(self, documents: list[Document], run: Run) -> list[Document]:
        rows = [describe(document, spans_of(document)) for document in documents]
        if isinstance(last_step(self.miner.classifier_), TreeClassifier | TreeKernelSVC):
            refuse_unparsable(documents, rows, run.first)
        decisions = self._decide([row for own in rows for row in own], run.wants_fragments)
        labelled = []
        for document in documents:
            components = []
            for part in document.components:
                label, probability, fragments = next(decisions)
                if not (self.miner._rejects_ and label == NONE):
                    components.append(replace(part, label=label, probability=probability))
                if run.wants_fragments:
                    run.fragments[document.text, part.start, part.end, label] = fragments
            labelled.append(replace(document, components=components))
        return labelled

    def _decide(self, rows: list[Row], with_fragments: bool) -> Iterator[_Decision]:
        model = last_step(self.miner.classifier_)
        if model is None:  # There was only one label to learn.
            yield from [_Decision(self.miner.classes_[0], None, ())] * len(rows)
            return
        for _, X in model_inputs(self.miner.classifier_, rows):
            labels, probabilities = _predict(model, X)
            fragments: Sequence[Sequence[Fragment]] = [()] * len(labels)
            if with_fragments and hasattr(model, "extract_fragments"):
                fragments = fragments_for(model, X, labels)
            yield from map(_Decision, labels.tolist(), probabilities, fragments)

    def _on_incoming_spans(
        self, documents: list[Document]
    ) -> tuple[list[Document], list[Document]]:
        """Return the documents with all spans, some labelled "none", and without those."""
        for position, document in enumerate(documents):
            if NONE in labels_of([document]):
                raise ValueError(
                    f"Document {position} has a component labelled {NONE!r}, which is the miner's "
                    "name for a sentence that it rejects. Remove such components, or rename the "
                    "label."
                )
        candidates = []
        arguments = []
        for document, spans in zip(documents, map(spans_of, self.incoming(documents)), strict=True):
            labels, moved = project(document, spans)
            parts = [Component(*span, label) for span, label in zip(spans, labels, strict=True)]
            candidates.append(replace(document, components=parts, links=()))
            arguments.append(moved)
        if not any(document.components for document in arguments):
            segmenter = type(self.miner.segmenter_).__name__
            raise ValueError(f"No span of {segmenter} meets an annotated component.")
        return candidates, arguments


def fit_classifier(
    classifier: BaseEstimator, documents: list[Document], training: Training
) -> BaseEstimator | None:
    """Fit to the components' labels, or return None if there is only one."""
    labels = [part.label for document in documents for part in document.components]
    if len(set(labels)) < 2:
        return None
    rows = [row for document in documents for row in describe(document, spans_of(document))]
    sizes = [len(document.components) for document in documents]
    return training.fit(classifier, _table(classifier, rows), np.array(labels), sizes=sizes)


def describe(document: Document, spans: Sequence[Span]) -> list[Row]:
    analysis = document.analysis
    rows = context_rows(analysis, spans)
    for row, (start, end) in zip(rows, analysis.to_plain(spans), strict=True):
        row["text"] = Prose(analysis.plain[start:end], analysis)
    return rows


def model_inputs(classifier: BaseEstimator, rows: list[Row]) -> Iterator[tuple[list[Row], object]]:
    """Yield runs of rows that bound the memory, with the input of the last step for each."""
    for own in runs(rows, lambda _: 1, _ROWS_AT_ONCE):
        yield own, last_input(classifier, _table(classifier, own))


def fragments_for(
    model: BaseEstimator, X: object, labels: NDArray[np.object_]
) -> list[list[Fragment]]:
    """Return the fragments of each row, for its label if the model can be told one."""
    if "classes" in signature(model.extract_fragments).parameters:
        return model.extract_fragments(X, classes=labels)
    return model.extract_fragments(X)


def refuse_unparsable(documents: list[Document], rows: list[list[Row]], first: int) -> None:
    """Refuse a span that is too long for the parser, and name its document."""
    for position, (document, own) in enumerate(zip(documents, rows, strict=True), first):
        for row in own:
            if len(row["text"]) > MAX_TOKENS and len(tokenize(row["text"])) > MAX_TOKENS:
                raise ValueError(
                    f"In {describe_document(position, document)}, the component at character "
                    f"{row['start']:,} has over {MAX_TOKENS:,} words, which is the limit. Divide "
                    "the text into sentences or paragraphs."
                )


def _table(classifier: BaseEstimator, rows: Sequence[Row]) -> pd.DataFrame | list[str]:
    """Return the spans' table, or their texts for a vectorizer, which would read the header."""
    first = classifier
    while isinstance(first, Pipeline) or hasattr(first, "estimator"):
        first = first[0] if isinstance(first, Pipeline) else first.estimator
    table = pd.DataFrame(rows, columns=["text", *COLUMNS])
    # The type that pandas would choose makes plain strings of Prose.
    table["text"] = pd.Series([row["text"] for row in rows], dtype=object)
    return table["text"].tolist() if hasattr(first, "build_analyzer") else table


def _predict(model: BaseEstimator, X: object) -> tuple[NDArray[np.object_], list[float | None]]:
    """Return the labels, which need not be the most probable ones, and their probabilities."""
    if not hasattr(model, "predict_proba"):
        labels = np.asarray(model.predict(X))
        return labels, [None] * len(labels)
    scores = np.asarray(model.predict_proba(X))
    if type(model).predict in (TreeClassifier.predict, TreeKernelSVC.predict):
        # This is the rule of their predict, which would do all the work a second time.
        labels = model.classes_[(scores * model.decision_weights_).argmax(axis=1)]
    else:
        labels = np.asarray(model.predict(X))
    columns = list(map(list(model.classes_).index, labels))
    return labels, scores[np.arange(len(scores)), columns].clip(max=1).tolist()
