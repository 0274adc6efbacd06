"""Reading and reviewing a summary's page in Chromium."""

import csv
import re

import numpy as np
import pandas as pd
import pytest

from skarg.discussions import Summary, summarize
from skarg.plotting import write_summary

EVERY_LINK = r"""() => {
  const seen = { numbers: 0, quotes: 0, wrong: [] };
  for (const link of document.querySelectorAll('a[href*="set="]')) {
    link.click();
    const quote = link.closest("blockquote");
    const number = link.textContent.match(/^(?:sent )?(\d+)(?!\d*%)/);
    const marked = document.querySelector("#found mark") ?? document.querySelector(".words");
    const size = document.querySelectorAll("#found > li").length;
    if (quote || number) seen[quote ? "quotes" : "numbers"]++;
    if (quote && marked.textContent !== quote.firstChild.textContent) seen.wrong.push(link.href);
    if (number && size !== +number[1]) seen.wrong.push(link.outerHTML);
  }
  return seen;
}"""
AIR = "Cleaner air helps children."
JOBS = "New jobs would come here."


@pytest.fixture
def show(tab, tmp_path):
    def open_page(summary, **options):
        write_summary(summary, tmp_path / "page.html", **options)
        tab.goto("about:blank")
        tab.goto((tmp_path / "page.html").as_uri())

    return open_page


@pytest.fixture
def download(tab, tmp_path):
    def save(press=lambda: tab.click("#download")):
        with tab.expect_download() as started:
            press()
        started.value.save_as(tmp_path / started.value.suggested_filename)
        return tmp_path / "review.csv"

    return save


def listed(tab):
    return tab.locator("#found .id bdi").all_text_contents()


def check_every_link(tab, more_than):
    seen = tab.evaluate(EVERY_LINK)
    assert min(seen["numbers"], seen["quotes"]) > more_than
    assert seen["wrong"] == []


def search(tab, words):
    tab.fill("[name=search]", words)
    return listed(tab)


def filter_three_ways(tab):
    tab.get_by_text("Search the comments").click()
    tab.keyboard.type("cost")
    tab.select_option("[name=stance]", "against")
    tab.select_option("[name=by0]", label="South")


def edit(tab, id):
    card = tab.locator("#found > li").filter(has=tab.locator(f'.id bdi:text-is("{id}")'))
    card.get_by_role("button", name="Change", exact=True).click()
    return card


def rename(tab, number, name=None, join=None):
    article = tab.locator(f"#q0r{number}")
    article.get_by_text("Rename or join").click()
    if join:
        article.get_by_label("Join with").select_option(label=join)
    else:
        article.get_by_label("Name").fill(name)
    article.get_by_role("button", name="Save").click()


def givers(summary):
    stated = summary.quotes[summary.quotes["role"] == "reason"]
    ids = summary.comments["id"]
    found = enumerate(summary.reasons["reason"])
    return {name: set(ids[stated["comment"][stated["reason"] == n]]) for n, name in found}


