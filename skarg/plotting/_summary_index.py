"""A summary's comments, and the sets of them that stand behind the numbers on its page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from skarg import discussions
from skarg.plotting._masking import Masks

if TYPE_CHECKING:
    from skarg.discussions import Grouping, Summary

NAMES = {
    "for": "For",
    "against": "Against",
    "neither": "No clear side",
    "off-topic": "Off the topic",
    "not English": "Not in English",
    "empty": "No answer",
}
UNSURE = 0.75

# A comment's row, and the start and the end of a part of its text.
Passage = tuple[int, int, int]
# A whole comment, by its row, or a passage in one.
Item = int | Passage


@dataclass
class Selection:
    """The comments behind a number. The page shows its ``size``, so the two cannot disagree."""

    title: str
    items: Sequence[Item]

    @property
    def size(self) -> int:
        """The number of its comments."""
        return len(self.items)


@dataclass
class Reason:
    """A reason or a theme, with the passages of each role, best first and with those of copies."""

    number: int
    side: str
    text: str
    # The true number of its comments and its bounds, if a sample was checked.
    estimate: list[int]
    # What it was called before a person renamed it, or joined it with others.
    earlier: list[str]
    typical_quote: str
    name: str = ""
    parent: int | None = None
    passages: dict[str, list[Passage]] = field(default_factory=lambda: defaultdict(list))

    @property
    def title(self) -> str:
        """The heading of a list of its comments."""
        return f"{self.name}: {self.text}"


class Index:
    """A summary's columns as its page may show them, and the selections linked to so far."""

    def __init__(self, summary: "Summary", mask: bool) -> None:
        comments = summary.comments.fillna({"relation": "", "p_for": 0.5})
        self.is_open = summary.is_open
        self.noun = "answer" if self.is_open else "comment"
        self.names = NAMES | {"neither": "Answered"} if self.is_open else NAMES
        self.masks = Masks([str(text) for text in comments["text"]], mask)
        self.text = self.masks.texts
        self.id = []
        for number, id in enumerate(map(str, comments["id"]), 1):
            self.id.append(id if self.masks.label(id) == id else f"row {number}")
        self.stance: list[str] = comments["stance"].tolist()
        self.p_for: list[float] = comments["p_for"].tolist()
        self.original: list[int] = comments["original"].tolist()
        self.parent: list[int] = comments["parent"].tolist()
        self.relation: list[str] = comments["relation"].tolist()
        self.set_by: list[str] = comments["set_by"].tolist()
        self.reasons_set = [row for row, is_set in enumerate(comments["reasons_set"]) if is_set]
        self.kind = {row: kind for row, kind in enumerate(comments["kind"]) if kind}
        # How often each campaign letter came, by the row that stands for it.
        self.letters = Counter({row: n for row, n in Counter(self.original).items() if n > 1})
        # The rows of each stance, with the further copies of letters last.
        self.of: dict[str, list[int]] = {stance: [] for stance in NAMES}
        for row in sorted(range(len(self.id)), key=lambda row: self.original[row] != row):
            self.of[self.stance[row]].append(row)
        self.by = [discussions.grouping(name, summary.table[name]) for name in summary.by]
        for by in self.by:
            by.values = self.masks.labels(by.values)
        self.reasons = self._reasons(summary)
        stated = summary.quotes[summary.quotes["role"] == "reason"]
        # The numbers of the reasons that each row gives.
        self.gives = defaultdict[int, set[int]](set)
        for row, number in zip(stated["comment"], stated["reason"], strict=True):
            self.gives[row].add(number)
        stated = stated.sort_values("score")
        self.loose = self.once(self._passages(stated[stated["score"] < UNSURE]))
        self.linked: list[Selection] = []

    def words(self, item: Item) -> str:
        """Return the text of a comment, or of a passage."""
        if isinstance(item, int):
            return self.text[item]
        row, start, end = item
        return self.text[row][start:end]

    def once(self, items: Iterable[Item]) -> list[Item]:
        """Keep the first item of each comment."""
        first: dict[int, Item] = {}
        for item in items:
            first.setdefault(row_of(item), item)
        return list(first.values())

    def is_in_letter(self, item: Item) -> bool:
        """Tell whether a comment is one of the copies of a campaign letter."""
        return self.original[row_of(item)] in self.letters

    def grouped(self, items: Iterable[Item], by: "Grouping") -> dict[str, list[Item]]:
        """Return the items of each group."""
        groups = defaultdict(list)
        for item in items:
            groups[by.codes[row_of(item)]].append(item)
        return {by.values[code]: self.once(groups[code]) for code in sorted(groups)}

    def link(self, selection: Selection) -> int:
        """Keep a selection for the script, and return the number by which a link opens it."""
        self.linked.append(selection)
        return len(self.linked) - 1

    def _passages(self, quotes: pd.DataFrame) -> list[Passage]:
        return list(map(self.masks.passage, quotes["comment"], quotes["start"], quotes["end"]))

    def _reasons(self, summary: "Summary") -> list[Reason]:
        reasons = []
        for number, row in enumerate(summary.reasons.to_dict("records")):
            quotes = summary.quotes[summary.quotes["reason"] == number]
            rows = quotes["comment"].tolist()
            figures = [row.get(column) for column in ("estimate", "low", "high")]
            earlier = filter(None, row.get("renamed_from", "").split(" | "))
            reason = Reason(
                number,
                row["stance"],
                text=self.masks.excerpt(str(row["reason"]), rows),
                estimate=[round(each) for each in figures if pd.notna(each)],
                earlier=[self.masks.excerpt(each, rows) for each in earlier],
                typical_quote=self.masks.excerpt(str(row.get("quote", "")), rows),
            )
            for role, own in quotes.groupby("role"):
                reason.passages[role] = self._passages(own)
            reasons.append(reason)
        if self.is_open:
            _name_themes(reasons, summary.reasons)
        else:
            _name_reasons(reasons)
        return reasons


def row_of(item: Item) -> int:
    """Return the row of a comment, or of a passage."""
    return item if isinstance(item, int) else item[0]


def _name_reasons(reasons: list[Reason]) -> None:
    ranks = Counter[str]()
    for reason in reasons:
        ranks[reason.side] += 1
        rank = ranks[reason.side]
        is_sided = reason.side != "neither"
        reason.name = f"Reason {rank} {reason.side}" if is_sided else f"Other point {rank}"


def _name_themes(themes: list[Reason], table: pd.DataFrame) -> None:
    """Find each theme's parent, and number them as in "Theme 2" and "Theme 2.1"."""
    number_of = {title: number for number, title in enumerate(table["reason"])}
    for theme, parent in zip(themes, table["theme_of"], strict=True):
        theme.parent = number_of.get(parent)

    def name_children(parent: int | None, prefix: str) -> None:
        for rank, theme in enumerate((each for each in themes if each.parent == parent), 1):
            theme.name = f"{prefix}{rank}"
            name_children(theme.number, f"{theme.name}.")

    name_children(None, "Theme ")
