"""What keeps old files whole when an estimator changes.

A new parameter needs nothing here if its default keeps the old behaviour. Any other change to what
an estimator stores (a new or renamed attribute, weight or ``architecture_`` key) needs a function
that recognises the old form and mends it in place. The files in ``tests/persistence/formats`` fail
until it has one.
"""

from collections.abc import Callable
from typing import Any

# By the class's name in the file; each function gets the parameters and the fitted state.
UPGRADES: dict[str, Callable[[dict[str, Any], dict[str, Any]], None]] = {}


def upgrade(name: str, parameters: dict[str, Any], state: dict[str, Any]) -> None:
    """Bring one stored object up to date."""
    if name in UPGRADES:
        UPGRADES[name](parameters, state)
