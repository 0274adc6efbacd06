"""Asking a TC-GNN what it would say without some words or nodes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import clone

from skarg._utils.aliases import Floats
from skarg._utils.ragged import object_array
from skarg.classification import TCGNNClassifier
from skarg.features import TreeGraphTransformer
from skarg.nn import project_onto_fragments
from skarg.structures import Fragment, Graphs

# No vocabulary has this character, so every encoder reads it as an unknown word.
_MASK = "⍰"
Mask = NDArray[np.bool_]


def nodes_of(fragments: list[list[Fragment]], graphs: Graphs) -> Mask:
    """Mark the nodes of each graph's fragments."""
    marked = np.zeros(len(graphs.labels), dtype=bool)
    for start, listed in zip(graphs.node_offsets[:-1], fragments, strict=True):
        for fragment in listed:
            marked[start + np.array(fragment.nodes, dtype=np.intp)] = True
    return marked


def with_words(nodes: Mask, graphs: Graphs) -> Mask:
    """Add the words whose tags are among ``nodes``."""
    return nodes | (graphs.is_leaf & nodes[graphs.parents])


def hide(transformer: TreeGraphTransformer, graphs: Graphs, hidden: Mask) -> Graphs:
    """Encode the trees anew, with the ``hidden`` words replaced."""
    labels = np.where(hidden & graphs.is_leaf, len(graphs.vocabulary), graphs.labels)
    vocabulary = object_array([*graphs.vocabulary, _MASK])
    masked = replace(graphs, labels=labels.astype(np.int32), vocabulary=vocabulary)
    bare = clone(transformer).set_params(context=(), cache=False)
    return replace(masked, features=bare.transform(masked.to_trees()).features)


def ablations(
    classifier: TCGNNClassifier, graphs: Graphs, shown: Mask
) -> tuple[Callable[[Graphs], Floats], Callable[[Mask], Floats]]:
    """Return the logits of any graphs' ``shown`` nodes, and of ``graphs`` without any nodes."""
    if classifier._is_sum_of_nodes:
        parts = classifier._parts(graphs)
        return (
            lambda other: (parts if other is graphs else classifier._parts(other)).logits(shown),
            lambda removed: parts.logits(parts.chosen & ~removed),
        )
    own, hard = _assignments(classifier, graphs)

    def from_shown(other: Graphs) -> Floats:
        return _pooling(classifier, other, hard) - np.log(classifier.decision_weights_)

    def without(removed: Mask) -> Floats:
        logits = _pooling(classifier, graphs, own * ~removed[:, None])
        return classifier._from_network(logits, graphs)

    return from_shown, without


@torch.no_grad()
def _assignments(classifier: TCGNNClassifier, graphs: Graphs) -> tuple[Floats, Floats]:
    """Return the assignment that the model pools, and its projection onto fragments."""
    network = classifier._network_
    parts = []
    for batch in classifier._batches(graphs):
        p = network(batch).extras["assignment"]
        hard = project_onto_fragments(p, batch.edge_index, network.kernel, batch.graph)
        parts.append(torch.stack([p, hard]))
    own, projected = torch.cat(parts, dim=1).cpu().numpy()
    return own, projected


@torch.no_grad()
def _pooling(classifier: TCGNNClassifier, graphs: Graphs, p: Floats) -> Floats:
    """Return the network's logits under the assignment ``p``."""
    network = classifier._network_
    parts = []
    start = 0
    for batch in classifier._batches(graphs):
        given = torch.from_numpy(p[start : start + len(batch.graph)]).to(batch.weights)
        parts.append(network.logits_under(batch)(given).cpu().double())
        start += len(batch.graph)
    return torch.cat(parts).numpy()
