"""``--rule`` and ``--share``: reading them, and checking them against the data."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from skarg._utils.warning import warn
from skarg.cli._settings import split_spec
from skarg.io import clean_cell, label_key, label_numbers

_RULE = r'--rule "claim=\bshould\b"'
_NUMBER = r"(\d+(?:[.,]\d+)?|\.\d+)\s*(%?)"
_SHARE = re.compile(rf"{_NUMBER}(?:\s*(?:-|\u2013|\.\.|to)\s*{_NUMBER})?")
# As alike as "claim" and "cliam".
_ALIKE = 0.8


@dataclass(frozen=True)
class Knowledge:
    """The class of each pattern, and the least and the greatest share of some classes."""

    rules: dict[str, str] = field(default_factory=dict)
    shares: dict[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, rules: list[str] | None, shares: list[str] | None) -> "Knowledge":
        """Read the options as they were typed."""
        known = cls()
        for option in rules or ():
            name, pattern = _rule(option)
            if pattern in known.rules:
                raise ValueError(f"--rule gives the pattern {pattern} twice. Keep one of them.")
            known.rules[pattern] = name
        for option in shares or ():
            name, ends = _share(option)
            if name in known.shares:
                raise ValueError(f"--share names {name!r} twice. A range is written as 20-40%.")
            known.shares[name] = ends
        return known

    def __bool__(self) -> bool:
        return bool(self.rules or self.shares)

    @property
    def parameters(self) -> dict[str, object]:
        """The parameters of a pipeline that ends in a TC-GNN."""
        if not self:
            return {}
        return {"clf__rules": self.rules or None, "clf__class_shares": self.shares or None}

    def check_models(self, specs: Sequence[str]) -> None:
        """Refuse models of which none could use it."""
        if self and not any(map(takes_knowledge, specs)):
            raise ValueError(
                f"--rule and --share teach only a tcgnn, not {' or '.join(specs)}. "
                "Use --model tcgnn, or leave them out."
            )

    def spelled_as(self, labels: list[str], merge: bool) -> "Knowledge":
        """Return it with each class spelled as in ``labels``, or else as it was first typed."""
        typed = [*self.rules.values(), *self.shares]
        usual = {_key(name): name for name in reversed([*labels, *typed])}
        spelling = {n: usual[_key(n)] if merge and n not in labels else n for n in typed}
        rules = {pattern: spelling[name] for pattern, name in self.rules.items()}
        shares = {spelling[name]: ends for name, ends in self.shares.items()}
        if len(shares) < len(self.shares):
            raise ValueError(f"--share names a class twice, among {list(self.shares)}.")
        return Knowledge(rules, shares)

    def check_classes(self, labels: list[str]) -> None:
        """Refuse what the classifier would refuse, before the time to parse the texts is spent."""
        from skarg.classification import new_classes, read_statements

        try:
            new = new_classes(read_statements(self.rules, self.shares), [*labels])
        except ValueError as error:
            raise ValueError(str(error).replace("class_shares", "the --share options")) from None
        classes = [*labels, *map(str, new)]
        if len(classes) < 2:
            raise ValueError(
                f"The labels, rules and shares name only the class {classes[0]!r}; two are needed. "
                "Add a --rule or a --share for another."
            )
        for place, name in enumerate(classes[len(labels) :], len(labels)):
            near = difflib.get_close_matches(name, classes[:place], 1, _ALIKE)
            if near:
                warn(f"{name!r} and {near[0]!r} are learned as two classes. Is one a typo?")

    def check_matches(self, texts: Iterable[str], source: str) -> None:
        """Refuse a pattern from which the shell has evidently taken the backslashes."""
        joined = "\n".join(texts)
        for pattern in self.rules:
            is_stripped = re.fullmatch(r"b[\w ]+b", pattern) and pattern[1:-1] in joined
            if is_stripped and pattern not in joined:
                raise ValueError(
                    f"The rule {pattern} matches no text of {source}. The shell drops each "
                    f"backslash that is not in quotes, so write it as in {_RULE}."
                )


def takes_knowledge(spec: str) -> bool:
    return split_spec(spec)[0] == "tcgnn"


def _rule(option: str) -> tuple[str, str]:
    """Split CLASS=PATTERN at the first sign, since a pattern may hold more of them."""
    name, _, pattern = option.partition("=")
    name = clean_cell(name)
    if not name or not pattern.strip() or re.search(r"\\|\(\?", name):
        raise ValueError(f"--rule takes a class and then a pattern, as in {_RULE}; got {option}.")
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(
            f"--rule {option}: the pattern is no regular expression ({error}). To match a sign "
            "such as ( or ? itself, put a backslash before it."
        ) from None
    # Spaces round the sign, as in "claim = should", are no part of the pattern.
    is_spaced = option.partition("=")[0].endswith(" ")
    return name, pattern.lstrip(" ") if is_spaced else pattern


def _share(option: str) -> tuple[str, tuple[float, float]]:
    name, _, share = option.rpartition("=")
    name = clean_cell(name)
    found = _SHARE.fullmatch(share.strip())
    if name and found:
        first, first_sign, last, last_sign = found.groups()
        low = _fraction(first, first_sign or last_sign)
        high = _fraction(last, last_sign or first_sign) if last else low
        if low <= high <= 1:
            return name, (low, high)
    raise ValueError(
        "--share takes a class and then its share, as in claim=0.3 or claim=30%, or a rising "
        f"range, as in claim=20-40%; got {option}."
    )


def _fraction(number: str, percent_sign: str | None) -> float:
    return float(Decimal(number.replace(",", ".")) / (100 if percent_sign else 1))


def _key(name: str) -> str:
    """Return what all spellings of a label share, as a table's label column is read."""
    key = label_key(name)
    numbers = label_numbers([key], merge=True)
    return str(numbers[0]) if numbers else key
