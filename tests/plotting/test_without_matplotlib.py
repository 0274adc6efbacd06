import sys

import pytest

from skarg import plotting

DISPLAYS = [
    plotting.ArgumentGraphDisplay([], []),
    plotting.ComparisonDisplay(None),
    plotting.ConstraintHistoryDisplay([]),
    plotting.FragmentDisplay(None, []),
    plotting.SearchHeatmapDisplay([], [], []),
    plotting.TopFragmentsDisplay(None),
]


@pytest.mark.parametrize("display", DISPLAYS, ids=lambda display: type(display).__name__)
def test_plotting_names_the_extra(display, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        display.plot()
