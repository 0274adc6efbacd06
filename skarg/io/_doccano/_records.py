"""Reading and writing doccano's records."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from numbers import Number
from typing import NamedTuple

from skarg._utils.parameters import check
from skarg._utils.warning import warn
from skarg.io._doccano._standing import BY_A_PERSON, Entry, judged
from skarg.io._shared._annotators import (
    COMMENTS,
    Standing,
    Version,
    choose,
    stamp_of,
    with_guesses_marked,
)
from skarg.io._shared._edges import Edge, index_by_id, resolve_edges
from skarg.io._shared._json import Json, errors_at, get, json_records, to_json
from skarg.io._shared._labels import label_attribute, text_labels
from skarg.io._shared._offsets import utf16_positions
from skarg.io._shared._reading import InputFile, StrPath, input_files, read_all
from skarg.io._shared._writing import unique_ids, write_together
from skarg.structures import ANNOTATED, Component, Document, is_unannotated, marked

_UNITS = ("utf-16", "characters", "graphemes")
# doccano keeps keys that it does not know, so these are still there after an export.
_UNIT_KEY = "offset_unit"
_ORIGIN_KEY = "skarg"
_LABEL_KEYS = ("label", "labels", "cats", "entities", "annotations")
_OWN_KEYS = {"id", "relations", _UNIT_KEY, _ORIGIN_KEY, *_LABEL_KEYS}
_COLOURS = ({"backgroundColor", "textColor"}, {"background_color", "text_color"})
_NUMBER = "0|[1-9][0-9]{0,14}"
_SPAN_KEYS = ("start_offset", "end_offset", "label")
_RELATION_KEYS = ("from_id", "to_id", "type")
_BAD_START = re.compile(r"\s|(?<=\w)\w|[.,;:!?]")
_BAD_END = re.compile(r"(?<=\s)|(?<=\w)\w")


class _Record(NamedTuple):
    """One user's work on one text. A span is its start, end, label and id, as the file has them."""

    id: str | None
    text: str
    unit: str | None
    user: str
    spans: list[tuple[int, int, str, str | None]]
    relations: list[Json]
    attributes: Json
    origin: str
    is_exported: bool


def read_doccano(
    path: StrPath,
    *,
    annotator: str | None = None,
    finished: bool = False,
    offsets: str = "auto",
    encoding: str | None = None,
    on_error: str = "raise",
) -> list[Document]:
    """Read the JSON Lines or JSON that the annotation tool doccano exports.

    The label of a whole text becomes ``attributes["label"]``, which is a list if there are several.
    :doc:`The manual </docs/reference/formats>` says which texts count as a person's work.

    Parameters
    ----------
    path : str or path-like
        A file, or a folder or zip archive of ``.jsonl``, ``.ndjson`` and ``.json`` files.
    annotator : str, optional
        Whose file to read; doccano names each file by its user. By default a text is read from
        whoever annotated it, and it is an error if several did and differ.
    finished : bool, default=False
        Whether a person has finished every text, as after "Export only approved documents". Texts
        with no span then count, and so do suggestions that were accepted as they are.
    offsets : {"auto", "utf-16", "characters", "graphemes"}, default="auto"
        What offsets count, which matters after an emoji or a combining accent. doccano counts
        UTF-16 units, or graphemes (the signs that a reader sees) if the project is set so. Python
        scripts count characters. "auto" takes the one that fits the words best.
    encoding : str, optional
        The files' encoding, needed only if it is not UTF-8, UTF-16, UTF-32 or Windows-1252.
    on_error : {"raise", "skip"}, default="raise"
        Whether faulty files are an error, or are named in a warning while the others are read.

    Returns
    -------
    list of Document
        One for each text, however many people annotated it.
    """
    check("offsets", offsets, ("auto", *_UNITS))
    files = input_files(path, (".jsonl", ".ndjson", ".json"))
    entries = read_all(files, partial(_parse, encoding=encoding, unit=offsets), on_error)
    if finished:
        versions = [Version(e.key, e.user, Standing.ANNOTATED, e.document) for e in entries]
    else:
        versions = judged(entries, annotator, path)
    return choose(versions, annotator, path)


