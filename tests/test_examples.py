import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    def run_example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run_example


def test_no_example_is_left_untested():
    tests = "".join(file.read_text("utf-8") for file in Path(__file__).parent.rglob("test_*.py"))
    assert [file.name for file in EXAMPLES.glob("*.py") if file.stem not in tests] == []


def test_the_comparison_prints_every_model(run):
    lines = run("compare_tcgnn_tksvm", "--max-epochs", 1, "--alpha", 0.2, "--delta", 0.4).split(
        "\n"
    )
    names = ["Majority", "TF-IDF", "TK-SVM", "TC-GNN (STK)", "TC-GNN (SSTK)", "TC-GNN (PTK)"]
    assert [line[: len(name)] for line, name in zip(lines[2:8], names, strict=True)] == names
    assert "[+0.0, +0.0]" in lines[3]
    assert lines[7].endswith("alpha=0.2, delta=0.4")
    assert "model-labelled" in lines[8]


def test_pipelines(run):
    assert run("compose_pipelines", "--max-epochs", 1).count("macro F1 0.") == 3


def test_grid_search(run):
    output = run("grid_search", "--max-epochs", 1, "--folds", 2)
    assert "TreeKernelSVC()" in output
    assert "NaN" not in output


def test_staged_calibration(run):
    lines = run("staged_calibration", "--max-epochs", 1).splitlines()
    assert [line.count("macro F1 0.") for line in lines[:4]] == [1] * 4
    assert "alpha=" in lines[4]


def test_optuna_prunes_a_trial_early(run):
    output = run("optuna_study", "--trials", 5, "--max-epochs", 3)
    assert "PRUNED after 2 epochs" in output
    assert "COMPLETE after 3 epochs" in output


def test_links(run, tiny_bert):
    output = run("predict_links", "--encoder", tiny_bert, "--max-epochs", 2)
    assert "Link F1" in output
    assert "] The town should" in output


def test_links_are_skipped_without_an_encoder(run, tmp_path):
    assert run("predict_links", "--encoder", tmp_path / "absent").startswith("Skipping")
