"""Reading WebAnno TSV 3."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skarg._utils.warning import warn
from skarg.io._shared._annotators import STAMP_PREFIX, Standing, Version, bare, choose, stamp_of
from skarg.io._shared._json import errors_at, get, json_records
from skarg.io._shared._labels import LABEL, UNNAMED_LINK, label_attribute
from skarg.io._shared._reading import (
    InputFile,
    StrPath,
    input_files,
    is_collection,
    listed,
    read_all,
)
from skarg.io._webanno._rows import Row, read_rows, split_cell, unescape
from skarg.structures import ANNOTATED, Component, Document, Link, is_unannotated, marked

# The format has no labels for a whole text, so they are spans on a layer of their own.
TEXT_LAYER = "custom.TextLabel"
# INCEpTION keeps the id of a sentence, so that of the first holds the stamp of suggestions.
SENTENCE_ID = "#Sentence.id="
_LINGUISTIC = re.compile(r".*\.dkpro\.core\.api\.(lexmorph|segmentation|syntax|transform)\.")
_NUMBERED = re.compile(r"(.*)\[([0-9]+)\]")
_FILLER = re.compile(r"(?!ROLE_).*\.")
_UNSET = ("*", "_", "")
_REFERENCE = re.compile(r"([0-9.-]+)(?:\[([0-9]+)(?:_([0-9]+))?\])?")
_IN_PROJECT = re.compile(
    r"(?P<project>.*/|)(annotation|(?P<curated>curation))/(?P<text>[^/]+\.\w+)/(?P<user>[^/]+)\.tsv"
)
_SETTINGS = re.compile(r"exportedproject[^/]*\.json")
# The names under which these tools keep what was imported, or what a program suggests.
_NO_PERSON = ("INITIAL_CAS", "CORRECTION_USER")


def read_webanno(
    path: StrPath,
    *,
    annotator: str | None = None,
    finished: bool = False,
    layers: Collection[str] | None = None,
    encoding: str | None = None,
    on_error: str = "raise",
) -> list[Document]:
    """Read WebAnno TSV 3, which the annotation tools INCEpTION and WebAnno export.

    :doc:`The manual </docs/reference/formats>` says how layers are read, and which texts count as a
    person's work. The label is the feature whose name ends in ``label``, ``value`` or ``type``, or
    else the first, and the other features become attributes. The format does not record what lies
    between sentences. A gap of one character is read as a space, and a longer one as line ends.

    Parameters
    ----------
    path : str or path-like
        A file, or a folder or zip archive of ``.tsv`` files, such as a project's export.
    annotator : str, optional
        Whose work to read from a project. By default the curated version of each text, or else
        that of whoever finished it. It is an error if several did and differ.
    finished : bool, default=False
        Whether every person's file counts as finished, even if the project says that it is still in
        progress, or if it holds only unchanged suggestions.
    layers : collection of str, optional
        The layers to read, by their full or last name. ``"Claim|stance"`` also names the feature
        that is the label. By default all but chains and the built-in layers of words and syntax.
    encoding : str, optional
        The files' encoding, needed only if it is not UTF-8, UTF-16, UTF-32 or Windows-1252.
    on_error : {"raise", "skip"}, default="raise"
        Whether faulty files are an error, or are named in a warning while the others are read.

    Returns
    -------
    list of Document
        One for each text, however many people annotated it. An ``id`` is the file's path in the
        folder, or the text's name in the project, without the suffix.
    """
    wanted = [layers] if isinstance(layers, str) else layers
    files = list(input_files(path, (".tsv",)))
    places = {file.name: _IN_PROJECT.fullmatch(file.name.replace(os.sep, "/")) for file in files}
    # A project's export also holds the files that were imported into it.
    files = [file for file in files if places[file.name]] or files
    projects = {place["project"] for place in places.values() if place and not finished}
    root = Path(path).expanduser()
    unfinished = {(each, *work) for each in projects for work in _unfinished(root, Path(each))}

    def parse(file: InputFile) -> Iterator[Version]:
        place = places[file.name]
        id = place["text"].rpartition(".")[0] if place else file.id
        document = parse_webanno(InputFile(file.name, id, file.content), encoding, wanted)
        is_unchanged = is_unannotated(document)
        document.attributes.pop(ANNOTATED, None)
        user = place["user"] if place else id.rpartition("/")[2]
        key = (place["text"] if place else id, document.text)
        if user in _NO_PERSON:
            standing = Standing.SUGGESTED
        elif not place:
            standing = Standing.UNANNOTATED if is_unchanged and not finished else Standing.ANNOTATED
            yield Version(key, None, standing, document)
            return
        elif (place["project"], place["text"], None if place["curated"] else user) in unfinished:
            standing = Standing.UNANNOTATED
        else:
            standing = Standing.FINAL if place["curated"] else Standing.ANNOTATED
        yield Version(key, None, Standing.UNANNOTATED, bare(document))
        yield Version(key, user, standing, document)

    return choose(read_all(files, parse, on_error), annotator, path)


@dataclass
class _Layer:
    """A line of the header: ``kind`` is SP, RL or CH, and ``first`` is its first column."""

    kind: str
    name: str
    features: list[str]
    first: int
    label: str = ""

    @cached_property
    def plain(self) -> list[str]:
        """The features that hold values, and not references."""
        return [name for name in self.features if name and not re.search(r"^(ROLE|BT)_|\.", name)]

    def likely_label(self) -> str:
        """Return the feature whose name suggests a label, or else the first, if there is one."""
        endings = ("label", "value", "type", "")
        return next((f for end in endings for f in self.plain if f.lower().endswith(end)), "")


@dataclass
class _Annotation:
    """A span or a relation, with the cell of each feature as the file spells it."""

    layer: _Layer
    row: Row
    cells: list[str]
    end: int
    values: dict[str, str]


def parse_webanno(
    file: InputFile, encoding: str | None, wanted: Collection[str] | None = None
) -> Document:
    lines = file.lines(encoding)
    with errors_at(file.name):
        layers = _header(lines)
        text, rows = read_rows(lines, sum(len(layer.features) for layer in layers))
        chosen = _chosen(layers, wanted)
        spans, others, index = _annotations(rows, chosen)
        links = [link for a in (*spans, *others) for link in _links(a, index)]
    left_out = [layer for layer in layers if wanted is None and layer not in chosen]
    names = [a.name for a in left_out if any(row.cells[a.first] != "_" for row in rows)]
    if names:
        short = [name.rpartition(".")[2] for name in names]
        warn(f"Left out the WebAnno layers {short}; layers= chooses.")
    components = []
    for span in spans:
        label = span.values.pop(span.layer.label, span.layer.name.rpartition(".")[2])
        components.append(Component(span.row.start, span.end, label, attributes=span.values))
    labels = [a.values[LABEL] for a in others if a.layer.name == TEXT_LAYER and LABEL in a.values]
    document = Document(text, components, links, id=file.id, attributes=label_attribute(labels))
    stamps = [line.rstrip() for line in lines if line.startswith(SENTENCE_ID + STAMP_PREFIX)]
    if stamps and SENTENCE_ID + stamp_of(document) in stamps:
        return marked(document, False)
    return document


def _header(lines: list[str]) -> list[_Layer]:
    first = next((line for line in lines if line.strip()), "")
    if not first.startswith("#FORMAT=WebAnno TSV 3"):
        raise ValueError(f"expected '#FORMAT=WebAnno TSV 3.3' first, but found {first!r:.60}.")
    layers = []
    column = 0
    for line in lines:
        if found := re.fullmatch(r"#T_(SP|RL|CH)=([^|]+)\|?(.*)", line.rstrip()):
            layers.append(_Layer(found[1], found[2], found[3].rstrip("|").split("|"), column))
            column += len(layers[-1].features)
    return layers


def _chosen(layers: list[_Layer], wanted: Collection[str] | None) -> list[_Layer]:
    features = dict(name.partition("|")[::2] for name in wanted or ())
    chosen = []
    for layer in (layer for layer in layers if layer.kind != "CH"):
        name = layer.name if layer.name in features else layer.name.rpartition(".")[2]
        if name in features or (wanted is None and not _LINGUISTIC.match(layer.name)):
            layer.label = features.get(name) or layer.likely_label()
            if layer.label and layer.label not in layer.plain:
                raise ValueError(f"{name} has no feature {layer.label!r}, only {layer.plain}.")
            chosen.append(layer)
    # A file declares only the layers that it uses, so one with none of them may be right.
    if wanted and layers and not chosen:
        names = [layer.name for layer in layers]
        warn(f"A file has none of the layers {list(wanted)}, only {names}.")
    spans = {"BT_" + layer.name for layer in chosen}
    return [a for a in chosen if a.kind == "SP" or wanted or a.features[-1] in spans]


def _annotations(
    rows: list[Row], layers: list[_Layer]
) -> tuple[list[_Annotation], list[_Annotation], dict[object, int]]:
    """Return the spans, all else, and each span's index by its number and by layer and row."""
    spans: list[_Annotation] = []
    others: list[_Annotation] = []
    index: dict[object, int] = {}
    seen: dict[str, _Annotation] = {}
    for row in rows:
        for layer in layers:
            cells = row.cells[layer.first : layer.first + len(layer.features)]
            stacks = [[] if cell in ("_", "") else split_cell(cell, "|") for cell in cells]
            for level in range(max(map(len, stacks))):
                own = [stack[level] if level < len(stack) else "*" for stack in stacks]
                number = ""
                for i, name in enumerate(layer.features):
                    # In a slot's second column the number is that of the span referred to.
                    if (found := _NUMBERED.fullmatch(own[i])) and not _FILLER.match(name):
                        own[i], number = found.groups()
                if layer.kind == "SP" and number in seen:
                    seen[number].end = max(seen[number].end, row.end)
                    continue
                given = dict(zip(layer.features, own, strict=True))
                values = {f: unescape(given[f]) for f in layer.plain if given[f] not in _UNSET}
                annotation = _Annotation(layer, row, own, row.end, values)
                if number:
                    seen[number] = annotation
                if layer.kind == "SP" and layer.name != TEXT_LAYER:
                    for key in (number, (layer.name, row.id), id(annotation)):
                        index.setdefault(key, len(spans))
                    spans.append(annotation)
                else:
                    others.append(annotation)
    return spans, others, index


