"""The skorch callbacks that every fit uses."""

from collections.abc import Callable
from typing import Self

import torch
from skorch import NeuralNet
from skorch.callbacks import Callback
from torch import Tensor

from skarg._utils.progress import progress_bar
from skarg.training._batches import Batch, Output, Samples, Step
from skarg.training._constrained import history_key
from skarg.training._estimator import Ascent
from skarg.training._net import StopTraining

Scorer = Callable[[list[Step]], float]


class DualAscent(Callback):
    """Steps the multipliers after each batch, and records them and the violations each epoch.

    The rate is per epoch, so it means the same on a corpus of any size. Without an ``ascent`` the
    multipliers stay as they are. ``peak_<name>`` is a multiplier's highest value within the epoch.
    """

    def __init__(self, ascent: Ascent | None) -> None:
        self.ascent = ascent

    def on_epoch_begin(self, net: NeuralNet, dataset_train: Samples, **kwargs: object) -> None:
        self._n_train = dataset_train.epoch_size
        self._seen: dict[str, list[Tensor]] = {}
        self._peaks = [layer.values.clone() for layer in net.module_.multipliers]

    def on_batch_end(
        self,
        net: NeuralNet,
        batch: tuple[Batch, Tensor],
        training: bool,
        y_pred: Output,
        **kwargs: object,
    ) -> None:
        for layer, violations in enumerate(y_pred.violations):
            if training and self.ascent is not None:
                multipliers = net.module_.multipliers[layer]
                step = self.ascent.rate * len(batch[0]) / self._n_train
                multipliers.ascend(violations, step, self.ascent.tolerances(multipliers.names))
                self._peaks[layer] = self._peaks[layer].maximum(multipliers.values)
            for name, values in violations.items():
                key = f"{'train' if training else 'valid'}_{history_key(name, layer)}"
                self._seen.setdefault(key, []).append(values.detach())

    def on_epoch_end(self, net: NeuralNet, **kwargs: object) -> None:
        for key, values in self._seen.items():
            net.history.record(key, torch.cat(values).mean().item())
        for layer, multipliers in enumerate(net.module_.multipliers):
            peaks = self._peaks[layer].tolist()
            for (name, value), peak in zip(multipliers.as_dict().items(), peaks, strict=True):
                net.history.record(f"lambda_{history_key(name, layer)}", value)
                net.history.record(f"peak_{history_key(name, layer)}", peak)


class WeightAveraging(Callback):
    """Validates, and ends with, a moving average of the weights over about the last ``epochs``.

    The average is both more accurate and steadier than the last step, which matters when a small
    validation set picks the epoch.
    """

    def __init__(self, epochs: float) -> None:
        self.epochs = epochs

    def on_train_begin(self, net: NeuralNet, **kwargs: object) -> None:
        self._weights = [each.data for each in net.module_.parameters() if each.requires_grad]
        self._spare = [weight.clone() for weight in self._weights]
        self._steps = 0
        self._averaged = False

    def on_epoch_begin(self, net: NeuralNet, dataset_train: Samples, **kwargs: object) -> None:
        self._window = self.epochs * max(dataset_train.epoch_size / net.batch_size, 1)
        self._use(averaged=False)

    def on_batch_begin(self, net: NeuralNet, training: bool, **kwargs: object) -> None:
        self._use(averaged=not training)

    def on_batch_end(self, net: NeuralNet, training: bool, **kwargs: object) -> None:
        if training:
            self._steps += 1
            # The window starts short, so that the random first weights are soon forgotten.
            share = 1 / max(1, min(self._window, self._steps / 3))
            torch._foreach_lerp_(self._spare, self._weights, share)

    def on_epoch_end(self, net: NeuralNet, **kwargs: object) -> None:
        self._use(averaged=True)

    def _use(self, averaged: bool) -> None:
        if averaged != self._averaged:
            self._averaged = averaged
            for spare, weight in zip(self._spare, self._weights, strict=True):
                held = weight.clone()
                weight.copy_(spare)
                spare.copy_(held)


class BestEpoch(Callback):
    """Scores each epoch on the validation set, and restores the best in the end.

    An epoch's merit is its score less the amount by which its violations pass their tolerance;
    the score alone often picks an early epoch that ignores the constraints. The loss breaks ties.
    """

    def __init__(self, score: Scorer, ascent: Ascent | None) -> None:
        self.score = score
        self.ascent = ascent

    def initialize(self) -> Self:
        self.merit_: tuple[float, ...] = ()
        self._steps: list[Step] = []
        self.epoch_ = 0
        return self

    def on_batch_end(
        self,
        net: NeuralNet,
        batch: tuple[Batch, Tensor],
        training: bool,
        y_pred: Output,
        **kwargs: object,
    ) -> None:
        if not training:
            self._steps.append(Step(y_pred, batch[1], batch[0]))

    def on_epoch_end(self, net: NeuralNet, **kwargs: object) -> None:
        net.history.record("valid_score", float(self.score(self._steps)))
        net.history.record("valid_score_best", self.consider(net))
        self._steps = []

    def consider(self, net: NeuralNet) -> bool:
        """Keep the weights if the history's last epoch is the best so far, and tell if it is."""
        row = net.history[-1]
        excess = 0.0
        for layer, multipliers in enumerate(net.module_.multipliers):
            tolerances = self.ascent.tolerances(multipliers.names) if self.ascent else {}
            for name, tolerance in tolerances.items():
                # Under dual ascent, violations hover around the tolerance rather than below it.
                excess += max(0.0, row[f"valid_{history_key(name, layer)}"] - 1.5 * tolerance)
        merit = (row["valid_score"] - excess, -float(row["valid_loss"]))
        improved = merit > self.merit_
        if improved:
            self.merit_ = merit
            self.epoch_ = len(net.history)
            self._state = {key: value.clone() for key, value in net.module_.state_dict().items()}
        return improved

    def on_train_end(self, net: NeuralNet, **kwargs: object) -> None:
        if self.merit_:
            net.module_.load_state_dict(self._state)


class Patience(Callback):
    """Stops once ``patience`` epochs have passed since the best."""

    # On little data an epoch is a few steps, and the score may stand still before learning starts.
    MIN_STEPS = 200

    def __init__(self, best: BestEpoch, patience: int, n_inherited: int = 0) -> None:
        self.best = best
        self.n_inherited = n_inherited
        self.patience = patience

    def on_epoch_end(self, net: NeuralNet, **kwargs: object) -> None:
        n_steps = sum(row["train_batch_count"] for row in net.history[self.n_inherited :])
        if len(net.history) - self.best.epoch_ >= self.patience and n_steps >= self.MIN_STEPS:
            raise StopTraining


class Progress(Callback):
    """Shows a bar over the epochs."""

    def on_train_begin(self, net: NeuralNet, **kwargs: object) -> None:
        self.bar_ = progress_bar(net.max_epochs, "Training", True, unit="epoch")

    def on_epoch_end(self, net: NeuralNet, **kwargs: object) -> None:
        row = net.history[-1]
        shown = {key: f"{row[key]:.3f}" for key in ("train_loss", "valid_score") if key in row}
        self.bar_.set_postfix(shown, refresh=False)
        self.bar_.update()

    def on_train_end(self, net: NeuralNet, **kwargs: object) -> None:
        self.bar_.close()
