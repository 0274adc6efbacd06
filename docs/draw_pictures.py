"""Draw the manual's pictures into docs/images, from the bundled models and the bundled sample.

The screenshots need Chromium, and the search over alpha and delta needs the corpus AbstRCT.
"""

import argparse
import io
import os
import subprocess
import tempfile
import textwrap
from copy import deepcopy
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import to_rgb
from nltk import Tree
from PIL import Image
from scipy.special import expit
from sklearn.model_selection import GridSearchCV, GroupKFold

from skarg import (
    ArgumentMiner,
    Document,
    Graphs,
    TCGNNClassifier,
    TreeGraphTransformer,
    TreeKernelSVC,
)
from skarg.datasets import load_abstrct, load_sample
from skarg.discussions import summarize
from skarg.inspection import neg_explanation_length
from skarg.plotting import (
    ConstraintHistoryDisplay,
    ExplanationLengthDisplay,
    FragmentDisplay,
    write_html,
    write_summary,
)
from skarg.structures import list_fragments

DOCS = Path(__file__).parent
# The manual shows a picture 720 pixels wide, and the files have twice that.
WIDTH, DPI = 7.2, 200
BLUE, ORANGE, GREEN, PINK = "#0072B2", "#E69F00", "#009E73", "#CC79A7"
RED, GREY = "#C4302B", "#666666"

COMMENT = (
    "We should keep the pool open, because children learn to swim there. Some say that nobody "
    "uses it. That is false: visits doubled last year. Thank you for reading."
)
SENTENCE = "We should keep the pool."
LONG_SENTENCE = "The town should not close the only pool."


@cache
def miner():
    """Load the bundled miner, once."""
    return ArgumentMiner.pretrained()


@cache
def classifier(**parameters):
    """Fit a TC-GNN to the bundled sample, once for each setting."""
    sample = load_sample()
    model = TCGNNClassifier(random_state=0, **parameters)
    return model.fit(TreeGraphTransformer().transform(sample.data), sample.target)


def parse(sentence):
    """Return the graph of one sentence."""
    return TreeGraphTransformer().transform([sentence])


def sheet(height):
    """Return blank axes whose units are inches from the top left corner."""
    ax = plt.figure(figsize=(WIDTH, height)).add_axes((0, 0, 1, 1))
    ax.set(xlim=(0, WIDTH), ylim=(height, 0))
    ax.axis("off")
    return ax


def box(ax, x, y, text, colour, **style):
    """Draw text in a tinted frame, and return it."""
    frame = {"boxstyle": "round,pad=0.45", "facecolor": (colour, 0.14), "edgecolor": colour}
    return ax.text(x, y, text, ha="center", va="center", linespacing=1.35, bbox=frame, **style)


def arrow(ax, source, target, colour=GREY, **style):
    """Join two boxes."""
    ax.figure.draw_without_rendering()  # A box has no size until it is drawn.
    ends = {"patchA": source.get_bbox_patch(), "patchB": target.get_bbox_patch()}
    look = {"arrowstyle": "-|>", "color": colour, "linewidth": 1.4} | ends | style
    ax.annotate("", target.get_position(), source.get_position(), arrowprops=look)


def draw_tree(ax, tree, left, top, step, drop, fills=None, faint=(), size=10):
    """Draw a tree whose words are ``step`` apart, and whose levels are ``drop`` apart.

    ``fills`` has a colour for each node in pre-order, and ``faint`` lists the nodes to grey out.
    """
    nodes, words = tree.treepositions(), tree.treepositions("leaves")
    lowest, places = tree.height() - 1, {}
    for node in reversed(nodes):
        if node in words:
            places[node] = left + step * words.index(node), top + drop * lowest
        else:
            level = lowest - 1 if (*node, 0) in words else len(node)
            below = [places[(*node, child)][0] for child in (0, len(tree[node]) - 1)]
            places[node] = np.mean(below), top + drop * level
    greyed = {nodes[number] for number in faint}
    for node, fill in zip(nodes, fills or ["white"] * len(nodes), strict=True):
        x, y = places[node]
        if node:
            above_x, above_y = places[node[:-1]]
            colour = "#DDDDDD" if {node, node[:-1]} & greyed else GREY
            route = [above_x, x, x], [above_y, above_y + drop, y]
            ax.plot(*route, color=colour, linewidth=0.9)
        ax.text(
            x,
            y,
            tree[node] if node in words else tree[node].label(),
            ha="center",
            va="center",
            size=size,
            style="italic" if node in words else "normal",
            color="#BBBBBB" if node in greyed else "black",
            bbox={"boxstyle": "round,pad=0.2", "facecolor": fill, "edgecolor": "none"},
        )


