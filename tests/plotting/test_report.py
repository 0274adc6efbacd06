import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from nltk import Tree

from skarg import Component, Document, Fragment, Link
from skarg.plotting import write_html
from skarg.plotting._outline import outline

MARKUP = "<script>document.title='ran'</script>\"'><img src=x>"
TEXT = f"\n😀 We must act.\r\n{MARKUP} &amp; delay costs."
ODD = Document(
    TEXT,
    [
        Component(3, 15, MARKUP, probability=0.9),
        Component(6, 14, "inner"),
        Component(17, len(TEXT), "premise", spans=[(17, 17 + len(MARKUP)), (70, len(TEXT))]),
        Component(len(TEXT), len(TEXT), "premise", implicit=MARKUP),
    ],
    [Link(2, 0, MARKUP), Link(1, 0, "supports"), Link(3, 1, "attacks", target_link=1)],
    id=f"</title>{MARKUP}",
    attributes={MARKUP: MARKUP},
)
FRAGMENTS = [[Fragment((0,), Tree("VP", [MARKUP]), 0.5, span=(3, 11), text=MARKUP)], [], [], []]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.inside = [], "", False
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.inside |= ("class", "text") in attributes

    def handle_endtag(self, tag):
        self.inside &= tag != "div"

    def handle_data(self, data):
        self.text += data * self.inside


def test_users_text_stays_text_and_nothing_is_fetched(tmp_path):
    write_html(ODD, tmp_path / "map.html", [FRAGMENTS])
    page = Page(tmp_path / "map.html")
    names = [tag for tag, _ in page.tags]
    assert page.text == TEXT
    assert (names.count("script"), names.count("img"), names.count("button")) == (1, 0, 3)
    assert not any({"src", "href"} & set(attributes) for _, attributes in page.tags)
    assert "We <u>must act</u>." in (tmp_path / "map.html").read_text("utf-8")


def test_the_outline_holds_each_component_and_link_once():
    rng = np.random.default_rng(0)
    chain = [(i, i + 1) for i in range(1999)]
    for size, pairs in [(2000, chain), *((9, rng.integers(9, size=(n, 2))) for n in range(40))]:
        links = [Link(a, b, str(k)) for k, (a, b) in enumerate(pairs)]
        document = Document("x" * size, [Component(i, i + 1, "c") for i in range(size)], links)
        entries, alone = outline(document)
        assert sorted([each.component for each in entries] + alone) == list(range(size))
        shown = [link for each in entries for link in [each.link, *each.others] if link]
        assert sorted(shown, key=lambda link: int(link.label)) == links
        above = {}
        for each in entries:
            above[each.depth] = each.component
            assert each.link is None or each.link.target == above[each.depth - 1]


def test_empty_and_broken_texts(tmp_path):
    write_html([Document(""), Document("half \ud83d")], tmp_path / "map.html")
    assert Page(tmp_path / "map.html").text == "half \ufffd"
    write_html([], tmp_path / "map.html")


@pytest.mark.parametrize("fragments", [[], [FRAGMENTS[:1]], [[FRAGMENTS[0][0]] * 4]])
def test_fragments_must_fit_the_documents(fragments, tmp_path):
    with pytest.raises(ValueError, match="fragments"):
        write_html([ODD], tmp_path / "map.html", fragments)


@pytest.mark.slow
def test_it_needs_neither_matplotlib_nor_torch(tmp_path):
    script = (
        "import sys; sys.modules.update(matplotlib=None); import skarg;"
        "skarg.plotting.write_html(skarg.Document('a'), sys.argv[1]); print('torch' in sys.modules)"
    )
    command = [sys.executable, "-c", script, tmp_path / "map.html"]
    assert subprocess.check_output(command, text=True).strip() == "False"


