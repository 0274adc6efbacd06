"""Vectors as the half-precision bytes that the cache holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def to_bytes(vectors: NDArray[np.floating[Any]]) -> bytes:
    """Serialise vectors, refusing those that half precision cannot hold."""
    if not (np.abs(vectors) <= np.finfo(np.float16).max).all():
        raise ValueError("The encoder gave values that are NaN or beyond ±65,504; rescale them.")
    return vectors.astype("<f2").tobytes()


def from_bytes(parts: list[bytes], n_rows: int) -> NDArray[np.float16]:
    """Stack serialised vectors into ``n_rows`` rows."""
    return np.frombuffer(bytearray().join(parts), dtype="<f2").reshape(n_rows, -1)
