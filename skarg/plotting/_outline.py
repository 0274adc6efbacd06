"""An argument graph as an outline: each component under the one that it supports or attacks."""

from collections import defaultdict
from typing import NamedTuple

from skarg.structures import Document, Link

# Below this depth there would be no room for the words, so a chain starts again at the margin.
_MAX_DEPTH = 5


class Entry(NamedTuple):
    """A component, the link that puts it under its parent, and its other outgoing links."""

    component: int
    depth: int
    link: Link | None
    others: list[Link]


def outline(document: Document) -> tuple[list[Entry], list[int]]:
    """Return the linked components in the outline's order, and then those with no link."""
    outgoing, children = defaultdict(list), defaultdict(list)
    for link in document.links:
        outgoing[link.source].append(link)
    parents = {i: max(links, key=lambda k: k.probability or 0) for i, links in outgoing.items()}
    for source in sorted(parents):
        children[parents[source].target].append(source)
    linked = sorted({end for link in document.links for end in (link.source, link.target)})
    entries: dict[int, Entry] = {}
    # What no root reaches is in a cycle, or hangs from one.
    for start in sorted(linked, key=parents.__contains__):
        seen = set()
        while start not in entries and start in parents and start not in seen:
            seen.add(start)
            start = parents[start].target
        waiting, later = [(start, 0)], list[int]()
        while waiting or later:
            i, depth = waiting.pop() if waiting else (later.pop(0), 0)
            if depth > _MAX_DEPTH:
                later.append(i)
            elif i not in entries:
                up = parents[i] if depth else None
                entries[i] = Entry(i, depth, up, [k for k in outgoing[i] if k is not up])
                waiting += [(child, depth + 1) for child in reversed(children[i])]
    return list(entries.values()), [i for i in range(len(document.components)) if i not in entries]
