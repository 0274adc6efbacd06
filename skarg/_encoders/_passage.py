"""The words that an encoder reads together, with the text in which they stand."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skarg._text import Analysis, Span, clean, split_words

# What is read at once.
Unit = Literal["sentence", "paragraph", "document"]
# Alone, a short paragraph of facts looks like narrative, so it is read with its neighbours.
_LEAST_WORDS = 50
_SPACE = re.compile(r"\s*")
_TAKES_NO_SPACE_BEFORE = re.compile(r"(?i)[.,;:!?%)\]}]+|n't|'(?:s|m|d|re|ve|ll|')|-")
_TAKES_NO_SPACE_AFTER = ("(", "[", "{", "$", "``", "-")


class Passage(NamedTuple):
    """Some words. ``text`` is empty where only the words are known, as in a ready tree."""

    words: tuple[str, ...]
    text: str = ""

    @classmethod
    def of(cls, text: str) -> Self:
        """Return the words of a text, without its markup."""
        plain = clean(text)
        return cls(tuple(split_words(plain)), plain)

    @classmethod
    def join(cls, parts: Iterable["Passage"]) -> Self:
        words: list[str] = []
        text = ""
        for part in parts:
            if words and part.words:
                text += _gap(words[-1], part.words[0])
            words += part.words
            text += part.located()[0]
        return cls(tuple(words), text)

    def cut(self, kept: slice) -> "Passage":
        """Return a run of the words, with their part of the text."""
        text, spans = self.located()
        spans = spans[kept]
        return Passage(self.words[kept], text[spans[0][0] : spans[-1][1]] if spans else "")

    def located(self) -> tuple[str, list[Span]]:
        """Return the text and each word's span. A text that lacks the words is written anew."""
        spans = _find_words(self.text, self.words)
        if spans is not None:
            return self.text, spans
        text = ""
        spans = []
        for place, word in enumerate(self.words):
            text += _gap(self.words[place - 1], word) if place else ""
            spans.append((len(text), len(text) + len(word)))
            text += word
        return text, spans


def passages(analysis: Analysis, unit: Unit) -> list[Passage]:
    """Return each sentence, each long enough run of paragraphs, or the whole text."""
    sentences = analysis.plain_sentences
    offsets = analysis.sentence_offsets.tolist()
    bounds = [0]
    if unit == "sentence":
        bounds = list(range(len(sentences)))
    elif unit == "paragraph":
        for first in np.flatnonzero(np.diff(analysis.sentence_paragraphs, prepend=-1)).tolist():
            before = offsets[first] - offsets[bounds[-1]]
            after = offsets[-1] - offsets[first]
            if min(before, after) >= _LEAST_WORDS:
                bounds.append(first)
    found = []
    for first, end in pairwise([*bounds, len(sentences)]):
        words = tuple(analysis.words[offsets[first] : offsets[end]])
        if words:
            text = analysis.plain[sentences[first][0] : sentences[end - 1][1]]
            found.append(Passage(words, text))
    return found


def word_ranges(analysis: Analysis, spans: Sequence[Span]) -> NDArray[np.intp]:
    """Return three ranges of words for each span, none empty, with shape (n_spans, 3, 2).

    They are its own words; its marker, which runs from the span or the sentence's end before it up
    to its first word, and holds a "because" or "however"; and the word after it.
    """
    last = len(analysis.words) - 1
    offsets = analysis.sentence_offsets
    first, end = analysis.spans.mean(axis=1).searchsorted(np.reshape(spans, (-1, 2))).T
    first = first.clip(max=last)
    end = np.maximum(end, first + 1)
    opening = offsets[offsets.searchsorted(first, "right") - 1]
    marker = np.minimum(np.maximum(opening, np.append(0, end)[:-1]), first)
    after = end.clip(max=last)
    return np.stack([first, end, marker, first + 1, after, after + 1], axis=1).reshape(-1, 3, 2)


def _find_words(text: str, words: Sequence[str]) -> list[Span] | None:
    """Return the words' spans, or None unless only spaces stand between them."""
    spans = []
    end = 0
    for word in words:
        start = _SPACE.match(text, end).end()  # type: ignore[union-attr]
        if not text.startswith(word, start):
            return None
        end = start + len(word)
        spans.append((start, end))
    return spans


def _gap(before: str, after: str) -> str:
    """Return what a writer would put between two words."""
    is_joined = before in _TAKES_NO_SPACE_AFTER or _TAKES_NO_SPACE_BEFORE.fullmatch(after)
    return "" if is_joined else " "
