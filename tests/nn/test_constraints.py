from itertools import product

import numpy as np
import pytest
import torch
from nltk import Tree

from skarg import Graphs, nn

PAPER_TREE = Tree.fromstring("(S (NP (PRP We)) (VP (MD should) (VP (VB act) (ADVP (RB now)))))")


def tensors(trees):
    graphs = Graphs.from_trees(trees)
    batch = torch.from_numpy(np.repeat(np.arange(len(trees)), graphs.n_nodes))
    return torch.from_numpy(graphs.edge_index), batch


def all_violations(p, edges, batch, alpha=0.6, delta=0.3):
    return {
        "contiguity": nn.contiguity_violation(p, edges, batch, epsilon=0.09),
        "stk": nn.stk_violation(p, edges, batch),
        "sstk": nn.sstk_violation(p, edges, batch),
        "overlap": nn.overlap_violation(p, batch, delta),
        "intensity": nn.intensity_violation(p, batch, alpha),
    }


def dense_violations(P, tree, alpha=0.6, delta=0.3):
    """Eqs. 9 to 13 with matrices, as printed but for the readings in the manual's methods."""
    places = tree.treepositions()
    A = np.array([[float(v != () and v[:-1] == u) for v in places] for u in places])
    L = np.diag(A.any(axis=1).astype(float))
    back = (np.eye(len(A)) - L) @ A.T
    G, (n, k) = P.T @ P, P.shape

    def ratio(top, bottom):
        top, bottom = np.diag(top), np.diag(bottom)
        return np.mean(
            [max(1 - a / b, 0) if b > 0 else 0 for a, b in zip(top, bottom, strict=True)]
        )

    def degree(matrix):
        return np.diag(matrix.sum(axis=1))

    m = np.maximum((P**2 >= 0.09).sum(axis=0), 1)
    shares = (G - np.diag(np.diag(G))) / np.diag(G)[:, None]
    return {
        "contiguity": ratio(P.T @ A @ P, G - G / m),
        "stk": ratio(P.T @ (A + back) @ P, P.T @ (degree(A) + degree(back)) @ P),
        "sstk": ratio((L @ P).T @ A @ (L @ P), (L @ P).T @ degree(A @ L) @ (L @ P)),
        "overlap": np.linalg.norm(np.maximum(shares - delta, 0)),
        "intensity": np.linalg.norm(np.maximum(alpha * n / k - np.diag(G), 0)) / (alpha * n / k),
    }


@pytest.mark.parametrize("seed", range(10))
def test_edge_lists_equal_the_dense_equations(random_tree, seed):
    rng = np.random.default_rng(seed)
    trees = [random_tree(rng, size) for size in rng.integers(1, 15, 4)]
    edges, batch = tensors(trees)
    p = torch.from_numpy(rng.random((len(batch), 3)) ** rng.integers(1, 5))
    ours = all_violations(p, edges, batch)
    for row, tree in enumerate(trees):
        expected = dense_violations(p[batch == row].numpy(), tree)
        assert {name: ours[name][row].item() for name in ours} == pytest.approx(expected)


def fragments_by_definition(tree):
    places = tree.treepositions()
    found = {"ptk": set(), "sstk": set(), "stk": set()}
    for bits in product((0, 1), repeat=len(places)):
        chosen = {place for place, bit in zip(places, bits, strict=True) if bit}
        if len(chosen) > 1 and sum(p == () or p[:-1] not in chosen for p in chosen) == 1:
            left_out = [p for p in places if p and p[:-1] in chosen and p not in chosen]
            found["ptk"].add(bits)
            if all(isinstance(tree[place], str) for place in left_out):
                found["sstk"].add(bits)
            if not left_out:
                found["stk"].add(bits)
    return found


def fragments_by_constraints(tree):
    n = len(tree.treepositions())
    subsets = [bits for bits in product((0, 1), repeat=n) if sum(bits) > 1]
    p = torch.tensor(subsets, dtype=torch.float64).reshape(-1, 1)
    met = {k: v < 1e-9 for k, v in all_violations(p, *tensors([tree] * len(subsets))).items()}
    met["ptk"] = met["contiguity"]
    return {
        kernel: {subsets[row] for row in np.flatnonzero(met["contiguity"] & met[kernel])}
        for kernel in ("ptk", "sstk", "stk")
    }


def test_constraints_vanish_on_the_counted_fragments():
    found = fragments_by_constraints(PAPER_TREE)
    assert {kernel: len(sets) for kernel, sets in found.items()} == dict(ptk=216, sstk=36, stk=9)  # noqa: C408
    assert found == fragments_by_definition(PAPER_TREE)


@pytest.mark.parametrize("seed", range(6))
def test_constraints_vanish_exactly_on_fragments(random_tree, seed):
    tree = random_tree(np.random.default_rng(seed), 6)
    assert fragments_by_constraints(tree) == fragments_by_definition(tree)


def test_identical_clusters_overlap_even_when_delta_exceeds_one_in_k():
    _, batch = tensors([PAPER_TREE])
    assert nn.overlap_violation(torch.ones(13, 4), batch, 0.5).item() == pytest.approx(12**0.5 / 2)


@pytest.mark.parametrize("fill", [0.0, 1e-30, 1e-6, 1.0])
@pytest.mark.parametrize("alpha", [0.0, 0.5])
def test_degenerate_clusters_have_finite_gradients(fill, alpha):
    edges, batch = tensors([PAPER_TREE, Tree("N", ["a"])])
    p = torch.full((15, 3), fill)
    p[4, 0] = 1
    p.requires_grad_()
    values = torch.stack(list(all_violations(p, edges, batch, alpha, delta=1.0).values()))
    values.sum().backward()
    assert (values >= 0).all()
    assert p.grad.isfinite().all()


def test_out_degree_counts_only_the_excess():
    probabilities, sources = torch.tensor([0.9, 0.7, 0.2, 0.3, 1.0]), torch.tensor([0, 0, 1, 1, 3])
    values = nn.out_degree_violation(probabilities, sources, torch.tensor([0, 0, 0, 2, 2]), 3)
    assert values.tolist() == pytest.approx([0.2, 0, 0])
