"""Torch layers and constraints, usable without an estimator."""

from skarg.nn._assignments import (
    choose_among_fragments as choose_among_fragments,
    project_onto_fragments,
)
from skarg.nn._blocks import (
    Convolution as Convolution,
    GraphBlock,
    check_convolution as check_convolution,
)
from skarg.nn._constraints import (
    CONSTRAINT_NAMES as CONSTRAINT_NAMES,
    contiguity_violation,
    intensity_violation,
    out_degree_violation,
    overlap_violation,
    sstk_violation,
    stk_violation,
)
from skarg.nn._multipliers import LagrangeMultipliers
from skarg.nn._pooling import (
    KERNELS as KERNELS,
    Pooled,
    TreePooling,
    kernel_constraints as kernel_constraints,
)
from skarg.nn._protocol import (
    Constraint,
    measure_constraints as measure_constraints,
    name_constraints as name_constraints,
)
from skarg.nn._segments import segment_sum as segment_sum
from skarg.nn._sequences import (
    BothWays as BothWays,
    embed_bags as embed_bags,
    range_means as range_means,
)
from skarg.nn._small_layers import (
    Dropout as Dropout,
    IdDropout as IdDropout,
    Standardizer as Standardizer,
    mlp as mlp,
)

__all__ = [
    "Constraint",
    "GraphBlock",
    "LagrangeMultipliers",
    "Pooled",
    "TreePooling",
    "contiguity_violation",
    "intensity_violation",
    "out_degree_violation",
    "overlap_violation",
    "project_onto_fragments",
    "sstk_violation",
    "stk_violation",
]
