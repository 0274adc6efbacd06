import math
import random
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from nltk import Tree
from numpy.testing import assert_allclose, assert_array_equal

from skarg.kernels import _gram, tree_kernel
from skarg.structures import Graphs

KERNELS = ["stk", "sstk", "ptk"]
DOG = Tree.fromstring("(NP (D a) (N dog))")
CAT = Tree.fromstring("(NP (D a) (N cat))")
BIG = Tree.fromstring("(NP (D a) (J big) (N dog))")
BAN = Tree.fromstring("(S (NP (N we)) (VP (M should) (VP (V ban) (NP (N cars)))))")
PAY = Tree.fromstring("(S (NP (N cars)) (VP (M should) (VP (V pay) (NP (N tax)))))")


def random_tree(rng, size):
    """Few labels, shared by words and nodes, and words beside subtrees: many near misses."""
    children, left = [], size - 1
    while left:
        part = rng.randint(1, left)
        children.append(rng.choice("Axy") if part == 1 else random_tree(rng, part))
        left -= part
    return Tree(rng.choice("AB"), children)


def random_trees(seed, n, largest=11):
    rng = random.Random(seed)
    return [random_tree(rng, rng.randint(2, largest)) for _ in range(n)]


def rooted_fragments(node, kernel, decay, mu):
    """List each fragment at this node with its weight in the explicit feature vector."""
    if kernel == "ptk":
        label, children = (node, []) if isinstance(node, str) else (node.label(), node)
        found = [((label,), math.sqrt(mu) * decay)]
        below = [rooted_fragments(child, kernel, decay, mu) for child in children]
        for length in range(1, len(children) + 1):
            for chosen in combinations(range(len(children)), length):
                weight = math.sqrt(mu) * decay ** (chosen[-1] - chosen[0] + 1 - length)
                found += combine(label, weight, [below[place] for place in chosen])
        return found
    options = []
    for child in node:
        if isinstance(child, str):
            options.append([(child, 1.0)])
        else:
            cut = [((child.label(),), 1.0)] if kernel == "sstk" else []
            options.append(cut + rooted_fragments(child, kernel, decay, mu))
    return combine(node.label(), math.sqrt(decay), options)


def combine(label, weight, options):
    return [
        ((label, *(part for part, _ in parts)), weight * math.prod(w for _, w in parts))
        for parts in product(*options)
    ]


def enumerated(X, Y, kernel, decay=0.4, mu=0.4):
    def vector(tree):
        weights = Counter()
        for node in [*tree.subtrees(), *(tree.leaves() if kernel == "ptk" else [])]:
            for fragment, weight in rooted_fragments(node, kernel, decay, mu):
                weights[fragment] += weight
        return weights

    rows, columns = [vector(tree) for tree in X], [vector(tree) for tree in Y]
    return np.array(
        [[sum(x[f] * y[f] for f in x.keys() & y.keys()) for y in columns] for x in rows]
    )


def cosines(gram):
    return gram / np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))


def flat(words):
    return Tree("S", [Tree("N", [word]) for word in words])


def words(n):
    return [f"w{place}" for place in range(n)]


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(_gram, "_TILE_NODES", 40)
    monkeypatch.setattr(_gram, "_STRIP", 7)


@pytest.mark.parametrize(
    ("x", "y", "raw", "normalized"),
    [
        (DOG, DOG, [0.864, 1.584, 0.4460912640], [1, 1, 1]),
        (DOG, CAT, [0.4, 0.96, 0.3453337600], [0.4629629630, 0.6060606061, 0.7741325327]),
        (DOG, BIG, [0.8, 0.8, 0.4441645056], [0.7774254248, 0.4193485900, 0.8315660612]),
        (BAN, PAY, [0.96, 5.042816, 1.5107033663], [0.4923182597, 0.7502485911, 0.8730875424]),
    ],
)
def test_values_equal_those_of_svm_light_tk(x, y, raw, normalized):
    for normalize, expected in ((False, raw), (True, normalized)):
        found = [tree_kernel([x], [y], kernel=k, normalize=normalize).item() for k in KERNELS]
        assert_allclose(found, expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("seed", "decay", "mu"), [(0, 0.4, 0.4), (1, 1, 1), (2, 0.7, 0.2)])
