"""A user's own encoder and pair scorer, in every estimator that takes one."""

import pickle
import sys
import zlib

import cloudpickle
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

import skarg
from skarg import (
    ArgumentGraphTransformer,
    ArgumentMiner,
    Component,
    Document,
    GCNLinkPredictor,
    KeyPointAnalyzer,
    StanceClassifier,
    TreeGraphTransformer,
)
from skarg.features import Prose
from skarg.mining import TokenSegmenter

COMMENTS = pd.DataFrame({"text": ["yes to it", "no to it", "hm"] * 4, "topic": "The plan"})
SIDES = ["for", "against", "neutral"] * 4


def vector_of(word, width=8):
    return np.random.default_rng(zlib.crc32(word.lower().encode())).normal(size=width)


class Hashed:
    def __init__(self, name=None, width=8):
        self.name, self.width, self.seen = name, width, []

    def encode_words(self, texts, spans):
        self.seen += texts
        return [
            [vector_of(text[a:b], self.width) for a, b in own]
            for text, own in zip(texts, spans, strict=True)
        ]


class Cues:
    cues = ("no", "yes", "hm")

    def __init__(self, name=None):
        self.name, self.seen = name, []

    def score_pairs(self, texts, statements):
        self.seen += zip(texts, statements, strict=True)
        counts = np.array([[8 * text.startswith(cue) + 1 for cue in self.cues] for text in texts])
        return counts / counts.sum(axis=1, keepdims=True)


class Gives:
    def __init__(self, result):
        self.result = result

    def encode_words(self, texts, spans):
        return self.result

    def score_pairs(self, texts, statements):
        return self.result


@pytest.fixture
def in_workers():
    """Workers cannot import a test, so they get its classes as they would those of a script."""
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    yield
    cloudpickle.unregister_pickle_by_value(sys.modules[__name__])


def test_an_encoder_gets_the_plain_text_and_the_spans_of_the_leaves():
    encoder = Hashed()
    rows = ["**It  isn't** (so).", ["We", "ca", "n't", "(", "yet", ")", "."]]
    features = TreeGraphTransformer(encoder=encoder).transform(rows).features
    words = ["It", "is", "n't", "(", "so", ")", ".", *rows[1]]
    np.testing.assert_allclose(features, list(map(vector_of, words)), atol=2e-3)
    assert sorted(encoder.seen) == ["It isn't (so).", "We can't (yet)."]


def test_in_context_an_encoder_gets_the_running_text():
    columns = ["previous_sentence", "preceding_words", "text", "following_words", "next_sentence"]
    X = pd.DataFrame([["It's late.", "So", "we act", ", I think.", None]], columns=columns)
    encoder = Hashed()
    features = TreeGraphTransformer(encoder=encoder, in_context=True).transform(X).features
    assert encoder.seen == ["It's late. So we act, I think."]
    np.testing.assert_allclose(features, [vector_of("we"), vector_of("act")], atol=2e-3)


def test_an_argument_is_the_mean_of_its_words():
    document = Document("Act, because rents rose.", [Component(0, 3, ""), Component(13, 23, "")])
    graphs = ArgumentGraphTransformer(Hashed()).transform([document, []])
    mean = (vector_of("rents") + vector_of("rose")) / 2
    np.testing.assert_allclose(graphs.features[1], mean / np.linalg.norm(mean), atol=2e-3)
    np.testing.assert_allclose(graphs.node_data["context"][1][0], mean, atol=2e-3)


@pytest.mark.parametrize("name", [None, "mine"])
def test_only_a_named_model_is_cached(name, tmp_path):
    encoders, scorers = [Hashed(name), Hashed(name)], [Cues(name), Cues(name)]
    for encoder, scorer in zip(encoders, scorers, strict=True):
        TreeGraphTransformer(encoder=encoder, cache=tmp_path).fit_transform(["We act."])
        ArgumentGraphTransformer(encoder, cache=tmp_path).fit_transform([["It pays."]])
        StanceClassifier.pretrained(scorer, cache=tmp_path).predict(COMMENTS[:1])
    assert (len(encoders[0].seen), len(scorers[0].seen)) == (2, 1)
    assert (len(encoders[1].seen), len(scorers[1].seen)) == ((0, 0) if name else (2, 1))


def test_predicting_leaves_no_vector_of_a_named_encoder(tmp_path):
    encoder = Hashed("mine")
    analyzer = KeyPointAnalyzer(["yes"], encoder=encoder, verify=False, cache=tmp_path).fit(
        COMMENTS
    )
    for _ in range(2):
        TreeGraphTransformer(encoder=encoder, cache=tmp_path).transform(["A secret"])
        analyzer.predict({"text": ["Another secret"], "topic": "The plan"})
    assert encoder.seen.count("A secret") == encoder.seen.count("Another secret") == 2


def test_a_fitted_model_refuses_another_name(toy_documents):
    linker = GCNLinkPredictor(n_members=1, max_epochs=1)
    links = make_pipeline(ArgumentGraphTransformer(Hashed("v 1")), linker)
    links.fit(toy_documents, toy_documents)
    stance = StanceClassifier(Cues("v 1")).fit(COMMENTS, SIDES)
    points = KeyPointAnalyzer(encoder=Hashed("v 1")).fit(COMMENTS)
    links[0].encoder.name = stance.scorer.name = points.encoder.name = "v 2"
    for model, X in [(links, toy_documents), (stance, COMMENTS), (points, COMMENTS)]:
        with pytest.raises(ValueError, match=r"fitted.* v 1'.* v 2'"):
            model.predict(X)


