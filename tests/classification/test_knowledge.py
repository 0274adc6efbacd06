"""Rules, class shares and unlabelled rows."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from nltk import Tree
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import skarg
from skarg import Graphs, TCGNNClassifier, TreeGraphTransformer
from skarg.classification._tcgnn._beliefs import Knowledge

WORDS = {
    "claim": ["should", "must", "ought", "good", "best", "vital"],
    "premise": ["rose", "fell", "cost", "was", "had", "showed"],
}
RULES = {r"\bshould\b": "claim", r"\brose\b": "premise"}
SHARES = {"claim": 0.3}


def quick(**settings):
    defaults = {"hidden_size": 8, "max_epochs": 2, "validation_fraction": 0, "random_state": 0}
    return TCGNNClassifier(**defaults | settings)


@pytest.fixture(scope="module")
def corpus():
    """Each text has three of its class's six words, so a rule's word leads to the others."""
    rng = np.random.default_rng(0)
    labels = np.where(np.arange(300) % 10 < 3, "claim", "premise").astype(object)
    texts = [[*rng.choice(WORDS[label], 3, False), f"w{rng.integers(40)}"] for label in labels]
    trees = [Tree("S", [Tree("W", [str(word)]) for word in words]) for words in texts]
    return Graphs.from_trees(trees), labels


def keeping(labels, n):
    return [label if row < n else None for row, label in enumerate(labels)]


@pytest.fixture(scope="module")
def fitted(corpus):
    graphs, labels = corpus
    return quick(rules=RULES, class_shares=SHARES).fit(graphs, keeping(labels, 0))


@pytest.mark.filterwarnings("ignore:Values in x were outside bounds")  # From SciPy 1.13's SLSQP.
def test_the_projection_is_the_nearest_that_keeps_the_statements():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(6, 3))
    matches = np.column_stack([np.arange(6) < 2, np.ones(6, bool), np.arange(6) > 2])
    codes = np.array([0, 1, 2])
    low = np.array([0.8, 0.1, 0.01])
    high = np.array([1, 0.15, 1])
    found, step = Knowledge([], matches, codes, low, high, np.ones(3)).project(logits)

    def means(flat):
        return np.array(
            [flat.reshape(6, 3)[rows, c].mean() for rows, c in zip(matches.T, codes, strict=True)]
        )

    before = softmax(logits, axis=1).ravel()
    constraints = [
        {"type": "eq", "fun": lambda flat: flat.reshape(6, 3).sum(axis=1) - 1},
        {"type": "ineq", "fun": lambda flat: np.append(means(flat) - low, high - means(flat))},
    ]
    nearest = minimize(
        lambda flat: flat @ np.log(flat / before),
        before,
        bounds=[(1e-9, 1)] * 18,
        constraints=constraints,
        tol=1e-12,
    )
    np.testing.assert_allclose(found.ravel(), nearest.x, atol=2e-3)
    assert np.sign(step.round(4)).tolist() == [1, -1, 0]


def test_rules_alone_teach_words_that_they_do_not_name(corpus, fitted):
    graphs, labels = corpus
    unmatched = np.array([not re.search("should|rose", text) for text in graphs.texts])
    assert fitted.classes_.tolist() == ["claim", "premise"]
    assert fitted.score(graphs[unmatched], labels[unmatched]) > 0.95


def test_each_statement_has_a_multiplier_a_history_and_a_violation(corpus, fitted):
    graphs, _ = corpus
    names = [r"rule \bshould\b", r"rule \brose\b", "share claim"]
    assert list(fitted.multipliers_[0])[-3:] == names
    assert fitted.multipliers_[0][names[0]] > 0
    for name in names:
        assert fitted.history_[-1, f"lambda_{name}"] == fitted.multipliers_[0][name]
        assert fitted.history_[-1, f"train_{name}"] < 0.05
    of_claim = fitted.predict_proba(graphs[:23])[:, 0]
    violations = fitted.constraint_violations(graphs[:23])
    assert violations["share claim"] == pytest.approx(abs(of_claim.mean() - 0.3))
    wrong = pickle.loads(pickle.dumps(fitted)).set_params(rules={"should": "premise"})
    matched = of_claim[["should" in text for text in graphs.texts[:23]]]
    assert wrong.constraint_violations(graphs[:23])["rule should"] == pytest.approx(
        matched.mean() - 0.2
    )


@pytest.mark.parametrize(("share", "expected"), [(0.2, 0.2), ((0.7, 0.9), 0.7), ((0.1, 0.9), 0.5)])
def test_a_share_sets_the_mean_probability(share, expected):
    trees = [Tree("S", [Tree("W", [f"w{row}"])]) for row in range(200)]
    model = quick(class_shares={"a": share}).fit(trees, ["a", "b"] * 2 + [None] * 196)
    assert model.predict_proba(trees)[:, 0].mean() == pytest.approx(expected, abs=0.02)
    assert ("share a" in model.inactive_constraints_) == (expected == 0.5)


def test_the_labels_win_against_a_wrong_rule_and_the_report_names_it(corpus):
    graphs, labels = corpus
    model = quick(rules=RULES | {"fell": "claim"}, class_shares={"claim": 0.4})
    with pytest.warns(UserWarning, match="labels contradict the rule fell"):
        model.fit(graphs, keeping(labels, 20))
    assert model.score(graphs, labels) > 0.95
    for report in (model.constraint_violations(graphs), model.multipliers_[0]):
        assert max(report, key=report.get) == "rule fell"


def test_a_wrong_rule_that_no_label_matches_is_found_by_the_company_it_keeps(corpus):
    graphs, labels = corpus
    y = [
        None if "must" in text else label
        for text, label in zip(graphs.texts, keeping(labels, 30), strict=True)
    ]
    model = quick(rules=RULES | {"must": "premise"}, class_shares=SHARES)
    with pytest.warns(UserWarning, match="contradict the rule must.* matches 0 labelled rows"):
        model.fit(graphs, y)
    assert model.score(graphs, labels) > 0.95


def test_a_warm_start_with_rules_keeps_what_the_model_knew(corpus):
    graphs, labels = corpus
    model = quick(warm_start=True).fit(graphs[:150], labels[:150])
    before = model.predict_proba(graphs)
    model.set_params(rules=RULES, class_shares=SHARES).fit(graphs[150:], keeping(labels[150:], 4))
    assert np.abs(model.predict_proba(graphs) - before).mean() < 0.03


def test_a_warm_start_keeps_the_multipliers(corpus):
    graphs, labels = corpus
    model = quick(rules=RULES, class_shares=SHARES, warm_start=True).fit(graphs, keeping(labels, 0))
    before = model.multipliers_[0][r"rule \bshould\b"]
    assert model.fit(graphs, keeping(labels, 0)).multipliers_[0][r"rule \bshould\b"] >= before > 0


@pytest.mark.parametrize(
    "spell",
    [
        lambda y: [np.nan if label is None else label for label in y],
        lambda y: np.array(y, dtype=object),
        lambda y: pd.Series(y, dtype="string", index=np.arange(len(y))[::-1]),
        lambda y: pd.Series(y, dtype="category"),
    ],
)
def test_any_missing_value_marks_an_unlabelled_row(corpus, spell):
    graphs, labels = corpus
    y = keeping(labels[:80], 10)
    model = quick(rules=RULES, max_epochs=1)
    expected = clone(model).fit(graphs[:80], y).predict_proba(graphs)
    np.testing.assert_array_equal(model.fit(graphs[:80], spell(y)).predict_proba(graphs), expected)
    assert model.score(graphs[:80], spell(y)) == model.score(graphs[:10], labels[:10])


@pytest.mark.parametrize("gap", [None, np.nan])
def test_minus_one_stays_a_class(corpus, gap):
    graphs, labels = corpus
    numbers = np.where(labels == "claim", 1, -1)
    y = [*numbers[:10].tolist(), *[gap] * 290]
    model = quick(rules={"rose": -1}, class_shares={1: 0.3}).fit(graphs, y)
    assert model.classes_.tolist() == [-1, 1]
    assert model.score(graphs, numbers) > 0.95


def test_functions_pipelines_and_the_papers_model(corpus):
    graphs, labels = corpus
    rules = {lambda text: "should" in text: "claim", lambda text: "rose" in text: "premise"}
    model = quick(
        rules=rules, class_shares=SHARES, additive=False, max_epochs=8, learning_rate=0.02
    )
    model.set_params(hidden_size=16, dropout=0.1)
    pipeline = make_pipeline(TreeGraphTransformer(encoder=None), model)
    assert (
        pipeline.fit(graphs.to_trees(), keeping(labels, 4)).score(graphs.to_trees(), labels) > 0.9
    )
    assert list(model.multipliers_[0])[-3:-1] == ["rule <lambda>", "rule <lambda> #2"]


def test_a_saved_model_keeps_its_statements(corpus, tmp_path):
    graphs, labels = corpus
    numbers = [{"claim": 1, "premise": 0, None: None}[label] for label in keeping(labels, 10)]
    rules = {re.compile("SHOULD", re.IGNORECASE): 1, "rose": 0}
    model = quick(rules=rules, class_shares={1: (0.2, 0.4)}).fit(graphs, numbers)
    skarg.save(model, tmp_path / "model.skarg")
    loaded = skarg.load(tmp_path / "model.skarg")
    assert loaded.get_params() == model.get_params()
    assert loaded.multipliers_ == model.multipliers_
    assert loaded.constraint_violations(graphs) == model.constraint_violations(graphs)
    with pytest.raises(TypeError, match="rules"):
        skarg.save(model.set_params(rules={str.isupper: 1}), tmp_path / "model.skarg")


def test_what_cannot_teach_is_told(corpus):
    graphs, labels = corpus
    with pytest.warns(UserWarning, match="no label .* in 280 of 300 rows, the first being row 20"):
        alone = quick().fit(graphs, keeping(labels, 20))
    assert alone.score(graphs, labels) > 0.9
    with pytest.warns(UserWarning, match="y has none with any weight, so they change"):
        idle = quick(rules=RULES).fit(graphs[:20], labels[:20])
    assert idle.inactive_constraints_[-2:] == [r"rule \bshould\b", r"rule \brose\b"]
    with pytest.warns(UserWarning, match="rule zebra matches no row"):
        quick(rules={"zebra": "claim"}).fit(graphs[:40], keeping(labels[:40], 20))


def test_a_class_without_a_label_is_learned_from_its_rule(corpus):
    graphs, labels = corpus
    y = [label if label == "premise" else None for label in keeping(labels, 10)]
    assert quick(rules=RULES, class_shares=SHARES).fit(graphs, y).score(graphs, labels) > 0.95


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rules": ["should"]}, "rules must be a dict"),
        ({"rules": {"(": "claim"}}, "no regular expression"),
        ({"rules": {"\bshould\b": "claim"}}, "backspace"),
        ({"rules": {3: "claim"}}, "regular expression or a function"),
        ({"rules": {"should": "cliam"}}, "names the class 'cliam'"),
        ({"rules": {"should": ["claim"]}}, "must be one class"),
        ({"rules": {"should": "Claim"}, "class_shares": {"Claim": 0.3}}, "class 'Claim'"),
        ({"class_shares": {"cliam": 0.3}}, "names the class 'cliam'"),
        ({"rules": RULES, "class_weight": {"claim": 0}}, "class_weight must be above 0"),
        ({"class_shares": {"claim": 30}}, r"class_shares\['claim'\]"),
        ({"class_shares": {"claim": (0.4, 0.2)}}, "lower first"),
        ({"class_shares": {"claim": 0.6, "premise": 0.6}}, "add up to 1.2"),
        ({"class_shares": {"claim": 0.3, "premise": 0.3}}, "must add up to 1"),
    ],
    ids=str,
)
def test_a_wrong_statement_is_named(corpus, settings, message):
    graphs, labels = corpus
    with pytest.raises(ValueError, match=message):
        quick(**settings).fit(graphs, keeping(labels, 20))


def test_no_labels_and_no_knowledge_are_refused(corpus, random_dag):
    graphs, labels = corpus
    with pytest.raises(ValueError, match=r"no label .* in any row"):
        quick().fit(graphs, keeping(labels, 0))
    with pytest.raises(ValueError, match="these graphs have no text"):
        quick(rules=RULES).fit(
            [random_dag(np.random.default_rng(0), 3)] * 4, keeping(labels, 0)[:4]
        )
    with pytest.raises(ValueError, match="indicator matrix"):
        quick(rules=RULES).fit(graphs, pd.get_dummies(labels))