def write_doccano(
    documents: Iterable[Document],
    path: StrPath,
    *,
    relations: bool | None = None,
    offsets: str = "utf-16",
) -> None:
    """Write documents to one JSON Lines file, which doccano imports with their annotations.

    What doccano cannot hold is named in a warning. :doc:`The manual </docs/reference/formats>` says
    how to import the file.

    Parameters
    ----------
    documents : iterable of Document
        The documents to write. ``attributes["label"]`` is the label of the whole text, and other
        attributes become metadata.
    path : str or path-like
        The file to write.
    relations : bool, optional
        Whether to write the layout of a project that labels relations. By default it is written if
        any document has a link. Otherwise spans or text labels go under ``label``, or under
        ``entities`` and ``cats`` if there are both, as an intent detection project expects.
    offsets : {"utf-16", "characters", "graphemes"}, default="utf-16"
        What offsets count. The default is doccano's own. Pass "graphemes" if the project is set to
        count grapheme clusters.
    """
    check("offsets", offsets, list(_UNITS))
    found = with_guesses_marked(documents)
    relations = any(d.links for d in found) if relations is None else relations
    has_spans = any(d.components for d in found)
    has_labels = any(map(text_labels, found))
    has_ids = any(d.id is not None for d in found)
    needs_unit = any(_depends_on_unit(d.text) for d in found)
    needs_origin = any(is_unannotated(d) or not (d.components or text_labels(d)) for d in found)
    # doccano's importer makes NaN of a missing key, and of a null among numbers, and then fails.
    blanks = {key: "" for d in found for key in _metadata(d)}
    numeric = {key for d in found for key, v in _metadata(d).items() if isinstance(v, Number)}

    def render(document: Document) -> str:
        spans, links = _annotations(document, offsets)
        labels = text_labels(document)
        id = document.id or ""
        record: Json = {"id": int(id) if re.fullmatch(_NUMBER, id) else id} if has_ids else {}
        record |= blanks
        for key, value in _metadata(document).items():
            if value is not None or key not in numeric:
                record[key] = value
        record["text"] = document.text
        if needs_unit:
            record[_UNIT_KEY] = offsets
        tuples = [[span[key] for key in _SPAN_KEYS] for span in spans.values()]
        if relations:
            record |= {"entities": list(spans.values()), "relations": links}
            record |= {"cats": labels} if has_labels else {}
        elif has_spans and has_labels:
            record |= {"entities": tuples, "cats": labels}
        else:
            record["label"] = tuples or labels
        if is_unannotated(document):
            record[_ORIGIN_KEY] = stamp_of(_document(next(_normalised(record)), offsets))
        elif needs_origin:
            record[_ORIGIN_KEY] = BY_A_PERSON
        return to_json(record) + "\n"

    def parse(file: InputFile) -> list[Document]:
        entries = _parse(file, "utf-8", offsets)
        return [marked(entry.document, entry.origin in ("", BY_A_PERSON)) for entry in entries]

    write_together(found, path, "doccano", render, parse)


def _metadata(document: Document) -> Json:
    metadata = {k: v for k, v in document.attributes.items() if k not in _OWN_KEYS}
    if isinstance(metadata.get(ANNOTATED), bool):
        del metadata[ANNOTATED]
    return metadata


def _depends_on_unit(text: str) -> bool:
    return len({len(_positions(text, unit)) for unit in _UNITS}) > 1


def _annotations(document: Document, unit: str) -> tuple[dict[int, Json], list[Json]]:
    """Return the entities by the index of their component, and the relations among them."""
    offset = {position: i for i, position in enumerate(_positions(document.text, unit))}
    ids = list(map(int, unique_ids([c.id for c in document.components], "", _NUMBER)))
    spans = {
        i: {"id": ids[i], "label": c.label}
        | {"start_offset": offset[c.start], "end_offset": offset[c.end]}
        for i, c in enumerate(document.components)
        if c.start < c.end and c.label and c.start in offset and c.end in offset
    }
    link_ids = unique_ids([link.id for link in document.links], "", _NUMBER)
    return spans, [
        {"id": int(id), "from_id": ids[link.source], "to_id": ids[link.target], "type": link.label}
        for id, link in zip(link_ids, document.links, strict=True)
        if link.source in spans and link.target in spans and link.label
    ]


def _positions(text: str, unit: str) -> Sequence[int]:
    """Return the position in ``text`` that each offset stands for, or -1 inside a character."""
    if unit == "graphemes" and ("\r" in text or not text.isascii()):
        import regex

        return [*(found.start() for found in regex.finditer(r"\X", text)), len(text)]
    return utf16_positions(text) if unit == "utf-16" else range(len(text) + 1)


