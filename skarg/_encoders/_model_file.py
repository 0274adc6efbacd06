"""Encoders and their heads on disk: NumPy archives, with matrices in int8 and one scale a row."""

import hashlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from skarg._utils.files import write_atomically
from skarg.training import seeded

Network = TypeVar("Network", bound=nn.Module)

DEFAULT_MODEL = "skarg-en-1"
_PACKAGE = Path(__file__).parent.parent
BUNDLED_MODELS = {
    DEFAULT_MODEL: _PACKAGE / "parsing" / "models" / f"{DEFAULT_MODEL}.npz",
    "skarg-general-1": _PACKAGE / "mining" / "models" / "skarg-general-1.npz",
    "skarg-general-2": _PACKAGE / "mining" / "models" / "skarg-general-2.npz",
}
# The name of the array that holds the settings tells whether the file has a parser's head.
PARSER_FORMAT = "skarg-parser-1"
ENCODER_FORMAT = "skarg-encoder-1"


class ModelFile:
    """A model file, whose weights are unpacked only when some text is not in the cache."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Read at once, so that the weights stay those of the fingerprint if the file is replaced.
        self._content = path.read_bytes()
        self.fingerprint = f"{hashlib.sha256(self._content).hexdigest()[:16]} {path.stem}"

    @cached_property
    def _archive(self) -> Any:
        return np.load(io.BytesIO(self._content), allow_pickle=False)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """All that the file holds besides weights."""
        return self._read(
            lambda archive: json.loads(
                archive[ENCODER_FORMAT if ENCODER_FORMAT in archive else PARSER_FORMAT].tobytes()
            )
        )

    def stored(self, name: str) -> Tensor:
        """Return an array as it is stored; a matrix has its scales under ``<name>.scale``."""
        return torch.from_numpy(self._read(lambda archive: archive[name]))

    def weight(self, name: str) -> Tensor:
        values = self.stored(name)
        return values * self.stored(f"{name}.scale") if values.ndim == 2 else values

    def load(self, build: Callable[[], Network], prefix: str = "") -> Network:
        """Build a module, and give it the file's weights for inference."""
        with seeded(0):
            network = build()
        weights = {name: self.weight(prefix + name) for name in network.state_dict()}
        network.load_state_dict(weights, assign=True)
        return network.eval().requires_grad_(False)

    def _read(self, take: Callable[[Any], Any]) -> Any:
        try:
            return take(self._archive)
        except (
            EOFError,
            LookupError,
            TypeError,
            ValueError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise ValueError(
                f"{self.path} is not a whole parser model in the format {PARSER_FORMAT!r}. "
                "Give a file written by skarg.parsing.train_parser."
            ) from error


class PartialFile(ModelFile):
    """A network whose file holds only the weights in which it differs from ``base``."""

    def __init__(self, path: Path, base: ModelFile) -> None:
        super().__init__(path)
        self._base = base
        self.settings = base.settings | self.settings

    def stored(self, name: str) -> Tensor:
        return super().stored(name) if name in self._archive else self._base.stored(name)


class ChangedFile(PartialFile):
    """A network whose file holds only what tuning added to the weights of ``base``."""

    def stored(self, name: str) -> Tensor:
        own = name.removesuffix(".scale")
        if own not in self._archive:
            return self._base.stored(name)
        change = super().stored(own)
        if change.ndim == 1:
            return self._base.stored(own) + change
        values, scales = quantize(self._base.weight(own) + change * super().stored(f"{own}.scale"))
        return values if name == own else scales


def open_model(path: Path) -> ModelFile:
    """Open a model file, on top of the bundled one that it may name as its ``base``."""
    file = ModelFile(path)
    if "base" not in file.settings:
        return file
    return ChangedFile(path, ModelFile(BUNDLED_MODELS[file.settings["base"]]))


def write_model(
    path: str | os.PathLike[str], kind: str, settings: dict[str, Any], weights: Mapping[str, Tensor]
) -> None:
    """Write a file in the format ``kind``."""
    arrays: dict[str, Any] = {kind: np.frombuffer(json.dumps(settings).encode(), dtype=np.uint8)}
    for name, weight in weights.items():
        weight = weight.detach().float().cpu()
        if weight.ndim == 2:
            values, scale = quantize(weight)
            arrays[name] = values.numpy()
            arrays[f"{name}.scale"] = scale.numpy()
        else:
            arrays[name] = weight.numpy()
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    write_atomically(path, buffer.getvalue())


def quantize(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Return int8 values and the row scales that restore them."""
    scale = (matrix.abs().amax(dim=1, keepdim=True) / 127).clamp(min=1e-12)
    return (matrix / scale).round().to(torch.int8), scale
