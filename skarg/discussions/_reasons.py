"""The list of a summary's reasons, as their sides and a person's corrections complete it."""

from difflib import get_close_matches

import pandas as pd

from skarg.discussions._copies import wording
from skarg.discussions._corrections import Corrections
from skarg.discussions._sentences import Sentences
from skarg.discussions._sides import Judge
from skarg.discussions._stances import SIDES


def with_sides(listed: dict[str, str], topic: str, judge: Judge) -> dict[str, str]:
    """Give each reason that has no stance the side that it takes."""
    unsided = [reason for reason, side in listed.items() if not side]
    p_for = judge(unsided, topic)["p_for"]
    sides = ["for" if p >= 0.5 else "against" for p in p_for]
    return listed | dict(zip(unsided, sides, strict=True))


def with_named(
    listed: dict[str, str], corrections: Corrections, found: pd.DataFrame, is_closed: bool
) -> dict[str, str]:
    """Add the reasons that only a correction names, on the side of the comments that give them."""
    known = {wording(reason) for reason in listed}
    spellings: dict[str, str] = {}
    stances: dict[str, list[str]] = {}
    for row, names in corrections.reasons.items():
        for name in names:
            if wording(name) in known:
                continue
            if is_closed:
                nearest = get_close_matches(name, listed, 1, 0)[0]
                raise ValueError(
                    f"The corrections give comment {found['id'][row]!r} the reason {name!r:.100}, "
                    f"which is not in your list. Add it there, or write one such as {nearest!r}."
                )
            spellings[wording(name)] = min(name, spellings.get(wording(name), name))
            stances.setdefault(wording(name), []).append(found["stance"][row])
    added = {spellings[key]: max(SIDES, key=stances[key].count) for key in sorted(stances)}
    return listed | added


def without_disowned(
    listed: dict[str, str], corrections: Corrections, sentences: Sentences
) -> dict[str, str]:
    """Drop a heading from a comment that a person put on another side, unless they gave it too."""
    named = {wording(name) for names in corrections.reasons.values() for name in names}
    disowned = set()
    for row, stance in corrections.stances.items():
        for passage in sentences.passages[row]:
            if listed.get(passage.text, stance) != stance and wording(passage.text) not in named:
                disowned.add(passage.text)
    return {reason: side for reason, side in listed.items() if reason not in disowned}


def numbers_set(listed: dict[str, str], corrections: Corrections) -> dict[int, set[int]]:
    """Return the positions in ``listed`` of the reasons that a person set for each row."""
    number_of = {wording(reason): number for number, reason in enumerate(listed)}
    return {
        row: {number_of[wording(name)] for name in names}
        for row, names in corrections.reasons.items()
    }
