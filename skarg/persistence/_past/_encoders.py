"""From format 2 to format 3, for whatever reads texts with a pretrained network."""

import os

import numpy as np

from skarg.persistence._frozen._word_by_word import FINGERPRINT
from skarg.persistence._past._tables import State, add_missing

_BUNDLED_MODELS: dict[str, State] = {
    "KeyPointAnalyzer": {"encoder": "skarg-key-points-1", "verifier": "skarg-stance-1"},
    "StanceClassifier": {"scorer": "skarg-stance-1", "n_jobs": None},
}


def to_format_3(estimator: str, parameters: State, fitted: State) -> None:
    """Format 2 had ``vectors="alone"``, and a Hugging Face encoder read word by word."""
    if estimator in _BUNDLED_MODELS:
        add_missing(parameters, _BUNDLED_MODELS[estimator])
        add_missing(fitted, {"fingerprint": None, "commits": {}})
        if estimator == "StanceClassifier" and fitted:
            # A correction had no constant, and the labelled rows were not kept.
            weights = fitted["corrections"].items()
            fitted["corrections"] = {name: np.append(each, np.float32(0)) for name, each in weights}
            add_missing(fitted, {"labelled": {}, "no_side": "neutral"})
        return
    if parameters.get("vectors") == "alone":
        # A linker that was fitted without vectors in context does not read them.
        parameters["vectors"] = "both"
    if estimator == "ArgumentGraphTransformer":
        parameters["attributes"] = ()
    is_transformer = estimator in ("ArgumentGraphTransformer", "TreeGraphTransformer")
    if is_transformer or (fitted and estimator in ("TokenSegmenter", "TunedEncoder")):
        encoder = fitted.get("architecture", {}).get("encoder", parameters.get("encoder"))
        is_name = isinstance(encoder, str | os.PathLike)
        fitted["word_by_word"] = os.fspath(encoder) if is_name else None
        fitted["commits"] = {}
    fingerprint = fitted.get("fingerprint", {})
    reads_words = fingerprint.get("encoder", "none") != "none"
    if estimator == "GCNLinkPredictor" and reads_words:
        # The vector of a whole argument never depended on how words are read.
        in_context = fingerprint["encoder"].startswith("context-")
        reads_words = in_context or fitted["architecture"].get("n_context", 0) > 0
    if reads_words:
        # Only the graphs of a Hugging Face encoder have this part, so no others are refused.
        fitted["fingerprint"] = fingerprint | {"tokenizer": FINGERPRINT}
