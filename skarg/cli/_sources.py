"""What a name on the command line stands for, and reading it."""

import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedReader
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, cast

from skarg import io
from skarg._utils.warning import warn
from skarg._utils.wording import count
from skarg.cli._settings import Reading
from skarg.structures import ANNOTATED, Document, is_unannotated

if TYPE_CHECKING:
    from sklearn.utils import Bunch

_EXPORTS = (io.read_doccano, io.read_label_studio)
_TABLES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json")
_CORPORA_OF_SENTENCES = ("ibm2015", "ukp")
PROSE = (".txt", ".md")
_OTHER_LETTERS = (".doc", ".odt", ".rtf", ".pages", ".msg")
_FOREIGN = (*_OTHER_LETTERS, ".xls", ".ods", ".skarg")
_NAMES_SHOWN = 20
# What Word, Windows and brat leave in a folder.
_LITTER = re.compile(r"(^|/)(~\$[^/]*|thumbs\.db|desktop\.ini|[^/]*\.conf)$", re.IGNORECASE)


def corpus(name: str) -> "Bunch | None":
    """Return a named corpus, with ``documents`` only if they are graphs; None for a path."""
    if name == "-" or Path(name).exists():
        return None
    from skarg import datasets

    stem, _, subset = name.partition(":")
    bunch = getattr(datasets, f"load_{stem}")(subset or "all")
    if stem in _CORPORA_OF_SENTENCES:
        bunch.documents = None
    return bunch


def annotated(name: str, reading: Reading, as_table: bool) -> list[Document] | None:
    """Return the documents of a file or folder, or None if it holds no annotations.

    An annotation tool's export may be a table as well; ``as_table`` leaves it to be read so.
    """
    reader = None if name == "-" else io.reader_for(name)
    if reader is None:
        return None
    if as_table and reader in _EXPORTS and not io.is_collection(Path(name)):
        with suppress(ValueError), Path(name).open("rb") as file:
            io.open_table(file, reading, name)
            return None
    taken = inspect.signature(reader).parameters
    options = dict(reading.for_documents)
    odd = options.keys() - taken.keys()
    if odd:
        raise ValueError(f"{reading.spell(min(odd))} does not apply to the format of {name}.")
    if "text" in taken and reading.text is not None:
        options["text"] = str(reading.text)
    on_error = "skip" if reading.skip_faulty else "raise"
    return reader(name, encoding=reading.encoding, on_error=on_error, **options)


def _annotated_texts(name: str, reading: Reading, as_table: bool) -> list[Document] | None:
    """Return the documents for a use that needs only their texts, whoever annotated them how."""
    try:
        documents = annotated(name, reading, as_table)
    except io.UndecidedError as error:
        if "annotator" in reading.for_documents:
            raise
        documents = error.texts
    for document in documents or ():
        if is_unannotated(document):
            del document.attributes[ANNOTATED]
    return documents


def of_whole_texts(documents: list[Document], name: str) -> io.Table | None:
    """Return a row for each document, if they are from a project that labels whole texts."""
    if any(document.components for document in documents):
        return None
    has_labels = any("label" in document.attributes for document in documents)
    if has_labels or io.reader_for(name) in _EXPORTS:
        return table_of_documents(documents, name)
    return None


def table_of_documents(documents: Iterable[Document], name: str) -> io.Table:
    """Return a row for each document, with its id and attributes."""
    rows = [{"id": each.id} | each.attributes | {"text": each.text} for each in documents]
    names = list(dict.fromkeys(key for row in rows for key in row))
    return io.Table(name, "document", names, "text", enumerate(rows, 1), names, kind="JSON")


@contextmanager
def texts(
    name: str, reading: Reading, as_table: bool = True
) -> Iterator[io.Table | Iterable[Document]]:
    """Open a source of texts: a table or lines, which stream, or else documents."""
    path = Path(name)
    bunch = corpus(name)
    if bunch is not None and bunch.documents is not None:
        yield iter(bunch.documents)
    elif bunch is not None:
        records = enumerate(bunch.frame.to_dict("records"), 1)
        yield io.Table(name, "row", list(bunch.frame), "text", records)
    elif io.is_collection(path) and holds_prose(path):
        if reading.lines:
            raise ValueError(f"--lines is for a single file, but {name} holds many.")
        yield _prose_files(path, reading)
    else:
        with _other_texts(name, reading, as_table) as source:
            yield source


