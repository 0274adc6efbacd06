"""The container that every transformer returns and every estimator takes."""

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from skarg._utils.ragged import object_array
from skarg.structures._dependencies import conllu_sentences, dependency_graphs, spacy_sentences
from skarg.structures._networkx import networkx_graphs
from skarg.structures._packing import pack_graphs
from skarg.structures._preorder import in_preorder
from skarg.structures._python import python_graphs
from skarg.structures._rows import joined, taken
from skarg.structures._trees import flat_trees, tree_graphs

if TYPE_CHECKING:
    from networkx import DiGraph
    from nltk import Tree
    from torch_geometric.data import Data


# Without the cache, taking one graph would cost time in proportion to all of them.
_positions = lru_cache(maxsize=4)(np.arange)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Graphs:
    """A sequence of graphs, packed into NumPy arrays.

    This is what skarg's transformers return and its estimators take. It has ``shape == (n,)`` and
    takes the indices that a 1-D array takes, so scikit-learn can split it. An integer gives one
    :class:`Graph`, and any other index gives ``Graphs``.

    Build one with a transformer, or with a method such as :meth:`from_networkx`. The constructor,
    the arrays' types and any attribute that is not described here are private.

    Attributes
    ----------
    kind : {"trees", "dags", "arguments"}
        What the graphs are. Trees are in pre-order (each node before its children) with their words
        as leaves, and edge ``j`` ends at node ``j + 1``. Directed acyclic graphs (DAGs) keep the
        order of nodes and edges that they came with. A graph of arguments has a node for each
        argument of a document.
    node_offsets, edge_offsets, feature_offsets : ndarray of shape (n + 1,)
        Graph ``i`` owns the rows ``offsets[i]:offsets[i + 1]``.
    labels : ndarray of shape (n_nodes,)
        Each node's place in ``vocabulary``.
    vocabulary : ndarray of str
        Constituent labels, tags and words; for arguments, their texts.
    spans : ndarray of shape (n_nodes, 2)
        Each node's characters in its graph's text, or -1 where unknown.
    edges : ndarray of shape (n_edges, 2)
        Source and target, counted within their graph.
    features : ndarray of shape (n_rows, width)
        One row for each leaf of a tree, each node of a DAG, or each argument.
    texts : ndarray of shape (n,)
        Each graph's sentence or document.
    context : dict of ndarray
        The context columns, with a row for each graph.
    fingerprint : dict of str
        Names the parser and the encoder that made the graphs.

    See Also
    --------
    skarg.TreeGraphTransformer : Makes a tree from each sentence.
    skarg.ArgumentGraphTransformer : Makes a graph from each document's arguments.

    Examples
    --------
    >>> from nltk import Tree
    >>> graphs = Graphs.from_trees([Tree.fromstring("(NP (D a) (N dog))")] * 3)
    >>> graphs[[0, 2]].shape, graphs.parents[:5].tolist()
    ((2,), [-1, 0, 1, 0, 3])
    """

    kind: str
    node_offsets: NDArray[np.int64]
    labels: NDArray[np.int32]
    vocabulary: NDArray[np.object_]
    spans: NDArray[np.int32]
    edge_offsets: NDArray[np.int64]
    edges: NDArray[np.int32]
    edge_types: NDArray[np.int8]
    feature_offsets: NDArray[np.int64]
    features: NDArray[np.floating]
    texts: NDArray[np.object_]
    node_data: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    context: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    fingerprint: Mapping[str, str] = field(default_factory=dict)

    ndim = 1

    @property
    def shape(self) -> tuple[int]:
        """The number of graphs, as a 1-tuple."""
        return (len(self),)

    @property
    def n_nodes(self) -> NDArray[np.int64]:
        """The size of each graph."""
        return np.diff(self.node_offsets)

    @property
    def edge_index(self) -> NDArray[np.int64]:
        """Sources and targets, counted over all nodes, with shape (2, n_edges)."""
        shift = np.repeat(self.node_offsets[:-1], np.diff(self.edge_offsets))
        return np.ascontiguousarray(self.edges.T + shift)

    @property
    def parents(self) -> NDArray[np.int64]:
        """Each node's parent, counted over all nodes, or -1 for a root. It is meant for trees."""
        parents = np.full(len(self.labels), -1, dtype=np.int64)
        sources, targets = self.edge_index
        parents[targets] = sources
        return parents

    @property
    def is_leaf(self) -> NDArray[np.bool_]:
        """Which nodes have no children; in a sentence's tree, the words."""
        return np.bincount(self.edge_index[0], minlength=len(self.labels)) == 0

    @property
    def has_features(self) -> NDArray[np.bool_]:
        """Which nodes have a row in ``features``."""
        return self.is_leaf if self.kind == "trees" else np.ones(len(self.labels), dtype=bool)

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator["Graph"]:
        return (Graph(self, position) for position in range(len(self)))

    def __repr__(self) -> str:
        return (
            f"Graphs({len(self)} {self.kind}, {len(self.labels)} nodes, "
            f"{self.features.shape[1]} features)"
        )

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[np.object_]:
        if dtype is not None and np.dtype(dtype) != object:
            raise TypeError("Graphs are not a matrix of numbers; give them to a skarg estimator.")
        return object_array(list(self))

    @overload
    def __getitem__(self, key: int) -> "Graph": ...
    @overload
    def __getitem__(self, key: slice | ArrayLike) -> "Graphs": ...
    def __getitem__(self, key: int | slice | ArrayLike) -> "Graph | Graphs":
        rows = _positions(len(self))[key]  # type: ignore[index]  # NumPy refuses a wrong key.
        if rows.ndim == 0:
            return Graph(self, int(rows))
        if rows.ndim > 1:
            raise IndexError("Graphs has one dimension; use to_column() for shape (n, 1).")
        return taken(self, rows)

    def to_column(self) -> NDArray[np.object_]:
        """Return the graphs as the column that ``ColumnTransformer`` wants from a transformer.

        To use it there, follow the transformer with ``FunctionTransformer(Graphs.to_column)``.

        Returns
        -------
        ndarray of shape (n, 1)
            A :class:`Graph` in each row. Estimators take this as they take ``Graphs``.
        """
        return np.asarray(self)[:, None]

    @classmethod
    def concatenate(cls, parts: Iterable["Graphs"]) -> "Graphs":
        """Join graphs that the same transformer made.

        Parameters
        ----------
        parts : iterable of Graphs
            One or more, of the same kind and with the same features and context columns.

        Returns
        -------
        Graphs
            The graphs of all parts, in order.
        """
        return joined(list(parts))

    @classmethod
    def from_trees(
        cls, trees: Iterable["Tree"], texts: Sequence[str | None] | None = None
    ) -> "Graphs":
        """Pack ``nltk.Tree`` objects, without features.

        To give the words vectors as well, pass the trees to :class:`~skarg.TreeGraphTransformer`.

        Parameters
        ----------
        trees : iterable of nltk.Tree
            Trees whose leaves are strings.
        texts : sequence of str, optional
            The sentence of each tree, into which ``spans`` then point. By default it is the tree's
            words, joined by spaces.

        Returns
        -------
        Graphs
            One of the kind "trees" for each tree.
        """
        return cls(**pack_graphs("trees", tree_graphs(trees, texts)))

    @classmethod
    def from_networkx(
        cls,
        graphs: Iterable["DiGraph[Hashable]"],
        *,
        label: str = "label",
        features: str | None = None,
    ) -> "Graphs":
        """Pack trees or other directed acyclic graphs from networkx.

        Nodes count in the order of ``graph.nodes``, and a node's children in the order of its
        edges. A graph may have one node, several roots or several parts. A cycle is refused.

        Parameters
        ----------
        graphs : iterable of networkx.DiGraph
            Graphs whose edges point from parent to child. Parallel edges count once. The attributes
            of edges are not read; to keep an edge's label, make it a node between the two ends.
        label : str, default="label"
            The attribute that holds each node's label, which is compared as a string.
        features : str, optional
            The attribute that holds a node's number or vector. By default it is ``features`` or
            ``x``. Nodes without it get zeros. Only the neural classifiers read features.

        Returns
        -------
        Graphs
            One of the kind "dags" for each graph.
        """
        return cls(**pack_graphs("dags", networkx_graphs(graphs, label, features)))

    @classmethod
    def from_python(cls, code: Iterable[object]) -> "Graphs":
        """Pack the syntax trees of Python code. Nothing is run.

        A node's label is its class in the module ``ast``, and names and constants are leaves.

        Parameters
        ----------
        code : iterable of str, ast.AST, function, class or module
            The pieces of code. Except for ``ast`` nodes, ``spans`` point into their source.

        Returns
        -------
        Graphs
            One of the kind "dags" for each piece, with its nodes in pre-order.

        Examples
        --------
        >>> print(Graphs.from_python(["x = y + 1"]).to_trees()[0])
        (Assign (Name x) (BinOp (Name y) Add (Constant 1)))
        """
        return cls(**pack_graphs("dags", python_graphs(code)))

    @classmethod
    def from_conllu(
        cls,
        source: str | os.PathLike[str],
        *,
        features: Sequence[ArrayLike] | None = None,
        encoding: str = "utf-8",
    ) -> "Graphs":
        """Pack the dependency trees of a file in CoNLL-U, the format of Universal Dependencies.

        Each word becomes three nodes, which are its relation, its tag and the word itself, as in
        ``(root (nsubj (PRON We)) (VERB act))``. Its dependents hang from the relation, in the order
        of the text. Several roots hang under a node ``TEXT``. Enhanced dependencies and their empty
        nodes are not read.

        Parameters
        ----------
        source : str or path-like
            The file, or its content as a string.
        features : sequence of array-like, optional
            For each sentence, a row of numbers for each word.
        encoding : str, default="utf-8"
            The file's encoding.

        Returns
        -------
        Graphs
            One of the kind "trees" for each sentence.
        """
        sentences = conllu_sentences(source, encoding)
        return cls(**pack_graphs("trees", dependency_graphs(sentences, features)))

    @classmethod
    def from_spacy(
        cls, docs: Iterable[object], *, features: Sequence[ArrayLike] | None = None
    ) -> "Graphs":
        """Pack spaCy's dependency trees, in the form that :meth:`from_conllu` describes.

        Parameters
        ----------
        docs : iterable of Doc or Span, or one Doc
            Parsed texts, such as ``nlp.pipe(texts)``. Each gives one tree. A single ``Doc`` gives a
            tree for each of its sentences.
        features : sequence of array-like, optional
            For each tree, a row of numbers for each token, such as ``doc.tensor``.

        Returns
        -------
        Graphs
            The trees, which are of the kind "trees".
        """
        return cls(**pack_graphs("trees", dependency_graphs(spacy_sentences(docs), features)))

    def to_trees(self) -> list["Tree"]:
        """Convert to ``nltk.Tree`` objects. DAGs must be trees for that.

        Returns
        -------
        list of nltk.Tree
            One for each graph, without its features.
        """
        if self.kind == "arguments":
            raise ValueError(f"These graphs hold {self.kind}, not trees.")
        trees = in_preorder(self, "to_trees") if self.kind == "dags" else self
        return [tree.to_tree() for tree in flat_trees(trees)]

    def to_pyg(self) -> list["Data"]:
        """Convert to the objects of PyTorch Geometric.

        Returns
        -------
        list of torch_geometric.data.Data
            One for each graph, with ``edge_index``, ``label`` and the features as ``x``, which is
            zero for a tree's inner nodes. :meth:`from_pyg` restores the graphs from them.
        """
        from skarg.structures._pyg import to_data

        return [to_data(self[[position]]) for position in range(len(self))]

    @classmethod
    def from_pyg(cls, data: Iterable["Data"], *, label: str | None = "label") -> "Graphs":
        """Pack directed acyclic graphs from PyTorch Geometric, or what :meth:`to_pyg` gave.

        Parameters
        ----------
        data : iterable of Data, or a Batch
            Graphs whose ``edge_index`` runs from parents to children. ``x``, if present, holds the
            nodes' features.
        label : str or None, default="label"
            The attribute that holds a list or tensor with each node's label. With None, all nodes
            have the same label, which suits graphs that have only ``x``.

        Returns
        -------
        Graphs
            One for each ``Data``, with the nodes in their given order.
        """
        from skarg.structures._pyg import from_data

        return cls.concatenate(cls(**fields) for fields in from_data(data, label))


@dataclass(frozen=True, eq=False)
class Graph:
    """One element of :class:`Graphs`. Estimators take lists and arrays of these too.

    Attributes
    ----------
    graphs : Graphs
        The graphs that this is one of.
    position : int
        Its place among them.
    """

    graphs: Graphs
    position: int

    def __repr__(self) -> str:
        return f"Graph({self.graphs.texts[self.position]!r})"
