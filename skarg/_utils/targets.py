"""Checking the labels and weights that estimators get in ``fit``."""

import re
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import DataConversionWarning

from skarg._utils.aliases import ClassWeight, Floats, Indices
from skarg._utils.label_lists import LABEL_LIST
from skarg._utils.parameters import Number, check
from skarg._utils.ragged import object_array
from skarg._utils.warning import warn

_BINARIZE = (
    "For several labels a sample, pass a matrix of 0 and 1 with a column for each label, as "
    "sklearn.preprocessing.MultiLabelBinarizer().fit_transform(y) makes from lists of labels."
)
# Fewer labels than this say little about how common a class is.
_FEW_LABELS = 50
_LIST_OF_ONE = re.compile(r"""\[\s*['"].*['"]\s*\]""")


def encode_targets(
    y: Any, n_samples: int, owner: str, *, multilabel: bool = False
) -> tuple[NDArray[Any], Indices]:
    """Return the sorted classes in ``y``, and each sample's place among them.

    With ``multilabel``, an indicator matrix gives the names of its columns and itself.
    """
    labels = _as_array(y, n_samples, owner)
    if labels.ndim == 2:
        if not multilabel:
            raise ValueError(f"{owner} takes a 1d array of labels; got the shape {labels.shape}.")
        names = y.columns if hasattr(y, "columns") else range(labels.shape[1])
        for column, name in enumerate(names):
            if isinstance(name, str) and not name.strip():
                raise ValueError(f"Column {column} of y has an empty name. Name it, or drop it.")
        return np.array(list(names)), _indicators(labels)
    missing = np.flatnonzero(pd.isna(labels))
    if len(missing):
        raise ValueError(
            f"y has no label (None or NaN) in row {missing[0]}, and in {len(missing)} of "
            f"{n_samples} rows in all. Drop those rows, or give them a label such as 'none'."
        )
    if labels.dtype == object:
        labels = _of_one_type(labels)
    elif labels.dtype.kind == "U" and isinstance(y, list | tuple):
        # NumPy has turned any numbers among the strings into strings.
        _of_one_type(np.array(y, dtype=object).ravel())
    if labels.dtype.kind in "fc":
        odd = np.flatnonzero(~np.isfinite(labels) | (labels != np.round(labels.real)))
        if len(odd):
            raise ValueError(
                f"Unknown label type: y is continuous ({labels[odd[0]]} in row {odd[0]}), but "
                f"{owner} is a classifier. Pass class names or whole numbers."
            )
    refuse_blank_labels(labels, "y")
    classes, codes = np.unique(labels, return_inverse=True)
    _refuse_written_lists(classes, codes)
    _warn_of_respellings(classes)
    if len(classes) < 2:
        raise ValueError(
            f"{owner} needs at least two classes, but y has only one class, "
            f"{classes.tolist()[0]!r}. Add samples of another class, or stratify the split."
        )
    return classes, codes


def labelled_rows(y: Any, n_samples: int, owner: str) -> tuple[Indices, NDArray[Any]]:
    """Return the rows whose label is neither None nor NaN, and their labels."""
    labels = _as_array(y, n_samples, owner)
    if labels.ndim == 2:
        return np.arange(n_samples), labels
    if labels.dtype.kind == "U" and isinstance(y, list | tuple):
        labels = np.array(y, dtype=object).ravel()  # NumPy has turned any NaN into "nan".
    rows = np.flatnonzero(~pd.isna(labels))
    labels = labels[rows]
    is_all_numbers = all(isinstance(label, Real | np.bool_) for label in labels.tolist())
    return rows, np.array(labels.tolist()) if is_all_numbers else labels


def rows_to_score(y: Any, n_samples: int, owner: str) -> tuple[Indices, NDArray[Any]]:
    """Return the labelled rows and their labels, of which there must be some."""
    rows, labels = labelled_rows(y, n_samples, owner)
    if not len(rows):
        raise ValueError("y has no labelled row to score.")
    return rows, labels


def leave_out_gaps(
    codes: Indices, sample_weight: ArrayLike | None, reason: str
) -> tuple[Indices, Floats]:
    """Give the rows whose code is -1 the first class and no weight, and warn with ``reason``."""
    is_gap = codes < 0
    warn(
        f"y has no label (None or NaN) in {is_gap.sum()} of {len(codes)} rows, the first being "
        f"row {is_gap.argmax()}. {reason}"
    )
    return codes.clip(min=0), given_weights(sample_weight, len(codes)) * ~is_gap


