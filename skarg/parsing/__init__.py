"""The built-in constituency parser, and the means to train and score one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

# Names load on first use, so that splitting text into sentences or words does not pay for torch.
_HOMES = {
    "ConstituencyParser": "_parser",
    "bracket_scores": "_evaluation",
    "load_treebank": "_treebanks",
    "normalize_tree": "_treebanks",
    "train_parser": "_trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
