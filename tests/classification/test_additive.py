"""The default TC-GNN: a sum of the evidence in a few fragments."""

from collections import Counter
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from nltk import Tree
from scipy.special import logit

from skarg import Graphs, TCGNNClassifier, TreeGraphTransformer
from skarg.classification._tcgnn import _linear, _stacking
from skarg.classification._tcgnn._terms import Family, family_of, terms_by_graph, terms_by_node
from skarg.datasets import load_sample
from skarg.inspection import fragment_faithfulness, rank_fragments

SENTENCE = Tree.fromstring("(S (NP (PRP We)) (VP (MD should) (VP (VB act) (NP (PRP we)))) (. .))")


def quick(**settings):
    return TCGNNClassifier(**{"hidden_size": 8, "max_epochs": 2, "random_state": 0} | settings)


def assert_adds_up(model, X, classes=None):
    probabilities, explained = model.predict_proba(X), model.explain(X, classes=classes)
    for row, each in zip(probabilities, explained, strict=True):
        total = each.bias + sum(each.context.values()) + sum(f.weight for f in each.fragments)
        expected = logit(row[model.classes_.tolist().index(each.label)])
        assert (total, each.log_odds) == pytest.approx((expected, expected), abs=1e-3)
    return explained


@pytest.fixture(scope="module")
def sample():
    frame = load_sample("train").frame
    graphs = TreeGraphTransformer().transform(frame)
    return (
        graphs,
        frame["label"],
        [quick(random_state=s).fit(graphs, frame["label"]) for s in (0, 1)],
    )


def test_terms_are_those_of_a_plain_transcription(random_tree):
    def transcribe(tree):
        words, inner = tree.leaves(), list(tree.subtrees())
        edges = [(a, b) for a in inner for b in a if isinstance(b, Tree)]
        spines = [(a,) for a in inner] + edges + [(a, b, c) for a, b in edges for c in b]
        return {
            Family.WORD: words,
            Family.PAIR: list(pairwise(["^", *words, "$"])),
            Family.PRODUCTION: [rule for rule in tree.productions() if rule.is_nonlexical()],
            Family.SPINE: [tuple(n.label() for n in s) for s in spines if isinstance(s[-1], Tree)],
        }

    rng = np.random.default_rng(0)
    trees = [random_tree(rng, size) for size in rng.integers(1, 15, 30)]
    graphs = Graphs.from_trees(trees)
    keys = np.unique(terms_by_graph(graphs))
    found = np.add.reduceat(terms_by_node(graphs, keys).toarray(), graphs.node_offsets[:-1])
    for family in transcribe(trees[0]):
        counts = pd.DataFrame([Counter(transcribe(tree)[family]) for tree in trees]).to_numpy()
        expected, own = np.nan_to_num(1 + np.log(counts)), found[:, family_of(keys) == family]
        np.testing.assert_allclose(own @ own.T, expected @ expected.T, atol=1e-3)


def test_the_keys_that_saved_models_hold_never_change():
    keys = terms_by_graph(Graphs.from_trees([SENTENCE]))
    dag = terms_by_graph(Graphs.from_python(["x = f(1)"]))
    assert [int(np.bitwise_xor.reduce(each)) for each in (keys, dag)] == [
        3774624913070517600,
        7268421122073937243,
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"kernel": "stk"},
        {"kernel": "sstk", "n_clusters": 2},
        {"kernel": None, "n_members": 2},
        {"additive": False},
    ],
    ids=str,
)
def test_bias_context_and_fragments_add_up_to_the_log_odds(toy_trees, settings, monkeypatch):
    monkeypatch.setattr(_linear, "_NODES_AT_ONCE", 300)
    place, labels = np.arange(60) % 3, toy_trees[1].astype(object)
    labels[place == 0] = "title"
    table = pd.DataFrame({"text": pd.Series(toy_trees[0]), "place": place, "topic": "tax law"})
    graphs = TreeGraphTransformer(context=["place", "topic"]).transform(table)
    model = quick(**settings).fit(graphs, labels)
    assert [each.label for each in assert_adds_up(model, graphs)] == model.predict(graphs).tolist()
    explained = assert_adds_up(model, graphs, "title")
    assert all(fragment.valid for each in explained for fragment in each.fragments)
    if model.additive:
        assert model.score(graphs, labels) == 1
        assert np.ptp([each.bias for each in explained]) < 1e-4
        assert list(explained[0].context) == ["place", "topic"]
        assert explained[0].context["place"] > 0.5 > -0.2 > explained[1].context["place"]


