"""Telling from doccano's export which texts a person has worked on.

The export has every text in every user's file, and does not say who finished which. Imported labels
belong to the user who imported them, or to everybody if the project shares its annotations.
"""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from skarg.io._shared._annotators import (
    STAMP_PREFIX,
    Standing,
    UndecidedError,
    Version,
    bare,
    differences,
    stamp_of,
)
from skarg.io._shared._labels import text_labels
from skarg.structures import Document

# What a written record says of itself if it is a person's work. A model's work has a stamp instead.
BY_A_PERSON = "annotated"
_FIRST_USER = "admin"
_EVERYBODY = "all"


class Entry(NamedTuple):
    """One user's record of a text. ``origin`` is what skarg said of it when it was written."""

    key: Hashable
    user: str
    document: Document
    origin: str
    is_exported: bool

    @property
    def is_empty(self) -> bool:
        return not self.document.components and not text_labels(self.document)

    @property
    def is_unchanged(self) -> bool:
        """Whether it has spans or labels, which are just those that a model suggested."""
        return bool(self.origin) and not self.is_empty and self.origin == stamp_of(self.document)

    @property
    def is_emptied(self) -> bool:
        """Whether it lacks all of the spans and labels that a model suggested."""
        is_stamped = self.origin.startswith(STAMP_PREFIX)
        return is_stamped and self.is_empty and self.origin != stamp_of(self.document)


def judged(entries: list[Entry], annotator: str | None, source: object) -> list[Version]:
    holders = defaultdict(set)
    for entry in entries:
        if entry.is_exported and entry.is_unchanged:
            holders[entry.key].add(entry.user)
    # Only one user owns an imported label, so if two have it, a person agreed with the model.
    importers = {user for users in holders.values() if len(users) == 1 for user in users}
    if {entry.user for entry in entries} in ({_FIRST_USER}, {_EVERYBODY}):
        importers = {_FIRST_USER, _EVERYBODY}

    versions = []
    for entry in entries:
        if entry.is_unchanged:
            is_work = len(holders[entry.key]) > 1
        elif not entry.is_empty:
            is_work = True
        elif entry.is_exported:
            is_work = entry.is_emptied and entry.user in importers and not holders[entry.key]
        else:
            is_work = entry.is_emptied or entry.origin == BY_A_PERSON
        standing = Standing.ANNOTATED if is_work else Standing.UNANNOTATED
        document = bare(entry.document) if entry.is_exported and not is_work else entry.document
        versions.append(Version(entry.key, entry.user, standing, document))
    _check_accepted_labels(entries, versions, annotator, source)
    if annotator is None:
        _check_unstamped_import(entries, versions, source)
    return versions


def _check_accepted_labels(
    entries: list[Entry], versions: list[Version], annotator: str | None, source: object
) -> None:
    """Refuse to keep only the labels that a model got wrong, which would teach and score amiss."""
    corrected = set()
    in_doubt = set()
    for entry, version in zip(entries, versions, strict=True):
        if (
            not entry.is_exported
            or entry.document.components
            or annotator not in (None, entry.user)
        ):
            continue
        if entry.is_unchanged and version.standing == Standing.UNANNOTATED:
            in_doubt.add(entry.user)
        elif entry.origin.startswith(STAMP_PREFIX) and not (entry.is_empty or entry.is_unchanged):
            corrected.add(entry.user)
    if corrected & in_doubt:
        raise UndecidedError(
            f"{source}: some suggested labels were corrected, and doccano does not say whether the "
            "others were accepted or never seen. Export only the approved texts, and read them "
            "with finished=True (--read finished=True).",
            versions,
        )


def _check_unstamped_import(entries: list[Entry], versions: list[Version], source: object) -> None:
    """Refuse to fill up the annotators' work with what may be another program's suggestions."""
    labelled = [entry for entry in entries if not entry.is_empty and not entry.origin]
    admins = {entry.key for entry in labelled if entry.user == _FIRST_USER}
    others = {entry.key for entry in labelled if entry.user != _FIRST_USER}
    if not others or not others < admins:
        return
    users = {entry.user for entry in labelled}
    disputes = defaultdict(list)
    for version in versions:
        if version.key in admins and version.key not in others and version.annotator in users:
            disputes[version.key].append(version)
    # An export of approved texts lists a text only for those who approved it.
    shared = [dispute for dispute in disputes.values() if len(dispute) > 1]
    if shared:
        raise UndecidedError(differences(shared, source), versions)