def tint(colour, strength):
    """Mix a colour with white, so that it still hides the lines behind it."""
    return tuple(1 - strength * (1 - np.array(to_rgb(colour))))


def argument_map():
    """Draw the components and links that the miner finds in the comment."""
    (document,) = miner().predict([COMMENT])
    ax, places = sheet(3.1), [(3.6, 0.4), (1.7, 1.55), (5.4, 1.55), (5.4, 2.7)]
    boxes = []
    for number, (part, (x, y)) in enumerate(zip(document.components, places, strict=True)):
        caption = f"component {number}: {part.label}, {part.attributes['role']}"
        boxes.append(box(ax, x, y, f"“{part.text}”\n{caption}", BLUE, size=10.5))
    for link in document.links:
        attacks = link.label == "attacks"
        colour, source, target = RED if attacks else GREEN, boxes[link.source], boxes[link.target]
        arrow(ax, source, target, colour, linestyle="--" if attacks else "-")
        x, y = np.mean([source.get_position(), target.get_position()], axis=0)
        shift, side = (0.25, "left") if x > WIDTH / 2 else (-0.25, "right")
        ax.text(x + shift, y, link.label, color=colour, weight="bold", ha=side, va="center")
    return ax.figure


def link_probabilities():
    """Draw the probability of a link for each pair of the comment's components."""
    (document,) = miner().predict([COMMENT])
    matrix, threshold = miner().linker_.predict_proba([document])[0], miner().link_threshold_
    figure, ax = plt.subplots(figsize=(WIDTH, 2.9), layout="constrained")
    ax.imshow(matrix, cmap="Blues", vmin=0, vmax=1.2, aspect="auto")
    for (source, target), p in np.ndenumerate(matrix):
        style = {"color": "white", "weight": "bold"} if p > threshold else {"color": GREY}
        text = "–" if source == target else f"{p:.2f}"
        ax.text(target, source, text, ha="center", va="center", **style)
    names = [f"{number}: {part.text}" for number, part in enumerate(document.components)]
    ax.set_yticks(range(len(names)), names)
    ax.set_xticks(range(len(names)), [textwrap.fill(name, 14) for name in names], size=9)
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    ax.set_xlabel("Target", weight="bold")
    ax.set_ylabel("Source", weight="bold")
    ax.tick_params(length=0)
    ax.spines[:].set_color("#CCCCCC")
    return figure


def constituency_tree():
    """Draw the sentence's tree, with a colour for each kind of node."""
    (tree,) = parse(SENTENCE).to_trees()
    ax, top, drop = sheet(3.2), 0.22, 0.45
    words = tree.treepositions("leaves")
    colours = [
        GREEN if node in words else ORANGE if (*node, 0) in words else BLUE
        for node in tree.treepositions()
    ]
    draw_tree(ax, tree, 0.4, top, 0.8, drop, [tint(each, 0.3) for each in colours], size=11)
    legend = [
        (2, BLUE, "Phrases", "S  clause\nNP  noun phrase\nVP  verb phrase"),
        (5, ORANGE, "Parts of speech", ""),
        (6, GREEN, "Words", ""),
    ]
    for level, colour, heading, lines in legend:
        y = top + drop * level
        ax.text(5.2, y, heading, color=colour, weight="bold", va="center", size=11)
        ax.text(5.2, y + 0.17, lines, va="top", linespacing=1.5)
    return ax.figure


