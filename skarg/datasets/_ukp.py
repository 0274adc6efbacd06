"""The UKP Sentential Argument Mining Corpus."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from skarg._utils.parameters import check
from skarg.datasets._bunch import bunch_of, check_complete
from skarg.datasets._catalog import CORPORA
from skarg.datasets._locate import locate
from skarg.datasets._rows import read_rows
from skarg.io import StrPath, is_litter
from skarg.structures import Component, Document

if TYPE_CHECKING:
    from sklearn.utils import Bunch

_SCHEME = {
    "Argument_for": "argument",
    "Argument_against": "argument",
    "NoArgument": "non-argument",
}
_SPLITS = {"train": "train", "val": "dev", "test": "test"}
_COLUMNS = ["text", "label", "document", "topic", "split", "url"]


def load_ukp(subset: str = "all", path: StrPath | None = None, *, labels: str = "paper") -> "Bunch":
    """Load UKP Sentential: web sentences on eight topics, each an argument or not.

    The text of this corpus (Stab et al., 2018) may not be passed on, so it is never downloaded. The
    public release has ``-`` in place of each sentence, and is refused until the text is filled in.

    Parameters
    ----------
    subset : {"all", "train", "dev", "test"}, default="all"
        The official split, which cuts across every topic. "val", its own name, means "dev".
    path : str or path-like, optional
        A folder or zip archive. By default the corpus is in ``$SKARG_DATA``.
    labels : {"paper", "original"}, default="paper"
        "paper" gives argument and non-argument. "original" gives Argument_for, Argument_against
        and NoArgument.

    Returns
    -------
    sklearn.utils.Bunch
        The fields that :func:`load_sample` describes, with a sample and a document for each
        sentence. ``groups`` holds the topics. In place of the context columns, ``frame`` has
        ``topic``, ``split`` and ``url``.
    """
    subset = "dev" if subset == "val" else subset
    check("subset", subset, ["all", *_SPLITS.values()])
    check("labels", labels, ("paper", "original"))
    corpus = CORPORA["ukp_sentential"]
    _, folder = locate(corpus, path, "abortion.tsv")
    files = sorted(file for file in folder.glob("*.tsv") if not is_litter(file.name))
    found = [row for file in files for row in _read_topic(file)]
    check_complete(len(found), 25_487, "sentences", folder)
    rows = []
    documents = []
    for text, original, name, topic, split, url in found:
        if subset in ("all", split):
            label = _SCHEME[original] if labels == "paper" else original
            rows.append((text, label, name, topic, split, url))
            units = [] if original == "NoArgument" else [Component(0, len(text), label)]
            about = {"topic": topic, "split": split, "url": url}
            documents.append(Document(text, units, id=name, attributes=about))
    return bunch_of(rows, _COLUMNS, "topic", documents, corpus.describe())


def _read_topic(file: Path) -> Iterator[tuple[str, ...]]:
    rows = read_rows(file, ["sentence", "annotation", "topic", "set", "retrievedUrl"])
    for line, (text, label, topic, split, url) in rows:
        place = f"{file}, line {line}"
        if text == "-":
            raise ValueError(
                f"{place} has '-' for a sentence: this is the release without its text. Fill it "
                "in with the release's completion pipeline, or ask the authors for the full files."
            )
        check(f"{place}: the annotation", label, list(_SCHEME))
        check(f"{place}: the set", split, list(_SPLITS))
        yield text, label, f"{file.stem}-{line - 1}", topic, _SPLITS[split], url
