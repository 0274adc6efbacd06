"""Objects that are stored as the arguments of a public constructor, not as their private state."""

import re
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd
from joblib import Memory
from scipy import sparse, stats
from sklearn.metrics import check_scoring, make_scorer
from sklearn.model_selection import check_cv
from sklearn.utils import Bunch

import skarg.persistence._trees as _trees
from skarg import metrics
from skarg.persistence._errors import Unknown

_TRIAL = ("values", "params", "distributions", "intermediate_values", "user_attrs", "system_attrs")


def take_apart(value: Any) -> tuple[str, dict[str, Any]] | None:
    """Return the name of the recipe that makes ``value`` and its arguments, if there is one."""
    kind = type(value)
    if isinstance(value, PurePath):
        return "path", {"path": value.as_posix()}
    if kind is re.Pattern and isinstance(value.pattern, str):
        return "pattern", {"pattern": value.pattern, "flags": value.flags}
    if kind in (range, slice):
        return kind.__name__, {"start": value.start, "stop": value.stop, "step": value.step}
    if kind in (set, frozenset):
        return kind.__name__, {"items": sorted(value, key=repr)}
    if kind in (Bunch, OrderedDict):
        return kind.__name__.lower(), {"items": dict(value)}
    if kind is defaultdict and value.default_factory is None:
        return "defaultdict", {"items": dict(value)}
    if isinstance(value, np.dtype) and value.kind in "biufOU":
        return "dtype", {"name": value.str}
    if kind is np.ma.MaskedArray:
        mask = np.ma.getmaskarray(value)
        # What lies under the mask is uninitialised memory.
        data = np.where(mask, np.zeros((), value.dtype), value.data)
        return "masked_array", {"data": data, "mask": mask}
    if kind is np.random.RandomState and value.get_state(False)["bit_generator"] == "MT19937":
        return "random_state", {"state": value.get_state()}
    if kind is Memory:
        return "memory", {"location": value.location, "verbose": value._verbose}
    if kind is pd.Index:
        return "index", {"values": value.to_numpy()}
    if kind is pd.Series:
        return "series", {"values": value.to_numpy(), "index": value.index.tolist()}
    if kind is pd.DataFrame and value.columns.is_unique:
        return "frame", {"columns": value.to_dict("list"), "index": value.index.tolist()}
    if kind is partial and repr(value) == repr(_trees.NUMBER_CHECK):
        return "number_check", {}
    if isinstance(value, type) and value.__module__.startswith("torch_geometric.nn.conv."):
        return "pyg_convolution", {"name": value.__name__}
    if kind is sparse.csr_array:  # skops knows only sparse matrices.
        return "csr_array", {n: getattr(value, n) for n in ("data", "indices", "indptr", "shape")}
    return _take_by_name(value)


def put_together(name: str, arguments: dict[str, Any]) -> Any:
    """Undo :func:`take_apart`."""
    if name not in _MAKERS:
        raise Unknown(f"a value of the kind {name!r:.100}")
    return _MAKERS[name](**arguments)


def requests_of(holder: Any) -> dict[str, dict[str, Any]]:
    """Return what ``set_fit_request`` and its siblings were given, by method."""
    request = vars(holder).get("_metadata_request")
    methods = vars(request).items() if request is not None else ()
    return {name: dict(m.requests) for name, m in methods if getattr(m, "requests", None)}


def restore_requests(holder: Any, requests: dict[str, dict[str, Any]]) -> None:
    """Undo :func:`requests_of`, whether or not metadata routing is on."""
    if requests:
        request = holder._get_metadata_request()
        for method, aliases in requests.items():
            for parameter, alias in aliases.items():
                vars(request)[method].add_request(param=parameter, alias=alias)
        holder._metadata_request = request


def _take_by_name(value: Any) -> tuple[str, dict[str, Any]] | None:
    """Know the classes that are private, or slow to import."""
    match type(value).__module__.partition(".")[0], type(value).__name__:
        case "skarg", "_LinkScorer":
            return "link_scorer", {"metric": value.metric}
        case "skarg", "_DocumentScorer":
            return value.metric.__name__.replace("_f1", "_scorer"), {"match": value.match}
        case "sklearn", "_Scorer":
            return "scorer", {
                "metric": value._score_func,
                "greater_is_better": value._sign > 0,
                "response_method": value._response_method,
                "options": value._kwargs,
                "requests": requests_of(value),
            }
        case "sklearn", "Tree":
            return "tree", _trees.take_tree(value)
        case "sklearn", "TreePredictor":
            return "histogram_tree", _trees.take_histogram_tree(value)
        case "sklearn", "_CVIterableWrapper":
            return "splits", {"splits": value.cv}
        case "sklearn", "_PassthroughScorer":
            return "own_score", {"estimator": value._estimator}
        case "sklearn", "_MultimetricScorer":
            return "scorers", {"scorers": value._scorers, "raise_exc": value._raise_exc}
        case "scipy", _ if hasattr(value, "dist"):
            name = value.dist.name
            if type(value.dist) is type(getattr(stats, str(name), None)):
                return "scipy_distribution", {"name": name, "args": value.args, "kwds": value.kwds}
        case "optuna", name if name.endswith("Distribution"):
            from optuna.distributions import distribution_to_json

            return "optuna_distribution", {"text": distribution_to_json(value)}
        case "optuna", "Study":
            return "optuna_study", {
                "name": value.study_name,
                "directions": [direction.name.lower() for direction in value.directions],
                "user_attrs": value.user_attrs,
                "trials": [_take_trial(trial) for trial in value.trials],
            }
    return None


