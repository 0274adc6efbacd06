from itertools import combinations
from math import comb

import numpy as np
import pytest
import torch
from nltk import Tree

from skarg import Graphs, TCGNNClassifier
from skarg.nn import project_onto_fragments
from skarg.structures import make_fragment


def small(**settings):
    defaults = {
        "additive": False,
        "hidden_size": 16,
        "dropout": 0.1,
        "max_epochs": 20,
        "batch_size": 8,
        "learning_rate": 0.01,
    }
    return TCGNNClassifier(random_state=0, **defaults | settings)


@pytest.mark.parametrize("kernel", ["stk", "sstk", "ptk"])
@pytest.mark.parametrize("assignment", ["soft", "hard", "enumerated"])
def test_fragments_are_valid_and_sorted(toy_trees, random_tree, is_valid, kernel, assignment):
    trees, labels, _ = toy_trees
    model = small(kernel=kernel, assignment=assignment).fit(trees, labels)
    assert model.score(trees, labels) == 1
    rng = np.random.default_rng(0)
    unseen = [*trees[:20], *(random_tree(rng, size) for size in range(1, 10))]
    for tree, fragments in zip(unseen, model.extract_fragments(unseen), strict=True):
        assert 1 <= len(fragments) == len({fragment.nodes for fragment in fragments}) <= 4
        assert all(f.valid and is_valid(tree, f.nodes, kernel) for f in fragments)
        assert all(len(f.tree.treepositions()) == len(f.nodes) for f in fragments)
        assert [f.weight for f in fragments] == sorted((f.weight for f in fragments), reverse=True)


def test_a_fragment_knows_its_shape_and_its_characters():
    tree = Tree.fromstring("(S (NP (PRP We)) (VP (MD should) (VP (VB act))) (. .))")
    graph = Graphs.from_trees([tree], ["We  should act."])
    fragment = make_fragment(graph, (0, 4, 5, 6, 7), 0.5, "ptk")
    assert str(fragment) == "(S (VP (MD should) (VP)))"
    assert (fragment.span, fragment.text, fragment.valid) == ((4, 14), "should act", True)
    scattered = make_fragment(graph, (3, 8, 9), 0.5, "ptk")
    assert (str(scattered), scattered.valid) == ("(… We (VB act))", False)


def test_weights_are_shapley_values_of_the_log_odds(toy_trees):
    trees, labels, _ = toy_trees
    model = small(n_clusters=3, assignment="hard", max_epochs=3, class_weight=None)
    model.fit(trees, labels)
    network, (batch,) = model.net_.module_, model._batches(Graphs.from_trees(trees[:1]))
    sign = 1 if model.predict(trees[:1])[0] == "premise" else -1
    with torch.no_grad():
        logits_under, p = network.logits_under(batch), network(batch).extras["assignment"]

        def worth(clusters):
            kept = p * torch.tensor([c in clusters for c in range(3)])
            return sign * logits_under(kept).diff().item()

        expected = {}
        for c in range(3):
            others = [s for n in range(3) for s in combinations({0, 1, 2} - {c}, n)]
            value = sum((worth((*s, c)) - worth(s)) / (3 * comb(2, len(s))) for s in others)
            nodes = tuple(p[:, c].nonzero()[:, 0].tolist())
            expected[nodes] = expected.get(nodes, 0) + value
        assert worth((0, 1, 2)) == pytest.approx(
            sign * np.diff(np.log(model.predict_proba(trees[:1]))).item(), abs=1e-5
        )
    found = {fragment.nodes: fragment.weight for fragment in model.extract_fragments(trees[:1])[0]}
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("settings", [{"n_clusters": (8, 2)}, {"kernel": None, "n_clusters": 1}])
def test_other_architectures_explain_too(toy_trees, settings):
    trees, labels, _ = toy_trees
    model = small(max_epochs=2, **settings).fit(trees, labels)
    assert all(fragments[0].valid for fragments in model.extract_fragments(trees))
    assert model.extract_fragments([]) == []


def test_thresholding_takes_the_nodes_as_they_are(toy_trees, is_valid):
    trees, labels, _ = toy_trees
    model = small(kernel="stk", max_epochs=1).fit(trees, labels)
    assert [f.nodes for f in model.extract_fragments(trees[:1], threshold=0)[0]] == [
        tuple(range(11))
    ]
    assert model.extract_fragments(trees[:1], threshold=1) == [[]]
    fragments = model.extract_fragments(trees[:1], threshold=0.45)[0]
    assert [f.valid for f in fragments] == [is_valid(trees[0], f.nodes, "stk") for f in fragments]
    assert not all(fragment.valid for fragment in fragments)


def test_enumeration_refuses_past_its_count(toy_trees):
    trees, labels, _ = toy_trees
    wide = Tree("S", [Tree("N", ["a"])] * 2000)
    with pytest.raises(ValueError, match=r"row 60 has 1\.75e\+954 ptk fragments.*at most 20,000"):
        small(assignment="enumerated").fit([*trees, wide], [*labels, "claim"])


def test_the_projection_passes_gradients_straight_through():
    p = torch.tensor([[0.1], [0.9], [0.8]], requires_grad=True)
    hard = project_onto_fragments(p, torch.tensor([[0, 1], [1, 2]]), "stk")
    (hard * torch.tensor([[1.0], [2.0], [3.0]])).sum().backward()
    assert (hard.T.tolist(), p.grad.T.tolist()) == ([[0, 1, 1]], [[1, 2, 3]])
