"""Machines on a Nyström approximation, which compares each tree with a few landmarks only."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky
from scipy.linalg.blas import strmm
from scipy.linalg.lapack import dtrtri

from skarg._utils.aliases import Floats
from skarg._utils.ragged import runs
from skarg.classification._svm._memory import STRIP_VALUES
from skarg.classification._svm._solver import NEVER, positive_classes
from skarg.kernels import Forest

# Added to the landmarks' diagonal, as one tree may be a landmark of two classes.
_JITTER = 1e-4


class NystroemMachines:
    """Linear machines on the projections of ``forest``'s ``rows`` onto the landmarks' span.

    With L Lᵀ the landmarks' Gram matrix, a tree's features are L⁻¹ times its kernel with them.
    """

    def __init__(
        self,
        kernel: Callable[[Forest, Forest | None], Floats],
        forest: Forest,
        rows: NDArray[np.intp],
        codes: NDArray[np.intp],
        costs: Floats,
        n_classes: int,
        n_landmarks: int,
    ) -> None:
        self._codes = codes
        self._costs = costs
        self._n_classes = n_classes
        self._landmarks = choose_landmarks(codes, n_landmarks)
        trees = forest.take(rows[self._landmarks])
        self._whitener = _inverse_factor(kernel(trees, None))
        self._features = np.empty((len(rows), n_landmarks), np.float32)
        for places in runs(range(len(rows)), lambda _: n_landmarks, STRIP_VALUES):
            strip = self._features[places[0] : places[-1] + 1]
            strip[:] = kernel(forest.take(rows[places]), trees)
            strip[:] = strmm(1.0, self._whitener, strip.T, lower=True, overwrite_b=True).T

    def fit(self) -> tuple[NDArray[np.intp], Floats, Floats]:
        """Return the landmarks, each machine's coefficients for them, and the intercepts."""
        weights, intercept = self._solve(np.arange(len(self._codes)))
        return self._landmarks, (weights @ self._whitener).astype(np.float64), intercept

    def held_out_margins(self, test: NDArray[np.bool_]) -> Floats:
        """Return the margins of the ``test`` samples under machines fitted on the others."""
        weights, intercept = self._solve(np.flatnonzero(~test))
        # No new tree is a landmark, but most of a rare class may be. So the weights lose the
        # directions that only held-out landmarks span, which are their columns of L⁻¹.
        private = self._whitener[:, test[self._landmarks]].astype(np.float64)
        removed = private @ np.linalg.solve(private.T @ private, private.T @ weights.T)
        lost = self._features @ removed.astype(np.float32)
        # Those directions also served as an intercept, and that part is given back.
        intercept += lost[~test].mean(axis=0, dtype=np.float64)
        return (self._features @ weights.T - lost)[test] + intercept

    def _solve(self, rows: NDArray[np.intp]) -> tuple[NDArray[np.float32], Floats]:
        # Importing numba is slow, so it waits until it is needed.
        from skarg.classification._svm._linear import fit_linear

        positives = positive_classes(self._n_classes)
        weights = np.zeros((len(positives), len(self._landmarks)), np.float32)
        intercept = np.full(len(positives), NEVER)
        for machine, positive in enumerate(positives):
            if positive in self._codes[rows]:
                signs = np.where(self._codes == positive, 1.0, -1.0)
                weights[machine], intercept[machine] = fit_linear(
                    self._features, rows, signs, self._costs
                )
        return weights, intercept


def choose_landmarks(codes: NDArray[np.intp], n_landmarks: int) -> NDArray[np.intp]:
    """Take a sample from each class in turn; samples are sorted by class and shuffled within it.

    Nearly all of a rare class are support trees, and an even draw would miss most of them.
    """
    place_in_class = np.arange(len(codes)) - np.searchsorted(codes, codes)
    return np.sort(np.argsort(place_in_class, kind="stable")[:n_landmarks])


def _inverse_factor(gram: Floats) -> NDArray[np.float32]:
    """Return L⁻¹, overwriting ``gram``."""
    np.fill_diagonal(gram, 1 + _JITTER)
    factor = cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
    return dtrtri(factor, lower=True, overwrite_c=True)[0].astype(np.float32)
