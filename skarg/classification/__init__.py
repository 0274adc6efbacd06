"""Classifiers of tree graphs."""

from typing import TYPE_CHECKING

from skarg._lazy import lazy_names

if TYPE_CHECKING:
    from skarg.classification._recurrent import BiLSTMClassifier, TreeLSTMClassifier
    from skarg.classification._svm import TreeKernelSVC
    from skarg.classification._tcgnn import TCGNNClassifier

__all__ = ["BiLSTMClassifier", "TCGNNClassifier", "TreeKernelSVC", "TreeLSTMClassifier"]

__getattr__, __dir__ = lazy_names(
    __name__,
    {
        "BiLSTMClassifier": "_recurrent",
        "TCGNNClassifier": "_tcgnn",
        "TreeKernelSVC": "_svm",
        "TreeLSTMClassifier": "_recurrent",
    },
)
