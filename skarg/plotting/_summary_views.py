"""What the templates of a summary show in each of their sections."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import TYPE_CHECKING

import pandas as pd

from skarg.discussions import OTHER_SIDE, SIDES, in_per_cent
from skarg.plotting._summary_index import (
    NAMES,
    UNSURE,
    Index,
    Item,
    Reason,
    Selection,
    row_of,
)

if TYPE_CHECKING:
    from skarg.discussions import Grouping, Summary

_SET_ASIDE = {
    "off-topic": "off the topic",
    "not English": "not in English",
    "empty": "empty or with no answer",
}
_SET_BY = {"answer": "taken from the closed question", "person": "set by a person"}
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
_KINDS = {"conditional": "With a condition", "suggestion": "Suggestions"}
_LISTED = 5
_GROUPS_LISTED = 12
_LONGEST_QUOTE = 420


class Quote:
    """A comment or a passage, with the link to its place."""

    def __init__(self, index: Index, item: Item) -> None:
        row = row_of(item)
        self.words = index.words(item)
        if len(self.words) > _LONGEST_QUOTE:
            opening = self.words[: 2 * _LONGEST_QUOTE]
            self.words = shorten(opening, _LONGEST_QUOTE, placeholder=" […]")
        self.citation = f"{index.noun} {index.id[row]}"[:40]
        self.place = Selection(f"{index.noun.title()} {index.id[row]}", [item])
        self.stance = index.stance[row]


class Side:
    """A side's comments and its share, with and without the campaign letters."""

    def __init__(self, index: Index, side: str, shares: pd.DataFrame) -> None:
        rows = index.of[side]
        self.comments = Selection(NAMES[side], rows)
        in_letters = [row for row in rows if index.is_in_letter(row)]
        others = [row for row in rows if not index.is_in_letter(row)]
        self.in_letters = Selection(f"{NAMES[side]}, in campaign letters", in_letters)
        self.others = Selection(f"{NAMES[side]}, without campaign letters", others)
        self.estimate = shares["estimate"][side]
        self.low, self.high = in_per_cent(shares["low"][side], shares["high"][side])


class Intake:
    """What came in, what was counted, and what was set aside."""

    def __init__(self, index: Index) -> None:
        self.received = Selection("Every row", range(len(index.text)))
        self.counted = Selection("Counted", sorted(row for side in SIDES for row in index.of[side]))
        self.set_aside = {
            words: Selection(NAMES[stance], index.of[stance])
            for stance, words in _SET_ASIDE.items()
            if index.of[stance]
        }


class Split:
    """Where people stand."""

    def __init__(self, index: Index, shares: pd.DataFrame) -> None:
        self.sides = {side: Side(index, side, shares) for side in SIDES}
        self.n_without_letters = sum(side.others.size for side in self.sides.values())
        self.majority = next((side for side in SIDES if shares["low"][side] > 0.5), None)
        self.is_exact = bool((shares["high"] - shares["low"]).max() < 1e-9)
        self.sources = Counter(index.set_by[row] for side in SIDES for row in index.of[side])
        self.set_by = {}
        for source, words in _SET_BY.items():
            rows = [row for row, own in enumerate(index.set_by) if own == source]
            if rows:
                self.set_by[words] = Selection(f"Sides {words}", rows)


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
        in_letters = [each for each in self.given.items if index.is_in_letter(each)]
        self.in_letters = Selection(f"{reason.title} (in campaign letters)", in_letters)
        wording = _alphanumeric(reason.text)
        source = [each for each in stated if _alphanumeric(index.words(each)) == wording][:1]
        # The passage from which its wording comes, if there is one.
        self.source = Selection(reason.title, [] if index.is_open else source)
        self.groups = [(by.name, _groups(index, reason, by)) for by in index.by if stated]
        shown = {words.casefold() for words in [reason.text, *map(index.words, source)]}
        self.typical = _typical_quote(index, reason)
        if self.typical:
            shown.add(self.typical.words.casefold())
        self.roles = []
        for role, (heading, limit) in _ROLES.items():
            comments = Selection(f"{heading}: {reason.title}", index.once(reason.passages[role]))
            # A comment whose side is in doubt may count here, but must not speak for the other.
            barred = None if role == "objection" else OTHER_SIDE.get(reason.side)
            fitting = [item for item in comments.items if index.stance[row_of(item)] != barred]
            quotes = _fresh_quotes(index, fitting, limit, shown)
            if quotes:
                self.roles.append((role, heading, Examples(comments, quotes)))


