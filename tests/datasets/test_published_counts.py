"""The real corpora, where SKARG_DATA has them, against counts taken from their raw files."""

import os
from collections import Counter
from pathlib import Path

import pytest

from skarg import datasets
from skarg.io import read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
HOME = os.environ.get("SKARG_DATA")


def needs(folder):
    present = HOME and Path(HOME, folder).is_dir()
    return pytest.mark.skipif(not present, reason=f"{folder} is not under SKARG_DATA")


def counts(bunch, *labels):
    found = Counter(bunch.target.tolist())
    found.update(link.label for document in bunch.documents for link in document.links)
    assert set(found) <= set(labels)
    return [len(bunch.documents), *(found[label] for label in labels)]


@needs("abstrct")
@pytest.mark.parametrize(
    ("subset", "expected"),
    [
        ("train", [350, 64, 666, 1537, 1213, 169, 36]),
        ("dev", [50, 9, 99, 218, 186, 25, 8]),
        ("neoplasm", [100, 20, 228, 438, 364, 44, 16]),
        ("glaucoma", [100, 7, 183, 404, 334, 26, 7]),
        ("mixed", [100, 30, 182, 388, 305, 21, 3]),
        ("all", [669, 129, 1282, 2842, 2289, 275, 69]),
    ],
)
def test_abstrct(subset, expected):
    bunch = datasets.load_abstrct(subset, labels="original")
    labels = "MajorClaim", "Claim", "Premise", "Support", "Partial-Attack", "Attack"
    assert counts(bunch, *labels) == expected


@needs("persuasive_essays")
@pytest.mark.parametrize(
    ("subset", "expected", "against"),
    [("train", [322, 598, 1202, 3023, 2846, 177], 228), ("test", [80, 153, 304, 809, 767, 42], 50)],
)
def test_essays(subset, expected, against):
    bunch = datasets.load_essays(subset, labels="original")
    assert counts(bunch, "MajorClaim", "Claim", "Premise", "supports", "attacks") == expected
    stances = [unit.attributes.get("Stance") for d in bunch.documents for unit in d.components]
    assert stances.count("Against") == against
    assert bunch.frame["prompt"].str.len().min() > 0


@needs("persuasive_essays_v1")
def test_essays_version_1():
    bunch = datasets.load_essays(version=1, labels="original")
    labels = "MajorClaim", "Claim", "Premise", "supports", "attacks"
    assert counts(bunch, *labels) == [90, 90, 429, 1033, 1312, 161]


@needs("cdcp")
def test_cdcp():
    labels = "value", "testimony", "policy", "fact", "reference", "reason", "evidence"
    # The training files list 1,055 reasons, three of them twice.
    assert counts(datasets.load_cdcp("train"), *labels) == [581, 1686, 873, 662, 654, 31, 1052, 47]
    assert counts(datasets.load_cdcp("test"), *labels) == [150, 496, 244, 153, 132, 1, 298, 26]
    closed = datasets.load_cdcp(task="links", transitive=True)
    assert sum(matrix.sum() for matrix in closed.target) == 1639


@needs("microtexts")
@pytest.mark.parametrize("language", ["en", "de"])
def test_microtexts(language):
    bunch = datasets.load_microtexts(language=language, labels="original")
    labels = "pro", "opp", "sup", "reb", "und", "add", "exa"
    assert counts(bunch, *labels) == [112, 451, 125, 263, 108, 63, 21, 9]
    bunch = datasets.load_microtexts(language=language)
    assert bunch.groups[bunch.target == "claim"].tolist() == [d.id for d in bunch.documents]


@needs("ukp_sentential")
def test_ukp():
    bunch = datasets.load_ukp(labels="original")
    labels = "NoArgument", "Argument_for", "Argument_against"
    assert counts(bunch, *labels) == [25_487, 14_352, 4943, 6192]
    assert Counter(bunch.frame["split"]) == {"train": 18_336, "dev": 2042, "test": 5109}
    sizes = [size for _, size in sorted(Counter(bunch.groups).items())]
    assert sizes == [3929, 3039, 3651, 3341, 2475, 2471, 3575, 3006]


@needs("ukp_sentential/data/complete")
def test_read_table_reads_every_ukp_sentence():
    total = 0
    for file in Path(HOME, "ukp_sentential/data/complete").glob("*.tsv"):
        lines = file.read_text("utf-8").replace("\xa0", " ").split("\n")[1:]
        expected = [line.split("\t")[4] for line in lines if line]
        assert read_table(file)["text"].tolist() == expected
        total += len(expected)
    assert total == 25_487


@pytest.mark.slow
@needs("ibm2015")
def test_ibm2015():
    bunch = datasets.load_ibm2015()
    assert len(bunch.documents) == 547
    topics = bunch.frame.groupby("split")["topic"].nunique()
    assert topics.to_dict() == {"train_test": 39, "held_out": 19}
    evidence = {
        (document.attributes["topic"], " ".join(unit.text.split()))
        for document in bunch.documents
        for unit in document.components
        if unit.label == "evidence"
    }
    assert len(evidence) == 2599
    # The published split has other sentence boundaries, so it is matched only roughly.
    assert len(bunch.data) == pytest.approx(82_718, rel=0.05)
    assert (bunch.target == "claim").sum() == pytest.approx(2388, rel=0.1)


@needs("argkp")
def test_argkp():
    train, dev = datasets.load_argkp("train"), datasets.load_argkp("dev")
    assert [len(set(each.groups)) for each in (train, dev)] == [24, 4]
    assert sum((each.matches >= 0).sum() for each in (train, dev)) == 24_093
    assert (datasets.load_argkp().matches >= 0).sum() == 24_093
    texts, points = (dev.matches == 1).nonzero()
    sides = ["topic", "stance"]
    assert (dev.frame[sides].to_numpy()[texts] == dev.key_points[sides].to_numpy()[points]).all()


@needs("ukpconvarg")
def test_ukpconvarg():
    posts = datasets.load_ukpconvarg()
    sizes = Counter(zip(posts.groups, posts.target, strict=True))
    assert (len(sizes), sizes.total(), sizes["Is porn wrong?", "for"]) == (32, 1052, 25)
    assert not posts.data.text.str.contains("<br/>").any()
