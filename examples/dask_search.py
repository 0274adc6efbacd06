"""A grid search whose fits run on a Dask cluster. Needs ``pip install "skarg[dask]"``."""

import argparse
from contextlib import ExitStack

import joblib
import pandas as pd
from dask.distributed import Client, LocalCluster
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline

import skarg
from skarg.datasets import load_sample


def search(graphs, sample, max_epochs):
    """Fit the search; joblib's configuration decides where."""
    classifier = skarg.TCGNNClassifier(max_epochs=max_epochs, random_state=0, verbose=False)
    grid = [{"clf__alpha": [0.1, 0.5]}, {"clf": [skarg.TreeKernelSVC()], "clf__C": [1, 10]}]
    return GridSearchCV(
        Pipeline([("clf", classifier)]),
        grid,
        scoring="f1_macro",
        cv=GroupKFold(2),
        error_score="raise",
    ).fit(graphs, sample.target, groups=sample.groups, clf__groups=sample.groups)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheduler", help="a running cluster's address; by default, a local one")
    parser.add_argument("--workers", type=int, default=2, help="processes of the local cluster")
    parser.add_argument("--max-epochs", type=int, default=15)
    options = parser.parse_args()

    sample = load_sample("train")
    # Transformed here, once, so that the workers need neither the parser nor its cache.
    graphs = skarg.TreeGraphTransformer().transform(sample.data)

    with ExitStack() as stack:
        cluster = options.scheduler or stack.enter_context(
            LocalCluster(
                n_workers=options.workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
            )
        )
        stack.enter_context(Client(cluster))
        # scatter sends the graphs to each worker once, not with every fit.
        with joblib.parallel_config(backend="dask", n_jobs=-1, scatter=[graphs]):
            fitted = search(graphs, sample, options.max_epochs)

    print(pd.DataFrame(fitted.cv_results_)[["params", "mean_test_score"]].to_string(index=False))
    print("Best:", fitted.best_params_)
    return fitted


# Worker processes import this file, and must not start a search of their own.
if __name__ == "__main__":
    main()
