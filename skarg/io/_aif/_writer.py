"""Writing AIFdb's JSON and xAIF."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import count

from skarg._utils.parameters import check
from skarg.io._aif._ova import NodeId, layout
from skarg.io._aif._reader import NODE_KEYS, OWN, PROPOSITION, SCHEMES, parse_aif
from skarg.io._aif._source_text import to_html, to_text_file
from skarg.io._shared._json import Json, filled, to_json
from skarg.io._shared._labels import node_type, warn_of_unclear_links
from skarg.io._shared._offsets import spans_of
from skarg.io._shared._reading import StrPath
from skarg.io._shared._text import Spans
from skarg.io._shared._writing import (
    Rendered,
    as_documents,
    fresh_ids,
    recall,
    text_file,
    unique_ids,
    write_each,
)
from skarg.structures import Component, Document

_SESSION_ID = r"[0-9]+_\w+"
_XAIF_LISTS = ("schemefulfillments", "descriptorfulfillments", "participants", "locutions")


def write_aif(documents: Iterable[Document], path: StrPath, *, style: str = "auto") -> None:
    """Write each document as a ``.json`` file in the Argument Interchange Format (AIF).

    A link's label picks the type of its node: ``CA`` for labels such as ``attacks``, ``MA`` for
    ``rephrase``, ``PA`` for ``preference``, and ``RA`` for ``supports`` and the like. Any other
    label gives ``RA`` and a warning. Labels, offsets and probabilities go under a ``"skarg"`` key,
    from which :func:`read_aif` restores them.

    Parameters
    ----------
    documents : iterable of Document
        The documents to write. Each file is named by its document's ``id``.
    path : str or path-like
        A folder, which is made if need be, or a ``.json`` file for a single document.
    style : {"auto", "aifdb", "xaif"}, default="auto"
        Which spelling of AIF to write. xAIF, which the editor OVA3 opens, holds the text and a
        layout. AIFdb's JSON has the text in a ``.txt`` file beside it. "auto" writes an unchanged
        document from a UTF-8 file of AIF back byte for byte, a changed one from xAIF as xAIF, and
        any other as AIFdb's JSON.
    """
    check("style", style, ("auto", "aifdb", "xaif"))
    found = as_documents(documents)
    warn_of_unclear_links(found, "AIF", "inferences (RA)")
    write_each(found, path, "AIF", ".json", partial(_render, style=style), parse_aif)


def _render(document: Document, name: str, style: str) -> Rendered:
    if style == "auto" and (as_read := recall(document, parse_aif)):
        return as_read
    kept = document.extras.get("aif", {})
    others = kept.get("nodes", [])
    is_xaif = style == "xaif" or (style == "auto" and bool({"xaif", "highlights"} & kept.keys()))
    ids = _node_ids(document, kept, is_xaif)
    units = dict(zip(ids, document.components, strict=False))
    schemes, edges = _links(document, list(units), ids[len(units) :])
    nodes = [*(_unit(id, component) for id, component in units.items()), *schemes, *others]
    edges = _all_edges(edges, nodes, kept)
    graph = {"nodes": nodes, "edges": edges, "locutions": []} | kept.get("graph", {})
    own = {OWN: {"attributes": document.attributes}} if document.attributes else {}
    if not is_xaif:
        beside = text_file(to_text_file(document.text))
        return (to_json(graph | own, indent=1) + "\n").encode(), beside
    highlights: dict[str, Spans] = {}
    for id, start, end, quote in kept.get("highlights", []):
        if document.text[start:end] == quote:
            highlights.setdefault(id, []).append((start, end))
    highlights |= {str(id): spans_of(c) for id, c in units.items()}
    graph |= {key: [] for key in _XAIF_LISTS if key not in graph}
    top = {"AIF": graph, "text": to_html(document.text, highlights), **kept.get("xaif", {}), **own}
    top["OVA"] = layout(nodes, edges, top.get("OVA") or {})
    return (to_json(top, indent=1) + "\n").encode(), None


def _node_ids(document: Document, kept: Json, is_xaif: bool) -> Sequence[NodeId]:
    """Return an id for each component and then each link, all spelled alike in xAIF."""
    others = {node["nodeID"] for node in kept.get("nodes", [])}
    names = set(map(str, others))
    given = [c.id for c in document.components] + [link.id for link in document.links]
    wanted = [None if id in names else id for id in given]
    # A new id must not inherit the kept edges of a node that has since been removed.
    taken = names | {str(edge[end]) for edge in kept.get("edges", []) for end in ("fromID", "toID")}
    if not is_xaif:
        return unique_ids(wanted, "", r"[^\s\"'\0]+", taken)
    # The xaif package counts on from the highest id: an integer, or OVA3's "number_session".
    if any(re.fullmatch(_SESSION_ID, id) for id in (*taken, *filter(None, wanted))):
        return unique_ids(wanted, "", _SESSION_ID, taken, "_0")
    ids = unique_ids(wanted, "", "0|[1-9][0-9]{0,14}", taken)
    # For a unit with no highlight, OVA3 takes that of the node two below, if ids are numbers.
    highlighted = {int(id) + 2 for id in ids[: len(document.components)]}
    spare = count(max(map(int, [*ids, *filter(str.isdecimal, taken)]), default=0) + 3, 3)
    reach = 0
    for i, c in enumerate(document.components):
        if (c.start < reach or c.start == c.end) and int(ids[i]) in highlighted:
            if kept and ids[i] == c.id:  # What was kept may refer to it, so it cannot change.
                return ids
            ids[i] = str(next(spare))
        reach = max(reach, c.end)
    return ids if any(isinstance(id, str) for id in others) else list(map(int, ids))


def _unit(id: NodeId, component: Component) -> Json:
    attributes = {k: v for k, v in component.attributes.items() if k not in NODE_KEYS}
    own = filled(label=component.label, start=component.start, probability=component.probability)
    own |= filled(id=None if component.id == str(id) else component.id)
    wording = component.text
    if component.implicit is not None:
        own["implicit"] = True
    else:
        own |= {"spans": spans_of(component), "quote": wording}
        other = attributes.get(PROPOSITION)
        if wording and isinstance(other, str) and other.split() != wording.split():
            wording = attributes.pop(PROPOSITION)
    return {"nodeID": id, "text": wording, "type": "I", **attributes, OWN: own}


def _heads(document: Document) -> list[int]:
    """Return, for each link, the link whose scheme node it shares as a further premise."""
    heads = list(range(len(document.links)))
    premises = {(k, link.source) for k, link in enumerate(document.links)}
    joining = {}
    for k, link in enumerate(document.links):
        if link.target_link is not None:
            aimed = document.links[link.target_link]
            if link.target == aimed.target and link.label in (aimed.label, "add"):
                joining[k] = link.target_link
    for k, head in joining.items():
        while head in joining:
            head = joining[head]
        if (head, document.links[k].source) not in premises:
            premises.add((head, document.links[k].source))
            heads[k] = head
    return heads


def _links(
    document: Document, units: Sequence[NodeId], ids: Sequence[NodeId]
) -> tuple[list[Json], list[Json]]:
    heads = _heads(document)
    nodes: list[Json] = []
    edges: list[Json] = []
    further_premises: list[Json] = []
    for k, link in enumerate(document.links):
        own = filled(label=link.label, index=k, probability=link.probability)
        own |= filled(id=None if link.id == str(ids[k]) and heads[k] == k else link.id)
        premise = {"fromID": units[link.source], "toID": ids[heads[k]], OWN: own}
        if heads[k] != k:
            own |= filled(attributes=link.attributes)
            further_premises.append(premise)
            continue
        type = node_type(link.label) or "RA"
        text = link.attributes.get("text") or link.attributes.get("scheme") or SCHEMES[type][1]
        attributes = {k: v for k, v in link.attributes.items() if k not in NODE_KEYS}
        nodes.append({"nodeID": ids[k], "text": str(text), "type": type, **attributes})
        target = units[link.target] if link.target_link is None else ids[heads[link.target_link]]
        edges += [premise, {"fromID": ids[k], "toID": target}]
    return nodes, edges + further_premises


def _all_edges(edges: list[Json], nodes: list[Json], kept: Json) -> list[Json]:
    # Kept nodes may have numbers as ids, and an edge must spell an id as its node does.
    present = {str(node["nodeID"]): node["nodeID"] for node in nodes}
    others = [
        edge | {"fromID": present[str(edge["fromID"])], "toID": present[str(edge["toID"])]}
        for edge in kept.get("edges", [])
        if str(edge["fromID"]) in present and str(edge["toID"]) in present
    ]
    fields = {(source, target): more for source, target, more in kept.get("edge_fields", [])}
    given = [edge.get("edgeID") for edge in others]
    spell = str if any(isinstance(id, str) for id in [*given, *present.values()]) else int
    ids = map(spell, fresh_ids("", set(map(str, given))))
    for edge in edges:
        edge |= {"formEdgeID": None, **fields.get((str(edge["fromID"]), str(edge["toID"])), {})}
    return [{"edgeID": next(ids)} | edge for edge in edges] + others
