import pickle
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from nltk import Tree
from sklearn.model_selection import train_test_split
from torch_geometric.data import Batch

from skarg import Graphs
from skarg.structures._fragment import summarize
from skarg.structures._validation import as_graphs


@pytest.fixture
def trees(random_tree):
    rng = np.random.default_rng(1)
    return [random_tree(rng, size) for size in rng.integers(1, 12, 20)]


@pytest.fixture
def graphs(trees):
    bare = Graphs.from_trees(trees)
    features = np.random.default_rng(0).normal(size=(len(bare.features), 3)).astype(np.float16)
    context = {"place": np.arange(20.0)}
    return replace(bare, features=features, context=context, fingerprint={"parser": "mine"})


def test_nodes_are_in_the_preorder_that_nltk_gives(trees):
    for tree in trees:
        packed, places = Graphs.from_trees([tree]), tree.treepositions()
        names = [tree[p] if isinstance(tree[p], str) else tree[p].label() for p in places]
        assert packed.vocabulary[packed.labels].tolist() == names
        assert packed.parents.tolist() == [places.index(p[:-1]) if p else -1 for p in places]


@pytest.mark.parametrize(
    "key", [slice(3, 9, 2), [5, 5, 0], np.arange(20) % 3 == 0, np.array([-1]), ([4, 2], ...), []]
)
def test_indexing_is_that_of_an_array(trees, graphs, key):
    rows, part = np.arange(20)[key], graphs[key]
    assert part.shape == rows.shape
    assert part.to_trees() == [trees[row] for row in rows]
    assert part.context["place"].tolist() == rows.tolist()
    by_graph = np.split(graphs.features, graphs.feature_offsets[1:-1])
    assert part.features.tolist() == [vector for row in rows for vector in by_graph[row].tolist()]


def test_scikit_learn_splits_it_without_unpacking(graphs):
    train, test = train_test_split(graphs, test_size=5, random_state=0)
    assert isinstance(train, Graphs)
    assert (len(train), len(test)) == (15, 5)


def test_equal_graphs_hash_alike(trees, graphs):
    assert joblib.hash(Graphs.from_trees(trees)) == joblib.hash(Graphs.from_trees(trees))
    assert joblib.hash(pickle.loads(pickle.dumps(graphs))) == joblib.hash(graphs)
    assert joblib.hash(graphs[:19]) != joblib.hash(graphs)


def test_round_trip_through_pyg(trees, graphs):
    data = graphs.to_pyg()
    assert Batch.from_data_list(data).edge_index.tolist() == graphs.edge_index.tolist()
    back = Graphs.from_pyg(data)
    assert back.to_trees() == trees
    assert back.fingerprint == {"parser": "mine"}
    for name in ("features", "spans", "texts"):
        np.testing.assert_array_equal(getattr(back, name), getattr(graphs, name))
    np.testing.assert_array_equal(back.context["place"], np.arange(20))


def test_pyg_edges_out_of_preorder_are_refused():
    (data,) = Graphs.from_trees([Tree.fromstring("(S (A a) (B b))")]).to_pyg()
    data.edge_index[0, 3] = 1
    with pytest.raises(ValueError, match="object 0 is not a tree in pre-order"):
        Graphs.from_pyg([data])


def test_lists_and_columns_of_single_graphs_are_regrouped(trees, graphs):
    assert graphs.to_column().shape == (20, 1)
    assert as_graphs(graphs.to_column()[3:6], "trees", "").to_trees() == trees[3:6]
    mixed = [graphs[:4][1], graphs[10:][0]]
    assert as_graphs(mixed, "trees", "").to_trees() == [trees[1], trees[10]]


def test_graphs_of_different_transformers_do_not_join(trees, graphs):
    with pytest.raises(ValueError, match="differ in the context 'place'"):
        Graphs.concatenate([graphs, Graphs.from_trees(trees)])
    with pytest.raises(ValueError, match="different transformers"):
        Graphs.concatenate([graphs, replace(graphs, fingerprint={"parser": "other"})])
    with pytest.raises(TypeError, match=r"parts\[0\] is a Graph; expected Graphs"):
        Graphs.concatenate(graphs)


def test_spans_find_respelled_words():
    tree = Tree.fromstring("(S (`` ``) (NP (N Acme) (P -LRB-) (N r) (P -RRB-)) (X gone) ('' ''))")
    text = ' “Acme(r)"'
    spans = Graphs.from_trees([tree], [text]).spans
    assert [text[slice(*spans[node])] for node in (0, 1, 3)] == ['“Acme(r)"', "“", "Acme(r)"]
    assert spans[12].tolist() == [-1, -1]


def test_texts_go_by_position_whatever_their_index(trees):
    texts = pd.Series(["first", "second"], index=[1, 0])
    assert Graphs.from_trees(trees[:2], texts).texts.tolist() == ["first", "second"]


@pytest.mark.parametrize(
    ("rows", "texts", "message"),
    [
        (0, None, r"Pass \[tree\]"),
        (slice(1), "a", r"Pass \[text\]"),
        (slice(2), ["a"], "2 trees, but 1 texts"),
        (slice(1), ["a", "b"], "1 trees, but 2 texts"),
        (slice(1), [np.nan], r"texts\[0\] is nan"),
    ],
)
def test_trees_and_texts_that_do_not_pair_up_are_refused(trees, rows, texts, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Graphs.from_trees(trees[rows], texts)


def test_a_very_deep_tree_needs_no_recursion():
    tree = Tree("N", ["word"])
    for _ in range(3000):
        tree = Tree("X", [tree])
    assert Graphs.from_trees(Graphs.from_trees([tree]).to_trees()).n_nodes.tolist() == [3002]


def test_a_node_without_words_names_its_row():
    with pytest.raises(ValueError, match=r"row 1 has a node \(NP \)"):
        Graphs.from_trees([Tree("N", ["a"]), Tree("S", [Tree("NP", [])])])


def test_a_summary_has_words_labels_and_gaps():
    graph = Graphs.from_trees([Tree.fromstring("(S (NP (N we)) (MD should) (V act) (RB now))")])
    layout = graph.vocabulary[graph.labels], graph.parents, graph.is_leaf
    assert summarize(*layout, (0, 1, 4, 5, 8, 9)) == "[NP] should … now"
