"""What the caller says about a table, and finding the header and the columns by it."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

HEADER_WINDOW = 50
_ALIASES = {
    "text": ("text", "sentence", "texts", "sentences"),
    "label": ("label", "labels", "annotation", "class"),
}


class Row(NamedTuple):
    """The line on which a row starts, and its cells. An empty line has none."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """How many cells hold something."""
        return sum(bool(cell.strip()) for cell in self.cells)


def column_name(cell: str) -> str:
    """Return a header cell in lower case, with its spaces tidied."""
    return " ".join(unicodedata.normalize("NFKC", cell).replace("\ufeff", "").lower().split())


@dataclass(frozen=True)
class TableOptions:
    """The arguments of ``read_table`` that say how to read the file."""

    text: str | int | None = None
    label: str | int | None = None
    header: int | bool | None = None
    sep: str | None = None
    quoted: bool | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    keeps_unlabelled: bool = False  # Whether empty labels are expected, and so need no warning.

    def __post_init__(self) -> None:
        for name, value in {"text": self.text, "label": self.label, "sheet": self.sheet}.items():
            if isinstance(value, bool) or not isinstance(value, str | int | None):
                raise TypeError(f"{name} must be a name or a position; got {value!r}.")
        header = self.header
        sep = self.sep
        if not (header is None or header is False or (isinstance(header, int) and header > 0)):
            raise ValueError(
                f"header must be a line number counted from 1, or False for none; got {header!r}."
            )
        if header is False and (not isinstance(self.text, int) or isinstance(self.label, str)):
            raise ValueError(
                f"With {self.spell('header', False)}, give columns by position, as in "
                f"{self.spell('text', 0)}."
            )
        if sep is not None and (not isinstance(sep, str) or len(sep) != 1 or sep in '"\r\n '):
            raise ValueError(
                f"sep must be one character, and no quote, space or line end; got {sep!r}."
            )

    def spell(self, option: str, value: object = "") -> str:
        """Return an option as the caller would write it, for a message."""
        return f"{option}={value}"

    def names(self, role: str) -> tuple[str, ...]:
        """Return the names that the "text" or "label" column may have."""
        given = getattr(self, role)
        return (column_name(given),) if isinstance(given, str) else _ALIASES[role]

    def has(self, role: str, cells: Iterable[str]) -> bool:
        """Tell whether one of ``cells`` names the ``role`` column."""
        return not set(self.names(role)).isdisjoint(map(column_name, cells))

    def top(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Yield enough of the first rows that are not blank to find the header among them."""
        for n, row in enumerate((row for row in rows if row.filled), 1):
            yield row
            if n >= 2 * HEADER_WINDOW and row.line > (self.header or 0) + HEADER_WINDOW:
                return

    def find_header(self, top: Sequence[Row]) -> int | None:
        """Return the index of the header in ``top``, or None if no row names the text column."""
        if self.header is not None and not isinstance(self.header, bool):
            return next((i for i, row in enumerate(top) if row.line == self.header), None)
        if top and self.header is not None:
            return 0
        if top and isinstance(self.text, int):
            return _count_titles(top, self.text)
        found = [i for i, row in enumerate(top[:HEADER_WINDOW]) if self.has("text", row.cells)]
        # A title such as "Sentences" may stand above the real header.
        return next((i for i in found if top[i].filled > 1), found[0] if found else None)

    def find_column(self, role: str, header: Sequence[str], source: str) -> int | None:
        """Return the position of the ``role`` column, or None if it is absent and optional."""
        given = getattr(self, role)
        names = list(map(column_name, header))
        if isinstance(given, int):
            if not 0 <= given < len(names):
                raise ValueError(
                    f"{self.spell(role, given)}, but {source} has columns 0 to {len(names) - 1}."
                )
            return given
        wanted = (role,) if given is None and role in names else self.names(role)
        found = [i for i, name in enumerate(names) if name in wanted]
        if len(found) > 1:
            choices = " or ".join(f"{self.spell(role, i)} ({names[i]!r})" for i in found[:9])
            raise ValueError(f"{source} has several possible {role} columns. Pass {choices}.")
        if not found and (role == "text" or given is not None):
            raise ValueError(
                f"{source} has no column named {wanted[0]!r}, only {names!s:.1000}. "
                f"Pass {self.spell(role)} with the name or position of the {role} column."
            )
        return found[0] if found else None


def _count_titles(top: Sequence[Row], text: int) -> int:
    """Count the lone cells above the first wider row, unless they may be a header or texts."""
    n_lone = next((i for i, row in enumerate(top) if row.filled > 1), 0)
    is_set_apart = n_lone == 1 and top[1].line > top[0].line + 1
    starts = [next(i for i, c in enumerate(row.cells) if c.strip()) for row in top[: n_lone + 1]]
    # A title starts at the table's edge. Further right, a lone cell names its column.
    are_titles = all(start != text and start <= starts[-1] for start in starts[:-1])
    return n_lone if is_set_apart or are_titles else 0
