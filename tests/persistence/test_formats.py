"""Files that earlier releases wrote. If one fails, mend the loader, never the file."""

import json
import re
import runpy
import subprocess
import sys
import zipfile
from functools import cache
from hashlib import sha256
from pathlib import Path

import pytest
import sklearn
from sklearn.base import BaseEstimator

import skarg

FOLDER = Path(__file__).with_name("formats")
FILES = sorted(FOLDER.glob("*.skarg"))
EXPECTED = {file: json.loads(file.with_suffix(".json").read_text("utf-8")) for file in FILES}
SCRIPTS = {script.stem: runpy.run_path(str(script)) for script in FOLDER.glob("*.py")}
WRITTEN_BY = {
    "format-1": "make",
    "format-1-options": "options",
    "format-2": "make",
    "format-2-decisive": "decisive_2",
    "format-2-forests": "options_2",
    "format-2-options": "options_2",
    "format-3": "make",
    "format-3-options": "options_3",
    "format-3-release": "release_3",
}
# Processors and versions of torch round differently, and 8-bit layers magnify that.
# ATEN_CPU_CAPABILITY=default shows the effect on one machine. In the decisive file, only labels
# are compared, and they must be equal.
ROUNDING = {"stance": 0.12, "points": 0.06, "miner skarg-general": 0.06, "context read": 0.02}
OF_ONE_FILE = {("format-3", "miner joint"): 0.02}
SCIKIT_LEARN = tuple(map(int, sklearn.__version__.split(".")[:2]))
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@cache
def bundled():
    copied = dict(skarg.load(FOLDER / "format-2-decisive.skarg").steps)
    first = {"miner skarg-cdcp-1": copied["miner copied from skarg-cdcp-1"]}
    second, third = (SCRIPTS[name]["bundled_models"]() for name in ("options_2", "release_3"))
    return first | second | third


@cache
def opened(file):
    return dict(skarg.load(file).steps) | bundled()


@pytest.mark.parametrize(
    ("file", "name"),
    [(file, name) for file in FILES for name in EXPECTED[file]],
    ids=lambda value: getattr(value, "stem", value),
)
def test_an_old_file_predicts_as_it_did(file, name):
    if name.startswith("table") and SCIKIT_LEARN < (1, 9):
        pytest.skip("These are scikit-learn's own models, written by a later version of it.")
    observe = SCRIPTS[WRITTEN_BY[file.stem]]["observe"]
    tolerance = next((wide for kind, wide in ROUNDING.items() if name.startswith(kind)), 0.002)
    tolerance = OF_ONE_FILE.get((file.stem, name), tolerance)
    assert observe(name, opened(file)[name]) == pytest.approx(EXPECTED[file][name], abs=tolerance)


def test_no_released_file_was_changed_or_lost():
    """A new kept file or bundled model adds a line to ``released.sha256``; no line ever changes."""
    package = Path(skarg.__file__).parent
    files = [file for kind in ("skarg", "pickle") for file in FOLDER.glob(f"*.{kind}")]
    files += [file for file in package.glob("*/models/*") if file.suffix != ".md"]
    found = {f"{sha256(file.read_bytes()).hexdigest()}  {file.name}" for file in files}
    assert found == set((FOLDER / "released.sha256").read_text("utf-8").splitlines())


def test_every_estimator_is_in_a_kept_file():
    kept = "".join(zipfile.ZipFile(file).read("model.json").decode() for file in FILES)
    names = {name.rpartition(".")[2] for name in re.findall(r'"class":"(skarg\.[\w.]+)"', kept)}
    modules = [skarg, *(getattr(skarg, name) for name in dir(skarg) if name not in skarg.__all__)]
    public = [getattr(module, name) for module in modules for name in module.__all__]
    estimators = [e for e in public if isinstance(e, type) and issubclass(e, BaseEstimator)]
    assert {each.__name__ for each in estimators} <= names


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Only the paper's model")  # The script is that of format 1.
def test_predictions_are_identical_in_a_new_process(tmp_path):
    models = list(SCRIPTS["make"]["fitted_models"]())
    for number, (_, model) in enumerate(models):
        skarg.save(model, tmp_path / f"{number}.skarg")
        if isinstance(model, skarg.persistence.Saved):
            undeclared = model.__getstate__().keys() - model.get_params().keys()
            assert undeclared == {"format_version", "fitted_state"}
    script = (
        "import json, runpy, sys, skarg; observe = runpy.run_path(sys.argv[1])['observe'];"
        "print(json.dumps([observe(name, skarg.load(f'{i}.skarg'))"
        " for i, name in enumerate(sys.argv[2:])]))"
    )
    command = [sys.executable, "-c", script, FOLDER / "make.py", *dict(models)]
    found = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert found == [SCRIPTS["make"]["observe"](name, model) for name, model in models]
