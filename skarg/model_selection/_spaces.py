"""Ready Optuna search spaces."""

from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution as Choice,
    FloatDistribution as Real,
    IntDistribution as Whole,
)
from sklearn.pipeline import Pipeline

import skarg

_NEURAL = {"learning_rate": Real(1e-3, 1e-2, log=True), "dropout": Real(0.1, 0.6)}
_KERNEL = {"kernel": Choice(["stk", "sstk", "ptk"])}
_WEIGHT = {"class_weight": Choice(["auto", None, "balanced"])}
_SPACES: dict[str, dict[str, Any]] = {
    "TreeKernelSVC": _KERNEL | _WEIGHT | {"C": Real(0.1, 100, log=True), "decay": Real(0.1, 0.8)},
    "TCGNNClassifier": {
        **_KERNEL,
        "alpha": Real(0.05, 0.7),
        "delta": Real(0.2, 0.9),
        "n_clusters": Whole(2, 6),
        **_WEIGHT,
        **_NEURAL,
    },
    "BiLSTMClassifier": {"view": Choice(["words", "tree", "both"]), **_WEIGHT, **_NEURAL},
    "TreeLSTMClassifier": {"hidden_size": Choice([32, 64, 128]), **_WEIGHT, **_NEURAL},
    "GCNLinkPredictor": {"n_layers": Whole(0, 3), "ridge": Real(0.1, 10, log=True), **_NEURAL},
}


def search_space(estimator: Any) -> dict[str, BaseDistribution]:
    """Return Optuna distributions for the parameters that are worth searching.

    Give them to ``OptunaSearchCV`` or to ``Study.ask``. A later release may widen a space. With
    groups, give ``OptunaSearchCV`` a list of splits as ``cv``, and ``error_score="raise"``, or
    every trial can fail unseen. ``OptunaSearchCV`` cannot prune these estimators; for that, use
    :class:`PruningCallback`.

    The lower the TC-GNN's ``alpha`` is, the less its ``delta`` changes, since single words cannot
    overlap.

    Parameters
    ----------
    estimator : a skarg classifier or link predictor, or a pipeline that ends in one
        The model to tune. Only its type matters.

    Returns
    -------
    dict
        An Optuna distribution for each parameter, under the name that ``set_params`` takes.

    See Also
    --------
    PruningCallback : Stops a weak trial early.

    Examples
    --------
    >>> from sklearn.pipeline import Pipeline
    >>> from skarg import TreeKernelSVC
    >>> list(search_space(Pipeline([("svm", TreeKernelSVC())])))
    ['svm__kernel', 'svm__class_weight', 'svm__C', 'svm__decay']
    """
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return {f"{step}__{name}": values for name, values in search_space(last).items()}
    for name, space in _SPACES.items():
        if isinstance(estimator, getattr(skarg, name)):
            return dict(space)
    raise TypeError(
        f"There is no search space for {type(estimator).__name__}; expected one of "
        f"{', '.join(_SPACES)}, or a pipeline that ends in one."
    )