def test_each_label_of_a_dag_is_explained_by_its_own_edge(random_dag):
    rng = np.random.default_rng(0)
    dags, edges = [random_dag(rng, 7) for _ in range(200)], [("a", "b"), ("b", "a")]

    def pairs(dag):
        return {(dag.nodes[u]["label"], dag.nodes[v]["label"]) for u, v in dag.edges}

    y = np.array([[edge in pairs(dag) for edge in edges] + [False] for dag in dags], dtype=int)
    model = quick().fit(dags[:150], y[:150])
    assert (model.predict(dags[150:]) == y[150:]).mean() > 0.95
    assert_adds_up(model, dags[:20], 1)
    ranked = rank_fragments(model, dags, y, top=1)
    assert ranked["fragment"].tolist() == ["(a (b))", "(b (a))"]


def test_the_handful_is_small_readable_and_stable(sample):
    graphs, _, models = sample
    first, second = (model.extract_fragments(graphs[:80]) for model in models)
    assert all(1 <= len(listed) <= 5 for listed in first)
    assert all(any(map(str.isalnum, f.text)) for listed in first for f in listed)
    assert np.median([len(listed[0].nodes) for listed in first]) <= 8
    assert np.mean([a[0].nodes == b[0].nodes for a, b in zip(first, second, strict=True)]) > 0.7
    everything = models[0].extract_fragments(graphs[:80], top=None)
    assert everything == [each.fragments for each in assert_adds_up(models[0], graphs[:80])]
    assert first == everything
    assert all(len(each) <= 2 for each in models[0].extract_fragments(graphs[:5], top=2))
    with pytest.raises(ValueError, match="top"):
        models[0].extract_fragments(graphs, top="all")


def test_alpha_sets_the_size_and_delta_the_overlap(sample):
    graphs, labels, _ = sample

    def measure(**settings):
        found = quick(**settings).fit(graphs[:60], labels[:60]).extract_fragments(graphs[:60])
        shared = [set(a.nodes) & set(b.nodes) for each in found for a, b in combinations(each, 2)]
        return np.mean([len(each[0].nodes) for each in found]), sum(map(len, shared))

    (small, _), (_, apart), (large, shared) = (
        measure(alpha=alpha, delta=delta) for alpha, delta in [(0.1, 1), (0.9, 0), (0.9, 1)]
    )
    assert large > 2 * small
    assert apart == 0 < shared


def test_rankings_are_pooled_with_a_stability(sample):
    graphs, _, models = sample
    graphs, key = graphs[:150], ["label", "fragment"]
    own = [rank_fragments(m, graphs, top=None, min_count=1).set_index(key) for m in models]
    tops = [set(rank_fragments(m, graphs, top=3).set_index(key).index) for m in models]
    pooled = rank_fragments(models, graphs, top=3).set_index(key)
    assert len(pooled) == 6
    for name, row in pooled.iterrows():
        assert row["stability"] == np.mean([name in top for top in tops])
        assert row["score"] == pytest.approx(np.mean([t["score"].get(name, 0) for t in own]))
    with pytest.raises(ValueError, match="empty list"):
        rank_fragments([], graphs)


