"""The summary of many comments, as one offline page."""

import os
from collections import Counter
from collections.abc import Iterator
from textwrap import shorten
from typing import TYPE_CHECKING, Any

from skarg._utils.files import write_atomically
from skarg._utils.wording import count
from skarg.io import single_file
from skarg.plotting._page import escape, page
from skarg.plotting._summary_index import NAMES, SIDES, UNSURE, Index, Reason

if TYPE_CHECKING:
    from skarg.discussions import Summary

_HEADINGS = {"for": "Reasons for", "against": "Reasons against", "neither": "Other points"}
_QUOTES = {
    "reason": ("In other words", 3),
    "evidence": ("Offered in support", 2),
    "objection": ("Objections", 2),
}
_LISTED = 5
_LEAST_CERTAIN = "The least certain sides"


def write_summary(summary: "Summary", path: str | os.PathLike[str]) -> None:
    """Write a page that tells who is for, who is against, and why.

    The page is one file that loads nothing else. Every number on it opens the comments behind it,
    and readers can search the comments. It holds the full text and the id of every comment, and
    the columns in ``summary.by``, but no other column of the input. Remove personal details from
    the texts before you publish it.

    Parameters
    ----------
    summary : skarg.discussions.Summary
        From :func:`skarg.discussions.summarize`.
    path : str or path-like
        The file to write.

    See Also
    --------
    skarg.discussions.Summary.write : Write the result for a spreadsheet or a program.
    write_html : Show the arguments within each text.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skarg.discussions import summarize
    >>> summary = summarize(["Trams cut air pollution."], "The town should build a tram")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_summary(summary, pathlib.Path(folder, "report.html"))
    """
    write_atomically(single_file(path), format_summary_html(summary).encode())


def format_summary_html(summary: "Summary") -> str:
    """Return the page."""
    index = Index(summary)
    sections = [
        ("Where people stand", _split(index)),
        ("The reasons at a glance", _bars(index)),
        *((f"By {by['name']}", _breakdown(index, by)) for by in index.by),
        *((_HEADINGS[side], "".join(_cards(index, side))) for side in SIDES),
        ("Replies", _threads(index)),
        ("Campaign letters", _letters(index)),
        ("What matched no reason", _unmatched(index)),
        ("How far to trust this", _trust(index)),
    ]
    shown = list(enumerate((escape(title), body) for title, body in sections if body))
    links = "".join(f'<a href="#s{n}">{title}</a>' for n, (title, _) in shown[1:])
    main = "\n".join(f'<section id="s{n}"><h2>{t}</h2>{body}</section>' for n, (t, body) in shown)
    body = (
        '<header><p class="note">Summary of comments on</p>'
        f'<h1 dir="auto">{escape(summary.topic)}</h1></header>\n'
        f'<nav aria-label="Contents">{links}'
        f'<a href="#comments" id="find">Search the comments</a></nav>\n'
        f'<main>{main}\n{_browser(index)}</main>\n<script type="application/json" id="data">'
        f"{index.to_json()}</script>"
    )
    return page("_summary", f"Summary: {summary.topic}", body)


def _stack(sizes: list[int]) -> str:
    parts = (
        f'<i class="{s}" style="flex:{n}"></i>' for s, n in zip(SIDES, sizes, strict=True) if n
    )
    return f'<div class="split" aria-hidden="true">{"".join(parts)}</div>'


def _split(index: Index) -> str:
    sizes = [len(index.of[side]) for side in SIDES]
    shares = "".join(
        f'<p class="{side}">'
        + index.link(index.of[side], NAMES[side], f"<b>{n / max(sum(sizes), 1):.0%}</b> ")
        + f"{NAMES[side]}: {index.link(index.of[side], NAMES[side], count(n, 'comment'))}</p>"
        for side, n in zip(SIDES, sizes, strict=True)
    )
    aside = [
        index.link(rows, title, f"{len(rows):,} {words}")
        for rows, title, words in [
            (index.copies, "Further copies", "repeating another comment"),
            (index.of["off-topic"], NAMES["off-topic"], "off the topic"),
            (index.of["not English"], NAMES["not English"], "not in English"),
            (index.of["empty"], NAMES["empty"], "empty or with no answer"),
        ]
        if rows
    ]
    rows = range(len(index.text))
    counted = sorted(row for side in SIDES for row in index.of[side])
    text = f"The shares are of {index.link(counted, 'Counted', count(len(counted), 'comment'))}"
    if aside:
        text += f", out of {index.link(rows, 'Every row')} received. Set aside: {', '.join(aside)}"
    else:
        text += ". None was empty, a copy or off the topic"
    if index.copies:
        every = {side: [row for row in rows if index.stance[row] == side] for side in SIDES[:2]}
        both = (f"{index.link(e, f'{NAMES[s]}, with copies')} {s}" for s, e in every.items())
        text += f". With every copy counted, there are {' and '.join(both)}"
    if 2 * (sizes[0] + sizes[1]) < sum(sizes) + len(index.of["off-topic"]):
        text += ". <b>Most comments take no clear side on this topic</b>, so the split says little"
    elif abs(sizes[0] - sizes[1]) < len(index.unsure):
        unsure = index.link(index.unsure, _LEAST_CERTAIN, count(len(index.unsure), "comment"))
        text += f". <b>The lead is not certain</b>, since the side of {unsure} is in doubt"
    return (
        f'{_stack(sizes)}<div class="shares">{shares}</div><p>{text}.</p>'
        '<p class="note">A computer sorted these comments, so <b>all counts are estimates</b>. '
        "They describe those who wrote in, not the public as a whole. "
        '<span class="screen">Choose any number or quote to read the comments behind it.</span></p>'
    )


