"""The fit chooses its own penalty."""

from dataclasses import replace

import numpy as np
import pytest
from skorch.callbacks import Callback

import skarg
from skarg import GCNLinkPredictor


def small(**settings):
    usual = {"hidden_size": 16, "max_epochs": 12, "n_members": 1, "validation_fraction": 0.5}
    return GCNLinkPredictor(0, learning_rate=0.02, **usual | settings)


class Ridges(Callback):
    def __init__(self):
        self.seen = []

    def on_train_begin(self, net, **_):
        self.seen.append(net.module_.ridge)


@pytest.fixture(scope="module")
def faint_signal(transformer):
    """Sets whose target shows only in a small difference, which takes large weights to read."""
    rng = np.random.default_rng(0)
    is_target = np.arange(5) == rng.integers(5, size=(160, 1))
    features = rng.normal(size=(800, 1)) + 0.3 * np.outer(is_target, [1, -1] * 8)
    graphs = transformer.transform([[f"Set {n}"] * 5 for n in range(160)])
    return replace(graphs, features=features.astype("f")), [np.outer(~t, t) for t in is_target]


def test_the_lighter_penalty_is_taken_where_the_usual_one_drowns_the_signal(faint_signal, tmp_path):
    X, y = faint_signal
    ridges = Ridges()
    model = small(n_members=2, validation_fraction=0.25, callbacks=[ridges]).fit(X[:130], y[:130])
    usual = small(n_members=2, validation_fraction=0.25, ridge=1).fit(X[:130], y[:130])
    assert ridges.seen == [1, 0.1, 0.1]
    assert model.score(X[130:], y[130:]) > usual.score(X[130:], y[130:]) + 0.05

    skarg.save(model.set_params(callbacks=None), tmp_path / "model.skarg")
    model = skarg.load(tmp_path / "model.skarg")
    model.set_params(warm_start=True, max_epochs=1, callbacks=[ridges]).fit(X, y)
    assert (ridges.seen[3:], model.ridge_) == ([0.1, 0.1], 0.1)


def test_a_penalty_that_gains_nothing_leaves_no_trace(graphs, toy_documents):
    ridges = Ridges()
    model = small(callbacks=[ridges], dropout=0.1).fit(graphs, toy_documents)
    usual = small(ridge=1, dropout=0.1).fit(graphs, toy_documents)
    assert (ridges.seen, model.ridge_) == ([1, 0.1], 1)
    for own, other in zip(model.predict_proba(graphs), usual.predict_proba(graphs), strict=True):
        np.testing.assert_array_equal(own, other)


@pytest.mark.parametrize(
    ("settings", "seen"),
    [({"validation_fraction": 0.2}, [1]), ({"ridge": 3}, [3]), ({"cues": False}, [1])],
)
def test_nothing_is_tried_without_need_or_evidence(graphs, toy_documents, settings, seen):
    ridges = Ridges()
    small(max_epochs=1, callbacks=[ridges], **settings).fit(graphs, toy_documents)
    assert ridges.seen == seen


@pytest.mark.parametrize(("size", "ridge"), [(5, 1), (25, 2.5), (60, 4)])
def test_a_few_long_documents_get_a_heavier_penalty(transformer, size, ridge):
    X = transformer.transform([[f"Point {n} of {row}" for n in range(size)] for row in range(4)])
    y = [np.eye(size, k=-1)] * 4
    model = small(max_epochs=1).fit(X, y)
    assert model.ridge_ == ridge
    assert model.set_params(warm_start=True).fit(X, y).ridge_ == ridge
