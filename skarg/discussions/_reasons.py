"""The list of a summary's reasons, as their sides and a person's corrections complete it."""

from difflib import get_close_matches
from itertools import chain

import pandas as pd

from skarg.discussions._copies import wording
from skarg.discussions._corrections import Corrections
from skarg.discussions._headings import Headings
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


def with_sound_headings(
    listed: dict[str, str], corrections: Corrections, headings: Headings
) -> dict[str, str]:
    """Replace a heading whose comment a person put on another side, unless they used it too."""
    names = chain(corrections.renames, corrections.typed, *corrections.reasons.values())
    used = set(map(wording, names))
    disowned: dict[str, set[str]] = {side: set() for side in SIDES}
    for row, stance in corrections.stances.items():
        for side in disowned.keys() - {stance}:
            disowned[side].update(each.text for each in headings.sentences.passages[row])
    sound = {}
    for heading, side in listed.items():
        if heading not in disowned[side] or wording(heading) in used:
            sound[heading] = side
        elif successor := headings.replace(heading, side, disowned[side]):
            sound[successor] = side
    return sound


def numbers_set(listed: dict[str, str], corrections: Corrections) -> dict[int, set[int]]:
    """Return the positions in ``listed`` of the reasons that a person set for each row."""
    number_of = {wording(reason): number for number, reason in enumerate(listed)}
    return {
        row: {number_of[wording(name)] for name in names}
        for row, names in corrections.reasons.items()
    }
