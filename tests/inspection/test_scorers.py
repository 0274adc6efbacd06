from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from nltk import Tree
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skarg import TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.classification import tfidf_baseline
from skarg.datasets import load_sample
from skarg.inspection import fragment_faithfulness, masked_f1, neg_explanation_length

QUICK = {"max_epochs": 1, "hidden_size": 16, "validation_fraction": 0, "random_state": 0}
SAMPLE = load_sample("train")
TEXTS = list(SAMPLE.data[:100])
LABELS = np.asarray(SAMPLE.target[:100])


@pytest.fixture(scope="module")
def pipeline():
    model = TCGNNClassifier(alpha=0.1, n_clusters=2, **QUICK)
    return make_pipeline(TreeGraphTransformer(), model).fit(TEXTS[:50], LABELS[:50])


def test_the_length_counts_each_shown_node_once(pipeline):
    found = pipeline[-1].extract_fragments(pipeline[0].transform(TEXTS))
    sizes = [len({node for fragment in each for node in fragment.nodes}) for each in found]
    assert neg_explanation_length(pipeline, TEXTS) == pytest.approx(-np.mean(sizes))


def test_the_encoder_sees_only_the_words_of_the_fragments(pipeline, monkeypatch):
    graphs = pipeline[0].transform(TEXTS[50:60])
    expected = []
    for tree, found in zip(graphs.to_trees(), pipeline[-1].extract_fragments(graphs), strict=True):
        held = {tree.treepositions()[node] for fragment in found for node in fragment.nodes}
        words = tree.treepositions("leaves")
        expected.append([tree[at] if held & {at, at[:-1]} else "⍰" for at in words])
    read = []
    transform = TreeGraphTransformer.transform

    def spy(self, X):
        read.append(X)
        return transform(self, X)

    monkeypatch.setattr(TreeGraphTransformer, "transform", spy)
    masked_f1(pipeline[-1], graphs, LABELS[50:60])
    assert [tree.leaves() for tree in read[-1]] == expected


def test_the_masked_score_is_that_of_the_masked_predictions(pipeline):
    predicted = pipeline.predict(TEXTS[50:])
    agrees = fragment_faithfulness(pipeline, TEXTS[50:])["agrees_masked"]
    assert not agrees.all()
    masked = np.where(agrees, predicted, np.where(predicted == "claim", "premise", "claim"))
    score = masked_f1(pipeline, TEXTS[50:], LABELS[50:])
    assert score == f1_score(LABELS[50:], masked, average="macro")
    assert score == masked_f1(pipeline[-1], pipeline[0].transform(TEXTS[50:]), LABELS[50:])
    assert score == masked_f1(pipeline, TEXTS[45:], [None] * 5 + LABELS[50:].tolist())


def test_one_grid_from_text_holds_both_kinds_of_model():
    steps = [("graphs", TreeGraphTransformer()), ("clf", TCGNNClassifier(**QUICK))]
    grid = [{"clf__alpha": [0.1, 0.7]}, {"clf": [TreeKernelSVC()]}]
    scoring = {"f1": "f1_macro", "length": neg_explanation_length, "masked": masked_f1}
    cv = list(KFold(2).split(TEXTS))[:1]
    search = GridSearchCV(Pipeline(steps), grid, scoring=scoring, refit=False, cv=cv)
    results = search.fit(TEXTS, LABELS).cv_results_
    trees = TreeGraphTransformer().transform(TEXTS[:50]).to_trees()
    assert results["rank_test_length"].tolist() == [1, 2, 3]
    assert -results["mean_test_length"][2] == np.mean([len(t.treepositions()) for t in trees])
    assert results["mean_test_masked"][2] == results["mean_test_f1"][2]
    assert (results["mean_test_masked"] > 0.5).all()


def test_a_model_of_plain_text_has_no_length():
    model = tfidf_baseline().fit(TEXTS, LABELS)
    assert np.isnan(neg_explanation_length(model, TEXTS))
    assert masked_f1(model, TEXTS, LABELS) == 1


@pytest.mark.parametrize("additive", [True, False])
@pytest.mark.parametrize("y", [[0, 1], [[0, 1], [1, 0]]], ids=["classes", "matrix"])
def test_nothing_is_lost_where_the_fragments_hold_every_word(additive, y):
    trees = [Tree("MD", ["must"]), Tree("VBD", ["rose"])] * 10
    model = TCGNNClassifier(additive=additive, **QUICK).set_params(
        max_epochs=20, learning_rate=0.03
    )
    assert masked_f1(model.fit(trees, y * 10), trees, y * 10) == 1


def test_graphs_are_never_encoded_anew_by_another_encoder(tiny_bert):
    transformer = TreeGraphTransformer(encoder=tiny_bert)
    graphs = transformer.transform(TEXTS[:30])
    y = LABELS[:30]
    model = TCGNNClassifier(**QUICK).fit(graphs, y)
    with pytest.raises(ValueError, match="is not at hand"):
        masked_f1(model, graphs, y)
    with pytest.raises(ValueError, match="'unknown', is not at hand"):
        masked_f1(model, replace(graphs, fingerprint={}), y)
    with pytest.raises(ValueError, match="straight from a TreeGraphTransformer"):
        masked_f1(make_pipeline(transformer, FunctionTransformer(), model), TEXTS[:30], y)
    scorer = partial(masked_f1, transformer=transformer)
    assert scorer(model, graphs, y) == masked_f1(make_pipeline(transformer, model), TEXTS[:30], y)