def _links(owner: _Annotation, index: dict[object, int]) -> Iterator[Link]:
    """Yield the link that a relation is, or those that a span's slots are."""

    def find(layer: str, row: str, number: str | None) -> int:
        key = number if number not in (None, "0") else (layer, row)
        if key not in index:
            raise ValueError(
                f"line {owner.row.line}: a link ends at {row}, where no span of {layer} starts. "
                "If that layer was left out, name it in layers=."
            )
        return index[key]

    def parts(reference: str) -> tuple[str, ...]:
        found = _REFERENCE.fullmatch(reference)
        if not found:
            raise ValueError(
                f"line {owner.row.line}: {reference!r:.40} is not a token such as 1-2."
            )
        return found.groups()

    features = owner.layer.features
    if owner.layer.kind == "RL":
        base = features[-1][len("BT_") :]
        row, source, target = parts(owner.cells[-1])
        label = owner.values.pop(owner.layer.label, UNNAMED_LINK)
        ends = find(base, row, source), find(base, owner.row.id, target)
        yield Link(*ends, label, attributes=owner.values)
    for i, filler in enumerate(features[1:]):
        if features[i].startswith("ROLE_") and id(owner) in index:
            roles, references = (split_cell(cell, ";") for cell in owner.cells[i : i + 2])
            for role, reference in zip(roles, references, strict=False):
                if reference not in _UNSET:
                    label = UNNAMED_LINK if role in _UNSET else unescape(role)
                    yield Link(index[id(owner)], find(filler, *parts(reference)[:2]), label)


def _settings_files(path: Path, project: Path) -> Iterator[InputFile]:
    if project.is_dir():
        for file in project.glob("exportedproject*.json"):
            yield InputFile(str(file), file.stem, file.read_bytes())
    elif is_collection(path):
        with listed(path) as listing:
            for name, read in listing.items():
                file = path / name
                if file.parent == project and _SETTINGS.fullmatch(file.name):
                    yield InputFile(str(file), file.stem, read())


def _unfinished(path: Path, project: Path) -> Iterator[tuple[str, str | None]]:
    """Yield the text and the user of each unfinished version. A curated one has no user."""
    for file in _settings_files(path, project):
        for place, settings in json_records(file, None):
            with errors_at(place):
                for text in get(settings, "source_documents", list, default=[]):
                    # Opening a text for curation fills it with what the annotators agree on.
                    if get(text, "state", str, default="") == "CURATION_IN_PROGRESS":
                        yield get(text, "name", str), None
                for work in get(settings, "annotation_documents", list, default=[]):
                    if get(work, "state", str, default="FINISHED") != "FINISHED":
                        yield get(work, "name", str), get(work, "user", str)
