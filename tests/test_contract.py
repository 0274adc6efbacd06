"""What every estimator promises to scikit-learn, skorch and Optuna."""

import inspect
import pickle
import pickletools
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import joblib
import numpy as np
import optuna
import pandas as pd
import pytest
import torch
from nltk import Tree
from optuna_integration import OptunaSearchCV
from sklearn import clone, config_context
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.validation import check_is_fitted
from skorch.callbacks import BatchScoring, Callback, EarlyStopping, EpochScoring, LRScheduler

import skarg
from skarg.model_selection import PruningCallback
from skarg.training import GraphEstimator
from skarg.training._callbacks import Patience

MODULES = [getattr(skarg, name) for name in dir(skarg) if name not in skarg.__all__]
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}
ESTIMATORS = {
    n: e for n, e in PUBLIC.items() if inspect.isclass(e) and issubclass(e, BaseEstimator)
}
CLASSIFIERS, NEURAL = (
    ["svm", "tcgnn", "bilstm", "treelstm"],
    ["tcgnn", "bilstm", "treelstm", "links"],
)
QUICK = {
    "hidden_size": 16,
    "max_epochs": 12,
    "learning_rate": 0.02,
    "dropout": 0.1,
    "random_state": 0,
}


def only(names):
    return pytest.mark.parametrize("case", names, indirect=True)


@pytest.fixture(params=["svm", *NEURAL])
def case(request, toy_trees, toy_documents):
    if request.param == "links":
        transformer = skarg.ArgumentGraphTransformer(request.getfixturevalue("tiny_bert"))
        X, groups = toy_documents, np.arange(40) // 2
        y = [document.link_matrix() for document in X]
        model, wrong = skarg.GCNLinkPredictor(n_members=1, **QUICK), "structure"
    else:
        transformer, (trees, y, groups) = skarg.TreeGraphTransformer(), toy_trees
        X = [" ".join(tree.leaves()) for tree in trees]
        model, wrong = {
            "svm": (skarg.TreeKernelSVC(), "kernel"),
            "tcgnn": (skarg.TCGNNClassifier(batch_size=8, **QUICK | {"max_epochs": 6}), "kernel"),
            "accurate": (
                skarg.TCGNNClassifier(batch_size=8, n_members=2, **QUICK),
                "kernel",
            ),
            "bilstm": (skarg.BiLSTMClassifier("both", batch_size=16, **QUICK), "view"),
            "treelstm": (skarg.TreeLSTMClassifier(batch_size=16, **QUICK), "verbose"),
        }[request.param]
    return SimpleNamespace(
        X=X,
        y=y,
        groups=groups,
        model=model,
        wrong=wrong,
        graphs=transformer.transform(X),
        pipeline=Pipeline([("graphs", transformer), ("model", model)]),
        searched="model__C" if request.param == "svm" else "model__weight_decay",
    )


def flat(probabilities):
    return np.concatenate([np.ravel(row) for row in probabilities])


def brief(model):
    """Shorten the training of a network, where a test does not need it to learn."""
    return model.set_params(max_epochs=2) if isinstance(model, GraphEstimator) else model


def state(*things):
    generators = torch.get_rng_state().numpy(), np.random.get_state()  # noqa: NPY002
    return joblib.hash((things, generators))


def documented_attributes(kind):
    section = re.search(r"(?s)Attributes\n-+\n(.*?)(\n\n|$)", inspect.getdoc(kind))
    return re.findall(r"(?m)(?:^|, )(\w+_)(?=,| :|$)", section[1] if section else "")


