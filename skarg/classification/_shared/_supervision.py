"""What a classifier's fit learns from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skarg._utils.aliases import Floats, Indices
from skarg._utils.logistic import Targets


@dataclass(frozen=True)
class Supervision:
    """Each sample's class, or row of an indicator matrix, and how much it counts.

    ``matrix`` has a column for each class. It holds probabilities in the rows that are not
    ``labelled``, whose ``codes`` are guesses. ``weights`` include the classes' weights, except that
    an indicator matrix has ``label_weights`` for its 0s and its 1s. Either way these tilt the
    logits by ``decision_weights``. No split may part ``groups``, or ``copies`` of a text.
    """

    codes: Indices
    matrix: Floats
    labelled: NDArray[np.bool_]
    weights: Floats
    label_weights: Floats | None
    decision_weights: Floats
    groups: Indices
    copies: Indices

    @property
    def targets(self) -> Targets:
        """The same, for a logistic regression."""
        weights = self.weights[:, None]
        if self.label_weights is not None:
            weights = weights * np.where(self.codes, self.label_weights[1], self.label_weights[0])
        return Targets(self.matrix, weights, exclusive=self.label_weights is None)

    @cached_property
    def counts(self) -> NDArray[np.bool_]:
        """Which classes each labelled sample counts for; a label's 0 is a class too."""
        is_matrix = self.label_weights is not None
        counts = np.hstack([self.matrix, 1 - self.matrix]) if is_matrix else self.matrix
        return (counts > 0) & (self.labelled & (self.weights > 0))[:, None]
