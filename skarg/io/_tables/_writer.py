"""Writing a DataFrame as CSV, TSV, xlsx or JSON Lines."""

import csv
import datetime
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Literal

from skarg._utils.files import write_atomically
from skarg.io._shared._json import escape_unsafe
from skarg.io._shared._reading import StrPath
from skarg.io._shared._writing import single_file
from skarg.io._tables._delimited import FORMULA, NEED_QUOTES
from skarg.io._tables._xlsx_writer import format_xlsx

if TYPE_CHECKING:
    import pandas as pd

_FORMATS = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson")
_NEGATIVE = re.compile(r"-[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?%?")


def write_table(table: "pd.DataFrame", path: StrPath, *, encoding: str | None = None) -> None:
    """Write a table that is safe to open in a spreadsheet.

    The file is replaced in one step. Text that starts with ``=``, ``+``, ``-`` or ``@`` is stored
    as text in xlsx, and gets a leading apostrophe in CSV and TSV, which `read_table` takes off.

    Parameters
    ----------
    table : pandas.DataFrame
        The rows. Its index is written only if it has a name.
    path : str or path-like
        Where to write. The extension gives the format: .csv, .tsv, .xlsx, .jsonl or .ndjson.
    encoding : str, optional
        The encoding of every format but xlsx. By default it is UTF-8, and CSV and TSV start with
        a byte order mark, without which Excel garbles accents. ``"utf-8"`` writes no mark.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import pandas as pd
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "comments.csv")
    ...     write_table(pd.DataFrame({"text": ["We must act."], "votes": [3]}), file)
    ...     file.read_text("utf-8-sig").splitlines()
    ['text,votes', 'We must act.,3']
    """
    import pandas as pd

    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            f"table must be a pandas DataFrame, not {type(table).__name__}. "
            "Pass pd.DataFrame({'text': texts, 'label': labels})."
        )
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise ValueError(f"{path} must end in one of {', '.join(_FORMATS)} to give the format.")
    names, rows = plain_rows(table, nested=suffix in (".jsonl", ".ndjson"))
    path = single_file(path)
    if suffix == ".xlsx":
        write_atomically(path, format_xlsx({"Sheet1": (names, rows)}))
        return
    text = format_rows(names, rows, suffix[1:])
    encoding = encoding or ("utf-8-sig" if suffix in (".csv", ".tsv") else "utf-8")
    try:
        write_atomically(path, text.encode(encoding))
    except UnicodeEncodeError as error:
        line = error.object.count("\n", 0, error.start) + 1
        raise ValueError(
            f"Line {line} of {path} would hold {text[error.start]!r}, which {encoding} cannot."
        ) from None


def plain_rows(table: "pd.DataFrame", nested: bool) -> tuple[list[str], list[list[object]]]:
    """Return a table's names, and its rows in JSON's types."""
    if any(name is not None and name not in table.columns for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)
    names = [str(name) for name in table.columns]
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"The table has more than one column named {repeated[0]!r}.")
    cells = table.astype(object).where(table.notna(), None).itertuples(index=False, name=None)
    return names, [[_plain(value, nested) for value in row] for row in cells]


def format_rows(names: list[str], rows: list[list[object]], format: str) -> str:
    """Return "csv", "tsv", or else JSON Lines."""
    if format in ("csv", "tsv"):
        return format_delimited(names, rows, format)
    return format_json_lines(dict(zip(names, row, strict=True)) for row in rows)


def format_json_lines(records: Iterable[Mapping[str, object]]) -> str:
    return escape_unsafe("".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records))


def format_delimited(
    names: Sequence[str], rows: Iterable[Sequence[object]], format: str, more: bool = False
) -> str:
    """Return "csv" or "tsv" that reads in one way only, even if ``more`` rows follow.

    With no ``names`` there is no header.
    """
    sep = "\t" if format == "tsv" else ","
    body = _delimited(rows, sep, csv.QUOTE_MINIMAL)
    if not names:
        return body
    text = _delimited([names], sep, csv.QUOTE_MINIMAL) + body
    # A quoted header tells readers that quotes and guards below it are not part of the text.
    if more or '"' in text or re.search(f"(?m)(?:^|{sep})'", text):
        return _delimited([names], sep, csv.QUOTE_ALL) + body
    return text


def _delimited(rows: Iterable[Sequence[object]], sep: str, quoting: Literal[0, 1]) -> str:
    lines: list[str] = []
    # csv quotes a cell that has a character of the line end. So no cell is cut, and no part of it
    # run as a formula, by a spreadsheet that expects another separator.
    line_end = NEED_QUOTES.replace(sep, "").replace('"', "")  # Newer Pythons refuse these.
    file = SimpleNamespace(write=lines.append)
    writer = csv.writer(file, delimiter=sep, quoting=quoting, lineterminator=line_end)
    writer.writerows(map(_guarded, row) for row in rows)
    return "".join(line.removesuffix(line_end) + "\n" for line in lines)


def _guarded(value: object) -> object:
    """Put an apostrophe before a text that a spreadsheet would run."""
    if isinstance(value, str) and FORMULA.match(value) and not _NEGATIVE.fullmatch(value):
        return "'" + value
    return value


def _plain(value: object, nested: bool) -> object:
    """Return ``value`` in JSON's types; lists and dicts become JSON text unless ``nested``."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, dict):
        value = {str(key): _plain(item, True) for key, item in value.items()}
    elif isinstance(value, list | tuple) and not hasattr(value, "label"):
        value = [_plain(item, True) for item in value]
    else:
        return value.isoformat() if isinstance(value, datetime.date) else str(value)
    return value if nested else json.dumps(value, ensure_ascii=False)
