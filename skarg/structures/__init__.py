"""The containers that pass between readers, transformers and estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skarg.structures._document import Document
from skarg.structures._document_parts import Component, Link

if TYPE_CHECKING:
    from skarg.structures._graphs import Graph, Graphs

__all__ = ["Component", "Document", "Graph", "Graphs", "Link"]


def __getattr__(name: str) -> Any:
    # Graphs needs nltk, whose import takes a second that readers of documents should not pay.
    if name in ("Graph", "Graphs"):
        return getattr(import_module("skarg.structures._graphs"), name)
    raise AttributeError(f"module 'skarg.structures' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
