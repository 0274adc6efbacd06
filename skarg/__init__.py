"""Argument mining for scikit-learn."""

from lazy_loader import attach_stub

from skarg.persistence import find_moved_names as _find_moved_names

__version__ = "0.3.0"
__all__ = [
    "ArgumentGraphTransformer",
    "ArgumentMiner",
    "BiLSTMClassifier",
    "Component",
    "ConstituencyParser",
    "Document",
    "DummyLinkPredictor",
    "Explanation",
    "Fragment",
    "GCNLinkPredictor",
    "Graphs",
    "KeyPointAnalyzer",
    "Link",
    "StanceClassifier",
    "TCGNNClassifier",
    "TreeGraphTransformer",
    "TreeKernelSVC",
    "TreeLSTMClassifier",
    "load",
    "save",
]

__getattr__, __dir__, _ = attach_stub(__name__, __file__)
_find_moved_names()
