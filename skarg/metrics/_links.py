"""Scores for link prediction, pooled over all ordered pairs of distinct arguments.

``y_true`` is a list of ``Document`` objects or of dense or sparse link matrices. ``y_pred`` is what
``predict`` returns, and ``y_score`` what ``predict_proba`` returns. ``sample_weight`` has a
weight for each document. A ratio whose denominator is zero counts as 0.

Examples
--------
>>> gold, predicted = [[[0, 0], [1, 0]]], [[[0, 1], [1, 0]]]
>>> link_precision(gold, predicted), link_recall(gold, predicted)
(0.5, 1.0)
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from skarg.structures._link_matrices import as_link_matrices


def link_precision(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """Return the share of predicted links that are right."""
    return float(metrics.precision_score(**_pairs(y_true, y_pred, sample_weight), zero_division=0))


def link_recall(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """Return the share of true links that are found."""
    return float(metrics.recall_score(**_pairs(y_true, y_pred, sample_weight), zero_division=0))


def link_f1(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """Return the F1 of the link class."""
    return float(metrics.f1_score(**_pairs(y_true, y_pred, sample_weight), zero_division=0))


def link_macro_f1(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """Return the mean F1 of the classes link and no link."""
    pairs = _pairs(y_true, y_pred, sample_weight)
    return float(metrics.f1_score(**pairs, labels=[0, 1], average="macro", zero_division=0))


def link_balanced_accuracy(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """Return the mean recall of the classes, link and no link, that occur in ``y_true``."""
    pairs = _pairs(y_true, y_pred, sample_weight)
    return float(metrics.recall_score(**pairs, average="macro", zero_division=np.nan))


def link_average_precision(y_true: Any, y_score: Any, *, sample_weight: Any = None) -> float:
    """Return the area under the link class's precision-recall curve."""
    pairs = _pairs(y_true, y_score, sample_weight, "y_score")
    return float(metrics.average_precision_score(**pairs)) if pairs["y_true"].any() else 0.0


_METRICS: dict[str, Callable[[Any, Any], float]] = {
    "precision": link_precision,
    "recall": link_recall,
    "f1": link_f1,
    "macro_f1": link_macro_f1,
    "balanced_accuracy": link_balanced_accuracy,
    "average_precision": link_average_precision,
}


def link_scorer(metric: str = "f1") -> Callable[[Any, Any, Any], float]:
    """Return a scorer for the ``scoring`` of ``GridSearchCV`` or ``cross_validate``.

    Parameters
    ----------
    metric : str
        "precision", "recall", "f1", "macro_f1", "balanced_accuracy" or "average_precision".
    """
    if metric not in _METRICS:
        raise ValueError(f"metric must be one of {list(_METRICS)}; got {metric!r}.")
    return _LinkScorer(metric)


@dataclass(frozen=True)
class _LinkScorer:
    metric: str

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        ranks = self.metric == "average_precision"
        return _METRICS[self.metric](
            y, (estimator.predict_proba if ranks else estimator.predict)(X)
        )


def _pairs(y_true: Any, other: Any, weights: Any, name: str = "y_pred") -> dict[str, Any]:
    """Return the keyword arguments of a scikit-learn metric, with a row for each pair."""
    gold = as_link_matrices(y_true, name="y_true")
    sizes = [len(matrix) for matrix in gold]
    given = as_link_matrices(other, sizes, name, binary=name == "y_pred")
    if max(sizes, default=0) < 2:
        raise ValueError("There is no pair to score: no document has two arguments.")
    if weights is not None:
        if np.shape(weights) != (len(sizes),):
            raise ValueError(f"sample_weight needs a number for each of {len(sizes)} documents.")
        weights = np.repeat(weights, [n * (n - 1) for n in sizes])
    return {"y_true": _flatten(gold), name: _flatten(given), "sample_weight": weights}


def _flatten(matrices: list[NDArray[Any]]) -> NDArray[Any]:
    return np.concatenate([matrix[~np.eye(len(matrix), dtype=bool)] for matrix in matrices])
