import pickle
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from nltk import Tree
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from skarg.classification import _svm
from skarg.classification._svm import TreeKernelSVC
from skarg.kernels import tree_kernel
from skarg.structures import Graphs

PREDICATES = {
    "claim": "(VP (MD should) (VP (VB v{})))",
    "premise": "(VP (VBD v{}) (PP (IN by) (NP (CD ten))))",
    "none": "(VP (VBZ is) (ADJP (JJ v{})))",
}


def corpus(n, n_classes=2, noise=0.0, seed=0):
    """Trees whose predicate gives the label away, except in a share ``noise`` of them."""
    rng, names = random.Random(seed), list(PREDICATES)[:n_classes]
    trees, labels = [], [names[row % n_classes] for row in range(n)]
    for label in labels:
        shown = rng.choice([x for x in names if x != label]) if rng.random() < noise else label
        subject = f"(NP (JJ a{rng.randrange(30)}) (NN n{rng.randrange(30)}))"
        trees.append(Tree.fromstring(f"(S {subject} {PREDICATES[shown].format(rng.randrange(9))})"))
    return Graphs.from_trees(trees), np.array(labels)


def assert_consistent(svm, X):
    probabilities, margins = svm.predict_proba(X), svm.decision_function(X)
    assert probabilities.shape == (len(X), len(svm.classes_))
    assert_allclose(probabilities.sum(axis=1), 1)
    best = (margins > 0).astype(int) if margins.ndim == 1 else margins.argmax(axis=1)
    assert_array_equal(probabilities.argmax(axis=1), best)
    assert_array_equal(svm.predict(X), svm.classes_[best])


