"""Every loader on a tiny invented corpus that has the quirks of the real one."""

import json
import random
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from skarg import datasets

pytestmark = [
    pytest.mark.usefixtures("no_corpora"),
    pytest.mark.filterwarnings("ignore:.*the published corpus has"),
]

ESSAY = (
    "Bikes\n\n"
    "Towns are changing. I think that we need lanes.\n"
    "Lanes help because they calm traffic. Dr. Lee agrees. Yet they cost money, sadly. So be it.\n"
)


def brat(stem, text, units, relations=()):
    lines = [
        f"T{n}\t{label} {text.index(words)} {text.index(words) + len(words)}\t{words}"
        for n, (label, words) in enumerate(units, 1)
    ]
    lines += [f"R{n}\t{r} Arg1:T{a} Arg2:T{b}\t" for n, (r, a, b) in enumerate(relations, 1)]
    return {f"{stem}.txt": text, f"{stem}.ann": "\n".join(lines) + "\n"}


def essay(stem, labels=("Premise", "Claim", "MajorClaim", "Premise"), links=True):
    words = ["they cost money", "Lanes help", "we need lanes", "they calm traffic"]
    relations = [("supports", 4, 2), ("attacks", 1, 2)] if links else []
    return brat(stem, ESSAY, zip(labels, words, strict=True), relations)


@pytest.fixture
def essays(zipped):
    project = essay("brat-project-final/essay001") | essay("brat-project-final/essay002")
    project["__MACOSX/brat-project-final/._essay001.ann"] = b"\0\5\x16\7"
    return {
        "brat-project-final.zip": zipped(project),
        "train-test-split.csv": '"ID";"SET"\r"essay001";"TRAIN"\r"essay002";"TEST"',
        "prompts.csv": b'ESSAY;PROMPT\ressay001.txt;"It\xd5s time;\xcaagree?"\ressay002.txt;Why?',
    }


def test_essays_give_components_in_text_order_with_context(essays, write):
    bunch = datasets.load_essays("train", write(essays))
    assert bunch.data == ["we need lanes", "Lanes help", "they calm traffic", "they cost money"]
    assert bunch.target.tolist() == ["claim", "claim", "premise", "premise"]
    assert [unit.label for unit in bunch.documents[0].components] == bunch.target.tolist()
    assert bunch.groups.tolist() == ["essay001"] * 4
    assert "Stab" in bunch.DESCR
    assert "no redistribution" in bunch.DESCR
    expected = {
        "topic": ["Bikes"] * 4,
        "prompt": ["It’s time; agree?"] * 4,
        "position": [0, 1, 2, 3],
        "position_from_end": [3, 2, 1, 0],
        "relative_position": [0, 1 / 3, 2 / 3, 1],
        "paragraph": [1, 2, 2, 2],
        "paragraph_from_end": [1, 0, 0, 0],
        "position_in_paragraph": [0, 0, 1, 2],
        "paragraph_size": [1, 3, 3, 3],
        "preceding_words": ["I think that", "", "because", "Yet"],
        "following_words": [".", "because", ".", ", sadly."],
        "previous_sentence": [
            "Towns are changing.",
            *["I think that we need lanes."] * 2,
            "Dr. Lee agrees.",
        ],
        "next_sentence": [
            "Lanes help because they calm traffic.",
            *["Dr. Lee agrees."] * 2,
            "So be it.",
        ],
    }
    assert bunch.frame[list(expected)].to_dict("list") == expected


def test_context_does_not_depend_on_labels_or_links(write):
    first = datasets.load_essays(path=write(essay("essay01"), "a"), version=1)
    other = essay("essay01", ["Claim", "Premise", "Premise", "MajorClaim"], links=False)
    second = datasets.load_essays(path=write(other, "b"), version=1)
    assert (first.target != second.target).all()
    pd.testing.assert_frame_equal(*(b.frame.drop(columns="label") for b in (first, second)))


def test_link_targets_stay_one_dimensional_when_sizes_agree(essays, write):
    bunch = datasets.load_essays("all", write(essays), task="links", labels="original")
    assert bunch.target.shape == (2,)
    assert np.argwhere(bunch.target[0]).tolist() == [[2, 1], [3, 1]]
    assert bunch.data == bunch.documents
    assert bunch.data[0].components[0].label == "MajorClaim"
    assert bunch.groups.tolist() == bunch.frame["document"].tolist() == ["essay001", "essay002"]


