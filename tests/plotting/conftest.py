from io import StringIO
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib import pyplot


@pytest.fixture(autouse=True)
def no_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


@pytest.fixture
def awkward():
    return r"_$5<b>&\x$"


@pytest.fixture
def written():
    return lambda ax: [text.get_text() for text in ax.texts]


@pytest.fixture
def named():
    """Find the artists whose gid starts with a prefix, by the rest of their gid."""

    def find(ax, prefix):
        found = {artist.get_gid() or "": artist for artist in ax.get_children()}
        return {gid.removeprefix(prefix): a for gid, a in found.items() if gid.startswith(prefix)}

    return find


@pytest.fixture
def svg_texts():
    """Read back the text elements of a figure saved as SVG; mathtext would come in pieces."""

    def read(figure):
        file = StringIO()
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            figure.savefig(file, format="svg")
        return [each.text for each in ElementTree.fromstring(file.getvalue()).findall(".//{*}text")]

    return read


@pytest.fixture
def flaws():
    """List the texts that leave the axes, and the pairs that overlap."""

    def find(ax):
        ax.figure.draw_without_rendering()
        boxes = [(text.get_text(), text.get_window_extent().padded(-0.5)) for text in ax.texts]
        outside = [name for name, box in boxes if ax.bbox.count_contains(box.corners()) < 4]
        return outside + [(a, b) for (a, p), (b, q) in combinations(boxes, 2) if p.overlaps(q)]

    return find


@pytest.fixture(scope="session")
def tree_model(toy_trees):
    from sklearn.pipeline import make_pipeline

    from skarg import TCGNNClassifier, TreeGraphTransformer

    trees, labels, _ = toy_trees
    classifier = TCGNNClassifier(
        "sstk", additive=False, n_clusters=(3, 2), max_epochs=3, random_state=0
    )
    return make_pipeline(TreeGraphTransformer(encoder=None), classifier).fit(trees, labels)


@pytest.fixture(scope="session")
def link_model(toy_documents, tiny_bert):
    from sklearn.pipeline import make_pipeline

    from skarg import ArgumentGraphTransformer, GCNLinkPredictor

    predictor = GCNLinkPredictor(0, constraints=["out_degree"], hidden_size=16, max_epochs=2)
    pipeline = make_pipeline(ArgumentGraphTransformer(tiny_bert), predictor)
    return pipeline.fit(toy_documents, toy_documents)
