"""The default TC-GNN decides from the fragments that it shows, and its constraints shape them."""

from itertools import combinations, pairwise

import numpy as np
import pytest
import torch
from nltk import Tree
from skorch.callbacks import Callback

import skarg
from skarg import Graphs, TCGNNClassifier, TreeGraphTransformer
from skarg.classification._tcgnn._candidates import list_candidates
from skarg.classification._tcgnn._selection import Limits, decisive_part, select
from skarg.datasets import load_sample
from skarg.model_selection import search_space

KERNELS = ["stk", "sstk", "ptk"]


def quick(**settings):
    return TCGNNClassifier(**{"hidden_size": 8, "max_epochs": 1, "random_state": 0} | settings)


def node_sets(candidates):
    return [
        set(nodes.tolist())
        for nodes in np.split(candidates.members.indices, candidates.members.indptr[1:-1])
    ]


@pytest.fixture(scope="module")
def sample():
    frame = load_sample("train").frame[:160]
    return TreeGraphTransformer().transform(frame), frame["label"]


@pytest.mark.parametrize("kernel", KERNELS)
def test_every_graph_has_candidates_and_all_are_valid(
    random_tree, random_dag, is_valid, is_dag_fragment, kernel
):
    rng = np.random.default_rng(0)
    trees = [random_tree(rng, size) for size in range(1, 25)]
    trees.append(Tree("S", list("abcdefghijklmnop")))
    dags = [random_dag(rng, size, rng.random() / 2) for size in range(1, 25)]
    for given, graphs, check in (
        (trees, Graphs.from_trees(trees), is_valid),
        (dags, Graphs.from_networkx(dags), is_dag_fragment),
    ):
        evidence = rng.normal(size=(len(graphs.labels), 3))
        candidates = list_candidates(graphs, evidence, kernel, rng.integers(6, 12, len(graphs)))
        assert np.unique(candidates.graph).tolist() == list(range(len(graphs)))
        for row, nodes in zip(candidates.graph, node_sets(candidates), strict=True):
            own = sorted(node - int(graphs.node_offsets[row]) for node in nodes)
            assert check(given[row], own, kernel)


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_choice_is_that_of_a_plain_transcription(random_tree, kernel):
    rng = np.random.default_rng(0)
    graphs = Graphs.from_trees([random_tree(rng, size) for size in rng.integers(1, 25, 40)])
    evidence = rng.normal(size=(len(graphs.labels), 3))
    costs = rng.random(len(evidence)) / 10
    limits = Limits(kernel, alpha=0.6, delta=0.4, n_fragments=3)
    candidates = list_candidates(graphs, evidence, kernel, limits.most_nodes(graphs.n_nodes))
    found = select(candidates, evidence, costs, graphs.n_nodes, limits, 2.0).assignment
    listed = list(zip(candidates.graph, node_sets(candidates), candidates.flaws, strict=True))
    whole = min if kernel == "ptk" else max

    def merit(nodes, flaws, overlap, left, size):
        held = evidence[list(nodes & left)].sum(axis=0)
        rest = evidence[list(left)].sum(axis=0)
        worth = np.linalg.norm(held) + 0.5 * held @ rest / (np.linalg.norm(rest) + 1e-9)
        miss = abs(np.log(len(nodes) / size))
        prices = 2 * miss + costs[list(nodes)].sum() + int(flaws) * np.log(3) + 0.2 * overlap / 0.4
        return np.log(worth + 1e-9) - prices

    for row, (start, stop) in enumerate(pairwise(graphs.node_offsets)):
        left = set(range(start, stop))
        size = 2 + 0.6 * len(left) / 3
        allowed = [(nodes, flaws, 0) for graph, nodes, flaws in listed if graph == row]
        first = max(merit(*each, left, size) for each in allowed)
        for turn in range(3):
            worthy = [each for each in allowed if merit(*each, left, size) > first - np.log(20)]
            best = max(worthy, key=lambda each: merit(*each, left, size), default=[set()])[0]
            assert set(start + np.flatnonzero(found[start:stop, turn])) == best
            left -= best
            allowed = [
                (
                    nodes,
                    flaws,
                    max(overlap, len(nodes & best) / max(whole(len(nodes), len(best)), 1)),
                )
                for nodes, flaws, overlap in allowed
            ]
            allowed = [each for each in allowed if each[2] <= 0.4]


