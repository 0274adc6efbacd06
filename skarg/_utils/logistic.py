"""Logistic regression under a normal prior, for classes or for independent labels.

scikit-learn's takes no offset, no bounds, and no prior with a mean or with unequal variances.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, log_softmax

from skarg._utils.aliases import Floats, Indices

# Turns a gradient with respect to the logits into one with respect to the parameters.
Backward = Callable[[Floats], Floats]
# Gives the logits that some parameters make, and the way back.
Model = Callable[[Floats], tuple[Floats, Backward]]
# The least share of the weight that a class counts as having, so that its logit stays finite.
_NEVER = 1e-12


@dataclass(frozen=True)
class Targets:
    """A matrix of 0 and 1, or of probabilities, with a weight for each row or each cell.

    The columns are ``exclusive`` classes under a softmax, or else labels under a sigmoid.
    """

    matrix: Floats
    weights: Floats
    exclusive: bool

    def __getitem__(self, rows: Indices | NDArray[np.bool_]) -> Self:
        return replace(self, matrix=self.matrix[rows], weights=self.weights[rows])

    def once_each(self, copies: Indices) -> Self:
        """Let the ``copies`` of a sample share one weight, since they are one piece of evidence."""
        n_copies = np.bincount(copies, self.weights.any(axis=1))[copies]
        return replace(self, weights=self.weights / np.maximum(n_copies, 1)[:, None])

    def loss(self, logits: Floats) -> tuple[float, Floats]:
        """Return the weighted sum of the cross-entropies, and its gradient."""
        if self.exclusive:
            logs = log_softmax(logits, axis=1)
            losses = -logs * self.matrix
            probabilities = np.exp(logs)
        else:
            losses = np.logaddexp(0, logits) - logits * self.matrix
            probabilities = expit(logits)
        return float((self.weights * losses).sum()), self.weights * (probabilities - self.matrix)

    def totals(self) -> tuple[Floats, Floats]:
        """Return the weight of each column's ones, and of its zeros."""
        return (self.weights * self.matrix).sum(0), (self.weights * (1 - self.matrix)).sum(0)

    def prior(self) -> Floats:
        """Return the best logits that ignore the input."""
        ones, zeros = (np.log(total / len(self.matrix) + _NEVER) for total in self.totals())
        return ones if self.exclusive else ones - zeros

    def balanced(self) -> Self:
        """Give each class the same total weight; a row's mean weight is 1."""
        ones, zeros = (np.maximum(total, _NEVER) for total in self.totals())
        for_ones = self.matrix / ones
        if self.exclusive:
            factors = for_ones.sum(axis=1, keepdims=True)
        else:
            factors = for_ones + (1 - self.matrix) / zeros
        weights = self.weights * factors
        weights = weights / np.maximum(weights.mean(0), _NEVER)
        return replace(self, matrix=for_ones / factors, weights=weights)


def linear(
    X: NDArray[np.floating] | csr_array, offset: Floats | float = 0.0, *, intercept: bool = True
) -> Model:
    """Return the model ``X @ weights + offset``; an ``intercept`` is one more, last, weight."""

    def backward(slopes: Floats) -> Floats:
        gradient = X.T @ slopes.astype(X.dtype)
        if intercept:
            return np.concatenate([gradient, slopes.sum(axis=0, keepdims=True)])
        return gradient

    def model(weights: Floats) -> tuple[Floats, Backward]:
        # Weights of a wider type would make each product copy X.
        logits = X @ weights[: X.shape[1]].astype(X.dtype)
        if intercept:
            logits = logits + weights[-1]
        return logits + offset, backward

    return model


def fit_logistic(
    model: Model,
    targets: Targets,
    mean: Floats,
    precision: Floats | float,
    *,
    start: Floats | None = None,
    bounds: Sequence[tuple[float | None, float | None]] | None = None,
    tolerance: float = 1e-9,
    max_steps: int = 1000,
) -> Floats:
    """Return the likeliest parameters of ``model``, under a prior of this mean and precision.

    The descent begins at ``start``, or else at the mean. It ends once a step gains less than
    ``tolerance`` times the loss.
    """

    def objective(flat: Floats) -> tuple[float, Floats]:
        parameters = flat.reshape(mean.shape)
        logits, backward = model(parameters)
        loss, slopes = targets.loss(logits)
        deviation = parameters - mean
        pull = precision * deviation
        gradient = backward(slopes) + pull
        return loss + float(np.vdot(pull, deviation)) / 2, gradient.ravel()

    first = mean if start is None else start
    options = {"maxiter": max_steps, "maxcor": 5, "ftol": tolerance}
    found = minimize(
        objective, first.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return found.x.reshape(mean.shape)
