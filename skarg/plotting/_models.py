"""Finding the estimator in what the user passes."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted


def final_step(model: Any) -> Any:
    """Return the fitted estimator at the end of any searches and pipelines."""
    check_is_fitted(model)
    while hasattr(model, "best_estimator_") or isinstance(model, Pipeline):
        model = model[-1] if isinstance(model, Pipeline) else model.best_estimator_
    if hasattr(model, "cv_results_"):
        raise ValueError("The search kept no model to draw. Run it with refit=True.")
    return model
