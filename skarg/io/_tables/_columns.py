"""From a table's records to a DataFrame: its rows, its names and the types of its columns."""

import math
import re
from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING

from skarg._utils.warning import warn
from skarg.io._tables._label_cells import read_labels
from skarg.io._tables._numbers import (
    LOCAL_NUMBER,
    NUMBER,
    WHOLE,
    decimal_marks,
    is_ambiguous,
    label_numbers,
    to_numbers,
)
from skarg.io._tables._options import TableOptions, column_name
from skarg.io._tables._table import Table, check_size, clean_cell

if TYPE_CHECKING:
    import pandas as pd

Values = Sequence[str | float | None]
_IDENTIFIER = re.compile(r"(?:.*[ _-])?(?:id|document|doc|group|hash)")
_CODE = re.compile(r"[0-9]+(?:\.[1-9][0-9]*)?")
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)
_SPREADSHEET_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!", "#N/A"}


def to_frame(
    table: Table,
    options: TableOptions,
    skip_empty: bool | None,
    merge_labels: bool,
    hidden: bool = True,
) -> "pd.DataFrame":
    """Return ``table`` with ``text`` and ``label`` first. ``skip_empty=None`` skips and warns."""
    import pandas as pd

    text = table.names.index(table.text)
    label = options.find_column("label", table.header, table.source)
    if label == text and options.label is not None:
        raise ValueError(f"{table.source}: the text and the label are the same column.")
    names = {text: "text"} if label in (None, text) else {text: "text", label: "label"}
    if not hidden and (table.hidden_lines or table.hidden_names):
        names = _blank_hidden(table, options, names)
    lines, rows = _rows_with_text(table, skip_empty)
    cells_at = {
        position: [row.get(table.names[position], "") for row in rows]
        for position in dict.fromkeys([*names, *range(len(table.names))])
    }
    others = (cells for position, cells in cells_at.items() if position not in names)
    shown_marks = set(map(_shown_mark, others)) - {""}
    if not table.sep:
        # A stored number has a point in any language, so only commas show how text was typed.
        shown_marks.discard(".")
    columns = {}
    for position, cells in cells_at.items():
        name = names.get(position)
        values: Values = cells
        if name == "text":
            _without_errors(
                cells, lines, table, "the text is the spreadsheet error {}, and was kept."
            )
        elif name == "label":
            problem = "the label is the spreadsheet error {}, and was read as missing."
            cells = _without_errors(cells, lines, table, problem)
            values = read_labels(cells, lines, table, options, merge_labels)
        elif table.header[position] or any(cells):
            name = column_name(table.header[position]) or f"column_{position}"
            while name in columns or name in ("text", "label"):
                name = f"{name}_{position}"
            values = _values(cells, name, lines, table, shown_marks)
        else:
            continue
        columns[name] = pd.Series(values, dtype=_dtype(values))
    return pd.DataFrame(columns)


def _without_errors(cells: list[str], lines: list[int], table: Table, problem: str) -> list[str]:
    """Warn of cells such as #N/A, and return the column with these left empty."""
    broken = {n: cell for n, cell in zip(lines, cells, strict=True) if cell in _SPREADSHEET_ERRORS}
    table.warn(list(broken), problem.format(next(iter(broken.values()), "")))
    return ["" if cell in _SPREADSHEET_ERRORS else cell for cell in cells]


def _dtype(values: Values) -> str | type | None:
    kinds = set(map(type, values))
    if kinds == {int, type(None)}:
        return "Int64"
    return None if kinds - {type(None)} else object


def _blank_hidden(table: Table, options: TableOptions, roles: dict[int, str]) -> dict[int, str]:
    """Blank what is hidden, but for columns that were asked for. Return the ``roles`` that stay."""
    asked = [position for position, role in roles.items() if getattr(options, role) is not None]
    columns = table.hidden_names - {table.names[position] for position in asked}
    remedy = options.spell("hidden", True)
    if table.text in columns:
        raise ValueError(
            f"{table.source}: the text column is hidden. To read it, pass "
            f"{options.spell('text', repr(table.text))} or {remedy}."
        )
    if columns:
        listed = [name for name in table.names if name in columns]
        warn(f"{table.source}: left out the hidden columns {listed!s:.1000}. {remedy} reads them.")
    table.records = table.shown(columns, f"{remedy} reads such rows.")
    for name in columns:
        table.header[table.names.index(name)] = ""
    return {at: role for at, role in roles.items() if table.names[at] not in columns}


