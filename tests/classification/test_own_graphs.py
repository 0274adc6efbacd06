"""The classifiers on graphs, constraints and convolutions that users bring."""

import pickle
from functools import partial

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
import torch
from sklearn.base import clone
from torch_geometric import nn as pyg

import skarg
from skarg import BiLSTMClassifier, Graphs, TCGNNClassifier, TreeKernelSVC, TreeLSTMClassifier
from skarg.inspection import explain_predictions, fragment_faithfulness, rank_fragments
from skarg.plotting import FragmentDisplay

QUICK = {"hidden_size": 16, "max_epochs": 10, "batch_size": 16, "learning_rate": 0.02}
small = partial(TCGNNClassifier, random_state=0, **QUICK)


@pytest.fixture(scope="module")
def planted(random_dag):
    """DAGs of which every other one has a node labelled 7; the last are odd in shape."""
    rng = np.random.default_rng(0)
    dags = [random_dag(rng, size) for size in [*rng.integers(3, 8, 76), 1, 1]]
    dags += [random_dag(rng, 4, density=0), random_dag(rng, 4, density=1)]
    for dag in dags[::2]:
        dag.nodes[rng.choice(list(dag))]["label"] = 7
    return dags, np.arange(80) % 2


@pytest.mark.parametrize(
    "settings",
    [
        *({"kernel": kernel} for kernel in ("stk", "sstk", "ptk", None)),
        {"kernel": "sstk", "assignment": "enumerated"},
        {"assignment": "hard", "n_members": 2},
    ],
    ids=str,
)
def test_dags_are_learned_and_explained_by_fragments(planted, is_dag_fragment, settings):
    dags, y = planted
    model = small(**settings | {"assignment": "soft"})
    model.fit(Graphs.from_networkx(dags[20:]), y[20:])
    assert model.score(dags[:20], y[:20]) >= 0.8
    paper = small(**settings | {"additive": False, "max_epochs": 2}).fit(dags[20:], y[20:])
    found = zip(dags, model.explain(dags), paper.extract_fragments(dags), strict=True)
    for dag, told, clusters in found:
        total = told.bias + sum(fragment.weight for fragment in told.fragments)
        assert total == pytest.approx(told.log_odds, abs=1e-4)
        assert told.fragments
        assert clusters
        for fragment in told.fragments + clusters:
            assert fragment.valid
            assert is_dag_fragment(dag, fragment.nodes, model.kernel)
    np.testing.assert_allclose(
        model.predict_proba(dags[-3:]), model.predict_proba(dags)[-3:], atol=1e-5
    )


def chain(labels, order=None):
    graph = nx.DiGraph()
    graph.add_nodes_from((n, {"label": labels[n]}) for n in order or range(len(labels)))
    nx.add_path(graph, range(len(labels)))
    return graph


def test_the_direction_of_an_edge_is_learned_and_pointed_at():
    model = small(max_epochs=2).fit([chain("xxabxx"), chain("xxbaxx")] * 10, [0, 1] * 10)
    shuffled = chain("xxbaxx", order=[3, 5, 0, 4, 1, 2])
    np.testing.assert_allclose(*model.predict_proba([chain("xxbaxx"), shuffled]), atol=1e-6)
    assert model.predict([shuffled]) == [1]
    (fragment,) = model.extract_fragments([shuffled], top=1)[0]
    assert {"a", "b"} & {"xxbaxx"[list(shuffled)[node]] for node in fragment.nodes}
    drawn = FragmentDisplay.from_estimator(model, shuffled)
    assert drawn.tree.leaves() == ["x"]
    assert drawn.fragments[0].nodes == tuple(sorted(list(shuffled)[n] for n in fragment.nodes))
    plt.close("all")
    with pytest.raises(ValueError, match="fitted on dags, but these graphs are trees"):
        model.predict([drawn.tree])


@pytest.mark.parametrize("kernel", ["stk", "sstk", "ptk"])
def test_lone_nodes_and_deep_chains(kernel):
    model = small(kernel=kernel, max_epochs=2).fit([chain("a"), chain("A")] * 10, [0, 1] * 10)
    assert model.predict([chain("A"), chain("a")]).tolist() == [1, 0]
    lone, deep = model.extract_fragments([chain("A"), chain("a" * 1100)])
    assert [str(fragment) for fragment in lone] == ["(A)"]
    assert all(fragment.valid and str(fragment).startswith("(a (a") for fragment in deep)


