from dataclasses import replace

import pytest

from skarg import ArgumentMiner, GCNLinkPredictor, TCGNNClassifier
from skarg.mining import TokenSegmenter

QUICK = {"hidden_size": 16, "learning_rate": 0.02, "dropout": 0.1}


@pytest.fixture(scope="session")
def annotated(toy_documents):
    """The toy documents, each closed by a sentence that is no argument."""
    return [replace(each, text=each.text + "\nThanks for reading.") for each in toy_documents]


@pytest.fixture(scope="session")
def quick_miner():
    def build(segmenter=None):
        return ArgumentMiner(
            segmenter or TokenSegmenter(max_epochs=6, **QUICK),
            TCGNNClassifier(max_epochs=4, **QUICK),
            GCNLinkPredictor(n_members=1, max_epochs=30, **QUICK),
            random_state=0,
        )

    return build


@pytest.fixture(scope="session")
def miner(quick_miner, annotated):
    return quick_miner().fit(annotated[:32])
