"""A summary's comments, and the sets of them that stand behind the numbers on its page."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from textwrap import shorten
from typing import TYPE_CHECKING, Any

from skarg._utils.wording import count
from skarg.plotting._page import escape

if TYPE_CHECKING:
    from skarg.discussions import Summary

NAMES = {
    "for": "For",
    "against": "Against",
    "neither": "No clear side",
    "off-topic": "Off the topic",
    "not English": "Not in English",
    "empty": "No answer",
}
SIDES = tuple(NAMES)[:3]
UNSURE = 0.75
_MOST_GROUPS, _LONGEST_QUOTE = 40, 420
# A row, or (row, start, end) for a passage in it.
Item = Any


@dataclass
class Reason:
    """``items`` has for each role a passage a comment, best first; ``rows`` has copies too."""

    number: int
    side: str
    text: str
    name: str
    items: dict[str, list[Item]] = field(default_factory=lambda: defaultdict(list))
    rows: list[Item] = field(default_factory=list)
    source: Item = None

    @property
    def title(self) -> str:
        """The heading of a list of its comments."""
        return f"{self.name}: {self.text}"


class Index:
    """Numbers are made only by :meth:`link`, so each is the size of the list that it opens."""

    def __init__(self, summary: "Summary") -> None:
        from skarg.discussions import cells

        found = summary.comments.fillna({"relation": "", "p_for": 0.5})
        self.id, self.text, self.stance, self.p, self.original, self.parent, self.relation = (
            found[name].tolist()
            for name in ("id", "text", "stance", "p_for", "original", "parent", "relation")
        )
        self.sets: list[dict[str, Any]] = []
        self.copies = [row for row, original in enumerate(self.original) if original != row]
        self.of: dict[str, list[int]] = {stance: [] for stance in NAMES}
        for row in sorted(set(self.original)):
            self.of[self.stance[row]].append(row)
        sided = self.of["for"] + self.of["against"]
        self.sureness = {row: max(self.p[row], 1 - self.p[row]) for row in sided}
        doubted = (row for row in sided if self.sureness[row] < UNSURE)
        self.unsure = sorted(doubted, key=self.sureness.__getitem__)
        self.by = [_groups(str(name), cells(summary.table[name])) for name in summary.by]
        self.reasons: list[Reason] = []
        for side, text in zip(summary.reasons["stance"], summary.reasons["reason"], strict=True):
            rank = 1 + sum(each.side == side for each in self.reasons)
            name = f"Other point {rank}" if side == "neither" else f"Reason {rank} {side}"
            self.reasons.append(Reason(len(self.reasons), side, text, name))
        self.gives = defaultdict[int, set[int]](set)
        columns = (summary.quotes[name] for name in ("reason", "role", "comment", "start", "end"))
        for number, role, *item in zip(*columns, strict=True):
            reason = self.reasons[number]
            reason.items[role].append(item)
            if role == "reason":
                reason.rows.append(item)
                self.gives[item[0]].add(number)
                if not reason.source and _letters(self.words(item)) == _letters(reason.text):
                    reason.source = item
        for reason in self.reasons:
            reason.items.update({role: self._once(items) for role, items in reason.items.items()})
        stated = summary.quotes[summary.quotes["role"] == "reason"].sort_values("score")
        loose = stated.loc[stated["score"] < UNSURE, ["comment", "start", "end"]]
        self.loose = self._once(loose.to_numpy().tolist())
        matched = {self.original[row] for row in self.gives}
        self.unmatched = {s: [row for row in self.of[s] if row not in matched] for s in SIDES}

    def link(self, items: Collection[Item], title: str, html: str | None = None) -> str:
        """Return ``html``, by default the number of ``items``, as a link to them."""
        if not items:
            return html or "0"
        self.sets.append({"title": title, "items": list(items)})
        return (
            f'<a href="#comments" data-set="{len(self.sets) - 1}">{html or f"{len(items):,}"}</a>'
        )

    def words(self, item: Item) -> str:
        """Return the text of a comment, or of a passage."""
        return self.text[item] if isinstance(item, int) else self.text[item[0]][item[1] : item[2]]

    def quote(self, item: Item) -> str:
        """Return a quote, with a link to its place."""
        id, words = self.id[_row(item)], self.words(item)
        if len(words) > _LONGEST_QUOTE:
            words = shorten(words[: 2 * _LONGEST_QUOTE], _LONGEST_QUOTE, placeholder=" […]")
        cite = self.link([item], f"Comment {id}", escape(f"comment {id}"[:40]))
        return f'<blockquote dir="auto">{escape(words)} <cite>{cite}</cite></blockquote>'

    def grouped(self, items: Iterable[Item], by: dict[str, Any]) -> dict[str, list[Item]]:
        """Return the items of each group of a breakdown."""
        groups = defaultdict(list)
        for item in items:
            groups[by["codes"][_row(item)]].append(item)
        return {by["values"][code]: self._once(groups[code]) for code in sorted(groups)}

    def to_json(self) -> str:
        """Return what the script needs, in a form that cannot end its element."""
        names = ("id", "text", "stance", "original", "parent", "relation", "by", "sets")
        data = {name: getattr(self, name) for name in names} | {
            "names": NAMES,
            "p": [round(100 * p) for p in self.p],
            "gives": {row: sorted(numbers) for row, numbers in self.gives.items()},
            "reasons": [(each.name, each.text) for each in self.reasons],
        }
        return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")

    def _once(self, items: list[Item]) -> list[Item]:
        """Keep the first item of each comment, and of each campaign letter."""
        first: dict[int, Item] = {}
        for item in items:
            first.setdefault(self.original[_row(item)], item)
        return list(first.values())


def _row(item: Item) -> int:
    return item if isinstance(item, int) else item[0]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _groups(name: str, cells: list[str]) -> dict[str, Any]:
    """Return a column's commonest values in order, whatever their case, and each row's code."""
    cells = [" ".join(cell.split()) or "(blank)" for cell in cells]
    spelling = {cell.casefold(): cell for cell, _ in reversed(Counter(cells).most_common())}
    sizes = Counter(spelling[cell.casefold()] for cell in cells)
    values = [value for value, _ in sizes.most_common(_MOST_GROUPS)]
    values.sort(key=lambda v: (v == "(blank)", v.zfill(20) if v.isdecimal() else v.casefold()))
    codes = {value.casefold(): code for code, value in enumerate(values)}
    n_rarer = len(sizes) - len(values)
    rest = [f"({count(n_rarer, 'rarer value')})"] if n_rarer else []
    coded = [codes.get(cell.casefold(), len(values)) for cell in cells]
    return {"name": name, "values": values + rest, "codes": coded}
