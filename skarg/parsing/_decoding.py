"""From the network's scores to the tree with the most expected correct brackets."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numba
import numpy as np
import torch
from numpy.typing import NDArray

from skarg._encoders import BundledEncoder, Floats
from skarg._utils.ragged import mean_of_runs, offsets_of
from skarg.parsing._inference import load_head
from skarg.parsing._network import Scores, word_edges
from skarg.parsing._spans import Chain, SpanTree

# A bracket is worth keeping above about half the F1 that one expects to reach.
_BRACKET_THRESHOLD = 0.45


def parse_sentences(
    encoder: BundledEncoder, sentences: Sequence[Sequence[str]], *, fast: bool
) -> list[tuple[SpanTree, Floats]]:
    """Return each sentence's tree and word vectors; a long one's pieces join under one ``S``."""
    head = load_head(encoder.file, encoder.device, encoder.integers)
    subwords = encoder.subwords
    settings = encoder.file.settings
    depth = max(encoder.config.n_layers - fast, encoder.n_layers)
    cut = [[words[a:b] for a, b in pairwise(encoder.cut(words))] for words in sentences]
    pieces = [piece for parts in cut for piece in parts]
    states = encoder.states(list(map(subwords.window, pieces)))

    def parse(rows: list[int]) -> list[tuple[SpanTree, Floats]]:
        chosen = [pieces[row] for row in rows]
        sizes = [[len(subwords.split(word)) for word in words] for words in chosen]
        edges = word_edges(encoder.above([states[row] for row in rows], depth), sizes)
        scores = head(edges, [len(words) for words in chosen])
        trees = _decode(scores, chosen, settings["tags"], settings["chains"])
        vectors = map(mean_of_runs, (states[row][1:] for row in rows), sizes)
        return list(zip(trees, vectors, strict=True))

    parsed = iter(encoder.map_batches(parse, [len(part) - 2 for part in states]))
    grouped = ([next(parsed) for _ in parts] for parts in cut)
    return [
        (_join([tree for tree, _ in parts]), np.concatenate([vectors for _, vectors in parts]))
        for parts in grouped
    ]


def _join(pieces: list[SpanTree]) -> SpanTree:
    if len(pieces) == 1:
        return pieces[0]
    whole = SpanTree([], [], {})
    for piece in pieces:
        shift = len(whole.words)
        whole.spans.update(
            {(i + shift, j + shift): labels for (i, j), labels in piece.spans.items()}
        )
        whole.words.extend(piece.words)
        whole.tags.extend(piece.tags)
    whole.spans[0, len(whole.words)] = ("S",)
    return whole


def _decode(
    scores: Scores, sentences: list[Sequence[str]], names: list[str], chains: list[list[str]]
) -> list[SpanTree]:
    tag_logits, logits = (part.cpu() for part in scores)
    lengths = np.array([len(words) for words in sentences])
    offsets = offsets_of(lengths * (lengths + 1) // 2)
    # Nine spans in ten are so surely no constituent that all chains together miss the threshold.
    odds = len(chains) * (1 - _BRACKET_THRESHOLD) / _BRACKET_THRESHOLD
    doubtful = (logits[:, 0] - logits[:, 1:].amax(-1) < math.log(odds)).numpy()
    doubtful[offsets[:-1] + lengths - 1] = True  # A whole sentence always gets a label.
    # A chain gains the probability of each of its brackets, less the threshold for each.
    shared = _shared_labels(tuple(map(tuple, chains[1:])))
    gains = logits[doubtful].softmax(-1)[:, 1:] @ shared - _BRACKET_THRESHOLD * shared.diagonal()
    best_gains = np.zeros(len(logits), np.float32)
    best_chains = np.zeros(len(logits), np.int64)
    best_gains[doubtful], best_chains[doubtful] = (part.numpy() for part in gains.max(-1))
    tags = iter(tag_logits.argmax(-1).tolist())
    trees = []
    for words, offset in zip(sentences, offsets, strict=False):
        chosen = best_spans(best_gains[offset:], len(words))
        choices = best_chains[offset + chosen[:, 2]].tolist()
        spans = {
            (start, end): tuple(chains[choice + 1])
            for (start, end, _), choice in zip(chosen.tolist(), choices, strict=True)
        }
        trees.append(SpanTree(list(words), [names[next(tags)] for _ in words], spans))
    return trees


@lru_cache(maxsize=2)
def _shared_labels(chains: tuple[Chain, ...]) -> torch.Tensor:
    """Count the labels that each two chains have in common."""
    counts = [[len({*a} & {*b}) for b in chains] for a in chains]
    return torch.tensor(counts, dtype=torch.float32)


@numba.njit(cache=True, nogil=True)
def best_spans(gains: NDArray[np.float32], n: int) -> NDArray[np.int64]:
    """Choose by CKY the non-crossing spans of greatest total gain, the whole sentence included.

    ``gains`` lists the spans by start, then end. Returns rows of start, end and place in ``gains``.
    """
    place = np.zeros((n + 1, n + 1), np.int64)
    best = np.zeros((n + 1, n + 1))
    split = np.zeros((n + 1, n + 1), np.int64)
    for width in range(1, n + 1):
        for start in range(n - width + 1):
            end = start + width
            place[start, end] = start * n - start * (start - 1) // 2 + width - 1
            inside = 0.0
            split[start, end] = start + 1
            for middle in range(start + 1, end):
                if best[start, middle] + best[middle, end] > inside:
                    inside = best[start, middle] + best[middle, end]
                    split[start, end] = middle
            best[start, end] = inside + max(gains[place[start, end]], 0.0)
    chosen = np.zeros((2 * n, 3), np.int64)
    count = 0
    stack = [(0, n)]
    while stack:
        start, end = stack.pop()
        if gains[place[start, end]] > 0 or end - start == n:
            chosen[count, 0] = start
            chosen[count, 1] = end
            chosen[count, 2] = place[start, end]
            count += 1
        if end - start > 1:
            stack.append((start, split[start, end]))
            stack.append((split[start, end], end))
    return chosen[:count]
