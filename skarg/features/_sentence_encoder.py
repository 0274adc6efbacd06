"""One vector for each argument, from sentence-transformers."""

import os
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from skarg.features._hub import folder_stamp, load_pretrained, weights_fingerprint


class SentenceEncoder:
    """A sentence-transformers model that reads long texts whole, where its own ``encode`` cuts."""

    def __init__(self, name: str, device: str) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = load_pretrained(
            name,
            lambda local: SentenceTransformer(name, device=device, local_files_only=local),
            marker="modules.json",
        )
        # Pooling and normalising have no weights, but change the vectors.
        layers = [type(layer).__name__ for layer in self._model]
        pooling = [getattr(layer, "pooling_mode", None) for layer in self._model]
        settings = f"{layers} {pooling} {self._model.max_seq_length}"
        self.fingerprint = weights_fingerprint(self._model, name, settings)

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        """Embed ``texts``; one that is too long is the mean of its pieces, weighted by length."""
        cut = [self._cut(text.encode("utf-8", "replace").decode()) for text in texts]
        flat = [piece for pieces in cut for piece in pieces]
        vectors = iter(self._model.encode(flat, show_progress_bar=False))
        return np.stack(
            [
                np.average([next(vectors) for _ in pieces], 0, [len(piece) for piece in pieces])
                for pieces in cut
            ]
        )

    def _cut(self, text: str) -> list[str]:
        limit = self._model.max_seq_length or np.inf
        if len(text.encode()) + 4 <= limit or len(text) < 2:
            return [text]
        if len(self._model.tokenizer(text, verbose=False)["input_ids"]) <= limit:
            return [text]
        middle = len(text) // 2
        space = text.rfind(" ", middle // 2 + 1, middle)
        middle = space if space > 0 else middle
        return self._cut(text[:middle]) + self._cut(text[middle:])


def find_sentence_encoder(encoder: str | os.PathLike[str], device: str) -> SentenceEncoder:
    """Load a model by name or folder, once a process."""
    if not isinstance(encoder, str | os.PathLike):
        raise ValueError(
            f"encoder must be a sentence-transformers model's name or folder; got {encoder!r}."
        )
    name = os.path.expanduser(encoder)  # noqa: PTH111 (a hub name is no path)
    return _load(name, folder_stamp(name), device)


_load = lru_cache(maxsize=1)(lambda name, modified, device: SentenceEncoder(name, device))
