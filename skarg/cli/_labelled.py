"""Labelled data, as rows for a classifier or as documents for a miner."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skarg._utils.label_lists import LABEL_LIST
from skarg._utils.warning import warn
from skarg._utils.wording import count
from skarg.cli import _sources
from skarg.cli._knowledge import Knowledge
from skarg.cli._overwriting import unchanged
from skarg.cli._settings import Reading
from skarg.datasets import from_documents
from skarg.io import Table, column_name, is_collection, stamp_of, to_frame, whole_table
from skarg.structures import Document, annotated_rows, by_people, is_unannotated, marked

# Keys of Label Studio's JSON-MIN and of skarg's suggestions, whose rows a table cannot judge.
_OF_A_TOOL = re.compile(rb'"(annotation_id|skarg)"\s*:')


@dataclass(frozen=True)
class Labelled:
    """``frame`` has ``text``, ``label`` and the ``context``; ``documents`` is None for a table.

    It has rows without a label only if there is ``knowledge``, through which they can teach.
    """

    name: str
    frame: pd.DataFrame
    groups: NDArray[np.generic] | None
    documents: list[Document] | None
    context: tuple[str, ...] = ()
    is_grouped_by_column: bool = False
    knowledge: Knowledge = field(default_factory=Knowledge)

    @cached_property
    def has_label(self) -> NDArray[np.bool_]:
        return self.frame["label"].notna().to_numpy()

    @cached_property
    def labels(self) -> NDArray[np.str_]:
        """The labels of the rows that have one."""
        return self.frame["label"].dropna().astype(str).to_numpy(dtype=str)

    @cached_property
    def target(self) -> NDArray[np.str_ | np.object_]:
        """The label of each row, or None."""
        if self.has_label.all():
            return self.labels
        target = np.full(len(self.frame), None)
        target[self.has_label] = self.labels
        return target

    def summary(self) -> str:
        """Say how many texts there are of each label."""
        tally = pd.Series(self.labels).value_counts()
        parts = [f"{n:,} {label:.30}" for label, n in tally.head(8).items()]
        if len(tally) > 8:
            parts[-1] += f" and {len(tally) - 8:,} more labels"
        n_unlabelled = len(self.frame) - len(self.labels)
        if n_unlabelled:
            parts.append(f"{n_unlabelled:,} without a label")
        return f"{count(len(self.frame), 'text')} ({', '.join(parts)})"

    def columns(self, names: tuple[str, ...], role: str) -> tuple[str, ...]:
        """Return the frame's spelling of ``names``."""
        wanted = tuple(map(column_name, names))
        missing = [name for name in wanted if name not in self.frame]
        if missing:
            raise ValueError(
                f"{self.name} has no column {missing[0]!r} for {role}; it has "
                f"{', '.join(self.frame.columns)}."
            )
        return wanted

    def as_documents(self) -> list[Document]:
        """Return the documents, for a miner or a link predictor."""
        if self.documents is None:
            raise ValueError(
                f"{self.name} holds labelled sentences, but a miner needs annotated documents, "
                "such as a brat folder."
            )
        return self.documents

    def document_groups(self) -> list[str] | None:
        """Return each document's group, if ``--groups`` names a column."""
        if self.groups is None or not self.is_grouped_by_column:
            return None
        by_id = dict(zip(self.frame["document"], map(str, self.groups), strict=True))
        return [by_id.get(document.id, "") for document in self.as_documents()]


def read_training(name: str, reading: Reading, knowledge: Knowledge) -> Labelled:
    """Read data to learn from; with ``knowledge``, the rows without a label stay."""
    if not knowledge:
        return read_labelled(name, reading)
    data = read_labelled(name, replace(reading, keeps_unlabelled=True))
    if data.documents is not None:
        raise ValueError(
            f"--rule and --share are for a table in which some rows have no label, but {name} "
            "holds documents with marked passages."
        )
    if data.has_label.all():
        raise ValueError(
            f"--rule and --share teach through rows that have no label, and {name} has none. Add "
            "texts with an empty label cell, or leave these options out."
        )
    labels = np.unique(data.labels).tolist()
    knowledge = knowledge.spelled_as(labels, reading.merge_labels)
    knowledge.check_classes(labels)
    knowledge.check_matches(data.frame["text"], name)
    return replace(data, knowledge=knowledge)


def read_labelled(name: str, reading: Reading) -> Labelled:
    """Read a named corpus, annotated documents or a table."""
    if name == "-":
        raise ValueError("Labelled data is read from a file, not from standard input.")
    bunch = _sources.corpus(name)
    if bunch is not None:
        if reading.text is not None or reading.label is not None:
            raise ValueError(f"--text and --label choose columns, but {name} is no table.")
        data = Labelled(name, bunch.frame, bunch.groups, bunch.documents)
    else:
        data = _of_files(name, reading)
    data = replace(data, context=data.columns(reading.context, "--context"))
    if "label" in data.context:
        raise ValueError("--context names the label column, which would give the answer away.")
    if reading.groups is None:
        return data
    groups = data.frame[data.columns((reading.groups,), "--groups")[0]]
    codes = pd.factorize(groups)[0]
    n_blank = int((codes < 0).sum())
    if n_blank:
        warn(
            f"{name}: the column {reading.groups!r} is empty in {count(n_blank, 'row')}. Each is "
            "a group of its own."
        )
        codes[codes < 0] = codes.max() + 1 + np.arange(n_blank)
    return replace(data, groups=codes, is_grouped_by_column=True)


