"""Message passing: over the edges that the input gives, or over the links just predicted."""

import torch
from torch import Tensor, nn

from skarg.linking._batches import LinkBatch
from skarg.linking._rules import Blocks
from skarg.nn import Dropout, mlp

PROPAGATIONS = ("predicted", "gcn", "laplacian")
_N_PATTERNS = 8


class Propagation(nn.Module):
    """A stack of graph layers, as sparse products, which need no memory for messages.

    "gcn" and "laplacian" are ``H ← ReLU(Ã H W)`` over the undirected graph, without the last ReLU,
    which would keep every inner product positive.
    """

    def __init__(self, kind: str, width: int, n_layers: int, dropout: float) -> None:
        super().__init__()
        self.kind = kind
        # Plain GCN over all pairs would give every node the same vector, so it keeps a self weight.
        n_inputs = 2 * width if kind == "gcn" else width
        self.layers = nn.ModuleList(nn.Linear(n_inputs, width) for _ in range(n_layers))
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, edge_index: Tensor, edge_types: Tensor) -> Tensor:
        """Return the nodes' new states. Edges of all types count alike."""
        if not self.layers:
            return x
        matrix = self._matrix(len(x), edge_index)
        for depth, layer in enumerate(self.layers):
            x = self.dropout(x.relu()) if depth else x
            mixed = torch.sparse.mm(matrix, x)
            x = layer(torch.cat([x, mixed], dim=1) if self.kind == "gcn" else mixed)
        return x

    def _matrix(self, n_nodes: int, edge_index: Tensor) -> Tensor:
        from torch_geometric.nn.conv.gcn_conv import gcn_norm
        from torch_geometric.utils import get_laplacian, to_undirected

        edges = to_undirected(edge_index, num_nodes=n_nodes)
        if self.kind == "gcn":
            index, weights = gcn_norm(edges, num_nodes=n_nodes)
        else:
            index, weights = get_laplacian(edges, normalization="sym", num_nodes=n_nodes)
        return torch.sparse_coo_tensor(index, weights, (n_nodes, n_nodes), check_invariants=False)


class Refinement(nn.Module):
    """Tells each argument of its likely parents and children, and each pair of its neighbours.

    A pair learns how likely its reverse is, a path of two links, a shared parent or child, other
    links into its target or out of its source, and a link to the same target from the arguments
    before and after its source.
    """

    def __init__(self, width: int, n_labels: int, dropout: float) -> None:
        super().__init__()
        self.mix = nn.Linear(3 * width + 2, width)
        self.from_labels = nn.Linear(n_labels, width, bias=False)
        self.patterns = mlp(_N_PATTERNS, 16, 1)
        self.dropout = Dropout(dropout)

    def forward(
        self, x: Tensor, p: Tensor, labels: Tensor, batch: LinkBatch
    ) -> tuple[Tensor, Tensor]:
        """Return new states, and what to add to each pair's logit."""
        blocks = Blocks(batch.graph, len(batch))
        cells = blocks.cells(batch.sources, batch.targets)
        links = blocks.matrices(p, cells)
        own = blocks.pad(nn.functional.layer_norm(x, x.shape[1:]))
        leaving = links.sum(dim=2, keepdim=True)
        arriving = links.sum(dim=1)[..., None]
        parents = links @ own / (leaving + 0.5)
        children = links.mT @ own / (arriving + 0.5)
        heard = blocks.unpad(torch.cat([own, parents, children, leaving, arriving.log1p()], dim=2))
        beside = nn.functional.pad(links, (0, 0, 1, 1))
        patterns = [links.mT, links @ links, links @ links.mT, links.mT @ links]
        patterns += [(arriving.mT - links).log1p(), leaving - links, beside[:, :-2], beside[:, 2:]]
        table = torch.stack(patterns, dim=3).view(-1, _N_PATTERNS).index_select(0, cells)
        x = x + self.dropout(self.mix(heard).relu()) + self.from_labels(labels)
        return x, 3 * self.patterns(table)[:, 0]


def build_propagation(kind: str, width: int, n_layers: int, dropout: float) -> nn.Module:
    """Return the layers that an architecture names."""
    if kind in PROPAGATIONS:
        return Propagation(kind, width, n_layers, dropout)
    from skarg.persistence._frozen._relational import Relational

    return Relational(width, n_layers, dropout)
