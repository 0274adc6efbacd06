"""Parsing, checking and printing JSON, with errors that name the place."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np

from skarg.io._shared._limits import MAX_NESTING, check_size
from skarg.io._shared._reading import InputFile
from skarg.io._shared._text import BLOCK_BYTES, split_lines

# A JSON object. Its values come from a file, so their types are checked where they are used.
Json = dict[str, Any]
_KINDS = {
    str: "a string",
    int: "an integer",
    list: "a list",
    dict: "an object",
    bool: "a truth value",
}
_VALUE_START = re.compile(r"[^\s\ufeff]")
_ITEM_START = re.compile(r"[^\s\ufeff,\[\]]")
# UTF-8 cannot hold lone surrogates, and many programs take the others for line ends.
_UNSAFE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


def json_values(
    source: str | Iterable[str], name: str, items: bool = False
) -> Iterator[tuple[int, object]]:
    """Yield each top-level value of a text, or of its ``line_blocks``, with its first line.

    With ``items``, an array stands for its items, and commas between values are passed over.
    """
    blocks = iter(["\n".join(split_lines(source))] if isinstance(source, str) else source)
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    text = ""
    line = 1
    at = 0
    depth = 0
    while True:
        found = (_ITEM_START if items else _VALUE_START).search(text, at)
        gap = text[at : found.start() if found else None]
        line += gap.count("\n")
        at += len(gap)
        depth += gap.count("[") - gap.count("]")
        if not found:
            text = next(blocks, "")
            if text:
                at = 0
                continue
            if depth:
                raise ValueError(f"{name}: not valid JSON: the array's brackets do not match.")
            return
        try:
            value, end = decoder.raw_decode(text, at)
            _check_nesting(value)
        except json.JSONDecodeError as error:
            # The value may go on in the next blocks. Doubling keeps the tries few.
            n_blocks = 0 if text[error.pos :].strip() else 1 + (len(text) - at) // BLOCK_BYTES
            more = "".join(islice(blocks, n_blocks))
            if more:
                text = text[at:] + more
                at = 0
                check_size(len(text), name)
                continue
            last = line + text.count("\n", at, error.pos)
            begun = "" if last == line else f" The value began on line {line}."
            raise ValueError(
                f"{name}, line {last}, column {error.colno}: not valid JSON: "
                f"{error.msg}, at {text[error.pos : error.pos + 20]!r}.{begun} JSON allows no "
                "comments, code fences or commas after the last item."
            ) from None
        except RecursionError:
            raise ValueError(
                f"{name}, line {line}: values are nested deeper than the limit of {MAX_NESTING}."
            ) from None
        except ValueError as error:
            raise ValueError(f"{name}, line {line}: {error}.") from None
        yield line, value
        line += text.count("\n", at, end)
        at = end


def json_value(text: str, name: str) -> object:
    """Return the value of a text, or None unless it holds just one."""
    values = [value for _, value in json_values(text, name)]
    return values[0] if len(values) == 1 else None


def to_json(value: object, indent: int | None = None) -> str:
    """Return ``value`` as strict JSON; raise ``ValueError`` for what JSON cannot hold."""
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, indent=indent, default=_plain)
    except (TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    return escape_unsafe(text)


def escape_unsafe(text: str) -> str:
    """Escape the characters that ``json`` leaves raw, but that break a file of lines."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"JSON cannot hold the {type(value).__name__} {value!r}.")


def _without_repeats(pairs: list[tuple[str, object]]) -> Json:
    value: Json = {}
    for key, item in pairs:
        if key in value:
            raise ValueError(f"the key {key!r} comes twice in one object")
        value[key] = item
    return value


def _check_nesting(value: object) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        groups = [v.values() if type(v) is dict else v for v in level if isinstance(v, dict | list)]
        if not groups:
            return
        level = [item for group in groups for item in group]
    raise RecursionError


def filled(**values: object) -> Json:
    """Return the values that are neither None nor an empty collection."""
    return {key: value for key, value in values.items() if value not in (None, (), [], {})}


def get(record: object, key: str, *kinds: type, default: object = ...) -> Any:
    """Return a value of a JSON object, if it is of one of the ``kinds``."""
    if not isinstance(record, dict):
        raise ValueError(f"expected a JSON object with {key!r}; got {record!r:.80}.")
    value = record.get(key)
    if value is None and default is not ...:
        return default
    # pandas and spreadsheets write 12 as 12.0.
    value = int(value) if type(value) is float and value.is_integer() else value
    if kinds == (int,) and isinstance(value, str) and value.isdecimal():
        value = int(value)
    if type(value) not in kinds:
        expected = " or ".join(_KINDS[kind] for kind in kinds)
        raise ValueError(f"expected {key!r} to be {expected} in {record!r:.100}.")
    return value


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    """Turn a complaint about a value into a ``ValueError`` that says where the value stands."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise ValueError(f"{place}: {error}") from None


def json_records(file: InputFile, encoding: str | None) -> Iterator[tuple[str, Json]]:
    """Yield the objects of JSON Lines or of a JSON array, each after its place."""
    for line, value in json_values(file.text(encoding), file.name):
        for i, record in enumerate(value if isinstance(value, list) else [value]):
            place = f"{file.name}, line {line}" + f", item {i}" * isinstance(value, list)
            if not isinstance(record, dict):
                raise ValueError(f"{place}: a record must be a JSON object; got {record!r:.80}.")
            yield place, record
