"""What a person sets stays, comes back from our own files, and is never taken from the model."""

import pandas as pd
import pytest
from openpyxl import load_workbook

from skarg.cli import main
from skarg.discussions import format_sample, format_summary, summarize
from skarg.io import write_table

pytestmark = pytest.mark.usefixtures("stand_ins")
AIR = "Cleaner air helps children."
JOBS = "New jobs would come here."


def results(summary):
    return summary.to_frame().set_index("ID")[["stance", "reasons"]].T.to_dict("list")


def edit(path, sheet, **cells_by_id):
    book = load_workbook(path)
    header = [cell.value for cell in book[sheet][1]]
    for row in book[sheet].iter_rows(min_row=2):
        for name, value in cells_by_id.get(row[header.index("comment_id")].value, {}).items():
            row[header.index(name)].value = value
            book[sheet].row_dimensions[row[0].row].hidden = True
    book.save(path)


def test_a_small_table_sets_stances_and_reasons_and_nothing_else(summary, comments):
    table = {
        "Comment ID": ["h", "k", "c", "b", "i"],
        "Stance": ["For ", "Off topic", None, "", "Strongly disagree"],
        "Reasons": [None, None, "none", f"{JOBS.upper()} | Less soot", None],
    }
    after = summarize(comments, "Build a tram", corrections=pd.DataFrame(table))
    assert results(after) == results(summary) | {
        "h": ["for", ""],
        "k": ["off-topic", ""],
        "c": ["for", ""],
        "b": ["for", f"{JOBS} | Less soot"],
        "i": ["against", ""],
    }
    assert after.comments.index[after.comments["set_by"] == "person"].tolist() == [7, 8, 10]
    assert after.check is None


@pytest.mark.parametrize("name", ["out.xlsx", "out.csv", "out.jsonl"])
def test_an_untouched_result_corrects_nothing(summary, comments, tmp_path, name):
    summary.write(tmp_path / name)
    again = summarize(comments, "Build a tram", corrections=tmp_path / name)
    assert (set(again.comments["set_by"]), again.check) == ({"model"}, None)
    assert not again.comments["reasons_set"].any()
    pd.testing.assert_frame_equal(again.to_frame(), summary.to_frame())


def test_an_edited_workbook_counts_under_a_filter_and_through_later_rounds(comments, tmp_path):
    comments = comments.assign(stance="mine")
    summarize(comments, "Trams").write(tmp_path / "1.xlsx")
    edit(tmp_path / "1.xlsx", "Comments", h={"stance_2": "for"}, a={"reasons": None})
    for n in (1, 2):
        summary = summarize(comments, "Trams", corrections=tmp_path / f"{n}.xlsx")
        found = summary.to_frame().set_index("ID")
        assert (found["stance_2"]["h"], found["reasons"]["a"]) == ("for", "")
        assert (summary.comments["set_by"] == "person").sum() == 1
        summary.write(tmp_path / f"{n + 1}.xlsx")


def test_a_letter_follows_its_corrected_wording_but_not_one_edited_copy():
    letter = "A fine plan " + " ".join(f"word{n}" for n in range(40))
    texts = [letter, letter, letter, f"{letter} and more", f"{letter} and less"]
    for id, stances in [(1, ["against"] * 5), (4, ["for", "for", "for", "against", "for"])]:
        summary = summarize(texts, "Trams", corrections=[{"comment_id": id, "stance": "against"}])
        assert summary.comments["stance"].tolist() == stances


def test_a_bare_reply_follows_its_corrected_parent(comments):
    table = {"comment_id": ["d"], "stance": ["for"]}
    with pytest.warns(UserWarning, match="'The cost is awful.' is left out"):
        summary = summarize(comments, "Trams", corrections=table)
    assert results(summary)["l"][0] == "against"


def counts(summary):
    return summary.reasons.set_index("reason")["comments"].to_dict()


def test_a_comment_that_is_moved_to_the_other_side_lends_no_heading(summary, comments):
    table = {"comment_id": ["a"], "stance": ["against"]}
    with pytest.warns(UserWarning, match=f"'{JOBS}' is left out"):
        after = summarize(comments, "Build a tram", corrections=table)
    assert AIR in summary.reasons["reason"].tolist()
    assert AIR not in after.reasons["reason"].tolist()