def test_the_top_fragment_matters_more_than_a_random_one(sample):
    table = fragment_faithfulness(sample[2][0], sample[0][:60])
    assert table["agrees"].mean() > 0.9
    assert table["top_drop"].mean() > 2 * table["random_drop"].mean()


@pytest.mark.parametrize(
    ("class_weight", "odds"), [(None, 1 / 9), ("balanced", 1), ("auto", 9**-0.4), ({1: 3}, 1 / 3)]
)
def test_uninformative_trees_get_the_prior_and_a_weighted_decision(class_weight, odds):
    model = quick(class_weight=class_weight)
    model.fit([SENTENCE] * 200, np.arange(200) // 180)
    [probabilities] = model.predict_proba([SENTENCE])
    assert probabilities[1] == pytest.approx(0.1, abs=0.005)
    common, rare = probabilities * model.decision_weights_
    assert np.log(rare / common) == pytest.approx(np.log(odds), abs=0.1)


def test_a_class_is_found_by_its_value_whatever_its_type():
    model = quick(max_epochs=1, validation_fraction=0).fit([SENTENCE] * 4, [0.0, 1.0] * 2)
    assert model.explain([SENTENCE], classes=1)[0].label == 1
    with pytest.raises(ValueError, match=r"row 0 must be one of \[0.0, 1.0\]; got '1'"):
        model.explain([SENTENCE], classes="1")


def test_verbs_count_by_their_depth():
    scales = _linear._vector_scales(Graphs.from_trees([SENTENCE, Tree("NN", ["cost"])]))
    verbs = np.array([0, 1, 0.6, 0, 0, 0]) / np.hypot(1, 0.6)
    np.testing.assert_allclose(scales, [[5**-0.5] * 5 + [1], [1, 0, 0, 0, 0, 1], verbs])


@pytest.mark.parametrize("most_whitened", [2, 2048])
def test_features_count_whatever_their_scale(most_whitened, monkeypatch):
    monkeypatch.setattr(_stacking, "_MAX_WHITENED", most_whitened)
    rows = np.random.default_rng(0).normal(size=(120, 4)) * [1e-3, 1e3, 1, 0] + [0, 0, 50, 7]
    dags = [nx.DiGraph([(0, 1)]) for _ in rows]
    for dag, row in zip(dags, rows, strict=True):
        dag.add_nodes_from(dag, label="a", features=row)
    model = quick().fit(dags[:80], rows[:80, 0] > 0)
    assert model.score(dags[80:], rows[80:, 0] > 0) > 0.85


def test_a_warm_start_learns_new_words_and_keeps_the_old():
    def trees(*words):
        return [Tree("S", [Tree("N", [word])]) for word in words]

    model = quick(warm_start=True).fit(trees("good", "bad") * 30, [1, 0] * 30)
    before = model._evidence_["terms"].copy()
    assert (model.fit(trees("good", "bad") * 30, [1, 0] * 30)._evidence_["terms"] == before).all()
    model.fit(trees("nice", "ugly") * 30, [1, 0] * 30)
    assert model.predict(trees("good", "bad", "nice", "ugly")).tolist() == [1, 0, 1, 0]


def test_deep_wide_and_bare_graphs_are_explained():
    shapes = [nx.path_graph(1500, nx.DiGraph), nx.DiGraph(nx.star_graph(1500).edges)]
    shapes += [nx.empty_graph(1, nx.DiGraph), nx.empty_graph(3, nx.DiGraph)]
    for graph in shapes:
        nx.set_node_attributes(graph, "a", "label")
    model = quick(validation_fraction=0).fit(shapes[1:], [0, 1, 1])
    assert all(each.fragments for each in assert_adds_up(model, shapes))
    marks = [Tree(".", ["?"]), Tree(".", ["!"])]
    model = quick(validation_fraction=0).fit(marks * 3, [0, 1] * 3)
    assert [each[0].summary for each in model.extract_fragments(marks)] == ["?", "!"]
    assert model.explain([]) == model.extract_fragments([]) == []
