"""Small heads for spans, labels and links, through which an encoder's top layers learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from skarg._encoders import LowerStates, word_ranges
from skarg._utils.ragged import length_batches
from skarg.linking import node_losses
from skarg.mining._annotations import spans_of
from skarg.mining._crf import BEGIN, INSIDE, OUTSIDE
from skarg.nn import range_means
from skarg.persistence._frozen._tuned_encoder import HEAD_WIDTH, REACH, TunedLayers
from skarg.structures import Document
from skarg.training import Batch, Output, Step, Task

_PADDED_SUBWORDS = 512


class Example(NamedTuple):
    """One document. In ``links``, 0 is no link and the types follow."""

    passages: Sequence[LowerStates]
    tags: NDArray[np.int64]
    ranges: NDArray[np.intp]
    paragraphs: NDArray[np.intp]
    nodes: NDArray[np.int64]
    links: NDArray[np.int64]


def example(
    document: Document,
    passages: Sequence[LowerStates],
    nodes: NDArray[np.int64],
    types: list[str],
) -> Example:
    """Code a document that has words."""
    analysis = document.analysis
    ranges = word_ranges(analysis, spans_of(document))
    tags = np.full(len(analysis.words), OUTSIDE)
    for first, end in ranges[:, 0]:
        tags[first:end] = INSIDE
        tags[first] = BEGIN
    sentences = analysis.sentence_offsets.searchsorted(ranges[:, 0, 0], "right") - 1
    links = np.zeros((len(ranges), len(ranges)), dtype=np.int64)
    for link in document.links:
        links[link.source, link.target] = 1 + types.index(link.label)
    return Example(passages, tags, ranges, analysis.sentence_paragraphs[sentences], nodes, links)


@dataclass(frozen=True)
class ExampleBatch(Batch):
    """Some documents, which the network moves to its device itself."""

    examples: list[Example]


def collate(examples: Sequence[Example], rows: NDArray[np.intp]) -> tuple[ExampleBatch, Tensor]:
    """Return a batch and its words' tags."""
    chosen = [examples[row] for row in rows]
    return ExampleBatch(len(rows), chosen), torch.from_numpy(np.hstack([e.tags for e in chosen]))


class TuningNetwork(TunedLayers):
    """An encoder's top layers under heads that are too small to do the work in their place."""

    HEADS = ("tags", "nodes", "ends", "edges", "places", "links")

    def forward(self, batch: ExampleBatch) -> Output:
        """Return the words' tag logits, with each document's summed losses as extras."""
        words = self.dropout(self._read([p for each in batch.examples for p in each.passages]))
        own = words.split([len(each.tags) for each in batch.examples])
        losses = [self._loss(*pair) for pair in zip(own, batch.examples, strict=True)]
        return Output(self.tags(words), [], {"losses": torch.stack(losses)})

    def _read(self, passages: list[LowerStates]) -> Tensor:
        groups = length_batches([int(each.lengths.max()) for each in passages], _PADDED_SUBWORDS)
        words = torch.cat([self.top([passages[i] for i in rows]) for rows in groups])
        order = list(chain(*groups))
        parts = words.split([len(passages[i].sizes) for i in order])
        return torch.cat([parts[place] for place in np.argsort(order)])

    def _loss(self, words: Tensor, example: Example) -> Tensor:
        if not len(example.ranges):
            return words.new_zeros(())
        ranges, paragraphs, codes, links = (
            torch.from_numpy(array).to(words.device) for array in example[2:]
        )
        x, same = range_means(words, ranges).flatten(1), paragraphs[:, None] == paragraphs
        # First or last in its paragraph, and in the first or the last paragraph.
        edges = [~same.tril(-1).any(dim=1), ~same.triu(1).any(dim=1), same[0], same[-1]]
        from_edges = self.edges(torch.stack(edges, dim=1).to(x))
        scores = torch.cat([self.nodes(x), self.ends(x)], dim=1) + from_edges
        nodes, source, source_factor, target, target_factor = scores.split(
            [sum(self.node_sizes), *[HEAD_WIDTH] * 4], dim=1
        )
        place = torch.arange(len(x), device=x.device)
        apart = (place - place[:, None]).clamp(-REACH, REACH) + REACH
        hidden = source[:, None] + target + source_factor[:, None] * target_factor
        pairs, linked = self.links((hidden + self.places(2 * apart + same)).relu()), links > 0
        # An argument chooses among its possible parents; choosing itself means none.
        parents = linked | torch.diag(~linked.any(dim=1))
        choice = cross_entropy(pairs[..., 0], parents / parents.sum(1, True).to(x), reduction="sum")
        types = cross_entropy(pairs[linked][:, 1:], links[linked] - 1, reduction="sum")
        return choice + types + node_losses(nodes, codes, self.node_sizes).sum()


@dataclass(frozen=True)
class Tuning(Task):
    """Tags, labels, attributes and links at once."""

    def loss(self, network: Any, output: Output, targets: Tensor, batch: ExampleBatch) -> Tensor:
        """Return the loss for each word, plus that for each component."""
        n_components = sum(len(each.ranges) for each in batch.examples)
        components = output.extras["losses"].sum() / max(n_components, len(batch))
        return 3 * cross_entropy(output.logits, targets) + components

    def score(self, steps: list[Step]) -> float:
        """Return minus the mean loss."""
        return -float(np.mean([self.loss(None, *step).item() for step in steps]))
