import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import f1_score
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneGroupOut,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.pipeline import Pipeline

from skarg import TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.model_selection import LabelledSplit, compare

TEXTS = [f"We should plant {n} trees." if n % 2 else f"Prices rose by {n}%." for n in range(36)]
NUMBERS = [n % 2 if n % 3 == 0 else None for n in range(36)]
NAMES = [{0: "premise", 1: "claim"}.get(number) for number in NUMBERS]
LABELLED = np.arange(0, 36, 3)
UNLABELLED = np.setdiff1d(np.arange(36), LABELLED)
FORMS = {
    "strings": NAMES,
    "strings with NaN": [name or np.nan for name in NAMES],
    "array of strings": np.array(NAMES),
    "column of strings": pd.Series(NAMES, index=range(36, 0, -1)),
    "categories": pd.Series(NAMES, dtype="category"),
    "numbers": NUMBERS,
    "floats": np.array(NUMBERS, dtype=float),
    "nullable numbers": pd.Series(NUMBERS, dtype="Int64"),
}


class Parity(ClassifierMixin, BaseEstimator):
    """Knows the answer, and remembers what it was trained on."""

    def __init__(self, rules=None):
        self.rules = rules

    def fit(self, X, y):
        self.n_unlabelled_ = pd.isna(np.array(y, dtype=object)).sum()
        known = {"should" in x: label for x, label in zip(X, y, strict=True) if pd.notna(label)}
        self.classes_ = np.array([known[False], known[True]])
        return self

    def predict(self, X):
        return self.classes_[[int("should" in x) for x in X]]


@pytest.mark.parametrize("cv", [3, StratifiedKFold(3), KFold(3)], ids=str)
@pytest.mark.parametrize("form", FORMS)
def test_only_labelled_rows_are_scored_and_all_others_are_trained_on(form, cv):
    splitter = LabelledSplit(cv)
    splits = list(splitter.split(TEXTS, FORMS[form]))
    assert splitter.get_n_splits(TEXTS, FORMS[form]) == len(splits) == 3
    assert sorted(np.concatenate([test for _, test in splits])) == LABELLED.tolist()
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(36))
    scores = cross_val_score(Parity(), TEXTS, FORMS[form], cv=splitter, scoring="f1_macro")
    assert scores.tolist() == [1, 1, 1]


