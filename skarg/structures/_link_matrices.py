"""Checking the link matrices that users pass as ``y``."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skarg.structures._document import Document


def describe_document(position: int, document: Any = None) -> str:
    """Name a document in a message, by position and by id if it has one."""
    known = isinstance(document, Document) and document.id is not None
    return f"document {position}" + (f" ({document.id!r})" if known else "")


def as_link_matrices(
    y: Any, sizes: Sequence[int] | None = None, name: str = "y", *, binary: bool = True
) -> list[NDArray[Any]]:
    """Return a dense square matrix for each of ``y``'s Documents, or dense or sparse matrices."""
    expected = "a list with a link matrix or a Document for each document"
    if not isinstance(y, Iterable) or isinstance(y, str) or hasattr(y, "toarray"):
        raise TypeError(f"{name} must be {expected}; got {y!r:.60}. Wrap a single one in a list.")
    entries = list(y)
    if sizes is not None and len(entries) != len(sizes):
        raise ValueError(
            f"There are {len(sizes)} documents, but {name} has {len(entries)} entries; "
            f"it must be {expected}."
        )
    return [
        _checked(
            entry,
            None if sizes is None else sizes[position],
            f"In {name}, {describe_document(position, entry)}",
            binary,
        )
        for position, entry in enumerate(entries)
    ]


def _checked(entry: Any, size: int | None, place: str, binary: bool) -> NDArray[Any]:
    if isinstance(entry, Document):
        entry = entry.link_matrix()
    try:
        matrix = np.asarray(entry.toarray() if hasattr(entry, "toarray") else entry, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{place} is no matrix of numbers: {entry!r:.60}.") from None
    if matrix.shape == (0,):
        matrix = matrix.reshape(0, 0)
    if size is None and matrix.ndim:
        size = len(matrix)
    if matrix.shape != (size, size):
        raise ValueError(
            f"{place} has a matrix of shape {matrix.shape}; expected ({size}, {size}), a row and "
            "a column for each argument."
        )
    wrong = (matrix != 0) & (matrix != 1) if binary else ~np.isfinite(matrix)
    if wrong.any():
        i, j = np.argwhere(wrong)[0]
        allowed = "0 or 1" if binary else "finite numbers"
        raise ValueError(f"{place} has {matrix[i, j]} at [{i}, {j}]; entries must be {allowed}.")
    if binary and matrix.diagonal().any():
        raise ValueError(
            f"{place} has a self-link: argument {matrix.diagonal().argmax()} is linked to itself. "
            "The diagonal must be zero."
        )
    return matrix.astype(bool) if binary else matrix
