"""The TC-GNN's layers, from node symbols to class logits."""

from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from skarg.classification._tree_batches import TreeBatch
from skarg.nn import GraphBlock, LagrangeMultipliers, TreePooling
from skarg.nn._assignments import choose_among_fragments, project_onto_fragments
from skarg.nn._basics import Dropout, IdDropout, mlp
from skarg.training._data import Network, Output

_CLUSTER_DROPOUT = 0.15
# At full strength, the straight-through gradient overpowers the constraints.
_FRAGMENT_GRADIENT = 0.25
# A cluster whose mean is over half its peak projects onto the whole tree, which explains nothing.
_MAX_FLATNESS, _FLATNESS_WEIGHT = 0.35, 0.5


class TCGNN(Network):
    """Graph blocks and constrained pooling in turn, a last pooling to one vector, and an MLP."""

    def __init__(
        self,
        *,
        n_symbols: int,
        n_features: int,
        n_context_tokens: int,
        n_context_columns: int,
        n_classes: int,
        width: int,
        convolution: str,
        n_steps: int,
        n_clusters: Sequence[int],
        kernel: str | None,
        activation: str,
        assignment: str,
        consistency: float,
        alpha: float,
        delta: float,
        dropout: float,
        multipliers: float | Mapping[str, float],
    ) -> None:
        super().__init__(n_features, n_classes)
        self.kernel, self.assignment, self.consistency = kernel, assignment, consistency
        self.symbols = nn.Embedding(n_symbols + 1, width)
        nn.init.normal_(self.symbols.weight, std=0.3)
        self.project = nn.Linear(n_features, width) if n_features else None
        self.context = nn.EmbeddingBag(n_context_tokens + 1, width, mode="mean")
        nn.init.normal_(self.context.weight, std=0.1)
        self.dropout, self.forget = Dropout(dropout), IdDropout(dropout / 2)
        self.tree_block = GraphBlock(width, convolution, n_steps)
        self.cluster_dropout = IdDropout(_CLUSTER_DROPOUT if n_clusters[0] > 1 else 0)
        poolings = [
            TreePooling(
                width, k, kernel, activation=activation, alpha=alpha, delta=delta, on_trees=not i
            )
            for i, k in enumerate(n_clusters)
        ]
        self.first_pooling, self.later_poolings = poolings[0], nn.ModuleList(poolings[1:])
        self.multipliers.extend(
            LagrangeMultipliers(p.constraint_names, multipliers) for p in poolings
        )
        # A single cluster is the tree's embedding already.
        self.cluster_blocks = nn.ModuleList(
            GraphBlock(width, convolution, 1, dense=True) for k in n_clusters if k > 1
        )
        self.readout = mlp(width, width, width) if n_clusters[-1] > 1 else nn.Identity()
        self.classify = mlp(width * (1 + n_context_columns), width, n_classes)

    def forward(self, batch: TreeBatch) -> Output:
        """Return class logits, with the trees' embeddings and the first assignment as extras."""
        states, pooling = self.encode(batch), self.first_pooling
        logits, content = pooling.assign(states), pooling.content(states)
        twinned = self.training and self.consistency > 0
        if self.assignment == "enumerated":
            soft, hard = choose_among_fragments(logits, batch.members, batch.graph)
        else:
            soft = hard = pooling.activate(logits)
            if twinned or self.assignment == "hard":
                damped = soft.detach().lerp(soft, _FRAGMENT_GRADIENT)
                hard = project_onto_fragments(damped, batch.edge_index, self.kernel)
        own, twin = (soft, hard) if self.assignment == "soft" else (hard, soft)
        output = self._decide(content, batch, own)
        output.violations.insert(0, pooling.measure(soft, batch.edge_index, batch.graph))
        output.extras.update(assignment=own, soft_assignment=soft)
        if twinned:
            output.extras["twin_logits"] = self._decide(content, batch, twin).logits
        return output

    def encode(self, batch: TreeBatch) -> Tensor:
        """Return the nodes' states after message passing."""
        x = self.symbols(self.forget(batch.symbols))
        if self.project is not None:
            features = self.dropout(self.standardizer(batch.features))
            x = x.index_add(0, batch.leaves, self.project(features))
        both_ways = torch.cat([batch.edge_index, batch.edge_index.flip(0)], dim=1)
        return _normed(self.tree_block(_normed(x), both_ways))

    def logits_under(self, batch: TreeBatch) -> Callable[[Tensor], Tensor]:
        """Return a function from any first assignment to the class logits that come of it."""
        content = self.first_pooling.content(self.encode(batch))
        return lambda p: self._decide(content, batch, p).logits

    def _decide(self, content: Tensor, batch: TreeBatch, p: Tensor) -> Output:
        x, adjacency = self.first_pooling.pool(content, batch.edge_index, batch.graph, p)
        violations = []
        # Clusters that are sometimes missing learn to stand alone, as an explanation needs.
        kept = self.cluster_dropout(batch.graph.new_ones(*x.shape[:2], 1))
        x, adjacency = _normed(x) * kept, adjacency * kept * kept.mT
        for layer, block in enumerate(self.cluster_blocks):
            x = block(x, adjacency)
            if layer < len(self.later_poolings):
                pooled = self.later_poolings[layer](x, adjacency)
                x, adjacency = _normed(pooled.x), pooled.adjacency
                violations.append(pooled.violations)
        # Softmax pooling with k = 1 gives every cluster the same weight.
        inputs = embedding = self.readout(x).mean(dim=1)
        if len(batch.context_offsets):
            context = self.context(self.forget(batch.context_ids), batch.context_offsets)
            inputs = torch.cat([embedding, context.view(len(batch), -1)], dim=1)
        return Output(self.classify(self.dropout(inputs)), violations, {"embedding": embedding})

    def task_loss(self, output: Output, targets: Tensor, batch: TreeBatch) -> Tensor:
        """Return the weighted cross-entropy; in training, also that of the other assignment."""
        losses = nn.functional.cross_entropy(output.logits, targets, reduction="none")
        if "twin_logits" in output.extras:
            own, twin = output.logits.log_softmax(1), output.extras["twin_logits"].log_softmax(1)
            divergence = ((own.exp() - twin.exp()) * (own - twin)).sum(dim=1) / 2
            losses = (losses + nn.functional.nll_loss(twin, targets, reduction="none")) / 2
            mean, peak = (
                scatter(output.extras["soft_assignment"], batch.graph, reduce=how)
                for how in ("mean", "max")
            )
            flatness = (mean / peak.clamp(min=1e-3) - _MAX_FLATNESS).relu().mean(dim=1)
            losses = losses + self.consistency * divergence + _FLATNESS_WEIGHT * flatness
        return (losses * batch.weights).mean()


def _normed(x: Tensor) -> Tensor:
    # Without this the signal fades through the stack, and small corpora take long to start.
    return nn.functional.layer_norm(x, x.shape[-1:])
