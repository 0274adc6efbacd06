"""Reading Excel workbooks."""

import datetime
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, count, islice, takewhile
from typing import IO, TYPE_CHECKING
from xml.parsers.expat import ExpatError
from zipfile import ZipFile

from skarg.io._shared._reading import open_zip
from skarg.io._tables._options import Row, TableOptions
from skarg.io._tables._sheet_layout import SheetLayout
from skarg.io._tables._table import Record, Table, check_size, table_of_rows

if TYPE_CHECKING:
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

MAX_WORKBOOK_BYTES = 2**30
MAX_ROW_BYTES = 4 * 2**20
MAX_ROWS = 1_048_576
# A workbook spells the characters that XML cannot hold as _x000D_.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")


def table_of_workbook(file: IO[bytes], options: TableOptions, source: str) -> Table:
    """Read the chosen sheet, or else the only visible one with a text column."""
    try:
        # The warnings concern styles and extensions, which are not read.
        with warnings.catch_warnings(action="ignore"), open_zip(file, "it") as archive:
            name, rows, layout = _read_sheet(file, archive, options)
    # openpyxl lets through whatever its XML parser or zipfile raises.
    except Exception as error:
        cause = str(error.__cause__ or error).rstrip(".")
        raise ValueError(f"{source} cannot be read as an .xlsx table: {cause}.") from error
    width = max((len(row.cells) for row in rows), default=0)
    check_size(sum(bool(row.cells) for row in rows), width, source)
    padded = (Row(n, cells and cells + [""] * (width - len(cells))) for n, cells in rows)
    table = table_of_rows(padded, options, f"{source}, sheet {name!r}", "row")
    table.kind = "a workbook"
    table.hidden_names = {n for i, n in enumerate(table.names) if i in layout.hidden_columns}
    records = _filled_down(table.records, list(table.names), table.text, layout)
    first = list(islice(records, 1))
    if first:
        last = next(row.line for row in reversed(rows) if row.cells)
        table.hidden_lines = {line for line in layout.hidden_rows if first[0][0] <= line <= last}
    table.records = chain(first, records)
    _join_continuations(table)
    return table


def continuation(name: str, number: int) -> str:
    """Name the column for a further part of the texts that are too long for the column ``name``."""
    return f"{name} (continued, part {number})"


def _join_continuations(table: Table) -> None:
    """Put together the texts that go on in further columns, and take those columns out."""
    name_of = dict(zip(table.header, table.names, strict=True))
    # For each further column, the column that it continues.
    origins: dict[str, str] = {}
    for heading, name in name_of.items():
        further = (continuation(heading, number) for number in count(2))
        for part in takewhile(name_of.__contains__, further):
            if name_of[part] != table.text:
                origins[name_of[part]] = name

    def joined(records: Iterable[Record]) -> Iterator[Record]:
        for line, row in records:
            for part, name in origins.items():
                row[name] += row[part]
            yield line, {name: cell for name, cell in row.items() if name not in origins}

    if origins:
        kept = [position for position, name in enumerate(table.names) if name not in origins]
        table.header = [table.header[position] for position in kept]
        table.names = [table.names[position] for position in kept]
        table.hidden_names -= origins.keys()
        table.records = joined(table.records)


def _read_sheet(
    file: IO[bytes], archive: ZipFile, options: TableOptions
) -> tuple[str, list[Row], SheetLayout]:
    from openpyxl import load_workbook

    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_WORKBOOK_BYTES:
        raise ValueError(f"it unpacks to {size:,} bytes; the limit is {MAX_WORKBOOK_BYTES:,}")
    # Large parts are gone through first, so that openpyxl never builds a row that is too large.
    layouts = {}
    for member in archive.infolist():
        if member.file_size > MAX_ROW_BYTES:
            with suppress(ExpatError):  # A picture, or damage at which openpyxl stops too.
                layouts[member.filename] = _layout(archive, member.filename)
    book = load_workbook(file, read_only=True, data_only=True)
    name = _choose_sheet(book.worksheets, options)
    part = _sheet_parts(file)[name]
    layout = layouts.get(part) or _layout(archive, part)
    if layout.no_result:
        raise ValueError(
            f"in sheet {name!r}, {layout.no_result} holds a formula with no stored result. Open "
            "it in a spreadsheet program and save it, or store it as text"
        )
    return name, list(_rows(book[name])), layout


def _layout(archive: ZipFile, part: str) -> SheetLayout:
    with archive.open(part) as xml:
        return SheetLayout(xml, MAX_ROW_BYTES)


def _sheet_parts(file: IO[bytes]) -> dict[str, str]:
    """Return the name in the zip archive of each sheet."""
    from openpyxl.reader.excel import ExcelReader

    reader = ExcelReader(file, keep_links=False)
    reader.read_manifest()
    reader.read_workbook()
    return {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}


def _filled_down(
    records: Iterable[Record], names: list[str], text: str, layout: SheetLayout
) -> Iterator[Record]:
    """Give a merged cell's value to each row that it spans. A text is not repeated."""
    spanning: dict[str, tuple[str, int]] = {}
    for line, row in records:
        spanning = {name: each for name, each in spanning.items() if line <= each[1]}
        if any(row.values()):
            row |= {name: value for name, (value, _) in spanning.items()}
        for column, last in layout.merged.get(line, {}).items():
            if column < len(names) and names[column] != text:
                spanning[names[column]] = row[names[column]], last
        yield line, row


def _rows(sheet: "ReadOnlyWorksheet") -> Iterator[Row]:
    # Some programs declare the wrong size, which would cut rows off.
    sheet.reset_dimensions()
    n_cells = 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        n_cells += len(cells) + 1
        check_size(n_cells, 1, "it")
        if line > MAX_ROWS:
            raise ValueError(f"it has more than the limit of {MAX_ROWS:,} rows")
        texts = list(map(_cell_text, cells))
        while texts and not texts[-1].strip():
            texts.pop()
        yield Row(line, texts)


def _cell_text(cell: "ReadOnlyCell") -> str:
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


def _choose_sheet(sheets: list["ReadOnlyWorksheet"], options: TableOptions) -> str:
    names: list[str] = [sheet.title for sheet in sheets]
    if isinstance(options.sheet, int) and 0 <= options.sheet < len(names):
        return names[options.sheet]
    # Excel ignores a name's case, and a command line turns the name 2024 into a number.
    named = [name for name in names if name.lower() == str(options.sheet).lower()]
    if options.sheet is not None and named:
        return named[0]
    if options.sheet is not None or not names:
        raise ValueError(f"it has no sheet {options.sheet!r}; its sheets are {names}")
    tops = {sheet.title: list(options.top(_rows(sheet))) for sheet in sheets}
    visible = [sheet.title for sheet in sheets if sheet.sheet_state == "visible"]
    with_header = [name for name in names if options.find_header(tops[name]) is not None]
    tables = [name for name in with_header if name in visible]
    if len(tables) > 1:
        example = options.spell("sheet", repr(tables[-1]))
        raise ValueError(f"the sheets {tables} all hold tables. Choose one, as in {example}")
    if tables:
        return tables[0]
    if any(tops[name] for name in visible) or (visible and not with_header):
        return max(visible, key=lambda name: len(tops[name]))
    hidden = (with_header or names)[0]
    raise ValueError(
        f"its sheet {hidden!r} is hidden, and no other holds anything. To read it, pass "
        f"{options.spell('sheet', repr(hidden))}"
    )
