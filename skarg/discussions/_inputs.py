"""What the user gives: the comments, the columns that have a role, and a list of reasons."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from skarg import io
from skarg.discussions._summary import REASONS_SHEET, SIDES

_LAYOUT = "A list of reasons has a column 'reason', and may have a column 'stance'."
_USUAL_NAMES = {
    "text": r"texts?|sentences?",
    "id": io.ID_COLUMN,
    "reply_to": r"((in\W?_?)?repl(y|ies)\W?_?to|parent)(\W?_?id)?",
}


def table_frame(table: io.Table) -> pd.DataFrame:
    """Return every row that a table shows, with its names and cells as they are in the file."""
    table = io.visible_part(table)
    rows = [row for _, row in table.records]
    return pd.DataFrame(rows, columns=table.names, dtype=object)


def as_frame(comments: Any, text: str | None) -> tuple[pd.DataFrame, str | None]:
    """Return the comments as a table, and the name of its text column if that is known."""
    if isinstance(comments, str | os.PathLike):
        table = io.whole_table(comments, io.TableOptions(text))
        return table_frame(table), table.text
    if isinstance(comments, pd.DataFrame | dict):
        frame = pd.DataFrame(comments)
        if frame.columns.has_duplicates:
            raise ValueError(f"Columns need different names; got {list(frame.columns)!s:.500}.")
        return frame, text
    texts = [getattr(each, "text", each) for each in comments]
    if odd := [each for each in texts if isinstance(each, dict | list | tuple | bytes)]:
        raise TypeError(f"comments must be a DataFrame, a file or strings; got {odd[0]!r:.60}.")
    return pd.DataFrame({"text": texts}, dtype=object), "text"


def find_columns(
    frame: pd.DataFrame, text: Any, by: Any, id: Any, reply_to: Any, on_command_line: bool = False
) -> tuple[Any, tuple[Any, ...], Any, Any]:
    """Return the columns as the table spells them; those not given go by their usual names."""

    def option(role: str) -> str:
        return f"--{role.replace('_', '-')}" if on_command_line else f"{role}="

    def find(role: str, wanted: Any) -> Any:
        if wanted is not None and wanted in frame.columns:
            return wanted
        pattern = _USUAL_NAMES[role] if wanted is None else re.escape(io.column_name(str(wanted)))
        found = [name for name in frame if re.fullmatch(pattern, io.column_name(str(name)))]
        if not found and (wanted is not None or role == "text"):
            raise ValueError(
                f"The comments have no column named {role if wanted is None else wanted!r}, only "
                f"{list(frame)!s:.1000}. Pass {option(role)} with one of these."
            )
        return min(found, key=lambda name: len(str(name)), default=None)

    text, id = find("text", text), find("id", id)
    if reply_to is not None and id is None:
        raise ValueError(f"Replies need the comments' ids. Pass {option('id')} with their column.")
    by = [by] if isinstance(by, str | int) else by
    groups = tuple(dict.fromkeys(find("by", name) for name in (() if by is None else by)))
    return text, groups, id, None if id is None else find("reply_to", reply_to)


def cells(column: Iterable[Any]) -> list[str]:
    """Return cells as text. A missing one is blank, and 7.0 is 7, as pandas reads ids with gaps."""
    return [
        str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
        for cell in pd.Series(column, dtype=object).to_numpy(na_value="")
    ]


def read_reasons(reasons: Any) -> dict[str, str]:
    """Return each of the user's reasons with its stance, which may be blank."""
    source = "reasons"
    if isinstance(reasons, str | os.PathLike):
        source = os.fspath(reasons)
        try:
            reasons = table_frame(io.whole_table(source, io.TableOptions("reason")))
        except ValueError as error:
            # In a summary's workbook, the user's own comments may have a column "reason" too.
            try:
                table = io.whole_table(source, io.TableOptions("reason", sheet=REASONS_SHEET))
            except ValueError:
                problem = str(error).partition(" Pass ")[0]
                raise ValueError(f"{problem} {_LAYOUT}") from None
            reasons = table_frame(table)
    if isinstance(reasons, Mapping):
        reasons = pd.DataFrame(reasons.items(), columns=["reason", "stance"])
    is_table = isinstance(reasons, pd.DataFrame)
    frame = reasons if is_table else pd.DataFrame({"reason": list(reasons)})
    columns = {io.column_name(str(name)): cells(frame[name]) for name in frame}
    if "reason" not in columns:
        raise ValueError(_LAYOUT)
    listed: dict[str, str] = {}
    for reason, stance in zip(
        columns["reason"], columns.get("stance", [""] * len(frame)), strict=True
    ):
        if (side := io.label_key(stance)) not in (*SIDES, ""):
            raise ValueError(
                f"In {source}, the stance of {reason!r:.60} is {stance!r}. "
                "Write for, against or neither, or leave it empty."
            )
        if reason.strip() and listed.setdefault(reason.strip(), side) != side:
            raise ValueError(f"In {source}, {reason!r:.60} has two stances. Reword one of them.")
    if not listed:
        raise ValueError(f"{source} lists no reason.")
    return listed
