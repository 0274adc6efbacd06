"""The linear model's evidence on each node: fitting it, and handing it to the network."""

from dataclasses import dataclass

import joblib
import numpy as np
from scipy import sparse
from torch import Tensor, from_numpy

from skarg._utils.aliases import Floats, Indices
from skarg._utils.ragged import gather_ranges, offsets_of
from skarg.classification._shared._batches import TreeCollator
from skarg.classification._shared._supervision import Supervision
from skarg.classification._tcgnn._candidates import Candidates, list_candidates
from skarg.classification._tcgnn._fragment_network import FragmentBatch
from skarg.classification._tcgnn._linear import (
    State,
    add_states,
    context_logits,
    in_chunks,
    linear_logits,
    node_logits,
)
from skarg.classification._tcgnn._selection import Limits, decisive_part, select
from skarg.classification._tcgnn._stacking import fit_linear, weigh
from skarg.structures import Graphs

# The chosen fragments hold only part of the evidence, so it usually counts for more.
_USUAL_SCALE = 1.2
_ROWS_TO_CALIBRATE = 2000


@dataclass(frozen=True)
class Evidence:
    """A linear model's logits: those of the ``nodes``, and each graph's bias and context."""

    nodes: Floats
    offsets: Floats


def read_evidence(state: State, graphs: Graphs, context: State) -> Evidence:
    """Apply the linear model."""
    nodes = np.vstack([node_logits(state, part) for part in in_chunks(graphs)])
    bias = np.tile(state["bias"], (len(graphs), 1))
    return Evidence(nodes, bias + sum(context_logits(state, graphs, context)))


def fit_evidence(
    graphs: Graphs, context: State, given: Supervision, earlier: State | None
) -> tuple[State, Evidence]:
    """Return the linear model, and each sample's evidence from the folds that did not train on it.

    A warm start adds to the ``earlier`` model, unless that has seen the same data.
    """
    digest = _digest(graphs, given)
    base = None if earlier is None or earlier["digest"] == digest else earlier
    used = np.flatnonzero(given.weights)
    seen = graphs if len(used) == len(graphs) else graphs[used]
    known = None if base is None else linear_logits(base, seen, context)
    targets = given.targets
    fitted = fit_linear(seen, context, targets[used], given.groups[used], given.copies[used], known)

    def whole(state: State) -> State:
        return state if base is None else add_states(base, state)

    n_classes = given.matrix.shape[1]
    evidence = Evidence(np.zeros((len(graphs.labels), n_classes)), np.zeros(given.matrix.shape))
    for fold, state in enumerate(fitted.without_fold):
        rows = used[fitted.folds == fold]
        held_out = read_evidence(whole(state), graphs[rows], context)
        evidence.nodes[gather_ranges(graphs.node_offsets, rows)[0]] = held_out.nodes
        evidence.offsets[rows] = held_out.offsets
    if earlier is not None and base is None:
        return earlier, evidence
    return {**whole(fitted.state), "digest": digest}, evidence


def _digest(graphs: Graphs, given: Supervision) -> str:
    words = " ".join(graphs.vocabulary[graphs.labels]).encode("utf-8", "replace")
    inputs = [words, graphs.edges, graphs.features, graphs.context]
    return str(joblib.hash([*inputs, given.codes, given.weights, given.label_weights]))


def _rows_to_calibrate(given: Supervision) -> Indices:
    """Return evenly spaced rows, among which each class has about its share."""
    used = np.flatnonzero(given.weights)
    step = len(used) // _ROWS_TO_CALIBRATE + 1
    classes = given.matrix[used]
    expected = classes.sum(axis=0) / step
    misses = np.abs(classes[::step].sum(axis=0) - expected)
    if (misses < 5 * np.sqrt(expected + 1)).all():
        return used[::step]
    # That is no chance: the classes take turns, as in pairs of a claim and its premise.
    by_class = used[np.lexsort(classes.T)]
    return np.sort(by_class[::step])


class FragmentCollator:
    """Adds the evidence, and the fragments to choose from, to the batches of ``collate``."""

    def __init__(
        self, collate: TreeCollator, graphs: Graphs, evidence: Evidence, limits: Limits
    ) -> None:
        self._collate = collate
        self._evidence = evidence
        self._limits = limits
        self._node_offsets = graphs.node_offsets
        parts = []
        counts = []
        done = 0
        for chunk in in_chunks(graphs):
            nodes = evidence.nodes[done : done + len(chunk.labels)]
            done += len(chunk.labels)
            most = limits.most_nodes(chunk.n_nodes)
            parts.append(list_candidates(chunk, nodes, limits.kernel, most))
            counts.append(np.bincount(parts[-1].graph))
        self._members = sparse.block_diag([part.members for part in parts], format="csr")
        self._flaws = np.concatenate([part.flaws for part in parts])
        self._offsets = offsets_of(np.concatenate(counts))

    def __call__(self, rows: Indices) -> tuple[FragmentBatch, Tensor]:
        batch, targets = self._collate(rows)
        evidence, candidates = self._gather(rows)
        extended = FragmentBatch(
            **vars(batch),
            evidence=from_numpy(evidence.nodes).float(),
            offsets=from_numpy(evidence.offsets).float(),
            candidates=candidates,
        )
        return extended, targets

    def calibrate(self, given: Supervision) -> tuple[float, Floats]:
        """Return the scale and the bias that suit the evidence in the chosen fragments."""
        rows = _rows_to_calibrate(given)
        targets = given.targets.once_each(given.copies)[rows]
        evidence, candidates = self._gather(rows)
        n_nodes = np.diff(self._node_offsets)[rows]
        nodes = evidence.nodes
        decisive = decisive_part(nodes, evidence.offsets, n_nodes) if targets.exclusive else nodes
        price = self._limits.size_price()
        chosen = select(candidates, decisive, np.zeros(len(nodes)), n_nodes, self._limits, price)
        kept = nodes * chosen.assignment.any(axis=1, keepdims=True)
        starts = offsets_of(n_nodes)[:-1]
        held = np.add.reduceat(kept, starts)
        # The bias only makes up for the evidence that is left out.
        left_out = np.add.reduceat(nodes, starts) - held
        centre = np.average(held, axis=0, weights=given.weights[rows])
        shift = np.average(left_out, axis=0, weights=given.weights[rows]) + centre
        [scale], bias = weigh(
            (held - centre)[:, :, None],
            evidence.offsets + shift,
            targets,
            usual=np.array([_USUAL_SCALE]),
            spread=0.1,
            bias_spread=0.2,
        )
        return float(scale), bias + shift - scale * centre

    def _gather(self, rows: Indices) -> tuple[Evidence, Candidates]:
        nodes, node_offsets = gather_ranges(self._node_offsets, rows)
        listed, offsets = gather_ranges(self._offsets, rows)
        graph = np.repeat(np.arange(len(rows)), np.diff(offsets))
        own = self._members[listed]
        shifts = (node_offsets[:-1] - self._node_offsets[rows])[graph]
        columns = own.indices + np.repeat(shifts, np.diff(own.indptr))
        members = sparse.csr_array((own.data, columns, own.indptr), (len(listed), len(nodes)))
        evidence = Evidence(self._evidence.nodes[nodes], self._evidence.offsets[rows])
        return evidence, Candidates(members, graph, self._flaws[listed])
