"""The built-in constituency parser, and the means to train and score one."""

from typing import TYPE_CHECKING

from skarg._lazy import lazy_names

if TYPE_CHECKING:
    from skarg.parsing._evaluation import bracket_scores
    from skarg.parsing._parser import ConstituencyParser
    from skarg.parsing._trainer import train_parser
    from skarg.parsing._treebanks import load_treebank, normalize_tree

__all__ = [
    "ConstituencyParser",
    "bracket_scores",
    "load_treebank",
    "normalize_tree",
    "train_parser",
]

__getattr__ = lazy_names(
    __name__,
    {
        "ConstituencyParser": "_parser",
        "bracket_scores": "_evaluation",
        "load_treebank": "_treebanks",
        "normalize_tree": "_treebanks",
        "train_parser": "_trainer",
    },
)
