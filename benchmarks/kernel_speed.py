"""The normalised Gram matrix of AbstRCT trees: time for a pair, alone or beside another program.

A pair is an entry of one triangle, diagonal included. One thread is timed in CPU seconds, and the
gain from a second thread by the clock, which needs two idle cores. skarg's time includes indexing.

The peer is run as ``COMMAND FILE KERNEL``. FILE has one bracketed tree a line, and KERNEL is stk,
sstk or ptk, with λ = μ = 0.4. It prints its CPU seconds and the sum of the whole normalised matrix.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from skarg import TreeGraphTransformer
from skarg.datasets import load_abstrct
from skarg.kernels import tree_kernel

parser = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
)
parser.add_argument("--trees", type=int, default=1500)
parser.add_argument("--kernels", nargs="+", default=["stk", "sstk", "ptk"])
parser.add_argument("--repeats", type=int, default=5, help="skarg's best run counts")
parser.add_argument("--peer", metavar="COMMAND", help="a program to compare with; run once")
parser.add_argument("--peer-ptk-trees", type=int, help="give the peer a random subset for ptk")
options = parser.parse_args()


def microseconds(seconds, graphs):
    return 1e6 * seconds / (len(graphs) * (len(graphs) + 1) / 2)


def best_times(graphs, kernel, n_jobs):
    """Return the least CPU time and the least clock time."""
    runs = []
    for _ in range(options.repeats):
        cpu, clock = time.process_time(), time.perf_counter()
        tree_kernel(graphs, kernel=kernel, n_jobs=n_jobs)
        runs.append((time.process_time() - cpu, time.perf_counter() - clock))
    return np.min(runs, axis=0)


def run_peer(graphs, kernel):
    """Return the peer's seconds and checksum."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "trees.txt"
        lines = [tree.pformat(margin=sys.maxsize) + "\n" for tree in graphs.to_trees()]
        file.write_text("".join(lines), "utf-8")
        command = [*shlex.split(options.peer), str(file), kernel]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return map(float, output.split())


graphs = TreeGraphTransformer(encoder=None).transform(load_abstrct("train").data[: options.trees])
print(f"{len(graphs)} trees of {graphs.n_nodes.mean():.0f} nodes on average")
tree_kernel(graphs[:2])  # Loads the compiled loops.
rows = {}
for kernel in options.kernels:
    cpu, clock = best_times(graphs, kernel, 1)
    _, two_threads = best_times(graphs, kernel, 2)
    rows[kernel] = row = {
        "µs a pair, one thread": microseconds(cpu, graphs),
        "µs a pair, two threads": microseconds(two_threads, graphs),
        "gain from the second": clock / two_threads,
    }
    if options.peer:
        shared = graphs
        if kernel == "ptk" and options.peer_ptk_trees:
            shared = graphs[np.random.default_rng(0).permutation(len(graphs))]
            shared = shared[: options.peer_ptk_trees]
        seconds, checksum = run_peer(shared, kernel)
        row["trees given to the peer"] = len(shared)
        row["µs a pair, peer"] = microseconds(seconds, shared)
        row["times faster than the peer"] = microseconds(seconds, shared) / microseconds(
            cpu, graphs
        )
        row["relative gap in checksums"] = abs(
            tree_kernel(shared, kernel=kernel).sum() / checksum - 1
        )
print(pd.DataFrame(rows).to_string(float_format="{:.4g}".format))
