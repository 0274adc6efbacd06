"""Tree graphs as tensors, with vocabularies learned from the training trees."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from skarg._utils.ragged import gather_ranges, offsets_of
from skarg._utils.vocabulary import learn_vocabulary, look_up
from skarg.classification._shared._context import encode_context, learn_context
from skarg.nn import Constraint, measure_constraints
from skarg.structures import (
    MAX_FRAGMENTS,
    Graphs,
    count_fragments,
    list_dag_fragments,
    list_fragments,
)
from skarg.training import Batch

_TOO_MANY = (
    f"and assignment='enumerated' lists at most {MAX_FRAGMENTS:,} a tree. Use kernel='stk', or "
    "assignment='hard', which finds the best without listing them."
)


@dataclass(frozen=True)
class TreeBatch(Batch):
    """Trees or DAGs joined into one graph. ``features`` has a row for each node in ``featured``.

    ``members`` pairs each listed fragment with each of its nodes, if fragments are enumerated.
    The user's ``constraints`` travel with the data, so that no fitted network holds their code.
    """

    rows: NDArray[np.intp]
    symbols: Tensor
    leaves: Tensor
    featured: Tensor
    features: Tensor
    edge_index: Tensor
    graph: Tensor
    members: Tensor
    context_ids: Tensor
    context_offsets: Tensor
    weights: Tensor
    constraints: Mapping[str, Constraint]
    labels: NDArray[np.object_] | None

    def measure(self, p: Tensor) -> dict[str, Tensor]:
        """Return each graph's violations of the user's constraints by the assignment ``p``."""
        return measure_constraints(
            self.constraints, p, self.edge_index, self.graph, n_graphs=len(self), labels=self.labels
        )


def learn_tree_vocabulary(graphs: Graphs, rows: NDArray[np.intp]) -> dict[str, Any]:
    """Learn the node symbols and the context tokens of the training ``rows``."""
    cased = graphs.kind == "dags"
    names, codes = _symbols(graphs, cased)
    counts: Counter[str] = Counter()
    used = np.bincount(codes[gather_ranges(graphs.node_offsets, rows)[0]], minlength=len(names))
    for name, count in zip(names, used.tolist(), strict=True):
        counts[name] += count
    context = learn_context(graphs.context, rows)
    return {"symbols": learn_vocabulary(counts), "cased": cased, "context": context}


class TreeCollator:
    """Builds batches from rows of ``graphs``. It copies, since workers get read-only arrays."""

    def __init__(
        self,
        graphs: Graphs,
        vocabulary: Mapping[str, Any],
        targets: NDArray[np.intp] | None = None,
        weights: NDArray[np.float64] | None = None,
        *,
        enumerate_for: str | None = None,
        constraints: Mapping[str, Constraint] | None = None,
    ) -> None:
        self._graphs = graphs
        self._constraints = constraints or {}
        self._members = None if enumerate_for is None else _list_members(graphs, enumerate_for)
        names, codes = _symbols(graphs, vocabulary["cased"])
        self._symbols = look_up(vocabulary["symbols"], names)[codes]
        self._is_leaf = graphs.is_leaf
        self._has_features = graphs.has_features
        self._n_columns = len(vocabulary["context"]["cuts"])
        self._context = encode_context(vocabulary["context"], graphs.context)
        self._targets = np.zeros(len(graphs), dtype=np.intp) if targets is None else targets
        self._weights = np.ones(len(graphs)) if weights is None else weights

    def __call__(self, rows: NDArray[np.intp]) -> tuple[TreeBatch, Tensor]:
        graphs = self._graphs
        nodes, node_offsets = gather_ranges(graphs.node_offsets, rows)
        edges, edge_offsets = gather_ranges(graphs.edge_offsets, rows)
        edge_index = graphs.edges[edges].T + np.repeat(node_offsets[:-1], np.diff(edge_offsets))
        bags = (rows[:, None] * self._n_columns + np.arange(self._n_columns)).ravel()
        tokens, bag_offsets = gather_ranges(self._context[1], bags)
        batch = TreeBatch(
            size=len(rows),
            rows=rows,
            symbols=torch.from_numpy(self._symbols[nodes]),
            leaves=torch.from_numpy(np.flatnonzero(self._is_leaf[nodes])),
            featured=torch.from_numpy(np.flatnonzero(self._has_features[nodes])),
            features=torch.from_numpy(
                graphs.features[gather_ranges(graphs.feature_offsets, rows)[0]]
            ),
            edge_index=torch.from_numpy(np.ascontiguousarray(edge_index)),
            graph=torch.from_numpy(np.repeat(np.arange(len(rows)), np.diff(node_offsets))),
            members=torch.from_numpy(self._gather_members(rows, node_offsets)),
            context_ids=torch.from_numpy(self._context[0][tokens]),
            context_offsets=torch.from_numpy(bag_offsets[:-1]),
            weights=torch.from_numpy(self._weights[rows]).float(),
            constraints=self._constraints,
            labels=graphs.vocabulary[graphs.labels[nodes]] if self._constraints else None,
        )
        return batch, torch.from_numpy(self._targets[rows]).long()

    def _gather_members(
        self, rows: NDArray[np.intp], node_offsets: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        if self._members is None:
            return np.zeros((2, 0), dtype=np.int64)
        parts = [self._members[row] for row in rows]
        shifts = np.stack([offsets_of([part[0, -1] + 1 for part in parts]), node_offsets])
        return np.hstack([part + shifts[:, [i]] for i, part in enumerate(parts)])


def _list_members(graphs: Graphs, kernel: str) -> list[NDArray[np.int32]]:
    members = []
    for fragments in (_dag_fragments if graphs.kind == "dags" else _tree_fragments)(graphs, kernel):
        numbers = np.repeat(np.arange(len(fragments)), [len(nodes) for nodes in fragments])
        members.append(np.array([numbers, list(chain(*fragments))], dtype=np.int32))
    return members


def _tree_fragments(graphs: Graphs, kernel: str) -> Iterator[list[tuple[int, ...]]]:
    """List each tree's fragments, but only after counting that none has too many."""
    all_parents = graphs.parents
    trees = [all_parents[start:end] - start for start, end in pairwise(graphs.node_offsets)]
    for row, parents in enumerate(trees):
        count = count_fragments(parents, kernel)
        if count > MAX_FRAGMENTS:
            raise ValueError(
                f"The tree in row {row} has {Decimal(count):.3g} {kernel} fragments, {_TOO_MANY}"
            )
    return (list(list_fragments(parents, kernel)) for parents in trees)


def _dag_fragments(graphs: Graphs, kernel: str) -> Iterator[list[tuple[int, ...]]]:
    for row, edges in enumerate(np.split(graphs.edges.astype(np.int64), graphs.edge_offsets[1:-1])):
        n_nodes = graphs.node_offsets[row + 1] - graphs.node_offsets[row]
        fragments = list(islice(list_dag_fragments(edges.T, n_nodes, kernel), MAX_FRAGMENTS + 1))
        if len(fragments) > MAX_FRAGMENTS:
            raise ValueError(f"The graph in row {row} has too many {kernel} fragments, {_TOO_MANY}")
        yield fragments


def _symbols(graphs: Graphs, cased: bool) -> tuple[list[str], NDArray[np.intp]]:
    """Return the symbols in use and each node's place among them; a word never equals a label."""
    used, codes = np.unique(
        2 * graphs.labels.astype(np.int64) + graphs.is_leaf, return_inverse=True
    )
    labels = graphs.vocabulary[used // 2]
    names = [
        f"word {label if cased else label.lower()}" if is_word else f"node {label}"
        for label, is_word in zip(labels, used % 2, strict=True)
    ]
    return names, codes
