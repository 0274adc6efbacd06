from dataclasses import replace
from xml.etree import ElementTree

import pytest

from skarg.io import read_arggraph, write_arggraph
from skarg.structures import Component, Document, Link

pytestmark = pytest.mark.filterwarnings("error")

XML = """<?xml version='1.0' encoding='UTF-8'?>
<arggraph id="g" stance="pro">
  <edu id="e1"><![CDATA[Cafés are loud,]]></edu>
  <edu id="e2">but the walls</edu>
  <edu id="e3">are thick</edu>
  <edu id="e4">&amp; old.</edu>
  <edu id="e5">Thanks.</edu>
  <edu id="e6" implicit="true">Open one.</edu>
  <joint id="j1"/>
  <adu id="a4" type="pro"/>
  <adu id="a1" type="opp"/>
  <adu id="a2" type="pro"/>
  <adu id="a3" type="pro"/>
  <edge id="s1" src="e1" trg="a1" type="seg"/>
  <edge id="s2" src="e2" trg="j1" type="seg"/>
  <edge id="s3" src="e3" trg="j1" type="seg"/>
  <edge id="s4" src="j1" trg="a2" type="seg"/>
  <edge id="s5" src="e4" trg="a3" type="seg"/>
  <edge id="s6" src="e6" trg="a4" type="seg"/>
  <edge id="c3" src="a3" trg="c2" type="add"/>
  <edge id="c1" src="a1" trg="a4" type="reb"/>
  <edge id="c2" src="a2" trg="c1" type="und"/>
</arggraph>
"""
WORDS = ["Cafés are loud,", "but the walls are thick", "& old.", "Open one."]


def read(folder, xml):
    (folder / "g.xml").write_bytes(xml if isinstance(xml, bytes) else xml.encode())
    (document,) = read_arggraph(folder / "g.xml")
    return document


def test_joints_implicit_claims_and_links_to_edges(tmp_path):
    document = read(tmp_path, XML)
    assert document.text == "Cafés are loud, but the walls are thick & old. Thanks."
    assert [component.text for component in document.components] == WORDS
    assert document.components[3].implicit == "Open one."
    assert document.links == [
        Link(2, 0, "add", id="c3", target_link=2),
        Link(0, 3, "reb", id="c1"),
        Link(1, 0, "und", id="c2", target_link=1),
    ]
    assert (document.id, document.attributes) == ("g", {"stance": "pro"})


def test_a_restated_claim_is_discontinuous(tmp_path):
    xml = XML.replace("</arggraph>", '<edge id="s7" src="e5" trg="a1" type="seg"/></arggraph>')
    assert read(tmp_path, xml).components[0].text == "Cafés are loud, Thanks."


def test_the_text_file_gives_the_text(tmp_path):
    text = "Title\n\nCafés are loud,\nbut the\nwalls are thick & old. Thanks.\n"
    (tmp_path / "g.txt").write_bytes(text.encode())
    document = read(tmp_path, XML)
    assert (document.text, document.components[1].text) == (text, "but the\nwalls are thick")
    (tmp_path / "g.txt").write_bytes(text.replace("thick", "thin").encode())
    with pytest.warns(UserWarning, match="lacks the unit e3"):
        assert [component.text for component in read(tmp_path, XML).components] == WORDS


