"""``n_jobs`` spreads the reading and the mining, and changes no result."""

import os
from pathlib import Path

import joblib
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from skarg import ArgumentMiner, StanceClassifier
from skarg._utils.workers import Runner
from skarg.discussions import summarize

TEXTS = pd.read_csv(Path(__file__).parents[1] / "examples/data/comments.csv")["text"][:16].tolist()
TOPIC = "The town should keep its swimming pool open"


def stances(n_jobs):
    model = StanceClassifier.pretrained(n_jobs=n_jobs, cache=False)
    return model.assess(pd.DataFrame({"text": TEXTS, "topic": TOPIC}))


def mined(n_jobs):
    documents = ArgumentMiner.pretrained().set_params(n_jobs=n_jobs).predict(TEXTS)
    rows = [
        (each.text, part.text, part.label, part.probability, each.link_matrix().tolist())
        for each in documents
        for part in each.components
    ]
    return pd.DataFrame(rows)


def sides(n_jobs):
    return summarize(TEXTS, TOPIC, n_jobs=n_jobs).to_frame()


def themes(n_jobs):
    return summarize(TEXTS, question="What should we do with the pool?", n_jobs=n_jobs).to_frame()


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=2, threads_per_worker=1, **local) as client:
        yield client


@pytest.mark.slow
@pytest.mark.parametrize("job", [stances, mined, sides, themes])
def test_dask_workers_give_the_serial_result(client, job, tmp_path, monkeypatch):
    def n_tasks():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = n_tasks()
    with joblib.parallel_config(backend="dask"):
        remote = job(2)
    assert n_tasks() > before
    monkeypatch.setenv("SKARG_CACHE", str(tmp_path))  # Or it would read what the workers wrote.
    assert_frame_equal(remote, job(1), atol=1e-4)


@pytest.mark.parametrize("job", [stances, mined])
def test_processes_give_the_serial_result(job):
    assert_frame_equal(job(2), job(None), atol=1e-4)


def test_runs_keep_their_order_and_leave_this_process():
    words = ["aaa", "b", "cc", "dddd", "e"]
    results = list(Runner(2).map(lambda run: (run, os.getpid()), words, "Reading", 4, len))
    assert [run for run, _ in results] == [["aaa", "b"], ["cc", "dddd"], ["e"]]
    assert os.getpid() not in {process for _, process in results}


@pytest.mark.parametrize("job", [stances, mined, sides])
def test_no_workers_is_refused(job):
    with pytest.raises(ValueError, match="n_jobs must be an integer of at least 1"):
        job(0)
