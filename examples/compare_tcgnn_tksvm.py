"""From raw sentences to one table: TC-GNNs with tuned α and δ against a tree-kernel SVM.

Every model is tuned on the same held-out documents, refitted on all training data, and scored once
on each test set.
"""

import argparse
from operator import attrgetter

import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skarg import TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.datasets import load_abstrct, load_essays, load_sample
from skarg.model_selection import compare

BASELINE = "TF-IDF + logistic regression"


def load(corpus, path):
    """Return the table to learn from, and the test tables."""
    if corpus == "abstrct":
        train = pd.concat([load_abstrct(subset, path).frame for subset in ("train", "dev")])
        return train, {n: load_abstrct(n, path).frame for n in ("neoplasm", "glaucoma", "mixed")}
    train, test = (
        (load_sample(subset) if corpus == "sample" else load_essays(subset, path)).frame
        for subset in ("train", "test")
    )
    return train, {"test": test}


def searches(options):
    """Return each model, wrapped in the search that tunes it."""

    def tuned(model, **grid):
        split = GroupShuffleSplit(1, test_size=0.2, random_state=0)
        return GridSearchCV(model, grid, scoring="f1_macro", cv=split, error_score="raise")

    tfidf = make_pipeline(
        FunctionTransformer(attrgetter("texts")),
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+|[^\w\s]"),
        LogisticRegression(max_iter=1000),
    )
    models = {
        "Majority class": DummyClassifier(),
        BASELINE: tuned(
            tfidf,
            logisticregression__C=[1, 10, 100],
            logisticregression__class_weight=[None, "balanced"],
        ),
        "TK-SVM": tuned(TreeKernelSVC(), kernel=["stk", "sstk", "ptk"], C=[1, 10]),
    }
    for kernel in ("stk", "sstk", "ptk"):
        model = TCGNNClassifier(kernel, max_epochs=options.max_epochs)
        models[f"TC-GNN ({kernel.upper()})"] = tuned(
            model, alpha=options.alpha, delta=options.delta
        )
    return models


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", choices=["sample", "abstrct", "essays"], default="sample")
    parser.add_argument("--path", help="the corpus's folder or zip, if not under SKARG_DATA")
    parser.add_argument("--alpha", type=float, nargs="+", default=[0.1, 0.5])
    parser.add_argument("--delta", type=float, nargs="+", default=[0.3, 0.6])
    parser.add_argument("--max-epochs", type=int, default=12)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--jobs", type=int, default=1, help="models to tune at once")
    parser.add_argument("--checkpoint", help="a folder from which an interrupted run resumes")
    options = parser.parse_args()
    try:
        train, tests = load(options.corpus, options.path)
    except OSError as error:
        parser.exit(1, f"{error}\n")

    def prepare(table):
        # The transformer learns nothing, so it can run once, outside the search.
        return TreeGraphTransformer().transform(table), table["label"], table["document"]

    graphs, labels, documents = prepare(train)
    results = compare(
        searches(options),
        graphs,
        labels,
        groups=documents,
        test_sets={name: prepare(table) for name, table in tests.items()},
        seeds=options.seeds,
        baseline=BASELINE,
        checkpoint=options.checkpoint,
        n_jobs=options.jobs,
    ).query("label == 'macro'")
    results["cell"] = [
        f"{100 * row.f1:.1f} [{100 * row.low:+.1f}, {100 * row.high:+.1f}]"
        for row in results.itertuples()
    ]
    table = results.pivot_table("cell", "estimator", "test", "first", sort=False)
    chosen = results.groupby("estimator")["best_params"].first()
    table["chosen"] = chosen.str.replace("logisticregression__", "")
    print(f"Macro F1 on {options.corpus}, with the 95% interval of the gain over TF-IDF")
    print(table.rename_axis(index=None, columns=None).to_string())
    if options.corpus == "sample":
        print(
            "The sample is model-written and model-labelled: these scores only show that it runs."
        )


if __name__ == "__main__":
    main()
