"""Warnings that point at the user's own line, however deep in skarg they arise."""

import sys
import warnings
from itertools import takewhile
from traceback import walk_stack


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Give a warning in the name of the nearest caller outside skarg."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    own = list(takewhile(lambda module: module.startswith("skarg."), modules))
    warnings.warn(message, category, stacklevel=len(own) + 1)
