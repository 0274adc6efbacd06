"""Models survive a missing device, another default type of torch's, and an interrupted fit."""

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from skorch import callbacks as sk

import skarg
from skarg.datasets import load_sample
from skarg.mining import TokenSegmenter
from skarg.training._net import LagrangianNet

SMALL = {"hidden_size": 4, "max_epochs": 1, "validation_fraction": 0.3, "random_state": 0}
TREES, ARGUMENTS = skarg.TreeGraphTransformer(), skarg.ArgumentGraphTransformer("skarg-en-1")
MODELS = {
    "tcgnn": make_pipeline(TREES, skarg.TCGNNClassifier(**SMALL)),
    "paper": make_pipeline(
        TREES, skarg.TCGNNClassifier(n_clusters=(3, 2), additive=False, **SMALL)
    ),
    "bilstm": make_pipeline(TREES, skarg.BiLSTMClassifier("both", **SMALL)),
    "treelstm": make_pipeline(TREES, skarg.TreeLSTMClassifier(**SMALL)),
    "links": make_pipeline(ARGUMENTS, skarg.GCNLinkPredictor(n_members=1, **SMALL)),
    "segmenter": make_pipeline(TokenSegmenter(**SMALL)),
}


def data_for(name):
    sample = load_sample("test")
    on_documents = name in ("links", "segmenter")
    return (sample.documents[:4],) * 2 if on_documents else (sample.data[:20], sample.target[:20])


def outputs(model, X):
    found = model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)
    return np.concatenate([np.ravel(each) for each in found])


@pytest.mark.parametrize("name", MODELS)
def test_a_pipeline_saved_on_a_gpu_predicts_without_one(name, tmp_path):
    X, y = data_for(name)
    expected = outputs(model := clone(MODELS[name]).fit(X, y), X)
    model.set_params(**{key: "cuda:99" for key in model.get_params() if key.endswith("device")})
    skarg.save(model, tmp_path / "model.skarg")
    np.testing.assert_allclose(outputs(skarg.load(tmp_path / "model.skarg"), X), expected, 1e-3)


@pytest.mark.parametrize("name", MODELS)
def test_an_interrupted_warm_start_changes_nothing(name):
    class Interrupt(sk.Callback):
        def on_epoch_end(self, net, **kwargs):
            raise KeyboardInterrupt

    X, y = data_for(name)
    model = clone(MODELS[name]).fit(X[: len(X) // 2], y[: len(X) // 2])
    expected = outputs(model, X)
    model[-1].set_params(warm_start=True, callbacks=[Interrupt()])
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    np.testing.assert_array_equal(outputs(model, X), expected)


@pytest.mark.parametrize("name", MODELS)
def test_float64_as_the_default_changes_nothing(name, tmp_path):
    X, y = data_for(name)
    expected = outputs(clone(MODELS[name]).fit(X, y), X)
    torch.set_default_dtype(torch.float64)
    try:
        skarg.save(clone(MODELS[name]).fit(X, y), tmp_path / "model.skarg")
        found = outputs(skarg.load(tmp_path / "model.skarg"), X)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    np.testing.assert_allclose(found, expected, atol=1e-5)


class Elsewhere(torch.Tensor):
    """Refuses NumPy until it is moved, as a CUDA tensor does."""

    def cpu(self):
        return self.as_subclass(torch.Tensor)

    def numpy(self):
        raise TypeError("Use Tensor.cpu() to copy the tensor to host memory first.")


def test_scoring_callbacks_move_their_tensors(toy_trees, monkeypatch):
    def infer(net, batch):
        output = net.module_(batch)
        return type(output)(output.logits.as_subclass(Elsewhere), [], output.extras)

    monkeypatch.setattr(LagrangianNet, "infer", infer)
    monkeypatch.setattr("skarg.training._net.LagrangianNet.get_loss", _plain_loss)
    scoring = sk.EpochScoring("roc_auc", lower_is_better=False)
    model = skarg.BiLSTMClassifier(**SMALL, callbacks=[scoring]).fit(*toy_trees[:2])
    assert 0 <= model.history_[0, "roc_auc"] <= 1


def _plain_loss(net, output, targets, **kwargs):
    return torch.nn.functional.cross_entropy(output.logits.cpu(), targets)
