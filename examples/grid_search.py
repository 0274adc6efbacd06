"""One grid search over α and δ and over a tree-kernel SVM, with documents kept whole."""

import argparse

import pandas as pd
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline

from skarg import TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.datasets import load_sample

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--max-epochs", type=int, default=15)
parser.add_argument("--folds", type=int, default=3)
options = parser.parse_args()

classifier = TCGNNClassifier(kernel="ptk", max_epochs=options.max_epochs, random_state=0)
# The per-text cache has each sentence parsed and encoded once, however many fits there are.
pipeline = Pipeline([("graphs", TreeGraphTransformer()), ("clf", classifier)])
search = GridSearchCV(
    pipeline,
    [{"clf__alpha": [0.1, 0.5], "clf__delta": [0.2, 0.6]}, {"clf": [TreeKernelSVC()]}],
    scoring="f1_macro",
    cv=GroupKFold(options.folds),
)
sample = load_sample("train")
search.fit(sample.data, sample.target, groups=sample.groups, clf__groups=sample.groups)

print(pd.DataFrame(search.cv_results_)[["params", "mean_test_score"]].to_string(index=False))
print("Best:", search.best_params_)
