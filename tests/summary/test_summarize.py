import json

import pandas as pd
import pytest
from openpyxl import load_workbook

from skarg.cli import main
from skarg.discussions import summarize
from skarg.io import read_table, write_table

pytestmark = pytest.mark.usefixtures("stand_ins")


def quoted(summary, role):
    own = summary.quotes[summary.quotes["role"] == role]
    return {(n, quote) for n, quote in zip(own["reason"], own["quote"], strict=True)}


def test_every_row_is_accounted_for(summary):
    counted = {"for": 5, "against": 7, "neither": 1}
    assert summary.counts == counted | {"off-topic": 1, "not English": 0, "empty": 1}
    assert summary.shares["estimate"].to_dict() == {side: n / 13 for side, n in counted.items()}
    assert summary.comments["original"][4:7].tolist() == [5, 5, 5]


def test_a_filler_is_no_answer_and_takes_no_share():
    fillers = ["N/A", " n.a. ", "#N/A", "-", "...", "No comment.", "Nothing to add!", "<p>None</p>"]
    answers = ["Maybe", "👍", "None of this is fine.", "Nothing is more awful."]
    stances = summarize([*fillers, *answers], "Trams").comments["stance"].tolist()
    assert stances == [*["empty"] * len(fillers), "neither", "for", "for", "against"]


def test_a_bare_yes_or_no_answers_the_topic_unless_it_is_a_reply():
    texts = ["Yes!", "Strongly disagree", "No idea", "Who pays?", "No."]
    frame = pd.DataFrame({"id": list("abcde"), "reply_to": ["", "", "", "", "d"], "text": texts})
    stances = summarize(frame, "Trams").comments["stance"].tolist()
    assert stances == ["for", "against", "neither", "neither", "neither"]


def test_a_mere_doubt_sets_no_comment_aside(stand_ins):
    found = pd.DataFrame({"p_for": 0.9, "p_neutral": 0.9, "p_off_topic": [0.6, 0.8]})
    stand_ins.classifier.assess = lambda frame: found[: len(frame)]
    stances = summarize(["Apples.", "Pears."], "Trams").comments["stance"]
    assert stances.tolist() == ["neither", "off-topic"]


@pytest.mark.parametrize(
    "unfit",
    [
        "It is fine for air.",
        "He needs fine air.",
        "Please, fine air now.",
        "Is fine air near?",
        "I know air is fine.",
        "Some fine air here. But slow.",
        "Air is fine but slow.",
        "If air were fine.",
        "Air is thin up here. Fine.",
    ],
)
def test_a_heading_stands_alone_takes_its_side_and_is_no_concession(unfit):
    texts = [unfit, *["Trams are fine for the air of our town.", "Fine new jobs would come."] * 2]
    reasons = summarize(texts, "Trams").reasons["reason"]
    assert sorted(reasons) == sorted(texts[1:3])


def test_a_sentence_that_gives_two_reasons_heads_neither():
    # The key points cannot head their groups, so the most central sentence is next: the shortest.
    key_points = ["He needs fine air.", "He needs fine jobs."]
    single = ["Trams are fine for the air of our town.", "Trams are fine for the jobs in our town."]
    reasons = summarize([*key_points, *single, "Trams mean fine air, jobs."], "Trams").reasons
    assert sorted(reasons["reason"]) == single


def test_a_group_that_no_sentence_can_head_is_no_reason():
    assert summarize(["He needs fine air.", "She needs fine air."], "Trams").reasons.empty


def test_a_comment_in_doubt_about_its_side_may_give_a_reason_of_either(stand_ins):
    p_for = {"Air, perhaps.": 0.45, "Air? Never mind air.": 0.01}
    stand_ins.classifier.assess = lambda frame: pd.DataFrame(
        {"p_for": frame["text"].map(p_for), "p_neutral": 0.0, "p_off_topic": 0.0}
    )
    found = summarize(list(p_for), "Trams", reasons={"Clean air": "for"}).to_frame()
    assert found[["stance", "reasons"]].to_numpy().tolist() == [
        ["against", "Clean air"],
        ["against", ""],
    ]


def test_reasons_are_found_in_a_sample_but_counted_in_every_comment(monkeypatch):
    monkeypatch.setattr("skarg.discussions._headings._SAMPLE", 3)
    monkeypatch.setattr("skarg.discussions._frames.CHARACTERS_AT_ONCE", 200)
    summary = summarize([f"Fine for the air in ward {n}." for n in range(10)], "Trams")
    assert summary.reasons["comments"].tolist() == [10]


