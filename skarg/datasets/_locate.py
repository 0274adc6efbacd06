"""Finding a corpus: in a given place, under ``SKARG_DATA``, in the cache, or by download."""

import fnmatch
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from skarg._utils.cache import cache_folder
from skarg._utils.warning import warn
from skarg.datasets._archives import building, download, holds, unpack
from skarg.datasets._catalog import Corpus
from skarg.io import StrPath, is_litter

_MAX_DEPTH = 6


def locate(corpus: Corpus, path: StrPath | None, pattern: str) -> tuple[Path, Path]:
    """Return the place that holds ``corpus``, and the folder of its files that match ``pattern``.

    The place is a folder or an archive, in which ``find`` can look for the other files.
    """
    places = []
    if path is not None:
        given = Path(path).expanduser().absolute()
        if not given.exists():
            raise FileNotFoundError(f"{given} does not exist. {advice(corpus)}")
        place = given / corpus.folder if (given / corpus.folder).is_dir() else given
        if folder := find(place, pattern):
            return place, folder
        if given.is_file():
            raise FileNotFoundError(f"{given} holds no file like {pattern}. {advice(corpus)}")
        places.append(given)
    place, folder = _locate_unasked(corpus, pattern, places)
    if path is not None:
        warn(f"{path} holds no file like {pattern}; reading {place}.")
    return place, folder


def find(place: Path, pattern: str) -> Path | None:
    """Return the shallowest folder in ``place`` with a file like ``pattern``; unzip if need be."""
    if place.is_file():
        return find(_unpacked(place), pattern) if holds(place, pattern, place.name) else None
    archives = []
    name = pattern.rsplit("/", 1)[-1]
    for folder, files in _walk(place):
        if any((folder / file).match(pattern) for file in fnmatch.filter(files, name)):
            return folder
        archives += [folder / file for file in files if file.lower().endswith(".zip")]
    damaged = None
    for archive in archives:
        try:
            wanted = holds(archive, pattern, archive.name)
        except ValueError as error:
            # It may be an unrelated file, so it matters only if no other archive serves.
            damaged = damaged or ValueError(f"In {archive.parent}: {error}")
            continue
        if wanted:
            return find(_unpacked(archive), pattern)
    if damaged:
        raise damaged
    return None


def advice(corpus: Corpus) -> str:
    """Say where to get ``corpus`` and where to put it."""
    home = os.environ.get("SKARG_DATA")
    where = (
        f"put it in {Path(home, corpus.folder)}"
        if home
        else f"set SKARG_DATA to a folder and put it in $SKARG_DATA/{corpus.folder}"
    )
    return (
        f"Get {corpus.title} from {corpus.page}, then pass the zip or its folder as path=, "
        f"or {where}."
    )


def _locate_unasked(corpus: Corpus, pattern: str, tried: list[Path]) -> tuple[Path, Path]:
    places = []
    home = os.environ.get("SKARG_DATA")
    if home:
        names = [corpus.folder, f"{corpus.folder}.zip"]
        names += [corpus.url.rsplit("/", 1)[-1]] if corpus.url else []
        places += [Path(home).expanduser().absolute() / name for name in names]
    cached = cache_folder() / "corpora" / corpus.folder
    for place in [*places, cached]:
        folder = find(place, pattern) if place.exists() else None
        if folder:
            return place, folder
    looked = ", ".join(map(str, [*tried, *places[:1], cached]))
    missing = f"{corpus.title} was not found (no file like {pattern} in {looked})"
    if corpus.url is None:
        raise FileNotFoundError(f"{missing}, and its terms allow no download. {advice(corpus)}")
    if not cached.exists():
        try:
            download(corpus, corpus.url, pattern, cached)
        except (OSError, ValueError) as error:
            raise FileNotFoundError(
                f"{missing}, and downloading it failed. {advice(corpus)} The failure: {error}"
            ) from error
        if folder := find(cached, pattern):
            return cached, folder
    raise FileNotFoundError(f"{missing}. Delete {cached} to download it again. {advice(corpus)}")


def _walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder with the names of its files, breadth first."""
    level = [root]
    for _ in range(_MAX_DEPTH + 1):
        below = []
        for folder in level:
            try:
                entries = [entry for entry in os.scandir(folder) if not is_litter(entry.name)]
            except PermissionError:
                if folder == root:
                    raise
                continue
            below += sorted(Path(entry) for entry in entries if entry.is_dir())
            yield folder, sorted(entry.name for entry in entries if entry.is_file())
        level = below


def _unpacked(archive: Path) -> Path:
    """Unpack once into the cache, since the archive's own folder may be read-only."""
    with archive.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    folder = cache_folder() / "corpora" / "unpacked" / digest[:32]
    if not folder.is_dir():
        try:
            with building(folder) as partial:
                unpack(archive, partial)
        except PermissionError as error:
            raise PermissionError(
                f"{archive} cannot be unpacked into {folder.parent}. Set SKARG_CACHE to a "
                "writable folder, or unzip it and pass the folder."
            ) from error
    return folder
