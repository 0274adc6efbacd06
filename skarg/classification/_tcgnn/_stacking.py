"""Fitting the linear model: a regression for each view of the data, weighed out of fold.

One regression over everything would need a search for each view's scale, since words decide
topics, and shapes and vectors decide styles. Nothing here is random.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skarg._utils.aliases import Floats, Indices
from skarg._utils.logistic import Backward, Targets, fit_logistic, linear
from skarg.classification._shared._context import context_bags
from skarg.classification._tcgnn._linear import State, in_chunks, term_matrix, vector_matrices
from skarg.classification._tcgnn._terms import Family, Keys, family_of, terms_by_graph
from skarg.structures import Graphs

# A family's scale is the root of the mean square of its rows' lengths.
_WORDS = {Family.WORD: 0.7, Family.PAIR: 0.6, Family.LETTERS: 0.7}
_SHAPES = {Family.PRODUCTION: 0.6, Family.SPINE: 0.6, Family.CASE: 0.4}
_ALL_FIRST_AND_VERBS = (1.0, 0.35, 0.7)
_VARIANCE = 3.0
# Whitening takes time cubic in the number of features.
_MAX_WHITENED = 2048
# What each view counts for until the folds show otherwise, and how far they may move that.
_TRUST = {"words": 0.8, "shapes": 0.4, "vectors": 0.9, "numbers": 0.6, "text": 0.3}
_TRUST_SPREAD = 0.3
_BIAS_SPREAD = 0.8
_MAX_TERMS = 200_000
_MAX_TERM_WEIGHTS = 1_000_000

_Inputs: TypeAlias = NDArray[np.float32] | sparse.csr_array


@dataclass(frozen=True)
class _View:
    """Inputs for one regression; ``back`` turns its weights into those of the state's ``part``."""

    name: str
    X: _Inputs
    part: str
    back: sparse.sparray


@dataclass(frozen=True)
class Linear:
    """The fitted ``state``, each sample's fold, and a state fitted without each fold."""

    state: State
    folds: Indices
    without_fold: list[State]


def fit_linear(
    graphs: Graphs,
    context: State,
    targets: Targets,
    groups: Indices,
    copies: Indices,
    known: Floats | None = None,
) -> Linear:
    """Fit the model; with the ``known`` logits of an earlier one, fit what to add to them."""
    spread = np.eye(targets.matrix.shape[1])
    if targets.exclusive and len(spread) == 2:  # Two classes need one column, their log-odds.
        spread = np.array([[-0.5, 0.5]])
        targets = Targets(targets.matrix[:, 1:], targets.weights, exclusive=False)
    n_samples, width = targets.matrix.shape
    keys = _common_terms(graphs, width)
    vectors = vector_matrices(graphs)
    views = [*_term_views(graphs, keys), *_vector_views(vectors), *_context_views(graphs, context)]
    prior = targets.prior()
    folds = _folds(targets, groups, copies)
    # The regressions see balanced classes, so that a rare one is learned as well as any.
    offset = np.zeros((n_samples, width))
    if known is not None:
        offset = known @ np.linalg.pinv(spread) - prior
    held_out = np.zeros((n_samples, width, len(views)))
    weights = [
        _fit_view(view, targets, offset, folds, held_out[:, :, i]) for i, view in enumerate(views)
    ]
    # A class that a fold's training lacks says nothing about the views.
    judged = [targets.matrix[folds != fold].any(axis=0) for fold in range(folds.max() + 1)]
    fair = (np.array(judged)[folds] >= targets.matrix).all(axis=1) | (not targets.exclusive)
    usual = np.array([_TRUST[view.name] for view in views])
    evidence = targets.once_each(copies)[np.flatnonzero(fair)]
    trust, bias = weigh(held_out[fair], (offset + prior)[fair], evidence, usual)

    def assemble(place: int) -> State:
        parts = {
            "terms": np.zeros((len(keys), width), dtype=np.float32),
            "vectors": np.zeros((len(vectors) * vectors.shape[2], width)),
            "context": np.zeros((len(context["vocabulary"]) + 1, width)),
            "bias": bias + (prior if known is None else 0),
        }
        for view, fitted, factor in zip(views, weights, trust, strict=True):
            parts[view.part] += factor * (view.back @ fitted[place][:-1])
            parts["bias"] += factor * fitted[place][-1]
        parts["vectors"] = parts["vectors"].reshape(len(vectors), -1, width)
        widened = {name: (part @ spread).astype(part.dtype) for name, part in parts.items()}
        return widened | {"keys": keys}

    return Linear(assemble(-1), folds, [assemble(fold) for fold in range(folds.max() + 1)])


