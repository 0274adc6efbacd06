"""What a link predictor learns from: links, and perhaps their types, labels and attributes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from skarg._text import clean
from skarg._utils.holdout import group_codes, split_groups
from skarg._utils.targets import given_weights
from skarg._utils.warning import warn
from skarg.linking._windows import Reading, excerpt, windows
from skarg.metrics import LinkEntry
from skarg.structures import (
    Document,
    Graphs,
    annotated_rows,
    as_link_matrices,
    check_no_blank_labels,
    describe_document,
    link_entries,
)

# The label of an argument that teaches links only, such as a span that a segmenter made up.
UNLABELLED = "\0"
# An attribute with more values is a name, a time or a note rather than a category.
_MAX_VALUES = 12
_MIN_USES = 3
# In a Target's links, a pair that is no candidate.
UNSCORED = -2
AttributeValue = str | bool


class Scheme(NamedTuple):
    """What annotations can say. An attribute's code 0 is its absence, and its values follow."""

    labels: list[str]
    types: list[str]
    attributes: dict[str, list[AttributeValue]]


class Target(NamedTuple):
    """One window's codes. In ``links``, no link is -1 or ``UNSCORED``; without types, a link is 0.

    ``nodes`` has a column for the label and for each attribute, in which -1 is unknown.
    """

    links: NDArray[np.int16]
    nodes: NDArray[np.int64]


class TrainingSet(NamedTuple):
    """A row for each window. ``counts`` are its links and non-links, unless it has no weight."""

    documents: list[Graphs]
    targets: list[Target]
    weights: NDArray[np.float64]
    counts: NDArray[np.int64]
    groups: NDArray[np.intp]
    scheme: Scheme


def read_training_set(
    graphs: Graphs,
    y: object,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None,
    *,
    reading: Reading,
    with_labels: bool,
    known: Scheme | None,
    inputs: Collection[str],
) -> TrainingSet:
    """Check the arguments of ``fit``, and cut the documents that a person annotated.

    The attributes that are ``inputs`` are not learned.
    """
    kept, entries = annotated_targets(y, graphs)
    weights = given_weights(sample_weight, len(graphs))[kept]
    codes = group_codes(groups, len(graphs))[kept]
    if len(kept) < len(graphs):
        graphs = graphs[kept]
    matrices, nodes, scheme = _read_targets(entries, graphs, with_labels, known, inputs)
    rows = []
    documents = []
    targets = []
    n_lost = 0
    for row, links in enumerate(matrices):
        document = graphs[[row]]
        learned = set()
        for read, _ in windows(len(document.labels), reading.size):
            window = excerpt(document, read)
            codes_of_pairs = links[read, read].toarray() - 1
            codes_of_pairs[~reading.candidates(window)] = UNSCORED
            learned |= set(map(tuple, np.argwhere(codes_of_pairs >= 0) + read.start))
            rows.append(row)
            documents.append(window)
            targets.append(Target(codes_of_pairs, nodes[row][read]))
        n_lost += links.count_nonzero() - len(learned)
    if n_lost:
        warn(
            f"{n_lost} links are not learned, since their targets are not among the candidates of "
            "their sources. To learn them, raise window, or set it to None."
        )
    counts = _count_pairs(targets, weights[rows])
    codes = split_groups(graphs, codes)[rows]
    return TrainingSet(documents, targets, weights[rows], counts, codes, scheme)


def _count_pairs(targets: list[Target], weights: NDArray[np.float64]) -> NDArray[np.int64]:
    n_links = [(each.links >= 0).sum() for each in targets]
    n_others = [(each.links == -1).sum() for each in targets]
    counts = np.column_stack([n_links, n_others]).astype(np.int64)
    counts[weights == 0] = 0
    totals = counts.sum(axis=0)
    if not totals.all():
        raise ValueError(
            "y has only one class: among the pairs of documents with a weight above zero are "
            f"{totals[0]} links and {totals[1]} non-links. Add documents so that there are both."
        )
    return counts


def annotated_targets(y: object, graphs: Graphs) -> tuple[list[int], list[LinkEntry]]:
    """Return the rows that a person has annotated, and their entries of ``y``."""
    if y is None:
        raise ValueError(
            "A link predictor requires y to be passed, but the target y is None. "
            "Pass a link matrix or an annotated Document for each document."
        )
    entries = link_entries(y, "y", len(graphs))
    rows = annotated_rows(entries, "y")
    check_arguments(entries, graphs, rows, "y")
    return rows, [entries[row] for row in rows]


def _read_targets(
    y: list[LinkEntry],
    graphs: Graphs,
    with_labels: bool,
    known: Scheme | None,
    inputs: Collection[str],
) -> tuple[list[csr_array], list[NDArray[np.int64]], Scheme]:
    """Check ``y`` against the documents' sizes and code it, by a ``known`` scheme if it fits."""
    sizes = graphs.n_nodes.tolist()
    documents = [entry for entry in y if isinstance(entry, Document)]
    if 0 < len(documents) < len(y):
        row = [isinstance(entry, Document) for entry in y].index(False)
        raise ValueError(
            f"y mixes Documents with matrices: document {row} is a matrix. "
            "Pass one kind; Document.link_matrix() converts."
        )
    scheme = Scheme([], [], {})
    nodes = [np.full((size, 1), -1) for size in sizes]
    if not documents:
        links = [csr_array(matrix, dtype=np.int16) for matrix in as_link_matrices(y, sizes)]
        return links, nodes, scheme
    if with_labels:
        check_no_blank_labels(
            documents, " To learn only which arguments are linked, pass label_weight=0."
        )
        scheme = learn_scheme(documents, known, inputs)
        nodes = node_codes(documents, scheme)
    links = [_link_codes(row, document, scheme.types) for row, document in enumerate(documents)]
    return links, nodes, scheme


