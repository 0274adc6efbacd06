import socket

import numpy as np
import pytest
from sklearn import clone

from skarg import ArgumentGraphTransformer, ArgumentMiner, Document

ESSAY = """Why our town needs a night bus

The council should fund a night bus, because nurses finish their shifts at midnight. I worked \
nights for three years.
"""


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It went online."))


def test_the_general_miner_gives_roles_and_attacks():
    texts = [ESSAY, "Vaccines cause autism. That is false: dozens of studies found no link."]
    essay, dispute = ArgumentMiner.pretrained().predict(texts)
    first = essay.components[0]
    assert (first.text, first.label) == ("The council should fund a night bus", "proposal")
    assert [part.attributes["role"] for part in essay.components[:2]] == ["thesis", "premise"]
    assert (1, 0, "supports") in [(k.source, k.target, k.label) for k in essay.links]
    assert [(k.source, k.target, k.label) for k in dispute.links] == [(1, 0, "attacks")]


@pytest.mark.parametrize(
    ("form", "link"),
    [
        ("{0} because {1}.", "supports"),
        ("{1}, so {0}.", "supports"),
        ("Since {1}, {0}.", "supports"),
        ("Although {1}, {0}.", "attacks"),
    ],
)
def test_one_sentence_can_hold_a_claim_and_its_reason(form, link):
    claim, reason = "we should close the bridge", "it carries heavy lorries"
    [found] = ArgumentMiner.pretrained().predict([form.format(claim, reason).capitalize()])
    texts = [part.text.lower() for part in found.components]
    assert [(texts[k.source], k.label, texts[k.target]) for k in found.links] == [
        (reason, link, claim)
    ]


@pytest.mark.parametrize("stance", ["I oppose the new supermarket", "I oppose the plan"])
@pytest.mark.parametrize("title", ["", "Shopping\n\n", "Planning application 24/0113\n\n"])
@pytest.mark.parametrize("between", [" ", "\n\n", "\n- "])
def test_plain_facts_are_reasons_however_they_are_laid_out(stance, title, between):
    said = [
        stance,
        "The road is narrow and there is a school on the corner",
        "The field floods every winter",
    ]
    [found] = ArgumentMiner.pretrained().predict([title + f".{between}".join(said) + "."])
    assert [part.text for part in found.components] == said
    assert [(k.source, k.label, k.target) for k in found.links] == [
        (1, "supports", 0),
        (2, "supports", 0),
    ]


@pytest.mark.parametrize(
    "denial",
    [
        "I do not believe that {}",
        "It is not clear that {}",
        "It is hard to argue that {}",
        "Nobody has shown that {}",
        "The claim that {} is false",
    ],
)
def test_a_denied_objection_keeps_its_denial_and_supports_the_thesis(denial):
    said = ["The town should keep the old market", denial.format("a mall would bring more jobs")]
    [found] = ArgumentMiner.pretrained().predict([". ".join(said) + "."])
    assert [part.text for part in found.components] == said
    assert [(k.source, k.label, k.target) for k in found.links] == [(1, "supports", 0)]


@pytest.mark.parametrize(
    "borrowed",
    [
        "We are told that the bypass will end all our jams. What a comfort.",
        "Admittedly, the bypass would shorten some journeys.",
    ],
)
def test_a_view_that_is_only_reported_or_conceded_is_not_the_thesis(borrowed):
    text = f"{borrowed} But new roads fill up within years. We should spend the money on buses."
    [found] = ArgumentMiner.pretrained().predict([text])
    theses = [part.text for part in found.components if part.attributes["role"] == "thesis"]
    assert theses == ["We should spend the money on buses"]


def test_what_does_not_argue_is_left_unmarked():
    texts = ["Hello.", "Yours faithfully", "Chop the onions and fry them for five minutes."]
    assert [each.components for each in ArgumentMiner.pretrained().predict(texts)] == [[]] * 3


def test_another_language_gets_one_warning():
    texts = [
        ESSAY,
        "Wir sollten Autos verbieten, weil sie die Luft verschmutzen.",
        "我们应该禁止汽车，" * 5,
    ]
    with pytest.warns(UserWarning, match="document 1 does not look like English") as caught:
        ArgumentMiner.pretrained().predict(texts)
    assert len(caught) == 1


def test_it_forgets_only_with_a_warning_and_its_clones_can_go_on():
    miner = ArgumentMiner.pretrained()
    assert not hasattr(clone(miner), "classes_")
    assert clone(miner.set_params(warm_start=True)).predict([ESSAY]) == miner.predict([ESSAY])
    with pytest.warns(UserWarning, match="forgets"), pytest.raises(ValueError, match="None of"):
        miner.set_params(warm_start=False).fit([Document("We act.")])


def test_the_first_miner_goes_on_as_a_saved_copy(first_miner):
    miner = first_miner
    (found,) = miner.predict([ESSAY])
    assert found.components[0].text == "The council should fund a night bus,"
    assert (found.components[0].label, found.components[-1].label) == ("proposal", "experience")
    assert (1, 0, "supports") in [(k.source, k.target, k.label) for k in found.links]
    assert all(miner.explain([found])[0])
    assert miner.classes_.tolist() == ["experience", "fact", "opinion", "proposal"]


def test_a_line_without_a_stop_is_no_heading_by_itself():
    (found,) = ArgumentMiner.pretrained().predict(["We should ban cars"])
    assert [part.label for part in found.components] == ["proposal"]


def test_other_names_are_refused_and_the_first_miners_says_how_to_keep_it():
    with pytest.raises(ValueError, match=r"install skarg 0\.2\.0 and save a copy"):
        ArgumentMiner.pretrained("skarg-cdcp-1")
    with pytest.raises(
        ValueError, match="name must be one of 'skarg-general-2', 'skarg-general-1'; got"
    ):
        ArgumentMiner.pretrained("essays")


def test_the_bundled_encoder_embeds_arguments_by_meaning():
    texts = ["Cars pollute the air.", "Traffic causes pollution.", "Homework bores pupils.", "?!"]
    transformer = ArgumentGraphTransformer("skarg-en-1", cache=False)
    vectors = transformer.transform([texts]).features.astype(float)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-2)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.1
    np.testing.assert_array_equal(transformer.transform([texts[:1]]).features[0], vectors[0])
