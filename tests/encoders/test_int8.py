import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from skarg._encoders import ModelFile, _int8, _products, write_model
from skarg.training import seeded


@pytest.fixture
def stored(tmp_path):
    def store(module):
        write_model(tmp_path / "model.npz", "test", {}, module.state_dict(prefix="part."))
        return ModelFile(tmp_path / "model.npz")

    return store


@pytest.mark.parametrize("gelu", [False, True])
def test_an_integer_layer_is_near_torchs(gelu, stored):
    with seeded(0), torch.no_grad():
        layer, x = nn.Linear(96, 40).requires_grad_(False), 3 * torch.randn(50, 96) + 1
    x[0] = -2.5
    result = _int8.Int8Linear(stored(layer), "part.{}", gelu=gelu)(x)
    expected = nn.functional.gelu(layer(x)) if gelu else layer(x)
    torch.testing.assert_close(result, expected, atol=0.06, rtol=0)


@pytest.mark.parametrize("vnni", [_products._has_vnni(), False])
@pytest.mark.parametrize("shape", [(1, 4, 4), (33, 384, 24), (70, 8, 64), (5, 6, 7)], ids=str)
@pytest.mark.parametrize("values", [range(-127, 128), (-127, -65, -64, 64, 65, 127)], ids=len)
def test_products_are_exact_on_any_processor(vnni, shape, values, monkeypatch):
    monkeypatch.setattr(_products, "_has_vnni", lambda: vnni)
    rng, (n_rows, width, n_outputs) = np.random.default_rng(0), shape
    x, weight = (rng.choice(values, (n, width)) for n in (n_rows, n_outputs))
    product = _products.product_with(torch.tensor(weight, dtype=torch.int8))
    np.testing.assert_array_equal(product(torch.tensor(x, dtype=torch.int8)), x @ weight.T)


def test_the_integer_lstm_is_near_torchs(stored):
    with seeded(0):
        lstm, x = nn.LSTM(24, 16).requires_grad_(False), 3 * torch.randn(12, 24)
    expected = torch.cat([lstm(part)[0] for part in x.split([4, 1, 7])])
    found = _int8.Int8LSTM(stored(lstm), "part")(x, [4, 1, 7])
    torch.testing.assert_close(found, expected, atol=0.03, rtol=0)


def test_products_work_when_numba_compiles_for_any_processor(tmp_path):
    code = (
        "import torch; from skarg._encoders import _products as p; p._has_vnni = lambda: False; "
        "x = torch.full((4, 4), 3, dtype=torch.int8); print(p.product_with(x)(x).unique().item())"
    )
    settings = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", code], env=settings, capture_output=True)
    assert result.stdout.strip() == b"36", result.stderr
