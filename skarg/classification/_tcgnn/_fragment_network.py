"""The default TC-GNN: it weighs each node, chooses a few fragments, and decides from those."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from skarg.classification._shared._batches import TreeBatch
from skarg.classification._shared._network import NodeNetwork, normed
from skarg.classification._tcgnn._candidates import Candidates
from skarg.classification._tcgnn._selection import (
    LARGEST_SIZE,
    Limits,
    Selection,
    decisive_part,
    select,
)
from skarg.nn import (
    Convolution,
    GraphBlock,
    LagrangeMultipliers,
    kernel_constraints,
    mlp,
    segment_sum,
)
from skarg.training import Network, Output

# A cost must reach about ten to outweigh any evidence, within a short training.
_COST_SCALE = 10.0
# How firmly costs are held at zero where no constraint needs them.
_RELUCTANCE = 0.01


@dataclass(frozen=True)
class FragmentBatch(TreeBatch):
    """Adds the linear model's logits: each node's ``evidence``, and each graph's ``offsets``."""

    evidence: Tensor
    offsets: Tensor
    candidates: Candidates


class Reading(NamedTuple):
    """Each node's state, evidence for each class and cost of being chosen, and the bias."""

    states: Tensor
    evidence: Tensor
    costs: Tensor
    bias: Tensor


class Chooser(Network):
    """Decides from the fragments that it chooses in its own ``Reading`` of the nodes."""

    limits: Limits
    multilabel: bool

    def read(self, batch: FragmentBatch) -> Reading:
        """Weigh every node."""
        raise NotImplementedError

    def forward(self, batch: FragmentBatch) -> Output:
        """Return class logits, with their parts and the graphs' embeddings as extras."""
        reading = self.read(batch)
        selection = self.choose(batch, reading, self.limits)
        p = torch.from_numpy(selection.assignment).to(reading.evidence)
        chosen = p.amax(dim=1, keepdim=True)
        held = segment_sum(reading.evidence * chosen, batch.graph, len(batch))
        states = segment_sum(reading.states * chosen, batch.graph, len(batch))
        extras = {
            "embedding": states / segment_sum(chosen, batch.graph, len(batch)),
            "assignment": p,
            "evidence": reading.evidence,
            "bias": reading.bias.expand_as(held),
        }
        violations = self._own_violations(batch, selection, p)
        if self.training and batch.constraints:
            soft, extras["reluctance"] = _soft_choice(batch, selection, reading.costs)
            p = p + (soft - soft.detach())
        return Output(held + reading.bias + batch.offsets, [violations | batch.measure(p)], extras)

    def choose(self, batch: FragmentBatch, reading: Reading, limits: Limits) -> Selection:
        """Choose each graph's fragments within ``limits``."""
        multipliers = cast(LagrangeMultipliers, self.multipliers[0]).as_dict()
        price = limits.size_price(multipliers.get("intensity", 0.0))
        evidence = _array(reading.evidence)
        n_nodes = torch.bincount(batch.graph).cpu().numpy()
        if not self.multilabel:
            evidence = decisive_part(evidence, _array(batch.offsets), n_nodes)
        return select(batch.candidates, evidence, _array(reading.costs), n_nodes, limits, price)

    def _own_violations(
        self, batch: FragmentBatch, selection: Selection, p: Tensor
    ) -> dict[str, Tensor]:
        known = {"overlap": selection.overlap, "intensity": selection.intensity}
        limits = self.limits
        violations = {}
        for name, measure in kernel_constraints(limits.kernel, limits.alpha, limits.delta).items():
            if name in known:
                violations[name] = torch.from_numpy(known[name].astype(np.float32)).to(p)
            else:
                violations[name] = measure(p, batch.edge_index, batch.graph)
        return violations


