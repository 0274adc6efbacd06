"""Telling which samples are copies of one another."""

import unicodedata
from collections.abc import Hashable, Iterator, Mapping
from hashlib import blake2b
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

if TYPE_CHECKING:
    from skarg.structures import Graphs


def copy_codes(*parts: Any) -> NDArray[np.intp]:
    """Give the samples of all ``parts`` numbers from 0 up, in turn, and copies the same one.

    Texts are copies if they differ at most in case and spacing, whatever their context. Graphs that
    no transformer made are copies if their nodes, edges and features are the same. Rows of numbers
    are never copies, since different things can measure the same.
    """
    numbers: dict[Hashable, int] = {}
    codes = []
    for row, key in enumerate(chain.from_iterable(map(_keys, parts))):
        codes.append(numbers.setdefault(row if key is None else key, len(numbers)))
    return np.array(codes, dtype=np.intp)


def _keys(X: Any) -> Iterator[str | bytes | None]:
    if isinstance(X, pd.DataFrame):
        X = X["text"] if "text" in X.columns else X
        X = X.to_numpy()
    if hasattr(X, "tocsr") or (isinstance(X, np.ndarray) and X.dtype.kind in "biuf"):
        yield from [None] * X.shape[0]
        return
    for sample in X:
        if isinstance(sample, np.ndarray) and sample.shape == (1,):
            sample = sample[0]
        if hasattr(sample, "graphs"):
            yield _graph_key(sample.graphs, sample.position)
        else:
            yield _folded(_text_of(sample)) or None


def _text_of(sample: Any) -> str:
    """Return the words of a string, tree, document, or list or row of them; else nothing."""
    if isinstance(sample, str):
        return sample
    if isinstance(sample, Mapping):
        return _text_of(sample.get("text"))
    if isinstance(sample, list | tuple) or getattr(sample, "ndim", 0) == 1:
        parts = sample.leaves() if hasattr(sample, "leaves") else sample
        texts = [_text_of(part) for part in parts]
        if any(texts):
            return "".join(text or f"\0{part}" for text, part in zip(texts, parts, strict=True))
    text = getattr(sample, "text", "")
    return text if isinstance(text, str) else ""


def _graph_key(graphs: "Graphs", row: int) -> str | bytes:
    text = _folded(graphs.texts[row])
    if graphs.fingerprint and text:
        return text
    nodes = slice(*graphs.node_offsets[row : row + 2])
    edges = slice(*graphs.edge_offsets[row : row + 2])
    features = slice(*graphs.feature_offsets[row : row + 2])
    labels = ascii([str(label) for label in graphs.vocabulary[graphs.labels[nodes]]])
    digest = blake2b((labels.lower() if graphs.kind == "trees" else labels).encode())
    digest.update(graphs.edges[edges].tobytes())
    digest.update(graphs.features[features].tobytes())
    return digest.digest()


def _folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
