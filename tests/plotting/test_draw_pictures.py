import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot

from skarg import datasets

EXAMPLE = Path(__file__).parents[2] / "examples" / "draw_pictures.py"
WITHOUT_MATPLOTLIB = """
import sys
sys.modules["matplotlib"] = None
from skarg.plotting import *

assert "torch" not in sys.modules
for display in (
    FragmentDisplay(None, []),
    TopFragmentsDisplay(None),
    ConstraintHistoryDisplay([]),
    SearchHeatmapDisplay([], [], []),
    ArgumentGraphDisplay([], []),
):
    try:
        display.plot()
    except ImportError as error:
        print(error)
"""


def test_without_matplotlib_the_import_works_and_plotting_names_the_extra():
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_MATPLOTLIB], text=True)
    assert output.count('pip install ".[plot]"') == 5


@pytest.fixture
def small_sample(monkeypatch):
    load = datasets.load_sample

    def load_less(subset):
        sample = load(subset)
        sample.update({key: sample[key][:60] for key in ("data", "target", "groups")})
        sample.documents = sample.documents[:12]
        return sample

    monkeypatch.setattr(datasets, "load_sample", load_less)


@pytest.mark.usefixtures("small_sample")
def test_the_example_draws_five_pictures(tiny_bert, tmp_path, monkeypatch, capsys):
    folder = tmp_path / "new" / "pictures"
    arguments = ["--out", str(folder), "--max-epochs", "1", "--encoder", tiny_bert]
    monkeypatch.setattr(sys, "argv", [EXAMPLE.name, *arguments])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    names = {"fragments", "top_fragments", "constraint_history", "search_heatmap", "argument_graph"}
    assert {file.stem for file in folder.iterdir() if pyplot.imread(file).std() > 0.02} == names
    assert f"The pictures are in {folder.resolve()}" in capsys.readouterr().out
    assert pyplot.get_fignums() == []


def test_the_example_skips_the_graph_without_an_encoder(tmp_path, capsys):
    link_pictures = runpy.run_path(str(EXAMPLE))["link_pictures"]
    assert list(link_pictures(str(tmp_path / "absent"), 1)) == []
    assert capsys.readouterr().out.startswith("Skipping the argument graph.")
