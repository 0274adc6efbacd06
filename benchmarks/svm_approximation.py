"""What TreeKernelSVC's Nyström approximation costs in F1, and what a fit of IBM 2015 takes."""

import argparse
import resource
import sys
import time

import pandas as pd
from sklearn.metrics import f1_score

from skarg import TreeGraphTransformer, TreeKernelSVC
from skarg.datasets import load_abstrct, load_ibm2015, load_ukp

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--kernels", nargs="+", default=["sstk"])
parser.add_argument("--landmarks", nargs="+", type=int)
corpus = parser.add_mutually_exclusive_group()
corpus.add_argument("--ukp", action="store_true", help="score on UKP, not AbstRCT (needs 6 GB)")
corpus.add_argument("--ibm", action="store_true", help="time a fit of all of IBM 2015")
options = parser.parse_args()

transformer = TreeGraphTransformer(encoder=None)


def peak_gigabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def compare(train, groups, tests, counts):
    graphs = transformer.transform(train)
    test_graphs = {name: transformer.transform(table) for name, table in tests.items()}
    print(f"Macro F1 after training on {len(graphs)} trees")
    for kernel in options.kernels:
        rows = {}
        for count in [*(options.landmarks or counts), None]:
            model = TreeKernelSVC(kernel, n_landmarks=count, max_memory=6)
            start = time.process_time()
            model.fit(graphs, train["label"], groups=groups)
            rows[count or "exact"] = row = {"CPU seconds": time.process_time() - start}
            for name, X in test_graphs.items():
                row[name] = 100 * f1_score(tests[name]["label"], model.predict(X), average="macro")
        print(pd.DataFrame(rows).T.rename_axis(columns=kernel).round(1).to_string(), flush=True)


def fit_ibm():
    ibm = load_ibm2015()
    graphs = transformer.transform(ibm.data)
    print(f"{graphs}; the process has peaked at {peak_gigabytes():.2f} GB", flush=True)
    for kernel in options.kernels:
        for count in options.landmarks or [None]:
            model = TreeKernelSVC(kernel, class_weight="balanced", n_landmarks=count)
            cpu, clock = time.process_time(), time.perf_counter()
            model.fit(graphs, ibm.target, groups=ibm.groups)
            print(
                f"{kernel}, {len(model.support_)} landmarks: {time.perf_counter() - clock:.0f} s "
                f"({time.process_time() - cpu:.0f} of CPU); peak so far {peak_gigabytes():.2f} GB",
                flush=True,
            )


if options.ibm:
    fit_ibm()
elif options.ukp:
    ukp = load_ukp("train")
    compare(ukp.frame, ukp.groups, {"test": load_ukp("test").frame}, [1000, 4000])
else:
    train = pd.concat([load_abstrct(subset).frame for subset in ("train", "dev")])
    tests = {name: load_abstrct(name).frame for name in ("neoplasm", "glaucoma", "mixed")}
    compare(train, train["document"], tests, [125, 250, 500, 1000])