ON_AIR = [f"Fine air for {who}." for who in ("all", "children", "our town", "the old", "walkers")]


@pytest.mark.parametrize("stance", ["against", "neither"])
def test_a_reason_outlives_the_correction_of_its_heading(stance):
    assert counts(summarize(ON_AIR, "Trams")) == {ON_AIR[0]: 5}
    after = summarize(ON_AIR, "Trams", corrections={"comment_id": [1], "stance": [stance]})
    [(heading, count)] = counts(after).items()
    assert heading in ON_AIR[1:]
    assert count == 4


def test_a_workbook_gets_a_new_heading_in_each_round(tmp_path):
    table = pd.DataFrame({"comment_id": list("abcde"), "text": ON_AIR})
    summary = summarize(table, "Trams")
    moved = []
    for count in (4, 3):
        [heading] = counts(summary)
        moved.append(heading)
        summary.write(tmp_path / "out.xlsx")
        id = table["comment_id"][ON_AIR.index(heading)]
        edit(tmp_path / "out.xlsx", "Comments", **{id: {"stance": "against"}})
        summary = summarize(table, "Trams", corrections=tmp_path / "out.xlsx")
        sided = summary.reasons[summary.reasons["stance"] == "for"]
        assert sided["comments"].tolist() == [count]
        assert sided["reason"].item() not in moved


def test_a_renamed_reason_keeps_its_name_when_its_heading_is_corrected():
    lines = [{"comment_id": 1, "stance": "against"}, {"reason": ON_AIR[0], "rename_to": "Air"}]
    assert counts(summarize(ON_AIR, "Trams", corrections=lines)) == {"Air": 4}


def test_a_reason_with_no_other_heading_is_named_when_it_goes():
    texts = [ON_AIR[0], "He needs fine air.", "She needs fine air."]
    with pytest.warns(UserWarning, match="'Fine air for all.' is left out"):
        after = summarize(texts, "Trams", corrections={"comment_id": [1], "stance": ["against"]})
    assert after.reasons.empty


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"id": ["a"], "stance": ["for"]}, "have the column 'comment_id'"),
        ({"comment_id": ["a"]}, "'stance' or 'reasons'"),
        ({"comment_id": ["z"], "stance": ["for"]}, "'z', which is not among the comments"),
        ({"comment_id": ["a"], "stance": ["n"]}, "comment 'a' is 'n'"),
        ({"comment_id": ["a", "a"], "stance": ["for", "against"]}, "Keep one of them"),
        ({"comment_id": ["a"], "stance": ["for"], "text": ["Other."]}, "with another text"),
        ({"comment_id": ["a"], "stance": ["for"], "p_for": [0.9]}, "told from the model's"),
        ({"comment_id": ["a"], "reasons": ["2"]}, "no sheet 'Reasons'"),
        ({"comment_id": ["a"], "reasons": ["Aire"]}, "not in your list.* 'Air'"),
    ],
)
def test_a_correction_that_cannot_be_placed_is_refused(comments, table, message):
    with pytest.raises(ValueError, match=message):
        summarize(comments, "Trams", reasons=["Air", "Jobs"], corrections=table)


def test_a_closed_question_outranks_the_model_and_a_person_outranks_that():
    texts = ["Awful.", "", "Fine.", "Fine too.", "Fine, yes."]
    answers = ["Strongly agree", "No", "Don't know", None, "5 - Strongly oppose"]
    frame = pd.DataFrame({"text": texts, "Q1": answers})
    summary = summarize(frame, "Trams", stance="q1")
    assert summary.comments["stance"].tolist() == ["for", "against", "neither", "for", "against"]
    summary = summarize(
        frame, "Trams", stance="Q1", corrections=[{"comment_id": 2, "stance": "for"}]
    )
    assert summary.comments["set_by"].tolist() == ["answer", "person", "answer", "model", "answer"]


def test_answers_that_are_not_plain_need_their_meaning():
    frame = pd.DataFrame({"text": "Fine.", "option": ["Keep", "keep ", 2, "Yes"]})
    with pytest.raises(ValueError, match=r"no plain yes or no: \['2', 'Keep', 'keep'\].*--answer"):
        summarize(frame, "Trams", stance="option")
    summary = summarize(frame, "Trams", stance="option", answers={"KEEP": "for", 2: "Against"})
    assert summary.shares.to_numpy().tolist() == [[0.75] * 3, [0.25] * 3, [0.0] * 3]


