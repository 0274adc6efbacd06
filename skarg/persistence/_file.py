"""The model file: a zip of a header, the model as JSON, its arrays, and any skops parts."""

import io
import json
import os
import zipfile
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import safetensors.numpy
from sklearn.base import BaseEstimator

import skarg
from skarg._utils.files import write_atomically
from skarg.persistence._decode import Decoder
from skarg.persistence._encode import Encoder
from skarg.persistence._errors import Unknown, Unsavable
from skarg.persistence._past import FORMAT

_HEADER = "skarg.json"
_MODEL = "model.json"
_ARRAYS = "arrays.safetensors"
_PACKAGES = ("numpy", "scikit-learn", "skops", "torch")
# Deflate reaches about 1,000; weights reach 1.1, and a training history 10.
_MAX_GROWTH = 200
_ALWAYS_ALLOWED = 1 << 28
_ADVICE = {
    ".extra_constraints": "A model file holds no code, and constraints only serve training: set "
    "extra_constraints=None with set_params, then save. The predictions, fragments, multipliers "
    "and history stay as they are. Pickle keeps the constraints too.",
    ".scoring": "A model file holds no code, and a fitted search keeps its scorers. Save its "
    "best_estimator_, or use pickle, for files that you trust.",
    ".convolution": "A model file holds no code, so it can name only a class of "
    "torch_geometric.nn.conv, without arguments. Use pickle, for files that you trust.",
}


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write an estimator, pipeline or search to one file that later releases can open.

    The file holds data and no code. It replaces an older file at ``path`` whole or not at all.
    Parsers and encoders are stored by name or path, so one that is not bundled with skarg must also
    be at hand where the file is opened.

    Parameters
    ----------
    estimator : estimator
        Any skarg estimator, fitted or not, or a pipeline, search or ensemble that holds some. Most
        of scikit-learn's own estimators can be saved too.
    path : str or path-like
        The file to write. By convention its name ends in ``.skarg``.

    Raises
    ------
    TypeError
        If the estimator holds code, such as a callback or a function or class of your own. The
        message says where. Clear that parameter with ``set_params`` and save again, or use pickle.

    See Also
    --------
    load : Opens the file.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(skarg.TreeKernelSVC(C=3), path := pathlib.Path(folder, "model.skarg"))
    ...     load(path)
    TreeKernelSVC(C=3)
    """
    if not isinstance(estimator, BaseEstimator):
        raise TypeError(f"save takes an estimator and then a path; got {estimator!r:.60} first.")
    owner = type(estimator).__name__
    encoder = Encoder()
    try:
        model = encoder.encode(estimator)
    except Unsavable as error:
        place = owner + "".join(reversed(error.trail))
        advice = next((_ADVICE[step] for step in error.trail if step in _ADVICE), error.advice)
        raise TypeError(f"Cannot save {place}, which is {error.what}. {advice}") from None
    versions = {"skarg": skarg.__version__} | {name: version(name) for name in _PACKAGES}
    content = _zip(
        {
            _HEADER: _json({"format": FORMAT, "versions": versions}),
            _MODEL: _json(model),
            _ARRAYS: safetensors.numpy.save(encoder.arrays),
            **{f"parts/{number}.skops": part for number, part in enumerate(encoder.parts)},
        }
    )
    # Whatever would stop the file from opening is found now, while the model still exists.
    try:
        _read(content, "the result")
    except ValueError as error:
        raise TypeError(f"Cannot save this {owner}, as {error}") from error
    if Path(path).expanduser().is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of the file to write.")
    write_atomically(path, content)


def load(path: str | os.PathLike[str]) -> Any:
    """Open a file from :func:`save`, of this or any earlier release, running no code from it.

    A model's parameters can still name an encoder to download and a cache folder to write in, so
    read its ``get_params()`` before you use a stranger's model.

    Parameters
    ----------
    path : str or path-like
        The file to open.

    Returns
    -------
    estimator
        The saved estimator, which predicts as it did. One that was fitted on a GPU predicts on the
        CPU where there is no GPU.

    Raises
    ------
    ValueError
        If the file is not a model file, is cut off or damaged, needs a newer skarg or another
        version of scikit-learn, or names a class or function that is not known to be safe.

    See Also
    --------
    save : Writes the file.
    """
    return _read(Path(path).expanduser().read_bytes(), os.fspath(path))


def _read(content: bytes, name: str) -> Any:
    archive, header = _open(content, name)
    versions = header["versions"]
    writer = f"skarg {versions['skarg']!s:.20}"
    upgrade = f"This is skarg {skarg.__version__}; upgrade it."
    if header["format"] > FORMAT:
        raise ValueError(
            f"{name} has format {header['format']}, from the newer {writer}. {upgrade}"
        )
    try:
        arrays = safetensors.numpy.load(archive.read(_ARRAYS))
        decoder = Decoder(arrays, lambda number: archive.read(f"parts/{number}.skops"), versions)
        model = decoder.decode(json.loads(archive.read(_MODEL)))
        if not isinstance(model, BaseEstimator):
            raise TypeError("it holds no estimator")
    except Unknown as error:
        refusal = f"{name} holds {error.args[0]}, which skarg does not load."
        if versions["skarg"] != skarg.__version__:
            refusal += f" It was saved by {writer}. {upgrade}"
        raise ValueError(refusal + _other_libraries(versions)) from None
    except Exception as error:  # Damage can surface in any of the libraries that rebuild a model.
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        failed_checksum = isinstance(error, zipfile.BadZipFile | zlib.error)
        if not failed_checksum and (advice := _other_libraries(versions)):
            raise ValueError(f"{name} cannot be opened ({cause:.200}).{advice}") from error
        raise ValueError(f"{name} is damaged ({cause:.200}). Copy or save it again.") from error
    return model


def _other_libraries(versions: dict[str, Any]) -> str:
    """Name the libraries that rebuild a model and are not at the version that saved it."""
    others = [
        f"{name} {versions[name]!s:.20} (this is {version(name)})"
        for name in ("scikit-learn", "numpy", "skops")
        if name in versions and versions[name] != version(name)
    ]
    return f" It was saved with {', '.join(others)}; try it with what saved it." if others else ""


def _open(content: bytes, name: str) -> tuple[zipfile.ZipFile, dict[str, Any]]:
    # The header is the first member, so its name is there even if the end is not.
    if not content.startswith(b"PK\x03\x04") or content[30:40] != _HEADER.encode():
        if len(content) < 40 and b"PK\x03\x04".startswith(content[:4]):
            raise ValueError(f"{name} is empty or cut off. Copy or save it again.")
        hint = ", but a pickle, which can run code" if content.startswith(b"\x80") else ""
        raise ValueError(f"{name} is not a file from skarg.save{hint}.")
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        size = sum(member.file_size for member in archive.infolist())
        if size > max(_ALWAYS_ALLOWED, _MAX_GROWTH * len(content)):
            raise ValueError(f"it would unpack to {size:,} bytes")
        header = json.loads(archive.read(_HEADER))
        if type(header["format"]) is not int or "skarg" not in header["versions"].keys():  # noqa: SIM118
            raise ValueError("its header is incomplete")
    except Exception as error:
        cause = "" if isinstance(error, zipfile.BadZipFile) else f" ({error!s:.200})"
        raise ValueError(f"{name} is cut off or damaged{cause}. Copy or save it again.") from error
    return archive, header


def _json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()


def _zip(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            # A ZipInfo has a fixed date, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
