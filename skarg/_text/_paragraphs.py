"""Lines to paragraphs: hard wrapping, page breaks, bullets and words broken at a line's end."""

import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import regex

from skarg._text._lexicon import is_compound, is_word
from skarg._text._rewriting import Edit, Rewritten, Span, over, trim

BREAK = "\n\n"
# A line that ends in one of these is unfinished.
_DANGLING = re.compile(
    "a|an|and|are|as|at|by|for|from|in|is|of|on|or|than|that|the|to|was|were|with"
)
_DOTS = "*•‣◦⁃∙·●○▪▫■□◆►▸➢➤✓"
_BULLET = re.compile(
    rf"[{_DOTS}]++\s*+(?=\S)|(?:-++|\+|o(?=\t)|\(?(?:\d{{1,2}}|[a-z])[.)])\s++(?=\S)"
)
# "v. Smith" and "- 5 degrees" would lose their sense.
_MARKER = re.compile(rf"(?![a-z]\. |[-+] \d)(?:{_BULLET.pattern})(?:\[[ x]\] (?=\S))?")
_LINE = re.compile(r"[^\n]+")
_PAGE_BREAK = re.compile(r"(?<!\s)(?:\s*\n *\d{1,4}(?=\s))?[^\S\f]*+\f\s*+(?:\d{1,4} *\n\s*+)?")
_BROKEN_AT_BLANK_LINE = regex.compile(r"(?<=\p{Ll}[-\xad])\n\n++(?=\p{Ll})")
_HYPHEN = regex.compile(r"[-\xad](?<=\w.)(?:[ \t]*+\n[ \t]*+| )(?=\w)")
_IDLE_SOFT_HYPHEN = regex.compile(r"\xad(?!(?<=\w.)[ \t]*+\n[ \t]*+\w|(?<=\p{Ll}.)\n++\p{Ll})")
_LEFT, _RIGHT = regex.compile(r"(?r)-?\p{L}*"), regex.compile(r"\p{L}*-?")
_SPELLING = re.compile(r"\b(?=(\w++(?:-\w++)?))")
_SPACES = re.compile(r"\s\s+|[^\S ]")
_MIN_WRAP, _MAX_WRAP = 30, 130


def join_lines(text: Rewritten) -> None:
    """Leave paragraphs with ``BREAK`` between them, and words with one space between them."""
    if "\f" in text.text:
        text.replace(_PAGE_BREAK, _page_break)
        text.replace(re.compile("\f"), "\n")
    text.replace(_IDLE_SOFT_HYPHEN, "")
    if BREAK in text.text:
        text.replace(_BROKEN_AT_BLANK_LINE, "\n")
    text.edit(_gaps(text.text))
    spellings = cache(lambda: set(_SPELLING.findall(text.text.lower())))
    text.replace(_HYPHEN, lambda match: _hyphen(match, spellings()))
    text.replace(_SPACES, lambda spaces: BREAK if spaces[0] == BREAK else " ")


def _page_break(match: re.Match[str]) -> str:
    """Return a line end, or a space where a page ends within a line."""
    before = match.string[max(match.start() - 5, 0) : match.start()]
    if _is_closed(before) and not match.string[match.end() : match.end() + 1].islower():
        return BREAK if BREAK in match[0] else "\n"
    return "\n" if "\n" in match[0] or before.endswith(("-", "\xad")) else " "


def _gaps(text: str) -> Iterator[Edit]:
    done = 0
    for start, end in _paragraphs(text):
        yield done, start, BREAK if done else ""
        if marker := _MARKER.match(text, start, end):
            yield over(marker, "")
        done = end
    yield done, len(text), ""


