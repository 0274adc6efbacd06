import numpy as np
import optuna
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import ExtraTreeClassifier

import skarg
from skarg.model_selection import compare, search_space

X, y = make_classification(240, n_classes=3, n_informative=4, random_state=0)
GROUPS = np.arange(240) // 6
MODELS = {"near": KNeighborsClassifier(), "tree": make_pipeline(ExtraTreeClassifier())}
FITS = []


class Recorder(ClassifierMixin, BaseEstimator):
    __metadata_request__fit = {"groups": True}  # noqa: RUF012
    interrupt_at = None

    def __init__(self, answer=0, random_state=None):
        self.answer = answer
        self.random_state = random_state

    def fit(self, X, y, groups=None):
        if len(FITS) == self.interrupt_at:
            raise KeyboardInterrupt
        FITS.append((self.random_state, groups))
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.answer)


@pytest.fixture(autouse=True)
def forget_fits():
    FITS.clear()


def test_scores_equal_those_of_a_plain_loop():
    table = compare(MODELS, X, y, groups=GROUPS, cv=GroupKFold(3), seeds=[4, 5])
    scores = []
    for train, test in GroupKFold(3).split(X, y, GROUPS):
        for seed in (4, 5):
            predicted = (
                ExtraTreeClassifier(random_state=seed).fit(X[train], y[train]).predict(X[test])
            )
            scores.append([*(each := f1_score(y[test], predicted, average=None)), each.mean()])
    near, tree = (table[table["estimator"] == name] for name in MODELS)
    assert tree["label"].tolist() == [0, 1, 2, "macro"]
    np.testing.assert_allclose(tree["f1"], np.mean(scores, axis=0))
    np.testing.assert_allclose(tree["f1_std"], np.std(scores, axis=0, ddof=1))
    np.testing.assert_allclose(tree["difference"], tree["f1"].to_numpy() - near["f1"].to_numpy())
    assert (set(near["n_runs"]), set(tree["n_runs"])) == ({3}, {6})
    assert not near[["difference", "low", "high"]].to_numpy().any()


def test_the_interval_agrees_with_a_classical_bootstrap_of_groups():
    models = {"near": KNeighborsClassifier(1), "linear": LogisticRegression()}
    tests = {"rest": (X[60:], y[60:], GROUPS[60:])}
    row = compare(models, X[:60], y[:60], test_sets=tests, seeds=[0]).iloc[-1]
    near, linear = (model.fit(X[:60], y[:60]).predict(X) for model in models.values())
    rng, gains = np.random.default_rng(0), []
    for _ in range(300):
        rows = (6 * rng.integers(10, 40, 30)[:, None] + np.arange(6)).ravel()
        a, b = (f1_score(y[rows], each[rows], average="macro") for each in (linear, near))
        gains.append(a - b)
    assert row["test"] == "rest"
    np.testing.assert_allclose(
        [row["low"], row["high"]], np.percentile(gains, [2.5, 97.5]), atol=0.02
    )


def test_folds_of_one_group_still_give_an_interval():
    row = compare(MODELS, X, y, groups=GROUPS // 5, cv=LeaveOneGroupOut(), seeds=[0]).iloc[-1]
    assert row["low"] < row["difference"] - 0.01 < row["difference"] + 0.01 < row["high"]


def test_groups_reach_a_step_that_asks_and_stay_whole():
    compare({"spy": make_pipeline(Recorder())}, X, y, groups=GROUPS, cv=2, seeds=[7])
    (seed, first), (_, second) = FITS
    assert seed == 7
    assert sorted([*set(first), *set(second)]) == list(range(40))


def test_it_resumes_and_refits_only_what_changed(tmp_path, monkeypatch):
    def run(answer=0, labels=y):
        table = compare({"spy": Recorder(answer)}, X, labels, cv=2, checkpoint=tmp_path)
        return table.drop(columns="fit_seconds")

    with monkeypatch.context() as patch:
        patch.setattr(Recorder, "interrupt_at", 4)
        with pytest.raises(KeyboardInterrupt):
            run()
    resumed = run()
    assert len(FITS) == 6
    next(tmp_path.iterdir()).write_text('{"predictions": [[')
    assert run().equals(resumed)
    assert len(FITS) == 7
    run(answer=1), run(labels=y[::-1])
    assert len(FITS) == 19


def test_graphs_and_string_labels(toy_trees):
    trees, labels, groups = toy_trees
    models = {"svm": skarg.TreeKernelSVC(), "majority": DummyClassifier()}
    graphs = skarg.Graphs.from_trees(trees)
    table = compare(models, graphs, labels, groups=groups, cv=2, baseline="majority")
    assert table["f1"].round(2).tolist() == [1, 1, 1, 0, 0.8, 0.4]
    assert table["label"].tolist()[:3] == ["claim", "premise", "macro"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimators": [DummyClassifier()]}, "dict from names"),
        ({"baseline": "other"}, "baseline must be one of 'near', 'tree'"),
        ({"seeds": 3}, "seeds must list"),
        ({"y": y[1:]}, "240 and y has 239"),
        ({"cv": 2, "test_sets": {"a": (X, y)}}, "not both"),
        ({"test_sets": {"a": (X, y[1:])}}, r"test_sets\['a'\] has 240 samples and 239"),
        ({"test_sets": {"a": (X, y.astype(str))}}, r"test_sets\['a'\] has none of the labels"),
        ({"estimators": {"bad": KNeighborsClassifier(0)}}, "in the estimator 'bad'"),
        ({"estimators": {"f": FunctionTransformer(lambda x: x)}}, "cannot identify 'f'"),
    ],
)
def test_bad_input_is_named(settings, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        compare(**{"estimators": MODELS, "X": X, "y": y, "checkpoint": tmp_path} | settings)


@pytest.mark.parametrize(
    "name",
    [
        "TreeKernelSVC",
        "TCGNNClassifier",
        "BiLSTMClassifier",
        "TreeLSTMClassifier",
        "GCNLinkPredictor",
    ],
)
def test_every_draw_from_a_search_space_is_allowed(name, toy_trees):
    model = make_pipeline(getattr(skarg, name)())
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    for _ in range(10):
        drawn = clone(model).set_params(**study.ask(search_space(model)).params)[0]
        assert drawn.get_params() != model[0].get_params()
        drawn.fit(*toy_trees[:2]) if name == "TreeKernelSVC" else drawn._check_parameters()


def test_a_foreign_estimator_has_no_search_space():
    with pytest.raises(TypeError, match="no search space for DummyClassifier"):
        search_space(DummyClassifier())


@pytest.mark.parametrize("wrap", [clone, make_pipeline])
def test_a_search_keeps_and_seeds_all_its_candidates(wrap):
    # The tree takes no groups, though the step that it replaces does.
    grid = {"recorder": [Recorder(), ExtraTreeClassifier()]}
    search = GridSearchCV(make_pipeline(Recorder()), grid, cv=GroupKFold(2), error_score="raise")
    table = compare({"search": wrap(search)}, X, y, groups=GROUPS, cv=2, seeds=[7])
    assert set(table["best_params"]) == {"recorder=ExtraTreeClassifier(random_state=7)"}
    assert {seed for seed, _ in FITS} == {7}
