import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import skarg


def test_readers_and_kernels_import_no_torch():
    script = (
        "import sys, skarg; skarg.io.read_brat, skarg.kernels.tree_kernel, skarg.Document,"
        "skarg.datasets.load_sample(); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_every_public_name_loads():
    assert [getattr(skarg, name).__name__ for name in skarg.__all__] == skarg.__all__
    with pytest.raises(AttributeError, match="no attribute 'Nothing'"):
        _ = skarg.Nothing


@pytest.mark.slow
def test_the_wheel_holds_the_weights_and_the_sample(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[1], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        sizes = {entry.filename: entry.file_size for entry in wheel.infolist()}
    assert 1e6 < sizes["skarg/parsing/models/skarg-en-1.npz"] <= 25e6
    assert {"skarg/py.typed", "skarg/parsing/models/MODEL_CARD.md"} <= set(sizes)
    assert {"skarg/plotting/_report.css", "skarg/plotting/_report.js"} <= set(sizes)
    assert any(name.startswith("skarg/mining/models/skarg-cdcp-1") for name in sizes)
    assert sum(name.endswith(".ann") for name in sizes) == 60