@pytest.fixture(scope="module", params=ESTIMATORS)
def fitted(request, toy_trees, toy_documents):
    """Each public estimator, fitted briefly on what it takes; a new one needs a line here."""
    (trees, labels, _), documents = toy_trees, toy_documents[:8]
    texts = [" ".join(tree.leaves()) for tree in trees[:8]]
    small = QUICK | {"max_epochs": 2, "validation_fraction": 0}
    graphs = skarg.Graphs.from_trees(trees)
    arguments = skarg.ArgumentGraphTransformer("skarg-en-1").transform(documents)
    frame = pd.DataFrame({"text": texts, "topic": "Things should change"})
    linker = skarg.GCNLinkPredictor(n_members=1, **small)
    segmenter = skarg.mining.TokenSegmenter(**small | {"max_epochs": 10})
    settings, X, y, method = {
        "ArgumentGraphTransformer": ({"encoder": "skarg-en-1"}, documents, None, "transform"),
        "ArgumentMiner": (
            {"segmenter": segmenter, "classifier": "drop", "linker": linker, "random_state": 0},
            documents,
            None,
            "predict",
        ),
        "BiLSTMClassifier": (small, graphs, labels, "predict_proba"),
        "ConstituencyParser": ({}, texts, None, "transform"),
        "DummyLinkPredictor": ({}, arguments, documents, "predict_proba"),
        "GCNLinkPredictor": (linker.get_params(), arguments, documents, "predict_proba"),
        "KeyPointAnalyzer": ({"key_points": texts[:2]}, frame, None, "decision_function"),
        "SentenceSegmenter": ({}, documents, None, "predict"),
        "StanceClassifier": ({}, frame, labels[:8], "predict_proba"),
        "TCGNNClassifier": (small, graphs, labels, "predict_proba"),
        "TokenSegmenter": (segmenter.get_params(), documents, None, "predict"),
        "TreeGraphTransformer": ({}, texts, None, "transform"),
        "TreeKernelSVC": ({}, graphs, labels, "decision_function"),
        "TreeLSTMClassifier": (small, graphs, labels, "predict_proba"),
    }[request.param]
    model = ESTIMATORS[request.param](**settings)

    def use(model, rows=range(8)):
        """Return the model's output for each of these rows, as an array of numbers."""
        part = _safe_indexing(X, np.array(rows, dtype=int))
        return list(map(as_numbers, getattr(model, method)(part)))

    unfitted, before = clone(model), state(model.get_params(), X, y)
    returned = model.fit(X, y)
    changed = state(model.get_params(), X, y) != before
    return SimpleNamespace(
        model=model, unfitted=unfitted, returned=returned, changed=changed, use=use
    )


def as_numbers(row):
    if isinstance(row, skarg.Document):
        parts = [(part.start, part.end, part.probability) for part in row.components]
        row = parts + [(link.source, link.target, link.probability) for link in row.links]
    elif isinstance(row, Tree):
        row = list(str(row).encode())
    elif hasattr(row, "graphs"):
        row = row.graphs[[row.position]].features
    return np.ravel(row).astype(float)


def test_fit_returns_the_model_and_leaves_parameters_input_and_generators_alone(fitted):
    assert fitted.returned is fitted.model
    assert not fitted.changed


def test_what_is_learned_is_documented_and_ends_in_an_underscore(fitted):
    added = vars(fitted.model).keys() - vars(fitted.unfitted).keys()
    public = {name for name in added if not name.startswith("_")}
    documented = documented_attributes(type(fitted.model))
    assert public - set(documented) == set()
    assert [name for name in documented if not hasattr(fitted.model, name)] == []
    assert [name for name in documented if hasattr(fitted.unfitted, name)] == []


def test_it_needs_a_fit_exactly_if_its_tag_says_so(fitted):
    check_is_fitted(fitted.model)
    if get_tags(fitted.unfitted).requires_fit:
        with pytest.raises(NotFittedError):
            check_is_fitted(fitted.unfitted)
        with pytest.raises(NotFittedError):
            fitted.use(fitted.unfitted)
    else:
        np.testing.assert_equal(fitted.use(fitted.unfitted), fitted.use(fitted.model))


def test_using_it_changes_nothing_and_a_pickle_does_the_same(fitted):
    copy, before = pickle.loads(pickle.dumps(fitted.model)), state(fitted.model)
    expected = fitted.use(fitted.model)
    assert state(fitted.model) == before
    np.testing.assert_equal(fitted.use(copy), expected)


