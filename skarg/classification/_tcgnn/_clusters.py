"""The network's clusters as fragments, with their shares in the prediction."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skarg.classification._shared._batches import TreeBatch
from skarg.classification._tcgnn._network import TCGNN
from skarg.nn import project_onto_fragments
from skarg.structures import Fragment, Graphs, make_fragment

_MAX_EXACT_CLUSTERS = 6
_N_ORDERS = _MASKS_AT_ONCE = 16


@torch.no_grad()
def explain_batch(
    network: TCGNN,
    batch: TreeBatch,
    graphs: Graphs,
    predicted: Tensor,
    share: float,
    threshold: float | None,
    multilabel: bool,
) -> Iterator[list[Fragment]]:
    """Yield the fragments of each tree in ``batch``, which holds ``graphs``.

    Weights speak for the ``predicted`` classes; ``share`` is the network's part in the logits.
    """
    output = network(batch)
    if threshold is None:
        chosen = project_onto_fragments(
            output.extras["assignment"], batch.edge_index, network.kernel, batch.graph
        )
    else:
        chosen = (output.extras["soft_assignment"] >= threshold).float()
    logits, signs = coalition_logits(network.logits_under(batch), chosen)
    own = predicted.to(batch.graph)[:, None, None].expand(-1, len(signs), 1)
    rivals = 0 if multilabel else (share * logits).scatter(2, own, -torch.inf).logsumexp(dim=2)
    weights = (share * logits.gather(2, own)[:, :, 0] - rivals) @ signs
    masks = np.split(chosen.cpu().bool().numpy(), graphs.node_offsets[1:-1])
    for row, mask in enumerate(masks):
        # Clusters that found the same nodes are one fragment.
        merged: dict[tuple[int, ...], float] = {}
        for column, weight in zip(mask.T, weights[row].tolist(), strict=True):
            nodes = tuple(np.flatnonzero(column).tolist())
            merged[nodes] = merged.get(nodes, 0.0) + weight
        tree = graphs[[row]]
        fragments = [
            make_fragment(tree, n, weight, network.kernel) for n, weight in merged.items() if n
        ]
        yield sorted(fragments, key=lambda fragment: -fragment.weight)


def heaviest(weights: Sequence[float], top: int | str | None) -> list[int]:
    """Return the places of the greatest weight and of the heaviest others, by falling weight."""
    ranked = sorted(range(len(weights)), key=lambda place: -weights[place])
    kept = ranked[:1] + sorted(ranked[1:], key=lambda place: -abs(weights[place]))
    return sorted(kept if isinstance(top, str) else kept[:top], key=lambda place: -weights[place])


def coalition_logits(logits_under: Callable[..., Tensor], p: Tensor) -> tuple[Tensor, Tensor]:
    """Return each tree's logits under m sets of its clusters, and a matrix of shape (m, k).

    The matrix turns the worth of the sets into the clusters' Shapley values.
    """
    present, signs = _coalitions(p.shape[1])
    present = present.to(p.device)
    parts = [logits_under(p, m).unflatten(0, (-1, len(m))) for m in present.split(_MASKS_AT_ONCE)]
    return torch.cat(parts, dim=1), signs.to(parts[0])


@cache
def _coalitions(k: int) -> tuple[Tensor, Tensor]:
    """Return masks of the sets of clusters to try, and how each counts for each cluster."""
    if k <= _MAX_EXACT_CLUSTERS:
        orders = list(permutations(range(k)))
    else:
        rng = np.random.default_rng(0)
        orders = [tuple(rng.permutation(k).tolist()) for _ in range(_N_ORDERS // 2)]
        orders += [order[::-1] for order in orders]
    counts: defaultdict[frozenset[int], Any] = defaultdict(lambda: np.zeros(k))
    for order in orders:
        for place, cluster in enumerate(order):
            counts[frozenset(order[: place + 1])][cluster] += 1
            counts[frozenset(order[:place])][cluster] -= 1
    masks = torch.tensor([[cluster in each for cluster in range(k)] for each in counts])
    return masks, torch.from_numpy(np.stack(list(counts.values())) / len(orders))
