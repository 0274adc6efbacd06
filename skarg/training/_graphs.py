"""The base of the neural estimators whose samples are ``Graphs``."""

from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skarg._utils.parameters import Integer, Number, Rules
from skarg._utils.ragged import gather_ranges
from skarg.persistence import as_fitted
from skarg.structures import Graphs, as_graphs, check_fingerprint
from skarg.training._estimator import NeuralEstimator

_ROWS_FOR_STATISTICS = 50_000


class GraphEstimator(NeuralEstimator):
    """Checks that graphs come from the same transformer as in ``fit``."""

    _saved: ClassVar = {
        "fingerprint": "_fingerprint_",  # The parser, encoder and edges behind the training graphs.
        "vocabulary": "_vocabulary_",  # What the rows of the embeddings stand for.
    }
    _rules: ClassVar[Rules] = {"hidden_size": Integer(1), "dropout": Number(0, 1, open_high=True)}
    _kind: ClassVar[str]

    hidden_size: int
    dropout: float

    def _as_graphs(self, X: object) -> Graphs:
        graphs = as_graphs(X, self._kind, type(self).__name__)
        return as_fitted(graphs, getattr(self, "_fingerprint_", {}))

    def _training_graphs(self, X: object) -> Graphs:
        if self._continues():
            return self._check_graphs(X)
        graphs = self._as_graphs(X)
        self._fingerprint_ = dict(graphs.fingerprint)
        return graphs

    def _check_graphs(self, X: object) -> Graphs:
        check_is_fitted(self)
        graphs = self._as_graphs(X)
        owner = type(self).__name__
        check_fingerprint(self._fingerprint_, graphs, owner)
        found = graphs.features.shape[1]
        expected = self._architecture_["n_features"]
        if len(graphs) and found != expected:
            raise ValueError(
                f"{owner} was fitted on graphs with {expected} features, but these have {found}. "
                "Pass them through the same transformer as in fit."
            )
        return graphs


def feature_sample(graphs: Graphs, rows: NDArray[np.intp]) -> torch.Tensor:
    """Return enough of the features in ``rows`` to standardise by."""
    featured = gather_ranges(graphs.feature_offsets, rows)[0]
    stride = len(featured) // _ROWS_FOR_STATISTICS + 1
    return torch.from_numpy(graphs.features[featured[::stride]])
