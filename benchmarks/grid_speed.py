"""CPU time and best score of one grid over α and δ, beside a checkout of another release.

Each version searches AbstRCT's training and development sentences in a process of its own, on one
thread. Parsing, imports and compiling are not timed, since a second search does not repeat them.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent.parent
WORKER = """
import json, sys, time
import pandas as pd
from sklearn.model_selection import GridSearchCV, GroupShuffleSplit
import skarg
from skarg.datasets import load_abstrct

frame = pd.concat([load_abstrct(subset).frame for subset in ("train", "dev")])
graphs = skarg.TreeGraphTransformer(verbose=False).transform(frame)
labels = frame["label"].to_numpy()
skarg.TCGNNClassifier(max_epochs=1).fit(graphs[:100], labels[:100]).predict(graphs[:100])
search = GridSearchCV(
    skarg.TCGNNClassifier(random_state=0),
    {"alpha": [0.1, 0.5], "delta": [0.2, 0.6]},
    scoring="f1_macro",
    cv=GroupShuffleSplit(int(sys.argv[1]), test_size=0.25, random_state=0),
    refit=False,
    error_score="raise",
)
start = time.process_time()
search.fit(graphs, labels, groups=frame["document"])
seconds = time.process_time() - start
scores = search.cv_results_["mean_test_score"].tolist()
print(json.dumps({"package": skarg.__file__, "seconds": seconds, "scores": scores}))
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("release", type=Path, help="the folder of the other checkout")
parser.add_argument("--splits", type=int, default=2)
options = parser.parse_args()


def search_in(checkout):
    settings = {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    command = [sys.executable, "-P", "-c", WORKER, str(options.splits)]
    result = json.loads(subprocess.check_output(command, env=os.environ | settings))
    if not Path(result["package"]).is_relative_to(checkout):
        sys.exit(f"{checkout} holds no skarg; Python found {result['package']}.")
    return result


print("| version | CPU seconds | best macro F1 | all four |\n| --- | --- | --- | --- |")
seconds = {}
for name, checkout in {"release": options.release.resolve(), "this checkout": HERE}.items():
    result = search_in(checkout)
    seconds[name] = result["seconds"]
    best = 100 * max(result["scores"])
    cells = ", ".join(f"{100 * score:.1f}" for score in result["scores"])
    print(f"| {name} | {seconds[name]:.1f} | {best:.1f} | {cells} |", flush=True)
print(f"\nThis checkout takes {seconds['this checkout'] / seconds['release']:.2f} of the time.")
