"""The one analysis of a text, which every later step reads."""

import re
from bisect import bisect_left, bisect_right
from copy import copy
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
        By encoder, the vectors of each passage or window that has been read.
    keeps_vectors : bool
        Whether a step that reads the words should leave their vectors in ``encodings``.
    """

    def __init__(self, cleaned: Rewritten) -> None:
        self._cleaned = cleaned
        self.text = cleaned.original
        self.plain = cleaned.text
        self.to_plain = cleaned.from_original
        self.to_original = cleaned.to_original
        self.encodings: dict[str, dict[Any, NDArray[Any]]] = {}
        self.keeps_vectors = False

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
        bounds = []
        end = 0
        for word in self.words:
            end = self.plain.index(word, end) + len(word)
            bounds += [end - len(word), end]
        return self.to_original(bounds)

    def keeping_vectors(self, encodings: dict[str, dict[Any, NDArray[Any]]]) -> "Analysis":
        """Return a copy that keeps its vectors in ``encodings``, which documents may share."""
        keeping = copy(self)
        keeping.encodings = encodings
        keeping.keeps_vectors = True
        return keeping

    def without_words(self) -> "Analysis":
        """Return a copy without the words and their vectors, which take most of the memory."""
        lean = Analysis(self._cleaned)
        lean.plain_sentences = self.plain_sentences
        return lean

    def excerpt(self, start: int, end: int) -> "Analysis":
        """Return the analysis of ``plain[start:end]``, with the same sentences and vectors."""
        if self.plain[start:end] == self.text:
            return self
        first = bisect_right(self.plain_sentences, start, key=itemgetter(1))
        stop = bisect_left(self.plain_sentences, end, key=itemgetter(0))
        own = self.plain_sentences[first:stop]
        sentences = [(max(a, start) - start, min(b, end) - start) for a, b in own]
        excerpt = as_analysed(self.plain[start:end], sentences)
        excerpt.encodings = self.encodings
        excerpt.keeps_vectors = self.keeps_vectors
        return excerpt

    def _with_marks(self, spans: list[Span]) -> list[Span]:
        """Map plain spans to the original, and widen them over the marks that touch them."""
        last = len(self.plain) - 1
        beside = np.array(spans, dtype=np.int64).reshape(-1, 2) - [1, 0]
        edges = self.to_original(beside.clip(0, last).reshape(-1, 1) + np.arange(2)).reshape(-1, 4)
        widened = [(0, 0)]
        for (a, b), (start, end), (_, left, right, _) in zip(
            spans, self.to_original(spans).tolist(), edges.tolist(), strict=True
        ):
            left = left if a else 0
            right = right if b <= last else len(self.text)
            start -= len(_split_gap(self.text[max(left, widened[-1][1]) : start])[-1])
            end += len(_split_gap(self.text[end:right])[0])
            widened.append(trim(self.text, start, end))
        return widened[1:]


def _split_gap(gap: str) -> list[str]:
    """Split the marks between two spans at what belongs to neither: tags and line ends."""
    opened = gap.find("<")
    closed = gap.rfind(">")
    return _NO_EDGE.split(f"{gap[:opened]}\n{gap[closed + 1 :]}" if 0 <= opened < closed else gap)


def analyze(text: str) -> Analysis:
    """Find the paragraphs, sentences and words of an English text.

    >>> analyze("We must act. It isn't late.").sentence_words
    [['We', 'must', 'act', '.'], ['It', 'is', "n't", 'late', '.']]
    """
    return Analysis(strip_marks(text))


def as_analysed(plain: str, sentences: list[Span]) -> Analysis:
    """Return the analysis of a text that is clean already, and whose sentences are known."""
    analysis = Analysis(Rewritten(plain))
    analysis.plain_sentences = sentences
    return analysis


def split_sentences(text: str) -> list[Span]:
    """Return the start and end of each sentence of an English text.

    >>> text = "Dr. Lee saw a 2.5% rise (Fig. 2). We must act."
    >>> [text[start:end] for start, end in split_sentences(text)]
    ['Dr. Lee saw a 2.5% rise (Fig. 2).', 'We must act.']
    """
    return list(analyze(text).sentences)


def unwrap(text: str | Analysis) -> str:
    r"""Return ``text`` with one line for each paragraph, and every word at its old offset.

    >>> unwrap("Title\n\nWe must act on\nthe plan.")
    'Title\n\nWe must act on the plan.'
    """
    analysis = analyze(text) if isinstance(text, str) else text
    text = analysis.text
    pieces = []
    done = 0
    for start, end in analysis.paragraphs:
        pieces += [text[done:start], text[start:end].replace("\r", " ").replace("\n", " ")]
        done = end
    return ("".join(pieces) + text[done:]).replace("\ufeff", " ")
