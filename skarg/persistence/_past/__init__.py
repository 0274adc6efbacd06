"""All that differs between what an earlier release saved and what today's estimators expect.

A step changes an estimator's parameters and fitted state in place. It gets the estimator's public
name, and once released it never changes.
"""

from collections.abc import Callable

from skarg.persistence._past import _classifiers, _edges, _encoders, _format_1, _linking, _mining
from skarg.persistence._past._tables import State as State

FORMAT = 3

# The steps that lead on from each format, in their order.
_STEPS: dict[int, list[Callable[[str, State, State], None]]] = {
    1: [_format_1.to_format_2],
    2: [
        _format_1.complete_format_2,
        _edges.to_format_3,
        _encoders.to_format_3,
        _classifiers.to_format_3,
        _linking.to_format_3,
        _mining.to_format_3,
    ],
}


def migrate(estimator: str, version: int, parameters: State, fitted: State) -> None:
    """Bring the ``parameters`` and the ``fitted`` state up to date."""
    for start in range(version, FORMAT):
        for step in _STEPS[start]:
            step(estimator, parameters, fitted)
