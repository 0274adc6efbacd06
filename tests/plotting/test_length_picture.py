import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from skarg import TCGNNClassifier, TreeKernelSVC
from skarg.inspection import neg_explanation_length
from skarg.plotting import ExplanationLengthDisplay

SCORING = {"length": neg_explanation_length, "f1": "f1_macro", "accuracy": "accuracy"}


def legend(display):
    return [text.get_text() for text in display.ax_.get_legend().get_texts()]


def search(model, grid, toy_trees, scoring=SCORING):
    trees, labels, _ = toy_trees
    cv = [(np.arange(10, len(trees)), np.arange(10))]
    return GridSearchCV(model, grid, scoring=scoring, refit=False, cv=cv).fit(trees, labels)


def test_a_mixed_grid_has_a_line_for_each_delta_and_the_svm(toy_trees):
    model = Pipeline([("clf", TCGNNClassifier(max_epochs=1, validation_fraction=0))])
    svm = TreeKernelSVC()
    grid = [{"clf__alpha": [0.7, 0.1], "clf__delta": [0.2, 0.6]}, {"clf": [svm], "clf__C": [5]}]
    fitted = search(model, grid, toy_trees)
    display = ExplanationLengthDisplay.from_search(fitted)
    points = np.column_stack(
        [-fitted.cv_results_["mean_test_length"], fitted.cv_results_["mean_test_f1"]]
    )
    low, high, _, star = (line.get_xydata().tolist() for line in display.ax_.lines)
    assert [low, high, star] == [points[rows].tolist() for rows in ([2, 0], [3, 1], [4])]
    assert legend(display) == ["TC-GNN, δ=0.2", "TC-GNN, δ=0.6", "TreeKernelSVC"]
    assert display.ax_.get_ylabel() == "f1"
    assert svm.C == 1


def test_several_searches_share_a_picture(toy_trees):
    fitted = search(TreeKernelSVC(), {"C": [1, 2]}, toy_trees)
    display = ExplanationLengthDisplay.from_search([fitted, fitted], metric="accuracy")
    assert display.table["score"].tolist() == 2 * fitted.cv_results_["mean_test_accuracy"].tolist()
    with pytest.raises(ValueError, match="metric"):
        ExplanationLengthDisplay.from_search(fitted, metric="length")
    with pytest.raises(ValueError, match="needs a score and the length"):
        ExplanationLengthDisplay.from_search(search(TreeKernelSVC(), {}, toy_trees, "f1_macro"))


def test_another_model_is_drawn_at_its_best_and_named_as_typed(awkward, svg_texts):
    rows = {"series": awkward, "alpha": np.nan, "length": np.nan, "score": [0.5, np.nan, 0.7]}
    display = ExplanationLengthDisplay(pd.DataFrame(rows)).plot()
    assert display.ax_.lines[0].get_ydata() == [0.7, 0.7]
    assert awkward in svg_texts(display.figure_)


def test_a_random_search_is_one_cloud():
    values = np.linspace(0, 1, 20)
    table = pd.DataFrame({"series": values, "alpha": values, "length": values, "score": values})
    display = ExplanationLengthDisplay(table).plot()
    assert legend(display) == ["TC-GNN"]
    assert len(display.ax_.lines[0].get_xdata()) == 20


def test_a_bar_shows_how_the_folds_differ(toy_trees):
    trees, labels, _ = toy_trees
    noisy = np.roll(labels, 1)
    noisy[::2] = labels[::2]
    fitted = GridSearchCV(TreeKernelSVC(), {}, scoring=SCORING, refit=False, cv=2).fit(trees, noisy)
    [bar] = ExplanationLengthDisplay.from_search(fitted).ax_.collections[0].get_segments()
    folds = sorted(fitted.cv_results_[f"split{n}_test_f1"][0] for n in (0, 1))
    assert folds[0] < folds[1]
    assert bar[:, 1].tolist() == pytest.approx(folds)
