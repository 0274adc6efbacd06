"""Helpers for searching and cross-validating."""

from skarg.model_selection._out_of_fold import cross_val_link_proba
from skarg.model_selection._pruning import PruningCallback

__all__ = ["PruningCallback", "cross_val_link_proba"]
