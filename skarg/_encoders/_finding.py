"""From what a user passes as an encoder to the encoder, which is loaded once a process."""

import os
import re
import zipfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar

from skarg._encoders._bundled import BundledEncoder
from skarg._encoders._encoder import Encoder, own_names
from skarg._encoders._glove import Glove
from skarg._encoders._hub import find_source, last_modified
from skarg._encoders._hugging_face import HuggingFaceEncoder, load_hugging_face
from skarg._encoders._model_file import BUNDLED_MODELS, open_model
from skarg.models import WordEncoder
from skarg.persistence import Saved
from skarg.structures import identity
from skarg.training import resolve_device

Name = str | os.PathLike[str]
EncoderLike = Name | WordEncoder | Encoder


class RemembersCommits(Saved):
    """Keeps the commit of each model from the hub, whose main branch may move on."""

    _saved: ClassVar = {"commits": "_commits_"}
    _commits_: Mapping[str, str] = MappingProxyType({})

    def _commit_of(self, given: object, revision: str | None = None) -> str | None:
        return self._commits_.get(_key(given, revision))

    def _remember(self, given: object, revision: str | None, commit: str | None) -> None:
        if commit is not None and self._commit_of(given, revision) is None:
            self._commits_ = {**self._commits_, _key(given, revision): commit}


class ReadsWords(RemembersCommits):
    """An estimator with an encoder."""

    # The name of the encoder that this estimator had in a file of format 1 or 2, or None.
    _saved: ClassVar = {"word_by_word": "_word_by_word_"}
    _word_by_word_: str | None = None

    def _find_encoder(self, given: EncoderLike, device: str, revision: str | None) -> Encoder:
        encoder = find_encoder(given, device, revision, self._commit_of(given, revision))
        self._remember(given, revision, encoder.commit)
        if isinstance(encoder, HuggingFaceEncoder) and _key(given, None) == self._word_by_word_:
            return encoder.word_by_word
        return encoder


def _key(given: object, revision: str | None) -> str:
    name = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
    return name if revision is None else f"{name}@{revision}"


def find_encoder(
    given: EncoderLike, device: str = "auto", revision: str | None = None, commit: str | None = None
) -> Encoder:
    """Resolve a bundled name, a model file, a GloVe file, a Hugging Face model or an object.

    ``commit`` is what ``revision`` stood for when an estimator first used it.
    """
    if isinstance(given, Encoder):
        return given
    if hasattr(given, "_as_encoder"):  # The fine-tuned encoder of an old file.
        return given._as_encoder()
    if not isinstance(given, str | os.PathLike):
        return _own_encoder(given, revision)
    name = os.path.expanduser(given)  # noqa: PTH111 (a hub name is no path)
    _check_revision(revision, name, is_local=name in BUNDLED_MODELS or Path(name).exists())
    if name in BUNDLED_MODELS or (name.endswith(".npz") and zipfile.is_zipfile(name)):
        return find_bundled(name, device)
    if Path(name).is_file():
        return _load_glove(Path(name).resolve(), last_modified(Path(name)))
    if name.endswith((".txt", ".vec", ".npz")):
        raise FileNotFoundError(f"The encoder file {name} does not exist.")
    source = find_source(_with_owner(name), revision, commit)
    return _load_hugging_face(source, resolve_device(device))


def find_bundled(name: Name, device: str = "auto", integers: bool = True) -> BundledEncoder:
    """Return the encoder of a bundled model by its name, or of another by its file."""
    if isinstance(name, str | os.PathLike):
        path = BUNDLED_MODELS.get(os.fspath(name)) or Path(name).expanduser()
        if path.is_file():
            file = _open(path.resolve(), last_modified(path))
            device = resolve_device(device)
            # Integers pay only on a CPU.
            return _load_bundled(file, device, integers and device == "cpu")
    raise ValueError(
        f"The parser model {name!r} is neither a bundled one ({', '.join(BUNDLED_MODELS)}) nor a "
        "file written by skarg.parsing.train_parser."
    )


def _with_owner(name: str) -> str:
    """Complete a bare name such as "all-MiniLM-L6-v2", as sentence-transformers does."""
    if Path(name).exists() or not re.fullmatch(r"[\w.-]+", name):
        return name
    from sentence_transformers.util import ORIGINAL_TRANSFORMER_MODELS

    return name if name.lower() in ORIGINAL_TRANSFORMER_MODELS else f"sentence-transformers/{name}"


def _own_encoder(given: object, revision: str | None) -> Encoder:
    if isinstance(given, type) or not isinstance(given, WordEncoder):
        raise ValueError(
            "encoder must be a bundled model's name, a Hugging Face name or folder, a GloVe file, "
            f"or an object with the method encode_words; got {given!r:.80}."
        )
    _check_revision(revision, type(given).__name__, is_local=True)
    return Encoder(given, *own_names(given))


def _check_revision(revision: object, name: str, is_local: bool) -> None:
    if revision is None:
        return
    if not (isinstance(revision, str) and revision):
        raise ValueError(f"revision must be a commit, a tag, a branch or None; got {revision!r}.")
    if is_local:
        raise ValueError(
            f"revision={revision!r} pins a model on the Hugging Face hub, but the encoder "
            f"{name!r} is on this machine. Pass revision=None."
        )


@lru_cache(maxsize=1)
def _load_glove(path: Path, modified: int) -> Encoder:
    model = Glove(path)
    return Encoder(model, model.fingerprint, identity(model.fingerprint))


_open = lru_cache(maxsize=3)(lambda path, modified: open_model(path))
_load_bundled = lru_cache(maxsize=4)(BundledEncoder)
_load_hugging_face = lru_cache(maxsize=2)(load_hugging_face)
