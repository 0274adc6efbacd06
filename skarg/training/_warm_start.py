"""Keeping a fitted model whole through a warm start."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from skarg.training._estimator import NeuralEstimator

_Model = TypeVar("_Model", bound=NeuralEstimator)
_Arguments = ParamSpec("_Arguments")


def all_or_nothing(
    fit: Callable[Concatenate[_Model, _Arguments], _Model],
) -> Callable[Concatenate[_Model, _Arguments], _Model]:
    """Make a warm start that fails, or is interrupted, leave the model as it was."""

    @wraps(fit)
    def guarded(model: _Model, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Model:
        fitted = dict(vars(model)) if model._continues() else {}
        try:
            return fit(model, *args, **kwargs)
        except BaseException:
            for name, value in fitted.items():
                setattr(model, name, value)
            raise

    return guarded
