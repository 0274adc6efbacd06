"""Texts as sequences of tokens, and the network that tags them: two BiLSTMs and a CRF."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from skarg._encoders import Encoder, Unit
from skarg._text import Analysis
from skarg._utils.cache import CacheUse
from skarg._utils.ragged import gather_ranges, object_array, offsets_of
from skarg.mining._crf import (
    BEGIN,
    INSIDE,
    N_TAGS,
    OUTSIDE,
    best_tags,
    chain_potentials,
    negative_log_likelihood,
    tagged_runs,
)
from skarg.nn import BothWays, Dropout, IdDropout, Standardizer, embed_bags, mlp
from skarg.structures import Document, Graphs
from skarg.training import Batch, Network, Output, Step, Task

# Each cue is a count that stops at CUE_VALUES - 1. The named columns are among those of _places.
N_CUES = 10
CUE_VALUES = 6
_IN_SENTENCE = 0
_IN_PARAGRAPH = 3
_TO_PARAGRAPH_END = 4
_PARAGRAPH = 5
_PARAGRAPH_FROM_END = 6
_TO_END = 8
_UNBROKEN_SHARE = 0.25
_DIGITS = re.compile(r"\d+")


def token_graphs(
    analyses: Sequence[Analysis], encoder: Encoder, unit: Unit, cache: CacheUse, verbose: bool
) -> Graphs:
    """Return a graph without edges for each text, whose nodes are its tokens."""
    table = np.concatenate([np.zeros((0, 2 + N_CUES), np.int32), *map(_places, analyses)])
    index: dict[str, int] = {}
    forms = (_DIGITS.sub("0", word.lower()) for analysis in analyses for word in analysis.words)
    labels = np.array([index.setdefault(form, len(index)) for form in forms], dtype=np.int32)
    offsets = offsets_of([len(analysis.words) for analysis in analyses])
    return Graphs(
        kind="tokens",
        node_offsets=offsets,
        labels=labels,
        vocabulary=object_array(list(index)),
        spans=table[:, :2],
        edge_offsets=np.zeros_like(offsets),
        edges=np.zeros((0, 2), np.int32),
        edge_types=np.zeros(0, np.int8),
        feature_offsets=offsets,
        features=encoder.document_vectors(analyses, cache, unit=unit, verbose=verbose),
        texts=object_array([analysis.text for analysis in analyses]),
        node_data={"cues": table[:, 2:].clip(max=CUE_VALUES - 1)},
        fingerprint=encoder.fingerprints(encoder.fingerprint),
    )


def _places(analysis: Analysis) -> NDArray[np.int32]:
    """Return a row for each word: its start, its end and its cues."""
    paragraph = analysis.sentence_paragraphs
    offsets = analysis.sentence_offsets
    sizes = np.diff(offsets)
    n = len(paragraph)
    i = np.arange(n)
    of_sentences: list[ArrayLike] = [
        i - paragraph.searchsorted(paragraph),
        paragraph.searchsorted(paragraph, "right") - 1 - i,
        paragraph,
        paragraph[-1:] - paragraph,
        CUE_VALUES * i // max(n, 1),
        n - 1 - i,
        [words[-1][-1].isalnum() for words in analysis.sentence_words],
    ]
    place = np.arange(offsets[-1]) - offsets[:-1].repeat(sizes)
    shapes = [word[0].isalnum() + word[0].isupper() for word in analysis.words]
    own: list[ArrayLike] = [analysis.spans, place, sizes.repeat(sizes) - 1 - place, shapes]
    return np.column_stack([*own, np.column_stack(of_sentences).repeat(sizes, 0)]).astype(np.int32)


def gold_tags(
    graphs: Graphs, documents: Sequence[Document], classes: Sequence[str]
) -> tuple[NDArray[np.int64], NDArray[np.int64], int]:
    """Return each token's tag and label (0 is none), and how many components were overlaid."""
    tags = np.full(len(graphs.labels), OUTSIDE, dtype=np.int64)
    labels = np.zeros_like(tags)
    n_overlaid = 0
    for row, document in enumerate(documents):
        own = slice(*graphs.node_offsets[row : row + 2])
        middles = graphs.spans[own].mean(axis=1)
        for part in sorted(document.components, key=lambda part: part.start - part.end):
            first, end = own.start + np.searchsorted(middles, [part.start, part.end])
            if first == end or labels[first:end].any():
                n_overlaid += 1
                continue
            labels[first:end] = 1 + classes.index(part.label)
            tags[first:end] = INSIDE
            tags[first] = BEGIN
    tags[_opens_paragraph(graphs.node_data["cues"]) & (tags == INSIDE)] = BEGIN
    return tags, labels, n_overlaid


def _hide_breaks(cues: NDArray[np.int32]) -> None:
    sentence = np.cumsum(cues[:, _IN_SENTENCE] == 0) - 1
    cues[:, _IN_PARAGRAPH] = sentence.clip(max=CUE_VALUES - 1)
    cues[:, _TO_PARAGRAPH_END] = cues[:, _TO_END]
    cues[:, [_PARAGRAPH, _PARAGRAPH_FROM_END]] = 0


def _opens_paragraph(cues: NDArray[np.int32]) -> NDArray[np.bool_]:
    return (cues[:, _IN_SENTENCE] == 0) & (cues[:, _IN_PARAGRAPH] == 0)


