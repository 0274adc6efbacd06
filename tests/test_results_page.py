import importlib
import shutil
from pathlib import Path

import pandas as pd
import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module


@pytest.fixture
def stored(script, monkeypatch, tmp_path):
    """The module of stored tables, reading and writing a copy of them."""
    module = script("stored_tables")
    monkeypatch.setattr(module, "RESULTS", shutil.copytree(module.RESULTS, tmp_path / "results"))
    return module


def test_the_manuals_tables_are_those_of_the_result_files(script):
    writer = script("write_results")
    page = writer.PAGE.read_text("utf-8")
    assert page == writer.current_page()
    assert "| TC-GNN (PTK) |" in page


def test_a_run_of_one_system_shows_the_papers_figure_and_saves_only_its_own_rows(
    script, stored, monkeypatch, capsys
):
    tables, before = script("paper_tables"), stored.read("abstrct")
    measured = before[before["estimator"].isin(["TF-IDF", "TK-SVM"])].assign(f1=0.123)
    monkeypatch.setitem(tables.TABLES, "abstrct", lambda plan: measured)
    command = ["--tables", "abstrct", "weights", "--systems", "TK-SVM"]

    tables.main(command)
    line = next(line for line in capsys.readouterr().out.splitlines() if "TK-SVM" in line)
    figures = line.partition("TK-SVM")[2].split()
    assert (figures[0], figures[-1]) == ("12.3", "84.8")
    pd.testing.assert_frame_equal(stored.read("abstrct"), before)

    tables.main([*command, "--save"])
    expected = before.assign(f1=before["f1"].mask(before["estimator"] == "TK-SVM", 0.123))
    by_row = [
        t.set_index(["estimator", "test", "label"]) for t in (stored.read("abstrct"), expected)
    ]
    pd.testing.assert_frame_equal(*by_row, check_like=True)
    assert list(stored.read("abstrct")["estimator"].unique()) == list(before["estimator"].unique())


def test_an_unknown_system_and_an_absent_corpus_are_named(script, monkeypatch, tmp_path, capsys):
    main = script("paper_tables").main
    with pytest.raises(SystemExit):
        main(["--tables", "ukp", "--systems", "TK SVM"])
    assert "no system 'TK SVM'; choose from ['TF-IDF'" in capsys.readouterr().err

    monkeypatch.setenv("SKARG_DATA", str(tmp_path))
    monkeypatch.setenv("SKARG_CACHE", str(tmp_path))
    (tmp_path / "corpora" / "ibm2015").mkdir(parents=True)  # So that nothing is downloaded.
    with pytest.raises(SystemExit, match="for want of a corpus: ukp, ibm_claim"):
        main(["--tables", "ukp", "ibm_claim"])
    assert f"put it in {tmp_path}" in capsys.readouterr().err
