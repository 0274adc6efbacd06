"""Fitting support vector machines on a Gram matrix, and calibrating their margins."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.svm import SVC

from skarg._utils.aliases import Floats
from skarg._utils.logistic import Backward, Targets, fit_logistic

_N_FOLDS = 5
# Priors for calibration: they keep it near the plain machine while samples are few, and finite when
# all are classed right. At this slope, a sample on the margin of two classes gets 0.88.
_USUAL_SLOPE = 2.0
_SHIFT_VARIANCE = 0.1
# The margin of a class whose samples all have zero weight. Finite, as metrics refuse infinity.
NEVER = -1e9


@dataclass
class ExactMachines:
    """Machines on a whole Gram matrix; ``costs`` is each sample's price for a margin violation."""

    gram: Floats
    codes: NDArray[np.intp]
    costs: Floats
    n_classes: int

    def fit(self) -> tuple[NDArray[np.intp], Floats, Floats]:
        """Return the support samples, each machine's coefficients for them, and the intercepts."""
        coef, intercept = self._solve(self.gram, self.codes, self.costs)
        used = np.flatnonzero(coef.any(axis=0))
        return used, coef[:, used], intercept

    def held_out_margins(self, test: NDArray[np.bool_]) -> Floats:
        """Return the margins of the ``test`` samples under machines fitted on the others."""
        train = ~test
        coef, intercept = self._solve(
            self.gram[np.ix_(train, train)], self.codes[train], self.costs[train]
        )
        return self.gram[np.ix_(test, train)] @ coef.T + intercept

    def _solve(self, gram: Floats, codes: NDArray[np.intp], costs: Floats) -> tuple[Floats, Floats]:
        positives = positive_classes(self.n_classes)
        coef = np.zeros((len(positives), len(codes)))
        intercept = np.full(len(positives), NEVER)
        for machine, positive in enumerate(positives):
            if positive in codes:
                # The seed is unused, but without one SVC advances NumPy's global generator.
                svc = SVC(kernel="precomputed", random_state=0)
                svc.fit(gram, codes == positive, sample_weight=costs)
                coef[machine, svc.support_] = svc.dual_coef_[0]
                intercept[machine] = svc.intercept_[0]
        return coef, intercept


def positive_classes(n_classes: int) -> range:
    """Return the class that each machine sets against the rest; two classes need one machine."""
    return range(1 if n_classes == 2 else 0, n_classes)


def as_logits(margins: Floats) -> Floats:
    """Return a column for each class, given one for each machine."""
    return np.hstack([np.zeros_like(margins), margins]) if margins.shape[1] == 1 else margins


def calibrate(
    held_out_margins: Callable[[NDArray[np.bool_]], Floats],
    codes: NDArray[np.intp],
    weights: Floats,
    n_classes: int,
    groups: NDArray[np.intp] | None,
    copies: NDArray[np.intp],
) -> tuple[float, Floats]:
    """Return the slope, and each machine's shift, of ``softmax(slope * (margins + shifts))``.

    Both are fitted to held-out margins. Samples must be sorted by class and shuffled within it,
    as they are dealt to the folds in turn, each with its ``copies``.
    """
    slope = _USUAL_SLOPE
    shifts = np.zeros(n_classes)
    folds = pd.factorize(copies)[0] % _N_FOLDS
    # A class that sits in one fold stays in every training set, so nothing is learnt about it.
    tested = np.array([code for code in np.unique(codes) if np.ptp(folds[codes == code])])
    if len(tested) > 1:
        held_out = np.isin(codes, tested)
        if groups is not None:
            whole = np.unique(groups, return_inverse=True)[1] % _N_FOLDS
            # A class that sat in one fold would be missing from that fold's training set.
            if all(np.ptp(whole[codes == code]) for code in tested):
                folds = whole
        logits = np.zeros((len(codes), n_classes))
        for fold in np.unique(folds[held_out]):
            test = held_out & (folds == fold)
            logits[test] = as_logits(held_out_margins(test))
        slope, shifts[tested] = _fit_softmax(
            logits[np.ix_(held_out, tested)], codes[held_out, None] == tested, weights[held_out]
        )
    return slope, np.diff(shifts) if n_classes == 2 else shifts


def _fit_softmax(logits: Floats, truth: NDArray[np.bool_], weights: Floats) -> tuple[float, Floats]:
    """Return the likeliest slope and shifts; fitting its logarithm keeps the slope positive."""
    n_classes = logits.shape[1]

    def model(point: Floats) -> tuple[Floats, Backward]:
        slope = _USUAL_SLOPE * np.exp(point[0])
        scores = slope * (logits + point[1:])

        def backward(errors: Floats) -> Floats:
            return np.append((errors * scores).sum(), slope * errors.sum(axis=0))

        return scores, backward

    targets = Targets(truth.astype(float), weights[:, None] / weights.mean(), exclusive=True)
    precision = np.append(1.0, np.full(n_classes, 1 / _SHIFT_VARIANCE))
    bounds = [(-7, 7)] + [(None, None)] * n_classes
    best = fit_logistic(model, targets, np.zeros(1 + n_classes), precision, bounds=bounds)
    return float(_USUAL_SLOPE * np.exp(best[0])), best[1:]
