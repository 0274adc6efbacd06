"""With no network, a job either needs none or says at once what to do."""

import shutil
import socket
import time
from dataclasses import replace

import numpy as np
import pytest
from huggingface_hub import constants
from sklearn.pipeline import make_pipeline

import skarg
from skarg._encoders import DEFAULT_ENCODER, _finding, _hub
from skarg.datasets._catalog import CORPORA
from skarg.persistence._frozen._tuned_encoder import TunedEncoder
from training_data.tuning import EncoderTuner


@pytest.fixture(autouse=True)
def attempts(monkeypatch, tmp_path):
    """Block sockets on a machine that has downloaded nothing, and list the tries to use one."""
    attempts, pauses = [], []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("Network is unreachable")

    with socket.socket() as closed:
        # Should a client get past the block, it meets this port and no real host.
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/{revision}/{filename}"
        )
        for name, corpus in list(CORPORA.items()):
            monkeypatch.setitem(CORPORA, name, replace(corpus, url=corpus.url and f"{url}/a.zip"))
        monkeypatch.setattr(socket, "getaddrinfo", refuse)
        monkeypatch.setattr(socket.socket, "connect", refuse)
        monkeypatch.setattr(time, "sleep", pauses.append)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("SKARG_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("SKARG_DATA", raising=False)
        monkeypatch.delenv("SENTENCE_TRANSFORMERS_HOME", raising=False)
        _finding._load_hugging_face.cache_clear()
        yield attempts
    assert not pauses, "A client waited in order to try again."


def downloaded(model, tmp_path, name="some/model", commit="0" * 40):
    """Put ``model`` where the hub's client keeps the main branch, and return its files' folder."""
    home = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
    (home / "refs").mkdir(parents=True, exist_ok=True)
    (home / "refs" / "main").write_text(commit)
    return shutil.copytree(model, home / "snapshots" / commit)


def test_sentences_links_and_saving_need_no_network(attempts, toy_documents, tmp_path):
    sample = skarg.datasets.load_sample()
    sentences = make_pipeline(skarg.TreeGraphTransformer(), skarg.TreeKernelSVC(C=10))
    skarg.save(sentences.fit(sample.data[:12], sample.target[:12]), tmp_path / "model.skarg")
    assert skarg.load(tmp_path / "model.skarg").score(sample.data[:12], sample.target[:12]) == 1
    links = make_pipeline(
        skarg.ArgumentGraphTransformer("skarg-en-1"),
        skarg.GCNLinkPredictor(n_members=1, max_epochs=1, validation_fraction=0),
    ).fit(toy_documents[:4], toy_documents[:4])
    assert links.predict_proba([["We act.", "It pays."]])[0].shape == (2, 2)
    assert not attempts


@pytest.mark.parametrize(
    ("transformer", "X"),
    [
        (skarg.ArgumentGraphTransformer(), [["We act."]]),
        (skarg.TreeGraphTransformer(encoder="some/model"), ["We act."]),
    ],
    ids=["arguments", "trees"],
)
def test_an_encoder_that_was_never_downloaded(transformer, X, attempts):
    with pytest.raises(OSError, match=r"Check the name and the network.*'skarg-en-1'"):
        transformer.transform(X)
    assert len(attempts) in (2, 3)  # The hub's client has one request of its own a process.


def test_a_downloaded_encoder_needs_no_network(tiny_bert, attempts, tmp_path):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(tiny_bert).save(str(tmp_path / "model"), create_model_card=False)
    downloaded(tmp_path / "model", tmp_path)
    arguments = skarg.ArgumentGraphTransformer("some/model").transform([["We act."]])
    words = skarg.TreeGraphTransformer(encoder="some/model").transform(["We act."])
    assert (arguments.features.shape, words.features.shape) == ((1, 16), (3, 16))
    assert not attempts


@pytest.mark.parametrize("kind", [skarg.ArgumentGraphTransformer, skarg.TreeGraphTransformer])
def test_a_pinned_revision_outlives_a_change_of_the_model(kind, tiny_bert, attempts, tmp_path):
    from sentence_transformers import SentenceTransformer

    def fingerprint(encoder, revision=None):
        transformer = kind(encoder=encoder, revision=revision)
        return transformer.transform([["Act"]]).fingerprint["encoder"].split()[0]

    model = SentenceTransformer(tiny_bert)
    model.save(str(tmp_path / "old"), create_model_card=False)
    next(model.parameters()).data += 1
    model.save(str(tmp_path / "new"), create_model_card=False)
    shutil.copytree(tmp_path / "old", downloaded(tmp_path / "new", tmp_path).with_name("1" * 40))
    pinned, newest = fingerprint("some/model", "1" * 40), fingerprint("some/model")
    assert fingerprint(tmp_path / "old") == pinned != newest == fingerprint(tmp_path / "new")
    with pytest.raises(OSError, match="the revision 'v2'"):
        fingerprint("some/model", "v2")
    with pytest.raises(ValueError, match="is on this machine"):
        fingerprint("skarg-en-1", "v2")


@pytest.fixture
def old_and_new(tiny_bert, tmp_path):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(tiny_bert)
    for name in ("old", "new"):
        next(model.parameters()).data[:, 0] += 1
        model.save(str(tmp_path / name), create_model_card=False)
    return tmp_path / "old", tmp_path / "new"


def test_the_default_encoder_is_one_commit_if_that_is_at_hand(old_and_new, attempts, tmp_path):
    def vectors(*encoder):
        return skarg.ArgumentGraphTransformer(*encoder).transform([["Act"]]).features.tolist()

    old, new = old_and_new
    main = downloaded(new, tmp_path, DEFAULT_ENCODER)
    assert vectors() == vectors() == vectors(new) != vectors(old)
    assert len(attempts) in (2, 3)
    shutil.copytree(old, main.with_name(_hub._DEFAULT_COMMIT))
    attempts.clear()
    assert vectors() == vectors(old)
    assert not attempts


@pytest.mark.parametrize("kind", ["links", "trees", "segmenter", "tuned", "points"])
def test_a_saved_model_loads_the_commit_that_it_used(kind, old_and_new, toy_documents, tmp_path):
    name, quick = "some/model", {"max_epochs": 1, "random_state": 0}
    X = toy_documents[:10]
    y = X
    if kind == "links":
        linker = skarg.GCNLinkPredictor(n_members=1, **quick)
        model = make_pipeline(skarg.ArgumentGraphTransformer(name), linker)
    elif kind == "trees":
        X, y = ["We act.", "It pays."] * 10, [0, 1] * 10
        trees = skarg.TreeGraphTransformer(encoder=name)
        model = make_pipeline(trees, skarg.BiLSTMClassifier(validation_fraction=0, **quick))
    elif kind == "points":
        X, y = {"text": ["We act.", "It pays."], "topic": "Plan"}, None
        model = skarg.KeyPointAnalyzer(encoder=name)
    else:
        model = skarg.mining.TokenSegmenter(name, **quick)
    first = downloaded(old_and_new[0], tmp_path)
    if kind == "tuned":
        model.encoder = EncoderTuner(name, 1, **quick).fit(X)
        model.encoder.__class__ = TunedEncoder
    skarg.save(model.fit(X, y), tmp_path / "model.skarg")
    expected = list(model.predict(X))
    downloaded(old_and_new[1], tmp_path, commit="1" * 40)
    _finding._load_hugging_face.cache_clear()
    np.testing.assert_equal(list(skarg.load(tmp_path / "model.skarg").predict(X)), expected)
    shutil.rmtree(first)
    with pytest.raises((ValueError, OSError), match="0" * 40):
        skarg.load(tmp_path / "model.skarg").predict(X)


def test_a_saved_stance_classifier_loads_the_commit_that_it_used(tiny_nli, tiny_bert, tmp_path):
    X = {"text": ["We act."], "topic": "Plan"}
    downloaded(tiny_nli, tmp_path)
    skarg.save(skarg.StanceClassifier.pretrained("some/model"), tmp_path / "model.skarg")
    downloaded(tiny_bert, tmp_path, commit="1" * 40)
    expected = skarg.StanceClassifier.pretrained(tiny_nli).predict_proba(X)
    np.testing.assert_equal(skarg.load(tmp_path / "model.skarg").predict_proba(X), expected)


@pytest.mark.parametrize("lost", ["tokenizer*", "1_Pooling/*", "*.safetensors"])
def test_half_a_download_is_not_used_but_resumed(lost, tiny_bert, attempts, tmp_path):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(tiny_bert).save(str(tmp_path / "model"), create_model_card=False)
    for file in downloaded(tmp_path / "model", tmp_path).glob(lost):
        file.unlink()
    with pytest.raises(OSError, match="could not be loaded"):
        skarg.ArgumentGraphTransformer("some/model").transform([["We act."]])
    assert len(attempts) in (2, 3)  # The hub's client has one request of its own a process.


@pytest.mark.parametrize("name", ["abstrct", "cdcp", "essays", "ibm2015", "microtexts"])
def test_a_loader_says_where_to_get_its_corpus(name, attempts, tmp_path, capfd):
    with pytest.raises(
        FileNotFoundError, match=r"downloading it failed\. Get .*path=.*unreachable"
    ):
        getattr(skarg.datasets, f"load_{name}")()
    assert len(attempts) == 1
    assert not list((tmp_path / "cache" / "corpora").iterdir())
    assert capfd.readouterr().err == ""
