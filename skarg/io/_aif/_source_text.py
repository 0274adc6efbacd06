"""The source text of an AIF graph: xAIF's highlighted HTML, and finding propositions in it."""

import html
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, count, islice, takewhile

import numpy as np
from numpy.typing import NDArray

from skarg.io._shared._text import Spans

_IS_HTML = re.compile(r"<(?:span|br|p|div)[\s/>]", re.IGNORECASE)
_HAS_MARKUP = re.compile(
    r"</?(?:span|br|p|div|b|i|u|em|strong|a)(?:\s*/?>|\s+[\w-]+=)|&#?\w+;", re.I
)
_TAG = re.compile(r"<(/?)([A-Za-z][A-Za-z0-9]*+)((?:[\s/][^<>]*+)?)>")
_ID = re.compile(r"""\sid\s*=\s*["']?([^"'\s]+)""")
_HIGHLIGHTED = '<span class="highlighted"'
_MAX_TRIES = 100
_WINDOW = 8
_WEIGHTS = np.array([pow(1_000_003, i, 2**32) for i in range(_WINDOW)], dtype=np.uint32)


def from_html(markup: str) -> tuple[str, dict[str, Spans]]:
    """Return the plain text, and the spans that are highlighted under each id."""
    return _without_tags(markup) if _IS_HTML.search(markup) else (markup, {})


def plain(words: str) -> str:
    """Return a node's text without the HTML that editors leave in it."""
    return _without_tags(words)[0] if _HAS_MARKUP.search(words) else words


def _without_tags(markup: str) -> tuple[str, dict[str, Spans]]:
    pieces: list[str] = []
    highlights: dict[str, Spans] = defaultdict(list)
    opened: list[tuple[str | None, int]] = []
    length = cursor = 0
    for tag in _TAG.finditer(markup):
        closes = tag[1]
        name = tag[2].lower()
        before = html.unescape(markup[cursor : tag.start()])
        # A browser's editor opens a block, with none closed before it, for the second line.
        breaks = name == "br" or (name in ("p", "div") and (closes or before.strip()))
        pieces.append(before + "\n" * bool(breaks))
        length += len(pieces[-1])
        cursor = tag.end()
        if name == "span" and not closes:
            found = _ID.search(tag[3])
            opened.append((html.unescape(found[1]) if found else None, length))
        elif name == "span" and opened:
            id, start = opened.pop()
            if id is not None and start < length:
                highlights[id].append((start, length))
    return "".join(pieces) + html.unescape(markup[cursor:]), dict(highlights)


def from_text_file(content: str) -> str:
    """Return the text of a ``.txt`` file; AIFdb's may hold OVA's HTML, with ids long outdated."""
    return from_html(content)[0] if _HIGHLIGHTED in content else content


def to_text_file(text: str) -> str:
    """Return the content from which :func:`from_text_file` gives ``text``."""
    return (
        html.escape(text, quote=False) + _HIGHLIGHTED + "></span>" if _HIGHLIGHTED in text else text
    )


def to_html(text: str, highlights: dict[str, Spans]) -> str:
    """Return ``text`` as OVA shows it; a highlight that overlaps an earlier one is left out."""

    def escape(piece: str) -> str:
        return html.escape(piece, quote=False).replace("\n", "<br>")

    pieces = []
    cursor = 0
    spans = [(start, end, id) for id, spans in highlights.items() for start, end in spans]
    for start, end, id in sorted(spans, key=lambda span: span[:2]):
        if cursor <= start < end:
            opening = f'{_HIGHLIGHTED} id="node{html.escape(id)}">'
            pieces += [escape(text[cursor:start]), opening, escape(text[start:end]), "</span>"]
            cursor = end
    if not pieces and escape(text) == text:
        return text
    return "".join(pieces or ["<span></span>"]) + escape(text[cursor:])


class Finder:
    """Finds whole words in a text, whatever their case, spacing and punctuation."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._positions = array("q", compress(count(), map(str.isalnum, text)))
        self._letters = _letters(text)
        hashes = _window_hashes(self._letters)
        self._starts = hashes.argsort(kind="stable")
        self._hashes = hashes[self._starts]
        self._cursor = 0
        self._used: set[tuple[int, int]] = set()

    def find(self, words: str) -> tuple[int, int] | None:
        """Return the next unused span that holds ``words``, or else a used one."""
        words = words.strip()
        span = self._find(_letters(words))
        if span is None:
            return None
        start, end = span
        # Take in the quotes and stops around the words, as far as the text has them too.
        for character in reversed(list(takewhile(_is_mark, words))):
            if not self._text.endswith(character, 0, start):
                break
            start -= 1
        for character in reversed(list(takewhile(_is_mark, reversed(words)))):
            if not self._text.startswith(character, end):
                break
            end += 1
        return start, end

    def _find(self, wanted: str) -> tuple[int, int] | None:
        used = None
        for origin in dict.fromkeys([self._cursor, 0]) if wanted else ():
            for at in islice(self._occurrences(wanted, origin), _MAX_TRIES):
                span = self._positions[at], self._positions[at + len(wanted) - 1] + 1
                if any(self._splits_a_word(position) for position in span):
                    continue
                if span not in self._used:
                    self._used.add(span)
                    self._cursor = at + len(wanted)
                    return span
                used = span
        return used

    def _occurrences(self, wanted: str, origin: int) -> Iterator[int]:
        if len(wanted) < _WINDOW:
            while (at := self._letters.find(wanted, origin)) >= 0:
                yield at
                origin = at + 1
            return
        # Scanning the text for each proposition would be quadratic; look up its rarest window.
        hashes = _window_hashes(wanted)
        first = self._hashes.searchsorted(hashes)
        last = self._hashes.searchsorted(hashes, "right")
        shift = int((last - first).argmin())
        starts = self._starts[first[shift] : last[shift]]
        for start in starts[starts.searchsorted(origin + shift) :]:
            if self._letters.startswith(wanted, start - shift):
                yield int(start) - shift

    def _splits_a_word(self, position: int) -> bool:
        around = self._text[max(position - 1, 0) : position + 1]
        # Scripts that are written without spaces have no case.
        return len(around) == 2 and all(c.isdigit() or c.lower() != c.upper() for c in around)


def _window_hashes(letters: str) -> NDArray[np.uint32]:
    codes = np.frombuffer(letters.encode("utf-32-le"), dtype="<u4")
    if len(codes) < _WINDOW:
        return np.zeros(0, dtype=np.uint32)
    return np.convolve(codes, _WEIGHTS, mode="valid")


def _is_mark(character: str) -> bool:
    return not character.isalnum()


def _letters(text: str) -> str:
    # The dotted capital I is the one letter whose lower case is longer.
    return "".join(filter(str.isalnum, text)).replace("İ", "i").lower().replace("ς", "σ")
