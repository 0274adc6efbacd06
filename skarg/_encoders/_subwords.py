"""Words to the padded subword tensors that a bundled encoder reads."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor

N_SHAPES = 17
MAX_SUBWORDS = 510
_MAX_SUBWORDS_PER_WORD = 8
_PLAIN_QUOTES = str.maketrans("“”„‘’`", "\"\"\"'''")


class SubwordBatch(NamedTuple):
    """Sequences of subwords, with their marks, padded to one length."""

    ids: Tensor
    shapes: Tensor
    padding: Tensor

    @property
    def lengths(self) -> list[int]:
        """Count each sequence's subwords and marks."""
        return (~self.padding).sum(dim=1).tolist()

    def to(self, device: str) -> "SubwordBatch":
        return SubwordBatch(*(tensor.to(device) for tensor in self))


class Subwords:
    """An uncased WordPiece vocabulary, with word shapes to make up for the lost case."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        index = {piece: number for number, piece in enumerate(vocabulary)}
        self._tokenizer = Tokenizer(models.WordPiece(index, unk_token="[UNK]"))
        self._tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
        self._tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        self._start = index["[CLS]"]
        self._end = index["[SEP]"]
        self._unknown = index["[UNK]"]
        self.mask_id = index["[MASK]"]
        self.split = lru_cache(maxsize=200_000)(self._split)
        self.codes = lru_cache(maxsize=200_000)(self._codes)

    def _split(self, word: str) -> list[int]:
        plain = word.translate(_PLAIN_QUOTES).replace("''", '"')
        ids = self._tokenizer.encode(plain.encode("utf-8", "replace").decode()).ids
        if len(ids) > _MAX_SUBWORDS_PER_WORD:
            half = _MAX_SUBWORDS_PER_WORD // 2
            return ids[:half] + ids[-half:]
        return ids or [self._unknown]

    def _codes(self, word: str) -> list[int]:
        """Return a number for each subword that holds both its id and its shape."""
        shape = _shape(word)
        return [
            piece * N_SHAPES + shape + 8 * (place > 0)
            for place, piece in enumerate(self.split(word))
        ]

    def without_punctuation(self, words: Sequence[str]) -> list[int]:
        """List the subwords of the words that start with a letter or digit."""
        return [piece for word in words if word[0].isalnum() for piece in self.split(word)]

    def window(self, words: Sequence[str]) -> list[int]:
        """List the :attr:`codes` of a sentence."""
        return [code for word in words for code in self.codes(word)]

    def pad(self, rows: Sequence[list[int]]) -> SubwordBatch:
        """Put the marks around rows of :attr:`codes`, and pad them into tensors."""
        lengths = np.array([len(row) + 2 for row in rows])
        table = np.zeros((len(rows), lengths.max()), dtype=np.int64)
        for target, row in zip(table, rows, strict=True):
            target[: len(row) + 2] = [self._start * N_SHAPES, *row, self._end * N_SHAPES]
        padding = np.arange(table.shape[1]) >= lengths[:, None]
        return SubwordBatch(*map(torch.from_numpy, (*np.divmod(table, N_SHAPES), padding)))


def _shape(word: str) -> int:
    has_digit = any(character.isdigit() for character in word)
    if not any(character.isalpha() for character in word):
        return 1 if has_digit else 2
    if has_digit:
        return 3
    if word.islower():
        return 4
    if word.isupper():
        return 5 if len(word) > 1 else 6
    return 7 if word.istitle() else 8
