"""Pictures, which need matplotlib, and the HTML reports, which do not.

As in scikit-learn, a display's constructor holds the data and its ``plot`` draws it, while the
``from_...`` methods do both. Text is drawn as typed, with no mathtext. For a script that
matplotlib's default font lacks, such as Chinese, first set ``rcParams["font.family"]``.
"""

from skarg.plotting._argument_graph import ArgumentGraphDisplay
from skarg.plotting._comparison import ComparisonDisplay
from skarg.plotting._fragments import FragmentDisplay
from skarg.plotting._heatmap import SearchHeatmapDisplay
from skarg.plotting._history import ConstraintHistoryDisplay
from skarg.plotting._length import ExplanationLengthDisplay
from skarg.plotting._outline import outline as outline
from skarg.plotting._report import format_html as format_html, write_html
from skarg.plotting._summary import format_summary_html as format_summary_html, write_summary
from skarg.plotting._top_fragments import TopFragmentsDisplay

__all__ = [
    "ArgumentGraphDisplay",
    "ComparisonDisplay",
    "ConstraintHistoryDisplay",
    "ExplanationLengthDisplay",
    "FragmentDisplay",
    "SearchHeatmapDisplay",
    "TopFragmentsDisplay",
    "write_html",
    "write_summary",
]
