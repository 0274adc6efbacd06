"""Telling whose work a document is, and choosing one version where a tool exports several.

doccano, INCEpTION and brat store suggestions as they store a person's annotations. So a written
suggestion carries a stamp, which fits only as long as nobody changes the annotations.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from enum import IntEnum
from hashlib import sha256
from typing import NamedTuple

from skarg._utils.wording import count
from skarg.io._shared._labels import LABEL, check_labels, text_labels
from skarg.io._shared._writing import as_documents
from skarg.structures import Document, by_people, is_unannotated, marked

# doccano's key for the remarks that a user leaves on a text.
COMMENTS = "Comments"
STAMP_PREFIX = "suggested-"


class Standing(IntEnum):
    """What a version is worth. The highest of a text is read."""

    SUGGESTED = 0  # A model's work, which is read only when it is asked for by name.
    UNANNOTATED = 1
    ANNOTATED = 2
    FINAL = 3  # Curated, or marked as the ground truth.


class Version(NamedTuple):
    """One annotator's work on the text ``key``."""

    key: Hashable
    annotator: str | None
    standing: Standing
    document: Document


class UndecidedError(ValueError):
    """It is unclear whose work counts. ``texts`` serve a caller that needs no annotations."""

    def __init__(self, message: str, versions: Iterable[Version] = ()) -> None:
        super().__init__(message)
        found: dict[Hashable, Document] = {}
        for key, _, _, document in versions:
            # Anybody's spans tell that the project marks spans.
            if key not in found or document.components:
                found[key] = replace(bare(document), components=document.components)
        self.texts = list(found.values())


def bare(document: Document) -> Document:
    """Return the text with its id and metadata, and no annotation."""
    metadata = {name: value for name, value in document.attributes.items() if name != LABEL}
    return Document(document.text, id=document.id, attributes=metadata)


def choose(versions: list[Version], annotator: str | int | None, source: object) -> list[Document]:
    """Return one document for each text, or refuse to choose between annotators who differ."""
    names = sorted({version.annotator for version in versions if version.annotator})
    if annotator is not None and str(annotator) not in names:
        raise ValueError(f"{source} holds no work by {annotator!r}; its annotators are {names}.")
    texts = defaultdict(list)
    for version in versions:
        if annotator is None or version.annotator == str(annotator):
            texts[version.key].append(version)
    chosen = []
    disputes = []
    for text in texts.values():
        standing = max(version.standing for version in text)
        best = [version for version in text if version.standing == standing]
        first, *others = best
        if standing == Standing.UNANNOTATED:
            chosen.append(marked(first.document, False))
        elif all(_agree(first.document, other.document) for other in others):
            chosen.append(first.document)
        else:
            disputes.append(best)
    if disputes:
        raise UndecidedError(differences(disputes, source), versions)
    return check_labels(chosen, source)


def differences(disputes: list[list[Version]], source: object) -> str:
    """Tell of the texts on whose versions the annotators differ."""
    names = sorted({version.annotator or "" for dispute in disputes for version in dispute})
    example = disputes[0][0].document
    differ = f"{source}: the annotators {names} differ on {count(len(disputes), 'text')}"
    remedy = (
        "Choose whose work to read, with annotator=NAME (--read annotator=NAME). Suggestions "
        "that were imported may stand under the name of whoever imported them."
    )
    if len(names) == 1:
        differ = f"{source} holds differing versions of {count(len(disputes), 'text')}"
        remedy = "If it holds several exports, read only the latest."
    return f"{differ}, such as {example.id or example.text!r:.60}. {remedy}"


def _agree(first: Document, second: Document) -> bool:
    return annotations_of(first) == annotations_of(second) and _answers(first) == _answers(second)


def _answers(document: Document) -> dict[str, object]:
    """Return the attributes that may answer a question about the whole text."""
    return {k: v for k, v in document.attributes.items() if k not in (LABEL, COMMENTS)}


def annotations_of(document: Document) -> list[list[str]]:
    """Return what was annotated, without the ids and the order that a tool makes up."""
    components = [
        ascii((part.start, part.end, part.label, sorted(part.attributes.items())))
        for part in document.components
    ]
    links = [
        ascii((components[k.source], components[k.target], k.label, sorted(k.attributes.items())))
        for k in document.links
    ]
    return [sorted(components), sorted(links), sorted(text_labels(document))]


def stamp_of(document: Document) -> str:
    """Return the stamp of a document, which must be given as its format reads it back."""
    return STAMP_PREFIX + sha256(ascii(annotations_of(document)).encode()).hexdigest()[:16]


def with_guesses_marked(given: Iterable[Document]) -> list[Document]:
    """Mark a miner's documents as not annotated, for a format that drops their probabilities."""
    documents = as_documents(given)
    return [
        document if is_persons or is_unannotated(document) else marked(document, False)
        for document, is_persons in zip(documents, by_people(documents), strict=True)
    ]
