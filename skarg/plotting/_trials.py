"""Reading two parameters and a score out of a scikit-learn search or an Optuna study."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skarg._utils.composites import pipeline_end

_MAX_STEPS = 12


def read_search(search: Any, x: str, y: str, metric: str | None, bins: int) -> dict[str, Any]:
    """Return the arguments of ``SearchHeatmapDisplay`` for a fitted search."""
    search = pipeline_end(search)
    if hasattr(search, "fit"):
        check_is_fitted(search)
    if not hasattr(search, "cv_results_"):
        raise TypeError(
            f"Expected a fitted search such as GridSearchCV; got {type(search).__name__}. "
            "For an Optuna study, use from_study."
        )
    # From scikit-learn 1.10, successive halving keeps only its last round in cv_results_.
    results = getattr(search, "all_cv_results_", search.cv_results_)
    metric = _choose_metric(search, metric)
    keys, rows = _select(results["params"], x, y)
    chosen = [results["params"][row] for row in rows]
    # Successive halving scores its early rounds on less data, so they do not compare.
    rounds = np.asarray(results.get("iter", np.zeros(len(results["params"]))))
    pruned = rounds[rows] < rounds.max()
    named = metric == "score" and isinstance(search.scoring, str)
    spaces = getattr(search, "param_distributions", [])
    spaces = [spaces] if isinstance(spaces, Mapping) else spaces
    edges: list[list[float] | None] = []
    for key in keys:
        values = [params[key] for params in chosen]
        drawn = [space[key] for space in spaces if hasattr(space.get(key), "rvs")]
        if drawn and _numeric(values) and len(set(values)) > bins:
            family = getattr(getattr(drawn[0], "dist", None), "name", "")
            log = family in ("loguniform", "reciprocal")
            edges.append(_edges(min(values), max(values), bins, log))
        else:
            edges.append(None)
    return _arguments(chosen, keys, edges, search.scoring if named else metric) | {
        "scores": np.asarray(results[f"mean_test_{metric}"])[rows],
        "pruned": pruned,
    }


def read_study(study: Any, x: str, y: str, metric: int | str | None, bins: int) -> dict[str, Any]:
    """Return the arguments of ``SearchHeatmapDisplay`` for a study's finished trials."""
    if not hasattr(study, "directions"):
        raise TypeError(
            f"Expected an optuna.Study; got {type(study).__name__}. "
            "For a scikit-learn search, use from_search."
        )
    objective = _choose_objective(study, metric)
    finished = [trial for trial in study.get_trials(deepcopy=False) if trial.state.is_finished()]
    if not finished:
        raise ValueError("The study has no finished trial. Run study.optimize first.")
    keys, rows = _select([trial.params for trial in finished], x, y)
    trials = [finished[row] for row in rows]
    edges: list[list[float] | None] = []
    for key in keys:
        ranges = [trial.distributions[key] for trial in trials]
        is_range = all(hasattr(each, "low") and each.low < each.high for each in ranges)
        many = len({repr(trial.params[key]) for trial in trials}) > _MAX_STEPS
        if is_range and (many or any(each.step is None for each in ranges)):
            low, high = min(each.low for each in ranges), max(each.high for each in ranges)
            edges.append(_edges(low, high, bins, all(each.log for each in ranges)))
        else:
            edges.append(None)
    name = study.metric_names[objective] if study.metric_names else "objective"
    return _arguments([trial.params for trial in trials], keys, edges, name) | {
        "scores": [t.values[objective] if t.state.name == "COMPLETE" else np.nan for t in trials],
        "pruned": [trial.state.name == "PRUNED" for trial in trials],
        "greater_is_better": study.directions[objective].name == "MAXIMIZE",
    }


def _choose_metric(search: Any, metric: str | None) -> str:
    prefix = "mean_test_"
    metrics = [key.removeprefix(prefix) for key in search.cv_results_ if key.startswith(prefix)]
    if len(metrics) == 1 and metric in (None, search.scoring):
        return metrics[0]
    chosen = search.refit if metric is None else metric
    if chosen not in metrics:
        raise ValueError(f"metric must be one of the search's, {metrics}; got {metric!r}.")
    return chosen


def _choose_objective(study: Any, metric: int | str | None) -> int:
    names, numbers = study.metric_names or [], list(range(len(study.directions)))
    if metric is None and len(numbers) == 1:
        return 0
    if metric in names:
        return names.index(metric)
    if isinstance(metric, int) and metric in numbers:
        return metric
    raise ValueError(f"metric must be one of the study's, {[*numbers, *names]}; got {metric!r}.")


def _select(
    candidates: Sequence[Mapping[str, Any]], x: str, y: str
) -> tuple[tuple[str, str], list[int]]:
    """Return the full names of ``x`` and ``y``, and the candidates that set both."""
    if x == y:
        raise ValueError(f"x and y must be two different parameters; both are {x!r}.")

    def matches(params: Mapping[str, Any], name: str) -> list[str]:
        return [name] if name in params else [key for key in params if key.endswith(f"__{name}")]

    pairs = {(a, b) for each in candidates for a in matches(each, x) for b in matches(each, y)}
    # Another step may have an alpha of its own; the one beside delta is meant.
    pairs = {(a, b) for a, b in pairs if a.removesuffix(x) == b.removesuffix(y)} or pairs
    if not pairs:
        searched = sorted({key for params in candidates for key in params})
        raise ValueError(
            f"No candidate sets both {x!r} and {y!r}. Choose x and y among {searched}."
        )
    if len(pairs) > 1:
        raise ValueError(f"x and y could be any of {sorted(pairs)}. Give their full names.")
    keys = pairs.pop()
    return keys, [row for row, params in enumerate(candidates) if set(keys) <= set(params)]


def _arguments(
    chosen: list[Mapping[str, Any]], keys: tuple[str, str], edges: list[Any], score_name: str
) -> dict[str, Any]:
    others = sorted({key for params in chosen for key in params} - set(keys))
    varied = [key for key in others if len({repr(params.get(key)) for params in chosen}) > 1]
    if varied:
        listed = ", ".join(map(_short, varied)) if len(varied) < 3 else f"{len(varied)} parameters"
        score_name = f"{score_name} (best over {listed})"
    names = keys if _short(keys[0]) == _short(keys[1]) else tuple(map(_short, keys))
    return {
        "x_values": [params[keys[0]] for params in chosen],
        "y_values": [params[keys[1]] for params in chosen],
        "x_name": names[0],
        "y_name": names[1],
        "x_edges": edges[0],
        "y_edges": edges[1],
        "score_name": score_name,
    }


def _short(key: str) -> str:
    return key.rpartition("__")[2]


def _numeric(values: list[Any]) -> bool:
    return all(isinstance(value, Real) for value in values)


def _edges(low: float, high: float, bins: int, log: bool) -> list[float]:
    return (np.geomspace if log else np.linspace)(low, high, bins + 1).tolist()
