"""Words to the padded subword tensors that the parser's network reads."""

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
    """Sentences padded to one length; ``first`` and ``last`` place each word among the subwords."""

    ids: Tensor
    shapes: Tensor
    padding: Tensor
    first: Tensor
    last: Tensor
    n_words: Tensor

    def to(self, device: str) -> "SubwordBatch":
        """Move the tensors to ``device``."""
        return SubwordBatch(*(tensor.to(device) for tensor in self))


class Subwords:
    """An uncased WordPiece vocabulary, with word shapes to make up for the lost case."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.vocabulary = list(vocabulary)
        index = {piece: number for number, piece in enumerate(vocabulary)}
        self._tokenizer = Tokenizer(models.WordPiece(index, unk_token="[UNK]"))
        self._tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
        self._tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        self._start, self._end, self._unknown = index["[CLS]"], index["[SEP]"], index["[UNK]"]
        self.mask_id = index["[MASK]"]
        self.split = lru_cache(maxsize=200_000)(self._split)

    def _split(self, word: str) -> list[int]:
        plain = word.translate(_PLAIN_QUOTES).replace("''", '"')
        ids = self._tokenizer.encode(plain.encode("utf-8", "replace").decode()).ids
        if len(ids) > _MAX_SUBWORDS_PER_WORD:
            half = _MAX_SUBWORDS_PER_WORD // 2
            return ids[:half] + ids[-half:]
        return ids or [self._unknown]

    def count(self, words: Sequence[str]) -> int:
        """Count the subwords of a sentence."""
        return sum(len(self.split(word)) for word in words)

    def without_punctuation(self, words: Sequence[str]) -> list[int]:
        """List the subwords of the words that start with a letter or digit."""
        return [piece for word in words if word[0].isalnum() for piece in self.split(word)]

    def batch(self, sentences: Sequence[Sequence[str]]) -> SubwordBatch:
        """Pad sentences of at most ``MAX_SUBWORDS`` subwords into tensors."""
        rows = []
        for words in sentences:
            ids, shapes, first, last = [self._start], [0], [], []
            for word in words:
                pieces, shape = self.split(word), _shape(word)
                first.append(len(ids))
                ids += pieces
                last.append(len(ids) - 1)
                shapes += [shape] + [shape + 8] * (len(pieces) - 1)
            rows.append(([*ids, self._end], [*shapes, 0], [1] * (len(ids) + 1), first, last))
        all_ids, all_shapes, present, firsts, lasts = map(_padded, zip(*rows, strict=True))
        n_words = torch.tensor([len(words) for words in sentences])
        return SubwordBatch(all_ids, all_shapes, present == 0, firsts, lasts, n_words)

    def __deepcopy__(self, memo: object) -> "Subwords":
        return self


def _padded(rows: Sequence[list[int]]) -> Tensor:
    table = np.zeros((len(rows), max(map(len, rows))), dtype=np.int64)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(table)


@lru_cache(maxsize=200_000)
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