def _rows_with_text(
    table: Table, skip_empty: bool | None
) -> tuple[list[int], list[dict[str, str]]]:
    """Return the places and cells of the rows to keep."""
    lines: list[int] = []
    rows: list[dict[str, str]] = []
    empty: list[int] = []
    for line, record in table.records:
        row = {name: clean_cell(cell) for name, cell in record.items()}
        if table.kind == "JSON" and re.search("[\ud800-\udfff]", "".join([*row, *row.values()])):
            raise ValueError(
                f"{table.place([line])} holds half of a surrogate pair, as when an emoji is cut."
            )
        if not any(row.values()):
            row = {}
        elif not row.get(table.text):
            empty.append(line)
            continue
        lines.append(line)
        rows.append(row)
        check_size(len(rows), len(table.names), table.source)
    if empty and skip_empty is not None and not skip_empty:
        raise ValueError(
            f"{table.place(empty)}: the text is empty, though other cells are not. Fill it in, or "
            "pass skip_empty=True to leave out such rows (totals, units or notes, for instance)."
        )
    if not any(rows):
        raise ValueError(f"{table.source} has a header but no row with any text.")
    if skip_empty is None:
        table.warn(empty, "the text is empty. Such rows are left out.")
    # With one column, a blank row is an empty answer and no mere gap.
    if skip_empty is None or skip_empty or _has_other_columns(table, rows):
        lines = list(compress(lines, rows))
        rows = list(filter(None, rows))
    if _ends_in_totals(table, lines, rows):
        return lines[:-1], rows[:-1]
    return lines, rows


def _ends_in_totals(table: Table, lines: list[int], rows: list[dict[str, str]]) -> bool:
    """Tell, with a warning, whether the last row is called a total and adds up those above."""
    others = [name for name, cell in rows[-1].items() if cell and name != table.text]
    if not rows[1:] or not _TOTAL.fullmatch(rows[-1].get(table.text, "")):
        return False
    if to_numbers([rows[-1][name] for name in others]) is None:
        return False
    for name in others:
        *parts, total = to_numbers([row.get(name, "") for row in rows]) or [None]
        adds_up = total and len(parts) > 1 and math.isclose(total, sum(filter(None, parts)))
        # The ids 1, 2 and 3 add up by chance.
        if adds_up and [*parts, total] != [1, 2, 3]:
            table.warn(lines[-1:], "this row holds the totals of those above, and was left out.")
            return True
    table.warn(lines[-1:], "this looks like a row of totals, but was read as data.")
    return False


def _has_other_columns(table: Table, rows: list[dict[str, str]]) -> bool:
    return any(
        heading or any(row.get(name) for row in rows)
        for name, heading in zip(table.names, table.header, strict=True)
        if name != table.text
    )


def _shown_mark(cells: list[str]) -> str:
    """Return the decimal mark that a column of numbers has beyond doubt, if any."""
    marks = decimal_marks(cells)
    return marks[0] if len(marks) == 1 and any(marks[0] in cell for cell in cells) else ""


def _values(
    cells: list[str], name: str, lines: list[int], table: Table, shown_marks: set[str]
) -> Values:
    """Return a column as numbers or as text. ``shown_marks`` are the table's decimal marks."""
    as_text = [cell or None for cell in cells]
    # As numbers, the documents 1.1 and 1.10 would become one.
    if _IDENTIFIER.fullmatch(name):
        is_whole = all(WHOLE.fullmatch(cell) for cell in cells if cell)
        return (is_whole and label_numbers(cells, merge=False)) or as_text
    # The separator suggests a decimal mark, which counts only if some column bears it out.
    usual = "," if table.sep == ";" else "."
    is_settled = usual in shown_marks and (usual == "," or len(shown_marks) == 1)
    numbers = to_numbers(cells, usual if is_settled else "")
    is_doubtful = not is_settled and "," in (usual, *shown_marks)
    if numbers is not None and is_doubtful and is_ambiguous(cells):
        marked = {n: cell for n, cell in zip(lines, cells, strict=True) if "." in cell}
        table.warn(
            list(marked),
            f"the point in {marked[min(marked)]!r} may mark decimals or thousands, so {name!r} was "
            "read as text.",
        )
        return as_text
    if numbers is not None:
        return as_text if _joins_codes(cells, name, lines, table) else numbers
    odd = {n: c for n, c in zip(lines, cells, strict=True) if c and not NUMBER.fullmatch(c)}
    if all(cell.isascii() and cell.isdigit() for cell in odd.values()):
        return as_text
    local = sum(any(form.fullmatch(c) for form in LOCAL_NUMBER.values()) for c in odd.values())
    if 2 * (len(odd) - local) < sum(map(bool, cells)):
        example = next(iter(odd.values()))[:40]
        table.warn(list(odd), f"{example!r} is not a plain number, so {name!r} was read as text.")
    return as_text


def _joins_codes(cells: list[str], name: str, lines: list[int], table: Table) -> bool:
    """Tell, with a warning, whether a column of codes such as 1.1 also has 1.10."""
    spellings = set(cells)
    if not all(_CODE.fullmatch(cell) for cell in spellings if cell):
        return False
    for line, cell in zip(lines, cells, strict=True):
        if "." in cell and cell.endswith("0") and cell[:-1] in spellings:
            table.warn([line], f"{cell} and {cell[:-1]} may differ, so {name!r} was read as text.")
            return True
    return False
