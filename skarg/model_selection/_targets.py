"""The three kinds of target that a comparison scores: classes, label matrices and links."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skarg._utils.ragged import object_array
from skarg._utils.targets import encode_targets, encode_with_gaps, labelled_rows
from skarg.structures import Document, as_link_matrices

LINK_LABELS = ["link", "no link"]


def kind_of(y: Any) -> str:
    """Tell from the first sample if ``y`` holds "classes", "label matrices" or "links"."""
    if getattr(y, "ndim", 1) == 2:
        return "label matrices" if y.shape[1] > 1 else "classes"
    first: Any = next(iter(y), None) if np.iterable(y) else None
    if isinstance(first, Document) or np.ndim(first) == 2 or np.shape(first) == (0,):
        return "links"
    return "label matrices" if np.size(first) > 1 else "classes"


def has_gaps(y: Any) -> bool:
    """Tell if ``y`` holds classes, with None or NaN for some rows."""
    return y is not None and kind_of(y) == "classes" and pd.isna(np.array(y, dtype=object)).any()


def read_classes(y: Any, n_samples: int) -> NDArray[Any]:
    """Return checked classes, with None for the rows that have no label."""
    if not has_gaps(y):
        classes, codes = encode_targets(y, n_samples, "compare")
        return classes[codes]
    rows, labels = labelled_rows(y, n_samples, "compare")
    classes, codes = encode_with_gaps(labels, rows, n_samples, [], "compare")
    return object_array([*classes.tolist(), None])[codes]


def read_structured(y: Any, n_samples: int, name: str) -> NDArray[Any]:
    """Return links as an array of Documents or matrices, and label matrices as 0 and 1."""
    if kind_of(y) == "links":
        matrices = as_link_matrices(y, name=name)
        pairs = zip(y, matrices, strict=True)
        read = object_array([each if isinstance(each, Document) else m for each, m in pairs])
    else:
        read = np.asarray(y.toarray() if hasattr(y, "toarray") else y, dtype=object)
        if read.ndim != 2 or not np.isin(read, [0, 1]).all():
            raise ValueError(
                f"{name} has several labels for a sample. Give them as a matrix of 0 and 1, such "
                "as MultiLabelBinarizer makes."
            )
        read = read.astype(int)
    if len(read) != n_samples or not n_samples:
        raise ValueError(f"{name} has {len(read)} entries for {n_samples} samples.")
    return read


def as_plain(predicted: Any, y: NDArray[Any]) -> list[Any]:
    """Return predictions as JSON holds them; a document's links are places in its flat matrix."""
    if kind_of(y) != "links":
        return np.asarray(predicted).tolist()
    sizes = [len(matrix) for matrix in as_link_matrices(y)]
    return [
        np.flatnonzero(m).tolist() for m in as_link_matrices(predicted, sizes, "the prediction")
    ]


def labels_of(y: NDArray[Any], predictions: list[list[Any]]) -> list[Any]:
    """Return the labels to score; those of a matrix are its columns' numbers."""
    if kind_of(y) == "classes":
        return sorted(set(y.tolist()).union(*predictions))
    return LINK_LABELS if y.ndim == 1 else list(range(y.shape[1]))


def hits_and_uses(y: NDArray[Any], predicted: list[Any], labels: list[Any]) -> NDArray[Any]:
    """Count for each sample how often each label is right, then how often true or predicted."""
    if kind_of(y) == "links":
        return np.array(list(map(_count_pairs, as_link_matrices(y), predicted)))
    if y.ndim == 2:
        truth = y.astype(bool)
        guess = np.array(predicted, dtype=bool)
    else:
        truth = np.array(y.tolist())[:, None] == labels
        guess = np.array(predicted)[:, None] == labels
    return np.column_stack([truth & guess, 1.0 * truth + guess])


def _count_pairs(gold: NDArray[np.bool_], found: list[int]) -> list[int]:
    n_pairs = gold.size - len(gold)
    hits = gold.flat[found].sum()
    uses = gold.sum() + len(found)
    return [hits, n_pairs - uses + hits, uses, 2 * n_pairs - uses]
