"""Encoders in skarg's own files, which need no download and run in 8-bit integers on a CPU."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property, lru_cache, partial
from itertools import chain, pairwise
from typing import Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from skarg._encoders._bert import Bert, BertConfig, Layers, encoder_layer
from skarg._encoders._encoder import Floats, unit_length
from skarg._encoders._int8 import Int8Bert
from skarg._encoders._layered import LayeredEncoder, upper_half
from skarg._encoders._model_file import ModelFile
from skarg._encoders._passage import Passage, Unit
from skarg._encoders._subwords import MAX_SUBWORDS, Subwords
from skarg._text import Analysis
from skarg._utils.ragged import Split, Window, length_batches, offsets_of, overlapping_windows
from skarg.structures import identity
from skarg.training import map_on_cores

Result = TypeVar("Result")

# A parser's lower layers keep more of a word's meaning than its upper ones.
_PARSER_VECTOR_LAYERS = 3
_MAX_WORDS = 120
_BATCH_SUBWORDS = 1024
# Beyond this many subwords, whose vectors take about 75 MB, no more are shared.
_SHARED_SUBWORDS = 50_000
_CUT_STRENGTH = {".": 3, "!": 3, "?": 3, "。": 3, ";": 2, ":": 2, ",": 1, "，": 1}


class BundledEncoder(LayeredEncoder):
    """The encoder of a model file. No result depends on the batch or the number of threads."""

    _reads_spaces = False
    # The subwords in a window of running text.
    _window = 256
    # The vectors of windows, in the ``encodings`` of the documents that they belong to.
    _shared: dict[tuple[int, ...], Floats] | None = None

    def __init__(self, file: ModelFile, device: str, integers: bool) -> None:
        self.file = file
        self.device = device
        self.integers = integers
        self.fingerprint = file.fingerprint
        self.cache_name = f"{identity(file.fingerprint)} {'int8' if integers else 'float32'}"

    @cached_property
    def config(self) -> BertConfig:
        return BertConfig.among(self.file.settings)

    @cached_property
    def width(self) -> int:
        return self.config.width

    @cached_property
    def n_layers(self) -> int:  # type: ignore[override]
        """How many layers lead up to the word vectors; a head may read more."""
        wanted = self.file.settings.get("vector_layers", _PARSER_VECTOR_LAYERS)
        return min(wanted, self.config.n_layers)

    @property
    def unit(self) -> Unit:
        return "paragraph" if "vector_layers" in self.file.settings else "sentence"

    @cached_property
    def subwords(self) -> Subwords:
        return Subwords(self.config.vocabulary)

    @property
    def topic_table(self) -> Floats:
        """The subwords' embeddings less their mean, in which rare words are longest."""
        return _centred_embeddings(self.file)

    @cached_property
    def network(self) -> Bert | Int8Bert:
        """The network, which is loaded when it is first needed."""
        if self.integers:
            return Int8Bert(self.file)
        return self.file.load(partial(Bert, self.config)).to(self.device)

    def encode_texts(self, texts: list[str]) -> Floats:
        """Return a vector of length 1 for each text.

        The mean of its words' vectors tells of its form, but is much alike for all texts. The sum
        of its subwords' embeddings, in which rare words weigh most, adds what it is about.
        """
        passages = [Passage.of(text) for text in texts]
        vectors = []
        for passage, words in zip(passages, self.encode(passages), strict=True):
            topic = self.topic_table[self.subwords.without_punctuation(passage.words)].sum(axis=0)
            vectors.append(unit_length(unit_length(words.mean(axis=0)) + unit_length(topic)))
        return np.stack(vectors)

    def sharing(self, analyses: Sequence[Analysis]) -> Self:
        """Share the subwords' vectors, which the parser needs of a sentence that is a component."""
        if self.unit != "sentence" or not analyses or not analyses[0].keeps_vectors:
            return self
        _ = self.network, self.subwords  # Loaded once, for all copies.
        sharing = copy(self)
        sharing._shared = analyses[0].encodings.setdefault(f"{self.cache_name} by window", {})
        return sharing

    def states(self, windows: list[list[int]], depth: int | None = None) -> list[Floats]:
        shared = self._shared
        if shared is None or depth is not None:
            return self._states(windows, depth)
        keys = list(map(tuple, windows))
        new = [key for key in dict.fromkeys(keys) if key not in shared]
        found = shared | dict(zip(new, self._states(list(map(list, new)), None), strict=True))
        if sum(map(len, shared)) < _SHARED_SUBWORDS:
            shared.update(found)
        return [found[key] for key in keys]

    def above(self, vectors: list[Floats], depth: int) -> Tensor:
        """Take the windows' vectors on up to layer ``depth``, and lay the states end to end."""
        parts = list(map(torch.from_numpy, vectors))
        numbers = range(self.n_layers, depth)
        lengths = [len(part) for part in parts]
        if isinstance(self.network, Int8Bert):
            states = torch.cat(parts)
            for number in numbers:
                states = self.network.layer(number)(states, lengths)
            return states
        states = nn.utils.rnn.pad_sequence(parts, batch_first=True).to(self.device)
        padding = (torch.arange(max(lengths)) >= torch.tensor(lengths)[:, None]).to(self.device)
        return Layers(self.network.layers[number] for number in numbers)(states, padding)[~padding]

    def map_batches(
        self, run: Callable[[list[int]], Sequence[Result]], lengths: Sequence[int]
    ) -> list[Result]:
        """Call ``run`` with the rows of each batch, on all cores, and put its results in order."""
        _ = self.network, self.subwords  # Loaded once, before the threads start.
        # The largest go first, so that no thread is left with one at the end.
        budget = _BATCH_SUBWORDS * (1 if self.device == "cpu" else 8)
        batches = length_batches(lengths, budget)[::-1]
        results = dict(zip(chain(*batches), chain(*map_on_cores(run, batches)), strict=True))
        return [results[row] for row in range(len(lengths))]

    def cut(self, words: Sequence[str]) -> list[int]:
        """Return the bounds of a sentence's parts: a long one is cut, at punctuation if it can."""
        bounds = [0]
        while bounds[-1] < len(words):
            start = bounds[-1]
            window = words[start : start + _MAX_WORDS]
            sizes = np.cumsum([len(self.subwords.split(word)) for word in window])
            end = start + int((sizes <= MAX_SUBWORDS).sum())
            if end < len(words):
                candidates = range(end, start + (end - start) // 4, -1)
                end = max(candidates, key=lambda cut: _CUT_STRENGTH.get(words[cut - 1], 0))
            bounds.append(end)
        return bounds

    def _split(self, passages: Sequence[Passage], unit: Unit) -> list[Split]:
        splits = []
        for passage in passages:
            pieces = list(map(self.subwords.codes, passage.words))
            offsets = offsets_of([len(own) for own in pieces])
            if unit == "sentence":
                parts = [range(*ends) for ends in pairwise(offsets[self.cut(passage.words)])]
                windows = [Window(part, part) for part in parts]
            else:
                windows = overlapping_windows(int(offsets[-1]), self._window, self._window // 8)
            splits.append(Split(list(chain(*pieces)), offsets[:-1], offsets[1:], windows))
        return splits

    def _states(self, windows: list[list[int]], depth: int | None) -> list[Floats]:
        def run(rows: list[int]) -> list[Floats]:
            batch = self.subwords.pad([windows[row] for row in rows])
            layers = self.network(batch.to(self.device), self.n_layers if depth is None else depth)
            averaged = depth is None and self.file.settings.get("upper_half")
            states = (upper_half(layers) if averaged else layers[-1]).cpu()
            states = states if self.integers else states[~batch.padding]
            return [part.numpy() for part in states.split(batch.lengths)]

        return self.map_batches(run, [len(window) for window in windows])

    def _copy_layers(self, depth: int) -> nn.Module:
        build = partial(encoder_layer, self.config)
        return Layers(self.file.load(build, f"layers.{i}.") for i in range(depth, self.n_layers))


@lru_cache(maxsize=2)
def _centred_embeddings(file: ModelFile) -> Floats:
    table = file.weight("pieces.weight").numpy()
    table -= table.mean(axis=0)
    return table
