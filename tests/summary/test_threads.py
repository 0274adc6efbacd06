import numpy as np
import pytest

from skarg.discussions._threads import find_parents, parents_first


@pytest.mark.parametrize(
    ("ids", "replies_to"),
    [
        (["k1", "k2", "k3"], ["", "t1_k1", "t1_k2"]),
        (["t1_k1", "t1_k2", "t1_k3"], ["", "k1", "k2"]),
        (["t3_k", "t1_k", "t1_m"], ["", "t3_k", "t1_k"]),
        (["k1", "k2", "k3"], ["k1", "t3_k1", "t1_k2"]),
        (["1", "2", "3"], ["0", "#1", "2.0"]),
    ],
)
def test_an_id_is_found_with_or_without_its_prefix(ids, replies_to):
    assert find_parents(ids, replies_to) == ([-1, 0, 1], [])


def test_an_absent_opening_post_is_unknown_but_no_cause_for_a_warning():
    assert find_parents(["t1_k", "t1_m"], ["t3_m", "t1_k"]) == ([-1, 0], [0])


def test_circles_are_cut_at_the_same_post_in_any_order():
    answers = {"9": "10", "10": "11", "11": "9", "2": "11", "a": "b", "b": "a"}
    rng = np.random.default_rng(0)
    for _ in range(20):
        ids = rng.permutation(list(answers)).tolist()
        with pytest.warns(UserWarning, match="in a circle, such as '9'"):
            parents, lost = find_parents(ids, [answers[id] for id in ids])
        found = {id: ids[row] for id, row in zip(ids, parents, strict=True) if row >= 0}
        assert found == {"10": "11", "11": "9", "2": "11", "b": "a"}
        assert {ids[row] for row in lost} == {"9", "a"}


def test_parents_come_first_in_a_deep_shuffled_thread():
    rng = np.random.default_rng(0)
    posts = rng.permutation(5000).tolist()
    answered = [str(post - rng.integers(1, 3)) if post > 2 else "" for post in posts]
    parents, _ = find_parents(list(map(str, posts)), answered)
    order = parents_first(parents)
    assert sorted(order) == list(range(5000))
    place = np.argsort(order)
    assert all(place[parent] < place[row] for row, parent in enumerate(parents) if parent >= 0)
