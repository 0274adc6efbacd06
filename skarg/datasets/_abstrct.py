"""AbstRCT."""

from dataclasses import replace
from typing import TYPE_CHECKING

from skarg.datasets._bunch import check_complete, check_options, graph_bunch, relabel
from skarg.datasets._catalog import CORPORA
from skarg.datasets._locate import locate
from skarg.io import StrPath, read_brat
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

    The corpus (Mayer et al., 2020) has 669 different abstracts, reportedly under CC BY-NC-SA 4.0.

    Parameters
    ----------
    subset : {"all", "train", "dev", "neoplasm", "glaucoma", "mixed"}, default="all"
        The part of the official split to load. The last three are the test sets. "mixed" repeats 31
        abstracts of the other two, and "all" has each abstract once.
    path : str or path-like, optional
        A folder or zip archive. By default the corpus is in ``$SKARG_DATA``, or is downloaded once.
    task : {"components", "links"}, default="components"
        What a sample is: a component's text with its label, or a document with its link matrix.
    labels : {"paper", "original"}, default="paper"
        "paper" gives the labels claim (major claims included) and premise, and the links supports
        and attacks (partial attacks included). "original" gives MajorClaim, Claim and Premise, and
        the links Support, Attack and Partial-Attack.

    Returns
    -------
    sklearn.utils.Bunch
        The fields that :func:`load_sample` describes. ``groups`` holds the documents' ids.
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
