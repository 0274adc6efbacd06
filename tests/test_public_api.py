"""Holds the package to ``public_api.json``. Run this file to add new names there."""

import inspect
import json
import re
from importlib import import_module
from pathlib import Path

import pytest
import typer

import skarg
from skarg.cli._app import app

PROMISES = Path(__file__).with_name("public_api.json")
# What earlier releases promised. Unlike the file above, these are never written again.
RELEASED = sorted(PROMISES.parent.glob("public_api-*.json"))
PACKAGES = [n for n in dir(skarg) if n[0] != "_" and inspect.ismodule(getattr(skarg, n))]

# An estimator saved alone is put behind a transformer made with these defaults, and a named model
# is part of what it was fitted on. Every other default may get better.
FIXED_DEFAULTS = {
    "skarg.ArgumentGraphTransformer": ("encoder", "edges", "n_neighbors"),
    "skarg.ConstituencyParser": ("model", "mode"),
    "skarg.TreeGraphTransformer": ("parser", "encoder", "context"),
}
# What callers use although skarg's classes inherit it, or although its name looks private.
PROTOCOLS = ["fit_predict", "fit_transform", "score", "__getitem__", "__iter__", "__len__"]


def parameters(function):
    """List parameters as in a signature, but with a star before each that is keyword-only."""
    return [
        "*" * (p.kind is p.KEYWORD_ONLY) + str(p.replace(annotation=p.empty))
        for p in inspect.signature(function).parameters.values()
        if p.name != "self"
    ]


def attributes(kind):
    section = re.search(r"(?s)Attributes\n-+\n(.*?)(\n\n|$)", inspect.getdoc(kind))
    lines = re.findall(r"(?m)^(\w[\w, ]*?)(?: :|$)", section[1] if section else "")
    return [f"*.{name}" for line in lines for name in line.split(", ")]


def choices(thing):
    """List the values that the docstring names for each parameter, as in ``kernel : {"stk"}``."""
    lines = re.findall(r"(?m)^(\w+) : (.*?)(?:, default=.*)?$", inspect.getdoc(thing) or "")
    named = ((name, re.findall(r'"[\w.-]+"|\bNone\b', kinds)) for name, kinds in lines)
    return [f"*{name}:{value}" for name, values in named for value in values]


def members(name, kind):
    yield f"{name} attributes", attributes(kind)
    if protocols := [f"*.{each}" for each in PROTOCOLS if hasattr(kind, each)]:
        yield f"{name} protocols", protocols
    for base in reversed(kind.__mro__):
        for member in vars(base) if base.__module__.startswith("skarg.") else ():
            if not member.startswith("_") and not re.fullmatch(r"set_\w+_request", member):
                value = getattr(kind, member)
                yield f"{name}.{member}", parameters(value) if callable(value) else []


def interface():
    found = {}
    for module in [skarg, *(import_module(f"skarg.{name}") for name in PACKAGES)]:
        for short in module.__all__:
            name, value = f"{module.__name__}.{short}", getattr(module, short)
            is_alias = module is not skarg and short in skarg.__all__
            # The constructor of Graphs is private.
            found[name] = [] if is_alias or value is skarg.Graphs else parameters(value)
            if not is_alias and (listed := choices(value)):
                found[f"{name} choices"] = listed
            if inspect.isclass(value) and not is_alias:
                found |= members(name, value)
    for name, command in typer.main.get_command(app).commands.items():
        found[f"skarg {name}"] = [
            "*" * flag.startswith("-") + flag + (f"={p.default!r}" if not p.required else "")
            for p in command.params
            for flag in p.opts
        ]
        found[f"skarg {name} choices"] = [
            f"*{p.opts[0]}:switch" for p in command.params if getattr(p, "is_flag", False)
        ]
    return found


def by_name(listed):
    """Return each entry's place (None if it has a star) and default ("" if it has none)."""
    entries = (each.partition("=") for each in listed)
    return {
        name.lstrip("*"): (None if name[0] == "*" else place, default)
        for place, (name, _, default) in enumerate(entries)
    }


def sort_of(default):
    """Tell switches from numbers; None and words such as "auto" may stand in for either."""
    return "switch" if default in ("True", "False") else "number" * default[:1].isdigit()


