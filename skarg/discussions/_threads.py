"""Support and attack between the posts of a thread."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from skarg._utils.warning import warn

_SURE = 0.65
# pandas writes the id 7 as 7.0 in a column that has gaps.
_WHOLE = re.compile(r"^(-?[0-9]+)\.0$")
# Reddit writes t1_ before a comment's id, and t3_ before that of a thread's opening post.
_PREFIX = re.compile(r"^(?:t[0-9]_|#|(?:comment|post)[-_])")
# Forums write these for a post that answers nothing.
_NO_PARENT = ("", "0", "-1", "-", "na", "n/a", "nan", "none", "null")


def find_parents(ids: list[str], replies_to: list[str]) -> tuple[list[int], list[int]]:
    """Return the position of each post's parent or -1, and the posts whose parent is unknown."""
    ids = [_WHOLE.sub(r"\1", id) for id in ids]
    replies_to = [_WHOLE.sub(r"\1", id) for id in replies_to]
    rows = defaultdict(list)
    unprefixed = defaultdict(list)
    for row, id in enumerate(ids):
        if id:
            rows[id].append(row)
            unprefixed[_PREFIX.sub("", id)].append(row)
    parents = []
    lost = []
    for row, id in enumerate(replies_to):
        found = rows.get(id) or rows.get(_PREFIX.sub("", id)) or unprefixed.get(id, [])
        if len(found) > 1:
            raise ValueError(
                f"Several comments have the id {id!r}, so a reply to it is ambiguous. "
                "Give each comment an id of its own."
            )
        parents.append(found[0] if found and found[0] != row else -1)
        if not found and id.lower() not in _NO_PARENT:
            lost.append(row)
    # An export of a thread's comments never holds its opening post.
    missing = [replies_to[row] for row in lost if not replies_to[row].startswith("t3_")]
    if missing:
        warn(
            f"{len(missing):,} of the comments reply to an id that no comment has, such as "
            f"{min(missing)!r}."
        )
    cut = _cut_circles(parents, ids)
    if cut:
        warn(
            f"Some comments reply to each other in a circle, such as {ids[cut[0]]!r}. "
            "The one with the lowest id is taken to have come first."
        )
    return parents, sorted(lost + cut)


def _cut_circles(parents: list[int], ids: list[str]) -> list[int]:
    """Take the parent from the post with the lowest id in each circle, and return those posts."""
    cut = []
    reached_from = [-1] * len(parents)
    for start in range(len(parents)):
        path = []
        row = start
        while row >= 0 and reached_from[row] < 0:
            reached_from[row] = start
            path.append(row)
            row = parents[row]
        if row >= 0 and reached_from[row] == start:
            first = min(path[path.index(row) :], key=lambda each: (len(ids[each]), ids[each]))
            parents[first] = -1
            cut.append(first)
    return sorted(cut, key=ids.__getitem__)


def parents_first(parents: Sequence[int]) -> list[int]:
    """Return the rows in an order in which every post precedes its replies."""
    replies = defaultdict(list)
    for row, parent in enumerate(parents):
        replies[parent].append(row)
    order = replies[-1]
    for row in order:  # It grows by one level of replies after another.
        order.extend(replies[row])
    return order


def inferred_relation(p_agrees: float, p_reply: float, p_parent: float) -> str:
    """Join a reply's stance on its parent with both posts' stances on the topic."""
    same_side = p_reply * p_parent + (1 - p_reply) * (1 - p_parent)
    p = np.clip([same_side, p_agrees], 0.01, 0.99)
    supports = p.prod() / (p.prod() + (1 - p).prod())
    if supports >= _SURE:
        return "supports"
    return "attacks" if supports <= 1 - _SURE else "neither"
