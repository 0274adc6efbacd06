"""What a person has set: an edited workbook of ours, a marked sample, or a small table."""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TypeAlias, TypeVar

import pandas as pd

from skarg import io
from skarg._utils.warning import warn
from skarg.discussions._answers import closed_answer
from skarg.discussions._copies import wording
from skarg.discussions._inputs import all_rows, cells, read_reasons, reasons_sheet, workbook_topic
from skarg.discussions._stances import STANCES, TAKEN_SIDES

Source: TypeAlias = pd.DataFrame | Mapping[str, Sequence[object]] | str | os.PathLike[str]
_Value = TypeVar("_Value")

_LAYOUT = "Corrections have the column 'comment_id', and 'stance' or 'reasons' or both."
_SPELLINGS = {wording(stance): stance for stance in STANCES} | {
    "con": "against",
    "none": "neither",
    "no side": "neither",
    "no clear side": "neither",
    "off the topic": "off-topic",
    "not in english": "not English",
}
_FIRST = "comment_id(?:_[0-9]+)?"
_NOT_CHECKED = "(not checked)"
_NO_REASON = ("", "none", "no reason")
_NUMBERS = re.compile(r"[0-9]+(?:[\s,;.|]+[0-9]+)*")
# A spreadsheet may cut a long text short, so only its opening has to be the same.
_OPENING = 60


@dataclass
class Corrections:
    """What a person set, by each comment's row.

    ``unmarked`` rows were listed without a stance. ``without_reasons`` were listed without reasons
    where others have some. ``listed`` holds the reasons that the person's workbook shows, and
    ``seen`` the wordings of those that they could choose from, if that is known.
    ``typed`` are those on the list that the person reworded or added. ``renames`` has the new name
    of each reason that gets one.
    """

    stances: dict[int, str] = field(default_factory=dict)
    reasons: dict[int, list[str]] = field(default_factory=dict)
    unmarked: set[int] = field(default_factory=set)
    without_reasons: set[int] = field(default_factory=set)
    listed: pd.DataFrame | None = None
    seen: set[str] | None = None
    typed: list[str] = field(default_factory=list)
    renames: dict[str, str] = field(default_factory=dict)

    def has_seen(self, reasons: Iterable[str]) -> list[bool]:
        """Tell for each reason whether leaving it unmarked means that it is not given."""
        return [self.seen is None or wording(reason) in self.seen for reason in reasons]

    def check_list(self, reasons: Iterable[str]) -> None:
        """Refuse another list of reasons if it would undo the edits in the workbook."""
        known = set(map(wording, reasons))
        lost = [name for name in self.typed if wording(name) not in known]
        if lost:
            raise ValueError(
                f"The sheet 'Reasons' of the corrections has {lost[0]!r:.100}, which the list in "
                "--reasons (in Python, reasons=) lacks. Leave that option out to count the "
                "sheet's reasons, or make the same change in both."
            )


def read_corrections(
    sources: Source | Sequence[Source] | None,
    ids: list[str],
    texts: list[str],
    text: str,
    topic: str,
) -> Corrections:
    """Join the corrections of comments that have these ids and texts, in the column ``text``."""
    found = Corrections()
    tables = [_Table(source, text, topic) for source in _each(sources)]
    for table in tables:
        table.check_topic(topic)
        table.add_to(found, _rows(table, ids, texts))
        table.add_renames(found.renames)
    # A summary's workbook may have an edited list, which a sample's only repeats.
    with_lists = [table for table in tables if table.listed is not None]
    if with_lists:
        _take_list(found, max(with_lists[::-1], key=lambda table: table.is_whole), with_lists)
    return found


def _take_list(found: Corrections, main: "_Table", tables: list["_Table"]) -> None:
    """Have all marks follow the rewordings and deletions on the sheet of ``main``."""
    found.listed = main.listed
    found.typed = main.typed
    current = main.shown | {wording(name): name for name in main.shown.values()}
    deleted = {key for table in tables for key in table.shown} - current.keys()
    for row, names in found.reasons.items():
        kept = [name for name in names if wording(name) not in deleted]
        found.reasons[row] = sorted({current.get(wording(name), name) for name in kept})
    marked = [table for table in tables if table.sets_reasons]
    if marked:
        keys = set.intersection(*(set(table.shown) for table in marked))
        found.seen = {wording(current[key]) for key in keys & current.keys()}


def place_of(row: int) -> str:
    """Name a comment without its id."""
    return f"row {row + 1}"


def _each(sources: object) -> list[object]:
    """Return the tables or files. A list of records is one table."""
    if not isinstance(sources, list | tuple):
        return [] if sources is None else [sources]
    cells = [cell for each in sources if isinstance(each, Mapping) for cell in each.values()]
    return [sources] if any(map(pd.api.types.is_scalar, cells)) else list(sources)


