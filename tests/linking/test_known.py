"""Links and labels that are known before a prediction."""

import itertools
from copy import deepcopy
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from sklearn.pipeline import make_pipeline

from skarg import ArgumentMiner, GCNLinkPredictor, Link
from skarg.linking._decoding import choose_beside
from skarg.linking._task import Linking
from skarg.metrics import link_f1


def small(**settings):
    quick = {"hidden_size": 16, "max_epochs": 6, "learning_rate": 0.02, "n_members": 1}
    return GCNLinkPredictor(0, **quick | settings)


def bare(document):
    parts = [replace(part, label="") for part in document.components]
    return replace(document, components=parts, links=[])


@pytest.fixture(scope="module")
def fitted(graphs, toy_documents):
    return small().fit(graphs, toy_documents)


def test_to_know_nothing_changes_nothing(fitted, graphs, toy_documents):
    [expected] = fitted.predict_proba(graphs[:1])
    for nothing in (None, np.zeros((6, 6)), bare(toy_documents[0])):
        np.testing.assert_array_equal(fitted.predict_proba(graphs[:1], [nothing])[0], expected)


@pytest.mark.parametrize("structure", ["free", "acyclic", "forest"])
def test_what_a_person_gave_is_kept_against_the_model(graphs, toy_documents, structure):
    model = small(structure=structure, allowed_links=[("premise", "claim")])
    model.fit(graphs, toy_documents)
    gold = toy_documents[0]
    claim = gold.links[0].target
    given = bare(gold)
    parts = list(given.components)
    parts[claim] = replace(parts[claim], label="premise", attributes={"note": "sure"})
    odd = [Link(claim, 5, "quotes", id="R1"), Link(4, claim, "attacks", target_link=0)]
    given = replace(given, components=parts, links=odd)

    [found] = model.annotate(graphs[:1], [given], known=[given])
    assert found.links[:2] == odd
    assert found.components[claim] == given.components[claim]
    assert all(link.probability is not None for link in found.links[2:])
    assert model.predict_proba(graphs[:1], [given])[0][claim, 5] == 1
    assert model.predict_link_types(graphs[:1], [given])[0][claim, 5] == "quotes"
    assert model.predict_node_labels(graphs[:1], [given])[0][claim] == "premise"
    np.testing.assert_array_equal(model.predict(graphs[:1], [given])[0], found.link_matrix())
    only_known = model.set_params(threshold=1.0).predict(graphs[:1], [given])[0]
    np.testing.assert_array_equal(only_known, given.link_matrix())


def test_a_models_guess_is_not_known(fitted, graphs, toy_documents):
    guess = Link(0, 5, "attacks", probability=0.9)
    [mined] = fitted.annotate(graphs[:1], toy_documents[:1])
    mined = replace(mined, links=[guess])
    again = fitted.predict_proba(graphs[:1], [mined])[0]
    np.testing.assert_array_equal(again, fitted.predict_proba(graphs[:1])[0])
    checked = replace(mined, attributes={"annotated": True})
    assert fitted.predict_proba(graphs[:1], [checked])[0][0, 5] == 1
    unchecked = replace(toy_documents[0], attributes={"annotated": False})
    with pytest.warns(UserWarning, match="marked as not annotated"):
        assert fitted.predict_proba(graphs[:1], [unchecked])[0].max() < 1


def test_a_pipeline_hands_the_knowledge_on(fitted, transformer):
    known = [[0, 1], [0, 0]]
    links = make_pipeline(transformer, fitted).predict([["We must act.", "Yes."]], known=[known])
    assert links[0][0, 1] == 1


@pytest.mark.parametrize("propagation", ["predicted", "gcn", "laplacian"])
@pytest.mark.parametrize("n_layers", [0, 1])
def test_only_graph_layers_hear_of_known_links(graphs, toy_documents, propagation, n_layers):
    model = small(propagation=propagation, n_layers=n_layers, max_epochs=1)
    model.fit(graphs[:16], toy_documents[:16])
    known = np.eye(6, k=5, dtype=bool)
    [told] = model.predict_proba(graphs[:1], [known])
    [blind] = model.predict_proba(graphs[:1])
    assert np.array_equal(told[~known], blind[~known]) == (n_layers == 0)


def test_known_links_tell_of_the_hidden_ones_through_the_graph_layers(transformer):
    """All arguments read alike, and all link to one of them, which only the known links reveal."""
    rng = np.random.default_rng(0)
    gold = np.zeros((120, 8, 8), dtype=int)
    gold[np.arange(120), :, rng.integers(8, size=120)] = 1
    gold *= 1 - np.eye(8, dtype=int)
    known = gold[80:] * (rng.random((40, 8, 8)) < 0.5)
    graphs = transformer.transform([["We must act."] * 8] * 120)
    scores = []
    for n_layers in (0, 1):
        model = small(n_layers=n_layers, max_epochs=20)
        model.set_params(validation_fraction=0, threshold=0.3).fit(graphs[:80], gold[:80])
        found = np.stack(model.predict(graphs[80:], known))
        scores.append(link_f1(gold[80:] - known, found - known))
    assert scores[0] < 0.3
    assert scores[1] > 0.7