def _bars(index: Index) -> str:
    if not index.reasons:
        return "<p>No reason recurs in these comments.</p>"
    longest, columns = max(1, *(len(each.items["reason"]) for each in index.reasons)), []
    for side in SIDES:
        bars = "".join(
            f'<li><a href="#r{each.number}" dir="auto">{escape(each.text)}</a><div class="bar">'
            f'<i style="width:{0.85 * len(each.items["reason"]) / longest:.1%}"></i>'
            f"{index.link(each.items['reason'], each.title)}</div></li>"
            for each in index.reasons
            if each.side == side
        )
        rest = index.unmatched[side]
        link = index.link(rest, f"{NAMES[side]}: no listed reason", count(len(rest), "comment"))
        note = f"Something else, or no reason: {link}." if bars else "No reason recurs."
        source = ", from comments with no clear side" if side == "neither" else ""
        if bars or side != "neither":
            columns.append(
                f'<div class="{side}"><h3>{_HEADINGS[side]}{source}</h3>'
                f'<ol>{bars}</ol><p class="note">{note}</p></div>'
            )
    return (
        '<p class="note">A bar counts the comments that make a similar point. A comment counts '
        "once for each reason that it gives. The claims are the writers’ own, and are not "
        f'checked.</p><div class="sides">{"".join(columns)}</div>'
    )


def _cards(index: Index, side: str) -> Iterator[str]:
    for reason in (each for each in index.reasons if each.side == side):
        given, heading = reason.items["reason"], escape(reason.text)
        if reason.source:
            heading = index.link([reason.source], reason.title, f"“{heading}”")
        facts = [index.link(given, reason.title, count(len(given), "comment"))]
        for by in index.by:
            groups = sorted(index.grouped(reason.rows, by).items(), key=lambda e: -len(e[1]))
            facts += [
                f"<bdi>{escape(value)}</bdi> {index.link(items, f'{reason.title} ({value})')}"
                for value, items in groups[:_LISTED]
            ]
        yield (
            f'<article id="r{reason.number}" class="{side}" tabindex="-1"><h3 dir="auto">{heading}'
            f'</h3><p class="note"><span class="tag">{reason.name}</span> · {" · ".join(facts)}</p>'
            f"{''.join(_quotes(index, reason))}</article>"
        )


def _quotes(index: Index, reason: Reason) -> Iterator[str]:
    seen = {reason.text.casefold(), index.words(reason.source).casefold() if reason.source else ""}
    for role, (heading, limit) in _QUOTES.items():
        quotes: list[str] = []
        for item in (items := reason.items[role]):
            if len(quotes) < limit and (words := index.words(item).casefold()) not in seen:
                seen.add(words)
                quotes.append(index.quote(item))
        if quotes:
            link = index.link(items, f"{heading}: {reason.title}", count(len(items), "comment"))
            total = "" if role == "reason" else f" <span>{link}</span>"
            yield f'<div class="{role}"><h4>{heading}{total}</h4>{"".join(quotes)}</div>'


def _breakdown(index: Index, by: dict[str, Any]) -> str:
    counted = (row for row, stance in enumerate(index.stance) if stance in SIDES)
    given = [(each, index.grouped(each.rows, by)) for each in index.reasons]
    lines = []
    for value, rows in index.grouped(counted, by).items():
        title = f"{by['name']}: {value}"
        split = [[row for row in rows if index.stance[row] == side] for side in SIDES]
        numbers = "".join(
            f"<td>{index.link(own, f'{NAMES[side]}; {title}')} "
            f'<span class="note extra">({len(own) / len(rows):.0%})</span></td>'
            for side, own in zip(SIDES, split, strict=True)
        )
        top = max(given, key=lambda pair: len(pair[1].get(value, ())), default=None)
        most = ""
        if top and len(items := top[1].get(value, [])) > 1:
            link = index.link(items, f"{top[0].title} ({value})")
            most = f"<bdi>{escape(shorten(top[0].text, 70, placeholder=' …'))}</bdi> ({link})"
        lines.append(
            f'<tr><th scope="row" dir="auto">{escape(value)}</th><td>{index.link(rows, title)}</td>'
            f'{numbers}<td class="extra">{_stack(list(map(len, split)))}</td>'
            f'<td class="extra note">{most}</td></tr>'
        )
    head = "".join(f"<th>{n}</th>" for n in (escape(by["name"]), "All", *map(NAMES.get, SIDES)))
    note = "In a small group, a few misread comments change the picture."
    if index.copies:
        note += " A campaign letter counts once in each group that sent it."
    return (
        f'<div class="wide"><table><thead><tr>{head}<th class="extra">Split</th><th class="extra">'
        f"Commonest reason</th></tr></thead><tbody>{''.join(lines)}</tbody></table></div>"
        f'<p class="note">{note}</p>'
    )


