import socket
from importlib.resources import files

import numpy as np
import pytest

from skarg import ArgumentGraphTransformer, ArgumentMiner

ESSAY = """Why our town needs a night bus

The council should fund a night bus, because nurses finish their shifts at midnight. I worked \
nights for three years.
"""


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It went online."))


def test_it_mines_an_essay():
    miner = ArgumentMiner.pretrained()
    (found,) = miner.predict([ESSAY])
    assert found.components[0].text == "The council should fund a night bus,"
    assert (found.components[0].label, found.components[-1].label) == ("proposal", "experience")
    assert (1, 0, "supports") in [(k.source, k.target, k.label) for k in found.links]
    assert all(miner.explain([found])[0])
    assert miner.classes_.tolist() == ["experience", "fact", "opinion", "proposal"]


def test_a_line_without_a_stop_is_no_heading_by_itself():
    (found,) = ArgumentMiner.pretrained().predict(["We should ban cars"])
    assert [part.label for part in found.components] == ["proposal"]


def test_the_file_is_small_and_other_names_are_refused():
    assert len((files("skarg.mining") / "models" / "skarg-cdcp-1.skarg").read_bytes()) <= 3e6
    with pytest.raises(ValueError, match="name must be one of 'skarg-cdcp-1'"):
        ArgumentMiner.pretrained("essays")


def test_the_bundled_encoder_embeds_arguments_by_meaning():
    texts = ["Cars pollute the air.", "Traffic causes pollution.", "Homework bores pupils.", "?!"]
    transformer = ArgumentGraphTransformer("skarg-en-1", cache=False)
    vectors = transformer.transform([texts]).features.astype(float)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-2)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.1
    np.testing.assert_array_equal(transformer.transform([texts[:1]]).features[0], vectors[0])
