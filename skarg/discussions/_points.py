"""The separate points that answers make, and the vectors by which they are compared."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from skarg._text import split_sentences
from skarg._utils.aliases import Indices
from skarg._utils.ragged import offsets_of
from skarg._utils.workers import IN_PROCESS, Runner
from skarg.discussions._frames import CHARACTERS_AT_ONCE
from skarg.discussions._models import KEY_POINT_MODEL, reason_encoder
from skarg.discussions._vectors import Vectors, unit

WORD = re.compile(r"[^\W\d_]{2,}")
_BREAK = re.compile(
    r"[;•]|\n(?![a-z])|,(?!\d)|\s[-–—/&+]+\s|(?<=[a-z]{3})(?:/(?=[a-z]{3})|[.!?](?=[A-Z]))"
    r"|\s(?i:and|but|plus|as well as)\s"
)
_CORE = re.compile(
    r"\s*(?:\(?\d{1,2}[.)]\s)?\W*+(?:(?:and|but|also|or)\s+)*(\w.*(?<![\s,;:-]))",
    re.DOTALL | re.IGNORECASE,
)
# What people write, whatever the question, when they have no point to make.
_NO_POINT = """Nothing|No comment|None|Not applicable|I don't know|Everything was good|Very good\
|Excellent service|Thank you|Very happy with it|It was terrible|No|Yes|Nothing to improve|All fine\
|I can't think of anything|No complaints|Keep up the good work|It could not be better|See above"""
_VAGUE = ENGLISH_STOP_WORDS | {"people"}
_AT_ONCE = 4096
_LINE_WIDTH = 60
# The weight of the rest of its answer in a point's vector, and that of its words out of context.
_CONTEXT = 0.3
_WORDS = 0.8
# A word of a title counts half if this share of the answers has it.
_COMMON = 0.03


def find_points(text: str) -> list[tuple[int, int]]:
    """Return the spans of an answer's sentences, cut into their clauses and list items."""
    # A short line ends an item, while a long one was wrapped.
    ends = [line.end() for line in re.finditer(rf"(?m)^.{{1,{_LINE_WIDTH}}}$", text)]
    cuts = {(end, end) for end in ends} | {(start, start) for start, _ in split_sentences(text)}
    cuts |= {match.span() for match in _BREAK.finditer(text)}
    spans = []
    start = 0
    for end, following in [*sorted(cuts), (len(text), len(text))]:
        core = _CORE.match(text, start, end)
        if core and WORD.search(core[1]):
            spans.append(core.span(1))
        start = max(start, following)
    return spans


def chunks(size: int) -> Iterator[Indices]:
    """Yield the numbers below ``size`` in runs, so that memory is bounded."""
    for start in range(0, size, _AT_ONCE):
        yield np.arange(start, min(start + _AT_ONCE, size))


def fullness(n_themes: int) -> float:
    """Return how far so many themes count as a full codebook, from 0 to 1."""
    return n_themes**2 / (n_themes**2 + 25)


def _directions(texts: list[str]) -> NDArray[np.int8]:
    """Return the directions of the encoder's vectors, in a byte for each number."""
    read = reason_encoder(KEY_POINT_MODEL).text_vectors(texts).astype(np.float32)
    return np.rint(127 * read / np.abs(read).max(axis=1, keepdims=True)).astype(np.int8)


