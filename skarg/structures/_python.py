"""Syntax trees of Python code."""

import ast
import inspect
import io
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from skarg.structures._packing import LooseGraph, tree_edges
from skarg.structures._preorder import walk


def python_graphs(code: Iterable[object]) -> Iterator[LooseGraph]:
    """Convert each source text, ``ast`` node, or object whose source can be found."""
    if isinstance(code, str) or not isinstance(code, Iterable):
        raise TypeError(f"code is one {type(code).__name__}; expected a list. Pass [code].")
    return (_parse(piece, row) for row, piece in enumerate(code))


def _parse(code: Any, row: int) -> LooseGraph:
    if isinstance(code, ast.AST):
        return _flatten(code, "", 0)
    try:
        source = code if isinstance(code, str) else inspect.getsource(code)
    except (OSError, TypeError) as error:
        raise TypeError(f"Row {row} is {code!r:.60}, whose source is unknown: {error}") from None
    source = source.removeprefix("\ufeff")
    # A method comes indented, and dedenting would fail on its strings and move its offsets.
    lines = (line for line in source.splitlines() if line.strip()[:1] not in ("", "#"))
    n_added = int(next(lines, "")[:1].isspace())
    try:
        tree: Any = ast.parse("if 1:\n" * n_added + source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        number = getattr(error, "lineno", None)
        line = f" in line {number - n_added}" if number else ""
        cause = getattr(error, "msg", None) or str(error) or "it is nested too deeply"
        raise ValueError(f"Row {row} is not valid Python{line}: {cause}.") from None
    body = tree.body[0].body + tree.body[1:] if n_added else tree.body
    return _flatten(body[0] if len(body) == 1 else ast.Module(body, []), source, n_added)


def _flatten(top: Any, source: str, n_added: int) -> LooseGraph:
    lines = io.StringIO(source, newline="").readlines()
    starts = [0, *accumulate(map(len, lines))]

    def offset(number: int, column: int) -> int:
        line = lines[number - 1 - n_added]
        # Columns count bytes of UTF-8.
        inside = column if line.isascii() else len(line.encode()[:column].decode())
        return starts[number - 1 - n_added] + inside

    nodes, parents = walk(top, _children)
    labels = [node if isinstance(node, str) else type(node).__name__ for node in nodes]
    spans: list[tuple[int, int]] = []
    for node, parent in zip(nodes, parents, strict=True):
        if source and hasattr(node, "end_col_offset"):
            start = offset(node.lineno, node.col_offset)
            spans.append((start, offset(node.end_lineno, node.end_col_offset)))
        else:
            spans.append(spans[parent] if parent >= 0 else (-1, -1))
    return LooseGraph(labels, tree_edges(parents), spans, text=source)


def _children(node: Any) -> list[Any]:
    """List the nodes and names under ``node``, but no ``Load`` or ``Store``, which say little."""
    if isinstance(node, str):
        return []
    if isinstance(node, ast.Constant | ast.MatchSingleton):
        return [repr(node.value)]
    fields = (value for name, value in ast.iter_fields(node) if name != "ctx")
    parts = (part for value in fields for part in (value if isinstance(value, list) else [value]))
    return [part for part in parts if isinstance(part, ast.AST | str)]