def _hyphen(match: Any, spellings: set[str]) -> str:
    """Return what joins the two sides of a hyphen that a line end or a space follows."""
    text, (start, end) = match.string, match.span()
    before = _LEFT.match(text, max(start - 40, 0), start)[0]
    after = _RIGHT.match(text, end, end + 40)[0]
    left, right = before.lstrip("-").lower(), after.rstrip("-").lower()
    if match[0][0] == "\xad":
        return ""
    same_case = after.islower() != (len(left) > 1 and before.isupper()) and not after.istitle()
    is_whole = bool(left and right) and same_case and is_word(left + right)
    if "\n" not in match[0]:  # Some programs join the lines, and leave "chil- dren".
        return "" if is_whole and not is_word(right) else match[0]
    if after in ("and", "or", "to") and not is_whole:
        return "- "
    # How the text spells the word elsewhere is the best evidence.
    hyphened, joined = f"{left}-{right}" in spellings, left + right in spellings
    if left and right and hyphened != joined:
        return "-" if hyphened else ""
    in_chain = "-" in before + after and is_word(left) and is_word(right)
    return "-" if not (left and right and same_case) or in_chain or is_compound(left, right) else ""


def _paragraphs(text: str) -> Iterator[Span]:
    """Yield the stretches that no sentence crosses: lines, with wrapped ones joined."""
    for spans in _runs_of_lines(text):
        lines = [text[start:end] for start, end in spans]
        full, first, is_wrapped = _full_length(lines), 0, False
        for i, (line, following) in enumerate(pairwise(lines)):
            listed = bool(_BULLET.match(lines[first]))
            indented = _indent(text, spans[i + 1][0]) > _indent(text, spans[i][0]) + 1
            opens = indented and not listed and _is_closed(line) and not following[0].islower()
            # In a paragraph that is surely wrapped, removed marks may have left a line short.
            short = is_wrapped and line[-1].islower() and not _BULLET.match(following)
            hangs = listed and _indent(text, spans[i + 1][0]) > _indent(text, spans[first][0]) + 1
            hangs = hangs and not _BULLET.match(following)
            if opens or not (hangs or short or _wraps(line, following, full, listed)):
                yield spans[first][0], spans[i][1]
                first, is_wrapped = i + 1, False
            elif following[0].islower() and len(line) >= _MIN_WRAP and not listed:
                is_wrapped = full < math.inf
        yield spans[first][0], spans[-1][1]


def _runs_of_lines(text: str) -> Iterator[list[Span]]:
    run: list[Span] = []
    for match in _LINE.finditer(text):
        start, end = trim(text, *match.span())
        if start == end:
            continue
        if run and text[run[-1][1] : start].strip(" \t") != "\n":
            yield run
            run = []
        run.append((start, end))
    if run:
        yield run


def _indent(text: str, start: int) -> int:
    lead = text[max(start - 40, 0) : start]
    return len(lead[len(lead.rstrip(" \t")) :].expandtabs())


def _is_closed(line: str) -> bool:
    return line.rstrip("\"')]").endswith((".", "!", "?"))


def _with_next_word(line: str, following: str) -> int:
    return len(line) + 1 + len(following.split(None, 1)[0])


def _full_length(lines: list[str]) -> float:
    """Return the length that a line must reach, with the next word, to count as full."""
    width, pairs = max(map(len, lines)), list(pairwise(lines))
    # Wrapping would hardly end every line at a stop: those are short paragraphs.
    if width > _MAX_WRAP or all(_is_closed(a) and not b[0].islower() for a, b in pairs):
        return math.inf
    sure = [_with_next_word(a, b) for a, b in pairs if b[0].islower() and not _is_closed(a)]
    # An editor wraps at a count of characters; text from a printed page is more ragged.
    return width + 1 if len(sure) >= 3 and min(sure) > width else 0.85 * width


def _wraps(line: str, following: str, full: float, listed: bool) -> bool:
    """Tell whether ``following`` continues ``line``, which may be ``listed`` under a bullet."""
    is_full = _with_next_word(line, following) >= full >= 0.85 * _MIN_WRAP
    if _BULLET.match(following):
        # As in "on day" before "1) or", which only looks like a list.
        return is_full and not listed and line[-1] not in ".!?:;" and following[0] not in _DOTS
    if line[-1] in ",(-\xad" or _DANGLING.fullmatch(line.rsplit(None, 1)[-1]):
        return True
    if following[0].islower():
        return line[-1] not in ".!?" or full < math.inf
    return is_full and not line.isupper()
