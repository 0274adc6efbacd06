"""What all writers share: safe file names, checking by reading back, and atomic writes."""

import os
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from skarg._utils.files import write_atomically
from skarg._utils.warning import warn
from skarg.io._shared._json import to_json
from skarg.io._shared._reading import AS_READ, InputFile, Parser, StrPath
from skarg.io._shared._text import BOM
from skarg.structures import ANNOTATED, Component, Document, Link, check_documents

# A document's annotation file and, if the format has one, its text file.
Rendered = tuple[bytes, bytes | None]
_UNSAFE_NAME = re.compile(
    r'[\x00-\x1f\ud800-\udfff<>:"\\|?*]|^\.|^$|^__MACOSX$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)',
    re.IGNORECASE,
)
_MAX_NAME_BYTES = 240
_Fact = tuple[str, Hashable]


def as_documents(documents: Document | Iterable[Document]) -> list[Document]:
    """Return a writer's first argument as a list."""
    if isinstance(documents, str | os.PathLike):
        raise TypeError("The documents come first and the path second.")
    listed = [documents] if isinstance(documents, Document) else documents
    return check_documents(listed, "documents")


def fresh_ids(prefix: str, taken: Container[str | None], suffix: str = "") -> Iterator[str]:
    """Yield the numbers from 1 after ``prefix``, but for the ids that are ``taken``."""
    numbered = (f"{prefix}{number}{suffix}" for number in count(1))
    return (id for id in numbered if id not in taken)


def unique_ids(
    wanted: Sequence[str | None],
    prefix: str,
    valid: str = ".+",
    taken: Collection[str] = (),
    suffix: str = "",
) -> list[str]:
    """Keep each id that is valid and not yet used, and number the others after ``prefix``."""
    fresh = fresh_ids(prefix, {*taken, *wanted}, suffix)
    ids: dict[str, None] = {}
    for id in wanted:
        ids[id if id and id not in ids and re.fullmatch(valid, id) else next(fresh)] = None
    return list(ids)


def text_file(text: str) -> bytes:
    """Encode a text for a reader that strips one byte order mark."""
    return (BOM + text if text.startswith(BOM) else text).encode()


def as_input(rendered: Rendered, id: str) -> InputFile:
    """Return what a reader would find, if ``rendered`` were written."""
    content, text = rendered
    beside = None if text is None else InputFile("its text", id, text)
    return InputFile("its annotation", id, content, beside)


