"""Finding the copies of a campaign letter, edited and extended ones included."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from skarg.discussions._turning import Leanings, read_leanings, turns_round

# Many people type the same short answer unprompted, or open with the same formula.
_WORDS_OF_A_LETTER = 15
_PHRASES_BEYOND_CHANCE = 22
_MANY = 3
# The share of a letter that a copy keeps, and the share of an excerpt that is the letter's.
_KEPT_OF_A_LETTER = 0.6
_OF_AN_EXCERPT = 0.8
_LEAST_BODY = 0.25
_LETTERS_PER_PHRASE = 8
_CANDIDATES = 4
_WORD = re.compile(r"\w+")
_QUOTATION = re.compile(r'"\w[^"]{80,}"|“[^“”]{80,}”|^(?:>|&gt;).*', re.MULTILINE)


def wording(text: str) -> str:
    """Return a text's words, without case or punctuation."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


@dataclass
class _Version:
    """One wording, with the rows that have it. A phrase is the hash of three words in a row."""

    wording: str
    rows: list[int]
    phrases: NDArray[np.int64]
    body: NDArray[np.int64]  # The phrases that a copy is expected to have.

    @cached_property
    def leanings(self) -> Leanings:
        return read_leanings(self.wording)


def find_letters(texts: Sequence[str], parents: Sequence[int]) -> list[int]:
    """Return for each text the position of the one that stands for its letter, often its own.

    A copy has most of the letter's phrases, and does not turn it round. Replies to different
    posts are never copies: one may just quote the other.
    """
    siblings = defaultdict[int, dict[str, list[int]]](dict)
    # The first row of a wording stands for it: its commonest spelling, and not one in capitals.
    counts = Counter(texts)
    ranks = [(-counts[text], text.isupper(), text) for text in texts]
    for row in sorted(range(len(texts)), key=ranks.__getitem__):
        words = wording(texts[row])
        if words.count(" ") + 1 >= _WORDS_OF_A_LETTER:
            siblings[parents[row]].setdefault(words, []).append(row)
    found = list(range(len(texts)))
    for rows_by_wording in siblings.values():
        letters: list[_Version] = []
        index: dict[int, list[int]] = {}
        for version, shared in _versions(texts, rows_by_wording):
            letter = _letter_of(version, shared, letters, index)
            for row in version.rows:
                found[row] = letter.rows[0]
    return found


def _versions(
    texts: Sequence[str], rows_by_wording: dict[str, list[int]]
) -> list[tuple[_Version, NDArray[np.int64]]]:
    """Return each wording with the phrases that others have too, the likeliest letters first."""
    # The letter as it was handed out is the commonest wording, or else the shortest.
    ordered = sorted(rows_by_wording.items(), key=lambda each: (-len(each[1]), len(each[0]), each))
    phrases = [_phrases(texts[rows[0]], words) for words, rows in ordered]
    _, which, counts = np.unique(np.concatenate(phrases), return_inverse=True, return_counts=True)
    holders = np.split(counts[which], np.cumsum([len(each) for each in phrases])[:-1])
    versions = []
    for (words, rows), own, n_holders in zip(ordered, phrases, holders, strict=True):
        # Where everyone adds words of their own, the letter is only the part that many have.
        body = own[n_holders >= _MANY]
        if len(rows) > 1 or len(body) < max(_PHRASES_BEYOND_CHANCE, _LEAST_BODY * len(own)):
            body = own
        versions.append((_Version(words, rows, own, body), own[n_holders > 1]))
    return versions


def _phrases(text: str, words: str) -> NDArray[np.int64]:
    """Return a text's phrases, without those that it only quotes."""
    unquoted, n_quotations = _QUOTATION.subn(" ", text)
    if n_quotations:
        words = wording(unquoted) or words
    own = words.split()
    triples = zip(own, own[1:], own[2:], strict=False)
    return np.fromiter(set(map(hash, triples)), np.int64)


def _letter_of(
    version: _Version,
    shared: NDArray[np.int64],
    letters: list[_Version],
    index: dict[int, list[int]],
) -> _Version:
    """Return the letter that a version copies, or else enter it as a letter of its own."""
    if len(shared) < _KEPT_OF_A_LETTER * (_WORDS_OF_A_LETTER - 2):
        return version
    phrases = set(shared.tolist())
    votes = Counter(chain.from_iterable(index.get(phrase, ()) for phrase in phrases))
    for number in sorted(votes, key=lambda number: (-votes[number], number))[:_CANDIDATES]:
        letter = letters[number]
        if _copies(version, phrases, letter) and not turns_round(version.leanings, letter.leanings):
            return letter
    for phrase in phrases:
        holders = index.setdefault(phrase, [])
        holders.append(len(letters))
        # Keep the commonest texts, and the latest, which are as long as those to come.
        if len(holders) > _LETTERS_PER_PHRASE:
            del holders[_LETTERS_PER_PHRASE // 2]
    letters.append(version)
    return version


def _copies(version: _Version, phrases: set[int], letter: _Version) -> bool:
    """Tell whether a version has most of a letter, or is little but a long excerpt of it."""
    n_kept = len(phrases.intersection(letter.body.tolist()))
    has_most = n_kept >= _KEPT_OF_A_LETTER * len(letter.body)
    if n_kept < _PHRASES_BEYOND_CHANCE:
        return has_most and len(letter.rows) >= _MANY
    return has_most or n_kept >= _OF_AN_EXCERPT * len(version.phrases)