@contextmanager
def _other_texts(
    name: str, reading: Reading, as_table: bool
) -> Iterator[io.Table | Iterable[Document]]:
    """Open annotated documents, or else a single file or standard input."""
    documents = _annotated_texts(name, reading, as_table)
    if documents is not None:
        yield documents
        return
    if io.is_collection(Path(name)):
        raise ValueError(
            f"{name} holds no .txt, .md, .pdf or .docx file, and no annotated documents."
        )
    with ExitStack() as stack:
        if name == "-":
            source = _of_file(cast(BufferedReader, sys.stdin.buffer), "stdin", reading)
        else:
            source = _of_file(stack.enter_context(Path(name).open("rb")), name, reading)
        yield source
    if isinstance(source, io.Table):
        source.warn(source.skipped, "above the header or a repeat of it, and so left out.")


def holds_prose(path: Path) -> bool:
    """Tell whether a folder or zip archive has plain texts or letters in it."""
    with io.listed(path) as listing:
        names = [name.lower() for name in listing if not io.ABOUT_THE_CORPUS.search(name)]
    if any(name.endswith(PROSE) for name in names):
        return True
    # Beside annotations, a PDF is more likely their guidelines.
    return any(name.endswith(io.LETTERS) for name in names) and io.reader_for(path) is None


def _prose_files(root: Path, reading: Reading) -> Iterator[Document]:
    with io.listed(root) as listing:
        names = [PurePosixPath(name) for name in sorted(listing) if not _LITTER.search(name)]
    # A letter's plain copy may be called letter.txt or letter.pdf.txt, and is read in its place.
    plain = {name.with_suffix("") for name in names if name.suffix.lower() in PROSE}
    others = [name for name in names if name not in plain and name.with_suffix("") not in plain]
    letters = {str(root / name) for name in others if name.suffix.lower() in io.LETTERS}
    unread = [str(name) for name in others if name.suffix.lower() not in io.LETTERS]
    _check_unread_files(root, unread, reading)
    faults = []
    n_read = 0
    for file in io.input_files(root, (*PROSE, *io.LETTERS)):
        is_letter = file.name in letters
        if not is_letter and not file.name.lower().endswith(PROSE):
            continue
        if io.ABOUT_THE_CORPUS.search(file.id):
            warn(f"{file.name} is taken to be about the texts, and left out.")
            continue
        try:
            if is_letter:
                text = io.letter_text(file.content, file.name)
            else:
                text = io.decode(file.content, file.name, reading.encoding)
        except ValueError as error:
            if is_letter:
                faults.append(f"\n- {error}")
            elif reading.skip_faulty:
                warn(f"Skipped a faulty file: {error}")
            else:
                raise
        else:
            n_read += 1
            yield Document(text, id=file.id)
    if faults and not n_read:
        raise ValueError(f"No letter in {root} can be read:{''.join(faults)}")
    if faults:
        warn(f"Left out {count(len(faults), 'letter')} that cannot be read:{''.join(faults)}")


def _check_unread_files(root: Path, others: list[str], reading: Reading) -> None:
    """Refuse letters that would be missing from the result, and name the other files."""
    unread = [name for name in others if not io.ABOUT_THE_CORPUS.search(name)]
    letters = [name for name in unread if name.lower().endswith((*_OTHER_LETTERS, ".eml"))]
    if letters and not reading.skip_faulty:
        raise ValueError(
            f"{root} holds {count(len(letters), 'file')} that skarg does not read: "
            f"{_listed(letters)}. Save each as plain text under the same name, or add "
            "--skip-faulty to go on without them."
        )
    if unread:
        warn(f"{root}: left out {count(len(unread), 'file')} of other kinds: {_listed(unread)}.")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def _of_file(file: BufferedReader, name: str, reading: Reading) -> io.Table | Iterator[Document]:
    suffix = Path(name).suffix.lower()
    if suffix in _FOREIGN:
        raise ValueError(
            f"skarg does not read {name}. Give plain text, PDF, docx, CSV, TSV, JSON or xlsx."
        )
    if suffix in io.LETTERS:
        letter = io.letter_text(file.read(), name)
        if reading.lines:
            return io.table_of_lines([letter], name)
        return iter([Document(letter, id=Path(name).stem)])
    if suffix == ".xlsx" or (suffix in _TABLES and not reading.lines):
        return io.open_table(file, reading, name)
    rest = io.line_blocks(file, name, reading.encoding)
    first = next(rest, "")
    blocks = chain([first], rest)
    if reading.lines:
        return io.table_of_lines(blocks, name)
    told = (reading.text, reading.header, reading.sep, reading.quoted)
    if any(option is not None for option in told) or io.looks_like_table(first):
        return io.table_of_text(blocks, reading, name)
    # Offsets must count a file's own line ends.
    text = io.read_text(name, reading.encoding) if suffix in PROSE else "".join(blocks)
    return iter([Document(text, id=Path(name).stem)])