class _Table:
    """One source, with None for each cell that no person has set."""

    def __init__(self, source: object, text: str, topic: str) -> None:
        self.name = "the corrections"
        self.listed: pd.DataFrame | None = None
        # By each reason's wording when the sheet was written, what the sheet now calls it.
        self.shown: dict[str, str] = {}
        self.typed: list[str] = []
        self.sets_reasons = False
        self._numbered: dict[str, str] = {}
        self._topic: str | None = None
        if isinstance(source, str | os.PathLike):
            self.name = os.fspath(source)
            self._frame = all_rows(self.name, "comment_id", _LAYOUT)
            self._read_list(reasons_sheet(self.name))
            self._topic = workbook_topic(self.name)
        else:
            self._frame = pd.DataFrame(source)
        self.is_whole = any(_key(name).startswith("suggested_") for name in self._frame)
        self._keep_lines_of(topic)
        ids = self._column("comment_id")
        self._stances = self._column("stance")
        self._new_names = self._column("rename_to")
        self._old_names = self._column("reason")
        can_rename = self._new_names is not None and self._old_names is not None
        self._reasons = self._column("reasons")
        if self._reasons is None and not self.is_whole:
            self._reasons = self._column("themes") or (None if can_rename else self._old_names)
        if not can_rename and (ids is None or (self._stances is None and self._reasons is None)):
            raise ValueError(f"{_LAYOUT} In {self.name} there are {list(self._frame)!s:.500}.")
        self.ids = ids or [""] * len(self._frame)
        typed = zip_longest(self._reasons or (), self._column("earlier_reasons") or ())
        self._has_reasons = any(cell and cell != earlier for cell, earlier in typed)
        self.texts = self._cells(text) if self.is_whole else self._column("text")
        # The page's file has these in place of the texts, which the page may have masked.
        self.lengths = None if self.is_whole else self._column("characters")
        self._suggested_stances = self._column("suggested_stance")
        self._suggested_reasons = self._column("suggested_reasons")
        if self.is_whole or self._column("p_for") is not None:
            self._need(self._stances, self._suggested_stances, "suggested_stance")
            self._need(self._reasons, self._suggested_reasons, "suggested_reasons")

    def _need(self, column: list[str] | None, suggested: list[str] | None, name: str) -> None:
        if column is not None and suggested is None:
            raise ValueError(
                f"Without the column {name!r}, your changes in {self.name} cannot be told from "
                "the model's answers. Put it back, or keep only the rows that you checked and "
                "the columns 'comment_id', 'stance' and 'reasons'."
            )

    def _keep_lines_of(self, topic: str) -> None:
        """Leave out the lines on other questions, since one file serves a whole report."""
        questions = None if self.is_whole else self._column("question")
        if questions:
            self._frame = self._frame[[wording(each) in ("", wording(topic)) for each in questions]]
            if self._frame.empty:
                warn(
                    f"No line in {self.name} has the question {topic!r:.100}, so none is used. "
                    "If they hold for it too, and 'for' has not become 'against', delete the "
                    "column 'question'."
                )

    def check_topic(self, topic: str) -> None:
        """Refuse sides that were set for another topic, since it may be the opposite one."""
        if self._topic is None or wording(self._topic) == wording(topic):
            return
        if any(self.stance(line) in TAKEN_SIDES for line in range(len(self.ids))):
            raise ValueError(
                f"The sides in {self.name} were set for {self._topic!r:.200}, not for "
                f"{topic!r:.200}. If 'for' still means the same, write the new topic over the old "
                "one in that workbook. If the topic is now the opposite, first swap the sides."
            )

    def _read_list(self, sheet: pd.DataFrame | None) -> None:
        if sheet is None or sheet.empty:
            return
        self.listed = read_reasons(sheet)
        names = [name.strip() for name in cells(sheet["reason"])]
        earlier = cells(sheet.get("suggested_reason", names))
        changes = [(old, new) for old, new in zip(earlier, names, strict=True) if new]
        self.shown = {wording(old or new): new for old, new in changes}
        self.typed = [new for old, new in changes if wording(old) != wording(new)]
        if "number" in sheet:
            self._numbered = dict(zip(cells(sheet["number"]), names, strict=True))

    def _column(self, name: str) -> list[str] | None:
        """In a whole result, ours has a number if the comments have a column of its name."""
        pattern = name + "(?:_[0-9]+)?" * self.is_whole
        keys = list(map(_key, self._frame))
        # A column that a person adds, such as a second opinion, follows the one that it repeats.
        start = max((n for n, key in enumerate(keys) if re.fullmatch(_FIRST, key)), default=0)
        places = [n for n, key in enumerate(keys) if re.fullmatch(pattern, key)]
        if not places:
            return None
        place = next((n for n in places if n >= start), places[-1])
        return self._cells(self._frame.columns[place])

    def _cells(self, name: Hashable) -> list[str] | None:
        if name not in self._frame:
            return None
        column = self._frame[name].tolist()
        joined = [" | ".join(cell) if isinstance(cell, list | tuple) else cell for cell in column]
        return [cell.strip() for cell in cells(joined)]

    def stance(self, line: int) -> str | None:
        """Return the stance that a person set in a line."""
        cell = self._stances[line] if self._stances else ""
        if not cell or (self._suggested_stances and cell == self._suggested_stances[line]):
            return None
        # A single "n" could be "no" or "neither".
        stance = _SPELLINGS.get(wording(cell)) or (len(cell) > 1 and closed_answer(cell))
        if not stance or (stance == "empty" and wording(cell) != "empty"):
            raise ValueError(
                f"In {self.name}, the stance of comment {self.ids[line]!r} is {cell!r:.60}. "
                "Write for, against, neither, off-topic or empty."
            )
        return stance

    def reasons(self, line: int) -> list[str] | None:
        """Return the reasons that a person set in a line."""
        if self._reasons is None:
            return None
        cell = self._reasons[line]
        if cell == _NOT_CHECKED:
            return None
        if self._suggested_reasons:
            if cell == self._suggested_reasons[line]:
                return None
        elif not cell and (self._stances is not None or not self._has_reasons):
            return None
        if not _NUMBERS.fullmatch(cell):
            parts = [part.strip() for part in re.split(r"[|\n]", cell)]
            return sorted({part for part in parts if wording(part) not in _NO_REASON})
        numbers = re.findall("[0-9]+", cell)
        if not set(numbers) <= self._numbered.keys():
            raise ValueError(
                f"In {self.name}, the reasons of comment {self.ids[line]!r} are {cell!r}, but no "
                "sheet 'Reasons' there has such a number. Keep the file as .xlsx with that sheet, "
                "or write each reason's words, with | between them."
            )
        return sorted({self._numbered[number].strip() for number in numbers})

    def add_to(self, found: Corrections, rows: Iterable[tuple[int, int]]) -> None:
        """Enter each line for its comment's row."""
        has_reasons = not self.is_whole and self._has_reasons
        for line, row in rows:
            stance = self.stance(line)
            reasons = self.reasons(line)
            self._set(found.stances, row, stance, line)
            self._set(found.reasons, row, reasons, line)
            self.sets_reasons |= reasons is not None
            if stance is None and self._stances is not None and not self.is_whole:
                found.unmarked.add(row)
            if has_reasons and self._reasons and not self._reasons[line]:
                found.without_reasons.add(row)

    def add_renames(self, renames: dict[str, str]) -> None:
        """Enter the lines that name no comment, but a reason and its new name."""
        if self._old_names is None or self._new_names is None:
            return
        for id, old, new in zip(self.ids, self._old_names, self._new_names, strict=True):
            if not new and (id or not old):
                continue
            if id or not old or not wording(new):
                raise ValueError(
                    f"In {self.name}, the line that renames {old!r:.100} to {new!r:.100} needs a "
                    "'reason' and its new name in 'rename_to', and no 'comment_id'."
                )
            if renames.setdefault(old, new) != new:
                raise ValueError(
                    f"{old!r:.100} is renamed to {renames[old]!r:.100}, and in {self.name} to "
                    f"{new!r:.100}. Keep one of them."
                )

    def _set(self, values: dict[int, _Value], row: int, value: _Value | None, line: int) -> None:
        if value is not None and values.setdefault(row, value) != value:
            raise ValueError(
                f"Comment {self.ids[line]!r} is set to {values[row]!r:.100}, and in {self.name} "
                f"to {value!r:.100}. Keep one of them."
            )


