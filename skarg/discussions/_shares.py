"""How far the counts may be off: a range from the model's doubt, or intervals from a sample.

The intervals are prediction-powered (Angelopoulos et al., 2023). The model's mean over all comments
is corrected by its mean error in the sample, so that its bias cancels whatever it is.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from skarg._utils.aliases import Floats
from skarg.discussions._answers import plain_answer
from skarg.discussions._stances import SIDES, TAKEN_SIDES

# Fewer could stand first in the order by chance, and would say next to nothing.
_LEAST_SAMPLE = 5
_BY_CHANCE = 1e-4
# A sample with more than one missing row to so many listed ones is not known as a sample.
_GAP = 2
_Z = 1.96
# The sample's own variance counts as if the model had been of no help in a few more comments.
_CAUTION = 1.0
# How far a model may lean on one topic, in log-odds, and the share of a side that it may misread
# without any doubt. Both were chosen on discussions apart from the published tests.
_LEAN = 1.25
_SURELY_WRONG = 0.1
COLUMNS = ["estimate", "low", "high"]


@dataclass(frozen=True)
class Check:
    """What a random sample that a person has marked tells.

    Parameters
    ----------
    size : int
        The number of comments in the sample that the person marked.
    wrong : int
        How many of them had another stance before anything was corrected, or for an open question
        other themes.
    shares : pandas.DataFrame
        The ``estimate`` of each side's share, and a 95% interval from ``low`` to ``high``.

    See Also
    --------
    Summary.to_check : Draw the sample.
    """

    size: int
    wrong: int
    shares: pd.DataFrame


def random_order(comments: pd.DataFrame) -> list[int]:
    """Shuffle the answers by their texts alone, so that no sorting or correction moves them."""
    ticked = comments["text"][comments["set_by"] == "answer"]
    only_ticked = ticked.index[ticked.map(plain_answer) == "empty"]
    answers = comments[comments["suggested"] != "empty"].drop(only_ticked).sort_values("id")
    seen = Counter[str]()
    keys = {}
    for row, text in answers["text"].items():
        seen[text] += 1
        keys[row] = hashlib.blake2b(ascii((text, seen[text])).encode(), digest_size=8).digest()
    return sorted(keys, key=keys.__getitem__)


def sample_in(order: list[int], marked: Container[int], ticked: Container[int] = ()) -> list[int]:
    """Return the random sample: the first rows of the order, as far as all are marked or ticked."""
    asked = [row for row in order if row in marked or row not in ticked]
    size = next((place for place, row in enumerate(asked) if row not in marked), len(asked))
    if not size or size < min(_LEAST_SAMPLE, len(asked)):
        return []
    # Where a person picked most comments, some of them come first by chance.
    picked = sum(row in marked for row in asked[size:]) / max(len(asked) - size, 1)
    return order[: order.index(asked[size - 1]) + 1] if picked**size < _BY_CHANCE else []


def gaps_in(
    order: list[int], marked: Container[int], blank: Container[int], ticked: Container[int]
) -> list[int]:
    """Return the unmarked rows that cut a sample short, if many marked ones follow the first.

    They were left ``blank``, or deleted from the sample, or added to the comments since.
    """
    asked = [row for row in order if row in marked or row not in ticked]
    # The sample was meant to reach as far as most rows are listed.
    gains = np.cumsum([0, *(1 if row in marked or row in blank else -_GAP for row in asked)])
    meant = asked[: gains.argmax()] if gains.max() >= _LEAST_SAMPLE else []
    places = [place for place, row in enumerate(meant) if row not in marked]
    if 2 * len(meant) > len(asked):  # Whoever marks most comments may leave out any.
        places = [place for place in places if meant[place] in blank]
    if not places:
        return []
    n_lost = len(meant) - len(places) - places[0]
    return [meant[place] for place in places] if 2 * n_lost > len(places) else []


def chances(comments: pd.DataFrame) -> Floats:
    """Return each comment's probability of each of ``SIDES``; all are 0 if it is set aside."""
    p_for = comments["p_for"].fillna(0.5).to_numpy()
    sided = 1 - comments["p_neither"].fillna(1).to_numpy()
    table = np.column_stack([sided * p_for, sided * (1 - p_for), 1 - sided])
    return table * comments["stance"].isin(SIDES).to_numpy()[:, None]


def known_table(known: Mapping[int, set[int]], n_rows: int, n_columns: int) -> Floats:
    """Return a table with 1 in a known row's columns and 0 in its others, and else NaN."""
    table = np.full((n_rows, n_columns), np.nan)
    for row, columns in known.items():
        table[row] = 0
        table[row, list(columns)] = 1
    return table


def unchecked_shares(comments: pd.DataFrame) -> pd.DataFrame:
    """Return the shares as counted, and as they would be if the model leaned either way."""
    counted = comments[comments["stance"].isin(SIDES)]
    is_read = ~np.isin(chances(counted), (0, 1)).all(axis=1)
    read = counted[is_read]
    rows = []
    for side, p in zip(TAKEN_SIDES, chances(read).T, strict=False):
        is_given = counted["stance"] == side
        bounds = _range(p, is_given[is_read].mean(), read["original"]) if len(read) else (0, 0)
        counts = [is_given.sum(), *(is_given[~is_read].sum() + len(read) * np.array(bounds))]
        rows.append(np.array(counts) / len(counted) if len(counted) else [0.0, 0.0, 1.0])
    # A model is worst at telling who takes no side, so that range is whatever the others leave.
    _, most, least = (1 - np.sum(rows, axis=0)).clip(0)
    share = (counted["stance"] == "neither").sum() / max(len(counted), 1)
    rows.append([share, min(least, share), max(most, share)])
    return pd.DataFrame(rows, pd.Index(SIDES, name="stance"), COLUMNS)


