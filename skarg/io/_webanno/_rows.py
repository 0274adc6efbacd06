"""The text and the token rows of a WebAnno TSV file, and its escapes."""

import re
from typing import NamedTuple

from skarg.io._shared._offsets import utf16_length, utf16_positions

_LETTERS = {"t": "\t", "n": "\n", "f": "\f", "r": "\r", "b": "\b"}
_ESCAPED = re.compile(r"\\([tnfrb\\\[\]|_;*\x22\x00-\x1f]|->)")
_RESERVED_IN_TEXT = re.compile(r"[\\\x00-\x0a\x0c-\x1f]")
_RESERVED_IN_VALUE = re.compile(r"[\\\[\]|_;*\t\n]|->")
_PLACE = re.compile(r"([0-9]+-[0-9]+(\.[0-9]+)?)\t([0-9]{1,15})-([0-9]{1,15})\t")
# Blanks stand in for what lies between sentences, which the format does not record.
_MAX_GAP = 200


class Row(NamedTuple):
    """A token or a part of one, with its span in Python's own counting."""

    line: int
    id: str
    start: int
    end: int
    cells: list[str]


def escape(text: str, *, is_value: bool = False) -> str:
    """Spell a sentence, a token or a feature's value."""
    letters = {character: letter for letter, character in _LETTERS.items()}
    reserved = _RESERVED_IN_VALUE if is_value else _RESERVED_IN_TEXT
    return reserved.sub(lambda c: "\\" + letters.get(c[0], c[0]), text).replace("\r", " ")


def unescape(text: str) -> str:
    """Undo either kind of :func:`escape`; early releases escaped text as they did values."""
    return _ESCAPED.sub(lambda found: _LETTERS.get(found[1], found[1]), text)


def split_cell(cell: str, separator: str) -> list[str]:
    """Split at the separators that are not escaped."""
    return re.findall(rf"(?:\\.?|[^\\{separator}])++", cell)


def gap(length: int) -> str:
    """Return what is taken to lie between two sentences."""
    return " " if length == 1 else "\n" * min(length, _MAX_GAP)


def read_rows(lines: list[str], n_columns: int) -> tuple[str, list[Row]]:
    """Return the text, rebuilt from its sentences, and the rows."""
    pieces: list[str] = []
    waiting: list[str] = []
    rows: list[Row] = []
    sentence = ""
    token = ""
    base = 0
    cursor = 0
    reached = 0
    token_offset = 0
    for number, line in enumerate(lines, 1):
        if line.startswith("#Text="):
            waiting.append(unescape(line.removeprefix("#Text=")))
        if line.startswith("#") or not line.strip():
            continue
        found = _PLACE.match(line)
        fields = line.rstrip(" ").split("\t")
        if not found or len(fields) < n_columns + 3 or any(fields[n_columns + 3 :]):
            raise ValueError(
                f"line {number}: expected a number such as 1-2, offsets, a token and the header's "
                f"{n_columns} column(s), separated by tabs; found {line!r:.80}."
            )
        offset = int(found[3])
        words = unescape(fields[2])
        if waiting:
            base += len(sentence)
            sentence = "\n".join(waiting)
            waiting = []
            cursor = 0
            begin = offset - max(sentence.find(words), 0)
            # Some programs count from 0 again in each sentence.
            pieces += [gap(begin - reached if begin >= reached else int(base > 0)), sentence]
            base += len(pieces[-2])
            reached = begin + utf16_length(sentence)
        if found[2]:
            positions = utf16_positions(token)
            ends = (offset, int(found[4]))
            inside = [end - token_offset for end in ends]
            start, end = (positions[i] if 0 <= i < len(positions) else -1 for i in inside)
            if not 0 <= start <= end:
                raise ValueError(f"line {number}: {words!r:.40} is no part of {token!r:.40}.")
            start += cursor - len(token)
            end += cursor - len(token)
        else:
            # Searching is right however the program that wrote the file counted.
            token = words
            token_offset = offset
            start = sentence.find(words, cursor)
            if start < 0:
                raise ValueError(
                    f"line {number}: the token is {words!r:.40}, but its '#Text=' line goes on "
                    f"{sentence[cursor : cursor + 40]!r}."
                )
            end = cursor = start + len(words)
        rows.append(Row(number, found[1], base + start, base + end, fields[3:]))
    if waiting:
        raise ValueError(f"the sentence {waiting[0]!r:.60} has no tokens. Is the file cut short?")
    return "".join(pieces), rows
