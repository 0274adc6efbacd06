"""Several questions of one survey: what each asks, and which corrections are meant for it."""

import os
import re
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from skarg import io
from skarg.discussions._copies import wording
from skarg.discussions._inputs import all_rows, cells, read_answers, workbook_topic
from skarg.discussions._questions import asks_for_a_side, asks_why, is_open_question

# Forms keep the Markdown of a question's links and stress in the export's header.
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_STRESS = re.compile(r"(?<!\w)([*_])(\S[^*_]*)\1(?!\w)")


@dataclass(frozen=True)
class Asked:
    """A column of answers, the column of ``closed`` ones beside it, and what was asked."""

    text: Hashable
    closed: Hashable
    subject: str
    has_sides: bool


def asked_in(
    frame: pd.DataFrame, text: Hashable, closed: Hashable, answers: Mapping[str, str] | None
) -> Asked:
    """Name a question by its header. "Why?" beside a yes or no stands for that closed question."""
    own = _heading(text)
    if closed is None:
        return Asked(text, None, own, asks_for_a_side(own))
    if asks_why(own) and not is_open_question(_heading(closed)):
        # Answers that are no plain sides are only counted.
        with suppress(ValueError):
            read_answers(frame[closed], answers)
            return Asked(text, closed, _heading(closed), True)
    return Asked(text, closed, own, False)


def _heading(column: Hashable) -> str:
    return " ".join(_STRESS.sub(r"\2", _LINK.sub(r"\1", str(column))).split())


def share_out(files: Sequence[Path], subjects: list[str]) -> list[list[Path]]:
    """Return for each subject the files of corrections that are meant for it."""
    keys = list(map(wording, subjects))
    for place, key in enumerate(keys):
        if key in keys[:place]:
            raise ValueError(
                f"Two questions are both called {subjects[place]!r:.200}. Give their columns "
                "different headers."
            )
    if len(subjects) == 1:
        return [list(files)]
    meant: list[list[Path]] = [[] for _ in subjects]
    for file in files:
        named = {wording(each) for each in _subjects_in(os.fspath(file))}
        if "" in named or not named.intersection(keys):
            raise ValueError(
                f"{file} does not say which of these questions it corrects: {subjects!s:.1000}. "
                "Give it a column 'question', with one of them in every row."
            )
        for own, key in zip(meant, keys, strict=True):
            if key in named:
                own.append(file)
    return meant


def _subjects_in(path: str) -> list[str]:
    """Our workbooks name their subject once, and other files in every row."""
    topic = workbook_topic(path)
    if topic is not None:
        return [topic]
    rows = all_rows(path, "comment_id", "Corrections have the column 'comment_id'.")
    columns = {io.column_name(str(name)): name for name in rows}
    return cells(rows[columns["question"]]) if "question" in columns else []