def test_the_command_writes_a_blind_sample_and_takes_it_back(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    texts = [f"Fine for the air in ward {n}." for n in range(50)]
    write_table(pd.DataFrame({"id": [f"c{n}" for n in range(50)], "text": texts}), "in.csv")
    line = ["summarize", "in.csv", "--topic", "Trams", "-o", "page.html", "--check", "20"]
    assert main(line) == 0
    rows = list(load_workbook("check-20.xlsx")["Comments"].values)
    assert rows[0] == ("comment_id", "text", "stance", "reasons")
    assert {row[2:] for row in rows[1:]} == {(None, None)}
    marks = {row[0]: {"stance": "for", "reasons": 1} for row in rows[1:16]}
    edit(
        "check-20.xlsx", "Comments", **marks, **{row[0]: {"stance": "against"} for row in rows[16:]}
    )
    marked = (tmp_path / "check-20.xlsx").read_bytes()
    assert main(line) == 1
    assert main([*line, "--corrections", "check-20.xlsx", "--save-reasons", "list.csv"]) == 0
    assert "The model was wrong on 5 of the 20 checked." in capsys.readouterr().err
    assert (tmp_path / "check-20.xlsx").read_bytes() == marked
    [reason] = pd.read_csv("list.csv").itertuples()
    assert reason.low < reason.estimate == pytest.approx(50 * 15 / 20, abs=0.5)
    assert reason.estimate < reason.high <= 45
    assert main([*line[:-1], "30", "--corrections", "check-20.xlsx"]) == 0
    stances = [row[2] for row in load_workbook("check-30.xlsx")["Comments"].values][1:]
    assert stances == ["for"] * 15 + ["against"] * 5 + [None] * 10


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [f"Fine for the {'air' if n % 2 else 'jobs'} in ward {n}." for n in range(40)]
    write_table(pd.DataFrame({"id": [f"c{n}" for n in range(40)], "text": texts}), "in.csv")

    def run(line):
        assert main(["summarize", "in.csv", "--topic", "Trams", *line.split()]) == 0

    return run


def mark_sample(reasons=None):
    rows = list(load_workbook("check-20.xlsx")["Comments"].values)[1:]
    marks = {row[0]: {"stance": "for"} for row in rows}
    for id, text, *_ in rows if reasons else ():
        marks[id]["reasons"] = reasons(text)
    edit("check-20.xlsx", "Comments", **marks)


def test_an_earlier_reason_does_not_make_a_samples_empty_cells_mean_none(command):
    first = summarize("in.csv", "Trams").to_check(1)["comment_id"].item()
    write_table(pd.DataFrame({"comment_id": [first], "reasons": "none"}), "fix.csv")
    command("--corrections fix.csv --check 20 -o 1.html")
    mark_sample()
    summary = summarize("in.csv", "Trams", corrections=["fix.csv", "check-20.xlsx"])
    assert (sorted(summary.reasons["comments"]), "low" in summary.reasons) == ([19, 20], False)


def test_a_reason_that_the_sample_never_showed_is_left_to_the_model(command):
    write_table(pd.DataFrame({"reason": ["Air"], "stance": "for"}), "list.csv")
    command("--reasons list.csv --check 20 -o 1.html")
    mark_sample(lambda text: 1 if "air" in text else None)
    listed = {"Air": "for", "Jobs": "for"}
    reasons = summarize("in.csv", "Trams", reasons=listed, corrections="check-20.xlsx").reasons
    assert reasons["comments"].tolist() == [20, 20]
    assert reasons["low"].isna().tolist() == [False, True]


@pytest.mark.parametrize("order", [1, -1])
def test_a_samples_marks_follow_the_edits_on_the_workbooks_sheet_of_reasons(command, order):
    command("--check 20 -o 1.xlsx")
    book = load_workbook("1.xlsx")
    air = 1 if "air" in book["Reasons"]["A2"].value else 2
    book["Reasons"][f"A{air + 1}"] = "Clean air"
    book["Reasons"].delete_rows(4 - air)
    book.save("1.xlsx")
    mark_sample(lambda text: air if "air" in text else 3 - air)
    reasons = summarize("in.csv", "Trams", corrections=["1.xlsx", "check-20.xlsx"][::order]).reasons
    assert reasons[["reason", "comments"]].to_numpy().tolist() == [["Clean air", 20]]
    assert reasons["low"].item() <= 20 <= reasons["high"].item()


def test_another_list_of_reasons_does_not_undo_the_edits_on_the_workbooks_sheet(command):
    write_table(pd.DataFrame({"reason": ["Air"], "stance": "for"}), "list.csv")
    command("--reasons list.csv -o 1.xlsx")
    longer = {"Air": "for", "Jobs": "for"}
    unedited = summarize("in.csv", "Trams", reasons=longer, corrections="1.xlsx")
    assert sorted(unedited.reasons["reason"]) == ["Air", "Jobs"]
    book = load_workbook("1.xlsx")
    book["Reasons"]["A2"] = "Clean air"
    book.save("1.xlsx")
    with pytest.raises(ValueError, match="has 'Clean air', which the list in --reasons"):
        summarize("in.csv", "Trams", reasons="list.csv", corrections="1.xlsx")
    agreed = summarize("in.csv", "Trams", reasons="1.xlsx", corrections="1.xlsx")
    assert agreed.reasons["reason"].tolist() == ["Clean air"]


@pytest.mark.parametrize("names", [("Reasons", "Stance"), ("Q1", "Q1_2"), ("text", "question")])
def test_no_column_of_the_users_is_taken_for_ours(names):
    frame = pd.DataFrame([["Fine.", "Other words"], ["Fine too.", "More"]], columns=names)
    edited = summarize(frame, "Trams", text=names[0]).to_frame()
    edited.iloc[0, 3] = "against"
    edited.insert(4, "stance 3", None)
    found = summarize(frame, "Trams", text=names[0], corrections=edited).comments
    assert found[["stance", "set_by"]].to_numpy().tolist() == [
        ["against", "person"],
        ["for", "model"],
    ]


def test_the_models_answers_do_not_pass_for_a_persons(summary, comments):
    with pytest.raises(ValueError, match="Without the column 'suggested_reasons'"):
        summarize(comments, "T", corrections=summary.to_frame().drop(columns="suggested_reasons"))
    texts = [f"Fine in ward {n}." for n in range(50)]
    echo = summarize(texts, "Trams").to_frame()[["comment_id", "stance"]]
    with pytest.warns(UserWarning, match="nearly always the model's"):
        summarize(texts, "Trams", corrections=echo)


def test_lines_for_no_question_of_this_run_are_not_dropped_in_silence():
    with pytest.warns(UserWarning, match="delete the column 'question'"):
        summarize(
            ["Fine."], "Trams", corrections=[{"comment_id": 1, "stance": "no", "question": "Q3"}]
        )


def test_an_id_that_a_spreadsheet_made_a_number_is_found():
    frame = pd.DataFrame({"id": ["007", "8"], "text": ["Fine.", "Fine too."]})
    summary = summarize(frame, "Trams", corrections={"comment_id": [7, "8.0"], "stance": "against"})
    assert summary.counts["against"] == 2


def test_the_same_words_follow_a_correction_unless_they_reply_or_point_elsewhere():
    texts = ["No", "No", "See attached", "See attached", "Fine plan.", "Awful plan."]
    frame = pd.DataFrame({"id": range(1, 9), "text": [*texts, *["That is so fine of you."] * 2]})
    frame["parent_id"] = [None] * 6 + [5, 6]
    table = {"comment_id": [1, 3, 7], "stance": ["for", "for", "neither"]}
    stances = summarize(frame, "Trams", corrections=table).comments["stance"]
    assert stances[[1, 3, 7]].tolist() == ["for", "empty", "for"]


@pytest.mark.parametrize("is_sample", [False, True])
def test_a_workbook_sets_no_side_for_another_topic(summary, comments, tmp_path, is_sample):
    path = tmp_path / "out.xlsx"
    path.write_bytes(format_sample(summary, 15) if is_sample else format_summary(summary, "xlsx"))
    summarize(comments, "Build no tram", corrections=path)
    edit(path, "Comments", k={"stance": "for"})
    assert summarize(comments, "build a tram.", corrections=path).counts["for"] == 6
    with pytest.raises(ValueError, match="set for 'Build a tram', not for 'Build no tram'"):
        summarize(comments, "Build no tram", corrections=path)
