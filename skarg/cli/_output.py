"""Where results go, and writing rows there as they come."""

import codecs
import json
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from skarg import io
from skarg._utils.files import free_name, is_stream, replacing
from skarg._utils.warning import warn
from skarg.cli._messages import printable
from skarg.cli._overwriting import Guard, record
from skarg.structures import Document, marked

ROW_FORMATS = ("csv", "tsv", "jsonl", "xlsx", "text")
# For each format of documents, its writer and the suffix that names one file instead of a folder.
_WRITERS: dict[str, tuple[Callable[[list[Document], Path], None], str | None]] = {
    "brat": (io.write_brat, ".ann"),
    "aif": (io.write_aif, ".json"),
    "webanno": (io.write_webanno, ".tsv"),
    "doccano": (io.write_doccano, None),
    "label-studio": (io.write_label_studio, None),
}
PAPER_FORMATS = ("markdown", "latex")
TOOL_FORMATS = ("doccano", "label-studio", "webanno")
FOLDER_FORMATS = ("brat", "aif", "webanno")
DOCUMENT_FORMATS = tuple(_WRITERS)
ALL_FORMATS = ("html", *_WRITERS, *ROW_FORMATS)
_BY_SUFFIX = {
    **{".md": "markdown", ".tex": "latex"},
    **{f".{name}": name for name in ("csv", "tsv", "jsonl", "xlsx", "html")},
    **{".ndjson": "jsonl", ".htm": "html", ".txt": "text", ".ann": "brat", ".json": "aif"},
}
# One long text must not pad every other row to its length.
_WIDEST_COLUMN = 120
Rows = list[dict[str, Any]]


class SheetRow(dict[str, Any]):
    """A result for a line of ``table``, which keeps hidden what that table's workbook hid."""

    def __init__(self, cells: dict[str, Any], table: io.Table, line: int) -> None:
        super().__init__(cells)
        self.table = table
        self.is_hidden = line in table.hidden_lines


@dataclass(frozen=True)
class Target:
    """A format, and a path or, if that is None, standard output."""

    path: Path | None
    format: str
    guard: Guard

    @classmethod
    def of(
        cls,
        out: Path | None,
        format: str | None,
        default: str,
        inputs: Sequence[str],
        formats: Collection[str] = ROW_FORMATS,
        *,
        for_editing: bool = False,
    ) -> "Target":
        """Check ``--out`` and ``--format`` before any work is done."""
        out = None if out is None or str(out) == "-" else out.expanduser()
        by_suffix = _BY_SUFFIX | ({".json": "json"} if "json" in formats else {})
        chosen = format or (default if out is None else by_suffix.get(out.suffix.lower()))
        if chosen is None or chosen not in formats:
            choice = f"Choose one with --format: {', '.join(formats)}."
            if format:
                raise ValueError(f"This cannot be written as {format}. {choice}")
            endings = ", ".join(suffix for suffix, name in by_suffix.items() if name in formats)
            raise ValueError(
                f"{out} names no format that fits, as these endings do: {endings}. {choice}"
            )
        if out is None and chosen in ("xlsx", *_WRITERS):
            raise ValueError(f"{chosen} cannot go to standard output. Add --out.")
        target = cls(out, chosen, Guard(inputs, for_editing or chosen in _WRITERS))
        if out is not None and target.is_folder:
            target.guard.check_folder(out)
        elif out is not None:
            target.guard.check_files(out)
            target.guard.check_not_among_texts(out)
        return target

    @property
    def is_folder(self) -> bool:
        """Whether each document gets a file of its own, under ``path``."""
        if self.path is None or self.format not in FOLDER_FORMATS:
            return False
        return self.path.is_dir() or self.path.suffix.lower() != _WRITERS[self.format][1]

    @contextmanager
    def opened(self) -> Iterator[Callable[[str], object]]:
        """Yield a function that writes text. A file appears whole, and only if all went well."""
        if self.path is None:
            yield _to_stdout
            return
        with self._file() as file:
            if self.format in ("csv", "tsv") and not is_stream(self.path):
                file.write(codecs.BOM_UTF8)  # Without it, Excel garbles the accents.
            yield lambda text: file.write(_encoded(text))

    def write_bytes(self, content: bytes) -> None:
        with self._file() as file:
            file.write(content)

    @contextmanager
    def _file(self) -> Iterator[BinaryIO]:
        assert self.path is not None
        # Somebody may open or edit the old file while the run goes on.
        with replacing(self.path, self.guard.check_files) as file:
            yield file
        if not is_stream(self.path):
            record([self.path])

    def done(self) -> str:
        """Return the end of a closing message."""
        return "." if self.path is None else f", into {self.path}."


def for_reader(otherwise: str) -> str:
    """Return "text" if a person reads standard output."""
    return "text" if sys.stdout.isatty() else otherwise


def check_model_path(out: Path, inputs: Sequence[str]) -> None:
    """Refuse a path that is meant for a table, before the time is spent."""
    Guard(inputs).check_files(out.expanduser())
    if out.suffix.lower() in (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".txt", ".html"):
        raise ValueError(f"Here --out is the model's file; name it like {out.stem}.skarg.")