def encode_with_gaps(
    labels: NDArray[Any], rows: Indices, n_samples: int, more: list[Hashable], owner: str
) -> tuple[NDArray[Any], Indices]:
    """Encode the ``labels`` of some ``rows`` among classes with ``more``; other rows get -1."""
    every = [*labels.tolist(), *more]
    if not every:
        raise ValueError(f"y has no label (None or NaN) in any row; {owner} has nothing to learn.")
    given = np.full(n_samples, None)
    given[rows] = labels
    refuse_blank_labels(given, "y")
    # Gaps are filled for the while, so that an error names the right row.
    filled = object_array(every[:1] * n_samples + more)
    filled[rows] = every[: len(rows)]
    classes, found = encode_targets(filled, len(filled), owner)
    codes = np.full(n_samples, -1)
    codes[rows] = found[rows]
    return classes, codes


def _refuse_written_lists(classes: NDArray[Any], codes: Indices) -> None:
    """Refuse a list that a file has turned into text, since it would be learned as one class."""
    names = list(map(str, classes.tolist()))
    is_list = [bool(LABEL_LIST.fullmatch(name) or _LIST_OF_ONE.fullmatch(name)) for name in names]
    if any(is_list):
        row = np.array(is_list)[codes].argmax()
        raise ValueError(
            f"y has the string {names[codes[row]]!r:.60} in row {row}, which is a list of labels "
            f"written as text. Read such strings with ast.literal_eval. {_BINARIZE}"
        )


def refuse_blank_labels(labels: NDArray[Any], name: str) -> None:
    """Refuse what a missing label becomes in a file or an array of strings: blanks, or "nan"."""
    texts = [label if isinstance(label, str | bytes) else "other" for label in labels.tolist()]
    is_blank = [not text.strip() for text in texts]
    is_nan = [text in ("nan", "<NA>") for text in texts]
    for what, is_such in (("an empty string", is_blank), ("a NaN turned into text", is_nan)):
        if any(is_such):
            raise ValueError(
                f"{name} has {what} as the label in row {is_such.index(True)}, and in "
                f"{sum(is_such)} of {len(labels)} rows in all. Drop those rows if they have no "
                "label, or for rules to learn from them, mark them with None."
            )


def _warn_of_respellings(classes: NDArray[Any]) -> None:
    first_of: dict[str, str] = {}
    for name in map(str, classes.tolist()):
        first = first_of.setdefault(name.strip().casefold(), name)
        if first != name:
            warn(f"y has the labels {first!r:.60} and {name!r:.60}, which count as two classes.")


def sample_weights(
    sample_weight: ArrayLike | None,
    class_weight: ClassWeight,
    classes: NDArray[Any],
    codes: Indices,
) -> Floats:
    """Return each sample's weight times its class's; at least two classes keep some weight.

    For an indicator matrix the classes' part is left to :func:`label_weights`.
    """
    weights = given_weights(sample_weight, len(codes))
    if codes.ndim == 2:
        if not weights.any():
            raise ValueError("The weight is zero for every sample.")
        return weights
    totals = np.bincount(codes, weights, len(classes))
    weights = weights * _class_weights(class_weight, classes.tolist(), totals)[codes]
    left = classes[np.unique(codes[weights > 0])].tolist()
    if len(left) < 2:
        found = f"outside the class {left[0]!r}" if left else "for every sample"
        raise ValueError(
            f"The weight is zero {found}. "
            "sample_weight and class_weight must leave at least two classes a positive weight."
        )
    return weights


def label_weights(
    class_weight: ClassWeight, classes: NDArray[Any], matrix: Indices, weights: Floats
) -> Floats:
    """Return the weight of a 0 and of a 1 in each column; a dict gives those of the 1s."""
    if isinstance(class_weight, str):
        totals = (np.bincount(column, weights, 2) for column in matrix.T)
        return np.column_stack([_class_weights(class_weight, [0, 1], each) for each in totals])
    ones = _class_weights(class_weight, classes.tolist(), weights @ matrix)
    return np.stack([np.ones_like(ones), ones])


def decision_weights(
    class_weight: ClassWeight,
    classes: NDArray[Any],
    codes: Indices,
    sample_weight: ArrayLike | None,
) -> Floats:
    """Return the factor by which ``class_weight`` raises the odds of each class or label.

    A model that was trained with it gives true probabilities once they are divided by that. The
    factor is 1 for a class that training does not see.
    """
    weights = given_weights(sample_weight, len(codes))
    if codes.ndim == 2:
        of_zeros, of_ones = label_weights(class_weight, classes, codes, weights)
        seen = (of_zeros * (weights @ (1 - codes)) > 0) & (of_ones * (weights @ codes) > 0)
        return np.divide(of_ones, of_zeros, out=np.ones(len(classes)), where=seen)
    totals = np.bincount(codes, weights, len(classes))
    factors = _class_weights(class_weight, classes.tolist(), totals)
    seen = factors * totals > 0
    return np.where(seen, factors / np.average(factors[seen], weights=totals[seen]), 1.0)