def kernel_fragments():
    """Draw all fragments of a small tree, each under the strictest kernel that allows it."""
    # On a tree this low, the SVM's subset trees are the same as the TC-GNN's.
    tree = Tree.fromstring("(NP (DT the) (NN pool))")
    parents, nodes = Graphs.from_trees([tree]).parents, range(len(tree.treepositions()))
    rows = [
        ("stk", BLUE, "Subtrees", "All three kernels\ncount these."),
        ("sstk", ORANGE, "Subset trees", "SSTK and PTK\nalso count these."),
        ("ptk", GREEN, "Partial trees", "Only PTK\ncounts these."),
    ]
    ax, height, drawn = sheet(3.9), 1.3, set()
    for row, (kernel, colour, heading, caption) in enumerate(rows):
        top = row * height
        ax.text(0.15, top + 0.35, heading, weight="bold", va="center", size=11)
        ax.text(0.15, top + 0.52, caption, va="top", linespacing=1.4)
        if row:
            ax.axhline(top, color="#CCCCCC", linewidth=0.8)
        fragments = sorted(set(list_fragments(parents, kernel)) - drawn, key=lambda f: (len(f), f))
        drawn.update(fragments)
        for column, held in enumerate(fragments):
            fills = [tint(colour, 0.35 * (node in held)) for node in nodes]
            faint = [node for node in nodes if node not in held]
            draw_tree(ax, tree, 2.2 + 1.35 * column, top + 0.27, 0.52, 0.38, fills, faint)
    return ax.figure


def model_diagram():
    """Draw the steps of the default TC-GNN."""
    ax = sheet(2.1)
    step = partial(box, ax, size=9.5)
    steps = [
        step(0.53, 1.5, "A tree\nwith word\nvectors", GREY),
        step(2.0, 1.5, "1. Every node\nis weighed", BLUE),
        step(3.6, 1.5, "2. A few\nfragments\nare chosen", BLUE),
        step(5.2, 1.5, "3. Their\nevidence is\nadded up", BLUE),
        step(6.65, 1.5, "The class,\nand why", GREY),
    ]
    for source, target in pairwise(steps):
        arrow(ax, source, target)
    constraints = step(3.6, 0.38, "Constraints: shape, size (α),\noverlap (δ) and your own", ORANGE)
    arrow(ax, constraints, steps[2], ORANGE, linestyle="--")
    return ax.figure


