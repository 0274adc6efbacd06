import numpy as np
import optuna
import pytest
from numpy.testing import assert_allclose
from scipy.stats import loguniform
from sklearn.base import BaseEstimator
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.datasets import load_sample
from skarg.plotting import SearchHeatmapDisplay

X, Y = np.zeros((40, 1)), np.zeros(40)
GRID = {"alpha": [2, 1], "delta": [10, 20]}


class Sum(BaseEstimator):
    """Scores the sum of its parameters, so that every cell is known."""

    def __init__(self, alpha=0, delta=0, bonus=0):
        self.alpha, self.delta, self.bonus = alpha, delta, bonus

    def fit(self, X, y):
        if self.alpha < 0:
            raise ValueError("negative")
        self.fitted_ = True
        return self

    def transform(self, X):
        return X

    def score(self, X, y):
        return self.alpha + self.delta + self.bonus


def cells(display):
    return {text.get_position(): text.get_text() for text in display.ax_.texts}


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_a_mixed_grid_in_a_pipeline(named):
    grid = {"clf__alpha": [2, -1, 1], "clf__delta": [10, 20], "clf__bonus": [0, 100]}
    grids = [grid | {"first__alpha": [0]}, {"clf": [Sum(bonus=999)], "clf__alpha": [5]}]
    search = GridSearchCV(Pipeline([("first", Sum()), ("clf", Sum())]), grids, cv=2)
    with pytest.warns(UserWarning, match="non-finite"), pytest.warns(FitFailedWarning):
        search.fit(X, Y)
    display = SearchHeatmapDisplay.from_search(search)
    expected = [[np.nan, 111, 112], [np.nan, 121, 122]]
    assert_allclose(display.im_.get_array().filled(np.nan), expected)
    assert (ticks(display.ax_.xaxis), ticks(display.ax_.yaxis)) == (["-1", "1", "2"], ["10", "20"])
    assert (cells(display)[0, 1], cells(display)[1, 0]) == ("failed", "111")
    assert named(display.ax_, "best")[""].get_xy() == (1.5, 0.5)
    assert display.im_.colorbar.ax.get_ylabel() == "score\n(best over bonus)"
    other = SearchHeatmapDisplay.from_search(search, x="clf__bonus", y="delta")
    assert_allclose(other.scores_, [[12, 112], [22, 122]])
    with pytest.raises(ValueError, match="Give their full names"):
        SearchHeatmapDisplay.from_search(search, y="clf__delta")
    with pytest.raises(ValueError, match=r"both 'alpha' and 'C'.*clf__bonus"):
        SearchHeatmapDisplay.from_search(search, y="C")


def test_several_metrics():
    scoring = {"a": lambda model, X, y: model.alpha, "d": lambda model, X, y: model.delta}
    search = GridSearchCV(Sum(), GRID, scoring=scoring, refit="d", cv=2).fit(X, Y)
    assert_allclose(SearchHeatmapDisplay.from_search(search).scores_, [[10, 10], [20, 20]])
    assert_allclose(SearchHeatmapDisplay.from_search(search, metric="a").scores_, [[1, 2], [1, 2]])
    with pytest.raises(ValueError, match=r"\['a', 'd'\]; got None"):
        SearchHeatmapDisplay.from_search(search.set_params(refit=False))


def test_a_random_search_is_binned_where_it_draws_from_a_distribution():
    space = {"alpha": loguniform(0.01, 100), "delta": [10, 20]}
    search = RandomizedSearchCV(Sum(), space, n_iter=12, cv=2, random_state=0).fit(X, Y)
    display = SearchHeatmapDisplay.from_search(search, bins=3)
    assert display.scores_.shape == (2, 3)
    assert_allclose(np.diff(np.log(display.x_edges), 2), 0, atol=1e-9)
    assert np.nanmax(display.scores_) == search.best_score_


def test_successive_halving_shows_only_the_last_round():
    search = HalvingGridSearchCV(Sum(), GRID, cv=2).fit(X, Y)
    shown = cells(SearchHeatmapDisplay.from_search(search))
    assert shown == {(0, 0): "pruned", (1, 0): "pruned", (0, 1): "21", (1, 1): "22"}


def test_a_study_with_continuous_values_and_unfinished_trials(named):
    study, states = optuna.create_study(direction="minimize"), optuna.trial.TrialState
    ranges = {
        "alpha": optuna.distributions.FloatDistribution(0, 1),
        "delta": optuna.distributions.FloatDistribution(0.01, 1, log=True),
    }
    for alpha, delta, value, state in [
        (0.1, 0.02, 0.5, states.COMPLETE),
        (0.4, 0.09, 0.3, states.COMPLETE),
        (1.0, 1.0, 0.4, states.COMPLETE),
        (0.2, 0.2, 0.0, states.PRUNED),
        (0.9, 0.05, None, states.FAIL),
    ]:
        params = {"alpha": alpha, "delta": delta}
        study.add_trial(
            optuna.trial.create_trial(state=state, value=value, params=params, distributions=ranges)
        )
    study.add_trial(optuna.trial.create_trial(value=-1))
    study.ask(ranges)
    display = SearchHeatmapDisplay.from_study(study, bins=2)
    assert cells(display) == {
        (0, 0): "0.300\nn = 2",
        (1, 1): "0.400\nn = 1",
        (0, 1): "pruned\nn = 1",
        (1, 0): "failed\nn = 1",
    }
    assert ticks(display.ax_.yaxis) == ["0.01", "0.1", "1"]
    assert named(display.ax_, "best")[""].get_xy() == (-0.5, -0.5)


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_study_with_steps_and_two_objectives():
    study = optuna.create_study(directions=["maximize", "minimize"])
    study.set_metric_names(["f1", "size"])
    with pytest.raises(ValueError, match="no finished trial"):
        SearchHeatmapDisplay.from_study(study, metric=0)
    for alpha in (0.5, 0.25):
        study.enqueue_trial({"alpha": alpha, "delta": 3})
    study.optimize(
        lambda t: (t.suggest_float("alpha", 0, 1, step=0.25), t.suggest_int("delta", 1, 9)), 2
    )
    assert_allclose(SearchHeatmapDisplay.from_study(study, metric=0).scores_, [[0.25, 0.5]])
    by_name = SearchHeatmapDisplay.from_study(study, metric="size")
    assert (by_name.scores_.tolist(), by_name.greater_is_better) == ([[3, 3]], False)
    with pytest.raises(ValueError, match="metric must be one of"):
        SearchHeatmapDisplay.from_study(study)


