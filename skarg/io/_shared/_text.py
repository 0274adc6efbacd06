"""From a file to its bytes, and from bytes to text."""

import codecs
import os
import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO

from skarg._utils.warning import warn
from skarg.io._shared import _limits

Spans = list[tuple[int, int]]
BOM = "\ufeff"
BLOCK_BYTES = 1 << 20
# With more code pages to choose from, short Western texts would be taken for other scripts.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "cp1252"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32"),
)
_STRAY_BYTE = re.compile(r"[\udc80-\udcff]")
_NAME_IT = "name its encoding (encoding='cp1251' in Python, --encoding cp1251 in the command)"
_ADVICE = f"If this is a text file, save it as UTF-8 or {_NAME_IT}."


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Return the content of a file, unless it is over the size limit."""
    with Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        _limits.check_size(size, path)
        # Pipes and devices report no size.
        content = file.read() if size else file.read(_limits.MAX_FILE_BYTES + 1)
    _limits.check_size(len(content), path)
    return content


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """Return the text of a file, with no byte order mark and its line ends as they are."""
    return decode(read_bytes(path), path, encoding)


def decode(
    content: bytes, name: object, encoding: str | None = None, *, keep_bom: bool = False
) -> str:
    """Decode the file called ``name``, leaving its line ends as they are."""
    text = "".join(_decoded_blocks(BytesIO(content), name, encoding))
    return text if keep_bom else text.removeprefix(BOM)


def line_blocks(file: IO[bytes], name: object, encoding: str | None = None) -> Iterator[str]:
    """Yield the text of ``file`` in blocks of whole lines, with line feeds for line ends."""
    waiting, mark = "", BOM
    for block in _decoded_blocks(file, name, encoding):
        waiting, mark = waiting + block.removeprefix(mark), ""
        # A line feed may follow a last carriage return in the next block.
        end = max(waiting.rfind("\n"), waiting.rstrip("\r").rfind("\r")) + 1
        if end:
            yield "\n".join(split_lines(waiting[:end]))
        waiting = waiting[end:]
        _limits.check_size(len(waiting), name)
    if waiting:
        yield "\n".join(split_lines(waiting))


def _decoded_blocks(file: IO[bytes], name: object, encoding: str | None) -> Iterator[str]:
    """Yield the text of ``file``, with its byte order mark, in ``encoding`` or as chardet finds."""
    codec, line, first, last = encoding or "ascii", 1, True, False
    decoder = codecs.getincrementaldecoder(codec)()

    def place(before: str) -> str:
        return f"{name}, line {line + len(split_lines(before)) - 1}"

    while not last:
        block = file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES)
        last = len(block) < BLOCK_BYTES
        # The other encodings all contain ASCII, so a start in ASCII settles nothing.
        if asked := not encoding and codec == "ascii":
            codec = _ask_chardet(block)
            decoder = codecs.getincrementaldecoder(codec)()
        try:
            text = block.decode(codec) if first and last else decoder.decode(block, last)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(codec, "replace")
            problem = f"byte 0x{error.object[error.start]:02X} is not valid {codec}"
            raise ValueError(f"{place(before)}: {problem}. {_ADVICE}") from None
        if (at := text.find("\0")) >= 0:
            raise ValueError(f"{place(text[:at])}: found a NUL character. {_ADVICE}")
        if asked and codec == "cp1252" and (odd := re.search(r"[^\0-\x7f]", text)):
            # In a damaged UTF-8 file, the byte at fault may come long after the first garbled word.
            valid = _STRAY_BYTE.split(block.decode(errors="surrogateescape"), maxsplit=1)[0]
            sample = text[max(odd.start() - 15, 0) : odd.end() + 15]
            warn(
                f"{place(valid)} is not UTF-8. Read as Windows-1252, the file says {sample!r}. "
                f"If that is wrong, mend that line of the file, or {_NAME_IT}."
            )
        # A codec that writes a byte order mark takes it off in reading.
        yield BOM + text if asked and "".encode(codec) else text
        line, first = line + (text.count("\n") or text.count("\r")), False


def _ask_chardet(block: bytes) -> str:
    import chardet

    found = chardet.detect(
        block, max_bytes=2 * BLOCK_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )
    # It names none for text that starts as some binary format does, such as with "%PDF".
    return found["encoding"] or "utf-8"


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF and CR only; ``str.splitlines`` also splits at characters found in text."""
    if "\r" not in text:
        return text.split("\n")
    # CR CR LF is what CRLF becomes when it is written in text mode on Windows.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")
