"""Pickles that earlier releases wrote. If one fails, mend the migrations, never the file."""

import json
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

FOLDER = Path(__file__).with_name("formats")
# Where each public class and function lived, in every release.
NAMES = (FOLDER / "pickled-names.txt").read_text("utf-8").split()
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def pickle_of(name):
    return "c{}\n{}\n.".format(*name.split(":")).encode()


def test_every_name_in_a_pickle_is_found():
    found = [pickle.loads(pickle_of(name)).__name__ for name in NAMES]
    assert found == [name.partition(":")[2] for name in NAMES]


def test_a_moved_name_is_found_before_skarg_is_imported():
    moved = pickle_of("skarg.structures._document_parts:Link")
    script = f"import pickle; print(pickle.loads({moved!r}).__name__)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "Link"


def test_a_name_that_never_was_is_not_found():
    with pytest.raises(ModuleNotFoundError):
        pickle.loads(pickle_of("skarg.structures._nothing:Link"))
    with pytest.raises(AttributeError):
        pickle.loads(pickle_of("skarg.structures._document_parts:Nothing"))


def test_a_pickle_of_the_first_release_opens():
    kept = pickle.loads((FOLDER / "skarg-0.1.pickle").read_bytes())
    for graphs in (kept["transformer"].transform(kept["texts"]), kept["graphs"]):
        found = [model.predict_proba(graphs) for model in kept["classifiers"]]
        np.testing.assert_allclose(found, kept["expected"], atol=1e-4)
    assert kept["document"].components[0].text == kept["texts"][0]
    assert all(clone(each).get_params() for each in kept["others"][:5])


@pytest.fixture(scope="module")
def second():
    return pickle.loads((FOLDER / "skarg-0.2.pickle").read_bytes())


def test_the_second_releases_classifiers_predict_as_they_did(second):
    found = [model.predict_proba(second["graphs"]) for model in second["classifiers"]]
    np.testing.assert_allclose(found, second["probabilities"], atol=1e-4)
    [explanation] = second["classifiers"][0].explain(second["graphs"][:1])
    assert explanation.log_odds == pytest.approx(second["explanations"][0].log_odds, abs=1e-4)
    [fragments] = second["classifiers"][0].extract_fragments(second["graphs"][:1])
    assert list(map(str, fragments)) == list(map(str, second["fragments"][0]))


def test_the_second_releases_linker_and_miner_predict_as_they_did(second):
    links, document = second["links"], second["document"]
    for found in (
        links.predict_proba([document]),
        links[-1].predict_proba(second["argument graphs"]),
    ):
        np.testing.assert_allclose(found[0], second["link probabilities"], atol=0.002)
    [mined] = second["miner"].predict([document])
    assert [(each.text, each.label) for each in mined.components] == [
        (each.text, each.label) for each in second["mined"].components
    ]
    np.testing.assert_array_equal(mined.link_matrix(), second["mined"].link_matrix())


def test_the_second_releases_other_objects_work(second):
    summary = second["summary"]
    stances = second["stance"].predict(summary.table.assign(topic=summary.topic))
    assert (
        stances.tolist() == summary.to_frame()["stance"].tolist() == ["for"] * 4 + ["against"] * 4
    )
    assert [type(clone(each)) for each in second["others"]] == list(map(type, second["others"]))


def test_the_third_releases_models_and_summary_are_as_they_were():
    kept = pickle.loads((FOLDER / "skarg-0.3.pickle").read_bytes())
    observe = runpy.run_path(str(FOLDER / "release_3.py"))["observe"]
    expected = json.loads((FOLDER / "format-3-release.json").read_text("utf-8"))
    for name, model in kept["models"].items():
        assert observe(name, model) == pytest.approx(expected[name], abs=0.002)
    summary = kept["summary"]
    np.testing.assert_allclose(summary.shares, kept["shares"])
    assert summary.answers == {"Yes": "for", "No": "against"}
    assert summary.to_frame()["suggested_stance"].tolist()[-1] == "(corrected)"
