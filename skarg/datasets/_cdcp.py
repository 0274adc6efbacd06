"""The Cornell eRulemaking Corpus."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from skarg._text import trim
from skarg._utils.parameters import BOOLEAN, check
from skarg.datasets._bunch import check_complete, check_options, graph_bunch
from skarg.datasets._catalog import CORPORA
from skarg.datasets._locate import locate
from skarg.io import Json, StrPath, is_litter, json_value, read_text
from skarg.structures import Component, Document, Link

if TYPE_CHECKING:
    from sklearn.utils import Bunch

_SIZES = {"train": 581, "test": 150}
_SUFFIX = ".ann.json"


def load_cdcp(
    subset: str = "all",
    path: StrPath | None = None,
    *,
    transitive: bool = False,
    task: str = "components",
    labels: str = "paper",
) -> "Bunch":
    """Load CDCP: public comments on debt collection rules, with propositions and links.

    The Cornell eRulemaking Corpus (Niculae et al., 2017) has 731 comments, under the Open Database
    License. A link from a range of propositions becomes one link from each of them.

    Parameters
    ----------
    subset : {"all", "train", "test"}, default="all"
        The part of the official split to load.
    path : str or path-like, optional
        A folder or zip archive. By default the corpus is in ``$SKARG_DATA``, or is downloaded once.
    transitive : bool, default=False
        Whether to add a link from a to c wherever a chain of links leads there, as published work
        does. It has the label of the chain's first link, and the attribute ``inferred``.
    task : {"components", "links"}, default="components"
        What a sample is: a component's text with its label, or a document with its link matrix.
    labels : {"paper", "original"}, default="paper"
        Both give fact, policy, reference, testimony and value, and the links reason and evidence.

    Returns
    -------
    sklearn.utils.Bunch
        The fields that :func:`load_sample` describes. ``groups`` holds the documents' ids.
    """
    check_options(subset, ["all", *_SIZES], task, labels)
    check("transitive", transitive, BOOLEAN)
    corpus = CORPORA["cdcp"]
    documents = []
    for split in _SIZES if subset == "all" else [subset]:
        _, folder = locate(corpus, path, f"{split}/*{_SUFFIX}")
        files = sorted(file for file in folder.glob(f"*{_SUFFIX}") if not is_litter(file.name))
        check_complete(len(files), _SIZES[split], "comments", folder)
        documents += [_read_comment(file, split, transitive) for file in files]
    return graph_bunch(documents, task, corpus.describe())


def _read_comment(file: Path, split: str, transitive: bool) -> Document:
    name = file.name.removesuffix(_SUFFIX)
    text = read_text(file.with_name(f"{name}.txt"))
    content = read_text(file)
    try:
        record = json_value(content, file.name)
        if not isinstance(record, dict):
            raise ValueError("it must hold one JSON object.")
        components = _components(record, text)
        links = _links(record, len(components))
        links += _inferred(links) if transitive else []
        return Document(text, components, links, id=name, attributes={"split": split})
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"it lacks the key {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{file} is not a CDCP annotation: {cause}") from error


def _components(record: Json, text: str) -> list[Component]:
    offsets = record["prop_offsets"]
    labels = record["prop_labels"]
    urls = record.get("url") or {}
    if len(offsets) != len(labels):
        raise ValueError(f"it has {len(offsets)} spans but {len(labels)} labels.")
    components = []
    for index, ((start, end), label) in enumerate(zip(offsets, labels, strict=True)):
        if not 0 <= start <= end <= len(text):
            raise ValueError(f"the span {start}-{end} lies outside the {len(text)} characters.")
        # Most spans include the space that precedes them.
        span = trim(text, start, end)
        about = {"url": urls[str(index)]} if str(index) in urls else {}
        components.append(Component(*span, label, attributes=about))
    return components


def _links(record: Json, size: int) -> list[Link]:
    found = []
    for label in ("reason", "evidence"):
        for (first, last), target in record[f"{label}s"] or []:
            if not 0 <= first <= last < size:
                raise ValueError(f"a link starts at {first}-{last}, among {size} propositions.")
            found += [(source, target, label) for source in range(first, last + 1)]
    return [Link(*link) for link in dict.fromkeys(found)]


def _inferred(links: list[Link]) -> list[Link]:
    outgoing = defaultdict(list)
    for link in links:
        outgoing[link.source].append(link)
    inferred = []
    for source, direct in outgoing.items():
        reached = {source, *(link.target for link in direct)}
        queue = list(direct)
        for link in queue:
            for step in outgoing.get(link.target, []):
                if step.target not in reached:
                    reached.add(step.target)
                    queue.append(
                        Link(source, step.target, link.label, attributes={"inferred": True})
                    )
        inferred += queue[len(direct) :]
    return inferred