def broken(promised, now, fixed=()):
    """Name what would stop a call that fitted ``promised`` from meaning the same ``now``."""
    before, after = by_name(promised), by_name(now)

    def is_kept(name, place, default):
        new_place, new_default = after[name]
        sorts = {sort_of(default), sort_of(new_default)} - {""}
        optional = new_default == default if name in fixed else new_default or not default
        return place in (None, new_place) and optional and len(sorts) < 2

    lost = [name for name in before if name not in after or not is_kept(name, *before[name])]
    required = [each.lstrip("*") for each in now if re.fullmatch(r"\*?[\w-]+", each)]
    return lost + [name for name in required if name not in before]


def broken_promises(file):
    now, promised = interface(), json.loads(file.read_text("utf-8"))
    lost = {
        name: broken(listed, now[name], FIXED_DEFAULTS.get(name, ())) if name in now else ["all"]
        for name, listed in promised.items()
    }
    return {name: parts for name, parts in lost.items() if parts}


@pytest.mark.parametrize("file", [*RELEASED, PROMISES], ids=lambda file: file.stem)
def test_every_promise_is_kept(file):
    assert broken_promises(file) == {}


@pytest.mark.parametrize("file", [*RELEASED, PROMISES], ids=lambda file: file.stem)
def test_a_removal_would_be_noticed(file, monkeypatch):
    monkeypatch.setattr(skarg.io, "__all__", [n for n in skarg.io.__all__ if n != "read_brat"])
    monkeypatch.delattr(skarg.TreeKernelSVC, "decision_function")
    monkeypatch.delattr(skarg.Graphs, "__len__")
    monkeypatch.setattr(skarg.ArgumentMiner, "explain", lambda self: None)
    commands = [each for each in app.registered_commands if each.name != "tune"]
    monkeypatch.setattr(app, "registered_commands", commands)
    lost = broken_promises(file)
    assert lost["skarg.io.read_brat"] == lost["skarg.TreeKernelSVC.decision_function"] == ["all"]
    assert lost["skarg tune"] == ["all"]
    assert lost["skarg.Graphs protocols"] == [".__len__"]
    assert lost["skarg.ArgumentMiner.explain"] == ["documents"]


def test_nothing_is_public_by_accident():
    promised = json.loads(PROMISES.read_text("utf-8"))
    unlisted = [
        (name, by_name(listed).keys() - by_name(promised.get(name, [])).keys())
        for name, listed in interface().items()
    ]
    unlisted = [(name, parts) for name, parts in unlisted if parts or name not in promised]
    assert unlisted == [], "Make these private, or run tests/test_public_api.py to promise them."


def test_all_other_modules_are_private():
    root = Path(skarg.__file__).parent
    modules = [file for file in root.rglob("*.py") if file.parent.name != "_utils"]
    assert [file for file in modules if not file.name.startswith("_")] == []
    folders = {file.parent.name for file in root.glob("[!_]*/__init__.py")}
    assert folders - set(PACKAGES) == {"cli", "training"}


@pytest.mark.parametrize(
    ("now", "lost"),
    [
        (["X", "y=None", "z=1", "*C=1", "*new=0"], []),
        (["X", "y=None", "C=1"], []),
        (["X=None", "y='auto'", "*C=2.5"], []),
        (["X", "z=1", "y=None", "*C=1"], ["y"]),
        (["X", "*y=None", "*C=1"], ["y"]),
        (["X", "y=None"], ["C"]),
        (["X", "y=None", "*C"], ["C"]),
        (["X", "y=None", "*C=True"], ["C"]),
        (["X", "y=None", "*C=1", "*new"], ["new"]),
    ],
)
def test_what_counts_as_a_break(now, lost):
    assert broken(["X", "y=None", "*C=1"], now) == lost


def test_a_lost_choice_and_a_changed_fixed_default_are_breaks():
    kernels = choices(skarg.TreeKernelSVC)
    assert broken(kernels[1:], kernels) == []
    assert broken(kernels, kernels[1:]) == ['kernel:"stk"']
    assert broken(["encoder='a'"], ["encoder='b'"], fixed=["encoder"]) == ["encoder"]


if __name__ == "__main__":
    for file in PROMISES.parent.glob("public_api*.json"):
        test_every_promise_is_kept(file)
    lines = [f" {json.dumps(name)}: {json.dumps(listed)}" for name, listed in interface().items()]
    PROMISES.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
