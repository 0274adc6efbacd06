"""Phrases that messages and pages share."""


def count(number: int, noun: str) -> str:
    """Return, for instance, "1 row" or "2 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
