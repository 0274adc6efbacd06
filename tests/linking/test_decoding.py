from itertools import permutations, product

import networkx as nx
import numpy as np
import pytest

from skarg.linking import decode_links


def is_acyclic(links):
    return nx.is_directed_acyclic_graph(nx.DiGraph(links))


def drawn(seed, n):
    rng = np.random.default_rng(seed)
    # Rounding makes ties.
    return rng.random((n, n)).round(1 if seed % 3 == 0 else 9), rng.choice([0.0, 0.3, 0.6])


@pytest.mark.parametrize("seed", range(30))
def test_a_forest_equals_enumeration(seed):
    n = 1 + seed % 5
    p, threshold = drawn(seed, n)
    choices = (np.eye(n + 1)[list(each), :n] for each in product(range(n + 1), repeat=n))
    forests = [links for links in choices if not np.linalg.matrix_power(links, n).any()]
    links = decode_links(p, threshold=threshold, structure="forest")
    assert any(np.array_equal(links, forest) for forest in forests)
    best = max(((p - threshold) * forest).sum() for forest in forests)
    assert ((p - threshold) * links).sum() == pytest.approx(best)


@pytest.mark.parametrize("seed", range(10))
def test_a_larger_forest_equals_networkx(seed):
    p, threshold = drawn(seed, 30)
    p = (p + p.T) / 2 if seed % 2 else p
    gains = np.maximum(p - threshold, 0) * (1 - np.eye(30))
    links = decode_links(p, threshold=threshold, structure="forest")
    assert is_acyclic(links)
    assert links.sum(axis=1).max() == 1
    expected = nx.maximum_branching(nx.DiGraph(gains.T)).size("weight")
    assert (gains * links).sum() == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(18))
def test_an_acyclic_graph_equals_enumeration(seed):
    n = 1 + seed % 6
    p, threshold = drawn(seed, n)
    gains, links = (
        np.maximum(p - threshold, 0),
        decode_links(p, threshold=threshold, structure="acyclic"),
    )
    best = max(np.triu(gains[np.ix_(order, order)], 1).sum() for order in permutations(range(n)))
    assert is_acyclic(links)
    assert ((p - threshold) * links).sum() == pytest.approx(best)


def test_a_large_tangle_loses_only_its_weak_back_links():
    rng = np.random.default_rng(0)
    rank = rng.permutation(60)
    forward = rank[:, None] < rank
    p = np.where(forward, 0.9, 0.55 * (rng.random((60, 60)) < 0.2))
    np.testing.assert_array_equal(decode_links(p, threshold=0.5, structure="acyclic"), forward)


@pytest.mark.parametrize("structure", ["free", "acyclic", "forest"])
def test_no_argument_and_the_diagonal(structure):
    assert decode_links(np.zeros((0, 0)), structure=structure).shape == (0, 0)
    assert not decode_links(np.eye(3), structure=structure).any()
