"""Reaching the estimator inside pipelines and searches."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

_OF_A_SEARCH = ("best_estimator_", "param_grid", "param_distributions")


def split_model(model: Any) -> tuple[Any, Any]:
    """Return a fitted model's transformers, as a pipeline or None, and its last estimator."""
    steps = []
    while isinstance(model, Pipeline) or any(hasattr(model, name) for name in _OF_A_SEARCH):
        if isinstance(model, Pipeline):
            *earlier, model = (step for _, step in model.steps)
            steps += [step for step in earlier if step not in (None, "passthrough")]
        elif getattr(model, "refit", True):
            check_is_fitted(model, "best_estimator_")
            model = model.best_estimator_
        else:
            raise ValueError("The search kept no model. Run it with refit=True.")
    return (make_pipeline(*steps) if steps else None), model


def last_step(model: Any) -> Any:
    """Return the estimator at the end of any fitted pipelines and searches."""
    return split_model(model)[1]


def last_input(model: Any, X: Any) -> Any:
    """Return what :func:`last_step` gets when ``model`` gets ``X``."""
    before, _ = split_model(model)
    return X if before is None else before.transform(X)


def pipeline_end(model: Any) -> Any:
    """Return the last step of any pipelines, without looking inside a search."""
    return pipeline_end(model[-1]) if isinstance(model, Pipeline) else model


def seed_all(model: Any, seed: int | None, *, keep_given: bool) -> bool:
    """Set each ``random_state``, also of a search's candidates, and tell if there is any."""
    is_random = False
    for each in [model, *_candidates(model)]:
        states = {k: v for k, v in each.get_params().items() if k.split("__")[-1] == "random_state"}
        each.set_params(**{k: seed for k, v in states.items() if v is None or not keep_given})
        is_random |= bool(states)
    return is_random


def _candidates(model: Any) -> list[Any]:
    """Return the estimators that a search lists as values of its parameters."""
    search = pipeline_end(model)
    grids = getattr(search, "param_grid", None) or getattr(search, "param_distributions", [])
    return [
        value
        for grid in ([grids] if isinstance(grids, Mapping) else grids)
        for values in grid.values()
        if isinstance(values, list | tuple)
        for value in values
        if hasattr(value, "fit")
    ]


def fit_with_groups(model: Any, *data: Any, groups: Any) -> Any:
    """Fit ``model``, and give ``groups`` to the splitters and steps that take them."""
    # Routing would pass them to every candidate, and those that take none would fail.
    predictors = [each for each in _candidates(model) if hasattr(each, "predict")]
    routed = groups is not None and all(_asks(each, "fit") for each in [model, *predictors])
    last = model
    prefix = ""
    while not routed and isinstance(last, Pipeline):
        name, last = last.steps[-1]
        prefix += f"{name}__"
    taken = routed or has_fit_parameter(last, "groups") or _asks(getattr(last, "cv", None), "split")
    extra = {f"{prefix}groups": np.asarray(groups)} if taken and groups is not None else {}
    with config_context(enable_metadata_routing=routed):
        model.fit(*data, **extra)
    return model


@contextmanager
def training_shown(model: Any, shown: bool) -> Iterator[None]:
    """Turn on the progress bars of the networks in ``model``, for the time of one fit."""
    parts = [model, *model.get_params().values()] if shown else []
    quiet = [p for p in parts if hasattr(p, "max_epochs") and not getattr(p, "verbose", True)]
    for part in quiet:
        part.verbose = True
    try:
        yield
    finally:
        for part in quiet:
            part.verbose = False


def _asks(consumer: Any, method: str) -> bool:
    with config_context(enable_metadata_routing=True):
        try:
            return bool(get_routing_for_object(consumer).consumes(method, ["groups"]))
        except NotImplementedError:  # A few meta-estimators, such as AdaBoost, route nothing.
            return False
