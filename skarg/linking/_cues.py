"""What places and wording say of each argument and each pair, besides the embeddings."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skarg._utils.ragged import offsets_of
from skarg.linking._threads import Codes, Thread, attribute_tokens
from skarg.structures import Graphs

# Places, cue phrases and surrounding words; then, more faintly, own words and word pairs.
BAG_SCALES = (1.0, 1.0, 1.0, 0.5, 0.5)
OWN_WORD = "="
N_NUMBERS = 9
N_PAIR_NUMBERS = 6
N_REPLY_NUMBERS = 4
# A quote stands within this many characters before the answer, and fades with each argument after.
_QUOTE_REACH = 1000
_QUOTE_FADING = 0.85
_WORD = re.compile(r"\w+|[^\w\s]")
_DIGITS = re.compile(r"\d+")


def argument_bags(document: Graphs, thread: Thread) -> list[list[str]]:
    """Return a bag of tokens for each of ``BAG_SCALES``, for each argument of one document."""
    n = len(document.labels)
    data = document.node_data
    paragraph = data["paragraph"]
    sentence = data["sentence"]
    first = np.searchsorted(paragraph, paragraph, "left")
    last = np.searchsorted(paragraph, paragraph, "right") - 1
    told = attribute_tokens(document, thread)
    bags = []
    for i, text in enumerate(document.vocabulary[document.labels]):
        words = _words(text)
        before = _words(data["preceding_words"][i])
        after = _words(data["following_words"][i])
        region = f"{min(paragraph[i] - paragraph[0], 1)}{min(data['paragraph_from_end'][i], 1)}"
        places = [
            f"from start {min(i, 4)}",
            f"from end {min(n - 1 - i, 4)}",
            f"paragraph {min(paragraph[i], 4)}",
            f"paragraph from end {min(data['paragraph_from_end'][i], 3)}",
            f"in paragraph {min(i - first[i], 4)}",
            f"to paragraph end {min(last[i] - i, 4)}",
            f"paragraph size {min(last[i] - first[i], 7)}",
            f"edges {region} {i == first[i]} {i == last[i]}",
            f"skipped before {_gap(sentence, i - 1, i)} {i == first[i]}",
            f"skipped after {_gap(sentence, i, i + 1)} {i == last[i]}",
            f"length {len(words).bit_length()}",
            *told[i],
        ]
        opening = [*before[:2], "|", *words[:2]] if before else ["|", *words[:2]]
        cues = [
            f"opens {opening[0]}",
            f"opens {' '.join(opening[:2])}",
            f"opens {' '.join(opening[:3])}",
            f"led by {' '.join(before[-1:])}",
            f"led by {' '.join(before[-2:])}",
            f"starts {' '.join(words[:1])}",
            f"followed by {' '.join(after[:1])}",
            f"followed by {' '.join(after[:2])}",
        ]
        around = [f"before {w}" for w in before[-12:]] + [f"after {w}" for w in after[:6]]
        own = [f"{OWN_WORD}{word}" for word in words]
        bags += [places, cues, around, own, [f"{a} {b}" for a, b in pairwise(own)]]
    return bags


class Numbers(NamedTuple):
    """A row of numbers for each argument, and two for each of some pairs."""

    arguments: NDArray[np.float32]
    pairs: NDArray[np.float16]
    replies: NDArray[np.float16]


def document_numbers(
    document: Graphs, thread: Thread, sources: NDArray[np.int32], targets: NDArray[np.int32]
) -> Numbers:
    """Return what similarities and shared words say of the arguments, and of some pairs."""
    n = len(document.labels)
    paragraph = document.node_data["paragraph"]
    pairs = np.zeros((len(sources), N_PAIR_NUMBERS), dtype=np.float16)
    if n == 0:
        replies = np.zeros((0, N_REPLY_NUMBERS), dtype=np.float16)
        return Numbers(np.zeros((0, N_NUMBERS), dtype=np.float32), pairs, replies)
    vectors = document.features.astype(np.float32)
    others = ~np.eye(n, dtype=bool)
    nearby = others & (paragraph[:, None] == paragraph)
    cosine = _cosines(vectors)
    centred = _cosines(vectors - vectors.mean(axis=0))
    # The first line is the title or the opening, and the outer paragraphs tend to hold the thesis.
    opening = document.node_data["opening"][0]
    overlaps = shared_words([opening, *document.vocabulary[document.labels]])
    titled = overlaps[0, 1:]
    shared = overlaps[1:, 1:]
    central = _row_means(cosine, others & np.isin(paragraph, paragraph[[0, -1]]))
    usual = _row_means(cosine, others)
    usual_nearby = _row_means(cosine, nearby)
    alike = cosine[sources, targets]
    pairs[:, 0] = 3 * (alike - usual.mean())
    pairs[:, 1] = 3 * centred[sources, targets]
    pairs[:, 2] = 4 * (alike - usual_nearby[sources])
    pairs[:, 3] = 4 * (alike - usual_nearby[targets])
    pairs[:, 4] = 3 * shared[sources, targets]
    pairs[:, 5] = 3 * shared[targets, sources]
    numbers = [
        np.arange(n) / max(n - 1, 1) - 0.5,
        np.full(n, np.log(min(n, 32)) - 2),
        8 * (usual - usual.mean()),
        8 * _above_neighbours(usual_nearby, nearby),
        8 * _above_neighbours(central, nearby),
        4 * _above_neighbours(titled, nearby),
        4 * titled,
        4 * _row_means(centred, nearby),
        8 * _row_means(shared, others),
    ]
    replies = _reply_numbers(document, thread.posts, centred, sources, targets)
    return Numbers(np.stack(numbers, axis=1).astype(np.float32), pairs, replies)


def _reply_numbers(
    document: Graphs,
    posts: Codes,
    cosines: NDArray[np.float32],
    sources: NDArray[np.int32],
    targets: NDArray[np.int32],
) -> NDArray[np.float16]:
    """Return what hints at which argument of a post is answered; zeros where there is no post."""
    numbers = np.zeros((len(sources), N_REPLY_NUMBERS), dtype=np.float16)
    if not len(sources) or (posts < 0).all():
        return numbers
    quoted = _quoted_words(document)
    numbers[:, 0] = 4 * quoted[sources, targets]
    for row in 1 + np.flatnonzero(posts[1:] == posts[:-1]):
        quoted[row] = np.maximum(quoted[row], _QUOTE_FADING * quoted[row - 1])
    numbers[:, 1] = 4 * quoted[sources, targets] * (posts[sources] != posts[targets])

    alike = cosines[sources, targets]
    # A source's targets in one post are rivals.
    keys = sources.astype(np.int64) * (len(posts) + 1) + posts[targets]
    _, groups, n_rivals = np.unique(keys, return_inverse=True, return_counts=True)
    most_alike = np.full(len(n_rivals), -1.0)
    np.maximum.at(most_alike, groups, alike)
    numbers[:, 2] = 4 * (alike - most_alike[groups])
    numbers[:, 3] = np.log(n_rivals[groups]) - 2
    return numbers


def _quoted_words(document: Graphs) -> NDArray[np.float32]:
    """Return the share of each column's words that stand in the unmarked text before each row."""
    starts, ends = document.spans.T
    gap_starts = np.maximum(np.append(0, np.maximum.accumulate(ends[:-1])), starts - _QUOTE_REACH)
    gaps = [document.texts[0][start:end] for start, end in zip(gap_starts, starts, strict=True)]
    shared = shared_words([*document.vocabulary[document.labels], *gaps])
    return shared[: len(gaps), len(gaps) :].T


