"""The copies of a text stay on one side of every split inside an estimator."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from nltk import Tree
from scipy import sparse

import skarg
from skarg import Document, Graphs
from skarg._utils.copies import copy_codes
from skarg._utils.holdout import group_codes, join_groups, split_groups
from skarg.classification._svm import _solver
from skarg.classification._tcgnn import _stacking

TEXTS = ["We must act.", "It rained.", " we  MUST act .", "We must act!"]
NEURAL = [skarg.TCGNNClassifier, skarg.BiLSTMClassifier, skarg.TreeLSTMClassifier]


@pytest.mark.parametrize(
    "form",
    [
        list,
        pd.Series,
        lambda texts: np.array(texts)[:, None],
        lambda texts: pd.DataFrame({"id": range(4), "text": texts}),
        lambda texts: pd.DataFrame({"sentence": texts}),
        lambda texts: [text.split() for text in texts],
        lambda texts: [Tree("S", text.split()) for text in texts],
        lambda texts: [Document(text, id=str(row)) for row, text in enumerate(texts)],
        lambda texts: skarg.TreeGraphTransformer(encoder=None).transform(texts),
        lambda texts: skarg.TreeGraphTransformer(encoder=None).transform(texts).to_column(),
    ],
)
def test_case_and_spacing_make_no_new_text(form):
    assert copy_codes(form(TEXTS)).tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize("form", [list, np.array, pd.DataFrame, sparse.csr_array])
def test_equal_numbers_are_no_copies(form):
    assert copy_codes(form([[1, 2], [1, 2]])).tolist() == [0, 1]


def test_own_graphs_are_copies_by_labels_edges_and_features():
    def graph(edge, label="a", value=0.0):
        made = nx.DiGraph(name="the same name")
        made.add_nodes_from([(0, {"label": label, "x": value}), (1, {"label": "b", "x": 0.0})])
        made.add_edge(*edge)
        return made

    graphs = [graph((0, 1)), graph((1, 0)), graph((0, 1), "c"), graph((0, 1), value=1.0)]
    assert copy_codes(Graphs.from_networkx(graphs * 2)).tolist() == [0, 1, 2, 3] * 2


@pytest.mark.parametrize("seed", range(10))
def test_joined_groups_are_the_connected_components(seed):
    rng = np.random.default_rng(seed)
    groups = group_codes(rng.integers(30, size=50), 50)
    copies = group_codes(rng.integers(60, size=50), 50)
    shared = (groups[:, None] == groups) | (copies[:, None] == copies)
    expected = {frozenset(each) for each in nx.connected_components(nx.Graph(shared))}
    joined = join_groups(groups, copies)
    assert {frozenset(np.flatnonzero(joined == code)) for code in joined} == expected


def test_a_stock_phrase_does_not_chain_all_groups_into_one():
    texts = [text for letter in range(10) for text in (f"a{letter}", f"b{letter}", "Thank you.")]
    found = split_groups(texts, np.arange(30) // 3).reshape(10, 3)
    assert found[:, 0].tolist() == found[:, 1].tolist() == list(range(10))
    assert set(found[:, 2]) == {0}


def doubled(n):
    """Return trees of which the second half repeats the first in capitals, and random labels."""
    words = [f"word{number}" for number in range(n)]
    trees = [Tree("S", [Tree("N", [word])]) for word in [*words, *map(str.upper, words)]]
    return trees, np.tile(np.random.default_rng(0).integers(2, size=n), 2)


@pytest.mark.parametrize("groups", [None, np.arange(120) // 2, np.arange(120) // 60])
@pytest.mark.parametrize("kind", NEURAL)
def test_early_stopping_and_stacking_hold_out_whole_texts(kind, groups, monkeypatch):
    sides = []
    train_network = kind._train
    fit_view = _stacking._fit_view

    def train(self, network, task, train, valid, *others):
        sides.insert(0, np.isin(np.arange(120), valid.rows))
        return train_network(self, network, task, train, valid, *others)

    def view(view, targets, offset, folds, held_out):
        sides.append(folds)
        return fit_view(view, targets, offset, folds, held_out)

    monkeypatch.setattr(kind, "_train", train)
    monkeypatch.setattr(_stacking, "_fit_view", view)
    kind(hidden_size=4, max_epochs=1, random_state=0).fit(*doubled(60), groups=groups)
    assert len(sides) > (kind is skarg.TCGNNClassifier)
    for side in sides:
        assert side[:60].tolist() == side[60:].tolist()
    # Two groups that repeat each other leave no validation set.
    assert sides[0].any() == (groups is None or groups.max() > 1)


@pytest.mark.parametrize("groups", [None, np.arange(122) // 2])
def test_calibration_folds_hold_out_whole_texts(groups, monkeypatch):
    trees, labels = doubled(61)
    # The words differ in case, so only the tag that both copies have can give one away.
    for row, tree in enumerate(trees):
        tree.append(Tree(f"T{row % 61}", ["."]))
    leaks = []
    margins = _solver.ExactMachines.held_out_margins

    def spy(self, test):
        across = self.gram[np.ix_(test, ~test)]
        leaks.append(across.max() > self.gram.min() + 1e-9)
        return margins(self, test)

    monkeypatch.setattr(_solver.ExactMachines, "held_out_margins", spy)
    skarg.TreeKernelSVC().fit(trees, labels, groups=groups)
    assert leaks == [False] * 5


def test_chained_groups_stay_whole_and_their_stock_phrase_is_not_validated():
    texts = [text for letter in range(10) for text in (f"a{letter}", f"b{letter}", "Thank you.")]
    groups = np.arange(30) // 3
    counts = np.eye(3)[np.arange(30) % 3]
    model = skarg.BiLSTMClassifier(validation_fraction=0.2)
    train, valid = model._split(counts, groups, np.random.default_rng(0), copies=copy_codes(texts))
    assert (len(train), len(valid)) == (24, 4)
    assert not set(groups[train]) & set(groups[valid])
    assert "Thank you." not in np.array(texts)[valid]


def test_random_labels_twice_give_no_confidence_in_new_texts():
    rng = np.random.default_rng(0)
    words = rng.integers(300, size=(400, 6))
    trees = [Tree("S", [Tree("N", [f"w{word}"]) for word in row]) for row in words]
    labels = rng.integers(2, size=200).tolist()
    model = skarg.TCGNNClassifier(hidden_size=8, max_epochs=2, random_state=0)
    once, twice = (
        model.fit(trees[:200] * n, labels * n).predict_proba(trees[200:]) for n in (1, 2)
    )
    assert np.abs(twice - 0.5).mean() < np.abs(once - 0.5).mean() + 0.05
