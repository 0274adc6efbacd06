"""Reading the arggraph XML of the Argumentative Microtexts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element, tostring

from skarg._utils.warning import warn
from skarg.io._arggraph._xml import parse_xml
from skarg.io._shared._edges import Edge, resolve_edges
from skarg.io._shared._json import Json, filled
from skarg.io._shared._labels import check_labels
from skarg.io._shared._offsets import spans_of
from skarg.io._shared._reading import InputFile, StrPath, input_files, read_each
from skarg.io._shared._text import Spans
from skarg.structures import Component, Document

JOINING_LABEL = "add"
# Among the attributes of a note, the label that the type stands in for.
OWN_LABEL = "skarg:label"
_REQUIRED = {
    "edu": ("id",),
    "joint": ("id",),
    "adu": ("id", "type"),
    "edge": ("id", "src", "trg", "type"),
}
_SEGMENTATION = {("edu", "adu"), ("edu", "joint"), ("joint", "adu")}


def read_arggraph(
    path: StrPath, *, encoding: str | None = None, on_error: str = "raise"
) -> list[Document]:
    """Read argument graphs in the XML format of the Argumentative Microtexts.

    In this format, an ``edu`` is a piece of the text and an ``adu`` is an argument unit made
    of such pieces. Each ``adu`` becomes a component labelled with its type. One that is marked
    ``implicit``, or that has no ``edu``, becomes an implicit component.

    Edges other than ``seg`` become links. One that is aimed at an edge has ``target_link`` set. Its
    ``target`` is then that edge's target for ``add`` (a further premise), and that edge's source
    for ``und`` (an undercut).

    The text is that of the ``.txt`` file of the same name, or else the units joined by spaces.

    Parameters
    ----------
    path : str or path-like
        A file, or a folder or zip archive of ``.xml`` files.
    encoding : str, optional
        The files' encoding, in place of the one that they declare.
    on_error : {"raise", "skip"}, default="raise"
        Whether faulty files are an error, or are named in a warning while the others are read.

    Returns
    -------
    list of Document
        One for each file, in the order of their names. An ``id`` is the graph's own, after the
        names of any subfolders.
    """
    files = input_files(path, (".xml",), with_text=True)
    return check_labels(read_each(files, parse_arggraph, encoding, on_error), path)


def parse_arggraph(file: InputFile, encoding: str | None) -> Document:
    root, lines = parse_xml(file.content, file.name, encoding)
    if root.tag != "arggraph":
        raise ValueError(f"{file.name}, line {lines[root]}: expected <arggraph>, not <{root.tag}>.")
    places = {element: f"{file.name}, line {lines[element]}" for element in root}
    nodes = _index(root, places, file.name)
    parts, edges = _split_edges(nodes, places)
    edus = {id: node for id, node in nodes.items() if node.tag == "edu"}
    grounds = {
        id: [parts[part] if nodes[part].tag == "joint" else [part] for part in parts[id]]
        for id, node in nodes.items()
        if node.tag == "adu"
    }
    text, spans = _place(edus, grounds, nodes, file, encoding)
    components = [
        _component(nodes[id], groups, edus, spans, text, places) for id, groups in grounds.items()
    ]
    links = resolve_edges(edges, {id: i for i, id in enumerate(grounds)})
    cuts = [span for span in spans.values() if span[0] < span[1]]
    evident = set(edu_spans(text, components, []))
    kept = filled(
        edus=[] if evident.issuperset(cuts) else [list(span) for span in cuts],
        elements=[tostring(e, "unicode").strip() for e in root if e.tag not in _REQUIRED],
    )
    folder, slash, stem = file.id.rpartition("/")
    return Document(
        text,
        components,
        links,
        id=folder + slash + root.get("id", stem),
        attributes=_attributes(root, "id"),
        extras=filled(arggraph=kept),
    )


def edu_spans(text: str, components: Sequence[Component], more: Spans) -> Spans:
    """Cut the whole text at the ends of every component, and of the spans in ``more``."""
    spans = [span for c in components for span in spans_of(c)] + more
    cuts = sorted({0, len(text), *(min(cut, len(text)) for span in spans for cut in span)})
    trimmed = [
        (end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()))
        for start, end in pairwise(cuts)
    ]
    return [(start, end) for start, end in trimmed if start < end]


def _attributes(element: Element, *known: str) -> Json:
    return {name: value for name, value in element.items() if name not in (*known, OWN_LABEL)}


def _is_implicit(element: Element) -> bool:
    return element.get("implicit", "").lower() in ("true", "yes", "1")


def _words(element: Element) -> str:
    return "".join(element.itertext()).strip()


def _index(root: Element, places: dict[Element, str], file: str) -> dict[str, Element]:
    nodes: dict[str, Element] = {}
    for element in root:
        if element.tag not in _REQUIRED:
            if any(inner.tag in _REQUIRED for inner in element.iter()):
                raise ValueError(
                    f"{places[element]}: units and edges belong directly under <arggraph>, "
                    f"not in <{element.tag}>."
                )
            continue
        for name in _REQUIRED[element.tag]:
            if name not in element.attrib:
                raise ValueError(f"{places[element]}: <{element.tag}> has no {name!r} attribute.")
        if nodes.setdefault(element.attrib["id"], element) is not element:
            raise ValueError(f"{places[element]}: the id {element.get('id')!r} is used twice.")
        if element.tag in ("edu", "joint") or element.get("type") == "seg":
            for name in _attributes(element, *_REQUIRED[element.tag], "implicit"):
                warn(f"{file}: ignored {name!r} on <{element.tag}>.")
    return nodes


def _split_edges(
    nodes: dict[str, Element], places: dict[Element, str]
) -> tuple[dict[str, list[str]], list[Edge]]:
    """Return what grounds each joint and ADU, and the argumentative edges."""
    parts: dict[str, list[str]] = defaultdict(list)
    edges = []
    for id, edge in nodes.items():
        if edge.tag != "edge":
            continue
        source, target, label = (edge.attrib[name] for name in ("src", "trg", "type"))
        if label != "seg":
            more = _attributes(edge, *_REQUIRED["edge"])
            name = edge.get(OWN_LABEL, label)
            joins = label == JOINING_LABEL
            edges.append(Edge(places[edge], id, source, target, name, more, joins))
        elif tuple(nodes[end].tag for end in (source, target) if end in nodes) in _SEGMENTATION:
            parts[target].append(source)
        else:
            raise ValueError(
                f"{places[edge]}: a 'seg' edge runs from an edu to a joint or an adu, or from a "
                f"joint to an adu; this one runs from {source!r} to {target!r}."
            )
    return parts, edges


def _place(
    edus: dict[str, Element],
    grounds: dict[str, list[list[str]]],
    nodes: dict[str, Element],
    file: InputFile,
    encoding: str | None,
) -> tuple[str, dict[str, tuple[int, int]]]:
    """Return the text and each EDU's span in it, which is empty for an implicit one."""
    unspoken = {id for id, edu in edus.items() if _is_implicit(edu)}
    for id, groups in grounds.items():
        if _is_implicit(nodes[id]):
            unspoken.update(edu for group in groups for edu in group)
    words = ["" if id in unspoken else _words(edu) for id, edu in edus.items()]
    if file.text_file is not None:
        text = file.text_file.text(encoding)
        spans = _align(words, text)
        if len(spans) == len(words):
            return text, dict(zip(edus, spans, strict=True))
        warn(
            f"{file.text_file.name} lacks the unit {list(edus)[len(spans)]} of {file.name}, so "
            "the document's text is its units joined by spaces."
        )
    text = " ".join(filter(None, words))
    return text, dict(zip(edus, _align(words, text), strict=True))


