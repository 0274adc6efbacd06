"""A text without the marks that do not change its meaning."""

import re

from skarg._text._characters import repair_encoding, respell
from skarg._text._markup import strip_html, strip_markdown, strip_notes
from skarg._text._paragraphs import join_lines
from skarg._text._rewriting import Rewritten
from skarg._text._tokens import split_words

_LONG_RUN = re.compile(r"((?:[^\w\s]|_){1,3}?\s?)\1{19,}+")
# Most sentences show none of these, and skipping the steps makes them five times as fast.
_SIGN_OF_A_MARK = re.compile(
    r"""[<&*_`~\[\\]|- | [ :]|^ (?:[^A-Za-z]|.[.)])|[.!?,](?<!\d.)["')]?\d|\W{20}"""
)


def strip_marks(text: str) -> Rewritten:
    """Return the plain text, which may be empty, with the way back to ``text``."""
    if not isinstance(text, str):
        raise TypeError(f"Expected one text as a string, not a {type(text).__name__}.")
    plain = Rewritten(text)
    if text.isascii() and text.isprintable() and not _SIGN_OF_A_MARK.search(f" {text} "):
        return plain
    for step in (repair_encoding, strip_html, respell, strip_markdown, strip_notes):
        step(plain)
    plain.replace(_LONG_RUN, lambda run: 3 * run[1])
    join_lines(plain)
    return plain


def clean_row(text: str) -> Rewritten:
    """Strip the marks of a text that needs a result; if it has nothing else, they stay."""
    plain = strip_marks(text)
    return plain if plain.text else Rewritten(text)


def clean(text: str) -> str:
    r"""Return a sentence or a table's cell as the models read it.

    >>> clean("**It isn&#39;t** “costly”.[3]")
    'It isn\'t "costly".'
    """
    return clean_row(text).text


def is_blank(text: str) -> bool:
    """Tell whether a text has no letter or digit outside its markup."""
    return not any(map(str.isalnum, strip_marks(text).text))


def tokenize(text: str) -> list[str]:
    """Return the words of ``clean(text)``."""
    return split_words(clean(text))
