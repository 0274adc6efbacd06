"""What a user knows, as constraints on predictions: rules, and the shares of the classes."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skarg._utils.aliases import Floats
from skarg._utils.parameters import Number, check

Pattern = str | re.Pattern[str] | Callable[[str], object]
KnownRules = Mapping[Any, Hashable]
ClassShares = Mapping[Any, float | Sequence[float]]

# A rule of thumb has exceptions, so its class needs only this mean probability.
RULE_LEVEL = 0.8
# Shares that were rounded may miss a sum of 1 by this much.
_ROUNDING = 0.025


@dataclass(frozen=True)
class Statement:
    """Among the texts that ``pattern`` matches, ``label`` has a mean probability in a range.

    A class's share has no pattern, and speaks of all texts.
    """

    name: str
    label: Hashable
    low: float
    high: float
    pattern: Pattern | None = None

    def matches(self, texts: NDArray[np.object_]) -> NDArray[np.bool_]:
        """Mark the texts that it speaks of."""
        if self.pattern is None:
            return np.ones(len(texts), dtype=bool)
        test = self.pattern if callable(self.pattern) else re.compile(self.pattern).search
        return np.array([bool(test(text)) for text in texts], dtype=bool)

    def violation(self, probabilities: Floats) -> float:
        """Return how far the mean of its class's ``probabilities`` lies outside the range."""
        if not len(probabilities):
            return 0.0
        mean = float(probabilities.mean())
        return max(self.low - mean, mean - self.high, 0.0)


def read_statements(rules: KnownRules | None, class_shares: ClassShares | None) -> list[Statement]:
    """Check the two parameters, and return the rules and then the shares."""
    _check_dict("rules", rules, r"{r'\bshould\b': 'claim'}")
    _check_dict("class_shares", class_shares, "{'claim': 0.3}")
    statements: list[Statement] = []
    for pattern, label in (rules or {}).items():
        name = f"rule {_spelling(pattern)}"
        if not isinstance(label, str | Real | np.bool_):
            raise ValueError(f"The value of the {name} must be one class; got {label!r}.")
        if name in [each.name for each in statements]:
            name += f" #{len(statements) + 1}"
        statements.append(Statement(name, label, RULE_LEVEL, 1.0, pattern))
    shares = [_share(label, share) for label, share in (class_shares or {}).items()]
    least = sum(share.low for share in shares)
    if least > 1 + _ROUNDING:
        raise ValueError(f"class_shares add up to {least:.3g}, but they can be at most 1 together.")
    return statements + shares


def new_classes(statements: list[Statement], labelled: list[Hashable]) -> list[Hashable]:
    """Return the classes that only ``statements`` name, and refuse those that look like slips."""
    shares = {each.label: each for each in statements if each.pattern is None}
    ruled = {each.label for each in statements if each.pattern is not None}
    most = sum(share.high for share in shares.values())
    is_complete = most >= 1 - _ROUNDING
    classes = list(labelled)
    for statement in statements:
        label = statement.label
        if label in classes:
            continue
        is_declared = label in shares and (label in ruled or is_complete)
        spellings = [str(each).strip().casefold() for each in classes]
        if str(label).strip().casefold() in spellings or not (is_declared or len(labelled) < 2):
            raise ValueError(
                f"The {statement.name} names the class {label!r}, but the classes are {classes}. "
                "Mend its spelling. A class that no row is labelled with needs both a rule and an "
                "entry in class_shares, or else shares for all classes."
            )
        classes.append(label)
    if shares.keys() >= set(classes) and len(classes) > 1 and not is_complete:
        raise ValueError(f"class_shares name all classes, so must add up to 1; got {most:.3g}.")
    return classes[len(labelled) :]


def _check_dict(name: str, given: object, example: str) -> None:
    if not isinstance(given, Mapping | None):
        raise ValueError(f"{name} must be a dict such as {example}, or None; got {given!r}.")


def _spelling(pattern: Pattern) -> str:
    if callable(pattern):
        return str(getattr(pattern, "__name__", type(pattern).__name__))
    if not isinstance(pattern, str | re.Pattern):
        raise ValueError(
            f"A key of rules must be a regular expression or a function; got {pattern!r}."
        )
    try:
        spelling = re.compile(pattern).pattern
    except re.error as error:
        raise ValueError(f"The rule {pattern!r} is no regular expression: {error}.") from None
    if "\b" in spelling:
        raise ValueError(
            f"The rule {pattern!r} holds a backspace, which is what Python makes of '\\b'. Put an "
            "r before the opening quote, as in r'\\bshould\\b'."
        )
    return spelling


def _share(label: Hashable, share: float | Sequence[float]) -> Statement:
    place = f"class_shares[{label!r}]"
    ends = list(share) if isinstance(share, Sequence | np.ndarray) else [share, share]
    if isinstance(share, str) or len(ends) != 2:
        raise ValueError(f"{place} must be a share from 0 to 1, or (low, high); got {share!r}.")
    for end in ends:
        check(place, end, Number(0, 1))
    low, high = map(float, ends)
    if low > high:
        raise ValueError(f"{place} must be (low, high), with the lower first; got {share!r}.")
    return Statement(f"share {label}", label, low, high)
