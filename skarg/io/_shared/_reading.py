"""Reading a file, or those of a folder or zip archive, and naming the faulty ones."""

import os
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TypeVar

from skarg._utils.parameters import check
from skarg._utils.warning import warn
from skarg.io._shared import _limits
from skarg.io._shared._text import decode, read_bytes, split_lines
from skarg.structures import Document

ABOUT_THE_CORPUS = re.compile(r"(^|/)(readme|licen[cs]e|changelog)(\.\w+)?$", re.IGNORECASE)
_Listing = Mapping[str, Callable[[], bytes]]
StrPath = str | os.PathLike[str]
Parser = Callable[["InputFile", str | None], Document]
_Item = TypeVar("_Item")
# No field, so it is no part of the document's value, and dataclasses.replace leaves it behind.
AS_READ = "_as_read"


@dataclass(frozen=True)
class InputFile:
    """A file to read: ``name`` is for messages, ``id`` is its path in the folder, less suffix."""

    name: str
    id: str
    content: bytes
    text_file: "InputFile | None" = None

    def text(self, encoding: str | None, keep_bom: bool = False) -> str:
        """Return its text, with the line ends as they are."""
        return decode(self.content, self.name, encoding, keep_bom=keep_bom)

    def lines(self, encoding: str | None) -> list[str]:
        """Return its lines, without their ends."""
        return split_lines(self.text(encoding))


def input_files(
    path: StrPath, suffixes: tuple[str, ...], *, with_text: bool = False
) -> Iterator[InputFile]:
    """Yield the file ``path``, or the files under it that end in one of ``suffixes``.

    ``with_text`` adds to each the ``.txt`` file of the same name, if there is one.
    """
    root = Path(path).expanduser()
    if not root.exists():
        raise FileNotFoundError(f"There is no file or folder {root}.")
    if is_collection(root):
        with listed(root) as listing:
            yield from _select(root, listing, suffixes, with_text)
    else:
        text = sibling(root, ".txt") if with_text else None
        text_file = InputFile(str(text), text.stem, read_bytes(text)) if text else None
        yield InputFile(str(root), root.stem, read_bytes(root), text_file)


def is_collection(path: Path) -> bool:
    """Tell whether ``path`` holds many files."""
    return path.is_dir() or path.suffix.lower() == ".zip"


@contextmanager
def listed(root: Path) -> Iterator[_Listing]:
    """Yield the names of the files in a folder or a zip archive, each with a way to read it."""
    if root.is_dir():
        yield {name: partial(read_bytes, root / name) for name in _walk_files(root)}
        return
    with open_zip(root, root) as archive:
        paths = {member_path(member): member for member in archive.infolist()}
        yield {
            str(path).lstrip("/"): partial(read_member, archive, member, root / path)
            for path, member in paths.items()
            if not member.is_dir() and not any(map(is_litter, path.parts))
        }


def sibling(file: Path, suffix: str) -> Path | None:
    """Return the other file that has ``file``'s name and the given suffix, in either case."""
    others = (file.with_suffix(suffix), file.with_suffix(suffix.upper()))
    return next((other for other in others if other != file and other.is_file()), None)


def is_litter(part: str) -> bool:
    """Tell whether a file or folder is one that macOS or a tool leaves behind."""
    return part.startswith(".") or part == "__MACOSX"


def _walk_files(root: Path) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise error

    seen = {root.resolve()}
    for folder, subfolders, files in os.walk(root, onerror=fail, followlinks=True):
        here = Path(folder)
        kept = []
        for name in sorted(subfolders):
            real = (here / name).resolve()
            if not is_litter(name) and real not in seen:
                seen.add(real)
                kept.append(name)
        subfolders[:] = kept
        prefix = here.relative_to(root)
        yield from ((prefix / name).as_posix() for name in files if not is_litter(name))


