"""Class weights move the decision, and leave the probabilities true."""

import numpy as np
import pandas as pd
import pytest
from nltk import Tree
from scipy.special import logit
from sklearn.base import clone

from skarg import BiLSTMClassifier, TCGNNClassifier, TreeKernelSVC, TreeLSTMClassifier
from skarg.classification import tfidf_baseline
from skarg.inspection import explain_predictions, fragment_faithfulness, rank_fragments

QUICK = {"hidden_size": 8, "max_epochs": 4, "learning_rate": 0.01, "random_state": 0}
BALANCED = {"class_weight": "balanced"}
MODELS = {
    "default": TCGNNClassifier(**QUICK),
    "network": TCGNNClassifier(additive=False, **BALANCED, **QUICK),
    "bilstm": BiLSTMClassifier(**BALANCED, **QUICK),
    "treelstm": TreeLSTMClassifier(**BALANCED, **QUICK),
    "svm": TreeKernelSVC(**BALANCED),
    "landmarks": TreeKernelSVC(n_landmarks=50, **BALANCED),
}
WORDS = np.random.default_rng(0).integers(12, size=(900, 4))
TREES = [Tree("S", [Tree("N", [f"w{word}"]) for word in row]) for row in WORDS]
RARE = np.arange(600) % 100 < 9


@pytest.mark.parametrize("name", MODELS)
def test_a_class_that_the_text_does_not_predict_gets_its_share(name):
    model = clone(MODELS[name]).fit(TREES[:600], RARE)
    found = model.predict_proba(TREES[600:])
    assert found[:, 1].mean() == pytest.approx(0.09, abs=0.025)
    decided = model.classes_[(found * model.decision_weights_).argmax(axis=1)]
    assert model.predict(TREES[600:]).tolist() == decided.tolist()


@pytest.mark.parametrize("name", MODELS)
def test_so_does_each_label_of_a_matrix(name):
    y = np.column_stack([RARE, np.arange(600) % 10 < 7])
    model = clone(MODELS[name])
    found = model.fit(TREES[:600], y).predict_proba(TREES[600:])
    assert found.mean(axis=0) == pytest.approx([0.09, 0.7], abs=0.035)
    odds = found / (1 - found) * model.decision_weights_
    assert model.predict(TREES[600:]).tolist() == (odds > 1).tolist()


@pytest.mark.parametrize("additive", [True, False])
def test_explanations_follow_the_decision_and_add_up_to_the_probability(additive):
    # A third of the trees that hold w0 are rare, and no others.
    cued = (WORDS == 0).any(axis=1)
    labels = np.where(cued & (np.arange(900) % 3 == 0), "rare", "usual")
    model = TCGNNClassifier(additive=additive, **BALANCED, **QUICK)
    model.set_params(hidden_size=16, max_epochs=8, validation_fraction=0).fit(TREES, labels)
    trees = TREES[:60]
    predicted = model.predict(trees)
    own = model.predict_proba(trees)[predicted[:, None] == model.classes_]
    assert (own < 0.5).sum() > 5

    explained = model.explain(trees)
    assert [each.label for each in explained] == predicted.tolist()
    totals = [each.bias + sum(part.weight for part in each.fragments) for each in explained]
    np.testing.assert_allclose(totals, logit(own), atol=1e-4)
    table = explain_predictions(model, trees)
    assert table["prediction"].tolist() == predicted.tolist()
    np.testing.assert_allclose(table["probability"], own)
    tested = fragment_faithfulness(model, trees)
    assert tested["agrees"].tolist() == (tested["from_fragments"] == predicted).tolist()
    assert tested["agrees"].mean() > 0.8


@pytest.mark.parametrize("name", ["default", "svm"])
def test_a_class_without_weight_keeps_finite_probabilities(name):
    model = clone(MODELS[name]).set_params(class_weight={0: 0, 1: 1, 2: 1})
    found = model.fit(TREES[:90], np.arange(90) % 3).predict_proba(TREES[:9])
    assert model.decision_weights_.tolist() == [1, 1, 1]
    assert found[:, 0].max() < 0.05


@pytest.mark.parametrize("blank", ["", " ", "\t\u00a0"])
@pytest.mark.parametrize("form", [list, np.array, pd.Series])
@pytest.mark.parametrize("name", ["default", "bilstm", "svm"])
def test_a_blank_label_is_refused(name, form, blank):
    with pytest.raises(
        ValueError, match=r"empty string as the label in row 2, and in 2 of 6.*Drop"
    ):
        clone(MODELS[name]).fit(TREES[:6], form(["a", "b", blank] * 2))


def test_a_blank_label_is_refused_as_a_column_and_in_a_ranking():
    with pytest.raises(ValueError, match="Column 1 of y has an empty name"):
        TreeKernelSVC().fit(TREES[:2], pd.DataFrame({"a": [0, 1], "": [1, 0]}))
    model = TCGNNClassifier(validation_fraction=0, **QUICK).fit(TREES[:4], ["a", "b"] * 2)
    with pytest.raises(ValueError, match="empty string as the label in row 1"):
        rank_fragments(model, TREES[:2], ["a", ""])


@pytest.mark.parametrize(
    "model",
    [
        TCGNNClassifier(**QUICK),
        BiLSTMClassifier(**QUICK),
        TreeLSTMClassifier(**QUICK),
        TreeKernelSVC(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_by_default_every_classifier_favours_a_rare_class_alike(model):
    common, rare = model.fit(TREES[:600], RARE).decision_weights_
    assert rare / common == pytest.approx((546 / 54) ** (1 - 0.5 * 600 / 650))


def test_the_baseline_finds_a_rare_class():
    texts = [f"the pool is {word} today {n}" for n, word in enumerate(["open"] * 28 + ["bad"] * 2)]
    model = tfidf_baseline().fit(texts, ["fact"] * 28 + ["opinion"] * 2)
    assert model.predict(["the pool is bad today", "it is open"]).tolist() == ["opinion", "fact"]
    # Only two of the six cold pools are opinions, so it takes the class weights to say so.
    model.fit(["it is open"] * 24 + ["it is cold"] * 6, ["fact"] * 28 + ["opinion"] * 2)
    assert model.predict(["it is cold", "it is open"]).tolist() == ["opinion", "fact"]


def test_missing_labels_that_became_text_are_refused_and_counted():
    with pytest.raises(ValueError, match="NaN turned into text as the label in row 1, and in 2 of"):
        TreeKernelSVC().fit(TREES[:4], np.array(["a", np.nan, "b", np.nan]))
    model = TCGNNClassifier(rules={"w1": "a"}, **QUICK)
    with pytest.raises(ValueError, match="empty string as the label in row 0, and in 1 of 6"):
        model.fit(TREES[:6], [" ", None, "a", None, "b", None])


def test_labels_that_differ_only_in_case_or_spaces_are_named():
    with pytest.warns(UserWarning, match="'Claim ' and 'claim', which count as two classes"):
        TreeKernelSVC().fit(TREES[:3], ["claim", "Claim ", "premise"])
