"""Reading a table of texts, however a spreadsheet or a person saved it."""

import os
import re
from collections.abc import Iterator
from io import BufferedReader, BytesIO
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from skarg.io._shared._reading import StrPath
from skarg.io._shared._text import line_blocks, read_bytes
from skarg.io._tables._columns import to_frame
from skarg.io._tables._delimited import table_of_delimited
from skarg.io._tables._options import TableOptions
from skarg.io._tables._table import Table, check_size, table_of_json
from skarg.io._tables._xlsx import table_of_workbook

if TYPE_CHECKING:
    import pandas as pd

# The separator, the quoting and the keys of JSON are worked out from this many blocks of 1 MiB.
HEAD_BLOCKS = 8
_JSON_START = re.compile(r'\s*+\[?\s*+\{\s*"(?:[^"\\\n]|\\.)*+"\s*:')
_NOT_FOR = {
    "a workbook": ("sep", "quoted", "encoding"),
    "JSON": ("sep", "quoted", "header", "sheet"),
    "delimited text": ("sheet",),
}
_FENCED = re.compile(r"(\s*+)```\w* *(\n.*\n)```\s*", re.DOTALL)


def read_table(
    path: StrPath,
    *,
    text: str | int | None = None,
    label: str | int | None = None,
    header: int | bool | None = None,
    sep: str | None = None,
    quoted: bool | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    skip_empty: bool = False,
    merge_labels: bool = True,
    hidden: bool = False,
) -> "pd.DataFrame":
    r"""Read texts and their labels from CSV, TSV, xlsx, JSON or JSON Lines.

    The separator, quoting, encoding and header row are worked out from the file. Where that cannot
    be done, the error names the option that settles it. Texts are never converted, so ``NA`` and
    ``007`` stay as they are. :doc:`The manual </docs/reference/formats>` has the rules for other
    cells.

    Parameters
    ----------
    path : str or path-like
        The file.
    text : str or int, optional
        The name of the text column, in any case, or its position from 0. By default it is the
        column "text", or else "sentence", "texts" or "sentences".
    label : str or int, optional
        The name or position of the label column. By default it is the column "label", or else
        "labels", "annotation" or "class". A table need not have one.
    header : int or False, optional
        The line or row of the column names, counted from 1. By default it is the first of the top
        50 rows that names the text column. With False there is no header, and ``text`` and
        ``label`` must be positions.
    sep : str, optional
        The character between the cells of a text file. By default a comma, a tab, a semicolon
        and a vertical bar are tried. A tab also reads a single column that has unquoted commas.
    quoted : bool, optional
        Whether double quotes enclose cells (True) or are part of the text (False). By default
        this is worked out from the first 8 MiB.
    sheet : str or int, optional
        The name of a workbook's sheet, or its position from 0. By default it is the only
        visible sheet that has a text column.
    encoding : str, optional
        The encoding of a text file, such as "cp1251". By default UTF-8, UTF-16, UTF-32 and
        Windows-1252 are recognised, and anything else is an error.
    skip_empty : bool, default=False
        Leave out the rows that have no text, such as totals, without a word. Otherwise such a
        row is an error. In a table of one column, a blank row above the last is kept as an empty
        text, so that results line up with the sheet.
    merge_labels : bool, default=True
        Read labels that differ only in case, spaces or a final full stop as their commonest
        spelling, with a warning. Read ``1.0`` as ``1``, and doccano's ``cost#safety`` as a list of
        two labels. With False, each spelling is a label.
    hidden : bool, default=False
        Read the rows and columns that a workbook hides, filters out or collapses. Otherwise they
        are left out, and a warning names them. A column that ``text`` or ``label`` names is
        always read.

    Returns
    -------
    pandas.DataFrame
        ``text``, then ``label`` if there is one, then the other columns under lower-case names.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skarg.io import read_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "survey.csv")
    ...     _ = file.write_text("My survey\n\nLabel;Sentence\nclaim;We must act.\npremise;NA\n")
    ...     read_table(file)
               text    label
    0  We must act.    claim
    1            NA  premise
    """
    options = TableOptions(text, label, header, sep, quoted, sheet, encoding)
    return to_frame(whole_table(path, options), options, skip_empty, merge_labels, hidden)


def whole_table(path: StrPath, options: TableOptions) -> Table:
    """Open a file that is to be held in memory, within the limits for that."""
    file = Path(path).expanduser()
    source = os.fspath(path)
    if file.is_dir():
        raise IsADirectoryError(f"{source} is a folder; read_table reads one file.")
    content = read_bytes(file)
    check_size(content.count(b"\n") + max(map(content.count, b"\t,;|")), 1, source)
    table = open_table(BufferedReader(BytesIO(content)), options, source)
    for name in _NOT_FOR[table.kind]:
        if getattr(options, name) is not None:
            raise ValueError(
                f"{source} is {table.kind}, to which {options.spell(name)} does not apply."
            )
    return table


def open_table(file: BufferedReader, options: TableOptions, source: str) -> Table:
    """Start to read ``file``, which must stay open while the records are taken."""
    if file.peek(4).startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError(
            f"{source} is an old .xls workbook or has a password. Save it as plain .xlsx or CSV."
        )
    if file.peek(4).startswith(b"PK\x03\x04"):
        return table_of_workbook(file if file.seekable() else BytesIO(file.read()), options, source)
    return table_of_text(line_blocks(file, source, options.encoding), options, source)


def table_of_text(blocks: Iterator[str], options: TableOptions, source: str) -> Table:
    """Start to read JSON or delimited text from its ``line_blocks``."""
    head = "".join(islice(blocks, HEAD_BLOCKS))
    suffix = Path(source).suffix.lower()
    # Tables copied from a chat or a README come in a code fence.
    if fenced := _FENCED.fullmatch(head):
        head = fenced[1] + fenced[2]
    if suffix in (".jsonl", ".ndjson", ".json") or _JSON_START.match(head):
        return table_of_json(head, blocks, options, source)
    return table_of_delimited(head, blocks, options, source, "," if suffix == ".csv" else "\t")


def looks_like_table(start: str) -> bool:
    """Tell a table from prose, where no extension does: it opens with a header or with JSON."""
    cells = [cell.strip(' "') for cell in re.split("[\t,;|]", start.partition("\n")[0])]
    # "The cost, text, and design of the law…" is no header.
    is_header = all(len(cell.split()) <= 3 for cell in cells) and TableOptions().has("text", cells)
    return is_header or bool(_JSON_START.match(start))
