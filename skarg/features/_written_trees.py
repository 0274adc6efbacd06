"""Telling a tree in brackets from a sentence that happens to start with one."""

import re
from typing import Self

from skarg._text import Analysis

_PHRASE = r"(?:S1?|SBARQ?|SINV|SQ|[NVP]P|AD[JV]P|FRAG|INTJ|UCP|NML|PRN|WH[A-Z]+)(?:[-=][\w=-]+)?"
_TAG = r"[^\sa-z()]+(?![^\s(])"
# No sentence opens as a treebank's trees do, so what does is a tree even if it is broken.
_OPENING = re.compile(
    rf"""\(\s*(?:
        ROOT(?![^\s(])
        | (?:{_PHRASE}|(?i:root|top))\s*\(\s*{_TAG}
        | \(\s*{_PHRASE}\s*\(
    )""",
    re.VERBOSE,
)
_TAGGED_WORD = re.compile(r"\(\s*[^\s()]+\s+[^\s()]+\s*\)")
_LABELS_ONLY = re.compile(r"(?:\(\s*+[^\s()]*+|[\s)])*+")


class Prose(str):
    """A string that was cut from running text, and so is no tree even if it looks like one.

    ``source`` is the analysis of that text, through which the parser gets the vectors read so far.
    """

    source: Analysis | None

    def __new__(cls, text: str, source: Analysis | None = None) -> Self:
        prose = super().__new__(cls, text)
        prose.source = source
        return prose

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (str(self),)


def read_if_tree(row: object, position: int) -> object:
    """Return the ``nltk.Tree`` that a string spells out, and any other row as it is."""
    if not isinstance(row, str) or isinstance(row, Prose):
        return row
    text = row.strip().lstrip("\ufeff")
    if not text.startswith("(") or not (_OPENING.match(text) or _has_tagged_words_only(text)):
        return row
    from skarg.io import parse_trees

    name = f"The bracketed tree in row {position}"
    try:
        trees = [tree for _, tree in parse_trees(text.splitlines(), name, True, True)]
        if len(trees) > 1:
            raise ValueError(f"Row {position} holds {len(trees)} bracketed trees instead of one.")
    except ValueError as error:
        raise ValueError(f"{error} To parse it as English, pass its tokens as a list.") from None
    return trees[0]


def _has_tagged_words_only(text: str) -> bool:
    """Recognise a tree in any labels by its shape: under one root, each word has its own label."""
    rest, n_words = _TAGGED_WORD.subn(" ", text)
    opens_with_phrase = rest.startswith("(") and rest.endswith(")")
    return n_words > 1 and opens_with_phrase and bool(_LABELS_ONLY.fullmatch(rest))
