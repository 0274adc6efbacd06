"""The TC-GNN's layers written the usual PyG way, as the yardstick for ``training_speed.py``.

It has lists of ``Data``, dense batches for pooling, and the paper's matrix form of the constraints.
"""

import torch
from torch import nn
from torch.nn.functional import cross_entropy, dropout, layer_norm
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import DenseGCNConv, GCNConv
from torch_geometric.utils import to_dense_adj, to_dense_batch, to_undirected

WIDTH, K, ALPHA, DELTA, DROPOUT = 64, 4, 0.3, 0.5, 0.3


def mlp(outputs):
    return nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, outputs))


class Block(nn.Module):
    def __init__(self, convolution):
        super().__init__()
        self.convolution, self.cell = convolution(WIDTH, WIDTH), nn.GRUCell(WIDTH, WIDTH)
        self.message = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU())

    def forward(self, x, edges):
        x = layer_norm(x, (WIDTH,))
        message = self.message(self.convolution(x, edges))
        return self.cell(message.flatten(0, -2), x.flatten(0, -2)).view_as(x)


class Network(nn.Module):
    def __init__(self, n_symbols, n_features):
        super().__init__()
        self.symbols, self.project = nn.Embedding(n_symbols, WIDTH), nn.Linear(n_features, WIDTH)
        self.tree, self.clusters = Block(GCNConv), Block(DenseGCNConv)
        self.assign, self.content, self.readout, self.head = mlp(K), mlp(WIDTH), mlp(WIDTH), mlp(2)

    def forward(self, batch):
        x = self.symbols(batch.symbols) + self.project(dropout(batch.x, DROPOUT, self.training))
        x = layer_norm(self.tree(x, to_undirected(batch.edge_index)), (WIDTH,))
        x, mask = to_dense_batch(x, batch.batch)
        down = to_dense_adj(batch.edge_index, batch.batch)
        p = self.assign(x).sigmoid() * mask[..., None]
        mass = p.sum(dim=1)[..., None] + 1e-3
        adjacency = p.mT @ (down + down.mT) @ p * (mass * mass.mT).rsqrt()
        x = self.clusters(p.mT @ self.content(x) / mass, adjacency)
        embedding = dropout((x + self.readout(x)).mean(dim=1), DROPOUT, self.training)
        return self.head(embedding), stk_violations(p, down, mask.sum(dim=1, keepdim=True))


def stk_violations(p, down, n_nodes):
    def form(matrix):
        return (p.mT @ matrix @ p).diagonal(dim1=1, dim2=2)

    def shortfall(reached, needed):
        return ((needed - reached).relu() / needed.clamp(min=1e-8)).mean(dim=1)

    gram = p.mT @ p
    own, active = gram.diagonal(dim1=1, dim2=2), (p.square() >= 0.01).sum(dim=1).clamp(min=1)
    both = down + down.mT * (down.sum(dim=2, keepdim=True) == 0)
    overlap = (gram / own[..., None].clamp(min=1e-8) - DELTA).relu() * (1 - torch.eye(K))
    violations = [
        shortfall(form(down), own * (1 - 1 / active)),
        shortfall(form(both), form(torch.diag_embed(both.sum(dim=2)))),
        overlap.flatten(1).norm(dim=1),
        (1 - own / (ALPHA * n_nodes / K)).relu().norm(dim=1),
    ]
    return torch.stack(violations).mean(dim=1)


def as_data(graphs, codes):
    """Give rare labels one symbol, as the classifier does, so both tables have a like size."""
    labels = torch.from_numpy(graphs.labels).long()
    common = torch.bincount(labels) > 1
    symbols = (common.cumsum(0) * common)[labels].split(graphs.n_nodes.tolist())
    return [
        Data(x=graph.x, edge_index=graph.edge_index, symbols=own, y=torch.tensor([code]))
        for graph, own, code in zip(graphs.to_pyg(), symbols, codes, strict=True)
    ]


def epochs(data):
    """Train for ever, yielding after each epoch."""
    network = Network(max(int(graph.symbols.max()) for graph in data) + 1, data[0].x.shape[1])
    optimizer, multipliers = torch.optim.AdamW(network.parameters(), lr=0.003), torch.zeros(4)
    loader = DataLoader(data, batch_size=32, shuffle=True)
    while True:
        for batch in loader:
            optimizer.zero_grad()
            logits, violations = network(batch)
            (cross_entropy(logits, batch.y) + multipliers @ violations).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            optimizer.step()
            multipliers = (multipliers + 0.7 / len(loader) * (violations.detach() - 0.1)).relu()
        yield
