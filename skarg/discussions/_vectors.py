"""Vectors that are compared by their directions."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.floating]
_Float = TypeVar("_Float", bound=np.floating)


def unit(vectors: NDArray[_Float], floor: float = 1e-12) -> NDArray[_Float]:
    """Scale each vector to the length 1. One that is shorter than ``floor`` stays short."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(floor)
