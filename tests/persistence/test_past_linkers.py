"""Link predictors that were saved with options which only their files have."""

import pickle
from copy import deepcopy
from pathlib import Path

import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

import skarg
from skarg.datasets import load_sample
from skarg.persistence._past._linking import to_format_3

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture(scope="module")
def saved():
    return dict(skarg.load(Path(__file__).with_name("formats") / "format-1-options.skarg").steps)


@pytest.mark.parametrize("name", ["similar", "no edges", "gcn", "constrained", "calibrated"])
def test_they_can_be_fitted_anew_and_further(saved, name):
    documents = load_sample("test").documents[:6]
    for model, warm_start in (
        (clone(saved[f"links {name}"]), False),
        (saved[f"links {name}"], True),
    ):
        model = deepcopy(model)
        model[-1].set_params(warm_start=warm_start, validation_fraction=0)
        [p] = model.fit(documents, documents).predict_proba(documents[:1])
        assert (p > 0).sum() == len(p) * (len(p) - 1)


def test_the_threshold_is_that_of_the_saved_score():
    parameters = {"propagation": "predicted", "threshold": "balanced_accuracy"}
    fitted = {
        "architecture": {"propagation": "predicted"},
        "pairs": "all",
        "thresholds": {"f1": 0.3, "balanced_accuracy": 0.1},
    }
    to_format_3("GCNLinkPredictor", parameters, fitted)
    assert (fitted["threshold"], fitted["threshold_score"]) == (0.1, "balanced_accuracy")


@pytest.mark.parametrize(
    ("constraints", "expected"),
    [
        (None, ["out_degree"]),
        ("auto", ["out_degree"]),
        (["cycles"], ["cycles", "out_degree"]),
        (["out_degree"], ["out_degree"]),
    ],
)
def test_one_outgoing_becomes_a_constraint(constraints, expected):
    parameters = {"propagation": "gcn", "one_outgoing": True, "constraints": constraints}
    to_format_3("GCNLinkPredictor", parameters, {})
    assert parameters["constraints"] == expected


def saved_as_format_2(model, transformer, path, monkeypatch, **old):
    """Write ``model`` with the edges where format 2 had them, and return its pickle."""
    vars(transformer).update(old)
    with monkeypatch.context() as then:
        then.setattr("skarg.persistence._state.FORMAT", 2)
        skarg.save(model, path)
        return pickle.dumps(model)


@pytest.mark.parametrize(
    ("edges", "expected"),
    [("all", ("all",)), (["similar", "order"], ("similar", "order")), (None, ())],
)
def test_an_unfitted_pipeline_keeps_its_edges(edges, expected, tmp_path, monkeypatch):
    pipeline = make_pipeline(
        skarg.ArgumentGraphTransformer(), skarg.GCNLinkPredictor(propagation="gcn")
    )
    miner = skarg.ArgumentMiner(linker=pipeline)
    path = tmp_path / "old.skarg"
    pickled = saved_as_format_2(miner, pipeline[0], path, monkeypatch, edges=edges, n_neighbors=3)
    assert pickle.loads(pickled).linker[-1].edges == expected
    pickled = saved_as_format_2(pipeline, pipeline[0], path, monkeypatch)
    assert clone(pickle.loads(pickled))[-1].edges == expected
    opened = skarg.load(path)
    assert clone(opened)[-1].edges == expected
    assert vars(opened[0]).keys() - {"_commits_", "_word_by_word_"} == opened[0].get_params().keys()


def test_pipelines_that_share_a_transformer_all_keep_its_edges(tmp_path, monkeypatch):
    shared = skarg.ArgumentGraphTransformer()
    gcn = make_pipeline(shared, skarg.GCNLinkPredictor(propagation="gcn"))
    laplacian = make_pipeline(shared, skarg.GCNLinkPredictor(propagation="laplacian"))
    search = GridSearchCV(Pipeline([("links", gcn)]), {"links": [gcn, laplacian]})
    path = tmp_path / "old.skarg"
    pickled = saved_as_format_2(search, shared, path, monkeypatch, edges=["all"])
    for opened in (pickle.loads(pickled), skarg.load(path)):
        assert [each[-1].edges for each in opened.param_grid["links"]] == [("all",), ("all",)]
    for steps in ([], None, ["no pair"]):
        assert pickle.loads(pickle.dumps(Pipeline(steps))).steps == steps


def test_another_number_of_neighbours_is_not_dropped_in_silence(tmp_path, monkeypatch):
    pipeline = make_pipeline(
        skarg.ArgumentGraphTransformer(), skarg.GCNLinkPredictor(propagation="gcn")
    )
    path = tmp_path / "old.skarg"
    old = {"edges": ["similar"], "n_neighbors": 5}
    with pytest.warns(UserWarning, match="n_neighbors"):  # Saving opens the file, to check it.
        saved_as_format_2(pipeline, pipeline[0], path, monkeypatch, **old)
    with pytest.warns(UserWarning, match="saved with n_neighbors=5"):
        assert skarg.load(path)[-1].edges == ("similar",)
