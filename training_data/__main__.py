"""Print the counts and the agreement that README.md gives."""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sklearn.metrics import cohen_kappa_score

from skarg.metrics import component_f1, relation_f1
from skarg.structures import Component, Document
from training_data import load, load_twice_labelled, load_written


def print_counts(documents: Sequence[Document]) -> None:
    """Print a table with a row for each genre."""
    print("| genre | texts | unmarked | words | components | supports | attacks |")
    print("| --- |" + " --: |" * 6)
    for name in [*sorted({document.attributes["genre"] for document in documents}), "all"]:
        group = [
            document for document in documents if name in (document.attributes["genre"], "all")
        ]
        links = Counter(link.label for document in group for link in document.links)
        counts = [
            len(group),
            sum(not document.components for document in group),
            sum(len(document.text.split()) for document in group),
            sum(len(document.components) for document in group),
            links["supports"],
            links["attacks"],
        ]
        print(f"| {name} |" + "".join(f" {count:,} |" for count in counts))
    print()


def agreement(first: Sequence[Document], second: Sequence[Document]) -> dict[str, float]:
    """Compare two readings of the same texts."""
    pairs = [
        (a, b)
        for one, other in zip(first, second, strict=True)
        for a in one.components
        for b in other.components
        if _mostly_shared(a, b)
    ]
    bare = [_unlabelled(document) for document in first], [_unlabelled(d) for d in second]
    labels = [a.label for a, _ in pairs], [b.label for _, b in pairs]
    roles = [a.attributes["role"] for a, _ in pairs], [b.attributes["role"] for _, b in pairs]
    return {
        "component F1, unlabelled": component_f1(*bare),
        "component F1, labelled": component_f1(first, second),
        "link F1, unlabelled": relation_f1(*bare),
        "link F1, labelled": relation_f1(first, second),
        "kappa of labels": cohen_kappa_score(*labels),
        "kappa of roles": cohen_kappa_score(*roles),
    }


def _mostly_shared(a: Component, b: Component) -> bool:
    # More than half, so that no component has two partners.
    return 2 * (min(a.end, b.end) - max(a.start, b.start)) > max(a.end - a.start, b.end - b.start)


def _unlabelled(document: Document) -> Document:
    return replace(
        document,
        components=[replace(component, label="component") for component in document.components],
        links=[replace(link, label="link") for link in document.links],
    )


def main() -> None:
    """Rebuild every text, and report."""
    parser = argparse.ArgumentParser(prog="python -m training_data", description=__doc__)
    parser.add_argument("sources", help="the folder that holds one folder for each source")
    sources = parser.parse_args().sources
    documents = load(sources)
    print_counts(documents)
    print_counts(load_written())
    components = [component for document in documents for component in document.components]
    print("Labels:", dict(Counter(component.label for component in components)))
    print("Roles:", dict(Counter(component.attributes["role"] for component in components)))
    first, second = load_twice_labelled(sources)
    if not second:
        return
    print(f"\n| on {len(first)} texts | agreement |\n| --- | --: |")
    for name, value in agreement(first, second).items():
        print(f"| {name} | {value:.2f} |")


if __name__ == "__main__":
    main()
