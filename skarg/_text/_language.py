"""Telling English from other languages, in texts as short as two words."""

import math
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import regex

from skarg._text._lexicon import is_word

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

_SAMPLE = 2000
_MOST_NAMES = 4
_ADDRESS = re.compile(r"(?<![!-~])[!-~]*(?:://|www\.|@|[a-zA-Z][0-9]|[0-9][a-zA-Z])[!-~]*")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_OTHER_SCRIPT = regex.compile(r"[^\p{Latin}\p{Common}\p{M}]")
# The share of letters in common English words, above which the identifier is not even loaded.
_PLAINLY_ENGLISH = 0.8
# How far another language must lead English: with no English word, and more with nothing else.
_LEAD = 3.0
_MORE_LEAD = 8.0


def is_foreign(text: str) -> bool:
    """Tell whether a text is plainly not English. One that leaves a doubt is English."""
    words = _WORD.findall(_ADDRESS.sub("", text[:_SAMPLE]))
    letters = "".join(words)
    if not letters.isascii() and len(_OTHER_SCRIPT.findall(letters)) > len(letters) / 2:
        return True
    # A few names say nothing of the language around them, as in "Save Ysgol Gyfun".
    unnamed = words[:1] + [word for word in words[1:] if not word.istitle()]
    if len(words) - len(unnamed) <= _MOST_NAMES and len(unnamed) < 2:
        return False
    english = _english_share(words)
    if max(english, _english_share(unnamed)) > _PLAINLY_ENGLISH:
        return False
    plain = " ".join(words).lower()
    scores = dict(_identifier().rank(plain))
    # The log-odds overstate the evidence of a long text, so py3langid tempers them in this way.
    lead = (max(scores.values()) - scores["en"]) / math.sqrt(len(plain.encode()))
    return lead > _LEAD + _MORE_LEAD * english


def _english_share(words: list[str]) -> float:
    return sum(map(len, filter(_is_english, words))) / sum(map(len, words))


@lru_cache(maxsize=50_000)
def _is_english(word: str) -> bool:
    return word.isascii() and is_word(word.lower())


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    # "No language" and Nigerian Pidgin would claim English that is badly spelled.
    identifier.set_languages([each for each in identifier.labels if each not in ("zxx", "pcm")])
    return identifier
