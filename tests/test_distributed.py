"""Searches on real worker processes."""

import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import optuna
import pytest
from joblib.externals.loky import get_reusable_executor
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV

from skarg import Graphs, TreeGraphTransformer, TreeKernelSVC
from skarg.datasets import load_sample
from skarg.kernels._threads import count_threads

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[1] / "examples"

# Runs an example whose third trial never ends, so that a kill is sure to land inside a trial.
STALLED = """
import itertools, runpy, sys, time
from sklearn import model_selection

calls, score = itertools.count(), model_selection.cross_val_score

def stalling(*arguments, **keywords):
    if next(calls) == 2:
        time.sleep(1)  # Lets the first heartbeat reach the storage.
        print("stalled", flush=True)
        time.sleep(600)
    return score(*arguments, **keywords)

model_selection.cross_val_score = stalling
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


def test_dask_gives_the_serial_scores(monkeypatch):
    distributed = pytest.importorskip("distributed")
    import torch

    example = runpy.run_path(str(EXAMPLES / "dask_search.py"))
    seen = {}

    class WatchedClient(distributed.Client):
        def __exit__(self, *error):
            seen["tasks"] = self.run(lambda dask_worker: dask_worker.state.executed_count)
            seen["threads"] = self.run(count_threads, -1)
            super().__exit__(*error)

    monkeypatch.setitem(example["main"].__globals__, "Client", WatchedClient)
    monkeypatch.setattr(sys, "argv", ["dask_search", "--max-epochs", "2"])
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    # Sums are rounded differently on another number of threads, and each worker has one.
    n_threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        remote = example["main"]()
        sample = load_sample("train")
        serial = example["search"](TreeGraphTransformer().transform(sample.data), sample, 2)
    finally:
        torch.set_num_threads(n_threads)

    assert all(seen["tasks"].values())
    assert list(seen["threads"].values()) == [1, 1]
    for key in ("split0_test_score", "split1_test_score"):
        assert_array_equal(remote.cv_results_[key], serial.cv_results_[key])


def test_optuna_workers_resume_after_a_kill(tmp_path):
    storage = f"sqlite:///{tmp_path / 'study.db'}"
    arguments = [EXAMPLES / "optuna_workers.py", "--storage", storage, "--grace", "4"]
    command = [sys.executable, "-c", STALLED, *arguments, "--workers", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as worker:
        try:
            assert worker.stdout.readline() == "stalled\n"
        finally:
            worker.kill()
    study = optuna.load_study(study_name="skarg", storage=storage)
    before = study.trials
    assert [trial.state.name for trial in before] == ["COMPLETE", "COMPLETE", "RUNNING"]

    command = [sys.executable, *arguments, "--workers", "2", "--trials", "12"]
    resumed = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert resumed.returncode == 0, resumed.stderr
    assert "Traceback" not in resumed.stderr
    after = study.trials
    assert after[:2] == before[:2]
    assert after[2].state.name == "FAIL"
    complete = [trial for trial in after if trial.state.name == "COMPLETE"]
    assert len(complete) >= 12
    assert all(trial.state.is_finished() for trial in after)
    assert [trial.params for trial in complete].count(before[2].params) == 1


def test_joblib_workers_share_the_cores_and_the_graphs(monkeypatch, toy_trees):
    for library in ("OMP", "MKL", "OPENBLAS"):
        monkeypatch.delenv(f"{library}_NUM_THREADS", raising=False)

    # Both are defined here so that they are pickled by value.
    class WatchedGraphs(Graphs):
        def __getitem__(self, key):
            note = {"shared": isinstance(self.features, np.memmap)}
            return replace(Graphs.__getitem__(self, key), fingerprint=note)

    def report(model, X, y):
        import torch
        from threadpoolctl import threadpool_info

        return {
            "shared": X.fingerprint["shared"],
            "torch": torch.get_num_threads(),
            "blas": max(pool["num_threads"] for pool in threadpool_info()),
            "kernel": count_threads(model.n_jobs),
        }

    trees, labels, _ = toy_trees
    graphs = Graphs.from_trees(trees)
    features = np.ones((len(graphs.features), 4096), np.float16)
    graphs = WatchedGraphs(**vars(graphs) | {"features": features})
    search = GridSearchCV(
        TreeKernelSVC(n_jobs=-1),
        {"n_landmarks": [None, 10]},
        scoring=report,
        cv=2,
        n_jobs=2,
        refit=False,
        error_score="raise",
    )
    try:
        results = search.fit(graphs, labels).cv_results_
    finally:
        get_reusable_executor(reuse=True).shutdown()
    assert results["mean_test_shared"].min() == 1
    for library in ("torch", "blas", "kernel"):
        assert results[f"mean_test_{library}"].max() <= max(joblib.cpu_count() // 2, 1), library
