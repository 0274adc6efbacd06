"""One class for each tree, or any number of labels, as a task."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from sklearn.metrics import f1_score
from torch import Tensor, nn

from skarg.classification._shared._batches import TreeBatch
from skarg.training import Output, Step, Task


@dataclass(frozen=True)
class Classification(Task):
    """Weighted cross-entropy, scored by macro F1.

    With ``label_weights``, those of a 0 and of a 1 in each column, the targets are an indicator
    matrix, and each logit is the log-odds of its own label.
    """

    label_weights: Tensor | None = field(default=None, compare=False)

    def loss(self, network: Any, output: Output, targets: Tensor, batch: TreeBatch) -> Tensor:
        """Return the weighted mean of ``losses``."""
        return (self.losses(network, output, targets, batch) * batch.weights).mean()

    def losses(self, network: Any, output: Output, targets: Tensor, batch: TreeBatch) -> Tensor:
        """Return each tree's loss."""
        return self.cross_entropy(output.logits, targets)

    def cross_entropy(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Return each tree's cross-entropy under ``logits``."""
        if self.label_weights is None:
            return nn.functional.cross_entropy(logits, targets, reduction="none")
        weights = self.label_weights.to(logits).gather(0, targets)
        return nn.functional.binary_cross_entropy_with_logits(
            logits, targets.to(logits), weights, reduction="none"
        ).sum(dim=1)

    def divergence(self, logits: Tensor, others: Tensor) -> Tensor:
        """Return the mean of the two Kullback-Leibler divergences, for each tree."""
        if self.label_weights is not None:
            return ((logits.sigmoid() - others.sigmoid()) * (logits - others)).sum(dim=1) / 2
        own = logits.log_softmax(1)
        other = others.log_softmax(1)
        return ((own.exp() - other.exp()) * (own - other)).sum(dim=1) / 2

    def probabilities(self, logits: Tensor) -> Tensor:
        """Return a column for each class or label."""
        return super().probabilities(logits) if self.label_weights is None else logits.sigmoid()

    def decide(self, probabilities: Tensor) -> Tensor:
        """Return predictions in the form of the targets."""
        if self.label_weights is None:
            return super().decide(probabilities)
        return (probabilities > 0.5).long()

    def score(self, steps: list[Step]) -> float:
        """Return macro F1; for a matrix over each label's 0 and 1, or all 1s would score well."""
        predicted = self.decide(self.probabilities(torch.cat([s.output.logits for s in steps])))
        targets = torch.cat([step.targets for step in steps])
        if targets.ndim == 2:
            targets, predicted = (torch.cat([each, 1 - each], 1) for each in (targets, predicted))
        truth = targets.cpu().numpy()
        guesses = predicted.cpu().numpy()
        return float(f1_score(truth, guesses, average="macro", zero_division=np.nan))
