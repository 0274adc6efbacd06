from itertools import combinations

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_rgb
from scipy import sparse

from skarg.plotting import ArgumentGraphDisplay

TEXTS = ["We should act.", "Delay costs.", "Acting costs too."]
GOLD = [[0, 0, 0], [1, 0, 0], [1, 0, 0]]
PREDICTED = [[0, 0, 1], [1, 0, 0], [0, 0, 0]]


def pairs(matrix):
    return {f"{source}-{target}" for source, target in np.argwhere(matrix)}


def test_mistakes_differ_in_colour_and_in_line_style(named, written):
    ax = ArgumentGraphDisplay.from_predictions(TEXTS, sparse.csr_array(PREDICTED), gold=GOLD).ax_
    links = [named(ax, f"{kind}-") for kind in ("correct", "wrong", "missed")]
    assert list(map(list, links)) == [["1-0"], ["0-2"], ["2-0"]]
    correct, wrong, missed = (line for each in links for line in each.values())
    assert [np.argmax(to_rgb(line.get_color())) for line in (wrong, missed)] == [0, 2]
    assert len({str(line._unscaled_dash_pattern) for line in (correct, wrong, missed)}) == 3
    assert written(ax)[-3:] == ["correct (1)", "wrong (1)", "missed (1)"]


def test_arrows_point_from_the_source_to_the_target(named):
    ax = ArgumentGraphDisplay(TEXTS, [[0, 0, 0], [0, 0, 0], [1, 0, 0]]).plot().ax_
    *boxes, head, _ = (patch.get_xy() for patch in ax.patches)
    tail = named(ax, "predicted-")["2-0"].get_xydata()[-1]
    for (x, y), box in [(head[0], boxes[0]), (tail, boxes[2])]:
        assert x == box[:, 0].max()
        assert box[:, 1].min() < y < box[:, 1].max()


def test_a_crowded_graph_stays_unambiguous(named, flaws):
    predicted, gold = (np.random.default_rng(0).random((2, 30, 30)) < 0.06) & ~np.eye(
        30, dtype=bool
    )
    texts = [f"Argument {k} " + "goes on and on " * k for k in range(30)]
    ax = ArgumentGraphDisplay(texts, predicted, gold=gold, labels=["claim"] * 30).plot().ax_
    assert set(named(ax, "correct-")) == pairs(predicted & gold)
    assert set(named(ax, "wrong-")) == pairs(predicted & ~gold)
    assert set(named(ax, "missed-")) == pairs(~predicted & gold)
    assert flaws(ax) == []
    lines = [
        ((kind, pair.split("-")[1]), line.get_xydata())
        for kind in ("wrong-", "missed-")
        for pair, line in named(ax, kind).items()
    ]
    # Only links of one kind into one argument may share a stretch of line.
    for (trunk, a), (other, b) in combinations(lines, 2):
        if trunk != other:
            assert np.abs(a[[0, -1], 1, None] - b[[0, -1], 1]).min() > 4
            apart = a[:, 1].max() < b[:, 1].min() or b[:, 1].max() < a[:, 1].min()
            assert apart or abs(a[:, 0].max() - b[:, 0].max()) > 4


def test_one_argument_and_no_link(awkward, svg_texts, flaws):
    display = ArgumentGraphDisplay([awkward], [[0]], labels=[awkward]).plot()
    assert svg_texts(display.figure_) == ["1", awkward, awkward, "predicted (0)"]
    assert flaws(display.ax_) == []


@pytest.mark.parametrize(("text", "glue"), [("word " * 59 + "end", " "), ("x" * 300, "")])
def test_long_texts_are_wrapped_and_cut(text, glue, written):
    display = ArgumentGraphDisplay([text], [[0]])
    assert glue.join(written(display.plot(max_lines=None).ax_)[1:-1]) == text
    first, second = written(display.plot(max_lines=2).ax_)[1:-1]
    assert second.endswith("…")
    assert text.startswith(first + glue + second[:-1])


def test_from_an_estimator(link_model, toy_documents, named, written):
    document = toy_documents[0]
    texts = [component.text for component in document.components]
    predicted, gold = link_model.predict([document])[0], document.link_matrix()
    graph = link_model[0].transform([toy_documents[1], document])[1]
    for model, sample in [(link_model, document), (link_model[-1], graph)]:
        ax = ArgumentGraphDisplay.from_estimator(model, sample, gold=document).ax_
        assert {*named(ax, "correct-"), *named(ax, "wrong-")} == pairs(predicted)
        assert {*named(ax, "correct-"), *named(ax, "missed-")} == pairs(gold)
        assert {*texts, "claim", "premise"} <= set(written(ax))
    ax = ArgumentGraphDisplay.from_estimator(link_model, texts).ax_
    assert set(named(ax, "predicted-")) == pairs(link_model.predict([texts])[0])
    assert "claim" not in written(ax)
    with pytest.raises(TypeError, match="Argument 0 is <Document"):
        ArgumentGraphDisplay.from_estimator(link_model, toy_documents)


def test_a_classifier_is_refused(tree_model):
    with pytest.raises(TypeError, match=r"Expected a GCNLinkPredictor.*got TCGNNClassifier"):
        ArgumentGraphDisplay.from_estimator(tree_model, TEXTS)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"arguments": "We should act."}, TypeError, "list of strings"),
        ({"arguments": []}, ValueError, "no arguments"),
        ({"arguments": ["a"] * 3001}, ValueError, "at most 3,000"),
        ({"gold": [[0]]}, ValueError, r"In gold.*expected \(3, 3\)"),
        ({"predicted": np.multiply(GOLD, 0.7)}, ValueError, "must be 0 or 1"),
        ({"labels": ["claim"]}, ValueError, "each of the 3 arguments"),
        ({"max_lines": 0}, ValueError, "max_lines"),
    ],
)
def test_bad_input_is_refused_before_a_figure_opens(changes, error, message):
    with pytest.raises(error, match=message):
        ArgumentGraphDisplay.from_predictions(**{"arguments": TEXTS, "predicted": GOLD} | changes)
    assert pyplot.get_fignums() == []
