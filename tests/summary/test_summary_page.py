import json
import random
import re

import pandas as pd
import pytest

import skarg
from skarg.cli import main
from skarg.discussions import summarize
from skarg.plotting import write_summary
from skarg.plotting._masking import Masks


def data_of(page):
    return json.loads(re.search('id="data"[^>]*>(.*?)</script>', page)[1])


def page_of(summary, tmp_path, **options):
    write_summary(summary, tmp_path / "page.html", **options)
    return (tmp_path / "page.html").read_text("utf-8")


def test_users_text_stays_text_and_other_columns_stay_out(summary, tmp_path):
    page = page_of(summary, tmp_path, mask=False)
    assert (page.count("<script"), page.count("</script")) == (2, 2)
    assert not re.search(r"<img|a@b\.c|<th[^>]*><b>", page)
    (data,) = data_of(page)
    assert data["text"] == summary.table["Text"].tolist()
    assert data["by"][0]["values"] == ["<b>", "North", "South", "(blank)"]
    words = re.sub("<[^>]*>", "", page)
    words = " ".join(words.split())
    assert "Set aside: 1 off the topic, 1 empty or with no answer." in words
    assert "For 5 0 (0%) 5 (50%) Against 7 3 (43%) 4 (40%)" in words


def words_of(summary, tmp_path, **options):
    page = re.search("(?s)</nav>(.*)</main>", page_of(summary, tmp_path, **options))[1]
    return " ".join(re.sub("<[^>]*>", "", page).split())


@pytest.mark.parametrize(
    ("n_for", "verdict"),
    [
        (22, "These figures do not show a majority"),
        (38, "Most comments are for."),
        (2, "Most comments are against."),
    ],
)
def test_the_page_leads_with_a_range_and_names_a_majority_only_if_that_does(
    stand_ins, tmp_path, n_for, verdict
):
    texts = [f"{'Fine' if n < n_for else 'Awful'} in ward {n}." for n in range(40)]
    words = words_of(summarize(texts, "Trams"), tmp_path)
    assert re.match(rf"Where people stand {verdict}[^%]* \d+% to \d+% For", words)
    assert "nobody has checked a random sample" in words


def test_a_checked_sample_gives_the_share_its_interval_and_the_error(stand_ins, tmp_path):
    texts = [f"Fine in ward {n}." for n in range(200)]
    sample = summarize(texts, "Trams").to_check(20).assign(stance=["for"] * 15 + ["against"] * 5)
    words = words_of(summarize(texts, "Trams", corrections=sample), tmp_path)
    assert re.search(r"75% For: between 5\d% and [89]\d%", words)
    assert "random sample of 20, and the computer had 5 of them wrong (25%)" in words
    assert "sample of 20, of which the software had 5 wrong. The shares of the sides are" in words
    assert "The side was set by a person for 20, decided by the software for 180." in words
    assert "No random sample" not in words


def test_the_method_is_true_of_the_run(summary, tmp_path):
    method = words_of(summary, tmp_path, mask=False).partition(" Method ")[2]
    assert method.startswith(
        f"We analysed 15 responses on “Build a tram” with the software skarg, version "
        f"{skarg.__version__}. We set aside 1 as off the topic, 1 as empty or with no answer, and "
        "counted the other 13. 3 of the responses are copies or near copies of 1 text, and"
    )
    assert "No random sample was checked by a person" in method
    assert "masked" not in method


SECRETS = ["Quill", "960001", "example.org", "Sample Close", "OX4", "7AB"]


@pytest.fixture
def private(stand_ins):
    texts = [
        "My name is Ada Quill. 😀 Ring 01632 960001. The air would be fine for all of us.",
        "The air is fine at 14 Sample Close these days. Nobody asked for my opinion on parking.",
        "Awful noise all night.\n\nYours sincerely,\nBen Quill\nLeeds",
        "The noise is awful. Write to ben@example.org about it.",
    ]
    ids = ["ada@example.org", "2", "3", "4"]
    table = pd.DataFrame({"id": ids, "text": texts, "area": ["OX4 7AB", "OX4 9ZZ", "Town", "Town"]})
    reasons = {"The air at 14 Sample Close": "for", "Too much noise": "against"}
    return summarize(table, "Trams", by="area", reasons=reasons)


def test_personal_details_are_masked_everywhere_but_in_the_workbook(private, tmp_path):
    page = page_of(private, tmp_path)
    assert [secret for secret in SECRETS if secret in page] == []
    (data,) = data_of(page)
    assert data["id"] == ["row 1", "2", "3", "4"]
    assert data["by"][0]["values"] == ["[postcode] 1", "[postcode] 2", "Town"]
    passages = set()
    for each in data["sets"]:
        items = [item for item in each["items"] if isinstance(item, list)]
        passages |= {data["text"][row][start:end] for row, start, end in items}
    assert passages == {
        "The air would be fine for all of us.",
        "The air is fine at [address] these days.",
        "Awful noise all night.",
        "The noise is awful.",
    }
    words = words_of(private, tmp_path)
    assert "Masked: 5 personal details in 4 comments. Also masked: 4 ids or labels." in words
    private.write(tmp_path / "all.xlsx")
    kept = pd.read_excel(tmp_path / "all.xlsx", sheet_name=None)
    assert kept["Comments"]["text"].tolist() == private.table["text"].tolist()
    assert kept["By area"]["group"].tolist() == ["OX4 7AB", "OX4 9ZZ", "Town"]


def test_masking_can_be_turned_off(private, tmp_path):
    page = page_of(private, tmp_path, mask=False)
    assert all(secret in page for secret in SECRETS)
    assert "Personal details are not masked." in page


