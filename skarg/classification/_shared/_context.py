"""Context columns as bags of learned tokens: words, categories and ranges of numbers."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from skarg._utils.ragged import gather_ranges, offsets_of
from skarg._utils.vocabulary import learn_vocabulary, look_up
from skarg.structures import SIMILARITIES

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
    counts: Counter[str] = Counter()
    for bags, codes in _bags(cuts, columns):
        for bag, count in zip(bags, np.bincount(codes[rows]).tolist(), strict=False):
            for token in bag if count else ():
                counts[token] += count
    return {"cuts": cuts, "vocabulary": learn_vocabulary(counts)}


def encode_context(
    state: Mapping[str, Any], columns: Columns
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return token ids and the offsets of their bags, one bag for each sample and column."""
    distinct: list[list[str]] = []
    places = []
    for bags, codes in _bags(state["cuts"], columns):
        places.append(codes + len(distinct))
        distinct += bags
    ids = look_up(state["vocabulary"], (token for bag in distinct for token in bag))
    order = np.array(places, dtype=np.int64).T.ravel()
    tokens, offsets = gather_ranges(offsets_of([len(bag) for bag in distinct]), order)
    return ids[tokens], offsets


def context_bags(state: Mapping[str, Any], columns: Columns) -> list[Any]:
    """Return, for each column, a sparse matrix of samples by tokens whose rows have length 1."""
    n_columns = len(state["cuts"])
    if not n_columns:
        return []
    bags = normalize(count_tokens(*encode_context(state, columns), len(state["vocabulary"])))
    return [bags[i::n_columns] for i in range(n_columns)]


def count_tokens(ids: NDArray[np.int64], offsets: NDArray[np.int64], n_tokens: int) -> Any:
    """Count each bag's tokens, leaving the column of unknown ones empty."""
    shape = (len(offsets) - 1, n_tokens + 1)
    matrix = sparse.csr_array(((ids > 0).astype(float), ids, offsets), shape=shape)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _bags(
    cuts: Mapping[str, NDArray[np.float64] | None], columns: Columns
) -> Iterator[tuple[list[list[str]], NDArray[np.intp]]]:
    """Yield each column's distinct bags, and each sample's place among them."""
    for name, points in cuts.items():
        if name not in columns and not str(name).endswith(SIMILARITIES):
            named = [name for name in cuts if not str(name).endswith(SIMILARITIES)]
            raise ValueError(
                f"The model was fitted with the context column {name!r}, which these graphs lack. "
                f"Use TreeGraphTransformer(context={named})."
            )
        # A column that is missing throughout has no type to go by, and no similarities.
        column = columns.get(name, np.full(len(next(iter(columns.values()))), np.nan))
        if points is not None and column.dtype == object and not any(column):
            column = np.full(len(column), np.nan)
        if points is None and column.dtype != object and np.isnan(column).all():
            column = np.full(len(column), "", dtype=object)
        if (points is None) != (column.dtype == object):
            raise ValueError(
                f"The context column {name!r} held {'text' if points is None else 'numbers'} in "
                "fit, but does not now. Convert it to the same type."
            )
        codes, cells = pd.factorize(column, use_na_sentinel=False)
        bags = [_words(cell) if points is None else _ranges(cell, points) for cell in cells]
        yield [[f"{name}\t{token}" for token in bag] for bag in bags], codes


def _ranges(value: float, points: NDArray[np.float64]) -> list[str]:
    if np.isnan(value):
        return ["missing"]
    # Comparing with every cut point gives near values nearly the same tokens.
    sides = [f"{'<=>'[int(np.sign(value - point)) + 1]}{i}" for i, point in enumerate(points)]
    return sides or ["present"]


def _words(text: str) -> list[str]:
    words = _WORD.findall(text.lower())
    return [f"={text}", *words, f"^{words[0]}", f"{words[-1]}$"] if words else ["="]
