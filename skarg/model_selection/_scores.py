"""From a comparison's predictions to F1, its spread, paired intervals and p-values."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats

from skarg.model_selection._fits import Part, Rows
from skarg.model_selection._targets import hits_and_uses, labels_of

Floats = NDArray[np.float64]
_N_DRAWS = 2000
_DRAWS_AT_ONCE = 100


class Run(NamedTuple):
    """What one fit predicted for some ``rows`` of a test set; None is all."""

    estimator: str
    seed: int
    rows: Rows
    predicted: list[Any]
    seconds: float
    best_params: str


def summarize(runs: list[Run], test: Part, baseline: str) -> pd.DataFrame:
    """Return a row for each estimator and label."""
    labels = labels_of(test.y, [run.predicted for run in runs])
    groups = np.arange(len(test.y)) if test.groups is None else test.groups
    seeds = list(dict.fromkeys(run.seed for run in runs))
    n_groups = groups.max() + 1
    tallies = defaultdict(list)
    for run in runs:
        tallies[run.estimator].append((run, _tally(run, test.y, groups, labels)))

    rng = np.random.default_rng(0)
    draws = defaultdict(list)
    for _ in range(_N_DRAWS // _DRAWS_AT_ONCE):
        by_group = rng.exponential(size=(n_groups, _DRAWS_AT_ONCE))
        by_seed = dict(zip(seeds, rng.exponential(size=(len(seeds), _DRAWS_AT_ONCE)), strict=True))
        for name, listed in tallies.items():
            sums = [tally @ by_group for _, tally in listed]
            # A fold weighs what its groups do, so one that is a single group varies too.
            weights = [by_seed[run.seed] * s[-1] for (run, _), s in zip(listed, sums, strict=True)]
            draws[name].append(_mean(np.array(list(map(_f1, sums))), np.array(weights)[:, None]))

    scores = {
        name: np.array([_f1(tally.sum(axis=1)) for _, tally in listed])
        for name, listed in tallies.items()
    }
    tested = [groups if run.rows is None else groups[run.rows] for run, _ in tallies[baseline]]
    n_tested = len(np.unique(np.concatenate(tested)))
    tables = []
    shown = ["class macro" if label == "macro" else label for label in test.columns or labels]
    for name, own in scores.items():
        gains = np.hstack(draws[name]) - np.hstack(draws[baseline])
        low, high = np.percentile(gains, [2.5, 97.5], axis=1)
        columns = {
            "estimator": name,
            "label": pd.Series([*shown, "macro"], dtype=object),
            "f1": _mean(own),
            "f1_std": pd.DataFrame(own).std(),
            "n_runs": len(own),
            "fit_seconds": np.mean([run.seconds for run, _ in tallies[name]]),
            "difference": _mean(own) - _mean(scores[baseline]),
        }
        chosen = "; ".join(dict.fromkeys(run.best_params for run, _ in tallies[name]))
        columns |= {"low": low, "high": high, "best_params": chosen, "p_value": np.nan}
        if name != baseline and n_tested > 1:
            columns["p_value"] = _p_value(columns["difference"], gains, n_tested)
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _p_value(difference: Any, draws: Floats, n_groups: int) -> Floats:
    """Test against no difference, both ways, with the bootstrap's standard error.

    For a mean over groups this is the paired t-test. The share of draws beyond zero would call
    three lucky samples significant, since no weighting of them changes the sign.
    """
    # The Bayesian bootstrap's variance is too small by this factor.
    error = draws.std(axis=1) * np.sqrt((n_groups + 1) / (n_groups - 1))
    return 2 * stats.t.sf(abs(difference).round(12) / error.clip(min=1e-15), n_groups - 1)


def _tally(run: Run, y: NDArray[Any], groups: NDArray[np.intp], labels: list[Any]) -> Any:
    """Count by group each label's hits, then its uses; the last row is the share of samples."""
    rows = np.arange(len(y)) if run.rows is None else run.rows
    counts = hits_and_uses(y[rows], run.predicted, labels)
    counts = np.column_stack([counts, np.full(len(rows), 1 / len(rows))])
    places = groups[rows], np.arange(len(rows))
    members = sparse.csr_array((np.ones(len(rows)), places), (groups.max() + 1, len(rows)))
    return (members @ sparse.csr_array(counts)).T


def _f1(sums: Floats) -> Floats:
    """Return each label's F1, NaN if it is neither true nor predicted, and then their mean."""
    hits, uses = np.split(sums[:-1], 2)
    scores = np.divide(2 * hits, uses, out=np.full(hits.shape, np.nan), where=uses > 0)
    return np.concatenate([scores, _mean(scores)[None]])


def _mean(scores: Floats, weights: Any = 1.0) -> Floats:
    known = ~np.isnan(scores) * weights
    with np.errstate(invalid="ignore"):
        return np.nansum(scores * known, axis=0) / known.sum(axis=0)
