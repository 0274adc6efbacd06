"""A model's logits, taken apart into a bias, context columns and nodes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from skarg._utils.aliases import Floats
from skarg.structures import SIMILARITIES


@dataclass(frozen=True)
class Parts:
    """What adds up to the logits: a ``bias``, each column of ``context``, and the chosen ``nodes``.

    The shapes are (n_graphs, n_classes), (n_graphs, n_columns, n_classes) and (n_nodes, n_classes).
    ``assignment`` has a column for each fragment, which marks its nodes.
    """

    bias: Floats
    context: Floats
    nodes: Floats
    assignment: NDArray[np.bool_]
    offsets: NDArray[np.int64]

    @property
    def chosen(self) -> NDArray[np.bool_]:
        """Which nodes count."""
        return self.assignment.sum(axis=1) > 0

    def logits(self, kept: NDArray[np.bool_] | None = None) -> Floats:
        """Add up the parts, with the ``kept`` nodes in place of the chosen."""
        nodes = self.nodes * (self.chosen if kept is None else kept)[:, None]
        return self.bias + self.context.sum(axis=1) + np.add.reduceat(nodes, self.offsets[:-1])

    def towards(self, classes: NDArray[np.intp], multilabel: bool) -> tuple[Floats, Floats, Floats]:
        """Return the three parts as log-odds of one class for each graph."""
        own = np.eye(self.bias.shape[1])[classes]
        slopes = own
        if not multilabel:
            # Log-odds are not linear in the logits, so each rival counts by its mean share among
            # the rivals on the way from the bias to the logits.
            steps, widths = np.polynomial.legendre.leggauss(64)
            start = np.where(own, -np.inf, self.bias)
            way = self.logits() - self.bias
            for step, width in zip(steps, widths, strict=True):
                slopes = slopes - width / 2 * softmax(start + (step + 1) / 2 * way, axis=1)
        nodes = (self.nodes * slopes.repeat(np.diff(self.offsets), axis=0)).sum(axis=1)
        bias = log_odds(self.bias, classes, multilabel)
        return bias, (self.context * slopes[:, None]).sum(axis=2), nodes


def log_odds(logits: Floats, classes: NDArray[np.intp], multilabel: bool) -> Floats:
    """Return the log-odds of one class for each row."""
    own = np.arange(logits.shape[1]) == classes[:, None]
    return logits[own] - (0 if multilabel else logsumexp(np.where(own, -np.inf, logits), axis=1))


def by_column(names: list[str], weights: Floats) -> dict[str, float]:
    """Name the context's weights; a column's similarities to the sentence count as its own."""
    totals: dict[str, float] = {}
    for name, weight in zip(names, weights.tolist(), strict=True):
        column = name.rpartition("\t")[0] if str(name).endswith(SIMILARITIES) else name
        totals[column] = totals.get(column, 0.0) + weight
    return totals
