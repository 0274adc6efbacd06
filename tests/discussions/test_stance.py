import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from torch.nn import functional

import skarg
from skarg import StanceClassifier
from skarg.discussions._models import STANCE_MODEL, stance_reader

TEXTS = [
    "Zoos save rare species from extinction.",
    "The zoo is wonderful for children.",
    "Zoos are cruel to animals.",
    "The zoo loses money and the animals suffer.",
]
SIDES = ["for", "for", "against", "against"]


def frame(texts=TEXTS, topic="We should keep the zoo"):
    return pd.DataFrame({"text": texts, "topic": topic})


@pytest.mark.parametrize(
    ("topic", "opposite"),
    [
        ("We should keep the zoo", "We should not keep the zoo"),
        ("Should the zoo stay open?", "Should the zoo be shut down?"),
        ("Zoos are valuable", "Zoos are worthless"),
        ("The town ought to hang on to its zoo", "The town ought to do away with its zoo"),
    ],
)
def test_the_opposite_topic_flips_the_answer(topic, opposite):
    model = StanceClassifier.pretrained()
    assert model.predict(frame(topic=topic)).tolist() == SIDES
    assert model.predict(frame(topic=opposite)).tolist() == SIDES[::-1]


def test_a_side_may_be_left_to_be_understood():
    texts = ["There is no other place for miles where the children can see animals.", "Shut it."]
    model = StanceClassifier.pretrained(abstain=True)
    for topic, sides in [("Keep the zoo open", 1), ("Close the zoo", -1)]:
        X = pd.DataFrame({"text": texts, "topic": topic})
        assert model.predict(X).tolist() == ["for", "against"][::sides]


def test_it_abstains_only_when_asked():
    others = ["I haven't decided about the zoo.", "Income tax is far too high.", "", None, " <br> "]
    X = frame([*TEXTS, *others]).set_axis(range(9, 0, -1))
    found = StanceClassifier.pretrained(abstain=True).assess(X)
    assert found.stance.tolist() == [*SIDES, *["neutral"] * 5]
    assert found.index.equals(X.index)
    assert (found.p_off_topic > 0.5).tolist() == [False] * 5 + [True] + [False] * 3
    model = StanceClassifier.pretrained()
    assert (model.predict(X) == model.classes_[model.predict_proba(X).argmax(axis=1)]).all()


def test_a_result_depends_on_nothing_but_its_row():
    model = StanceClassifier.pretrained(cache=False)
    X = frame([*TEXTS, TEXTS[0], f"<p>{TEXTS[0]}</p>", "\ud800 犬"])
    together = model.predict_proba(X)
    alone = [model.predict_proba(X[row : row + 1])[0] for row in range(len(X))]
    np.testing.assert_allclose(together, alone, atol=1e-6)
    np.testing.assert_allclose(together[4:6], together[[0, 0]], atol=1e-6)
    assert model.predict_proba(X[:0]).shape == (0, 2)


def test_the_end_of_a_long_text_or_topic_counts():
    model, filler = StanceClassifier.pretrained(), "It rained on Tuesday and we stayed in. " * 30
    long = frame([filler + " ".join(side) for side in (TEXTS[:2], TEXTS[2:])])
    assert model.predict(long).tolist() == SIDES[1:3]
    asked = frame(topic=f"{filler} Should we close the zoo?")
    assert model.predict(asked).tolist() == SIDES[::-1]


