"""From the network's scores to the tree with the most expected correct brackets."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numba
import numpy as np
import torch
from numpy.typing import NDArray

from skarg.parsing._network import ParserNetwork
from skarg.parsing._spans import SpanTree
from skarg.parsing._subwords import MAX_SUBWORDS
from skarg.structures._ragged import length_batches

Result = TypeVar("Result")

# A bracket is worth keeping above about half the F1 that one expects to reach.
_BRACKET_THRESHOLD = 0.45
_MAX_WORDS = 120
_BATCH_SUBWORDS = 1024
_CUT_STRENGTH = {".": 3, "!": 3, "?": 3, "。": 3, ";": 2, ":": 2, ",": 1, "，": 1}


def parse_sentences(network: ParserNetwork, sentences: Sequence[Sequence[str]]) -> list[SpanTree]:
    """Parse sentences of any length; the pieces of a long one become children of one ``S``."""
    parsed = map_pieces(network, sentences, lambda pieces: _parse_batch(network, pieces))
    return [_join(pieces) for pieces in parsed]


def map_pieces(
    network: ParserNetwork,
    sentences: Sequence[Sequence[str]],
    run: Callable[[list[Sequence[str]]], Sequence[Result]],
) -> list[list[Result]]:
    """Cut sentences to fit the network, ``run`` batches of pieces, and regroup the results."""
    cut = [_cut(words, network) for words in sentences]
    pieces = [piece for parts in cut for piece in parts]
    lengths = [network.subwords.count(piece) for piece in pieces]
    results: dict[int, Result] = {}
    with torch.inference_mode():
        for batch in length_batches(lengths, _BATCH_SUBWORDS):
            results.update(zip(batch, run([pieces[piece] for piece in batch]), strict=True))
    in_order = (results[piece] for piece in range(len(pieces)))
    return [[next(in_order) for _ in parts] for parts in cut]


def _cut(words: Sequence[str], network: ParserNetwork) -> list[Sequence[str]]:
    pieces, start = [], 0
    while start < len(words):
        window = words[start : start + _MAX_WORDS]
        sizes = np.cumsum([len(network.subwords.split(word)) for word in window])
        end = start + int((sizes <= MAX_SUBWORDS).sum())
        if end < len(words):
            candidates = range(end, start + (end - start) // 4, -1)
            end = max(candidates, key=lambda cut: _CUT_STRENGTH.get(words[cut - 1], 0))
        pieces.append(words[start:end])
        start = end
    return pieces


def _join(pieces: list[SpanTree]) -> SpanTree:
    if len(pieces) == 1:
        return pieces[0]
    whole = SpanTree([], [], {})
    for piece in pieces:
        shift = len(whole.words)
        whole.spans.update({(i + shift, j + shift): chain for (i, j), chain in piece.spans.items()})
        whole.words.extend(piece.words)
        whole.tags.extend(piece.tags)
    whole.spans[0, len(whole.words)] = ("S",)
    return whole


def _parse_batch(network: ParserNetwork, sentences: list[Sequence[str]]) -> list[SpanTree]:
    scores = network(network.subwords.batch(sentences))
    chains = network.config.chains
    labels = sorted({label for chain in chains for label in chain})
    holds = torch.tensor([[float(label in chain) for label in labels] for chain in chains[1:]])
    bracket_probability = scores.spans.softmax(-1)[:, 1:] @ holds
    gains, choices = ((bracket_probability - _BRACKET_THRESHOLD) @ holds.T).max(-1)
    all_gains, all_choices = gains.numpy(), choices.numpy() + 1
    tags = iter(scores.tags.argmax(-1).tolist())
    trees, offset = [], 0
    for words in sentences:
        spans = {
            (start, end): tuple(chains[all_choices[offset + position]])
            for start, end, position in best_spans(all_gains[offset:], len(words)).tolist()
        }
        trees.append(SpanTree(list(words), [network.config.tags[next(tags)] for _ in words], spans))
        offset += len(words) * (len(words) + 1) // 2
    return trees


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
            chosen[count, 0], chosen[count, 1], chosen[count, 2] = start, end, place[start, end]
            count += 1
        if end - start > 1:
            stack.append((start, split[start, end]))
            stack.append((split[start, end], end))
    return chosen[:count]