def test_a_comment_counts_once_for_each_reason_and_every_copy_counts(summary):
    assert summary.reasons.to_numpy().tolist() == [
        ["Cleaner air helps children.", "for", 3],
        ["New jobs would come here.", "for", 2],
        ["The cost is awful.", "against", 4],
    ]
    for quote in summary.quotes.itertuples():
        assert summary.table["Text"][quote.comment][quote.start : quote.end] == quote.quote


def test_evidence_and_objections(summary):
    assert quoted(summary, "evidence") == {(0, "I measured the soot myself.")}
    assert quoted(summary, "objection") == {
        (0, "The air would stay dirty anyway."),
        (1, "But builders come from elsewhere."),
        (1, "That is an awful thing to promise people."),
    }


def test_a_bare_position_is_no_reason():
    texts = ["I personally think that new routes are a fine idea.", "A new route is just fine!"]
    assert len(summarize(texts, "Trams").reasons) == 1
    assert summarize(texts, "The new route is fine").reasons.empty


def test_a_comment_in_the_discussions_words_is_not_set_aside():
    texts = [f"Fine for the air in ward {n}." for n in range(4)]
    texts += ["My cat fears trams.", "My cat needs air.", "My cat is missing."]
    stances = summarize(texts, "A tram").comments["stance"].tolist()
    assert stances[4:] == ["neither", "neither", "off-topic"]


def test_replies(summary, comments):
    replies = summary.comments.loc[11:13, ["parent", "relation", "stance"]]
    assert replies.to_numpy().tolist() == [
        [3, "attacks", "for"],
        [2, "attacks", "against"],
        [3, "supports", "against"],
    ]
    numbered = pd.DataFrame({"id": [1, 2, 3], "parent_id": [None, 1, 9], "text": "I agree."})
    with pytest.warns(UserWarning, match="1 of the comments reply to an id .* '9'"):
        assert summarize(numbered, "Trams").comments["relation"].tolist() == [
            None,
            "supports",
            "unknown",
        ]
    with pytest.raises(ValueError, match="Several comments have the id 'd'"):
        summarize(comments.replace({"ID": {"a": "d"}}), "Trams")


@pytest.mark.parametrize(
    ("relation", "replies"),
    [
        ("attacks", ["No, it won't.", "Sorry, but I don't agree", "That's just wrong"]),
        ("supports", ["Exactly!", "I couldn't agree more.", "I can't agree more", "You're right"]),
        ("neither", ["No one asked us.", "Yes, but who pays?", "True costs are higher.", ""]),
    ],
)
def test_a_reply_may_state_its_relation(relation, replies):
    frame = pd.DataFrame({"text": ["A fine plan.", *replies], "reply_to": "1"})
    frame["id"] = frame.index + 1
    relations = summarize(frame, "Trams").comments["relation"]
    assert relations.tolist() == [None, *[relation] * len(replies)]


def test_replies_in_a_file_that_pandas_wrote(tmp_path):
    frame = pd.DataFrame({"id": [1, 2], "parent_id": [None, 1], "text": ["Fine.", "I agree."]})
    frame.to_csv(tmp_path / "in.csv", index=False)
    assert summarize(tmp_path / "in.csv", "Trams").comments["parent"].tolist() == [-1, 0]


def test_the_users_reasons_are_all_kept(comments):
    listed = pd.DataFrame(
        {"Reason": ["Noise", "A fine route", ""], "Stance": ["Against ", None, ""]}
    )
    assert summarize(comments, "Trams", reasons=listed).reasons.to_numpy().tolist() == [
        ["A fine route", "for", 0],
        ["Noise", "against", 1],
    ]
    by_name = summarize(comments, "Trams", reasons={"A fine route": "against"})
    assert by_name.reasons["stance"].tolist() == ["against"]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl"])
def test_tables_keep_the_users_rows_and_columns(comments, tmp_path, name):
    given = comments.assign(stance="mine").set_axis([7] * len(comments))
    summarize(given, "Trams").write(tmp_path / name)
    written = read_table(tmp_path / name, skip_empty=True).fillna("")
    kept = given[given["Text"] != " "]
    for column in ("ID", "Text", "stance"):
        assert written[column.lower()].tolist() == kept[column].tolist()
    assert written["reasons"][0] == "Cleaner air helps children. | New jobs would come here."
    assert written["stance_2"][3:5].tolist() == ["against"] * 2
    assert written["copy_of"][4:7].tolist() == ["f", "", "f"]


