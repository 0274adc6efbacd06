"""What labels mean, and noticing those that were probably meant to be one."""

import re
from collections.abc import Container, Sequence

from skarg._utils.warning import warn
from skarg.structures import Document, label_key

# The attribute that holds the label of a whole text.
LABEL = "label"
UNNAMED_LINK = "link"
_NEGATED = re.compile(r"(no|non|not)[-_ ]|unsupport")
_NODE_TYPES = {
    "CA": r"ca$|con$|und$|reb$|.*(attack|against|conflict|contradict|oppos|rebut|refut|undercut"
    r"|counter|disagree)",
    "MA": r"ma$|rephras|restat|paraphras",
    "PA": r"pa$|prefer",
    "RA": r"ra$|pro$|for$|sup$|exa$|add$|.*(support|infer|reason|evidence|example|entail)",
}


def label_attribute(labels: Sequence[object]) -> dict[str, object]:
    """Return the attributes of a text that has these labels."""
    return {LABEL: labels if labels[1:] else labels[0]} if labels else {}


def text_labels(document: Document) -> list[str]:
    """Return the labels of the whole text."""
    value = document.attributes.get(LABEL)
    labels = value if isinstance(value, list | tuple) else [value]
    return [str(label) for label in labels if label is not None]


def node_type(label: str) -> str | None:
    """Return the type of AIF node that a link label means, if that is plain from the label."""
    label = label.lower()
    if _NEGATED.match(label):
        return None
    return next((type for type, words in _NODE_TYPES.items() if re.match(words, label)), None)


def warn_of_unclear_links(
    documents: list[Document], format: str, written_as: str, types: Container[str] = _NODE_TYPES
) -> None:
    """Name the link labels that mean none of the ``types`` of node that the format has."""
    labels = {link.label for document in documents for link in document.links}
    unclear = sorted(label for label in labels if (node_type(label) or "") not in types)
    if unclear:
        warn(
            f"{format} tells support from attack, but the link labels {unclear} do not say which "
            f"they are, so they are written as {written_as}. Rename those that are attacks."
        )


def check_labels(documents: list[Document], source: object) -> list[Document]:
    """Return ``documents``, warning of labels that differ only in case, spaces or a final stop."""
    component_labels = {c.label for document in documents for c in document.components}
    link_labels = {link.label for document in documents for link in document.links}
    for labels in (component_labels, link_labels):
        first_spelling: dict[str, str] = {}
        for label in sorted(labels):
            other = first_spelling.setdefault(label_key(label), label)
            if other != label:
                warn(
                    f"{source}: the labels {other!r} and {label!r} look alike, but are kept as "
                    "two classes."
                )
    return documents