def _link_codes(row: int, document: Document, types: list[str]) -> csr_array:
    """Return one more than each link's code. Of several between two arguments, the last counts."""
    codes = {}
    for link in document.links:
        if link.source == link.target:
            raise ValueError(
                f"In y, {describe_document(row, document)} has a self-link: "
                f"argument {link.source} is linked to itself."
            )
        codes[link.source, link.target] = 1 + types.index(link.label) if types else 1
    ends = np.array(list(codes), dtype=np.intp).reshape(-1, 2)
    n = len(document.components)
    return csr_array((list(codes.values()), tuple(ends.T)), shape=(n, n), dtype=np.int16)


def learn_scheme(
    documents: Sequence[Document], known: Scheme | None = None, inputs: Collection[str] = ()
) -> Scheme:
    """Return the documents' classes. Where they use only ``known`` ones, all of those stay."""
    parts = [part for each in documents for part in each.components if part.label != UNLABELLED]
    uses: defaultdict[str, Counter[AttributeValue | None]] = defaultdict(Counter)
    for part in parts:
        for name, value in part.attributes.items():
            if name not in inputs:
                uses[name][value if isinstance(value, str | bool) else None] += 1
    attributes = {
        name: _values(counts)
        for name, counts in sorted(uses.items())
        if None not in counts and len(counts) <= min(_MAX_VALUES, counts.total() / _MIN_USES)
    }
    labels = sorted({part.label for part in parts})
    types = sorted({link.label for document in documents for link in document.links})
    if known is None:
        return Scheme(labels, types, attributes)
    types = known.types if set(types) <= set(known.types) else types
    if not set(labels) <= set(known.labels):
        return Scheme(labels, types, attributes)
    # Known attributes and values keep their places, and so their weights.
    grown = {
        name: [*values, *_values(uses[name].keys() - set(values))]
        for name, values in known.attributes.items()
    }
    new = {name: values for name, values in attributes.items() if name not in grown}
    return Scheme(known.labels, types, grown | new)


def _values(used: Iterable[AttributeValue | None]) -> list[AttributeValue]:
    return sorted((value for value in used if value is not None), key=str)


def node_codes(documents: Sequence[Document], scheme: Scheme) -> list[NDArray[np.int64]]:
    """Return ``Target.nodes`` for each document."""
    tables = []
    for document in documents:
        table = np.full((len(document.components), 1 + len(scheme.attributes)), -1)
        for row, part in zip(table, document.components, strict=True):
            if part.label != UNLABELLED:
                row[0] = scheme.labels.index(part.label)
                for column, (name, values) in enumerate(scheme.attributes.items(), start=1):
                    value = part.attributes.get(name)
                    row[column] = 1 + values.index(value) if value in values else 0
        tables.append(table)
    for column in range(1, 1 + len(scheme.attributes)):
        codes = [table[:, column] for table in tables]
        # If documents give it to all their arguments or to none, the latter were not annotated.
        if not any((each > 0).any() and (each == 0).any() for each in codes):
            for each in codes:
                each[each == 0] = -1
    return tables


def check_arguments(
    entries: Sequence[object], graphs: Graphs, rows: Iterable[int], name: str
) -> None:
    """Refuse Documents whose links are about other arguments than those of their graphs."""
    texts = np.split(graphs.vocabulary[graphs.labels], graphs.node_offsets[1:-1])
    differing = []
    for row in rows:
        document = entries[row]
        if not isinstance(document, Document):
            continue
        if len(document.components) != len(texts[row]):
            raise ValueError(_other_arguments(row, document, name))
        spans = graphs.spans[slice(*graphs.node_offsets[row : row + 2])].tolist()
        annotated = [[part.start, part.end] for part in document.components]
        if graphs.texts[row] == document.text and spans == annotated:
            continue
        arguments = tuple(_letters(part.text) for part in document.components)
        if arguments != tuple(map(_letters, texts[row])):
            differing.append((row, document, arguments))
    if not differing:
        return
    given = {tuple(map(_letters, own)) for own in texts}
    for row, document, arguments in differing:
        if arguments in given or graphs.texts[row] == document.text:
            raise ValueError(_other_arguments(row, document, name))
    # X may hold the same arguments in other words, such as a translation.
    row, document, _ = differing[0]
    warn(_other_arguments(row, document, name))


def _other_arguments(row: int, document: Document, name: str) -> str:
    return (
        f"In {name}, {describe_document(row, document)} has other arguments than in X. "
        f"Check that X and {name} are in the same order, and have the same components."
    )


def _letters(text: str) -> str:
    """Return what an argument has in common with its cleaned form in the graphs."""
    return "".join(filter(str.isalnum, clean(text)))