def test_evidence_between_unlikely_classes_is_not_decisive():
    evidence = np.array([[0.0, 0, 3, -3], [1, -1, 0, 0]])
    found = decisive_part(evidence, np.array([[20.0, 20, 0, 0]]), np.array([2]))
    between_unlikely, between_likely = np.linalg.norm(found, axis=1)
    assert between_likely > 10 * between_unlikely


def test_evidence_outside_the_fragments_decides_nothing(sample):
    graphs, labels = sample
    model = quick(alpha=0.1, n_clusters=2).fit(graphs, labels)
    parts = model._parts(graphs)
    shown = np.zeros(len(graphs.labels), dtype=bool)
    for start, fragments in zip(graphs.node_offsets, model.extract_fragments(graphs), strict=False):
        assert 1 <= len(fragments) <= 2
        shown[[start + node for fragment in fragments for node in fragment.nodes]] = True
    assert shown.mean() < 0.3
    log_odds = np.diff(np.log(model.predict_proba(graphs)))
    np.testing.assert_allclose(np.diff(parts.logits(shown)), log_odds, atol=1e-4)
    assert np.abs(np.diff(parts.logits(np.ones_like(shown))) - log_odds).mean() > 0.1


def test_classes_that_take_turns_are_calibrated_on_both(monkeypatch):
    # Every second row is read, as from 2,000 rows up. The classes are mirror images.
    monkeypatch.setattr("skarg.classification._tcgnn._evidence._ROWS_TO_CALIBRATE", 500)
    labels = np.arange(600) % 2
    words = np.random.default_rng(0).integers(30, size=(600, 5)) + 6 * labels[:, None]
    trees = [Tree("S", [Tree("N", [f"w{word}"]) for word in row]) for row in words]
    model = quick().fit(trees, labels)
    assert model.predict_proba(trees).mean(axis=0) == pytest.approx([0.5, 0.5], abs=0.05)
    assert np.abs([each.bias for each in model.explain(trees[:10])]).max() < 0.5


@pytest.mark.parametrize("kernel", KERNELS)
def test_each_step_of_alpha_makes_the_fragments_larger(sample, kernel):
    graphs, labels = sample
    space = search_space(quick())["alpha"]
    sizes = []
    for alpha in np.linspace(space.low, space.high, 5):
        model = quick(kernel=kernel, alpha=alpha).fit(graphs[:60], labels[:60])
        found = model.extract_fragments(graphs)
        sizes.append(np.mean([len(fragment.nodes) for each in found for fragment in each]))
    assert all(smaller < larger for smaller, larger in pairwise(sizes))
    assert sizes[-1] > 1.8 * sizes[0]


@pytest.mark.parametrize("kernel", KERNELS)
def test_delta_bounds_the_overlap_and_each_step_allows_more(sample, kernel):
    graphs, labels = sample
    space = search_space(quick())["delta"]
    whole = min if kernel == "ptk" else max
    overlaps = []
    for delta in np.linspace(space.low, space.high, 3):
        model = quick(kernel=kernel, alpha=0.5, delta=delta).fit(graphs[:60], labels[:60])
        shares = [
            len(set(a.nodes) & set(b.nodes)) / whole(len(a.nodes), len(b.nodes))
            for each in model.extract_fragments(graphs)
            for a, b in combinations(each, 2)
        ]
        assert max(shares) <= delta + 1e-9
        overlaps.append(np.mean(shares))
    assert all(less < more for less, more in pairwise(overlaps))