def _groups(index: Index, reason: Reason, by: "Grouping") -> list[tuple[str, Selection]]:
    """Return who gives a reason, with the largest group first and the smallest joined."""
    found = index.grouped(reason.passages["reason"], by).items()
    groups = sorted(found, key=lambda pair: -len(pair[1]))
    if len(groups) > _GROUPS_LISTED + 1:
        rest = groups[_GROUPS_LISTED:]
        items = [item for _, own in rest for item in own]
        groups[_GROUPS_LISTED:] = [(f"and {len(rest)} others", items)]
    return [(value, Selection(f"{reason.title} ({value})", items)) for value, items in groups]


def _typical_quote(index: Index, reason: Reason) -> Quote | None:
    """Find a theme's typical quote among the answers that are counted under it."""
    words = reason.typical_quote
    for row, _, _ in reason.passages["reason"] if words else ():
        start = index.text[row].find(words)
        if start >= 0:
            return Quote(index, (row, start, start + len(words)))
    return None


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
        self.texts = Selection("Texts sent more than once", list(index.letters))
        self.commonest = []
        for first, _ in index.letters.most_common(_LISTED):
            rows = [row for row, original in enumerate(index.original) if original == first]
            copies = Selection(f"Copies of {index.noun} {index.id[first]}", rows)
            self.commonest.append((Quote(index, first), copies))


class Doubts:
    """The comments of which the models are least sure."""

    def __init__(self, index: Index) -> None:
        taken = index.of["for"] + index.of["against"]
        sided = [row for row in taken if index.set_by[row] == "model"]
        sureness = {row: max(index.p_for[row], 1 - index.p_for[row]) for row in sided}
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


def _breakdown(index: Index, by: "Grouping") -> tuple[str, list[Group]]:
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


@dataclass
class Answer:
    """An answer to the closed question, how many gave it, and the side as which it counts."""

    words: str
    size: int
    side: str | None


class Question:
    """One summary's part of the page. The template enters the ``titles`` of its sections."""

    def __init__(self, summary: "Summary", mask: bool) -> None:
        index = Index(summary, mask)
        self.summary = summary
        self.index = index
        self.topic = str(summary.topic)
        self.titles: list[str] = []
        self.intake = Intake(index)
        self.split = None if index.is_open else Split(index, summary.shares)
        self.cards = [Card(index, reason) for reason in index.reasons]
        self.cards_of: dict[str, list[Card]] = {side: [] for side in SIDES}
        for card in self.cards:
            self.cards_of[card.reason.side].append(card)
        self.breakdowns = [_breakdown(index, by) for by in index.by]
        self.replies = Replies(index)
        self.letters = Letters(index)
        self.unmatched = {side: _unmatched(index, side) for side in SIDES}
        self.kinds = {title: _of_kind(index, kind) for kind, title in _KINDS.items()}
        self.doubts = Doubts(index)
        self.closed: list[Answer] = []
        if summary.closed is not None:
            shown = index.masks.labels(list(map(str, summary.closed.index)))
            sides = summary.answers or {}
            for words, (answer, size) in zip(shown, summary.closed.items(), strict=True):
                self.closed.append(Answer(words, size, sides.get(answer)))


def _of_kind(index: Index, kind: str) -> Examples:
    rows = [row for row, own in index.kind.items() if own == kind]
    return _examples(index, Selection(_KINDS[kind], rows), 3)


def _unmatched(index: Index, side: str) -> Examples:
    """Find a side's comments that give no listed reason."""
    rows = [row for row in index.of[side] if row not in index.gives]
    title = "No theme" if index.is_open else f"{NAMES[side]}: no listed reason"
    return _examples(index, Selection(title, rows), 5 if index.is_open else 2)


def _examples(index: Index, comments: Selection, limit: int) -> Examples:
    # Those of middling length say something, and can be read at a glance.
    middling = sorted(comments.items, key=lambda item: abs(len(index.words(item)) - 160))
    return Examples(comments, _fresh_quotes(index, middling, limit, set()))


def _fresh_quotes(index: Index, items: Sequence[Item], limit: int, shown: set[str]) -> list[Quote]:
    """Quote the first comments whose words are not in ``shown``, and add their words to it."""
    quotes: list[Quote] = []
    for item in items:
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
