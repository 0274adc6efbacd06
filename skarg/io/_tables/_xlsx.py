"""Excel workbooks."""

import datetime
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from typing import IO, Any

from skarg.io._shared._zip import open_zip
from skarg.io._tables._options import Row, TableOptions
from skarg.io._tables._table import MAX_COLUMNS, Record, Table, check_size, table_of_rows

MAX_WORKBOOK_BYTES, MAX_ROW_BYTES = 2**30, 4 * 2**20
_MAX_ROWS, _MAX_CELL_LENGTH = 1_048_576, 32_767
_ROWS_MEASURED, _WIDEST_COLUMN = 100, 80
# A workbook spells the characters that XML cannot hold as _x000D_.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# The tags of a row or of a shared string, with the slashes that would close it.
_ROW_TAG = re.compile(rb"<(/?)(?:\w+:)?(?:row|si)\b[^<>]*?(/?)>")
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell\s+ref=.([A-Z]{1,3})([0-9]+):[A-Z]+([0-9]+)")
# For each row, the columns in which a merged cell starts there, and the rows in which they end.
_Merged = dict[int, dict[int, int]]


def table_of_workbook(file: IO[bytes], options: TableOptions, source: str) -> Table:
    """Read the chosen sheet, or else the only one with a text column."""
    try:
        _check_sizes(file)
        # The warnings concern styles and extensions, which are not read.
        with warnings.catch_warnings(action="ignore"):
            name, rows, merged = _read_sheet(file, options)
    # openpyxl lets through whatever its XML parser or zipfile raises.
    except Exception as error:
        cause = str(error.__cause__ or error).rstrip(".")
        raise ValueError(f"{source} cannot be read as an .xlsx table: {cause}.") from error
    width = max((len(row.cells) for row in rows), default=0)
    check_size(sum(bool(row.cells) for row in rows), width, source)
    padded = (Row(n, cells and cells + [""] * (width - len(cells))) for n, cells in rows)
    table = table_of_rows(padded, options, f"{source}, sheet {name!r}", "row")
    table.kind, table.records = "a workbook", _filled_down(table.records, table, merged)
    return table


def format_xlsx(sheets: Mapping[str, tuple[Sequence[str], Sequence[Sequence[object]]]]) -> bytes:
    """Return a workbook of these names and rows, in which every string is stored as text."""
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    tables = {}
    for title, (names, rows) in sheets.items():
        if len(rows) >= _MAX_ROWS or len(names) > MAX_COLUMNS:
            raise ValueError(
                f"A sheet holds {_MAX_ROWS - 1:,} rows of {MAX_COLUMNS:,} columns, but the table "
                f"has {len(rows):,} of {len(names):,}. Write .csv or .jsonl instead."
            )
        tables[title] = [
            [_escaped(value, line, name) for name, value in zip(names, row, strict=True)]
            for line, row in enumerate([names, *rows], 1)
        ]
    book = Workbook(write_only=True)
    for title, table in tables.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for number, column in enumerate(zip(*table[:_ROWS_MEASURED], strict=True), 1):
            width = min(max(len(str(value)) for value in column) + 2, _WIDEST_COLUMN)
            sheet.column_dimensions[get_column_letter(number)].width = width
        for row in table:
            sheet.append([_kept_as_text(value, sheet) for value in row])
    buffer = BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def _kept_as_text(value: object, sheet: Any) -> object:
    """Mark a string that would pass for a formula or an error, now or once it is edited."""
    if not isinstance(value, str) or not value.lstrip().startswith(("=", "+", "-", "@", "#")):
        return value
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, value)
    cell.data_type, cell.quotePrefix = "s", True
    return cell


def for_sheet(cell: Any) -> Any:
    """Return a string as a number if that prints the same, so that 007 stays text."""
    if isinstance(cell, str) and re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", cell):
        number = float(cell) if "." in cell else int(cell)
        return number if str(number) == cell else cell
    if isinstance(cell, str):
        return cell.encode("utf-8", "backslashreplace").decode() or None
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def _escaped(value: object, line: int, name: str) -> object:
    if isinstance(value, int) and abs(value) >= 10**15:
        # Excel keeps 15 digits of a number.
        return str(value)
    if not isinstance(value, str):
        return value
    if half := re.search("[\ud800-\udfff]", value):
        raise ValueError(
            f"Row {line}, column {name!r} holds {half[0]!r}, half of a surrogate pair, as when an "
            "emoji is cut in two. A workbook cannot hold it; remove it, or write .jsonl."
        )
    value = _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
    if len(value) > _MAX_CELL_LENGTH:
        raise ValueError(
            f"Row {line}, column {name!r} has {len(value):,} characters, but a cell holds "
            f"{_MAX_CELL_LENGTH:,}. Write .csv or .jsonl instead."
        )
    return value


