"""Writing a token a line, with BIO tags and link offsets."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from skarg._utils.parameters import check
from skarg.io._conll._reader import parse_conll
from skarg.io._conll._tags import STANCE, tag_body
from skarg.io._shared._json import to_json
from skarg.io._shared._offsets import token_spans
from skarg.io._shared._reading import InputFile, StrPath
from skarg.io._shared._text import split_lines
from skarg.io._shared._writing import write_each, write_together
from skarg.structures import Document

_ROWS = {
    "full": "{n}\t{token}\t{tag}",
    "eger": "{n}\t{token}\t_\t_\t{tag}",
    "bio": "{token}\t{tag}",
}


def write_conll(documents: Iterable[Document], path: StrPath, *, style: str = "full") -> None:
    """Write documents with a token and its tag on each line.

    Tokens are words and single other characters, cut wherever a component starts or ends. What the
    format cannot hold, such as a component that overlaps an earlier one, is named in a warning.

    Parameters
    ----------
    documents : iterable of Document
        The documents to write. A blank line follows each.
    path : str or path-like
        The file to write, or an existing folder, which gets a ``.conll`` file for each document.
    style : {"full", "eger", "bio"}, default="full"
        "full" has three columns (a number, the token, and a tag with the stance and the links) and
        comments that keep the id and the exact text. "eger" has the same tags in the five columns
        of Eger et al. (2017), with no comments. "bio" has only the token and a plain tag.
    """
    check("style", style, list(_ROWS))
    format = "CoNLL" if style == "full" else f"CoNLL in the style {style!r}"
    render = partial(_render, style=style)
    if Path(path).expanduser().is_dir():
        write_each(
            documents, path, format, ".conll", lambda d, _: (render(d).encode(), None), _only
        )
    else:
        write_together(documents, path, format, render, lambda file: parse_conll(file, "utf-8"))


def _only(file: InputFile, encoding: str) -> Document | None:
    return next(iter(parse_conll(file, encoding)), None)


def _tag_bodies(document: Document, style: str) -> list[tuple[int, int, str]]:
    """Return the span and the tag of each component that BIO can hold."""
    rank: dict[int, int] = {}
    free = 0
    for i, component in enumerate(document.components):
        if component.start >= free and document.text[component.start : component.end].strip():
            rank[i] = len(rank)
            free = component.end
    links = defaultdict(list)
    for link in document.links:
        if link.source in rank and link.target in rank and style != "bio":
            links[link.source].append((rank[link.target] - rank[link.source], link.label))
    bodies = []
    for i in rank:
        component = document.components[i]
        stance = component.attributes.get(STANCE)
        stance = stance if isinstance(stance, str) and style != "bio" else None
        bodies.append((component.start, component.end, tag_body(component.label, stance, links[i])))
    return bodies


def _render(document: Document, style: str) -> str:
    lines = []
    if style == "full":
        id = " ".join(split_lines(document.id or "")).strip()
        lines.append(f"# newdoc id = {id}" if id else "# newdoc")
        lines.append(f"# original_text = {to_json(document.text)}")
    bodies = _tag_bodies(document, style)
    tokens = token_spans(document.text, [cut for body in bodies for cut in body[:2]])
    tags = ["O"] * len(tokens)
    for start, end, body in bodies:
        first = bisect_left(tokens, (start,))
        last = bisect_left(tokens, (end,))
        tags[first:last] = [f"B-{body}"] + [f"I-{body}"] * (last - first - 1)
    for n, ((start, end), tag) in enumerate(zip(tokens, tags, strict=True), 1):
        lines.append(_ROWS[style].format(n=n, token=document.text[start:end], tag=tag))
    return "".join(line + "\n" for line in lines) + "\n"
