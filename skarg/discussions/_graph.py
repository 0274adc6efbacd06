"""A discussion as a graph, in which comments that give the same reason are neighbours.

Two comments are as similar as the mean of two cosines, of their sentences' vectors and of their
words. What all comments have in common is taken out first. The constants were chosen on
discussions that are neither trained on nor among the published tests.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from skarg._utils.aliases import Floats, Indices
from skarg.discussions._vectors import unit

# With at most this many comments sending messages, the time grows with the number of comments.
_SENDERS = 2000
_ROWS_AT_ONCE = 2000
_FEWEST = 10
_NEIGHBOURS = 10
_RIDGE = 2.0
# The messages count half in a discussion of this size.
_HALF_SIZE = 10
# Their sum with a comment's own reading is divided by this, which calibrates it.
_SPREAD = 1.6
# Beyond these log-odds between its sure comments, a discussion counts as leaning to one side.
_ONE_SIDED = 2.0
_PULL = 2.0
# Between these log-odds, dissent goes from being misreadings to being a minority.
_DISSENT = (2.0, 4.0)
# Neighbours with these log-odds of taking no side tell nothing about that.
_USUAL_NEITHER = -1.5
# What a person set reaches only comments that are this similar, since a further reach does harm.
_NEAR = 0.4
_LESSON = 8.0


class Graph:
    """The similarities between different texts, of which ``vectors`` are the mean sentences'."""

    def __init__(self, texts: Sequence[str], vectors: NDArray[np.float32]) -> None:
        self._size = len(texts)
        if self._size < _FEWEST:
            return
        # Where all vectors are the same, only rounding errors are left, which point nowhere.
        self._vectors = unit(vectors - vectors.mean(axis=0), floor=1e-6)
        hasher = HashingVectorizer(
            ngram_range=(1, 2), alternate_sign=False, norm=None, dtype=np.float32
        )
        counts = hasher.transform(texts)
        # A word of only one text makes it like no other. The first column keeps the table whole.
        is_shared = np.bincount(counts.indices, minlength=1) > (self._size > 30)
        is_shared[0] = True
        counts = counts[:, np.flatnonzero(is_shared)]
        self._words = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
        # Taking the mean out of the rows would make them dense, so it is taken out of the products.
        mean = np.asarray(self._words.mean(axis=0)).ravel()
        self._with_mean = self._words @ mean - mean @ mean / 2
        squares = (self._words.getnnz(axis=1) > 0) - 2 * self._with_mean
        self._lengths = np.sqrt(squares.clip(1e-6))

    def _similarities(self, rows: Indices, others: Indices) -> Floats:
        words = (self._words[rows] @ self._words[others].T).toarray()
        words -= self._with_mean[rows, None] + self._with_mean[others]
        words /= self._lengths[rows, None] * self._lengths[others]
        return (self._vectors[rows] @ self._vectors[others].T + words).astype(float) / 2

    def _blocks(self, others: Indices) -> Iterator[tuple[Indices, Floats]]:
        """Yield runs of rows, with their similarities to ``others`` and 0 for a row to itself."""
        for start in range(0, self._size, _ROWS_AT_ONCE):
            rows = np.arange(start, min(start + _ROWS_AT_ONCE, self._size))
            yield rows, self._similarities(rows, others) * (rows[:, None] != others)

    def smoothed(self, odds: Floats, neither: Floats) -> tuple[Floats, Floats]:
        """Return each text's log-odds of "for" and of "neither", once it has heard the others.

        The nearest texts tell their side. That pulls towards the majority, so a kernel ridge
        regression also tells how far texts like this one differ from the rest.
        """
        if self._size < _FEWEST:
            return odds, neither
        senders = _some(np.arange(self._size))
        kernel = self._similarities(senders, senders)
        inverse = np.linalg.inv(kernel + _RIDGE * np.eye(len(senders)))
        deviations = odds[senders] - odds.mean()
        duals = inverse @ deviations
        sent = np.column_stack([odds, neither - _USUAL_NEITHER])[senders]
        nearest = np.zeros((self._size, 2))
        contrast = np.zeros(self._size)
        for rows, similar in self._blocks(senders):
            bar = np.partition(similar, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS, None]
            weights = similar.clip(0) * (similar >= bar)
            nearest[rows] = weights @ sent / (weights.sum(axis=1, keepdims=True) + 0.5)
            contrast[rows] = similar @ duals
        # A sender is predicted as if it had been left out.
        contrast[senders] = deviations - duals / inverse.diagonal()
        trust = self._size / (self._size + _HALF_SIZE)
        leaning = _leaning(odds + trust * (nearest[:, 0] + contrast), expit(-neither))
        # Where all are on one side, their differences are not about sides.
        messages = nearest[:, 0] + contrast * np.exp(-abs(leaning)) + _PULL * leaning
        return (odds + trust * messages) / _SPREAD**trust, neither + trust * nearest[:, 1]

    def lessons(self, rows: Sequence[int], errors: Floats) -> Floats:
        """Return how far to move each text's log-odds, for the ``errors`` of those in ``rows``.

        ``errors`` has a column for each question, with the truth less the probability.
        """
        shifts = np.zeros((self._size, errors.shape[1]))
        if self._size < _FEWEST or not len(rows):
            return shifts
        chosen = _some(np.argsort(rows))
        for own, similar in self._blocks(np.asarray(rows)[chosen]):
            weights = (similar - _NEAR).clip(0) / (1 - _NEAR)
            shifts[own] = weights @ errors[chosen] / weights.sum(axis=1, keepdims=True).clip(1)
        return _LESSON * shifts


def _some(rows: Indices) -> Indices:
    return np.random.default_rng(0).permutation(rows)[:_SENDERS]


def _leaning(odds: Floats, sidedness: Floats) -> float:
    """Return what a doubtful text gains from nearly all sure ones' being on one side.

    A smaller majority gains nothing, since it may be no more than the model's own leaning. Nor does
    one whose strongest dissenters are sure, since they are then a real minority.
    """
    sureness = sidedness * (2 * expit(odds / 2) - 1) ** 2
    ratio = np.log((sureness[odds > 0].sum() + 1) / (sureness[odds < 0].sum() + 1))
    side = np.sign(ratio)
    dissent = -np.sort(side * odds)[: max(3, len(odds) // 30)].mean()
    is_alone = np.interp(dissent, _DISSENT, [1, 0])
    return float(side * max(abs(ratio) - _ONE_SIDED, 0) * is_alone)