def _threads(index: Index) -> str:
    words = {
        "supports": "in support",
        "attacks": "in opposition",
        "neither": "neither",
        "unknown": "to a post that is not in the file",
    }

    def tally(rows: list[int], title: str) -> str:
        groups = ((w, [r for r in rows if index.relation[r] == k]) for k, w in words.items())
        return ", ".join(index.link(g, f"{title}: {w}", f"{len(g):,} {w}") for w, g in groups if g)

    replies = [row for row, relation in enumerate(index.relation) if relation]
    if not replies:
        return ""
    posts = "".join(
        f'<article class="{index.stance[post]}">{index.quote(post)}<p class="note">Replies: '
        + tally([r for r in replies if index.parent[r] == post], f"Replies to {index.id[post]}")
        + "</p></article>"
        for post, _ in Counter(p for p in index.parent if p >= 0).most_common(2 * _LISTED)
    )
    return f"<p>Replies: {tally(replies, 'Replies')}. The most answered posts:</p>{posts}"


def _letters(index: Index) -> str:
    sizes = Counter(index.original[row] for row in index.copies)
    letters = "".join(
        f'<article class="{index.stance[first]}"><p class="note"><span class="tag">'
        f"{NAMES[index.stance[first]]}</span> · "
        + index.link(
            [row for row, original in enumerate(index.original) if original == first],
            f"Copies of comment {index.id[first]}",
            f"sent {n + 1:,} times",
        )
        + f"</p>{index.quote(first)}</article>"
        for first, n in sizes.most_common(_LISTED)
    )
    link = index.link(sizes, "Comments sent more than once", count(len(sizes), "text"))
    intro = f"<p>{link} came more than once, word for word or nearly. Each counts as one.</p>"
    return intro + letters if sizes else ""


def _unmatched(index: Index) -> str:
    parts = []
    for side, rows in index.unmatched.items():
        link = index.link(rows, f"{NAMES[side]}: no listed reason", count(len(rows), "comment"))
        # Those of middling length say something, and can be read at a glance.
        middling = sorted(rows, key=lambda row: abs(len(index.text[row]) - 160))
        samples = "".join(map(index.quote, middling[:2]))
        if rows:
            heading = f"<h4>{NAMES[side]} <span>{link}</span></h4>"
            parts.append(f'<div class="{side}">{heading}{samples}</div>')
    intro = "<p>A point that only one person makes may still matter. Some examples follow.</p>"
    return intro + "".join(parts) if parts else ""


def _trust(index: Index) -> str:
    sure, unsure = index.sureness, index.unsure
    points = [
        "<b>Reasons.</b> Sentences are grouped by similar meaning, and the match is loose in "
        f"{index.link(index.loose, 'The loosest matches', count(len(index.loose), 'comment'))}. "
        "A group may also miss some, so trust the order of the bars more than their counts.",
        "<b>Support and objections</b> are the least certain part. Objections are a "
        "selection, and need not answer the reason directly.",
        "<b>Quotes</b> are word for word. Read a comment whole before you cite it.",
    ]
    if sure:
        points.insert(
            0,
            f"<b>Sides.</b> The model is on average {min(0.99, sum(sure.values()) / len(sure)):.0%}"
            f" sure of the sides that it gave, and less than {UNSURE:.0%} sure of "
            f"{index.link(unsure, _LEAST_CERTAIN, count(len(unsure), 'comment'))}. "
            "In tests on forum posts, skarg’s own model was wrong about one in four. Irony, and "
            "quoting the other side, can mislead it. Do not read a narrow lead as a majority.",
        )
    return f'<ul class="list">{"".join(f"<li>{point}</li>" for point in points)}</ul>'


def _browser(index: Index) -> str:
    stances: dict[Any, str] = {name: NAMES[name] for name in NAMES if index.of[name]}
    menus = [("stance", "Stance", stances)]
    menus += [
        (f"by{i}", by["name"], dict(enumerate(by["values"]))) for i, by in enumerate(index.by)
    ]
    filters = "".join(
        f'<label>{escape(name)}<select id="{id}"><option value="">Any</option>'
        + "".join(f'<option value="{k}">{escape(value)}</option>' for k, value in options.items())
        + "</select></label>"
        for id, name, options in menus
    )
    return (
        '<section id="comments"><h2 id="title" tabindex="-1" dir="auto">All comments</h2><p>'
        '<button id="back" hidden>← Back</button> <button id="all" hidden>All comments</button></p>'
        f'<form id="filters" role="search"><label>Search<input id="search" type="search"></label>'
        f'{filters}</form><p id="total" role="status"></p><noscript>Reading and searching the '
        'comments needs JavaScript.</noscript><ol id="found"></ol>'
        '<button id="more" hidden></button></section>'
    )
