"""Fixed word vectors from a text file."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from skarg._encoders._encoder import Floats
from skarg._text import Span


class Glove:
    """A text file with a word and its numbers on each line. Unknown words get zeros."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self.fingerprint = f"{hashlib.file_digest(file, 'sha256').hexdigest()[:16]} {path.name}"

    def encode_words(self, texts: list[str], spans: list[list[Span]]) -> Iterator[Floats]:
        """Look up each word as it is spelled, and else in lower case."""
        index, table = self._table
        zeros = len(table) - 1
        for text, own in zip(texts, spans, strict=True):
            words = [text[start:end] for start, end in own]
            yield table[[index.get(word, index.get(word.lower(), zeros)) for word in words]]

    @cached_property
    def _table(self) -> tuple[dict[str, int], Floats]:
        index: dict[str, int] = {}
        rows: list[Floats] = []
        with self._path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(file, start=1):
                fields = [
                    field for field in line.rstrip("\n").replace("\t", " ").split(" ") if field
                ]
                is_header = number == 1 and len(fields) == 2 and "".join(fields).isdecimal()
                if fields and not is_header:
                    word, vector = self._read_line(fields, len(rows[0]) if rows else 0, number)
                    index.setdefault(word, len(rows))
                    rows.append(vector)
        if not rows:
            raise ValueError(f"{self._path} holds no word vectors.")
        return index, np.stack([*rows, np.zeros_like(rows[0])])

    def _read_line(self, fields: list[str], width: int, number: int) -> tuple[str, Floats]:
        width = width or max(len(fields) - 1, 1)
        # Published files hold a few "words" with spaces in them, so count from the right.
        word = fields[:-width]
        if word and (len(word) == 1 or not _is_number(word[-1])):
            with suppress(ValueError):
                vector = np.array(fields[-width:], dtype=np.float32)
                if np.isfinite(vector).all():
                    return " ".join(word), vector
        raise ValueError(
            f"{self._path}, line {number}: expected a word and {width} finite numbers, as in "
            f"GloVe's text format; found {' '.join(fields)[:60]!r}."
        )


def _is_number(field: str) -> bool:
    return "." in field and field.lstrip("-").replace(".", "", 1).isdecimal()
