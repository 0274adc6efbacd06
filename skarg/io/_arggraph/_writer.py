"""Writing arggraph XML."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from xml.sax.saxutils import escape

from skarg.io._arggraph._reader import JOINING_LABEL, OWN_LABEL, edu_spans, parse_arggraph
from skarg.io._arggraph._xml import OWN
from skarg.io._shared._json import Json, to_json
from skarg.io._shared._labels import node_type, warn_of_unclear_links
from skarg.io._shared._offsets import spans_of
from skarg.io._shared._reading import StrPath
from skarg.io._shared._writing import (
    Rendered,
    as_documents,
    fresh_ids,
    recall,
    text_file,
    unique_ids,
    write_each,
)
from skarg.structures import Document, Link

_NAME = r"[A-Za-z_][A-Za-z0-9_.-]*"
_RESERVED = {"id", "type", "src", "trg", "implicit", OWN_LABEL}
_OF_THE_GRAPH = {"stance": "pro|con|unclear", "topic_id": r"[A-Za-z0-9_.:-]+"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_arggraph(documents: Iterable[Document], path: StrPath) -> None:
    """Write each document as an arggraph ``.xml`` file, with its text in a ``.txt`` file.

    The format allows only a few types, to which :doc:`the manual </docs/reference/formats>` maps
    other labels. A unit is ``opp`` if an odd number of attacks lead from it to its main claim, and
    otherwise ``pro``. A file with at least one component meets the Microtexts' ``arggraph.dtd``.

    Parameters
    ----------
    documents : iterable of Document
        The documents to write. Each file is named by its document's ``id``.
    path : str or path-like
        A folder, which is made if need be, or an ``.xml`` file for a single document.
    """
    found = as_documents(documents)
    warn_of_unclear_links(found, "arggraph XML", "support", ("RA", "CA"))
    write_each(found, path, "arggraph XML", ".xml", _render, parse_arggraph)


def _render(document: Document, name: str) -> Rendered:
    if as_read := recall(document, parse_arggraph):
        content, text = as_read
        return content, text_file(document.text) if text is None else text
    taken = {link.id for link in document.links if link.id}
    adus = unique_ids([c.id for c in document.components], "a", _NAME, taken)
    in_use = set(adus)
    wanted = [None if link.id in in_use else link.id for link in document.links]
    edges = unique_ids(wanted, "c", _NAME, in_use)
    in_use.update(edges)
    own_name = (document.id or name).rpartition("/")[2]
    (graph,) = unique_ids([None if own_name in in_use else own_name], "graph", _NAME, in_use)
    body, segmentation = _segment(document, adus, in_use | {graph})
    for id, component, side in zip(adus, document.components, _sides(document), strict=True):
        body.append(_tag("adu", component.attributes, component.label, id=id, type=side) + "/>")
    body += segmentation
    for id, link in zip(edges, document.links, strict=True):
        target = adus[link.target] if link.target_link is None else edges[link.target_link]
        given = {"src": adus[link.source], "trg": target, "type": _edge_type(link, document)}
        body.append(_tag("edge", link.attributes, link.label, id=id, **given) + "/>")
    body += document.extras.get("arggraph", {}).get("elements", [])
    about = {k: str(v) for k, v in document.attributes.items() if k not in _RESERVED}
    known = {
        k: about.pop(k) for k, form in _OF_THE_GRAPH.items() if re.fullmatch(form, about.get(k, ""))
    }
    opening = _note(None, about | ({} if graph == own_name else {"id": own_name}))
    opening += _tag("arggraph", {}, None, id=graph, **known) + ">"
    lines = ["<?xml version='1.0' encoding='UTF-8'?>", opening, *(f"  {line}" for line in body)]
    return "\n".join([*lines, "</arggraph>\n"]).encode(), text_file(document.text)


def _edge_type(link: Link, document: Document) -> str:
    is_attack = node_type(link.label) == "CA"
    if link.target_link is None:
        return "reb" if is_attack else link.label if link.label in ("exa", JOINING_LABEL) else "sup"
    if link.target == document.links[link.target_link].target:
        return JOINING_LABEL
    return "und" if is_attack else "sup"


def _sides(document: Document) -> list[str]:
    """Return "pro" or "opp" for each component; a side changes along an attack."""
    sides = {
        i: c.label == "opp" for i, c in enumerate(document.components) if c.label in ("pro", "opp")
    }
    first = {link.source: link for link in reversed(document.links)}
    for start in range(len(document.components)):
        path = []
        i = start
        while i not in sides:
            sides[i] = document.components[i].attributes.get("Stance") == "Against"
            if i in first:
                path.append(first[i])
                i = first[i].target
        for link in reversed(path):
            sides[link.source] = sides[link.target] != (node_type(link.label) == "CA")
    return ["opp" if sides[i] else "pro" for i in range(len(document.components))]


def _escape(words: str) -> str:
    for character in _NOT_XML.findall(words):
        if not character.isspace():
            raise ValueError(f"XML cannot hold the character U+{ord(character):04X}.")
    return escape(_NOT_XML.sub(" ", words), {"\r": "&#13;"})


def _note(type: str | None, attributes: dict[str, str]) -> str:
    spelled = re.sub(
        "[>\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", to_json([type, attributes])
    )
    return f"<?{OWN} {spelled}?>" if attributes else ""


def _tag(tag: str, attributes: Json, label: str | None, **own: str) -> str:
    """Open an element with the attributes ``own``, which are names, after a note of the rest."""
    more = {key: str(value) for key, value in attributes.items() if key not in _RESERVED}
    if label is not None and label != own["type"]:
        more[OWN_LABEL] = label
    return _note(own.get("type"), more) + f"<{tag}" + "".join(f' {k}="{v}"' for k, v in own.items())


def _segment(document: Document, adus: list[str], taken: set[str]) -> tuple[list[str], list[str]]:
    """Return the ``edu`` and ``joint`` elements, and the edges that ground the ADUs in them."""
    kept = document.extras.get("arggraph", {}).get("edus", [])
    spans = edu_spans(document.text, document.components, kept)
    starts = [start for start, _ in spans]
    edus = [(start, 1, document.text[start:end], "") for start, end in spans]
    for adu, component in zip(adus, document.components, strict=True):
        if component.implicit is not None or not component.text.strip():
            edus.append((component.start, 0, component.implicit or "", adu))
    edus.sort(key=lambda edu: edu[:2])
    spoken = []
    elements = []
    grounding = []
    for id, (_, _, words, adu) in zip(fresh_ids("e", taken), edus, strict=False):
        note = _note(None, {"implicit": "true"} if adu else {})
        elements.append(f'{note}<edu id="{id}">{_escape(words)}</edu>')
        if adu:
            grounding.append((id, adu))
        else:
            spoken.append(id)
    joints = fresh_ids("j", taken)
    for adu, component in zip(adus, document.components, strict=True):
        for start, end in spans_of(component):
            members = spoken[bisect_left(starts, start) : bisect_left(starts, end)]
            if len(members) > 1:
                joint = next(joints)
                elements.append(f'<joint id="{joint}"/>')
                grounding += [(member, joint) for member in members]
                members = [joint]
            grounding += [(member, adu) for member in members]
    return elements, [
        f'<edge id="{id}" src="{source}" trg="{target}" type="seg"/>'
        for id, (source, target) in zip(fresh_ids("c", taken), grounding, strict=False)
    ]
