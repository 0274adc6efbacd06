"""Splits that never test a model on a text that it was trained on."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from skarg._utils.aliases import Indices
from skarg._utils.copies import copy_codes
from skarg._utils.holdout import group_codes, is_chained, join_groups
from skarg._utils.targets import labelled_rows
from skarg._utils.warning import warn
from skarg._utils.wording import count
from skarg.model_selection._targets import has_gaps, kind_of
from skarg.structures import as_graphs

Split = tuple[Indices, Indices]


def copies_in(*parts: Any) -> Indices:
    """Return numbers for the samples of all ``parts`` in turn, the same for copies."""
    return copy_codes(*map(_packed, parts))


def _packed(X: Any) -> Any:
    """Pack the graphs of networkx and PyTorch Geometric, so that they can be compared."""
    if isinstance(X, list | tuple) and X and hasattr(X[0], "is_directed"):
        with suppress(TypeError, ValueError):  # Another library's estimator may take any graph.
            return as_graphs(X, "dags", "compare")
    return X


def make_splits(
    cv: Any, X: Any, y: Any, groups: Any, *, stratify: bool = True, quiet: bool = False
) -> list[Split]:
    """Return the splits that ``cv`` stands for, none with a text on both sides.

    The test rows of a splitter stay as they are, and its training rows lose their copies. Rows
    without a label are only trained on.
    """
    copies = copies_in(X)
    if has_gaps(y):
        rows, labels = labelled_rows(y, len(copies), "cv")
        if not len(rows):
            raise ValueError("y has no label (None or NaN) in any row, so no split can be scored.")
        own_groups = None if groups is None else _safe_indexing(groups, rows)
        own_cv = within(cv, rows)
        own = make_splits(
            own_cv, _safe_indexing(X, rows), labels, own_groups, stratify=stratify, quiet=quiet
        )
        codes = group_codes(groups, len(copies))
        return [_with_unlabelled(split, rows, codes, copies) for split in own]
    if _is_number(cv):
        classes = np.ravel(y) if stratify and kind_of(y) == "classes" else None
        drawn = _folds(5 if cv is None else cv, classes, groups, copies)
    else:
        drawn = list(check_cv(cv).split(X, y, groups))
    rows = np.arange(len(copies))
    splits = []
    n_left_out = 0
    for train, test in drawn:
        train = rows[train]
        test = rows[test]
        repeats = np.isin(copies[train], copies[test]) & ~np.isin(train, test)
        if repeats.all():
            raise ValueError(
                "A split has no training text that is not also among its test texts. Pass a "
                "number as cv, and groups that do not repeat one another."
            )
        n_left_out = max(n_left_out, int(repeats.sum()))
        splits.append((train[~repeats], test))
    if n_left_out and not quiet and not _is_number(cv):
        warn(
            "cv puts copies of a text on both sides of a split, so each fit leaves out up to "
            f"{count(n_left_out, 'training sample')}. A number as cv keeps copies together."
        )
    return splits


def _with_unlabelled(split: Split, labelled: Indices, groups: Indices, copies: Indices) -> Split:
    """Add to a split of the ``labelled`` rows all others that tell nothing of its test rows."""
    train = labelled[split[0]]
    test = labelled[split[1]]
    added = ~np.isin(copies, copies[test])
    added[labelled] = False
    keeps_groups_whole = not np.isin(groups[train], groups[test]).any()
    if keeps_groups_whole:
        added &= ~np.isin(groups, groups[test])
    return np.sort(np.concatenate([train, np.flatnonzero(added)])), test


def within(cv: Any, kept: Indices) -> Any:
    """Return what ``cv`` means once only the ``kept`` rows are left; splits by row number move."""
    from skarg.model_selection._labelled import LabelledSplit  # That module imports this one.

    if isinstance(cv, LabelledSplit):
        return LabelledSplit(within(cv.cv, kept))
    if _is_number(cv) or (hasattr(cv, "split") and not isinstance(cv, PredefinedSplit)):
        return cv
    splits = []
    for sides in check_cv(cv).split():
        train, test = (np.flatnonzero(np.isin(kept, _row_numbers(side))) for side in sides)
        if len(test):
            splits.append((train, test))
    if not splits:
        raise ValueError("No test part of cv has a label, or a document that a person annotated.")
    return splits


def _row_numbers(side: ArrayLike) -> Indices:
    rows = np.asarray(side)
    return np.flatnonzero(rows) if rows.dtype == bool else rows


def _is_number(cv: Any) -> bool:
    return cv is None or isinstance(cv, Integral)


def _folds(n_folds: int, classes: NDArray[Any] | None, groups: Any, copies: Indices) -> list[Split]:
    if groups is not None:
        codes = group_codes(groups, len(copies))
        joined = join_groups(codes, copies)
        is_even = joined.max() + 1 >= n_folds and not is_chained(joined, codes, 1 / n_folds)
        # Where nothing is joined, the groups' own names give the folds that scikit-learn would.
        whole = joined if is_even and joined.max() < codes.max() else groups
        splitter = GroupKFold(n_folds) if classes is None else StratifiedGroupKFold(n_folds)
        return list(splitter.split(copies, classes, whole))
    firsts = np.unique(copies, return_index=True)[1]
    if len(firsts) < n_folds:
        raise ValueError(
            f"X has {count(len(firsts), 'distinct sample')}, too few for {n_folds} folds, since "
            "copies stay together. Use fewer folds, or add data."
        )
    if classes is None:
        of_firsts = KFold(n_folds).split(firsts)
    else:
        of_firsts = StratifiedKFold(n_folds).split(firsts, classes[firsts])
    tested = [np.isin(copies, test) for _, test in of_firsts]
    return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in tested]


@contextmanager
def inner_splits(
    model: Any, X: Any, y: Any, groups: Indices | None, kept: Indices | None = None
) -> Iterator[None]:
    """Hold the searches, stacks and calibrations in ``model`` to such splits, for one fit.

    ``X`` is the rows ``kept`` of those that their own splits name; None is all.
    """
    given = [(step, step.cv) for step in _cross_validators(model)]
    if kept is None:
        for step, cv in given:
            _refuse_rows_beyond(len(y), step, cv)
    if given and kept is None and not has_gaps(y) and copies_in(X).max() + 1 == len(y):
        given = []
    try:
        for step, cv in given:
            own = cv if kept is None else within(cv, kept)
            step.cv = make_splits(own, X, y, None if _is_number(cv) else groups, quiet=True)
        yield
    finally:
        for step, cv in given:
            step.cv = cv


def _refuse_rows_beyond(n_rows: int, step: object, cv: object) -> None:
    splits = cv if isinstance(cv, list | tuple) else []
    last = max((_row_numbers(side).max(initial=0) for split in splits for side in split), default=0)
    if last >= n_rows:
        raise ValueError(
            f"The cv of {type(step).__name__} is a list that names row {last}, but it is fitted on "
            f"{n_rows} rows. Inside a fold, give it a number or a splitter as cv."
        )


def _cross_validators(model: Any) -> Iterator[Any]:
    """Yield the steps that split the very rows that ``model`` is fitted on."""
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            yield from _cross_validators(step)
        return
    # "prefit" makes no split, and a share to hold out cannot be given as a list of splits.
    takes_splits = hasattr(model, "cv") and not isinstance(model.cv, str | float)
    if takes_splits and (hasattr(model, "estimator") or is_classifier(model)):
        yield model


def unseen_rows(X: Any, X_test: Any, n_test: int, name: str) -> Indices | None:
    """Return the rows of a test set that repeat no sample of ``X``; None is all of them."""
    copies = copies_in(X, X_test)
    seen = np.isin(copies[-n_test:], copies[:-n_test])
    if seen.all():
        warn(
            f"Every sample of the test set {name!r} is also in the training data. Its scores tell "
            "what the models remember, and nothing about new texts."
        )
    elif seen.any():
        warn(
            f"The test set {name!r} is scored without {count(int(seen.sum()), 'sample')} of "
            f"{n_test:,} that the training data has too."
        )
        return np.flatnonzero(~seen)
    return None
