"""Running estimators on the same splits and seeds."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skarg._utils.holdout import group_codes
from skarg._utils.parameters import check
from skarg._utils.progress import progress_bar
from skarg._utils.targets import labelled_rows, refuse_blank_labels
from skarg._utils.workers import run_all
from skarg.model_selection._fits import (
    Checkpoint,
    Fit,
    Part,
    Result,
    Rows,
    fit_and_predict,
    with_seed,
)
from skarg.model_selection._scores import Run, summarize
from skarg.model_selection._splits import copies_in, make_splits, unseen_rows, within
from skarg.model_selection._targets import has_gaps, kind_of, read_classes, read_structured
from skarg.structures import annotated_rows, as_rows


class _Key(NamedTuple):
    """What tells one fit of a comparison from the others."""

    name: str
    split: int
    seed: int


def compare(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    cv: Any = None,
    test_sets: Mapping[str, tuple[Any, ...]] | None = None,
    seeds: Sequence[int] = (0, 1, 2),
    baseline: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    verbose: bool = True,
    return_estimators: bool = False,
) -> Any:
    """Fit classifiers or link predictors on the same splits and seeds, and compare their F1.

    F1 is the harmonic mean of precision and recall. Each estimator's gain over a baseline comes
    with an interval and a p-value, which tell whether it is more than noise.

    Texts that differ at most in case and spacing are copies, whatever their labels and context, and
    so are identical graphs. Copies never stand on both sides of a split. That also holds for the
    ``cv`` of a search, stack or calibration that is one of the estimators or a step of one.

    Parameters
    ----------
    estimators : dict
        Estimators, pipelines or searches, by name.
    X : array-like, Graphs or list
        The samples, in a form that every estimator takes. To set a model of text beside models of
        graphs, pass texts and start the latter with their transformer.
    y : array-like
        A class for each sample, or a label indicator matrix, or Documents or link matrices.
        Documents that no person annotated are left out, with a warning, here and in ``test_sets``.
        A class of None or NaN marks an unlabelled row. Those are never scored, and only a model
        with ``rules`` or ``class_shares``, or a search over such a model, trains on them.
    groups : array-like of shape (n_samples,), optional
        Each sample's document or topic. They reach the splitter and every estimator that asks for
        them. Give them whenever samples share documents, or the intervals will claim too much.
    cv : int, splitter or list of (train, test), optional
        How to split ``X``. A number gives folds that keep groups whole and copies together,
        stratified if ``y`` holds classes. The default is 5. Your own splits keep their test rows,
        and copies of those are left out of training, with a warning. That is also done, without
        one, where groups share so many texts that even folds cannot keep both together.
    test_sets : dict, optional
        Instead of ``cv``, fit on all of ``X`` and score each ``(X, y)`` or ``(X, y, groups)``.
        Samples that ``X`` has too are left out of the score, with a warning. A set that has no
        others is scored whole, with a warning that it is training data.
    seeds : sequence of int, default=(0, 1, 2)
        Each is given to every ``random_state``. An estimator without one is fitted once a split.
    baseline : str, optional
        The estimator that the others are set against; by default the first.
    checkpoint : str or path-like, optional
        A folder that keeps each finished fit's predictions. A later call fits only what is missing
        or has other parameters or data. It does not notice a change in your own code.
    n_jobs : int, optional
        Fits to run at once. The default is one, and -1 is one for each core.
    verbose : bool, default=True
        Show a progress bar.
    return_estimators : bool, default=False
        Return the fitted estimators too. A checkpoint keeps those that :func:`skarg.save` takes;
        the others are fitted again.

    Returns
    -------
    table : DataFrame
        A row for each ``estimator``, ``test`` (a test set's name, or "cv") and ``label`` (a class,
        a column's name or number, "link" and "no link", or "macro" for their mean). A class that
        is itself named "macro" is listed as "class macro".

        - ``f1``, ``f1_std``: the mean and standard deviation over the ``n_runs`` splits and seeds.
        - ``fit_seconds``: the mean time of a fit.
        - ``difference``, ``low``, ``high``: the gain over the baseline, with a paired 95% interval
          from a Bayesian bootstrap of test groups (or distinct samples) and seeds. It does not
          cover the choice of training data, and with fewer than about ten groups it is too narrow.
        - ``best_params``: as text, the distinct choices that a search made; else empty.
        - ``p_value``: of a two-sided paired t-test of the gain, with that bootstrap's standard
          error; NaN for the baseline. With few groups, trust it over the interval. It is not
          corrected for comparing many models.
    estimators : dict of list
        Only with ``return_estimators``: for each name its fits, by split and then by seed.

    See Also
    --------
    format_comparison : The table as Markdown or LaTeX.
    skarg.plotting.ComparisonDisplay : The table as a picture.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> models = {"majority": DummyClassifier(), "tree": DecisionTreeClassifier()}
    >>> table = compare(models, [[0], [0], [1]] * 10, ["claim", "claim", "premise"] * 10)
    >>> table.query("label == 'macro'")[["estimator", "f1", "difference"]]
      estimator   f1  difference
    2  majority  0.4         0.0
    5      tree  1.0         0.6
    """
    if not isinstance(estimators, Mapping) or not estimators:
        raise ValueError("estimators must be a dict from names to classifiers, with at least one.")
    baseline = next(iter(estimators)) if baseline is None else baseline
    check("baseline", baseline, list(estimators))
    seeds = _checked_seeds(seeds)
    columns = None
    if kind_of(y) == "classes":
        y = read_classes(y, _n_rows(X))
    else:
        columns = list(y.columns) if isinstance(y, pd.DataFrame) else None
        y = read_structured(y, _n_rows(X), "y")
    train = Part(X, y, None if groups is None else group_codes(groups, len(y)), columns)
    kept = _annotated(train, "y")
    if kept is not None:
        train = train.take(kept)
        cv = within(cv, kept)
    tests = _test_parts(test_sets, cv, train)
    splits: Sequence[tuple[Rows, Rows]] = [(None, None)]
    if not tests:
        splits = make_splits(cv, train.X, train.y, train.groups)
    store = Checkpoint(checkpoint, train, tests)

    fits = _plan_fits(estimators, splits, seeds)
    stored = {key: store.read(fit, return_estimators) for key, fit in fits.items()}
    done = {key: result for key, result in stored.items() if result}
    waiting = [key for key in fits if key not in done]
    work = (
        partial(fit_and_predict, fits[key], train, tests, store.file(fits[key]), return_estimators)
        for key in waiting
    )
    with progress_bar(len(waiting), "Comparing", verbose, unit="fit") as progress:
        for key, result in zip(waiting, run_all(work, n_jobs), strict=True):
            done[key] = result
            progress.update()
    results = {key: done[key] for key in fits}

    table = _score(results, train, tests, [rows for _, rows in splits], baseline)
    if not return_estimators:
        return table
    fitted = {name: [results[key].model for key in fits if key.name == name] for name in estimators}
    return table, fitted


def _plan_fits(
    estimators: Mapping[str, Any], splits: Sequence[tuple[Rows, Rows]], seeds: list[int]
) -> dict[_Key, Fit]:
    fits = {}
    for name, estimator in estimators.items():
        for number, (train, test) in enumerate(splits):
            for seed in seeds:
                model, is_random = with_seed(estimator, seed)
                if is_random or seed == seeds[0]:
                    fits[_Key(name, number, seed)] = Fit(name, model, train, test)
    return fits


def _score(
    results: dict[_Key, Result],
    train: Part,
    tests: dict[str, Part],
    tested: list[Rows],
    baseline: str,
) -> pd.DataFrame:
    """Score the ``tests``, or else the rows of ``train`` that each split has ``tested``."""
    scored, labelled = train.labelled()
    if labelled is not None:
        tested = [None if rows is None else np.searchsorted(labelled, rows) for rows in tested]
    tables = []
    for place, (test, part) in enumerate((tests or {"cv": scored}).items()):
        runs = []
        for key, result in results.items():
            rows = tested[key.split]
            predicted = result.predictions[place]
            runs.append(
                Run(key.name, key.seed, rows, predicted, result.seconds, result.best_params)
            )
        tables.append(summarize(runs, _in_units(part), baseline).assign(test=test))
    table = pd.concat(tables, ignore_index=True)
    table.insert(1, "test", table.pop("test"))
    return table


def _checked_seeds(seeds: Any) -> list[int]:
    listed = list(seeds) if np.iterable(seeds) else []
    if not listed or not all(isinstance(seed, Integral) for seed in listed):
        raise ValueError(f"seeds must list whole numbers, such as [0, 1, 2]; got {seeds!r}.")
    return [int(seed) for seed in listed]


def _annotated(part: Part, name: str) -> Rows:
    """Return the rows whose links a person annotated; None is all of them."""
    if kind_of(part.y) != "links":
        return None
    rows = annotated_rows(list(part.y), name)
    return None if len(rows) == len(part.y) else np.array(rows)


def _in_units(part: Part) -> Part:
    """Let the copies of a text count as one piece of evidence, unless there are groups."""
    if part.groups is None:
        return part._replace(groups=copies_in(part.X))
    # A group whose rows were all left out is no evidence.
    return part._replace(groups=group_codes(part.groups, len(part.y)))


def _test_parts(test_sets: Any, cv: Any, train: Part) -> dict[str, Part]:
    if test_sets is None:
        return {}
    if cv is not None:
        raise ValueError("Pass either cv or test_sets, not both.")
    if not isinstance(test_sets, Mapping) or not test_sets:
        raise ValueError("test_sets must be a dict from names to (X, y) or (X, y, groups).")
    parts = {}
    for name, given in test_sets.items():
        if not isinstance(given, tuple | list) or len(given) not in (2, 3):
            raise ValueError(f"test_sets[{name!r}] must be (X, y) or (X, y, groups).")
        place = f"test_sets[{name!r}]"
        X = given[0]
        y = _test_targets(given[1], _n_rows(X), train, place)
        groups = given[2] if len(given) == 3 else None
        codes = None if groups is None else group_codes(groups, len(y))
        part = Part(X, y, codes, train.columns)
        part, _ = part.take(_annotated(part, place)).labelled()
        parts[name] = part.take(unseen_rows(train.X, part.X, len(part.y), name))
    return parts


def _test_targets(y: Any, n_samples: int, train: Part, place: str) -> Any:
    if train.columns is not None and isinstance(y, pd.DataFrame):
        if set(y.columns) != set(train.columns):
            raise ValueError(f"{place} has the columns {list(y.columns)}, but y {train.columns}.")
        y = y[train.columns]
    kind = kind_of(train.y)
    if kind != "classes":
        if kind_of(y) == kind:
            y = read_structured(y, n_samples, place)
            if y.shape[1:] == train.y.shape[1:]:
                return y
        raise ValueError(f"{place} must have {kind} like those of y.")
    if kind_of(y) != "classes":
        raise ValueError(f"{place} must have one class for each sample, as y has.")
    y = np.ravel(np.array(y, dtype=object) if has_gaps(y) else y)
    if n_samples != len(y) or pd.isna(y).all():
        raise ValueError(
            f"{place} has {n_samples} samples and {pd.notna(y).sum()} labels. It needs samples, "
            "and a label for each, or None for some."
        )
    refuse_blank_labels(y, place)
    classes = np.unique(labelled_rows(train.y, len(train.y), "compare")[1]).tolist()
    if set(classes).isdisjoint(y[pd.notna(y)].tolist()):
        raise ValueError(f"{place} has none of the labels of y, {classes}.")
    return y


def _n_rows(X: Any) -> int:
    """Count the samples of a matrix, a table, graphs or a list."""
    return X.shape[0] if hasattr(X, "shape") else len(as_rows(X, "samples"))