def test_what_training_shows_is_not_scored(graphs, toy_documents, monkeypatch):
    shown = []
    loss = Linking.loss

    def checked_loss(self, network, output, targets, batch):
        if network.training:
            assert targets[batch.known_links].all()
            assert (output.logits[batch.known_links].sigmoid() == 1).all()
            assert (output.logits[~batch.known_links].sigmoid() < 1).all()
            blind = replace(batch, known_links=torch.zeros_like(batch.known_links))
            network = deepcopy(network).eval()
            first = [network.predict(each)[1]["first_logits"] for each in (batch, blind)]
            assert torch.equal(*first)
            shown.append(batch.known_links.sum() / targets.sum())
        else:
            assert not batch.known_links.any()
            assert (batch.known_labels < 0).all()
        return loss(self, network, output, targets, batch)

    monkeypatch.setattr(Linking, "loss", checked_loss)
    small(max_epochs=3).fit(graphs, toy_documents)
    assert 0.05 < np.mean(shown) < 0.4


def test_a_released_model_keeps_a_link_beyond_its_window():
    transformer, model = ArgumentMiner.pretrained("skarg-general-1").linker_
    graphs = transformer.transform([["We must act."] * 130])
    known = np.zeros((130, 130))
    known[129, 0] = 1
    assert model.predict_proba(graphs)[0][129, 0] == 0
    assert model.predict_link_types(graphs, [known])[0][129, 0] == "supports"


@pytest.mark.parametrize("structure", ["acyclic", "forest"])
@pytest.mark.parametrize("seed", range(12))
def test_decoding_beside_known_links_is_the_best_of_all_subsets(structure, seed):
    rng = np.random.default_rng(seed)
    pairs = rng.permutation(list(itertools.permutations(range(4), 2)))[:8]
    gains = rng.random(8)
    is_known = np.arange(8) < 2

    def fits(chosen):
        graph = nx.DiGraph(pairs[chosen].tolist())
        is_forest = all(degree <= 1 for _, degree in graph.out_degree)
        return nx.is_directed_acyclic_graph(graph) and (is_forest or structure == "acyclic")

    chosen = choose_beside(is_known, *pairs.T, gains, structure)
    assert chosen[is_known].all()
    if fits(is_known):
        subsets = (np.array([True, True, *rest]) for rest in np.ndindex(*[2] * 6))
        best = max(gains @ each for each in subsets if fits(each.astype(bool)))
        assert gains @ chosen == pytest.approx(best)
    else:
        graph = nx.DiGraph(pairs[chosen].tolist())
        assert all(set(cycle) == set(pairs[0]) for cycle in nx.simple_cycles(graph))


def test_wrong_knowledge_is_refused_with_its_place(fitted, graphs, toy_documents):
    with pytest.raises(ValueError, match="2 documents, but known has 1 entries"):
        fitted.predict(graphs[:2], toy_documents[:1])
    with pytest.raises(ValueError, match=r"In known, document 1 has a matrix of shape \(2, 2\)"):
        fitted.predict(graphs[:2], [None, np.zeros((2, 2))])
    with pytest.raises(ValueError, match=r"In known, document 0 .* has other arguments"):
        fitted.predict(graphs[:2], toy_documents[1::-1])
    misspelt = toy_documents[0].relabel(components={"claim": "Claim"})
    with pytest.raises(ValueError, match="has the label 'Claim' on argument"):
        fitted.predict(graphs[:1], [misspelt])


def test_a_constraint_gets_the_labels(graphs, toy_documents):
    seen = []

    def no_claim_links(p, edge_index, batch, labels, n_graphs):
        seen.append(labels.tolist())
        wrong = p * torch.from_numpy(labels == "claim")[edge_index[0]]
        return p.new_zeros(n_graphs).index_add(0, batch[edge_index[0]], wrong)

    model = small(constraints=[no_claim_links], max_epochs=1, validation_fraction=0)
    model.fit(graphs[:1], toy_documents[:1])
    assert seen[0] == [part.label for part in toy_documents[0].components]
    model.set_params(max_epochs=6).fit(graphs, toy_documents)
    violation = model.constraint_violations(graphs[1:2])["no_claim_links"]
    [labels] = model.predict_node_labels(graphs[1:2])
    assert seen[-1] == labels.tolist()
    [p] = model.predict_proba(graphs[1:2])
    assert set(labels) == {"claim", "premise"}
    assert violation == pytest.approx(p[labels == "claim"].sum(), rel=1e-4)
    with pytest.raises(ValueError, match="'no_claim_links' asks for labels, but the model learns"):
        model.fit(graphs[:1], [toy_documents[0].link_matrix()])
