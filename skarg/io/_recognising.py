"""Telling from a file's name and first bytes which format of documents it is in."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from pathlib import Path

from skarg.io._aif._reader import read_aif
from skarg.io._arggraph._reader import read_arggraph
from skarg.io._brat._reader import read_brat
from skarg.io._conll._reader import read_conll
from skarg.io._doccano._records import read_doccano
from skarg.io._jsonl._documents import read_jsonl
from skarg.io._label_studio._reader import read_label_studio
from skarg.io._shared._reading import StrPath, is_collection, listed
from skarg.io._webanno._reader import read_webanno
from skarg.structures import Document

_Reader = Callable[..., list[Document]]
_HEAD_BYTES = 1 << 20
_FILES_TRIED = 20
_JSON = (".json", ".jsonl", ".ndjson")
_LIST = r'"(?:{})"\s*:\s*\['
_DOCCANO = r'("start_offset"\s*:|"(labels?|cats|relations)"\s*:\s*\[|"entities"\s*:\s*\[\s*\[)'
# The first that fits wins. A quote inside a JSON string is escaped, so texts cannot pose as keys.
_SIGNS: list[tuple[tuple[str, ...], str, _Reader]] = [
    ((".ann",), "", read_brat),
    ((".tsv",), r"\A\W*FORMAT=WebAnno", read_webanno),
    ((".xml",), "", read_arggraph),
    ((".conll", ".bio", ".iob"), "", read_conll),
    (_JSON, _LIST.format("components"), read_jsonl),
    (_JSON, _LIST.format("nodes"), read_aif),
    ((".aif", ".xaif"), "", read_aif),
    (
        _JSON,
        r'"from_name"\s*:|\A(?=.*"annotation_id").*"(choices|lead_time)"\s*:',
        read_label_studio,
    ),
    (
        _JSON,
        r'\A(?=.*"data"\s*:\s*\{).*' + _LIST.format("annotations|predictions"),
        read_label_studio,
    ),
    (_JSON, r'"start"\s*:\s*\d[^{}]{0,2000}' + _LIST.format("labels"), read_label_studio),
    (_JSON, r'\A(?=.*"(text|data)"\s*:\s*").*' + _DOCCANO, read_doccano),
]


def reader_for(path: StrPath) -> _Reader | None:
    """Return the reader of a file, folder or zip archive, or None for tables and prose."""
    root = Path(path).expanduser()
    if is_collection(root):
        with listed(root) as files:
            found = _first_fit(files)
            # Documents of skarg's own need no components.
            return found or (read_jsonl if any(n.endswith(".jsonl") for n in files) else None)
    if not root.is_file():
        return None
    with root.open("rb") as file:
        head = partial(bytes, file.read(_HEAD_BYTES))
    return _first_fit({root.name: head})


def _first_fit(files: Mapping[str, Callable[[], bytes]]) -> _Reader | None:
    for suffixes, sign, reader in _SIGNS:
        fitting = (read for name, read in files.items() if name.lower().endswith(suffixes))
        for read in islice(fitting, _FILES_TRIED):
            # The signs are ASCII, which in UTF-16 and UTF-32 is only padded with zeros.
            head = read()[:_HEAD_BYTES].replace(b"\0", b"") if sign else b""
            if re.search(sign.encode(), head, re.DOTALL):
                return reader
    return None
