"""Finding the TC-GNN in what the user passes."""

from typing import Any

from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted

from skarg.classification import TCGNNClassifier


def unwrap(model: Any) -> tuple[Any, TCGNNClassifier]:
    """Return the steps before the classifier, or None, and the classifier."""
    steps, classifier = [], model
    while isinstance(classifier, Pipeline) or hasattr(classifier, "refit"):
        if isinstance(classifier, Pipeline):
            *earlier, classifier = (step for _, step in classifier.steps)
            steps += [step for step in earlier if step not in (None, "passthrough")]
        else:
            check_is_fitted(classifier, "best_estimator_")
            classifier = classifier.best_estimator_
    if not isinstance(classifier, TCGNNClassifier):
        raise TypeError(
            "Expected a fitted TCGNNClassifier, or a pipeline or search that ends in one; "
            f"got {type(classifier).__name__}."
        )
    return (make_pipeline(*steps) if steps else None), classifier
