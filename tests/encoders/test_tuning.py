"""The recipes' fine-tuning, and the tuned encoders of old files."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn import clone

import skarg
from skarg._encoders import Passage, find_encoder
from training_data.tuning import EncoderTuner

FORMATS = Path(__file__).parents[1] / "persistence" / "formats"


@pytest.mark.parametrize("name", ["skarg-en-1", "tiny_bert"])
def test_a_tuned_encoder_gives_the_states_that_it_was_trained_to(name, toy_documents, request):
    name = name if name.startswith("skarg") else request.getfixturevalue(name)
    tuned = EncoderTuner(name, 1, max_epochs=2, random_state=0).fit(toy_documents[:8])
    assert tuned.history_[-1, "train_loss"] < tuned.history_[0, "train_loss"]
    assert clone(tuned) is tuned
    base, words = find_encoder(name), [Passage.of("We should act now.")]
    lower = base.lower_states(words, 1, unit=base.unit)
    with torch.no_grad():
        trained, untrained = tuned._network_.top.eval()(lower), base.top(1)(lower)
    found = find_encoder(tuned).word_vectors(words, unit=base.unit)
    np.testing.assert_allclose(found, trained, atol=0.02)
    assert not torch.allclose(trained, untrained, atol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_an_old_miner_keeps_its_tuned_encoder_when_it_is_saved_again(tmp_path, toy_documents):
    miner = skarg.load(FORMATS / "format-2.skarg")["miner joint"]
    skarg.save(miner, tmp_path / "miner.skarg")
    for copy in (skarg.load(tmp_path / "miner.skarg"), pickle.loads(pickle.dumps(miner))):
        assert copy.segmenter_.encoder is copy.linker_[0].encoder
        assert copy.predict(toy_documents[:4]) == miner.predict(toy_documents[:4])
    with pytest.raises(ValueError, match=r"does not fine-tune.*'skarg-en-1'"):
        miner.encoder.fit(toy_documents)
