"""What the answers that a person checked teach about the rest, by kernel ridge regression.

One regression reads points, each checked theme being credited to the point that likeliest shows
it. A fair sample also trains one on whole answers, and moves all scores. Any other checks say
nothing of how common a theme is, so they move only the points that are much like their own.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from skarg._utils.aliases import Indices
from skarg.discussions._points import Points
from skarg.discussions._theme_scores import EVEN
from skarg.discussions._vectors import Vectors

# The most points that are learned from, in all and of one answer.
_MOST_POINTS = 4000
_LONGEST = 400
_RIDGE_OF_POINTS = 0.5
_RIDGE_OF_ANSWERS = 0.3
# A fair sample's least size, the largest share of it with one theme or with none, and how far its
# mean may be from that of all answers.
_FAIR_SIZE = 20
_FAIR_SHARE = 0.75
_FAIR_DISTANCE = 0.015
# The fit that counts for nothing, and the weight of the rest beside a fair sample.
_NO_FIT = 0.1
_PRIOR = 0.5
# The estimate from which an answer has a theme.
_LIKELY = 0.29


class _Features(NamedTuple):
    """Some texts' vectors, and the weighted counts of their runs of letters."""

    meaning: Vectors
    spelling: sparse.csr_matrix


@dataclass(frozen=True)
class _Batch:
    """Some answers. ``starts`` are their first places in ``points``, which ``pooling`` sums."""

    points: Indices
    starts: Indices
    pooling: sparse.csr_matrix
    of_points: _Features
    of_answers: _Features


def learn(points: Points, fits: Vectors, rows: Indices, truth: Vectors) -> tuple[Vectors, Vectors]:
    """Return the fits of all points and of all answers, given the ``truth`` about ``rows``."""
    order = np.random.default_rng(0).permutation(len(rows))
    sizes = np.diff(points.offsets)[rows[order]]
    kept = order[(sizes <= _LONGEST) & (np.cumsum(sizes * (sizes <= _LONGEST)) <= _MOST_POINTS)]
    if not len(kept):
        return fits, np.maximum.reduceat(fits, points.offsets[:-1])
    rows = rows[kept]
    truth = truth[kept]
    is_fair = _is_fair(points, rows, truth)
    of_points = (fits - _NO_FIT).clip(0) * (_PRIOR if is_fair else _LIKELY / (EVEN - _NO_FIT))
    of_answers = np.maximum.reduceat(of_points, points.offsets[:-1])
    reader = _Reader(points)
    known = reader.batch(rows)

    def closeness(batch: _Batch) -> Vectors:
        close = np.square((batch.of_points.meaning @ known.of_points.meaning.T).clip(0))
        if is_fair:
            return close
        # A point such as "Thanks" may have been credited wrongly, so its answer must be alike too.
        answers = (batch.of_answers.meaning @ known.of_answers.meaning.T).clip(0) ** 2
        return close * answers[np.ix_(batch.pooling.tocoo().row, known.pooling.tocoo().row)]

    gram = closeness(known)
    if is_fair:
        pooled = known.pooling @ (known.pooling @ gram).T
        whole = (pooled + _gram(known.of_answers)) / 3 + 0.05
        whole += _RIDGE_OF_ANSWERS * np.eye(len(rows))
        by_answer = np.linalg.solve(whole, truth - of_answers[rows]).astype(np.float32)
        gram = (gram + _gram(known.of_points)) / 3 + 0.02
    by_point = _credit(gram, of_points[known.points].clip(max=1), truth, known.starts)

    # Batches have about as many points each, however long the answers are.
    cuts = np.unique(points.owners[::2048])[1:]
    for some in np.split(np.arange(len(of_answers)), cuts):
        batch = reader.batch(some)
        close = closeness(batch)
        change = close @ by_point
        if is_fair:
            change += _predict(batch.of_points, known.of_points, by_point)
            change = change / 3 + 0.02 * by_point.sum(axis=0)
            whole = batch.pooling @ (close @ (known.pooling.T @ by_answer))
            whole += _predict(batch.of_answers, known.of_answers, by_answer)
            of_answers[some] += whole / 3 + 0.05 * by_answer.sum(axis=0)
        of_points[batch.points] += change
    best = np.maximum.reduceat(of_points, points.offsets[:-1])
    return of_points, ((best + of_answers) / 2 if is_fair else best) - _LIKELY + EVEN


def _credit(gram: Vectors, prior: Vectors, truth: Vectors, starts: Indices) -> Vectors:
    """Return the points' weights, crediting a theme to those that the others predict it for."""
    inverse = np.linalg.inv(gram + _RIDGE_OF_POINTS * np.eye(len(gram), dtype=np.float32))
    sizes = np.diff(starts, append=len(gram))
    allowed = truth.repeat(sizes, axis=0)
    targets = allowed
    for _ in range(3):
        left_out = targets - inverse @ (targets - prior) / np.diag(inverse)[:, None]
        best = np.maximum.reduceat(left_out, starts).repeat(sizes, axis=0)
        targets = allowed * np.exp(6 * (left_out - best))
    return inverse @ (targets - prior)


def _gram(features: _Features) -> Vectors:
    meaning, spelling = features
    return meaning @ meaning.T + (spelling @ spelling.T).toarray()


def _predict(new: _Features, old: _Features, weights: Vectors) -> Vectors:
    return new.meaning @ (old.meaning.T @ weights) + new.spelling @ (old.spelling.T @ weights)


def _is_fair(points: Points, rows: Indices, truth: Vectors) -> bool:
    """Tell whether answers are as mixed as a random sample of them would be."""
    commonest = max(truth.mean(axis=0).max(), 1 - truth.any(axis=1).mean())
    if len(rows) < _FAIR_SIZE or commonest > _FAIR_SHARE:
        return False
    everyone = points.answer_vectors(np.unique(points.owners[points.sample]))
    own = points.answer_vectors(rows) - everyone.mean(axis=0)
    by_chance = own.var(axis=0, ddof=1).sum() / len(rows)
    return bool(np.square(own.mean(axis=0)).sum() - by_chance < _FAIR_DISTANCE)


class _Reader:
    """Gives the features of answers and their points: a vector, and runs of letters."""

    def __init__(self, points: Points) -> None:
        self._points = points
        counter = CountVectorizer(
            analyzer="char_wb", ngram_range=(3, 5), max_features=50_000, dtype=np.float32
        )
        self._letters = counter.fit_transform(sorted(points.vocabulary))
        some = np.unique(points.owners[points.sample[:4096]])
        self._weighting = TfidfTransformer(sublinear_tf=True)
        self._weighting.fit(points.answer_words[some] @ self._letters)

    def batch(self, rows: Indices) -> _Batch:
        points = self._points
        sizes = points.offsets[rows + 1] - points.offsets[rows]
        own = np.concatenate([np.arange(*points.offsets[row : row + 2]) for row in rows])
        bounds = np.r_[0, sizes.cumsum()]
        # A longer answer has more themes, though not in proportion.
        weights = np.repeat(sizes**-0.4, sizes).astype(np.float32)
        pooling = sparse.csr_matrix((weights, np.arange(len(own)), bounds))
        of_points = _Features(points.vectors(own), self._spelling(points.words[own]))
        of_answers = _Features(
            points.answer_vectors(rows), self._spelling(points.answer_words[rows])
        )
        return _Batch(own, bounds[:-1], pooling, of_points, of_answers)

    def _spelling(self, words: sparse.csr_matrix) -> sparse.csr_matrix:
        return self._weighting.transform(words @ self._letters)
