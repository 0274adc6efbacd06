"""The random sample, and estimates that hold whatever the model does."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import binomtest

from skarg.discussions import summarize
from skarg.discussions._shares import checked_counts, checked_shares, estimate_means, interval


def population(n, shares, skill, lean, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.eye(3)[rng.choice(3, n, p=shares)]
    return softmax(skill * truth + lean + rng.normal(size=truth.shape), axis=1), truth


def draws(guessed, truth, size, n_draws, estimate=checked_shares):
    rng = np.random.default_rng(1)
    for _ in range(n_draws):
        order = rng.permutation(len(truth)).tolist()
        known = np.full_like(truth, np.nan)
        known[order[:size]] = truth[order[:size]]
        yield estimate(guessed, known, order, size).to_numpy()


def test_over_all_samples_a_leaning_model_leaves_next_to_no_bias():
    guessed, truth = population(9, [0.5, 0.3, 0.2], 2, [2, 0, 0])
    samples = map(list, combinations(range(9), 5))
    found = [estimate_means(guessed, rows, truth[rows]) for rows in samples]
    assert abs(guessed.mean(axis=0) - truth.mean(axis=0)).max() > 0.2
    np.testing.assert_allclose(np.mean(found, axis=0), truth.mean(axis=0), atol=0.01)


@pytest.mark.parametrize(("k", "n"), [(0, 20), (7, 20), (55, 60)])
def test_with_no_model_the_interval_is_wilsons(k, n):
    marked = (np.arange(n) < k).astype(float)
    expected = binomtest(k, n).proportion_ci(method="wilson")
    assert interval(k / n, np.zeros(n), marked, n, 10**9) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("shares", "skill", "lean", "widest"),
    [
        ([0.5, 0.4, 0.1], 3, [0, 0, 0], 0.16),
        ([0.95, 0.04, 0.01], 3, [0, 1.5, 0], 0.13),
        ([0.2, 0.7, 0.1], -2, [0, 0, 0], 0.22),
        ([1, 0, 0], 2, [0, 0, 0], 0.1),
    ],
)
def test_intervals_hold_the_truth_under_a_good_a_leaning_or_a_perverse_model(
    shares, skill, lean, widest
):
    guessed, truth = population(600, shares, skill, lean)
    estimates, lows, highs = np.transpose(list(draws(guessed, truth, 60, 200)), (2, 0, 1))
    true = truth.mean(axis=0)
    assert ((lows <= true + 1e-9) & (true - 1e-9 <= highs)).mean() >= 0.93
    np.testing.assert_allclose(estimates.mean(axis=0), true, atol=0.012)
    np.testing.assert_allclose(estimates.sum(axis=1), 1)
    assert (highs - lows)[:, 0].mean() < widest


def test_a_reasons_interval_holds_its_count():
    guessed, truth = population(500, [0.7, 0.25, 0.05], 2, [0, 0, 1])
    _, lows, highs = np.transpose(list(draws(guessed, truth, 60, 200, checked_counts)), (2, 0, 1))
    assert ((lows <= truth.sum(axis=0)) & (truth.sum(axis=0) <= highs)).mean() >= 0.93


def test_when_all_are_checked_the_shares_are_exact_without_those_set_aside():
    guessed, truth = population(40, [0.5, 0.3, 0.2], 1, [0, 0, 0])
    truth[:5] = 0
    [found] = draws(guessed, truth, 40, 1)
    np.testing.assert_allclose(found.T, [truth.sum(axis=0) / 35] * 3)


@pytest.fixture
def frame(stand_ins):
    texts = [f"{'Fine' if n % 3 else 'Awful'} in ward {n % 70}." for n in range(300)]
    return pd.DataFrame({"id": range(1000, 1310), "text": [*texts, *["N/A"] * 10]})


def test_the_order_is_fixed_and_leaves_out_only_what_is_empty(frame):
    summary = summarize(frame, "Trams")
    ids = summary.to_check(1000)["comment_id"].tolist()
    assert sorted(ids) == list(map(str, range(1000, 1300)))
    assert ids != sorted(ids)
    assert summary.to_check(30)["comment_id"].tolist() == ids[:30]
    fixes = {"comment_id": [ids[3], "1305"], "stance": ["empty", "for"]}
    other = summarize(frame[::-1], "Another topic", corrections=fixes)
    assert other.to_check(1000)["comment_id"].tolist() == ids


def test_picked_corrections_are_no_sample_and_do_not_move_the_samples_estimate(frame):
    summary = summarize(frame, "Trams")
    sample = summary.to_check(40).assign(stance=summary.comments["stance"])
    picked = summary.to_check(100)[60:].assign(stance="against")
    assert summarize(frame, "Trams", corrections=picked).check is None
    alone = summarize(frame, "Trams", corrections=sample[::-1])
    both = summarize(frame, "Trams", corrections=[sample, picked])
    assert (alone.check.size, alone.check.wrong) == (both.check.size, both.check.wrong) == (40, 0)
    pd.testing.assert_series_equal(alone.shares["estimate"], both.shares["estimate"])


def test_a_sample_ends_at_a_comment_that_was_skipped(frame):
    sample = summarize(frame, "Trams").to_check(40).assign(stance="for")
    sample.iloc[12, -1] = None
    with pytest.warns(UserWarning, match="only the 12 before it count"):
        assert summarize(frame, "Trams", corrections=sample).check.size == 12


def test_picking_most_comments_makes_no_sample(frame):
    order = summarize(frame, "Trams").to_check(300).reset_index(drop=True)
    picked = order[order.index % 13 != 12].assign(stance="against")
    assert summarize(frame, "Trams", corrections=picked).check is None


@pytest.mark.filterwarnings("ignore:15 of 20 sides")
def test_a_sample_asks_for_no_side_that_a_writer_ticked(frame):
    frame["box"] = [None if n % 4 == 0 else "Agree" for n in range(310)]
    sample = summarize(frame, "Trams", stance="box").to_check(310)
    assert "N/A" not in sample["text"].tolist()
    assert sample["stance"].isna().tolist() == (sample.index % 4 == 0).tolist()
    asked = sample[sample["stance"].isna()][:20].assign(stance="against")
    shares = summarize(frame, "Trams", stance="box", corrections=asked).shares
    assert shares["low"]["for"] == pytest.approx(frame["box"].count() / 307)
    assert shares["high"]["for"] < 0.88


@pytest.mark.filterwarnings("ignore:15 of 20 sides")
def test_a_ticked_answer_that_nobody_read_does_not_count_as_checked(frame):
    frame["box"] = [None if n % 4 == 0 else "Agree" for n in range(310)]
    first = summarize(frame, "Trams", stance="box")
    sample = first.to_check(310)
    asked = sample[sample["stance"].isna()][:20].assign(stance="against")
    n_wrong = (first.comments["stance"][asked.index] != "against").sum()
    check = summarize(frame, "Trams", stance="box", corrections=asked).check
    assert (check.size, check.wrong) == (20, n_wrong)
    with_ticks = sample.loc[: asked.index[-1]].fillna({"stance": "against"})
    again = summarize(frame, "Trams", stance="box", corrections=with_ticks)
    assert (again.check.size, again.check.wrong) == (20, n_wrong)
    assert (again.comments["set_by"] == "person").sum() == 20


def marked_sample(frame, n):
    summary = summarize(frame, "Trams")
    return summary.to_check(n).assign(stance=summary.comments["stance"])


def test_rows_that_a_sample_has_lost_are_named(frame):
    sample = marked_sample(frame, 40)
    lost = sample["comment_id"].iloc[[12, 30]].tolist()
    message = f"'{lost[0]}' of the random sample .* only the 12 before it .* \\['{lost[1]}'\\]"
    with pytest.warns(UserWarning, match=message):
        summary = summarize(frame, "Trams", corrections=sample.drop(sample.index[[12, 30]]))
    assert summary.check.size == 12


def test_a_sample_that_contradicts_the_model_throughout_is_queried(frame):
    sample = marked_sample(frame, 40)
    sample["stance"] = sample["stance"].map({"for": "against", "against": "for"})
    with pytest.warns(UserWarning, match="40 of 40 sides in the sample are the opposite"):
        summarize(frame, "Trams", corrections=sample)


def test_the_range_of_no_side_is_what_the_two_sides_leave(frame):
    shares = summarize(frame, "Trams").shares
    sided = shares.loc[["for", "against"]].sum()
    assert shares.loc["neither"].tolist() == pytest.approx([0, 0, 1 - sided["low"]])
    assert sided["high"] > 1