def test_a_row_ignores_its_neighbours_and_there_may_be_none(fitted):
    everything = fitted.use(fitted.model)
    assert len({row.tobytes() for row in everything}) > 1
    found = fitted.use(fitted.model, [7, 2, 7])
    np.testing.assert_allclose(flat(found), flat(everything[i] for i in (7, 2, 7)), atol=1e-5)
    assert fitted.use(fitted.model, []) == []


@only(["tcgnn", "bilstm", "treelstm"])
def test_a_network_is_a_transformer_too(case):
    embedded = brief(case.model).fit_transform(case.graphs, case.y)
    assert embedded.shape == (60, len(case.model.get_feature_names_out()))
    np.testing.assert_allclose(case.model.transform(case.graphs[5:7]), embedded[5:7], atol=1e-5)


@only(CLASSIFIERS)
def test_a_sample_without_weight_teaches_nothing(case):
    weights, wrong = np.arange(60) >= 12, np.r_[np.roll(case.y[:12], 1), case.y[12:]]
    model = brief(case.model)
    found = [model.fit(case.graphs, y, weights).predict_proba(case.graphs) for y in (case.y, wrong)]
    np.testing.assert_allclose(*found, atol=1e-6)
    with pytest.raises(ValueError, match="weight"):
        model.fit(case.graphs, case.y, np.zeros(60))


def test_a_matrix_no_samples_and_no_labels_are_refused(case):
    with pytest.raises(TypeError, match="takes Graphs, not"):
        case.model.fit(np.ones((len(case.y), 3)), case.y)
    with pytest.raises(ValueError, match=r"sample|empty|Add documents"):
        case.model.fit(case.graphs[:0], case.y[:0])
    with pytest.raises(ValueError, match="y "):
        case.model.fit(case.graphs, None)


def test_fits_repeat_exactly_even_in_threads(case):
    def fit(_):
        return flat(brief(clone(case.model)).fit(case.graphs, case.y).predict_proba(case.graphs))

    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_array_equal(list(pool.map(fit, range(2))), [fit(None)] * 2)


@only(["accurate", *CLASSIFIERS, "links"])
def test_a_pickle_holds_the_declared_state_in_plain_arrays(case):
    model = brief(case.model).fit(case.graphs, case.y)
    undeclared = model.__getstate__().keys() - model.get_params().keys()
    assert undeclared == {"format_version", "fitted_state"}
    expected = flat(model.predict_proba(case.graphs)[[7, 2]])
    if isinstance(model, GraphEstimator):
        model.set_params(hidden_size=3)
    saved = pickle.dumps(case.pipeline)
    names = {arg.split(".")[0] for _, arg, _ in pickletools.genops(saved) if isinstance(arg, str)}
    assert not names & {"torch", "skorch", "SVC", "Graphs"}
    found = pickle.loads(saved).predict_proba([case.X[7], case.X[2]])
    np.testing.assert_allclose(flat(found), expected, atol=1e-5)


def test_pipeline_memory_transforms_once(case, tmp_path, monkeypatch):
    pipeline = case.pipeline.set_params(memory=str(tmp_path), model=brief(case.model))
    expected = clone(pipeline).fit(case.X, case.y)[-1].predict_proba(case.graphs)
    monkeypatch.setattr(type(pipeline[0]), "transform", None)
    found = clone(pipeline).fit(case.X, case.y)[-1].predict_proba(case.graphs)
    np.testing.assert_array_equal(flat(found), flat(expected))


def test_grid_search_in_workers_with_groups(case):
    search = GridSearchCV(
        case.pipeline, {case.searched: [0.5, 2]}, cv=GroupKFold(2), n_jobs=2, error_score="raise"
    )
    assert (
        search.fit(case.X, case.y, groups=case.groups, model__groups=case.groups).best_score_ > 0.7
    )


