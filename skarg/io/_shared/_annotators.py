"""Choosing one version of each text, where an annotation tool exports several."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

from skarg._utils.warning import warn
from skarg.io._shared._labels import check_labels
from skarg.structures import Document


class Version(NamedTuple):
    """One annotator's work on the text ``key``; the highest ``rank`` is read by default.

    A rank is a tuple, which starts with False if nobody worked on this version.
    """

    key: Hashable
    annotator: str | None
    rank: Any
    document: Document


def choose(
    versions: list[Version], annotator: str | int | None, source: object, rule: str
) -> list[Document]:
    """Return one document for each text; ``rule`` tells the user which version that is."""
    names = sorted({version.annotator for version in versions if version.annotator})
    if annotator is not None and str(annotator) not in names:
        raise ValueError(f"{source} holds no work by {annotator!r}; its annotators are {names}.")
    texts = defaultdict(list)
    for version in versions:
        if annotator is None or version.annotator == str(annotator):
            texts[version.key].append(version)
    if n := sum(sum(version.rank[0] for version in text) > 1 for text in texts.values()):
        warn(
            f"{source}: {n} text(s) were annotated more than once, and {rule} was read. "
            f"To choose, pass one of {names} as annotator=."
        )
    chosen = [max(text, key=lambda version: version.rank).document for text in texts.values()]
    return check_labels(chosen, source)
