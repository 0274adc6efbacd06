"""A table as a stream of records, with its names, cells and blank rows as they are in the file."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, islice, tee

from skarg._utils.warning import warn
from skarg.io._shared._json import Json, json_values
from skarg.io._shared._text import lines_of
from skarg.io._tables._header import read_header
from skarg.io._tables._options import Row, TableOptions, column_name

MAX_CELLS = 50_000_000
MAX_COLUMNS = 16_384
ID_COLUMN = r"(comment|post|message|response|respondent)?\W?_?id"
Record = tuple[int, Json]
_SPACES = str.maketrans("\xa0\u202f", "  ")


@dataclass
class Table:
    """``records`` give each row's place, counted in ``unit``, and its cells under ``names``.

    ``text`` is the name of the text column. ``header`` is what the file has for each of the
    names, which may be empty or repeated there. ``skipped`` gathers titles and repeated headers.
    ``hidden_lines`` and ``hidden_names`` are the places and names of what a workbook does not
    show. They are complete from the start, and ``records`` hold those rows and cells too.
    ``aliases`` lead from the other wordings of a header of two rows, as ``column_name`` gives
    them, to the names. ``sep`` is the separator of delimited text.
    """

    source: str
    unit: str
    names: list[str]
    text: str = "text"
    records: Iterable[Record] = ()
    header: list[str] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)
    kind: str = "delimited text"
    hidden_lines: set[int] = field(default_factory=set)
    hidden_names: set[str] = field(default_factory=set)
    aliases: dict[str, str] = field(default_factory=dict)
    sep: str = ""

    def place(self, lines: Sequence[int]) -> str:
        """Name some of its lines, to open a message."""
        listed = ", ".join(map(str, lines[:5]))
        more = f" and {len(lines) - 5} more" if len(lines) > 5 else ""
        return f"{self.source}, {self.unit}{'s' if len(lines) > 1 else ''} {listed}{more}"

    def warn(self, lines: Sequence[int], problem: str) -> None:
        """Tell the user about ``lines``, if there are any."""
        if lines:
            warn(f"{self.place(lines)}: {problem}")

    @property
    def id_column(self) -> str | None:
        """The column that identifies the rows, if one has a usual name."""
        found = [name for name in self.names if re.fullmatch(ID_COLUMN, column_name(name))]
        return min((name for name in found if name != self.text), key=len, default=None)

    def main_name(self, wanted: str) -> str:
        """Return what a column is called, where ``wanted`` is from the other row of its header."""
        return self.aliases.get(column_name(wanted), wanted)

    def shown(self, columns: Collection[str], remedy: str) -> Iterator[Record]:
        """Warn of the hidden rows, and return the others without ``columns``."""
        self.warn(sorted(self.hidden_lines), f"hidden or filtered out, and so left out. {remedy}")
        return (
            (line, {name: cell for name, cell in row.items() if name not in columns})
            for line, row in self.records
            if line not in self.hidden_lines
        )


def visible_part(table: Table, needed: Iterable[str | None] = ()) -> Table:
    """Return ``table`` without what its workbook hides, unless a ``needed`` column is hidden."""
    if not table.hidden_lines and not table.hidden_names:
        return table
    wanted = {column_name(table.main_name(name)) for name in (table.text, *needed) if name}
    for name in sorted(table.hidden_names):
        if column_name(name) in wanted:
            raise ValueError(
                f"The column {name!r} is hidden in {table.source}, so it is kept from the result. "
                "Unhide it in the workbook to use it."
            )
    records = table.shown(table.hidden_names, "Unhide rows in the workbook to include them.")
    names = [name for name in table.names if name not in table.hidden_names]
    return replace(
        table, names=names, header=names, records=records, hidden_lines=set(), hidden_names=set()
    )


def clean_cell(cell: object) -> str:
    """Return a cell as text: trimmed, in NFC, with plain spaces and line feeds."""
    if not isinstance(cell, str):
        return "" if cell is None or cell != cell else json.dumps(cell, ensure_ascii=False)
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).translate(_SPACES).strip("\ufeff\u200b")
    return cell.replace("\r\n", "\n").replace("\r", "\n").strip().strip("\0").strip()


def check_size(n_rows: int, n_columns: int, source: str) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"{source} has more than the limit of {MAX_COLUMNS:,} columns.")
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(f"{source} has more than the limit of {MAX_CELLS:,} cells. Split it.")


def fresh_names(wanted: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Return the ``wanted`` names, with a number after each that is taken."""
    used = set(map(column_name, taken))
    numbers: dict[str, Iterator[int]] = {}
    names = []
    for name in wanted:
        numbered = (f"{name}_{n}" for n in numbers.setdefault(name, count(2)))
        names.append(next(new for new in chain([name], numbered) if column_name(new) not in used))
        used.add(column_name(names[-1]))
    return names


