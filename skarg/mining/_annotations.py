"""Checking the texts and annotated documents that miners and segmenters are given."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skarg._text import Span, trim
from skarg._utils.holdout import group_codes, split_groups
from skarg._utils.warning import warn
from skarg.structures import (
    Component,
    Document,
    Link,
    annotated_rows,
    as_rows,
    check_no_blank_labels,
    check_text,
    describe_document,
)

Texts = Iterable[str | Document]
Answers = Iterable[Document] | None


def wrap_texts(X: Texts) -> list[Document]:
    """Return texts, blank ones included, as Documents; Documents stay as they are."""
    return [
        row
        if isinstance(row, Document)
        else Document(row if isinstance(row, str) else check_text(row, f"Text {position}"))
        for position, row in enumerate(_rows(X))
    ]


def annotations(X: Texts, y: Answers) -> list[Document]:
    """Return the documents that a person has annotated."""
    given = _given_documents(X, y)
    return [given[row] for row in annotated_rows(given, "X" if y is None else "y")]


def _given_documents(X: Texts, y: Answers) -> list[Document]:
    """Return the documents that hold the answers: ``y`` if it is given, and else ``X``."""
    rows = _rows(X)
    documents = wrap_texts(rows)
    if y is None and all(isinstance(row, Document) for row in rows):
        return documents
    if y is None:
        raise TypeError(
            "X holds plain texts, which have no annotations. Pass annotated Documents, such as "
            "those of skarg.io.read_brat, as X or as y."
        )
    gold: list[Document] = [y] if isinstance(y, Document) else list(y)
    if len(gold) != len(documents):
        raise ValueError(f"X has {len(documents)} texts, but y has {len(gold)} documents.")
    for position, (given, annotated) in enumerate(zip(documents, gold, strict=True)):
        if not isinstance(annotated, Document):
            raise TypeError(f"y[{position}] is {annotated!r:.60}; expected an annotated Document.")
        if given.text != annotated.text:
            raise ValueError(f"y[{position}] has another text than X[{position}].")
    return gold


def training_documents(
    X: Texts, y: Answers, groups: ArrayLike | None = None, *, needs_labels: bool = True
) -> tuple[list[Document], NDArray[np.intp]]:
    """Return the annotated documents with components that are single, trimmed spans.

    With them comes the number of each one's group, which it shares with its copies.
    """
    given = _given_documents(X, y)
    rows = annotated_rows(given, "X" if y is None else "y")
    if needs_labels:
        check_no_blank_labels(given)
    documents = []
    unplaced = []
    for position in rows:
        document = given[position]
        kept = {}
        spans = worded(document, spans_of(document))
        for i, (part, span) in enumerate(zip(document.components, spans, strict=True)):
            if span:
                kept[i] = Component(*span, part.label, attributes=part.attributes)
            else:
                unplaced.append(describe_document(position, document))
        places = {old: new for new, old in enumerate(kept)}
        links = moved_links(document, places)
        documents.append(replace(document, components=list(kept.values()), links=links, extras={}))
    if not any(document.components for document in documents):
        raise ValueError(
            f"None of the {len(documents)} documents has a component in its text, so there is "
            "nothing to learn from. Pass annotated Documents."
        )
    if unplaced:
        warn(
            f"{len(unplaced)} components are implicit or blank, the first in {unplaced[0]}. They "
            "cannot be found in a text, so they and their links are not learned."
        )
    return documents, split_groups(documents, group_codes(groups, len(given))[rows])


def spans_of(document: Document) -> list[Span]:
    return [(part.start, part.end) for part in document.components]


def labels_of(documents: Sequence[Document]) -> set[str]:
    return {part.label for document in documents for part in document.components}


def unlabelled(document: Document, spans: Sequence[Span]) -> Document:
    """Return the document with the ``spans`` as its components, which have blank labels."""
    return replace(document, components=[Component(*span, "") for span in spans], links=())


def worded(document: Document, spans: Sequence[Span]) -> list[Span | None]:
    """Return each span without the whitespace at its ends, or None if it holds no word."""
    plain = document.analysis.to_plain(spans)
    return [
        trim(document.text, *span) if start < end else None
        for span, (start, end) in zip(spans, plain, strict=True)
    ]


def in_plain_text(document: Document) -> Document:
    """Return the document without the marks in its text, as a linker reads it."""
    analysis = document.analysis
    # Two components that start apart only by a mark must stay in their order.
    spans = accumulate(analysis.to_plain(spans_of(document)), max)
    components = [
        replace(part, start=start, end=end)
        for part, (start, end) in zip(document.components, spans, strict=True)
    ]
    plain = analysis.excerpt(0, len(analysis.plain))
    return Document(plain.text, components, document.links, _analysis=plain)


def moved_links(document: Document, places: Mapping[int, int]) -> list[Link]:
    """Renumber the links whose ends have two different new ``places``."""
    moved = (
        replace(link, source=places[link.source], target=places[link.target], target_link=None)
        for link in document.links
        if link.source in places and link.target in places
    )
    return [link for link in moved if link.source != link.target]


def _rows(X: Texts) -> list[str | Document]:
    if isinstance(X, Document):
        raise TypeError("X is a single Document; expected a list of them. Pass [document].")
    return as_rows(X, "texts or Documents")