@pytest.mark.parametrize("cv", [3, LeaveOneGroupOut()], ids=str)
def test_unlabelled_rows_of_a_test_group_or_text_are_not_trained_on(cv):
    texts = [*TEXTS, TEXTS[0].upper(), "Another text."]
    groups = np.array([*np.arange(36) // 12, 3, 3])
    for train, test in LabelledSplit(cv).split(texts, [*NAMES, None, None], groups):
        barred = {*np.flatnonzero(np.isin(groups, groups[test])), *([36] if 0 in test else [])}
        assert set(train) == set(range(38)) - barred


def test_a_list_of_splits_numbers_all_rows():
    splits = iter([(np.arange(24), np.arange(24, 36)), (np.arange(3, 36), np.array([1, 2]))])
    splitter = LabelledSplit(splits)
    assert splitter.get_n_splits(TEXTS, NAMES) == 1
    [(train, test)] = splitter.split(TEXTS, NAMES)
    assert test.tolist() == [24, 27, 30, 33]
    assert set(train) == set(range(36)) - set(test)


def test_compare_takes_such_a_list_and_so_does_a_search_inside_it():
    cv = LabelledSplit([(np.arange(24), np.arange(24, 36))])
    _, fitted = compare(
        {"rules": Parity({"should": "claim"})}, TEXTS, NAMES, cv=cv, return_estimators=True
    )
    assert [model.n_unlabelled_ for model in fitted["rules"]] == [len(UNLABELLED)]
    search = GridSearchCV(Parity(), {}, cv=cv)
    tests = {"new": (["We should go.", "It rose."], ["claim", "premise"])}
    table = compare({"search": search}, TEXTS, NAMES, test_sets=tests)
    assert table["f1"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("number", [3, np.int64(3)], ids=["int", "numpy"])
def test_a_number_of_folds_is_known_without_data(number):
    assert LabelledSplit(number).get_n_splits() == 3


def test_groups_reach_the_splitter_by_routing():
    groups = np.arange(36) // 12
    cv = LabelledSplit(LeaveOneGroupOut())
    with config_context(enable_metadata_routing=True):
        assert len(cross_val_score(Parity(), TEXTS, NAMES, cv=cv, params={"groups": groups})) == 3


@pytest.mark.parametrize(("y", "message"), [(None, "needs y"), ([None] * 36, "in any row")])
def test_a_split_needs_labels(y, message):
    with pytest.raises(ValueError, match=message):
        list(LabelledSplit().split(TEXTS, y))


@pytest.mark.parametrize(("y", "claim"), [(NAMES, "claim"), (NUMBERS, 1)], ids=["names", "numbers"])
def test_a_search_from_text_scores_the_labelled_rows(y, claim):
    model = TCGNNClassifier(rules={"should": claim}, max_epochs=1, validation_fraction=0)
    steps = [("graphs", TreeGraphTransformer()), ("clf", model.set_params(random_state=0))]
    cv = LabelledSplit(2)
    search = GridSearchCV(Pipeline(steps), {"clf__alpha": [0.2]}, cv=cv, scoring="f1_macro")
    search.fit(TEXTS, y)
    train, test = next(cv.split(TEXTS, y))
    fold = search.best_estimator_.fit([TEXTS[i] for i in train], [y[i] for i in train])
    predicted = fold.predict([TEXTS[i] for i in test])
    expected = f1_score([y[i] for i in test], predicted, average="macro")
    assert search.cv_results_["split0_test_score"][0] == expected


@pytest.mark.parametrize("form", [*FORMS, "objects"])
def test_compare_gives_unlabelled_rows_to_the_models_that_use_them(form):
    y = FORMS.get(form, np.array(NUMBERS))
    tuning = {"cv": 2, "scoring": "f1_macro"}
    models = {
        "plain": Parity(),
        "rules": Pipeline([("clf", Parity({"should": "claim"}))]),
        "plain search": GridSearchCV(Parity(), {}, **tuning),
        "no grid": GridSearchCV(Parity({"should": "claim"}), {}, **tuning),
        "search": GridSearchCV(Parity(), {"rules": [None, {"should": "claim"}]}, **tuning),
    }
    table, fitted = compare(models, TEXTS, y, cv=3, verbose=False, return_estimators=True)
    assert table["f1"].tolist() == [1] * 15
    assert fitted["plain"][0].n_unlabelled_ == 0
    assert fitted["rules"][0][-1].n_unlabelled_ == len(UNLABELLED)
    assert fitted["plain search"][0].best_estimator_.n_unlabelled_ == 0
    assert fitted["search"][0].best_estimator_.n_unlabelled_ == len(UNLABELLED)
    assert fitted["no grid"][0].best_estimator_.n_unlabelled_ == len(UNLABELLED)
    assert fitted["search"][0].best_score_ == 1


def test_compare_scores_a_plain_model_as_if_the_unlabelled_rows_were_not_there():
    graphs = TreeGraphTransformer().transform(TEXTS)
    y = np.array(NAMES)
    y[[0, 3]] = y[[3, 0]]
    options = {"cv": 3, "verbose": False}
    table = compare({"svm": TreeKernelSVC()}, graphs, y, **options)
    expected = compare({"svm": TreeKernelSVC()}, graphs[LABELLED], y[LABELLED], **options)
    assert table["f1"].max() < 1
    assert table.drop(columns="fit_seconds").equals(expected.drop(columns="fit_seconds"))


def test_compare_skips_the_unlabelled_rows_of_a_test_set_and_of_a_search_s_splits():
    search = GridSearchCV(Parity(), {}, cv=[(np.arange(12), np.arange(12, 24))])
    tests = {"new": (TEXTS[24:], FORMS["strings with NaN"][24:])}
    table = compare({"search": search}, TEXTS[:24], NAMES[:24], test_sets=tests, verbose=False)
    assert table["label"].tolist() == ["claim", "premise", "macro"]
    assert table["f1"].tolist() == [1, 1, 1]


def test_one_grid_holds_a_model_with_rules_and_the_svm():
    model = TCGNNClassifier(rules={"should": "claim"}, max_epochs=1, validation_fraction=0)
    pipeline = Pipeline([("graphs", TreeGraphTransformer()), ("clf", model)])
    grid = [{"clf": [TreeKernelSVC()]}, {"clf__random_state": [0]}]
    search = GridSearchCV(pipeline, grid, cv=LabelledSplit(2), scoring="f1_macro")
    with pytest.warns(UserWarning, match="TreeKernelSVC leaves them out"):
        search.fit(TEXTS, NAMES)
    assert search.cv_results_["mean_test_score"].tolist() == [1, 1]
