"""Clustering the sentences of one topic and stance, and choosing one to head each cluster."""

import numpy as np
import pandas as pd
from sklearn.cluster import AgglomerativeClustering

from skarg._text import split_sentences
from skarg.discussions._passages import LEANING
from skarg.discussions._vectors import Vectors, unit

_SAMPLE = 2000
_SAMPLE_SENTENCES = 3000
# All below were chosen on held-out training topics. The topic counts as this many texts.
PRIOR_TEXTS = 5
# The cosines at which clusters join, and at which a key point repeats another.
_JOINED = 0.27
_REPEATED = 0.45


def sentences_of(text: str) -> list[str]:
    """Return the sentences that have a letter."""
    parts = (text[start:end] for start, end in split_sentences(text))
    return [part for part in parts if any(map(str.isalpha, part))]


def sample_sentences(group: pd.DataFrame) -> pd.DataFrame:
    """Return a bounded number of distinct sentences, each with its weight and its first row."""

    def distinct(rows: pd.DataFrame, limit: int) -> pd.DataFrame:
        keys = rows.text.str.casefold().str.replace(r"[\W_]+", " ", regex=True).str.strip()
        rows = rows.groupby(keys.to_numpy()).agg({"text": "first", "row": "first", "weight": "sum"})
        # Priority sampling keeps the heavy rows, and leaves every sum of weights unbiased.
        priority = rows.weight.to_numpy() / (1 - np.random.default_rng(0).random(len(rows)))
        bar = np.sort(priority)[-limit - 1] if len(rows) > limit else 0
        return rows.assign(weight=rows.weight.clip(bar))[priority > bar].reset_index(drop=True)

    texts = distinct(group.reset_index(names="row"), _SAMPLE)
    sentences = texts.assign(text=texts.text.map(sentences_of)).explode("text").dropna()
    return sentences if sentences.empty else distinct(sentences, _SAMPLE_SENTENCES)


def find_heads(vectors: Vectors, sample: pd.DataFrame, limit: int) -> list[int]:
    """Cluster the sentences, and name the largest clusters that do not repeat each other."""
    labels = np.zeros(len(vectors), int)
    weights = sample.weight.to_numpy(float)
    if len(vectors) > 1:
        # Less of what few texts have in common was taken out, so they must be more alike.
        joined = _JOINED + PRIOR_TEXTS / (len(vectors) + PRIOR_TEXTS) / 4
        labels = AgglomerativeClustering(
            None, metric="precomputed", linkage="average", distance_threshold=1 - joined
        ).fit_predict((1 - vectors @ vectors.T).clip(0))
    # A key point stands alone: no fragment, essay or question, and no sequel to a sentence.
    words = sample.text.str.split().str.len().to_numpy()
    faults = 0.012 * (words - 12).clip(0) + 0.1 * (4 - words).clip(0)
    faults += 0.06 * sample.text.map(LEANING.match).notna().to_numpy()
    sizes = np.bincount(labels, weights)
    chosen: list[int] = []
    # A sentence or two make a key point only where there are few.
    too_small = weights.min() * np.searchsorted([10, 60], len(vectors))
    for label in np.argsort(-sizes, kind="stable"):
        if len(chosen) == limit or (chosen and sizes[label] <= too_small):
            break
        members = np.flatnonzero(labels == label)
        central = vectors[members] @ unit(vectors[members].mean(axis=0))
        best = members[np.argmax(central - faults[members])]
        if (vectors[chosen] @ vectors[best] < _REPEATED).all():
            chosen.append(best)
    return chosen
