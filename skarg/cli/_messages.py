"""Everything that goes to standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A file's words reach messages, and must not steer the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    """Print a line of progress."""
    print(printable(message), file=sys.stderr)


def printable(text: str) -> str:
    """Return ``text`` with no control characters but tabs and line feeds."""
    return _CONTROLS.sub("\ufffd", text)


def describe(error: BaseException | str) -> str:
    """Return an error or a warning as one line."""
    message = str(error) or type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}." if error.filename else error.strerror
    return " ".join(" ".join([message, *getattr(error, "__notes__", ())]).split())


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Say which input a model refused, since a model knows only the rows that it is given."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {describe(error)}") from error


def warning_printer() -> Callable[..., None]:
    """Return a stand-in for ``warnings.showwarning`` that says each thing once, on one line."""
    said = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        line = describe(message)
        if line not in said:
            said.add(line)
            say(f"skarg: warning: {line}")

    return show