def _parse(file: InputFile, encoding: str | None, unit: str) -> Iterator[Entry]:
    records = []
    for place, given in json_records(file, encoding):
        if any(given.keys() >= colours for colours in _COLOURS):
            continue  # A label's settings, whose name is under "text".
        with errors_at(place):
            records += [(place, record) for record in _normalised(given)]
    if unit == "auto":
        misfits = {u: sum(_misfits(record, u) for _, record in records) for u in _UNITS}
        unit = min(_UNITS, key=misfits.__getitem__)
        if misfits[unit] < misfits["utf-16"] < float("inf"):
            warn(
                f"{file.name}: the spans fit the words best if offsets count {unit}, so they were "
                "read so. Pass offsets='utf-16' for doccano's usual counting."
            )
    for place, record in records:
        with errors_at(place):
            document = _document(record, record.unit or unit)
        key = place if document.id is None else (document.id, document.text)
        user = record.user or file.id.rpartition("/")[2]
        yield Entry(key, user, document, record.origin, record.is_exported)


def _normalised(record: Json) -> Iterator[_Record]:
    """Bring the layouts of all project types and releases into one, for each user named."""
    text_key = "data" if "text" not in record and "data" in record else "text"
    id = _id(record)
    text = get(record, text_key, str)
    unit = record[_UNIT_KEY] if record.get(_UNIT_KEY) in _UNITS else None
    relations = get(record, "relations", list, default=[])
    attributes = {k: v for k, v in record.items() if k not in (text_key, *_OWN_KEYS)}
    if not attributes.get(COMMENTS):
        attributes.pop(COMMENTS, None)
    origin = str(record.get(_ORIGIN_KEY) or "")
    # doccano adds this list to every record that it exports.
    is_exported = isinstance(record.get(COMMENTS), list)
    if is_exported and isinstance(attributes.get(ANNOTATED), bool):
        del attributes[ANNOTATED]  # Metadata tells of the time before the import.

    by_user = defaultdict(list)
    for item in _items(record):
        by_user[str(item.get("user", ""))].append(item)
    for user, items in by_user.items() or [("", [])]:
        spans = []
        labels = []
        for item in items:
            label = str(get(item, "label", str, int, bool))
            if "start_offset" in item or "end_offset" in item:
                start = get(item, "start_offset", int)
                end = get(item, "end_offset", int)
                spans.append((start, end, label, _id(item)))
            else:
                labels.append(label)
        own = attributes | label_attribute(labels)
        yield _Record(id, text, unit, user, spans, relations, own, origin, is_exported)


def _items(record: Json) -> Iterator[Json]:
    """Yield each span and each label of the whole text as an object."""
    for value in map(record.get, _LABEL_KEYS):
        if value in (None, ""):
            continue
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, list):
                item = dict(zip(_SPAN_KEYS, item, strict=False))
            yield item if isinstance(item, dict) else {"label": item}


def _id(item: Json) -> str | None:
    id = get(item, "id", str, int, default=None)
    return None if id in (None, "") else str(id)


def _fits(start: int, end: int, positions: Sequence[int]) -> bool:
    return 0 <= start <= end < len(positions) and min(positions[start], positions[end]) >= 0


def _misfits(record: _Record, unit: str) -> float:
    """Count the ends of spans that would cut a word or take in a space, where countings differ."""
    text = record.text
    if record.unit or not record.spans or (text.isascii() and "\r" not in text):
        return 0
    positions = _positions(text, unit)
    count = 0
    for start, end, *_ in record.spans:
        if not _fits(start, end, positions):
            return float("inf")
        count += bool(_BAD_START.match(text, positions[start]))
        count += bool(_BAD_END.match(text, positions[end]))
    return count


def _document(record: _Record, unit: str) -> Document:
    positions = _positions(record.text, unit)
    components = []
    for start, end, label, id in record.spans:
        if not _fits(start, end, positions):
            raise ValueError(
                f"the span {[start, end, label]} does not fit the text, whose length is "
                f"{len(positions) - 1} with offsets={unit!r}."
            )
        components.append(Component(positions[start], positions[end], label, id=id))

    edges = []
    for k, relation in enumerate(record.relations):
        source, target, label = (str(get(relation, key, str, int)) for key in _RELATION_KEYS)
        edges.append(Edge(f"relation {k}", _id(relation), source, target, label, {}))
    links = resolve_edges(edges, index_by_id(components) if edges else {}, to_links=False)
    return Document(record.text, components, links, id=record.id, attributes=record.attributes)
