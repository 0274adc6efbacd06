import pickle
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from nltk import Tree
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from skarg.classification._svm import (
    _classifier as _svm,
    _linear as _svm_linear,
    _nystroem as _svm_nystroem,
)
from skarg.classification._svm._classifier import TreeKernelSVC
from skarg.classification._svm._memory import plan_landmarks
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
    assert_array_equal((probabilities * svm.decision_weights_).argmax(axis=1), best)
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
@pytest.mark.parametrize("n_landmarks", [None, 60])
def test_confidence_follows_the_noise_in_the_labels(n_classes, noise, n_landmarks):
    svm = TreeKernelSVC(n_landmarks=n_landmarks).fit(*corpus(400, n_classes, noise))
    new, truth = corpus(400, n_classes, noise, seed=1)
    assert abs(svm.predict_proba(new).max(axis=1).mean() - svm.score(new, truth)) < 0.07


def test_calibration_finds_a_rare_class_that_the_plain_machine_misses():
    (X, y), (new, truth) = corpus(400), corpus(100, seed=1)
    rows = np.flatnonzero((y == "premise") | (np.arange(400) < 40))
    plain = SVC(kernel="precomputed", C=0.03).fit(tree_kernel(X[rows]), y[rows])
    assert plain.score(tree_kernel(new, X[rows]), truth) < 0.6
    assert TreeKernelSVC(C=0.03).fit(X[rows], y[rows]).score(new, truth) > 0.9


@pytest.mark.parametrize("labels", ["ab", "abc", "aaaab", "aabbc", "ababa"])
@pytest.mark.parametrize("n_landmarks", [None, 1, 4])
def test_few_samples_and_classes_of_one(labels, n_landmarks):
    X, _ = corpus(len(labels), 3)
    svm = TreeKernelSVC(n_landmarks=n_landmarks).fit(X, list(labels))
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
    assert_allclose(balanced.decision_function(X), weighted.decision_function(X))
    tilted = balanced.predict_proba(X) * [20 / 32, 20 / 8]
    assert_allclose(tilted / tilted.sum(axis=1, keepdims=True), weighted.predict_proba(X))


@pytest.mark.parametrize("n_landmarks", [None, 9])
def test_weights_equal_repetition_in_any_order(n_landmarks):
    X, y = corpus(30, 3, noise=0.2)
    rng = np.random.default_rng(0)
    counts = rng.integers(0, 4, len(y))
    rows = rng.permutation(np.repeat(np.arange(len(y)), counts))
    weighted = TreeKernelSVC(n_landmarks=n_landmarks).fit(X, y, sample_weight=counts)
    repeated = TreeKernelSVC(n_landmarks=n_landmarks).fit(X[rows].to_trees(), y[rows])
    assert_array_equal(weighted.predict_proba(X), repeated.predict_proba(X))


@pytest.mark.parametrize("n_landmarks", [None, 4])
def test_a_class_without_weight_is_never_predicted(n_landmarks):
    X, y = corpus(15, 3)
    svm = TreeKernelSVC(class_weight={"none": 0}, n_landmarks=n_landmarks).fit(X, y)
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


@pytest.mark.parametrize("n_landmarks", [None, 30])
def test_fitted_state_is_the_support_trees_in_plain_arrays(n_landmarks):
    X, y = corpus(200)
    X = replace(X, features=np.ones((len(X.features), 384), np.float16))
    svm = TreeKernelSVC(n_landmarks=n_landmarks).fit(X, y)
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
        ({"n_landmarks": 0.5}, "n_landmarks must be an integer of at least 1 or None; got 0.5"),
        ({"max_memory": "4GB"}, "max_memory must be a number above 0; got '4GB'"),
        ({"class_weight": "equal"}, "class_weight must be None, 'auto', 'balanced' or a dict"),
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
        (["a", "b", "a", 1], None, "1 in row 3"),
        ([0, 1, 0.5, 1], None, r"continuous \(0.5 in row 2\)"),
        (2 * np.eye(4), None, "2.0 in row 0, column 0"),
        ([0, 1, 0, 1], [1, 1], r"shape \(2,\); expected \(4,\)"),
        ([0, 1, 0, 1], [1, -1, 1, 1], "row 1 is -1"),
        ([0, 1, 0, 1], [0, 1, 0, 1], "zero outside the class 1"),
    ],
)
def test_bad_labels_and_weights_are_named(y, weights, message):
    with pytest.raises(ValueError, match=message):
        TreeKernelSVC().fit(corpus(4)[0], y, sample_weight=weights)


@pytest.mark.parametrize("gap", [None, np.nan])
def test_unlabelled_rows_are_left_out(gap):
    trees, labels = corpus(30)[:2]
    with pytest.warns(UserWarning, match="in 10 of 30 rows, the first being row 20"):
        model = TreeKernelSVC().fit(trees, [*labels[:20], *[gap] * 10])
    expected = TreeKernelSVC().fit(trees[:20], labels[:20])
    np.testing.assert_allclose(model.predict_proba(trees), expected.predict_proba(trees))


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