def _indicators(matrix: NDArray[Any]) -> Indices:
    known = np.where(pd.isna(matrix), np.nan, matrix) if matrix.dtype == object else matrix
    odd = np.argwhere((known != 0) & (known != 1))
    if len(odd):
        row, column = odd[0]
        raise ValueError(
            f"y has {matrix[row].tolist()[column]!r} in row {row}, column {column}. {_BINARIZE}"
        )
    if (matrix == matrix[:1]).all():
        raise ValueError("Every row of y has the same labels, so there is nothing to learn.")
    return matrix.astype(np.intp)


def _as_array(y: Any, n_samples: int, owner: str) -> NDArray[Any]:
    if y is None:
        raise ValueError(
            f"{owner} requires y to be passed, but the target y is None. Call fit(X, labels)."
        )
    expected = "y should be a 1d array with one label for each sample"
    try:
        labels = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
    except ValueError:
        labels = object_array(list(y))
    if labels.dtype == object and labels.ndim == 1:
        for row, label in enumerate(labels):
            if isinstance(label, list | tuple | set | frozenset | np.ndarray):
                raise ValueError(f"{expected}; got {label!r:.60} in row {row}. {_BINARIZE}")
    if labels.ndim == 2 and labels.shape[1] == 1:
        warn(
            "A column-vector y was passed when a 1d array was expected. "
            "Change the shape of y to (n_samples,), for example with ravel().",
            DataConversionWarning,
        )
        labels = labels[:, 0]
    if labels.ndim not in (1, 2):
        found = f"the shape {labels.shape}" if labels.ndim else f"a {type(y).__name__}"
        raise ValueError(f"{expected}; got {found}.")
    if len(labels) != n_samples:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has {n_samples} and y has "
            f"{len(labels)}. Pass one label for each sample."
        )
    if not n_samples:
        raise ValueError(f"X and y are empty; {owner} needs samples of at least two classes.")
    return labels


def _of_one_type(labels: NDArray[np.object_]) -> NDArray[Any]:
    """Return strings as they are and numbers as a numeric array; refuse anything else."""
    strings = isinstance(labels[0], str)
    for row, label in enumerate(labels):
        if not isinstance(label, str if strings else Real | np.bool_):
            found = f"{labels[0]!r} in row 0 and " if row else ""
            raise ValueError(
                f"Unknown label type: y has {found}{label!r} in row {row}. "
                "Labels must be all strings or all whole numbers, with none missing."
            )
    return labels if strings else np.array(labels.tolist())


def given_weights(sample_weight: ArrayLike | None, n_samples: int) -> Floats:
    """Return ``sample_weight`` as checked numbers; ones if it is None."""
    try:
        weights = np.asarray(1.0 if sample_weight is None else sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold one number for each sample: {error}") from None
    if weights.ndim == 0:
        weights = np.full(n_samples, weights)
    if weights.shape != (n_samples,):
        raise ValueError(
            f"sample_weight has the shape {weights.shape}; expected ({n_samples},), "
            "one weight for each sample."
        )
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        raise ValueError(
            f"sample_weight must be finite and not negative; row {bad[0]} is {weights[bad[0]]}."
        )
    return weights


def halfway(totals: ArrayLike, n_samples: float) -> Floats:
    """Return weights that make each class's total the root of what it is, or less on few data."""
    power = 0.5 * n_samples / (n_samples + _FEW_LABELS) - 1
    counts = np.asarray(totals, np.float64)
    return np.where(counts > 0, counts, 1.0) ** power


def _class_weights(
    class_weight: ClassWeight,
    classes: list[Any],
    totals: NDArray[np.floating[Any] | np.integer[Any]],
) -> Floats:
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        share = totals.sum() / max(np.count_nonzero(totals), 1)
        return np.divide(share, totals, out=np.zeros(len(classes)), where=totals > 0)
    if isinstance(class_weight, str) and class_weight == "auto":
        factors = halfway(totals, totals.sum())
        return factors / np.average(factors, weights=totals) if totals.any() else factors
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            "class_weight must be None, 'auto', 'balanced' or a dict from class to weight; "
            f"got {class_weight!r}."
        )
    unknown = [label for label in class_weight if label not in classes]
    # A fold may lack a rare class, so a spare key is a mistake only if some class has no key.
    if unknown and any(label not in class_weight for label in classes):
        raise ValueError(f"class_weight names {unknown}, but the classes in y are {classes}.")
    for label, weight in class_weight.items():
        check(f"class_weight[{label!r}]", weight, Number(0))
    return np.array([class_weight.get(label, 1.0) for label in classes], dtype=np.float64)
