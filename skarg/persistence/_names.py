"""The allow-list: every class and function that a file can name, by its public name.

A name from a file is only ever looked up here. It never reaches ``import`` unchecked.
"""

from importlib import import_module
from inspect import isfunction
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator, BaseShuffleSplit

from skarg.persistence._errors import Unknown

# Of these modules, the estimators, splitters and metrics in ``__all__`` are allowed.
_SKARG = ("skarg", "skarg.mining", "skarg.metrics")
_SKLEARN = tuple(
    f"sklearn.{name}"
    for name in (
        *("calibration", "cluster", "compose", "decomposition", "discriminant_analysis", "dummy"),
        *("ensemble", "feature_extraction", "feature_extraction.text", "feature_selection"),
        *("frozen", "impute", "kernel_approximation", "linear_model", "metrics", "model_selection"),
        *("multiclass", "multioutput", "naive_bayes", "neighbors", "pipeline", "preprocessing"),
        *("random_projection", "semi_supervised", "svm", "tree"),
    )
)
_HALVING = "sklearn.model_selection._search_successive_halving"
# Name in the file: where the class is today. A class that is moved or renamed gets a line here.
_PLACES = {
    "optuna.OptunaSearchCV": "optuna_integration.sklearn:OptunaSearchCV",
    "skarg.inspection.masked_f1": "skarg.inspection:masked_f1",
    "skarg.inspection.neg_explanation_length": "skarg.inspection:neg_explanation_length",
    "skarg.model_selection.LabelledSplit": "skarg.model_selection:LabelledSplit",
    "skarg.mining.TunedEncoder": "skarg.persistence._frozen._tuned_encoder:TunedEncoder",
    "skarg.persistence.RawScoreCalibration": "skarg.persistence._versions:RawScoreCalibration",
    "sklearn.calibration.CalibratedClassifier": "sklearn.calibration:_CalibratedClassifier",
    "sklearn.calibration.SigmoidCalibration": "sklearn.calibration:_SigmoidCalibration",
    "sklearn.calibration.TemperatureScaling": "sklearn.calibration:_TemperatureScaling",
    "sklearn.compose.make_column_selector": "sklearn.compose:make_column_selector",
    "sklearn.ensemble.BinMapper": "sklearn.ensemble._hist_gradient_boosting.binning:_BinMapper",
    "sklearn.isotonic.IsotonicRegression": "sklearn.isotonic:IsotonicRegression",
    "sklearn.metrics.CurveScorer": "sklearn.metrics._scorer:_CurveScorer",
    "sklearn.multiclass.ConstantPredictor": "sklearn.multiclass:_ConstantPredictor",
    "sklearn.model_selection.HalvingGridSearchCV": f"{_HALVING}:HalvingGridSearchCV",
    "sklearn.model_selection.HalvingRandomSearchCV": f"{_HALVING}:HalvingRandomSearchCV",
    "sklearn.model_selection.RepeatedKFold": "sklearn.model_selection:RepeatedKFold",
    "sklearn.model_selection.RepeatedStratifiedKFold": (
        "sklearn.model_selection:RepeatedStratifiedKFold"
    ),
    # What a decision tree runs on the numeric columns beside categorical ones.
    "sklearn.utils.check_array": "sklearn.utils:check_array",
}
_METRIC_ENDINGS = ("_score", "_loss", "_error", "_corrcoef")
_FEATURE_SCORES = ("chi2", "f_classif", "mutual_info_classif")


def resolve(name: str) -> Any:
    """Return the class or function that ``name`` stands for."""
    if name in _PLACES:
        home, _, attribute = _PLACES[name].partition(":")
        module = import_module(home)
        if hasattr(module, attribute):
            return getattr(module, attribute)
    home, _, attribute = name.rpartition(".")
    if home in (*_SKARG, *_SKLEARN):
        module = import_module(home)
        if attribute in _exported(module) and _is_allowed(home, getattr(module, attribute)):
            return getattr(module, attribute)
    raise Unknown(f"{name!r:.100}")


def public_name(thing: Any) -> str | None:
    """Return the name that resolves to a class or function, or None if it is not allowed."""
    source = getattr(thing, "__module__", None) or ""
    attribute = getattr(thing, "__name__", "")
    package = source.partition(".")[0]
    if package not in ("skarg", "sklearn", "optuna_integration"):
        return None
    candidates = [name for name, place in _PLACES.items() if place.endswith(f":{attribute}")]
    candidates += [
        f"{home}.{attribute}"
        for home in (*_SKARG, *_SKLEARN)
        if f"{source}.".startswith(f"{home}.")
    ]
    for name in candidates:
        try:
            if resolve(name) is thing:
                return name
        except Unknown:
            continue
    return None


def is_splitter_class(thing: Any) -> bool:
    """Tell if this is a class that a repeated splitter may hold."""
    return isinstance(thing, type) and issubclass(thing, BaseCrossValidator)


def _exported(module: Any) -> list[str]:
    names = getattr(module, "__all__", None) or vars(module)
    return [name for name in names if not name.startswith("_")]


def _is_allowed(home: str, thing: Any) -> bool:
    if isinstance(thing, type):
        return issubclass(thing, BaseEstimator | BaseCrossValidator | BaseShuffleSplit)
    return isfunction(thing) and (
        home == "skarg.metrics"
        or (home == "sklearn.metrics" and thing.__name__.endswith(_METRIC_ENDINGS))
        or (home == "sklearn.feature_selection" and thing.__name__ in _FEATURE_SCORES)
    )
