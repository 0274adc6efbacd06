"""Message passing with a recurrent update."""

import torch
from torch import Tensor, nn
from torch_geometric import nn as pyg
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from skarg.nn._segments import edge_sum

CONVOLUTIONS = ("gcn", "gat", "sage", "gin")


class GraphBlock(nn.Module):
    """Repeat ``H ← GRU(MLP(conv(A, H)), H)``, the block of Eq. 17 in Ruggeri et al.

    Parameters
    ----------
    hidden_size : int
        The size of a node's state.
    convolution : {"gcn", "gat", "sage", "gin"}
    n_steps : int
        Rounds of message passing. They share their weights.
    dense : bool
        Take states of shape (n_graphs, k, hidden_size) and a weighted adjacency of shape
        (n_graphs, k, k), as pooling gives, instead of (n_nodes, hidden_size) and an ``edge_index``.
    """

    def __init__(
        self, hidden_size: int, *, convolution: str = "gcn", n_steps: int = 1, dense: bool = False
    ) -> None:
        super().__init__()
        self.n_steps = n_steps
        self.convolution = _convolution(convolution, hidden_size, dense)
        self.message = nn.Sequential(
            nn.ReLU(), nn.Linear(hidden_size, hidden_size), nn.ReLU(inplace=True)
        )
        self.cell = nn.GRUCell(hidden_size, hidden_size)

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        """Return the nodes' new states. Messages follow ``edges``, so list both directions."""
        convolve = self.convolution
        if isinstance(convolve, pyg.GCNConv):
            edges, weights = gcn_norm(edges, num_nodes=len(x), dtype=x.dtype)
        for _ in range(self.n_steps):
            if isinstance(convolve, pyg.GCNConv):
                # The same as calling it, without a message tensor for each edge.
                heard = nn.functional.linear(
                    edge_sum(x, edges, weights), convolve.lin.weight, convolve.bias
                )
            else:
                heard = convolve(x, edges)
            message = self.message(heard)
            x = self.cell(message.flatten(0, -2), x.flatten(0, -2)).view_as(x)
        return x


def _convolution(name: str, hidden_size: int, dense: bool) -> torch.nn.Module:
    if name == "gcn":
        return (
            pyg.DenseGCNConv(hidden_size, hidden_size)
            if dense
            else pyg.GCNConv(hidden_size, hidden_size, normalize=False)
        )
    if name == "gat":
        return (pyg.DenseGATConv if dense else pyg.GATConv)(hidden_size, hidden_size)
    if name == "sage":
        return (pyg.DenseSAGEConv if dense else pyg.SAGEConv)(hidden_size, hidden_size)
    if name == "gin":
        return (pyg.DenseGINConv if dense else pyg.GINConv)(nn.Linear(hidden_size, hidden_size))
    raise ValueError(f"convolution must be one of {CONVOLUTIONS}; got {name!r}.")
