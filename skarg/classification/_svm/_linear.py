"""A linear support vector machine by dual coordinate descent (Hsieh et al., 2008).

scikit-learn's would copy the features at four times their size, and again for each fold.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from skarg._utils.aliases import Floats
from skarg._utils.warning import warn

# How far a margin may be from optimal when the solver stops.
_TOLERANCE = 0.01
_MAX_SWEEPS = 1000


def fit_linear(
    features: NDArray[np.float32], rows: NDArray[np.intp], signs: Floats, costs: Floats
) -> tuple[NDArray[np.float32], float]:
    """Return the weights and intercept that ``features[rows]`` give under the hinge loss.

    Rows are projections of unit vectors. What a row lacks in length counts as a feature of its own,
    which restores the kernel's diagonal. The intercept is the weight of a constant feature.
    """
    weights = np.zeros(features.shape[1], np.float32)
    duals = np.zeros(len(features))
    intercept = 0.0
    missing = 1.0 - np.einsum("ij,ij->i", features, features).astype(np.float64).clip(max=1)
    rng = np.random.default_rng(0)
    active = rows
    for _ in range(_MAX_SWEEPS):
        order = rng.permutation(active)
        intercept, worst, slack = _sweep(
            features, missing, signs, costs, order, duals, weights, intercept
        )
        if worst > _TOLERANCE:
            # Samples held firmly at a bound rest until the others have settled.
            active = order[slack < worst]
        elif len(active) < len(rows):
            active = rows
        else:
            return weights, intercept
    warn(
        f"The approximate machine did not converge in {_MAX_SWEEPS} passes over its samples. "
        "Lower C or the largest weights.",
        ConvergenceWarning,
    )
    return weights, intercept


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _sweep(
    features: NDArray[np.float32],
    missing: Floats,
    signs: Floats,
    costs: Floats,
    order: NDArray[np.intp],
    duals: Floats,
    weights: NDArray[np.float32],
    intercept: float,
) -> tuple[float, float, Floats]:
    """Optimise each dual in turn, updating ``duals`` and ``weights``.

    Return the intercept, the steepest usable gradient, and how firmly each sample is at a bound.
    """
    worst = 0.0
    slack = np.empty(len(order))
    for place in range(len(order)):
        row = order[place]
        vector = features[row]
        product = np.float32(0)
        for column in range(len(weights)):
            product += vector[column] * weights[column]
        gradient = signs[row] * (product + intercept) + missing[row] * duals[row] - 1
        if (duals[row] == 0 and gradient >= 0) or (duals[row] == costs[row] and gradient <= 0):
            slack[place] = abs(gradient)
            continue
        slack[place] = 0.0
        worst = max(worst, abs(gradient))
        # The curvature is 2: one from the kernel's diagonal and one from the constant feature.
        dual = min(max(duals[row] - gradient / 2, 0.0), costs[row])
        step = np.float32((dual - duals[row]) * signs[row])
        duals[row] = dual
        intercept += float(step)
        for column in range(len(weights)):
            weights[column] += step * vector[column]
    return intercept, worst, slack
