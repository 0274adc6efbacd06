"""Scores for documents mined from raw text, whose components need not be the annotated ones."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from skarg._utils.parameters import check
from skarg.structures import Component, Document, annotated_rows, check_documents

Pairs = list[tuple[int, int]]
_UNITS = {"overlap": re.compile(r"\w+|[^\w\s\ufeff]"), "exact": re.compile(r"[^\s\ufeff]")}


def component_f1(
    y_true: Sequence[Document], y_pred: Sequence[Document], *, match: str = "overlap"
) -> float:
    """Return the F1 of labelled components, pooled over documents.

    A predicted component is right if it matches a true one with the same label. No component
    counts twice, and the largest such pairing is taken. An implicit component matches only one with
    the same wording. Texts whose ``attributes["annotated"]`` is False in ``y_true`` are left out.

    Parameters
    ----------
    y_true, y_pred : list of Document
        The same texts in the same order.
    match : {"overlap", "exact"}, default="overlap"
        With "overlap", two components match if they share at least half the tokens of the longer
        one; a token is a run of letters and digits, or any other visible character. With "exact",
        they must cover the same characters, whitespace aside.

    Returns
    -------
    float
        From 0 to 1; 0 if neither side has a component.

    See Also
    --------
    relation_f1 : Scores the links between the components.
    component_scorer : This as the ``scoring`` of a search.

    Examples
    --------
    >>> from skarg.structures import Component, Document
    >>> true = [Document("So we must act.", [Component(3, 14, "claim")])]
    >>> predicted = [Document("So we must act.", [Component(0, 15, "claim")])]
    >>> component_f1(true, predicted), component_f1(true, predicted, match="exact")
    (1.0, 0.0)
    """
    right = total = 0
    for true, predicted, pairs in _matches(y_true, y_pred, match):
        right += _largest_pairing(
            [(i, j) for i, j in pairs if true.components[i].label == predicted.components[j].label]
        )
        total += len(true.components) + len(predicted.components)
    return 2 * right / max(total, 1)


def relation_f1(
    y_true: Sequence[Document], y_pred: Sequence[Document], *, match: str = "overlap"
) -> float:
    """Return the F1 of typed links, pooled over documents.

    A predicted link is right if a true one has the same label, a matching source and a matching
    target. The labels of those components are left to :func:`component_f1`. No link counts twice.

    Parameters
    ----------
    y_true, y_pred : list of Document
        The same texts in the same order.
    match : {"overlap", "exact"}, default="overlap"
        When two components match; see :func:`component_f1`.

    Returns
    -------
    float
        From 0 to 1; 0 if neither side has a link.

    See Also
    --------
    link_f1 : Scores links where the components are given.
    relation_scorer : This as the ``scoring`` of a search.
    """
    right = total = 0
    for true, predicted, pairs in _matches(y_true, y_pred, match):
        partners = defaultdict(list)
        found = defaultdict(list)
        for i, j in pairs:
            partners[i].append(j)
        for k, link in enumerate(predicted.links):
            found[link.source, link.target, link.label].append(k)
        right += _largest_pairing(
            [
                (i, k)
                for i, link in enumerate(true.links)
                for source in partners[link.source]
                for target in partners[link.target]
                for k in found[source, target, link.label]
            ]
        )
        total += len(true.links) + len(predicted.links)
    return 2 * right / max(total, 1)


def component_scorer(*, match: str = "overlap") -> Callable[..., float]:
    """Return :func:`component_f1` as a ``scoring`` for ``GridSearchCV`` or ``cross_validate``.

    Parameters
    ----------
    match : {"overlap", "exact"}, default="overlap"
        When two components match; see :func:`component_f1`.

    Returns
    -------
    callable
        It takes a fitted miner, ``X`` and ``y``, and returns the score. The annotations are ``y``,
        or ``X`` itself if there is no ``y``.
    """
    check("match", match, list(_UNITS))
    return _DocumentScorer(component_f1, match)


def relation_scorer(*, match: str = "overlap") -> Callable[..., float]:
    """Return :func:`relation_f1` as a ``scoring`` for ``GridSearchCV`` or ``cross_validate``.

    Parameters
    ----------
    match : {"overlap", "exact"}, default="overlap"
        When two components match; see :func:`component_f1`.

    Returns
    -------
    callable
        It takes a fitted miner, ``X`` and ``y``, and returns the score. The annotations are ``y``,
        or ``X`` itself if there is no ``y``.
    """
    check("match", match, list(_UNITS))
    return _DocumentScorer(relation_f1, match)


@dataclass(frozen=True)
class _DocumentScorer:
    metric: Callable[..., float]
    match: str

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        gold = check_documents(X if y is None else y, "X" if y is None else "y")
        predicted = check_documents(estimator.predict(X), "the prediction")
        if len(gold) != len(predicted):
            raise ValueError(f"X has {len(predicted)} texts, but y has {len(gold)} documents.")
        rows = annotated_rows(gold, "the test data")
        return self.metric([gold[i] for i in rows], [predicted[i] for i in rows], match=self.match)


def _matches(
    y_true: Sequence[Document], y_pred: Sequence[Document], match: str
) -> Iterator[tuple[Document, Document, Pairs]]:
    """Yield each pair of documents with all pairs of their components that match in place."""
    check("match", match, list(_UNITS))
    gold = check_documents(y_true, "y_true")
    given = check_documents(y_pred, "y_pred")
    if len(gold) != len(given):
        raise ValueError(f"y_true has {len(gold)} documents, but y_pred has {len(given)}.")
    for position in annotated_rows(gold, "y_true", keep_mined=True):
        true = gold[position]
        predicted = given[position]
        if true.text != predicted.text:
            raise ValueError(
                f"Document {position} has another text in y_pred than in y_true, so their offsets "
                "cannot be compared. Check that both are in the same order."
            )
        units = [found.span() for found in _UNITS[match].finditer(true.text)]
        a = _coverage(true, units)
        b = _coverage(predicted, units)
        shared = (a @ b.T).tocoo()
        longer = np.maximum(a.sum(axis=1)[shared.row], b.sum(axis=1)[shared.col])
        enough = shared.data >= (longer if match == "exact" else longer / 2)
        pairs = list(zip(shared.row[enough], shared.col[enough], strict=True))
        yield true, predicted, pairs + _unplaced_pairs(true, predicted)


def _unplaced_pairs(true: Document, predicted: Document) -> Pairs:
    """Pair the components that cover no word: implicit ones by wording, blank ones by place."""
    found = defaultdict(list)
    for j, part in enumerate(predicted.components):
        found[_unplaced_key(part)].append(j)
    found.pop(None, None)
    return [(i, j) for i, part in enumerate(true.components) for j in found[_unplaced_key(part)]]


def _unplaced_key(part: Component) -> str | tuple[int, int] | None:
    if part.implicit is not None:
        return " ".join(part.implicit.split())
    return None if _UNITS["exact"].search(part.text) else (part.start, part.end)


def _coverage(document: Document, units: Pairs) -> csr_array:
    """Mark, with a row for each component, the tokens or characters that it touches."""
    starts = [start for start, _ in units]
    ends = [end for _, end in units]
    cells = {
        (row, column)
        for row, part in enumerate(document.components)
        for start, end in part.spans or [(part.start, part.end)]
        if start < end
        for column in range(bisect_right(ends, start), bisect_left(starts, end))
    }
    return _marks(list(cells), (len(document.components), len(units)))


def _marks(cells: Pairs, shape: tuple[int, int] | None = None) -> csr_array:
    rows, columns = np.array(cells, dtype=np.int32).reshape(-1, 2).T
    return csr_array((np.ones(len(cells), dtype=np.int64), (rows, columns)), shape=shape)


def _largest_pairing(pairs: Pairs) -> int:
    return int((maximum_bipartite_matching(_marks(pairs)) >= 0).sum()) if pairs else 0
