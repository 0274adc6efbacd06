"""Cross-validation where only some rows have a label."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import ClassVar

from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator, BaseShuffleSplit

from skarg.model_selection._splits import Split, make_splits


class LabelledSplit(BaseCrossValidator):
    """Split the labelled rows, and add the unlabelled ones to every training part.

    A label of None or NaN marks an unlabelled row. scikit-learn's own splitters and scorers do not
    know that, so give this as the ``cv`` of any search or cross-validation over such rows.

    No training row, with a label or without, is a copy of a test text. Where a split keeps the
    groups of the labelled rows whole, it trains on no unlabelled row of a test group either.

    Parameters
    ----------
    cv : int, splitter or list of (train, test), default=5
        How to split the labelled rows. A number gives stratified folds that keep groups whole and
        copies together. A list numbers all rows, the unlabelled ones included.

    See Also
    --------
    compare : Takes unlabelled rows without this.

    Notes
    -----
    scikit-learn's scorers refuse numbers in an array of objects. If the classes are numbers, pass
    ``y`` as a list, or as floats with NaN.

    Examples
    --------
    >>> texts = ["Act.", "It rose.", "Wait.", "It fell.", "Stop."]
    >>> labels = ["claim", "premise", "claim", "premise", None]
    >>> for train, test in LabelledSplit(2).split(texts, labels):
    ...     print(train, test)
    [2 3 4] [0 1]
    [0 1 4] [2 3]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(self, cv: int | BaseCrossValidator | BaseShuffleSplit | Iterable[Split] = 5):
        # A generator of splits would be spent after one use.
        self.cv = list(cv) if isinstance(cv, Iterator) else cv

    def split(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[Split]:
        """Yield the training rows and the test rows of each split.

        Parameters
        ----------
        X : array-like or Graphs
            The samples.
        y : array-like of shape (n_samples,)
            The classes, with None or NaN for the unlabelled rows.
        groups : array-like of shape (n_samples,), optional
            Each sample's document or topic.

        Yields
        ------
        train, test : ndarray of int
            Row numbers. Every test row has a label.
        """
        if y is None:
            raise ValueError("LabelledSplit needs y, to tell which rows have a label.")
        yield from make_splits(self.cv, X, y, groups)

    def get_n_splits(
        self,
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> int:
        """Return the number of splits.

        Parameters
        ----------
        X, y, groups : array-like, optional
            As in :meth:`split`. They are needed unless ``cv`` is a number.

        Returns
        -------
        int
            How many splits :meth:`split` yields.
        """
        if isinstance(self.cv, Integral):
            return int(self.cv)
        return len(make_splits(self.cv, X, y, groups, quiet=True))
