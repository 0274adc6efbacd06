"""Downloading zip archives, looking into them and unpacking them safely."""

import re
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import IO

from tqdm import tqdm

from skarg._utils.progress import progress_bar
from skarg.datasets._catalog import Corpus
from skarg.io import check_unpacked, is_litter, member_path, open_zip

MAX_NESTING = 3
# A nested archive is read into memory to list it.
_MAX_LISTED_BYTES = 256 * 1024**2
MAX_DOWNLOAD_BYTES = 1024**3
_TIMEOUT_SECONDS = 30


def holds(archive: Path | BytesIO, pattern: str, name: str, depth: int = 1) -> bool:
    """Tell whether a file in ``archive``, or in an archive inside it, matches ``pattern``."""
    with open_zip(archive, name) as file:
        members = [m for m in file.infolist() if not any(map(is_litter, member_path(m).parts))]
        if any(member_path(member).match(pattern) for member in members):
            return True
        budget = _MAX_LISTED_BYTES if depth < MAX_NESTING else 0
        for member in members:
            if member_path(member).suffix.lower() == ".zip" and 0 < member.file_size <= budget:
                budget -= member.file_size
                if holds(BytesIO(file.read(member)), pattern, member.filename, depth + 1):
                    return True
    return False


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes ``folder`` only if the block succeeds."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        partial = Path(scratch, "files")
        partial.mkdir()
        yield partial
        try:
            partial.rename(folder)
        except OSError:
            # Another process finished first.
            if not folder.is_dir():
                raise


def unpack(archive: Path, folder: Path) -> None:
    """Unpack ``archive`` into ``folder``, and each zip inside it into a folder beside that zip."""
    waiting = [(archive, folder, archive.name, 1)]
    n_files = n_bytes = 0  # The limits hold for all archives together.
    for source, home, name, depth in waiting:
        if depth > MAX_NESTING:
            raise ValueError(f"{name} is nested more than {MAX_NESTING} archives deep.")
        with open_zip(source, name) as file:
            n_files += len(file.infolist())
            n_bytes += sum(member.file_size for member in file.infolist())
            check_unpacked(n_files, n_bytes, name)
            for member in [each for each in file.infolist() if _is_wanted(each, name)]:
                target = home / member_path(member)
                try:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    # zipfile stops at the declared size, so the limit holds if the header lies.
                    with file.open(member) as content, target.open("xb") as copy:
                        shutil.copyfileobj(content, copy)
                except (FileExistsError, NotADirectoryError):
                    raise ValueError(f"{name} holds {member.filename!r} twice.") from None
                if target.suffix.lower() == ".zip":
                    beside = target.with_name(f"{target.name}.unpacked")
                    waiting.append((target, beside, f"{target.name} in {name}", depth + 1))


def _is_wanted(member: zipfile.ZipInfo, name: str) -> bool:
    """Tell files from folders and litter, and refuse what would lead out of the folder."""
    path = member_path(member)
    if path.is_absolute() or any(re.match(r"\.\.[. ]*$|[A-Za-z]:", p) for p in path.parts):
        raise ValueError(f"{name} holds {member.filename!r}, which lies outside its folder.")
    if any(map(is_litter, path.parts)) or member.filename.endswith(("/", "\\")):
        return False
    if stat.S_ISLNK(member.external_attr >> 16):
        raise ValueError(f"{name} holds the symbolic link {member.filename!r}.")
    return True


class _LimitedFile:
    """A file that shows its growth, and refuses to grow past the download limit."""

    def __init__(self, file: IO[bytes], progress: tqdm) -> None:
        self._file = file
        self._progress = progress
        self.flush = file.flush

    def write(self, chunk: bytes) -> None:
        if self._file.tell() + len(chunk) > MAX_DOWNLOAD_BYTES:
            raise ValueError(f"The download is larger than {MAX_DOWNLOAD_BYTES:,} bytes.")
        self._progress.update(self._file.write(chunk))


def download(corpus: Corpus, url: str, pattern: str, folder: Path) -> None:
    """Fetch, verify and unpack ``url``; ``folder`` appears only if all three succeed."""
    import pooch

    with building(folder) as partial, tempfile.TemporaryDirectory(dir=partial.parent) as scratch:
        name = url.rsplit("/", 1)[-1]
        archive = Path(scratch, name)
        # pooch.retrieve would log scratch paths and advice that is meant for a library's authors.
        fetch = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=1 << 16)
        with (
            archive.open("wb") as file,
            progress_bar(None, f"Downloading {name}", True, "B", unit_scale=True) as progress,
        ):
            fetch(url, _LimitedFile(file, progress), None)
        if corpus.sha256 is not None:
            _check_hash(name, [archive], corpus.sha256)
        if not holds(archive, pattern, archive.name):
            raise ValueError(f"{name} holds no file like {pattern}.")
        unpack(archive, partial)
        for inner, expected in corpus.inner_sha256.items():
            _check_hash(inner, list(partial.rglob(inner)), expected)


def _check_hash(name: str, files: list[Path], expected: str) -> None:
    import pooch

    found = [pooch.file_hash(str(file)) for file in files]
    if found != [expected]:
        raise ValueError(
            f"The SHA256 hash of {name} should be {expected}, but is "
            f"{', '.join(found) or 'unknown, as the file is missing'}."
        )
