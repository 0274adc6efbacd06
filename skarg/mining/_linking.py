"""The steps in which the linker finds links, whether it is a link predictor or a user's own."""

from collections import Counter
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator

from skarg._utils.composites import last_input, last_step
from skarg._utils.ragged import object_array
from skarg._utils.warning import warn
from skarg.linking import GCNLinkPredictor
from skarg.mining._annotations import in_plain_text, spans_of
from skarg.mining._segmenting import project
from skarg.mining._steps import Run, Step, Training
from skarg.structures import Document, Link


class FindLinks(Step):
    """The linker finds the links. The step learns the type of a link that is given none."""

    name = "link"
    _least_components = 2
    _without_links = (
        "The documents have no links to learn from, so the miner learns components only. "
        "Pass linker='drop' to choose that."
    )

    def is_on(self) -> bool:
        return not self.miner._joint_ and self.miner.linker_ is not None

    def fit(self, training: Training) -> str | None:
        miner = self.miner
        types = Counter(link.label for document in training.documents for link in document.links)
        if not types:
            warn(self._without_links)
            miner.linker_ = training.earlier_linker
            return self.learned
        versions = self._versions(training.documents)
        kept = [[in_plain_text(each) for each in own if each.components] for own in versions]
        examples = [each for own in kept for each in own]
        training.fit(miner.linker_, examples, examples, sizes=list(map(len, kept)))
        known = list(getattr(last_step(miner.linker_), "link_classes_", ()))
        miner.link_classes_ = object_array(known or sorted(types))
        return max(sorted(types), key=types.__getitem__)

    def transform(self, documents: list[Document], run: Run) -> list[Document]:
        linked = list(documents)
        rows = [
            i for i, each in enumerate(linked) if len(each.components) >= self._least_components
        ]
        annotated = self._annotate([in_plain_text(linked[row]) for row in rows]) if rows else []
        usual = self.learned or ""
        for row, found in zip(rows, annotated, strict=True):
            links = [replace(link, label=link.label or usual) for link in found.links]
            linked[row] = replace(self._labelled(linked[row], found), links=links)
        return linked

    def _versions(self, documents: list[Document]) -> list[list[Document]]:
        """Return what the linker learns from, for each document."""
        return [[document] for document in documents]

    def _labelled(self, document: Document, found: Document) -> Document:
        return document

    def _annotate(self, documents: list[Document]) -> list[Document]:
        model = last_step(self.miner.linker_)
        X = last_input(self.miner.linker_, documents)
        threshold = self.miner.link_threshold
        if isinstance(model, GCNLinkPredictor):
            return model.annotate(X, documents, threshold=threshold, window=self.miner.link_window)
        return _from_matrices(model, X, documents, threshold or 0)


class LabelAndLink(FindLinks):
    """The linker gives labels, attributes and links together."""

    name = "label_and_link"
    _least_components = 1
    _without_links = (
        "The documents have no links, and labels are learned along with links. So only "
        "the segmenter learns from them, and labels and links stay as they were."
    )

    def is_on(self) -> bool:
        return self.miner._joint_

    def fit(self, training: Training) -> str | None:
        usual = super().fit(training)
        self.miner.classes_ = last_step(self.miner.linker_).node_classes_.copy()
        return usual

    def _versions(self, documents: list[Document]) -> list[list[Document]]:
        """Add each document as the earlier steps cut it, which is what the linker will meet."""
        versions = []
        for document, spans in zip(documents, map(spans_of, self.incoming(documents)), strict=True):
            versions.append([document])
            if spans != spans_of(document):
                versions[-1].append(project(document, spans, keep_all=True)[1])
        return versions

    def _labelled(self, document: Document, found: Document) -> Document:
        components = []
        for old, new in zip(document.components, found.components, strict=True):
            attributes = old.attributes | new.attributes
            part = replace(old, label=new.label, probability=new.probability, attributes=attributes)
            components.append(part)
        return replace(document, components=components)


def _from_matrices(
    model: BaseEstimator, X: object, documents: list[Document], threshold: float
) -> list[Document]:
    """Return the documents with the links of a model that predicts a matrix for each."""
    has_types = len(getattr(model, "link_classes_", ())) > 0
    matrices = list(model.predict_link_types(X) if has_types else model.predict(X))
    if len(matrices) != len(documents):
        raise ValueError(
            f"{type(model).__name__} gave {len(matrices)} matrices for {len(documents)} documents."
        )
    scores = model.predict_proba(X) if hasattr(model, "predict_proba") else [None] * len(matrices)
    linked = []
    for document, matrix, own in zip(documents, map(np.asarray, matrices), scores, strict=True):
        n = len(document.components)
        if matrix.shape != (n, n):
            raise ValueError(
                f"{type(model).__name__} gave the shape {matrix.shape} for {n} "
                "components; a linker predicts an n × n matrix for each document."
            )
        is_typed = matrix.dtype.kind in "OU"
        links = []
        for i, j in np.argwhere(matrix != ("" if is_typed else 0)).tolist():
            probability = None if own is None else float(own[i][j])
            if i != j and (probability is None or probability >= threshold):
                links.append(Link(i, j, matrix[i, j] if is_typed else "", probability=probability))
        linked.append(replace(document, links=links))
    return linked
