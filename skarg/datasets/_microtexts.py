"""The Argumentative Microtexts."""

from dataclasses import replace
from typing import TYPE_CHECKING

from skarg._utils.parameters import check
from skarg.datasets._bunch import check_complete, check_options, graph_bunch, relabel
from skarg.datasets._catalog import CORPORA
from skarg.datasets._locate import locate
from skarg.io import StrPath, read_arggraph
from skarg.structures import Document

if TYPE_CHECKING:
    from sklearn.utils import Bunch

_SCHEME = {
    "claim": "claim",
    "premise": "premise",
    "sup": "supports",
    "exa": "supports",
    "reb": "attacks",
    "und": "attacks",
}


def load_microtexts(
    subset: str = "all",
    path: StrPath | None = None,
    *,
    language: str = "en",
    task: str = "components",
    labels: str = "paper",
) -> "Bunch":
    """Load the Argumentative Microtexts: 112 short texts, each one argument graph.

    This is part 1 of the corpus (Peldszus and Stede, 2015), under CC BY-NC-SA 4.0. An undercut,
    which denies an inference, counts in the link matrix as an attack on that inference's premise.

    Parameters
    ----------
    subset : {"all"}, default="all"
        There is no official split.
    path : str or path-like, optional
        A folder or zip archive. By default the corpus is in ``$SKARG_DATA``, or is downloaded once.
    language : {"en", "de"}, default="en"
        The English translations or the German originals.
    task : {"components", "links"}, default="components"
        What a sample is: a component's text with its label, or a document with its link matrix.
    labels : {"paper", "original"}, default="paper"
        "paper" calls the central claim a claim and the other units premises, and the links
        supports or attacks. "original" gives the units pro and opp, and the links sup, exa, reb,
        und and add.

    Returns
    -------
    sklearn.utils.Bunch
        The fields that :func:`load_sample` describes. ``groups`` holds the documents' ids.
    """
    if subset in ("en", "de"):
        raise ValueError(f"{subset!r} is no subset. Pass language={subset!r}.")
    check_options(subset, ["all"], task, labels)
    check("language", language, ("en", "de"))
    corpus = CORPORA["microtexts"]
    _, folder = locate(corpus, path, f"{language}/micro_*.xml")
    documents = []
    for document in read_arggraph(folder):
        topic = document.attributes.get("topic_id", "").replace("_", " ")
        document = replace(document, attributes=document.attributes | {"topic": topic})
        documents.append(_by_function(document) if labels == "paper" else document)
    check_complete(len(documents), 112, "texts", folder)
    return graph_bunch(documents, task, corpus.describe())


def _by_function(document: Document) -> Document:
    sources = {link.source for link in document.links}
    components = [
        replace(unit, label="premise" if index in sources else "claim")
        for index, unit in enumerate(document.components)
    ]
    links = []
    for link in document.links:
        # A joint premise does whatever the link that it joins does.
        joined = link
        while joined.label == "add" and joined.target_link is not None:
            joined = document.links[joined.target_link]
        links.append(replace(link, label=joined.label))
    return relabel(replace(document, components=components, links=links), _SCHEME)