class FragmentNetwork(NodeNetwork, Chooser):
    """Passes messages along a graph, to correct the linear model's evidence and to set costs."""

    def __init__(
        self,
        *,
        n_symbols: int,
        n_features: int,
        n_classes: int,
        width: int,
        dropout: float,
        convolution: Convolution,
        n_steps: int,
        n_clusters: Sequence[int],
        kernel: str | None,
        alpha: float,
        delta: float,
        multipliers: float | Mapping[str, float],
        extra_constraints: Sequence[str],
        multilabel: bool,
        trust: float,
        first_scale: float,
        first_bias: Sequence[float],
    ) -> None:
        super().__init__(n_symbols, n_features, width, dropout)
        self.limits = Limits(kernel, alpha, delta, n_clusters[0])
        self.multilabel = multilabel
        self.trust = trust
        self.first_scale = first_scale
        self.first_bias = first_bias
        names = [*kernel_constraints(kernel, alpha, delta), *extra_constraints]
        self.multipliers.append(LagrangeMultipliers(names, multipliers))
        self.hear_evidence = nn.Linear(n_classes, width, bias=False)
        self.tree_block = GraphBlock(width, convolution=convolution, n_steps=n_steps)
        self.correction = nn.Linear(width, n_classes)
        self.cost = mlp(2 * width, width, 1) if extra_constraints else None
        self.log_scale = nn.Parameter(torch.zeros(()))
        self.bias = nn.Parameter(torch.zeros(n_classes))
        # Every seed starts from the linear model, which keeps their fragments alike.
        for last in [self.correction] if self.cost is None else [self.correction, self.cost[-1]]:
            for weight in last.parameters():
                nn.init.zeros_(weight)

    def read(self, batch: FragmentBatch) -> Reading:
        """Weigh every node."""
        own = self.embed(batch)
        both_ways = torch.cat([batch.edge_index, batch.edge_index.flip(0)], dim=1)
        states = normed(self.tree_block(own + self.hear_evidence(batch.evidence), both_ways))
        # Undamped, a long text would be far surer than a short one.
        damping = torch.bincount(batch.graph).to(states).rsqrt()[batch.graph, None]
        correction = self.trust * damping * self.correction(self.dropout(states))
        scale = self.first_scale * (self.trust * self.log_scale).exp()
        evidence = scale * batch.evidence + correction
        costs = states.new_zeros(len(states))
        if self.cost is not None:
            costs = _COST_SCALE * self.cost(torch.cat([own, states], dim=1))[:, 0]
        bias = self.bias.new_tensor(self.first_bias) + self.trust * self.bias
        return Reading(states, evidence, costs, bias)


class FragmentEnsemble(Chooser):
    """Networks that were trained apart, as one that chooses by their mean reading."""

    def __init__(self, members: Sequence[FragmentNetwork]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.limits = members[0].limits
        self.multilabel = members[0].multilabel
        self.width = sum(member.width for member in members)
        self.multipliers.extend(members[0].multipliers)

    def read(self, batch: FragmentBatch) -> Reading:
        """Return the members' states side by side, and the mean of all else."""
        readings = [cast(Chooser, member).read(batch) for member in self.members]
        return Reading(
            states=torch.cat([each.states for each in readings], dim=1),
            evidence=torch.stack([each.evidence for each in readings]).mean(dim=0),
            costs=torch.stack([each.costs for each in readings]).mean(dim=0),
            bias=torch.stack([each.bias for each in readings]).mean(dim=0),
        )


@torch.no_grad()
def idle_limits(network: Chooser, batches: Iterable[FragmentBatch]) -> list[str]:
    """Name the constraints whose settings have no part in the choice for any of the ``batches``."""
    limits = network.limits
    idle = {"overlap", "intensity"}
    for batch in batches:
        reading = network.read(batch)
        bound = network.choose(batch, reading, limits)
        free = network.choose(batch, reading, replace(limits, delta=1.0))
        if (bound.assignment != free.assignment).any():
            idle.discard("overlap")
        if limits.sizes(torch.bincount(batch.graph).cpu().numpy()).min() < LARGEST_SIZE:
            idle.discard("intensity")
        if not idle:
            break
    return sorted(idle)


def _soft_choice(
    batch: FragmentBatch, selection: Selection, costs: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the mean assignment if each turn drew by merit, which has a gradient in ``costs``.

    The second result is a penalty for each graph, on how far the costs have changed those draws.
    """
    from torch_geometric.utils import softmax  # The import takes seconds.

    cells = batch.candidates.members.tocoo()
    candidate, node = torch.from_numpy(np.stack(cells.coords)).long().to(costs.device)
    # Each graph has one more candidate, which is to choose nothing.
    owners = np.append(batch.candidates.graph, np.arange(len(batch)))
    graph = torch.from_numpy(owners).to(costs.device)
    merits = np.vstack([selection.merits, selection.least]).clip(min=-1e4)
    own_costs = segment_sum(costs.index_select(0, node), candidate, len(graph))[:, None]
    without_costs = torch.from_numpy(merits.astype(np.float32)).to(costs) + own_costs.detach()
    chances = softmax(without_costs - own_costs, graph, num_nodes=len(batch))
    usual = softmax(without_costs, graph, num_nodes=len(batch))
    divergence = chances * ((chances + 1e-6).log() - (usual + 1e-6).log())
    soft = segment_sum(chances.index_select(0, candidate), node, len(costs))
    return soft, _RELUCTANCE * segment_sum(divergence.mean(dim=1), graph, len(batch))


def _array(values: Tensor) -> NDArray[np.float64]:
    return values.detach().cpu().double().numpy()
