import numpy as np
import pytest
import torch
from nltk import Tree

from skarg import BiLSTMClassifier, Graphs, TreeLSTMClassifier


def fitted(model, random_tree):
    rng = np.random.default_rng(0)
    trees = [random_tree(rng, size) for size in (1, 9, 700, 4, 6, 12)]
    model.set_params(hidden_size=5, max_epochs=1, validation_fraction=0, random_state=0)
    network = model.fit(trees, [0, 1] * 3).net_.module_.requires_grad_(False)
    for tree, embedding in zip(trees, model.transform(trees), strict=True):
        yield network, next(model._batches(Graphs.from_trees([tree]))), tree, embedding


def test_the_tree_lstm_equals_the_recursive_equations(random_tree):
    def state(network, tree, inputs):
        write, show, new, forget = network.from_input(next(inputs)).chunk(4)
        below = [state(network, child, inputs) for child in tree] if isinstance(tree, Tree) else []
        i, o, u = network.from_children(sum((h for h, _ in below), torch.zeros(5))).chunk(3)
        cell = (write + i).sigmoid() * (new + u).tanh()
        cell += sum((forget + network.from_child(h)).sigmoid() * c for h, c in below)
        return (show + o).sigmoid() * cell.tanh(), cell

    for network, batch, tree, embedding in fitted(TreeLSTMClassifier(), random_tree):
        expected = state(network, tree, iter(network.embed(batch)))[0]
        np.testing.assert_allclose(embedding, expected, atol=1e-5)


@pytest.mark.parametrize("view", ["words", "tree"])
def test_the_bilstm_equals_two_unpadded_passes(random_tree, view):
    for network, batch, _, embedding in fitted(BiLSTMClassifier(view), random_tree):
        x, reader = network.embed(batch), network.readers[view]
        x = x[batch.leaves] if view == "words" else x
        states = torch.cat([reader.rightward(x)[0], reader.leftward(x.flip(0))[0]], dim=1)
        np.testing.assert_allclose(embedding, reader.merge(states.amax(dim=0)), atol=1e-5)


@pytest.mark.parametrize(("view", "accuracy"), [("words", 0.5), ("tree", 1), ("both", 1)])
def test_only_a_view_of_the_tree_tells_two_parses_apart(view, accuracy):
    trees = [Tree("S", [Tree(tag, ["duck"])]) for tag in ("NN", "VB")] * 40
    model = BiLSTMClassifier(view, hidden_size=16, batch_size=8, random_state=0)
    assert model.fit(trees, [0, 1] * 40).score(trees, [0, 1] * 40) == accuracy
