"""Argument mining for scikit-learn."""

from typing import TYPE_CHECKING

from skarg._lazy import lazy_names

if TYPE_CHECKING:
    from skarg.classification import (
        BiLSTMClassifier,
        TCGNNClassifier,
        TreeKernelSVC,
        TreeLSTMClassifier,
    )
    from skarg.features import ArgumentGraphTransformer, TreeGraphTransformer
    from skarg.linking import GCNLinkPredictor
    from skarg.mining import ArgumentMiner
    from skarg.parsing import ConstituencyParser
    from skarg.persistence import load, save
    from skarg.structures import Component, Document, Fragment, Graphs, Link

__version__ = "0.1.0"
__all__ = [
    "ArgumentGraphTransformer",
    "ArgumentMiner",
    "BiLSTMClassifier",
    "Component",
    "ConstituencyParser",
    "Document",
    "Fragment",
    "GCNLinkPredictor",
    "Graphs",
    "Link",
    "TCGNNClassifier",
    "TreeGraphTransformer",
    "TreeKernelSVC",
    "TreeLSTMClassifier",
    "load",
    "save",
]

_HOMES = {
    "ArgumentGraphTransformer": "features",
    "ArgumentMiner": "mining",
    "BiLSTMClassifier": "classification",
    "Component": "structures",
    "ConstituencyParser": "parsing",
    "Document": "structures",
    "Fragment": "structures",
    "GCNLinkPredictor": "linking",
    "Graphs": "structures",
    "Link": "structures",
    "TCGNNClassifier": "classification",
    "TreeGraphTransformer": "features",
    "TreeKernelSVC": "classification",
    "TreeLSTMClassifier": "classification",
    "load": "persistence",
    "save": "persistence",
}
_SUBPACKAGES = {
    *_HOMES.values(),
    "datasets",
    "inspection",
    "io",
    "kernels",
    "metrics",
    "model_selection",
    "nn",
    "plotting",
}

__getattr__, __dir__ = lazy_names(__name__, _HOMES | {name: name for name in _SUBPACKAGES})