def test_every_number_and_quote_leads_to_its_comments_on_a_phone(summary, show, tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    show(summary)
    assert listed(tab) == [*"abcdfhjklmn", "=1+1", "e", "g"]
    check_every_link(tab, more_than=10)
    assert tab.title() == "Summary: Build a tram"
    assert tab.locator("img").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_search_survives_going_back_a_reload_and_a_copy_of_the_address(summary, show, tab):
    def state():
        fields = [tab.input_value(f"[name={name}]") for name in ("search", "stance", "by0")]
        return listed(tab), fields

    show(summary)
    filter_three_ways(tab)
    expected = (["d", "e", "g"], ["cost", "against", "2"])
    assert state() == expected
    for link in ("sent 3 times", "Reason 1 against"):
        tab.locator("#found").get_by_text(link).first.click()
        assert state()[1] == ["", "", ""]
        tab.go_back()
        assert state() == expected
    tab.reload()
    assert state() == expected
    address = tab.url
    tab.goto("about:blank")
    tab.goto(address)
    assert state() == expected
    tab.goto(address.partition("#")[0] + "#q=length&set=map&row=-1&stance=x&by0=99")
    assert len(listed(tab)) == 14


def test_back_returns_to_the_quote_and_gives_it_the_focus(summary, show, tab):
    tab.set_viewport_size({"width": 800, "height": 300})
    show(summary)
    tab.locator("nav").get_by_text("Reasons for").click()
    quote = tab.locator("article.for cite a").last
    quote.scroll_into_view_if_needed()
    place = quote.bounding_box()
    quote.click()
    assert len(listed(tab)) == 1
    tab.go_back()
    tab.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert quote.evaluate("(link) => link === document.activeElement")
    assert quote.bounding_box() == place


def test_the_groups_add_up_to_the_headline(summary, show, tab):
    show(summary)
    table = tab.locator("section", has=tab.locator("h2", has_text="By District"))
    cells = table.locator("tbody td:nth-of-type(2)").all_inner_texts()
    assert sum(int(cell.split()[0]) for cell in cells) == 5
    assert "5 comments" in tab.inner_text(".shares .for")


def test_a_printed_search_is_headed_by_its_words_and_filters(summary, show, tab):
    show(summary)
    filter_three_ways(tab)
    tab.emulate_media(media="print")
    assert tab.locator("#title").is_visible()
    assert tab.inner_text("#title") == "Comments · with “cost” · Against · District: South"


@pytest.mark.parametrize(("n_wards", "end"), [(8, ""), (20, " · and 8 others 8")])
def test_no_group_that_gives_a_reason_is_left_out_silently(stand_ins, show, tab, n_wards, end):
    texts = [f"The air is fine in street {n}." for n in range(n_wards)]
    wards = [f"W{n}" for n in range(n_wards)]
    show(summarize(pd.DataFrame({"text": texts, "ward": wards}), "Trams", by="ward"))
    assert sum(map(int, tab.locator(".groups a").all_inner_texts())) == n_wards
    assert re.search(rf"W\d+ 1{end}$", tab.inner_text(".groups"))


def test_ids_quoted_phrases_and_words_in_long_letters_are_found_and_marked(stand_ins, show, tab):
    filler = "This goes on and on. " * 100
    texts = ["A fine plan.", "😀 The Café’s new\nroof is awful.", f"{filler}Otters! {filler}"]
    show(summarize(pd.DataFrame({"id": [53, 153, 7], "text": texts}), "Trams"))
    for words, id, marked in [
        ("53", "53", "53"),
        ("comment 53", "53", "53"),
        ("“cafe's new roof”", "153", "Café’s new\nroof"),
        ("OTTERS", "7", "Otters"),
    ]:
        assert search(tab, words) == [id]
        assert tab.locator("#found mark").all_text_contents() == [marked]
    assert len(tab.text_content(".words")) < 400
    tab.get_by_text("Show all of it").click()
    assert tab.text_content(".words") == texts[2]
    assert search(tab, "“roof new”") == []


@pytest.mark.parametrize("text", ["שלום, the air is fine.", "The \u2069\u202eair is fine."])
def test_an_english_comment_runs_from_left_to_right(stand_ins, show, tab, text):
    edges = """(element) => {
      const words = [...element.querySelectorAll("*"), element].flatMap((e) => [...e.childNodes])
        .find((node) => node.data?.includes("fine"));
      const range = document.createRange();
      return ["air", "fine", "."].map((word) => {
        range.setStart(words, words.data.indexOf(word));
        range.setEnd(words, words.data.indexOf(word) + word.length);
        return range.getBoundingClientRect().left;
      });
    }"""
    show(summarize([text], "Trams"))
    for query in ("blockquote", ".words"):
        lefts = tab.locator(query).first.evaluate(edges)
        assert lefts == sorted(lefts)
    assert tab.locator("cite").first.bounding_box()["x"] > lefts[-1] - 1


def test_changes_survive_a_reload_and_come_back_as_corrections(
    summary, comments, show, tab, download
):
    show(summary)
    edit(tab, "=1+1").get_by_label("Side").select_option("against")
    card = edit(tab, "a")
    card.get_by_label(AIR).uncheck()
    edit(tab, "k").get_by_label(JOBS).check()
    card = edit(tab, "h")
    card.get_by_label("Side").select_option("for")
    card.get_by_text("Undo my changes").click()
    rename(tab, 0, '=Air, "clean" | naïve')
    tab.reload()
    assert tab.inner_text("#changes") == "3 responses marked, 1 heading changed."
    assert tab.inner_text("#q0r0 h3") == '=Air, "clean" | naïve'
    file = download()
    with file.open(encoding="utf-8-sig", newline="") as lines:
        assert not any(cell.startswith("=") for row in csv.reader(lines) for cell in row)
    again = summarize(comments, "Build a tram", corrections=file)
    found = again.comments.set_index("id")
    assert found["stance"][found["set_by"] == "person"].to_dict() == {"=1+1": "against"}
    assert found.index[found["reasons_set"]].tolist() == ["a", "k"]
    assert "a" not in givers(again)['=Air, "clean" | naïve']
    assert {"a", "k"} <= givers(again)[JOBS]

    # The next page starts afresh, and its file holds the first one's work too.
    show(again)
    assert tab.locator("#work").is_hidden()
    edit(tab, "h").get_by_label("=Air").check()
    third = summarize(comments, "Build a tram", corrections=download())
    assert third.comments["stance"].tolist() == again.comments["stance"].tolist()
    assert set(givers(third)) == set(givers(again))
    assert "h" in givers(third)['=Air, "clean" | naïve']


def test_joined_reasons_come_back_as_their_union(summary, comments, show, tab, download):
    show(summary)
    rename(tab, 1, join=AIR)
    rename(tab, 0, "Benefits")
    before = givers(summary)
    expected = before | {"Benefits": before[AIR] | before[JOBS]}
    del expected[AIR], expected[JOBS]
    assert givers(summarize(comments, "Build a tram", corrections=download())) == expected
    tab.once("dialog", lambda dialog: dialog.accept())
    tab.click("#discard")
    assert AIR in tab.inner_text("#q0r0 h3")


def test_masked_and_repeated_ids_and_masked_reasons_find_their_way_back(
    stand_ins, show, tab, download
):
    texts = ["The air is fine.", "Fine air for all.", "Awful noise."]
    table = pd.DataFrame({"id": ["ada@example.org", "x", "x"], "text": texts})
    reasons = {"The air at 14 Sample Close": "for", "2020": "against"}
    show(summarize(table, "Trams", reasons=reasons))
    edit(tab, "row 1").get_by_label("Side").select_option("neither")
    tab.locator("#found > li").last.get_by_text("Change").click()
    tab.locator("#found > li").last.get_by_label("2020").check()
    tab.locator("#found > li").first.get_by_label("[address]").uncheck()
    tab.locator("#found > li").first.get_by_label("[address]").check()
    rename(tab, 0, "Air")
    file = download()
    assert not re.search("example|Sample", file.read_text("utf-8"))
    again = summarize(table, "Trams", reasons=reasons, corrections=file)
    assert again.to_frame()[["stance", "reasons"]].to_numpy().tolist() == [
        ["neither", "Air"],
        ["for", "Air"],
        ["against", "2020"],
    ]
    with pytest.raises(ValueError, match="'row 1', but its text has another length"):
        summarize(table[::-1], "Trams", reasons=reasons, corrections=file)


def test_a_review_lands_on_no_other_row_and_no_other_topic(stand_ins, show, tab, download):
    texts = ["The air is fine.", "Awful noise.", "Awful, and slow as well."]
    show(summarize(texts, "Trams"))
    edit(tab, "2").get_by_label("Side").select_option("for")
    file = download()
    assert summarize(texts, "Trams", corrections=file).counts["for"] == 2
    with pytest.raises(ValueError, match="'2', but its text has another length"):
        summarize(texts[1:], "Trams", corrections=file)
    with pytest.warns(UserWarning, match="No line in .* has the question 'No trams'"):
        assert summarize(texts, "No trams", corrections=file).counts["for"] == 1


def start_sample(tab, size, with_reasons=False):
    tab.locator("[data-sample]").last.press("Enter")
    tab.keyboard.type(str(size))
    if with_reasons:
        tab.keyboard.press("Tab")
        tab.keyboard.press("Space")
    tab.keyboard.press("Enter")


def test_a_sample_is_checked_by_keyboard_without_the_models_answer(
    summary, comments, show, tab, download
):
    sample = summary.to_check(6)
    show(summary, mask=False)
    edit(tab, "a").get_by_label(AIR).uncheck()
    start_sample(tab, 6)
    for place, text in enumerate(sample["text"][:3]):
        assert tab.text_content("#sample-step > .words") == text
        assert tab.locator("#sample [aria-pressed=true], #sample-step :checked").count() == 0
        assert tab.inner_text("#sample [role=status]") == f"{place + 1} of 6"
        tab.keyboard.press("f")
    tab.keyboard.press("Backspace")
    tab.keyboard.press("a")
    tab.keyboard.press("Escape")
    tab.reload()
    start_sample(tab, 6)
    tab.keyboard.type("nnn")
    file = download(lambda: tab.keyboard.press("Enter"))
    with pytest.warns(UserWarning, match="The cost is awful.* is left out"):
        again = summarize(comments, "Build a tram", corrections=file)
    assert again.check.size == 6
    expected = ["for", "for", "against", "neither", "neither", "neither"]
    assert again.comments["stance"][sample.index].tolist() == expected
    # Nobody looked at the sample's reasons.
    assert again.comments["id"][again.comments["reasons_set"]].tolist() == ["a"]
    assert "estimate" not in again.reasons


def test_a_sample_can_have_its_reasons_checked_too(summary, comments, show, tab, download):
    show(summary)
    start_sample(tab, 5, with_reasons=True)
    tab.keyboard.press("Enter")
    assert "choose a side first" in tab.inner_text("#sample [role=status]")
    tab.keyboard.type("f12\n" + "n\n" * 4)
    file = download(lambda: tab.keyboard.press("Enter"))
    with pytest.warns(UserWarning, match="The cost is awful.* is left out"):
        again = summarize(comments, "Build a tram", corrections=file)
    given = again.to_frame()["reasons"].iloc[summary.to_check(5).index]
    assert [set(each.split(" | ")) for each in given] == [{AIR, JOBS}, *[{""}] * 4]
    assert "estimate" in again.reasons


def test_review_works_where_storage_is_refused(summary, show, tab, download):
    refusal = "Object.defineProperty(window, 'localStorage', { get() { throw new Error(); } })"
    tab.add_init_script(refusal)
    show(summary)
    edit(tab, "k").get_by_label("Side").select_option("for")
    assert tab.locator("#unsaved").is_visible()
    assert '"k","for"' in download().read_text("utf-8")


@pytest.fixture
def themes():
    texts = ["Fix lamps. More buses.", "Night buses, but only if cheap.", "More buses.", "Hm.", ""]
    comments = pd.DataFrame({"id": list("vwxyz"), "text": texts, "original": range(5)})
    stances = ["neither"] * 4 + ["empty"]
    comments = comments.assign(stance=stances, suggested=stances, set_by="model", reasons_set=False)
    comments = comments.assign(p_for=np.nan, p_neither=1.0, parent=-1, relation=None)
    comments["kind"] = ["suggestion", "conditional", "", "", ""]
    reasons = pd.DataFrame({"reason": ["Buses", "Lamps", "At night"], "stance": "neither"})
    reasons = reasons.assign(theme_of=["", "", "Buses"], quote=["More buses", "", "Night buses"])
    places = [(0, 0, 11, 22), (0, 1, 0, 11), (0, 2, 0, 11), (1, 0, 0, 10), (2, 1, 0, 11)]
    quotes = pd.DataFrame(places, columns=["reason", "comment", "start", "end"])
    return Summary(
        "What would help?",
        pd.DataFrame({"ward": list("AABBB")}),
        comments,
        reasons,
        quotes.assign(role="reason", score=0.9),
        by=("ward",),
        is_open=True,
        closed=pd.Series({"Daily": 3, "Never": 1}, name="How often do you ride?"),
    )


def test_an_open_question_has_answers_and_themes_and_no_sides(themes, show, tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    show(themes)
    words = " ".join(tab.inner_text("main").split())
    assert not re.search(r"(?i)\b(comments?|reasons?|sides?|stance|majority)\b", words)
    assert "Buses 3 (75%) At night 1 (25%) Lamps 1 (25%) Under no theme: 1 answer." in words
    assert "How often do you ride? Answers Daily 3 (75%) Never 1 (25%)" in words
    assert tab.locator(".children .tag").all_inner_texts() == ["Theme 1.1"]
    check_every_link(tab, more_than=5)
    tab.get_by_text("read all that were found").first.click()
    assert listed(tab) == ["w"]
    assert tab.locator("#found .tag").all_inner_texts() == ["with a condition"]
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_several_questions_share_one_page_and_one_review_file(
    summary, comments, themes, show, tab, download
):
    show([summary, themes])
    assert tab.locator(".questions a").all_inner_texts() == ["Build a tram", "What would help?"]
    check_every_link(tab, more_than=15)
    tab.select_option("#question", label="Build a tram")
    edit(tab, "k").get_by_label("Side").select_option("for")
    tab.get_by_text("Search the answers").click()
    edit(tab, "y").get_by_label("At night").check()
    start_sample(tab, 1)
    tab.keyboard.press("Escape")
    file = download()
    review = pd.read_csv(file)[["question", "comment_id", "stance", "reasons"]]
    assert review.fillna("").to_numpy().tolist() == [
        ["Build a tram", "k", "for", "(not checked)"],
        ["What would help?", "y", "", "Buses | At night"],
    ]
    assert summarize(comments, "Build a tram", corrections=file).counts["for"] == 6


def test_themes_are_checked_and_renamed_on_the_page_and_come_back(show, tab, download):
    texts = [f"{wish} in ward {n}" for wish in ("More buses", "Less litter") for n in range(4)]
    options = {"question": "What would help?", "reasons": ["Buses", "Litter"]}
    first = summarize(texts, **options)
    show(first)
    rename(tab, 1, "Rubbish")
    start_sample(tab, 5)
    tab.keyboard.type("12\n2\n\n\n\n")
    file = download(lambda: tab.keyboard.press("Enter"))
    again = summarize(texts, corrections=file, **options)
    given = again.to_frame()["reasons"].iloc[first.to_check(5).index]
    assert [set(each.split(" | ")) for each in given] == [
        {"Buses", "Rubbish"},
        {"Rubbish"},
        *[{""}] * 3,
    ]
    assert again.check.size == 5
    show(again)
    assert "The estimates for the themes rest on a random sample" in tab.inner_text(".method")
