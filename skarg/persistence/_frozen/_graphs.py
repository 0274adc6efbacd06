"""Graphs as formats 1 and 2 had them, and as the estimators of those formats read them."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from skarg._text import as_analysed
from skarg._utils.ragged import object_array
from skarg.persistence._frozen._word_by_word import FINGERPRINT
from skarg.structures import Component, Document, Graphs, identity, unescape_word

if TYPE_CHECKING:
    from skarg._encoders import Encoder


def as_fitted(graphs: Graphs, fitted: Mapping[str, str]) -> Graphs:
    """Return graphs of any release as an estimator with the fingerprint ``fitted`` needs them."""
    if graphs.kind == "arguments" and "opening" not in graphs.node_data:
        graphs = _with_openings(graphs)
    found = graphs.fingerprint
    if fitted.get("tokenizer") != FINGERPRINT or found.get("tokenizer") in (None, FINGERPRINT):
        return graphs
    is_same = identity(found["encoder"]) == identity(fitted["encoder"])
    encoder = _word_by_word(found) if is_same else None
    if encoder is None:
        return graphs
    reread = _reread_arguments if graphs.kind == "arguments" else _reread_trees
    return replace(reread(graphs, encoder), fingerprint={**found, "tokenizer": FINGERPRINT})


def pairs_within_paragraphs(document: Graphs) -> NDArray[np.bool_]:
    """Mark the candidates of ``GCNLinkPredictor(pairs="paragraph")``."""
    paragraph = document.node_data["paragraph"]
    return np.asarray((paragraph[:, None] == paragraph) & ~np.eye(len(paragraph), dtype=bool))


def _with_openings(graphs: Graphs) -> Graphs:
    """Add the columns that graphs from a pickle of format 1 lack."""
    lines = object_array([text.strip().partition("\n")[0][:200] for text in graphs.texts])
    added = {"opening": lines.repeat(graphs.n_nodes), "context": np.full(len(graphs.labels), None)}
    return replace(graphs, node_data={**graphs.node_data, **added})


def _word_by_word(fingerprint: Mapping[str, str]) -> "Encoder | None":
    """Return the encoder behind some graphs in its old way of reading, if it is at hand.

    Trees that were read in context do not hold the words around them, so they have none.
    """
    from skarg._encoders import DEFAULT_ENCODER, LOADED, find_encoder

    weights, name, *_ = fingerprint["encoder"].split()
    if weights.startswith("in-context-"):
        return None
    is_loaded = any(each.tokenizer_fingerprint == fingerprint["tokenizer"] for each in LOADED)
    if not is_loaded and DEFAULT_ENCODER.endswith(f"/{name}"):
        find_encoder(DEFAULT_ENCODER)  # The graphs were made in another process.
    weights = weights.removeprefix("context-")
    for each in list(LOADED):
        if each.tokenizer_fingerprint == fingerprint["tokenizer"] and (
            weights == identity(each.fingerprint) or weights == identity(each.text_fingerprint)
        ):
            return each.word_by_word
    return None


def _reread_trees(graphs: Graphs, encoder: "Encoder") -> Graphs:
    from skarg._encoders import Passage

    words = [unescape_word(word) for word in graphs.vocabulary[graphs.labels[graphs.is_leaf]]]
    sentences = [Passage(tuple(words[a:b])) for a, b in pairwise(graphs.feature_offsets)]
    return replace(graphs, features=encoder.word_vectors(sentences, cache=False))


def _reread_arguments(graphs: Graphs, encoder: "Encoder") -> Graphs:
    from skarg.features import ArgumentGraphTransformer

    documents = []
    for text, (first, end) in zip(graphs.texts, pairwise(graphs.node_offsets), strict=True):
        spans = [(a, b) for a, b in graphs.spans[first:end].tolist()]
        parts = [Component(a, b, "", implicit="a" if a == b else None) for a, b in spans]
        # The text of a list of arguments is clean already.
        is_list = text == " ".join(graphs.vocabulary[graphs.labels[first:end]])
        analysis = as_analysed(text, spans) if is_list else None
        documents.append(Document(text, parts, _analysis=analysis))
    reader = ArgumentGraphTransformer(encoder, vectors="context", cache=False, verbose=False)
    read = reader.transform(documents)
    is_alone = np.array([each is None for each in graphs.node_data["context"]], dtype=bool)
    context = read.node_data["context"]
    context[is_alone] = None
    only_context = graphs.fingerprint["encoder"].startswith("context-")
    features = read.features if only_context else graphs.features
    return replace(graphs, features=features, node_data={**graphs.node_data, "context": context})