@pytest.mark.parametrize(
    ("options", "expected"),
    [([], [False, True]), (["--no-mask"], [True, True]), (["--quotes-only"], [False, False])],
)
def test_the_command_masks_unless_told_not_to(private, tmp_path, monkeypatch, options, expected):
    monkeypatch.chdir(tmp_path)
    private.table.to_csv("in.csv", index=False)
    assert main(["summarize", "in.csv", "--topic", "Trams", "--out", "page.html", *options]) == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert ["960001" in page, "parking" in page] == expected


def test_a_passage_keeps_its_words_and_never_shows_part_of_a_detail():
    rng = random.Random(0)
    for _ in range(200):
        words = rng.choices(["bus", "😀", "ada@example.org", "OX4 7AB", "late"], k=8)
        masks = Masks([" ; ".join(words)], is_on=True)
        first, last = sorted(rng.sample(range(8), 2))
        start = sum(len(word) + 3 for word in words[:first])
        end = start + len(" ; ".join(words[first : last + 1]))
        cut = 2 * (words[first] == "ada@example.org")
        _, start, end = masks.passage(0, start + cut, end - 2 * (words[last] == "OX4 7AB"))
        expected = " ; ".join(words[first : last + 1]).replace("ada@example.org", "[email]")
        assert masks.texts[0][start:end] == expected.replace("OX4 7AB", "[postcode]")


def test_a_heading_is_masked_as_it_is_in_its_comment():
    masks = Masks(["Trams are fine.\n\nYours sincerely,\nAda Quill"], is_on=True)
    assert masks.excerpt("Ada Quill.", [0]) == "[name]."
    assert masks.excerpt("Trams are fine.", [0]) == "Trams are fine."


def test_with_quotes_only_the_page_holds_nothing_else_of_the_comments(private, tmp_path):
    page = page_of(private, tmp_path, quotes_only=True)
    assert "The air is fine at [address] these days." in page
    unquoted = ["parking", "Write to", "row 1", "comment 2", "application/json", "<button", "#q="]
    assert [words for words in SECRETS + unquoted if words in page] == []


def test_the_groups_add_up_to_the_headline_on_the_page_and_in_the_workbook(summary, tmp_path):
    rows = "&lt;b&gt; 1 1 .* North 4 2 .* South 7 2 .* \\(blank\\) 1 0 "
    assert re.search(rows, words_of(summary, tmp_path))
    summary.write(tmp_path / "all.xlsx")
    sheet = pd.read_excel(tmp_path / "all.xlsx", sheet_name="By District", index_col=0)
    assert sheet["for"].to_dict() == {"<b>": 1, "North": 2, "South": 2, "(blank)": 0}
    assert sheet.sum().tolist() == [13, 5, 7, 1, *summary.reasons["comments"]]


def test_any_column_gets_a_sheet_whose_title_excel_takes(stand_ins, tmp_path):
    names = [f"Q1: Where do you live / work? [{part}]" for part in ("home", "office")]
    table = pd.DataFrame({"text": ["Fine.", "Awful."]} | dict.fromkeys(names, "Town"))
    summarize(table, "Trams", by=names).write(tmp_path / "all.xlsx")
    titles = list(pd.read_excel(tmp_path / "all.xlsx", sheet_name=None))[-2:]
    assert titles == ["By Q1 Where do you live work", "By Q1 Where do you live work_2"]


@pytest.mark.parametrize("given", [[], ["text"], None])
def test_only_summaries_are_taken(given, tmp_path):
    with pytest.raises(TypeError, match="what summarize returns"):
        write_summary(given, tmp_path / "page.html")


def test_the_page_and_the_command_tell_how_each_tick_was_counted(stand_ins, tmp_path, capsys):
    texts = ["Fine air.", "Cleaner air.", "Awful noise.", "Awful cost.", ""]
    table = pd.DataFrame({"text": texts, "box": ["Agree", "agree", "Move it", None, None]})
    given = {"answers": {"move it": "against"}, "reasons": {"The air": "for"}}
    words = words_of(summarize(table, "Trams", stance="box", **given), tmp_path)
    assert "We counted the answer “Agree” as for, “Move it” as against." in words
    assert "closed question for 3, decided by the software for 1." in words
    assert "A computer sorted the rest" in words
    assert "What those for say" in words
    table.to_csv(tmp_path / "in.csv", index=False)
    options = ["--topic", "Trams", "--stance", "box", "--answer", "Move it=against"]
    assert main(["summarize", str(tmp_path / "in.csv"), *options]) == 0
    assert "The answer 'Agree' counts as for." in capsys.readouterr().err


def test_the_other_side_neither_makes_a_reason_nor_is_quoted_for_it(
    stand_ins, tmp_path, monkeypatch
):
    def assess(frame):
        p_for = [0.6 if "yet" in text else 0.1 for text in frame["text"]]
        return pd.DataFrame({"p_for": p_for, "p_neutral": 0.0, "p_off_topic": 0.0})

    monkeypatch.setattr(stand_ins.classifier, "assess", assess)
    against = ["The cost is awful.", "Its cost is too high.", "What an awful cost it has."]
    doubtful = ["It has a cost, yet I want it.", "A cost there is, yet build it."]
    reasons = summarize(against[:1] + doubtful, "Trams").reasons
    assert "against" not in reasons["stance"].tolist()
    summary = summarize(against + doubtful, "Trams")
    assert summary.reasons.query("stance == 'against'")["comments"].tolist() == [5]
    card = re.search('(?s)<article[^>]*class="against.*?</article>', page_of(summary, tmp_path))[0]
    assert (card.count("<blockquote"), card.count("yet")) == (2, 0)