def _fit_view(
    view: _View, targets: Targets, offset: Floats, folds: Indices, held_out: Floats
) -> list[Floats]:
    """Fill in the ``held_out`` logits; return the weights without each fold, then with all."""
    blank = np.zeros((view.X.shape[1] + 1, targets.matrix.shape[1]))
    found: list[Floats] = []
    for fold in [*np.unique(folds), -1]:
        train = folds != fold
        X = view.X[train]
        part = targets[train]
        scales = np.ones(view.X.shape[1] + 1)
        if view.name == "words":
            scales[:-1] = _telling(X, part)
            X = X @ sparse.diags_array(scales[:-1].astype(X.dtype))
        # A start from another fold would leak its samples through a descent that stops early.
        start = np.mean(found, axis=0) / scales[:, None] if fold < 0 else blank
        found.append(_regress(X, part.balanced(), offset[train], start) * scales[:, None])
        held_out[~train] = view.X[~train] @ found[-1][:-1] + found[-1][-1]
    return found


def _regress(X: _Inputs, targets: Targets, offset: Floats, start: Floats) -> Floats:
    """Return the likeliest weights; the last row is the intercept, which is nearly free."""
    strength = np.append(np.ones(X.shape[1]), 0.01)[:, None]
    # The difference of two classes' weights has twice the variance of each.
    precision = strength * (1 + targets.exclusive) / _VARIANCE
    mean = np.zeros_like(start)
    model = linear(X, offset)
    return fit_logistic(model, targets, mean, precision, start=start, tolerance=2e-4, max_steps=100)


def _telling(X: sparse.csr_array, targets: Targets) -> Floats:
    """Scale each term by how unevenly the classes have it, as naive Bayes measures that."""
    classes = (
        targets.matrix if targets.exclusive else np.hstack([targets.matrix, 1 - targets.matrix])
    )
    counts = (X > 0).T @ classes
    usual = (counts.sum(axis=0) + 1) / (counts.sum() + classes.shape[1])
    ratios = (counts + 2 * usual) / (counts.sum(axis=1, keepdims=True) + 2) / usual
    scales = (np.log(ratios) ** 2 @ usual**0.5 + 1e-4) ** 0.25
    energy = X.power(2).sum(axis=0)
    return scales * np.sqrt((energy.sum() + 1e-9) / (energy @ scales**2 + 1e-9))


def weigh(
    held_out: Floats,
    offset: Floats,
    targets: Targets,
    usual: Floats,
    spread: float = _TRUST_SPREAD,
    bias_spread: float = _BIAS_SPREAD,
) -> tuple[Floats, Floats]:
    """Return each view's factor, and a bias, under which the held-out logits are likeliest."""
    n_views = len(usual)
    width = offset.shape[1]
    centre = np.append(usual, np.zeros(width))
    precision = np.repeat([spread, bias_spread], [n_views, width]) ** -2.0

    def backward(slopes: Floats) -> Floats:
        return np.append(np.tensordot(slopes, held_out, 2), slopes.sum(axis=0))

    def model(point: Floats) -> tuple[Floats, Backward]:
        return held_out @ point[:n_views] + point[n_views:] + offset, backward

    bounds = [(0, None)] * n_views + [(None, None)] * width
    best = fit_logistic(model, targets, centre, precision, bounds=bounds, max_steps=100)
    return best[:n_views], best[n_views:]


