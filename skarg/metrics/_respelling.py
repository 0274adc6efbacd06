"""Matching the labels of test data with those of a model."""

from collections.abc import Iterable, Sequence

from skarg._utils.warning import warn
from skarg.structures import Document, label_key


def respelled(found: Iterable[str], known: Iterable[object], source: str) -> dict[str, str]:
    """Map the labels of test data to a model's, where they differ only in case or spaces."""
    classes = list(map(str, known))
    spelling = {label_key(label): label for label in classes}
    mapping = {
        label: label if label in classes else spelling.get(label_key(label), label)
        for label in sorted(set(map(str, found)))
    }
    unknown = [label for label, new in mapping.items() if new not in classes]
    if unknown and len(unknown) == len(mapping):
        raise ValueError(
            f"{source} has the labels {unknown!s:.200}, and the model {classes}: none is the same."
        )
    if unknown:
        warn(f"{source}: the model does not know {unknown!s:.200}, which count as its mistakes.")
    changes = [f"{old!r} as {new!r}" for old, new in mapping.items() if old != new]
    if changes:
        warn(f"{source}: read the label {', '.join(changes)}.")
    return mapping


def respelled_documents(
    gold: Sequence[Document], classes: Iterable[str], link_classes: Iterable[str], source: str
) -> list[Document]:
    """Return annotated documents with their labels spelled as a miner spells them."""
    found = {part.label for document in gold for part in document.components}
    labels = respelled(found, classes, source)
    found_types = {link.label for document in gold for link in document.links}
    types = _respelled_types(found_types, list(link_classes), source)
    return [document.relabel(components=labels, links=types) for document in gold]


def _respelled_types(found: set[str], known: list[str], source: str) -> dict[str, str]:
    if set(map(label_key, found)) & set(map(label_key, known)):
        return respelled(found, known, source)
    # The components can still be scored.
    if found and known:
        warn(
            f"{source} has the links {sorted(found)}, and the model {sorted(known)}, "
            "so no link can be right."
        )
    return {label: label for label in found}