@pytest.mark.parametrize("tiled", [False, True])
def test_values_equal_the_enumeration_of_fragments(request, kernel, seed, decay, mu, tiled):
    if tiled:
        request.getfixturevalue("small_tiles")
    trees = random_trees(seed, 40)
    expected = enumerated(trees, trees, kernel, decay, mu)
    settings = {"kernel": kernel, "decay": decay, "mu": mu}
    for normalize, gram in ((False, expected), (True, cosines(expected))):
        assert_allclose(tree_kernel(trees, normalize=normalize, **settings), gram, rtol=1e-12)
        part = tree_kernel(trees[:15], trees[10:], normalize=normalize, **settings)
        assert_allclose(part, gram[:15, 10:], rtol=1e-12)


@pytest.mark.parametrize("kernel", KERNELS)
def test_logarithms_give_the_same_values(monkeypatch, small_tiles, kernel):
    trees = random_trees(3, 30)
    expected = enumerated(trees, trees, kernel, 0.9, 0.8)
    monkeypatch.setattr(_gram, "_LIMIT", np.median(expected.diagonal()))
    settings = {"kernel": kernel, "decay": 0.9, "mu": 0.8}
    gram = tree_kernel(trees, **settings)
    assert_allclose(gram, cosines(expected), rtol=1e-12)
    assert_array_equal(gram, gram.T)
    assert_allclose(tree_kernel(trees[:12], trees[5:], **settings), gram[:12, 5:], rtol=1e-12)


@pytest.mark.parametrize("kernel", KERNELS)
def test_gram_is_symmetric_positive_and_the_same_on_threads(small_tiles, kernel):
    trees = random_trees(4, 50, largest=30)
    gram = tree_kernel(trees, kernel=kernel)
    assert gram.dtype == np.float64
    assert_array_equal(gram, gram.T)
    assert_array_equal(gram.diagonal(), 1)
    assert np.linalg.eigvalsh(gram).min() > -1e-12
    assert_array_equal(tree_kernel(trees, kernel=kernel, n_jobs=2), gram)


def test_subsequences_have_no_longest_length():
    # Every non-empty subset of 12 distinct children, plus the root alone and the 12 words.
    tree = Tree("S", words(12))
    assert tree_kernel([tree], kernel="ptk", decay=1, mu=1, normalize=False) == 2**12 + 12


def test_a_word_matches_a_tag_of_the_same_spelling_only_in_partial_trees():
    x, y = [Tree.fromstring("(S x)")], [Tree.fromstring("(S (x y))")]
    found = [tree_kernel(x, y, kernel=k, decay=1, mu=1, normalize=False).item() for k in KERNELS]
    assert found == [0, 0, 3]


@pytest.mark.parametrize("kernel", KERNELS)
def test_graphs_with_different_vocabularies(kernel):
    X = Graphs.from_trees([BAN, DOG, CAT])[[2, 0]]
    Y = Graphs.from_trees([BIG, PAY])
    expected = enumerated([CAT, BAN], [BIG, PAY], kernel)
    assert_allclose(tree_kernel(X, Y, kernel=kernel, normalize=False), expected)
    assert_allclose(tree_kernel(list(X), [BIG, PAY], kernel=kernel, normalize=False), expected)


def test_read_only_graphs():
    graphs = Graphs.from_trees([DOG, CAT])
    for array in (graphs.labels, graphs.node_offsets, graphs.edges):
        array.flags.writeable = False
    assert_array_equal(tree_kernel(graphs), tree_kernel([DOG, CAT]))


def test_no_trees():
    assert tree_kernel([]).shape == (0, 0)
    assert tree_kernel([], [DOG]).shape == (0, 1)
    assert tree_kernel([DOG, CAT], []).shape == (2, 0)


