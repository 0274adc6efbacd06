"""Atomic file writes."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace ``path`` with ``content``, so a reader sees the old file or the whole new one."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            with suppress(OSError):  # A private file stays private; some disks have no modes.
                shutil.copymode(target, partial)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.errno is not None:  # The caller knows nothing of the partial file.
            raise OSError(error.errno, error.strerror, os.fspath(target)) from None
        raise
    finally:
        with suppress(OSError):
            partial.unlink()
