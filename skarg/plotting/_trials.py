"""Reading parameters and scores out of a scikit-learn search or an Optuna study."""

from collections.abc import Mapping
from itertools import product
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from skarg._utils.composites import pipeline_end
from skarg._utils.parameters import check

if TYPE_CHECKING:
    from optuna import Study
    from optuna.trial import FrozenTrial

_MAX_STEPS = 12

_Candidate = Mapping[str, object]
# The arguments of SearchHeatmapDisplay, by name.
_Trials = dict[str, Any]


def read_search(search: BaseEstimator, x: str, y: str, metric: str | None, bins: int) -> _Trials:
    """Read the candidates of a fitted search."""
    search = _fitted_search(search)
    # From scikit-learn 1.10, successive halving keeps only its last round in cv_results_.
    results = getattr(search, "all_cv_results_", search.cv_results_)
    metric = _choose_metric(search, metric)
    named = metric == "score" and isinstance(search.scoring, str)
    x, y, rows = _select(results["params"], x, y)
    chosen = [results["params"][row] for row in rows]
    # Successive halving scores its early rounds on less data, so they do not compare.
    rounds = np.asarray(results.get("iter", np.zeros(len(results["params"]))))
    return _named_values(chosen, x, y, search.scoring if named else metric) | {
        "scores": np.asarray(results[f"mean_test_{metric}"])[rows],
        "pruned": rounds[rows] < rounds.max(),
        "x_edges": _search_edges(search, chosen, x, bins),
        "y_edges": _search_edges(search, chosen, y, bins),
        "inactive": _inactive_parameters(search),
    }


def read_lengths(search: BaseEstimator, metric: str | None) -> tuple[pd.DataFrame, str]:
    """Return the table of an ``ExplanationLengthDisplay``, and the name of its score."""
    from skarg.classification import TCGNNClassifier  # These two import torch.
    from skarg.inspection import neg_explanation_length

    search = _fitted_search(search)
    scorers = search.scoring if isinstance(search.scoring, Mapping) else {}
    lengths = [name for name, scorer in scorers.items() if scorer is neg_explanation_length]
    metrics = [name for name in scorers if name not in lengths]
    if not lengths or not metrics:
        raise ValueError(
            "The search needs a score and the length, as in "
            'scoring={"f1": "f1_macro", "length": skarg.inspection.neg_explanation_length}.'
        )
    metric = metrics[0] if metric is None else metric
    check("metric", metric, metrics)
    results = search.cv_results_
    rows = []
    for params in results["params"]:
        model = pipeline_end(clone(search.estimator).set_params(**clone(params, safe=False)))
        if isinstance(model, TCGNNClassifier):
            rows.append((_series_name(params), model.alpha))
        else:
            rows.append((type(model).__name__, np.nan))
    table = pd.DataFrame(rows, columns=["series", "alpha"])
    table["length"] = -results[f"mean_test_{lengths[0]}"]
    table["score"] = results[f"mean_test_{metric}"]
    table["deviation"] = results[f"std_test_{metric}"]
    return table, metric


def _series_name(params: _Candidate) -> str:
    """Name a TC-GNN by its searched parameters besides alpha."""
    parts = ["TC-GNN"]
    for key, value in params.items():
        name = _short(key)
        if name != "alpha":
            parts.append(f"{'δ' if name == 'delta' else name}={value}")
    return ", ".join(parts)


def _fitted_search(search: BaseEstimator) -> BaseEstimator:
    search = pipeline_end(search)
    if hasattr(search, "fit"):
        check_is_fitted(search)
    if not hasattr(search, "cv_results_"):
        raise TypeError(
            f"Expected a fitted search such as GridSearchCV; got {type(search).__name__}. "
            "For an Optuna study, use from_study."
        )
    return search


def _inactive_parameters(search: BaseEstimator) -> list[str]:
    """Return those of alpha and delta whose constraints bound in no layer of the refitted model."""
    model = pipeline_end(getattr(search, "best_estimator_", None))
    if not hasattr(model, "inactive_constraints_"):
        return []
    inactive = set(model.inactive_constraints_)
    if model.delta == 1:  # That sets no limit, which says nothing of the lower values.
        inactive.discard("overlap")
    names = []
    for name, constraint in {"alpha": "intensity", "delta": "overlap"}.items():
        later = [f"{constraint}_{layer + 1}" for layer in range(1, len(model.multipliers_))]
        if model.kernel is None or inactive >= {constraint, *later}:
            names.append(name)
    return names


def read_study(study: "Study", x: str, y: str, metric: int | str | None, bins: int) -> _Trials:
    """Read the finished trials of a study."""
    if not hasattr(study, "directions"):
        raise TypeError(
            f"Expected an optuna.Study; got {type(study).__name__}. "
            "For a scikit-learn search, use from_search."
        )
    objective = _choose_objective(study, metric)
    finished = [trial for trial in study.get_trials(deepcopy=False) if trial.state.is_finished()]
    if not finished:
        raise ValueError("The study has no finished trial. Run study.optimize first.")
    x, y, rows = _select([trial.params for trial in finished], x, y)
    chosen = [finished[row] for row in rows]
    name = study.metric_names[objective] if study.metric_names else "objective"
    return _named_values([trial.params for trial in chosen], x, y, name) | {
        "scores": [t.values[objective] if t.state.name == "COMPLETE" else np.nan for t in chosen],
        "pruned": [trial.state.name == "PRUNED" for trial in chosen],
        "x_edges": _study_edges(chosen, x, bins),
        "y_edges": _study_edges(chosen, y, bins),
        "greater_is_better": study.directions[objective].name == "MAXIMIZE",
    }


