"""Downloading a corpus into the cache."""

import tempfile
from pathlib import Path
from typing import IO, Any

from skarg.datasets._archives import building, holds, unpack
from skarg.datasets._catalog import Corpus

MAX_DOWNLOAD_BYTES = 1024**3
_TIMEOUT_SECONDS = 30


class _LimitedFile:
    """A file that refuses to grow past the download limit."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.flush = file.flush

    def write(self, chunk: bytes) -> None:
        if self._file.tell() + len(chunk) > MAX_DOWNLOAD_BYTES:
            raise ValueError(f"The download is larger than {MAX_DOWNLOAD_BYTES:,} bytes.")
        self._file.write(chunk)


def download(corpus: Corpus, url: str, pattern: str, folder: Path) -> None:
    """Fetch, verify and unpack ``url``; ``folder`` appears only if all three succeed."""
    import pooch

    def fetch(source: str, target: str, _: Any) -> None:
        http = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=1 << 16)
        with Path(target).open("wb") as file:
            http(source, _LimitedFile(file), None)

    with building(folder) as partial, tempfile.TemporaryDirectory(dir=partial.parent) as scratch:
        name = url.rsplit("/", 1)[-1]
        archive = Path(pooch.retrieve(url, corpus.sha256, name, scratch, downloader=fetch))
        if not holds(archive, pattern):
            raise ValueError(f"{name} holds no file like {pattern}.")
        unpack(archive, partial)
        for inner, expected in corpus.inner_sha256.items():
            found = [pooch.file_hash(str(path)) for path in partial.rglob(inner)]
            if found != [expected]:
                raise ValueError(
                    f"The SHA256 hash of {inner} should be {expected}, but is "
                    f"{', '.join(found) or 'unknown, as the file is missing'}."
                )
