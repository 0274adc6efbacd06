"""scikit-learn's own checks, which need matrices: subclasses turn each row into a tree."""

import numpy as np
import pytest
from nltk import Tree
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import validate_data

from skarg import BiLSTMClassifier, Graphs, TCGNNClassifier, TreeKernelSVC, TreeLSTMClassifier


class RowsAsTrees:
    def _as_graphs(self, X):
        X = validate_data(self, X, reset=not hasattr(self, "n_features_in_"), dtype=float)
        return Graphs.from_trees(
            Tree("S", [Tree("F", [f"{j}/{s}/{np.floor(v * s)}"]) for j, v in row for s in (0.5, 2)])
            for row in (list(enumerate(values))[:6] for values in X)
        )

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags


class MatrixSVC(RowsAsTrees, TreeKernelSVC):
    def fit(self, X, y, sample_weight=None, groups=None):
        vars(self).pop("n_features_in_", None)
        return super().fit(X, y, sample_weight, groups)


class MatrixTCGNN(RowsAsTrees, TCGNNClassifier):
    pass


class MatrixBiLSTM(RowsAsTrees, BiLSTMClassifier):
    pass


class MatrixTreeLSTM(RowsAsTrees, TreeLSTMClassifier):
    pass


QUICK = {"hidden_size": 16, "max_epochs": 8, "learning_rate": 0.03}


def expected_failures(estimator):
    if isinstance(estimator, TreeKernelSVC):
        return {}
    return {
        "check_sample_weight_equivalence_on_dense_data": "repeating rows changes the mini-batches",
        "check_methods_subset_invariance": "it allows 1e-7, below float32; test_contract has 1e-5",
    }


@pytest.mark.filterwarnings("ignore:There are too few samples")
@parametrize_with_checks(
    [MatrixSVC(), MatrixTCGNN(**QUICK), MatrixBiLSTM(**QUICK), MatrixTreeLSTM(**QUICK)],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
