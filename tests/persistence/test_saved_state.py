"""The declared state of every estimator, and the migrations that keep older files opening."""

import inspect
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.base import BaseEstimator
from torch import nn

import skarg
from skarg.persistence import Saved, _past
from skarg.persistence._frozen._tuned_encoder import TunedEncoder
from skarg.persistence._state import saved_attributes
from skarg.training._weights import export_weights, import_weights

FILES = sorted(Path(__file__).with_name("formats").glob("*.skarg"))
FILES = [file for file in FILES if "forests" not in file.stem]  # Those hold nothing of skarg's.
MODULES = [skarg, *(getattr(skarg, name) for name in dir(skarg) if name not in skarg.__all__)]
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}
ESTIMATORS = {
    n: e for n, e in PUBLIC.items() if inspect.isclass(e) and issubclass(e, BaseEstimator)
} | {"TunedEncoder": TunedEncoder}
# From format 3 on, a file leaves these keys out where they would be empty.
OPTIONAL_KEYS = {"commits", "word_by_word"}
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@cache
def kept_models():
    """Return each estimator within the kept files, with its file."""

    def within(model):
        yield model
        fitted = model.__getstate__()["fitted_state"].values() if isinstance(model, Saved) else ()
        steps = [step for _, step in getattr(model, "steps", ())]
        for part in [*fitted, *steps, getattr(model, "encoder", None)]:
            yield from within(part) if isinstance(part, BaseEstimator) else ()

    return [(model, file) for file in FILES for model in within(skarg.load(file))]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_migrations_leave_exactly_todays_parameters(file, monkeypatch):
    differences = set()

    def migrate_and_compare(estimator, version, parameters, fitted):
        _past.migrate(estimator, version, parameters, fitted)
        today = inspect.signature(ESTIMATORS[estimator]).parameters.keys()
        saved = {name for name in parameters if not name.startswith("_")}
        differences.update((estimator, name) for name in today ^ saved)

    monkeypatch.setattr("skarg.persistence._state.migrate", migrate_and_compare)
    skarg.load(file)
    assert differences == set()
    assert all(issubclass(each, Saved) for each in ESTIMATORS.values())


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_new_key_of_the_state_has_its_old_value(name):
    kept = [(model, file) for model, file in kept_models() if type(model) is ESTIMATORS[name]]
    assert kept, "Add a kept file."
    for model, file in kept:
        state = model.__getstate__()["fitted_state"]
        missing = saved_attributes(type(model)).keys() - state.keys()
        assert missing <= (OPTIONAL_KEYS if file.stem >= "format-3" else set()), "Add a migration."
        if "architecture" in state:
            # An argument with a default would follow the code, where it must follow the file.
            networks = [model.net_.module_, *model._members()]
            own = [b for n in networks for b in type(n).__mro__ if b.__module__.startswith("skarg")]
            listed = (p for base in own for p in inspect.signature(base).parameters.values())
            optional = {p.name for p in listed if p.default is not p.empty}
            assert optional - state["architecture"].keys() == set(), "Add a migration."


@pytest.mark.parametrize("name", sorted(ESTIMATORS.keys() & skarg.classification.__all__))
def test_a_new_key_within_the_state_has_its_old_value(name, toy_trees):
    model = ESTIMATORS[name]()
    quick = {"max_epochs": 1} if "max_epochs" in model.get_params() else {}
    new = model.set_params(**quick).fit(*toy_trees[:2]).__getstate__()["fitted_state"]
    network = new.get("architecture", {}).get("network")
    kept = [each for each, _ in kept_models() if type(each) is type(model)]
    states = [each.__getstate__()["fitted_state"] for each in kept]
    alike = [old for old in states if old.get("architecture", {}).get("network") == network]
    assert alike, "Add a kept file."
    for old in alike:
        dicts = [k for k in new if isinstance(new[k], dict) and isinstance(old[k], dict)]
        keys = [(k, key) for k in dicts if k not in ("weights", "fingerprint") for key in new[k]]
        assert [(k, key) for k, key in keys if key not in old[k]] == [], "Add a migration."


def test_a_step_can_add_and_remove_parameters(monkeypatch, tmp_path):
    def step(estimator, parameters, fitted):
        parameters.setdefault("mu", 0.9)
        parameters["C"] = 1 / parameters.pop("penalty")

    older = skarg.TreeKernelSVC()
    del older.mu, older.C
    older.penalty = 0.25
    with monkeypatch.context() as then:
        then.setattr(skarg.TreeKernelSVC, "__init__", lambda self, penalty: None)
        then.setattr("skarg.persistence._state.FORMAT", 2)
        skarg.save(older, tmp_path / "older.skarg")
        pickled = pickle.dumps(older)
    with pytest.raises(ValueError, match="the parameter 'penalty'"):
        skarg.load(tmp_path / "older.skarg")
    monkeypatch.setitem(_past._STEPS, 2, [step])
    for loaded in (skarg.load(tmp_path / "older.skarg"), pickle.loads(pickled)):
        assert vars(loaded) == vars(skarg.TreeKernelSVC(mu=0.9, C=4))


def test_a_renamed_attribute_keeps_its_key(toy_trees):
    class Renamed(skarg.TreeKernelSVC):
        _saved = {"slope": "_steepness"}  # noqa: RUF012

    svm, renamed = skarg.TreeKernelSVC().fit(*toy_trees[:2]), object.__new__(Renamed)
    renamed.__setstate__(svm.__getstate__())
    assert renamed._steepness == svm._slope
    assert (
        renamed.__getstate__()["fitted_state"].keys() == svm.__getstate__()["fitted_state"].keys()
    )


def test_renamed_modules_keep_the_names_of_their_weights():
    old = nn.ModuleDict({"block": nn.ModuleDict({"head": nn.Sequential(nn.Linear(2, 3))})})
    new = nn.ModuleDict({"layers": nn.ModuleList([nn.ModuleDict({"out": nn.Linear(2, 3)})])})
    new.saved_as, new.layers[0].saved_as = {"layers.0": "block"}, {"out": "head.0"}
    import_weights(new, export_weights(old))
    assert torch.equal(new.layers[0].out.weight, old.block.head[0].weight)
    np.testing.assert_equal(export_weights(new), export_weights(old))
