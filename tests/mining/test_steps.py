"""Which steps a miner takes, and what its Documents carry from one to the next."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import skarg
from skarg import (
    ArgumentGraphTransformer,
    ArgumentMiner,
    Component,
    Document,
    GCNLinkPredictor,
    TCGNNClassifier,
    TreeKernelSVC,
)
from skarg._encoders import BundledEncoder
from skarg.mining import SentenceSegmenter, TokenSegmenter, _miner
from skarg.mining._linking import LabelAndLink
from skarg.mining._steps import Step

TINY = {"hidden_size": 8, "max_epochs": 2}


class OwnLinker(GCNLinkPredictor):
    pass


class OwnGraphs(ArgumentGraphTransformer):
    pass


class OwnSegmenter(TokenSegmenter):
    pass


class PrefersTheRare(BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), "claim")

    def predict_proba(self, X):
        return np.tile([0.3, 0.7], (len(X), 1))


def tiny_miner(segmenter=TokenSegmenter, graphs=ArgumentGraphTransformer, links=GCNLinkPredictor):
    linker = make_pipeline(graphs("skarg-en-1", vectors="context"), links(n_members=1, **TINY))
    return ArgumentMiner(segmenter(**TINY), "drop", linker, random_state=0)


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    """The windows of subwords that the bundled encoder reads, from an empty cache."""
    monkeypatch.setenv("SKARG_CACHE", str(tmp_path))
    read = []
    original = BundledEncoder._states

    def counted(self, windows, depth):
        read.extend(map(tuple, windows))
        return original(self, windows, depth)

    monkeypatch.setattr(BundledEncoder, "_states", counted)
    return read


def test_the_steps_are_open_to_see(miner, annotated, capsys):
    assert ArgumentMiner.pretrained().steps_ == [
        "segment",
        "keep_scope",
        "label_and_link",
        "own_thesis",
    ]
    assert miner.steps_ == ["segment", "label", "link"]
    unlinked = ArgumentMiner(SentenceSegmenter(), TreeKernelSVC(), "drop", verbose=True)
    assert unlinked.fit(annotated[:8]).steps_ == ["segment", "label"]
    assert "The miner's steps: segment, label\n" in capsys.readouterr().err
    assert not hasattr(ArgumentMiner(), "steps_")


def test_subclasses_are_treated_as_their_bases(annotated):
    base = tiny_miner().fit(annotated[:16])
    own = tiny_miner(OwnSegmenter, OwnGraphs, OwnLinker).fit(annotated[:16])
    assert own.steps_ == base.steps_ == ["segment", "label_and_link"]
    assert own.predict(annotated[32:]) == base.predict(annotated[32:])
    # Subclasses go on from themselves, and from their bases.
    for miner in (own, base):
        miner.set_params(warm_start=True, segmenter=own.segmenter, linker=own.linker)
        miner.fit(annotated[16:32])
        assert isinstance(miner.linker_[-1], OwnLinker)
        assert len(miner.segmenter_.history_) == len(miner.linker_[-1].history_) == 4
    assert own.predict(annotated[32:]) == base.predict(annotated[32:])


class CutFirstWord(Step):
    """Changes the spans, and learns how many components the segmenter finds."""

    name = "cut"

    def fit(self, training):
        return sum(len(each.components) for each in self.incoming(training.documents))

    def transform(self, documents, run):
        cut = []
        for each in documents:
            parts = [replace(p, start=p.start + p.text.find(" ") + 1) for p in each.components]
            cut.append(replace(each, components=parts, attributes={"seen": self.learned}))
        return cut


@pytest.fixture
def cutting(monkeypatch):
    monkeypatch.setattr(_miner, "STEPS", [_miner.STEPS[0], CutFirstWord, *_miner.STEPS[1:]])


def test_a_new_step_runs_in_a_miner_that_was_fitted_without_it(cutting):
    miner = ArgumentMiner.pretrained("skarg-general-1")
    assert miner.steps_ == ["segment", "cut", "label_and_link"]
    [found] = miner.predict(["We should ban cars."])
    assert [part.text for part in found.components] == ["should ban cars"]
    assert found.attributes == {"seen": None}


def test_the_linker_learns_from_the_spans_of_a_new_step(cutting, annotated, monkeypatch):
    taught = []
    fit = OwnGraphs.fit_transform
    monkeypatch.setattr(
        OwnGraphs, "fit_transform", lambda self, X, y: taught.extend(X) or fit(self, X, y)
    )
    miner = tiny_miner(graphs=OwnGraphs).fit(annotated[:16])
    met = {part.text for each in miner.predict(annotated[:16]) for part in each.components}
    gold = {part.text for each in annotated[:16] for part in each.components}
    assert met - gold
    assert {part.text for each in taught for part in each.components} == met | gold


def test_a_classifier_learns_from_the_spans_of_a_new_step(cutting, annotated, tmp_path):
    words = make_pipeline(CountVectorizer(), LogisticRegression())
    miner = ArgumentMiner(SentenceSegmenter(), words, "drop").fit(annotated)
    assert "reading" in miner.classifier_[0].vocabulary_
    assert "thanks" not in miner.classifier_[0].vocabulary_
    skarg.save(miner, tmp_path / "miner.skarg")
    [found] = skarg.load(tmp_path / "miner.skarg").predict(["We act."])
    assert found.attributes == {"seen": sum(map(len, SentenceSegmenter().predict(annotated)))}


def test_a_warm_start_that_fails_leaves_the_miner_as_it_was(annotated, monkeypatch):
    miner = tiny_miner().fit(annotated[:12]).set_params(warm_start=True)
    before = dict(vars(miner))
    monkeypatch.setattr(LabelAndLink, "fit", lambda self, training: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        miner.fit(annotated[12:24])
    assert all(value is before[name] for name, value in vars(miner).items())
    assert len(miner.segmenter_.history_) == 2


def test_no_document_of_the_user_holds_vectors(annotated):
    given = deepcopy(annotated[:12])
    miner = tiny_miner().fit(given)
    miner.segmenter_.predict(given)
    miner.linker_.predict(given)
    for document in given + miner.predict(given):
        assert document.analysis.encodings == {}
        assert not document.analysis.keeps_vectors


def test_a_fit_without_a_cache_reads_each_text_once(annotated, encoded):
    miner = tiny_miner().set_params(
        segmenter__cache=False, linker__argumentgraphtransformer__cache=False
    )
    miner.fit(annotated[:12])
    assert len(encoded) == len(set(encoded)) > 0


@pytest.mark.parametrize("model", [TokenSegmenter(**TINY), tiny_miner()])
def test_a_second_fit_encodes_nothing(model, annotated, encoded):
    model = deepcopy(model).fit(annotated[:12])
    assert encoded
    encoded.clear()
    model.fit(annotated[:12])
    assert encoded == []


def test_three_stages_read_a_sentence_once_between_them(annotated, encoded):
    graphs = ArgumentGraphTransformer("skarg-en-1", vectors="both")
    linker = make_pipeline(graphs, GCNLinkPredictor(n_members=1, **TINY))
    miner = ArgumentMiner(SentenceSegmenter(), TreeKernelSVC(), linker).fit(annotated[:12])
    encoded.clear()
    [found] = miner.predict(["Also tolls cost money. Thus fares should change."])
    assert len(found.components) == len(encoded) == 2


def test_predicting_stores_no_vectors(miner, encoded):
    for _ in range(2):
        encoded.clear()
        miner.segmenter_.predict(["Thus rents should change."])
        assert encoded


def test_a_component_in_brackets_is_prose_in_fit_and_in_predict():
    texts = ["(S (NP we) (VP act)", "(S (NP rents) (VP rose))", "We must act.", "Prices fell."]
    documents = [
        Document(text, [Component(0, len(text), label)])
        for text, label in zip(texts, ["claim", "premise"] * 2, strict=True)
    ]
    miner = ArgumentMiner(SentenceSegmenter(), TreeKernelSVC(C=100), "drop").fit(documents)
    assert [each.components[0].label for each in miner.predict(texts)] == ["claim", "premise"] * 2


def test_the_label_is_the_classifiers_choice_with_its_own_probability(annotated):
    documents = [replace(each, text=each.text.partition("\nThanks")[0]) for each in annotated]
    miner = ArgumentMiner(SentenceSegmenter(), PrefersTheRare(), "drop").fit(documents)
    [found] = miner.predict(["We act."])
    assert [(part.label, part.probability) for part in found.components] == [("claim", 0.3)]


def test_a_rare_label_is_given_although_another_is_more_probable():
    rows = [("Cars cost money.", "rare")] * 10 + [("Cars cost money.", "common")] * 20
    rows += [("We should act now.", "common")] * 90
    documents = [Document(text, [Component(0, len(text), label)]) for text, label in rows]
    classifier = TCGNNClassifier(
        hidden_size=8, max_epochs=10, class_weight="balanced", validation_fraction=0
    )
    miner = ArgumentMiner(SentenceSegmenter(), classifier, "drop", random_state=0).fit(documents)
    [part] = miner.predict(["Cars cost money."])[0].components
    assert part.label == "rare"
    assert part.probability < 0.5