def test_read_only_graphs(case, tmp_path):
    joblib.dump(case.graphs, tmp_path / "graphs")
    graphs = joblib.load(tmp_path / "graphs", mmap_mode="r")
    assert not graphs.features.flags.writeable
    assert case.model.fit(graphs, case.y).score(graphs, case.y) > 0.8


def test_optuna_search(case):
    brief(case.model)
    search = OptunaSearchCV(
        case.pipeline,
        {case.searched: optuna.distributions.FloatDistribution(0.5, 2)},
        cv=list(GroupKFold(2).split(case.X, groups=case.groups)),
        n_trials=2,
        error_score="raise",
        random_state=0,
    ).fit(case.X, case.y)
    assert [trial.state.name for trial in search.trials_] == ["COMPLETE"] * 2
    assert search.best_estimator_.get_params()[case.searched] == search.best_params_[case.searched]
    assert len(search.predict(case.X)) == len(case.X)


def test_raw_text_a_bare_string_and_wrong_lengths_say_how_to_fix_it(case):
    with pytest.raises(TypeError, match=r"not raw text\. Put \w+GraphTransformer\(\) before it"):
        case.model.fit(["We act.", "It pays."], case.y[:2])
    with pytest.raises(TypeError, match=r"single string.*Pass \[text\]"):
        case.pipeline.fit("We act.", case.y[:1])
    with pytest.raises(ValueError, match=f"{len(case.X)}.* {len(case.X) - 1}"):
        case.model.fit(case.graphs, case.y[1:])
    with pytest.raises(ValueError, match=f"{case.wrong} must be .*got 'bush'"):
        case.model.set_params(**{case.wrong: "bush"}).fit(case.graphs, case.y)


def test_one_class_is_refused(case):
    y = [0 * each for each in case.y] if isinstance(case.y, list) else ["claim"] * len(case.y)
    with pytest.raises(ValueError, match=r"only one class.*Add"):
        case.model.fit(case.graphs, y)


every_wrapper = pytest.mark.parametrize(
    "wrap",
    [
        lambda model: CalibratedClassifierCV(model, cv=2),
        lambda model: TunedThresholdClassifierCV(model, cv=2),
        lambda model: VotingClassifier([("only", model)], voting="soft"),
    ],
    ids=["calibration", "threshold", "voting"],
)


@only(CLASSIFIERS)
@every_wrapper
def test_meta_estimators_around_a_classifier(case, wrap):
    assert wrap(case.model).fit(case.graphs, case.y).score(case.graphs, case.y) > 0.9


# What a pipeline adds is the transformer, which is the same before every classifier.
@only(["svm"])
@every_wrapper
def test_meta_estimators_around_a_pipeline(case, wrap):
    assert wrap(case.pipeline).fit(case.X, case.y).score(case.X, case.y) > 0.9


@only(CLASSIFIERS)
def test_cross_val_predict(case):
    probabilities = cross_val_predict(case.pipeline, case.X, case.y, cv=2, method="predict_proba")
    assert np.mean((probabilities[:, 0] > 0.5) == (case.y == "claim")) > 0.9


@only(CLASSIFIERS)
def test_after_a_column_transformer(case):
    column = make_pipeline(case.pipeline[0], FunctionTransformer(skarg.Graphs.to_column))
    model = make_pipeline(ColumnTransformer([("graphs", column, 1)]), case.model)
    table = np.column_stack([case.groups, case.X])
    assert model.fit(table, case.y).score(table, case.y) > 0.9


class Spy(Callback):
    def __init__(self, action):
        self.action = action

    def on_epoch_end(self, net, **kwargs):
        self.action(net, **kwargs)

    def __sklearn_clone__(self):
        return self


@only(NEURAL)
@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_the_validation_split(case, routing):
    splits = []
    spy = Spy(
        lambda net, dataset_train, dataset_valid: splits.append((dataset_train, dataset_valid))
    )
    case.model.set_params(max_epochs=1, validation_fraction=0.3, callbacks=[spy])
    with config_context(enable_metadata_routing=routing):
        search = GridSearchCV(case.pipeline, {}, cv=GroupKFold(2), error_score="raise")
        extra = {} if routing else {"model__groups": case.groups}
        search.fit(case.X, case.y, groups=case.groups, **extra)
    train, valid = splits[-1]
    assert len(valid)
    assert not set(case.groups[valid.rows]) & set(case.groups[train.rows])


