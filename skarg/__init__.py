"""Argument mining for scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skarg.classification import TCGNNClassifier, TreeKernelSVC
    from skarg.features import ArgumentGraphTransformer, TreeGraphTransformer
    from skarg.linking import GCNLinkPredictor
    from skarg.parsing import ConstituencyParser
    from skarg.structures import Component, Document, Fragment, Graphs, Link

__version__ = "0.1.0"
__all__ = [
    "ArgumentGraphTransformer",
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
]

# Names load on first use, so that readers and kernels do not pay for torch.
_HOMES = {
    "ArgumentGraphTransformer": "features",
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


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"skarg.{_HOMES[name]}"), name)
    if name in _SUBPACKAGES:
        return import_module(f"skarg.{name}")
    raise AttributeError(f"module 'skarg' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_SUBPACKAGES, "__version__"})
