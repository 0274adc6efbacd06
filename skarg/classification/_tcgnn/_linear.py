"""The linear model, in which every weight belongs to nodes or to context.

Its state is plain arrays, each with a column for each class: ``terms`` has a row for each of the
sorted ``keys``; ``vectors`` has a row for each feature and then a constant, once for every node
with features, once for a sentence's first word and once for its verbs; ``context`` has a row for
each token.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skarg._utils.aliases import Floats
from skarg._utils.ragged import runs
from skarg.classification._shared._context import context_bags
from skarg.classification._tcgnn._terms import Keys, graph_of_nodes, terms_by_node
from skarg.structures import Graphs

State = Mapping[str, Any]
_NODES_AT_ONCE = 100_000
# The starts of verbs' tags, in the Penn Treebank and in Universal Dependencies.
_VERB_TAGS = ("VB", "MD", "VERB", "AUX")
_DECAY_BY_LEVEL = 0.6
_MAX_LEVELS = 40


def linear_logits(state: State, graphs: Graphs, context: State) -> Floats:
    """Return the logits of each graph."""
    of_nodes = [_summing(part) @ node_logits(state, part) for part in in_chunks(graphs)]
    return np.vstack(of_nodes) + sum(context_logits(state, graphs, context)) + state["bias"]


def node_logits(state: State, graphs: Graphs) -> Floats:
    """Return what each node adds to the logits. The nodes of a term share it equally."""
    logits = (_terms(graphs, state["keys"]) @ state["terms"]).astype(np.float64)
    featured = graphs.has_features
    features = graphs.features.astype(np.float64)
    for scales, weights in zip(_vector_scales(graphs), state["vectors"], strict=False):
        logits[featured] += scales[:, None] * (features @ weights[:-1] + weights[-1])
    return logits


def context_logits(state: State, graphs: Graphs, context: State) -> list[Floats]:
    """Return what each context column adds to the logits."""
    return [bags @ state["context"] for bags in context_bags(context, graphs.context)]


def term_matrix(graphs: Graphs, keys: Keys) -> sparse.csr_array:
    """Return, for each graph, what multiplies the rows of ``terms``."""
    return sparse.vstack([_summing(part) @ _terms(part, keys) for part in in_chunks(graphs)], "csr")


def vector_matrices(graphs: Graphs) -> NDArray[np.float32]:
    """Return, for each graph, what multiplies the rows of ``vectors``; the shape is (3, n, -1)."""
    parts = []
    for part in in_chunks(graphs):
        rows = np.column_stack([part.features, np.ones(len(part.features), np.float32)])
        summing = _summing(part)[:, part.has_features]
        parts.append(
            [(summing * scales.astype(np.float32)) @ rows for scales in _vector_scales(part)]
        )
    return np.concatenate(parts, axis=1)


def add_states(one: State, other: State) -> dict[str, Any]:
    """Return the model whose logits are the sum of the two models'."""
    keys = np.union1d(one["keys"], other["keys"])
    terms = np.zeros((len(keys), len(one["bias"])), dtype=np.float32)
    for state in (one, other):
        terms[np.searchsorted(keys, state["keys"])] += state["terms"]
    rest = {name: one[name] + other[name] for name in ("vectors", "context", "bias")}
    return {"keys": keys, "terms": terms} | rest


def in_chunks(graphs: Graphs) -> Iterator[Graphs]:
    """Yield ``graphs`` in parts whose terms take little memory."""
    sizes = graphs.n_nodes.tolist()
    for rows in runs(range(len(graphs)), sizes.__getitem__, _NODES_AT_ONCE):
        yield graphs[rows[0] : rows[-1] + 1]


def _terms(graphs: Graphs, keys: Keys) -> sparse.csr_array:
    # Undamped, a long text would be far surer than a short one.
    damping = (graphs.n_nodes**-0.25).repeat(graphs.n_nodes).astype(np.float32)
    return sparse.diags_array(damping) @ terms_by_node(graphs, keys)


def _vector_scales(graphs: Graphs) -> list[Floats]:
    """Return how much each row of features counts: among all, as the first word, and as a verb."""
    rows = graph_of_nodes(graphs)[graphs.has_features]
    choices = np.zeros((3, len(rows)))
    choices[0] = 1
    if graphs.kind == "trees":
        choices[1] = np.diff(rows, prepend=-1) > 0
        choices[2] = _verbs(graphs)
    return [each / np.sqrt(np.bincount(rows, each**2) + 1e-30)[rows] for each in choices]


def _verbs(graphs: Graphs) -> Floats:
    """Weigh the verbs, the main clause's most; their tense and mood hold on any topic."""
    parents = np.append(graphs.parents, -1)
    above = parents[:-1][graphs.is_leaf]
    tags, codes = np.unique(graphs.labels[above], return_inverse=True)
    is_verb = [tag.startswith(_VERB_TAGS) for tag in graphs.vocabulary[tags]]
    weights = np.array(is_verb, dtype=np.float64)[codes]
    for _ in range(_MAX_LEVELS):
        above = parents[above]
        weights[above >= 0] *= _DECAY_BY_LEVEL
    return weights


def _summing(graphs: Graphs) -> sparse.csr_array:
    """Return the matrix that adds up the rows of each graph's nodes."""
    n = len(graphs.labels)
    return sparse.csr_array((np.ones(n, np.float32), np.arange(n), graphs.node_offsets))