def warn_of_unhiding(table: io.Table, format: str) -> None:
    """Tell that a table which is handed back whole shows what its workbook hid."""
    if table.hidden_lines or table.hidden_names:
        warn(
            f"{table.source} has hidden rows or columns, which {format} cannot hide. They are in "
            "the result. An .xlsx file keeps them hidden."
        )


def write_rows(target: Target, names: Sequence[str], chunks: Iterable[Rows]) -> None:
    """Write each chunk of rows as soon as it comes; xlsx and text have to wait for all."""
    if target.format == "xlsx":
        _write_workbook(target, names, list(chain.from_iterable(chunks)))
        return
    header = names
    streams = not isinstance(chunks, list)
    # With no rows, there is still a header.
    chunks = [list(chain.from_iterable(chunks))] if target.format == "text" else chain(chunks, [[]])
    with target.opened() as write:
        for chunk in chunks:
            for table in _tables_of(chunk):
                warn_of_unhiding(table, target.format)
            cells = (_cells(row, names) for row in chunk)
            if target.format == "text":
                write(aligned(names, list(cells)))
            elif target.format == "jsonl":
                write(io.format_json_lines(chunk))
            else:
                write(io.format_delimited(header, cells, target.format, streams))
                header = ()


def _tables_of(rows: Rows) -> Iterable[io.Table]:
    return {row.table.source: row.table for row in rows if isinstance(row, SheetRow)}.values()


def _write_workbook(target: Target, names: Sequence[str], rows: Rows) -> None:
    assert target.path is not None
    cells = [list(map(io.for_sheet, _cells(row, names))) for row in rows]
    hidden = {name for table in _tables_of(rows) for name in table.hidden_names}
    try:
        content = io.format_xlsx(
            {"Sheet1": (names, cells)},
            hidden_rows=[i for i, row in enumerate(rows) if getattr(row, "is_hidden", False)],
            hidden_columns=[i for i, name in enumerate(names) if name in hidden],
        )
    except ValueError as error:
        # How many rows there are is known only after all the work.
        spare = replace(target, path=free_name(target.path.with_suffix(".csv")), format="csv")
        write_rows(spare, names, [rows])
        raise ValueError(f"{error} The result is in {spare.path}.") from None
    target.write_bytes(content)


def check_documents_fit(target: Target, documents: Sequence[Document]) -> list[Path]:
    """Refuse to replace a person's files with those of ``documents``; return the files to write."""
    assert target.path is not None
    suffix = _WRITERS[target.format][1]
    if suffix is None:
        return [target.path]
    annotations = io.file_of_each(documents, target.path, suffix)
    files = list(annotations)
    for document, file in zip(documents, annotations, strict=True):
        text = file.with_suffix(".txt")
        # A text that is there already, such as the input itself, is left as it is.
        is_there = text.is_file() and text.read_bytes() == document.text.encode(errors="replace")
        if target.format != "webanno" and not is_there:
            files.append(text)
    target.guard.check_files(*files)
    return files


def write_documents(target: Target, chunks: Iterable[list[Document]]) -> None:
    """Fill a folder as the chunks come; a single file has to wait for all."""
    assert target.path is not None
    write, suffix = _WRITERS[target.format]
    if not target.is_folder:
        chunks = [list(chain.from_iterable(chunks))]
    for predicted in chunks:
        # The writers stamp these, so that they cannot come back as a person's work.
        chunk = [marked(document, is_annotated=False) for document in predicted]
        if suffix is None:
            with tempfile.TemporaryDirectory() as folder:
                draft = Path(folder, target.path.name)
                write(chunk, draft)
                target.write_bytes(draft.read_bytes())
        else:
            files = check_documents_fit(target, chunk)
            write(chunk, target.path)
            record(files)


def write_report(target: Target, rows: Rows) -> None:
    """Write a small table of scores, with NaN as an empty cell."""
    rows = [{name: None if cell != cell else cell for name, cell in row.items()} for row in rows]
    write_rows(target, list(rows[0]), [rows])


def _cells(row: dict[str, Any], names: Sequence[str]) -> list[object]:
    late = row.keys() - set(names)
    if late:
        raise ValueError(
            f"The column {min(late)!r} first appears after the header was written. "
            "Write JSON Lines instead, with --format jsonl."
        )
    cells = (row.get(name) for name in names)
    return [json.dumps(c, ensure_ascii=False) if isinstance(c, list | dict) else c for c in cells]


def aligned(names: Sequence[str], rows: list[list[object]]) -> str:
    """Return a table as lines of text, with its columns lined up."""

    def show(cell: object) -> str:
        if cell is None:
            return ""
        text = f"{cell:.3f}" if isinstance(cell, float) else str(cell)
        return printable(" ".join(text.split()))

    columns = []
    for cells in zip(names, *rows, strict=True):
        texts = list(map(show, cells))
        numeric = all(isinstance(cell, int | float | None) for cell in cells[1:])
        width = min(max(map(len, texts)), _WIDEST_COLUMN)
        columns.append([text.rjust(width) if numeric else text.ljust(width) for text in texts])
    return "".join("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))


def _encoded(text: str) -> bytes:
    # Half an emoji from JSON input goes back out as the escape that it was.
    return text.encode("utf-8", "backslashreplace")


def _to_stdout(text: str) -> None:
    sys.stdout.buffer.write(_encoded(text))
    sys.stdout.buffer.flush()
