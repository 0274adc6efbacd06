"""From raw sentences to one table: TC-GNNs with tuned α and δ against a tree-kernel SVM.

Every model is tuned on the same development split, refitted on training and development data, and
scored once on each test set.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, GroupShuffleSplit
from sklearn.pipeline import make_pipeline
from tqdm.auto import tqdm

from skarg import TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.datasets import load_abstrct, load_essays, load_sample


def load(corpus, path):
    """Return the table to learn from, its training and development rows, and the test tables."""
    if corpus == "abstrct":
        train, dev = (load_abstrct(subset, path).frame for subset in ("train", "dev"))
        rows = np.arange(len(train) + len(dev))
        tests = {name: load_abstrct(name, path).frame for name in ("neoplasm", "glaucoma", "mixed")}
        return pd.concat([train, dev]), np.split(rows, [len(train)]), tests
    train, test = (
        (load_sample(subset) if corpus == "sample" else load_essays(subset, path)).frame
        for subset in ("train", "test")
    )
    splitter = GroupShuffleSplit(1, test_size=0.2, random_state=0)
    return train, next(splitter.split(train, groups=train["document"])), {"test": test}


def candidates(options):
    """Yield each model's name, input, estimator and grid."""
    yield "Majority class", "texts", DummyClassifier(), {}
    tfidf = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LogisticRegression(max_iter=1000)
    )
    grid = {
        "logisticregression__C": [1, 10, 100],
        "logisticregression__class_weight": [None, "balanced"],
    }
    yield "TF-IDF + logistic regression", "texts", tfidf, grid
    yield "TK-SVM", "graphs", TreeKernelSVC(), {"kernel": ["stk", "sstk", "ptk"], "C": [1, 10]}
    for kernel in ("stk", "sstk", "ptk"):
        model = TCGNNClassifier(kernel, max_epochs=options.max_epochs, random_state=options.seed)
        grid = {"alpha": options.alpha, "delta": options.delta}
        yield f"TC-GNN ({kernel.upper()})", "graphs", model, grid


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", choices=["sample", "abstrct", "essays"], default="sample")
    parser.add_argument("--path", help="the corpus's folder or zip, if not under SKARG_DATA")
    parser.add_argument("--alpha", type=float, nargs="+", default=[0.1, 0.5])
    parser.add_argument("--delta", type=float, nargs="+", default=[0.3, 0.6])
    parser.add_argument("--max-epochs", type=int, default=TCGNNClassifier().max_epochs)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1, help="fits to run at once")
    options = parser.parse_args()
    try:
        train, split, tests = load(options.corpus, options.path)
    except OSError as error:
        parser.exit(1, f"{error}\n")

    # The transformer learns nothing, so it can run once, outside the search.
    inputs = [
        {"texts": table["text"].tolist(), "graphs": TreeGraphTransformer().transform(table)}
        for table in (train, *tests.values())
    ]
    rows = {}
    for name, kind, model, grid in tqdm(list(candidates(options)), "Tuning", leave=False):
        search = GridSearchCV(
            model, grid, scoring="f1_macro", cv=[split], n_jobs=options.jobs, error_score="raise"
        )
        # Early stopping and calibration hold out whole documents.
        takes_groups = kind == "graphs"
        with config_context(enable_metadata_routing=takes_groups):
            extra = {"groups": train["document"].to_numpy()} if takes_groups else {}
            search.fit(inputs[0][kind], train["label"], **extra)
        rows[name] = {"dev": 100 * search.best_score_}
        for (test, table), X in zip(tests.items(), inputs[1:], strict=True):
            predicted = search.predict(X[kind])
            rows[name][test] = 100 * f1_score(table["label"], predicted, average="macro")
        chosen = (f"{key.split('__')[-1]}={value}" for key, value in search.best_params_.items())
        rows[name]["chosen"] = " ".join(chosen)

    print(f"Macro F1 for claim against premise, on {options.corpus}")
    print(pd.DataFrame.from_dict(rows, orient="index").to_string(float_format="{:.1f}".format))
    if options.corpus == "sample":
        print(
            "The sample is model-written and model-labelled: these scores only show that it runs."
        )


if __name__ == "__main__":
    main()
