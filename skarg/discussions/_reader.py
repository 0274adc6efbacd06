"""The stance model's network: a DeBERTa that reads a text with its topic, in 8-bit integers."""

import math
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
import torch
from scipy.special import softmax
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor

from skarg._encoders import Floats, Int8Layer, ModelFile
from skarg._text import clean
from skarg._utils.cache import CacheSetting, cached_map
from skarg._utils.ragged import length_batches
from skarg.training import map_on_cores

# The scores: four that compete, and the log-odds that the text makes a given key point.
AGAINST, FOR, NEUTRAL, OFF_TOPIC, MATCH = range(5)
MAX_TOPIC = 61
# The subwords of a text that are read at once, unless the model's settings give a number.
MAX_TEXT = 128
_START = 1
_END = 2
_UNKNOWN = 3
_BATCH_SUBWORDS = 1024


class RelativeLayer(Int8Layer):
    """A layer whose attention also weighs the distance between two subwords (He et al., 2021).

    ``distances`` has a row for each distance, from the longest down to its negative.
    """

    def __init__(self, file: ModelFile, name: str, distances: Tensor) -> None:
        super().__init__(file, name)
        self.project(distances)

    def project(self, distances: Tensor) -> None:
        """Make the distances' queries and keys, which serve for every text."""
        projected = self.inputs(distances).view(len(distances), 3, self.n_heads, -1)
        queries, self.far_keys, _ = projected.permute(1, 2, 3, 0).contiguous()
        self.far_queries = queries.flip(-1)

    def forward(self, x: Tensor, lengths: list[int], last: bool = False) -> Tensor:
        """Return the next states of ``x``; if ``last``, only those of the opening marks."""
        middle = self.far_keys.shape[-1] // 2
        attended = []
        # Text by text, no operand has to be copied, which is faster than a batch.
        for n, part in zip(lengths, self.inputs(x).split(lengths), strict=True):
            queries, keys, values = part.view(n, 3, self.n_heads, -1).permute(1, 2, 0, 3)
            near = slice(middle - n + 1, middle + n)
            scores = queries @ keys.mT
            scores += _by_offset(queries @ self.far_keys[..., near])
            scores += _by_offset(keys @ self.far_queries[..., near]).mT
            weights = scores.mul_((3 * keys.shape[-1]) ** -0.5).softmax(dim=-1)
            attended.append((weights @ values).transpose(0, 1))
        rows = torch.tensor([0, *lengths[:-1]]).cumsum(0) if last else slice(None)
        x = self.norm1(self.outputs(torch.cat(attended).flatten(1)[rows]) + x[rows])
        return self.norm2(self.narrow(self.widen(x)) + x)


def _by_offset(table: Tensor) -> Tensor:
    """View ``(..., n, 2n - 1)`` as ``(..., n, n)``, with column ``n - 1 + j - i`` at ``(i, j)``."""
    n = table.shape[-2]
    return table.flatten(-2)[..., n - 1 : -1].unflatten(-1, (n, 2 * n - 2))[..., :n]


class Reader:
    """Reads pairs of a text and a topic. A pair's result does not depend on the other pairs."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.fingerprint = file.fingerprint
        self._pieces = file.stored("pieces.weight")
        self._scales = file.stored("pieces.weight.scale")
        self._norm = [file.stored(f"norm.{part}") for part in ("weight", "bias")]
        self._bias = file.stored("head.bias").numpy()
        self._head = file.stored("head.weight").numpy().reshape(len(self._bias), -1)
        self._max_text = file.settings.get("max_text", MAX_TEXT)
        # Distances beyond those in the file count as the longest that it has.
        beyond = self._max_text - MAX_TEXT
        distances = torch.from_numpy(np.pad(file.weight("distances"), [[beyond], [0]], "edge"))
        numbers = range(file.settings["n_layers"])
        self.layers = [RelativeLayer(file, f"layers.{i}", distances) for i in numbers]
        vocabulary = list(map(tuple, file.settings["vocabulary"]))
        self._tokenizer = Tokenizer(models.Unigram(vocabulary, _UNKNOWN))
        self._tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
        self._tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()

    def split(self, text: str) -> list[int]:
        """Return the subwords of a text, without its markup."""
        plain = " ".join(clean(text).encode("utf-8", "replace").decode().split())
        return self._tokenizer.encode(plain).ids

    def windows(self, text: list[int], topic: list[int]) -> list[list[int]]:
        """Cut a text into the fewest equal parts that can be read, each with the topic after it."""
        if len(topic) > MAX_TOPIC:  # The question itself opens or ends a long introduction.
            topic = topic[: MAX_TOPIC // 2] + topic[-MAX_TOPIC // 2 :]
        n_parts = max(math.ceil(len(text) / self._max_text), 1)
        cuts = np.linspace(0, len(text), n_parts + 1, dtype=int)
        return [[_START, *text[a:b], _END, *topic, _END] for a, b in pairwise(cuts)]

    def states(self, windows: Sequence[list[int]], depth: int | None = None) -> Tensor:
        """Return the states after ``depth`` layers, or else the last of each opening mark."""
        ids = torch.tensor(list(chain(*windows)))
        lengths = list(map(len, windows))
        x = self._pieces[ids] * self._scales[ids]
        x = torch.layer_norm(x, x.shape[1:], self._norm[0], self._norm[1], eps=1e-7)
        for layer in self.layers[:depth]:
            x = layer(x, lengths, layer is self.layers[-1])
        return x

    def vectors(
        self, pairs: Sequence[tuple[str, str]], cache: CacheSetting, verbose: bool = False
    ) -> Floats:
        """Return a vector for each pair of a text and a topic, from which ``scores`` follow."""
        results = cached_map(
            self._read,
            pairs,
            namespace=f"pairs {self.fingerprint}",
            cache=cache,
            description="Reading stances",
            verbose=verbose,
        )
        return np.frombuffer(b"".join(results), "<f4").reshape(-1, self._head.shape[1])

    def scores(self, vectors: Floats) -> Floats:
        """Return the columns ``AGAINST`` to ``MATCH``; einsum sums each row in the same order."""
        return np.einsum("nd,kd->nk", vectors, self._head) + self._bias

    def _read(self, pairs: list[tuple[str, str]]) -> list[bytes]:
        topics = {topic: self.split(topic) for topic in {topic for _, topic in pairs}}
        parts = [self.windows(self.split(text), topics[topic]) for text, topic in pairs]
        windows = list(chain(*parts))
        batches = length_batches(list(map(len, windows)), _BATCH_SUBWORDS)[::-1]
        states = map_on_cores(lambda rows: self.states([windows[row] for row in rows]), batches)
        vectors = torch.cat(states).numpy()[np.argsort(list(chain(*batches)))]
        results = []
        for own in np.split(vectors, np.cumsum(list(map(len, parts)))[:-1]):
            # The parts of a long text count as far as they take a side.
            sided = softmax(self.scores(own)[:, :MATCH], axis=1)[:, :NEUTRAL].sum(axis=1)
            results.append(np.average(own, 0, sided).astype("<f4").tobytes())
        return results
