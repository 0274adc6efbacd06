"""What every network over trees starts and ends with."""

import torch
from torch import Tensor, nn

from skarg.classification._shared._batches import TreeBatch
from skarg.nn import Dropout, IdDropout, Standardizer, embed_bags, mlp
from skarg.training import Network


class NodeNetwork(Network):
    """Embeds nodes."""

    def __init__(self, n_symbols: int, n_features: int, width: int, dropout: float) -> None:
        super().__init__()
        self.width = width
        self.standardizer = Standardizer(n_features)
        self.symbols = nn.Embedding(n_symbols + 1, width)
        nn.init.normal_(self.symbols.weight, std=0.3)
        self.project = nn.Linear(n_features, width) if n_features else None
        self.dropout = Dropout(dropout)
        self.forget = IdDropout(dropout / 2)

    def embed(self, batch: TreeBatch) -> Tensor:
        """Return each node's learned vector plus its projected features, if it has some."""
        x = self.symbols(self.forget(batch.symbols))
        if self.project is not None:
            features = self.dropout(self.standardizer(batch.features))
            x = x.index_add_(0, batch.featured, self.project(features))
        return normed(x)


class TreeNetwork(NodeNetwork):
    """Classifies a tree's embedding together with its context."""

    def __init__(
        self,
        *,
        n_symbols: int,
        n_features: int,
        n_context_tokens: int,
        n_context_columns: int,
        n_classes: int,
        width: int,
        dropout: float,
    ) -> None:
        super().__init__(n_symbols, n_features, width, dropout)
        self.n_classes = n_classes
        self.context = nn.Embedding(n_context_tokens + 1, width)
        nn.init.normal_(self.context.weight, std=0.1)
        self.head = mlp(width * (1 + n_context_columns), width, n_classes)

    def classify(self, embedding: Tensor, batch: TreeBatch) -> Tensor:
        """Return class logits; ``embedding`` may hold several rows in turn for each tree."""
        rows = embedding.view(len(batch), -1, self.width)
        if len(batch.context_offsets):
            ids = self.forget(batch.context_ids)
            context = embed_bags(ids, self.context.weight, batch.context_offsets, "mean")
            rows = torch.cat(
                [rows, context.view(len(batch), 1, -1).expand(-1, rows.shape[1], -1)], 2
            )
        # A tree's rows drop the same units, so that they differ by their embeddings alone.
        return self.head(rows * self.dropout(torch.ones_like(rows[:, :1]))).flatten(0, 1)


def normed(x: Tensor) -> Tensor:
    """Normalise each state, or the signal fades through a stack and small corpora start slowly."""
    return nn.functional.layer_norm(x, x.shape[-1:])
