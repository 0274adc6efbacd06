"""Argument graphs and their candidate pairs as tensors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from skarg._utils.ragged import length_batches, offsets_of
from skarg._utils.vocabulary import learn_vocabulary
from skarg.linking._candidates import Candidates
from skarg.linking._cues import OWN_WORD, Numbers, argument_bags, document_numbers, pair_places
from skarg.linking._known import known_of
from skarg.linking._targets import UNSCORED, Target
from skarg.linking._threads import Thread
from skarg.linking._windows import unbroken
from skarg.structures import Graphs
from skarg.training import Architecture, Batch

# Text often loses its paragraph breaks on the way, so training hides them now and then.
_UNBROKEN_SHARE = 0.35
# The shares of training documents in which some links, and some labels, are shown as known.
_WITH_KNOWN_LINKS = 0.35
_WITH_KNOWN_LABELS = 0.25
# At prediction, a larger batch outgrows the processor's cache.
_PAIRS_IN_A_BATCH = 10_000


@dataclass(frozen=True)
class LinkBatch(Batch):
    """Documents joined into one graph; ``sources`` and ``targets`` list the candidate pairs."""

    features: Tensor
    context: Tensor
    has_context: Tensor
    numbers: Tensor
    tokens: Tensor
    bag_offsets: Tensor
    graph: Tensor
    edge_index: Tensor
    edge_types: Tensor
    sources: Tensor
    targets: Tensor
    pair_places: Tensor
    pair_numbers: Tensor
    relations: Tensor
    reply_numbers: Tensor
    known_links: Tensor
    known_labels: Tensor
    is_unbroken: Tensor
    opens_paragraph: Tensor
    node_labels: Tensor
    link_types: Tensor
    weights: Tensor
    label_names: NDArray[np.object_]


class _Prepared(NamedTuple):
    document: Graphs
    numbers: Numbers
    tokens: NDArray[np.int64]
    bag_sizes: NDArray[np.int64]
    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    pair_places: NDArray[np.int16]
    relations: NDArray[np.int8]
    known_links: NDArray[np.bool_]
    known_labels: NDArray[np.int64]


def prediction_batches(
    documents: Sequence[Graphs], candidates: Candidates
) -> Iterator[NDArray[np.intp]]:
    """Yield the rows of documents of similar size."""
    cells = np.array([len(each.labels) ** 2 for each in documents])
    # The network skips its second pass where a batch has no pair, so such documents stay apart.
    has_pairs = cells > _PAIRS_IN_A_BATCH
    for row in np.flatnonzero(~has_pairs).tolist():
        has_pairs[row] = candidates(documents[row]).any() or known_of(documents[row])[1].any()
    for rows in (np.flatnonzero(has_pairs), np.flatnonzero(~has_pairs)):
        yield from (rows[own] for own in length_batches(cells[rows].tolist(), _PAIRS_IN_A_BATCH))


def learn_cue_vocabulary(rows: Sequence[Graphs]) -> NDArray[np.object_]:
    """Learn the tokens that occur in several of the training documents."""
    counts: Counter[str] = Counter()
    for row in rows:
        counts.update(set().union(*argument_bags(row, Thread.of(row))))
    # An argument's own words must be commoner than cues, or they would only name its topic.
    common = {
        token: count
        for token, count in counts.items()
        if count >= min(len(rows) * (0.06 if token.startswith(OWN_WORD) else 0.015), 30)
    }
    return learn_vocabulary(Counter(common), min_count=min(3, len(rows)), max_size=10_000)


class LinkCollator:
    """Builds batches of some ``documents``. With ``targets``, it keeps work across epochs."""

    def __init__(
        self,
        documents: Sequence[Graphs],
        vocabulary: NDArray[np.object_],
        label_names: NDArray[np.object_],
        architecture: Architecture,
        candidates: Candidates,
        targets: Sequence[Target] | None = None,
        weights: NDArray[np.float64] | None = None,
    ) -> None:
        self._documents = documents
        self._candidates = candidates
        self._targets = targets
        self._label_names = label_names
        self._reach = architecture["reach"]
        # Hiding paragraph breaks would falsify the edges.
        self._hides_breaks = architecture["cues"] and architecture["propagation"] == "predicted"
        self._shows_links = architecture["discussions"] and architecture["n_layers"] > 0
        self._shows_labels = architecture["discussions"] and len(label_names) > 1
        self._n_context = architecture["n_context"]
        self._index = {token: number for number, token in enumerate(vocabulary, start=1)}
        self._weights = np.ones(len(documents)) if weights is None else weights
        self._kept: dict[tuple[int, bool], _Prepared] = {}

    def __call__(
        self, rows: NDArray[np.intp], rng: np.random.Generator | None = None
    ) -> tuple[LinkBatch, Tensor]:
        """Return a batch and which pairs are links.

        With ``rng``, some documents lose their breaks, and some show a part of their annotations.
        """
        joined = np.zeros(len(rows), bool)
        if rng is not None and self._hides_breaks:
            joined = rng.random(len(rows)) < _UNBROKEN_SHARE
        parts = [
            self._kept.get(key) or self._prepare(*key) for key in zip(rows, joined, strict=True)
        ]
        sizes = [len(part.document.labels) for part in parts]
        placed = list(zip(parts, offsets_of(sizes).tolist(), strict=False))
        context, has_context = _context_vectors([p.document for p in parts], self._n_context)
        node_labels = torch.zeros(0, dtype=torch.long)
        link_types = torch.zeros(0, dtype=torch.long)
        if self._targets is not None:
            node_labels = _join([self._targets[row].nodes for row in rows])
            matrices = (self._targets[row].links for row in rows)
            link_types = _join(
                [m[p.sources, p.targets] for m, p in zip(matrices, parts, strict=True)]
            )
        known_links = _join([part.known_links for part in parts])
        known_labels = _join([part.known_labels for part in parts])
        if rng is not None and self._shows_links:
            n_pairs = [len(part.sources) for part in parts]
            known_links = (link_types >= 0) & _shown(n_pairs, _WITH_KNOWN_LINKS, rng)
        if rng is not None and self._shows_labels:
            known_labels = node_labels[:, 0].where(_shown(sizes, _WITH_KNOWN_LABELS, rng), -1)
        batch = LinkBatch(
            size=len(rows),
            features=_join([part.document.features for part in parts]),
            context=context,
            has_context=has_context,
            numbers=_join([part.numbers.arguments for part in parts]),
            tokens=_join([part.tokens for part in parts]),
            bag_offsets=_join([offsets_of(np.concatenate([p.bag_sizes for p in parts]))[:-1]]),
            graph=_join([np.repeat(np.arange(len(rows)), sizes)]),
            edge_index=_join([part.document.edges + start for part, start in placed]).T.long(),
            edge_types=_join([part.document.edge_types for part in parts]),
            sources=_join([part.sources + start for part, start in placed]).long(),
            targets=_join([part.targets + start for part, start in placed]).long(),
            pair_places=_join([part.pair_places for part in parts]),
            pair_numbers=_join([part.numbers.pairs for part in parts]),
            relations=_join([part.relations for part in parts]),
            reply_numbers=_join([part.numbers.replies for part in parts]),
            known_links=known_links,
            known_labels=known_labels,
            is_unbroken=_join([np.repeat([_is_unbroken(part.document) for part in parts], sizes)]),
            opens_paragraph=_join([_openings(self._documents[row]) for row in rows]),
            node_labels=node_labels,
            link_types=link_types,
            weights=_join([self._weights[rows]]).float(),
            label_names=self._label_names,
        )
        return batch, (link_types >= 0).long()

    def _prepare(self, row: int, joined: bool) -> _Prepared:
        document = unbroken(self._documents[row]) if joined else self._documents[row]
        thread = Thread.of(document)
        bags = argument_bags(document, thread)
        known_labels, known_links = known_of(document)
        if self._targets is None:
            mask = self._candidates(document) | known_links
        else:
            mask = self._targets[row].links != UNSCORED
        sources, targets = (nodes.astype(np.int32) for nodes in np.nonzero(mask))
        tokens = [self._index.get(token, 0) for bag in bags for token in bag]
        prepared = _Prepared(
            document=document,
            numbers=document_numbers(document, thread, sources, targets),
            tokens=np.array(tokens, dtype=np.int64),
            bag_sizes=np.array([len(bag) for bag in bags], dtype=np.int64),
            sources=sources,
            targets=targets,
            pair_places=pair_places(document, sources, targets, self._reach),
            relations=thread.relations(sources, targets),
            known_links=known_links[sources, targets],
            known_labels=known_labels,
        )
        if self._targets is not None:
            self._kept[row, joined] = prepared
        return prepared


def _shown(sizes: list[int], chance: float, rng: np.random.Generator) -> Tensor:
    """In each document with that ``chance``, mark a random share of its items."""
    shares = rng.random(len(sizes)) * (rng.random(len(sizes)) < chance)
    return torch.from_numpy(rng.random(sum(sizes)) < np.repeat(shares, sizes))


def _context_vectors(documents: list[Graphs], width: int) -> tuple[Tensor, Tensor]:
    """Return the in-context vectors of the arguments that have them, and which those are."""
    column = np.concatenate([each.node_data["context"] for each in documents])
    present = np.array([width > 0 and each is not None for each in column], dtype=bool)
    vectors = np.array(list(column[present]), np.float16).reshape(present.sum(), width)
    return torch.from_numpy(vectors), torch.from_numpy(present)


def _is_unbroken(document: Graphs) -> bool:
    paragraph = document.node_data["paragraph"]
    return bool((paragraph[:1] == paragraph[-1:]).all())


def _openings(document: Graphs) -> NDArray[np.bool_]:
    paragraph = document.node_data["paragraph"]
    return np.diff(paragraph, prepend=paragraph[:1]) > 0


def _join(arrays: list[NDArray[np.generic]]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays))
