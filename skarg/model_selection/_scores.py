"""From a comparison's predictions to F1, its spread and paired intervals."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from skarg.model_selection._fits import Part, Rows

Floats = NDArray[np.float64]
_N_DRAWS, _DRAWS_AT_ONCE = 2000, 100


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
    labels = sorted({*test.y.tolist(), *(label for run in runs for label in run.predicted)})
    groups = np.arange(len(test.y)) if test.groups is None else test.groups
    seeds, n_groups = list(dict.fromkeys(run.seed for run in runs)), groups.max() + 1
    tallies = defaultdict(list)
    for run in runs:
        tallies[run.estimator].append((run, _tally(run, test.y, groups, labels)))

    rng, draws = np.random.default_rng(0), defaultdict(list)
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
    tables = []
    for name, own in scores.items():
        gains = np.hstack(draws[name]) - np.hstack(draws[baseline])
        low, high = np.percentile(gains, [2.5, 97.5], axis=1)
        columns = {
            "estimator": name,
            "label": pd.Series([*labels, "macro"], dtype=object),
            "f1": _mean(own),
            "f1_std": pd.DataFrame(own).std(),
            "n_runs": len(own),
            "fit_seconds": np.mean([run.seconds for run, _ in tallies[name]]),
            "difference": _mean(own) - _mean(scores[baseline]),
        }
        chosen = "; ".join(dict.fromkeys(run.best_params for run, _ in tallies[name]))
        tables.append(pd.DataFrame(columns | {"low": low, "high": high, "best_params": chosen}))
    return pd.concat(tables, ignore_index=True)


def _tally(run: Run, y: NDArray[Any], groups: NDArray[np.intp], labels: list[Any]) -> Any:
    """Count by group each label's hits, then its uses; the last row is the share of samples."""
    rows = np.arange(len(y)) if run.rows is None else run.rows
    truth, guess = (np.array(each)[:, None] == labels for each in (y[rows].tolist(), run.predicted))
    counts = np.column_stack(
        [truth & guess, 1.0 * truth + guess, np.full(len(rows), 1 / len(rows))]
    )
    places = groups[rows], np.arange(len(rows))
    members = sparse.csr_array((np.ones(len(rows)), places), (groups.max() + 1, len(rows)))
    return (members @ sparse.csr_array(counts)).T


def _f1(sums: Floats) -> Floats:
    """Return each label's F1, NaN if it is neither true nor predicted, and then their mean."""
    hits, uses = np.split(sums[:-1], 2)
    scores = np.divide(2 * hits, uses, out=np.full(hits.shape, np.nan), where=uses > 0)
    return np.concatenate([scores, np.nanmean(scores, axis=0, keepdims=True)])


def _mean(scores: Floats, weights: Any = 1.0) -> Floats:
    known = ~np.isnan(scores) * weights
    with np.errstate(invalid="ignore"):
        return np.nansum(scores * known, axis=0) / known.sum(axis=0)