def _select(
    root: Path, listing: _Listing, suffixes: tuple[str, ...], with_text: bool
) -> Iterator[InputFile]:
    stems = {name: name.rpartition(".")[0] for name in listing}
    chosen = sorted((n for n in listing if n.lower().endswith(suffixes)), key=_natural_order)
    if not chosen:
        raise FileNotFoundError(f"{root} holds no file that ends in {', '.join(suffixes)}.")
    texts = {stems[name]: name for name in listing if with_text and name.lower().endswith(".txt")}
    # Archives usually wrap their files in one folder, which is no part of a document's name.
    tops = {name.partition("/")[0] + "/" for name in chosen}
    wrapper = tops.pop() if len(tops) == 1 and root.is_file() else ""
    for name in chosen:
        text = texts.pop(stems[name], None)
        id = stems[name].removeprefix(wrapper)
        text_file = None if text is None else InputFile(str(root / text), id, listing[text]())
        yield InputFile(str(root / name), id, listing[name](), text_file)
    alone = sorted(name for name in texts.values() if not ABOUT_THE_CORPUS.search(name))
    if alone:
        warn(
            f"{root}: skipped {len(alone)} .txt file(s) with no {suffixes[0]} file, "
            f"such as {alone[0]}."
        )


def _natural_order(name: str) -> tuple[str, str]:
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), name), name


def read_all(
    files: Iterable[InputFile], parse: Callable[[InputFile], Iterable[_Item]], on_error: str
) -> list[_Item]:
    """Return what the files hold, and name every faulty one in a single error or warning."""
    check("on_error", on_error, ("raise", "skip"))
    found: list[_Item] = []
    faults: list[Exception] = []
    names = []
    with ExitStack() as stack:
        for file in files:
            names.append(file.name)
            try:
                found += list(parse(file))
            except (ValueError, FileNotFoundError) as error:
                if not faults and on_error == "raise":  # Warnings would only hide the error now.
                    stack.enter_context(warnings.catch_warnings(action="ignore"))
                faults.append(error.with_traceback(None))
    bullets = "".join(f"\n- {fault}" for fault in faults)
    if faults and on_error == "skip" and found:
        warn(f"Skipped {len(faults)} faulty file(s):{bullets}")
    elif len(faults) == 1 and not found:
        raise faults[0]
    elif faults:
        kind = ValueError if isinstance(faults[0], ValueError) else FileNotFoundError
        advice = "\nTo read the others, pass on_error='skip', or --skip-faulty." * bool(found)
        raise kind(f"{len(faults)} file(s) cannot be read:{bullets}{advice}")
    elif not found:
        warn(f"There is no document in {', '.join(names):.300}.")
    return found


def read_each(
    files: Iterable[InputFile], parse: Parser, encoding: str | None, on_error: str
) -> list[Document]:
    """Return a document for each file, which it remembers, to be written back byte for byte."""

    def remembering(file: InputFile) -> list[Document]:
        document = parse(file, encoding)
        vars(document)[AS_READ] = parse.__name__, file
        return [document]

    return read_all(files, remembering, on_error)


@contextmanager
def open_zip(source: Path | IO[bytes], name: object) -> Iterator[zipfile.ZipFile]:
    """Open an archive; damage that shows inside the block is a ``ValueError`` too."""
    try:
        with zipfile.ZipFile(source) as archive:
            members = archive.infolist()
            check_unpacked(len(members), sum(member.file_size for member in members), name)
            yield archive
    # zipfile raises RuntimeError for encrypted members and unknown compression.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"{name} is not a readable zip archive: {error}.") from error


def check_unpacked(n_files: int, n_bytes: int, name: object) -> None:
    if n_files > _limits.MAX_ARCHIVE_FILES or n_bytes > _limits.MAX_UNPACKED_BYTES:
        raise ValueError(
            f"{name} unpacks to {n_files:,} files and {n_bytes:,} bytes; the limits are "
            f"{_limits.MAX_ARCHIVE_FILES:,} and {_limits.MAX_UNPACKED_BYTES:,}. Unpack it first."
        )


def member_path(member: zipfile.ZipInfo) -> PurePosixPath:
    """Return a member's path, which Windows programs may write with backslashes."""
    return PurePosixPath(member.filename.replace("\\", "/"))


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: object) -> bytes:
    """Return the content of a member, unless it is over the size limit."""
    _limits.check_size(member.file_size, name)
    with archive.open(member) as file:
        # Asking for the declared size keeps a false one from costing memory.
        return file.read(member.file_size + 1)
