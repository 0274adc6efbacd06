"""The declared state of every estimator, and the tables that keep older files opening."""

import inspect
import json
import pickle
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.base import BaseEstimator, clone
from torch import nn

import skarg
from skarg.persistence import Saved, _migrations
from skarg.persistence._state import saved_attributes
from skarg.training._weights import export_weights, import_weights

FILES = sorted(Path(__file__).with_name("formats").glob("*.skarg"))
FILES = [file for file in FILES if "forests" not in file.stem]  # Those hold nothing of skarg's.
MODULES = [skarg, *(getattr(skarg, name) for name in dir(skarg) if name not in skarg.__all__)]
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}
ESTIMATORS = {
    n: e for n, e in PUBLIC.items() if inspect.isclass(e) and issubclass(e, BaseEstimator)
}
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@cache
def kept_parameters():
    """Return the parameters that every kept file of an estimator has."""
    found = {}

    def note(node):
        if isinstance(node.get("class"), str) and node["class"].startswith("skarg."):
            name, names = node["class"].rpartition(".")[2], set(node["parameters"])
            found[name] = found.get(name, names) & names
        return node

    for file in FILES:
        json.loads(zipfile.ZipFile(file).read("model.json"), object_hook=note)
    return found


@cache
def kept_models():
    def within(model):
        yield model
        fitted = model.__getstate__()["fitted_state"].values() if isinstance(model, Saved) else ()
        for part in [*fitted, *(step for _, step in getattr(model, "steps", ()))]:
            yield from within(part) if isinstance(part, BaseEstimator) else ()

    return [model for file in FILES for model in within(skarg.load(file))]


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_new_parameter_has_its_old_value_in_the_table(name):
    assert issubclass(ESTIMATORS[name], Saved)
    now = inspect.signature(ESTIMATORS[name]).parameters.keys()
    added = _migrations.ADDED_PARAMETERS.get(name, {}).keys()
    assert now - kept_parameters().get(name, now) == added, "See ADDED_PARAMETERS."


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_new_key_of_the_state_has_its_old_value_in_the_table(name):
    for model in (each for each in kept_models() if type(each) is ESTIMATORS[name]):
        state = model.__getstate__()["fitted_state"]
        assert saved_attributes(type(model)).keys() - state.keys() == set(), "See ADDED_STATE."
        if "architecture" in state:
            # An argument with a default would follow the code, where it must follow the file.
            networks = [model.net_.module_, *model._members()]
            own = [b for n in networks for b in type(n).__mro__ if b.__module__.startswith("skarg")]
            listed = (p for base in own for p in inspect.signature(base).parameters.values())
            optional = {p.name for p in listed if p.default is not p.empty}
            assert optional - state["architecture"].keys() == set(), "See ADDED_STATE."


@pytest.mark.parametrize("name", sorted(ESTIMATORS.keys() & skarg.classification.__all__))
def test_a_new_key_within_the_state_has_its_old_value_in_the_table(name, toy_trees):
    model = ESTIMATORS[name]()
    quick = {"max_epochs": 1} if "max_epochs" in model.get_params() else {}
    new = model.set_params(**quick).fit(*toy_trees[:2]).__getstate__()["fitted_state"]
    network = new.get("architecture", {}).get("network")
    for kept in (each for each in kept_models() if type(each) is type(model)):
        old = kept.__getstate__()["fitted_state"]
        if old.get("architecture", {}).get("network") == network:
            dicts = [k for k in new if isinstance(new[k], dict) and isinstance(old[k], dict)]
            keys = [
                (k, key) for k in dicts if k not in ("weights", "fingerprint") for key in new[k]
            ]
            assert [(k, key) for k, key in keys if key not in old[k]] == [], "See ADDED_STATE."


def test_a_pickle_of_the_first_release_opens():
    kept = pickle.loads((FILES[0].parent / "skarg-0.1.pickle").read_bytes())
    for graphs in (kept["transformer"].transform(kept["texts"]), kept["graphs"]):
        found = [model.predict_proba(graphs) for model in kept["classifiers"]]
        np.testing.assert_allclose(found, kept["expected"], atol=1e-4)
    assert kept["document"].components[0].text == kept["texts"][0]
    assert all(clone(each).get_params() for each in kept["others"][:5])


def test_an_added_parameter_loads_with_its_old_value_whatever_the_default(monkeypatch):
    monkeypatch.setitem(_migrations.ADDED_PARAMETERS, "TreeKernelSVC", {"mu": 0.9, "C": 7})
    older = skarg.TreeKernelSVC(C=2)
    del older.mu
    loaded = pickle.loads(pickle.dumps(older))
    assert (loaded.mu, loaded.C) == (0.9, 2)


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
