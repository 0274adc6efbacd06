"""The TC-GNN's layers, from node symbols to class logits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import torch
from torch import Tensor, nn

from skarg.classification._shared._batches import TreeBatch
from skarg.classification._shared._network import TreeNetwork, normed
from skarg.nn import (
    Convolution,
    GraphBlock,
    IdDropout,
    LagrangeMultipliers,
    TreePooling,
    choose_among_fragments,
    mlp,
    project_onto_fragments,
)
from skarg.training import Network, Output

_CLUSTER_DROPOUT = 0.15
# At full strength, the straight-through gradient overpowers the constraints.
_FRAGMENT_GRADIENT = 0.25


class TCGNN(TreeNetwork):
    """Graph blocks and constrained pooling in turn, a last pooling to one vector, and an MLP."""

    def __init__(
        self,
        *,
        convolution: Convolution,
        n_steps: int,
        n_clusters: Sequence[int],
        kernel: str | None,
        activation: str,
        assignment: str,
        consistency: float,
        alpha: float,
        delta: float,
        multipliers: float | Mapping[str, float],
        extra_constraints: Sequence[str],
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        width = self.width
        self.kernel = kernel
        self.assignment = assignment
        self.consistency = consistency
        self.tree_block = GraphBlock(width, convolution=convolution, n_steps=n_steps)
        self.cluster_dropout = IdDropout(_CLUSTER_DROPOUT if n_clusters[0] > 1 else 0)
        poolings = [
            TreePooling(width, k, kernel, pooling=activation, alpha=alpha, delta=delta, dense=i > 0)
            for i, k in enumerate(n_clusters)
        ]
        self.first_pooling = poolings[0]
        self.later_poolings = nn.ModuleList(poolings[1:])
        names = [list(pooling.constraint_names) for pooling in poolings]
        names[0] += extra_constraints
        self.multipliers.extend(LagrangeMultipliers(each, multipliers) for each in names)
        # A single cluster is the tree's embedding already.
        self.cluster_blocks = nn.ModuleList(
            GraphBlock(width, convolution=convolution, dense=True) for k in n_clusters if k > 1
        )
        self.readout = mlp(width, width, width)

    def forward(self, batch: TreeBatch) -> Output:
        """Return class logits, with the trees' embeddings and the first assignment as extras."""
        states = self.encode(batch)
        pooling = self.first_pooling
        logits = pooling.assign(states)
        content = pooling.content(states)
        # The fragments of a random start are noise, and agreeing with them delays all learning.
        twinned = self.training and self.consistency > 0 and not self.warming_up
        if self.assignment == "enumerated":
            soft, hard = choose_among_fragments(logits, batch.members, batch.graph)
        else:
            soft = hard = pooling.activate(logits)
            if twinned or self.assignment == "hard":
                damped = soft.detach().lerp(soft, _FRAGMENT_GRADIENT)
                hard = project_onto_fragments(damped, batch.edge_index, self.kernel, batch.graph)
        own, twin = (soft, hard) if self.assignment == "soft" else (hard, soft)
        output = self._decide(content, batch, [own, twin] if twinned else [own])
        extras = {"assignment": own, "soft_assignment": soft}
        if twinned:
            extras["twin_logits"] = output.logits[1::2]
            output = _every_other(output)
        first = pooling.measure(soft, batch.edge_index, batch.graph) | batch.measure(soft)
        violations = [first, *output.violations]
        return replace(output, violations=violations, extras=output.extras | extras)

    def encode(self, batch: TreeBatch) -> Tensor:
        """Return the nodes' states after message passing."""
        both_ways = torch.cat([batch.edge_index, batch.edge_index.flip(0)], dim=1)
        return normed(self.tree_block(self.embed(batch), both_ways))

    def logits_under(self, batch: TreeBatch) -> Callable[..., Tensor]:
        """Return a function from any first assignment to the class logits that come of it.

        Given a mask of shape (m, k) too, it gives m rows a tree, each with only those clusters.
        The context is that of ``context``, a batch of the same trees.
        """
        content = self.first_pooling.content(self.encode(batch))

        def logits(p: Tensor, present: Tensor | None = None, context: TreeBatch = batch) -> Tensor:
            assignments = [p] if present is None else [p, 0 * p]
            return self._decide(content, context, assignments, present).logits

        return logits

    def _decide(
        self,
        content: Tensor,
        batch: TreeBatch,
        assignments: list[Tensor],
        present: Tensor | None = None,
    ) -> Output:
        """Classify from each assignment; the result has their rows in turn for each tree."""
        pooled = [
            self.first_pooling.pool(content, batch.edge_index, batch.graph, p) for p in assignments
        ]
        x, adjacency = (
            torch.stack(parts, dim=1).flatten(0, 1) for parts in zip(*pooled, strict=True)
        )
        if present is not None:  # Clusters are pooled apart, so one pooling serves every mask.
            mask = present[:, :, None]
            x = x[::2, None].where(mask, x[1::2, None]).flatten(0, 1)
            adjacency = (adjacency[::2, None] * (mask & mask.mT)).flatten(0, 1)
        violations = []
        # Clusters that are sometimes missing learn to stand alone, as an explanation needs.
        kept = self.cluster_dropout(batch.graph.new_ones(len(batch), x.shape[1], 1))
        kept = kept.repeat_interleave(len(x) // len(batch), dim=0)
        x = normed(x) * kept
        adjacency = adjacency * kept * kept.mT
        for layer, block in enumerate(self.cluster_blocks):
            x = block(x, adjacency)
            if layer < len(self.later_poolings):
                coarser = self.later_poolings[layer](x, adjacency)
                x = normed(coarser.x)
                adjacency = coarser.adjacency
                violations.append(coarser.violations)
        # Softmax pooling with k = 1 gives every cluster the same weight.
        embedding = (x + self.readout(x)).mean(dim=1)
        return Output(self.classify(embedding, batch), violations, {"embedding": embedding})


class TCGNNEnsemble(Network):
    """Networks that were trained apart, as one whose clusters are all of theirs."""

    def __init__(self, members: Sequence[Any]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.kernel = members[0].kernel
        self.width = sum(member.width for member in members)
        self.multipliers.extend(members[0].multipliers)

    def forward(self, batch: TreeBatch) -> Output:
        """Return the mean of the logits and violations, with the members' extras side by side."""
        outputs = [member(batch) for member in self.members]
        violations = [
            {name: torch.stack([each[name] for each in layer]).mean(dim=0) for name in layer[0]}
            for layer in zip(*(output.violations for output in outputs), strict=True)
        ]
        extras = {key: torch.cat([o.extras[key] for o in outputs], 1) for key in outputs[0].extras}
        return Output(torch.stack([o.logits for o in outputs]).mean(dim=0), violations, extras)

    def logits_under(self, batch: TreeBatch) -> Callable[..., Tensor]:
        """Return a function from the members' assignments, side by side, to the class logits."""
        members = [cast(TCGNN, member).logits_under(batch) for member in self.members]

        def logits(*given: Tensor, context: TreeBatch = batch) -> Tensor:
            parts = zip(members, *(each.chunk(len(members), dim=1) for each in given), strict=True)
            of_members = [member(*own, context=context) for member, *own in parts]
            return torch.stack(of_members).mean(dim=0)

        return logits


def _every_other(output: Output) -> Output:
    violations = [{name: rows[::2] for name, rows in layer.items()} for layer in output.violations]
    return Output(output.logits[::2], violations, {k: v[::2] for k, v in output.extras.items()})
