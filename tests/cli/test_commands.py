import json
import subprocess
import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from nltk import Tree
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import skarg
from skarg.cli import _records
from skarg.datasets import load_sample
from skarg.io import (
    read_aif,
    read_brat,
    read_doccano,
    read_jsonl,
    read_label_studio,
    read_table,
    read_webanno,
    write_doccano,
    write_jsonl,
    write_label_studio,
    write_webanno,
)
from skarg.metrics import component_f1

UNTIDY = """Survey export

ID;Comment;Score;Note;Prediction
007;We must act.;-1,5;=1+1;old
008;;-2;@here;

009;"Rents rose;
a lot.";1.50;NA;
"""


def test_predictions_keep_columns_order_and_blank_rows(run):
    Path("in.csv").write_bytes(UNTIDY.replace("here", "café").encode("cp1252"))
    result = run("predict svm.skarg in.csv --text comment")
    assert [list(row.values())[:5] for row in result.rows] == [
        ["007", "We must act.", "-1,5", "'=1+1", "old"],
        ["008", "", "-2", "'@café", ""],
        [""] * 5,
        ["009", "Rents rose;\na lot.", "1.50", "NA", ""],
    ]
    assert list(result.rows[0])[4:] == ["Prediction", "prediction_2", "p_claim", "p_premise"]
    first, last = skarg.load("svm.skarg").predict(["We must act.", "Rents rose;\na lot."])
    assert [row["prediction_2"] for row in result.rows] == [first, "", "", last]
    assert "in.csv, lines 5, 6: no text; kept" in result.err
    assert "line 1: above the header" in result.err


def test_workbooks_in_and_out(run):
    book = openpyxl.Workbook()
    for row in [["Text", "N"], ["-We act.", -3], [], ["=A1", "007"]]:
        book.active.append(row)
    book.active["A4"].data_type = "s"
    book.save("in.xlsx")
    assert run("predict svm.skarg in.xlsx --out out.xlsx").out == ""
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [row[:2] for row in sheet.values][1:] == [("-We act.", -3), (None, None), ("=A1", "007")]
    assert sheet["A4"].data_type == "s"


def test_json_lines_keep_their_values(run):
    rows = [{"n": [1], "text": "We act \ud83d."}, {"text": None}, {"text": "No.", "late": 1.5}]
    result = run("predict svm.skarg - --format jsonl", "\n".join(map(json.dumps, rows)))
    found = list(map(json.loads, result.out.splitlines()))
    assert [{key: row[key] for key in old} for row, old in zip(found, rows, strict=True)] == rows
    assert [row["prediction"] is None for row in found] == [False, True, False]


def test_rows_stream_and_a_failed_run_leaves_the_old_file(run, monkeypatch):
    monkeypatch.setattr(_records, "_CHUNK_ITEMS", 2)
    whole = run("predict svm.skarg table.csv").rows
    assert [row["text"] for row in whole] == read_table("table.csv")["text"].tolist()
    Path("bad.csv").write_text("id,text\n" + "1,We act.\n" * 4 + "2,too,many\n")
    result = run("predict svm.skarg bad.csv")
    assert (result.status, len(result.out.splitlines())) == (1, 5)
    Path("out.csv").write_text("old")
    assert run("predict svm.skarg bad.csv --out out.csv").status == 1
    assert Path("out.csv").read_text() == "old"
    assert not list(Path().glob(".*"))


def test_one_long_text_does_not_pad_every_row(run):
    texts = "\n".join(["text", "We act. " * 200, *["We act."] * 20])
    assert len(run("predict svm.skarg - --format text", texts).out) < 6000


def test_parse(run):
    trees = run("parse -", "Dr. Lee agrees (mostly). We act.").out.splitlines()
    assert [Tree.fromstring(tree).leaves()[0] for tree in trees] == ["Dr.", "We"]
    result = run("parse - --lines", "Act. Now.\n\n" + "a " * 20_001 + "\nWait")
    assert [bool(line) for line in result.out.splitlines()] == [True, False, False, True]
    assert "line 3: over 20,000 words" in result.err
    assert list(run("parse -", "id,text\n1,We act.").rows[0]) == ["id", "text", "tree"]
    text = Path("essay.txt").read_bytes().decode()
    for row in run("parse essay.txt --format csv").rows:
        assert text[int(row["start"]) : int(row["end"])] == row["text"]