def pair_places(
    document: Graphs, sources: NDArray[np.int32], targets: NDArray[np.int32], reach: int
) -> NDArray[np.int16]:
    """Code each pair's signed distance, and whether it shares a paragraph and a sentence."""
    paragraph = document.node_data["paragraph"]
    sentence = document.node_data["sentence"]
    apart = np.minimum(abs(sentence[targets] - sentence[sources]), 2)
    apart[paragraph[sources] != paragraph[targets]] = 3
    return (4 * (np.clip(targets - sources, -reach, reach) + reach) + apart).astype(np.int16)


def _gap(sentence: NDArray[np.int32], earlier: int, later: int) -> int:
    """Count up to three sentence ends between two arguments; -1 at the document's edge."""
    if earlier < 0 or later >= len(sentence):
        return -1
    return min(sentence[later] - sentence[earlier], 3)


def _words(text: str) -> list[str]:
    return _WORD.findall(_DIGITS.sub("0", text.lower()))


def unit_rows(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6))


def _cosines(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    unit = unit_rows(vectors)
    return unit @ unit.T


def _row_means(values: NDArray[np.float32], mask: NDArray[np.bool_]) -> NDArray[np.float32]:
    return (values * mask).sum(axis=1) / mask.sum(axis=1, dtype=np.float32).clip(min=1)


def _above_neighbours(
    values: NDArray[np.float32], nearby: NDArray[np.bool_]
) -> NDArray[np.float32]:
    return (values - _row_means(values[None, :], nearby)) * nearby.any(axis=1)


def shared_words(texts: list[str]) -> NDArray[np.float32]:
    """Return the share of each row's content words that each column has; rare ones count more."""
    index: dict[str, int] = {}
    stems = [
        sorted({w[:5] for w in _words(text) if w.isalpha() and w not in ENGLISH_STOP_WORDS})
        for text in texts
    ]
    columns = np.array([index.setdefault(s, len(index)) for row in stems for s in row], np.intp)
    offsets = offsets_of([len(row) for row in stems])
    rarity = np.bincount(columns)[columns].astype(np.float32) ** -0.5
    shape = len(texts), len(index) + 1
    weighted = csr_array((rarity, columns, offsets), shape)
    present = csr_array((np.ones_like(rarity), columns, offsets), shape)
    return (weighted @ present.T).toarray() / (weighted.sum(axis=1)[:, None] + 1)