def test_a_miner_reads_with_an_object(toy_documents, tmp_path):
    miner = ArgumentMiner(
        TokenSegmenter(max_epochs=8, learning_rate=0.02),
        "drop",
        GCNLinkPredictor(n_members=1, max_epochs=8),
        encoder=Hashed("mine"),
        random_state=0,
    )
    miner = clone(miner).fit(toy_documents[:32])
    assert miner.score(toy_documents[32:]) > 0.6
    assert pickle.loads(pickle.dumps(miner)).predict(toy_documents) == miner.predict(toy_documents)
    with pytest.raises(TypeError, match=r"(?s)class .*Hashed.*Use pickle"):
        skarg.save(miner, tmp_path / "miner.skarg")


@pytest.mark.usefixtures("in_workers")
def test_objects_are_searched_in_parallel(toy_documents):
    linker = GCNLinkPredictor(n_members=1, max_epochs=1, random_state=0)
    links = Pipeline([("graphs", ArgumentGraphTransformer()), ("links", linker)])
    grid = {"graphs__encoder": [Hashed(width=4), Hashed("six", 6)]}
    search = GridSearchCV(links, grid, cv=2, n_jobs=2, error_score="raise")
    scores = search.fit(toy_documents, toy_documents).cv_results_["mean_test_score"]
    assert np.isfinite(scores).all()
    grid = {"scorer": [Cues(), Cues("mine")]}
    search = GridSearchCV(StanceClassifier(abstain=True), grid, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(COMMENTS, SIDES).cv_results_["mean_test_score"].tolist() == [1, 1]


def test_a_stance_is_the_scorers_verdict_until_labels_correct_it(tmp_path):
    scorer = Cues()
    found = StanceClassifier.pretrained(scorer, abstain=True).assess(COMMENTS[:3])
    assert found.stance.tolist() == SIDES[:3]
    expected = [[0.9, 1 / 11, 0], [0.1, 1 / 11, 0], [0.5, 9 / 11, 0]]
    np.testing.assert_allclose(found.iloc[:, 1:], expected, atol=1e-6)
    X = pd.DataFrame({"text": ["alder", "birch"] * 12, "topic": "The plan"})
    model = StanceClassifier(scorer).fit(X, ["for", "against"] * 12)
    assert pickle.loads(pickle.dumps(model)).predict(X[:2]).tolist() == ["for", "against"]
    with pytest.raises(TypeError, match=r"(?s)class .*Cues.*Use pickle"):
        skarg.save(model, tmp_path / "stance.skarg")


def test_key_points_go_by_the_encoder_and_then_by_the_verifier():
    X = pd.DataFrame({"text": ["yes rents rose", "no rents rose", "parks closed"], "topic": "Plan"})
    points, verifier = ["rents rose", "parks closed"], Cues()
    analyzer = KeyPointAnalyzer(points, encoder=Hashed(width=64), verifier=verifier)
    alone = clone(analyzer).set_params(verify=False).fit(X)
    assert alone.labels_.tolist() == [0, 0, 1]
    scores = analyzer.fit(X).decision_function(X)
    assert ("no rents rose", "rents rose") in verifier.seen
    assert alone.decision_function(X)[:2, 0].min() > 0.9
    assert scores[0, 0] > 0.8
    assert scores[1, 0] < 0.6


def test_tensors_and_sure_verdicts_are_taken():
    vectors = torch.ones(1, 2, 3, dtype=torch.bfloat16, requires_grad=True)
    features = TreeGraphTransformer(encoder=Gives(vectors)).transform(["We act"]).features
    assert features.tolist() == [[1] * 3] * 2
    found = StanceClassifier.pretrained(Gives([[0, 0, 1]])).assess(COMMENTS[:1])
    np.testing.assert_allclose(found.iloc[:, 1:], [[0.5, 1, 0]], atol=1e-5)


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (object(), "an object with the method encode_words"),
        (Hashed, "an object with the method encode_words"),
        (Hashed(name=3), "Hashed.name must be a string"),
        (Gives(None), "gave 0 arrays for 1 texts"),
        (Gives([[1, 2]]), r"shape \(2,\) for the 2 words of 'We act'"),
        (Gives([[[1], [2], [3]]]), r"shape \(3, 1\) for the 2 words"),
        (Gives([[[1], [2, 3]]]), "no table of numbers"),
        (Gives([[[1], [np.nan]]]), "NaN"),
    ],
)
def test_a_wrong_encoder_is_named(encoder, message):
    with pytest.raises(ValueError, match=message):
        TreeGraphTransformer(encoder=encoder).transform(["We act"])


def test_a_name_that_outlived_its_width_is_named(tmp_path):
    TreeGraphTransformer(encoder=Hashed("mine", 4), cache=tmp_path).fit_transform(["We act"])
    with pytest.raises(ValueError, match="give it a new name"):
        TreeGraphTransformer(encoder=Hashed("mine"), cache=tmp_path).transform(["We act", "Go"])


@pytest.mark.parametrize(
    ("scorer", "message"),
    [
        (Hashed(), "an object with the method score_pairs"),
        (Gives([0.3]), r"shape \(1,\) for 1 pairs"),
        (Gives([[2.0, -1.0, 0.0]]), "through a softmax"),
        (Gives([[0.5, 0.5, np.nan]]), "add up to 1"),
    ],
)
def test_a_wrong_scorer_is_named(scorer, message):
    with pytest.raises(ValueError, match=message):
        StanceClassifier.pretrained(scorer).predict(COMMENTS[:1])


def test_the_caller_says_whether_brackets_are_a_tree():
    text = "(S (NP (PRP We)) (VP (VB act)))"
    graphs = TreeGraphTransformer(encoder=Hashed()).transform([text, Prose(text)])
    assert np.diff(graphs.feature_offsets).tolist() == [2, 17]
