"""The steps of a summary of answers to an open question, which has themes and no sides."""

import re

import numpy as np
import pandas as pd

from skarg._utils.workers import Runner
from skarg.discussions import _quotes, _reasons
from skarg.discussions._abuse import is_abusive
from skarg.discussions._answers import says_none
from skarg.discussions._comments import Comments
from skarg.discussions._corrections import Corrections
from skarg.discussions._private import private_spans
from skarg.discussions._renaming import renamed, restore_names
from skarg.discussions._shares import (
    Check,
    checked_counts,
    known_table,
    random_order,
    sample_in,
    unchecked_shares,
)
from skarg.discussions._stances import TAKEN_SIDES
from skarg.discussions._theme_finding import Theme
from skarg.discussions._themes import Answers, Assignment

_NONE = "None or nothing"
# In a codebook, a theme such as "Nothing to improve" takes its place.
_FOR_NONE = re.compile(
    r"(?:none|nothing)\b"
    r"|no (?:benefit|(?:dis)?advantage|problem|concern|issue|suggestion|comment|change)s?\W*$",
    re.IGNORECASE,
)


class OpenQuestion:
    """Answers that have been read. ``found`` becomes a summary's table of comments."""

    def __init__(
        self, comments: Comments, ids: list[str], question: str, marks: Corrections, runner: Runner
    ) -> None:
        self._comments = comments
        self._marks = marks
        texts = sorted({comments.bodies[row] for row in comments.voice_of})
        number_of = {text: number for number, text in enumerate(texts)}
        self._rows = list(comments.voice_of)
        self._numbers = [number_of[comments.bodies[row]] for row in self._rows]
        self._answers = Answers(texts, question, _can_quote, runner)
        for row, stance in marks.stances.items():
            if stance in TAKEN_SIDES:
                raise ValueError(
                    f"The corrections put comment {ids[row]!r} {stance}, but a question has no "
                    "sides. Set its reasons, or pass a topic instead."
                )
        self._say_none = [row for row, body in enumerate(comments.bodies) if says_none(body)]
        suggested = [
            each if each in ("empty", "not English") else "neither" for each in comments.plain
        ]
        for row in self._say_none:
            suggested[row] = "neither"
        decided = pd.DataFrame({"stance": suggested, "p_for": np.nan, "p_neither": 1.0})
        decided = decided.astype({"stance": object}).assign(relation=None, suggested=suggested)
        decided.loc[list(marks.stances), "stance"] = list(marks.stances.values())
        self.found = comments.table(ids, decided, dict.fromkeys(marks.stances, "person"))
        self.check: Check | None = None

    def give_themes(self, codebook: pd.DataFrame | None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return a summary's ``reasons`` and ``quotes``."""
        marks = self._marks
        given = marks.listed if codebook is None else codebook
        themes = self._answers.find_themes() if given is None else _themes_of(given)
        if given is None and self._say_none:
            themes.append(Theme(_NONE))
        listed = dict.fromkeys((theme.title for theme in themes), "neither")
        restore_names(marks, listed)
        listed = _reasons.with_named(listed, marks, self.found, is_closed=codebook is not None)
        themes += map(Theme, list(listed)[len(themes) :])
        order = random_order(self.found)
        if marks.without_reasons:
            is_listed = marks.without_reasons | marks.reasons.keys()
            marks.reasons = {row: [] for row in sample_in(order, is_listed)} | marks.reasons
        known = _with_parents(_reasons.numbers_set(listed, marks), themes)
        self.found["reasons_set"] = self.found.index.isin(list(known))
        assigned = self._assign(themes, known)
        # A model that had learned from the sample would look better on it than it is.
        unaided = self._assign(themes, {}) if known else assigned
        guessed = np.asarray(unaided.scores, float)
        truth = known_table(known, *guessed.shape)
        is_seen = marks.has_seen(listed)
        scores = np.where(is_seen, assigned.scores, np.fmax(guessed, truth))
        quotes = []
        for row, number in np.argwhere(scores >= 0.5).tolist():
            start, end = assigned.spans[row, number]
            quotes.append(_quotes.Quote(number, "reason", row, start, end, scores[row, number]))
        table = _table_of(themes)
        sample = sample_in(order, known)
        if sample:
            table = table.join(checked_counts(guessed, truth, order, len(sample))[is_seen])
            wrong = ((guessed >= 0.5) != truth)[sample][:, is_seen].any(axis=1).sum()
            self.check = Check(len(sample), int(wrong), unchecked_shares(self.found))
        named = {themes[number].title for numbers in known.values() for number in numbers}
        kept = {*named, *marks.renames} if given is None else set(listed)
        return renamed(*_quotes.tables(table, quotes, self.found, kept), marks.renames)

    def _assign(self, themes: list[Theme], known: dict[int, set[int]]) -> Assignment:
        """Return a score and a span for each row and theme. An unread row is one span."""
        comments = self._comments
        checked: dict[int, set[int]] = {}
        for row, number in zip(self._rows, self._numbers, strict=True):
            if row in known:
                checked.setdefault(number, set()).update(known[row])
        assigned = self._answers.assign(themes, checked)
        scores = np.zeros((len(comments.texts), len(themes)))
        scores[self._rows] = assigned.scores[self._numbers]
        for_none = [n for n, theme in enumerate(themes) if _FOR_NONE.match(theme.title)]
        scores[np.ix_(self._say_none, for_none[:1])] = 1
        scores[self.found["stance"] != "neither"] = 0
        scores[list(known)] = known_table(known, *scores.shape)[list(known)]
        spans = np.zeros((*scores.shape, 2), np.int32)
        spans[..., 1] = np.array(list(map(len, comments.texts)))[:, None]
        starts = np.array(comments.starts, np.int32)[self._rows, None, None]
        spans[self._rows] = assigned.spans[self._numbers] + starts
        return Assignment(scores, spans)


def _can_quote(text: str) -> bool:
    return not private_spans(text) and not is_abusive(text)


def _themes_of(codebook: pd.DataFrame) -> list[Theme]:
    themes = []
    for entry in codebook.itertuples():
        cells = entry.examples.replace("\n", "|").split("|")
        examples = tuple(cell.strip() for cell in cells if cell.strip())
        themes.append(Theme(entry.reason, entry.description, examples, entry.theme_of or None))
    return themes


def _table_of(themes: list[Theme]) -> pd.DataFrame:
    """Return all that it takes to count the same themes again."""
    columns = {
        "reason": [theme.title for theme in themes],
        "stance": ["neither"] * len(themes),
        "theme_of": [theme.parent or "" for theme in themes],
        "quote": [theme.examples[0] if theme.examples else "" for theme in themes],
        "description": [theme.description for theme in themes],
        "examples": [" | ".join(theme.examples) for theme in themes],
    }
    return pd.DataFrame(columns, dtype=object)


def _with_parents(known: dict[int, set[int]], themes: list[Theme]) -> dict[int, set[int]]:
    number_of = {theme.title: number for number, theme in enumerate(themes)}
    for numbers in known.values():
        waiting = list(numbers)
        while waiting:
            parent = number_of.get(themes[waiting.pop()].parent or "")
            if parent is not None and parent not in numbers:
                numbers.add(parent)
                waiting.append(parent)
    return known
