"""What the neural estimators share. Nothing here is public."""

from skarg.training._batches import Batch, Collate, Network, Output, Samples, Step
from skarg.training._constrained import ConstrainedEstimator, history_key
from skarg.training._devices import map_on_cores, resolve_device
from skarg.training._estimator import Architecture, Ascent, NeuralEstimator, Training
from skarg.training._graphs import GraphEstimator, feature_sample
from skarg.training._seeding import seeded
from skarg.training._task import Task
from skarg.training._warm_start import all_or_nothing

__all__ = [
    "Architecture",
    "Ascent",
    "Batch",
    "Collate",
    "ConstrainedEstimator",
    "GraphEstimator",
    "Network",
    "NeuralEstimator",
    "Output",
    "Samples",
    "Step",
    "Task",
    "Training",
    "all_or_nothing",
    "feature_sample",
    "history_key",
    "map_on_cores",
    "resolve_device",
    "seeded",
]
