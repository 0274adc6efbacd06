"""How many threads a kernel may use."""

import os

from joblib import cpu_count
from joblib.parallel import get_active_backend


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
