import pickle
import textwrap
from dataclasses import replace

import numpy as np
import pytest
from sklearn import clone, config_context
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import skarg
from skarg import ArgumentMiner, Component, Document, Link
from skarg.metrics import component_f1, component_scorer, relation_f1, relation_scorer
from skarg.mining import SentenceSegmenter
from skarg.mining._labelling import describe
from skarg.mining._segmenting import project

PARAGRAPH = "Also cars cost money. Thus taxes should change. But parks cost money."


class LinkToFirst(BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return [np.eye(len(d.components))[[0] * len(d.components)] for d in X]


class Fixed(BaseEstimator):
    def __init__(self, span):
        self.span = span

    def fit(self, X):
        return self

    def predict(self, X):
        return [[self.span] for _ in X]


def plain_miner():
    words = make_pipeline(TfidfVectorizer(), LinearSVC(random_state=0))
    return ArgumentMiner(SentenceSegmenter(), words, LinkToFirst())


def summary(document):
    parts = [(" ".join(part.text.split()), part.label) for part in document.components]
    return parts, [(link.source, link.target, link.label) for link in document.links]


def test_texts_become_documents(miner, annotated):
    gold = annotated[32:]
    found = miner.predict([document.text for document in gold])
    assert component_f1(gold, found, match="exact") > 0.9
    assert relation_f1(gold, found, match="exact") > 0.8
    assert miner.score(gold) == (component_f1(gold, found) + relation_f1(gold, found)) / 2
    assert all(0 < p.probability <= 1 for d in found for p in [*d.components, *d.links])
    assert miner.classes_.tolist() == ["claim", "premise"]
    assert miner.link_classes_.tolist() == ["attacks", "supports"]


def test_a_document_keeps_its_name_and_its_annotations_are_not_read(miner, annotated):
    given = replace(annotated[35], attributes={"topic": "tax"})
    (found,) = miner.predict([given])
    assert (found.id, found.attributes) == ("doc35", {"topic": "tax"})
    assert summary(found) == summary(miner.predict([given.text])[0])


def test_texts_without_arguments(miner):
    texts = ["", " \r\n\t", "\ufeff", "Thanks for reading."]
    assert miner.predict(texts) == [Document(text) for text in texts]
    assert miner.explain(miner.predict(texts)) == [[]] * 4
    assert miner.predict([]) == []


def test_odd_characters_keep_their_offsets(miner):
    texts = ["\x00\u200b 😀 e\u0301\ud800\x1c. " + PARAGRAPH, "x" * 5000, "word " * 1500, "?!"]
    found = miner.predict(texts)
    assert [document.text for document in found] == texts
    assert "taxes should change" in [part.text for part in found[0].components]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_wrapping_and_a_byte_order_mark_change_nothing(miner, newline):
    wrapped = "\ufeff" + "\n\n".join([textwrap.fill(PARAGRAPH, 35)] * 2).replace("\n", newline)
    plain, found = miner.predict([f"{PARAGRAPH}\n{PARAGRAPH}", wrapped])
    assert summary(found) == summary(plain)
    assert any(newline in part.text for part in found.components)
    for part, fragments in zip(found.components, miner.explain([found])[0], strict=True):
        assert fragments
        assert all(each.text == part.text[slice(*each.span)] != "" for each in fragments)


def test_a_users_linker_gets_the_whole_document(annotated):
    model = plain_miner().fit(annotated)
    (found,) = model.predict([f"{PARAGRAPH}\n" * 1100])
    assert len(found.components) == 3300
    assert [(k.source, k.target) for k in found.links] == [(i, 0) for i in range(1, 3300)]


def test_whole_sentences_are_rejected_by_a_learned_decision(quick_miner, annotated, monkeypatch):
    model = quick_miner(SentenceSegmenter()).fit(annotated[:32])
    assert "none" in model.classifier_.classes_
    assert "none" not in model.classes_
    assert model.score(annotated[32:]) > 0.85
    seen = []

    def watched(*given):
        seen.append(describe(*given))
        return describe(*given)

    monkeypatch.setattr("skarg.mining._labelling.describe", watched)
    monkeypatch.setattr("skarg.mining._explaining.describe", watched)
    found = model.predict([f"{PARAGRAPH}\n\nThanks for reading."])
    assert [len(lists) for lists in model.explain(found)] == [3]
    # An explanation must come from the input that gave the label.
    assert seen[0] == seen[1]


def test_annotations_move_onto_sentences():
    text = "Hi all. We act as it pays well. It is late."
    parts = [Component(8, 14, "claim"), Component(18, 30, "premise"), Component(32, 42, "premise")]
    document = Document(text, parts, [Link(1, 0, "supports"), Link(2, 0, "attacks")])
    labels, moved = project(document, [(0, 7), (8, 31), (32, 43)])
    assert labels == ["none", "premise", "premise"]
    assert moved.links == [Link(1, 0, "attacks")]


def test_parts_from_elsewhere(annotated):
    model = plain_miner().fit([document.text for document in annotated], annotated)
    (found,) = model.predict([PARAGRAPH])
    assert [part.label for part in found.components] == ["premise", "claim", "premise"]
    assert found.links == [Link(1, 0, "supports"), Link(2, 0, "supports")]
    assert model.explain([found]) == [[[], [], []]]


def test_one_label_and_no_links():
    documents = [Document("We act.", [Component(0, 7, "argument")])] * 3
    with pytest.warns(UserWarning, match="no links to learn from"):
        model = plain_miner().fit(documents)
    assert model.predict(documents) == documents
    assert model.set_params(linker="drop").fit(documents).score(documents) == 1


def test_setting_the_parameters_that_it_gave_changes_no_part():
    model = ArgumentMiner()
    model.set_params(**model.get_params())
    assert (model.segmenter, model.classifier, model.linker) == (None, None, None)
    model.set_params(**model.get_params() | {"segmenter__dropout": 0.1})
    assert (model.segmenter.dropout, model.classifier) == (0.1, None)
    # A search over the kernel must get three stages for the default one as well.
    assert model.set_params(classifier__clf__kernel="ptk").classifier is not None


def test_default_parts_have_nested_parameters():
    model = ArgumentMiner()
    assert model.get_params()["classifier__clf__kernel"] == "ptk"
    assert model.classifier is None
    model.set_params(classifier__clf__kernel="stk", segmenter=None, segmenter__dropout=0.1)
    params = clone(model).get_params()
    assert (params["classifier__clf__kernel"], params["segmenter__dropout"]) == ("stk", 0.1)
    assert ArgumentMiner().get_params()["classifier__clf__kernel"] == "ptk"
    with pytest.raises(ValueError, match="Invalid parameter 'kernal'"):
        model.set_params(classifier__clf__kernal="stk")


@pytest.mark.parametrize("routing", [False, True])
def test_grid_search(annotated, routing):
    search = GridSearchCV(
        plain_miner(),
        {"classifier__linearsvc__C": [1e-6, 1]},
        scoring={"parts": component_scorer(), "links": relation_scorer(match="exact")},
        refit="parts",
        cv=GroupKFold(2),
        error_score="raise",
    )
    with config_context(enable_metadata_routing=routing):
        search.fit(annotated, groups=np.arange(40) // 2)
    assert search.best_params_ == {"classifier__linearsvc__C": 1}
    assert search.best_score_ == 1


def test_a_fit_repeats_and_leaves_its_parts_alone(miner, annotated):
    assert miner.segmenter.random_state is None
    assert not hasattr(miner.classifier, "net_")
    assert clone(miner).fit(annotated[:32]).predict(annotated[32:]) == miner.predict(annotated[32:])


def test_saving(miner, annotated, tmp_path):
    skarg.save(miner, tmp_path / "miner.skarg")
    for opened in (skarg.load(tmp_path / "miner.skarg"), pickle.loads(pickle.dumps(miner))):
        assert opened.predict(annotated[32:]) == miner.predict(annotated[32:])


def test_errors_name_cause_and_place(miner, annotated):
    with pytest.raises(NotFittedError):
        ArgumentMiner().predict(["We act."])
    with pytest.raises(TypeError, match=r"single string.*Pass \[text\]"):
        miner.predict("We act.")
    with pytest.raises(TypeError, match=r"Pass \[document\]"):
        miner.explain(annotated[0])
    with pytest.raises(TypeError, match=r"documents\[0\] is 'We act.'; expected a Document"):
        miner.explain(["We act."])
    with pytest.raises(ValueError, match=r"Text 1 is missing \(None\)"):
        miner.predict(["We act.", None])
    with pytest.raises(TypeError, match="plain texts, which have no annotations"):
        ArgumentMiner().fit(["We act."])
    with pytest.raises(ValueError, match=r"y\[0\] has another text"):
        ArgumentMiner().fit(["We act."], annotated[:1])
    with pytest.raises(ValueError, match="None of the 1 documents has a component"):
        ArgumentMiner().fit([Document("We act.")])
    with pytest.raises(ValueError, match=r"segmenter must be None or an estimator.*got 'tokens'"):
        ArgumentMiner("tokens").fit(annotated)
    with pytest.raises(ValueError, match=r"None, 'drop' or .* GCNLinkPredictor\(\); got 'none'"):
        ArgumentMiner(linker="none").fit(annotated)
    with pytest.raises(ValueError, match="Document 0 has a component labelled 'none'"):
        plain_miner().fit([Document("We act.", [Component(0, 7, "none")])])
    with pytest.raises(ValueError, match=r"For text 0, Fixed gave the span \(0, 99\)"):
        plain_miner().set_params(segmenter=Fixed((0, 99))).fit(annotated).predict(["We act."])
    with pytest.warns(UserWarning, match="LinkToFirst gets whole documents"):
        plain_miner().set_params(link_window=4).fit(annotated)


def test_searches_serve_as_parts(miner, annotated):
    words = GridSearchCV(plain_miner().classifier, {"linearsvc__C": [1]}, cv=GroupKFold(2))
    links = GridSearchCV(clone(miner.linker_), {}, cv=[(np.arange(4), np.arange(4, 8))])
    searched = ArgumentMiner(SentenceSegmenter(), words, links).fit(annotated[:32])
    found = searched.predict(annotated[32:])
    assert component_f1(annotated[32:], found) == 1
    assert {link.label for each in found for link in each.links} == {"supports", "attacks"}