def _choose_metric(search: BaseEstimator, metric: str | None) -> str:
    prefix = "mean_test_"
    metrics = [key.removeprefix(prefix) for key in search.cv_results_ if key.startswith(prefix)]
    if len(metrics) == 1 and metric in (None, search.scoring):
        return metrics[0]
    chosen = search.refit if metric is None else metric
    if chosen not in metrics:
        raise ValueError(f"metric must be one of the search's, {metrics}; got {metric!r}.")
    return chosen


def _choose_objective(study: "Study", metric: int | str | None) -> int:
    names = study.metric_names or []
    numbers = list(range(len(study.directions)))
    if metric is None and len(numbers) == 1:
        return 0
    if metric in names:
        return names.index(metric)
    if isinstance(metric, int) and metric in numbers:
        return metric
    raise ValueError(f"metric must be one of the study's, {[*numbers, *names]}; got {metric!r}.")


def _select(candidates: list[_Candidate], x: str, y: str) -> tuple[str, str, list[int]]:
    """Return the full names of ``x`` and ``y``, and the candidates that set both."""
    if x == y:
        raise ValueError(f"x and y must be two different parameters; both are {x!r}.")

    def matches(params: _Candidate, name: str) -> list[str]:
        return [name] if name in params else [key for key in params if key.endswith(f"__{name}")]

    pairs: set[tuple[str, str]] = set()
    for params in candidates:
        pairs.update(product(matches(params, x), matches(params, y)))
    # Another step may have an alpha of its own; the one beside delta is meant.
    pairs = {(a, b) for a, b in pairs if a.removesuffix(x) == b.removesuffix(y)} or pairs
    if not pairs:
        searched = sorted({key for params in candidates for key in params})
        raise ValueError(
            f"No candidate sets both {x!r} and {y!r}. Choose x and y among {searched}."
        )
    if len(pairs) > 1:
        raise ValueError(f"x and y could be any of {sorted(pairs)}. Give their full names.")
    x, y = pairs.pop()
    return x, y, [row for row, params in enumerate(candidates) if x in params and y in params]


def _named_values(chosen: list[_Candidate], x: str, y: str, score_name: str) -> _Trials:
    """Return the two parameters' values, and the titles."""
    others = sorted({key for params in chosen for key in params} - {x, y})
    varied = [key for key in others if len({repr(params.get(key)) for params in chosen}) > 1]
    if varied:
        listed = ", ".join(map(_short, varied)) if len(varied) < 3 else f"{len(varied)} parameters"
        score_name = f"{score_name} (best over {listed})"
    is_ambiguous = _short(x) == _short(y)
    return {
        "x_values": [params[x] for params in chosen],
        "y_values": [params[y] for params in chosen],
        "x_name": x if is_ambiguous else _short(x),
        "y_name": y if is_ambiguous else _short(y),
        "score_name": score_name,
    }


def _short(key: str) -> str:
    return key.rpartition("__")[2]


def _search_edges(
    search: BaseEstimator, chosen: list[_Candidate], key: str, bins: int
) -> list[float] | None:
    """Return the cells' borders, if many numbers were drawn from a distribution."""
    spaces = getattr(search, "param_distributions", [])
    spaces = [spaces] if isinstance(spaces, Mapping) else spaces
    drawn = [space[key] for space in spaces if hasattr(space.get(key), "rvs")]
    values = [params[key] for params in chosen]
    numbers = [float(value) for value in values if isinstance(value, Real)]
    if not drawn or len(numbers) < len(values) or len(set(numbers)) <= bins:
        return None
    family = getattr(getattr(drawn[0], "dist", None), "name", "")
    return _edges(min(numbers), max(numbers), bins, log=family in ("loguniform", "reciprocal"))


def _study_edges(trials: list["FrozenTrial"], key: str, bins: int) -> list[float] | None:
    """Return the cells' borders, for a range that is continuous or has many values tried."""
    from optuna.distributions import FloatDistribution, IntDistribution

    ranges = []
    for trial in trials:
        distribution = trial.distributions[key]
        if not isinstance(distribution, FloatDistribution | IntDistribution):
            return None
        if distribution.low == distribution.high:
            return None
        ranges.append(distribution)
    is_stepped = all(each.step is not None for each in ranges)
    if is_stepped and len({trial.params[key] for trial in trials}) <= _MAX_STEPS:
        return None
    low = min(each.low for each in ranges)
    high = max(each.high for each in ranges)
    return _edges(low, high, bins, log=all(each.log for each in ranges))


def _edges(low: float, high: float, bins: int, log: bool) -> list[float]:
    return (np.geomspace if log else np.linspace)(low, high, bins + 1).tolist()
