"""What the template ``summary.html`` shows in each of its sections."""

from collections import Counter
from dataclasses import dataclass
from textwrap import shorten

from skarg.plotting._summary_index import (
    NAMES,
    SIDES,
    UNSURE,
    Grouping,
    Index,
    Item,
    Reason,
    Selection,
    row_of,
)

_SET_ASIDE = {
    "off-topic": "off the topic",
    "not English": "not in English",
    "empty": "empty or with no answer",
}
_RELATIONS = {
    "supports": "in support",
    "attacks": "in opposition",
    "neither": "neither",
    "unknown": "to a post that is not in the file",
}
# Each role's heading, and how many of its quotes are shown.
_ROLES = {
    "reason": ("In other words", 3),
    "evidence": ("Offered in support", 2),
    "objection": ("Objections", 2),
}
_LISTED = 5
_LONGEST_QUOTE = 420


class Quote:
    """A comment or a passage, with the link to its place."""

    def __init__(self, index: Index, item: Item) -> None:
        row = row_of(item)
        self.words = index.words(item)
        if len(self.words) > _LONGEST_QUOTE:
            opening = self.words[: 2 * _LONGEST_QUOTE]
            self.words = shorten(opening, _LONGEST_QUOTE, placeholder=" […]")
        self.citation = f"comment {index.id[row]}"[:40]
        self.place = Selection(f"Comment {index.id[row]}", [item])
        self.stance = index.stance[row]


class Split:
    """Where people stand, and what was set aside."""

    def __init__(self, index: Index) -> None:
        rows = range(len(index.text))
        self.received = Selection("Every row", rows)
        self.sides = {side: Selection(NAMES[side], index.of[side]) for side in SIDES}
        self.counted = Selection("Counted", sorted(row for side in SIDES for row in index.of[side]))
        set_aside = {"repeating another comment": Selection("Further copies", index.copies)}
        for stance, words in _SET_ASIDE.items():
            set_aside[words] = Selection(NAMES[stance], index.of[stance])
        self.set_aside = {words: each for words, each in set_aside.items() if each.size}
        self.with_copies = {}
        for side in ("for", "against"):
            own = [row for row in rows if index.stance[row] == side]
            self.with_copies[side] = Selection(f"{NAMES[side]}, with copies", own)
        n_sided = len(index.of["for"]) + len(index.of["against"])
        self.is_mostly_unclear = 2 * n_sided < self.counted.size + len(index.of["off-topic"])
        self.lead = abs(len(index.of["for"]) - len(index.of["against"]))


@dataclass
class Examples:
    """Some comments, and quotes from a few of them."""

    comments: Selection
    quotes: list[Quote]


class Card:
    """A reason, with who gives it and its quotes."""

    def __init__(self, index: Index, reason: Reason) -> None:
        stated = reason.passages["reason"]
        self.reason = reason
        self.given = Selection(reason.title, index.once(stated))
        wording = _alphanumeric(reason.text)
        source = [each for each in stated if _alphanumeric(index.words(each)) == wording][:1]
        # The passage from which its wording comes, if there is one.
        self.source = Selection(reason.title, source)
        self.groups = []
        for by in index.by:
            by_size = sorted(index.grouped(stated, by).items(), key=lambda pair: -len(pair[1]))
            for value, items in by_size[:_LISTED]:
                self.groups.append((value, Selection(f"{reason.title} ({value})", items)))
        shown = {words.casefold() for words in [reason.text, *map(index.words, source)]}
        self.roles = []
        for role, (heading, limit) in _ROLES.items():
            comments = Selection(f"{heading}: {reason.title}", index.once(reason.passages[role]))
            quotes = _fresh_quotes(index, comments, limit, shown)
            if quotes:
                self.roles.append((role, heading, Examples(comments, quotes)))


