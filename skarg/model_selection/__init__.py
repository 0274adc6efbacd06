"""Helpers for comparing, searching and cross-validating."""

from lazy_loader import attach_stub

__all__ = [
    "LabelledSplit",
    "PruningCallback",
    "compare",
    "cross_val_link_proba",
    "format_comparison",
    "search_space",
]

__getattr__, __dir__ = attach_stub(__name__, __file__)[0], __all__.copy
