"""No comparison tests a model on a text that it was trained on."""

from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import StackingClassifier
from sklearn.model_selection import GridSearchCV, KFold, PredefinedSplit, StratifiedKFold
from sklearn.pipeline import make_pipeline

from skarg import Component, Document, Link
from skarg._utils.composites import pipeline_end
from skarg.classification import tfidf_baseline
from skarg.model_selection import compare, cross_val_link_proba
from skarg.model_selection._splits import make_splits
from skarg.structures import by_people, marked

WORDS = [f"word{number} here" for number in range(100)]
TEXTS = WORDS + [f" {text.upper()}" for text in WORDS]
LABELS = np.tile(np.random.default_rng(0).integers(2, size=100), 2)
SEEN = []


class Memory(ClassifierMixin, BaseEstimator):
    """Notes, for each text that it is asked about, whether it was trained on it."""

    def __init__(self, answer=0):
        self.answer = answer

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.known_ = {text.strip().lower() for text in X}
        return self

    def predict_proba(self, X):
        SEEN.extend(text.strip().lower() in self.known_ for text in X)
        return np.eye(2)[[self.answer] * len(X)]

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


@pytest.fixture(autouse=True)
def forget():
    SEEN.clear()


def macro(table):
    return table["f1"].iloc[-1]


def test_random_labels_twice_score_as_chance():
    assert macro(compare({"tfidf": tfidf_baseline()}, TEXTS, LABELS, seeds=[0])) < 0.6


@pytest.mark.parametrize("groups", [None, np.arange(200) // 4, np.arange(200) // 7])
@pytest.mark.parametrize("y", [LABELS, np.eye(2)[LABELS]], ids=["classes", "matrix"])
def test_folds_keep_copies_together_and_groups_whole(y, groups):
    splits = make_splits(None, TEXTS, y, groups)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(200))
    for train, test in splits:
        assert 25 < len(test) < 55
        assert not set(train % 100) & set(test % 100)
        assert groups is None or not set(groups[train]) & set(groups[test])
        # Groups of seven overlap their copies' groups, and so form one chain.
        assert len(train) + len(test) == 200 or groups[6] == 0


def test_without_copies_the_folds_are_scikit_learns():
    expected = list(StratifiedKFold(5).split(WORDS, LABELS[:100]))
    np.testing.assert_equal(make_splits(None, WORDS, LABELS[:100], None), expected)


def test_graphs_of_networkx_have_copies_too():
    graphs = [nx.path_graph(2 + row % 10, nx.DiGraph) for row in range(20)]
    for graph in graphs:
        nx.set_node_attributes(graph, "a", "label")
    for train, test in make_splits(3, graphs, np.arange(20) % 2, None):
        assert not set(train % 10) & set(test % 10)


def test_a_splitter_keeps_its_test_rows_and_trains_without_their_copies():
    with pytest.warns(UserWarning, match="leaves out up to 40 training samples"):
        compare({"spy": Memory()}, TEXTS, LABELS, cv=KFold(5))
    assert SEEN == [False] * 200
    with pytest.raises(ValueError, match="no training text that is not also"):
        compare({"spy": Memory()}, TEXTS, LABELS, cv=KFold(2))


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline])
@pytest.mark.parametrize("cv", [None, 3, KFold(4, shuffle=True, random_state=0)])
@pytest.mark.parametrize(
    "nest",
    [
        lambda cv: GridSearchCV(Memory(), {"answer": [0, 1]}, cv=cv),
        lambda cv: CalibratedClassifierCV(Memory(), cv=cv),
        lambda cv: StackingClassifier([("spy", Memory())], DummyClassifier(), cv=cv),
    ],
    ids=["search", "calibration", "stack"],
)
def test_inner_splits_keep_copies_apart_from_training(nest, cv, wrap):
    models = {"nested": wrap(nest(cv))}
    _, fits = compare(models, TEXTS, LABELS, cv=2, seeds=[0], return_estimators=True)
    assert len(SEEN) >= 400
    assert not any(SEEN)
    assert repr(pipeline_end(fits["nested"][0]).cv) == repr(cv)


def test_a_test_set_is_scored_on_its_new_texts():
    tests = {"later": (TEXTS[140:], LABELS[140:])}
    with pytest.warns(UserWarning, match="'later' is scored without 20 samples of 60"):
        table = compare({"spy": Memory()}, WORDS[:60], LABELS[:60], test_sets=tests)
    assert SEEN == [False] * 40
    share = 1 - LABELS[60:100].mean()
    assert table["f1"][0] == pytest.approx(2 * share / (1 + share))


