"""The classifiers use nothing that Apple's MPS refuses in the oldest torch that skarg allows.

The CPU stands in: tensors deny being on it, which turns its own shortcuts off.
"""

import numpy as np
import pandas as pd
import pytest
import torch
from nltk import Tree
from sklearn.base import clone
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

import skarg
from skarg.nn import Dropout, embed_bags, range_means

SMALL = {"hidden_size": 4, "max_epochs": 1, "validation_fraction": 0.3, "random_state": 0}
MODELS = {
    "fragments": skarg.TCGNNClassifier(**SMALL),
    "stacked": skarg.TCGNNClassifier(n_clusters=(3, 2), additive=False, **SMALL),
    "enumerated": skarg.TCGNNClassifier("stk", assignment="enumerated", additive=False, **SMALL),
    "bilstm": skarg.BiLSTMClassifier("both", **SMALL),
    "treelstm": skarg.TreeLSTMClassifier(**SMALL),
}


class Operations(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name = operation.overloadpacket.__name__
        assert "embedding_bag" not in name
        assert name != "random_"
        assert not name.startswith("scatter_reduce") or args[0].is_floating_point()
        return operation(*args, **(kwargs or {}))


class Moves(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if getattr(function, "__name__", "") == "to":
            assert result.dtype != torch.float64
        return result


@pytest.fixture
def elsewhere(monkeypatch):
    return lambda: monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)


@pytest.mark.parametrize("name", MODELS)
def test_fitting_and_explaining_need_nothing_that_mps_lacks(name, elsewhere):
    trees = [Tree("S", [Tree("N", [f"w{row}"]), Tree("V", [f"v{row % 2}"])]) for row in range(12)]
    table = pd.DataFrame({"text": trees, "topic": ["a b", "c", ""] * 4})
    graphs = skarg.TreeGraphTransformer(context=["topic"]).transform(table)
    expected = clone(MODELS[name]).fit(graphs, np.arange(12) % 2)
    on_cpu = expected.predict_proba(graphs)
    elsewhere()
    with Operations(), Moves():
        np.testing.assert_allclose(expected.predict_proba(graphs), on_cpu, atol=1e-5)
        model = clone(MODELS[name]).fit(graphs, np.eye(3, dtype=int)[np.arange(12) % 3])
        if hasattr(model, "explain"):
            assert len(model.explain(graphs)) == 12


def test_the_plain_twins_equal_torchs_own(elsewhere):
    rows = torch.rand(5, 3, generator=torch.Generator().manual_seed(0))
    ids = torch.tensor([4, 0, 0, 2])
    offsets = torch.tensor([0, 0, 3, 4])

    def results():
        bags = [embed_bags(ids, rows, offsets, mode) for mode in ("sum", "mean")]
        return [*bags, range_means(rows, torch.tensor([[0, 2], [1, 1], [1, 5]]))]

    expected = results()
    elsewhere()
    with Operations():
        torch.testing.assert_close(results(), expected)


def test_dropout_drops_its_share_and_keeps_the_mean(elsewhere):
    dropout = Dropout(0.3)
    dropout.generator = torch.Generator().manual_seed(0)
    elsewhere()
    found = dropout(torch.ones(20_000))
    assert (found == 0).float().mean() == pytest.approx(0.3, abs=0.02)
    assert found.mean() == pytest.approx(1, abs=0.03)