def test_train_reports_the_rows_that_it_leaves_out(run):
    frame = pd.read_csv("table.csv").rename(columns={"label": "Kind"})
    frame.loc[0, "text"], frame.loc[1, "Kind"] = None, None
    frame.loc[2:3, "Kind"] = ["N/A", "n/a"]
    frame.to_csv("in.csv", index=False)
    result = run("train in.csv --label kind --model tfidf:C=2 --out m.skarg")
    assert (result.status, result.out, skarg.load("m.skarg")[-1].C) == (0, "", 2)
    assert "line 2: the text is empty" in result.err
    assert "line 3: the label is empty" in result.err
    assert "--read merge_labels=False keeps them apart" in result.err
    assert "'N/A' is learned as a label" in result.err
    assert f"on {len(frame) - 2} texts" in result.err


def test_context_columns_reach_the_model(run):
    model = "'tcgnn:max_epochs=1,hidden_size=4,n_clusters=(3,2)'"
    options = "--context Position --context document --groups document"
    assert run(f"train table.csv -m {model} {options} -o m.skarg").status == 0
    expected = skarg.load("m.skarg").predict_proba(read_table("table.csv"))[:, 0]
    found = [float(row["p_claim"]) for row in run("predict m.skarg table.csv").rows]
    assert found == pytest.approx(expected, abs=1e-5)
    assert run("evaluate m.skarg table.csv").status == 0
    assert "column 'position', which essay.txt lacks" in run("predict m.skarg essay.txt").err
    odd = "text,position,document\nWe act.,first,1"
    assert "line 2: position is 'first'" in run("predict m.skarg -", odd).err


def test_a_pipeline_from_python_that_reads_columns(run):
    frame = read_table("table.csv")
    columns = ColumnTransformer(
        [("a", TfidfVectorizer(), "text"), ("b", "passthrough", ["position"])]
    )
    model = make_pipeline(columns, LinearSVC()).fit(frame, frame["label"])
    skarg.save(model, "m.skarg")
    found = run("predict m.skarg -", "text,position\nWe act.,0").rows
    assert found[0]["prediction"] == model.predict(pd.DataFrame(found).astype({"position": int}))[0]


def test_evaluate_agrees_with_the_library(run):
    sample = skarg.datasets.load_sample("train")
    expected = f1_score(
        sample.target, skarg.load("svm.skarg").predict(sample.data), average="macro"
    )
    rows = run("evaluate svm.skarg sample:train").rows
    assert [row["label"] for row in rows] == ["claim", "premise", "macro", "micro"]
    assert float(rows[2]["f1"]) == pytest.approx(expected)
    gold = read_brat("brat")
    expected = component_f1(gold, skarg.load("miner.skarg").predict(gold), match="exact")
    assert float(run("evaluate miner.skarg brat").rows[0]["f1_exact"]) == pytest.approx(expected)


def test_compare(run):
    rows = run("compare table.csv -m majority -m tfidf -m svm --folds 2 --groups document").rows
    macro = [row for row in rows if row["label"] == "macro"]
    assert [row["estimator"] for row in macro] == ["majority", "tfidf", "svm"]
    assert float(macro[1]["difference"]) > 0 == float(macro[0]["difference"])
    result = run("compare brat -m tfidf --test table.csv --checkpoint fits --format text")
    assert result.out.splitlines()[1].split()[:3] == ["tfidf", "table.csv", "claim"]
    assert len(list(Path("fits").iterdir())) == 3


