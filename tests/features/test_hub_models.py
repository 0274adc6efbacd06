"""What skarg relies on in sentence-transformers and transformers."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from nltk import Tree
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from transformers import XLNetConfig, XLNetModel
from transformers.utils import logging

from skarg import ArgumentGraphTransformer, TreeGraphTransformer

PROMPT = {"prompts": {"task": "we should act now "}, "default_prompt_name": "task"}


@pytest.fixture
def saved(tiny_bert, tmp_path):
    def save(name, **settings):
        model = SentenceTransformer(tiny_bert, **settings)
        model.max_seq_length = 16
        model.save(str(tmp_path / name), create_model_card=False)
        return str(tmp_path / name)

    return save


def embed(model, texts, **settings):
    return ArgumentGraphTransformer(model, **settings).transform([texts]).features


def word_vectors(model, words):
    tree = Tree("S", [Tree("W", [word]) for word in words])
    return TreeGraphTransformer(encoder=model, cache=False).transform([tree]).features


@pytest.mark.parametrize(("settings", "room"), [({}, 14), (PROMPT, 10)], ids=["plain", "prompt"])
def test_the_first_word_that_the_library_drops_is_read(settings, room, saved):
    folder = saved("model", **settings)
    texts = ["a " * room + "b", "a " * room + "c", "a " * (room - 1) + "b"]
    theirs, ours = SentenceTransformer(folder).encode(texts), embed(folder, texts)
    np.testing.assert_allclose(theirs[0], theirs[1], atol=1e-6)
    assert np.abs(ours[0] - ours[1]).max() > 0.02
    np.testing.assert_allclose(ours[2], theirs[2], atol=0.005)


@pytest.mark.parametrize("settings", [PROMPT, {"truncate_dim": 8}], ids=["prompt", "truncate_dim"])
def test_the_same_weights_with_other_settings_share_no_vectors(settings, saved):
    embed(saved("plain"), ["we act"])
    folder = saved("changed", **settings)
    expected = SentenceTransformer(folder).encode(["we act"])
    np.testing.assert_allclose(embed(folder, ["we act"]), expected, atol=0.005)


def test_threads_share_a_model(saved):
    folder, texts = saved("model"), ["we act " * 40, "now", "we should"]
    expected, interval = embed(folder, texts, cache=False), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda _: embed(folder, texts, cache=False), range(60)))
    finally:
        sys.setswitchinterval(interval)
    np.testing.assert_allclose(results, [expected] * 60, atol=0.005)


@pytest.mark.parametrize("encode", [embed, word_vectors])
def test_a_folder_without_its_tokenizer_is_refused(encode, tiny_bert, tmp_path):
    shutil.copytree(tiny_bert, tmp_path / "model", ignore=shutil.ignore_patterns("tok*", "vocab*"))
    with pytest.raises(OSError, match="tokenizer's files are missing"):
        encode(tmp_path / "model", ["we"])


def test_a_tokenizers_own_padding_and_truncation_are_ignored(tiny_bert, tmp_path):
    file = str(Path(shutil.copytree(tiny_bert, tmp_path / "model"), "tokenizer.json"))
    tokenizer = Tokenizer.from_file(file)
    tokenizer.enable_truncation(4)
    tokenizer.enable_padding(length=4)
    tokenizer.save(file)
    words = ["we", "disagree"]
    np.testing.assert_array_equal(
        word_vectors(tmp_path / "model", words), word_vectors(tiny_bert, words)
    )


def test_a_model_without_a_longest_input(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "model")
    config = XLNetConfig(vocab_size=128, d_model=8, n_layer=1, n_head=1, d_inner=8)
    XLNetModel(config).save_pretrained(folder)
    assert word_vectors(folder, ["we", "act"]).any(axis=1).tolist() == [True, True]


def test_loading_draws_no_bar_in_a_log(tiny_bert, tmp_path, capfd):
    enabled = logging.is_progress_bar_enabled()
    capfd.readouterr()
    embed(shutil.copytree(tiny_bert, tmp_path / "model"), ["we"])
    assert "\r" not in capfd.readouterr().err
    assert logging.is_progress_bar_enabled() == enabled
