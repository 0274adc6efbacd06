"""Claim against premise on AbstRCT with the paper's model, and how faithful its fragments are."""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

from skarg import TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.datasets import load_abstrct
from skarg.inspection import fragment_faithfulness

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--kernels", nargs="+", default=["stk", "sstk", "ptk"])
parser.add_argument("--assignment", default=TCGNNClassifier().assignment)
parser.add_argument("--consistency", type=float, default=TCGNNClassifier().consistency)
parser.add_argument("--seeds", type=int, default=3)
options = parser.parse_args()

transformer = TreeGraphTransformer()
train = pd.concat([load_abstrct(subset).frame for subset in ("train", "dev")])
graphs = transformer.transform(train)
tests = {name: load_abstrct(name).frame for name in ("neoplasm", "glaucoma", "mixed")}
test_graphs = {name: transformer.transform(table) for name, table in tests.items()}
neoplasm, truth = test_graphs["neoplasm"], tests["neoplasm"]["label"]


def fit_and_score(model, **fit_params):
    start = time.process_time()
    model.fit(graphs, train["label"], **fit_params)
    row = {"CPU seconds": time.process_time() - start}
    for name, X in test_graphs.items():
        row[name] = 100 * f1_score(tests[name]["label"], model.predict(X), average="macro")
    return row


def valid_share(fragments):
    return 100 * np.mean([fragment.valid for listed in fragments for fragment in listed])


def fragment_figures(model):
    table = fragment_faithfulness(make_pipeline(transformer, model), tests["neoplasm"])
    return {
        "valid": valid_share(model.extract_fragments(neoplasm)),
        "valid if thresholded": valid_share(model.extract_fragments(neoplasm, threshold=0.3)),
        "F1 from fragments": 100 * f1_score(truth, table["from_fragments"], average="macro"),
        **(100 * table.filter(regex="agrees|drop").mean()),
        "median size": 100 * table["median_share"].median(),
    }


for kernel in options.kernels:
    print(
        f"\nTK-SVM ({kernel}):", pd.Series(fit_and_score(TreeKernelSVC(kernel))).round(1).to_dict()
    )
    rows = []
    for seed in range(options.seeds):
        model = TCGNNClassifier(
            kernel,
            additive=False,
            class_weight=None,
            assignment=options.assignment,
            consistency=options.consistency,
            random_state=seed,
        )
        row = fit_and_score(model, groups=train["document"])
        rows.append(row | model.constraint_violations(neoplasm) | fragment_figures(model))
    print(f"TC-GNN ({kernel}); violations and fragments are on the neoplasm test set")
    print(pd.DataFrame(rows).agg(["mean", "std", "max"]).T.round(3).to_string(), flush=True)
