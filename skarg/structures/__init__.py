"""The containers that pass between readers, transformers and estimators."""

from skarg.structures._document import Document
from skarg.structures._document_parts import Component, Link
from skarg.structures._fragment import Fragment
from skarg.structures._graphs import Graph, Graphs

__all__ = ["Component", "Document", "Fragment", "Graph", "Graphs", "Link"]
