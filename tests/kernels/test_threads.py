import pytest
from joblib import Parallel, delayed, parallel_config

from skarg.kernels import _threads
from skarg.kernels._threads import count_threads


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch):
    monkeypatch.setattr(_threads, "cpu_count", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.parametrize(
    ("share", "expected"),
    [("", [8, 7]), ("0", [8, 7]), ("99", [8, 7]), ("4", [4, 3]), ("4,2", [4, 3]), ("1", [1, 1])],
)
def test_negative_counts_keep_to_the_share_of_the_process(monkeypatch, share, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", share)
    assert [count_threads(n_jobs) for n_jobs in (None, 5, -1, -2)] == [1, 5, *expected]


def test_a_search_on_threads_gets_no_more_of_them():
    with parallel_config(backend="threading", n_jobs=2):
        assert count_threads(None) == 1
        assert Parallel()(delayed(count_threads)(-1) for _ in range(2)) == [1, 1]
