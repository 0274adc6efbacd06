"""What skarg builds on a model's word vectors: the cache, fingerprints, and a text's vector."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from skarg._encoders._checkpoint import digest_of
from skarg._encoders._passage import Passage, Unit, passages
from skarg._text import Analysis
from skarg._utils.cache import CacheUse, cached_map, cached_results
from skarg._utils.ragged import offsets_of
from skarg.models import WordEncoder
from skarg.structures import identity

Floats = NDArray[np.float32]
Halves = NDArray[np.float16]
# The vectors of passages that are at hand already.
KnownVectors = dict[Passage, Halves]


class Encoder:
    """A frozen :class:`~skarg.models.WordEncoder`, whose results are checked, cached and named.

    An encoder that needs no such ``model`` overrides :meth:`encode`.
    """

    # What a fitted model checks. The first word identifies the weights, and the rest names them.
    fingerprint: str
    # The same for a tokenizer that could change while the weights stay.
    tokenizer_fingerprint: str | None = None
    # All that the vectors depend on, the arithmetic included. With None they are never kept.
    cache_name: str | None
    # The commit of a model from the Hugging Face hub.
    commit: str | None = None
    # Whether the vectors depend on the text between the words.
    _reads_spaces = True
    # A sum of a few words' embeddings can be taken apart.
    _text_vectors_reveal = True

    def __init__(self, model: WordEncoder, fingerprint: str, cache_name: str | None) -> None:
        self._words = model
        self.fingerprint = fingerprint
        self.cache_name = cache_name

    def encode(self, passages: Sequence[Passage], unit: Unit = "sentence") -> list[Floats]:
        """Return the vectors of each passage's words; no passage is empty."""
        located = [passage.located() for passage in passages]
        method = f"{type(self._words).__name__}.encode_words"
        results = self._words.encode_words([text for text, _ in located], [s for _, s in located])
        listed = list(results) if isinstance(results, Iterable) else []
        if len(listed) != len(located):
            raise ValueError(
                f"{method} gave {len(listed)} arrays for {len(located)} texts; expected one each."
            )
        matrices = [as_floats(result, method) for result in listed]
        for (text, words), matrix in zip(located, matrices, strict=True):
            if matrix.ndim != 2 or len(matrix) != len(words) or not matrix.size:
                raise ValueError(
                    f"{method} gave the shape {matrix.shape} for the {len(words)} words of "
                    f"{text!r:.60}; expected ({len(words)}, width), a row for each span."
                )
            self._check_width(matrix.shape[1], matrices[0].shape[1])
        return matrices

    def encode_texts(self, texts: list[str]) -> Floats:
        """Return a vector for each text, none of them blank."""
        encoded = self.encode([Passage.of(text) for text in texts])
        return np.stack([unit_length(words.mean(axis=0)) for words in encoded])

    @cached_property
    def width(self) -> int:
        return self.encode([Passage(("a",))])[0].shape[1]

    @property
    def unit(self) -> Unit:
        """What it reads of a document at once; if all, no vector depends on a paragraph's end."""
        return "document"

    @property
    def text_fingerprint(self) -> str:
        """The fingerprint of what :meth:`encode_texts` gives."""
        return f"pooled-{self.fingerprint}"

    def fingerprints(self, of_vectors: str) -> dict[str, str]:
        """Return the encoder's parts of the fingerprint of ``Graphs``."""
        if self.tokenizer_fingerprint is None:
            return {"encoder": of_vectors}
        return {"encoder": of_vectors, "tokenizer": self.tokenizer_fingerprint}

    def sharing(self, analyses: Sequence[Analysis]) -> Self:
        """Return an encoder that shares its work through the ``analyses``, where that pays."""
        return self

    def _as_read(self, passage: Passage) -> Passage:
        """Leave out of a passage what its vectors do not depend on, so that more are shared."""
        return passage if self._reads_spaces else Passage(passage.words)

    def word_vectors(
        self,
        passages: Sequence[Passage],
        *,
        unit: Unit = "sentence",
        cache: CacheUse = True,
        verbose: bool = False,
        known: KnownVectors | None = None,
    ) -> Halves:
        """Return a row for each word of all ``passages``, computing only what is not cached.

        Vectors that are ``known`` are taken out of that dict.
        """
        ready = {} if known is None else known

        def compute(chunk: list[Passage]) -> list[bytes]:
            missing = [passage for passage in chunk if passage not in ready]
            if missing:
                ready.update(zip(missing, map(to_halves, self.encode(missing, unit)), strict=True))
            return [to_bytes(ready.pop(passage)) for passage in chunk]

        offsets = offsets_of([len(passage.words) for passage in passages]).tolist()
        vectors = None
        for row, result in self._cached(compute, passages, f"words by {unit}", cache, verbose):
            own = np.frombuffer(result, "<f2").reshape(len(passages[row].words), -1)
            if vectors is None:
                # Filling one array as the results arrive halves the memory of a large corpus.
                vectors = np.empty((offsets[-1], own.shape[1]), np.float16)
            self._check_width(own.shape[1], vectors.shape[1])
            vectors[offsets[row] : offsets[row + 1]] = own
        return np.empty((0, self.width), np.float16) if vectors is None else vectors

    def document_vectors(
        self,
        analyses: Sequence[Analysis],
        cache: CacheUse,
        *,
        unit: Unit | None = None,
        verbose: bool = False,
    ) -> Halves:
        """Return a row for each word of all documents, reading only what no step has read yet."""
        unit = unit or self.unit
        name = f"{self.cache_name} by {unit}"
        by_document = [list(map(self._as_read, passages(each, unit))) for each in analyses]
        known: KnownVectors = {}
        for analysis, own in zip(analyses, by_document, strict=True):
            kept = analysis.encodings.get(name, {})
            known |= {passage: kept[passage] for passage in own if passage in kept}
        vectors = self.sharing(analyses).word_vectors(
            list(chain(*by_document)), unit=unit, cache=cache, verbose=verbose, known=known
        )
        if self.cache_name and all(analysis.keeps_vectors for analysis in analyses):
            end = 0
            for analysis, own in zip(analyses, by_document, strict=True):
                kept = analysis.encodings.setdefault(name, {})
                for passage in own:
                    kept.setdefault(passage, vectors[end : end + len(passage.words)])
                    end += len(passage.words)
        return vectors

    def text_vectors(
        self, texts: list[str], *, cache: CacheUse = True, verbose: bool = False
    ) -> Halves:
        """Return a row for each text, computing only what is not cached."""
        results = cached_map(
            lambda chunk: [to_bytes(row) for row in to_halves(self.encode_texts(chunk))],
            texts or ["a"],  # Even an empty result needs a width.
            namespace=f"texts {identity(self.text_fingerprint)} {self.cache_name}",
            cache=cache if self.cache_name else False,
            description="Encoding",
            verbose=verbose,
            reveals_text=self._text_vectors_reveal,
        )
        for result in results:
            self._check_width(len(result) // 2, len(results[0]) // 2)
        vectors = np.frombuffer(b"".join(results), "<f2").reshape(len(results), -1)
        return vectors[: len(texts)].copy()

    def _cached(
        self,
        compute: Callable[[list[Passage]], list[bytes]],
        passages: Sequence[Passage],
        kind: str,
        cache: CacheUse,
        verbose: bool,
    ) -> Iterator[tuple[int, bytes]]:
        """Yield the row and the result of each passage that has words."""
        rows = [row for row, passage in enumerate(passages) if passage.words]
        results = cached_results(
            compute,
            [self._as_read(passages[row]) for row in rows],
            namespace=f"{kind} {self.cache_name}",
            cache=cache if self.cache_name else False,
            description="Encoding",
            verbose=verbose,
            reveals_text=True,
        )
        return ((rows[place], result) for place, result in results)

    def _check_width(self, found: int, expected: int) -> None:
        if found != expected:
            raise ValueError(
                f"The encoder gave vectors of {expected} numbers, and then of {found}. All must "
                "have one length. If the encoder has changed, give it a new name."
            )


def own_names(model: object) -> tuple[str, str | None]:
    """Return the fingerprint of a user's model, and its name in the cache if it has one."""
    kind = type(model).__qualname__
    name = getattr(model, "name", None)
    if name is None:
        return kind, None
    if not isinstance(name, str) or not name:
        raise ValueError(f"{kind}.name must be a string that is not empty, or None; got {name!r}.")
    digest = digest_of(name)
    return f"{digest} {name}", f"{digest} {kind}"


def as_floats(result: ArrayLike, method: str) -> Floats:
    """Copy what a user's ``method`` gave into an array of our own."""
    if isinstance(result, torch.Tensor):
        result = result.detach().float().cpu().numpy()
    try:
        return np.array(result, np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{method} gave {result!r:.60}, which is no table of numbers.") from error


def unit_length(vector: Floats) -> Floats:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)


def to_halves(vectors: Floats) -> Halves:
    """Round vectors to half precision, refusing those that it cannot hold."""
    # torch converts ten times as fast as NumPy.
    halves = torch.from_numpy(vectors).half()
    if not halves.isfinite().all():
        raise ValueError("The encoder gave values that are NaN or beyond ±65,504; rescale them.")
    return halves.numpy()


def to_bytes(vectors: Halves) -> bytes:
    return vectors.astype("<f2", copy=False).tobytes()
