import warnings
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from skarg import Component, Document, Link
from skarg.datasets import from_documents
from skarg.metrics import link_f1
from skarg.plotting import outline


def with_links(*links):
    return Document("abcdef", [Component(i, i + 1, "c", id=f"c{i}") for i in range(6)], links)


def random_document(rng):
    """Plain links, joint premises and undercuts, in any order."""
    links = []
    for k in range(rng.integers(9)):
        aim = int(rng.integers(k)) if k and rng.random() < 0.7 else None
        if aim is None:
            target = rng.integers(6)
        else:
            target = links[aim].target if rng.random() < 0.7 else links[aim].source
        source = (target + rng.integers(1, 6)) % 6
        links.append(Link(source, target, "s", id=f"k{k}", target_link=aim))
    order = rng.permutation(len(links)).tolist()
    places = {None: None} | {old: new for new, old in enumerate(order)}
    return with_links(*[replace(links[k], target_link=places[links[k].target_link]) for k in order])


def by_id(document):
    """Each link's source, target and aim, which do not depend on places."""
    parts = [part.id for part in document.components]
    aims = {None: None} | dict(enumerate(link.id for link in document.links))
    return {k.id: (parts[k.source], parts[k.target], aims[k.target_link]) for k in document.links}


def inferences(links, among):
    """The sets of premises that work together."""
    graph = nx.Graph()
    graph.add_nodes_from(links)
    for name, (_, target, aim) in links.items():
        if aim and links[aim][1] == target:
            graph.add_edge(name, aim)
    return {frozenset(group & among) for group in nx.connected_components(graph)} - {frozenset()}


def test_what_is_kept_means_what_it_did():
    rng = np.random.default_rng(0)
    for _ in range(400):
        document = random_document(rng)
        gone = {part.id for part in document.components if rng.random() < 0.15}
        gone |= {link.id for link in document.links if rng.random() < 0.3}

        def keeps(part, gone=gone):
            return part.id not in gone

        with warnings.catch_warnings(action="ignore"):
            filtered = document.filter(components=keeps, links=keeps)
        before = by_id(document)
        after = by_id(filtered)
        assert filtered.components == list(filter(keeps, document.components))
        assert list(after) == [k for k, ends in before.items() if not gone & {k, *ends[:2]}]
        for name, now in after.items():
            assert now[:2] == before[name][:2]
            if before[name][2] in {None, *after}:
                assert now == before[name]
        assert inferences(after, set(after)) == inferences(before, set(after))


def test_a_joint_premise_takes_over_the_undercut_that_it_joined():
    inference = Link(1, 0, "sup")
    document = with_links(
        inference, Link(2, 1, "und", target_link=0), Link(3, 1, "add", target_link=1)
    )
    filtered = document.filter(components=lambda part: part.id != "c2")
    assert filtered.links == [inference, Link(2, 1, "add", target_link=0)]


def test_an_undercut_that_loses_its_link_is_warned_of():
    document = with_links(Link(1, 0, "sup"), Link(2, 1, "und", target_link=0))
    with pytest.warns(UserWarning, match=r"link 1 \('und'\) undercuts link 0, which is left out"):
        assert document.filter(links=lambda link: link.label == "und").links == [Link(2, 1, "und")]


def test_all_else_is_handed_on():
    document = replace(with_links(Link(1, 0, "s")), id="d", attributes={"a": 1}, extras={"b": 2})
    analysis = document.analysis
    for copy in (document.filter(), document.relabel()):
        assert copy == document
        assert copy.analysis is analysis


def test_relabel_by_dict_or_function():
    document = with_links(Link(1, 0, "a"), Link(2, 0, "b", target_link=0), Link(3, 0, "c"))
    new = document.relabel(components=lambda part: part.text, links={"a": "b", "b": "a"})
    assert [part.label for part in new.components] == list("abcdef")
    assert new.links == [Link(1, 0, "b"), Link(2, 0, "a", target_link=0), Link(3, 0, "c")]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d.filter(links=["s"]), "links must be a function"),
        (lambda d: d.relabel(components="claim"), "components must be a dict"),
        (lambda d: d.relabel(links={"s": None}), r"links\[0\], now 's', .* call filter"),
    ],
)
def test_bad_edits(edit, message):
    with pytest.raises(TypeError, match=message):
        edit(with_links(Link(1, 0, "s")))


def test_a_shortened_list_points_to_filter():
    document = with_links(Link(1, 0, "s"), Link(2, 0, "s", target_link=0))
    with pytest.raises(ValueError, match=r"call Document\.filter"):
        replace(document, links=document.links[1:])


@pytest.mark.parametrize("label", ["parts_of_same", "Semantically-same", "rephrase", "preference"])
def test_other_relations_are_links_but_no_arguments(label):
    kept = [Link(1, 0, "contradicts"), Link(3, 0, "a label of my own")]
    document = with_links(Link(1, 2, label), *kept)
    with pytest.warns(UserWarning, match=f"Left out the links .*'{label}': 1"):
        bunch = from_documents([document], task="links")
    assert np.argwhere(bunch.target[0]).tolist() == [[1, 0], [3, 0]]
    assert bunch.data[0].links == bunch.documents[0].links == kept
    assert len(from_documents([document]).documents[0].links) == 3
    assert np.argwhere(document.link_matrix()).tolist() == [[1, 0], [1, 2], [3, 0]]
    assert link_f1([document], bunch.target) == pytest.approx(0.8)
    assert document.link_matrix([label]).sum() == 1
    entries, _ = outline(document)
    assert [entry.link for entry in entries if entry.link] == kept
