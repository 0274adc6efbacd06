from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from skarg import Component, Document, Link
from skarg.metrics import component_f1, component_report, relation_f1, relation_report

TEXT = "So we must act. It pays off. Some doubt it. Thanks a lot."
GOLD = Document(
    TEXT,
    [Component(3, 14, "claim"), Component(16, 27, "premise"), Component(29, 42, "premise")],
    [Link(1, 0, "supports"), Link(2, 0, "attacks")],
    id="letter",
)
FOUND = Document(
    TEXT,
    [Component(0, 14, "claim"), Component(16, 27, "claim"), Component(44, 56, "premise")],
    [Link(1, 0, "attacks", probability=0.7), Link(0, 1, "supports")],
)


def test_components_worked_by_hand():
    report = component_report([GOLD], [FOUND])
    assert report.confusion.to_numpy().tolist() == [[1, 0, 0], [1, 0, 1], [0, 1, 0]]
    assert list(report.confusion) == list(report.confusion.index) == ["claim", "premise", "(none)"]
    expected = [
        [1 / 2, 1, 2 / 3, 1, 2],
        [0, 0, 0, 2, 1],
        [1 / 3, 1 / 3, 1 / 3, 3, 3],
        [1 / 4, 1 / 2, 1 / 3, 3, 3],
    ]
    np.testing.assert_allclose(report.scores, expected)
    assert report.pairs["outcome"].tolist() == ["right", "wrong label", "missed", "spurious"]
    first = report.pairs.loc[0, ["id", "true_text", "predicted_text"]]
    assert first.tolist() == ["letter", "we must act", "So we must act"]
    assert "micro avg" in repr(report)
    assert component_report([GOLD], [FOUND], match="exact").scores["f1"].max() == 0


def test_links_worked_by_hand():
    pairs = relation_report([GOLD], [FOUND]).pairs
    columns = ["outcome", "true", "predicted", "source_text", "ends_matched"]
    assert pairs[columns].to_numpy().tolist() == [
        ["wrong label", "supports", "attacks", "It pays off", True],
        ["missed", "attacks", "(none)", "Some doubt it", False],
        ["spurious", "(none)", "supports", "So we must act", True],
    ]
    assert pairs["probability"].fillna(-1).tolist() == [0.7, -1, -1]


def random_document(rng):
    """Spans of whole words, which overlap and repeat."""
    words = [sorted(rng.choice(6, 2, replace=False)) for _ in range(rng.integers(5))]
    parts = [Component(2 * a, 2 * b - 1, str(rng.choice(["a", "b"]))) for a, b in words]
    links = [
        Link(*rng.integers(len(parts), size=2), str(rng.choice(["s", "t"])))
        for _ in range(rng.integers(4) if parts else 0)
    ]
    return Document("v w x y z", parts, links)


def worth(one, other):
    a = set(one.text.split())
    b = set(other.text.split())
    share = len(a & b) / max(len(a), len(b))
    return np.array([one.label == other.label, share]) * (share >= 0.5)


def test_no_pairing_has_more_right_or_shares_more():
    rng = np.random.default_rng(0)
    gold = [random_document(rng) for _ in range(60)]
    found = [random_document(rng) for _ in range(60)]
    matched = component_report(gold, found).pairs.dropna(subset=["true_index", "predicted_index"])
    reached = np.zeros((60, 2))
    for row, i, j in matched[["document", "true_index", "predicted_index"]].to_numpy():
        reached[row] += worth(gold[row].components[i], found[row].components[j])
    for one, other, own in zip(gold, found, reached, strict=True):
        few, many = sorted([one.components, other.components], key=len)
        totals = (sum(map(worth, few, way), np.zeros(2)) for way in permutations(many, len(few)))
        np.testing.assert_allclose(own, max(map(tuple, totals)))


@pytest.mark.parametrize("match", ["overlap", "exact"])
@pytest.mark.parametrize(
    ("kind", "report", "f1"),
    [("components", component_report, component_f1), ("links", relation_report, relation_f1)],
)
def test_every_part_counts_once(kind, report, f1, match):
    rng = np.random.default_rng(1)
    gold = [random_document(rng) for _ in range(40)]
    found = [random_document(rng) for _ in range(40)]
    result = report(gold, found, match=match)
    assert result.scores.loc["micro avg", "f1"] == pytest.approx(f1(gold, found, match=match))
    for documents, axis in [(gold, 1), (found, 0)]:
        counts = Counter(part.label for each in documents for part in getattr(each, kind))
        assert result.confusion.sum(axis=axis).drop("(none)").to_dict() == counts
    same = report(gold, gold, match=match).pairs
    assert same["true_index"].tolist() == same["predicted_index"].tolist()


def test_matrices_of_types_are_scored_cell_by_cell():
    rng = np.random.default_rng(0)
    types = np.array(["attacks", "supports", ""], dtype=object)
    true = [rng.choice(types, (n, n)) for n in (0, 1, 4, 7)]
    found = [rng.choice(types, (n, n)) for n in (0, 1, 4, 7)]
    cells = [np.concatenate([matrix.ravel() for matrix in side]) for side in (true, found)]
    report = relation_report(true, found)
    expected = precision_recall_fscore_support(*cells, labels=types[:2], average=None)
    np.testing.assert_allclose(report.scores.iloc[:2, :4].T, expected)
    counts = confusion_matrix(*cells, labels=types)
    counts[-1, -1] = 0
    np.testing.assert_array_equal(report.confusion, counts)
    # The rows decide, even where all components have one span.
    documents = [
        Document(
            "a",
            [Component(0, 1, "c")] * len(matrix),
            [Link(i, j, matrix[i, j]) for i, j in np.argwhere(matrix != "")],
        )
        for matrix in true
    ]
    pd.testing.assert_frame_equal(relation_report(documents, found).scores, report.scores)
    assert relation_report(found, documents).confusion.equals(report.confusion.T)


def test_nothing_to_score_and_texts_that_nobody_annotated():
    assert component_report([], []).scores.to_numpy().sum() == 0
    assert relation_report([Document("")], [[]]).pairs.empty
    untouched = Document("Hm.", attributes={"annotated": False})
    with pytest.warns(UserWarning, match="Left out 1 text of y_true"):
        report = component_report([untouched, GOLD], [untouched, FOUND])
    assert set(report.pairs["document"]) == {1}


def test_labels_that_cannot_be_compared():
    with pytest.warns(UserWarning, match="none can be right"):
        component_report([GOLD], [FOUND.relabel(components=lambda part: part.label.title())])
    with pytest.raises(ValueError, match=r"links have the label '\(none\)'"):
        relation_report([GOLD], [FOUND.relabel(links={"attacks": "(none)"})])


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ([np.zeros((3, 3))] * 2, r"In y_pred, document 0 \('letter'\) .* predict_link_types"),
        ([[["", ""], [""]]] * 2, "square matrix"),
        ([np.full((3, 3), ""), [[""]]], r"document 1 .* shape \(1, 1\), .* 3 components"),
        ([FOUND, np.full((3, 3), "")], "y_pred mixes Documents with matrices"),
        ([FOUND], "y_pred has 1 entries"),
        (FOUND, "Wrap a single one in a list"),
    ],
)
def test_bad_predictions(predicted, message):
    with pytest.raises((TypeError, ValueError), match=message):
        relation_report([GOLD, GOLD], predicted)
