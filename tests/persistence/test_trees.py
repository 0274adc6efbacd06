"""Forests and boosting come back exactly, and damaged node arrays never reach compiled code."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from sklearn import ensemble
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import skarg

X, y = make_classification(120, 6, n_classes=3, n_informative=4, random_state=0)
FRAME = pd.DataFrame(X).rename(columns=str).assign(kind=pd.Categorical(np.take(list("abc"), y)))
FRAME.iloc[::7, 0] = np.nan
FOREST = ensemble.RandomForestClassifier(2, random_state=0)
BOOSTING = ensemble.GradientBoostingClassifier(n_estimators=2, subsample=0.8, random_state=0)
HISTOGRAM = ensemble.HistGradientBoostingClassifier(max_iter=2, random_state=0)
CASES = {
    "tree": (DecisionTreeClassifier(ccp_alpha=0.01, max_leaf_nodes=9), X, y),
    "forest": (FOREST, FRAME.drop(columns="kind"), y),
    "multi-label": (ensemble.ExtraTreesClassifier(2), X, np.eye(3)[y]),
    "text": (make_pipeline(TfidfVectorizer(), FOREST), ["we must", "it rose"] * 4, [0, 1] * 4),
    "boosting": (BOOSTING, X, y),
    "two classes": (clone(BOOSTING).set_params(init=LogisticRegression()), X, y > 0),
    "regression": (ensemble.GradientBoostingRegressor(n_estimators=2, loss="huber"), X, 1.0 * y),
    "histogram": (clone(HISTOGRAM).set_params(early_stopping=True, scoring="f1_macro"), X, y),
    "categories": (HISTOGRAM, FRAME, y),
    "adaboost": (ensemble.AdaBoostClassifier(n_estimators=2), X, y),
    "bagging": (ensemble.BaggingClassifier(n_estimators=2, max_features=3), X, y),
    "isolation": (ensemble.IsolationForest(n_estimators=2), X, None),
}
if "categorical_features" in FOREST.get_params():  # From scikit-learn 1.10 on.
    BY_KIND = {"categorical_features": [6], "random_state": 0}
    CASES["category sets"] = (DecisionTreeClassifier(**BY_KIND), FRAME, y == 1)
    CASES["category hashes"] = (ensemble.ExtraTreesClassifier(2, **BY_KIND), np.c_[X, y], y)


@pytest.mark.parametrize("name", CASES)
def test_trees_predict_as_they_did(name, tmp_path):
    model, X, y = CASES[name]
    model = clone(model).fit(X, y)
    skarg.save(model, tmp_path / "model.skarg")
    loaded = skarg.load(tmp_path / "model.skarg")
    method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
    np.testing.assert_array_equal(getattr(loaded, method)(X), getattr(model, method)(X))
    if name == "tree":
        assert loaded.get_depth() == model.get_depth()


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("tree", "left_child", 0),
        ("tree", "left_child", -1),
        ("tree", "right_child", 10**6),
        ("tree", "feature", 6),
        ("tree", "feature", -2),
        ("tree", "n_classes", 9),
        ("forest", "n_features_in_", 2),
        ("boosting", "n_features_in_", 2),
        ("histogram", "left", 0),
        ("histogram", "feature_idx", 6),
        ("histogram", "is_categorical", 1),
        ("categories", "bitset_idx", 99),
        ("categories", "n_features_in_", 2),
    ],
)
def test_a_damaged_tree_is_refused(name, key, value, tmp_path):
    model, X, y = CASES[name]
    skarg.save(clone(model).fit(X, y), path := tmp_path / "model.skarg")
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    arrays = {k: v.copy() for k, v in safetensors.numpy.load(members["arrays.safetensors"]).items()}

    def damage(node):
        if isinstance(node.get(key), dict):
            arrays[node[key].get("array", "0")][0] = value
        elif key in node:
            node[key] = value
        return node

    members["model.json"] = json.dumps(json.loads(members["model.json"], object_hook=damage))
    members["arrays.safetensors"] = safetensors.numpy.save(arrays)
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in members.items():
            archive.writestr(each, content)
    with pytest.raises(ValueError, match="a decision tree does not fit its model"):
        skarg.load(path)


@pytest.mark.skipif("category sets" not in CASES, reason="Needs scikit-learn 1.10.")
def test_a_tree_whose_mask_of_categories_is_cut_is_refused(tmp_path):
    model, X, y = CASES["category sets"]
    model = clone(model).fit(X, y)
    model.is_categorical_ = model.is_categorical_[-2:]
    with pytest.raises(TypeError, match="it has other features"):
        skarg.save(model, tmp_path / "model.skarg")


def test_boosting_whose_first_guess_has_too_few_classes_is_refused(tmp_path):
    model = clone(BOOSTING).fit(X, y)
    model.init_.fit(X, y > 0)
    with pytest.raises(TypeError, match="it has other classes"):
        skarg.save(model, tmp_path / "model.skarg")
