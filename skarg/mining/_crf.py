"""A linear-chain conditional random field over the tags outside, begin and inside.

``potentials[t, i, j]`` scores tag ``j`` at token ``t`` after tag ``i``. Where a sequence opens, all
rows are equal, so any number of sequences form one chain and need no padding.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

OUTSIDE, BEGIN, INSIDE = range(3)
N_TAGS = 3
_FORBIDDEN = -1e4


def chain_potentials(emissions: Tensor, transitions: Tensor, opens: Tensor) -> Tensor:
    """Combine (n, 3) emissions with (3, 3) transitions; ``opens`` marks each sequence's start."""
    barred = torch.zeros_like(transitions)
    barred[OUTSIDE, INSIDE] = _FORBIDDEN
    moves = transitions + barred
    # Normalising changes no probability, and keeps the sums of a long chain small.
    scores = emissions.log_softmax(dim=1)[:, None, :]
    return scores + torch.where(opens[:, None, None], moves[OUTSIDE], moves)


def negative_log_likelihood(potentials: Tensor, tags: Tensor) -> Tensor:
    """Return minus the log-probability of ``tags``."""
    steps = torch.arange(len(tags), device=tags.device)
    gold = potentials[steps, tags.roll(1), tags].sum()
    # Multiplying neighbours in pairs takes log n rounds, where the forward algorithm takes n.
    while len(potentials) > 1:
        paired = len(potentials) // 2 * 2
        joined = potentials[0:paired:2, :, :, None] + potentials[1:paired:2, None, :, :]
        potentials = torch.cat([joined.logsumexp(dim=2), potentials[paired:]])
    return potentials[0, OUTSIDE].logsumexp(dim=0) - gold


def best_tags(potentials: Tensor) -> NDArray[np.int64]:
    """Return the most probable tags, by Viterbi's algorithm."""
    scores = potentials.detach().cpu().double().numpy()
    best = np.zeros(N_TAGS)
    came_from = np.zeros((len(scores), N_TAGS), dtype=np.int64)
    for step, matrix in enumerate(scores):
        reached = best[:, None] + matrix
        came_from[step] = reached.argmax(axis=0)
        best = reached.max(axis=0)
    tags = np.zeros(len(scores), dtype=np.int64)
    tag = int(best.argmax())
    for step in reversed(range(len(scores))):
        tags[step] = tag
        tag = came_from[step, tag]
    return tags


def tagged_runs(tags: NDArray[np.int64]) -> list[tuple[int, int]]:
    """Return the first and the last token of each component."""
    lasts = (tags != OUTSIDE) & (np.append(tags[1:], OUTSIDE) != INSIDE)
    firsts = tags == BEGIN
    return list(zip(np.flatnonzero(firsts).tolist(), np.flatnonzero(lasts).tolist(), strict=True))
