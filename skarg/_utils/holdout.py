"""Holding out validation data without splitting a group, or parting a text from its copies."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skarg._utils.aliases import Indices
from skarg._utils.copies import copy_codes
from skarg._utils.warning import warn

# How much each sample counts for each class.
Counts = NDArray[np.bool_ | np.number]


def group_codes(groups: ArrayLike | None, n_samples: int) -> Indices:
    """Give the groups numbers; without groups, each sample is its own."""
    if groups is None:
        return np.arange(n_samples)
    values = np.asarray(groups, dtype=object)
    if values.shape != (n_samples,):
        raise ValueError(
            f"groups has the shape {values.shape}; expected ({n_samples},), one for each sample."
        )
    codes = pd.factorize(values)[0]
    if (codes < 0).any():
        raise ValueError(f"groups is missing in row {np.argmin(codes)}; give that sample a group.")
    return codes


def split_groups(X: object, groups: ArrayLike | None = None) -> Indices:
    """Return what a split of ``X`` must keep whole: ``groups``, joined where they share a text.

    ``X`` holds texts, documents or graphs. Without copies, this is :func:`group_codes`.
    """
    copies = copy_codes(X)
    return with_copies(group_codes(groups, len(copies)), copies)


def with_copies(groups: Indices, copies: Indices) -> Indices:
    """Return groups in which every sample is together with its ``copies``."""
    joined = join_groups(groups, copies)
    if not is_chained(joined, groups):
        return joined
    # Each text goes to the first group that has it.
    _, firsts, places = np.unique(copies, return_index=True, return_inverse=True)
    return pd.factorize(groups[firsts][places])[0]


def join_groups(groups: Indices, copies: Indices) -> Indices:
    """Merge the groups that share a text, directly or through other groups."""
    n_groups = groups.max(initial=0) + 1
    size = n_groups + copies.max(initial=0) + 1
    holds = coo_array((np.ones(len(groups)), (groups, n_groups + copies)), shape=(size, size))
    _, components = connected_components(holds, directed=False)
    return pd.factorize(components[groups])[0]


def is_chained(joined: Indices, groups: Indices, share: float = 0.5) -> bool:
    """Tell if joining made a group of more than ``share`` of the samples.

    A stock phrase can chain all documents into one, which leaves nothing to hold out.
    """
    largest = np.bincount(joined).max(initial=0)
    return bool(largest > max(np.bincount(groups).max(initial=0), share * len(groups)))


def validation_split(
    counts: Counts,
    groups: Indices,
    copies: Indices,
    also_train: NDArray[np.bool_] | bool,
    fraction: float,
    rng: np.random.Generator,
) -> tuple[Indices, Indices]:
    """Return training rows, and about ``fraction`` of validation rows without a copy among them.

    A row that counts for no class is in neither, unless ``also_train`` marks it.
    """
    used = counts.any(axis=1)
    held = np.zeros(len(counts), dtype=bool)
    if fraction > 0 and used.any():
        joined = join_groups(groups, copies)
        if joined.max() < groups.max() and not is_chained(joined, groups):
            held = holdout_mask(counts, joined, fraction, rng)
        if not held.any():
            held = holdout_mask(counts, groups, fraction, rng)
        # Where most rows have no label, nobody expects enough labels to spare.
        if not held.any() and np.sum(also_train) < used.sum():
            warn(
                "There are too few samples or groups to hold out a validation set, so all "
                "epochs run on all data. Set validation_fraction=0 to choose that."
            )
    train = (used | also_train) & ~held
    valid = used & held & ~np.isin(copies, copies[train])
    # A few texts, many times over, leave too little that is unseen to stop early for.
    if counts[valid].any(axis=0).sum() < 2:
        return np.flatnonzero(used | also_train), np.zeros(0, dtype=np.intp)
    return np.flatnonzero(train), np.flatnonzero(valid)


def holdout_mask(
    counts: Counts, groups: Indices, fraction: float, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Mark whole groups that together hold about ``fraction`` of each class.

    ``counts`` has a row for each sample and a column for each class. Training keeps at least half
    of every class. Nothing is marked if the held-out part would have fewer than two classes.
    """
    per_group = np.zeros((groups.max() + 1, counts.shape[1]))
    np.add.at(per_group, groups, counts)
    shares = per_group[:, per_group.any(axis=0)]
    shares = shares / shares.sum(axis=0)
    chosen = np.zeros(len(shares), dtype=bool)
    held = np.zeros(shares.shape[1])
    for group in rng.permutation(len(shares)):
        extended = held + shares[group]
        closer = np.square(extended - fraction).sum() < np.square(held - fraction).sum()
        if closer and extended.max() <= max(fraction, 0.5):
            chosen[group] = True
            held = extended
    if not chosen.any():
        # With a few large groups, any one overshoots; the smallest is still better than none.
        group = shares.max(axis=1).argmin()
        if shares[group].max() <= 0.5:
            chosen[group] = True
            held = shares[group]
    return chosen[groups] & (np.count_nonzero(held) >= 2)