@pytest.mark.parametrize(
    "saved",
    [
        XML.encode("utf-16"),
        XML.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        ("\n\n" + XML).replace("\n", "\r\n").encode("utf-8-sig"),
        XML.replace("<arggraph", '<!DOCTYPE arggraph SYSTEM "arggraph.dtd"><arggraph').encode(),
        XML.replace(">are thick<", ">\n    are thick\n  <").encode(),
    ],
    ids=["utf-16", "latin-1", "windows", "doctype", "indented"],
)
def test_other_ways_to_save_the_same_file(tmp_path, saved):
    assert read(tmp_path, saved) == read(tmp_path, XML)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<arggraph", '<!DOCTYPE a [<!ENTITY x "y">]><arggraph', "line 2: .*never expanded"),
        ("<arggraph", '<!DOCTYPE a [<!ENTITY x SYSTEM "g.txt">]><arggraph', "never expanded"),
        ("&amp;", "&", "line 6: not well-formed"),
        ("arggraph", "graph", "line 2: expected <arggraph>"),
        ('id="a3" type="pro"', 'id="a3"', "line 13: <adu> has no 'type'"),
        ('id="a3"', 'id="a2"', "line 13: the id 'a2' is used twice"),
        ('trg="c1"', 'trg="c9"', "line 22: .*'c9', which is not defined"),
        ('trg="c1"', 'trg="c3"', "in a circle"),
        ('src="e4"', 'src="e9"', "line 18: a 'seg' edge"),
        ("Thanks.", "<b>" * 60 + "</b>" * 60, "line 7: .*nested deeper"),
        ("UTF-8", "rot13", "unknown encoding"),
    ],
)
def test_errors_name_file_and_line(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=rf"g\.xml.*{message}"):
        read(tmp_path, XML.replace(old, new))


def test_round_trip(tmp_path):
    xml = XML.replace("</arggraph>", "<note>mine</note></arggraph>")
    document = read(tmp_path, xml)
    write_arggraph([document], tmp_path / "same")
    assert (tmp_path / "same/g.xml").read_bytes() == xml.encode()
    write_arggraph([replace(document)], tmp_path / "anew")
    assert read_arggraph(tmp_path / "anew") == [document]
    tags = [element.tag for element in ElementTree.parse(tmp_path / "anew/g.xml").getroot()]
    assert tags == ["edu"] * 6 + ["joint"] + ["adu"] * 4 + ["edge"] * 9 + ["note"]


def test_an_implicit_unit_that_moves_is_reported(tmp_path):
    with pytest.warns(UserWarning, match="exact offsets"):
        write_arggraph([Document("a  b", [Component(2, 2, "pro", implicit="c")])], tmp_path)


@pytest.mark.parametrize("label", ["rephrase", "preference", "parts_of_same"])
def test_a_link_that_is_written_as_support_but_is_none_is_reported(tmp_path, label):
    parts = [Component(0, 1, "pro"), Component(2, 3, "pro")]
    with pytest.warns(UserWarning, match=f"{label}.* written as support"):
        write_arggraph([Document("a b", parts, [Link(1, 0, label)])], tmp_path)


def test_an_empty_component_is_reported(tmp_path):
    with pytest.warns(UserWarning, match="empty components"):
        write_arggraph([Document("", [Component(0, 0, "pro")])], tmp_path)


def test_a_control_character_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"document 'd' as arggraph XML: .*U\+0007"):
        write_arggraph([Document("a\ab", [Component(0, 3, "pro")], id="d")], tmp_path)


def test_other_labels_are_written_as_the_dtd_allows(tmp_path):
    parts = [Component(2 * i, 2 * i + 1, "P", id=f"u{i}") for i in range(5)]
    parts[0] = replace(parts[0], label="Claim?>", attributes={"role of it": "main"})
    links = [Link(1, 0, "supports"), Link(2, 0, "supports", target_link=0)]
    links += [Link(3, 1, "attacks", target_link=0), Link(4, 3, "attacks")]
    links = [replace(link, id=f"k{k}") for k, link in enumerate(links)]
    about = {"stance": "pro", "topic": "a b"}
    document = Document("a b c d e", parts, links, id="1", attributes=about)
    write_arggraph([document], tmp_path)
    root = ElementTree.parse(tmp_path / "1.xml").getroot()
    assert root.attrib == {"id": "graph1", "stance": "pro"}
    sides = ["pro", "pro", "pro", "opp", "pro"]
    assert [list(adu.attrib.values())[1:] for adu in root.iter("adu")] == [[s] for s in sides]
    assert [(edge.get("type"), edge.get("trg")) for edge in root.iter("edge")][5:] == [
        *[("sup", "u0"), ("add", "k0"), ("und", "k0"), ("reb", "u3")]
    ]
    assert read_arggraph(tmp_path) == [document]
    edited = (tmp_path / "1.xml").read_text().replace('type="reb"', 'type="exa"')
    assert read(tmp_path, edited).links[3].label == "exa"
