"""Context columns as bags of learned tokens: words, categories and ranges of numbers."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skarg.structures._ragged import offsets_of
from skarg.training._vocabulary import learn_vocabulary, look_up

Columns = Mapping[str, NDArray[Any]]
_N_RANGES = 12
_WORD = re.compile(r"\w+|[^\w\s]")


def learn_context(columns: Columns, rows: NDArray[np.intp]) -> dict[str, Any]:
    """Learn the cut points of numeric columns, and the vocabulary, from the training ``rows``."""
    cuts: dict[str, NDArray[np.float64] | None] = {}
    for name, column in columns.items():
        cuts[name] = None
        if column.dtype != object:
            known = column[rows][~np.isnan(column[rows])]
            levels = np.linspace(0, 1, _N_RANGES + 1)
            cuts[name] = np.unique(np.quantile(known, levels)) if len(known) else known
    bags = _bags(cuts, {name: column[rows] for name, column in columns.items()})
    return {"cuts": cuts, "vocabulary": learn_vocabulary(token for bag in bags for token in bag)}


def encode_context(
    state: Mapping[str, Any], columns: Columns
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return token ids and the offsets of their bags, one bag for each sample and column."""
    bags = _bags(state["cuts"], columns)
    ids = look_up(state["vocabulary"], (token for bag in bags for token in bag))
    return ids, offsets_of([len(bag) for bag in bags])


def _bags(cuts: Mapping[str, NDArray[np.float64] | None], columns: Columns) -> list[list[str]]:
    by_column = []
    for name, points in cuts.items():
        if name not in columns:
            raise ValueError(
                f"The model was fitted with the context column {name!r}, which these graphs lack. "
                f"Use TreeGraphTransformer(context={list(cuts)})."
            )
        column = columns[name]
        # A column that is missing throughout has no type to go by.
        if points is not None and column.dtype == object and not any(column):
            column = np.full(len(column), np.nan)
        if points is None and column.dtype != object and np.isnan(column).all():
            column = np.full(len(column), "", dtype=object)
        if (points is None) != (column.dtype == object):
            raise ValueError(
                f"The context column {name!r} held {'text' if points is None else 'numbers'} in "
                "fit, but does not now. Convert it to the same type."
            )
        bags = [_words(cell) if points is None else _ranges(cell, points) for cell in column]
        by_column.append([[f"{name}\t{token}" for token in bag] for bag in bags])
    return [bag for sample in zip(*by_column, strict=True) for bag in sample]


def _ranges(value: float, points: NDArray[np.float64]) -> list[str]:
    if np.isnan(value):
        return ["missing"]
    # Comparing with every cut point gives near values nearly the same tokens.
    sides = [f"{'<=>'[int(np.sign(value - point)) + 1]}{i}" for i, point in enumerate(points)]
    return sides or ["present"]


def _words(text: str) -> list[str]:
    words = _WORD.findall(text.lower())
    return [f"={text}", *words, f"^{words[0]}", f"{words[-1]}$"] if words else ["="]
