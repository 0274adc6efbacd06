"""Pictures of fragments, training, searches and argument graphs. Drawing needs matplotlib."""

from skarg.plotting._argument_graph import ArgumentGraphDisplay
from skarg.plotting._fragments import FragmentDisplay
from skarg.plotting._heatmap import SearchHeatmapDisplay
from skarg.plotting._history import ConstraintHistoryDisplay
from skarg.plotting._top_fragments import TopFragmentsDisplay

__all__ = [
    "ArgumentGraphDisplay",
    "ConstraintHistoryDisplay",
    "FragmentDisplay",
    "SearchHeatmapDisplay",
    "TopFragmentsDisplay",
]
