"""What is particular to the OVA editor: the files of version 2, and version 3's layout."""

from skarg.io._shared._json import Json, filled, get

NodeId = str | int
_USUAL = {"visible": True, "timestamp": ""}
_UNSIGNED = {"firstname": "", "surname": "", "url": ""}
_COLUMN = 260  # pixels; OVA wraps a node's text at about 200
_ROW = 130


def from_ova2(top: Json) -> Json:
    """Return an OVA2 analysis as xAIF, and any other file as it is."""
    nodes = top.get("nodes")
    if not (isinstance(nodes, list) and nodes and isinstance(nodes[0], dict)):
        return top
    if "nodeID" in nodes[0] or "id" not in nodes[0]:
        return top
    ids = [get(node, "id", int, str) for node in nodes]
    pairs = [
        [get(get(edge, end, dict), "id", int, str) for end in ("from", "to")]
        for edge in get(top, "edges", list, default=[])
    ]
    graph: Json = {"nodes": [], "schemefulfillments": [], "participants": top.get("participants")}
    layout = []
    for id, node in zip(ids, nodes, strict=True):
        words = {key: node.pop(key, None) for key in ("text", "type")}
        graph["nodes"].append(
            {"nodeID": id} | words | filled(majorClaim=node.get("majorClaim") or None)
        )
        scheme = node.pop("scheme", None)
        if scheme not in (None, 0, "0", ""):
            graph["schemefulfillments"].append({"nodeID": id, "schemeID": scheme})
        layout.append({"nodeID": node.pop("id"), **node})
    # OVA leaves the edges of deleted nodes in its files, and does not show them.
    present = set(ids).issuperset
    graph["edges"] = [
        {"edgeID": i, "fromID": a, "toID": b} for i, (a, b) in enumerate(filter(present, pairs), 1)
    ]
    analysis = dict(get(top, "analysis", dict, default={}))
    text = analysis.pop("txt", None) or analysis.pop("plain_txt", None)
    return {"AIF": graph, "text": text, "OVA": {"nodes": layout}} | filled(analysis=analysis)


def kept_layout(section: Json) -> Json:
    """Return what :func:`layout` could not make again of an ``OVA`` section."""
    nodes = get(section, "nodes", list, default=[])
    own = [_unusual(n, _USUAL) for n in nodes if not get(n, "skarg", bool, default=False)]
    return filled(**_unusual(section, _UNSIGNED) | {"nodes": own, "edges": None})


def _unusual(record: Json, usual: Json) -> Json:
    return {key: value for key, value in record.items() if usual.get(key, ...) != value}


def layout(nodes: list[Json], edges: list[Json], kept: Json) -> Json:
    """Return the ``OVA`` section. Nodes keep their places; new ones form trees below them."""
    placed = {str(node.get("nodeID")): node for node in kept.get("nodes", [])}
    below: dict[NodeId, list[NodeId]] = {node["nodeID"]: [] for node in nodes}
    for edge in edges:
        below[edge["toID"]].append(edge["fromID"])
    sources = {edge["fromID"] for edge in edges}
    top = max(
        (n["y"] + _ROW for n in placed.values() if type(n.get("y")) in (int, float)), default=0
    )
    places: dict[NodeId, Json] = {}
    column = 0
    last = -1
    # Conclusions come off the stack first, so that a walk starts inside a circle only if it must.
    stack = [(id, 0) for id in sorted(below, key=sources.__contains__)[::-1]]
    while stack:
        id, depth = stack.pop()
        if id not in places:
            column += depth <= last
            last = depth
            places[id] = {"x": column * _COLUMN, "y": top + depth * _ROW, "skarg": True}
            stack += [(premise, depth + 1) for premise in reversed(below[id])]
    shown = {id: _USUAL | placed.get(str(id), places[id]) | {"nodeID": id} for id in below}
    lines = [
        {"fromID": a, "toID": b, "visible": shown[a]["visible"] and shown[b]["visible"]}
        for a, b in ((edge["fromID"], edge["toID"]) for edge in edges)
    ]
    return _UNSIGNED | kept | {"nodes": list(shown.values()), "edges": lines}
