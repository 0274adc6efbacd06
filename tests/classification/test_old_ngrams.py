"""Models that a release fitted with ``ngram_weight``, a parameter that is gone."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import skarg

KEPT = Path(__file__).parents[1] / "persistence" / "formats" / "skarg-0.2.pickle"
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture
def blend():
    kept = pickle.loads(KEPT.read_bytes())
    for model, probabilities in zip(kept["classifiers"], kept["probabilities"], strict=True):
        if "idf" in (getattr(model, "_blend_", None) or {}):
            return model, kept["graphs"], probabilities
    pytest.fail("The pickle has no model with n-grams.")


def test_it_is_saved_again_with_its_linear_model(blend, tmp_path):
    model, graphs, probabilities = blend
    skarg.save(model, tmp_path / "again.skarg")
    for again in (skarg.load(tmp_path / "again.skarg"), pickle.loads(pickle.dumps(model))):
        assert not hasattr(again, "ngram_weight")
        assert again.network_share_ == 0.5
        np.testing.assert_allclose(again.predict_proba(graphs), probabilities, atol=1e-4)


@pytest.mark.parametrize("warm_start", [False, True])
def test_a_new_fit_drops_the_linear_model(blend, warm_start):
    model, graphs, _ = blend
    labels = np.resize(model.classes_, len(graphs))
    model.set_params(warm_start=warm_start, max_epochs=1, validation_fraction=0)
    assert model.fit(graphs, labels).network_share_ == 1