def _take_trial(trial: Any) -> dict[str, Any]:
    times = [time and time.isoformat() for time in (trial.datetime_start, trial.datetime_complete)]
    fields = {name: getattr(trial, name) for name in _TRIAL}
    return fields | {"state": trial.state.name, "times": times}


def _scorer(metric: Any, options: dict[str, Any], requests: Any, **settings: Any) -> Any:
    scorer = make_scorer(metric, **settings, **options)
    restore_requests(scorer, requests)
    return scorer


def _random_state(state: tuple[Any, ...]) -> np.random.RandomState:
    if not 0 <= state[2] <= len(state[1]):  # NumPy would read outside the key.
        raise ValueError("a random state's position is outside its key")
    made = np.random.RandomState()
    made.set_state(state)
    return made


def _csr_array(data: Any, indices: Any, indptr: Any, shape: Any) -> Any:
    made = sparse.csr_array((data, indices, indptr), shape=shape)
    made.check_format(full_check=True)
    return made


def _scipy_distribution(name: str, args: Any, kwds: Any) -> Any:
    family = vars(stats).get(name)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise Unknown(f"the distribution {name!r:.100}")
    return family(*args, **kwds)


def _memory(location: Any, verbose: int) -> Any:
    # Its constructor would create the folder, and loading writes nothing.
    return Memory(None, verbose=verbose) if location is None else str(location)


def _optuna_distribution(text: str) -> Any:
    from optuna.distributions import json_to_distribution

    return json_to_distribution(text)


def _optuna_study(name: str, directions: Any, user_attrs: Any, trials: Any) -> Any:
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        study = optuna.create_study(study_name=name, directions=directions)
    finally:
        optuna.logging.set_verbosity(verbosity)
    for key, value in user_attrs.items():
        study.set_user_attr(key, value)
    for fields in trials:
        state = optuna.trial.TrialState[fields.pop("state")]
        times = fields.pop("times")
        trial = optuna.trial.create_trial(state=state, **fields)
        trial.datetime_start, trial.datetime_complete = (
            time and datetime.fromisoformat(time) for time in times
        )
        study.add_trial(trial)
    return study


def _pyg_convolution(name: str) -> Any:
    from torch_geometric.nn import conv

    if name not in conv.__all__:
        raise Unknown(f"the convolution {name!r:.100}")
    return getattr(conv, name)


_MAKERS: dict[str, Callable[..., Any]] = {
    "bunch": lambda items: Bunch(**items),
    "component_scorer": metrics.component_scorer,
    "csr_array": _csr_array,
    "defaultdict": lambda items: defaultdict(None, items),
    "dtype": lambda name: np.dtype(name),
    "frame": lambda columns, index: pd.DataFrame(columns, index),
    "frozenset": lambda items: frozenset(items),
    "histogram_tree": _trees.make_histogram_tree,
    "index": lambda values: pd.Index(values),
    "link_scorer": metrics.link_scorer,
    "masked_array": lambda data, mask: np.ma.MaskedArray(data, mask),
    "memory": _memory,
    "number_check": lambda: _trees.NUMBER_CHECK,
    "optuna_distribution": _optuna_distribution,
    "optuna_study": _optuna_study,
    "ordereddict": lambda items: OrderedDict(items),
    "own_score": lambda estimator: check_scoring(estimator),
    "pattern": re.compile,
    "path": lambda path: Path(path),
    "pyg_convolution": _pyg_convolution,
    "random_state": _random_state,
    "range": lambda start, stop, step: range(start, stop, step),
    "relation_scorer": metrics.relation_scorer,
    "scipy_distribution": _scipy_distribution,
    "scorer": _scorer,
    "scorers": lambda scorers, raise_exc: check_scoring(scoring=scorers, raise_exc=raise_exc),
    "series": lambda values, index: pd.Series(values, index),
    "set": lambda items: set(items),
    "slice": lambda start, stop, step: slice(start, stop, step),
    "splits": lambda splits: check_cv(list(splits)),
    "tree": _trees.make_tree,
}