def in_per_cent(low: float, high: float) -> tuple[int, int]:
    """Round a range outwards, so that it does not look narrower than it is."""
    return math.floor(round(100 * low, 6)), math.ceil(round(100 * high, 6))


def _range(p: Floats, share: float, originals: pd.Series) -> tuple[float, float]:
    """Return the least and the most that a side may have of the comments that a model read."""
    # All copies of a letter are right or wrong together.
    letters = pd.factorize(originals)[0]
    bounds = []
    for sign in (-1, 1):
        leaning = expit(logit(p) + sign * _LEAN)
        deviations = np.bincount(letters, np.sqrt(leaning * (1 - leaning)))
        bounds.append(leaning.mean() + sign * np.linalg.norm(deviations) / len(p))
    low = (min(share, bounds[0]) - _SURELY_WRONG) / (1 - _SURELY_WRONG)
    high = max(share, bounds[1]) / (1 - _SURELY_WRONG)
    return max(low, 0), min(high, 1)


def estimate_means(guessed: Floats, sample: Sequence[int], marked: Floats) -> Floats:
    """Return the mean of each column over all rows, of which only ``sample`` are ``marked``.

    Each row of the sample weighs the model as the other rows suggest, which keeps out any bias.
    """
    gaps = guessed[sample] - guessed.mean(axis=0)
    return (marked - _trust(guessed[sample], marked)[:, None] * gaps).mean(axis=0)


def _trust(guessed: Floats, marked: Floats) -> Floats:
    """Return for each row the slope of the other rows' marks on their guesses, from 0 to 1."""
    n_others = max(len(marked) - 1, 1)

    def products(x: Floats, y: Floats) -> Floats:
        sums = (x * y).sum(axis=0) - x * y
        return (sums - (x.sum(axis=0) - x) * (y.sum(axis=0) - y) / n_others).sum(axis=1)

    # With little to go by, the model's probabilities are taken as they are.
    return ((products(guessed, marked) + 1) / (products(guessed, guessed) + 1)).clip(0, 1)


def interval(
    share: float, guessed: Floats, marked: Floats, n_counted: float, n_all: int
) -> tuple[float, float]:
    """Return Wilson's interval, for a sample that is as much larger as the model is of help.

    ``guessed`` and ``marked`` are the sample's values, of which ``n_counted`` count in the share.
    """
    errors = marked - _trust(guessed[:, None], marked[:, None]) * guessed
    size = len(marked)
    spread = max(n_counted * share * (1 - share), size * marked.var())
    left = (size * errors.var() + _CAUTION) / (spread + _CAUTION)
    width = _Z**2 * left * (1 - size / n_all) / max(n_counted, 1e-9)
    centre = (share + width / 2) / (1 + width)
    half = np.sqrt(width * share * (1 - share) + width**2 / 4) / (1 + width)
    return max(centre - half, 0), min(centre + half, 1)


def checked_shares(guessed: Floats, known: Floats, order: list[int], size: int) -> pd.DataFrame:
    """Estimate the shares from the first ``size`` rows of ``order``.

    ``guessed`` has the :func:`chances` from before any correction. ``known`` has each row's true
    side as a 1, or NaN. Rows that are not in the order count as they are known, or not at all.
    """
    marked = known[order[:size]]
    outside = np.nansum(np.delete(known, order, axis=0), axis=0)
    totals = len(order) * estimate_means(guessed[order], range(size), marked) + outside
    least = np.nansum(known, axis=0)
    n_unknown = np.isnan(known[order, 0]).sum()
    totals = totals.clip(least, least + n_unknown)
    shares = totals / max(totals.sum(), 1e-9)
    sampled = guessed[order[:size]]
    rows = []
    for column, share in enumerate(shares):
        # A share is a ratio, since a person may set comments aside. This is its linear part.
        own = np.eye(len(SIDES))[column] - share
        low, high = interval(share, sampled @ own, marked @ own, marked.sum(), len(order))
        # What the sample never saw may not exist.
        low = low if marked[:, column].any() else 0
        high = high if marked[:, column].sum() < marked.sum() else 1
        # No interval goes beyond what the comments that nobody has read could make of it.
        possible = (least[column] + np.array([0, n_unknown])) / max(least.sum() + n_unknown, 1)
        low, high = np.clip([low, high], *possible)
        rows.append([share, min(low, share), max(high, share)])
    return pd.DataFrame(rows, pd.Index(SIDES, name="stance"), COLUMNS)


def checked_counts(guessed: Floats, known: Floats, order: list[int], size: int) -> pd.DataFrame:
    """Estimate in the same way how many comments give each reason, which has a column."""
    rows = []
    for guesses, marks in zip(guessed[order].T, known.T, strict=True):
        marked = marks[order[:size]]
        share = estimate_means(guesses[:, None], range(size), marked[:, None]).clip(0, 1).item()
        low, high = interval(share, guesses[:size], marked, size, len(order))
        bounds = [low if marked.any() else 0, 1 if marked.all() else high]
        counts = len(order) * np.array([share, *bounds]) + np.nansum(np.delete(marks, order))
        least = np.nansum(marks)
        rows.append(counts.clip(least, least + np.isnan(marks[order]).sum()))
    return pd.DataFrame(np.reshape(rows, (-1, 3)), columns=COLUMNS)
