import pickle

import numpy as np
import pytest
from scipy import sparse

from skarg import metrics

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