def _align(units: list[str], text: str) -> Spans:
    """Return the spans of the units, however they are spaced, up to the first that is missing."""
    spans = []
    cursor = 0
    for unit in units:
        # Trying the next few characters first saves compiling a pattern.
        if (at := text.find(unit, cursor, cursor + len(unit) + 10)) >= 0:
            spans.append((at, at + len(unit)))
        elif found := re.compile(r"\s++".join(map(re.escape, unit.split()))).search(text, cursor):
            spans.append(found.span())
        else:
            break
        cursor = spans[-1][1]
    return spans


def _component(
    adu: Element,
    groups: list[list[str]],
    edus: dict[str, Element],
    spans: dict[str, tuple[int, int]],
    text: str,
    places: dict[Element, str],
) -> Component:
    members = [id for group in groups for id in group]
    common: Json = {
        "label": adu.get(OWN_LABEL, adu.attrib["type"]),
        "id": adu.attrib["id"],
        "attributes": _attributes(adu, *_REQUIRED["adu"], "implicit"),
    }
    pieces: Spans = []
    for group in groups:
        joined: Spans = []
        for start, end in sorted({spans[id] for id in group if spans[id][0] < spans[id][1]}):
            if joined and not text[joined[-1][1] : start].strip():
                start = joined.pop()[0]
            joined.append((start, end))
        pieces += joined
    pieces = sorted(set(pieces))
    if not pieces:
        position = spans[members[0]][0] if members else len(text)
        wording = " ".join(_words(edus[id]) for id in members) or _words(adu)
        return Component(position, position, implicit=wording, **common)
    if any(left[1] > right[0] for left, right in pairwise(pieces)):
        raise ValueError(f"{places[adu]}: {adu.get('id')!r} is grounded in the same edu twice.")
    if any(spans[id][0] == spans[id][1] and _words(edus[id]) for id in members):
        raise ValueError(f"{places[adu]}: {adu.get('id')!r} has both implicit and explicit edus.")
    return Component(pieces[0][0], pieces[-1][1], spans=pieces, **common)
