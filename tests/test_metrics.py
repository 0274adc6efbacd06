import pickle
from itertools import permutations

import numpy as np
import pytest
from scipy import sparse

from skarg import Component, Document, Link, metrics

# Eight ordered pairs: two links found, one missed, two invented.
GOLD = [np.array([[0, 1, 0], [0, 0, 0], [0, 1, 0]]), sparse.csr_array([[0, 1], [0, 0]]), [[0]], []]
PREDICTED = [np.array([[0, 1, 1], [1, 0, 0], [0, 0, 0]]), [[0, 1], [0, 0]], [[0]], []]


@pytest.mark.parametrize(
    ("metric", "value"),
    [
        (metrics.link_precision, 2 / 4),
        (metrics.link_recall, 2 / 3),
        (metrics.link_f1, 4 / 7),
        (metrics.link_macro_f1, (4 / 7 + 6 / 9) / 2),
        (metrics.link_balanced_accuracy, (2 / 3 + 3 / 5) / 2),
    ],
)
def test_values_by_hand(metric, value):
    assert metric(GOLD, PREDICTED) == pytest.approx(value)


def test_average_precision_ignores_the_diagonal():
    scores = [[[9, 0.9, 0.8], [0.1, 9, 0.1], [0.1, 0.7, 9]], [[9, 0.6], [0.1, 9]], [[9]], []]
    assert metrics.link_average_precision(GOLD, scores) == pytest.approx((1 + 2 / 3 + 3 / 4) / 3)


def test_a_weight_counts_as_repeating_the_document():
    weighted = metrics.link_f1(GOLD, PREDICTED, sample_weight=[1, 2, 1, 1])
    assert weighted == metrics.link_f1(GOLD + GOLD[1:2], PREDICTED + PREDICTED[1:2])


def test_no_links_at_all_scores_zero():
    assert metrics.link_f1([np.zeros((2, 2))], [np.zeros((2, 2))]) == 0


def test_mistakes_are_named():
    with pytest.raises(ValueError, match=r"y_pred, document 0 has 0\.5 .* must be 0 or 1"):
        metrics.link_f1(GOLD[1:2], [[[0, 0.5], [0, 0]]])
    with pytest.raises(ValueError, match="4 documents, but y_pred has 1"):
        metrics.link_f1(GOLD, PREDICTED[:1])
    with pytest.raises(ValueError, match="metric must be one of"):
        metrics.link_scorer("accuracy")


def test_a_scorer_pickles():
    scorer = metrics.link_scorer("recall")
    assert pickle.loads(pickle.dumps(scorer)) == scorer


def random_document(rng, text):
    spans = [sorted(rng.choice(len(text) + 1, 2, replace=False)) for _ in range(rng.integers(5))]
    parts = [Component(start, end, str(rng.choice(["a", "b"]))) for start, end in spans]
    links = [
        Link(*rng.choice(len(parts), 2, replace=False), str(rng.choice(["s", "s", "t"])))
        for _ in range(rng.integers(4) if len(parts) > 1 else 0)
    ]
    return Document(text, parts, links)


def most_pairs(gold, predicted, agree):
    """Try every way of giving each true item its own predicted one, or none."""
    options = [*predicted, *[None] * len(gold)]
    return max(
        sum(b is not None and agree(a, b) for a, b in zip(gold, choice, strict=True))
        for choice in permutations(options, len(gold))
    )


@pytest.mark.parametrize("match", ["overlap", "exact"])
def test_document_scores_equal_brute_force(match):
    text, tokens = "we act, ok", [0, 0, None, 1, 1, 1, 2, None, 3, 3]

    def meet(a, b):
        x, y = ({i for i in range(c.start, c.end) if tokens[i] is not None} for c in (a, b))
        if match == "exact":
            return bool(x) and x == y
        x, y = {tokens[i] for i in x}, {tokens[i] for i in y}
        return bool(x) and 2 * len(x & y) >= max(len(x), len(y))

    def parts(document):
        return [(c.label, c) for c in document.components]

    def links(document):
        ends = document.components
        return [(k.label, ends[k.source], ends[k.target]) for k in document.links]

    def agree(a, b):
        return a[0] == b[0] and all(map(meet, a[1:], b[1:]))

    rng = np.random.default_rng(0)
    for _ in range(25):
        true, predicted = ([random_document(rng, text) for _ in range(6)] for _ in range(2))
        for metric, items in ((metrics.component_f1, parts), (metrics.relation_f1, links)):
            pairs = zip(map(items, true), map(items, predicted), strict=True)
            right = sum(most_pairs(a, b, agree) for a, b in pairs)
            total = sum(len(items(document)) for document in true + predicted)
            assert metric(true, predicted, match=match) == pytest.approx(2 * right / max(total, 1))


def test_gaps_and_implicit_components():
    text = "We, as you all know well, must act"
    gapped = Component(0, 34, "claim", spans=[(0, 2), (26, 34)])
    true = [Document(text, [gapped, Component(5, 5, "claim", implicit="It pays")])]
    assert metrics.component_f1(true, [Document(text, [Component(26, 34, "claim")])]) == 2 / 3
    assert metrics.component_f1(true, [Document(text, [Component(0, 34, "claim")])]) == 0
    assert metrics.component_f1([Document("")], [Document("")]) == metrics.relation_f1([], []) == 0


def test_document_scores_refuse_what_cannot_be_compared():
    one = [Document("We act.")]
    with pytest.raises(ValueError, match="Document 0 has another text"):
        metrics.component_f1(one, [Document("We wait.")])
    with pytest.raises(ValueError, match="y_true has 1 documents, but y_pred has 2"):
        metrics.relation_f1(one, one * 2)
    with pytest.raises(TypeError, match=r"y_pred\[0\] is 'We act.'; expected a Document"):
        metrics.component_f1(one, ["We act."])
    with pytest.raises(TypeError, match="y_true is a single Document; expected a list"):
        metrics.component_f1(one[0], one)
    with pytest.raises(ValueError, match="match must be one of 'overlap', 'exact'; got 'half'"):
        metrics.relation_scorer(match="half")
