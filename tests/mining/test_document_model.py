"""The default miner, whose linker labels too, and its warm start."""

from copy import deepcopy
from dataclasses import replace

import pytest

from skarg import ArgumentMiner, GCNLinkPredictor
from skarg._encoders import BundledEncoder
from skarg.mining import TokenSegmenter

QUICK = {"hidden_size": 16, "learning_rate": 0.02, "dropout": 0.1}


def build(epochs=1.0, **settings):
    segmenter = TokenSegmenter(max_epochs=round(6 * epochs), **QUICK)
    linker = GCNLinkPredictor(n_members=1, max_epochs=round(20 * epochs), **QUICK)
    return ArgumentMiner(segmenter, linker=linker, random_state=0, **settings)


def relabelled(documents, rename):
    return [replace(d, components=[rename(part) for part in d.components]) for d in documents]


@pytest.fixture(scope="module")
def documents(annotated):
    return relabelled(annotated, lambda part: replace(part, attributes={"is": part.label[0]}))


@pytest.fixture(scope="module")
def joint(documents):
    return build().fit(documents[:32])


def test_labels_attributes_and_links_come_from_one_pass(joint, documents, monkeypatch):
    read, original = [], BundledEncoder._states

    def counted(self, windows, depth):
        read.extend(map(tuple, windows))
        return original(self, windows, depth)

    monkeypatch.setattr(BundledEncoder, "_states", counted)
    miner = deepcopy(joint)
    miner.segmenter_.cache = miner.linker_[0].cache = False
    miner.classifier_ = "never asked"
    found = miner.predict(documents[32:])
    assert len(read) == len(set(read)) > 0
    assert joint.score(documents[32:]) > 0.9
    assert all(c.attributes == {"is": c.label[0]} for each in found for c in each.components)


def test_a_lone_component_is_labelled_and_explained(joint):
    found, fragments = joint.predict(["Thus cars should change. ", ""], return_fragments=True)
    assert [(part.text, part.label) for part in found[0].components] == [
        ("cars should change", "claim")
    ]
    assert fragments == joint.explain(found)
    assert fragments[0][0]


def test_a_component_too_long_to_explain_is_counted_among_all_documents(joint, monkeypatch):
    monkeypatch.setattr("skarg.mining._labelling.MAX_TOKENS", 2)
    monkeypatch.setattr("skarg.mining._miner._CHARACTERS_AT_ONCE", 1)
    with pytest.raises(ValueError, match="In document 2, the component at character 5"):
        joint.predict([" ", " ", "Thus cars should change. "], return_fragments=True)


def test_a_warm_start_without_links_says_what_it_leaves(joint, documents):
    miner = deepcopy(joint).set_params(warm_start=True, segmenter__max_epochs=1)
    linker = miner.linker_
    with pytest.warns(UserWarning, match="only the segmenter learns"):
        miner.fit([replace(each, links=[]) for each in documents[:10]])
    assert miner.linker_ is linker


def test_one_threshold_trades_precision_for_recall(joint, documents):
    counts = []
    for threshold in (0.0, None, 0.999):
        miner = deepcopy(joint).set_params(link_threshold=threshold)
        links = [link for each in miner.predict(documents) for link in each.links]
        assert all(link.probability >= miner.link_threshold_ for link in links)
        counts.append(len(links))
    assert counts[0] > counts[1] > counts[2]


def test_a_warm_start_adapts_to_other_labels(joint, documents):
    theirs = relabelled(documents, lambda part: replace(part, label=part.label[0], attributes={}))
    miner = deepcopy(joint).set_params(warm_start=True, classifier="drop").fit(theirs[:12])
    assert miner.classes_.tolist() == ["c", "p"]
    assert miner.score(theirs[32:]) > 0.8
    assert len(miner.segmenter_.history_) > len(joint.segmenter_.history_)
    assert not any(c.attributes for each in miner.predict(theirs[32:]) for c in each.components)


def test_dropping_the_classifier_needs_a_linker_that_labels(documents):
    with pytest.raises(ValueError, match="classifier='drop' leaves the labels to the linker"):
        ArgumentMiner(classifier="drop", linker="drop").fit(documents)