def _check_sizes(file: IO[bytes]) -> None:
    """Refuse what is too large before openpyxl sees it, which builds each row whole."""
    with open_zip(file, "it") as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > MAX_WORKBOOK_BYTES:
            raise ValueError(f"it unpacks to {size:,} bytes; the limit is {MAX_WORKBOOK_BYTES:,}")
        for member in (each for each in archive.infolist() if each.file_size > MAX_ROW_BYTES):
            with archive.open(member) as part:
                in_row, size, before = False, 0, b""
                while block := part.read(MAX_ROW_BYTES // 16):
                    if tags := _ROW_TAG.findall(before + block):
                        in_row, size = not any(tags[-1]), 0
                    elif in_row and (size := size + len(block)) > MAX_ROW_BYTES:
                        raise ValueError(
                            f"one row unpacks to more than the limit of {MAX_ROW_BYTES:,} bytes"
                        )
                    before = block[-1000:]


def _read_sheet(file: IO[bytes], options: TableOptions) -> tuple[str, list[Row], _Merged]:
    from openpyxl import load_workbook

    book = load_workbook(file, read_only=True, data_only=True)
    name, valueless = _choose_sheet(book.worksheets, options), set[str]()
    rows = list(_rows(book[name], valueless))
    if valueless:
        # Only the workbook's other view tells which cells are formulas.
        sheet = load_workbook(file, read_only=True)[name]
        sheet.reset_dimensions()
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            if cell.coordinate in valueless:
                raise ValueError(
                    f"in sheet {name!r}, cell {cell.coordinate} holds a formula with no stored "
                    "result. Open it in a spreadsheet program and save it, or store it as text"
                )
    return name, rows, _merged_cells(book[name])


def _merged_cells(sheet: Any) -> _Merged:
    """Find them in the XML, since openpyxl tells of them only if it holds every cell in memory."""
    from openpyxl.utils import column_index_from_string

    merged: _Merged = defaultdict(dict)
    with sheet._get_source() as part:
        before = b""
        while block := part.read(MAX_ROW_BYTES):
            for column, first, last in _MERGED.findall(before + block):
                merged[int(first)][column_index_from_string(column.decode()) - 1] = int(last)
            before = block[-1000:]
    return merged


def _filled_down(records: Iterable[Record], table: Table, merged: _Merged) -> Iterator[Record]:
    """Give a merged cell's value to each row that it spans. A text is not repeated."""
    spanning: dict[str, tuple[str, int]] = {}
    for line, row in records:
        spanning = {name: each for name, each in spanning.items() if line <= each[1]}
        if any(row.values()):
            row |= {name: value for name, (value, _) in spanning.items()}
        for column, last in merged.get(line, {}).items():
            if column < len(table.names) and (name := table.names[column]) != table.text:
                spanning[name] = row[name], last
        yield line, row


def _rows(sheet: Any, valueless: set[str]) -> Iterator[Row]:
    # Some programs declare the wrong size, which would cut rows off.
    sheet.reset_dimensions()
    n_cells = 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        check_size(n_cells := n_cells + len(cells) + 1, 1, "it")
        if line > _MAX_ROWS:
            raise ValueError(f"it has more than the limit of {_MAX_ROWS:,} rows")
        empty = (cell for cell in cells if cell.value is None and cell.data_type == "n")
        valueless.update(cell.coordinate for cell in empty if hasattr(cell, "coordinate"))
        texts = list(map(_cell_text, cells))
        while texts and not texts[-1].strip():
            texts.pop()
        yield Row(line, texts)


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    # The format 000 shows 7 as 007.
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return str(value)


def _choose_sheet(sheets: list[Any], options: TableOptions) -> str:
    names: list[str] = [sheet.title for sheet in sheets]
    if isinstance(options.sheet, int) and 0 <= options.sheet < len(names):
        return names[options.sheet]
    # Excel ignores a name's case, and a command line turns the name 2024 into a number.
    named = [name for name in names if name.lower() == str(options.sheet).lower()]
    if options.sheet is not None and named:
        return named[0]
    if options.sheet is not None or not names:
        raise ValueError(f"it has no sheet {options.sheet!r}; its sheets are {names}")
    tops = {sheet.title: list(options.top(_rows(sheet, set()))) for sheet in sheets}
    tables = [name for name in names if options.find_header(tops[name]) is not None]
    if len(tables) > 1:
        example = options.spell("sheet", repr(tables[-1]))
        raise ValueError(f"the sheets {tables} all hold tables. Choose one, as in {example}")
    return tables[0] if tables else max(names, key=lambda name: len(tops[name]))
