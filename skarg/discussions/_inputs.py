"""What the user gives: the comments, the columns that have a role, and a list of reasons."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import pandas as pd

from skarg import io
from skarg.discussions._answers import closed_answer
from skarg.discussions._stances import SIDES

COMMENTS_SHEET = "Comments"
REASONS_SHEET = "Reasons"
COUNTS_SHEET = "Counts"
HINTS_SHEET = "How to mark"
_LAYOUT = "A list of reasons has a column 'reason' or 'theme', and may have a column 'stance'."
_OF_A_REASON = {
    "reason": ("reason", "theme", "code"),
    "stance": ("stance",),
    "description": ("description", "definition"),
    "examples": ("examples", "example"),
    "theme_of": ("theme_of", "parent"),
}
_USUAL_NAMES = {
    "text": r"texts?|sentences?",
    "id": io.ID_COLUMN,
    "reply_to": r"((in\W?_?)?repl(y|ies)\W?_?to|parent)(\W?_?id)?",
}


@dataclass(frozen=True)
class Columns:
    """The name of the column that has each role, or None."""

    text: Hashable
    by: tuple[Hashable, ...]
    id: Hashable
    reply_to: Hashable
    stance: Hashable


def table_frame(table: io.Table) -> pd.DataFrame:
    """Return every row that a table shows, with its names and cells as they are in the file."""
    return _frame(io.visible_part(table))


def _frame(table: io.Table) -> pd.DataFrame:
    return pd.DataFrame([row for _, row in table.records], columns=table.names, dtype=object)


def all_rows(path: str, column: str, layout: str) -> pd.DataFrame:
    """Read the table that has ``column``, with the rows that a filter hides as well."""
    try:
        return _frame(io.whole_table(path, io.TableOptions(column, sheet=COMMENTS_SHEET)))
    except ValueError:
        return _frame(_table_with(path, column, layout))


def _table_with(path: str, column: str, layout: str) -> io.Table:
    try:
        return io.whole_table(path, io.TableOptions(column))
    except ValueError as error:
        raise ValueError(f"{str(error).partition(' Pass ')[0]} {layout}") from None


def reasons_sheet(path: str) -> pd.DataFrame | None:
    """Return the sheet of reasons, if the file is a workbook that has one."""
    try:
        return table_frame(io.whole_table(path, io.TableOptions("reason", sheet=REASONS_SHEET)))
    except ValueError:
        return None


def workbook_topic(path: str) -> str | None:
    """Return the topic or question that one of our workbooks was written for."""
    for sheet, column in ((COUNTS_SHEET, "topic"), (HINTS_SHEET, HINTS_SHEET)):
        with suppress(ValueError):
            table = io.whole_table(path, io.TableOptions(column, sheet=sheet))
            return next(iter(cells(table_frame(table)[table.text])), None)
    return None


def as_frame(
    comments: pd.DataFrame | Iterable[object] | str | os.PathLike[str], text: Hashable
) -> tuple[pd.DataFrame, Hashable]:
    """Return the comments as a table, and the name of its text column if that is known."""
    if isinstance(comments, str | os.PathLike):
        column = text if text is None or isinstance(text, int) else str(text)
        table = io.whole_table(comments, io.TableOptions(column))
        return table_frame(table), table.text
    if isinstance(comments, pd.DataFrame | dict):
        frame = pd.DataFrame(comments)
        if frame.columns.has_duplicates:
            raise ValueError(f"Columns need different names; got {list(frame.columns)!s:.500}.")
        return frame, text
    texts = [getattr(each, "text", each) for each in comments]
    odd = [each for each in texts if isinstance(each, dict | list | tuple | bytes)]
    if odd:
        raise TypeError(f"comments must be a DataFrame, a file or strings; got {odd[0]!r:.60}.")
    return pd.DataFrame({"text": texts}, dtype=object), "text"


def find_columns(
    frame: pd.DataFrame,
    text: Hashable,
    by: Hashable | Sequence[Hashable],
    id: Hashable,
    reply_to: Hashable,
    stance: Hashable = None,
    on_command_line: bool = False,
) -> Columns:
    """Return the columns as the table spells them; those not given go by their usual names."""
    find = partial(find_column, frame, on_command_line=on_command_line)
    text = find("text", text)
    id = find("id", id)
    if reply_to is not None and id is None:
        option = _option("id", on_command_line)
        raise ValueError(f"Replies need the comments' ids. Pass {option} with their column.")
    groups = by if isinstance(by, Iterable) and not isinstance(by, str) else [by]
    return Columns(
        text=text,
        by=tuple(dict.fromkeys(find("by", name) for name in groups if name is not None)),
        id=id,
        reply_to=None if id is None else find("reply_to", reply_to),
        stance=None if stance is None else find("stance", stance),
    )


def find_column(
    frame: pd.DataFrame, role: str, wanted: Hashable, on_command_line: bool
) -> Hashable:
    """Return the column of that name or position, or with None the one that has a usual name."""
    if wanted is not None and wanted in frame.columns:
        return wanted
    pattern = _USUAL_NAMES[role] if wanted is None else re.escape(io.column_name(str(wanted)))
    found = [name for name in frame if re.fullmatch(pattern, io.column_name(str(name)))]
    if not found and str(wanted).isdecimal() and int(str(wanted)) < frame.shape[1]:
        return frame.columns[int(str(wanted))]
    if not found and (wanted is not None or role == "text"):
        raise ValueError(
            f"The comments have no column named {role if wanted is None else wanted!r}, only "
            f"{list(frame)!s:.1000}. Pass {_option(role, on_command_line)} with one of these, or "
            "with its position from 0."
        )
    return min(found, key=lambda name: len(str(name)), default=None)


def _option(role: str, on_command_line: bool) -> str:
    return f"--{role.replace('_', '-')}" if on_command_line else f"{role}="


def read_answers(column: pd.Series, meanings: Mapping[str, str] | None) -> dict[int, str]:
    """Return the stance of each row that answers the closed question."""
    meanings = meanings or {}
    given = {}
    for answer, stance in zip(cells(list(meanings)), meanings.values(), strict=True):
        side = str(stance).strip().lower()
        given[io.column_name(answer)] = side
        if side not in (*SIDES, "empty"):
            raise ValueError(
                f"The answer {answer!r} is to mean {stance!r}. Write for, against or neither, or "
                "empty to have the comment read instead."
            )
    answers = [answer.strip() for answer in cells(column)]
    stances = {each: given.get(io.column_name(each)) or closed_answer(each) for each in {*answers}}
    unclear = sorted(answer for answer, stance in stances.items() if stance is None)
    if unclear:
        raise ValueError(
            f"In the column {column.name!r}, these answers are no plain yes or no: "
            f"{unclear!s:.500}. Say whether each is for, against or neither, as in "
            f'--answer "{unclear[0]:.60}=SIDE", or in Python answers={{"{unclear[0]:.60}": SIDE}}.'
        )
    return {row: str(stances[each]) for row, each in enumerate(answers) if stances[each] in SIDES}


def sides_of(counts: pd.Series, meanings: Mapping[str, str] | None) -> dict[str, str]:
    """Return the stance of each of the counted answers that gives one."""
    answers = counts.index.to_series()
    return {answers.iloc[n]: side for n, side in read_answers(answers, meanings).items()}


def cells(column: Iterable[object]) -> list[str]:
    """Return cells as text. A missing one is blank, and 7.0 is 7, as pandas reads ids with gaps."""
    return [
        str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
        for cell in pd.Series(column, dtype=object).to_numpy(na_value="")
    ]


def read_reasons(reasons: object) -> pd.DataFrame:
    """Return the user's reasons or themes, with a column for all that may be said of them."""
    source = "reasons"
    if isinstance(reasons, str | os.PathLike):
        source = os.fspath(reasons)
        reasons = _reasons_file(source)
    if isinstance(reasons, Mapping):
        reasons = pd.DataFrame(reasons.items(), columns=["reason", "stance"])
    frame: pd.DataFrame = reasons
    if not isinstance(reasons, pd.DataFrame):
        frame = pd.DataFrame({"reason": pd.Series(reasons, dtype=object)})
    columns = {io.column_name(str(name)): cells(frame[name]) for name in frame}
    table = pd.DataFrame(index=range(len(frame)), dtype=object)
    for role, names in _OF_A_REASON.items():
        name = next((each for each in names if each in columns), None)
        if name is None and role == "reason":
            raise ValueError(_LAYOUT)
        table[role] = [cell.strip() for cell in columns.get(name or "", [""] * len(frame))]
    table = table[table["reason"] != ""]
    for reason, stance in zip(table["reason"], table["stance"], strict=True):
        if io.label_key(stance) not in (*SIDES, ""):
            raise ValueError(
                f"In {source}, the stance of {reason!r:.60} is {stance!r}. "
                "Write for, against or neither, or leave it empty."
            )
    table = table.assign(stance=table["stance"].map(io.label_key))
    table = table.drop_duplicates(["reason", "stance"], ignore_index=True)
    repeated = table["reason"][table["reason"].duplicated()].tolist()
    if repeated:
        raise ValueError(f"In {source}, {repeated[0]!r:.60} has two stances. Reword one of them.")
    if table.empty:
        raise ValueError(f"{source} lists no reason.")
    return table


def _reasons_file(path: str) -> pd.DataFrame:
    # In a summary's workbook, the user's own comments may have a column "reason" too.
    sheet = reasons_sheet(path)
    if sheet is not None:
        return sheet
    for name in _OF_A_REASON["reason"][1:]:
        with suppress(ValueError):
            return table_frame(io.whole_table(path, io.TableOptions(name)))
    return table_frame(_table_with(path, "reason", _LAYOUT))


def count_answers(column: pd.Series) -> pd.Series:
    """Count the answers to a closed question, the commonest first, whatever their case."""
    answers = pd.Series(sorted(" ".join(cell.split()) for cell in cells(column)), dtype=object)
    groups = answers[answers != ""].groupby(answers.str.casefold())
    counts = pd.Series(groups.size().to_numpy(), groups.first().to_numpy(), name=str(column.name))
    return counts.sort_values(ascending=False, kind="stable")
