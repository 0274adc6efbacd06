"""A model to JSON values, numeric arrays and skops parts."""

import math
from inspect import isroutine, signature
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from skarg.persistence._errors import Unsavable
from skarg.persistence._names import is_splitter_class, public_name
from skarg.persistence._recipes import requests_of, take_apart
from skarg.persistence._skops import dump_part

# The header and "requests" hold the first two; histogram boosting may keep a method of its class.
_ELSEWHERE = ("_sklearn_version", "_metadata_request", "_raw_predict")
_NUMBERS = {"bool", *(f"{k}{n}" for k in ("int", "uint") for n in (8, 16, 32, 64))}
_NUMBERS |= {"float16", "float32", "float64"}


class Encoder:
    """Encode values; what JSON cannot hold collects in ``arrays`` and ``parts``."""

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self.parts: list[bytes] = []
        # Each object is kept beside its number, so that its id is not given to another.
        self._numbers: dict[int, tuple[int, Any]] = {}
        self._open: set[int] = set()

    def encode(self, value: Any, step: str = "") -> Any:
        """Return the JSON form of ``value``, which ``step`` leads to from its holder."""
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if id(value) in self._open:
            raise Unsavable("a value that contains itself", "Remove the cycle.")
        self._open.add(id(value))
        try:
            return self._compound(value)
        except Unsavable as error:
            error.trail.append(step)
            raise
        finally:
            self._open.remove(id(value))

    def _compound(self, value: Any) -> Any:
        kind = type(value)
        if kind is list:
            return self._items(value)
        if kind is tuple:
            return {"tuple": self._items(value)}
        if kind is dict:
            if all(type(key) is str for key in value):
                return {"dict": {k: self.encode(v, f"[{k!r}]") for k, v in value.items()}}
            return {
                "pairs": [[self.encode(k), self.encode(v, f"[{k!r}]")] for k, v in value.items()]
            }
        if isinstance(value, np.generic) and _is_plain(value.dtype):
            return {"scalar": [_dtype_name(value.dtype), self.encode(value.item())]}
        if kind in (np.ndarray, np.memmap) and _is_plain(value.dtype):
            return self._array(value)
        recipe = take_apart(value)
        if recipe:
            maker, arguments = recipe
            return {"made": [maker, self._fields(arguments)]}
        if isroutine(value) and (name := public_name(value)):
            return {"function": name}
        if is_splitter_class(value) and (name := public_name(value)):
            return {"splitter": name}
        if name := public_name(kind):
            return self._object(value, name)
        if _is_library_part(value) and (part := dump_part(value)) is not None:
            self.parts.append(part)
            return {"skops": len(self.parts) - 1}
        raise _refusal(value)

    def _items(self, items: Any) -> list[Any]:
        return [self.encode(item, f"[{place}]") for place, item in enumerate(items)]

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: self.encode(value, f".{name}") for name, value in fields.items()}

    def _array(self, array: NDArray[Any]) -> dict[str, Any]:
        if array.dtype.kind in "OU":
            items = self._items(array.ravel().tolist())
            return {"items": [_dtype_name(array.dtype), list(array.shape), items]}
        # A product's last bits depend on the layout, so column order is kept.
        transposed = array.ndim > 1 and array.flags.f_contiguous and not array.flags.c_contiguous
        key = str(len(self.arrays))
        self.arrays[key] = np.array(array.T if transposed else array, array.dtype.name, order="C")
        return {"transposed" if transposed else "array": key}

    def _object(self, value: Any, name: str) -> dict[str, Any]:
        if id(value) in self._numbers:
            return {"same": self._numbers[id(value)][0]}
        number = len(self._numbers)
        self._numbers[id(value)] = number, value
        state = {k: v for k, v in (value.__getstate__() or {}).items() if k not in _ELSEWHERE}
        if isinstance(value, CountVectorizer) and "vocabulary_" in state:
            # In the order in which they were first seen, the terms spell out the training texts.
            state["vocabulary_"] = dict(sorted(state["vocabulary_"].items(), key=itemgetter(1)))
        names = signature(type(value).__init__).parameters
        parameters = {key: state.pop(key) for key in names if key in state}
        fields = {"class": name, "id": number, "parameters": self._fields(parameters)}
        fields["state"] = self._fields(state)
        if requests := requests_of(value):
            fields["requests"] = requests
        return {"object": fields}


def _is_plain(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "OU" or dtype.name in _NUMBERS


def _dtype_name(dtype: np.dtype[Any]) -> str:
    return {"O": "object", "U": "str"}.get(dtype.kind, dtype.name)


def _is_library_part(value: Any) -> bool:
    if isinstance(value, type):
        return value.__module__ in ("builtins", "numpy")
    return type(value).__module__.partition(".")[0] in ("numpy", "scipy", "sklearn", "_loss")


def _refusal(value: Any) -> Unsavable:
    named = value if hasattr(value, "__qualname__") else type(value)
    name = f"{getattr(named, '__module__', None) or 'builtins'}.{named.__qualname__}"
    if any(base.__name__ == "Callback" for base in type(value).__mro__):
        advice = "Callbacks only serve training: set callbacks=None with set_params, then save."
        return Unsavable(f"the callback {name}", advice)
    if callable(value):
        advice = (
            "A model file holds no code. Replace it with a name or None before saving, and set it "
            "again after loading; or use pickle, for files that you trust."
        )
        return Unsavable(f"the callable {name}", advice)
    advice = (
        "A model file holds only what is known to be safe to load: skarg's estimators, most of "
        "scikit-learn's, and plain data. Use pickle instead, for files that you trust."
    )
    return Unsavable(f"an object of the class {name}", advice)
