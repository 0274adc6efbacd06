"""Argument Annotated Essays, versions 1 and 2."""

import csv
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from skarg._utils.parameters import check
from skarg.datasets._bunch import check_complete, check_options, graph_bunch, relabel
from skarg.datasets._catalog import CORPORA
from skarg.datasets._locate import advice, find, locate
from skarg.io import StrPath, read_brat, read_text, split_lines

if TYPE_CHECKING:
    from sklearn.utils import Bunch

SCHEME = {
    "MajorClaim": "claim",
    "Claim": "claim",
    "Premise": "premise",
    "supports": "supports",
    "attacks": "attacks",
}
_VERSIONS = {
    1: ("persuasive_essays_v1", "essay[0-9][0-9].ann", 90),
    2: ("persuasive_essays", "essay[0-9][0-9][0-9].ann", 402),
}
_SPLITS = "train-test-split.csv"


def load_essays(
    subset: str = "all",
    path: StrPath | None = None,
    *,
    version: int = 2,
    task: str = "components",
    labels: str = "paper",
) -> "Bunch":
    """Load the Persuasive Essays: students' essays, with claims, premises and links.

    The licence of version 2 allows research use only, and no redistribution. In that version, a
    claim's stance on the essay's major claim is its ``attributes["Stance"]``, and not a link.

    Parameters
    ----------
    subset : {"all", "train", "test"}, default="all"
        The part of the official split to load. Version 1 has no split.
    path : str or path-like, optional
        A folder or zip archive. By default the corpus is in ``$SKARG_DATA``, or is downloaded once.
    version : {1, 2}, default=2
        Stab and Gurevych's 90 essays of 2014, or their 402 essays of 2017. Since 66 titles occur in
        both, do not train on one version and test on the other.
    task : {"components", "links"}, default="components"
        What a sample is: a component's text with its label, or a document with its link matrix.
    labels : {"paper", "original"}, default="paper"
        "paper" gives claim (major claims included) and premise. "original" gives MajorClaim,
        Claim and Premise. Links are supports or attacks in both.

    Returns
    -------
    sklearn.utils.Bunch
        The fields that :func:`load_sample` describes. ``groups`` holds the documents' ids.
        ``frame`` also has each essay's title as ``topic``, and in version 2 its question as
        ``prompt``.
    """
    check_options(subset, ("all", "train", "test"), task, labels)
    check("version", version, list(_VERSIONS))
    if version == 1 and subset != "all":
        raise ValueError(
            "Version 1 has no official split. Pass subset='all', and split by its groups."
        )
    name, pattern, size = _VERSIONS[version]
    corpus = CORPORA[name]
    place, folder = locate(corpus, path, pattern)
    columns = {}
    for column, file_name in (("split", _SPLITS), ("prompt", "prompts.csv")):
        file = _companion(place, file_name) if version == 2 else None
        if file:
            columns[column] = _by_essay(file)
    if subset != "all" and "split" not in columns:
        raise FileNotFoundError(
            f"subset={subset!r} needs {_SPLITS}, which is not in or beside {place}. "
            f"Pass subset='all', or use the whole release. {advice(corpus)}"
        )
    essays = read_brat(folder)
    check_complete(len(essays), size, "essays", folder)
    documents = []
    for essay in essays:
        about = {"topic": split_lines(essay.text)[0].strip(" \t\ufeff")}
        about |= {column: values.get(str(essay.id), "") for column, values in columns.items()}
        if "split" in about:
            about["split"] = about["split"].lower()
            if about["split"] not in ("train", "test"):
                raise ValueError(f"{_SPLITS} of {place} puts {essay.id} in neither TRAIN nor TEST.")
        if subset in ("all", about.get("split")):
            essay = replace(essay, attributes=about)
            documents.append(relabel(essay, SCHEME) if labels == "paper" else essay)
    return graph_bunch(documents, task, corpus.describe())


def _companion(place: Path, name: str) -> Path | None:
    """Find a file of the release, which lies beside ``place`` if that is only the brat project."""
    if folder := find(place, name):
        return folder / name
    return place.parent / name if (place.parent / name).is_file() else None


def _by_essay(file: Path) -> dict[str, str]:
    import chardet

    # The release's prompts were saved on a classic Mac.
    codecs = ("ascii", "utf-8", "utf-8-sig", "mac-roman")
    text = read_text(file, chardet.detect(file.read_bytes(), include_encodings=codecs)["encoding"])
    rows = csv.reader((f"{line}\n" for line in split_lines(text)), delimiter=";")
    return {row[0].removesuffix(".txt"): " ".join(";".join(row[1:]).split()) for row in rows if row}
