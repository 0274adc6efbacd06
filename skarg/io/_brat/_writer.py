"""Writing brat's standoff format."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from skarg.io._brat._reader import IMPLICIT, LINE_ENDS, NOTES, ROLES, SUGGESTED, parse_brat
from skarg.io._shared._annotators import stamp_of, with_guesses_marked
from skarg.io._shared._offsets import spans_of
from skarg.io._shared._reading import StrPath
from skarg.io._shared._text import Spans
from skarg.io._shared._writing import Rendered, as_input, fresh_ids, recall, unique_ids, write_each
from skarg.structures import Component, Document, Link, is_unannotated

_LINE_BREAKS = re.compile(f"[{LINE_ENDS}]+")
# What brat allows after the letter that gives an id's kind.
_ID = r"[A-Za-z]*[0-9][^\s:]*"
_REFERENCE = re.compile(r"(?<=[\s:])[TRE][0-9]\S*")


def write_brat(documents: Iterable[Document], path: StrPath) -> None:
    """Write each document as a ``.txt`` and an ``.ann`` file for the tool brat.

    What brat cannot hold is named in a warning. See :doc:`the manual </docs/reference/formats>`.

    Parameters
    ----------
    documents : iterable of Document
        The documents to write. Each file is named by its document's ``id``.
    path : str or path-like
        A folder, which is made if need be, or an ``.ann`` file for a single document.

    Examples
    --------
    >>> import tempfile
    >>> from skarg.io import read_brat, write_brat
    >>> from skarg.structures import Component, Document
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_brat([Document("We must act.", [Component(0, 11, "Claim")], id="a")], folder)
    ...     read_brat(folder)
    [<Document 'a': 'We must act.', components: 1, links: 0>]
    """
    write_each(with_guesses_marked(documents), path, "brat", ".ann", _render, parse_brat)


def _render(document: Document, name: str) -> Rendered:
    if as_read := recall(document, parse_brat):
        return as_read
    kept = document.extras.get("brat", {})
    others = kept.get("lines", [])
    # A new id must not revive a kept line that spoke of something since removed.
    taken = {id for line in others for id in (*line.split()[:1], *_references(line))}
    units = unique_ids([c.id for c in document.components], "T", "T" + _ID, taken)
    relations = unique_ids([link.id for link in document.links], "R", "R" + _ID, taken)
    lines = []
    for id, component in zip(units, document.components, strict=True):
        spans = _cut_at_line_ends(document.text, component)
        offsets = ";".join(f"{start} {end}" for start, end in spans)
        quote = " ".join(document.text[start:end] for start, end in spans)
        lines.append(f"{id}\t{_word(component.label)} {offsets}\t{quote}")
    for id, link in zip(relations, document.links, strict=True):
        first, second = kept.get("roles", {}).get(id, ROLES)
        ends = f"{first}:{units[link.source]} {second}:{units[link.target]}"
        lines.append(f"{id}\t{_word(link.label)} {ends}")
    parts: list[Component | Link] = [*document.components, *document.links]
    lines += _attribute_lines(dict(zip(units + relations, parts, strict=True)), taken)
    lines += _still_anchored(others, {*units, *relations})
    content = "".join(line + "\n" for line in lines)
    text = document.text.encode()
    if units and is_unannotated(document):
        file = as_input((content.encode(), text), name)
        note = next(fresh_ids("#", {line.partition("\t")[0] for line in lines}))
        content += f"{note}\t{SUGGESTED} {units[0]}\t{stamp_of(parse_brat(file, 'utf-8'))}\n"
    return content.encode(), text


def _word(label: str) -> str:
    return "_".join(label.split()) or "_"


def _cut_at_line_ends(text: str, component: Component) -> Spans:
    spans = []
    for start, end in spans_of(component):
        for found in _LINE_BREAKS.finditer(text, start, end):
            spans.append((start, found.start()))
            start = found.end()
        spans.append((start, end))
    return spans


def _attribute_lines(parts: dict[str, Component | Link], taken: set[str]) -> Iterator[str]:
    attribute_ids = fresh_ids("A", taken)
    note_ids = fresh_ids("#", taken)
    for owner, part in parts.items():
        if isinstance(part, Component) and part.implicit is not None:
            yield f"{next(note_ids)}\t{IMPLICIT} {owner}\t{_LINE_BREAKS.sub(' ', part.implicit)}"
        for name, value in part.attributes.items():
            shown = _LINE_BREAKS.sub(" ", str(value))
            if name == NOTES and value is not True:
                yield f"{next(note_ids)}\t{NOTES} {owner}\t{shown}"
            elif value is True:
                yield f"{next(attribute_ids)}\t{_word(name)} {owner}"
            elif value is not False and value is not None and shown.strip():
                yield f"{next(attribute_ids)}\t{_word(name)} {owner} {shown.strip()}"


def _references(line: str) -> list[str]:
    # What follows a second tab is free text.
    return _REFERENCE.findall("\t".join(line.split("\t")[:2]))


def _still_anchored(lines: list[str], present: set[str]) -> list[str]:
    """Drop the kept lines that refer, directly or not, to something that is no longer there."""
    ids = [(line.split() or [""])[0] for line in lines]
    referrers = defaultdict(list)
    for i, line in enumerate(lines):
        for id in _references(line):
            referrers[id].append(i)
    gone = list(referrers.keys() - present - set(ids))
    dropped = set()
    while gone:
        for i in referrers.pop(gone.pop(), []):
            dropped.add(i)
            gone.append(ids[i])
    return [line for i, line in enumerate(lines) if i not in dropped]