def _of_files(name: str, reading: Reading) -> Labelled:
    has_columns = reading.text is not None or reading.label is not None
    found = _sources.annotated(name, reading, as_table=has_columns and not _is_of_a_tool(name))
    if found is None:
        if is_collection(Path(name)):
            raise ValueError(f"{name} holds no annotations, such as brat's .ann files.")
        return _of_table(whole_table(name, reading), reading, name)
    if "annotator" in reading.for_documents:
        # A model's predictions count if they were asked for by name.
        found = [each if is_unannotated(each) else marked(each, True) for each in found]
    table = _with_unannotated(found, name) if reading.keeps_unlabelled else None
    if table:
        return _of_table(table, replace(reading, text=None), name)
    documents = [found[row] for row in annotated_rows(found, name)]
    table = _sources.of_whole_texts(documents, name) if documents else None
    if table:
        return _of_table(table, replace(reading, text=None), name)
    if reading.label is not None:
        raise ValueError(f"--label chooses a table's column, but {name} is no table.")
    bunch = from_documents(documents)
    if bunch.frame.empty:
        raise ValueError(f"None of the documents in {name} has an annotated component.")
    return Labelled(name, bunch.frame, bunch.groups, bunch.documents)


def _with_unannotated(documents: list[Document], name: str) -> Table | None:
    """Return a project of whole texts as a table, with only the labels that people gave."""
    kept = []
    for document, is_checked in zip(documents, by_people(documents), strict=True):
        unlabelled = replace(document, attributes=document.attributes | {"label": None})
        kept.append(document if is_checked else unlabelled)
    return _sources.of_whole_texts(kept, name)


def _is_of_a_tool(name: str) -> bool:
    if not Path(name).is_file():
        return False
    with Path(name).open("rb") as file:
        return bool(_OF_A_TOOL.search(file.read(1 << 20)))


def _of_table(table: Table, reading: Reading, name: str) -> Labelled:
    frame = to_frame(table, reading, None, reading.merge_labels)
    if "label" not in frame:
        problem = f"{name} has no column named 'label', only {table.names}."
        if not reading.keeps_unlabelled:
            raise ValueError(f"{problem} Pass --label with the name of the label column.")
        if len(table.names) > 1:
            warn(f"{problem} No labels are used, unless --label names their column.")
        frame["label"] = None
    known = frame.dropna(subset="label").reset_index(drop=True)
    if known.empty and not reading.keeps_unlabelled:
        raise ValueError(f"{name} has no row with both a text and a label.")
    lists = [label for label in map(str, known["label"].unique()) if LABEL_LIST.fullmatch(label)]
    if lists:
        raise ValueError(
            f"{name} gives a text several labels, {lists[0]:.60}, but the command trains on one. "
            "In Python, TCGNNClassifier takes a label indicator matrix."
        )
    if not reading.for_documents.get("finished"):
        _check_not_suggested(known, name)
        _check_not_mined(known, reading, name)
    _warn_of_contradictions(known, name)
    return Labelled(name, frame if reading.keeps_unlabelled else known, None, None)


def _check_not_suggested(frame: pd.DataFrame, name: str) -> None:
    """Refuse a model's labels, whose stamps doccano's CSV has in the column ``skarg``."""
    if "skarg" not in frame:
        return
    labels = frame["label"].astype(str)
    stamps = {label: stamp_of(Document("", attributes={"label": label})) for label in set(labels)}
    n_unchanged = int((frame["skarg"] == labels.map(stamps)).sum())
    if n_unchanged:
        raise ValueError(
            f"{name} has just the label that skarg suggested for {count(n_unchanged, 'text')}, and "
            "does not say whether a person accepted it. Export only the approved texts, and add "
            "--read finished=True."
        )


def _check_not_mined(frame: pd.DataFrame, reading: Reading, name: str) -> None:
    """Refuse the table of ``skarg mine``, unless somebody has edited it or names its labels."""
    # Where the input had a column "label", the miner's is "label_2".
    is_mined = reading.label is None and "link_probability" in frame and "label_2" not in frame
    if is_mined and any(unchanged([Path(name)]).values()):
        raise ValueError(
            f"{name} is as `skarg mine` wrote it, so its labels are a model's. If a person has "
            "checked them all, add --read finished=True."
        )


def _warn_of_contradictions(frame: pd.DataFrame, name: str) -> None:
    n_labels = frame[frame.duplicated("text", keep=False)].groupby("text")["label"].nunique()
    n_texts = int((n_labels > 1).sum())
    if n_texts:
        warn(
            f"{name} repeats {count(n_texts, 'text')} with differing labels, such as "
            f"{n_labels.idxmax()!r:.60}. All rows are kept."
        )
