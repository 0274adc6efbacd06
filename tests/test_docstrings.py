"""The docstrings are the API reference, so each public name must be described in full."""

import inspect
import pkgutil
import re

import pytest
from numpydoc.docscrape import NumpyDocString
from sklearn.base import BaseEstimator

import skarg

PACKAGES = [getattr(skarg, name) for name in dir(skarg) if name[0] != "_"]
# A name that is at the top level too is listed once, under its package.
PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in filter(inspect.ismodule, PACKAGES)
    for name in package.__all__
}
SHORT_NAMES = {name.rpartition(".")[2]: name for name in PUBLIC}


def own_methods(kind):
    """Yield the public methods that skarg wrote, in private base classes too."""
    for name, member in inspect.getmembers(kind, inspect.isroutine):
        if name[0] != "_" and (getattr(member, "__module__", None) or "").startswith("skarg."):
            yield name, member


def names_in(entries):
    return [name.strip().lstrip("\\*") for entry in entries for name in entry.name.split(",")]


def is_described(entry):
    return len(" ".join(entry.desc).split()) > 1


def parameter_faults(thing, doc):
    has_private_constructor = thing is skarg.Graphs or getattr(thing, "_is_protocol", False)
    signature = () if has_private_constructor else inspect.signature(thing).parameters
    expected = [name for name in signature if name != "self" and name[0] != "_"]
    entries = doc["Parameters"] + doc["Other Parameters"]
    if not entries and inspect.isclass(thing):  # A record may list its fields as attributes.
        entries = [each for each in doc["Attributes"] if set(names_in([each])) <= set(expected)]
    listed = names_in(entries)

    if missing := [name for name in expected if name not in listed]:
        yield f"Parameters lacks {', '.join(missing)}"
    if unknown := [name for name in listed if name not in expected]:
        yield f"there is no parameter {', '.join(unknown)}"
    if not missing and not unknown and listed != expected:
        yield f"the parameters are not in the signature's order, {', '.join(expected)}"
    described = entries + [each for each in doc["Attributes"] if each not in entries]
    if bare := [entry.name for entry in described if not is_described(entry)]:
        yield f"no words describe {', '.join(bare)}"


def result_faults(thing, doc):
    if inspect.isclass(thing) or inspect.signature(thing).return_annotation in (None, "None"):
        return
    results = doc["Returns"] + doc["Yields"]
    if not results or not all(map(is_described, results)):
        yield "no words describe what it returns"


def resolves(name, owner):
    """Tell whether a name is whole, or starts with a public name or a member of ``owner``."""
    first, dot, rest = name.partition(".")
    if inspect.isclass(owner) and hasattr(owner, name):
        return True
    try:
        pkgutil.resolve_name(SHORT_NAMES.get(first, first) + dot + rest)
    except (ImportError, AttributeError, ValueError):
        return False
    return "._" not in name


def see_also_faults(thing, doc, owner):
    names = [name for group, _ in doc["See Also"] for name, _ in group]
    is_main_class = inspect.isclass(thing) and (
        issubclass(thing, BaseEstimator) or thing.__name__.endswith("Display")
    )
    if is_main_class and not names:
        yield "it has no See Also"
    if unknown := [name for name in names if not resolves(name, owner)]:
        yield f"See Also names {', '.join(unknown)}, which is not public"


def faults(thing, owner):
    if not (text := inspect.getdoc(thing)):
        return ["it has no docstring"]
    doc = NumpyDocString(text)
    return [
        *parameter_faults(thing, doc),
        *result_faults(thing, doc),
        *see_also_faults(thing, doc, owner),
    ]


@pytest.mark.parametrize("name", PUBLIC)
def test_public_name_is_described(name):
    thing = PUBLIC[name]
    methods = own_methods(thing) if inspect.isclass(thing) else ()
    parts = {name: thing} | {f"{name}.{short}": method for short, method in methods}
    found = [f"{place}: {fault}" for place, part in parts.items() for fault in faults(part, thing)]
    if found:
        pytest.fail("\n".join(found), pytrace=False)


SOUND = """Add.

Parameters
----------
a : int
    The first.
b : int
    The second.

Returns
-------
total : int
    Their sum.

See Also
--------
Graphs.concatenate, sklearn.svm.SVC
"""


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("", "", ""),
        ("b : int\n    The second.\n", "", "Parameters lacks b"),
        ("b :", "b, c :", "there is no parameter c"),
        ("a : int\n    The first.\nb :", "b : int\n    The first.\na :", "the parameters are .*"),
        ("    The first.\n", "", "no words describe a"),
        ("    Their sum.\n", "", "no words describe what it returns"),
        ("concatenate", "join", "See Also names Graphs.join, .*"),
    ],
)
def test_each_kind_of_fault_is_found(old, new, fault):
    def add(a, b): ...

    add.__doc__ = SOUND.replace(old, new)
    assert re.fullmatch(fault, "\n".join(faults(add, None)))
