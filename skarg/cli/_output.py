"""Where results go, and writing rows there as they come."""

import json
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from skarg import io
from skarg._utils.files import replacing, write_atomically
from skarg.cli._messages import printable
from skarg.structures import Document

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


@dataclass(frozen=True)
class Target:
    """A format, and a path or, if that is None, standard output."""

    path: Path | None
    format: str

    @classmethod
    def of(
        cls,
        out: Path | None,
        format: str | None,
        default: str,
        inputs: Iterable[str],
        formats: Collection[str] = ROW_FORMATS,
    ) -> "Target":
        """Check ``--out`` and ``--format`` before any work is done."""
        out = None if out is None or str(out) == "-" else out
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
        if out is not None:
            check_path(out, inputs, folder=chosen in ("brat", "aif", "webanno"))
        return cls(out, chosen)

    @contextmanager
    def opened(self) -> Iterator[Callable[[str], object]]:
        """Yield a function that writes text. A file appears whole, and only if all went well."""
        if self.path is None:
            yield _to_stdout
            return
        with replacing(self.path) as file:
            yield lambda text: file.write(_encoded(text))

    def done(self) -> str:
        """Return the end of a closing message."""
        return "." if self.path is None else f", into {self.path}."


def for_reader(otherwise: str) -> str:
    """Return "text" if a person reads standard output."""
    return "text" if sys.stdout.isatty() else otherwise


def check_path(out: Path, inputs: Iterable[str], *, folder: bool = False) -> None:
    """Refuse a path that cannot be written, or that is being read."""
    if out.is_dir() and not folder:
        raise IsADirectoryError(f"{out} is a folder. Give --out the name of a file.")
    read = [Path(name).resolve() for name in inputs if Path(name).exists()]
    if folder and out.suffix.lower() in (".ann", ".json"):
        _check_text_beside(out, read)
        folder = False
    for given in read:
        # These formats write a .txt beside each annotation.
        among = folder and (out.resolve() == given.parent or out.resolve().is_relative_to(given))
        if among or out.resolve() == given:
            raise ValueError(f"Writing {out} could overwrite the input. Choose another place.")
    if out.exists() and not out.is_file() and not out.is_dir():
        return
    home = next(parent for parent in out.absolute().parents if parent.exists())
    if not home.is_dir() or not os.access(home, os.W_OK):
        raise PermissionError(f"Cannot write {out}: {home} is not a folder that you may write in.")


def check_model_path(out: Path, data: str) -> None:
    """Refuse a path that is meant for a table, before the time is spent."""
    check_path(out, [data])
    if out.suffix.lower() in (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".txt", ".html"):
        raise ValueError(f"Here --out is the model's file; name it like {out.stem}.skarg.")


def _check_text_beside(out: Path, read: list[Path]) -> None:
    """Let the .txt beside an annotation be replaced only by itself, or by a later run's."""
    text = out.with_suffix(".txt")
    if text.resolve() in read:
        content = text.read_bytes()
        safe = not out.exists() and content.decode("utf-8-sig", "ignore").encode() == content
    else:
        safe = out.exists() or not text.exists()
    if not safe:
        raise ValueError(
            f"--out {out} would replace {text} or its annotations. Choose another name."
        )


def write_rows(target: Target, names: Sequence[str], chunks: Iterable[Rows]) -> None:
    """Write each chunk of rows as soon as it comes; xlsx and text have to wait for all."""
    if target.format == "xlsx" and target.path is not None:
        rows = [list(map(io.for_sheet, _cells(row, names))) for chunk in chunks for row in chunk]
        write_atomically(target.path, io.format_xlsx({"Sheet1": (names, rows)}))
        return
    header, streams = names, not isinstance(chunks, list)
    with target.opened() as write:
        if target.format == "text":
            write(_aligned(names, [_cells(row, names) for chunk in chunks for row in chunk]))
            return
        for chunk in chain(chunks, [[]]):
            if target.format == "jsonl":
                write(io.format_json_lines(chunk))
            else:
                cells = (_cells(row, names) for row in chunk)
                write(io.format_delimited(header, cells, target.format, streams))
                header = ()


def write_documents(target: Target, chunks: Iterable[list[Document]]) -> None:
    """Fill a folder as the chunks come; a single file has to wait for all."""
    assert target.path is not None
    write, suffix = _WRITERS[target.format]
    if suffix in (None, target.path.suffix.lower()):
        chunks = [list(chain.from_iterable(chunks))]
    for chunk in chunks:
        write(chunk, target.path)


def write_report(target: Target, rows: Rows) -> None:
    """Write a small table of scores, with NaN as an empty cell."""
    rows = [{name: None if cell != cell else cell for name, cell in row.items()} for row in rows]
    write_rows(target, list(rows[0]), [rows])


def _cells(row: dict[str, Any], names: Sequence[str]) -> list[Any]:
    if late := row.keys() - set(names):
        raise ValueError(
            f"The column {min(late)!r} first appears after the header was written. "
            "Write JSON Lines instead, with --format jsonl."
        )
    cells = (row.get(name) for name in names)
    return [json.dumps(c, ensure_ascii=False) if isinstance(c, list | dict) else c for c in cells]


def _aligned(names: Sequence[str], rows: list[list[Any]]) -> str:
    def show(cell: Any) -> str:
        text = "" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell)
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
