"""Readers and writers of annotation formats, trees and tables."""

from skarg.io._aif import read_aif
from skarg.io._aif_writer import write_aif
from skarg.io._arggraph import read_arggraph
from skarg.io._arggraph_writer import write_arggraph
from skarg.io._brat import read_brat
from skarg.io._brat_writer import write_brat
from skarg.io._conll import read_conll
from skarg.io._conll_writer import write_conll
from skarg.io._jsonl import read_jsonl, write_jsonl
from skarg.io._table import read_table, write_table
from skarg.io._trees import read_trees, write_trees

__all__ = [
    "read_aif",
    "read_arggraph",
    "read_brat",
    "read_conll",
    "read_jsonl",
    "read_table",
    "read_trees",
    "write_aif",
    "write_arggraph",
    "write_brat",
    "write_conll",
    "write_jsonl",
    "write_table",
    "write_trees",
]
