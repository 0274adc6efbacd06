"""One vector for each text, from sentence-transformers."""

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from skarg._encoders._checkpoint import (
    check_tokenizer,
    readable_name,
    tokenizer_fingerprint,
    weights_fingerprint,
    writable,
)
from skarg._encoders._encoder import Encoder, Floats, unit_length
from skarg._encoders._hub import HubSettings, Source, load_pretrained
from skarg._encoders._passage import Passage, Unit
from skarg.structures import identity

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer


class SentenceEncoder(Encoder):
    """A sentence-transformers model that reads long texts whole, where its own ``encode`` cuts.

    It gives the words' vectors only for a model without a transformer, such as static embeddings.
    """

    def __init__(self, source: Source, device: str) -> None:
        self._model, self.commit = load_pretrained(
            source, lambda how: _load(source.name, device, how), "modules.json"
        )
        # Each call sets the tokenizer's padding and truncation, which threads would mix up.
        self._lock = threading.Lock()
        # The model puts this before every text, where it takes up room.
        self._prompt = self._model.prompts.get(self._model.default_prompt_name) or ""
        # Pooling and normalising have no weights, but change the vectors.
        layers = [type(layer).__name__ for layer in self._model]
        pooling = [getattr(layer, "pooling_mode", None) for layer in self._model]
        settings = f"{layers} {pooling} {self._model.max_seq_length}"
        if self._prompt or self._model.truncate_dim:
            pooled = [getattr(layer, "include_prompt", None) for layer in self._model]
            settings += f" {self._prompt!r} {pooled} {self._model.truncate_dim}"
        name = readable_name(source.name, self.commit)
        self.fingerprint = weights_fingerprint(self._model, name, settings)
        self.tokenizer_fingerprint = tokenizer_fingerprint(self._vocabulary(), self._ids, name)
        self.cache_name = f"{identity(self.fingerprint)} {identity(self.tokenizer_fingerprint)}"

    @property
    def text_fingerprint(self) -> str:
        return self.fingerprint

    def encode(self, passages: Sequence[Passage], unit: Unit = "sentence") -> list[Floats]:
        """Embed each word by itself."""
        return [self.encode_texts(list(each.words)).astype(np.float32) for each in passages]

    def encode_texts(self, texts: list[str]) -> Floats:
        """Embed ``texts``; one that is too long is the mean of its pieces, weighted by length."""
        with self._lock:
            cut = [cut_to_fit(writable(text), self._fits) for text in texts]
            flat = [piece for pieces in cut for piece in pieces]
            vectors = iter(self._model.encode(flat, show_progress_bar=False))
        return np.stack([_joined([next(vectors) for _ in pieces], pieces) for pieces in cut])

    def _fits(self, text: str) -> bool:
        limit = self._model.max_seq_length or np.inf
        read = self._prompt + text
        if len(read.encode()) + 4 <= limit:
            return True
        return len(self._model.tokenizer(read, verbose=False)["input_ids"]) <= limit

    def _vocabulary(self) -> dict[str, int]:
        tokenizer = getattr(self._model[0], "tokenizer", None)
        words = getattr(tokenizer, "get_vocab", list[str])()
        return words if isinstance(words, dict) else {word: n for n, word in enumerate(words)}

    def _ids(self, text: str) -> list[int]:
        ids = self._model.preprocess([text]).get("input_ids")
        return [] if ids is None else ids.flatten().tolist()


def cut_to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Halve a text, at a space if it has one, until each piece ``fits``."""
    if len(text) < 2 or fits(text):
        return [text]
    middle = len(text) // 2
    space = text.rfind(" ", middle // 2 + 1, middle)
    middle = space if space > 0 else middle
    return cut_to_fit(text[:middle], fits) + cut_to_fit(text[middle:], fits)


def _load(name: str, device: str, how: HubSettings) -> "SentenceTransformer":
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(
        name,
        device=device,
        revision=how["revision"],
        cache_folder=how["cache_dir"],
        local_files_only=how["local_files_only"],
        trust_remote_code=False,
    )
    tokenizer = getattr(model[0], "tokenizer", None)
    if tokenizer is not None:
        check_tokenizer(tokenizer)
        if getattr(tokenizer, "pad_token", "") is None:  # As in GPT-2; padding is masked.
            tokenizer.pad_token = tokenizer.eos_token or tokenizer.convert_ids_to_tokens(0)
    return model


def _joined(vectors: list[Floats], pieces: list[str]) -> Floats:
    """Average the pieces' vectors, and restore the length that averaging takes away."""
    if len(pieces) == 1:
        return vectors[0]
    weights = [len(piece) for piece in pieces]
    length = np.average(np.linalg.norm(vectors, axis=1), 0, weights)
    return length * unit_length(np.average(vectors, 0, weights))
