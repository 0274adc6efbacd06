import re
import subprocess
import sys
from pathlib import Path

import pytest

import skarg


def test_readers_and_kernels_import_no_torch():
    script = (
        "import sys, skarg; skarg.io.read_brat, skarg.kernels.tree_kernel, skarg.Document,"
        "skarg.datasets.load_sample(); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_mining_imports_nothing_that_only_training_needs():
    slow = {"nltk", "skorch", "torch._dynamo", "torch_geometric", "transformers"}
    script = (
        "import sys, skarg; miner = skarg.ArgumentMiner.pretrained; text = 'We must act. It pays.';"
        "miner().predict([text]); print(*sys.modules)"
    )
    assert not slow & {*subprocess.check_output([sys.executable, "-c", script], text=True).split()}


def test_every_public_name_loads():
    assert [getattr(skarg, name).__name__ for name in skarg.__all__] == skarg.__all__
    with pytest.raises(AttributeError, match="attribute Nothing"):
        _ = skarg.Nothing


def test_packages_import_each_other_through_their_doors():
    root, reached = Path(skarg.__file__).parent, []
    for file in root.rglob("*.py"):
        for package, module in re.findall(r"from skarg\.(\w+)\.(\w+)", file.read_text("utf-8")):
            # Frozen code was part of the package whose past it holds.
            is_frozen = "_frozen" in (module, file.parent.name)
            if package not in (file.relative_to(root).parts[0], "_utils") and not is_frozen:
                reached.append(f"{file.relative_to(root)} imports {package}.{module}")
    assert reached == []
