"""Choosing between the Gram matrix and its approximation, before either is allocated."""

from bisect import bisect_right

from skarg._utils.warning import warn

# Kernel values computed at once for the approximation: 128 MB.
STRIP_VALUES = 1 << 24
# The most landmarks that are taken unasked; time grows faster than their number.
_USUAL_LANDMARKS = 4000


def plan_landmarks(n_trees: int, n_landmarks: int | None, max_memory: float) -> int | None:
    """Return the number of landmarks, or None for the exact machine; warn or refuse if short."""
    limit = max_memory * 1e9
    exact = n_landmarks is None or n_landmarks >= n_trees
    # The Gram matrix in float64, and a copy of the 64% of it that a calibration fold trains on.
    needed = 13 * n_trees**2 if exact else _approximate_bytes(n_trees, n_landmarks or 0)
    if needed <= limit:
        return None if exact else n_landmarks

    most = bisect_right(range(1, n_trees), limit, key=lambda m: _approximate_bytes(n_trees, m))
    what = "the Gram matrix" if n_landmarks is None else f"n_landmarks={n_landmarks}"
    problem = (
        f"On {n_trees:,} distinct trees, TreeKernelSVC needs about {needed / 1e9:.3g} GB for "
        f"{what}, more than max_memory={max_memory} (GB)."
    )
    if not most:
        raise ValueError(f"{problem} Raise max_memory.")
    if n_landmarks is not None:
        raise ValueError(f"{problem} Lower n_landmarks to at most {most}, or raise max_memory.")
    chosen = min(most, _USUAL_LANDMARKS)
    warn(
        f"{problem} It uses a Nyström approximation with n_landmarks={chosen} instead (about "
        f"{_approximate_bytes(n_trees, chosen) / 1e9:.3g} GB), which may be less accurate. Set "
        "n_landmarks to accept that, or raise max_memory for the exact machine."
    )
    return chosen


def _approximate_bytes(n_trees: int, n_landmarks: int) -> int:
    """Count a float32 matrix of the landmarks, and the larger of what two stages add to it."""
    values = n_trees * n_landmarks
    factoring = 8 * n_landmarks**2
    projecting = 4 * values + 8 * min(values, STRIP_VALUES)
    return 4 * n_landmarks**2 + max(factoring, projecting)
