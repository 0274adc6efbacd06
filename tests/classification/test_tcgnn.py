from itertools import product

import numpy as np
import pandas as pd
import pytest
from nltk import Tree
from scipy.special import softmax
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from skarg import Graphs, TCGNNClassifier, TreeGraphTransformer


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


@pytest.mark.parametrize(
    "settings",
    [
        {"kernel": "stk", "convolution": "gat"},
        {"kernel": "sstk", "convolution": "sage"},
        {"kernel": "ptk", "convolution": "gin", "n_clusters": (4, 2)},
        {"kernel": "ptk", "pooling": "softmax"},
        {"kernel": None},
        {"kernel": None, "n_clusters": 1},
    ],
    ids=str,
)
def test_every_variant_learns(toy_trees, settings):
    trees, labels, _ = toy_trees
    model = small(**settings).fit(trees[:45], labels[:45])
    assert model.score(trees[45:], labels[45:]) == 1
    assert model.transform(trees).shape == (60, 16)


@pytest.mark.parametrize(
    ("kernel", "shape"),
    [("stk", ["contiguity", "stk"]), ("sstk", ["contiguity", "sstk"]), ("ptk", ["contiguity"])],
)
def test_each_layer_has_its_own_multipliers(toy_trees, kernel, shape):
    trees, labels, _ = toy_trees
    model = small(kernel=kernel, n_clusters=(4, 2), max_epochs=2).fit(trees, labels)
    names = [[*shape, "overlap", "intensity"], ["overlap", "intensity"]]
    assert [list(layer) for layer in model.multipliers_] == names
    assert [list(model.constraint_violations(trees, layer=i)) for i in (0, 1)] == names
    best = model.history_[model.best_epoch_ - 1]
    assert best["lambda_overlap"] == model.multipliers_[0]["overlap"] > 0
    assert best["lambda_overlap_2"] == model.multipliers_[1]["overlap"] != best["lambda_overlap"]
    assert {f"{part}_{name}" for part in ("train", "valid") for name in names[0]} <= set(best)


def test_dual_ascent_brings_violations_down(toy_trees):
    trees, labels, _ = toy_trees
    settings = {"kernel": "stk", "alpha": 0.6, "delta": 0.3, "max_epochs": 40, "patience": None}
    settings |= {"batch_size": 8, "hidden_size": 32}
    free = small(constraint_weights=0, **settings).fit(trees, labels)
    assert max(free.constraint_violations(trees).values()) > 0.5
    assert max(small(**settings).fit(trees, labels).constraint_violations(trees).values()) < 0.2


def test_fixed_weights_stay_fixed(toy_trees):
    model = small(constraint_weights={"overlap": 0.5}, max_epochs=3).fit(*toy_trees[:2])
    assert model.multipliers_ == [{"contiguity": 0, "overlap": 0.5, "intensity": 0}]
    assert model.history_[:, "lambda_overlap"] == [0.5] * 3


@pytest.mark.parametrize("repeats", [1, 4])
def test_the_dual_rate_is_per_epoch_at_any_size(toy_trees, repeats):
    trees, labels, _ = toy_trees
    model = small(max_epochs=1, dual_rate=0.7, delta=0).fit(trees * repeats, list(labels) * repeats)
    row = model.history_[0]
    assert row["lambda_overlap"] == pytest.approx(0.7 * (row["train_overlap"] - 0.1), rel=1e-4)


def test_sample_weights_move_the_probability_and_class_weights_the_decision():
    trees, labels = [Tree("N", ["same"])] * 30, np.array(["a", "b", "c"] * 10)
    model = small(kernel=None, dropout=0, validation_fraction=0, max_epochs=40, batch_size=30)
    model.set_params(class_weight={"a": 3}).fit(trees, labels, 1 + 3 * (labels == "b"))
    [found] = model.predict_proba(trees[:1])
    np.testing.assert_allclose(found, [1 / 6, 4 / 6, 1 / 6], atol=0.04)
    weighted = found * model.decision_weights_
    np.testing.assert_allclose(weighted / weighted.sum(), [3 / 8, 4 / 8, 1 / 8], atol=0.04)


