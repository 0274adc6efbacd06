"""The private modules that the pickles of earlier releases name, and where those names are."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# A module that is gone, or that lost a name which pickles use: the module that has those names.
MOVED = {
    "skarg.classification._recurrent": "skarg.classification",
    "skarg.classification._svm": "skarg.classification",
    "skarg.classification._tcgnn": "skarg.classification",
    "skarg.io._aif": "skarg.io",
    "skarg.io._aif_writer": "skarg.io",
    "skarg.io._arggraph": "skarg.io",
    "skarg.io._arggraph_writer": "skarg.io",
    "skarg.io._brat": "skarg.io",
    "skarg.io._brat_writer": "skarg.io",
    "skarg.io._conll": "skarg.io",
    "skarg.io._conll_writer": "skarg.io",
    "skarg.io._jsonl": "skarg.io",
    "skarg.io._table": "skarg.io",
    "skarg.io._table_writer": "skarg.io",
    "skarg.io._trees": "skarg.io",
    "skarg.mining._tuned_encoder": "skarg.persistence._frozen._tuned_encoder",
    "skarg.structures._document_parts": "skarg.structures",
}


def find_moved_names() -> None:
    """Let every module in ``MOVED`` be imported, with the names that it once had."""
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path)
        # A folder that holds nothing but stale bytecode has no origin.
        if spec is None or spec.origin is None:
            return ModuleSpec(name, _GoneLoader(name, ""), is_package=True)
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _ForwardingLoader(name, spec.origin)
        return spec


class _ForwardingLoader(SourceFileLoader):
    """Loads a module that looks in its successor for what it lacks."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        def forward(name: str) -> object:
            if name.startswith("_"):
                raise AttributeError(f"module {spec.name!r} has no attribute {name!r}")
            return getattr(import_module(MOVED[spec.name]), name)

        module = ModuleType(spec.name)
        vars(module)["__getattr__"] = forward
        return module


class _GoneLoader(_ForwardingLoader):
    def exec_module(self, module: ModuleType) -> None:
        """Run nothing, since the module has no file."""
