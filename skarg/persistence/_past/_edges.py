"""From format 2 to format 3, for the edges that moved from the transformer to the link predictor.

A fitted link predictor makes the edges that its fingerprint names. An unfitted one has no
fingerprint, so it learns of them from the pipeline that it shares with the transformer.
"""

from functools import cache
from weakref import WeakKeyDictionary

from sklearn.pipeline import Pipeline

from skarg._utils.stateless import Stateless
from skarg._utils.warning import warn
from skarg.persistence._past._tables import State

_USUAL_EDGES = ("order", "paragraph")
_USUAL_NEIGHBORS = 3
_SET_ASIDE = "_edges_for_linker"
# A transformer's kinds of edge and its n_neighbors. Several pipelines may share one transformer.
_OLD_EDGES: WeakKeyDictionary[Stateless, tuple[tuple[str, ...], int]] = WeakKeyDictionary()


def to_format_3(estimator: str, parameters: State, fitted: State) -> None:
    """Set a transformer's edges aside, until its pipeline is opened."""
    if estimator != "ArgumentGraphTransformer":
        return
    edges = parameters.pop("edges", _USUAL_EDGES)
    kinds = (edges,) if isinstance(edges, str) else tuple(edges or ())
    n_neighbors = parameters.pop("n_neighbors", _USUAL_NEIGHBORS)
    if kinds != _USUAL_EDGES:
        parameters[_SET_ASIDE] = (kinds, n_neighbors)
        _watch_pipelines()


@cache
def _watch_pipelines() -> None:
    """Hand on the edges in each pipeline that is opened from now on.

    pickle shows the whole of a pipeline to no code but that pipeline's own ``__setstate__``.
    """
    restore = Pipeline.__setstate__

    def restore_with_edges(pipeline: Pipeline, state: State) -> None:
        restore(pipeline, state)
        try:
            *transformers, last = (step for _, step in state["steps"])
        except (KeyError, TypeError, ValueError):  # A pipeline checks its steps only in fit.
            return
        for transformer in transformers:
            if isinstance(transformer, Stateless):
                _hand_on(transformer, getattr(last, "estimator", last))

    Pipeline.__setstate__ = restore_with_edges


def _hand_on(transformer: Stateless, linker: object) -> None:
    if _SET_ASIDE in vars(transformer):
        _OLD_EDGES[transformer] = transformer.__dict__.pop(_SET_ASIDE)
    if transformer not in _OLD_EDGES or getattr(linker, "edges", None) != _USUAL_EDGES:
        return
    kinds, n_neighbors = _OLD_EDGES[transformer]
    parameters = vars(linker)
    parameters["edges"] = kinds
    is_read = "similar" in kinds and parameters["propagation"] != "predicted"
    if is_read and n_neighbors != _USUAL_NEIGHBORS:
        warn(
            f"The pipeline was saved with n_neighbors={n_neighbors}. When it is fitted, "
            f"'similar' edges join each argument to its {_USUAL_NEIGHBORS} nearest."
        )
