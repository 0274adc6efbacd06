"""Links, their types, and the arguments' labels and attributes, as one task."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from skarg.linking._batches import LinkBatch
from skarg.linking._network import LinkNetwork
from skarg.training import Output, Step, Task

_EMBEDDING_RIDGE = 0.04
_CONTEXT_RIDGE = 0.15
_RARE_SHARE = 0.08
_CUE_RIDGE = 0.0015
_TYPE_WEIGHT = 0.3
_ATTRIBUTE_WEIGHT = 0.5


@dataclass(frozen=True)
class Linking(Task):
    """All that the annotations hold, learned together."""

    label_weights: tuple[float, ...] = (1.0,)

    def loss(
        self, network: LinkNetwork, output: Output, targets: Tensor, batch: LinkBatch
    ) -> Tensor:
        """Return the cross-entropies per argument, averaged over the network's passes."""
        node_weights = batch.weights[batch.graph]
        weights = node_weights[batch.sources]
        linked = targets.bool()
        shift = 0.0
        if network.training and network.negative_share < 1:
            weights = weights * (linked | network.sampler.keep(len(linked), device=linked.device))
            # Sampling inflates the odds by a known factor; the network learns the true ones.
            shift = math.log(network.negative_share)
        types = cross_entropy(
            output.extras["types"][linked], batch.link_types[linked].long(), reduction="none"
        )
        rarity = node_weights.new_tensor([*self.label_weights, 1.0])[batch.node_labels[:, 0]]
        label_weights = node_weights * rarity
        passes = [(output.logits, output.extras["nodes"])]
        if "first_logits" in output.extras:
            passes.append((output.extras["first_logits"], output.extras["first_nodes"]))
        loss = network.label_weight * _TYPE_WEIGHT * types @ weights[linked]
        for logits, nodes in passes:
            links = binary_cross_entropy_with_logits(
                logits - shift, targets.float(), weights, reduction="sum"
            )
            labels = node_losses(nodes, batch.node_labels, network.node_sizes) @ label_weights
            loss = loss + (links + network.label_weight * labels) / len(passes)
        if "breaks" in output.extras:
            hidden = node_weights * batch.is_unbroken
            opens = batch.opens_paragraph.float()
            breaks = output.extras["breaks"]
            loss = loss + binary_cross_entropy_with_logits(breaks, opens, hidden, reduction="sum")
        loss = loss / max(len(node_weights), 1)
        if network.training and network.cues is not None:
            # Unchecked, embeddings and words let the network memorise each document's topic.
            scale = _EMBEDDING_RIDGE if network.context is None else _CONTEXT_RIDGE
            squares = scale * network.project.weight.square().sum()
            for weight in (network.cues.tokens.weight, network.cues.mix.weight):
                squares = squares + _CUE_RIDGE * weight.square().sum()
            loss = loss + network.ridge * squares
        return loss

    def score(self, steps: list[Step]) -> float:
        from sklearn.metrics import average_precision_score

        logits, linked = pool(steps)
        return float(average_precision_score(linked, logits))


def rare_label_weights(codes: NDArray[np.int64], n_labels: int) -> tuple[float, ...]:
    """Weigh a very rare label up, since the penalties on the weights would else drown it."""
    counts = np.bincount(codes[codes >= 0], minlength=max(n_labels, 1))
    return tuple((_RARE_SHARE * counts.sum() / counts.clip(min=1)).clip(1, 10).tolist())


def node_losses(logits: Tensor, codes: Tensor, sizes: list[int]) -> Tensor:
    """Return each argument's loss for its label and its attributes, where they are known."""
    label, *attributes = (
        cross_entropy(block, column, ignore_index=-1, reduction="none")
        for block, column in zip(logits.split(sizes, dim=1), codes.T, strict=True)
    )
    return label + _ATTRIBUTE_WEIGHT * sum(attributes)


def pool(steps: list[Step]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Return every candidate's logit, and whether it is a link."""
    logits = torch.cat([output.logits for output, _, _ in steps])
    linked = torch.cat([targets for _, targets, _ in steps])
    return logits.cpu().double().numpy(), linked.cpu().bool().numpy()
