"""A miner's parts: their defaults, and the copies that a fit trains."""

from copy import deepcopy
from typing import TYPE_CHECKING, TypeVar

import joblib
from sklearn import clone
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from skarg._encoders import EncoderLike
from skarg._text import COLUMNS
from skarg._utils.composites import pipeline_end, seed_all
from skarg._utils.ragged import object_array
from skarg._utils.warning import warn
from skarg.classification import TCGNNClassifier, TreeClassifier, TreeKernelSVC
from skarg.features import ArgumentGraphTransformer, TreeGraphTransformer
from skarg.linking import GCNLinkPredictor
from skarg.mining._token_segmenter import TokenSegmenter
from skarg.parsing import DEFAULT_MODEL

if TYPE_CHECKING:
    from skarg.mining._miner import ArgumentMiner

PART_NAMES = ("segmenter", "classifier", "linker")
# Offsets say nothing that positions do not, and the neighbouring sentences lowered the scores.
_UNUSED = ("start", "end", "previous_sentence", "next_sentence")
_CONTEXT = tuple(name for name in COLUMNS if name not in _UNUSED)
_SHAPING = (
    "encoder",
    "revision",
    "hidden_size",
    "n_members",
    "n_layers",
    "propagation",
    "edges",
    "cues",
)
_Kind = TypeVar("_Kind")


def default_part(name: str) -> BaseEstimator:
    if name == "segmenter":
        return TokenSegmenter()
    if name == "classifier":
        return _with_transformer(TCGNNClassifier())
    return _with_transformer(GCNLinkPredictor(structure="auto"))


def is_default(name: str, part: BaseEstimator) -> bool:
    """Tell whether ``part`` has the very settings of :func:`default_part`."""
    return joblib.hash(clone(part)) == joblib.hash(clone(default_part(name)))


def set_up_parts(miner: "ArgumentMiner", seed: int | None) -> None:
    """Give the miner fresh copies of its parts, or in a warm start copies of the fitted ones."""
    segmenter = _fresh_part("segmenter", miner.segmenter, seed)
    miner.classifier_ = _fresh_part("classifier", miner.classifier, seed)
    linker = _fresh_part("linker", miner.linker, seed)
    miner._rejects_ = not get_tags(segmenter).requires_fit
    if miner.encoder is not None:
        _use_encoder(miner.encoder, segmenter, linker)
    if miner.__sklearn_is_fitted__():
        segmenter = _continued_part(miner.segmenter_, segmenter, miner.segmenter is not None)
        linker = _continued_part(miner.linker_, linker, miner.linker is not None)
    if linker is None or not miner.__sklearn_is_fitted__():
        miner.link_classes_ = object_array([])
    if miner.link_window is not None and linker is not None:
        _use_window(miner.link_window, linker)
    miner.segmenter_ = segmenter
    miner.linker_ = linker


def leaves_labels_to_linker(miner: "ArgumentMiner", has_links: bool) -> bool:
    """Tell whether the linker gives the labels. It learns them along with links, and drops none."""
    model = pipeline_end(miner.linker_)
    learns_labels = isinstance(model, GCNLinkPredictor) and model.label_weight != 0
    is_able = learns_labels and has_links and not miner._rejects_
    if miner.classifier == "drop" and not is_able:
        raise ValueError(
            "classifier='drop' leaves the labels to the linker, which needs documents with "
            "links, a GCNLinkPredictor and a segmenter that learns. Pass a classifier."
        )
    return is_able and miner.classifier in (None, "drop")


def _fresh_part(name: str, given: object, seed: int | None) -> BaseEstimator | None:
    """Return an unfitted copy of a part, in which ``seed`` fills each unset ``random_state``."""
    if given == "drop" and name != "segmenter":
        return None
    is_estimator = hasattr(given, "fit") and hasattr(given, "predict")
    if given is not None and (isinstance(given, type) or not is_estimator):
        choices = "None" if name == "segmenter" else "None, 'drop'"
        raise ValueError(
            f"{name} must be {choices} or an estimator with fit and predict, such as "
            f"{type(pipeline_end(default_part(name))).__name__}(); got {given!r}."
        )
    part = default_part(name) if given is None else _with_transformer(clone(given))
    seed_all(part, seed, keep_given=True)
    return part


def explainer(seed: int | None) -> Pipeline:
    """Return the small classifier whose fragments explain the labels that a linker gives."""
    model = TCGNNClassifier(
        hidden_size=16, max_epochs=2, epoch_size=2000, validation_fraction=0, random_state=seed
    )
    return Pipeline([("graphs", TreeGraphTransformer()), ("clf", model)])


def _continued_part(
    fitted: BaseEstimator | None, fresh: BaseEstimator | None, is_given: bool
) -> BaseEstimator | None:
    """Return a copy of a ``fitted`` part that will go on learning, or ``fresh`` if it cannot.

    If the user gave the part, the copy takes its class and its settings, but for those that shape
    the network.
    """
    old = pipeline_end(fitted)
    new = pipeline_end(fresh)
    kinds = (TokenSegmenter, GCNLinkPredictor)
    if not any(isinstance(old, kind) and isinstance(new, kind) for kind in kinds):
        return fresh
    part = deepcopy(fitted)
    model = pipeline_end(part)
    if is_given:
        model.__class__ = type(new)
        vars(model).update({name: v for name, v in vars(new).items() if name not in _SHAPING})
    model.warm_start = True
    return part


def _use_encoder(encoder: EncoderLike, segmenter: BaseEstimator, linker: BaseEstimator) -> None:
    for reader in [*_within(segmenter, TokenSegmenter), *_within(linker, ArgumentGraphTransformer)]:
        reader.encoder = encoder


def _use_window(size: int, linker: BaseEstimator) -> None:
    predictors = _within(linker, GCNLinkPredictor)
    if not predictors:
        warn(
            f"link_window is a GCNLinkPredictor's window. {type(pipeline_end(linker)).__name__} "
            "gets whole documents, so leave it at None."
        )
    for predictor in predictors:
        predictor.window = max(size, 4)  # It learns from no smaller one.


def _within(part: BaseEstimator | None, kind: type[_Kind]) -> list[_Kind]:
    """Return the estimators of a ``kind`` in a part, which may be a pipeline or a search."""
    nested = [] if part is None else [part, *part.get_params().values()]
    return [each for each in nested if isinstance(each, kind)]


def _with_transformer(model: BaseEstimator) -> BaseEstimator:
    if isinstance(model, TreeClassifier | TreeKernelSVC):
        return Pipeline([("graphs", TreeGraphTransformer(context=_CONTEXT)), ("clf", model)])
    if isinstance(model, GCNLinkPredictor):
        # Components that are found in raw text have no attributes to read.
        graphs = ArgumentGraphTransformer(DEFAULT_MODEL, vectors="context", attributes=())
        return Pipeline([("graphs", graphs), ("links", model)])
    return model