@dataclass(frozen=True)
class TokenBatch(Batch):
    """The tokens of ``size`` documents, one after another."""

    features: Tensor
    words: Tensor
    cues: Tensor
    opens: Tensor
    labels: Tensor
    sentence_lengths: list[int]
    document_lengths: list[int]


@dataclass(frozen=True)
class TokenCollator:
    """Turns rows of ``graphs``, none of them empty, into a batch and its tags."""

    graphs: Graphs
    words: NDArray[np.int64]
    tags: NDArray[np.int64]
    labels: NDArray[np.int64]

    def __call__(
        self, rows: NDArray[np.intp], rng: np.random.Generator | None = None
    ) -> tuple[TokenBatch, Tensor]:
        """With ``rng``, some documents lose their paragraph breaks, as pasted text does."""
        tokens, offsets = gather_ranges(self.graphs.node_offsets, rows)
        cues = self.graphs.node_data["cues"][tokens]
        for own in np.split(cues, offsets[1:-1]):
            if rng is not None and rng.random() < _UNBROKEN_SHARE:
                _hide_breaks(own)
        starts = np.append(np.flatnonzero(cues[:, _IN_SENTENCE] == 0), len(tokens))
        batch = TokenBatch(
            len(rows),
            features=torch.from_numpy(self.graphs.features[tokens]),
            words=torch.from_numpy(self.words[tokens]),
            cues=torch.from_numpy(cues + CUE_VALUES * np.arange(N_CUES)),
            opens=torch.from_numpy(_opens_paragraph(cues)),
            labels=torch.from_numpy(self.labels[tokens]),
            sentence_lengths=np.diff(starts).tolist(),
            document_lengths=np.diff(np.searchsorted(starts, offsets)).tolist(),
        )
        return batch, torch.from_numpy(self.tags[tokens])


class Tagger(Network):
    """Scores the tags of tokens. Their components' labels are a second task, which only teaches."""

    def __init__(
        self,
        *,
        n_features: int,
        n_words: int,
        n_labels: int,
        width: int,
        dropout: float,
        word_width: int,
        transition_scale: float,
    ) -> None:
        super().__init__()
        self.standardizer = Standardizer(n_features)
        self.transition_scale = transition_scale
        self.dropout = Dropout(dropout)
        self.forget = IdDropout(dropout)
        self.words = nn.Embedding(n_words + 1, word_width)
        self.cues = nn.EmbeddingBag(N_CUES * CUE_VALUES, width, mode="sum")
        nn.init.normal_(self.words.weight, std=0.1)
        nn.init.normal_(self.cues.weight, std=0.1)
        self.project = nn.Linear(n_features + word_width, width)
        self.in_sentence = BothWays(width, width)
        self.in_document = BothWays(width, width)
        self.summarise = nn.Linear(2 * width, width)
        self.head = mlp(5 * width, width, N_TAGS + n_labels + 1)
        self.transitions = nn.Parameter(torch.zeros(N_TAGS, N_TAGS))

    def forward(self, batch: TokenBatch) -> Output:
        """Return the tags' emissions, with the chain's potentials and label logits as extras."""
        given = [self.standardizer(batch.features), self.words(self.forget(batch.words))]
        starts = torch.arange(0, batch.cues.numel(), N_CUES, device=batch.cues.device)
        cues = embed_bags(batch.cues.flatten(), self.cues.weight, starts, "sum")
        x = self.project(self.dropout(torch.cat(given, dim=1))) + cues
        states = self.in_sentence(self.dropout(x), batch.sentence_lengths)
        lengths = torch.tensor(batch.sentence_lengths, device=x.device)
        # Apple's MPS has no such operation.
        place = "cpu" if states.is_mps else x.device
        peaks = torch.segment_reduce(states.to(place), "max", lengths=lengths.to(place)).to(x)
        around = self.in_document(self.summarise(self.dropout(peaks)), batch.document_lengths)
        joined = torch.cat([x, states, around.repeat_interleave(lengths, dim=0)], dim=1)
        emissions, labels = self.head(self.dropout(joined)).tensor_split([N_TAGS], dim=1)
        # Adam moves all weights at one pace, and these few must travel far.
        transitions = self.transition_scale * self.transitions
        potentials = chain_potentials(emissions, transitions, batch.opens)
        return Output(emissions, [], {"potentials": potentials, "labels": labels})


class Tagging(Task):
    """The tags of tokens, with their components' labels as a side task."""

    def loss(self, network: Tagger, output: Output, targets: Tensor, batch: TokenBatch) -> Tensor:
        """Return the chain's loss for each sentence, plus that of the labels for each token."""
        chain = negative_log_likelihood(output.extras["potentials"], targets)
        labels = nn.functional.cross_entropy(output.extras["labels"], batch.labels)
        return chain / len(batch.sentence_lengths) + 2 * labels

    def score(self, steps: list[Step]) -> float:
        """Return the F1 of exact spans."""
        right = 0
        total = 0
        for output, tags, _ in steps:
            true = set(tagged_runs(tags.cpu().numpy()))
            predicted = set(tagged_runs(best_tags(output.extras["potentials"])))
            right += len(true & predicted)
            total += len(true) + len(predicted)
        return 2 * right / max(total, 1)
