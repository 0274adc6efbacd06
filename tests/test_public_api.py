"""The public interface changes only on purpose, and a break comes with its upgrade step.

Run this file to record today's interface in ``public_api.json``.
"""

import inspect
import json
import re
from importlib import import_module
from pathlib import Path

import pytest
import typer

import skarg
from skarg.cli._app import app

TODAY = Path(__file__).with_name("public_api.json")
# What the manual and the API pages of the last release show. Each release replaces it.
RELEASED = TODAY.with_name("released_api.json")
CHANGELOG = TODAY.parents[1] / "CHANGELOG.md"
PACKAGES = [n for n in dir(skarg) if n[0] != "_" and inspect.ismodule(getattr(skarg, n))]

# An estimator saved alone is put behind a transformer made with these defaults, and a named model
# is part of what it was fitted on. Every other default may get better.
FIXED_DEFAULTS = {
    "skarg.ArgumentGraphTransformer": ("encoder",),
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


def breaks():
    """Yield each public name of the last release with each of its parts that no longer works."""
    now = interface()
    released = json.loads(RELEASED.read_text("utf-8"))
    # What is gone as a whole is reported once, and not again for each of its members.
    members = tuple(name + joint for name in released.keys() - now.keys() for joint in ". ")
    for name, listed in released.items():
        if name.startswith(members):
            continue
        if name in now:
            lost = broken(listed, now[name], FIXED_DEFAULTS.get(name, ()))
            yield from ((name, part) for part in lost)
        elif name.endswith((" attributes", " choices", " protocols")):
            yield from ((name, part) for part in by_name(listed))
        else:
            yield name, ""


def upgrade_steps():
    """Return the words in code of each row under "Upgrading", in the newest part of the log."""
    newest = CHANGELOG.read_text("utf-8").split("\n## ")[1]
    section = newest.partition("### Upgrading")[2].partition("\n### ")[0]
    rows = [line for line in section.splitlines() if line.startswith("|")]
    return [words(" ".join(re.findall("`(.+?)`", row))) for row in rows]


def words(code):
    return set(re.findall(r"\w[\w-]*", code)) - {"skarg", "attributes", "choices", "protocols"}


def unexplained():
    steps = upgrade_steps()
    found = []
    for name, part in breaks():
        needed = words(name.rpartition(".")[2]) | words(part.partition(":")[0])
        if not any(needed <= step for step in steps):
            found.append((name, part))
    return found


def test_every_break_has_its_upgrade_step():
    assert unexplained() == [], "Keep these working, or add a row under Upgrading in CHANGELOG.md."


def test_a_removal_would_be_noticed(monkeypatch):
    monkeypatch.setattr(skarg.io, "__all__", [n for n in skarg.io.__all__ if n != "write_trees"])
    monkeypatch.delattr(skarg.TreeKernelSVC, "decision_function")
    monkeypatch.delattr(skarg.Graphs, "__len__")
    monkeypatch.setattr(skarg.ArgumentMiner, "predict", lambda self, X: None)
    commands = [each for each in app.registered_commands if each.name != "parse"]
    monkeypatch.setattr(app, "registered_commands", commands)
    assert set(unexplained()) >= {
        ("skarg.io.write_trees", ""),
        ("skarg.TreeKernelSVC.decision_function", ""),
        ("skarg parse", ""),
        ("skarg.Graphs protocols", ".__len__"),
        ("skarg.ArgumentMiner.predict", "return_fragments"),
    }


def test_the_record_is_todays_interface():
    recorded = json.loads(TODAY.read_text("utf-8"))
    assert interface() == recorded, "If this change is meant, run tests/test_public_api.py."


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
    lines = [f" {json.dumps(name)}: {json.dumps(listed)}" for name, listed in interface().items()]
    TODAY.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
