"""The bases of estimators that learn nothing."""

from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags


class Stateless(BaseEstimator):
    """An estimator of text that is ready without ``fit``, so it cannot leak between folds."""

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Do nothing, since there is nothing to learn.

        Parameters
        ----------
        X, y : any, optional
            Ignored. They are accepted so that this estimator can be a step of a pipeline.

        Returns
        -------
        self : estimator
            This estimator, unchanged.
        """
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


# auto_wrap_output_keys=None keeps set_config(transform_output="pandas") off our output.
class StatelessTransformer(TransformerMixin, Stateless, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer of text that learns nothing."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None, **kwargs)