@only(NEURAL)
def test_early_stopping_restores_the_best_epoch(case, monkeypatch):
    monkeypatch.setattr(Patience, "MIN_STEPS", 0)
    rng = np.random.default_rng(0)
    noise = [m[p][:, p] for m in case.y if np.ndim(m) for p in [rng.permutation(len(m))]]
    y = noise or rng.permutation(case.y)
    model = clone(case.model).set_params(max_epochs=60, patience=3).fit(case.graphs, y)
    assert len(model.history_) == model.best_epoch_ + 3 < 60
    shorter = case.model.set_params(max_epochs=model.best_epoch_, patience=None).fit(case.graphs, y)
    np.testing.assert_array_equal(
        flat(model.predict_proba(case.graphs)), flat(shorter.predict_proba(case.graphs))
    )
    sizes = [model.history_[0, "batches"][i].get("train_batch_size", 0) for i in range(2)]
    assert 1 < min(sizes) <= max(sizes) <= model.batch_size


@only(NEURAL)
def test_ctrl_c_interrupts_and_leaves_no_half_fitted_model(case):
    case.model.set_params(max_epochs=1).fit(case.graphs, case.y)
    interrupt = Spy(lambda net, **_: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises(KeyboardInterrupt):
        case.model.set_params(callbacks=[interrupt]).fit(case.graphs, case.y)
    with pytest.raises(NotFittedError):
        case.model.predict(case.graphs)


@only(NEURAL)
def test_skorch_callbacks_work(case):
    callbacks = [
        EpochScoring("accuracy", lower_is_better=False),
        EpochScoring("roc_auc", lower_is_better=False, on_train=True),
        BatchScoring("accuracy", name="batch_accuracy"),
        LRScheduler("StepLR", step_size=1, gamma=0.5),
        EarlyStopping(patience=2, threshold=10, threshold_mode="abs"),
    ]
    history = case.model.set_params(callbacks=callbacks).fit(case.graphs, case.y).history_
    assert history[:, "event_lr"] == [0.02, 0.01, 0.005]
    assert 0.5 < history[-1, "accuracy"] <= 1
    assert history[-1, "roc_auc"] > 0.65


@only(NEURAL)
def test_optuna_prunes_between_epochs_through_clone(case):
    def objective(trial):
        case.model.set_params(callbacks=[PruningCallback(trial)])
        return cross_val_score(case.pipeline, case.X, case.y, cv=2, error_score="raise").mean()

    study = optuna.create_study(pruner=optuna.pruners.ThresholdPruner(lower=2, n_warmup_steps=2))
    study.optimize(objective, n_trials=1)
    assert study.trials[0].state.name == "PRUNED"
    assert list(study.trials[0].intermediate_values) == [0, 1, 2]


@only(NEURAL)
def test_a_nan_loss_raises(case):
    broken = replace(case.graphs, features=np.full_like(case.graphs.features, np.nan))
    with pytest.raises(FloatingPointError, match=r"loss became nan in epoch 1\. Lower"):
        case.model.fit(broken, case.y)


@only(NEURAL)
def test_a_model_opens_without_its_device(case):
    expected = flat(brief(case.model).fit(case.graphs, case.y).predict_proba(case.graphs))
    case.model.set_params(device="cuda:99")
    opened = pickle.loads(pickle.dumps(case.model))
    np.testing.assert_allclose(flat(opened.predict_proba(case.graphs)), expected, atol=1e-4)
    with pytest.raises(ValueError, match="device='cuda:99' is not available"):
        opened.fit(case.graphs, case.y)


@only(NEURAL)
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda(case):
    model = case.model.set_params(device="cuda").fit(case.graphs, case.y)
    assert model.score(case.graphs, case.y) > 0.8
