"""Constraint violations and multipliers over training."""

import re
from collections.abc import Mapping, Sequence
from itertools import count
from textwrap import fill
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skarg.plotting._inputs import fitted_model
from skarg.plotting._style import (
    AS_TYPED,
    GREY,
    Look,
    colour,
    draw_legend,
    one_line,
    require_matplotlib,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_Epoch = Mapping[str, float]
_Panels: TypeAlias = "Axes | Sequence[Axes] | NDArray[np.object_] | None"

_IN_LATER_LAYER = re.compile(r"(?P<name>.+)_(?P<layer>[1-9]\d*)")
# A constraint keeps its colour from one model's picture to the next.
_SERIES = {"contiguity": 0, "overlap": 1, "intensity": 2, "stk": 3, "sstk": 3, "out_degree": 0}
_MARKERS = "os^DvPX"
_STATEMENTS = ("rule ", "share ")
_BUILT_IN = ("contiguity", "stk", "sstk", "overlap")
_LEGEND_WIDTH = 32


class ConstraintHistoryDisplay:
    """How well a model kept its constraints, over the epochs of training.

    The upper panel has each constraint's mean violation, solid for training and dashed for
    validation. The lower panel has its multiplier, which is the weight that training gives to the
    constraint. Each pooling layer gets a column.

    Rules and class shares are measured on the unlabelled training rows alone, and a share's
    multiplier is negative while it holds the class down. The default TC-GNN chooses among fragments
    that have the right shape and overlap, so those constraints are named and not drawn.

    Parameters
    ----------
    history : sequence of dict
        An estimator's ``history_``. For each epoch and constraint it has ``lambda_<name>``,
        ``train_<name>`` and, if there was a validation set, ``valid_<name>``.
    best_epoch : int, optional
        The epoch whose weights were kept, from 1. A grey bar marks it.
    tolerance : float, optional
        The violation above which a multiplier grows. A dotted line marks it.
    exact : sequence of str, default=()
        The constraints that have no tolerance, besides rules and shares.
    built_in : sequence of str, default=()
        The constraints that hold by construction.

    Attributes
    ----------
    axes_ : ndarray of matplotlib.axes.Axes, of shape (2, n_layers)
        Violations in the first row, multipliers in the second.
    ax_ : matplotlib.axes.Axes
        The first panel, ``axes_[0, 0]``.
    figure_ : matplotlib.figure.Figure
        The panels' figure, which ``savefig`` writes to a file.

    See Also
    --------
    skarg.TCGNNClassifier, skarg.GCNLinkPredictor : The models that train under constraints.
    """

    def __init__(
        self,
        history: Sequence[_Epoch],
        *,
        best_epoch: int | None = None,
        tolerance: float | None = None,
        exact: Sequence[str] = (),
        built_in: Sequence[str] = (),
    ) -> None:
        self.history = history
        self.best_epoch = best_epoch
        self.tolerance = tolerance
        self.exact = exact
        self.built_in = built_in

    @classmethod
    def from_estimator(cls, estimator: BaseEstimator, *, ax: _Panels = None) -> Self:
        """Draw how a fitted model's training went.

        Parameters
        ----------
        estimator : estimator
            A :class:`~skarg.TCGNNClassifier` or :class:`~skarg.GCNLinkPredictor` that was fitted
            under constraints, or a pipeline or search that ends in one.
        ax : matplotlib.axes.Axes, or array of them of shape (2, n_layers), optional
            Where to draw. A single subplot is divided into the panels. By default they get a new
            figure.

        Returns
        -------
        ConstraintHistoryDisplay
            The display, with ``axes_`` and ``figure_`` set.
        """
        model = fitted_model(estimator, "multipliers_", "a TCGNNClassifier or a GCNLinkPredictor")
        ascends = getattr(model, "constraint_weights", None) is None and model.dual_rate > 0
        tolerance = model.tolerance if ascends else None
        chooses_fragments = getattr(model, "_evidence_", None) is not None
        names = list(model.multipliers_[0]) if chooses_fragments else []
        return cls(
            model.history_,
            best_epoch=model.best_epoch_,
            tolerance=tolerance,
            exact=[name for name in names if name != "intensity"],
            built_in=[name for name in names if name in _BUILT_IN],
        ).plot(ax)

    def plot(self, ax: _Panels = None) -> Self:
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, or array of them of shape (2, n_layers), optional
            Where to draw. A single subplot is divided into the panels. By default they get a new
            figure.

        Returns
        -------
        ConstraintHistoryDisplay
            The display, with ``axes_`` and ``figure_`` set.
        """
        require_matplotlib()
        from matplotlib.lines import Line2D

        rows = list(self.history)
        layers = _constraints(rows)
        self.axes_ = _panels(ax, len(layers))
        self.ax_ = self.axes_[0, 0]
        self.figure_ = self.ax_.figure
        names = dict.fromkeys(name for keys in layers.values() for name in keys)
        drawn = [name for name in names if name not in self.built_in]
        series = _series(drawn)
        legend: dict[str, Line2D] = {}
        for (layer, keys), (upper, lower) in zip(layers.items(), self.axes_.T, strict=True):
            for name, key in keys.items():
                if name in drawn:
                    legend[name] = _draw_curves(upper, lower, rows, key, series[name])
            marks = self._finish_column(upper, lower, len(rows), drawn)
            if len(layers) > 1:
                upper.set_title(f"Pooling layer {layer}", fontsize="medium")
        if self.built_in:
            note = f"Held by construction: {', '.join(self.built_in)}"
            self.ax_.set_title(note, loc="left", fontsize="small", **AS_TYPED)
        self.axes_[0, 0].set_ylabel("Mean violation")
        self.axes_[1, 0].set_ylabel("Multiplier λ")
        if any(f"valid_{key}" in rows[0] for keys in layers.values() for key in keys.values()):
            legend["training"] = Line2D([], [], color=GREY)
            legend["validation"] = Line2D([], [], color=GREY, linestyle="--", linewidth=1)
        _place_legend(self.axes_[0], legend | marks, outside=ax is None)
        return self

    def _finish_column(
        self, upper: "Axes", lower: "Axes", n_epochs: int, names: list[str]
    ) -> dict[str, "Line2D"]:
        """Draw the marks and the scales, and return the marks by their names in the legend."""
        from matplotlib.ticker import MaxNLocator

        marks = {}
        look: Look
        lenient = [
            name for name in names if not name.startswith(_STATEMENTS) and name not in self.exact
        ]
        if self.tolerance is not None and lenient:
            title = "tolerance" if lenient == names else f"tolerance of {', '.join(lenient)}"
            look = {"color": GREY, "linewidth": 1, "linestyle": ":", "gid": "tolerance"}
            marks[title] = upper.axhline(self.tolerance, **look)
        for panel in (upper, lower):
            if self.best_epoch is not None:
                look = {"color": GREY, "linewidth": 5, "alpha": 0.3, "zorder": 0, "gid": "best"}
                marks[f"best epoch ({self.best_epoch})"] = panel.axvline(self.best_epoch, **look)
            panel.set_xlim(0.5, n_epochs + 0.5)
            panel.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
            low = min(panel.dataLim.y0, 0)
            high = max(panel.get_ylim()[1], 0)
            panel.set_ylim(low - 0.04 * (high - low), high)
            if low < 0:
                panel.axhline(0, color=GREY, linewidth=0.5, zorder=0)
            panel.spines[["top", "right"]].set_visible(False)
        upper.tick_params(labelbottom=False)
        lower.set_xlabel("Epoch")
        return marks


def _constraints(rows: list[_Epoch]) -> dict[int, dict[str, str]]:
    """Return, for each layer, its constraints' names and their keys in the history."""
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        raise ValueError(
            "history must hold a dict for each epoch, as an estimator's history_ does."
        )
    layers: dict[int, dict[str, str]] = {}
    keys = [column.removeprefix("lambda_") for column in rows[0] if column.startswith("lambda_")]
    for key in keys:
        # A user's own name may end in a number too, but then the first layer lacks its stem.
        match = _IN_LATER_LAYER.fullmatch(key)
        if match and match["name"] in keys and not key.startswith(_STATEMENTS):
            layers.setdefault(int(match["layer"]), {})[match["name"]] = key
        else:
            layers.setdefault(1, {})[key] = key
    if not layers:
        raise ValueError(
            "The model was trained under no constraint, so there is nothing to draw. "
            "TCGNNClassifier needs a kernel, and GCNLinkPredictor needs constraints."
        )
    return dict(sorted(layers.items()))


def _series(names: list[str]) -> dict[str, int]:
    """Give each constraint the number of its colour and marker."""
    series = {name: _SERIES[name] for name in names if name in _SERIES}
    taken = set(series.values())
    free = (number for number in count() if number not in taken)
    return series | {name: next(free) for name in names if name not in series}


def _panels(ax: _Panels, n_layers: int) -> NDArray[np.object_]:
    from matplotlib import pyplot
    from matplotlib.axes import Axes

    if ax is None:
        figure = pyplot.figure(figsize=(3.4 + 3 * n_layers, 4.4), layout="constrained")
        return figure.subplots(2, n_layers, sharex=True, squeeze=False)
    panels = list(np.ravel(np.array(ax, dtype=object)))
    place = ax.get_subplotspec() if isinstance(ax, Axes) else None
    if place is not None:
        grid = place.subgridspec(2, n_layers)
        panels[0].set_subplotspec(grid[0])
        panels += [panels[0].figure.add_subplot(grid[i]) for i in range(1, 2 * n_layers)]
    if len(panels) != 2 * n_layers:
        raise ValueError(
            f"ax must be one subplot, or an array of axes of shape (2, {n_layers}); "
            f"got {len(panels)} axes."
        )
    return np.array(panels, dtype=object).reshape(2, n_layers)


def _draw_curves(
    upper: "Axes", lower: "Axes", rows: list[_Epoch], key: str, number: int
) -> "Line2D":
    """Draw one constraint, and return its multiplier's line."""
    epochs = np.arange(1, len(rows) + 1)
    solid: Look = {
        "color": colour(number),
        "marker": _MARKERS[number % len(_MARKERS)],
        "markersize": 3.5,
        "markevery": len(rows) // 25 + 1,
    }
    dashed = solid | {"linestyle": "--", "linewidth": 1, "markerfacecolor": "none"}
    curves = (upper, "train", solid), (upper, "valid", dashed), (lower, "lambda", solid)
    for panel, prefix, look in curves:
        column = f"{prefix}_{key}"
        if column in rows[0]:
            panel.plot(epochs, [row.get(column, np.nan) for row in rows], gid=column, **look)
    return lower.lines[-1]


def _place_legend(row: NDArray[np.object_], entries: dict[str, "Line2D"], outside: bool) -> None:
    ax = row[-1]
    place: Look
    if outside:
        place = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "fontsize": "small"}
    else:
        # The caller's figure may have no room beside the axes, so make some above the curves.
        ncols = max(4 // len(row), 1)
        place = {"loc": "upper center", "ncols": ncols, "fontsize": "x-small", "columnspacing": 1}
        ax.set_ylim(top=1.6 * ax.get_ylim()[1])
    names = [fill(one_line(name), _LEGEND_WIDTH, max_lines=3, placeholder="…") for name in entries]
    draw_legend(ax, list(entries.values()), names, place)
    if outside:
        # Within the layout, a legend that is taller than its panel would push the two panels apart.
        legend = ax.get_legend()
        legend.set_in_layout(False)
        share = legend.get_window_extent().width / ax.figure.bbox.width
        ax.figure.get_layout_engine().set(rect=(0, 0, 0.98 - share, 1))