def test_essays_from_the_nested_zip_and_from_the_inner_one(essays, write, zipped):
    outer = zipped({f"Essays-2.0/{name}": content for name, content in essays.items()})
    for path in (
        write({"e.zip": outer}, "a") / "e.zip",
        write(essays, "b") / "brat-project-final.zip",
    ):
        assert set(datasets.load_essays("test", path).groups) == {"essay002"}


def test_essays_need_the_split_file_only_for_a_split(essays, write):
    path = write(essay("essay001"))
    assert len(datasets.load_essays("all", path).data) == 4
    with pytest.raises(FileNotFoundError, match=r"needs train-test-split\.csv"):
        datasets.load_essays("train", path)
    write({"train-test-split.csv": "ID;SET\ressay002;TRAIN"})
    with pytest.raises(ValueError, match="essay001 in neither TRAIN nor TEST"):
        datasets.load_essays("train", path)


def test_unknown_label_is_refused_but_available(write):
    path = write(essay("essay01", ["Premise", "Claim", "Thesis", "Premise"]))
    with pytest.raises(ValueError, match=r"essay01 has the label 'Thesis'.*labels='original'"):
        datasets.load_essays(path=path, version=1)
    assert datasets.load_essays(path=path, version=1, labels="original").target[0] == "Thesis"


def test_abstrct(write):
    text = "\ufeff Pain fell. The drug works. Use it."
    units = [("Premise", "Pain fell."), ("Claim", "The drug works."), ("MajorClaim", "Use it.")]
    relations = [("Support", 1, 2), ("Support", 1, 2), ("Partial-Attack", 2, 3)]
    files = {}
    for stem in (
        "train/neoplasm_train/1",
        "dev/neoplasm_dev/2",
        "test/neoplasm_test/3",
        "test/glaucoma_test/4",
        "test/mixed_test/4",
    ):
        files |= brat(f"abstrct-master/AbstRCT_corpus/data/{stem}", text, units, relations)
    path = write(files)
    with pytest.warns(UserWarning, match="holds 1 abstracts, but the published corpus has 100"):
        bunch = datasets.load_abstrct("glaucoma", path)
    assert bunch.data == [words for _, words in units]
    assert bunch.target.tolist() == ["premise", "claim", "claim"]
    assert [link.label for link in bunch.documents[0].links] == ["supports", "supports", "attacks"]
    everything = datasets.load_abstrct("all", path, task="links")
    assert everything.groups.tolist() == ["1", "2", "3", "4"]
    assert everything.target[0].tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]


def comment(stem, size, **fields):
    record = {
        "prop_labels": ["value"] * size,
        "prop_offsets": [[max(6 * i - 1, 0), 6 * i + 5] for i in range(size)],
        "reasons": [],
        "evidences": [],
        "url": {},
    }
    text = " ".join(f"Say{i}." for i in range(size))
    return {f"{stem}.txt": text, f"{stem}.ann.json": json.dumps(record | fields)}


def test_cdcp_expands_ranges_and_trims_spans(write):
    links = {"reasons": [[[1, 2], 0], [[2, 2], 0]], "evidences": [[[3, 3], 2]]}
    files = comment("cdcp/test/00001", 4, url={"3": "http://example.org"}, **links)
    path = write(files | {"cdcp/test/00001.txt.json": "{}", "cdcp/test/._00001.ann.json": b"\0"})
    bunch = datasets.load_cdcp("test", path)
    assert bunch.data == ["Say0.", "Say1.", "Say2.", "Say3."]
    assert bunch.documents[0].components[3].attributes == {"url": "http://example.org"}
    found = datasets.load_cdcp("test", path, transitive=True).documents[0].links
    assert found[:3] == bunch.documents[0].links
    assert [(k.source, k.target, k.label, k.attributes) for k in found] == [
        (1, 0, "reason", {}),
        (2, 0, "reason", {}),
        (3, 2, "evidence", {}),
        (3, 0, "evidence", {"inferred": True}),
    ]