def test_a_layer_matches_a_dense_transcription():
    reader = stance_reader(STANCE_MODEL)
    file, window = reader.file, reader.windows(reader.split(TEXTS[0]), reader.split("Zoos"))[0]
    x, n = reader.states([window], 0), len(window)

    def apply(name, x, function=functional.linear):
        return function(x, *(file.weight("layers.0." + name.format(p)) for p in ("weight", "bias")))

    def norm(x, *weights):
        return functional.layer_norm(x, x.shape[-1:], *weights)

    distances = file.weight("distances")
    far = distances[len(distances) // 2 + torch.arange(n) - torch.arange(n)[:, None]]
    (q, k, v), (far_q, far_k, _) = (
        apply("self_attn.in_proj_{}", each).unflatten(-1, (3, 6, 64)).unbind(-3)
        for each in (x, far)
    )
    scores = (q[:, None] * k + q[:, None] * far_k + k * far_q).sum(dim=-1) / 192**0.5
    attended = torch.einsum("ijh,jhd->ihd", scores.softmax(dim=1), v).flatten(1)
    x = apply("norm1.{}", x + apply("self_attn.out_proj.{}", attended), norm)
    x = apply("norm2.{}", x + apply("linear2.{}", functional.gelu(apply("linear1.{}", x))), norm)
    assert (reader.states([window], 1) - x).norm() < 0.05 * x.norm()


def test_fit_learns_what_only_the_labels_tell_and_keeps_the_rest(tmp_path):
    words = {"for": "Alder", "against": "Birch", "neutral": "Cedar"}
    y = list(words) * 12
    X = frame([f"I stand with {words[label]}, number {i}." for i, label in enumerate(y)], "Plan B")
    model = StanceClassifier(abstain=True).fit(X[:30], y[:30])
    assert model.predict(X[30:]).tolist() == y[30:]
    assert model.set_params(abstain=False).predict(frame()).tolist() == SIDES
    skarg.save(model, tmp_path / "model.skarg")
    for copy in (skarg.load(tmp_path / "model.skarg"), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(copy.assess(X), model.assess(X))


@pytest.mark.parametrize("names", [("pro", "con"), ("agree", "disagree"), (1, -1), (False, True)])
def test_labels_may_have_other_names(names):
    y = np.repeat(names, 2)
    model = StanceClassifier().fit(frame(), y)
    assert model.classes_.tolist() == sorted(names)
    assert model.predict(frame(topic="Close the zoo")).tolist() == y[::-1].tolist()
    assert cross_val_score(model, frame(), y, cv=2, scoring="roc_auc").tolist() == [1, 1]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (TEXTS, SIDES, "one column 'text'; got a list"),
        (frame()[["text"]], SIDES, r"one column 'topic'; got the columns \['text'\]"),
        (frame(topic=["a", "b", None, "c"]), SIDES, "topic is missing in row 2"),
        (frame(["a", ["b"], "c", "d"]), SIDES, "text in row 1 is a list"),
        (frame(), SIDES[:3], "pass 4 labels"),
        (frame(), ["for", None, "against", "for"], "y is missing in row 1"),
        (frame(), ["pro"] * 4, "two sides"),
    ],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        StanceClassifier().fit(X, y)


def test_a_clone_is_not_fitted():
    with pytest.raises(NotFittedError):
        clone(StanceClassifier.pretrained()).predict(frame())


@pytest.mark.slow
def test_neither_estimator_imports_what_only_training_needs():
    slow = {"nltk", "skorch", "torch._dynamo", "torch_geometric", "transformers"}
    script = (
        "import sys, skarg; X = {'text': ['Zoos are cruel.'], 'topic': 'Zoos'};"
        "skarg.StanceClassifier.pretrained().predict(X), skarg.KeyPointAnalyzer().fit(X);"
        "print(*sys.modules)"
    )
    assert not slow & {*subprocess.check_output([sys.executable, "-c", script], text=True).split()}


@pytest.mark.parametrize("y", [["against"] * 3, ["against", "against", "for"], ["neither"] * 3])
def test_labels_that_all_overrule_the_scorer_are_kept_and_tilt_nothing_else(y):
    texts = ["The zoo teaches us a lot.", "Zoos breed rare birds.", "The cages are too small."]
    model = StanceClassifier(abstain=True).fit(frame(texts), y)
    assert model.predict(frame(texts)).tolist() == y
    assert model.predict(frame()).tolist() == SIDES


def test_a_fair_sample_takes_out_a_scorers_leaning():
    class Leaning:
        def score_pairs(self, texts, statements):
            return [[0.01, 0.98, 0.01] if len(t) % 2 else [0.2, 0.79, 0.01] for t in texts]

    texts = ["x" * n for n in range(1, 81)]
    y = ["for", "against"] * 40
    model = StanceClassifier(Leaning()).fit(frame(texts[:60]), y[:60])
    assert model.predict(frame(texts[60:])).tolist() == y[60:]


@pytest.mark.parametrize("seed", range(3))
def test_labels_that_were_picked_as_errors_spoil_no_other_text(seed):
    rng = np.random.default_rng(seed)
    is_for = rng.random(300) < 0.5
    p_for = 1 / (1 + np.exp(-rng.normal(np.where(is_for, 1, -1), 1.2)))
    words = [rng.choice(list("abcdefghijkl"), 3) for _ in is_for]
    # The words follow the scorer's reading, so they seem to explain its errors.
    texts = [f"{p > 0.5} {' '.join(own)} {p}" for p, own in zip(p_for, words, strict=True)]

    class Noisy:
        def score_pairs(self, texts, statements):
            return [[1 - p, p, 0] for p in (float(text.split()[-1]) for text in texts)]

    X, y = frame(texts), np.where(is_for, "for", "against")
    is_wrong = (p_for > 0.5) != is_for
    model = StanceClassifier(Noisy()).fit(X[is_wrong], y[is_wrong])
    assert is_wrong.sum() > 40
    assert model.predict(X).tolist() == y.tolist()


def test_the_last_bits_of_the_input_do_not_move_the_result():
    reader = stance_reader(STANCE_MODEL)
    windows = [reader.windows(reader.split(text), reader.split("Zoos"))[0] for text in TEXTS]
    results = []
    for nudge in (0, 1e-6):
        x = reader.states(windows, 0)
        x += nudge * torch.randn(x.shape, generator=torch.Generator().manual_seed(0))
        for layer in reader.layers:
            x = layer(x, list(map(len, windows)), layer is reader.layers[-1])
        results.append(reader.scores(x.numpy()))
    np.testing.assert_allclose(*results, atol=0.01)
