"""What a network is trained to do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from skarg.training._batches import Output, Step

if TYPE_CHECKING:
    from skorch.callbacks import Callback


@dataclass(frozen=True)
class Task(ABC):
    """A loss and a score, which with the targets of its ``Samples`` is all that training is told.

    ``n_classes``, ``probabilities`` and ``decide`` only serve skorch's scoring callbacks.
    """

    n_classes: int = 2

    @abstractmethod
    def loss(self, network: Any, output: Output, targets: Tensor, batch: Any) -> Tensor:
        """Return a batch's loss without the constraints; ``network.training`` tells the phase."""

    @abstractmethod
    def score(self, steps: list[Step]) -> float:
        """Score the validation batches of an epoch; higher is better."""

    def callbacks(self) -> list["Callback"]:
        """Return what the task itself must run during one network's training."""
        return []

    def probabilities(self, logits: Tensor) -> Tensor:
        """Return a column for each class; a lone logit is that of the second."""
        if logits.ndim == 1:
            logits = torch.stack([torch.zeros_like(logits), logits], dim=1)
        return logits.softmax(dim=1)

    def decide(self, probabilities: Tensor) -> Tensor:
        """Return predictions in the form of the targets."""
        return probabilities.argmax(dim=1)