@pytest.mark.parametrize("kernel", ["stk", "sstk", "ptk"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_margins_equal_those_of_svc_up_to_the_intercept(kernel, n_classes):
    (X, y), (new, _) = corpus(60, n_classes, noise=0.2), corpus(30, n_classes, seed=1)
    settings = {"kernel": kernel, "decay": 0.6, "mu": 0.3}
    svm = TreeKernelSVC(C=2, **settings).fit(X, y)
    peer = OneVsRestClassifier(SVC(kernel="precomputed", C=2)).fit(tree_kernel(X, **settings), y)
    expected = peer.decision_function(tree_kernel(new, X, **settings))
    assert np.ptp(svm.decision_function(new) - expected, axis=0).max() < 5e-3
    assert_consistent(svm, new)


def test_a_grid_search_learns_the_rule():
    search = GridSearchCV(TreeKernelSVC(), {"kernel": ["sstk", "ptk"]}, cv=2, error_score="raise")
    assert search.fit(*corpus(30, 3)).score(*corpus(30, 3, seed=1)) == 1


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("noise", [0.05, 0.3])
def test_confidence_follows_the_noise_in_the_labels(n_classes, noise):
    svm = TreeKernelSVC().fit(*corpus(400, n_classes, noise))
    new, truth = corpus(400, n_classes, noise, seed=1)
    assert abs(svm.predict_proba(new).max(axis=1).mean() - svm.score(new, truth)) < 0.07


def test_calibration_finds_a_rare_class_that_the_plain_machine_misses():
    (X, y), (new, truth) = corpus(400), corpus(100, seed=1)
    rows = np.flatnonzero((y == "premise") | (np.arange(400) < 40))
    plain = SVC(kernel="precomputed", C=0.03).fit(tree_kernel(X[rows]), y[rows])
    assert plain.score(tree_kernel(new, X[rows]), truth) < 0.6
    assert TreeKernelSVC(C=0.03).fit(X[rows], y[rows]).score(new, truth) > 0.9


@pytest.mark.parametrize("labels", ["ab", "abc", "aaaab", "aabbc", "ababa"])
def test_few_samples_and_classes_of_one(labels):
    X, _ = corpus(len(labels), 3)
    svm = TreeKernelSVC().fit(X, list(labels))
    assert_consistent(svm, X)
    assert svm.predict_proba(X).min() > 0.01


def test_ties_are_broken_alike():
    trees = [Tree(label, [label]) for label in "ABCDEFG"]
    for n_classes in (2, 3):
        assert_consistent(TreeKernelSVC().fit(trees[:6], np.arange(6) % n_classes), trees[6:])
    assert_consistent(TreeKernelSVC().fit(trees[:1] * 2, [0, 1]), trees)


def test_class_weight_moves_predictions():
    (X, y), (new, _) = corpus(80, noise=0.3), corpus(80, seed=1)
    shares = [
        np.mean(TreeKernelSVC(class_weight=weight).fit(X, y).predict(new) == "claim")
        for weight in ({"claim": 0.1}, None, {"premise": 0.1})
    ]
    assert shares[0] < 0.2 < shares[1] < 0.8 < shares[2]


def test_balanced_gives_each_class_the_same_total():
    X, _ = corpus(20)
    y = np.array([0] * 16 + [1] * 4)
    balanced = TreeKernelSVC(class_weight="balanced").fit(X, y)
    weighted = TreeKernelSVC().fit(X, y, sample_weight=np.where(y, 20 / 8, 20 / 32))
    assert_allclose(balanced.predict_proba(X), weighted.predict_proba(X))


def test_weights_equal_repetition_in_any_order():
    X, y = corpus(30, 3, noise=0.2)
    rng = np.random.default_rng(0)
    counts = rng.integers(0, 4, len(y))
    rows = rng.permutation(np.repeat(np.arange(len(y)), counts))
    weighted = TreeKernelSVC().fit(X, y, sample_weight=counts)
    repeated = TreeKernelSVC().fit(X[rows].to_trees(), y[rows])
    assert_array_equal(weighted.predict_proba(X), repeated.predict_proba(X))


def test_a_class_without_weight_is_never_predicted():
    X, y = corpus(15, 3)
    svm = TreeKernelSVC(class_weight={"none": 0}).fit(X, y)
    assert svm.classes_.tolist() == ["claim", "none", "premise"]
    assert_array_equal(svm.predict_proba(X)[:, 1], 0)
    assert_consistent(svm, X)


def test_every_form_of_input_gives_the_same_margins(monkeypatch):
    X, y = corpus(20)
    svm = TreeKernelSVC().fit(X, pd.Series(y, dtype="category"))
    expected = svm.decision_function(X)
    monkeypatch.setattr(_svm, "_MAX_VALUES", 7 * len(svm.support_))
    for form in (X, X.to_trees(), list(X), X.to_column()):
        assert_allclose(svm.decision_function(form), expected, atol=1e-11)
    assert svm.predict([]).shape == (0,)
    assert svm.predict_proba([]).shape == (0, 2)


def test_fitted_state_is_the_support_trees_in_plain_arrays():
    X, y = corpus(200)
    X = replace(X, features=np.ones((len(X.features), 384), np.float16))
    svm = TreeKernelSVC().fit(X, y)
    assert len(svm._support_trees["offsets"]) - 1 == len(svm.support_) < len(X)
    margins = tree_kernel(X, X[svm.support_]) @ svm.dual_coef_[0] + svm.intercept_
    assert_allclose(svm.decision_function(X), margins, atol=1e-11)

    state = pickle.dumps(vars(svm))
    assert len(state) < X.features.nbytes / 10
    assert b"sklearn" not in state
    assert b"skarg" not in state
    assert_array_equal(pickle.loads(pickle.dumps(svm)).predict_proba(X), svm.predict_proba(X))


def test_set_params_leaves_a_fitted_model_alone():
    X, y = corpus(10)
    svm = TreeKernelSVC().fit(X, y)
    before = svm.predict_proba(X)
    assert_array_equal(svm.set_params(kernel="ptk", decay=1).predict_proba(X), before)


def test_only_the_parser_must_stay_the_same():
    X, y = corpus(10)
    svm = TreeKernelSVC().fit(replace(X, fingerprint={"parser": "a", "encoder": "a"}), y)
    assert svm.score(replace(X, fingerprint={"parser": "a", "encoder": "b"}), y) == 1
    with pytest.raises(ValueError, match="parser was 'a'"):
        svm.predict(replace(X, fingerprint={"parser": "b", "encoder": "a"}))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"kernel": "rbf"}, "kernel must be one of 'stk', 'sstk', 'ptk'; got 'rbf'"),
        ({"C": 0}, "C must be a number above 0; got 0"),
        ({"C": "1"}, "C must be a number above 0; got '1'"),
        ({"class_weight": "auto"}, "class_weight must be None, 'balanced' or a dict"),
        ({"class_weight": {"Claim": 2}}, r"names \['Claim'\], but the classes in y are"),
        ({"class_weight": {"claim": -1}}, r"class_weight\['claim'\] must be a number of at least"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        TreeKernelSVC(**parameters).fit(*corpus(4))


@pytest.mark.parametrize(
    ("y", "weights", "message"),
    [
        (None, None, "requires y to be passed"),
        (["a"] * 4, None, "only one class, 'a'"),
        ([0, 1], None, "X has 4 and y has 2"),
        (["a", "b", None, "a"], None, "no label .* in row 2"),
        (["a", "b", np.nan, "a"], None, "nan in row 2"),
        (["a", "b", "a", 1], None, "1 in row 3"),
        ([0, 1, 0.5, 1], None, r"continuous \(0.5 in row 2\)"),
        (np.eye(4), None, r"1d array .* shape \(4, 4\)"),
        ([0, 1, 0, 1], [1, 1], r"shape \(2,\); expected \(4,\)"),
        ([0, 1, 0, 1], [1, -1, 1, 1], "row 1 is -1"),
        ([0, 1, 0, 1], [0, 1, 0, 1], "zero outside the class 1"),
    ],
)
def test_bad_labels_and_weights_are_named(y, weights, message):
    with pytest.raises(ValueError, match=message):
        TreeKernelSVC().fit(corpus(4)[0], y, sample_weight=weights)


def test_a_column_of_labels_warns():
    X, y = corpus(6)
    with pytest.warns(DataConversionWarning, match="column-vector"):
        svm = TreeKernelSVC().fit(X, y[:, None])
    assert_array_equal(svm.predict(X), y)


def test_raw_text_and_an_unfitted_model_are_refused():
    with pytest.raises(TypeError, match="TreeGraphTransformer"):
        TreeKernelSVC().fit(["We must act.", "Costs rose."], [0, 1])
    for method in ("predict", "predict_proba", "decision_function"):
        with pytest.raises(NotFittedError):
            getattr(TreeKernelSVC(), method)(corpus(2)[0])


def test_groups_keep_calibration_from_trusting_a_topic():
    # Each group has one label and its own word, so nothing carries over to a new group.
    groups = np.arange(100) // 5
    trees = [
        Tree("S", [Tree("N", [f"topic{g}"]), Tree("N", [str(i)])]) for i, g in enumerate(groups)
    ]
    blind = TreeKernelSVC().fit(trees, groups % 2).predict_proba(trees)
    aware = TreeKernelSVC().fit(trees, groups % 2, groups=groups).predict_proba(trees)
    assert aware.max(axis=1).mean() < blind.max(axis=1).mean() - 0.1