def soft_clusters():
    """Shade the sentence's nodes by their membership in each cluster."""
    graphs, seen = parse(SENTENCE), []

    def watch(p, edge_index, batch):
        """Look at the clusters, as any constraint may."""
        seen.append(p.numpy())
        return p.new_zeros(1)

    watched = deepcopy(classifier(additive=False)).set_params(extra_constraints=[watch])
    watched.constraint_violations(graphs)
    ax, (tree,) = sheet(4.7), graphs.to_trees()
    for number, (p, colour) in enumerate(zip(seen[0].T, (BLUE, ORANGE, GREEN, PINK), strict=True)):
        left, top = 0.45 + 3.6 * (number % 2), 0.2 + 2.35 * (number // 2)
        draw_tree(ax, tree, left, top, 0.55, 0.32, [tint(colour, 0.7 * each) for each in p])
        ax.text(left - 0.3, top, f"Cluster {number + 1}", weight="bold", va="center")
    return ax.figure


def multipliers():
    """Draw the violations and multipliers over the epochs."""
    figure = ConstraintHistoryDisplay.from_estimator(classifier(additive=False)).figure_
    figure.set_size_inches(WIDTH, 4.2)
    return figure


def explanation():
    """Draw how the bias and the fragments add up to the log-odds."""
    (whole,) = classifier().explain(parse(LONG_SENTENCE))
    names = ["bias", *map(str, whole.fragments)]
    weights = [whole.bias, *(each.weight for each in whole.fragments)]
    figure, ax = plt.subplots(figsize=(WIDTH, 3), layout="constrained")
    colours = [GREY, *(BLUE if weight > 0 else RED for weight in weights[1:])]
    steps = ax.barh(names, weights, left=np.cumsum(weights) - weights, color=colours)
    ax.bar_label(steps, fmt="{:+.2f}", padding=4)
    total = ax.barh("sum", whole.log_odds, color=GREEN)
    probability = f"{whole.log_odds:.2f}, a probability of {expit(whole.log_odds):.3f}"
    ax.bar_label(total, [probability], label_type="center", color="white", weight="bold")
    ax.set(xlabel=f"Log-odds of “{whole.label}”", xlim=(None, 1.12 * whole.log_odds))
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    return figure


def fragment_sizes():
    """Draw one sentence's fragments under a low and a high alpha."""
    graphs = parse(LONG_SENTENCE)
    figure, axes = plt.subplots(1, 2, figsize=(WIDTH, 3), layout="constrained")
    for ax, alpha in zip(axes, (0.05, 1), strict=True):
        (fragments,) = classifier(alpha=alpha).extract_fragments(graphs)
        FragmentDisplay(graphs.to_trees()[0], fragments, title=f"α = {alpha}").plot(ax)
    return figure


def alpha_delta():
    """Draw F1 against the length of the explanation, in three folds of real abstracts."""
    train = load_abstrct("train")
    graphs = TreeGraphTransformer().fit_transform(train.data)
    scoring = {"macro F1": "f1_macro", "length": neg_explanation_length}
    tuning = {"scoring": scoring, "refit": False, "cv": GroupKFold(3)}
    grid = {"alpha": [0.05, 0.1, 0.3, 0.5, 0.7], "delta": [0.2, 0.6]}
    kernels = {"kernel": ["stk", "sstk", "ptk"], "C": [1, 3, 10]}
    searches = [
        GridSearchCV(TCGNNClassifier(random_state=0), grid, **tuning),
        GridSearchCV(TreeKernelSVC(), kernels, **tuning),
    ]
    for search in searches:
        search.fit(graphs, train.target, groups=train.groups)
    figure, ax = plt.subplots(figsize=(WIDTH, 3.2), layout="constrained")
    ExplanationLengthDisplay.from_search(searches, ax=ax)
    return figure


def report(path):
    """Write the letter's map, and return the size of window that shows it."""
    letter = (DOCS.parent / "examples" / "data" / "letter.txt").read_text("utf-8")
    documents = miner().predict([Document(letter, id="letter")])
    write_html(documents, path, link_threshold=miner().link_threshold_)
    return 1200, 790


def summary(path):
    """Write the summary of the example comments, and return the size of window to show."""
    comments = DOCS.parent / "examples" / "data" / "comments.csv"
    topic = "The town should keep its swimming pool open"
    write_summary(summarize(comments, topic, by="district"), path)
    return 1000, 1180


FIGURES = {
    draw.__name__: draw
    for draw in (
        argument_map,
        link_probabilities,
        constituency_tree,
        kernel_fragments,
        model_diagram,
        soft_clusters,
        multipliers,
        explanation,
        fragment_sizes,
        alpha_delta,
    )
}
PAGES = {write.__name__: write for write in (report, summary)}


def render(draw):
    """Return the figure that ``draw`` makes, as the bytes of a PNG file."""
    figure, file = draw(), io.BytesIO()
    figure.savefig(file, dpi=DPI)
    plt.close(figure)
    return file.getvalue()


def screenshot(write):
    """Return the top of the page that ``write`` makes, as the bytes of a PNG file."""
    with tempfile.TemporaryDirectory() as folder:
        page, picture = Path(folder, "page.html"), Path(folder, "page.png")
        width, height = write(page)
        options = ["--headless", "--hide-scrollbars", f"--window-size={width},{height}"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options.append("--no-sandbox")  # Chromium has no sandbox for root.
        subprocess.run(["chromium", *options, f"--screenshot={picture}", page.as_uri()], check=True)
        return picture.read_bytes()


def main():
    """Draw the pictures that the command line names, or all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*FIGURES, *PAGES], help="pictures to draw")
    options = parser.parse_args()
    for name in options.only or [*FIGURES, *PAGES]:
        png = render(FIGURES[name]) if name in FIGURES else screenshot(PAGES[name])
        # A palette makes the file about a third as large.
        image = Image.open(io.BytesIO(png)).convert("RGB").quantize()
        image.save(DOCS / "images" / f"{name}.png", optimize=True)
        print(f"Drew {name}.png")


if __name__ == "__main__":
    main()
