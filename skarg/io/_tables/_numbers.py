"""Reading a column as numbers, where that loses nothing and can be done in one way only."""

import re
from decimal import Decimal

Numbers = list[int | float | None]
# No leading zero and no plus sign, which mark codes and telephone numbers.
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})")
NUMBER = re.compile(r"-?(?:(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
# For each decimal mark, the numbers that have it or might, with or without marked thousands.
LOCAL_NUMBER = {
    mark: re.compile(
        rf"-?(?:[0-9]+|[1-9][0-9]{{0,2}}([{other} \u2009'’])[0-9]{{3}}(?:\1[0-9]{{3}})*)"
        rf"(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]+)?"
    )
    for mark, other in (",.", ".,")
}
WHOLE = re.compile(r"(?:0|-?[1-9][0-9]{0,17})(?:\.0+)?")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．－−", "0123456789.--")


def to_numbers(cells: list[str], mark: str = "") -> Numbers | None:
    """Return a column as numbers, plain or such as 1.200,5, if it can be read in one way only.

    ``mark`` is the decimal mark for a column that does not show its own, as 12.500 does not.
    """
    cells = _narrow(cells)
    marks = decimal_marks(cells)
    has_two_readings = is_ambiguous(cells)
    if mark and has_two_readings:
        marks = [mark]
    else:
        numbers = _plain_numbers(cells)
        if numbers is not None or not marks or has_two_readings:
            return numbers
    # With no decimal mark and no small number, 612 345 678 and 10.100.200.250 may well be codes.
    if not has_two_readings and not any(marks[0] in cell or 0 < len(cell) < 4 for cell in cells):
        return None
    plain = [re.sub(f"[^-+0-9eE{marks[0]}]", "", cell).replace(",", ".") for cell in cells]
    return _plain_numbers(plain)


def decimal_marks(cells: list[str]) -> list[str]:
    """Return the decimal marks with which every filled cell would be a number."""
    filled = list(filter(None, _narrow(cells)))
    return [mark for mark, form in LOCAL_NUMBER.items() if all(map(form.fullmatch, filled))]


def is_ambiguous(cells: list[str]) -> bool:
    """Tell whether a column has other values with each decimal mark, as 12.500 and 1,234 have."""
    return len(decimal_marks(cells)) == 2 and any("." in cell or "," in cell for cell in cells)


def label_numbers(cells: list[str], merge: bool) -> Numbers | None:
    """Return labels as numbers, unless one would change, as 1.10 and 1e3 would, or two would join.

    With ``merge``, 1 and 1.0 are one label if all are whole numbers.
    """
    spellings = set(filter(None, cells))
    numbers = _plain_numbers(_narrow(cells))
    if numbers is None:
        return None
    if merge and all(map(WHOLE.fullmatch, _narrow(list(spellings)))):
        return numbers
    pairs = set(zip(_narrow(cells), numbers, strict=True)) - {("", None)}
    is_exact = all(
        cell == str(number) or (WHOLE.fullmatch(cell) and Decimal(cell) == number)
        for cell, number in pairs
    )
    return numbers if is_exact and len(set(numbers) - {None}) == len(spellings) else None


def _narrow(cells: list[str]) -> list[str]:
    return [cell if cell.isascii() else cell.translate(_FULL_WIDTH) for cell in cells]


def _plain_numbers(cells: list[str]) -> Numbers | None:
    """Return the cells as numbers, or None if one of them is neither a number nor empty."""
    if all(_INTEGER.fullmatch(cell) for cell in cells if cell):
        return [int(cell) if cell else None for cell in cells]
    if not all(NUMBER.fullmatch(cell) and abs(float(cell)) < 1e308 for cell in cells if cell):
        return None
    exact = [Decimal(cell) if cell else None for cell in cells]
    whole = all(abs(value) < 10**18 and value == int(value) for value in exact if value)
    return [None if value is None else int(value) if whole else float(value) for value in exact]
