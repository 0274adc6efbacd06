"""The built-in constituency parser, and the means to train and score one."""

from typing import TYPE_CHECKING

from skarg._lazy import lazy_names

if TYPE_CHECKING:
    from skarg.parsing._evaluation import bracket_scores
    from skarg.parsing._parser import ConstituencyParser
    from skarg.parsing._trainer import train_parser

__all__ = ["ConstituencyParser", "bracket_scores", "train_parser"]

__getattr__, __dir__ = lazy_names(
    __name__,
    {
        "ConstituencyParser": "_parser",
        "bracket_scores": "_evaluation",
        "train_parser": "_trainer",
    },
)
