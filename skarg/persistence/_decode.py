"""JSON values, numeric arrays and skops parts back to a model."""

from collections.abc import Callable, Mapping
from inspect import Parameter, isroutine, signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import __version__ as sklearn_version
from sklearn.base import BaseEstimator

from skarg.persistence._errors import Unknown
from skarg.persistence._names import is_splitter_class, resolve
from skarg.persistence._recipes import put_together, restore_requests
from skarg.persistence._skops import load_part
from skarg.persistence._trees import check_trees
from skarg.persistence._versions import carry_over

# These only hand data on to other estimators, so scikit-learn's version warning would be noise.
_CONTAINERS = ("sklearn.pipeline.", "sklearn.model_selection.", "sklearn.frozen.")


class Decoder:
    """Undo :class:`Encoder`. ``versions`` are those of the packages that wrote the file."""

    def __init__(
        self,
        arrays: Mapping[str, NDArray[Any]],
        read_part: Callable[[int], bytes],
        versions: Mapping[str, str],
    ) -> None:
        self._arrays = arrays
        self._read_part = read_part
        self._versions = versions
        self._objects: dict[int, Any] = {}

    def decode(self, value: Any) -> Any:
        """Return the value that a JSON value stands for."""
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        [(tag, content)] = value.items()
        match tag:
            case "float":
                return float(content)
            case "tuple":
                return tuple(self.decode(content))
            case "dict":
                return self._fields(content)
            case "pairs":
                return dict(self.decode(content))
            case "scalar":
                return np.dtype(content[0]).type(self.decode(content[1]))
            case "array":
                return self._arrays[content].copy()
            case "transposed":
                return self._arrays[content].copy().T
            case "items":
                items = np.fromiter(self.decode(content[2]), object).reshape(content[1])
                return items.astype(str) if content[0] == "str" else items
            case "made":
                return put_together(content[0], self._fields(content[1]))
            case "function" if isroutine(function := resolve(content)):
                return function
            case "splitter" if is_splitter_class(kind := resolve(content)):
                return kind
            case "object":
                return self._object(content)
            case "same":
                return self._objects[content]
            case "skops":
                return load_part(self._read_part(content))
        raise Unknown(f"a value of the kind {tag!r:.100}")

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(value) for name, value in fields.items()}

    def _object(self, fields: dict[str, Any]) -> Any:
        name = fields["class"]
        kind: Any = resolve(name)
        parameters = self._fields(fields["parameters"])
        state = self._fields(fields["state"])
        known = dict(list(signature(kind.__init__).parameters.items())[1:])
        defaults = {k: p.default for k, p in known.items() if p.default is not Parameter.empty}
        # skarg's estimators migrate; a repeated splitter keeps its parameters under other names.
        if name.startswith("skarg.") or "cvargs" in state:
            defaults = {}
        state = defaults | parameters | state
        for key in state:
            if key.startswith("__") or callable(getattr(kind, key, None)):
                raise Unknown(f"a replacement for {name}.{key:.100}")
        made = object.__new__(kind)
        if isinstance(made, BaseEstimator) and name.startswith("sklearn."):
            same = name.startswith(_CONTAINERS)
            state["_sklearn_version"] = sklearn_version if same else self._versions["scikit-learn"]
        if hasattr(made, "__setstate__"):
            made.__setstate__(state)
        else:
            vars(made).update(state)
        # A migration has by then dropped the parameters that a release has removed.
        extra = sorted((parameters.keys() - known.keys()) & vars(made).keys())
        if name.startswith("skarg.") and extra:
            raise Unknown(f"the parameter {extra[0]!r:.100} of {name}")
        if name.startswith("sklearn."):
            made = carry_over(made, self._versions["scikit-learn"])
        check_trees(made)
        restore_requests(made, fields.get("requests", {}))
        self._objects[fields["id"]] = made
        return made
