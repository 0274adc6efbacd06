"""A per-text disk cache, bounded in size and safe across processes."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_cache_path

from skarg._utils.progress import progress_bar
from skarg._utils.ragged import length_batches
from skarg._utils.warning import warn

Item = TypeVar("Item")
Result = TypeVar("Result")
CacheSetting = bool | str | os.PathLike[str]

_DEFAULT_MEGABYTES = 4096
# A chunk has at most 512 items, and about 30,000 words.
_CHUNK_CHARACTERS, _LEAST_CHARACTERS = 2**18, 2**9
_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, checksum INTEGER, value BLOB)"


def cached_map(
    compute: Callable[[list[Item]], Sequence[bytes]], items: Sequence[Item], **settings: Any
) -> list[bytes]:
    """Return the results of :func:`cached_results` in the order of ``items``."""
    results = dict(cached_results(compute, items, **settings))
    return [results[row] for row in range(len(items))]


def cached_results(
    compute: Callable[[list[Item]], Sequence[bytes]],
    items: Sequence[Item],
    *,
    namespace: str,
    cache: CacheSetting,
    description: str,
    verbose: bool,
) -> Iterator[tuple[int, bytes]]:
    """Yield each item's row and result, in any order, computing each distinct item at most once.

    Items are told apart by ``repr``, and ``namespace`` must name the model and its settings.
    Results are stored chunk by chunk, so an interrupted run keeps its work.
    """
    rows: dict[bytes, list[int]] = {}
    for row, item in enumerate(items):
        rows.setdefault(_key(namespace, item), []).append(row)
    store, sizes = _Store(cache), {key: len(ascii(items[own[0]])) for key, own in rows.items()}
    for chunk in _chunks(list(rows), sizes):
        for key, value in store.read(chunk).items():
            yield from ((row, value) for row in rows.pop(key))
    with progress_bar(len(rows), description, verbose) as progress:
        for chunk in _chunks(list(rows), sizes):
            fresh = dict(zip(chunk, compute([items[rows[key][0]] for key in chunk]), strict=True))
            store.write(fresh)
            yield from ((row, value) for key, value in fresh.items() for row in rows[key])
            progress.update(len(chunk))


def prime_cache(
    items: Sequence[Any], results: Sequence[bytes], *, namespace: str, cache: CacheSetting
) -> None:
    """Store results that other work gave on the side, where :func:`cached_results` will look."""
    keys = (_key(namespace, item) for item in items)
    _Store(cache).write(dict(zip(keys, results, strict=True)))


def _chunks(keys: list[bytes], sizes: dict[bytes, int]) -> list[list[bytes]]:
    """Group items of similar length, which waste little on padding, so that memory is bounded."""
    keys = sorted(keys, key=sizes.__getitem__)
    lengths = [max(sizes[key], _LEAST_CHARACTERS) for key in keys]
    return [[keys[i] for i in chunk] for chunk in length_batches(lengths, _CHUNK_CHARACTERS)]


def _key(namespace: str, item: object) -> bytes:
    return hashlib.blake2b(ascii((namespace, item)).encode(), digest_size=16).digest()


def cache_folder() -> Path:
    """Return the folder that ``SKARG_CACHE`` names, or else the user's cache folder."""
    return Path(os.environ.get("SKARG_CACHE") or user_cache_path("skarg")).expanduser().absolute()


class _Store:
    """An SQLite file. Any fault in it costs time and a warning, never a result."""

    def __init__(self, cache: CacheSetting) -> None:
        self._file: Path | None = None
        if not isinstance(cache, bool | str | os.PathLike):
            raise ValueError(f"cache must be True, False or a folder; got {cache!r}.")
        if cache is True:
            cache = cache_folder()
        if cache is not False:
            self._file = Path(cache).expanduser() / "texts-1.sqlite"
        megabytes = os.environ.get("SKARG_CACHE_MB") or str(_DEFAULT_MEGABYTES)
        if not megabytes.isdecimal():
            raise ValueError(f"SKARG_CACHE_MB must be a whole number; got {megabytes!r}.")
        self._max_bytes = int(megabytes) * 2**20

    def read(self, keys: list[bytes]) -> dict[bytes, bytes]:
        def select(database: sqlite3.Connection) -> dict[bytes, bytes]:
            marks = ",".join("?" * len(keys))
            # The key is read from the row, since a damaged index may point at another text's.
            places = f"SELECT rowid FROM entries WHERE key IN ({marks})"
            query = f"SELECT key, checksum, value FROM entries WHERE rowid IN ({places})"
            wanted, database.text_factory = set(keys), bytes
            return {
                key: value
                for key, checksum, value in database.execute(query, keys)
                if key in wanted and isinstance(value, bytes) and zlib.crc32(value) == checksum
            }

        return self._run(select) or {}

    def write(self, entries: dict[bytes, bytes]) -> None:
        def insert(database: sqlite3.Connection) -> None:
            rows = [(key, zlib.crc32(value), value) for key, value in entries.items()]
            database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)
            while _used_bytes(database) > self._max_bytes:
                oldest = "SELECT rowid FROM entries ORDER BY rowid LIMIT 16"
                if not database.execute(f"DELETE FROM entries WHERE rowid IN ({oldest})").rowcount:
                    break

        self._run(insert)

    def _run(self, work: Callable[[sqlite3.Connection], Result]) -> Result | None:
        if self._file is None:
            return None
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._file, timeout=60)) as database, database:
                database.execute(_SCHEMA)
                return work(database)
        # SQLite's complaint about a damaged schema quotes it, and so may not decode.
        except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
            problem = f"The cache {self._file} cannot be used: {error}."
            if type(error) in (sqlite3.DatabaseError, UnicodeDecodeError) and _remove(self._file):
                remedy = "It was damaged and starts afresh."
            else:
                remedy = "Working without it; delete it, or set SKARG_CACHE to a writable folder."
                self._file = None
            warn(f"{problem} {remedy}")
            return None


def _remove(file: Path) -> bool:
    with suppress(OSError):
        file.unlink(missing_ok=True)
        return True
    return False


def _used_bytes(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size
