"""Learning a correction to a scorer's log-odds, from labels that need not be a fair sample.

People label what looks wrong, or what lies on one side. That says nothing of how common a side
is, or of how good the scorer is. So both are fitted, to keep them out of the words' weights, and
are then left out unless the labels bear the scorer out. The whole correction is left out unless it
clearly mends more held-out labels than it spoils.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import OneHotEncoder, normalize

from skarg._text import clean
from skarg._utils.aliases import Floats
from skarg._utils.logistic import Targets, fit_logistic, linear

_N_WORDS = 2**16
_N_FOLDS = 5
_STRENGTHS = (10, 1, 0.1, 0.02)
# Labels bear the scorer out if it ranks this many of each class this well.
_ENOUGH = 10
_FAIR_AREA = 0.7
_FREE = 0.01
# By how many standard errors the mended labels must outnumber the spoilt ones.
_CLEARLY = 2.0


class _Trial(NamedTuple):
    """How a penalty of some ``strength`` does on held-out rows, and their corrected log-odds."""

    strength: float
    loss: float
    odds: Floats


def features_of(frame: pd.DataFrame, vectors: NDArray[np.float32]) -> sparse.csr_matrix:
    """Return what a correction goes by: the scorer's reading, and the words."""
    bags = []
    for text, topic in zip(frame.text, frame.topic, strict=True):
        words = sorted({"", *re.findall(r"\w+", clean(text).lower())})
        # A word counts only on the topic where it was seen, since its side depends on that.
        bags.append([f"{topic}\0{word}" for word in words])
    hashed = FeatureHasher(_N_WORDS, input_type="string").transform(bags)
    return sparse.hstack([normalize(vectors), normalize(hashed)], format="csr")


def corrected(features: sparse.csr_matrix, prior: Floats, weights: NDArray[np.float32]) -> Floats:
    """Apply the weights: one for the scorer's log-odds, those of the features, and a constant."""
    return prior * (1 + weights[0]) + features @ weights[1:-1] + weights[-1]


def learn(
    features: sparse.csr_matrix,
    prior: Floats,
    y: NDArray[np.bool_],
    topics: pd.Series,
    may_shift: bool,
) -> NDArray[np.float32]:
    """Fit a logistic regression that shrinks towards ``prior``, as hard as calibrates it best."""
    nothing = np.zeros(features.shape[1] + 2, np.float32)
    sizes = np.bincount(y, minlength=2)
    if not sizes.all():
        return nothing
    is_fair = may_shift and sizes.min() >= _ENOUGH and roc_auc_score(y, prior) >= _FAIR_AREA
    groups = np.zeros(len(y)) if is_fair else pd.factorize(topics)[0]
    constants = OneHotEncoder().fit_transform(groups[:, None])
    used = np.unique(features.indices)
    X = sparse.csr_array(sparse.hstack([features[:, used], prior[:, None], constants], dtype=float))
    balance = len(y) / 2 / sizes[y.astype(int)]
    targets = Targets(y.astype(float), balance, exclusive=False)
    # Dealing out the rows class by class gives every fold its share of both.
    folds = np.argsort(y, kind="stable").argsort() % _N_FOLDS

    def solve(rows: NDArray[np.bool_], strength: float) -> Floats:
        model = linear(X[rows], prior[rows], intercept=False)
        precision = np.full(X.shape[1], 4 if is_fair else _FREE, float)
        precision[: len(used)] = strength
        return fit_logistic(model, targets[rows], np.zeros(X.shape[1]), precision, tolerance=1e-6)

    def correction(rows: NDArray[np.bool_], found: Floats) -> NDArray[np.float32]:
        weights = nothing.copy()
        weights[used + 1] = found[: len(used)]
        if is_fair:
            weights[[0, -1]] = found[-2:]
        else:
            weights[-1] = -np.average(features[rows] @ weights[1:-1], weights=balance[rows])
        return weights

    def cross_validate(strength: float) -> _Trial:
        loss = 0.0
        odds = np.zeros(len(y))
        for fold in np.unique(folds):
            held = folds == fold
            found = solve(~held, strength)
            loss += targets[held].loss(prior[held] + X[held] @ found)[0]
            odds[held] = corrected(features[held], prior[held], correction(~held, found))
        return _Trial(strength, loss, odds)

    best = min(map(cross_validate, _STRENGTHS), key=lambda trial: trial.loss)
    if not _mends_clearly(was_right=(prior > 0) == y, is_right=(best.odds > 0) == y):
        return nothing
    every = np.ones(len(y), bool)
    return correction(every, solve(every, best.strength))


def _mends_clearly(was_right: NDArray[np.bool_], is_right: NDArray[np.bool_]) -> bool:
    """Apply McNemar's test to the labels that a correction changes."""
    # Labels that were picked as errors cannot show what would be spoilt, so they count for less.
    weight = min(was_right.sum() / max((~was_right).sum(), 1), 1)
    n_mended = weight * (is_right & ~was_right).sum()
    n_spoilt = (was_right & ~is_right).sum()
    return bool(n_mended - n_spoilt > _CLEARLY * np.sqrt(n_mended + n_spoilt))
