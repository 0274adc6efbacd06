"""Models by name and from files, and what they are given."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

import skarg
from skarg.classification import tfidf_baseline
from skarg.cli._settings import CLASSIFIERS, NEURAL, split_spec


def build_pipeline(spec: str, context: tuple[str, ...], seed: int) -> Pipeline:
    """Return a classifier or a link predictor; a bare parameter is its last step's."""
    name, parameters = split_spec(spec)
    if name == "miner":
        raise ValueError(
            f"This command takes sentence classifiers ({', '.join(CLASSIFIERS)}) or links."
        )
    if name == "majority":
        steps = [("clf", DummyClassifier())]
    elif name == "tfidf":
        steps = tfidf_baseline().steps
    elif name == "svm":
        steps = [
            ("graphs", skarg.TreeGraphTransformer(encoder=None)),
            ("clf", skarg.TreeKernelSVC()),
        ]
    elif name == "links":
        from skarg._encoders import DEFAULT_MODEL

        graphs = skarg.ArgumentGraphTransformer(DEFAULT_MODEL)
        steps = [("graphs", graphs), ("clf", skarg.GCNLinkPredictor(random_state=seed))]
    else:
        classifier = getattr(skarg, NEURAL[name])(random_state=seed)
        steps = [("graphs", skarg.TreeGraphTransformer(context=context)), ("clf", classifier)]
    return _configured(Pipeline(steps), name, parameters, "clf__")


def build_miner(spec: str, seed: int, start: str | None = None) -> "skarg.ArgumentMiner":
    """Return a new miner, or ``start`` to adapt; its parts may be given by name."""
    parameters = split_spec(spec)[1]
    miner = load_miner(start).set_params(warm_start=True) if start else skarg.ArgumentMiner()
    miner.set_params(random_state=seed)
    if "segmenter" in parameters:
        kinds = {"tokens": skarg.mining.TokenSegmenter, "sentences": skarg.mining.SentenceSegmenter}
        kind = str(parameters.pop("segmenter"))
        if kind not in kinds:
            raise ValueError(f"A miner's segmenter is tokens or sentences; got {kind!r}.")
        miner.segmenter = kinds[kind]()
    if parameters.get("classifier", "drop") != "drop":
        kind = str(parameters.pop("classifier"))
        if kind not in CLASSIFIERS:
            raise ValueError(
                f"A miner's classifier is one of {', '.join(CLASSIFIERS)}; got {kind!r}."
            )
        context = cast(tuple[str, ...], miner.get_params()["classifier__graphs__context"])
        miner.classifier = build_pipeline(kind, context, seed)
    return _configured(miner, "miner", parameters, "")


def _configured(
    model: BaseEstimator, name: str, parameters: dict[str, object], prefix: str
) -> BaseEstimator:
    known = model.get_params()
    full = {key: key if "__" in key else prefix + key for key in parameters}
    unknown = [key for key in parameters if full[key] not in known]
    if unknown:
        names = [key.removeprefix(prefix) for key in known if key.startswith(prefix)]
        near = [each for each in names if each.endswith(f"__{unknown[0]}")]
        near = near or difflib.get_close_matches(unknown[0], names)
        listed = ", ".join(each for each in names if "__" not in each)
        advice = f"Did you mean {' or '.join(near)}?" if near else f"It has {listed}."
        raise ValueError(f"{name} has no parameter {unknown[0]!r}. {advice}")
    return model.set_params(**{full[key]: value for key, value in parameters.items()})


def load_model(name: str) -> BaseEstimator:
    """Open a fitted classifier or miner, or the best one of a search."""
    if name.startswith("skarg-") and not Path(name).exists() and not name.endswith(".skarg"):
        return skarg.ArgumentMiner.pretrained(name)
    model = skarg.load(name)
    model = getattr(model, "best_estimator_", model)
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise ValueError(f"{name} holds a model that has not been trained.") from None
    if not hasattr(model, "classes_"):
        raise ValueError(
            f"{name} holds a {type(model).__name__} that is neither a sentence classifier nor a "
            "miner. Open it in Python, with skarg.load."
        )
    return model


def load_miner(name: str) -> "skarg.ArgumentMiner":
    miner = load_model(name)
    if not is_miner(miner):
        raise ValueError(
            f"{name} is a sentence classifier; use it with `skarg predict`. To get a miner, "
            "run `skarg train` on annotated documents."
        )
    return miner


def is_miner(model: BaseEstimator) -> bool:
    """Tell a miner from a classifier, without importing torch for one that needs none."""
    return type(model).__name__ == "ArgumentMiner"


def context_of(model: BaseEstimator) -> dict[str, bool | None]:
    """Return the columns that a model reads beside the text, and whether each held numbers."""
    columns: dict[str, bool | None] = {}
    for step in _steps(model):
        columns |= dict.fromkeys(() if getattr(step, "context", None) is None else step.context)
        for _, transformer, chosen in getattr(step, "transformers_", ()):
            if transformer != "drop" and hasattr(step, "feature_names_in_"):
                names = pd.DataFrame([step.feature_names_in_], columns=step.feature_names_in_)
                columns |= dict.fromkeys(_safe_indexing(names, chosen, axis=1).to_numpy().flat)
        cuts = getattr(step, "_vocabulary_", {}) if hasattr(step, "_fitted_") else {}
        for name, points in cuts.get("context", {}).get("cuts", {}).items():
            if name in columns:
                columns[name] = points is not None
    return {name: kind for name, kind in columns.items() if name != "text"}


def model_input(model: BaseEstimator, frame: pd.DataFrame) -> pd.DataFrame | list[str]:
    """Return the table if the model reads columns by name, and else its texts."""
    reads_columns = context_of(model) or any(hasattr(s, "transformers_") for s in _steps(model))
    return frame if reads_columns else frame["text"].tolist()


def _steps(model: BaseEstimator) -> Iterator[BaseEstimator]:
    yield model
    if isinstance(model, Pipeline):
        inner = [step for _, step in model.steps]
    else:
        inner = [*getattr(model, "estimators_", ()), getattr(model, "estimator", None)]
    for step in inner:
        if hasattr(step, "get_params"):
            yield from _steps(step)