def no_articles(p, edge_index, batch, labels, n_graphs):
    is_article = torch.from_numpy(np.isin(labels, ["a", "an", "the", "A", "An", "The"])).to(p)
    return p.new_zeros(n_graphs).index_add(0, batch, is_article * p.amax(dim=1))


def test_a_users_constraint_holds_in_what_is_shown_and_after_saving(sample, tmp_path):
    graphs, labels = sample

    def n_articles(model):
        found = model.extract_fragments(graphs[100:])
        words = [word.lower() for each in found for part in each for word in part.tree.leaves()]
        return sum(word in ("a", "an", "the") for word in words)

    assert n_articles(quick().fit(graphs[:100], labels[:100])) > 20
    model = quick(extra_constraints=[no_articles], hidden_size=32, max_epochs=15)
    model.fit(graphs[:100], labels[:100])
    assert model.multipliers_[0]["no_articles"] > 0
    assert model.constraint_violations(graphs[100:])["no_articles"] == 0
    skarg.save(model.set_params(extra_constraints=None), tmp_path / "model.skarg")
    assert n_articles(skarg.load(tmp_path / "model.skarg")) == 0


def test_a_constraint_that_never_bound_is_named_and_changes_nothing(sample):
    graphs, labels = sample
    low, high = (
        quick(additive=False, alpha=alpha, max_epochs=2).fit(graphs, labels)
        for alpha in (0.01, 0.02)
    )
    assert "intensity" in low.inactive_constraints_
    assert "overlap" not in low.inactive_constraints_
    np.testing.assert_array_equal(low.predict_proba(graphs), high.predict_proba(graphs))
    assert quick().fit(graphs, labels).inactive_constraints_ == []
    assert quick(n_clusters=1).fit(graphs, labels).inactive_constraints_ == ["overlap"]


@pytest.mark.parametrize("idle", [{"pooling": "softmax"}, {"n_clusters": (4, 2)}], ids=str)
def test_a_setting_of_the_papers_model_is_not_ignored_in_silence(toy_trees, idle):
    with pytest.warns(UserWarning, match=f"additive=False, reads .*{next(iter(idle))}"):
        quick(**idle).fit(*toy_trees[:2])


def test_an_ensemble_gives_one_short_explanation(sample):
    graphs, labels = sample
    found = quick(n_members=2, n_clusters=3).fit(graphs, labels).extract_fragments(graphs)
    assert max(map(len, found)) == 3


def test_a_warm_start_may_change_between_the_two_models(toy_trees):
    trees, labels, _ = toy_trees
    model = quick(additive=False, warm_start=True).fit(trees, labels)
    assert model.set_params(additive=True).fit(trees, labels).score(trees, labels) == 1
    assert len(model.set_params(additive=False).fit(trees, labels).history_) == 3


def test_alpha_is_idle_where_every_graph_has_the_largest_size():
    trees = [Tree("S", [Tree("W", [f"{kind}{n % 7}"]) for n in range(200)]) for kind in "ab"] * 3
    model = quick(alpha=0.5, validation_fraction=0).fit(trees, [0, 1] * 3)
    assert "intensity" in model.inactive_constraints_


@pytest.mark.parametrize("failure", ["refused", "interrupted"])
def test_a_warm_start_that_fails_leaves_the_model_as_it_was(toy_trees, failure):
    class Interrupt(Callback):
        def on_epoch_end(self, net, **kwargs):
            raise KeyboardInterrupt

    trees, labels, _ = toy_trees
    model = quick(warm_start=True).fit(trees, labels)
    before = model.predict_proba(trees)
    if failure == "refused":
        settings = {"hidden_size": 16}
        raised = pytest.raises(ValueError, match="width from 8 to 16")
    else:
        settings = {"callbacks": [Interrupt()]}
        raised = pytest.raises(KeyboardInterrupt)
    with raised:
        model.set_params(class_weight={"claim": 50}, **settings).fit(trees, np.roll(labels, 1))
    np.testing.assert_array_equal(model.predict_proba(trees), before)
