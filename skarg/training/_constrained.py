"""The base of the neural estimators whose networks have constraints."""

from typing import ClassVar

from sklearn.utils.validation import check_is_fitted

from skarg._utils.parameters import Number, Rules
from skarg.training._estimator import Ascent, NeuralEstimator


def history_key(name: str, layer: int) -> str:
    """Name a constraint in the history: ``overlap`` in the first layer, then ``overlap_2``."""
    return name if layer == 0 else f"{name}_{layer + 1}"


class ConstrainedEstimator(NeuralEstimator):
    """An estimator whose network has Lagrangian constraints."""

    _rules: ClassVar[Rules] = {"dual_rate": Number(0), "tolerance": Number(0)}

    dual_rate: float
    tolerance: float

    @property
    def multipliers_(self) -> list[dict[str, float]]:
        """The multipliers of the restored epoch, as a dict for each constrained layer."""
        check_is_fitted(self)
        return [layer.as_dict() for layer in self._network_.multipliers]

    def _ascent(self) -> Ascent | None:
        return Ascent(self.dual_rate, self.tolerance)
