"""Files that earlier releases wrote. If one fails, mend the loader, never the file."""

import json
import re
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from sklearn.base import BaseEstimator

import skarg

FOLDER = Path(__file__).with_name("formats")
FILES = sorted(FOLDER.glob("*.skarg"))
observe = runpy.run_path(str(FOLDER / "make.py"))["observe"]
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_an_old_file_predicts_as_it_did(file):
    expected, models = json.loads(file.with_suffix(".json").read_text("utf-8")), skarg.load(file)
    assert list(models.named_steps) == list(expected)
    for name, model in models.steps:
        # Processors round differently.
        assert observe(name, model) == pytest.approx(expected[name], abs=2e-3), name


def test_every_estimator_is_in_a_kept_file():
    kept = "".join(zipfile.ZipFile(file).read("model.json").decode() for file in FILES)
    names = {name.rpartition(".")[2] for name in re.findall(r'"class":"(skarg\.[\w.]+)"', kept)}
    modules = [skarg, *(getattr(skarg, name) for name in skarg._SUBPACKAGES)]
    public = [getattr(module, name) for module in modules for name in module.__all__]
    estimators = [e for e in public if isinstance(e, type) and issubclass(e, BaseEstimator)]
    assert {each.__name__ for each in estimators} <= names


@pytest.mark.slow
def test_predictions_are_identical_in_a_new_process(tmp_path):
    models = list(runpy.run_path(str(FOLDER / "make.py"))["fitted_models"]())
    for number, (_, model) in enumerate(models):
        skarg.save(model, tmp_path / f"{number}.skarg")
    script = (
        "import json, runpy, sys, skarg; observe = runpy.run_path(sys.argv[1])['observe'];"
        "print(json.dumps([observe(name, skarg.load(f'{i}.skarg'))"
        " for i, name in enumerate(sys.argv[2:])]))"
    )
    command = [sys.executable, "-c", script, FOLDER / "make.py", *dict(models)]
    found = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert found == [observe(name, model) for name, model in models]