def test_values_of_any_type_are_drawn_as_typed(awkward, svg_texts):
    names = dict.fromkeys(["x_name", "y_name", "score_name"], awkward)
    xs, ys = [awkward, None, [8, 4], 2], [awkward, 0.10001, 0.10002, 0.10001]
    display = SearchHeatmapDisplay(xs, ys, [1, 2, 3, 4], **names).plot()
    assert ticks(display.ax_.xaxis) == ["2", awkward, "None", "[8, 4]"]
    assert ticks(display.ax_.yaxis) == ["0.10001", "0.10002", awkward]
    assert svg_texts(display.figure_).count(awkward) == 5


def test_many_values_do_not_make_a_giant_figure():
    display = SearchHeatmapDisplay(range(80), [0] * 80, range(80)).plot()
    assert display.figure_.get_figwidth() == 50


def test_bad_input():
    with pytest.raises(NotFittedError):
        SearchHeatmapDisplay.from_search(GridSearchCV(Sum(), GRID))
    with pytest.raises(TypeError, match="use from_study"):
        SearchHeatmapDisplay.from_search(optuna.create_study())
    with pytest.raises(TypeError, match="use from_search"):
        SearchHeatmapDisplay.from_study(GridSearchCV(Sum(), GRID))
    with pytest.raises(ValueError, match="one entry for each trial"):
        SearchHeatmapDisplay([1], [1, 2], [0.5]).plot()
    with pytest.raises(ValueError, match="1 were pruned and 1 failed"):
        SearchHeatmapDisplay([1, 2], [1, 2], [0.5, np.nan], pruned=[True, False]).plot()
    with pytest.raises(ValueError, match="x_edges must rise and enclose"):
        SearchHeatmapDisplay([3], [1], [0.5], x_edges=[0, 1]).plot()


def note(display):
    return display.ax_.get_title("left").replace("\n", " ")


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([1, 2, 3, 4, 5, 6], ""),
        ([1, 1, 3, 4, 5, 6], ""),
        ([1, 1, 3, 4, 4, 6], "α = 1 and 2 score exactly alike."),
        ([1, 1, 1, 4, 4, 4], "α = 1 to 3 score exactly alike."),
        ([1, 2, 3, 1, 2, 3], "δ = 10 and 20 score exactly alike."),
        ([1, 1 + 1e-9, 3, np.nan, np.nan, 6], ""),
    ],
)
def test_values_that_score_exactly_alike_are_named(scores, expected):
    assert note(SearchHeatmapDisplay([1, 2, 3] * 2, [10] * 3 + [20] * 3, scores).plot()) == expected


@pytest.mark.parametrize(
    ("settings", "inactive"),
    [({}, ""), ({"n_clusters": 1}, "δ"), ({"additive": False}, "α"), ({"kernel": None}, "αδ")],
    ids=str,
)
def test_a_constraint_that_never_bound_in_the_refitted_model_is_named(settings, inactive):
    sample = load_sample("train")
    graphs = TreeGraphTransformer(encoder=None).transform(sample.data[:60])
    model = TCGNNClassifier(max_epochs=1, validation_fraction=0, random_state=0, **settings)
    cv = [(np.arange(40), np.arange(40, 60))]
    search = GridSearchCV(model, {"alpha": [0.01], "delta": [0.1]}, cv=cv)
    display = SearchHeatmapDisplay.from_search(search.fit(graphs, sample.target[:60]))
    sentence = "The constraint of {} was never active in the refitted model."
    assert note(display) == " ".join(map(sentence.format, inactive))
    search.best_estimator_.set_params(delta=1)
    is_named = "δ" in note(SearchHeatmapDisplay.from_search(search))
    assert is_named == (settings == {"kernel": None})
    del search.best_estimator_
    assert not note(SearchHeatmapDisplay.from_search(search))


def test_of_equal_trials_the_one_that_the_search_chose_is_framed():
    grid = [{"alpha": [1], "delta": [2]}, {"alpha": [2], "delta": [1]}]
    search = GridSearchCV(Sum(), grid, cv=2).fit(X, Y)
    assert search.best_params_ == {"alpha": 1, "delta": 2}
    [frame] = SearchHeatmapDisplay.from_search(search).ax_.patches
    assert frame.get_xy() == (-0.5, 0.5)
