"""How many threads a kernel may use, and running its tasks on them."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count
from joblib.parallel import get_active_backend

_Task = TypeVar("_Task")


def count_threads(n_jobs: int | None) -> int:
    """Return the threads that ``n_jobs`` stands for; -1 is this process's share of the cores.

    joblib's own count would give each worker the whole machine, and on Dask the whole cluster.
    """
    if n_jobs is None or n_jobs > 0:
        return int(n_jobs or 1)
    # joblib and Dask tell their worker processes their share in this variable.
    share = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if share.isdecimal() and int(share):
        cores = min(int(share), cpu_count())
    else:
        cores = 1 if get_active_backend()[0].nesting_level else cpu_count()
    return max(cores + 1 + int(n_jobs), 1)


def run_tasks(work: Callable[[_Task], None], tasks: Sequence[_Task], n_threads: int) -> None:
    """Call ``work`` on each task, in order of starting."""
    if n_threads == 1 or len(tasks) == 1:
        for task in tasks:
            work(task)
        return
    queue = deque(tasks)

    def drain() -> None:
        try:
            while True:
                try:
                    task = queue.popleft()
                except IndexError:
                    return
                work(task)
        finally:
            # After an error or Ctrl-C, only the tasks that have started are waited for.
            queue.clear()

    n_others = min(n_threads, len(tasks)) - 1
    with ThreadPoolExecutor(n_others) as pool:
        others = [pool.submit(drain) for _ in range(n_others)]
        # Python delivers Ctrl-C to the calling thread, so that one takes tasks too.
        drain()
    for other in others:
        other.result()