def test_the_inspection_tools_take_dags(planted):
    dags, y = planted
    graphs = Graphs.from_networkx(dags)
    model = small().fit(graphs, y)
    assert explain_predictions(model, graphs)["prediction"].tolist() == model.predict(dags).tolist()
    assert len(fragment_faithfulness(model, graphs)) == 80
    assert rank_fragments(model, graphs, min_count=1)["fragment"].str.contains("7").any()


@pytest.mark.parametrize("model", [small(), TreeLSTMClassifier(random_state=0, **QUICK)])
def test_a_feature_of_an_inner_node_is_learned(model):
    chains, y = [nx.DiGraph([(2, 1), (1, 0)]) for _ in range(60)], np.arange(60) % 2
    for chain, label, noise in zip(chains, y, np.random.default_rng(0).random(60), strict=True):
        nx.set_node_attributes(chain, "same", "label")
        chain.nodes[1]["x"] = 1e6 * (2 * label - 1 + noise / 2)
    assert model.fit(chains[:40], y[:40]).score(chains[40:], y[40:]) == 1


@pytest.mark.parametrize(
    "model",
    [
        TreeKernelSVC(),
        BiLSTMClassifier("both", random_state=0, max_epochs=2),
        TreeLSTMClassifier(random_state=0, max_epochs=2),
    ],
)
def test_baselines_take_trees_in_any_order_and_no_other_dags(toy_trees, as_digraph, planted, model):
    trees, y, _ = toy_trees
    rng = np.random.default_rng(0)
    shuffled = [as_digraph(tree, rng) for tree in trees]
    expected = clone(model).fit(trees, y).predict_proba(trees)
    np.testing.assert_allclose(model.fit(shuffled, y).predict_proba(shuffled), expected, atol=1e-6)
    assert len(model.predict(planted[0][76:78])) == 2
    with pytest.raises(ValueError, match=f"{type(model).__name__} .* graph 1 is not a tree"):
        model.predict([shuffled[0], planted[0][-1]])


def without_a(p, edge_index, batch, labels, n_graphs):
    """No cluster may hold a node labelled "a"."""
    held = p.mean(dim=1) * torch.from_numpy(labels == "a")
    return p.new_zeros(n_graphs).index_add(0, batch, held) / 2


STACKED = {"additive": False, "n_clusters": (3, 2), "alpha": 0, "delta": 1, "dual_rate": 2.0}


@pytest.fixture(scope="module")
def constrained(planted):
    return clone(small(extra_constraints=[without_a], **STACKED)).fit(*planted)


def test_a_users_constraint_is_enforced_and_reported(planted, constrained):
    dags, y = planted
    idle = small(**STACKED).fit(dags, y).set_params(extra_constraints=[without_a])
    enforced, free = (m.constraint_violations(dags)["without_a"] for m in (constrained, idle))
    assert enforced < free / 2
    assert ["without_a" in layer for layer in constrained.multipliers_] == [True, False]
    best = constrained.history_[constrained.best_epoch_ - 1]
    assert best["lambda_without_a"] == constrained.multipliers_[0]["without_a"] > 0
    assert {"train_without_a", "valid_without_a"} <= best.keys()


def test_pickle_keeps_a_constraint_and_save_says_how_to_do_without(planted, constrained, tmp_path):
    dags, path = planted[0], tmp_path / "model.skarg"
    copy = pickle.loads(pickle.dumps(constrained))
    assert copy.constraint_violations(dags) == constrained.constraint_violations(dags)
    with pytest.raises(TypeError, match=r"extra_constraints\[0\].* set extra_constraints=None"):
        skarg.save(copy, path)
    skarg.save(copy.set_params(extra_constraints=None), path)
    loaded = skarg.load(path)
    assert loaded.multipliers_ == constrained.multipliers_
    assert loaded.extract_fragments(dags) == constrained.extract_fragments(dags)
    assert "without_a" not in loaded.constraint_violations(dags)
    loaded.set_params(extra_constraints=[without_a])
    assert loaded.constraint_violations(dags) == constrained.constraint_violations(dags)


def test_a_pyg_class_is_learned_and_saved(planted, tmp_path):
    dags, y = planted
    model = small(convolution=pyg.GATv2Conv).fit(dags, y)
    assert model.score(dags, y) >= 0.9
    assert any(isinstance(part, pyg.GATv2Conv) for part in model.net_.module_.modules())
    skarg.save(model, tmp_path / "model.skarg")
    for copy in (skarg.load(tmp_path / "model.skarg"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(dags), model.predict_proba(dags))
    with pytest.raises(TypeError, match="can name only a class of torch_geometric"):
        skarg.save(small(convolution=partial(pyg.ChebConv, K=2)), tmp_path / "model.skarg")
