import numpy as np
import pytest
from nltk import Tree
from sklearn.pipeline import make_pipeline

from skarg import Fragment, Graphs, TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.inspection import fragment_faithfulness, rank_fragments
from skarg.inspection._faithfulness import random_fragment


@pytest.fixture(scope="module")
def network():
    trees = [Tree("N", [word]) for word in "abcdef"]
    model = TCGNNClassifier(additive=False, max_epochs=1, validation_fraction=0)
    return model.fit(trees, [0, 1] * 3), trees


@pytest.fixture
def ranked(network, monkeypatch):
    """Rank known fragments: two samples of claims, then four of premises."""
    should, must, noun = "(VP (MD Should) (VP ))", "(VP (MD must) (VP ))", "(NP (NN cost))"
    samples = [[should, noun], [should.lower().replace("vp", "VP").replace("md", "MD"), must]]
    samples += [[noun, noun], [noun], [noun], [must]]
    fragments = [[Fragment((), Tree.fromstring(f), 0.5, text="seen") for f in s] for s in samples]
    monkeypatch.setattr(TCGNNClassifier, "extract_fragments", lambda *_, **__: fragments)

    def rank(**options):
        table = rank_fragments(*network, ["claim"] * 2 + ["premise"] * 4, **options)
        return table, table[["label", "fragment", "n_samples", "n_elsewhere"]].to_numpy().tolist()

    return rank


def test_typical_and_unique_fragments(ranked):
    table, rows = ranked()
    assert rows == [["claim", "(VP (MD should) (VP))", 2, 0], ["premise", "(NP (NN cost))", 3, 1]]
    # The squared z-value is the chi-squared of the table [[2, 0], [0, 4]].
    assert table["score"][0] ** 2 == pytest.approx(6)
    assert ranked(unique=True)[1] == rows[:1]
    assert len(ranked(min_count=1)[1]) == 3
    assert ranked(min_count=1, top=1)[1] == rows


def test_shapes_are_counted_together_without_words_or_depth(ranked):
    assert ranked(words=False)[1][0] == ["claim", "(VP (MD) (VP))", 2, 1]
    assert ranked(max_depth=1)[1] == ranked(words=False)[1]


@pytest.mark.parametrize("y", [["a", "b", None], ["a", "b", np.nan], [0, 1, np.nan]])
def test_a_missing_label_is_named_and_not_ranked(network, y):
    with pytest.raises(ValueError, match="no label in row 2"):
        rank_fragments(*network, y * 2)


def test_a_hard_model_is_its_fragments(toy_trees):
    trees, labels, _ = toy_trees
    # With more clusters or epochs it is so sure that the loss of any fragment changes nothing.
    settings = {"hidden_size": 16, "batch_size": 8, "max_epochs": 5, "learning_rate": 0.01}
    model = TCGNNClassifier("stk", additive=False, assignment="hard", random_state=0, **settings)
    model.set_params(n_clusters=2, validation_fraction=0)
    pipeline = make_pipeline(TreeGraphTransformer(), model).fit(trees, labels)
    table = fragment_faithfulness(pipeline, trees)
    assert table["agrees"].all()
    assert table["from_fragments"].tolist() == labels.tolist()
    assert table["top_drop"].mean() > table["random_drop"].mean() + 0.05
    assert table["median_share"].between(2 / 14, 1).all()
    assert table["top_drop_masked"].abs().sum() > 0
    bare = fragment_faithfulness(model, pipeline[0].transform(trees))
    assert bare.equals(table[[name for name in table if "masked" not in name]])
    assert set(rank_fragments(pipeline, trees)["label"]) == {"claim", "premise"}


@pytest.mark.parametrize("kernel", ["stk", "sstk", "ptk"])
def test_the_random_control_is_a_valid_other_fragment(random_tree, is_valid, kernel):
    rng = np.random.RandomState(0)
    for seed in range(10):
        tree = random_tree(np.random.default_rng(seed), 12)
        edges, size = Graphs.from_trees([tree]).edge_index, len(tree.treepositions())
        like = (size - 2, size - 1)
        drawn = tuple(random_fragment(edges, size, like, kernel, rng))
        assert is_valid(tree, drawn, kernel)
        assert drawn != like
        assert len(drawn) == 2


def test_another_model_is_refused():
    with pytest.raises(TypeError, match="got TreeKernelSVC"):
        rank_fragments(make_pipeline(TreeGraphTransformer(), TreeKernelSVC()), ["a"])
