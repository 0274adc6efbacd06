"""The themes of the answers to an open question: finding them, and telling who has which."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skarg._utils.workers import IN_PROCESS, Runner
from skarg.discussions._points import WORD, Points, find_points
from skarg.discussions._theme_finding import Theme, ThemeFinder
from skarg.discussions._theme_learning import learn
from skarg.discussions._theme_scores import EVEN, fit_points
from skarg.discussions._vectors import Vectors, unit

# The log-odds for a unit of fit.
_SLOPE = 8.0


@dataclass(frozen=True)
class Assignment:
    """Which answers have which themes.

    ``scores[answer, theme]`` is from 0 to 1, and 0.5 or more means that the answer has the theme.
    ``spans[answer, theme]`` is the start and end of the part of the answer that shows it best.
    """

    scores: Vectors
    spans: NDArray[np.int32]


class Answers:
    """The distinct answers to one question, in an order that does not depend on their rows.

    Titles and examples come only from answers for which ``can_quote`` is true.
    """

    def __init__(
        self,
        texts: Sequence[str],
        question: str,
        can_quote: Callable[[str], bool] = lambda _: True,
        runner: Runner = IN_PROCESS,
    ) -> None:
        self._texts = texts
        self._question = question
        self._can_quote = can_quote
        has_words = any(map(WORD.search, texts))
        self._points = Points(texts, question, runner) if has_words else None
        self._fitted: tuple[tuple[Theme, ...], Vectors] | None = None

    def find_themes(self, limit: int = 12) -> list[Theme]:
        """Return at most ``limit`` themes, the largest first, each followed by its sub-themes."""
        if self._points is None:
            return []
        finder = ThemeFinder(
            self._points, self._question, lambda row: self._can_quote(self._texts[row])
        )
        return finder.find(limit)

    def assign(
        self, themes: Sequence[Theme], checked: Mapping[int, Collection[int]] | None = None
    ) -> Assignment:
        """Score each answer for each theme.

        ``checked`` maps the positions of answers to those of all the themes that a person gave
        them. These score 1, as do their parents, and the other answers learn from them.
        """
        is_within = _nesting(themes)
        shape = len(self._texts), len(themes)
        rows, truth = _read_checked(checked or {}, is_within, shape[0])
        scores = np.zeros(shape, np.float32)
        scores[rows] = truth
        spans = np.zeros((*shape, 2), np.int32)
        points = self._points
        if points is None or not themes:
            return Assignment(scores, spans)

        # A summary assigns the same themes twice: with the checked answers, and without.
        if self._fitted is None or self._fitted[0] != tuple(themes):
            self._fitted = tuple(themes), _fit(points, themes, is_within)
        shown = self._fitted[1]
        starts = points.offsets[:-1]
        fits = np.maximum.reduceat(shown, starts)
        if len(rows):
            shown, fits = learn(points, shown, rows, truth)
        own_scores = expit(_SLOPE * (fits - EVEN)) * ~points.is_blank[starts, None]
        for theme, parts in enumerate(is_within.T):
            scores[:, theme] = own_scores[:, parts].max(axis=1)
            best_first = np.lexsort([-shown[:, parts].max(axis=1), points.owners])
            spans[:, theme] = points.spans[best_first[starts]]
        scores[rows] = truth
        return Assignment(scores, spans)


def _fit(points: Points, themes: Sequence[Theme], is_within: NDArray[np.bool_]) -> Vectors:
    # A description often lists several things, of which an answer need name only one.
    owners = list(range(len(themes)))
    wordings = list(themes)
    for number, theme in enumerate(themes):
        for start, end in find_points(theme.description):
            owners.append(number)
            wordings.append(Theme(theme.description[start:end]))
    # A theme's rivals are all but its own parts, so a part must fit better than its parent.
    are_rivals = ~is_within.T[np.ix_(owners, owners)]
    fits = fit_points(points, _vectors(points, wordings), are_rivals)
    for column, number in enumerate(owners):
        fits[:, number] = np.maximum(fits[:, number], fits[:, column])
    fits = fits[:, : len(themes)]
    for part, parent in np.argwhere(is_within):
        # A parent with examples is more than a heading, and only a close fit may widen it.
        if themes[parent].examples:
            fits[:, part] -= (fits[:, part] - fits[:, parent]).clip(0) * 0.6
    return fits


def _vectors(points: Points, themes: Sequence[Theme]) -> Vectors:
    vectors = np.zeros((len(themes), points.no_points.shape[1]), np.float32)
    for texts in ([each.title for each in themes], [each.description for each in themes]):
        # A title such as "B2" is only a label.
        worded = [number for number, text in enumerate(texts) if WORD.search(text)]
        if worded:
            vectors[worded] += points.vectors_of_titles([texts[number] for number in worded])
    for vector, theme in zip(vectors, themes, strict=True):
        if theme.examples:
            vector += points.vectors_of(theme.examples).sum(axis=0) / len(theme.examples) ** 0.5
    return unit(vectors)


def _nesting(themes: Sequence[Theme]) -> NDArray[np.bool_]:
    """Return whether each theme is, or is part of, each other."""
    titles = [theme.title for theme in themes]
    is_within = np.eye(len(themes), dtype=bool)
    for number, theme in enumerate(themes):
        if not theme.title.strip():
            raise ValueError(f"Theme {number + 1} has no title.")
        while theme.parent is not None:
            if titles.count(theme.parent) != 1:
                raise ValueError(
                    f"The parent of {theme.title!r} must be the title of one theme, but "
                    f"{titles.count(theme.parent)} are called {theme.parent!r}."
                )
            parent = titles.index(theme.parent)
            if is_within[number, parent]:
                raise ValueError(f"The theme {theme.parent!r} is among its own parents.")
            is_within[number, parent] = True
            theme = themes[parent]
    return is_within


def _read_checked(
    checked: Mapping[int, Collection[int]], is_within: NDArray[np.bool_], n_answers: int
) -> tuple[NDArray[np.intp], Vectors]:
    rows = np.array(sorted(checked), np.intp)
    truth = np.zeros((len(rows), len(is_within)), np.float32)
    for own, row in zip(truth, rows.tolist(), strict=True):
        numbers = list(checked[row])
        if not 0 <= row < n_answers or not all(0 <= number < len(own) for number in numbers):
            raise ValueError(
                f"Answer {row} was given the themes {numbers}, but there are {n_answers} answers "
                f"and {len(own)} themes, both counted from 0."
            )
        own[:] = is_within[numbers].any(axis=0)
    return rows, truth