def test_words_of_held_out_trees_are_not_learned():
    trees = [Tree("N", [f"word{group}"]) for group in range(10) for _ in range(2)]
    model = small(max_epochs=1, validation_fraction=0.3)
    model.fit(trees, [0, 1] * 10, groups=np.arange(20) // 2)
    assert sum(name.startswith("word") for name in model._vocabulary_["symbols"]) == 7


@pytest.mark.parametrize("column", ["place", "topic", "before"])
def test_context_decides_where_the_text_cannot(column):
    labels = np.arange(80) % 2
    table = pd.DataFrame(
        {
            "text": "It is so.",
            "place": np.random.default_rng(0).random(80) + 2 * labels,
            "topic": pd.Categorical(np.where(labels, "tax", None)),
            "before": [f"{['because', 'thus'][y]} number{i}" for i, y in enumerate(labels)],
        }
    )
    model = make_pipeline(TreeGraphTransformer(encoder=None, context=[column]), small(kernel=None))
    assert model.fit(table[:60], labels[:60]).score(table[60:], labels[60:]) == 1
    with pytest.raises(ValueError, match=f"context column '{column}'"):
        model[-1].predict(TreeGraphTransformer(encoder=None).transform(table))


def test_a_small_corpus_gets_two_hundred_steps_before_it_may_stop(toy_trees):
    model = small(kernel=None, n_clusters=1, learning_rate=1e-30, max_epochs=50, patience=1)
    steps = model.fit(*toy_trees[:2]).history_[:, "train_batch_count"]
    assert sum(steps[:-1]) < 200 <= sum(steps)


def test_five_samples_fit_with_a_warning(toy_trees):
    trees, labels, _ = toy_trees
    with pytest.warns(UserWarning, match="too few samples or groups"):
        model = small(max_epochs=60).fit(trees[1:6], labels[1:6])
    assert model.predict(trees[1:6]).tolist() == labels[1:6].tolist()


def test_graphs_from_another_encoder_are_refused(toy_trees):
    trees, labels, _ = toy_trees
    model = small(max_epochs=1).fit(TreeGraphTransformer().transform(trees), labels)
    with pytest.raises(ValueError, match=r"encoder was '\w+ skarg-en-1'.*from 'none'"):
        model.predict(TreeGraphTransformer(encoder=None).transform(trees))
    with pytest.raises(ValueError, match="384 features, but these have 0"):
        model.predict(trees)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("alpha", 1.5),
        ("delta", "high"),
        ("n_clusters", 0),
        ("n_clusters", (2, 4)),
        ("pooling", "max"),
        ("convolution", "cnn"),
        ("constraint_weights", {"overlp": 1}),
        ("constraint_weights", -1),
        ("class_weight", "balance"),
    ],
)
def test_a_wrong_parameter_is_named(toy_trees, name, value):
    with pytest.raises(ValueError, match=name):
        small(**{name: value}).fit(*toy_trees[:2])


@pytest.mark.parametrize("name", ["network_share_", "multipliers_", "history_", "net_"])
def test_a_fitted_attribute_says_that_there_is_no_fit(name):
    assert not hasattr(small(), name)
    with pytest.raises(NotFittedError):
        getattr(small(), name)


def test_an_epoch_draws_epoch_size_samples_and_ascends_by_the_same_rate(toy_trees):
    row = small(max_epochs=1, epoch_size=20, delta=0).fit(*toy_trees[:2]).history_[0]
    assert sum(batch.get("train_batch_size", 0) for batch in row["batches"]) == 20
    assert row["lambda_overlap"] == pytest.approx(0.7 * (row["train_overlap"] - 0.1), rel=1e-4)


def test_restarts_keep_the_best_on_validation(toy_trees, monkeypatch):
    trainings, train = [], TCGNNClassifier._train

    def spy(*arguments, **settings):
        trainings.append(train(*arguments, **settings))
        return trainings[-1]

    monkeypatch.setattr(TCGNNClassifier, "_train", spy)
    model = small(kernel=None, n_init=3, max_epochs=1).fit(*toy_trees[:2])
    ranks = [(t.history[0, "valid_score"], -t.history[0, "valid_loss"]) for t in trainings]
    assert len(set(ranks)) == 3
    assert model.history_ == trainings[ranks.index(max(ranks))].history


def test_an_ensemble_averages_its_members_and_explains_with_all(toy_trees):
    trees, labels, _ = toy_trees
    model = small(n_members=2, n_clusters=2, max_epochs=2, class_weight=None).fit(trees, labels)
    batch = next(model._batches(Graphs.from_trees(trees[:8])))
    logits = [member(batch).logits.detach().numpy() for member in model.net_.module_.members]
    expected = softmax(np.mean(logits, axis=0), axis=1)
    np.testing.assert_allclose(model.predict_proba(trees[:8]), expected, atol=1e-6)
    fragments = model.extract_fragments(trees)
    assert max(map(len, fragments)) > 2
    assert all(fragment.valid for listed in fragments for fragment in listed)
    assert model.transform(trees).shape == (60, 32)


def test_similarity_to_the_topic_carries_over_to_new_topics():
    about = {
        "nuclear power": "The reactor needs uranium.",
        "football": "The team won the soccer league.",
        "cooking": "The chef baked a recipe.",
        "music": "The orchestra played songs.",
        "medicine": "The doctor treats patients.",
        "aviation": "The pilot landed the aircraft.",
    }
    table = pd.DataFrame(product(about, about.values()), columns=["topic", "text"])
    graphs = TreeGraphTransformer(context=["topic"]).transform(table)
    for measure in ("cosine", "coverage"):
        similarities = graphs.context[f"topic\t{measure}"].reshape(6, 6)
        assert similarities.argmax(axis=1).tolist() == list(range(6))
    model = small(max_epochs=1, additive=True).fit(graphs, np.eye(6).ravel())
    blank = TreeGraphTransformer(context=["topic"]).transform(table.assign(topic=None))
    assert np.isfinite(model.predict_proba(blank)).all()


def test_weights_for_another_kernel_get_a_warning(toy_trees):
    with pytest.warns(UserWarning, match="names no constraint of kernel='ptk'"):
        TCGNNClassifier(constraint_weights={"stk": 5}, max_epochs=1).fit(*toy_trees[:2])


def test_a_small_table_gets_more_epochs(toy_trees):
    model = TCGNNClassifier(None, n_clusters=1, hidden_size=4, validation_fraction=0)
    assert [model._n_epochs(n) for n in (20, 320, 20_000)] == [8, 4, 2]
    model.set_params(additive=False)
    assert len(model.fit(toy_trees[0][:6], toy_trees[1][:6]).history_) == 40
    assert [model._n_epochs(n) for n in (640, 1100, 20_000)] == [20, 12, 12]
