"""From format 2 to format 3, for the classifiers of trees."""

from skarg.kernels import hash_labels
from skarg.persistence._past._tables import State, add_missing

_CLASSIFIERS = ("BiLSTMClassifier", "TCGNNClassifier", "TreeKernelSVC", "TreeLSTMClassifier")


def to_format_3(estimator: str, parameters: State, fitted: State) -> None:
    """Format 2 had ``ngram_weight``, class weights in probabilities, and readable support trees."""
    if estimator in _CLASSIFIERS:
        add_missing(fitted, {"decision_weights": 1.0})
    if estimator == "TCGNNClassifier":
        # What it did to a fitted model is in the key "blend".
        parameters.pop("ngram_weight", None)
        parameters.update(rules=None, class_shares=None)
        if not parameters["additive"] and parameters["class_weight"] == "auto":
            parameters["class_weight"] = None
        if fitted:
            ngrams = fitted.pop("ngrams")
            fitted["blend"] = fitted.pop("additive") or ngrams
            add_missing(fitted, {"evidence": None, "statements": [], "idle": []})
    if estimator == "TreeKernelSVC" and "support_trees" in fitted:
        trees = fitted["support_trees"]
        fitted["support_trees"] = trees | {"vocabulary": hash_labels(trees["vocabulary"])}
