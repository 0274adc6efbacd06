"""One fit of a comparison, and the folder that remembers it."""

import json
import os
import pickle
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import clone
from sklearn.utils import _safe_indexing

import skarg
from skarg._utils.composites import fit_with_groups, pipeline_end, seed_all
from skarg._utils.files import write_atomically
from skarg._utils.targets import labelled_rows
from skarg.model_selection._splits import inner_splits
from skarg.model_selection._targets import as_plain, has_gaps

Rows = NDArray[np.intp] | None
_KNOWLEDGE = ("rules", "class_shares")


class Part(NamedTuple):
    """Samples with their labels and, perhaps, their groups' numbers and a matrix's ``columns``."""

    X: Any
    y: NDArray[Any]
    groups: NDArray[np.intp] | None
    columns: list[Any] | None = None

    def take(self, rows: Rows) -> "Part":
        """Return ``rows``; None is all."""
        if rows is None:
            return self
        groups = None if self.groups is None else self.groups[rows]
        return Part(_safe_indexing(self.X, rows), self.y[rows], groups, self.columns)

    def labelled(self) -> tuple["Part", Rows]:
        """Return the part that has labels, and its rows; None is all."""
        if not has_gaps(self.y):
            return self, None
        rows, labels = labelled_rows(self.y, len(self.y), "compare")
        return self.take(rows)._replace(y=np.array(labels.tolist())), rows


class Fit(NamedTuple):
    """An estimator with its rows; without them it fits on all, and predicts the test sets."""

    name: str
    estimator: Any
    train: Rows
    test: Rows


class Result(NamedTuple):
    """The predictions for each test set, the fit's time, a search's choice, perhaps the model."""

    predictions: list[list[Any]]
    seconds: float
    best_params: str = ""
    model: Any = None


class Checkpoint:
    """A file for each finished fit, named by a hash of all that went into it."""

    def __init__(self, folder: str | os.PathLike[str] | None, *data: Any) -> None:
        self._folder = None if folder is None else Path(folder).expanduser().absolute()
        if self._folder is not None:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._data = joblib.hash((skarg.__version__, data), coerce_mmap=True)

    def read(self, fit: Fit, with_model: bool) -> Result | None:
        """Return the fit's result, or None if any of it is absent or damaged."""
        file = self.file(fit)
        if file is None:
            return None
        try:
            model = skarg.load(file.with_suffix(".skarg")) if with_model else None
            return Result(**json.loads(file.read_bytes()), model=model)
        except (FileNotFoundError, TypeError, ValueError):
            return None

    def file(self, fit: Fit) -> Path | None:
        """Return where the fit's result belongs."""
        if self._folder is None:
            return None
        try:
            key = joblib.hash((self._data, fit.estimator, fit.train, fit.test))
        except pickle.PicklingError as error:
            raise ValueError(
                f"checkpoint cannot identify {fit.name!r}, which holds a lambda or a local "
                "function. Define that function at the top level of a module."
            ) from error
        return self._folder / f"{key}.json"


def with_seed(estimator: Any, seed: int) -> tuple[Any, bool]:
    """Return a clone with every ``random_state`` set, and whether it has any."""
    model = clone(estimator)
    return model, seed_all(model, seed, keep_given=False)


def _learns_from_unlabelled(model: Any) -> bool:
    """Tell if ``model`` has rules or class shares, or is a search that may try some."""
    last = pipeline_end(model)
    grids = getattr(last, "param_grid", getattr(last, "param_distributions", None))
    if grids is None:
        return any(getattr(last, name, None) for name in _KNOWLEDGE)
    candidates = [last.estimator]
    for grid in [grids] if isinstance(grids, Mapping) else grids:
        for name, values in grid.items():
            if name.split("__")[-1] in _KNOWLEDGE:
                return True
            if isinstance(values, list | tuple):
                candidates += values
    return any(map(_learns_from_unlabelled, candidates))


def fit_and_predict(
    fit: Fit, data: Part, tests: dict[str, Part], file: Path | None, with_model: bool
) -> Result:
    """Run one fit, and write its result to ``file`` at once."""
    model = clone(fit.estimator)
    train = data.take(fit.train)
    kept = None
    if not _learns_from_unlabelled(model):
        train, kept = train.labelled()
    y = train.y if train.columns is None else pd.DataFrame(train.y, columns=train.columns)
    if has_gaps(y):
        y = y.tolist()  # scikit-learn's scorers refuse numbers in an array of objects.
    try:
        start = time.perf_counter()
        with inner_splits(model, train.X, train.y, train.groups, kept):
            fit_with_groups(model, train.X, y, groups=train.groups)
        seconds = time.perf_counter() - start
        del train
        parts = tests.values() or [data.take(fit.test)]
        predictions = [as_plain(model.predict(part.X), part.y) for part in parts]
    except Exception as error:
        error.add_note(f"This happened in the estimator {fit.name!r}.")
        raise
    chosen = getattr(pipeline_end(model), "best_params_", {})
    record: dict[str, Any] = {"predictions": predictions, "seconds": seconds}
    record["best_params"] = ", ".join(f"{key}={value}" for key, value in chosen.items())
    if file is not None:
        write_atomically(file, json.dumps(record).encode())
        if with_model:
            with suppress(TypeError):  # A model that holds code is fitted again when it is wanted.
                skarg.save(model, file.with_suffix(".skarg"))
    return Result(**record, model=model if with_model else None)
