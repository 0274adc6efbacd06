"""Finding the copies of a campaign letter, edited ones included."""

import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Many people write "I agree with this" unprompted, and short texts are alike by chance.
_WORDS_OF_A_COPY, _WORDS_OF_A_NEAR_COPY = 5, 15
_SHARED_PAIRS = 0.6
_OPPOSED = 0.6  # Between two texts' probabilities of being for.
_KEYS, _LETTERS_PER_KEY = 10, 8
_WORD = re.compile(r"\w+")


def wording(text: str) -> str:
    """Return a text's words, without case or punctuation."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def find_originals(
    texts: Sequence[str], p_for: Sequence[float], parents: Sequence[int]
) -> list[int]:
    """Return for each text the position of the one that stands for its letter, often its own.

    A near copy shares most of its word pairs with the letter, and does not take the opposite
    side. Replies to different posts are never copies: one may just quote the other.
    """
    keys = list(zip(map(wording, texts), parents, strict=True))
    first = {key: row for row, key in reversed(list(enumerate(keys)))}
    letters = defaultdict[tuple[int, int], list[tuple[int, NDArray[Any]]]](list)
    sizes = Counter(keys)
    # The letter as it was handed out is the commonest wording, or else the shortest.
    for key in sorted(sizes, key=lambda key: (-sizes[key], len(key[0]))):
        if len(words := key[0].split()) < _WORDS_OF_A_NEAR_COPY:
            continue
        row, pairs = first[key], _hashes(words, 2)
        # Similar texts share some of their smallest hashes, so few are ever compared.
        buckets = [letters[int(each), key[1]] for each in _hashes(words, 4)[:_KEYS]]
        for other, theirs in dict(each for bucket in buckets for each in bucket).items():
            shared = len(np.intersect1d(pairs, theirs, assume_unique=True))
            is_opposed = abs(p_for[row] - p_for[other]) > _OPPOSED
            if shared >= _SHARED_PAIRS * (len(pairs) + len(theirs) - shared) and not is_opposed:
                first[key] = other
                break
        else:
            for bucket in buckets:
                bucket.append((row, pairs))
                # Keep the commonest texts, and the latest, which are as long as those to come.
                if len(bucket) > _LETTERS_PER_KEY:
                    del bucket[_LETTERS_PER_KEY // 2]
    return [
        first[key] if key[0].count(" ") + 1 >= _WORDS_OF_A_COPY else row
        for row, key in enumerate(keys)
    ]


def _hashes(words: list[str], size: int) -> NDArray[np.uint32]:
    runs = (" ".join(words[i : i + size]) for i in range(len(words) - size + 1))
    return np.unique(np.fromiter((zlib.crc32(run.encode()) for run in runs), np.uint32))
