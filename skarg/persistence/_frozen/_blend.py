"""The default TC-GNN of 0.2.0: a mean of the linear model and the paper's network.

Its explanation spreads that whole sum over the nodes, and then gathers them into fragments.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from skarg._utils.aliases import Floats
from skarg.classification._shared._batches import TreeBatch
from skarg.classification._shared._context import context_bags
from skarg.classification._tcgnn._clusters import coalition_logits
from skarg.classification._tcgnn._linear import (
    State,
    context_logits,
    in_chunks,
    linear_logits,
    node_logits,
)
from skarg.classification._tcgnn._network import TCGNN
from skarg.classification._tcgnn._parts import Parts
from skarg.nn import segment_sum
from skarg.persistence._frozen._ngrams import ngram_logits
from skarg.structures import Graphs


def network_share(blend: State) -> float:
    """Return the network's share of the logits."""
    return float(blend["share"] if "share" in blend else 1 - blend["weight"])


def blended_logits(blend: State, context: State, graphs: Graphs, of_network: Floats) -> Floats:
    """Mix a linear model into the network's logits: that of 0.2.0, or the n-grams of 0.1.0."""
    if "share" in blend:
        linear = linear_logits(blend, graphs, context)
    else:
        linear = ngram_logits(blend, graphs, context_bags(context, graphs.context))
    return linear + network_share(blend) * (of_network - linear)


def take_apart(
    state: State, context: State, graphs: Graphs, network: TCGNN, batches: Iterator[TreeBatch]
) -> Parts:
    """Split the logits of ``graphs``, which the ``batches`` hold."""
    n_columns = len(context["cuts"])
    share = state["share"]
    found = zip(*(_network_parts(network, batch, n_columns) for batch in batches), strict=True)
    bias, columns, nodes = (share * torch.cat(each).cpu().double().numpy() for each in found)
    for column, logits in enumerate(context_logits(state, graphs, context)):
        columns[:, column] += (1 - share) * logits
    nodes += (1 - share) * np.vstack([node_logits(state, part) for part in in_chunks(graphs)])
    everything = np.ones((len(nodes), 1), dtype=bool)
    return Parts(
        bias + (1 - share) * state["bias"], columns, nodes, everything, graphs.node_offsets
    )


@torch.no_grad()
def _network_parts(network: TCGNN, batch: TreeBatch, n_columns: int) -> tuple[Tensor, ...]:
    """Reveal the context columns in turn; then spread each cluster's Shapley value on its nodes."""
    p = network(batch).extras["assignment"]
    logits_under = network.logits_under(batch)
    places = torch.arange(len(batch.context_ids), device=p.device)
    bags = torch.bucketize(places, batch.context_offsets, right=True) - 1
    revealed = [batch.context_ids * (bags % max(n_columns, 1) < n) for n in range(n_columns + 1)]
    contexts = (replace(batch, context_ids=ids) for ids in revealed)
    bare = torch.stack([logits_under(0 * p, context=each) for each in contexts], dim=1)
    masses = segment_sum(p, batch.graph, len(batch))[batch.graph]
    logits, signs = coalition_logits(logits_under, p)
    values = (signs.T @ logits)[batch.graph]
    shares = p / masses.clamp(min=1e-30)
    return bare[:, 0], bare.diff(dim=1), (shares[:, :, None] * values).sum(dim=1)
