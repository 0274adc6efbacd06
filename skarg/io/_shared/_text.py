"""From a file to its bytes, and from bytes to text."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import IO

from skarg._utils.warning import warn
from skarg.io._shared import _limits

Spans = list[tuple[int, int]]
BOM = "\ufeff"
BLOCK_BYTES = 1 << 20
# A pipe cannot be read twice, so its encoding is judged from this many blocks.
_PIPE_BLOCKS = 8
_NAME_IT = (
    "name its encoding, such as cp1252, cp1251, mac-roman or gbk (encoding='cp1251' in Python, "
    "--encoding cp1251 in the command)"
)
_ADVICE = f"If this is a text file, mend that line, save the file as UTF-8, or {_NAME_IT}."
WESTERN = "cp1252"
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# chardet confuses these with one another too often to read them unasked. It is offered them so
# that it does not take them for Windows-1252.
_OTHERS = (
    *("cp1250", "cp1251", "cp1253", "cp1254", "iso8859-2", "koi8-r", "mac-roman"),
    *("gb18030", "big5", "cp932", "cp949"),
)
_CONTEXT_BYTES = 100
_SAMPLE_BYTES = 100_000
_NOT_ASCII = re.compile(rb"[\x80-\xff]++(?:[\0-\x7f]{1,200}+[\x80-\xff]++)*+")
# chardet scores a few words near 0 in every encoding, and its order is then chance.
_TIE = 0.002
# What chardet overlooks: a few words of another code page, as in "itÕs", "Wa³êsa" and "Äà".
_MISPLACED = re.compile(
    r"[a-z][À-ÖØ-ÞŠŽŸ]|\b[ÐÑÒÕ]|[a-z][¡¿•„ˆ‡±³¹¶¼¾][a-zà-ÿ]|\b[À-ÿ]{2,3}\b|[¡-ÿ]{4}"
)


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
    waiting = ""
    mark = BOM
    for block in _decoded_blocks(file, name, encoding):
        waiting += block.removeprefix(mark)
        mark = ""
        # A line feed may follow a last carriage return in the next block.
        end = max(waiting.rfind("\n"), waiting.rstrip("\r").rfind("\r")) + 1
        if end:
            yield "\n".join(split_lines(waiting[:end]))
        waiting = waiting[end:]
        _limits.check_size(len(waiting), name)
    if waiting:
        yield "\n".join(split_lines(waiting))


def lines_of(blocks: Iterable[str]) -> Iterator[str]:
    """Yield the lines of ``line_blocks``, without their ends."""
    for block in blocks:
        yield from block.removesuffix("\n").split("\n")


def _decoded_blocks(file: IO[bytes], name: object, encoding: str | None) -> Iterator[str]:
    """Yield the text of ``file``, with its byte order mark, all in one encoding."""
    blocks = _byte_blocks(file)
    if encoding:
        codec = encoding
    elif file.seekable():
        start = file.tell()
        codec = find_encoding(_byte_blocks(file))
        file.seek(start)
    else:
        head = list(islice(blocks, _PIPE_BLOCKS))
        codec = find_encoding(head)
        blocks = chain(head, blocks)
    # A codec that writes a byte order mark takes it off in reading.
    mark = BOM if not encoding and "".encode(codec) else ""
    is_guess = not encoding and codec == WESTERN
    line = 1

    def place(before: str) -> str:
        return f"{name}, line {line + len(split_lines(before)) - 1}"

    try:
        for text in codecs.iterdecode(blocks, codec):
            if "\0" in text:
                before = text.partition("\0")[0]
                raise ValueError(f"{place(before)}: found a NUL character. {_ADVICE}")
            odd = re.search(r"[^\0-\x7f]", text) if is_guess else None
            if odd:
                quoted = text[max(odd.start() - 15, 0) : odd.end() + 15]
                warn(
                    f"{place(text[: odd.start()])} is not UTF-8. Read as Windows-1252, the file "
                    f"says {quoted!r}. If that is wrong, {_NAME_IT}."
                )
                is_guess = False
            yield mark + text
            mark = ""
            line += text.count("\n") or text.count("\r")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(codec, "replace")
        problem = f"byte 0x{error.object[error.start]:02X} is not valid {codec}"
        raise ValueError(f"{place(before)}: {problem}. {_ADVICE}") from None
    except UnicodeError as error:
        raise ValueError(f"{name}: {error}. Name the byte order too, as in utf-16-le.") from None


def _byte_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """Yield blocks that end with a line, unless the line is very long."""
    while block := file.read(BLOCK_BYTES):
        yield block + file.readline(BLOCK_BYTES)


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF and CR only; ``str.splitlines`` also splits at characters found in text."""
    if "\r" not in text:
        return text.split("\n")
    # CR CR LF is what CRLF becomes when it is written in text mode on Windows.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def find_encoding(blocks: Iterable[bytes]) -> str:
    """Return UTF-16, UTF-32 or Windows-1252 if the file is that, and else UTF-8, to fail by."""
    sample = _sample(blocks)
    if not sample:
        return "utf-8"
    import chardet

    offered = ("utf-8", WESTERN, *_WIDE, *_OTHERS)
    ranking = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=offered, compat_names=False
    )
    best = ranking[0]
    if best["encoding"] in (*_WIDE, "utf-8", None):
        return best["encoding"] or "utf-8"
    western = sample.decode(WESTERN, "replace")
    tied = (each for each in ranking if each["confidence"] >= best["confidence"] - _TIE)
    fits = any(sample.decode(str(each["encoding"]), "ignore") == western for each in tied)
    # Characters that are sound as UTF-8 show a file of UTF-8 with a stray byte.
    n_odd = _n_special(sample.decode("utf-8", "ignore")) + len(_MISPLACED.findall(western))
    return WESTERN if fits and 10 * n_odd <= _n_special(western) else "utf-8"


def _n_special(text: str) -> int:
    return sum(not character.isascii() for character in text)


def _sample(blocks: Iterable[bytes]) -> bytes:
    """Gather the passages that are not ASCII, since the rest would drown them."""
    sample = b""
    for number, block in enumerate(blocks):
        if number == 0 and b"\0" in block:
            # UTF-32 that is cut inside a character would pass for UTF-16.
            return block[: len(block) // 4 * 4]
        runs = () if block.isascii() else _NOT_ASCII.finditer(block)
        sample += b"".join(
            block[max(run.start() - _CONTEXT_BYTES, 0) : run.end() + _CONTEXT_BYTES] for run in runs
        )
        if len(sample) > _SAMPLE_BYTES:
            break
    return sample[:_SAMPLE_BYTES]
