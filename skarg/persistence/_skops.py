"""The compiled and array-like parts of scikit-learn's own estimators, which skops stores."""

import io
import json
import zipfile
from typing import Any

from skarg.persistence._errors import Unknown

# skops can also rebuild methods, partials and reduce calls, which no part needs.
_LOADERS = {
    f"{name}Node"
    for name in (
        *("Cached", "Dict", "DType", "Function", "Json", "List", "Loss", "NdArray", "Object"),
        *("RandomGenerator", "RandomState", "SparseMatrix", "Tuple", "Type"),
    )
}


def dump_part(value: Any) -> bytes | None:
    """Return ``value`` in skops' format, or None unless skops trusts all of it by default."""
    from skops import io as skops  # It takes a second to import, and most models need none of it.

    try:
        part = skops.dumps(value)
        load_part(part)
    except Exception:  # skops has no common base for its refusals.
        return None
    return part


def load_part(part: bytes) -> Any:
    """Rebuild a part, extending no trust to what it names."""
    from skops import io as skops

    with zipfile.ZipFile(io.BytesIO(part)) as archive:
        if b'"_loss"' in archive.read("schema.json"):
            part = _with_losses_moved(archive)
    with zipfile.ZipFile(io.BytesIO(part)) as archive:
        json.loads(archive.read("schema.json"), object_hook=_check_loader)
    if untrusted := skops.get_untrusted_types(data=part):
        raise Unknown(f"{untrusted[0]!r:.100}")
    return skops.loads(part, trusted=[])


def _with_losses_moved(archive: zipfile.ZipFile) -> bytes:
    """Rename the module of the compiled losses, which scikit-learn 1.7 calls just ``_loss``."""
    from sklearn._loss._loss import CyLossFunction

    members = {name: archive.read(name) for name in archive.namelist()}
    old, new = (f'"__module__": "{m}"'.encode() for m in ("_loss", CyLossFunction.__module__))
    members["schema.json"] = members["schema.json"].replace(old, new)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as moved:
        for name, content in members.items():
            moved.writestr(name, content)
    return buffer.getvalue()


def _check_loader(node: dict[str, Any]) -> dict[str, Any]:
    if "__loader__" in node and node["__loader__"] not in _LOADERS:
        raise Unknown(f"the skops loader {node['__loader__']!r:.100}")
    # Trees are checked as they are made, which skops would not do.
    if str(node.get("__module__")).startswith(("sklearn.ensemble", "sklearn.tree")):
        raise Unknown(f"a skops part of {node['__module__']!r:.100}")
    return node
