"""Scores for link prediction."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import sparray, spmatrix
from sklearn import metrics

from skarg._utils.parameters import check
from skarg.structures import (
    Document,
    annotated_rows,
    as_link_matrices,
    check_same_arguments,
    describe_document,
    link_entries,
)

# One document's links.
LinkEntry: TypeAlias = Document | ArrayLike | sparray | spmatrix
_Entries: TypeAlias = Iterable[LinkEntry]
_FOR_MINED = " relation_f1 scores the links between mined components."


def link_precision(
    y_true: _Entries, y_pred: _Entries, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the share of predicted links that are right, pooled over documents.

    Parameters
    ----------
    y_true : list of Document, or of link matrices
        The true links of each document, as :func:`link_f1` describes them.
    y_pred : list of link matrices, or of Document
        The predicted links, as a link predictor's ``predict`` returns them.
    sample_weight : array-like of shape (n_documents,), optional
        How much each pair of a document counts. By default all count alike.

    Returns
    -------
    float
        From 0 to 1; 0 if no link is predicted.
    """
    return float(metrics.precision_score(**_pairs(y_true, y_pred, sample_weight), zero_division=0))


def link_recall(
    y_true: _Entries, y_pred: _Entries, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the share of true links that are found, pooled over documents.

    Parameters
    ----------
    y_true : list of Document, or of link matrices
        The true links of each document, as :func:`link_f1` describes them.
    y_pred : list of link matrices, or of Document
        The predicted links, as a link predictor's ``predict`` returns them.
    sample_weight : array-like of shape (n_documents,), optional
        How much each pair of a document counts. By default all count alike.

    Returns
    -------
    float
        From 0 to 1; 0 if there is no true link.
    """
    return float(metrics.recall_score(**_pairs(y_true, y_pred, sample_weight), zero_division=0))


def link_f1(y_true: _Entries, y_pred: _Entries, *, sample_weight: ArrayLike | None = None) -> float:
    """Return the F1 of the link class, pooled over all ordered pairs of distinct arguments.

    F1 is the harmonic mean of :func:`link_precision` and :func:`link_recall`.

    Parameters
    ----------
    y_true : list of Document, or of link matrices
        The true links of each document. A matrix, dense or sparse, has a 1 at ``[i, j]`` if
        argument ``i`` links to argument ``j``. Documents that are not annotated are left out.
    y_pred : list of link matrices, or of Document
        The predicted links, as a link predictor's ``predict`` returns them. A Document must have
        the same components as the true one.
    sample_weight : array-like of shape (n_documents,), optional
        How much each pair of a document counts. By default all count alike.

    Returns
    -------
    float
        From 0 to 1; 0 if neither side has a link.

    See Also
    --------
    link_scorer : Any link score as the ``scoring`` of a search.
    relation_f1 : Scores links between mined components, where this needs them given.

    Examples
    --------
    >>> gold, predicted = [[[0, 0], [1, 0]]], [[[0, 1], [1, 0]]]
    >>> link_precision(gold, predicted), link_recall(gold, predicted)
    (0.5, 1.0)
    >>> round(link_f1(gold, predicted), 2)
    0.67
    """
    return float(metrics.f1_score(**_pairs(y_true, y_pred, sample_weight), zero_division=0))


def link_macro_f1(
    y_true: _Entries, y_pred: _Entries, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the mean F1 of the classes link and no link, over all ordered pairs of arguments.

    Parameters
    ----------
    y_true : list of Document, or of link matrices
        The true links of each document, as :func:`link_f1` describes them.
    y_pred : list of link matrices, or of Document
        The predicted links, as a link predictor's ``predict`` returns them.
    sample_weight : array-like of shape (n_documents,), optional
        How much each pair of a document counts. By default all count alike.

    Returns
    -------
    float
        From 0 to 1. A class that neither side has scores 0.
    """
    pairs = _pairs(y_true, y_pred, sample_weight)
    return float(metrics.f1_score(**pairs, labels=[0, 1], average="macro", zero_division=0))


def link_balanced_accuracy(
    y_true: _Entries, y_pred: _Entries, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the mean recall of the classes, link and no link, that occur in ``y_true``.

    Parameters
    ----------
    y_true : list of Document, or of link matrices
        The true links of each document, as :func:`link_f1` describes them.
    y_pred : list of link matrices, or of Document
        The predicted links, as a link predictor's ``predict`` returns them.
    sample_weight : array-like of shape (n_documents,), optional
        How much each pair of a document counts. By default all count alike.

    Returns
    -------
    float
        From 0 to 1. Where both classes occur, predicting no link at all scores 0.5.
    """
    pairs = _pairs(y_true, y_pred, sample_weight)
    return float(metrics.recall_score(**pairs, average="macro", zero_division=np.nan))


def link_average_precision(
    y_true: _Entries, y_score: _Entries, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the area under the link class's precision-recall curve, which needs no threshold.

    Parameters
    ----------
    y_true : list of Document, or of link matrices
        The true links of each document, as :func:`link_f1` describes them.
    y_score : list of matrices
        Each pair's probability, as a link predictor's ``predict_proba`` returns them.
    sample_weight : array-like of shape (n_documents,), optional
        How much each pair of a document counts. By default all count alike.

    Returns
    -------
    float
        From 0 to 1; 0 if there is no true link.
    """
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
    """Return a link score as a ``scoring`` for ``GridSearchCV`` or ``cross_validate``.

    Parameters
    ----------
    metric : str, default="f1"
        "precision", "recall", "f1", "macro_f1", "balanced_accuracy" or "average_precision". Each
        stands for the function of that name with ``link_`` in front.

    Returns
    -------
    callable
        It takes a fitted link predictor, ``X`` and ``y``, and returns the score.

    See Also
    --------
    link_f1 : The default score.
    """
    check("metric", metric, list(_METRICS))
    return _LinkScorer(metric)


@dataclass(frozen=True)
class _LinkScorer:
    metric: str

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        ranks = self.metric == "average_precision"
        predicted = estimator.predict_proba(X) if ranks else estimator.predict(X)
        gold = link_entries(y, "y", len(predicted))
        rows = annotated_rows(gold, "y")
        if isinstance(X, list | tuple | np.ndarray):
            _check_arguments(list(X), gold, rows, "X and y")
        return _METRICS[self.metric]([gold[row] for row in rows], [predicted[row] for row in rows])


def _pairs(
    y_true: _Entries, other: _Entries, weights: ArrayLike | None, name: str = "y_pred"
) -> dict[str, Any]:
    """Return the keyword arguments of a scikit-learn metric, with a row for each pair."""
    true_entries = link_entries(y_true, "y_true")
    entries = link_entries(other, name, len(true_entries))
    if weights is not None and np.shape(weights) != (len(entries),):
        raise ValueError(f"sample_weight needs a number for each of {len(entries)} documents.")
    rows = annotated_rows(true_entries, "y_true", keep_mined=True)
    _check_arguments(true_entries, entries, rows, f"y_true and {name}")
    gold = as_link_matrices([true_entries[row] for row in rows], name="y_true")
    sizes = [len(matrix) for matrix in gold]
    given = as_link_matrices([entries[row] for row in rows], sizes, name, binary=name == "y_pred")
    if max(sizes, default=0) < 2:
        raise ValueError("There is no pair to score: no document has two arguments.")
    if weights is not None:
        weights = np.repeat(np.asarray(weights)[rows], [n * (n - 1) for n in sizes])
    return {"y_true": _flatten(gold), name: _flatten(given), "sample_weight": weights}


def _check_arguments(
    first: list[LinkEntry], second: list[LinkEntry], rows: Iterable[int], names: str
) -> None:
    for row in rows:
        place = f"In {describe_document(row, first[row])}, {names}"
        check_same_arguments(first[row], second[row], place, _FOR_MINED)


def _flatten(matrices: list[NDArray[Any]]) -> NDArray[Any]:
    return np.concatenate([matrix[~np.eye(len(matrix), dtype=bool)] for matrix in matrices])
