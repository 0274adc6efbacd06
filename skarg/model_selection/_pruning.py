"""Stopping unpromising Optuna trials between epochs."""

import os
from typing import Any, Self

from optuna import Trial
from optuna.pruners import NopPruner, ThresholdPruner
from optuna.study import StudyDirection
from optuna_integration.skorch import SkorchPruningCallback

_DIRECTIONS = {
    "valid_score": StudyDirection.MAXIMIZE,
    "valid_loss": StudyDirection.MINIMIZE,
    "train_loss": StudyDirection.MINIMIZE,
}


class PruningCallback(SkorchPruningCallback):
    """Report each epoch's score to an Optuna trial, and prune the trial when Optuna says so.

    The score is the whole model's macro F1 on the rows that ``validation_fraction`` holds out. With
    only a few dozen of them, pruning is mostly chance.

    Unlike Optuna's own callback it survives ``clone``, so it works inside a pipeline and under
    cross-validation. There only the first fold reports, and of an ensemble only the first member,
    so that all trials are compared on the same data. Pass ``error_score="raise"``, or
    scikit-learn turns the pruning into a NaN score; and fit in the trial's own process, with
    ``n_jobs=1``.

    Parameters
    ----------
    trial : optuna.Trial
        The trial that this fit belongs to.
    monitor : str, default="valid_score"
        A key of the estimator's ``history_``. Optuna ranks it in the study's direction, so a score
        needs ``direction="maximize"`` and a loss ``"minimize"``.

    See Also
    --------
    search_space : Ready distributions for a study.

    Examples
    --------
    >>> import optuna
    >>> from skarg import TCGNNClassifier
    >>> trial = optuna.create_study(direction="maximize").ask()
    >>> model = TCGNNClassifier(callbacks=[PruningCallback(trial)])
    """

    def __init__(self, trial: Trial, monitor: str = "valid_score") -> None:
        _check_direction(trial, monitor)
        super().__init__(trial, monitor)
        self._n_fits = 0
        self._process = os.getpid()

    def on_train_begin(self, net: Any, **kwargs: Any) -> None:
        """Count the fit; skorch calls this.

        Parameters
        ----------
        net : skorch.NeuralNet
            The net in training.
        **kwargs : dict
            What else skorch passes.
        """
        if os.getpid() != self._process:
            raise RuntimeError(
                "PruningCallback cannot reach its trial from a worker process. Cross-validate with "
                "n_jobs=1, and run the trials in parallel instead."
            )
        self._n_fits += 1

    def on_epoch_end(self, net: Any, **kwargs: Any) -> None:
        """Report, and raise ``optuna.TrialPruned`` if the trial should end; skorch calls this.

        Parameters
        ----------
        net : skorch.NeuralNet
            The net in training.
        **kwargs : dict
            What else skorch passes.
        """
        if self._monitor not in net.history[-1]:
            raise ValueError(
                f"The history has no {self._monitor!r}; it has {sorted(net.history[-1])}. "
                "Keys that start with 'valid' need a validation_fraction above 0."
            )
        if self._n_fits == 1:
            super().on_epoch_end(net, **kwargs)

    def __sklearn_clone__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def _check_direction(trial: Trial, monitor: str) -> None:
    # A finished or fixed trial has no study, and these two pruners rank nothing.
    study = getattr(trial, "study", None)
    if study is None or isinstance(study.pruner, NopPruner | ThresholdPruner):
        return
    if monitor in _DIRECTIONS and _DIRECTIONS[monitor] not in study.directions:
        raise ValueError(
            f"This study would prune the trials with the best {monitor}. Create it with "
            f"direction={_DIRECTIONS[monitor].name.lower()!r}, or pass another monitor=."
        )
