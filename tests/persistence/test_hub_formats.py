"""Models that skarg 0.2.0 saved with a Hugging Face encoder, which then read word by word."""

import json
import pickle
import runpy
from hashlib import sha256
from pathlib import Path

import pytest
from huggingface_hub import constants
from sklearn import clone
from sklearn.pipeline import make_pipeline

import skarg
from skarg._encoders import LOADED, _finding

FOLDER = Path(__file__).with_name("formats") / "hub"
SCRIPT = runpy.run_path(str(FOLDER / "make.py"))
EXPECTED = json.loads((FOLDER / "format-2.json").read_text("utf-8"))
DOCUMENTS = SCRIPT["DOCUMENTS"]


@pytest.fixture(scope="module", autouse=True)
def offline_with_the_encoder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_HUB_CACHE", str(tmp_path_factory.mktemp("hub")))
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        patch.delenv("SENTENCE_TRANSFORMERS_HOME", raising=False)
        SCRIPT["put_in_cache"](constants.HF_HUB_CACHE)
        _finding._load_hugging_face.cache_clear()
        yield
    _finding._load_hugging_face.cache_clear()


@pytest.fixture
def kept():
    return dict(skarg.load(FOLDER / "format-2.skarg").steps)


def assert_as_it_did(name, model):
    assert SCRIPT["observe"](name, model) == pytest.approx(EXPECTED[name], abs=1e-4)


def test_the_file_is_as_it_was_released():
    assert (
        sha256((FOLDER / "format-2.skarg").read_bytes()).hexdigest().startswith("5f10c735b35d438e")
    )


@pytest.mark.parametrize("name", EXPECTED)
def test_it_predicts_as_it_did_also_once_it_is_saved_again(name, kept, tmp_path):
    assert_as_it_did(name, kept[name])
    skarg.save(kept[name], tmp_path / "again.skarg")
    assert_as_it_did(name, pickle.loads(pickle.dumps(skarg.load(tmp_path / "again.skarg"))))


@pytest.mark.parametrize("name", ["links alone", "links both", "links context", "rows alone"])
def test_an_estimator_saved_alone_works_behind_a_new_transformer(name, kept):
    assert_as_it_did(name, make_pipeline(clone(kept[name][0]), kept[name][-1]))


def test_it_does_so_with_the_encoder_in_a_folder(kept):
    graphs = skarg.ArgumentGraphTransformer(FOLDER / "tiny-roberta", vectors="context")
    assert_as_it_did("links context", make_pipeline(graphs, kept["links context"][-1]))


def test_it_takes_the_default_encoders_graphs_from_another_process(kept):
    transformer, linker = kept["links both"]
    expected = linker.predict_proba(transformer.transform(DOCUMENTS[:1]))[0]
    graphs = skarg.ArgumentGraphTransformer().transform(DOCUMENTS[:1])
    _finding._load_hugging_face.cache_clear()
    LOADED.clear()
    assert linker.predict_proba(graphs)[0] == pytest.approx(expected, abs=1e-4)


def test_trees_in_context_cannot_be_read_again_and_the_model_tells_what_has_changed(kept):
    name = "rows in context"
    model = make_pipeline(clone(kept[name][0]), kept[name][-1])
    with pytest.raises(ValueError, match=r"word-by-word, as in skarg 0\.2.*or fit again"):
        SCRIPT["observe"](name, model)


def test_a_warm_start_keeps_the_reading_and_a_new_fit_does_not(kept):
    miner = kept["miner 0"].set_params(warm_start=True).fit(DOCUMENTS)
    for part in (miner.segmenter_, miner.linker_[-1]):
        assert part._fingerprint_["tokenizer"].startswith("word-by-word")
    miner.set_params(warm_start=False).fit(DOCUMENTS)
    for part in (miner.segmenter_, miner.linker_[-1]):
        assert not part._fingerprint_["tokenizer"].startswith("word-by-word")
