"""Whole summaries with the bundled models, on the example and on small cases of each kind."""

from pathlib import Path

import pandas as pd
import pytest

from skarg.discussions import summarize

TOPIC = "The town should keep its swimming pool open"
ZOO = "The zoo should stay open"


@pytest.fixture(scope="module")
def example():
    frame = pd.read_csv(Path(__file__).parents[2] / "examples" / "data" / "comments.csv")
    return frame, summarize(frame, TOPIC)


def by_id(summary):
    return summary.to_frame().set_index("id").sort_index()[["stance", "p_for", "reasons"]]


def test_no_result_depends_on_the_order_of_rows(example):
    frame, summary = example
    shuffled = summarize(frame.sample(frac=1, random_state=0), TOPIC)
    pd.testing.assert_frame_equal(by_id(shuffled), by_id(summary))
    pd.testing.assert_frame_equal(shuffled.reasons, summary.reasons)
    pd.testing.assert_frame_equal(shuffled.shares, summary.shares)
    assert shuffled.quotes["quote"].tolist() == summary.quotes["quote"].tolist()


@pytest.mark.parametrize("side", ["for", "against"])
def test_twelve_corrections_to_one_side_tilt_nothing(example, side):
    frame, summary = example
    before = by_id(summary)["stance"]
    ids = before.index[before == side][:12]
    after = summarize(frame, TOPIC, corrections={"comment_id": ids, "stance": [side] * 12})
    assert (by_id(after)["stance"] != before).sum() <= 1


def test_the_commonest_reason_outlives_the_correction_of_its_heading(example):
    frame, summary = example
    heading = summary.reasons["reason"][0]
    ids = frame["id"][frame["text"].str.contains(heading, regex=False, na=False)].tolist()
    after = summarize(frame, TOPIC, corrections={"comment_id": ids, "stance": ["neither"]})
    assert "learn to swim" in heading
    assert after.reasons["reason"][0] == "Every child should leave primary school able to swim."
    assert after.reasons["reason"][1:4].tolist() == summary.reasons["reason"][1:4].tolist()


def test_the_same_short_answer_counts_each_time():
    summary = summarize(["Please keep the zoo open."] * 9 + ["Shut the zoo."] * 2, ZOO)
    assert (summary.counts["for"], summary.counts["against"]) == (9, 2)
    assert summary.to_frame()["copy_of"].isna().all()


def test_a_shared_footer_is_not_read():
    answers = ["Shut it, nobody visits.", "Keep it open please.", "Sell the land.", "We love it."]
    footer = "\nRe: Consultation on the proposed closure of the zoo, reference Z-14 (autumn round)"
    with_footer = summarize([each + footer for each in answers], ZOO).comments
    plain = summarize(answers, ZOO).comments
    pd.testing.assert_frame_equal(with_footer.drop(columns="text"), plain.drop(columns="text"))


def test_a_reply_takes_the_side_that_it_states_or_else_its_parents():
    rows = [
        (7, 6, "Exactly.", "against"),
        (6, 1, "Agreed", "against"),
        (1, None, "Shut the zoo, because it loses money.", "against"),
        (2, 1, "No, the zoo should not stay open.", "against"),
        (3, 1, "Yes, keep the zoo open.", "for"),
        (4, 3, "No, keep the zoo open!", "for"),
        (5, 3, "I agree the zoo should not stay open.", "against"),
    ]
    frame = pd.DataFrame(rows, columns=["id", "parent_id", "text", "truth"])
    assert summarize(frame, ZOO).comments["stance"].tolist() == frame["truth"].tolist()


def test_a_letter_that_opposes_the_rule_is_against_in_all_its_variants():
    letter = (
        "I strongly oppose this proposed rule. Our rivers support thousands of jobs and give our "
        "families clean water, and I value the work of your agency. Please withdraw the proposal."
    )
    texts = [f"{letter} I have lived in ward {n} for {n + 9} years." for n in range(30)]
    summary = summarize(texts, "The agency should relax the limits on mine runoff")
    assert summary.counts["against"] == 30
    assert summary.comments["original"].nunique() == 1


def test_a_mere_suggestion_takes_no_side_unless_it_plainly_has_one():
    texts = [
        "Resurface the cycle path by the canal",
        "More benches in the high street",
        "Spend the money on roads",
        "Invest in it",
    ]
    found = summarize(texts, TOPIC).to_frame()
    assert set(found["kind"]) == {"suggestion"}
    assert found["stance"].tolist() == ["neither", "neither", "against", "for"]
