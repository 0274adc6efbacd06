import random
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from nltk import Tree

from skarg import ConstituencyParser
from skarg._encoders import BUNDLED_MODELS
from skarg._text import clean, tokenize
from skarg.parsing import _parser
from skarg.parsing._decoding import best_spans
from skarg.structures._escapes import unescape_word

AWKWARD = [
    "Acme(r) is safe :)",
    "Call (555)010-0199 [sic]",
    "(",
    "a \\) b \\",
    "👩‍👩‍👧 is 🇫🇷 😀😀",
    "See https://example.org/a_(b)?c=1&d=2, or mail a.b@example.org.",
    "我们应该立即行动。Нам нужно действовать. يجب أن نتصرف",
    "\u200b",
    "zero\x00byte \ud83d lone\u00a0half\x1cand\u2028more",
    "[CLS] [SEP] [MASK]",
    "x" * 5000,
    "pneumonoultramicroscopicsilicovolcanoconiosis " * 110,
    "We act, because delay costs lives; they wait. " * 250,
    "word " * 2000,
]


def assert_well_formed(tree, text):
    assert tree.label() == "ROOT"
    assert Tree.fromstring(str(tree)) == tree
    assert "".join(map(unescape_word, tree.leaves())) == "".join(clean(text).split())
    assert all(len(tree[leaf[:-1]]) == 1 for leaf in tree.treepositions("leaves"))


def test_a_plain_sentence():
    (tree,) = ConstituencyParser().transform(["The council should ban cars in the centre."])
    assert tree[0].label() == "S"
    assert [(child.label(), len(child.leaves())) for child in tree[0]] == [
        ("NP", 2),
        ("VP", 6),
        (".", 1),
    ]
    assert tree.pos()[2:5] == [("should", "MD"), ("ban", "VB"), ("cars", "NNS")]


@pytest.mark.parametrize("text", AWKWARD, ids=range(len(AWKWARD)))
def test_any_text_gets_a_tree_that_reads_back(text):
    assert_well_formed(ConstituencyParser().transform([text])[0], text)


def test_random_characters_get_trees_that_read_back():
    rng = random.Random(0)
    alphabet = "ab Z9  ()[]\\.,'’\"-_@#/:\t\né\u0301😀語\ufeff"
    texts = ["".join(rng.choices(alphabet, k=rng.randint(1, 25))) for _ in range(80)]
    texts = [text for text in texts if text.strip()]
    for tree, text in zip(ConstituencyParser().transform(texts), texts, strict=True):
        assert_well_formed(tree, text)


def test_given_tokens_are_kept():
    tokens = ["New York", "isn't", "-LSB-", "f(x)", "."]
    (tree,) = ConstituencyParser().transform([tokens])
    assert tree.leaves() == ["New_York", "isn't", "-LSB-", "f-LRB-x-RRB-", "."]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I can’t, won't and cannot.", "I ca n't , wo n't and can not ."),
        ("Dr. O'Neil's R&D in the U.S. (p<.05)", "Dr. O'Neil 's R&D in the U.S. ( p < .05 )"),
        ("12.5% vs. 1,200mg/day...", "12.5 % vs. 1,200mg / day ..."),
        ("(see www.example.org/a).", "( see www.example.org/a ) ."),
    ],
)
def test_tokens_follow_the_treebanks(text, tokens):
    assert tokenize(text) == tokens.split()


@pytest.mark.parametrize("bad", ["", " \n", None, np.nan, pd.NA, [], ["We", ""]], ids=repr)
def test_blank_or_missing_text_names_its_row(bad):
    with pytest.raises(ValueError, match=r"[Rr]ow 1 is (blank|missing)"):
        ConstituencyParser().transform(["Fine.", bad])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("We act.", r"single string.*\[text\]"),
        (np.array([["We should act.", "claim"]]), "Row 0 is read as a list of tokens"),
        ([["Act now."]], "Row 0 is read as a list of tokens"),
        ([7], "Row 0 is 7"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), "none named 'text'"),
        (["a " * 20_001], "limit is 20,000"),
    ],
)
def test_other_bad_input(X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ConstituencyParser().transform(X)


def test_the_cache_spares_the_network(tmp_path, monkeypatch):
    first = ConstituencyParser(cache=tmp_path).transform(["We act.", "They wait."])
    monkeypatch.setattr(_parser, "parse_sentences", None)
    assert ConstituencyParser(cache=tmp_path).transform(["They wait.", "We act."]) == first[::-1]


def test_a_wrong_or_cut_off_model_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"'skarg-xx' is neither a bundled one \(skarg-en-1"):
        ConstituencyParser("skarg-xx").transform(["We act."])
    (tmp_path / "cut.npz").write_bytes(BUNDLED_MODELS["skarg-en-1"].read_bytes()[:5000])
    with pytest.raises(ValueError, match=r"cut\.npz is not a whole parser model"):
        ConstituencyParser(tmp_path / "cut.npz").transform(["We act."])


@pytest.mark.parametrize("seed", range(12))
def test_cky_equals_enumeration(seed):
    n = 1 + seed % 5
    spans = [(i, j) for i in range(n) for j in range(i + 1, n + 1)]
    gains = np.random.default_rng(seed).normal(size=len(spans)).astype(np.float32)
    inner = [span for span in spans if span != (0, n)]
    candidates = (
        {(0, n), *chosen}
        for size in range(2 * n - 1)
        for chosen in combinations(inner, size)
        if not any(a < c < b < d for (a, b), (c, d) in combinations(chosen, 2))
    )
    best = max(candidates, key=lambda chosen: sum(gains[spans.index(span)] for span in chosen))
    assert {(i, j) for i, j, _ in best_spans(gains, n).tolist()} == best
