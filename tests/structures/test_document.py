import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest

from skarg.structures import Component, Document, Link

TEXT = "We should act. Delay costs money. Money is cheap."
CLAIM, PREMISE = Component(0, 13, "Claim"), Component(15, 32, "Premise")
DOUBT = Component(34, 48, "Premise")


@pytest.fixture
def document():
    return Document(
        TEXT,
        [replace(CLAIM, id="T1", attributes={"Stance": "For", "label": "x"}), PREMISE, DOUBT],
        [Link(1, 0, "supports", probability=0.5), Link(2, 1, "undercuts", target_link=0)],
        id="d",
        attributes={"topic": "cost"},
    )


def test_components_are_sorted_and_links_follow_them():
    document = Document(TEXT, [DOUBT, CLAIM, PREMISE], [Link(2, 1, "s"), Link(0, 2, "a")])
    texts = [component.text for component in document.components]
    assert texts == ["We should act", "Delay costs money", "Money is cheap"]
    assert document.links == [Link(1, 0, "s"), Link(2, 1, "a")]


def test_link_matrix(document):
    assert document.link_matrix().tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert document.link_matrix(["supports"]).tolist() == [[0, 0, 0], [1, 0, 0], [0, 0, 0]]
    assert replace(document, links=[Link(1, 0, "s")] * 2).link_matrix().sum() == 1
    assert Document("").link_matrix().shape == (0, 0)


def test_one_component_can_serve_two_documents():
    first, second = Document(TEXT, [CLAIM]), Document(TEXT.upper(), [CLAIM])
    assert (first.components[0].text, second.components[0].text) == (TEXT[:13], "WE SHOULD ACT")
    first.components[0].attributes["seen"] = True
    assert second.components[0].attributes == CLAIM.attributes == {}
    with pytest.raises(AttributeError, match="in no Document"):
        _ = CLAIM.text


def test_discontinuous_and_implicit_text():
    parts = [Component(0, 13, "C", spans=[[0, 2], [10, 13]]), Component(0, 0, "C", implicit="Go.")]
    assert [c.text for c in Document(TEXT, parts).components] == ["Go.", "We act"]
    assert Component(0, 13, "Claim", spans=[(0, 13)]) == CLAIM


def test_documents_are_values(document):
    for twin in (pickle.loads(pickle.dumps(document)), copy.deepcopy(document), replace(document)):
        assert twin == document
        assert hash(twin) == hash(document)
        assert twin.components[1].text == "Delay costs money"
    assert replace(document, links=[]) != document
    assert replace(document, id="other") != document


def test_numpy_sees_a_document_as_one_object(document):
    assert np.array([document, document]).shape == (2,)
    assert not hasattr(document, "__len__")
    assert not hasattr(document, "__iter__")


def test_numpy_scalars_become_plain():
    link = Link(np.int64(1), np.int32(0), np.str_("s"), probability=np.float32(0.5))
    assert repr(link) == "Link(1, 0, 's', probability=0.5)"


def test_to_networkx(document):
    graph = document.to_networkx()
    assert list(graph.edges(keys=True, data="label")) == [
        (1, 0, 0, "supports"),
        (2, 1, 1, "undercuts"),
    ]
    assert graph.edges[2, 1, 1]["target_link"] == 0
    assert graph.nodes[0]["text"] == "We should act"
    assert (graph.nodes[0]["label"], graph.nodes[0]["attributes.label"]) == ("Claim", "x")
    assert graph.graph == {"text": TEXT, "id": "d", "topic": "cost"}


def test_to_frame(document):
    components, links = document.to_frame(), document.to_frame("links")
    assert components["start"].tolist() == [0, 15, 34]
    assert components["Stance"].isna().tolist() == [False, True, True]
    assert links["source_text"].tolist() == ["Delay costs money", "Money is cheap"]
    assert links["target_link"].fillna(-1).tolist() == [-1, 0]
    assert list(Document("").to_frame("links")) == list(links)
    with pytest.raises(ValueError, match="'components', 'links'"):
        document.to_frame("edges")


def with_links(*links):
    return Document(TEXT, [CLAIM, PREMISE, DOUBT], links)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Component(3, 2, "C"), "before its start"),
        (lambda: Component(-1, 2, "C"), "negative"),
        (lambda: Component(0.0, 2, "C"), "must be an integer"),
        (lambda: Component(0, 2, None), "must be a string"),
        (lambda: Component(0, 2, "C", implicit="x"), "start == end"),
        (lambda: Component(0, 9, "C", spans=[(0, 5), (4, 9)]), "none overlapping"),
        (lambda: Component(0, 9, "C", spans=[(0, 2), (4, 8)]), "must run in order"),
        (lambda: Link(0, 1, "s", probability=float("nan")), "between 0 and 1"),
        (lambda: Document(b"bytes"), "must be a string"),
        (lambda: Document("short", [CLAIM]), "only 5 characters"),
        (lambda: Document(TEXT, [(0, 1, "C")]), "expected a skarg.Component"),
        (lambda: with_links(Link(0, 3, "s")), "only 3 components"),
        (lambda: with_links(Link(0, 1, "s", target_link=1)), "only 1"),
        (lambda: with_links(Link(0, 1, "s", target_link=0)), "aimed at itself"),
        (lambda: with_links(Link(1, 0, "s"), Link(1, 2, "u", target_link=0)), "link's ends"),
    ],
)
def test_bad_parts_are_refused(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()
