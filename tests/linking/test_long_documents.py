"""Documents that are too long for a matrix of links."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from skarg import ArgumentGraphTransformer, Component, Document, GCNLinkPredictor, Link
from skarg.linking._decoding import choose_links
from skarg.linking._targets import count_links_outside
from skarg.linking._windows import windows
from skarg.structures import MAX_ARGUMENTS


def small(**settings):
    quick = {"hidden_size": 8, "max_epochs": 2, "n_members": 1, "validation_fraction": 0}
    return GCNLinkPredictor(0, **quick | settings)


def pairs_of_sentences(n):
    """Return ``n`` paragraphs, each with a claim and the premise that supports it."""
    paragraph = "We must act. It is late.\n"
    parts = []
    for start in range(0, n * len(paragraph), len(paragraph)):
        parts.append(Component(start, start + 11, "claim"))
        parts.append(Component(start + 13, start + 23, "premise"))
    return Document(paragraph * n, parts, [Link(i + 1, i, "supports") for i in range(0, 2 * n, 2)])


@pytest.fixture(scope="module")
def transformer(tiny_bert):
    return ArgumentGraphTransformer(tiny_bert)


@pytest.fixture(scope="module")
def graphs(transformer, toy_documents):
    return transformer.transform(toy_documents)


@pytest.mark.parametrize("structure", ["free", "acyclic", "forest"])
def test_annotate_agrees_with_the_matrices(graphs, toy_documents, structure):
    model = small(structure=structure, window=4)
    with pytest.warns(UserWarning, match="1 links join arguments that share no window"):
        model.fit(graphs, toy_documents)
    found = model.annotate(graphs, toy_documents, threshold=0.05)
    model.set_params(threshold=0.05)
    types = model.predict_link_types(graphs)
    probabilities = model.predict_proba(graphs)
    labels = model.predict_node_labels(graphs)
    assert any(document.links for document in found)
    for row, document in enumerate(found):
        expected = [
            Link(i, j, types[row][i, j], probability=probabilities[row][i, j])
            for i, j in np.argwhere(types[row] != "")
        ]
        assert list(document.links) == expected
        assert [part.label for part in document.components] == labels[row].tolist()
        assert document.id == toy_documents[row].id


def test_annotate_leaves_what_was_not_learned(graphs, toy_documents):
    model = small(label_weight=0, threshold=0.0).fit(graphs, toy_documents)
    [found] = model.annotate(graphs[:1], toy_documents[:1], window=2)
    assert found.components == toy_documents[0].components
    assert {(link.label, abs(link.source - link.target)) for link in found.links} == {("", 1)}
    with pytest.raises(ValueError, match="other numbers of arguments"):
        model.annotate(graphs[:1], [replace(found, components=[], links=[])])


@pytest.mark.parametrize("propagation", ["predicted", "gcn"])
def test_only_matrices_limit_the_number_of_arguments(transformer, propagation):
    long = pairs_of_sentences(MAX_ARGUMENTS // 2 + 1)
    graphs = transformer.transform([long])
    model = small(window=16, propagation=propagation, learning_rate=0.05, structure="forest")
    [found] = model.fit(graphs, [long]).annotate(graphs, [long])
    assert [replace(link, probability=None) for link in found.links] == list(long.links)
    for method in (model.predict, model.predict_proba, model.predict_link_types):
        with pytest.raises(ValueError, match="3,002 arguments in document 0; the limit is 3,000"):
            method(graphs)
    with pytest.raises(ValueError, match="3,002 arguments in document 0"):
        model.set_params(window=None).fit(graphs, [long])


def test_a_chain_of_cycles_is_opened_in_little_memory():
    n = 5000
    places = np.arange(n - 1)
    sources = np.concatenate([places, places + 1])
    targets = np.concatenate([places + 1, places])
    gains = np.random.default_rng(0).random(len(sources))
    tracemalloc.start()
    kept = choose_links(sources, targets, gains, "forest")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n
    assert np.bincount(sources[kept]).max() == 1
    graph = csr_array((gains[kept], (sources[kept], targets[kept])), shape=(n, n))
    assert connected_components(graph, connection="strong")[0] == n
    # Along a chain, the best forest follows from the best way to end with each kind of link.
    none = forward = 0.0
    backward = -np.inf
    for ahead, back in gains.reshape(2, -1).T:
        best = max(none, forward, backward)
        forward = max(none, forward) + ahead
        none = best
        backward = best + back
    assert gains[kept].sum() == pytest.approx(max(none, forward, backward))


@pytest.mark.parametrize("size", [4, 7, 30, None])
def test_the_links_outside_all_windows_are_counted(size):
    links = np.random.default_rng(0).random((40, 40)) < 0.2
    reads = [read for read, _ in windows(40, size)]
    outside = links.copy()
    for read in reads:
        outside[read, read] = False
    assert count_links_outside(csr_array(links), reads) == outside.sum()
