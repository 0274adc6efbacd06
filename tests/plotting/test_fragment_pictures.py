import pickle
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from nltk import Tree
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skarg import Fragment
from skarg.plotting import FragmentDisplay, TopFragmentsDisplay

TREE = Tree.fromstring("(S (NP (PRP We)) (VP (MD should) (ADVP (RB not)) (VB act)))")
MODAL = Fragment((4, 5, 6, 10, 11), Tree.fromstring("(VP (MD should) (VB act))"), 1.234)
CLAUSE = Fragment((0, 1, 4, 5), Tree.fromstring("(S (NP) (VP (MD)))"), -0.5)


@pytest.mark.parametrize("orientation", ["down", "right"])
def test_overlapping_fragments_each_keep_their_nodes_and_edges(orientation, named, flaws):
    display = FragmentDisplay(TREE, [MODAL, CLAUSE])
    assert display.plot(orientation=orientation) is display
    ax = display.ax_
    assert display.figure_ is ax.figure
    nodes = [named(ax, f"fragment-{k}-node-") for k in (0, 1)]
    edges = [named(ax, f"fragment-{k}-edge-") for k in (0, 1)]
    assert [tuple(map(int, each)) for each in nodes] == [MODAL.nodes, CLAUSE.nodes]
    assert [list(map(int, each)) for each in edges] == [[5, 6, 10, 11], [1, 4, 5]]
    assert nodes[0]["5"].get_facecolor() != nodes[1]["5"].get_facecolor()
    assert nodes[0]["5"].get_xy()[:, 0].max() == pytest.approx(nodes[1]["5"].get_xy()[:, 0].min())
    gaps = np.hypot(*(edges[0]["5"].get_xydata() - edges[1]["5"].get_xydata()).T)
    assert gaps.min() > edges[0]["5"].get_linewidth()
    assert flaws(ax) == []


def test_the_legend_has_signed_weights_and_only_the_fragments_own_words(written):
    scattered = Fragment((3, 11), Tree("…", ["We", "act"]), 0.0, valid=False)
    ax = FragmentDisplay(TREE, [MODAL, CLAUSE, scattered]).plot().ax_
    assert written(ax)[-10:] == [
        *("1", "+1.23", "should … act"),
        *("2", "−0.50", "[NP] [MD]"),
        *("3", "+0.00", "(not valid)", "We … act"),
    ]
    assert written(FragmentDisplay(TREE, []).plot().ax_)[-1] == "No fragments"