DRIVER = """() => {
  const page = document, seen = {}, one = (query) => page.querySelector(query);
  const chosen = (id) => [...page.querySelectorAll(`#${id} .chosen`)].map((e) => e.dataset.c);
  const inView = (query) => {
    const part = one(query).getBoundingClientRect();
    const pane = one(query).closest(".text, .map").getBoundingClientRect();
    return part.top >= pane.top && part.bottom <= pane.bottom;
  };
  seen.title = page.title;
  seen.text = one(".text").textContent;
  seen.closed = one(".reasons").offsetHeight;
  one("mark").click();
  seen.byText = chosen("d0");
  seen.open = one(".reasons").offsetHeight > 0;
  one('.card[data-c="2"] p').click();
  seen.byCard = chosen("d0");
  one('[data-to="1"]').click();
  seen.byLink = chosen("d0");
  one("#d1").scrollIntoView();
  seen.before = inView('#d1 .card[data-c="79"]');
  one('#d1 mark[data-c="79"]').dispatchEvent(
    new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  seen.after = inView('#d1 .card[data-c="79"]');
  seen.wide = page.documentElement.scrollWidth > 1200;
  seen.fetched = performance.getEntriesByType("resource").length;
  return seen;
}"""


def test_in_a_browser(tmp_path, tab):
    crowded = Document(
        "x" * 8000,
        [Component(100 * i, 100 * i + 99, "claim") for i in range(80)],
        [Link(i, i - 1, "supports") for i in range(1, 80)],
    )
    write_html([ODD, crowded], tmp_path / "map.html", [FRAGMENTS, [[]] * 80])
    tab.set_viewport_size({"width": 1200, "height": 700})
    tab.goto((tmp_path / "map.html").as_uri())
    assert tab.evaluate(DRIVER) == {
        "title": "Argument maps: 2 documents",
        "text": TEXT,
        "closed": 0,
        "byText": ["0", "1 0", "0", "0"],
        "open": True,
        "byCard": ["2", "2", "2"],
        "byLink": ["1 0", "1"],
        "before": False,
        "after": True,
        "wide": False,
        "fetched": 0,
    }


def test_an_unlikely_link_is_fainter(tmp_path, tab):
    components = [Component(i, i + 1, "claim") for i in range(4)]
    links = [Link(i, 0, "supports", probability=p) for i, p in enumerate([0.29, 0.98, None], 1)]
    write_html(Document("abcd", components, links), tmp_path / "map.html")
    tab.goto((tmp_path / "map.html").as_uri())
    for query, part in [(".relation", None), (".tree ul li", "::after")]:
        script = "(all, part) => all.map((each) => +getComputedStyle(each, part).opacity)"
        unlikely, likely, annotated = tab.locator(query).evaluate_all(script, part)
        assert unlikely + 0.25 < likely < annotated == 1


def test_a_text_runs_in_the_direction_of_most_of_its_letters(tmp_path, tab):
    texts = ["שלום, we must act now.", "OK, עלינו לפעול עכשיו"]
    documents = [Document(text, [Component(0, len(text), "claim")]) for text in texts]
    write_html(documents, tmp_path / "map.html")
    tab.goto((tmp_path / "map.html").as_uri())
    script = "(all) => all.map((each) => getComputedStyle(each).direction)"
    assert tab.locator(".text, .card p").evaluate_all(script) == ["ltr", "ltr", "rtl", "rtl"]


def test_a_joint_premise_reads_otherwise_than_an_undercut(tmp_path, tab):
    links = [Link(1, 0, "attacks"), Link(2, 0, "attacks", target_link=0)]
    links.append(Link(3, 1, "attacks", target_link=0))
    components = [Component(i, i + 1, "claim") for i in range(4)]
    write_html(Document("abcd", components, links), tmp_path / "map.html")
    tab.goto((tmp_path / "map.html").as_uri())
    shown = tab.locator(".relation").all_inner_texts()
    assert shown == ["attacks #1", "attacks the link #2 → #1", "attacks #1 with #2"]


