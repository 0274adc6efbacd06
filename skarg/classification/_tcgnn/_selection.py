"""Choosing a few fragments of each graph, one after another, by the evidence that they hold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from skarg._utils.aliases import Floats
from skarg._utils.ragged import offsets_of
from skarg.classification._tcgnn._candidates import Candidates
from skarg.classification._tcgnn._terms import Ints

LARGEST_SIZE = 32
# The price of a wrong size, before its multiplier has learned anything.
_SIZE_PRICE = 1.5
# The price of using all the overlap that is allowed. With it, delta acts between whole nodes too.
_OVERLAP_PRICE = 0.2
# For each flaw as a quote, a fragment needs three times the evidence.
_FLAW_COST = np.log(3)
# A fragment with under a twentieth of the first one's merit is not worth reading.
_LEAST_MERIT = np.log(0.05)
# How far a fragment is favoured for leaning the way of all the evidence that is not yet chosen.
_TYPICAL = 0.5
# Below 1, classes count as likely that the whole graph all but rules out.
_FOCUS = 0.7
# Merits this close count as equal, so that rounding does not choose between like fragments.
_TIE = 1e-5


@dataclass(frozen=True)
class Limits:
    """The shape, size, overlap and number of a graph's fragments."""

    kernel: str | None
    alpha: float
    delta: float
    n_fragments: int

    def sizes(self, n_nodes: Ints) -> Floats:
        """Return the size that the fragments of each graph should have."""
        return np.minimum(2 + self.alpha * n_nodes / self.n_fragments, LARGEST_SIZE)

    def most_nodes(self, n_nodes: Ints) -> Ints:
        """Return the size that no fragment passes, unless its kernel allows no smaller one."""
        return (1.5 * self.sizes(n_nodes) + 3).astype(np.int64)

    def size_price(self, multiplier: float = 0.0) -> float:
        """Return the price of a wrong size, under the ``multiplier`` of the intensity."""
        return _SIZE_PRICE + multiplier if self.kernel else 0.0

    def overlap(self, shared: Floats, size: Floats, other_size: Floats) -> Floats:
        """Return the share of one of two fragments that lies in the other."""
        # Subtrees that meet are nested, so of the smaller they always share all or nearly all.
        whole = np.maximum if self.kernel in ("stk", "sstk") else np.minimum
        return shared / np.maximum(whole(size, other_size), 1)


@dataclass(frozen=True)
class Selection:
    """The chosen fragments, as an ``assignment`` of nodes to the turns in which they were chosen.

    ``merits`` has a row for each candidate and a column for each turn, and in a graph's turn a
    fragment had to pass its ``least`` merit. The last two are violations, one for each graph.
    """

    assignment: NDArray[np.bool_]
    merits: Floats
    least: Floats
    intensity: Floats
    overlap: Floats


def decisive_part(evidence: Floats, offsets: Floats, n_nodes: Ints) -> Floats:
    """Return the nodes' ``evidence`` as it bears on the classes that are likely for their graph.

    Among many classes, most evidence only tells one unlikely class from another.
    """
    logits = np.add.reduceat(evidence, offsets_of(n_nodes)[:-1]) + offsets
    shares = softmax(_FOCUS * logits, axis=1).clip(min=1e-4).repeat(n_nodes, axis=0)
    mean = np.average(evidence, axis=1, weights=shares, keepdims=True)
    return np.sqrt(shares) * (evidence - mean)


def select(
    candidates: Candidates,
    evidence: Floats,
    costs: Floats,
    n_nodes: Ints,
    limits: Limits,
    size_price: float,
) -> Selection:
    """Choose fragments, given each node's ``evidence`` for each class and its cost.

    A candidate's merit is the logarithm of the evidence that it adds, less the ``costs`` of its
    nodes, and less ``size_price`` for each factor of e by which it misses its size. One that
    overlaps an earlier choice pays a little, and is out of the running if it does so too far.
    """
    members = candidates.members
    graph = candidates.graph
    sizes = candidates.sizes.astype(np.float64)
    starts = np.searchsorted(graph, np.arange(len(n_nodes)))
    misses = np.abs(np.log(sizes / limits.sizes(n_nodes)[graph]))
    misses -= np.minimum.reduceat(misses, starts)[graph]
    prices = size_price * misses + members @ costs + _FLAW_COST * candidates.flaws

    assignment = np.zeros((len(evidence), limits.n_fragments), dtype=bool)
    merits = np.zeros((len(graph), limits.n_fragments))
    least = np.full((len(n_nodes), limits.n_fragments), -np.inf)
    missed = np.zeros(len(n_nodes))
    n_chosen = np.zeros(len(n_nodes))
    overlap = np.zeros(len(n_nodes))
    overlaps = np.zeros(len(graph))
    is_taken = np.zeros(len(graph), dtype=bool)
    for turn in range(limits.n_fragments):
        left = evidence * ~assignment.any(axis=1, keepdims=True)
        all_left = np.add.reduceat(left, offsets_of(n_nodes)[:-1])
        merit = _worth(members @ left, all_left[graph]) - prices
        merit -= _OVERLAP_PRICE * overlaps / max(limits.delta, 1e-9)
        merit[is_taken | (overlaps > limits.delta)] = -np.inf
        merits[:, turn] = merit
        best = _first_best(merit, graph, starts)
        if turn == 0:
            least[:, 1:] = merit[best, None] + _LEAST_MERIT
        found = merit[best] > least[:, turn]
        assignment[members[best[found]].indices, turn] = True

        n_chosen += found
        missed += found * misses[best]
        overlap = np.maximum(overlap, np.where(found, overlaps[best], 0))
        shares = limits.overlap(members @ assignment[:, turn], sizes, sizes[best][graph])
        overlaps = np.maximum(overlaps, shares)
        is_taken[best[found]] = True
    excess = np.maximum(overlap - limits.delta, 0)
    return Selection(assignment, merits, least, missed / np.maximum(n_chosen, 1), excess)


def _worth(held: Floats, all_left: Floats) -> Floats:
    """Return the logarithm of the evidence ``held``, raised if it is typical of ``all_left``."""
    strength = np.sqrt(np.einsum("ij,ij->i", held, held))
    direction = all_left / (np.sqrt(np.einsum("ij,ij->i", all_left, all_left))[:, None] + 1e-9)
    return np.log(strength + _TYPICAL * np.einsum("ij,ij->i", held, direction) + 1e-9)


def _first_best(merit: Floats, graph: Ints, starts: Ints) -> Ints:
    """Return the place of each graph's best candidate."""
    is_best = merit >= np.maximum.reduceat(merit, starts)[graph] - _TIE
    return np.minimum.reduceat(np.where(is_best, np.arange(len(merit)), len(merit) - 1), starts)