def test_a_long_sentence_turns_sideways_and_stays_legible(random_tree, flaws):
    tree = random_tree(np.random.default_rng(0), 150)
    size = len(tree.treepositions())
    assert len(tree.leaves()) >= 60
    fragments = [Fragment(tuple(range(size // k)), tree, k) for k in (1, 2, 3)]
    display = FragmentDisplay(tree, fragments).plot()
    width, height = display.figure_.get_size_inches()
    assert width < 10 < height
    assert flaws(display.ax_) == []


def test_letters_shrink_with_the_axes_even_after_plotting(flaws):
    figure, ax = pyplot.subplots(figsize=(4, 3))
    assert FragmentDisplay(TREE, [MODAL]).plot(ax).ax_ is ax
    assert flaws(ax) == []
    before = ax.texts[0].get_fontsize()
    copy = pickle.loads(pickle.dumps(figure))
    copy.set_size_inches(2, 1.5)
    copy.draw_without_rendering()
    assert copy.axes[0].texts[0].get_fontsize() == pytest.approx(before / 2)


def test_text_is_drawn_as_typed(awkward, svg_texts):
    tree = Tree("S", [Tree("PRP$", [awkward]), Tree("X", ["-LRB-"]), Tree("Y", ["a\x00--b"])])
    display = FragmentDisplay(tree, [Fragment((1, 2), tree[0], 1)], title=awkward)
    texts = svg_texts(display.plot().figure_)
    assert texts.count(awkward) == 3
    assert {"PRP$", "(", "a --b"} <= set(texts)
    assert ElementTree.fromstring(display._repr_svg_()).tag.endswith("svg")


def test_a_notebook_gets_one_picture_and_no_figure_is_left_open(monkeypatch):
    monkeypatch.setattr(matplotlib, "get_backend", lambda: "module://matplotlib_inline.backend")
    display = FragmentDisplay(TREE, [MODAL])
    assert 'id="fragment-0-node-6"' in display._repr_svg_()
    assert pyplot.get_fignums() == []
    assert not hasattr(display, "figure_")
    # The inline backend shows open figures when the cell ends, and closes them.
    assert display.plot()._repr_svg_() is None
    pyplot.close("all")
    pyplot.figure()
    assert "<svg" in display._repr_svg_()


@pytest.mark.parametrize(
    ("tree", "fragments", "error", "message"),
    [
        ("We act.", [], TypeError, "one nltk.Tree"),
        (TREE, [[MODAL]], TypeError, "a list for each sentence"),
        (TREE[0], [MODAL], ValueError, "node 4, but the tree has only 3"),
    ],
)
def test_bad_fragments_are_refused_before_a_figure_opens(tree, fragments, error, message):
    with pytest.raises(error, match=message):
        FragmentDisplay(tree, fragments).plot()
    assert pyplot.get_fignums() == []


def test_fragments_from_a_pipeline_or_a_bare_classifier(tree_model, toy_trees, named, written):
    tree = toy_trees[0][0]
    graphs = tree_model[0].transform([tree])
    expected = tree_model[-1].extract_fragments(graphs)[0]
    for model, sample in [
        (tree_model, tree),
        (tree_model, pd.DataFrame({"text": [tree]})),
        (tree_model[-1], graphs[0]),
    ]:
        display = FragmentDisplay.from_estimator(model, sample)
        assert (display.tree, display.fragments) == (tree, expected)
        assert tuple(map(int, named(display.ax_, "fragment-0-node-"))) == expected[0].nodes
        assert display.title.startswith(f"Predicted: {tree_model.predict([tree])[0]} (")
        assert display.title in written(display.ax_)
    everything = FragmentDisplay.from_estimator(tree_model, tree, threshold=0)
    assert len(everything.fragments[0].nodes) == len(tree.treepositions())


def test_from_estimator_wants_a_fitted_model_and_one_sentence(tree_model, toy_trees):
    with pytest.raises(NotFittedError):
        FragmentDisplay.from_estimator(clone(tree_model), TREE)
    for several in (["We act.", "We wait."], tree_model[0].transform(toy_trees[0][:2])):
        with pytest.raises(ValueError, match="draws one sentence"):
            FragmentDisplay.from_estimator(tree_model, several)


def test_top_fragments_stand_under_their_class(awkward, svg_texts, flaws):
    rows = [("claim", MODAL.tree, 20 - k, k) for k in range(9)] + [(awkward, CLAUSE.tree, 3, 0)]
    table = pd.DataFrame(rows, columns=["label", "tree", "n_samples", "n_elsewhere"])
    display = TopFragmentsDisplay(table, classes=["claim", awkward, "other"]).plot()
    y = {text.get_text(): text.get_position()[1] for text in display.ax_.texts}
    order = ["claim", "20 here, 0 elsewhere", "should", "12 here, 8 elsewhere", awkward, "NP"]
    order += ["other", "No fragment is typical of this class."]
    assert sorted(order, key=y.get) == order
    assert y["20 here, 0 elsewhere"] < y["12 here, 8 elsewhere"]
    assert awkward in svg_texts(display.figure_)
    assert flaws(display.ax_) == []
    with pytest.raises(ValueError, match="lower min_count"):
        TopFragmentsDisplay(table[:0]).plot()
    with pytest.raises(ValueError, match=r"lacks the columns \['tree'\]"):
        TopFragmentsDisplay(table.drop(columns="tree")).plot()


def test_top_fragments_from_an_estimator(tree_model, toy_trees, written):
    from skarg.inspection import rank_fragments

    trees, labels, _ = toy_trees
    display = TopFragmentsDisplay.from_estimator(tree_model, trees, labels, top=2, words=False)
    table = rank_fragments(tree_model, trees, labels, top=2, words=False)
    counts = zip(table["n_samples"], table["n_elsewhere"], strict=True)
    captions = [text for text in written(display.ax_) if "elsewhere" in text]
    assert captions == [f"{here} here, {elsewhere} elsewhere" for here, elsewhere in counts] != []
    assert {"claim", "premise"} <= set(written(display.ax_))