def test_compare_and_tune_take_link_predictors(run):
    quick = "links:max_epochs=1,n_members=1,hidden_size=4"
    line = f"compare brat -m {quick} -m {quick},n_layers=0 --folds 2 --repeats 1 --checkpoint fits"
    rows = run(line).rows
    assert [row["label"] for row in rows] == ["link", "no link", "macro"] * 2
    assert 0 <= float(rows[3]["p_value"]) <= 1
    run(f"{line} --out table.tex")
    assert f"{100 * float(rows[0]['f1']):.1f}"[:2] in Path("table.tex").read_text("utf-8")
    assert (
        "ridge=" in run(f"tune brat -m {quick} --trials 2 --folds 2 --out l.skarg").rows[0]["model"]
    )
    assert skarg.load("l.skarg").predict([["We must act.", "It is late."]])[0].shape == (2, 2)
    assert "do not compare" in run("compare brat -m links -m svm").err
    assert "table.csv has no links" in run("tune table.csv -m links").err


def test_tune_saves_the_best_and_repeats(run):
    line = "tune brat --model svm:kernel=stk --trials 3 --folds 2"
    rows = run(f"{line} --out best.skarg").rows
    assert rows == run(line).rows
    assert float(rows[0]["f1"]) == max(float(row["f1"]) for row in rows)
    best = skarg.load("best.skarg")[-1]
    assert f"kernel=stk,class_weight={best.class_weight},C={best.C}," in rows[0]["model"]


@pytest.mark.parametrize(
    ("out", "read"),
    [
        ("a.jsonl", read_jsonl),
        ("a --format brat", read_brat),
        ("a.json", read_aif),
        ("essay.ann", read_brat),
        ("a.jsonl --format doccano", read_doccano),
        ("a.json --format label-studio", partial(read_label_studio, annotator="skarg")),
        ("a --format webanno", read_webanno),
    ],
)
def test_mine_writes_what_the_library_finds(out, read, run):
    result = run(f"mine essay.txt --model miner.skarg --out {out}")
    assert (result.status, result.out) == (0, "")
    [found], text = read(out.split()[0]), Path("essay.txt").read_bytes().decode()
    [expected] = skarg.load("miner.skarg").predict([text])
    assert found.text == text
    assert [c.text for c in found.components] == [c.text for c in expected.components] != []
    assert (found.link_matrix() == expected.link_matrix()).all()


def test_mine_folders_tables_and_reports(run):
    Path("brat/new.txt").write_text("We must act.")
    lines = run("mine brat essay.txt essay.txt -m miner.skarg").out.splitlines()
    assert [json.loads(line)["id"] for line in lines][-3:] == ["new", "essay", "essay_2"]
    Path("in.csv").write_text(UNTIDY)
    result = run("predict miner.skarg in.csv --text comment --format csv")
    assert list(dict.fromkeys(row["ID"] for row in result.rows)) == ["007", "008", "", "009"]
    assert "lines 5, 6: no text" in result.err
    assert run("mine essay.txt -m miner.skarg --format text").out.startswith("# essay\n[")
    assert 'class="reasons"' in run("mine essay.txt -m miner.skarg --format html").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mien essay.txt", "No such command"),
        ("train table.csv", "Missing option '--out'"),
        ("mine essay.txt --format pdf", "'pdf' is not one of"),
        ("mine absent.txt", "absent.txt is no file or folder."),
        ("mine svm.skarg", "does not read svm.skarg"),
        ("mine essay.txt -o map.png", "map.png names no format"),
        ("mine essay.txt --format brat", "Add --out"),
        ("mine brat -o brat --format brat", "could overwrite the input"),
        ("mine brat/08-zoos.txt -o brat/08-zoos.ann", "08-zoos.ann may hold somebody's work"),
        ("mine brat/08-zoos.txt -o essay.json", "essay.txt may hold somebody's work"),
        ("mine table.csv -o essay.json", "can hold one document"),
        ("mine essay.txt -o table.csv/map.html", "is not a folder"),
        ("mine essay.txt -m svm.skarg", "use it with `skarg predict`"),
        ("predict table.csv svm.skarg", "not a file from skarg.save"),
        ("predict absent.skarg table.csv", "absent.skarg: No such file"),
        ("predict svm.skarg table.csv -o table.csv", "could overwrite the input"),
        ("predict svm.skarg table.csv --format html", "cannot be written as html"),
        ("predict svm.skarg table.csv --text body", "Pass --text with the name"),
        ("parse table.csv --read encoding=klingon", "no encoding 'klingon'"),
        ("parse table.csv --encoding hex", "no encoding 'hex'"),
        ("train brat -o m.skarg --read blank_line=sentence", "does not apply to the format"),
        ("parse table.csv --read colour=red", "--read takes header"),
        ("train essay -o m.skarg", "nor one of sample"),
        ("train sample:dev -o m.skarg", "subset must be one of"),
        ("train table.csv -o m.csv", "name it like m.skarg"),
        ("train table.csv -o brat", "is a folder"),
        ("train table.csv -o m.skarg -m miner", "needs annotated documents"),
        ("train table.csv -o m.skarg -m bert", "must be one of miner"),
        ("train table.csv -o m.skarg -m svm:kernal=ptk", "Did you mean kernel"),
        ("train table.csv -o m.skarg --context label", "give the answer away"),
        ("train table.csv -o m.skarg --groups author", "no column 'author'"),
        ("evaluate svm.skarg table.csv --label position", "none is the same"),
        ("compare brat --folds 99", "too few for 99 folds"),
        ("compare brat -m miner", "takes sentence classifiers"),
        ("tune brat -m tfidf", "tune takes"),
    ],
)
def test_a_users_error_is_one_line(line, message, run):
    status, out, err = run(line)
    assert (status > 0, out, err.count("\n")) == (True, "", 1)
    assert err.startswith("skarg: error: ")
    assert message in err