def _folds(targets: Targets, groups: Indices, copies: Indices) -> Indices:
    """Deal the groups out in turn, class by class."""
    n_folds = 5 if targets.matrix.size < 2000 else 3
    if len(np.unique(groups)) < 3:
        groups = copies if np.ptp(copies) else np.arange(len(copies))
    _, firsts, codes = np.unique(groups, return_index=True, return_inverse=True)
    turns = np.lexsort(targets.matrix[firsts].T).argsort()
    return turns[codes] % n_folds


def _common_terms(graphs: Graphs, width: int) -> Keys:
    """Return the terms that two graphs have, or the commonest of them."""
    found = np.concatenate([terms_by_graph(part) for part in in_chunks(graphs)])
    keys, counts = np.unique(found, return_counts=True)
    most = max(min(_MAX_TERMS, _MAX_TERM_WEIGHTS // width), _MAX_TERMS // 10)
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    return keys[kept[counts[kept] > 1]]


def _term_views(graphs: Graphs, keys: Keys) -> Iterator[_View]:
    X = term_matrix(graphs, keys)
    families = family_of(keys)
    idf = 1 + np.log((1 + len(graphs)) / (1 + np.bincount(X.indices, minlength=len(keys))))
    energy = np.bincount(families, X.power(2).sum(axis=0) * idf**2) / len(graphs)
    for name, scales in (("words", _WORDS), ("shapes", _SHAPES)):
        wanted = np.array([scales.get(family, 0) for family in Family])[families]
        yield from _sparse_view(name, X, "terms", wanted * idf / np.sqrt(energy[families]))


def _context_views(graphs: Graphs, context: State) -> Iterator[_View]:
    """Yield a view for each column of text, and one for all numbers, which often overlap."""
    numbers = []
    for bags, cuts in zip(
        context_bags(context, graphs.context), context["cuts"].values(), strict=True
    ):
        if cuts is None:
            yield from _sparse_view("text", bags, "context", 1.0 * (bags.sum(axis=0) > 0))
        else:
            numbers.append(bags)
    if numbers:
        X: sparse.csr_array = sum(numbers)
        yield from _sparse_view("numbers", X, "context", 1.0 * (X.sum(axis=0) > 0))


def _sparse_view(name: str, X: sparse.csr_array, part: str, scales: Floats) -> Iterator[_View]:
    if scales.any():
        back = sparse.diags_array(scales, format="csc")[:, scales > 0]
        yield _View(name, (X @ back).astype(np.float32).tocsr(), part, back)


def _vector_views(vectors: NDArray[np.float32]) -> Iterator[_View]:
    """Yield the nodes' features, centred and partly whitened."""
    inputs = []
    backs = []
    for sums, scale in zip(vectors, _ALL_FIRST_AND_VERBS, strict=True):
        features = sums[:, :-1].astype(np.float64)
        constant = sums[:, -1].astype(np.float64)
        mean = constant @ features / max(constant @ constant, 1e-9)
        centred = features - np.outer(constant, mean)
        spread = centred.std(axis=0)
        varies = spread > 1e-5 * np.abs(features).max(axis=0)
        back = sparse.diags_array(1 / np.where(varies, spread, 1), format="csc")[:, varies]
        if 0 < varies.sum() <= _MAX_WHITENED:
            standard = centred @ back
            values, axes = np.linalg.eigh(standard.T @ standard / len(sums))
            # Few samples cannot tell the weak directions from noise.
            shrunk = (values + 1 + len(values) * 10 / len(sums)) ** -0.25
            back = back @ axes * shrunk * scale / np.sqrt(values @ shrunk**2)
        else:
            back = back * scale / np.sqrt(max(varies.sum(), 1))
        inputs.append((centred @ back).astype(np.float32))
        backs.append(sparse.vstack([sparse.csr_array(back), sparse.csr_array([-mean @ back])]))
    X = np.hstack(inputs)
    if X.size:
        yield _View("vectors", X, "vectors", sparse.block_diag(backs))
