"""Revising the beliefs about unlabelled rows while a network trains."""

import numpy as np
from scipy.special import softmax
from skorch import NeuralNet
from skorch.callbacks import Callback
from torch import Tensor

from skarg._utils.aliases import Floats
from skarg.classification._shared._batches import TreeBatch
from skarg.classification._tcgnn._beliefs import Beliefs
from skarg.training import Output


class Revision(Callback):
    """Steps the statements' multipliers after each epoch, and records them and the violations.

    It keeps what the network learns from in ``targets``, whose classes are tilted by
    ``decision_weights`` as the network's logits are.
    """

    def __init__(self, first: Beliefs, targets: Floats, decision_weights: Floats) -> None:
        self.first = first
        self.targets = targets
        self.decision_weights = decision_weights

    def on_train_begin(self, net: NeuralNet, **kwargs: object) -> None:
        self._believe(self.first)
        # A row that an epoch does not draw keeps what was believed of it.
        self._logits = np.log(self.targets + 1e-9)

    def on_batch_end(
        self, net: NeuralNet, batch: tuple[TreeBatch, Tensor], y_pred: Output, **kwargs: object
    ) -> None:
        self._logits[batch[0].rows] = y_pred.logits.detach().cpu().numpy()

    def on_epoch_end(self, net: NeuralNet, **kwargs: object) -> None:
        knowledge = self.first.knowledge
        violations = [0.0] * len(knowledge.statements)
        logits = self._logits[self.first.rows] - np.log(self.decision_weights)
        if len(logits):
            violations = knowledge.violations(softmax(logits, axis=1))
            self._believe(self._beliefs.nudged(logits))
        multipliers = self._beliefs.multipliers.tolist()
        for statement, violation, multiplier in zip(
            knowledge.statements, violations, multipliers, strict=True
        ):
            net.history.record(f"train_{statement.name}", violation)
            net.history.record(f"lambda_{statement.name}", multiplier)

    def _believe(self, beliefs: Beliefs) -> None:
        self._beliefs = beliefs
        tilted = beliefs.probabilities * self.decision_weights
        self.targets[beliefs.rows] = tilted / tilted.sum(axis=1, keepdims=True)
