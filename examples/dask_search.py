"""Run the fits of an ordinary grid search on a Dask cluster. It needs skarg's extra "dask"."""

import argparse

import joblib
import pandas as pd
from dask.distributed import Client
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline

from skarg import TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.datasets import load_sample

LOCAL_CLUSTER = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}


def search(graphs, sample, max_epochs):
    """Fit the search; joblib's configuration decides where."""
    model = Pipeline([("clf", TCGNNClassifier(max_epochs=max_epochs, random_state=0))])
    grid = [{"clf__alpha": [0.1, 0.5]}, {"clf": [TreeKernelSVC()], "clf__C": [1, 10]}]
    search = GridSearchCV(model, grid, scoring="f1_macro", cv=GroupKFold(2), error_score="raise")
    return search.fit(graphs, sample.target, groups=sample.groups, clf__groups=sample.groups)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheduler", help="a running cluster's address; by default, a local one")
    parser.add_argument("--max-epochs", type=int, default=15)
    options = parser.parse_args()

    sample = load_sample("train")
    # Transformed here, once, so that the workers need neither the parser nor its cache.
    graphs = TreeGraphTransformer().transform(sample.data)
    client = Client(options.scheduler) if options.scheduler else Client(**LOCAL_CLUSTER)
    # scatter sends the graphs to each worker once, not with every fit.
    with client, joblib.parallel_config(backend="dask", n_jobs=-1, scatter=[graphs]):
        fitted = search(graphs, sample, options.max_epochs)
    print(pd.DataFrame(fitted.cv_results_)[["params", "mean_test_score"]].to_string(index=False))
    return fitted


# Worker processes import this file, and must not start a search of their own.
if __name__ == "__main__":
    main()
