"""The TC-GNN's loss: classification, with what its clusters or its beliefs add to that."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from skarg.classification._shared._batches import TreeBatch
from skarg.classification._shared._task import Classification
from skarg.training import Output

if TYPE_CHECKING:
    from skorch.callbacks import Callback

    from skarg.classification._tcgnn._revising import Revision

# A cluster whose mean is over half its peak projects onto the whole tree, which explains nothing.
_MAX_FLATNESS = 0.35
_FLATNESS_WEIGHT = 0.5


@dataclass(frozen=True)
class ConstrainedClassification(Classification):
    """Takes its targets from the ``revision``, if there are statements about unlabelled rows."""

    revision: "Revision | None" = field(default=None, compare=False)

    def callbacks(self) -> list["Callback"]:
        """Return the revision, if there is one."""
        return [] if self.revision is None else [self.revision]

    def losses(self, network: Any, output: Output, targets: Tensor, batch: TreeBatch) -> Tensor:
        """Return each tree's loss; soft clusters and their fragments must also agree."""
        if self.revision is not None:
            targets = torch.from_numpy(self.revision.targets[batch.rows]).float().to(output.logits)
        losses = super().losses(network, output, targets, batch)
        losses = losses + output.extras.get("reluctance", 0)
        if "twin_logits" not in output.extras:
            return losses
        from torch_geometric.utils import scatter  # The import takes seconds.

        divergence = self.divergence(output.logits, output.extras["twin_logits"])
        losses = (losses + self.cross_entropy(output.extras["twin_logits"], targets)) / 2
        mean = scatter(output.extras["soft_assignment"], batch.graph, reduce="mean")
        peak = scatter(output.extras["soft_assignment"], batch.graph, reduce="max")
        flatness = (mean / peak.clamp(min=1e-3) - _MAX_FLATNESS).relu().mean(dim=1)
        return losses + network.consistency * divergence + _FLATNESS_WEIGHT * flatness
