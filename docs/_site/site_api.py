"""Write docs/api/, a page for each name in an ``__all__``, and check that the site has them all."""

import inspect
import pkgutil
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

import skarg

_LOGGER = logging.getLogger(__name__)
_INTRODUCTION = """\
These are all of skarg's public names. Estimators also have scikit-learn's usual methods, such as
``get_params`` and ``set_params``.
"""


def setup(app: Sphinx) -> None:
    """Register the extension."""
    app.connect("builder-inited", _write_pages)
    app.connect("missing-reference", _resolve_short_name)
    app.connect("env-check-consistency", _check_nothing_is_missing)


def _public_modules() -> list[ModuleType]:
    names = [each.name for each in pkgutil.iter_modules(skarg.__path__) if each.name[0] != "_"]
    modules = [skarg, *(import_module(f"skarg.{name}") for name in names)]
    return [module for module in modules if getattr(module, "__all__", None)]


def _home(module: ModuleType, name: str) -> str:
    """Return where a name is documented: at the top level, if it is there too."""
    on_top = name in skarg.__all__ and getattr(skarg, name) is getattr(module, name)
    return "skarg" if on_top else module.__name__


def _write_pages(app: Sphinx) -> None:
    modules = _public_modules()
    pages = {"index": _index(modules)}
    for module in modules:
        pages[module.__name__] = _module_page(module)
        for name in module.__all__:
            if _home(module, name) == module.__name__:
                pages[f"{module.__name__}.{name}"] = _name_page(module, name)

    folder = Path(app.confdir) / "api"
    folder.mkdir(exist_ok=True)
    for stale in folder.glob("*.rst"):
        stale.unlink()
    for page, text in pages.items():
        (folder / f"{page}.rst").write_text(text, "utf-8")


def _title(text: str, rule: str = "=") -> str:
    return f"{text}\n{rule * len(text)}\n\n"


def _directive(head: str, options: list[str], entries: list[str]) -> str:
    body = "".join(f"   {line}\n" for line in [*options, "", *entries])
    return f".. {head}\n{body}\n"


def _index(modules: list[ModuleType]) -> str:
    names = [module.__name__ for module in modules]
    return (
        _title("API")
        + f"{_INTRODUCTION}\n"
        + _directive("autosummary::", [], names)
        + _directive("toctree::", [":hidden:"], names)
    )


def _module_page(module: ModuleType) -> str:
    names = [f"{_home(module, name)}.{name}" for name in module.__all__]
    own = [name for name in names if name.rpartition(".")[0] == module.__name__]
    return (
        _title(module.__name__)
        + _directive(f"automodule:: {module.__name__}", [], [])
        + _directive("currentmodule:: None", [], [])
        + _directive("autosummary::", [":signatures: none"], [f"~{name}" for name in names])
        + (_directive("toctree::", [":hidden:"], own) if own else "")
    )


def _name_page(module: ModuleType, name: str) -> str:
    thing = getattr(module, name)
    page = _title(name) + f".. currentmodule:: {module.__name__}\n\n"
    if not inspect.isclass(thing):
        kind = "autofunction" if inspect.isroutine(thing) else "autodata"
        return page + _directive(f"{kind}:: {name}", [], [])
    members = [f".. {kind}:: {member}" for kind, member in _own_members(thing)]
    return page + _directive(f"autoclass:: {name}", [], members)


def _own_members(cls: type) -> Iterator[tuple[str, str]]:
    """Yield the public methods and properties that skarg wrote, in private base classes too."""
    for name, member in inspect.getmembers(cls):
        function = member.fget if isinstance(member, property) else getattr(member, "func", member)
        if name[0] != "_" and inspect.isroutine(function) and _is_ours(function):
            yield "automethod" if function is member else "autoproperty", name


def _is_ours(function: Any) -> bool:
    return (getattr(function, "__module__", None) or "").startswith("skarg.")


def _resolve_short_name(
    app: Sphinx, env: BuildEnvironment, node: pending_xref, text: nodes.Element
) -> nodes.reference | None:
    """Let a docstring name a public object as its own module does, whatever page it ends up on."""
    if node["refdomain"] != "py":
        return None
    prefix, _, name = node["reftarget"].rpartition(".")
    for module in _public_modules():
        if name in module.__all__ and prefix in ("", module.__name__):
            target = f"{_home(module, name)}.{name}"
            return env.domains.python_domain.resolve_xref(
                env, node["refdoc"], app.builder, node["reftype"], target, node, text
            )
    return None


def _check_nothing_is_missing(app: Sphinx, env: BuildEnvironment) -> None:
    for module in _public_modules():
        for name in module.__all__:
            full_name = f"{_home(module, name)}.{name}"
            if full_name not in env.domains.python_domain.objects:
                _LOGGER.warning("The API reference lacks %s.", full_name)
            elif not getattr(module, name).__doc__:
                _LOGGER.warning("%s has no docstring.", full_name)
