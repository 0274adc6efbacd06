"""Linking the components of documents of any length."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, repeat
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skarg._text import analyze
from skarg._utils.composites import last_input, last_step
from skarg.linking import GCNLinkPredictor
from skarg.mining._annotations import moved_links, spans_of
from skarg.structures import Component, Document, Link

_DOCUMENTS_AT_ONCE = 256


def windows(document: Document, size: int) -> Iterator[tuple[int, Document]]:
    """Cut ``document`` into parts of at most ``size`` components, between paragraphs if possible.

    Each holds plain text, and comes with the number of its first component. A document without
    components gives none.
    """
    analysis = analyze(document.text)
    # Two components that start apart only by a mark must stay in their order.
    text, spans = analysis.plain, accumulate(analysis.to_plain(spans_of(document)), max)
    parts = [
        Component(*span, part.label, attributes=part.attributes)
        for span, part in zip(spans, document.components, strict=True)
    ]
    first = start = 0
    while first < len(parts):
        end, stop = len(parts), len(text)
        if end - first > size:
            # Even shares leave no stub at the end.
            n_windows = ceil((end - first) / size)
            end = first + ceil((end - first) / n_windows)
            stop = parts[end].start
            near = sorted(range(first + 1, first + size + 1), key=lambda i: abs(i - end))
            for i in near:
                if (found := text.find("\n", parts[i - 1].end, parts[i].start)) >= 0:
                    end, stop = i, found
                    break
        own = [replace(p, start=p.start - start, end=p.end - start) for p in parts[first:end]]
        links = moved_links(document, {i: i - first for i in range(first, end)})
        excerpt = analysis.excerpt(start, max(stop, *(p.end for p in parts[first:end])))
        yield first, Document(excerpt, own, links)
        first, start = end, stop


class Linker(NamedTuple):
    """How a miner uses its linker. With ``labels``, it labels the components as well."""

    model: Any
    window: int
    threshold: float | None
    usual_type: str
    labels: bool

    def apply(self, documents: Sequence[Document]) -> list[Document]:
        """Return the documents with their links."""
        components = [list(document.components) for document in documents]
        found: list[list[Link]] = [[] for _ in documents]
        parts = [
            (row, first, window)
            for row, document in enumerate(documents)
            for first, window in windows(document, self.window)
            if self.labels or len(window.components) > 1
        ]
        for done in range(0, len(parts), _DOCUMENTS_AT_ONCE):
            chunk = parts[done : done + _DOCUMENTS_AT_ONCE]
            predicted = self._predict([window for _, _, window in chunk])
            for (row, first, window), (matrix, scores, nodes) in zip(chunk, predicted, strict=True):
                found[row] += self._links(np.asarray(matrix), scores, first, len(window.components))
                for place, fields in enumerate(nodes if self.labels else (), start=first):
                    components[row][place] = replace(components[row][place], **fields)
        return list(map(Document, (each.text for each in documents), components, found))

    def _predict(self, documents: list[Document]) -> Iterator[tuple[Any, Any, list[Any]]]:
        """Yield each document's links, their probabilities, and what is known of components."""
        model, X = last_step(self.model), last_input(self.model, documents)
        if type(model) is GCNLinkPredictor:
            yield from model._annotations(X, self.threshold)
            return
        typed = len(getattr(model, "link_classes_", ())) > 0
        results = model.predict_link_types(X) if typed else model.predict(X)
        scores = model.predict_proba(X) if hasattr(model, "predict_proba") else repeat(None)
        yield from zip(results, scores, repeat([]), strict=False)

    def _links(self, matrix: NDArray[Any], scores: Any, first: int, n: int) -> Iterator[Link]:
        if matrix.shape != (n, n):
            raise ValueError(
                f"{type(last_step(self.model)).__name__} gave the shape {matrix.shape} for {n} "
                "components; a linker predicts an n × n matrix for each document."
            )
        typed = matrix.dtype.kind in "OU"
        for i, j in np.argwhere(matrix != ("" if typed else 0)).tolist():
            p = None if scores is None else float(scores[i][j])
            if i != j and (p is None or p >= (self.threshold or 0)):
                label = matrix[i, j] if typed else self.usual_type
                yield Link(first + i, first + j, label, probability=p)
