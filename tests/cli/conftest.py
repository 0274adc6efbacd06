import csv
import io
import shlex
import shutil
from dataclasses import replace
from typing import NamedTuple

import pytest

from skarg.cli import main
from skarg.datasets import load_sample
from skarg.io import write_brat, write_table

TINY_MINER = (
    "miner:segmenter=sentences,classifier__clf__max_epochs=8,classifier__clf__hidden_size=8,"
    "linker__links__n_members=1,linker__links__max_epochs=2,linker__links__hidden_size=8"
)


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A table, a brat folder, and a classifier and a miner that the command trained on them."""
    folder, sample = tmp_path_factory.mktemp("cli"), load_sample("test")
    write_table(sample.frame[["text", "label", "document", "position"]], folder / "table.csv")
    write_brat([replace(each, attributes={}) for each in sample.documents], folder / "brat")
    (folder / "essay.txt").write_bytes(sample.documents[1].text.replace("? ", "?\r\n\r\n").encode())
    for data, model, name in [("table.csv", "svm", "svm"), ("brat", TINY_MINER, "miner")]:
        out = folder / f"{name}.skarg"
        assert main(["train", str(folder / data), "--model", model, "--out", str(out)]) == 0
    return folder


@pytest.fixture
def run(files, tmp_path, monkeypatch, capsys):
    """Run a command line in a fresh folder that has those files."""
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run_command(line, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        capsys.readouterr()
        return Result(main(shlex.split(line)), *capsys.readouterr())

    return run_command