@contextmanager
def writing(document: Document, position: int, format: str) -> Iterator[None]:
    """Name the document in errors, and silence the reader that checks what was rendered."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ValueError as error:
        name = position if document.id is None else repr(document.id)
        raise ValueError(f"Cannot write document {name} as {format}: {error}") from None


def _warn_of(lost: Counter[str], format: str) -> None:
    """Warn once of everything that was lost; ``lost`` counts documents."""
    if lost:
        names = [f"{name} (in {n} document{'s' * (n > 1)})" for name, n in lost.items()]
        warn(
            f"Left out or changed, because {format} cannot hold them: {', '.join(names)}. "
            "write_jsonl keeps everything."
        )


def write_each(
    documents: Document | Iterable[Document],
    path: StrPath,
    format: str,
    suffix: str,
    render: Callable[[Document, str], Rendered],
    parse: Callable[[InputFile, str], Document | None],
) -> None:
    """Write a file, or a pair, for each document; nothing is written unless all can be."""
    found = as_documents(documents)
    root = Path(path).expanduser()
    files: dict[Path, bytes] = {}
    lost: Counter[str] = Counter()
    for i, target in enumerate(file_of_each(found, root, suffix)):
        with writing(found[i], i, format):
            content, text = render(found[i], target.stem)
            again = parse(as_input((content, text), target.stem), "utf-8")
        lost.update(_losses(found[i], again))
        if text is not None:
            files[target.with_suffix(".txt")] = text
        files[target] = content
    _warn_of(lost, format)
    if not found:
        root.mkdir(parents=True, exist_ok=True)
    for target, content in files.items():
        # The text beside an annotation may be the very file that was read.
        if not target.is_file() or target.read_bytes() != content:
            write_atomically(target, content)


def write_together(
    documents: Document | Iterable[Document],
    path: StrPath,
    format: str,
    render: Callable[[Document], str],
    parse: Callable[[InputFile], list[Document]],
    frame: tuple[str, str, str] = ("", "", ""),
) -> None:
    """Write one file of documents; ``frame`` is what comes before, between and after them."""
    target = single_file(path)
    pieces = []
    lost = Counter[str]()
    for i, document in enumerate(as_documents(documents)):
        with writing(document, i, format):
            pieces.append(render(document))
            again = parse(InputFile("its record", target.stem, pieces[-1].encode()))
        lost.update(_losses(document, again[0] if again else None))
        lost.update("document ids" for other in again if document.id not in (None, other.id))
    _warn_of(lost, format)
    write_atomically(target, (frame[0] + frame[1].join(pieces) + frame[2]).encode())


def single_file(path: StrPath) -> Path:
    target = Path(path).expanduser()
    if target.is_dir():
        raise IsADirectoryError(f"{target} is a folder; name the file to write.")
    return target


def file_of_each(documents: Sequence[Document], root: Path, suffix: str) -> list[Path]:
    """Return a distinct file under ``root`` for each document, named by its id."""
    if root.suffix.lower() == suffix and not root.is_dir():
        if len(documents) != 1:
            raise ValueError(
                f"{root} can hold one document, not {len(documents)}. Name a folder instead."
            )
        return [root]
    if root.exists() and not root.is_dir():
        raise NotADirectoryError(f"{root} is a file; name a folder, or a {suffix} file.")
    given = [document.id for document in documents]
    spare = fresh_ids("document-", set(given))
    names = [next(spare) if id is None else id for id in given]
    real_root = root.resolve()
    owners: dict[str, int] = {}
    folders: set[str] = set()
    for i, name in enumerate(names):
        parts = name.split("/")
        if any(_UNSAFE_NAME.search(p) or len(p.encode()) > _MAX_NAME_BYTES for p in parts):
            raise ValueError(
                f"The id {name!r} of document {i} is not a safe file name. Give it another, "
                "with dataclasses.replace(document, id=...)."
            )
        folder = real_root.joinpath(*parts[:-1]).resolve()
        if not folder.is_relative_to(real_root):
            raise ValueError(f"The id {name!r} leads out of {root} through a symbolic link.")
        # Windows and macOS take names that differ only in case or accents' encoding as one.
        place = (folder / parts[-1]).relative_to(real_root)
        key = unicodedata.normalize("NFC", place.as_posix()).casefold()
        folders.update(parent.as_posix() for parent in Path(key).parents)
        first = owners.setdefault(key, i)
        if first != i:
            raise ValueError(
                f"Documents {first} ({names[first]!r}) and {i} ({name!r}) would be written to the "
                "same file. Give them different ids."
            )
    for key, i in owners.items():
        if key + suffix in folders or key + ".txt" in folders:
            raise ValueError(f"The file of document {names[i]!r} is the folder of another.")
    return [root / (name + suffix) for name in names]


def recall(document: Document, parse: Parser) -> Rendered | None:
    """Return the UTF-8 files that ``parse`` read ``document`` from, if they still say the same."""
    parser, file = vars(document).get(AS_READ, (None, None))
    with suppress(ValueError):
        if parser == parse.__name__ and parse(file, "utf-8") == document:
            return file.content, file.text_file.content if file.text_file else None
    return None


def _losses(written: Document, read: Document | None) -> list[str]:
    """Return a name for each kind of thing in ``written`` that ``read`` lacks or has changed."""
    if read is None:
        return ["documents with no words"]
    if written == read:
        return []
    missing = Counter(_facts(written))
    missing.subtract(_facts(read))
    names = [name for (name, _), count in missing.items() if count > 0]
    if written.text != read.text:
        same_words = _letters(written.text) == _letters(read.text)
        names.insert(0, "the text's spacing" if same_words else "the text")
    # Of a component that is gone or has moved, every detail differs; one name says it better.
    if len(read.components) < len(written.components):
        names.insert(0, "overlapping, implicit or empty components")
    if len(read.links) < len(written.links):
        names.insert(0, "links")
    if written.text != read.text or len(read.components) < len(written.components):
        names = [name for name in names if name not in ("exact offsets", "component labels")]
    if len(read.links) < len(written.links):
        names = [name for name in names if name not in ("link labels", "link targets")]
    return list(dict.fromkeys(names))


def _letters(text: str) -> str:
    return "".join(text.split())


def _facts(document: Document) -> Iterator[_Fact]:
    for name, value in document.attributes.items():
        # What a format holds without a mark is a person's work anyway.
        if name != ANNOTATED or value is not True:
            yield f"the document attribute {name!r}", _comparable(value)
    for source, kept in document.extras.items():
        for name, value in kept.items() if isinstance(kept, dict) else [("", kept)]:
            for item in value if isinstance(value, list) else [value]:
                yield f"extras[{source!r}]", (name, _comparable(item))
    words = [_letters(component.text) for component in document.components]
    for component in document.components:
        yield "component labels", component.label
        if component.implicit is not None:
            yield "the wording of implicit components", component.implicit
        elif not component.text.strip():
            yield "empty components", component.start
        yield "exact offsets", (component.start, component.end)
        if component.spans:
            yield "discontinuous spans", tuple(component.spans)
        yield from _details(component, "component")
    for link in document.links:
        yield "link labels", link.label
        yield "link targets", (words[link.source], words[link.target])
        if link.target_link is not None:
            yield "links aimed at links", words[document.links[link.target_link].source]
        yield from _details(link, "link")


def _details(part: Component | Link, kind: str) -> Iterator[_Fact]:
    if part.id is not None:
        yield f"{kind} ids", part.id
    if part.probability is not None:
        yield f"{kind} probabilities", part.probability
    for name, value in part.attributes.items():
        yield f"the {kind} attribute {name!r}", _comparable(value)


def _comparable(value: object) -> Hashable:
    try:
        return to_json(value)
    except ValueError:
        return type(value).__name__, repr(value)
