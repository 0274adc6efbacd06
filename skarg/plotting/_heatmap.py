"""A search's scores over two parameters."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from numbers import Integral, Real
from textwrap import wrap
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from skarg._utils.parameters import Integer, check
from skarg.plotting._style import AS_TYPED, GREY, Look, one_line, require_matplotlib
from skarg.plotting._trials import read_search, read_study

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap
    from optuna import Study

_GREEK = {"alpha": "α (alpha)", "delta": "δ (delta)"}
_SLANTED: Look = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
_FRAME: Look = {"fill": False, "ec": "#D62728", "linewidth": 2, "zorder": 3, "clip_on": False}
_MAX_TICK_LENGTH = 30
_NOTE_WIDTH = 42
_MAX_INCHES = 50  # A bitmap of 300 by 300 cells at full size would take over a gigabyte.


class SearchHeatmapDisplay:
    """A heat map of a search's score over two parameters, by default ``alpha`` and ``delta``.

    A cell shows the best score among its trials, and the best cell is framed. A cell without a
    score says "pruned" or "failed", or is blank if it was never tried. A note above says which
    neighbouring values scored exactly alike, and whether the constraint of α or δ was never active
    in a search's refitted model. A search keeps no other model, so of those it cannot tell.

    Build the display with :meth:`from_search` or :meth:`from_study`.

    Parameters
    ----------
    x_values, y_values : sequence of shape (n_trials,)
        Each trial's values of the two parameters.
    scores : array-like of shape (n_trials,)
        Each trial's score, or NaN if it failed.
    pruned : array-like of bool, of shape (n_trials,), optional
        The trials that were stopped early. Their scores are ignored.
    x_edges, y_edges : sequence of float, optional
        The rising borders of a continuous parameter's cells. By default each value has its own.
    x_name, y_name, score_name : str, default="alpha", "delta", "score"
        The titles of the two axes and of the colour bar.
    greater_is_better : bool, default=True
        Whether the best score is the highest, or else the lowest.
    inactive : sequence of str, default=()
        The parameters whose constraints were never active in the refitted model.

    Attributes
    ----------
    scores_ : ndarray of shape (n_rows, n_columns)
        The cells' scores, bottom row first; NaN where there is none.
    im_ : matplotlib.image.AxesImage
        The coloured cells.
    ax_ : matplotlib.axes.Axes
        The axes that were drawn in.
    figure_ : matplotlib.figure.Figure
        Their figure, which ``savefig`` writes to a file.

    See Also
    --------
    skarg.model_selection.search_space : The ranges that are worth searching.
    ComparisonDisplay : The scores of several classifiers.

    Examples
    --------
    >>> display = SearchHeatmapDisplay([0.1, 0.1, 0.5], [0.2, 0.6, 0.2], [0.71, 0.74, 0.69])
    """

    def __init__(
        self,
        x_values: Sequence[object],
        y_values: Sequence[object],
        scores: ArrayLike,
        *,
        pruned: ArrayLike | None = None,
        x_edges: Sequence[float] | None = None,
        y_edges: Sequence[float] | None = None,
        x_name: str = "alpha",
        y_name: str = "delta",
        score_name: str = "score",
        greater_is_better: bool = True,
        inactive: Sequence[str] = (),
    ) -> None:
        self.x_values = x_values
        self.y_values = y_values
        self.scores = scores
        self.pruned = pruned
        self.x_edges = x_edges
        self.y_edges = y_edges
        self.x_name = x_name
        self.y_name = y_name
        self.score_name = score_name
        self.greater_is_better = greater_is_better
        self.inactive = inactive

    @classmethod
    def from_search(
        cls,
        search: BaseEstimator,
        *,
        x: str = "alpha",
        y: str = "delta",
        metric: str | None = None,
        bins: int = 5,
        ax: "Axes | None" = None,
        cmap: "str | Colormap" = "viridis",
    ) -> Self:
        """Draw the mean test scores of a scikit-learn search.

        Parameters
        ----------
        search : estimator
            A fitted search with ``cv_results_``, such as ``GridSearchCV``, or a pipeline that ends
            in one. Candidates that do not set both parameters, such as other models, are left out.
            Of successive halving, the last round is scored and the others count as pruned.
        x, y : str, default="alpha", "delta"
            The parameters on the two axes, with or without a pipeline's prefix.
        metric : str, optional
            Which of several metrics in ``scoring`` to draw. By default it is the one that ``refit``
            names.
        bins : int, default=5
            The number of cells for a parameter that was drawn from a distribution.
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. By default a new figure is made.
        cmap : str or matplotlib.colors.Colormap, default="viridis"
            The colours. Their upper end goes to the best score.

        Returns
        -------
        SearchHeatmapDisplay
            The display, with ``ax_`` and ``figure_`` set.
        """
        check("bins", bins, Integer(1))
        return cls(**read_search(search, x, y, metric, bins)).plot(ax, cmap=cmap)

    @classmethod
    def from_study(
        cls,
        study: "Study",
        *,
        x: str = "alpha",
        y: str = "delta",
        metric: int | str | None = None,
        bins: int = 5,
        ax: "Axes | None" = None,
        cmap: "str | Colormap" = "viridis",
    ) -> Self:
        """Draw the finished trials of an Optuna study.

        Parameters
        ----------
        study : optuna.Study
            The study. Trials that do not set both parameters are left out.
        x, y : str, default="alpha", "delta"
            The parameters on the two axes, with or without a pipeline's prefix.
        metric : int or str, optional
            Which of several objectives to draw, by its position or its name.
        bins : int, default=5
            The number of cells for a continuous range, or for one with over 12 values tried.
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. By default a new figure is made.
        cmap : str or matplotlib.colors.Colormap, default="viridis"
            The colours. Their upper end goes to the best score.

        Returns
        -------
        SearchHeatmapDisplay
            The display, with ``ax_`` and ``figure_`` set.
        """
        check("bins", bins, Integer(1))
        return cls(**read_study(study, x, y, metric, bins)).plot(ax, cmap=cmap)

    def plot(self, ax: "Axes | None" = None, *, cmap: "str | Colormap" = "viridis") -> Self:
        """Draw the heat map.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. By default a new figure is made.
        cmap : str or matplotlib.colors.Colormap, default="viridis"
            The colours. Their upper end goes to the best score.

        Returns
        -------
        SearchHeatmapDisplay
            The display, with ``ax_`` and ``figure_`` set.
        """
        require_matplotlib()
        from matplotlib import colormaps, patches, pyplot

        scores, pruned = self._checked_scores()
        columns = _scale(self.x_values, self.x_edges, "x")
        rows = _scale(self.y_values, self.y_edges, "y")
        self.scores_ = np.full((rows.size, columns.size), np.nan)
        keep_best = np.fmax if self.greater_is_better else np.fmin
        keep_best.at(self.scores_, (rows.cells, columns.cells), scores)
        notes = self._notes(self.x_name, columns, self.scores_.T)
        notes += self._notes(self.y_name, rows, self.scores_)
        colours = colormaps.get_cmap(cmap)
        if ax is None:
            margin = 2 + 0.08 * max(map(len, rows.labels))
            width = min(margin + max(0.7 * columns.size, 2.2), _MAX_INCHES)
            height = min(1 + 0.16 * len(notes) + max(0.5 * rows.size, 2.2), _MAX_INCHES)
            ax = pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()
        self.im_ = ax.imshow(
            self.scores_,
            cmap=colours if self.greater_is_better else colours.reversed(),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
        )
        bar = ax.figure.colorbar(self.im_, ax=ax)
        bar.set_label(one_line(self.score_name).replace(" (best", "\n(best"), **AS_TYPED)
        slant = _SLANTED if max(map(len, columns.labels)) > 7 else {}
        ax.set_xticks(columns.ticks, columns.labels, **slant, **AS_TYPED)
        ax.set_yticks(rows.ticks, rows.labels, **AS_TYPED)
        ax.set_xlabel(_GREEK.get(self.x_name, one_line(self.x_name)), **AS_TYPED)
        ax.set_ylabel(_GREEK.get(self.y_name, one_line(self.y_name)), **AS_TYPED)
        if notes:
            ax.set_title("\n".join(notes), loc="left", fontsize="small", **AS_TYPED)
        ax.grid(False)
        # Without borders, neighbours with equal scores would merge.
        for draw, n_cells in ((ax.axvline, columns.size), (ax.axhline, rows.size)):
            for border in range(1, n_cells):
                draw(border - 0.5, color=ax.get_facecolor(), linewidth=1)
        cells = list(zip(rows.cells.tolist(), columns.cells.tolist(), strict=True))
        self._write_cells(ax, cells, pruned)
        # Of equal trials the first wins, as it does in a search.
        row, column = cells[(np.nanargmax if self.greater_is_better else np.nanargmin)(scores)]
        ax.add_patch(patches.Rectangle((column - 0.5, row - 0.5), 1, 1, gid="best", **_FRAME))
        self.ax_ = ax
        self.figure_ = ax.figure
        return self

    def _notes(self, name: str, scale: "_Scale", scores: NDArray[np.float64]) -> list[str]:
        """Return lines on where a parameter decided nothing; ``scores`` has a row for each cell."""
        symbol = _GREEK[name][0] if name in _GREEK else one_line(name)
        notes = []
        if name in self.inactive:
            notes.append(f"The constraint of {symbol} was never active in the refitted model.")
        is_binned = len(scale.labels) > scale.size
        for first, last in [] if is_binned else _alike(scores):
            word = "and" if last == first + 1 else "to"
            values = f"{scale.labels[first]} {word} {scale.labels[last]}"
            notes.append(f"{symbol} = {values} score exactly alike.")
        return [line for note in notes for line in wrap(note, _NOTE_WIDTH)]

    def _checked_scores(self) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        scores = np.asarray(self.scores, dtype=float)
        pruned = np.asarray(np.zeros_like(scores) if self.pruned is None else self.pruned, bool)
        shapes = [(len(self.x_values),), (len(self.y_values),), scores.shape, pruned.shape]
        if len(set(shapes)) > 1:
            raise ValueError(
                "x_values, y_values, scores and pruned need one entry for each trial; "
                f"their shapes are {shapes}."
            )
        scored = np.isfinite(scores) & ~pruned
        if not scored.any():
            raise ValueError(
                f"There is no score to draw: of {len(scores)} trials with both parameters, "
                f"{pruned.sum()} were pruned and {(~pruned).sum()} failed."
            )
        return np.where(scored, scores, np.nan), pruned

    def _write_cells(
        self, ax: "Axes", cells: list[tuple[int, int]], pruned: NDArray[np.bool_]
    ) -> None:
        """Write the scores. ``cells`` has each trial's row and column."""
        binned = self.x_edges is not None or self.y_edges is not None
        with_pruned = set(compress(cells, pruned))
        for (row, column), n_trials in sorted(Counter(cells).items()):
            score = self.scores_[row, column]
            if np.isnan(score):
                text = "pruned" if (row, column) in with_pruned else "failed"
                ink = GREY
            else:
                text = f"{score:.3f}" if 0.01 <= abs(score) < 10 or not score else f"{score:.3g}"
                light = np.dot(self.im_.to_rgba(score)[:3], (0.299, 0.587, 0.114)) > 0.5
                ink = "black" if light else "white"
            if binned:
                text += f"\nn = {n_trials}"
            ax.text(column, row, text, ha="center", va="center", color=ink, fontsize="small")


