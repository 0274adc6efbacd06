"""Write docs/api/, a page for each name in an ``__all__``, and check that the site has them all."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

import skarg

_LOGGER = logging.getLogger(__name__)
_PACKAGES = [n for n in dir(skarg) if n[0] != "_" and inspect.ismodule(getattr(skarg, n))]
# Where each public name is documented: at the top level, if it is there too.
_FULL_NAMES = {
    name: f"skarg.{name}" if name in skarg.__all__ else f"skarg.{package}.{name}"
    for package in _PACKAGES
    for name in getattr(skarg, package).__all__
}
_INTRODUCTION = """\
These are all of skarg's public classes and functions, grouped by the job that they do. Each page
shows the name to import, such as ``skarg.ArgumentMiner``. Estimators also have scikit-learn's usual
methods, such as ``get_params`` and ``set_params``.

"""


def setup(app: Sphinx) -> None:
    """Register the extension."""
    app.add_config_value("api_sections", {}, "env")
    app.connect("builder-inited", _write_pages)
    app.connect("doctree-read", _link_public_names)
    app.connect("missing-reference", _resolve_short_name)
    app.connect("env-check-consistency", _check_nothing_is_missing)


def _write_pages(app: Sphinx) -> None:
    sections = app.config.api_sections
    pages = {"index": _index(sections)}
    for package, title in sections.items():
        pages[f"skarg.{package}"] = _package_page(package, title)
        for name in getattr(skarg, package).__all__:
            pages[_FULL_NAMES[name]] = _name_page(getattr(skarg, package), name)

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


def _names_in(package: str) -> list[str]:
    """Return a package's full names, with those that most people need first."""
    names = sorted(getattr(skarg, package).__all__, key=lambda name: name not in skarg.__all__)
    return [_FULL_NAMES[name] for name in names]


def _table(package: str) -> str:
    entries = [f"~{name}" for name in _names_in(package)]
    return _directive("autosummary::", [":signatures: none"], entries)


def _index(sections: dict[str, str]) -> str:
    tables = (_title(title, "-") + _table(package) for package, title in sections.items())
    contents = _directive("toctree::", [":hidden:"], [f"skarg.{name}" for name in sections])
    return _title("Classes and functions") + _INTRODUCTION + contents + "".join(tables)


def _package_page(package: str, title: str) -> str:
    return (
        _title(title)
        + f"These are the names in ``skarg.{package}``.\n\n"
        + _directive(f"automodule:: skarg.{package}", [], [])
        + _directive("currentmodule:: None", [], [])
        + _table(package)
        + _directive("toctree::", [":hidden:"], _names_in(package))
    )


def _name_page(package: Any, name: str) -> str:
    thing, home = getattr(package, name), _FULL_NAMES[name].rpartition(".")[0]
    page = _title(name) + f".. currentmodule:: {home}\n\n"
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


def _full_name(written: str) -> str | None:
    """Return the page for ``Graphs``, ``Graphs.to_pyg`` or ``skarg.io.read_brat``, if any."""
    parts = written.removeprefix("skarg.").split(".")
    return _FULL_NAMES.get(parts[1] if parts[0] in _PACKAGES and parts[1:] else parts[0])


def _link_public_names(app: Sphinx, page: nodes.document) -> None:
    """Link the names in the Markdown pages, which cannot point at pages that only the site has."""
    if not page["source"].endswith(".md"):
        return
    for code in list(page.findall(nodes.literal)):
        written = code.astext().partition("(")[0]
        # "compare" or "load" alone may well be a command, or a word.
        is_word = written.isalpha() and written.islower()
        name = None if is_word else _full_name(written)
        if name and isinstance(code.parent, nodes.paragraph):
            target = {"reftarget": name, "refdoc": app.env.docname}
            link = pending_xref("", code.deepcopy(), refdomain="py", reftype="obj", **target)
            code.replace_self(link)


def _resolve_short_name(
    app: Sphinx, env: BuildEnvironment, node: pending_xref, text: nodes.Element
) -> nodes.reference | None:
    """Let a page name a public object by any of its names, wherever that is documented."""
    if node["refdomain"] != "py" or not (page := _full_name(node["reftarget"])):
        return None
    target = page + node["reftarget"].partition(page.rpartition(".")[2])[2]
    return env.domains.python_domain.resolve_xref(
        env, node["refdoc"], app.builder, node["reftype"], target, node, text
    )


def _check_nothing_is_missing(app: Sphinx, env: BuildEnvironment) -> None:
    for name in _FULL_NAMES.values():
        if name not in env.domains.python_domain.objects:
            _LOGGER.warning("The API reference lacks %s.", name)