class Replies:
    """How the replies relate to their parents, in all and for the most answered posts."""

    def __init__(self, index: Index) -> None:
        rows = [row for row, relation in enumerate(index.relation) if relation]
        self.tally = _by_relation(index, rows, "Replies")
        answered = Counter(parent for parent in index.parent if parent >= 0)
        self.posts = []
        for post, _ in answered.most_common(2 * _LISTED):
            answers = [row for row in rows if index.parent[row] == post]
            tally = _by_relation(index, answers, f"Replies to {index.id[post]}")
            self.posts.append((Quote(index, post), tally))


class Letters:
    """The texts that came more than once, and the commonest of them with their copies."""

    def __init__(self, index: Index) -> None:
        sizes = Counter(index.original[row] for row in index.copies)
        self.texts = Selection("Comments sent more than once", list(sizes))
        self.commonest = []
        for first, _ in sizes.most_common(_LISTED):
            rows = [row for row, original in enumerate(index.original) if original == first]
            copies = Selection(f"Copies of comment {index.id[first]}", rows)
            self.commonest.append((Quote(index, first), copies))


class Doubts:
    """The comments of which the models are least sure."""

    def __init__(self, index: Index) -> None:
        sided = index.of["for"] + index.of["against"]
        sureness = {row: max(index.p_for[row], 1 - index.p_for[row]) for row in sided}
        self.mean_sureness = min(0.99, sum(sureness.values()) / len(sided)) if sided else None
        unsure = sorted((row for row in sided if sureness[row] < UNSURE), key=sureness.__getitem__)
        self.unsure = Selection("The least certain sides", unsure)
        self.loose = Selection("The loosest matches", index.loose)


@dataclass
class Group:
    """A row of a breakdown's table."""

    value: str
    comments: Selection
    sides: dict[str, Selection]
    commonest_reason: tuple[str, Selection] | None


def breakdown(index: Index, by: Grouping) -> tuple[str, list[Group]]:
    """Return a column's name, and the sides and the commonest reason of each of its groups."""
    commonest: dict[str, tuple[str, Selection]] = {}
    most: dict[str, int] = {}
    for reason in index.reasons:
        for value, items in index.grouped(reason.passages["reason"], by).items():
            # A reason that only one comment gives is not common.
            if len(items) > most.get(value, 1):
                most[value] = len(items)
                wording = shorten(reason.text, 70, placeholder=" …")
                commonest[value] = wording, Selection(f"{reason.title} ({value})", items)
    counted = (row for row, stance in enumerate(index.stance) if stance in SIDES)
    groups = []
    for value, rows in index.grouped(counted, by).items():
        title = f"{by.name}: {value}"
        sides = {}
        for side in SIDES:
            own = [row for row in rows if index.stance[row_of(row)] == side]
            sides[side] = Selection(f"{NAMES[side]}; {title}", own)
        groups.append(Group(value, Selection(title, rows), sides, commonest.get(value)))
    return by.name, groups


def unmatched(index: Index, side: str) -> Examples:
    """Find a side's comments that give no listed reason."""
    matched = {index.original[row] for row in index.gives}
    rows = [row for row in index.of[side] if row not in matched]
    # Those of middling length say something, and can be read at a glance.
    middling = sorted(rows, key=lambda row: abs(len(index.text[row]) - 160))
    quotes = [Quote(index, row) for row in middling[:2]]
    return Examples(Selection(f"{NAMES[side]}: no listed reason", rows), quotes)


def _fresh_quotes(index: Index, comments: Selection, limit: int, shown: set[str]) -> list[Quote]:
    """Quote the first comments whose words are not in ``shown``, and add their words to it."""
    quotes: list[Quote] = []
    for item in comments.items:
        if len(quotes) == limit:
            break
        words = index.words(item).casefold()
        if words not in shown:
            shown.add(words)
            quotes.append(Quote(index, item))
    return quotes


def _by_relation(index: Index, rows: list[int], title: str) -> dict[str, Selection]:
    """Return the parts of a phrase such as "2 in support, 1 neither", by their words."""
    tally = {}
    for relation, words in _RELATIONS.items():
        own = [row for row in rows if index.relation[row] == relation]
        if own:
            tally[words] = Selection(f"{title}: {words}", own)
    return tally


def _alphanumeric(text: str) -> str:
    return "".join(filter(str.isalnum, text))