def test_cdcp_closure_equals_networkx(write):
    graphs = [nx.gnp_random_graph(7, random.Random(s).random() / 3, s, True) for s in range(25)]
    files = {}
    for n, graph in enumerate(graphs):
        files |= comment(f"train/{n:05}", 7, reasons=[[[a, a], b] for a, b in graph.edges])
    bunch = datasets.load_cdcp("train", write(files), task="links", transitive=True)
    for graph, matrix in zip(graphs, bunch.target, strict=True):
        assert (matrix == nx.to_numpy_array(nx.transitive_closure(graph, reflexive=None))).all()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"prop_labels": ["fact"]}, "2 spans but 1 labels"),
        ({"prop_offsets": [[0, 5], [5, 99]]}, "5-99 lies outside"),
        ({"reasons": [[[0, 5], 1]]}, "starts at 0-5"),
        ({"reasons": [[[0, 0], 9]]}, "only 2 components"),
    ],
)
def test_cdcp_names_a_broken_file(write, fields, message):
    with pytest.raises(ValueError, match=rf"00001\.ann\.json .*{message}"):
        datasets.load_cdcp("test", write(comment("test/00001", 2, **fields)))


def test_microtexts(write):
    files = {}
    for language, word in (("en", "Unit"), ("de", "Stück")):
        units = "".join(
            f'<edu id="e{i}"><![CDATA[{word} {i}.]]></edu><adu id="a{i}" type="{kind}"/>'
            f'<edge id="s{i}" src="e{i}" trg="a{i}" type="seg"/>'
            for i, kind in enumerate(["opp", "pro", "pro", "pro"])
        )
        files[f"corpus/{language}/micro_b001.txt"] = " ".join(f"{word} {i}." for i in range(4))
        files[f"corpus/{language}/micro_b001.xml"] = (
            f'<arggraph id="micro_b001" topic_id="bike_lanes" stance="pro">{units}'
            '<edge id="c1" src="a0" trg="a3" type="reb"/><edge id="c2" src="a1" trg="c1" '
            'type="und"/><edge id="c3" src="a2" trg="c2" type="add"/></arggraph>'
        )
    path = write(files)
    bunch = datasets.load_microtexts(path=path)
    assert bunch.target.tolist() == ["premise", "premise", "premise", "claim"]
    assert set(bunch.frame["topic"]) == {"bike lanes"}
    links = [(k.source, k.target, k.label) for k in bunch.documents[0].links]
    assert links == [(0, 3, "attacks"), (1, 0, "attacks"), (2, 0, "attacks")]
    german = datasets.load_microtexts(path=path, language="de", labels="original")
    assert (german.data[0], german.target[0]) == ("Stück 0.", "opp")


def ukp(topic, *rows):
    header = "topic\tretrievedUrl\tarchivedUrl\tsentenceHash\tsentence\tannotation\tset\n"
    return header + "".join("\t".join([topic, "u", "a", "h", *row]) + "\n" for row in rows)


def test_ukp(write):
    unfilled = {"data/incomplete/abortion.tsv": ukp("abortion", ("-", "NoArgument", "val"))}
    rows = [('" Open quote .', "Argument_for", "train"), ("NA", "NoArgument", "val")]
    filled = {
        "data/complete/abortion.tsv": ukp("abortion", *rows),
        "data/complete/gun_control.tsv": ukp("gun control", ('No . "', "Argument_against", "val")),
    }
    with pytest.raises(ValueError, match=r"line 2 has '-'.*without its text"):
        datasets.load_ukp(path=write(unfilled))
    path = write(filled)
    bunch = datasets.load_ukp(path=path)
    assert bunch.data == ['" Open quote .', "NA", 'No . "']
    assert bunch.target.tolist() == ["argument", "non-argument", "argument"]
    assert bunch.groups.tolist() == ["abortion", "abortion", "gun control"]
    assert [len(document.components) for document in bunch.documents] == [1, 0, 1]
    for subset in ("dev", "val"):
        original = datasets.load_ukp(subset, path, labels="original")
        assert original.target.tolist() == ["NoArgument", "Argument_against"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("a", "Maybe", "val"), "line 2: the annotation must be"),
        (("a", "b"), "line 2 has 6 fields"),
    ],
)
def test_ukp_names_a_broken_line(write, row, message):
    with pytest.raises(ValueError, match=message):
        datasets.load_ukp(path=write({"abortion.tsv": ukp("abortion", row)}))


