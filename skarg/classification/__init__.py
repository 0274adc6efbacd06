"""Classifiers of tree graphs."""

from skarg.classification._svm import TreeKernelSVC
from skarg.classification._tcgnn import TCGNNClassifier

__all__ = ["TCGNNClassifier", "TreeKernelSVC"]