@pytest.mark.parametrize("n_landmarks", [None, 50])
def test_groups_keep_calibration_from_trusting_a_topic(n_landmarks):
    # Each group has one label and its own word, so nothing carries over to a new group.
    groups = np.arange(100) // 5
    trees = [
        Tree("S", [Tree("N", [f"topic{g}"]), Tree("N", [str(i)])]) for i, g in enumerate(groups)
    ]
    svm = TreeKernelSVC(n_landmarks=n_landmarks)
    blind = svm.fit(trees, groups % 2).predict_proba(trees)
    aware = svm.fit(trees, groups % 2, groups=groups).predict_proba(trees)
    assert aware.max(axis=1).mean() < blind.max(axis=1).mean() - 0.1


@pytest.mark.parametrize("kernel", ["stk", "sstk", "ptk"])
def test_more_landmarks_come_closer_to_the_exact_machine(monkeypatch, kernel):
    monkeypatch.setattr(_svm_nystroem, "STRIP_VALUES", 2000)
    (X, y), (new, _) = corpus(150, 3, noise=0.2), corpus(50, 3, seed=1)
    exact = TreeKernelSVC(kernel).fit(X, y).predict_proba(new)
    models = [TreeKernelSVC(kernel, n_landmarks=count).fit(X, y) for count in (6, 130, 150)]
    few, many, every = (abs(model.predict_proba(new) - exact).mean() for model in models)
    assert few > many > every == 0
    assert many < 0.02
    assert_consistent(models[0], new)


def test_the_linear_solver_finds_the_optimum():
    rng = np.random.default_rng(0)
    features = (rng.normal(size=(80, 6)) / 6).astype(np.float32)
    signs = np.sign(features[:, 0] + rng.normal(size=80) / 9)
    costs, rows = rng.uniform(0.5, 5, 80), np.arange(60)
    weights, intercept = _svm_linear.fit_linear(features, rows, signs, costs)

    gram = features[rows] @ features[rows].T
    np.fill_diagonal(gram, 1)
    peer = SVC(kernel="precomputed").fit(gram, signs[rows], sample_weight=costs[rows])
    expected = peer.decision_function(features[60:] @ features[rows].T)
    assert_allclose(features[60:] @ weights + intercept, expected, atol=0.03)


def test_a_solver_that_stops_early_says_so(monkeypatch):
    monkeypatch.setattr(_svm_linear, "_MAX_SWEEPS", 1)
    with pytest.warns(ConvergenceWarning, match="Lower C"):
        TreeKernelSVC(n_landmarks=5).fit(*corpus(20))


def test_a_rare_class_gets_its_share_of_landmarks_and_no_false_confidence():
    # Words of their own make the landmarks unlike any new tree.
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 25 == 0
    trees = [
        Tree("S", [Tree("N", [f"w{i}"]), Tree("V", [str(rng.random() < (0.8 if rare else 0.2))])])
        for i, rare in enumerate(y)
    ]
    svm = TreeKernelSVC(class_weight="balanced", n_landmarks=80).fit(trees[:1000], y[:1000])
    assert y[svm.support_].sum() == 40
    weighted = svm.predict_proba(trees[1000:]) * svm.decision_weights_
    probabilities = weighted[:, 1] / weighted.sum(axis=1)
    assert probabilities[y[1000:]].mean() > 0.55
    assert probabilities[~y[1000:]].mean() < 0.45


def test_a_tree_may_be_a_landmark_of_two_classes():
    X, _ = corpus(10)
    svm = TreeKernelSVC(n_landmarks=19).fit(X[np.arange(20) % 10], np.arange(20) // 10)
    assert_allclose(svm.predict_proba(X), 0.5, atol=0.1)


def test_too_large_a_matrix_is_announced_before_any_kernel_is_computed(monkeypatch):
    X, y = corpus(200)
    with pytest.warns(UserWarning, match="GB for the Gram matrix, more than max_memory=0.0001"):
        svm = TreeKernelSVC(max_memory=1e-4).fit(X, y)
    same = TreeKernelSVC(max_memory=1e-4, n_landmarks=len(svm.support_)).fit(X, y)
    assert_array_equal(svm.predict_proba(X), same.predict_proba(X))

    monkeypatch.setattr(_svm, "forest_kernel", None)
    with pytest.raises(ValueError, match=f"Lower n_landmarks to at most {len(svm.support_)},"):
        TreeKernelSVC(max_memory=1e-4, n_landmarks=100).fit(X, y)
    with pytest.raises(ValueError, match="Raise max_memory"):
        TreeKernelSVC(max_memory=1e-9).fit(X, y)


def test_the_default_limit():
    limit = TreeKernelSVC().max_memory
    assert plan_landmarks(17_500, None, limit) is None
    with pytest.warns(UserWarning, match=r"95.4 GB .* n_landmarks=4000 instead \(about 1.57 GB"):
        assert plan_landmarks(85_644, None, limit) == 4000
