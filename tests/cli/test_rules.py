"""``--rule`` and ``--share``."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import skarg
from skarg.cli._knowledge import Knowledge

QUICK = "tcgnn:max_epochs=1,hidden_size=4,validation_fraction=0,graphs__encoder=None"
KNOWN = r"--rule 'claim=\bshould\b' --rule 'premise=\d' --share claim=40%"


@pytest.fixture
def few(run):
    """The table, with a label in every fourth row."""
    frame = pd.read_csv("table.csv")
    frame.loc[frame.index % 4 > 0, "label"] = None
    frame.to_csv("few.csv", index=False)
    frame[["text"]].to_csv("none.csv", index=False)
    return frame


def line_of(report, statement):
    return next(re.split(r"\s{2,}", line) for line in report.splitlines() if statement in line)


@pytest.mark.parametrize(
    ("typed", "ends"),
    [
        *((each, (0.3, 0.3)) for each in ("0.3", ".3", "0,3", "30%", " 30 % ")),
        *((each, (0.2, 0.4)) for each in ("0.2-0.4", "20-40%", "20% \u2013 40%", "0.2..0.4")),
        ("0.5%", (0.005, 0.005)),
    ],
)
def test_a_share_as_people_type_it(typed, ends):
    assert Knowledge.of(None, [f"claim={typed}"]).shares == {"claim": ends}


def test_a_pattern_keeps_its_signs():
    typed = [r"premise=p ?= ?\d{1,3},", "claim = should", "major claim= so "]
    rules = {r"p ?= ?\d{1,3},": "premise", "should": "claim", " so ": "major claim"}
    assert Knowledge.of(typed, None).rules == rules


@pytest.mark.parametrize(
    ("typed", "labels", "merge", "expected"),
    [
        ("CLAIM.", ["Claim", "x"], True, "Claim"),
        ("CLAIM", ["Claim", "x"], False, "CLAIM"),
        ("1.0", ["0", "1"], True, "1"),
        ("2", ["1.5", "2.0"], True, "2.0"),
        ("1.10", ["1.1", "x"], True, "1.10"),
        ("01", ["1", "x"], True, "01"),
    ],
)
def test_a_class_is_spelled_as_the_label_column_spells_it(typed, labels, merge, expected):
    known = Knowledge.of([f"{typed}=a"], [f"{typed}=0.3"]).spelled_as(labels, merge)
    assert [*known.rules.values(), *known.shares] == [expected] * 2


@pytest.mark.filterwarnings("ignore:The labels contradict")
def test_train_gives_the_model_of_python_and_reports_it(run, few):
    result = run(f"train few.csv -m {QUICK} {KNOWN} --rule 'Premise=[Ss]hould|must' -o m.skarg")
    assert "72 without a label" in result.err
    assert "label is empty" not in result.err
    rules = {r"\bshould\b": "claim", r"\d": "premise", "[Ss]hould|must": "premise"}
    classifier = skarg.TCGNNClassifier(rules=rules, class_shares={"claim": 0.4}, random_state=0)
    classifier.set_params(max_epochs=1, hidden_size=4, validation_fraction=0)
    model = make_pipeline(skarg.TreeGraphTransformer(encoder=None), classifier)
    texts = few["text"].tolist()
    expected = model.fit(texts, few["label"]).predict_proba(texts)
    np.testing.assert_allclose(skarg.load("m.skarg").predict_proba(texts), expected, atol=1e-6)

    matched = few["text"].str.contains("[Ss]hould|must")
    tally = [matched.sum(), *((few["label"][matched] == c).sum() for c in ("premise", "claim"))]
    name = "rule [Ss]hould|must"
    *counts, multiplier, violation = map(float, line_of(result.out, name)[2:])
    assert counts == tally
    assert multiplier == pytest.approx(classifier.multipliers_[0][name], abs=1e-3)
    reached = expected[matched & few["label"].isna(), 1].mean()
    assert violation == pytest.approx(max(0.8 - reached, 0), abs=1e-3)
    assert re.findall("fight the (.*):", result.out) == [name]
    assert line_of(result.out, "share 40%")[1] == "claim"

    scored = run("evaluate m.skarg few.csv")
    assert scored.rows[-1]["n"] == "24"
    assert f"fight the {name}" in scored.err


@pytest.mark.parametrize("name", ["none.csv", "blank.csv"])
def test_rules_need_no_label(run, few, name):
    few.assign(label=None).to_csv("blank.csv", index=False)
    result = run(f"train {name} -m {QUICK} {KNOWN} -o m.skarg")
    assert "warning" not in result.err
    assert skarg.load("m.skarg").classes_.tolist() == ["claim", "premise"]


def test_numbers_are_classes_and_doubts_are_told(run, few):
    few.assign(label=few["label"].map({"claim": 1, "premise": 0})).to_csv("in.csv", index=False)
    assert run(f"train in.csv -m {QUICK} --rule 1=should -o m.skarg").status == 0
    assert skarg.load("m.skarg")[-1].rules == {"should": "1"}
    few.rename(columns={"label": "Code"}).to_csv("in.csv", index=False)
    result = run(f"train in.csv -m {QUICK} {KNOWN} --rule cliam=must -o m.skarg")
    assert "unless --label names their column" in result.err
    assert "'cliam' and 'claim' are learned as two classes" in result.err


def test_the_untouched_tasks_of_a_tool_are_unlabelled_rows(run, few):
    tasks = []
    for text, label in zip(few["text"], few["label"], strict=True):
        choice = {"type": "choices", "from_name": "label", "value": {"choices": [label]}}
        done = [] if pd.isna(label) else [{"result": [choice]}]
        tasks.append({"data": {"text": text}, "annotations": done})
    Path("tasks.json").write_text(json.dumps(tasks))
    result = run(f"train tasks.json -m {QUICK} {KNOWN} -o m.skarg")
    assert result.status == 0
    assert "72 without a label" in result.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train few.csv --rule should", "a class and then a pattern"),
        ("train few.csv --rule claim=", "a class and then a pattern"),
        (r"train none.csv --rule '\bshould\b=claim'", "a class and then a pattern"),
        ("train few.csv --rule 'claim=(a'", "claim=(a: the pattern is no regular expression"),
        (r"train few.csv --rule claim=\bshould\b", "The shell drops each backslash"),
        ("train few.csv --rule claim=a --rule premise=a", "the pattern a twice"),
        ("train few.csv --rule cliam=should", "'cliam', but the classes are ['claim', 'premise']"),
        ("train few.csv --share cliam=0.3", "'cliam', but the classes are"),
        ("train few.csv --share claim=30", "claim=30%"),
        ("train few.csv --share claim=40-20%", "a rising range"),
        ("train few.csv --share claim=0.3 --share claim=0.4", "twice"),
        ("train few.csv --share claim=0.3 --share Claim=0.4", "twice"),
        ("train few.csv --share claim=60% --share premise=60%", "--share options add up to 1.2"),
        ("train none.csv --rule claim=should", "only the class 'claim'"),
        ("train few.csv --rule claim=should -m svm", "only a tcgnn, not svm"),
        ("train brat --rule claim=should --from miner.skarg", "only a tcgnn, not miner"),
        ("train brat --rule claim=should", "documents with marked passages"),
        ("train table.csv --rule claim=should", "table.csv has none"),
        ("train few.csv -m \"tcgnn:rules={'a,b=':'claim'}\"", "--rule"),
        ("train brat -m miner:classifier__clf__class_shares=0.3", "--share"),
        ("tune few.csv --rule claim=should -m svm", "only a tcgnn"),
        (f"tune none.csv {KNOWN}", "Only labelled rows are scored"),
        (f"tune few.csv {KNOWN} --folds 30", "Lower --folds"),
        ("compare few.csv --rule claim=should -m svm -m tfidf", "not svm or tfidf"),
    ],
)
def test_a_wrong_statement_is_named(run, few, line, message):
    result = run(f"{line} -o {'out.csv' if line.startswith('compare') else 'm.skarg'}")
    assert result.status != 0
    assert message in result.err.splitlines()[-1]


@pytest.mark.parametrize("scoring", ["--folds 2", "--folds 2 --groups document", "--test rest.csv"])
def test_compare_gives_other_models_only_the_labelled_rows(run, few, scoring):
    few[:48].to_csv("part.csv", index=False)
    few[:48].dropna().to_csv("known.csv", index=False)
    few[48:].to_csv("rest.csv", index=False)
    options = f"-m tfidf -m {QUICK} --repeats 1 {scoring}"
    taught = run(f"compare part.csv {options} {KNOWN}").rows
    alone = run(f"compare known.csv {options}").rows
    assert [row["estimator"] for row in taught[::3]] == ["tfidf", QUICK, f"{QUICK}+rules"]
    assert [row["f1"] for row in taught[:3]] == [row["f1"] for row in alone[:3]]


def test_tune_keeps_the_rules_in_every_fit(run, few, monkeypatch):
    fit = skarg.TCGNNClassifier.fit
    seen = []

    def spy(self, X, y, sample_weight=None, groups=None):
        seen.append((len(self.rules), pd.isna(y).sum()))
        return fit(self, X, y, sample_weight, groups)

    monkeypatch.setattr(skarg.TCGNNClassifier, "fit", spy)
    result = run(f"tune few.csv -m {QUICK} {KNOWN} --trials 2 --folds 2 -o m.skarg")
    assert len(result.rows) == 2
    assert seen == [(2, 72)] * 5
    assert line_of(result.err, r"rule \d")[1] == "premise"
