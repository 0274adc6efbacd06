"""Summaries with themes and no sides, with the bundled encoder."""

import pandas as pd
import pytest

from skarg.cli import main
from skarg.discussions import summarize
from skarg.io import write_table

QUESTION = "What would improve the town?"
WISHES = {
    "Buses": ["More buses", "Buses in the evening", "Cheaper buses", "Buses that run on time"],
    "Litter": ["Less litter", "Pick up the litter", "Litter in the park", "Fines for litter"],
}
OTHERS = ["More buses; less litter", "My aunt plays the oboe.", "N/A", "Don't know"]


@pytest.fixture
def answers():
    texts = [*WISHES["Buses"], *WISHES["Litter"], *OTHERS]
    return pd.DataFrame({"Happy here?": ["Yes", "yes ", "No", None] * 3, "text": texts})


def test_a_codebook_is_counted_with_several_themes_or_none_to_an_answer(answers):
    codebook = pd.DataFrame({"Theme": ["Buses", "B2"], "Description": [None, "Litter and rubbish"]})
    summary = summarize(answers, question=QUESTION, reasons=codebook, stance=0)
    expected = [*["Buses"] * 4, *["B2"] * 4, "Buses | B2", "", "", ""]
    assert summary.to_frame()["reasons"].tolist() == expected
    assert (summary.is_open, summary.counts["neither"], summary.counts["empty"]) == (True, 11, 1)
    assert (summary.closed.name, summary.closed.to_dict()) == ("Happy here?", {"Yes": 6, "No": 3})
    assert set(summary.quotes.query("comment == 8")["quote"]) == {"More buses", "less litter"}


def test_found_themes_come_back_the_same_from_the_workbook_and_in_any_order(answers, tmp_path):
    summary = summarize(answers, question=QUESTION)
    assert len(summary.reasons) >= 2
    summary.write(tmp_path / "out.xlsx")
    again = summarize(answers, question=QUESTION, corrections=tmp_path / "out.xlsx")
    pd.testing.assert_frame_equal(again.reasons, summary.reasons)
    pd.testing.assert_frame_equal(
        summarize(answers[::-1], question=QUESTION).reasons, summary.reasons
    )


def test_a_checked_sample_stays_as_set_and_bounds_each_theme(answers):
    options = {"question": QUESTION, "reasons": list(WISHES)}
    sample = summarize(answers, **options).to_check(11)
    sample["reasons"] = ["Buses" if "aunt" in text else "" for text in sample["text"]]
    summary = summarize(answers, corrections=sample, **options)
    counts = summary.reasons[["comments", "low", "high"]]
    assert counts.to_numpy().tolist() == [[1, 1, 1], [0, 0, 0]]
    assert (summary.check.size, summary.check.wrong) == (11, 10)
    assert summarize(answers, corrections=sample.assign(reasons=""), **options).check is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topic": QUESTION}, "pass it as --question"),
        ({"topic": "Trams", "question": QUESTION}, "Pass either"),
        ({"question": QUESTION, "corrections": [{"comment_id": 1, "stance": "for"}]}, "no sides"),
    ],
)
def test_a_question_has_no_sides(answers, options, message):
    with pytest.raises(ValueError, match=message):
        summarize(answers, **options)


def test_the_command_takes_a_question_and_a_codebook(answers, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_table(answers, "in.csv")
    (tmp_path / "codes.csv").write_text("code\nBuses\nLitter\n")
    line = ["summarize", "in.csv", "--question", QUESTION, "--reasons", "codes.csv"]
    assert main([*line, "--format", "text", "--check", "10"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[2:] == [
        "Without a theme: 2 answers.",
        "",
        "# themes",
        "     5  Buses",
        "     5  Litter",
    ]
    assert "stance" not in pd.read_excel("check-10.xlsx")


def test_none_is_an_answer_to_a_question(answers):
    texts = [*answers["text"], "None", "Nothing.", "absolutely none!", "", "Nothing to add"]
    summary = summarize(texts, question=QUESTION)
    assert summary.counts["empty"] == 3
    given = summary.to_frame()["reasons"]
    assert given.index[given.str.contains("None or nothing")].tolist() == [12, 13, 14]
    coded = summarize(texts, question=QUESTION, reasons=["Buses", "Nothing to improve"])
    assert coded.to_frame()["reasons"][12:15].tolist() == ["Nothing to improve"] * 3
    coded = summarize(texts, question=QUESTION, reasons=["No buses", "No suggestions"])
    assert coded.to_frame()["reasons"][12:15].tolist() == ["No suggestions"] * 3


def test_a_question_takes_no_sides_for_its_closed_answers(answers):
    with pytest.raises(ValueError, match="a question has no sides"):
        summarize(answers, question=QUESTION, stance=0, answers={"Yes": "for"})
