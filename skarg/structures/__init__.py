"""The containers that pass between readers, transformers and estimators."""

from skarg.structures._graphs import Graph, Graphs

__all__ = ["Graph", "Graphs"]
