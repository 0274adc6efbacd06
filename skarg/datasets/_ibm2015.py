"""IBM's Claims and Evidence of 2015, as labelled sentences."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from skarg._text import COLUMNS, context_rows, split_sentences
from skarg._utils.parameters import check
from skarg._utils.warning import warn
from skarg.datasets._bunch import bunch_of, check_complete
from skarg.datasets._catalog import CORPORA
from skarg.datasets._locate import advice, find, locate
from skarg.datasets._rows import read_rows
from skarg.io import StrPath, read_text
from skarg.structures import Component, Document, Link

if TYPE_CHECKING:
    from sklearn.utils import Bunch

_SPLITS = {"train and test": "train_test", "held-out": "held_out"}
# A word, but not a citation marker, which evidence often cuts off as "[REF".
_WORD = re.compile(r"\b(?!REF\b)\w")


@dataclass
class _Topic:
    """A motion and its annotation. All wordings have their whitespace collapsed."""

    id: str
    split: str
    articles: list[tuple[str, str]] = field(default_factory=list)
    # From either wording of a claim to the one in the articles.
    claims: dict[str, str] = field(default_factory=dict)
    # From a piece of evidence to its claims and types.
    evidence: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))


def load_ibm2015(
    subset: str = "all", path: StrPath | None = None, *, labels: str = "claim"
) -> "Bunch":
    """Load IBM 2015: the sentences of Wikipedia articles, labelled for a debate topic.

    The release (Rinott et al., 2015) has neither offsets nor sentence boundaries. skarg finds both
    itself, so scores compare only roughly with published ones. A sentence counts as a claim, or as
    evidence, if any of its words lies in one.

    Parameters
    ----------
    subset : {"all", "train_test", "held_out"}, default="all"
        The 39 topics for cross-validation, or the 19 that are held out for tuning.
    path : str or path-like, optional
        A folder or zip archive. By default the corpus is in ``$SKARG_DATA``, or is downloaded once.
    labels : {"claim", "evidence"}, default="claim"
        Gives the labels claim and non-claim, or evidence and non-evidence.

    Returns
    -------
    sklearn.utils.Bunch
        The fields that :func:`load_sample` describes, with a sample for each sentence. ``groups``
        holds the topics. ``documents`` holds the articles, once for each of their topics, with the
        exact spans of claims and evidence, the evidence's ``types``, and the links within an
        article.
    """
    check("subset", subset, ["all", *_SPLITS.values()])
    check("labels", labels, ("claim", "evidence"))
    corpus = CORPORA["ibm2015"]
    place, folder = locate(corpus, path, "motions.txt")
    articles = find(place, "clean_*.txt")
    if articles is None:
        raise FileNotFoundError(f"{place} has the tables but no articles. {advice(corpus)}")
    topics = _read_topics(folder)
    check_complete(sum(len(t.articles) for t in topics.values()), 547, "articles", folder)
    documents = [
        document
        for name, topic in topics.items()
        if subset in ("all", topic.split)
        for document in _annotated_articles(name, topic, articles)
    ]
    rows = [row for document in documents for row in _sentence_rows(document, labels)]
    columns = ["text", "label", "document", "topic", "title", "split", *COLUMNS]
    return bunch_of(rows, columns, "topic", documents, corpus.describe())


def _read_topics(folder: Path) -> dict[str, _Topic]:
    topics = {}
    motions = folder / "motions.txt"
    for line, (id, name, split) in read_rows(motions, ["Topic id", "Topic", "Data-set"]):
        check(f"{motions}, line {line}: the data set", split, list(_SPLITS))
        topics[name] = _Topic(id, _SPLITS[split])

    def rows(file: str, columns: list[str] | int) -> Iterator[tuple[_Topic, list[str]]]:
        for line, (name, *fields) in read_rows(folder / file, columns):
            if name not in topics:
                raise ValueError(f"{folder / file}, line {line}: {name!r} is not in motions.txt.")
            yield topics[name], [" ".join(text.split()) for text in fields]

    for topic, (title, id) in rows("articles.txt", ["Topic", "Title", "article Id"]):
        topic.articles.append((id, title))
    # Despite the names, the "corrected" wording is the one in the articles.
    claim_columns = ["Topic", "Claim original text", "Claim corrected version"]
    for topic, (edited, verbatim) in rows("claims.txt", claim_columns):
        topic.claims.setdefault(edited, verbatim)
        topic.claims[verbatim] = verbatim
    for topic, (claim, evidence, types) in rows("evidence.txt", 4):
        topic.evidence[evidence].append((claim, types))
    return topics


def _annotated_articles(name: str, topic: _Topic, folder: Path) -> list[Document]:
    wanted = [("claim", words) for words in dict.fromkeys(topic.claims.values())]
    wanted += [("evidence", words) for words in topic.evidence]
    documents = []
    located: set[tuple[str, str]] = set()
    for id, title in topic.articles:
        text = read_text(folder / f"clean_{id}.txt", "utf-8")
        components: list[Component] = []
        indices = defaultdict(list)
        for label, words, start, end in _occurrences(text, wanted):
            types = " ".join(t for _, t in topic.evidence[words]) if label == "evidence" else ""
            about = {"types": sorted(set(re.findall(r"\w+", types)))} if types else {}
            indices[label, words].append(len(components))
            components.append(Component(start, end, label, attributes=about))
        pairs = {
            (source, target)
            for words, claims in topic.evidence.items()
            for source in indices.get(("evidence", words), [])
            for claim, _ in claims
            for target in indices.get(("claim", topic.claims.get(claim, claim)), [])
        }
        links = [Link(source, target, "supports") for source, target in sorted(pairs)]
        shared = {"topic": name, "title": title, "split": topic.split}
        documents.append(
            Document(text, components, links, id=f"{topic.id}-{id}", attributes=shared)
        )
        located.update(indices)
    lost = [words for label, words in wanted if (label, words) not in located]
    if lost:
        warn(
            f"{len(lost)} claim(s) or piece(s) of evidence for {name!r} are in none of its "
            f"articles in {folder}, such as {lost[0][:80]!r}."
        )
    return documents


def _occurrences(text: str, wanted: list[tuple[str, str]]) -> Iterator[tuple[str, str, int, int]]:
    """Yield every place in ``text`` that has some wanted words, however they are spaced."""
    flat = re.sub(r"\s+", " ", text)
    # From each of these places in the flat text on, offsets lag by the matching shift.
    places = [0]
    shifts = [0]
    for gap in re.finditer(r"\s\s+", text):
        shifts.append(shifts[-1] + len(gap[0]) - 1)
        places.append(gap.end() - shifts[-1])
    for label, words in wanted:
        start = flat.find(words) if words else -1
        while start >= 0:
            end = start + len(words)
            first, last = (shifts[bisect_right(places, at) - 1] for at in (start, end - 1))
            yield label, words, start + first, end + last
            start = flat.find(words, end)


def _sentence_rows(document: Document, labels: str) -> Iterator[dict[str, object]]:
    text = document.text
    spans = [span for span in split_sentences(text) if _WORD.search(text, *span)]
    marked = [(unit.start, unit.end) for unit in document.components if unit.label == labels]
    for (start, end), context in zip(spans, context_rows(text, spans, spans), strict=True):
        found = any(
            a < end and start < b and _WORD.search(text, max(a, start), min(b, end))
            for a, b in marked
        )
        label = labels if found else f"non-{labels}"
        row = {"text": text[start:end], "label": label, "document": document.id}
        yield row | document.attributes | context