def _alike(scores: NDArray[np.float64]) -> list[tuple[int, int]]:
    """Return the first and last row of each run of equal rows; a missing score equals none."""
    is_like_next = (scores[:-1] == scores[1:]).all(axis=1)
    borders = np.flatnonzero(np.diff(is_like_next, prepend=False, append=False)).tolist()
    return list(zip(borders[::2], borders[1::2], strict=True))


class _Scale(NamedTuple):
    cells: NDArray[np.intp]
    size: int
    ticks: ArrayLike
    labels: list[str]


def _scale(values: Sequence[object], edges: Sequence[float] | None, axis: str) -> _Scale:
    """Put each trial in a cell along one axis; cell ``i`` is centred on ``i``."""
    if edges is not None:
        numbers = np.asarray(values, dtype=float)
        size = len(edges) - 1
        rising = size > 0 and (np.diff(edges) > 0).all()
        if not rising or not ((edges[0] <= numbers) & (numbers <= edges[-1])).all():
            raise ValueError(f"{axis}_edges must rise and enclose all {axis}_values; got {edges}.")
        cells = np.minimum(np.searchsorted(edges, numbers, side="right") - 1, size - 1)
        return _Scale(cells, size, np.arange(size + 1) - 0.5, _labels(edges))
    # Values such as lists and estimators can be neither hashed nor sorted.
    keys = [value if isinstance(value, Real) else str(value) for value in values]
    distinct = list(dict.fromkeys(keys))
    distinct.sort(key=lambda key: np.inf if isinstance(key, str) else float(key))
    cells = np.array([distinct.index(key) for key in keys])
    return _Scale(cells, len(distinct), np.arange(len(distinct)), _labels(distinct))


def _labels(values: Sequence[object]) -> list[str]:
    """Name the values, with as few digits as tell them apart."""
    for digits in range(3, 18):
        labels = [
            one_line(value) if isinstance(value, str | Integral) else f"{value:.{digits}g}"
            for value in values
        ]
        if len(set(labels)) == len(labels):
            break
    return [
        label if len(label) <= _MAX_TICK_LENGTH else label[: _MAX_TICK_LENGTH - 1] + "…"
        for label in labels
    ]
