"""The sample that comes with skarg."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from skarg.datasets._bunch import check_options, graph_bunch, relabel
from skarg.datasets._essays import SCHEME
from skarg.io import read_brat

if TYPE_CHECKING:
    from sklearn.utils import Bunch

_FOLDER = Path(__file__).with_name("sample")
_DESCRIPTION = """The skarg sample

Short English texts in several genres, with claims, premises and links. They are model-written and
model-labelled: fit for examples and tests, not for measuring accuracy.

Citation: none; cite skarg.
Licence: BSD-3-Clause, as skarg.
"""


def load_sample(subset: str = "all", *, task: str = "components", labels: str = "paper") -> "Bunch":
    """Load the bundled sample of 60 short texts, with claims, premises and links.

    It needs no download. The texts are model-written and model-labelled, so use them to try things
    out, and not to measure accuracy.

    Parameters
    ----------
    subset : {"all", "train", "test"}, default="all"
        The part to load. Every fourth document is in "test", and the others are in "train".
    task : {"components", "links"}, default="components"
        What a sample is: a component's text with its label, or a document with its link matrix.
    labels : {"paper", "original"}, default="paper"
        "paper" gives claim (major claims included) and premise. "original" gives MajorClaim,
        Claim and Premise. Links are supports or attacks in both.

    Returns
    -------
    sklearn.utils.Bunch
        data : list of str, or list of Document
            The components' texts, or with ``task="links"`` the documents.
        target : ndarray of shape (n_samples,)
            String labels, or with ``task="links"`` an n × n matrix for each document.
        groups : ndarray of shape (n_samples,)
            The document ids, for splitters such as ``GroupKFold``.
        frame : pandas.DataFrame
            One row a sample. For components: ``text``, ``label``, ``document``, and context such
            as ``position``, ``paragraph`` and ``preceding_words``, none of it drawn from labels.
        documents : list of Document
            The annotated documents, with the chosen labels.
        DESCR : str
            A description, with the citation and the licence.

    Examples
    --------
    >>> from skarg.datasets import load_sample
    >>> sample = load_sample("train")
    >>> sample.data[0], str(sample.target[0])
    ('The branch library should stay open on Saturdays.', 'claim')
    >>> load_sample("train", task="links").target[0].shape
    (6, 6)
    """
    check_options(subset, ("all", "train", "test"), task, labels)
    documents = []
    for index, document in enumerate(read_brat(_FOLDER)):
        split = "test" if index % 4 == 3 else "train"
        if subset in ("all", split):
            document = replace(document, attributes={"split": split})
            documents.append(relabel(document, SCHEME) if labels == "paper" else document)
    return graph_bunch(documents, task, _DESCRIPTION)
