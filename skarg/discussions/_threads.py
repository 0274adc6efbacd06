"""Support and attack between the posts of a thread."""

import re
from collections import Counter

import numpy as np

from skarg._utils.warning import warn

_DEGREE = r"(?:(?:totally|completely|strongly|fully|respectfully|really|have to|must) )?"
_ATTACKS = re.compile(
    rf"\W*(?:sorry\W+(?:but )?)?(?:"
    rf"(?:i )?{_DEGREE}(?:disagree|(?:do not|don't|cannot|can't) agree(?! more))"
    r"|(?:(?:that|this)(?:'s| is)|you(?:'re| are)) (?:just |simply )?"
    r"(?:wrong|false|nonsense|not (?:true|right))"
    r"|(?:no|nope|wrong|nonsense|rubbish|not true|not really)\s*(?:[,.!:;]|$))",
    re.IGNORECASE,
)
_SUPPORTS = re.compile(
    rf"\W*(?:(?:i )?{_DEGREE}(?:agreed?|(?:could|can)(?: ?not|n?'t) agree more)\b"
    r"|well said|good point"
    r"|(?:(?:that|this)(?:'s| is)|you(?:'re| are)) (?:so |quite )?(?:right|true)"
    r"|(?:yes|exactly|true|absolutely|indeed)\s*(?:[,.!:;]|$))(?![^.!?]*\bbut\b)",
    re.IGNORECASE,
)
_SURE = 0.65
_WHOLE = re.compile(r"^(-?[0-9]+)\.0$")


def find_parents(ids: list[str], replies_to: list[str]) -> tuple[list[int], list[int]]:
    """Return the position of each post's parent or -1, and the posts whose parent is missing."""
    # pandas writes the id 7 as 7.0 in a column that has gaps.
    ids, replies_to = ([_WHOLE.sub(r"\1", id) for id in each] for each in (ids, replies_to))
    rows, wanted = {id: row for row, id in enumerate(ids) if id}, set(replies_to) - {""}
    if twice := [id for id, n in Counter(ids).items() if n > 1 and id in wanted]:
        raise ValueError(
            f"Several comments have the id {twice[0]!r}, so a reply to it is ambiguous. "
            "Give each comment an id of its own."
        )
    parents = [
        -1 if (found := rows.get(id, -1)) == row else found for row, id in enumerate(replies_to)
    ]
    # Forums write these for a post that answers nothing.
    none = ("", "0", "-1", "-", "na", "n/a", "nan", "none", "null")
    lost = [row for row, id in enumerate(replies_to) if id not in rows and id.lower() not in none]
    if lost:
        warn(
            f"{len(lost):,} of the comments reply to an id that no comment has, such as "
            f"{replies_to[lost[0]]!r}."
        )
    return parents, lost


def stated_relation(reply: str) -> str | None:
    """Return the relation that a reply opens with, as in "I disagree"."""
    return "attacks" if _ATTACKS.match(reply) else "supports" if _SUPPORTS.match(reply) else None


def inferred_relation(p_agrees: float, p_reply: float, p_parent: float) -> str:
    """Join a reply's stance on its parent's main sentence with both posts' stances on the topic."""
    same_side = p_reply * p_parent + (1 - p_reply) * (1 - p_parent)
    p = np.clip([same_side, p_agrees], 0.01, 0.99)
    supports = p.prod() / (p.prod() + (1 - p).prod())
    return "supports" if supports >= _SURE else "attacks" if supports <= 1 - _SURE else "neither"
