"""A TC-GNN epoch on AbstRCT: against the usual PyG way, and with and without constraints.

The second table has the batch times of Table 6 in Ruggeri et al.
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import usual_pyg

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.datasets import load_abstrct, load_ibm2015

ONE_EPOCH = {"additive": False, "max_epochs": 1, "validation_fraction": 0, "random_state": 0}
MODELS = {
    "GNN + DiffPool": {"kernel": None},
    "no constraints": {"kernel": None, "pooling": "sigmoid"},
    **{kernel: {"kernel": kernel, "consistency": 0} for kernel in ("stk", "sstk", "ptk")},
    "stk with faithful fragments": {"kernel": "stk"},
}


def megabytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) / 1024 for line in lines if line.startswith(field))


def reset_peak():
    """Start a new record of peak memory, on Linux, and return the present use."""
    Path("/proc/self/clear_refs").write_text("5")
    return megabytes("VmRSS")


def trainer(way, graphs, codes):
    """Return a function that runs one epoch and gives its seconds."""
    if way != "usual PyG":
        model = TCGNNClassifier(**MODELS[way], **ONE_EPOCH)
        if model.kernel and model.consistency:
            model.set_params(max_epochs=2)  # Fragments join the training after a warm-up.
        return lambda: model.fit(graphs, codes).history_[-1, "dur"]
    epochs = usual_pyg.epochs(usual_pyg.as_data(graphs, codes))

    def run():
        start = time.perf_counter()
        next(epochs)
        return time.perf_counter() - start

    return run


def load(corpus, size=None):
    frame = (load_abstrct("train") if corpus == "abstrct" else load_ibm2015()).frame
    frame = frame.sample(size, random_state=0) if size else frame
    return TreeGraphTransformer().transform(frame), pd.factorize(frame["label"])[0]


def memory(way):
    """Return the peak that data and training add to a fresh process that has warmed up."""
    trainer(way, *load("abstrct", 4))()
    before = reset_peak()
    trainer(way, *load("abstrct"))()
    return megabytes("VmHWM") - before


def median_seconds(runs, repeats):
    # Taking turns spreads the machine's noise over all alike; the first round warms up.
    rounds = [{name: run() for name, run in runs.items()} for _ in range(repeats + 1)]
    return pd.DataFrame(rounds[1:]).median()


def inference(way, graphs, codes):
    model = TCGNNClassifier(**MODELS[way], **ONE_EPOCH).fit(graphs, codes)

    def run():
        start = time.perf_counter()
        model.predict(graphs)
        return time.perf_counter() - start

    return run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["epoch", "memory", "batches"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if "epoch" in options.parts:
        graphs, codes = load("abstrct")
        ways = ["usual PyG", "no constraints", "stk", "stk with faithful fragments"]
        seconds = median_seconds({w: trainer(w, graphs, codes) for w in ways}, options.repeats)
        print(f"Seconds an epoch, {len(graphs)} trees", seconds.round(2).to_string(), sep="\n")
    if "memory" in options.parts:
        for way in ("usual PyG", "stk"):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                print(f"{way}: {pool.submit(memory, way).result():.0f} MB", flush=True)
    if "batches" in options.parts:
        graphs, codes = load("ibm", 640)
        table = {
            part.__name__: median_seconds(
                {w: part(w, graphs, codes) for w in MODELS}, options.repeats
            )
            for part in (trainer, inference)
        }
        table = 1000 * pd.DataFrame(table) / np.ceil(len(graphs) / 32)
        print("Milliseconds a batch of 32, IBM 2015", table.round(1).to_string(), sep="\n")


if __name__ == "__main__":
    main()
