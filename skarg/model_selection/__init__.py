"""Helpers for comparing, searching and cross-validating."""

from typing import TYPE_CHECKING

from skarg._lazy import lazy_names

if TYPE_CHECKING:
    from skarg.model_selection._compare import compare
    from skarg.model_selection._out_of_fold import cross_val_link_proba
    from skarg.model_selection._pruning import PruningCallback
    from skarg.model_selection._spaces import search_space

__all__ = ["PruningCallback", "compare", "cross_val_link_proba", "search_space"]

__getattr__, __dir__ = lazy_names(
    __name__,
    {
        "PruningCallback": "_pruning",
        "compare": "_compare",
        "cross_val_link_proba": "_out_of_fold",
        "search_space": "_spaces",
    },
)
