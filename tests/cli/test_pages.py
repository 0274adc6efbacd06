import re
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.parametrize("page", ["command", "saving"])
def test_the_manuals_python_runs_as_written(page, tmp_path, monkeypatch):
    text = (Path(__file__).parents[2] / "docs" / f"{page}.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    assert list(tmp_path.iterdir())
