"""Reading brat's standoff format."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from skarg._utils.warning import warn
from skarg.io._shared._annotators import STAMP_PREFIX, stamp_of
from skarg.io._shared._edges import Edge, resolve_edges
from skarg.io._shared._json import Json, filled
from skarg.io._shared._labels import check_labels
from skarg.io._shared._offsets import Mention, locate
from skarg.io._shared._reading import InputFile, StrPath, input_files, read_each, sibling
from skarg.io._shared._text import BOM, Spans
from skarg.structures import ANNOTATED, Component, Document, is_unannotated, marked

NOTES = "AnnotatorNotes"
# The type of note that holds the wording of a unit with no place in the text.
IMPLICIT = "Implicit"
# The type of note that holds the stamp of a model's suggestions.
SUGGESTED = "Suggested"
# brat ends a line of its files at each of these.
LINE_ENDS = "\n\r\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029"
ROLES = ["Arg1", "Arg2"]

_ID = re.compile(r"[TRAM#][0-9]\S*(?=\s|$)|[TRAM#]\S*(?=\t)")
_OFFSETS = r"[0-9]{1,15}[ \xa0]+[0-9]{1,15}"
_SPAN_LIST = rf"({_OFFSETS}(?: *; *{_OFFSETS})*+)"
_TEXT_BOUND = re.compile(rf"(\S+)\s+{_SPAN_LIST}(?: *\t| |$)(.*)")
_RELATION = re.compile(r"(\S+)\s+([^\s:]+):(\S+)\s+([^\s:]+):(\S+)\s*")
_NOTE = re.compile(rf"({NOTES}|{IMPLICIT}|{SUGGESTED}) +(\S+)(?:\s(.*))?")


def read_brat(
    path: StrPath,
    *,
    finished: bool = False,
    encoding: str | None = None,
    on_error: str = "raise",
) -> list[Document]:
    r"""Read the annotations of brat (brat.nlplab.org): pairs of ``.txt`` and ``.ann`` files.

    :doc:`The manual </docs/reference/formats>` says what becomes of each kind of line, how offsets
    are counted, and which files count as a person's work.

    Parameters
    ----------
    path : str or path-like
        Either file of a pair, or a folder or zip archive of pairs.
    finished : bool, default=False
        Whether a person has checked every text, so that unchanged suggestions count too.
    encoding : str, optional
        The files' encoding, needed only if it is not UTF-8, UTF-16, UTF-32 or Windows-1252.
    on_error : {"raise", "skip"}, default="raise"
        Whether faulty files are an error, or are named in a warning while the others are read.

    Returns
    -------
    list of Document
        One for each pair, in the order of their names. An ``id`` is the pair's path in the folder,
        without the suffix.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skarg.io import read_brat
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "a.txt").write_text("We must act.")
    ...     _ = pathlib.Path(folder, "a.ann").write_text("T1\tClaim 0 12\tWe must act.\n")
    ...     read_brat(folder)[0].components
    [Component(0, 12, 'Claim', id='T1')]
    """
    given = Path(path).expanduser()
    if given.suffix.lower() == ".txt" and given.is_file():
        annotations = sibling(given, ".ann")
        if annotations is None:
            raise FileNotFoundError(f"{given} has no {given.stem}.ann beside it.")
        given = annotations
    files = input_files(given, (".ann",), with_text=True)
    documents = read_each(files, parse_brat, encoding, on_error)
    annotated = [each for each in documents if each.components]
    if finished:
        for document in documents:
            document.attributes.pop(ANNOTATED, None)
    elif annotated and all(map(is_unannotated, annotated)):
        # Nobody has begun, and an empty file has no span to bear a stamp.
        for document in documents:
            document.attributes[ANNOTATED] = False
    return check_labels(documents, path)


@dataclass
class _Lines:
    """The lines of an ``.ann`` file by kind, with their numbers."""

    mentions: dict[str, tuple[str, Mention]] = field(default_factory=dict)
    relations: dict[str, tuple[int, tuple[str, ...]]] = field(default_factory=dict)
    others: dict[int, str] = field(default_factory=dict)


def parse_brat(file: InputFile, encoding: str | None) -> Document:
    if file.text_file is None:
        raise FileNotFoundError(f"{file.name} has no .txt file of the same name beside it.")
    text = file.text_file.text(encoding, keep_bom=True)
    raw = file.lines(encoding)
    lines = _sort_lines(raw, file.name)
    _set_aside_relations_of_events(lines, raw)
    attributes = _take_attributes(lines, file.name)
    stamped = [a for a in attributes.values() if str(a.get(SUGGESTED)).startswith(STAMP_PREFIX)]
    stamps = [own.pop(SUGGESTED).strip() for own in stamped]
    text, located = locate(text, [mention for _, mention in lines.mentions.values()])
    components = [
        _component(text, spans, label, id, attributes[id])
        for (id, (label, _)), spans in zip(lines.mentions.items(), located, strict=True)
    ]
    edges = []
    roles = {}
    for id, (number, (label, role, source, other_role, target)) in lines.relations.items():
        if [other_role, role] == ROLES:
            source, target = target, source
        elif [role, other_role] != ROLES:
            roles[id] = [role, other_role]
        edges.append(Edge(f"{file.name}, line {number}", id, source, target, label, attributes[id]))
    links = resolve_edges(edges, {id: i for i, id in enumerate(lines.mentions)})
    kept = filled(lines=[line for _, line in sorted(lines.others.items())], roles=roles)
    document = Document(text, components, links, id=file.id, extras=filled(brat=kept))
    return marked(document, False) if stamps and stamp_of(document) in stamps else document


def _sort_lines(raw: list[str], name: str) -> _Lines:
    lines = _Lines()
    strays = []
    for number, whole in enumerate(raw, 1):
        line = whole.lstrip(" \t" + BOM)
        if not line.strip():
            continue
        found = _ID.match(line)
        if found is None or line[0] not in "TR":
            lines.others[number] = line
            if found is None and not re.match(r"#|[\w*.-]+\t", line):
                strays.append(number)
            continue
        id = found[0]
        rest = line[found.end() :].lstrip()
        place = f"{name}, line {number}"
        if id in lines.mentions or id in lines.relations:
            raise ValueError(f"{place}: the id {id} is used twice.")
        if id[0] == "T" and (match := _TEXT_BOUND.fullmatch(rest)):
            offsets = [int(offset) for offset in match[2].replace(";", " ").split()]
            spans = list(zip(offsets[::2], offsets[1::2], strict=True))
            if any(end < start for start, end in spans):
                raise ValueError(f"{place}: a span of {id} ends before it starts.")
            lines.mentions[id] = match[1], Mention(place, spans, match[3])
        elif id[0] == "R" and (match := _RELATION.fullmatch(rest)):
            lines.relations[id] = number, match.groups()
        else:
            form = (
                "T1<tab>Label start end<tab>text"
                if id[0] == "T"
                else "R1<tab>Label Arg1:T1 Arg2:T2"
            )
            raise ValueError(f"{place}: expected {form!r}, but found {line[:200]!r}.")
    if strays:
        first = f"{name}, line {strays[0]}: {raw[strays[0] - 1][:80]!r} is not a brat annotation"
        if not lines.mentions and len(strays) == len(lines.others):
            raise ValueError(f"{first}, nor is any other line.")
        warn(f"{first}; {len(strays)} such line(s) kept in extras['brat'].")
    return lines


def _event_ids(lines: _Lines) -> set[str]:
    """Return the ids of the plain lines that others may refer to: not attributes or notes."""
    return {line.split(None, 1)[0] for line in lines.others.values() if line[0] not in "AM#"}


def _set_aside_relations_of_events(lines: _Lines, raw: list[str]) -> None:
    """Keep as plain lines the relations that have an event at one end, or start at a relation."""
    events = _event_ids(lines)
    for id, (number, (_, role, first, _, second)) in list(lines.relations.items()):
        source = second if role == ROLES[1] else first
        if first in events or second in events or source in lines.relations:
            lines.others[number] = raw[number - 1].lstrip(" \t" + BOM)
            events.add(id)
            del lines.relations[id]


def _take_attributes(lines: _Lines, name: str) -> dict[str, Json]:
    """Move attribute and note lines out of ``lines.others``; return them by their owner's id."""
    attributes: dict[str, Json] = {id: {} for id in (*lines.mentions, *lines.relations)}
    events = _event_ids(lines)
    for number, line in list(lines.others.items()):
        found = _ID.match(line)
        if not found:
            continue
        rest = line[found.end() :].lstrip()
        note = _NOTE.fullmatch(rest)
        words = rest.rstrip().split(None, 2)
        value: str | bool
        if line[0] == "#" and note:
            key, owner, value = note.groups("")
        elif line[0] in "AM" and len(words) > 1:
            key, owner, *more = words
            value = more[0] if more else True
            if owner not in attributes and owner not in events:
                raise ValueError(f"{name}, line {number}: {owner!r} is not defined in this file.")
        else:
            continue
        # A second value for the same name stays a plain line.
        if owner in attributes and key not in attributes[owner]:
            attributes[owner][key] = value
            del lines.others[number]
    return attributes


def _component(text: str, spans: Spans, label: str, id: str, attributes: Json) -> Component:
    pieces: Spans = []
    for start, end in sorted(spans):
        gap = text[pieces[-1][1] : min(start, pieces[-1][1] + 100)] if pieces else ""
        # brat cuts a continuous selection at each line end.
        if pieces and (start < pieces[-1][1] or (0 < len(gap) < 100 and not gap.strip(LINE_ENDS))):
            pieces[-1] = pieces[-1][0], max(end, pieces[-1][1])
        else:
            pieces.append((start, end))
    full = [(start, end) for start, end in pieces if start < end]
    start = (full or pieces)[0][0]
    end = full[-1][1] if full else start
    has_wording = start == end and isinstance(attributes.get(IMPLICIT), str)
    implicit = attributes.pop(IMPLICIT) if has_wording else None
    return Component(start, end, label, id=id, spans=full, implicit=implicit, attributes=attributes)