def table_of_rows(rows: Iterable[Row], options: TableOptions, source: str, unit: str) -> Table:
    """Find the header among ``rows``, and fit those below it to its width."""
    ahead, rows = tee(rows)
    top = list(options.top(ahead))
    head = read_header(top, options, source, unit)
    table = Table(source, unit, [], skipped=head.titles)
    header = head.cells
    # In a text file, a value beyond the last name means that a separator stood inside a cell.
    while unit == "line" and not header[-1] and any(header):
        header.pop()
    text = options.find_column("text", header, source) or 0
    named = (cell or ("text" if i == text else f"column_{i}") for i, cell in enumerate(header))
    table.header = header
    table.names = fresh_names(named)
    table.text = table.names[text]
    table.aliases = _aliases(head.wordings, table.names)
    table.warn(head.further, "more header rows, as in a survey's export; read as the header.")
    if isinstance(options.text, int) and options.header is None:
        # No name confirms the header, so this is a guess.
        table.warn(table.skipped, "taken for a title above the header, and left out.")
        table.skipped = []
    start = head.line - 1 if options.header is False else max([head.line, *head.further])
    table.records = _fitted((row for row in rows if row.line > start), table, options)
    return table


def _aliases(wordings: list[list[str]], names: list[str]) -> dict[str, str]:
    """Return the name for each wording that is no name itself, and belongs to one column."""
    owners = defaultdict(set)
    for each, name in zip(wordings, names, strict=False):
        for wording in filter(None, [name, *each]):
            owners[column_name(wording)].add(name)
    taken = set(map(column_name, names))
    return {key: min(own) for key, own in owners.items() if len(own) == 1 and key not in taken}


def table_of_lines(blocks: Iterable[str], source: str) -> Table:
    """Take each line for a text."""
    lines = enumerate(lines_of(blocks), 1)
    table = Table(source, "line", ["text"])
    table.records = _fitted((Row(n, [t] if t else []) for n, t in lines), table, TableOptions())
    return table


def table_of_json(head: str, blocks: Iterable[str], options: TableOptions, source: str) -> Table:
    """Read objects, or an array of them. Keys that first come after ``head`` join the names."""
    names: list[str] = []
    is_array = head.lstrip().startswith("[")
    spellings: dict[str, list[str]] = {}
    table = Table(source, "item" if is_array else "line", names, header=names, kind="JSON")

    def spelled(key: str, record: Json) -> str:
        known = spellings.setdefault(column_name(key), [])
        if key not in known and (not known or known[0] in record):
            known.append(key)
            names.append(key)
            check_size(1, len(names), source)
        return key if key in known else known[0]

    def records() -> Iterator[Record]:
        for n, (line, value) in enumerate(json_values(chain([head], blocks), source, True), 1):
            if not isinstance(value, dict):
                raise ValueError(
                    f'{source}, line {line}: expected an object such as {{"text": ...}}.'
                )
            yield n if is_array else line, {spelled(k, value): v for k, v in value.items()}

    table.records = records()
    table.records = chain(list(islice(table.records, head.count("{") + 1)), table.records)
    if not names:
        raise ValueError(f"{source} is empty.")
    table.text = names[options.find_column("text", names, source) or 0]
    return table


def _fitted(rows: Iterable[Row], table: Table, options: TableOptions) -> Iterator[Record]:
    """Refuse a row with too many cells, and name those with too few. Last empty lines are none."""
    header = list(map(column_name, table.header))
    names = list(table.names)
    width = len(names)
    short = []
    empty = 0
    for line, cells in rows:
        if not cells:
            empty += 1
            continue
        yield from ((n, dict.fromkeys(names, "")) for n in range(line - empty, line))
        empty = 0
        if any(cell.strip() for cell in cells[width:]):
            one_a_line = options.spell("sep", "'\\t'")
            raise ValueError(
                f"{table.place([line])} has {len(cells)} fields, but the table has {width} "
                f"column{'s' if width > 1 else ''}. Put double quotes around cells that hold the "
                f"separator, name every column, or set the separator ({one_a_line} reads one "
                "text a line)."
            )
        if len(cells) < width and any(cell.strip() for cell in cells):
            short.append(line)
        cells = cells[:width] + [""] * (width - len(cells))
        # Where files were joined, the header comes again.
        if width > 1 and any(header) and all(map(str.__eq__, map(column_name, cells), header)):
            table.skipped.append(line)
        else:
            yield line, dict(zip(names, cells, strict=True))
    table.warn(short, f"fewer than {width} fields; the last cells were left empty.")
