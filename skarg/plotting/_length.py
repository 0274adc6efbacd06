"""A search's scores against the length of its explanations."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import pandas as pd
from sklearn.base import BaseEstimator

from skarg.plotting._inputs import check_table
from skarg.plotting._style import (
    AS_TYPED,
    GREY,
    Look,
    colour,
    draw_legend,
    one_line,
    require_matplotlib,
)
from skarg.plotting._trials import read_lengths

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_COLUMNS = ("series", "alpha", "length", "score")
_MAX_SERIES = 10
_ABOVE: Look = {"xytext": (0, 5), "textcoords": "offset points", "ha": "center", "size": "x-small"}


class ExplanationLengthDisplay:
    """What a TC-GNN's score gains as its explanations get longer, beside other models.

    A line joins the candidates that differ only in α, which is written above its best one. Of any
    other model the best candidate is drawn, as a dashed level with a star at the length of the
    whole tree. A bar is the standard deviation between the folds, and a difference within it may be
    chance. Build the display with :meth:`from_search`.

    Parameters
    ----------
    table : pandas.DataFrame
        A row for each candidate, with the name of its ``series``, its ``alpha`` (NaN for another
        model), its explanations' mean ``length`` in nodes, its ``score``, and perhaps that score's
        ``deviation``.
    score_name : str, default="score"
        The title of the vertical axis.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes that were drawn in.
    figure_ : matplotlib.figure.Figure
        Their figure, which ``savefig`` writes to a file.

    See Also
    --------
    skarg.inspection.neg_explanation_length : The scorer that measures the length.
    SearchHeatmapDisplay : One score over α and δ.
    """

    def __init__(self, table: pd.DataFrame, *, score_name: str = "score") -> None:
        self.table = table
        self.score_name = score_name

    @classmethod
    def from_search(
        cls,
        search: BaseEstimator | Sequence[BaseEstimator],
        *,
        metric: str | None = None,
        ax: "Axes | None" = None,
    ) -> Self:
        """Draw the mean test scores of one search or several.

        Parameters
        ----------
        search : estimator or list of estimators
            A fitted search such as ``GridSearchCV``, or a pipeline that ends in one. Its
            ``scoring`` is a dict that holds :func:`~skarg.inspection.neg_explanation_length`.
            Several searches should have the same splits and ``scoring``.
        metric : str, optional
            The key of ``scoring`` to draw. By default it is the first besides the length.
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. By default a new figure is made.

        Returns
        -------
        ExplanationLengthDisplay
            The display, with ``ax_`` and ``figure_`` set.
        """
        searches = list(search) if isinstance(search, list | tuple) else [search]
        if not searches:
            raise ValueError("search is an empty list; pass at least one fitted search.")
        tables = []
        for each in searches:
            table, metric = read_lengths(each, metric)
            tables.append(table)
        return cls(pd.concat(tables, ignore_index=True), score_name=str(metric)).plot(ax)

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw the candidates.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. By default a new figure is made.

        Returns
        -------
        ExplanationLengthDisplay
            The display, with ``ax_`` and ``figure_`` set.
        """
        require_matplotlib()
        from matplotlib import pyplot

        check_table(self.table, _COLUMNS, "from_search")
        scored = self.table.dropna(subset="score")
        if scored.empty:
            raise ValueError("There is no score to draw; every candidate failed.")
        if ax is None:
            ax = pyplot.subplots(figsize=(6, 4), layout="constrained")[1]
        is_other = scored["alpha"].isna()
        legend = _draw_series(ax, scored[~is_other].dropna(subset="length"))
        others = scored[is_other].sort_values("score", ascending=False).drop_duplicates("series")
        for row in others.itertuples():
            shade = colour(len(legend))
            ax.axhline(row.score, color=shade, linestyle="--", linewidth=1)
            look: Look = {"color": shade, "linestyle": "--", "linewidth": 1, "markersize": 10}
            [legend[row.series]] = ax.plot(row.length, row.score, marker="*", **look)
        if "deviation" in scored:
            drawn = pd.concat([scored[~is_other], others])
            ends = [drawn["score"] + sign * drawn["deviation"] for sign in (-1, 1)]
            ax.vlines(drawn["length"], *ends, color=GREY, alpha=0.4, linewidth=1, zorder=1)
        ax.set_xlabel("Nodes in an explanation")
        ax.set_ylabel(one_line(self.score_name), **AS_TYPED)
        ax.margins(0.08, 0.15)
        ax.set_xlim(left=0)
        ax.spines[["top", "right"]].set_visible(False)
        names = [one_line(name) for name in legend]
        draw_legend(ax, list(legend.values()), names, {"loc": "best", "fontsize": "small"})
        self.ax_ = ax
        self.figure_ = ax.figure
        return self


def _draw_series(ax: "Axes", table: pd.DataFrame) -> dict[str, "Line2D"]:
    """Draw the candidates that have an α, and return the lines by name."""
    if table["series"].nunique() > _MAX_SERIES:  # As in a random search.
        return {"TC-GNN": ax.plot(table["length"], table["score"], "o", color=colour(0))[0]}
    lines: dict[str, Line2D] = {}
    for name, rows in table.groupby("series", sort=False):
        rows = rows.sort_values("alpha")
        [lines[str(name)]] = ax.plot(rows["length"], rows["score"], "o-", color=colour(len(lines)))
    for row in table.sort_values("score", ascending=False).drop_duplicates("alpha").itertuples():
        ax.annotate(f"α={row.alpha:.2g}", (row.length, row.score), color=GREY, **_ABOVE)
    return lines