@pytest.mark.parametrize(
    "texts", [["Fine."], ["?", None, 3], ["My cat"], ["half \ud83d fine air"] * 2]
)
def test_little_to_sum_up(texts, tmp_path):
    from skarg.plotting import write_summary

    summary = summarize(texts, "Trams")
    assert (sum(summary.counts.values()), len(summary.reasons) < 2) == (len(texts), True)
    write_summary(summary, tmp_path / "out.html")
    for name in ("out.csv", "out.xlsx", "out.json"):
        summary.write(tmp_path / name)
    assert len(json.loads((tmp_path / "out.json").read_text("utf-8"))["comments"]) == len(texts)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"topic": " "}, "as in topic="),
        ({"comments": pd.DataFrame({"body": ["a"]})}, r"only \['body'\]. Pass text="),
        ({"comments": ["", None]}, "no comments"),
        ({"by": "age"}, "no column named 'age'.*Pass by="),
        ({"reply_to": "text"}, "Pass id="),
        ({"reasons": []}, "lists no reason"),
        ({"reasons": pd.DataFrame({"reason": ["a"], "stance": ["pro"]})}, "Write for, against"),
    ],
)
def test_errors_say_what_to_pass(arguments, message):
    with pytest.raises(ValueError, match=message):
        summarize(**{"comments": ["Fine."], "topic": "Trams"} | arguments)


@pytest.fixture
def run(comments, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_table(comments.assign(reason="none"), "in.csv")
    return lambda line: (main(["summarize", *line.split()]), *capsys.readouterr())


def test_the_command_and_an_edited_list_of_reasons(run, tmp_path):
    outs = "-o a.html -o a.json -o a.xlsx --save-reasons list.csv"
    status, _, said = run(f"in.csv --topic Trams --by district {outs}")
    assert (status, said[:34]) == (0, "Of 15 rows: 5 for, 7 against, 1 ne")
    first = json.loads((tmp_path / "a.json").read_text("utf-8"))
    assert first["comments"][1]["District"] == "north "
    assert "By District" in (tmp_path / "a.html").read_text("utf-8")
    assert json.loads(run("in.csv --topic Trams --reasons list.csv")[1]) == first
    book = load_workbook("a.xlsx")
    assert book["Comments"]["A16"].data_type == "s"
    book["Reasons"]["A2"] = "Air"
    book["Reasons"].delete_rows(3)
    book.save("a.xlsx")
    lines = run("in.csv --topic Trams --reasons a.xlsx --format text")[1].splitlines()
    assert lines[4:] == ["# for", "     3  Air", "", "# against", "     4  The cost is awful."]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("in.csv -o a.html", 'as in --topic "'),
        ("in.csv --topic T --text body", "Pass --text"),
        ("in.csv --topic T --reply-to up", "Pass --reply-to"),
        ("in.csv --topic T -o in.csv", "overwrite the input"),
        ("in.csv --topic T -o a.xlsx --save-reasons a.xlsx", "both name a.xlsx"),
        ("in.csv --topic T -o a.pdf", "--format: html"),
    ],
)
def test_the_commands_errors(run, line, message):
    status, _, said = run(line)
    assert (status > 0, message in said) == (True, True), said


def test_conditions_and_suggestions_are_shown_as_such():
    texts = [
        "Not unless the fares are fine.",
        "I support it as long as nothing awful is built.",
        "Why not buy fine new buses instead?",
        "Build the fine tram line.",
    ]
    found = summarize(texts, "The town should have a tram line").to_frame()
    assert found["kind"].tolist() == ["conditional", "conditional", "suggestion", ""]
    assert found["stance"].tolist() == ["against", "for", "neither", "for"]


@pytest.mark.parametrize(
    "unfit",
    [
        "Fine air, says jo@example.org.",
        "Fine air beats you idiots.",
        "I am Jo Quill and air is fine.",
    ],
)
def test_no_heading_holds_a_private_detail_or_abuse(unfit):
    texts = [unfit, unfit + " Truly.", "Trams are fine for the air of our whole town."]
    assert summarize(texts, "Trams").reasons["reason"].tolist() == texts[2:]


def test_the_command_reads_attachments_and_lists_those_that_it_cannot(run, tmp_path):
    (tmp_path / "letter.txt").write_text("An awful plan.")
    files = ["letter.txt", "letter.txt", "lost.pdf"]
    write_table(pd.DataFrame({"text": ["See attached", "Well.", "Fine."], "file": files}), "a.csv")
    _, written, said = run("a.csv --topic Trams --attachments 1")
    texts = [row["text"] for row in json.loads(written)["comments"]]
    assert texts == ["An awful plan.", "Well.\n\nAn awful plan.", "Fine."]
    assert "row 3: " in said
    assert "Pass --attachments" in run("a.csv --topic Trams --attachments files")[2]