def test_help_and_bad_arguments_import_nothing_slow(tmp_path):
    script = """
import sys
from skarg.cli import main
for line in ["--help", "tune -h", "mine absent.txt", "predict absent.skarg sample"]:
    main(line.split())
assert "numpy" not in sys.modules
for line in ["train sample -o m.csv", "tune sample -m bert", "mine sample -o a.png",
             "compare sample -o a.png", "parse sample --read a=1"]:
    assert main(line.split()) == 1
print({"pandas", "rich", "sklearn", "torch"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path)
    assert printed.endswith("set()\n")


@pytest.mark.slow
def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    (tmp_path / "in.txt").write_text("We must act.\n" * 20_000)
    command = [sys.executable, "-m", "skarg", "parse", "--lines", tmp_path / "in.txt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"(ROOT")
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


@pytest.mark.slow
def test_the_bundled_miner_needs_no_network_and_no_extra(files, tmp_path):
    script = (
        "import socket, sys; sys.modules.update(matplotlib=None, dask=None);"
        "socket.socket.connect = socket.getaddrinfo = None;"
        "from skarg.cli import main; sys.exit(main())"
    )
    arguments = ["mine", files / "essay.txt", "--out", tmp_path / "map.html"]
    command = [sys.executable, "-c", script, *arguments]
    said = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    assert "Found 0 components" not in said
    assert (tmp_path / "map.html").read_text("utf-8").lower().startswith("<!doctype html>")


def test_json_with_a_missing_text_or_a_repeated_key(run):
    Path("in.jsonl").write_text('{"text": NaN}\n{"text": "We must act."}\n')
    lines = run("predict svm.skarg in.jsonl").out.splitlines()
    assert [json.loads(line)["prediction"] is None for line in lines] == [True, False]
    Path("in.jsonl").write_text('{"text": "a", "k": 1, "k": 2}\n')
    assert "'k' comes twice" in run("predict svm.skarg in.jsonl").err


def test_documents_need_no_ids(run):
    write_jsonl([replace(each, id=None) for each in read_brat("brat")], "plain.jsonl")
    assert run("compare plain.jsonl -m majority --folds 2 --repeats 1").rows[0]["n_runs"] == "2"


def test_a_context_of_booleans_survives_a_table(run):
    table = read_table("table.csv").assign(first=lambda table: table["position"] == 0)
    table.to_csv("flags.csv", index=False)
    graphs = skarg.TreeGraphTransformer(encoder=None, context=["first"])
    model = make_pipeline(graphs, skarg.TCGNNClassifier(max_epochs=1)).fit(table, table["label"])
    skarg.save(model, "flags.skarg")
    found = [float(row["p_claim"]) for row in run("predict flags.skarg flags.csv").rows]
    assert found == pytest.approx(model.predict_proba(table)[:, 0], abs=1e-5)
    assert run("evaluate flags.skarg flags.csv").status == 0


def test_an_untidy_table_is_trained_on_and_explained(run):
    table = read_table("table.csv")
    table.loc[:1, "document"] = None
    pd.concat([table, table[5:6].assign(label="cliam")]).to_csv("untidy.csv", index=False)
    warned = run("train untidy.csv -m tcgnn:max_epochs=1 --groups document -o gnn.skarg").err
    assert "'document' is empty in 2 rows. Each is a group" in warned
    assert "repeats 1 text with differing labels" in warned
    assert f"['cliam'], such as '{table['text'][5][:30]}" in warned
    rows = pd.DataFrame(run("predict gnn.skarg table.csv --explain").rows)
    expected = skarg.inspection.explain_predictions(skarg.load("gnn.skarg"), table)
    assert (
        rows["fragment"].str.lstrip("'").tolist() == expected["fragment"].str.lstrip("'").tolist()
    )
    assert rows["prediction"].tolist() == expected["prediction"].tolist()
    assert "--explain needs a tcgnn" in run("predict svm.skarg table.csv --explain").err


def test_tune_resumes_without_fitting_again(run, monkeypatch):
    line = "tune table.csv -m svm --trials 2 --folds 2 --checkpoint fits"
    first = run(line).rows
    monkeypatch.setattr(skarg.TreeKernelSVC, "fit", None)
    assert run(line).rows == first


def test_only_a_folders_own_notes_are_left_out(run):
    Path("texts").mkdir()
    for name in ("LICENSE.txt", "license-plates.txt"):
        Path("texts", name).write_text("We must act.")
    assert [row["document"] for row in run("predict svm.skarg texts").rows] == ["license-plates"]


@pytest.mark.parametrize(("column", "kept"), [("Comment", "Comment"), ("text", "input_text")])
def test_mined_rows_keep_every_input_column(column, kept, run):
    text = "The town should keep the pool open. Many children swim there every day."
    Path("in.csv").write_text(f"n,{column},by\n1,{text},me\n")
    rows = run(f"mine in.csv -m miner.skarg --text {column} --format csv").rows
    assert {tuple(row.items())[:3] for row in rows} == {(("n", "1"), (kept, text), ("by", "me"))}
    assert all(row["text"] == text[int(row["start"]) : int(row["end"])] for row in rows)


def test_a_text_that_the_model_refuses_is_named_by_its_file_and_line(run, monkeypatch):
    def predict(_, documents):
        if any("bad" in document.text for document in documents):
            raise ValueError("Row 0 is too long.")
        return documents

    monkeypatch.setattr(skarg.ArgumentMiner, "predict", predict)
    Path("in.csv").write_text("text\na\nb\nbad\nc\n")
    Path("dots.txt").write_text("bad")
    assert "error: in.csv, line 4: Row 0" in run("mine essay.txt in.csv -m miner.skarg").err
    refused = run("train table.csv -o m.skarg -m tfidf:words__min_df=9999")
    assert "error: Training on table.csv: " in refused.err
    assert "error: dots.txt: Row 0" in run("mine dots.txt essay.txt -m miner.skarg").err


def test_encodings_and_half_an_emoji(run):
    Path("in.csv").write_bytes("text\nПора действовать\n".encode("cp1251"))
    assert run("predict svm.skarg in.csv --encoding cp1251").rows[0]["text"] == "Пора действовать"
    Path("in.jsonl").write_text(json.dumps({"text": "We act \ud83d"}))
    assert run("predict svm.skarg in.jsonl -o out.xlsx").status == 0
    assert read_table("out.xlsx")["text"].tolist() == ["We act \\ud83d"]


TOOLS = [(write_doccano, "a.jsonl"), (write_label_studio, "a.json"), (write_webanno, "a")]


def export(write, documents, name):
    options = {"model_version": None} if write is write_label_studio else {}
    with warnings.catch_warnings(action="ignore"):
        write(documents, name, **options)


@pytest.mark.parametrize(("write", "name"), TOOLS)
def test_a_tools_spans_are_read_as_spans(write, name, run):
    export(write, read_brat("brat"), name)
    assert run(f"evaluate svm.skarg {name}").rows == run("evaluate svm.skarg brat").rows
    assert run(f"mine {name} -m miner.skarg -o b.jsonl --format doccano").status == 0
    mined = read_doccano("b.jsonl")
    assert [(d.id, d.text) for d in mined] == [(d.id, d.text) for d in read_brat("brat")]
    assert not any("label" in document.attributes for document in mined)


@pytest.mark.parametrize(("write", "name"), TOOLS)
def test_a_tools_text_labels_train_a_classifier_and_get_predictions(write, name, run):
    table = read_table("table.csv")[:12]
    rows = enumerate(zip(table["text"], table["label"], strict=True))
    texts = [skarg.Document(t, id=f"{i}", attributes={"label": y}) for i, (t, y) in rows]
    export(write, texts, name)
    assert run(f"train {name} -m tfidf -o m.skarg").status == 0
    model = skarg.load("m.skarg")
    assert model.classes_.tolist() == ["claim", "premise"]
    assert run(f"predict m.skarg {name} -o b.json --format label-studio").status == 0
    found = [(d.id, d.attributes["label"]) for d in read_label_studio("b.json", annotator="skarg")]
    assert found == [(f"{i}", label) for i, label in enumerate(model.predict(table["text"]))]


def test_lists_never_become_class_names(run):
    line = "train a.jsonl -m tfidf -o m.skarg"
    Path("a.jsonl").write_text('{"text": "a", "label": ["x", "y"]}\n{"text": "b", "label": ["x"]}')
    assert "gives a text several labels" in run(line).err
    Path("a.jsonl").write_text('{"text": "We must act.", "label": [[0, 12, "Claim"]]}')
    assert "has the label 'Claim'; two are needed" in run(line).err
    assert "annotation tool's spans" in run(f"{line} --label label").err


def test_faulty_files_can_be_skipped(run):
    Path("brat/08-zoos.ann").write_text("T1\tclaim 0 3\tnot there")
    assert run("evaluate svm.skarg brat").status == 1
    result = run("evaluate svm.skarg brat --skip-faulty")
    assert (result.status, "08-zoos.ann" in result.err) == (0, True)


def test_a_miner_is_adapted_and_tells_its_threshold_and_roles(run):
    documents = load_sample("test").documents
    for part in (part for document in documents for part in document.components):
        part.attributes.clear()
        part.attributes["role"] = "reason" if part.label == "premise" else "point"
    write_jsonl(documents, "roles.jsonl")
    quick = "miner:classifier=drop,segmenter__max_epochs=1,linker__links__max_epochs=1"
    assert run(f"train roles.jsonl --from skarg-general-2 -m {quick} -o new.skarg").status == 0
    miner = skarg.load("new.skarg")
    usual, strict = (
        run(f"mine essay.txt -m new.skarg --format csv {flag}")
        for flag in ("", "--link-threshold 1")
    )
    assert f"at least {miner.link_threshold_:.2g};" in usual.err
    assert {row["role"] for row in usual.rows} <= {"reason", "point"}
    assert " 0 links" in strict.err
    page = run("mine essay.txt -m new.skarg --format html --link-threshold 0.3").out
    assert ("at least 30%" in page, "role: " in page) == (True, True)
    assert "--from adapts a miner" in run("train brat --from miner.skarg -m svm -o a.skarg").err
    assert "is a sentence classifier" in run("train brat --from svm.skarg -o a.skarg").err