@pytest.fixture
def ibm(zipped):
    article = (
        ". \n\nCars  are  old. Some say cars   foul the air [REF]. "
        "A study saw smog. It was thick [REF]. Trams exist."
    )
    return {
        "motions.txt": "Topic id\tTopic\tData-set\n1\tBan cars\ttrain and test\n"
        "2\tRail\theld-out\n",
        "articles.txt": "Topic\tTitle\tarticle Id\nBan cars\tCar\t7\nRail\tCar\t7\n",
        "claims.txt": "Topic\tClaim original text\tClaim corrected version\n"
        "Ban cars\tCars pollute\tcars foul the air\n",
        "evidence.txt": "Ban cars\tCars pollute\tA study saw smog. It was thick [REF\t"
        "[STUDY, EXPERT]\n",
        "articles.zip": zipped({"articles/clean_7.txt": article, "articles/clean_8.txt": "Stray."}),
    }


def test_ibm2015(ibm, write):
    path = write(ibm)
    claims = datasets.load_ibm2015("train_test", path)
    assert claims.data[:2] == ["Cars  are  old.", "Some say cars   foul the air [REF]."]
    assert claims.target.tolist() == ["non-claim", "claim", *["non-claim"] * 3]
    (document,) = claims.documents
    assert document.components[0].text == "cars   foul the air"
    assert document.components[1].text == "A study saw smog. It was thick [REF"
    assert document.components[1].attributes == {"types": ["EXPERT", "STUDY"]}
    assert document.link_matrix().tolist() == [[0, 0], [1, 0]]
    evidence = datasets.load_ibm2015(path=path, labels="evidence")
    assert evidence.groups.tolist() == ["Ban cars"] * 5 + ["Rail"] * 5
    assert np.flatnonzero(evidence.target == "evidence").tolist() == [2, 3]


def test_ibm2015_reports_a_claim_that_is_in_no_article(ibm, write):
    ibm["claims.txt"] += "Rail\tTrains fly\ttrains fly\n"
    with pytest.warns(UserWarning, match="in none of its articles.*trains fly"):
        datasets.load_ibm2015("held_out", write(ibm))


def test_argkp_joins_its_splits(write):
    files = {}
    for split, stance, label in (("train", 1, 1), ("dev", -1, 0)):
        about = f"{split} topic,{stance}"
        files |= {
            f"arguments_{split}.csv": f"arg_id,argument,topic,stance\na{split},None,{about}\n",
            f"key_points_{split}.csv": f"key_point_id,point,topic,stance\nk{split},Cost,{about}\n",
            f"labels_{split}.csv": f"arg_id,key_point_id,label\na{split},k{split},{label}",
        }
    bunch = datasets.load_argkp(path=write(files))
    assert bunch.data["text"].tolist() == ["None", "None"]
    assert bunch.target.tolist() == bunch.key_points["stance"].tolist() == ["for", "against"]
    np.testing.assert_array_equal(bunch.matches, [[1, np.nan], [np.nan, 0]])
    assert datasets.load_argkp("dev", write(files)).groups.tolist() == ["dev topic"]


def test_sample_splits_three_to_one_by_document():
    everything, train, test = (datasets.load_sample(s) for s in ("all", "train", "test"))
    assert not set(train.groups) & set(test.groups)
    assert sorted(train.data + test.data) == sorted(everything.data)
    assert len(test.documents) == len(everything.documents) // 4
    assert set(train.target) == set(test.target) == {"claim", "premise"}
    assert "model-labelled" in everything.DESCR


@pytest.mark.parametrize(
    ("loader", "options", "message"),
    [
        ("load_abstrct", {"subset": "test"}, "'neoplasm', 'glaucoma', 'mixed'; got 'test'"),
        ("load_sample", {"task": "link"}, "task must be one of"),
        ("load_cdcp", {"labels": None}, "labels must be one of"),
        ("load_essays", {"version": 3}, "version must be one of 1, 2"),
        ("load_essays", {"subset": "train", "version": 1}, "no official split"),
        ("load_microtexts", {"subset": "de"}, "language='de'"),
        ("load_ibm2015", {"labels": "links"}, "'claim', 'evidence'"),
    ],
)
def test_bad_options_are_refused_before_looking_for_files(loader, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(datasets, loader)(**options)


def test_importing_costs_no_torch_and_no_pandas():
    code = "import sys, skarg.datasets, skarg.io; print({'torch', 'pandas'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