class Points:
    """The points of all answers. An answer without words has one blank point.

    A vector joins what the encoder makes of a text with the sum of its words' embeddings. Both
    are taken less their mean, which is what every answer to this question says.
    """

    def __init__(self, answers: Sequence[str], question: str, runner: Runner) -> None:
        self._encoder = reason_encoder(KEY_POINT_MODEL)
        found = [find_points(answer) or [(0, 0)] for answer in answers]
        self.offsets = offsets_of([len(own) for own in found])
        self.owners = np.repeat(np.arange(len(answers)), np.diff(self.offsets))
        self.spans = np.array(list(chain(*found)))
        places = zip(self.owners.tolist(), self.spans.tolist(), strict=True)
        self.texts = [" ".join(answers[row][start:end].split()) for row, (start, end) in places]
        self.is_blank = self.spans[:, 1] == 0

        stock = [*_NO_POINT.split("|"), question]
        counter = CountVectorizer(token_pattern=WORD.pattern, binary=True, dtype=np.float32)
        self.words = counter.fit_transform(chain(self.texts, stock))[: len(self.texts)]
        self.vocabulary: dict[str, int] = counter.vocabulary_
        self.answer_words = sparse.csr_matrix(counter.transform(answers))
        self.uses = np.asarray(self.answer_words.sum(axis=0)).ravel()
        self._embeddings = np.stack([self._embed(word) for word in counter.get_feature_names_out()])
        self._read_points = self._read(self.texts, runner)
        self._read_answers = self._read(answers, runner)

        rows = np.flatnonzero(~self.is_blank)
        self.sample = np.random.default_rng(0).permutation(rows)[: 5 * _AT_ONCE]
        # The stock answers keep a few answers from being measured against themselves alone.
        sampled = self._join(
            self._read_points[self.sample], self.words[self.sample] @ self._embeddings
        )
        self._mean = np.concatenate([sampled, self._raw(stock)]).mean(axis=0)
        self.no_points = self.vectors_of(stock[:-1])

    def vectors(self, rows: Indices) -> Vectors:
        """Return the vectors of points, each with a little of its answer."""
        owners, places = np.unique(self.owners[rows], return_inverse=True)
        own = self._centred(
            self._join(self._read_points[rows], self.words[rows] @ self._embeddings)
        )
        embedded = self.answer_words[owners] @ self._embeddings
        around = self._centred(self._join(self._read_answers[owners], embedded))
        return unit(own + _CONTEXT * around[places]) * ~self.is_blank[rows, None]

    def answer_vectors(self, rows: Indices) -> Vectors:
        """Return what the encoder makes of whole answers."""
        return unit(unit(self._read_answers[rows].astype(np.float32)) - self._mean[0])

    def vectors_of(self, texts: Sequence[str]) -> Vectors:
        """Return the vectors of other texts that are put as answers are."""
        return self._centred(self._raw(texts))

    def vectors_of_titles(self, titles: Sequence[str]) -> Vectors:
        """Return vectors that stress what sets each title apart from the rest and the answers."""
        words = [WORD.findall(title.lower()) for title in titles]
        words = [[word for word in own if word not in _VAGUE] or own for own in words]
        whole = []
        by_word = []
        for title, own in zip(titles, words, strict=True):
            parts = [title[start:end] for start, end in find_points(title)]
            whole.append(unit(self._raw(parts or [title]).mean(axis=0)))
            shared = np.array([sum(word in other for other in words) for word in own])
            weights = _COMMON / (_COMMON + np.array([self._share(word) for word in own]))
            singles = unit(self._raw(own) - self._mean)
            singles[:, 1] *= np.array([np.linalg.norm(self._embed(word)) for word in own])[:, None]
            by_word.append(unit(np.einsum("w,wpd->pd", weights / np.sqrt(shared), singles)))
        # Titles share a formal style, which only many of them reveal.
        style = fullness(len(titles))
        centre = style * np.mean(whole, axis=0) + (1 - style) * self._mean
        joined = unit(by_word - style * np.mean(by_word, axis=0))
        joined[:, 0] += unit(whole - centre)[:, 0]
        return self._flat(joined)

    def _share(self, word: str) -> float:
        uses = self.uses[self.vocabulary[word]] if word in self.vocabulary else 0
        return float(uses / (len(self._read_answers) + 100))

    def _embed(self, text: str) -> Vectors:
        pieces = self._encoder.subwords.without_punctuation(WORD.findall(text.lower()))
        return self._encoder.topic_table[pieces].sum(axis=0)

    def _read(self, texts: Sequence[str], runner: Runner = IN_PROCESS) -> NDArray[np.int8]:
        worded = [text if WORD.search(text) else "-" for text in texts]
        parts = runner.map(_directions, worded, "Reading answers", CHARACTERS_AT_ONCE, len)
        return np.concatenate([np.empty((0, self._encoder.width), np.int8), *parts])

    def _join(self, read: NDArray[np.int8], embedded: Vectors) -> Vectors:
        return np.stack([unit(read.astype(np.float32)), unit(embedded)], axis=1)

    def _raw(self, texts: Sequence[str]) -> Vectors:
        embedded = np.array([self._embed(text) for text in texts], np.float32)
        return self._join(self._read(texts), embedded.reshape(-1, self._encoder.width))

    def _centred(self, raw: Vectors) -> Vectors:
        return self._flat(raw - self._mean)

    @staticmethod
    def _flat(parts: Vectors) -> Vectors:
        return unit(np.hstack([unit(parts[:, 0]), _WORDS * unit(parts[:, 1])]).astype(np.float32))
