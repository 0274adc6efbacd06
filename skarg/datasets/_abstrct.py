"""AbstRCT."""

from dataclasses import replace
from typing import TYPE_CHECKING

from skarg.datasets._bunch import check_complete, check_options, graph_bunch, relabel
from skarg.datasets._catalog import CORPORA
from skarg.datasets._locate import StrPath, locate
from skarg.io import read_brat
from skarg.structures import Document

if TYPE_CHECKING:
    from sklearn.utils import Bunch

_FOLDERS = {
    "train": ("neoplasm_train", 350),
    "dev": ("neoplasm_dev", 50),
    "neoplasm": ("neoplasm_test", 100),
    "glaucoma": ("glaucoma_test", 100),
    "mixed": ("mixed_test", 100),
}
_SCHEME = {
    "MajorClaim": "claim",
    "Claim": "claim",
    "Premise": "premise",
    "Support": "supports",
    "Attack": "attacks",
    "Partial-Attack": "attacks",
}


def load_abstrct(
    subset: str = "all",
    path: StrPath | None = None,
    *,
    task: str = "components",
    labels: str = "paper",
) -> "Bunch":
    """Load AbstRCT: abstracts of clinical trials, with claims, premises and links.

    Parameters
    ----------
    subset : {"all", "train", "dev", "neoplasm", "glaucoma", "mixed"}, default="all"
        The last three are the test sets. "mixed" repeats 31 abstracts of the other two, and
        "all" has each abstract once.
    path : str or path-like, optional
        The corpus as a folder or a zip. By default it is looked for under ``SKARG_DATA``, and
        then downloaded.
    task : {"components", "links"}, default="components"
        Whether a sample is a component's text with its label, or a document with its link matrix.
    labels : {"paper", "original"}, default="paper"
        "paper" gives claim (major claims included) and premise, and the links supports and
        attacks (partial attacks included). "original" gives the corpus's own.

    Returns
    -------
    sklearn.utils.Bunch
        With ``data``, ``target``, ``groups`` (document ids), ``frame``, ``documents`` and
        ``DESCR``, as described under `load_sample`.
    """
    check_options(subset, ["all", *_FOLDERS], task, labels)
    corpus = CORPORA["abstrct"]
    by_id: dict[str | None, Document] = {}
    for split in _FOLDERS if subset == "all" else [subset]:
        name, size = _FOLDERS[split]
        _, folder = locate(corpus, path, f"{name}/*.ann")
        found = read_brat(folder)
        check_complete(len(found), size, "abstracts", folder)
        for document in found:
            by_id.setdefault(document.id, replace(document, attributes={"split": split}))
    documents = [relabel(d, _SCHEME) if labels == "paper" else d for d in by_id.values()]
    return graph_bunch(documents, task, corpus.describe())
