"""The one analysis of a text, which every later step reads."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skarg._text._cleaning import strip_marks
from skarg._text._rewriting import Rewritten, Span, trim
from skarg._text._sentences import find_sentences
from skarg._text._tokens import split_words
from skarg._utils.ragged import offsets_of

Encodings = dict[str, dict[Any, Any]]
_LINE = re.compile(".+")
_NO_EDGE = re.compile(r"&nbsp;|[\r\n\ufeff]")


class Analysis:
    """A text's paragraphs, sentences and words, each worked out when it is first asked for.

    Attributes
    ----------
    text : str
        The original. Every offset points into it, but those named ``plain``.
    plain : str
        The text as models read it: without marks, and with a blank line between paragraphs.
    paragraphs, sentences : list of (int, int)
        These include the marks at their edges, such as a bullet or a footnote's number.
    sentence_paragraphs : ndarray of shape (n_sentences,)
    words : list of str
        As they are spelled in ``plain``, so they need not occur in ``text``.
    spans : ndarray of shape (n_words, 2)
    sentence_words : list of list of str
    sentence_offsets : ndarray of shape (n_sentences + 1,)
        Sentence ``i`` owns ``words[sentence_offsets[i]:sentence_offsets[i + 1]]``.
    encodings : dict
        By encoder name, the subwords and states that the encoder has left.
    """

    def __init__(self, cleaned: Rewritten, encodings: Encodings) -> None:
        self.text, self.plain, self.encodings = cleaned.original, cleaned.text, encodings
        self.to_plain, self.to_original = cleaned.from_original, cleaned.to_original

    @cached_property
    def plain_paragraphs(self) -> list[Span]:
        return [line.span() for line in _LINE.finditer(self.plain)]

    @cached_property
    def plain_sentences(self) -> list[Span]:
        return [s for span in self.plain_paragraphs for s in find_sentences(self.plain, *span)]

    @cached_property
    def paragraphs(self) -> list[Span]:
        return self._with_marks(self.plain_paragraphs)

    @cached_property
    def sentences(self) -> list[Span]:
        return self._with_marks(self.plain_sentences)

    @cached_property
    def sentence_paragraphs(self) -> NDArray[np.intp]:
        ends = [end for _, end in self.plain_paragraphs]
        return np.searchsorted(ends, [end for _, end in self.plain_sentences])

    @cached_property
    def sentence_words(self) -> list[list[str]]:
        return [split_words(self.plain[start:end]) for start, end in self.plain_sentences]

    @cached_property
    def sentence_offsets(self) -> NDArray[np.int64]:
        return offsets_of([len(words) for words in self.sentence_words])

    @cached_property
    def words(self) -> list[str]:
        return [word for words in self.sentence_words for word in words]

    @cached_property
    def spans(self) -> NDArray[np.int64]:
        bounds, end = [], 0
        for word in self.words:
            end = self.plain.index(word, end) + len(word)
            bounds += [end - len(word), end]
        return self.to_original(bounds)

    def excerpt(self, start: int, end: int) -> str:
        """Return ``plain[start:end]``, which :func:`reading_once` then knows as analysed."""
        text, spans = self.plain[start:end], self.plain_sentences
        if (reading := _READING.get()) and text not in reading.analyses:
            first = bisect_right(spans, start, key=itemgetter(1))
            own = spans[first : bisect_left(spans, end, key=itemgetter(0))]
            sentences = [(max(a, start) - start, min(b, end) - start) for a, b in own]
            reading.analyses[text] = as_analysed(text, sentences)
        return text

    def _with_marks(self, spans: list[Span]) -> list[Span]:
        """Map plain spans to the original, and widen them over the marks that touch them."""
        last = len(self.plain) - 1
        beside = np.array(spans, dtype=np.int64).reshape(-1, 2) - [1, 0]
        edges = self.to_original(beside.clip(0, last).reshape(-1, 1) + np.arange(2)).reshape(-1, 4)
        widened = [(0, 0)]
        for (a, b), (start, end), (_, left, right, _) in zip(
            spans, self.to_original(spans).tolist(), edges.tolist(), strict=True
        ):
            left, right = left if a else 0, right if b <= last else len(self.text)
            start -= len(_split_gap(self.text[max(left, widened[-1][1]) : start])[-1])
            end += len(_split_gap(self.text[end:right])[0])
            widened.append(trim(self.text, start, end))
        return widened[1:]


def _split_gap(gap: str) -> list[str]:
    """Split the marks between two spans at what belongs to neither: tags and line ends."""
    opened, closed = gap.find("<"), gap.rfind(">")
    return _NO_EDGE.split(f"{gap[:opened]}\n{gap[closed + 1 :]}" if 0 <= opened < closed else gap)


@dataclass
class _Reading:
    analyses: dict[str, Analysis] = field(default_factory=dict)
    encodings: Encodings = field(default_factory=dict)


_READING: ContextVar[_Reading | None] = ContextVar("reading", default=None)


@contextmanager
def reading_once() -> Iterator[None]:
    """Within this block, a text is analysed once, and all analyses share their ``encodings``.

    That hands an analysis on through pipelines and users' estimators, which pass only strings.
    """
    token = _READING.set(_READING.get() or _Reading())
    try:
        yield
    finally:
        _READING.reset(token)


def analyze(text: str) -> Analysis:
    """Find the paragraphs, sentences and words of an English text.

    >>> analyze("We must act. It isn't late.").sentence_words
    [['We', 'must', 'act', '.'], ['It', 'is', "n't", 'late', '.']]
    """
    reading = _READING.get() or _Reading()
    if not isinstance(text, str) or text not in reading.analyses:
        reading.analyses[text] = Analysis(strip_marks(text), reading.encodings)
    return reading.analyses[text]


def as_analysed(plain: str, sentences: list[Span]) -> Analysis:
    """Return the analysis of a text that is clean already, and whose sentences are known."""
    analysis = Analysis(Rewritten(plain), (_READING.get() or _Reading()).encodings)
    analysis.plain_sentences = sentences
    return analysis


def is_reading() -> bool:
    """Tell whether the caller is inside :func:`reading_once`, so that its strings are prose."""
    return _READING.get() is not None


def shared_encodings(name: str) -> dict[Any, Any] | None:
    """Return where the encoder ``name`` leaves its work, or None outside :func:`reading_once`."""
    reading = _READING.get()
    return None if reading is None else reading.encodings.setdefault(name, {})


def split_sentences(text: str) -> list[Span]:
    """Return the start and end of each sentence of an English text.

    >>> text = "Dr. Lee saw a 2.5% rise (Fig. 2). We must act."
    >>> [text[start:end] for start, end in split_sentences(text)]
    ['Dr. Lee saw a 2.5% rise (Fig. 2).', 'We must act.']
    """
    return list(analyze(text).sentences)


def unwrap(text: str) -> str:
    r"""Return ``text`` with one line for each paragraph, and every word at its old offset.

    >>> unwrap("Title\n\nWe must act on\nthe plan.")
    'Title\n\nWe must act on the plan.'
    """
    pieces, done = [], 0
    for start, end in analyze(text).paragraphs:
        pieces += [text[done:start], text[start:end].replace("\r", " ").replace("\n", " ")]
        done = end
    return ("".join(pieces) + text[done:]).replace("\ufeff", " ")
