"""The two halves of a document in the HTML report: the highlighted text, and the map."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from skarg.io import node_type
from skarg.plotting._outline import outline
from skarg.plotting._page import escape
from skarg.structures import Component, Document, Fragment, Link

Explanations = Sequence[Sequence[Fragment]]


def text_html(document: Document, styles: Mapping[str, str]) -> str:
    """Return the text, cut wherever a component starts or ends, since components may overlap."""
    parts = document.components
    opening, closing = defaultdict(list), defaultdict(list)
    for i, part in enumerate(parts):
        for start, end in part.spans or [(part.start, part.end)]:
            if start < end:
                opening[start].append(i)
                closing[end].append(i)
    pieces: list[str] = []
    covering: set[int] = set()
    for start, end in pairwise(sorted({0, len(document.text), *opening, *closing})):
        covering = covering.difference(closing[start]).union(opening[start])
        piece = escape(document.text[start:end])
        if covering:
            inner_first = sorted(covering, key=lambda i: (parts[i].end - parts[i].start, i))
            inner = parts[inner_first[0]]
            numbers = ",".join(str(i + 1) for i in opening[start] if parts[i].start == start)
            badge = f' data-n="{numbers}" tabindex="0"' if numbers else ""
            piece = (
                f'<mark class="{styles[inner.label]}" title="{escape(inner.label)}" '
                f'data-c="{" ".join(map(str, inner_first))}"{badge}>{piece}</mark>'
            )
        pieces.append(piece)
    return "".join(pieces)


def map_html(document: Document, fragments: Explanations, styles: Mapping[str, str]) -> str:
    """Return nested lists of cards."""
    if not document.components:
        return '<p class="note">No argument was found in this text.</p>'

    def card(i: int, link: Link | None = None, others: Sequence[Link] = ()) -> str:
        part = document.components[i]
        relations = "".join(_relation(k, document) for k in [link, *others] if k is not None)
        known = "".join(
            f'<bdi class="attribute">{escape(name)}: {escape(value)}</bdi>'
            for name, value in part.attributes.items()
        )
        if part.implicit is not None:
            known += '<span class="odds">implicit</span>'
        return (
            f'<div class="card {styles[part.label]}" data-c="{i}" tabindex="0"><div class="head">'
            f'<span class="number">{i + 1}</span><bdi class="label">{escape(part.label)}</bdi>'
            f'{_odds(part.probability)}{known}<span class="relations">{relations}</span></div>'
            f'<p dir="auto">{_words(part, fragments[i])}</p>{_reasons(part, fragments[i])}</div>'
        )

    entries, alone = outline(document)
    pieces = ['<ul class="tree">']
    for entry, following in zip(entries, [*(each.depth for each in entries[1:]), 0], strict=False):
        kind = f' class="{_kind(entry.link)}"' if entry.link else ""
        pieces.append(f"<li{kind}>{card(entry.component, entry.link, entry.others)}")
        deeper = following > entry.depth
        pieces.append("<ul>" if deeper else "</li>" + "</ul></li>" * (entry.depth - following))
    pieces.append("</ul>")
    if alone and entries:
        pieces.append("<h3>Not linked</h3>")
    return "".join([*pieces, *map(card, alone)])


def _kind(link: Link) -> str:
    return {"RA": "support", "CA": "attack"}.get(node_type(link.label) or "", "other")


def _odds(probability: float | None) -> str:
    if probability is None:
        return ""
    return f'<span class="odds" title="The model’s probability">{probability:.0%}</span>'


def _relation(link: Link, document: Document) -> str:
    aim = f"#{link.target + 1}"
    if link.target_link is not None:
        other = document.links[link.target_link]
        aim = f"the link #{other.source + 1} → #{other.target + 1}"
    return (
        f'<button class="relation {_kind(link)}" data-to="{link.target}">'
        f"<bdi>{escape(link.label)}</bdi> {aim}{_odds(link.probability)}</button>"
    )


def _words(part: Component, fragments: Sequence[Fragment]) -> str:
    """Return the component's text, with the fragment that speaks most for its label marked."""
    best = max(fragments, key=lambda fragment: fragment.weight, default=None)
    if best is None or best.weight <= 0 or best.span[0] < 0:
        return escape(part.text)
    (start, end), text = best.span, part.text
    return f"{escape(text[:start])}<u>{escape(text[start:end])}</u>{escape(text[end:])}"


def _reasons(part: Component, fragments: Sequence[Fragment]) -> str:
    if not fragments:
        return ""
    largest = max(abs(fragment.weight) for fragment in fragments) or 1.0
    rows = "".join(
        f'<li class="{"against" if fragment.weight < 0 else "for"}"><span class="weight" '
        f'style="--share:{abs(fragment.weight) / largest:.0%}">{fragment.weight:+.2f}</span>'
        f'<span><q dir="auto">{escape(fragment.text)}</q><code>{escape(fragment)}</code>'
        "</span></li>"
        for fragment in fragments
    )
    return (
        '<div class="reasons"><h4>Tree fragments for (+) and against (−) '
        f"“<bdi>{escape(part.label)}</bdi>”</h4><ol>{rows}</ol></div>"
    )