def _key(name: object) -> str:
    return io.column_name(str(name)).replace(" ", "_")


def _as_number(id: str) -> str:
    """Return an id as it is once a spreadsheet has taken it for a number: 7 for 007 or 7.0."""
    return re.sub(r"^0*([0-9]+)(?:\.0+)?$", r"\1", id)


def _rows(table: _Table, ids: list[str], texts: list[str]) -> Iterable[tuple[int, int]]:
    """Yield each line of the table with its comment's row. Texts tell apart ids that repeat."""
    rows_of = defaultdict(list)
    by_number = defaultdict(list)
    for row, id in enumerate(ids):
        rows_of[id].append(row)
        by_number[_as_number(id)].append(row)
    for row in range(len(ids)):
        rows_of.setdefault(place_of(row), [row])
    for line, id in enumerate(table.ids):
        is_set = table.stance(line) is not None or table.reasons(line) is not None
        rows = rows_of.get(id) or by_number.get(_as_number(id), [])
        problem = "which is not among the comments. Use the ids that the summary shows."
        if rows and table.texts and table.texts[line]:
            opening = wording(table.texts[line])[:_OPENING]
            rows = [row for row in rows if wording(texts[row])[:_OPENING] == opening]
            problem = (
                "but with another text. If the comments have been sorted or changed, give them a "
                "column of ids. If you changed this text yourself, empty its cell."
            )
        if rows and table.lengths and table.lengths[line]:
            rows = [row for row in rows if str(len(texts[row])) == table.lengths[line]]
            problem = (
                "but its text has another length. If the comments have been sorted or changed, "
                "use them as they were when you marked them. If you changed only this text, "
                "empty its cell in the column 'characters'."
            )
        if len(rows) == 1:
            yield line, rows[0]
        elif is_set and (id or table.stance(line) or table.reasons(line)):
            problem = "which several comments have. Give each its own." if rows else problem
            raise ValueError(f"In {table.name} there is the comment_id {id!r}, {problem}")
