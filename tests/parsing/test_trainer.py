import numpy as np
import pytest
import torch
from nltk import Tree
from transformers import AutoModel

from skarg import ConstituencyParser
from skarg._encoders import Subwords, copy_bert
from skarg.parsing import _trainer, bracket_scores, train_parser
from skarg.parsing._spans import SpanTree
from training_data.treebanks import normalize_tree


def test_normalisation():
    tree = Tree.fromstring(
        "( (TITLE (S (NP-SBJ-1 (-NONE- *PRO*)) (VP=2 (VB Go) (PP-DIR (TO to) (NP (NP (NML (NN gene)"
        " (NN x)) (NNS-4 sites)) (SBAR (-NONE- *ICH*))))) (-LSB- -LSB-) (CODE <TURN>))) )"
    )
    assert normalize_tree(tree) == Tree.fromstring(
        "(ROOT (S (VP (VB Go) (PP (IN to) (NP (NN gene) (NN x) (NNS sites)))) (-LRB- -LSB-)))"
    )
    assert normalize_tree(Tree.fromstring("( (CODE <TURN>))")) is None


def test_spans_hold_a_whole_tree(toy_trees):
    chain = Tree.fromstring("(ROOT (S (VP (VB Go) (NP (NP (NN a)) (SBAR (S (VP (VB b))))))))")
    for tree in [chain, *toy_trees[0][:3]]:
        assert SpanTree.from_tree(tree).to_tree() == tree


def test_bracket_scores_by_hand():
    gold = Tree.fromstring("(ROOT (S (NP (D a) (N b)) (VP (V c) (PRT (R d))) (. .)))")
    guess = Tree.fromstring("(ROOT (S (D a) (V b) (VP (V c) (ADVP (R d)) (. .))))")
    expected = {"precision": 1.0, "recall": 0.75, "f1": 6 / 7, "tagging": 0.8}
    assert bracket_scores([gold], [guess]) == pytest.approx(expected)
    assert bracket_scores([gold], [guess], punctuation=True)["f1"] == pytest.approx(2 / 7)


def test_the_copied_encoder_equals_the_original(tiny_bert):
    network = copy_bert(tiny_bert).eval()
    subwords = Subwords(network.config.vocabulary)
    sentences = [["We", "should", "act"], ["Cars", "cost", "money", "."]]
    batch = subwords.pad(list(map(subwords.window, sentences)))
    expected = AutoModel.from_pretrained(tiny_bert)(batch.ids, ~batch.padding).last_hidden_state
    found = network(batch)[-1]
    torch.testing.assert_close(found[~batch.padding], expected[~batch.padding], atol=0.03, rtol=0)


def test_training_learns_a_small_grammar(tiny_bert, toy_trees, tmp_path):
    trees = toy_trees[0]
    train_parser([trees], tmp_path / "toy.npz", encoder=tiny_bert, n_words=8000, verbose=False)
    parsed = ConstituencyParser(tmp_path / "toy.npz").transform([tree.leaves() for tree in trees])
    assert bracket_scores(trees, parsed)["f1"] > 0.95
    assert [file.name for file in tmp_path.iterdir()] == ["toy.npz"]


def test_a_resumed_run_equals_an_unbroken_one(tiny_bert, toy_trees, tmp_path, monkeypatch):
    def train(name):
        train_parser([toy_trees[0]], tmp_path / name, encoder=tiny_bert, n_words=900, verbose=False)

    def failing_once(*arguments):
        calls.append(None)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return loss(*arguments)

    train("whole.npz")
    calls, loss = [], _trainer._loss
    monkeypatch.setattr(_trainer, "_STEPS_PER_CHECKPOINT", 2)
    monkeypatch.setattr(_trainer, "_loss", failing_once)
    with pytest.raises(KeyboardInterrupt):
        train("resumed.npz")
    train("resumed.npz")
    with np.load(tmp_path / "whole.npz") as whole, np.load(tmp_path / "resumed.npz") as resumed:
        for name in whole:
            np.testing.assert_array_equal(resumed[name], whole[name])
