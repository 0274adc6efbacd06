"""Torch layers and constraints, usable without an estimator."""

from skarg.nn._assignments import project_onto_fragments
from skarg.nn._blocks import GraphBlock
from skarg.nn._constraints import (
    contiguity_violation,
    intensity_violation,
    out_degree_violation,
    overlap_violation,
    sstk_violation,
    stk_violation,
)
from skarg.nn._multipliers import LagrangeMultipliers
from skarg.nn._pooling import Pooled, TreePooling

__all__ = [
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
