import pickle

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from skarg import ConstituencyParser
from skarg._encoders import (
    LayeredEncoder,
    Passage,
    find_encoder,
    passages,
)
from skarg._text import analyze
from skarg._utils.cache import ForTraining
from skarg._utils.ragged import overlapping_windows
from skarg.training import seeded
from training_data.encoder_files import save_encoder, save_tuned

SHORT = Passage.of("We should disagree.")
LONG = Passage.of("we act now ok " * 30)
EMPTY = Passage(())
SIZES = {"vocab_size": 128, "hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
KINDS = {
    "bert": {"intermediate_size": 32},
    "roberta": {"intermediate_size": 32},
    "distilbert": {"hidden_dim": 32},
    "mpnet": {"intermediate_size": 32},
    "deberta-v2": {"intermediate_size": 32, "relative_attention": True},
    "modernbert": {"intermediate_size": 32, "pad_token_id": 0, "local_attention": 8},
    "bart": {"encoder_ffn_dim": 32, "decoder_layers": 1, "decoder_ffn_dim": 8},
    "t5": {"d_ff": 32, "d_kv": 8},
    "gpt2": {},
}


@pytest.fixture
def model_of(tiny_bert, tmp_path):
    def save(kind, **settings):
        folder = tmp_path / kind
        AutoTokenizer.from_pretrained(tiny_bert, model_max_length=42).save_pretrained(folder)
        with seeded(0):
            config = AutoConfig.for_model(kind, **SIZES, **KINDS.get(kind, {}), **settings)
            AutoModel.from_config(config).save_pretrained(folder)
        return folder

    return save


def test_windows_keep_each_subword_once_with_context_on_both_sides():
    for size in (8, 9, 30):
        for length in range(1, 100):
            windows = overlapping_windows(length, size, size // 8)
            assert [i for window in windows for i in window.kept] == list(range(length))
            assert (len(windows) == 1) == (length <= size)
            for read, kept in windows:
                assert len(read) <= size
                assert read.start == max(kept.start - size // 8, 0)
                assert read.stop == min(kept.stop + size // 8, length)


def test_a_word_in_running_text_has_the_vector_of_its_window(monkeypatch):
    encoder, words = find_encoder("skarg-en-1"), ("we", "should", "act", "now", ".") * 8
    monkeypatch.setattr(encoder, "_window", 16)
    vectors = encoder.word_vectors([EMPTY, Passage(words), SHORT], unit="document", cache=False)
    assert vectors.shape == (44, encoder.width)
    for read, kept in overlapping_windows(40, 16, 2):
        alone = encoder.word_vectors([Passage(words[read.start : read.stop])], cache=False)
        np.testing.assert_array_equal(vectors[kept], alone[np.array(kept) - read.start])


@pytest.mark.parametrize("kind", KINDS)
def test_the_top_layers_finish_what_the_lower_ones_began(kind, model_of):
    folder = model_of(kind)
    encoder, model = find_encoder(folder), AutoModel.from_pretrained(folder)
    given = AutoTokenizer.from_pretrained(folder)(list(SHORT.words), is_split_into_words=True)
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    states = model(torch.tensor([given.input_ids]))[0][0]
    owners = np.array(given.word_ids())
    expected = torch.stack([states[owners == word].mean(0) for word in range(len(SHORT.words))])

    top = pickle.loads(pickle.dumps(encoder.top(2)))
    batch = encoder.lower_states([LONG, EMPTY, SHORT], 2)
    found = top(batch)
    assert found.shape == (len(LONG.words + SHORT.words), encoder.width)
    torch.testing.assert_close(found[len(LONG.words) :], expected, atol=0.01, rtol=0)

    before = encoder.word_vectors([SHORT], cache=False)
    top.train()(batch)[:, 0].sum().backward()
    torch.optim.SGD(top.parameters(), 0.1).step()
    np.testing.assert_array_equal(encoder.word_vectors([SHORT], cache=False), before)
    assert set(top.state_dict()) == set(dict(top.named_parameters()))
    assert all(weight.grad is not None for weight in top.parameters())
    fresh = encoder.top(2)
    fresh.load_state_dict(top.state_dict())
    assert torch.equal(fresh(batch), top.eval()(batch))
    assert not torch.allclose(fresh(batch), found)


def test_the_bundled_top_layers_start_at_the_frozen_vectors(monkeypatch):
    encoder = find_encoder("skarg-en-1")
    frozen = encoder.word_vectors([LONG, SHORT], unit="document").astype(np.float32)
    encoder.lower_states([SHORT, LONG], 2, unit="document", cache=ForTraining(True))
    monkeypatch.setattr(LayeredEncoder, "_read", None)
    found = encoder.top(2)(encoder.lower_states([LONG, SHORT], 2, unit="document"))
    assert torch.cosine_similarity(found, torch.from_numpy(frozen)).min() > 0.99
    with pytest.raises(ValueError, match="has 3 layers that can be fine-tuned; got 4"):
        encoder.top(4)


def test_an_analysis_keeps_its_vectors_for_the_next_reader(monkeypatch):
    encoder = find_encoder("skarg-en-1")
    texts = ["We act. It pays.", "", "Rents rose."]
    analyses = list(map(analyze, texts))
    expected = encoder.document_vectors(analyses, cache=False)
    assert [analysis.encodings for analysis in analyses] == [{}] * 3
    analyses = [analysis.keeping_vectors({}) for analysis in analyses]
    encoder.document_vectors(analyses, cache=False)
    other = find_encoder("skarg-general-1").document_vectors(analyses, cache=False)
    assert not np.allclose(other, expected)
    monkeypatch.setattr(LayeredEncoder, "encode", None)
    found = encoder.document_vectors(analyses[::-1], cache=False)
    np.testing.assert_array_equal(found, np.roll(expected, 3, axis=0))


def test_layers_that_share_their_weights_are_not_fine_tuned(model_of):
    encoder = find_encoder(model_of("albert", intermediate_size=32))
    with pytest.raises(ValueError, match="'albert' model cannot be trained apart"):
        encoder.top(1)


def test_a_bundled_copy_gives_the_vectors_of_its_original(model_of, tmp_path):
    folder = model_of("bert", initializer_range=0.2)
    text = Passage.of("we act now ok " * 6)
    save_encoder(str(folder), tmp_path / "frozen.npz")
    copy = find_encoder(tmp_path / "frozen.npz")
    with torch.no_grad():
        (top := copy.top(1)).stack[0].norm2.bias += 1
        tuned = top(copy.lower_states([text], 1)).numpy()
    save_tuned(copy, top, tmp_path / "tuned.npz")
    frozen = find_encoder(folder).word_vectors([text])
    for name, expected in [("frozen.npz", frozen), ("tuned.npz", tuned)]:
        found = find_encoder(tmp_path / name).word_vectors([text])
        np.testing.assert_allclose(found, expected, atol=0.2)
    with pytest.raises(ValueError, match="an encoder, but no parser"):
        ConstituencyParser(tmp_path / "tuned.npz").transform(["We act."])


@pytest.mark.parametrize(
    ("paragraphs", "read"),
    [
        ([], []),
        ([5, 5, 5], [15]),
        ([50, 60], [50, 60]),
        ([49, 60], [109]),
        ([5, 60, 30, 30, 70, 5], [65, 60, 75]),
    ],
)
def test_short_paragraphs_are_read_with_their_neighbours(paragraphs, read):
    analysis = analyze("\n\n".join("We" + " act" * (size - 2) + "." for size in paragraphs))
    assert [len(each.words) for each in passages(analysis, "paragraph")] == read
