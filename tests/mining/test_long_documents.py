"""A long document is cut in one way only: by the link predictor's overlapping windows."""

import pickle
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from skarg import ArgumentMiner, Component, Document, GCNLinkPredictor, Link
from skarg.mining import TokenSegmenter
from training_data import tuning

QUICK = {"hidden_size": 16, "learning_rate": 0.02, "dropout": 0.1}


def chain(n_paragraphs, seed=0):
    """Each paragraph opens with a reason for the claim that closes the one before it."""
    nouns = np.random.default_rng(seed).choice(["cars", "taxes", "rents"], n_paragraphs)
    text = ""
    components = []
    for noun in nouns:
        for marker, words, label in (
            ("Also ", f"{noun} cost money", "premise"),
            ("Thus ", f"{noun} should change", "claim"),
        ):
            start = len(text) + len(marker)
            components.append(Component(start, start + len(words), label))
            text += f"{marker}{words}. "
        text += "\n"
    links = [Link(i, i - 1, "supports") for i in range(2, len(components), 2)]
    return Document(text, components, links)


def quick_miner(epochs, **settings):
    segmenter = TokenSegmenter(max_epochs=min(epochs, 8), **QUICK)
    linker = GCNLinkPredictor(n_members=1, max_epochs=epochs, **QUICK)
    return ArgumentMiner(segmenter, "drop", linker, random_state=0, **settings)


def pairs(document):
    return [(link.source, link.target) for link in document.links]


@pytest.fixture(scope="module")
def chained():
    return quick_miner(25, link_window=12).fit([chain(4 + seed, seed) for seed in range(16)])


def test_link_window_sets_the_predictors_window(chained):
    assert chained.linker_[-1].window == 12
    assert chained.linker.window == 100


@pytest.mark.parametrize("window", [12, 20])
def test_links_are_found_across_every_border(chained, window):
    gold = chain(110, seed=99)
    [found] = deepcopy(chained).set_params(link_window=window).predict([gold.text])
    assert pairs(found) == pairs(gold)


def test_more_components_than_fit_in_a_matrix(chained):
    gold = chain(1600, seed=98)
    [found] = chained.predict([gold.text])
    assert pairs(found) == pairs(gold)


def test_a_link_across_the_middle_of_200_components_is_learned():
    document = replace(chain(100), links=[Link(100, 99, "attacks")])
    miner = quick_miner(1).set_params(
        segmenter__validation_fraction=0, linker__validation_fraction=0
    )
    assert miner.fit([document]).link_classes_.tolist() == ["attacks"]


def test_fine_tuning_sees_every_near_link_and_whole_components():
    document = chain(130)
    windows = list(tuning._in_windows(document))
    assert max(len(window.components) for window in windows) <= 100
    seen = set()
    for window in windows:
        shift = document.text.replace(" \n", "\n\n").index(window.text)
        assert window.text.count("cost money") + window.text.count("should change") == len(
            window.components
        )
        assert all(part.text.endswith(("money", "change")) for part in window.components)
        seen |= {shift + window.components[link.source].start for link in window.links}
    assert len(seen) == len(document.links)


def test_an_old_miner_whose_linker_has_no_window_keeps_its_own(first_miner):
    assert (first_miner.link_window, first_miner.linker_[-1].window) == (100, None)
    assert pickle.loads(pickle.dumps(first_miner)).link_window == 100
    assert ArgumentMiner.pretrained().link_window is None
