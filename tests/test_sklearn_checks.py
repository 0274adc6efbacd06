"""Those of scikit-learn's own checks that can fail for skarg.

No estimator here takes a matrix of numbers, so the checks of NaNs, dtypes, sparse input and the
number of columns do not apply. test_contract.py checks what input is taken instead.
"""

from itertools import product

import numpy as np
import pytest
from nltk import Tree
from sklearn.base import BaseEstimator
from sklearn.utils import estimator_checks

import skarg

MODULES = [getattr(skarg, name) for name in dir(skarg) if name not in skarg.__all__]
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}
ESTIMATORS = [e for e in PUBLIC.values() if isinstance(e, type) and issubclass(e, BaseEstimator)]
CLASSIFIERS = [kind for kind in ESTIMATORS if kind.__name__ in skarg.classification.__all__]

WITHOUT_DATA = [
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_valid_tag_types",
    "check_mixin_order",
    "check_no_attributes_set_in_init",
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_parameters_default_constructible",
    "check_get_params_invariance",
    "check_set_params",
]
OF_LABELS = [
    "check_requires_y_none",
    "check_supervised_y_2d",
    "check_supervised_y_no_nan",
    "check_classifiers_regression_target",
    "check_classifiers_one_label",
    "check_classifier_data_not_an_array",
    "check_classifiers_multilabel_representation_invariance",
    "check_classifiers_multilabel_output_format_predict",
    "check_classifiers_multilabel_output_format_predict_proba",
]
OF_WEIGHTS = [
    "check_sample_weights_list",
    "check_sample_weights_pandas_series",
    "check_sample_weights_not_an_array",
    "check_sample_weights_shape",
    "check_sample_weights_not_overwritten",
]
OF_STATE = ["check_fit_score_takes_y", "check_fit_idempotent", "check_fit2d_1sample"]
# These need a model that has learned.
OF_RESULTS = [
    "check_classifiers_train",
    "check_classifiers_classes",
    "check_classifiers_one_label_sample_weights",
    "check_class_weight_classifiers",
]
OF_MARGINS = [
    "check_decision_proba_consistency",
    "check_classifiers_multilabel_output_format_decision_function",
    # For a network, repeating rows changes the batches.
    "check_sample_weight_equivalence_on_dense_data",
]


def as_tree(row):
    """Spell out a row's first numbers, each on a coarse and on a fine scale."""
    words = [f"{i}/{s}/{np.floor(value * s)}" for i, value in enumerate(row[:6]) for s in (0.5, 2)]
    return Tree("S", [Tree("F", [word]) for word in words])


@pytest.mark.parametrize("check", WITHOUT_DATA)
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_every_estimator(kind, check):
    getattr(estimator_checks, check)(kind.__name__, kind())


@pytest.mark.filterwarnings("ignore:There are too few samples")
@pytest.mark.parametrize(
    ("kind", "check"),
    [*product(CLASSIFIERS, OF_LABELS + OF_WEIGHTS + OF_STATE + OF_RESULTS)]
    + [(skarg.TreeKernelSVC, check) for check in OF_MARGINS],
)
def test_classifiers_on_rows_written_as_trees(kind, check, monkeypatch):
    """Only the rows are translated, unchecked. Labels and weights reach skarg as they are."""
    as_graphs, own_tags = kind._as_graphs, kind.__sklearn_tags__

    def tags(self):
        found = own_tags(self)
        found.no_validation = True  # Of the matrix; its transpose makes good trees too.
        return found

    monkeypatch.setattr(kind, "__sklearn_tags__", tags)
    monkeypatch.setattr(
        kind, "_as_graphs", lambda self, X: as_graphs(self, list(map(as_tree, np.asarray(X))))
    )
    model = kind()
    if "max_epochs" in model.get_params():
        n_epochs = 8 if check in OF_RESULTS else 1
        model.set_params(hidden_size=16, learning_rate=0.03, max_epochs=n_epochs)
    getattr(estimator_checks, check)(kind.__name__, model)
