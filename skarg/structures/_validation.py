"""Checking what users pass as ``X``."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from skarg.structures._document import Document
from skarg.structures._graphs import Graph, Graphs
from skarg.structures._networkx import is_networkx
from skarg.structures._preorder import in_preorder
from skarg.structures._trees import is_tree

# What the names of the columns that a context column of text gives rise to end in.
SIMILARITIES = ("\tcosine", "\tcoverage")
_TRANSFORMERS = {
    "trees": "TreeGraphTransformer",
    "dags": "TreeGraphTransformer",
    "arguments": "ArgumentGraphTransformer",
}


def as_rows(X: Any, expected: str) -> list[Any]:
    """Return the samples of a list, array, Series or one-column table; ``expected`` names them."""
    if isinstance(X, str | bytes):
        raise TypeError(f"X is a single string; expected a list of {expected}. Pass [text].")
    if is_tree(X):
        raise TypeError(f"X is a single tree; expected a list of {expected}. Pass [tree].")
    if is_networkx(X):
        raise TypeError(f"X is a single graph; expected a list of {expected}. Pass [graph].")
    if hasattr(X, "tocsr") or isinstance(X, Mapping | Set) or not bool(np.iterable(X)):
        what = "sparse matrix" if hasattr(X, "tocsr") else type(X).__name__
        raise TypeError(f"X is a {what}; expected a list of {expected}.")
    if hasattr(X, "columns"):
        if "text" in list(X.columns):
            return list(X["text"])
        if len(X.columns) != 1:
            raise ValueError(
                f"X has the columns {list(X.columns)}, but none named 'text'. "
                "Rename the column that holds the text, or pass only that column."
            )
        X = X.to_numpy()
    if getattr(X, "ndim", 1) == 2 and X.shape[1] == 1:
        X = X[:, 0]
    return list(X)


def check_text(text: Any, place: str) -> str:
    """Return ``text`` if it is a non-blank string; ``place`` says where it stands."""
    if isinstance(text, str):
        if text.strip():
            return str(text)
        raise ValueError(f"{place} is blank. Remove it or fill in its text.")
    is_nan = isinstance(text, float) and text != text
    if text is None or is_nan or type(text).__name__ in ("NAType", "NaTType"):
        raise ValueError(f"{place} is missing ({text!r}). Remove it or fill in its text.")
    raise TypeError(f"{place} is {text!r:.60}, of type {type(text).__name__}; expected a string.")


def check_documents(given: Any, name: str) -> list[Document]:
    """Return the parameter ``name`` as a list, if it holds only Documents."""
    if isinstance(given, Document):
        raise TypeError(f"{name} is a single Document; expected a list of them. Pass [document].")
    if isinstance(given, str) or not np.iterable(given):
        raise TypeError(f"{name} is a {type(given).__name__}; expected a list of Documents.")
    documents = list(given)
    for position, document in enumerate(documents):
        if not isinstance(document, Document):
            raise TypeError(f"{name}[{position}] is {document!r:.60}; expected a Document.")
    return documents


def as_graphs(X: Any, kind: str, owner: str) -> Graphs:
    """Return ``X`` as ``Graphs`` of the given kind, or tell ``owner``'s user how to get there.

    Trees pass for DAGs as they are, and DAGs that are trees for trees, once put in pre-order.
    """
    advice = f"Put {_TRANSFORMERS[kind]}() before it: make_pipeline({_TRANSFORMERS[kind]}(), ...)."
    if isinstance(X, str):
        raise TypeError(f"{owner} takes Graphs, not a single string of raw text. {advice}")
    if not isinstance(X, Graphs):
        rows = as_rows(X, "graphs")
        if rows and all(isinstance(row, Graph) for row in rows):
            X = _regroup(rows)
        elif kind != "arguments" and (not rows or is_tree(rows[0])):
            X = Graphs.from_trees(rows)
        elif kind != "arguments" and is_networkx(rows[0]):
            X = Graphs.from_networkx(rows)
        elif kind != "arguments" and hasattr(rows[0], "edge_stores"):
            X = Graphs.from_pyg(rows)
        else:
            found = type(rows[0]).__name__ if rows else "an empty list"
            found = "raw text" if found in ("str", "str_", "list") else found
            raise TypeError(f"{owner} takes Graphs, not {found}. {advice}")
    if (X.kind == "arguments") != (kind == "arguments"):
        wanted = "trees" if kind == "dags" else kind
        raise TypeError(f"{owner} takes graphs of {wanted}, but these hold {X.kind}. {advice}")
    return in_preorder(X, owner) if (X.kind, kind) == ("dags", "trees") else X


def identity(fingerprint: str) -> str:
    """Return a fingerprint's first word; the rest only names the model for the reader."""
    return fingerprint.partition(" ")[0]


def check_fingerprint(fitted: Mapping[str, str], graphs: Graphs, owner: str) -> None:
    """Refuse graphs from another parser or encoder than those that ``owner`` was fitted on."""
    for part, expected in fitted.items():
        found = graphs.fingerprint.get(part, expected)
        if identity(found) != identity(expected):
            raise ValueError(
                f"{owner} was fitted on graphs whose {part} was {expected!r}, but these come from "
                f"{found!r}. Transform with the same settings as in fit, or fit again."
            )


def _regroup(rows: list[Graph]) -> Graphs:
    source = rows[0].graphs
    if all(row.graphs is source for row in rows):
        return source[np.array([row.position for row in rows])]
    return Graphs.concatenate([row.graphs[[row.position]] for row in rows])
