"""Every input on the command line is used, or named."""

import json
import shutil
from pathlib import Path

import pytest

from skarg.cli._records import context_column

MINE = "mine -m miner.skarg"


def ids(result):
    assert result.status == 0, result.err
    return [json.loads(line)["id"] for line in result.out.splitlines()]


@pytest.fixture
def letters(run):
    Path("letters").mkdir()
    for name in ("a.txt", "b.txt"):
        Path("letters", name).write_text("We must act.")
    return Path("letters")


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("parse table.csv --text 0 --text 1", "--text"),
        ("parse table.csv --text=0 --text=1", "--text"),
        ("mine essay.txt -o a.html --out a.csv", "--out"),
        ("train table.csv -o m.skarg -m svm -m tfidf", "--model"),
        ("train table.csv -o m.skarg --label label --label position", "--label"),
        ("summarize table.csv --topic A --topic B", "--topic"),
    ],
)
def test_a_second_value_does_not_push_out_the_first(line, option, run):
    result = run(line)
    assert (result.status, option in result.err, "given 2 times" in result.err) == (2, True, True)


def test_a_setting_cannot_be_given_twice(run):
    assert "header is set twice" in run("parse table.csv --read header=1 --read header=2").err
    assert "C is set twice" in run("train table.csv -o m.skarg -m svm:C=1,C=2").err


@pytest.mark.parametrize("zipped", [False, True])
def test_letters_of_other_formats_stop_the_run(zipped, letters, run):
    for name in ("c.RTF", "d.doc"):
        (letters / name).write_bytes(b"binary")
    source = shutil.make_archive("all", "zip", letters) if zipped else letters
    refused = run(f"{MINE} {source}")
    assert (refused.status, refused.out, "c.RTF, d.doc" in refused.err) == (1, "", True)
    skipped = run(f"{MINE} {source} --skip-faulty")
    assert (ids(skipped), "c.RTF, d.doc" in skipped.err) == (["a", "b"], True)


@pytest.mark.parametrize("zipped", [False, True])
def test_letters_that_cannot_be_read_are_listed(zipped, letters, run):
    for name in ("c.PDF", "d.docx"):
        (letters / name).write_bytes(b"binary")
    source = shutil.make_archive("all", "zip", letters) if zipped else letters
    result = run(f"{MINE} {source}")
    assert ids(result) == ["a", "b"]
    assert "c.PDF is damaged" in result.err
    assert "d.docx is damaged" in result.err


def test_a_letter_with_a_plain_copy_is_not_missing(letters, run):
    for name in ("a.pdf", "c.docx", "c.docx.txt", "~$c.docx", "Thumbs.db"):
        (letters / name).write_text("We must act.")
    result = run(f"{MINE} letters")
    assert (ids(result), "warning" in result.err) == (["a", "b", "c.docx"], False)


def test_other_files_in_a_folder_are_named(letters, run):
    (letters / "scan.jpg").write_bytes(b"binary")
    assert "left out 1 file of other kinds: scan.jpg" in run(f"{MINE} letters").err


def test_a_pattern_is_expanded_where_no_shell_did(letters, run):
    assert ids(run(f"{MINE} letters/*.txt essay.txt")) == ["a", "b", "essay"]
    assert run("parse letters/a.*").out.startswith("(ROOT")
    assert "matches 2 files" in run("parse letters/*.txt").err
    assert "is no file or folder" in run(f"{MINE} letters/*.md").err
    (letters / "[a].txt").write_text("We must act.")
    assert ids(run(f"{MINE} letters/[a].txt")) == ["[a]"]


def test_a_model_is_saved_in_the_home_folder_where_no_shell_expanded_it(run, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "brat"))
    result = run("train table.csv -m majority --out ~/m.skarg")
    assert result.status == 0, result.err
    assert Path("brat/m.skarg").is_file()


def test_either_row_of_a_header_names_a_column(run):
    Path("in.csv").write_text(
        'Q1,Q2\nYour view,Your ward\n"{""ImportId"":""a""}","{""ImportId"":""b""}"\n'
        "Trams cut air pollution.,Quayside\n"
    )
    text = "in.csv --text 'your view' --format html"
    assert "Quayside" in run(f"{MINE} {text} --keep 'Your ward'").out
    assert "Quayside" in run(f"summarize {text} --by 'Your ward' --topic 'Build a tram'").out


@pytest.mark.parametrize(
    ("cells", "mark", "expected"),
    [
        (["12.500", "3"], ",", [12500, 3]),
        (["12.500", "3"], ".", [12.5, 3]),
        (["1,200"], ".", [1200]),
        (["1,5", "007"], ",", [1.5, 7]),
        (["TRUE", "false"], ".", [1, 0]),
    ],
)
def test_a_context_of_numbers_is_read_in_the_files_own_way(cells, mark, expected):
    assert context_column(cells, "size", True, mark) == expected


def test_a_text_in_another_encoding_is_skipped_only_on_request(run):
    Path("letters").mkdir()
    Path("letters/a.txt").write_text("Бассейн нужно сохранить.", "cp1251")
    Path("letters/b.txt").write_text("We must act.")
    line = "mine letters -m miner.skarg --format csv"
    assert run(line).status == 1
    result = run(f"{line} --skip-faulty")
    assert {row["document"] for row in result.rows} == {"b"}
    assert "a.txt" in result.err