def test_copies_do_not_narrow_the_interval():
    models = {"zero": Memory(0), "one": Memory(1)}

    def interval(n_copies):
        tests = {"t": (WORDS[50:] * n_copies, np.tile(LABELS[50:100], n_copies))}
        table = compare(models, WORDS[:50], LABELS[:50], test_sets=tests)
        return table[["low", "high", "p_value"]].iloc[-1].to_numpy(dtype=float)

    np.testing.assert_allclose(interval(5), interval(1))


def test_too_few_distinct_texts_and_blank_labels_are_named():
    with pytest.raises(ValueError, match="2 distinct samples, too few for 5 folds"):
        compare({"spy": Memory()}, WORDS[:2] * 20, [0, 1] * 20)
    with pytest.raises(ValueError, match=r"test_sets\['t'\] has an empty string .* row 1"):
        compare({"spy": Memory()}, WORDS[:2], ["a", "b"], test_sets={"t": (WORDS[2:4], ["a", ""])})


class Reader(BaseEstimator):
    """Answers with the number in a file, or with 1 for a document that it was trained on."""

    def __init__(self, file=None):
        self.file = file

    def fit(self, X, y):
        self.number_ = int(Path(self.file).read_text("utf-8")) if self.file else 0
        self.known_ = {document.text for document in X}
        return self

    def predict_proba(self, X):
        return [np.full((2, 2), self.number_ + (each.text in self.known_)) for each in X]

    def predict(self, X):
        return [np.tril(matrix, -1) > 0 for matrix in self.predict_proba(X)]


PARTS = [Component(0, 4, "claim"), Component(5, 8, "premise")]
DOCUMENTS = [Document(text, PARTS, [Link(1, 0, "supports")]) for text in WORDS[:10] * 2]


def test_out_of_fold_links_come_from_a_model_that_saw_no_copy():
    assert not np.stack(cross_val_link_proba(Reader(), DOCUMENTS, DOCUMENTS)).any()


class Backwards(BaseEstimator):
    """Links the second component to the first, and learns only from a person's work."""

    def fit(self, X, y):
        assert all(by_people(y))
        return self

    def predict(self, X):
        return [np.array([[0, 0], [1, 0]]) for _ in X]


GUESSED = [replace(part, probability=0.9) for part in PARTS]
MINED = [Document(text, GUESSED, [Link(0, 1, "supports")]) for text in WORDS[10:20]]
UNTOUCHED = [marked(Document(text, PARTS), False) for text in WORDS[10:20]]


@pytest.mark.parametrize("others", [MINED, UNTOUCHED], ids=["mined", "untouched"])
@pytest.mark.parametrize(
    "cv",
    [2, KFold(2), PredefinedSplit(np.arange(20) // 5), list(KFold(4).split(range(20)))],
    ids=["number", "splitter", "predefined", "rows"],
)
def test_links_that_no_person_annotated_are_neither_learned_nor_scored(others, cv):
    documents = others + DOCUMENTS[:10]
    with pytest.warns(UserWarning, match="Left out 10 texts of y"):
        table = compare({"back": Backwards()}, documents, documents, cv=cv)
    assert table["f1"].tolist() == [1, 1, 1]
    assert table["n_runs"].tolist() == [2, 2, 2]


def test_nor_are_those_of_a_test_set():
    train = DOCUMENTS[:5]
    test = MINED + DOCUMENTS[5:10]
    with pytest.warns(UserWarning, match=r"Left out 10 texts of test_sets\['t'\]"):
        table = compare({"back": Backwards()}, train, train, test_sets={"t": (test, test)})
    assert table["f1"].tolist() == [1, 1, 1]


def test_relative_paths_mean_the_callers_folder_in_a_reused_worker(tmp_path, monkeypatch):
    # A worker cannot import this module, and gets a class of __main__ by value.
    monkeypatch.setattr(Reader, "__module__", "__main__")
    for number in (0, 1):
        folder = tmp_path / str(number)
        folder.mkdir()
        monkeypatch.chdir(folder)
        Path("number.txt").write_text(str(number), "utf-8")
        model = Reader("number.txt")
        found = cross_val_link_proba(model, DOCUMENTS, DOCUMENTS, cv=2, n_jobs=2)
        assert (np.stack(found) == number).all()
        table = compare({"reader": model}, DOCUMENTS, DOCUMENTS, cv=2, n_jobs=2)
        assert table["f1"][0] == number
        settings = {"cv": 2, "seeds": [0], "n_jobs": 2, "checkpoint": "fits"}
        compare({"majority": DummyClassifier()}, WORDS, LABELS[:100], **settings)
        assert len(list(folder.glob("fits/*.json"))) == 2


def test_a_search_whose_list_of_splits_exceeds_the_fold_is_named():
    search = GridSearchCV(tfidf_baseline(), {}, cv=list(KFold(2).split(WORDS)))
    with pytest.raises(ValueError, match="GridSearchCV is a list that names row 99, but it is fit"):
        compare({"search": search}, WORDS, LABELS[:100], cv=2)