LETTER = "So we must act. Hello there. It pays off. Some doubt it."
GOLD = Document(
    LETTER,
    [Component(3, 14, "claim"), Component(29, 40, "premise"), Component(42, 55, "premise")],
    [Link(1, 0, "supports"), Link(2, 0, "attacks")],
)
FOUND = Document(
    LETTER,
    [Component(0, 14, "claim"), Component(16, 27, "premise"), Component(29, 40, MARKUP)],
    [Link(1, 0, "supports"), Link(2, 0, MARKUP)],
)


def test_gold_beside_predicted(tmp_path, tab):
    write_html([FOUND, ODD], tmp_path / "map.html", [[[]] * 3, FRAGMENTS], gold=[GOLD, ODD])
    tab.goto((tmp_path / "map.html").as_uri())
    assert tab.locator(".text").all_text_contents() == [LETTER, LETTER, TEXT, TEXT]
    assert tab.locator("img, #d1 .flag, #d1 .differs").count() == 0
    assert tab.locator("#d0 .tally").all_inner_texts() == [
        "Components: 1 right, 1 wrong label, 1 missed, 1 spurious",
        "Links: 0 right, 1 wrong label, 1 missed, 1 spurious",
    ]
    assert tab.locator("#d0 .differs").all_text_contents() == [
        "Some doubt it",
        "So ",
        "Hello there",
    ]
    script = """(cards) => cards.map((card) =>
      [...card.querySelectorAll(".number, .flag")].map((each) => each.textContent))"""
    assert tab.locator("#d0 .card").evaluate_all(script) == [
        ["1", "other span"],
        ["3", f"predicted: {MARKUP}", f"predicted: {MARKUP}"],
        ["4", "missed", "missed"],
        ["1", "other span"],
        ["2", "spurious", "spurious"],
        ["3", "gold: premise", "gold: supports"],
    ]
    left, right = (each.bounding_box() for each in tab.locator("#d0 .text").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]
    tab.locator("#d0 .card p").last.click()
    chosen = tab.locator("#d0 mark.chosen, #d0 .chosen p")
    assert chosen.all_text_contents() == ["It pays off"] * 4


def test_the_two_texts_scroll_together(tmp_path, tab):
    long = Document("line\n" * 200, [Component(5 * i, 5 * i + 4, "claim") for i in range(200)])
    write_html(long.filter(components=lambda part: False), tmp_path / "map.html", gold=long)
    tab.goto((tmp_path / "map.html").as_uri())
    tab.locator(".card").last.click()
    tops = "[...document.querySelectorAll('.text')].map((text) => text.scrollTop)"
    tab.wait_for_function(f"() => {tops}.every((top) => top > 4000)")
    tab.locator(".text").last.evaluate("(text) => { text.scrollTop = 0; }")
    tab.wait_for_function(f"() => {tops}.every((top) => top === 0)")


def test_gold_must_fit_the_documents(tmp_path):
    path = tmp_path / "map.html"
    with pytest.raises(ValueError, match="gold has 2 documents, but documents has 1"):
        write_html(FOUND, path, gold=[GOLD, GOLD])
    with pytest.raises(ValueError, match="another text in documents than in gold"):
        write_html(FOUND, path, gold=ODD)
    untouched = Document(LETTER, attributes={"annotated": False})
    with pytest.warns(UserWarning, match="Left out 1 text of gold"):
        write_html([FOUND, ODD], path, [[[]] * 3, FRAGMENTS], gold=[untouched, ODD])
    assert Page(path).text == TEXT * 2


def test_a_full_stop_makes_no_other_span(tmp_path):
    def flags(end):
        text = "We should act now."
        gold, found = (Document(text, [Component(0, each, "claim")]) for each in (18, end))
        write_html([found], tmp_path / "page.html", gold=[gold])
        return (tmp_path / "page.html").read_text("utf-8").count(">other span<")

    assert flags(13) - flags(17) == 2
    assert flags(17) == flags(18)
