import io
import json
import pickle
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from joblib import Memory
from scipy import sparse, stats
from sklearn import calibration, config_context, ensemble, model_selection, multiclass
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from skorch.callbacks import EarlyStopping

import skarg
from skarg import Graphs, TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.inspection import masked_f1, neg_explanation_length
from skarg.metrics import component_scorer, link_scorer, relation_scorer
from skarg.model_selection import LabelledSplit, search_space


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skarg"


@pytest.fixture
def again(path):
    def round_trip(model):
        skarg.save(model, path)
        return skarg.load(path)

    return round_trip


def rewrite(path, change=None, header=None, parts=None):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    model = json.loads(members["model.json"])
    if change:
        change(model["object"])
    members["model.json"] = json.dumps(model)
    members["skarg.json"] = json.dumps(json.loads(members["skarg.json"]) | (header or {}))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | (parts or {})).items():
            archive.writestr(name, content)


def tcgnn():
    return TCGNNClassifier(max_epochs=1, hidden_size=4, random_state=0, validation_fraction=0)


SVM, GRID = TreeKernelSVC(), {"C": [1, 2.5], "class_weight": [None, {"claim": 2}]}
WRAPPERS = {
    "grid": model_selection.GridSearchCV(SVM, GRID, cv=model_selection.StratifiedKFold(2)),
    "grid over steps": model_selection.GridSearchCV(
        Pipeline([("skip", "passthrough"), ("clf", SVM)], memory=Memory(None)),
        [{"clf": [SVM], "clf__C": np.logspace(0, 1, 2)}, {"clf__decay": (0.2,)}],
        scoring={"f1": make_scorer(f1_score, pos_label="claim"), "loss": "neg_log_loss"},
        refit="f1",
        cv=model_selection.RepeatedStratifiedKFold(n_splits=2, n_repeats=1, random_state=0),
    ),
    "random": model_selection.RandomizedSearchCV(
        SVM,
        {"C": stats.loguniform(0.1, 10), "n_jobs": range(1, 2)},
        n_iter=2,
        scoring="f1_macro",
        cv=[(np.arange(30), np.arange(30, 60))],
        random_state=np.random.RandomState(0),
    ),
    "skarg's scorers and splitter": model_selection.GridSearchCV(
        SVM,
        GRID,
        scoring={"masked": masked_f1, "length": neg_explanation_length},
        refit="masked",
        cv=LabelledSplit(2),
    ),
    "halving": model_selection.HalvingGridSearchCV(SVM, {"C": [1, 2]}, cv=2, random_state=0),
    "sigmoid": calibration.CalibratedClassifierCV(SVM, cv=2),
    "isotonic": calibration.CalibratedClassifierCV(SVM, cv=2, method="isotonic"),
    "one vs rest": multiclass.OneVsRestClassifier(SVM),
    "voting": ensemble.VotingClassifier([("a", SVM), ("b", tcgnn())], voting="soft"),
    "stacking": ensemble.StackingClassifier([("a", SVM)], cv=2),
    "threshold": model_selection.TunedThresholdClassifierCV(SVM, cv=2, store_cv_results=True),
    "embeddings": make_pipeline(tcgnn(), StandardScaler(), LogisticRegression()),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_wrappers_predict_the_same_and_fit_again(name, toy_trees, again):
    graphs, labels = Graphs.from_trees(toy_trees[0]), toy_trees[1]
    model = clone(WRAPPERS[name]).fit(graphs, labels)
    loaded = again(model)
    assert vars(loaded).keys() == vars(model).keys()
    np.testing.assert_array_equal(loaded.predict_proba(graphs), model.predict_proba(graphs))
    assert loaded.score(graphs, labels) == model.score(graphs, labels)
    if hasattr(model, "cv_results_"):
        tables = [pd.DataFrame(each.cv_results_).astype(str) for each in (loaded, model)]
        pd.testing.assert_frame_equal(*tables)
    assert len(clone(loaded).fit(graphs, labels).predict(graphs)) == len(labels)


@pytest.mark.filterwarnings("ignore:OptunaSearchCV is experimental")
def test_an_optuna_search_keeps_its_trials(toy_trees, again):
    from optuna_integration import OptunaSearchCV

    graphs, labels = Graphs.from_trees(toy_trees[0]), toy_trees[1]
    search = OptunaSearchCV(SVM, search_space(SVM), n_trials=2, cv=2, random_state=0)
    loaded = again(search.fit(graphs, labels))
    assert loaded.best_params_ == search.best_params_
    assert loaded.trials_dataframe().equals(search.trials_dataframe())
    np.testing.assert_array_equal(loaded.predict_proba(graphs), search.predict_proba(graphs))


@pytest.mark.parametrize("last", [LinearSVC(), SVC(), SGDClassifier(random_state=0)], ids=repr)
def test_scikit_learns_text_models(last, again):
    frame = pd.DataFrame({"text": ["we must act", "rents rose"] * 3, "n": 1.0, "kind": "a"})
    words = make_union(make_pipeline(TfidfVectorizer(), SelectKBest(chi2, k=2)))
    filled = make_pipeline(SimpleImputer(), FunctionTransformer(np.log1p))
    numbers = filled, make_column_selector(dtype_include=np.float64)
    columns = [("words", words, "text"), ("n", *numbers), ("kind", OneHotEncoder(), ["kind"])]
    model = make_pipeline(ColumnTransformer(columns), last).fit(frame, [0, 1] * 3)
    assert (again(model).decision_function(frame) == model.decision_function(frame)).all()


def test_a_frozen_model_and_shared_steps(toy_trees, again):
    svm = TreeKernelSVC().fit(*toy_trees[:2])
    loaded = again(ensemble.VotingClassifier([("a", FrozenEstimator(svm)), ("b", svm)]))
    assert loaded.estimators[0][1].estimator is loaded.estimators[1][1]


def test_metadata_requests_survive(again):
    with config_context(enable_metadata_routing=True):
        model = TreeKernelSVC().set_fit_request(sample_weight="w", groups=False)
    requests = again(model).get_metadata_routing().fit.requests
    assert requests == {"sample_weight": "w", "groups": False}


def test_plain_values_keep_their_types(again):
    model = TreeKernelSVC()
    model.held_ = [
        *(float("nan"), -float("inf"), 10**30, "é\ud800", (1, [2]), {1: 2, (3,): {"a"}}),
        *(np.float32(0.1), np.bool_(True), np.str_("a"), Path("a/b"), slice(1, None), range(3)),
        *(np.array(2.0), np.zeros((0, 3), np.float16), np.arange(6).reshape(2, 3).T),
        *(np.array([["a", "bc"]]), np.array([[1], [2, 3]], object), np.arange(9)[::-2]),
        *(link_scorer("recall"), sparse.csr_array([[0, 1.5]]), np.float32, {"dict": 1}),
        *(component_scorer(match="exact"), relation_scorer(), np.dtype("U3"), np.dtype(object)),
    ]
    loaded = again(model).held_
    assert repr(loaded) == repr(model.held_)
    assert loaded[14].flags.f_contiguous
    assert loaded[14].flags.writeable


def test_the_same_model_gives_the_same_bytes(toy_trees, path):
    skarg.save(tcgnn().fit(*toy_trees[:2]), path)
    first = path.read_bytes()
    skarg.save(skarg.load(path), path)
    assert path.read_bytes() == first
    assert b"skarg.classification._" not in zipfile.ZipFile(path).read("model.json")


class Mine(TreeKernelSVC):
    pass


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            make_pipeline(TreeGraphTransformer(parser=lambda s: s)),
            r"steps\[0\]\[1\].parser.*lambda",
        ),
        (TreeGraphTransformer(parser=partial(print)), "callable functools.partial"),
        (TCGNNClassifier(callbacks=[EarlyStopping()]), r"callbacks\[0\].*callbacks=None"),
        (model_selection.GridSearchCV(SVM, {}, scoring=make_scorer(max)), "builtins.max"),
        (model_selection.GridSearchCV(SVM, {}, cv=iter([])), "cv, which is an object"),
        (Mine(), "Mine"),
        ("model.skarg", "an estimator and then a path"),
    ],
)
def test_code_is_refused_when_saving_and_the_old_file_stays(model, message, path):
    path.write_text("old")
    with pytest.raises(TypeError, match=message):
        skarg.save(model, path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def fail(descriptor):
        raise OSError("No space left on device")

    path.write_text("old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="No space"):
        skarg.save(SVM, path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_cut_off_and_damaged_files(toy_trees, path):
    skarg.save(TreeKernelSVC().fit(*toy_trees[:2]), path)
    whole = path.read_bytes()
    for size in (0, 3, 35, 100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match=r"model\.skarg is .*cut off"):
            skarg.load(path)
    middle = len(whole) // 2
    path.write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
    with pytest.raises(ValueError, match="damaged"):
        skarg.load(path)


@pytest.mark.parametrize("dump", [pickle.dumps, skops.io.dumps, lambda model: b"text,label"])
def test_foreign_files(dump, path):
    path.write_bytes(dump(LogisticRegression()))
    with pytest.raises(ValueError, match=r"not a file from skarg\.save"):
        skarg.load(path)


def test_newer_files(path):
    newer = {"versions": {"skarg": "99.0"}}
    skarg.save(SVM, path)
    rewrite(path, lambda model: model["parameters"].update(novel=1), newer)
    with pytest.raises(ValueError, match=r"parameter 'novel'.*saved by skarg 99\.0.*upgrade"):
        skarg.load(path)
    rewrite(path, header={"format": 99})
    with pytest.raises(ValueError, match=r"format 99, from the newer skarg 99\.0"):
        skarg.load(path)


def test_another_librarys_version_is_named_and_not_called_damage(path):
    skarg.save(LogisticRegression(), path)
    rewrite(path, lambda model: model["state"].update(x={"made": ["range", {"novel": 1}]}))
    with pytest.raises(ValueError, match="is damaged"):
        skarg.load(path)
    rewrite(path, header={"versions": {"skarg": skarg.__version__, "scikit-learn": "99.0"}})
    with pytest.raises(ValueError, match=r"cannot be opened .* saved with scikit-learn 99\.0"):
        skarg.load(path)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_calibration_from_before_scikit_learn_1_10(path, again, monkeypatch):
    X, y = np.arange(12.0)[:, None], np.array([0, 0, 1] * 2 + [1, 0, 1] * 2)
    model = calibration.CalibratedClassifierCV(ensemble.BaggingClassifier(), cv=2, ensemble=False)
    [fold] = model.fit(X, y).calibrated_classifiers_
    [sigmoid] = fold.calibrators
    expected = 1 / (1 + np.exp(sigmoid.a_ * fold.estimator.predict_proba(X)[:, 1] + sigmoid.b_))
    skarg.save(model, path)
    monkeypatch.setattr("sklearn.__version__", "1.9.0")
    rewrite(path, header={"versions": {"skarg": skarg.__version__, "scikit-learn": "1.10.0"}})
    with pytest.raises(ValueError, match=r"calibration that needs scikit-learn 1\.10"):
        skarg.load(path)
    monkeypatch.setattr("sklearn.__version__", "1.10.0")
    rewrite(path, header={"versions": {"skarg": skarg.__version__, "scikit-learn": "1.9.0"}})
    np.testing.assert_allclose(again(skarg.load(path)).predict_proba(X)[:, 1], expected)


def test_an_imputer_and_a_loss_as_scikit_learn_1_7_saved_them(path):
    X, y = np.array([[1.0], [np.nan], [3.0]]), [1, 2, 4]
    model = make_pipeline(SimpleImputer(), ensemble.GradientBoostingRegressor(n_estimators=2))
    expected = model.fit(X, y).predict(X)
    vars(model[0]).pop("_fill_dtype", None)
    skarg.save(model, path)
    with zipfile.ZipFile(path) as archive:
        part = zipfile.ZipFile(io.BytesIO(archive.read("parts/0.skops")))
    schema = part.read("schema.json").replace(b"sklearn._loss._loss", b"_loss")
    assert b'"_loss"' in schema
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as older:
        for name in part.namelist():
            older.writestr(name, schema if name == "schema.json" else part.read(name))
    rewrite(path, parts={"parts/0.skops": buffer.getvalue()})
    np.testing.assert_array_equal(skarg.load(path).predict(X), expected)


def test_a_pickle_from_a_newer_release_says_so():
    with pytest.raises(ValueError, match="holds an estimator of the newer format 99"):
        TreeKernelSVC().__setstate__(SVM.__getstate__() | {"format_version": 99})


def test_a_parameter_added_later_gets_its_default(path):
    skarg.save(TCGNNClassifier(dual_rate=0.1, alpha=0.2), path)
    rewrite(path, lambda model: model["parameters"].pop("dual_rate"))
    assert skarg.load(path).get_params() == TCGNNClassifier(alpha=0.2).get_params()


def test_only_scikit_learns_fitted_models_warn_of_its_version(path, recwarn):
    older = {"versions": {"skarg": "0.1.0", "scikit-learn": "1.0"}}
    skarg.save(model_selection.GridSearchCV(make_pipeline(SVM), {}), path)
    rewrite(path, header=older)
    skarg.load(path)
    assert not recwarn
    skarg.save(LogisticRegression(), path)
    rewrite(path, header=older)
    with pytest.warns(UserWarning, match=r"version 1\.0"):
        skarg.load(path)


@pytest.mark.parametrize(
    "value",
    [
        {"function": "builtins.print"},
        {"function": "skarg.save"},
        {"function": "this.anything"},
        {"object": {"class": "collections.Counter"}},
        {"object": {"class": "skarg.Document"}},
        {"made": ["scipy_distribution", {"name": "describe", "args": [], "kwds": {"dict": {}}}]},
        {"made": ["open", {}]},
        {"skops": 0},
        {"skops": 1},
        {"pickle": ""},
    ],
    ids=str,
)
def test_nothing_outside_the_allow_list_is_loaded(value, path, capsys):
    parts = {f"parts/{i}.skops": skops.io.dumps(each) for i, each in enumerate([print, SVM.fit])}
    skarg.save(SVM, path)
    rewrite(path, lambda model: model["state"].update(held_=value), parts=parts)
    with pytest.raises(ValueError, match="which skarg does not load"):
        skarg.load(path)
    assert not capsys.readouterr().out


def test_a_file_cannot_replace_a_method(path):
    skarg.save(SVM, path)
    rewrite(path, lambda model: model["state"].update(predict=None))
    with pytest.raises(ValueError, match=r"replacement for skarg\.TreeKernelSVC\.predict"):
        skarg.load(path)


def test_a_file_that_unpacks_to_far_more_than_its_size(path, monkeypatch):
    monkeypatch.setattr("skarg.persistence._file._ALWAYS_ALLOWED", 1000)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("skarg.json", " " * 1_000_000)
    path.write_bytes(buffer.getvalue())
    with pytest.raises(ValueError, match="would unpack to 1,000,000 bytes"):
        skarg.load(path)
