"""The TC-GNN's parameters: their checks, and the architecture that they ask for."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import ClassVar, cast

import numpy as np

from skarg._utils.parameters import BOOLEAN, Integer, Number, Rules, check
from skarg._utils.warning import warn
from skarg.classification._tcgnn._explaining import ExplainingClassifier
from skarg.nn import (
    CONSTRAINT_NAMES,
    KERNELS,
    Constraint,
    Convolution,
    check_convolution,
    name_constraints,
)
from skarg.training import Architecture, Ascent, ConstrainedEstimator

# The parameters that only the paper's model reads, with their defaults.
_OF_CLUSTERS = {"pooling": "auto", "assignment": "soft", "consistency": 2.0}


class Settings(ExplainingClassifier, ConstrainedEstimator):
    """Reads the parameters that ``TCGNNClassifier`` documents."""

    _rules: ClassVar[Rules] = {
        "kernel": [*KERNELS, None],
        "alpha": Number(0, 1),
        "delta": Number(0, 1),
        "additive": BOOLEAN,
        "pooling": ["auto", "sigmoid", "softmax"],
        "assignment": ["soft", "hard", "enumerated"],
        "consistency": Number(0),
        "n_steps": Integer(0),
        "n_members": Integer(1),
    }

    kernel: str | None
    alpha: float
    delta: float
    n_clusters: int | str | Sequence[int]
    additive: bool
    pooling: str
    assignment: str
    consistency: float
    convolution: Convolution
    n_steps: int
    extra_constraints: Sequence[Constraint] | Mapping[str, Constraint] | None
    constraint_weights: float | Mapping[str, float] | None
    n_members: int

    def _extra_constraints(self) -> dict[str, Constraint]:
        taken = [*CONSTRAINT_NAMES, *(each.name for each in self._statements())]
        return name_constraints(self.extra_constraints, taken)

    def _n_networks(self) -> int:
        return self.n_members

    def _ascent(self) -> Ascent | None:
        if self.constraint_weights is not None or self.dual_rate == 0:
            return None
        # Soft clusters never keep a rule exactly, but the fragments that a user reads must.
        exact = list(self._extra_constraints()) if self.additive else []
        return Ascent(self.dual_rate, self.tolerance, exact)

    def _layer_sizes(self) -> list[int]:
        if isinstance(self.n_clusters, list | tuple | np.ndarray):
            return list(self.n_clusters)
        if isinstance(self.n_clusters, str) and self.n_clusters == "auto":
            return [5 if self.additive else 4]
        return [cast(int, self.n_clusters)]

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.kernel is None and self.assignment == "enumerated":
            raise ValueError("assignment='enumerated' needs a kernel whose fragments it can list.")
        check_convolution(self.convolution)
        self._check_layer_sizes()
        self._check_constraint_weights()
        idle = [name for name, default in _OF_CLUSTERS.items() if getattr(self, name) != default]
        if len(self._layer_sizes()) > 1:
            idle.append("a second number in n_clusters")
        if idle and self.additive:
            warn(f"Only the paper's model, additive=False, reads {' and '.join(idle)}.")

    def _check_layer_sizes(self) -> None:
        sizes = self._layer_sizes()
        for size in sizes:
            check("n_clusters", size, Integer(1))
        if not sizes or any(later >= earlier for earlier, later in pairwise(sizes)):
            raise ValueError(
                "n_clusters must be a number, or falling numbers such as (8, 4); "
                f"got {self.n_clusters!r}."
            )

    def _check_constraint_weights(self) -> None:
        extra = list(self._extra_constraints())
        weights = self.constraint_weights
        if not isinstance(weights, Mapping):
            check("constraint_weights", weights, [Number(0), None])
            return
        for name, weight in weights.items():
            check("A key of constraint_weights", name, [*CONSTRAINT_NAMES, *extra])
            check(f"constraint_weights[{name!r}]", weight, Number(0))
        own = ["contiguity", "overlap", "intensity", self.kernel] if self.kernel else []
        if weights.keys().isdisjoint([*own, *extra]):
            warn(
                f"constraint_weights names no constraint of kernel={self.kernel!r}, so none "
                "is enforced."
            )

    def _architecture(self, n_features: int) -> Architecture:
        weights = self.constraint_weights or 0.0
        architecture = super()._architecture(n_features) | {
            "convolution": self.convolution,
            "n_steps": int(self.n_steps),
            "n_clusters": [int(size) for size in self._layer_sizes()],
            "kernel": self.kernel,
            "alpha": float(self.alpha),
            "delta": float(self.delta),
            "multipliers": dict(weights) if isinstance(weights, Mapping) else float(weights),
            "extra_constraints": list(self._extra_constraints()),
        }
        if self.additive:
            # The context is the linear model's alone.
            del architecture["n_context_tokens"], architecture["n_context_columns"]
            free = {} if self.kernel else {"alpha": 1.0, "delta": 1.0}
            return architecture | free | {"network": "fragments", "multilabel": self._multilabel_}
        automatic = "softmax" if self.kernel is None else "sigmoid"
        return architecture | {
            "network": "tcgnn",
            "activation": automatic if self.pooling == "auto" else self.pooling,
            "assignment": self.assignment,
            "consistency": float(self.consistency) if self.kernel else 0.0,
        }
