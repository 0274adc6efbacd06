"""Classification whose soft clusters and their fragments must agree."""

from typing import Any

from torch import Tensor

from skarg.classification._shared._batches import TreeBatch
from skarg.classification._shared._task import Classification
from skarg.training import Output

# A cluster whose mean is over half its peak projects onto the whole tree, which explains nothing.
_MAX_FLATNESS, _FLATNESS_WEIGHT = 0.35, 0.5


class FaithfulClassification(Classification):
    """Adds the loss of the other assignment, whenever the network has classified from both."""

    def losses(self, network: Any, output: Output, targets: Tensor, batch: TreeBatch) -> Tensor:
        """Return each tree's loss."""
        losses = super().losses(network, output, targets, batch)
        if "twin_logits" not in output.extras:
            return losses
        from torch_geometric.utils import scatter  # The import takes seconds.

        divergence = self.divergence(output.logits, output.extras["twin_logits"])
        losses = (losses + self.cross_entropy(output.extras["twin_logits"], targets)) / 2
        mean, peak = (
            scatter(output.extras["soft_assignment"], batch.graph, reduce=how)
            for how in ("mean", "max")
        )
        flatness = (mean / peak.clamp(min=1e-3) - _MAX_FLATNESS).relu().mean(dim=1)
        return losses + network.consistency * divergence + _FLATNESS_WEIGHT * flatness
