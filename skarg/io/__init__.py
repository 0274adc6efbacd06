"""Readers and writers of annotation formats, trees and tables."""

from skarg.io._arggraph import read_arggraph
from skarg.io._brat import read_brat

__all__ = ["read_arggraph", "read_brat"]