def test_a_tree_2000_words_wide():
    n, trees = 2000, Graphs.from_trees([flat(words(2000))])
    assert_allclose(tree_kernel(trees, kernel="stk", normalize=False), 0.4 * n)
    assert_allclose(tree_kernel(trees, kernel="sstk", normalize=False), 0.4 * n + 0.4 * 1.4**n)
    # With distinct children and no decay, each is left out or matched: a binomial sum.
    root = 0.01 * 1.01**n
    found = tree_kernel([Tree("S", words(n))], kernel="ptk", decay=1, mu=0.01, normalize=False)
    assert_allclose(found, 0.01 * n + root)


def test_a_tree_2000_words_deep():
    n = 2000
    tree = Tree("X0", ["w0"])
    for level in range(1, n):
        tree = Tree(f"X{level}", [f"w{level}", tree])
    graphs = Graphs.from_trees([tree])
    found = [tree_kernel(graphs, kernel=k, decay=1, normalize=False).item() for k in KERNELS[:2]]
    assert found == [n, n * (n + 1) / 2]
    delta = total = 0
    for _ in range(n):
        delta = 0.4 * (0.16 + 0.064 + delta + 0.064 * delta)
        total += delta + 0.064
    assert_allclose(tree_kernel(graphs, kernel="ptk", normalize=False), total)


def test_normalised_values_survive_overflow():
    # Each shared word doubles the count of about 2 ** 2000, so one changed word halves the cosine.
    x, y = flat(words(2000)), flat(["other", *words(2000)[1:]])
    expected = [[1, 0, 0.5], [0, 1, 0], [0.5, 0, 1]]
    assert_allclose(tree_kernel([x, DOG, y], decay=1), expected, rtol=1e-9)
    assert_allclose(tree_kernel([x, DOG], [x, DOG, y], decay=1), expected[:2], rtol=1e-9)
    x, y = Tree("S", words(1100)), Tree("S", ["other", *words(1100)[1:]])
    assert_allclose(tree_kernel([x, y], kernel="ptk", decay=1, mu=1)[0, 1], 0.5, rtol=1e-9)


def test_normalised_values_survive_underflow():
    # Only single nodes count as decay vanishes, and 4 of the 5 match.
    assert_allclose(tree_kernel([DOG, CAT], kernel="ptk", decay=1e-200, mu=1e-20)[0, 1], 0.8)


def test_raw_overflow_names_the_pair():
    wide = flat(words(1100))
    with pytest.raises(OverflowError, match=r"X\[1\] and Y\[0\].*normalize=True"):
        tree_kernel([DOG, wide], [wide], decay=1, normalize=False)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_interrupt_drops_the_remaining_tiles(monkeypatch, small_tiles, n_jobs):
    calls, fill = [], _gram.fill

    def interrupted(*arguments):
        calls.append(call := object())
        if calls[0] is call:
            raise KeyboardInterrupt
        fill(*arguments)

    monkeypatch.setattr(_gram, "fill", interrupted)
    trees = random_trees(5, 400)
    with pytest.raises(KeyboardInterrupt):
        tree_kernel(trees, n_jobs=n_jobs)
    before = len(calls)
    tree_kernel(trees, n_jobs=n_jobs)
    assert before < len(calls) - before


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("kernel", "rbf"),
        ("kernel", None),
        ("decay", 0),
        ("decay", 1.5),
        ("decay", math.nan),
        ("mu", "0.4"),
        ("normalize", "no"),
        ("n_jobs", 0),
        ("n_jobs", 1.5),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must be .*; got {value!r}"):
        tree_kernel([DOG], **{name: value})


def test_bad_input_is_named():
    with pytest.raises(TypeError, match="TreeGraphTransformer"):
        tree_kernel(["We must act."])
    with pytest.raises(TypeError, match=r"^Y .*single tree"):
        tree_kernel([DOG], DOG)
    with pytest.raises(TypeError, match="these hold arguments"):
        tree_kernel(replace(Graphs.from_trees([DOG]), kind="arguments"))


def test_importing_the_kernels_loads_nothing_heavy():
    code = "import sys, skarg.kernels; print({'numba', 'nltk', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
