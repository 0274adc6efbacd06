"""The compiled loops.

A kernel is the sum of Δ(u, v) over pairs of nodes. Each node ``u`` of one tree, children first, is
scored in one sweep against its *group*: the distinct subtrees in a block of other trees that share
its key. So pairs that cannot match cost nothing, and a subtree that recurs is scored once a block.

``logs`` is ``None`` for plain numbers and ``True`` for their logarithms. numba compiles a version
for each when it is first needed, with the other's branches removed. All compiled code lives in this
file because numba's cache does not notice changes in another.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
# Unsigned, so that numba does not test each index for a negative value.
Places = NDArray[np.uint32]

STK, SSTK, PTK = range(3)

_compiled = njit(nogil=True, cache=True)


class Nodes(NamedTuple):
    """Trees in pre-order, with each node's key, its subtree's number and its children."""

    offsets: Ints
    keys: Ints
    subtrees: Ints
    child_offsets: Ints
    children: Ints


class Index(NamedTuple):
    """The trees of the columns from ``left`` to ``right``, with an entry for each distinct subtree.

    Entries are sorted by key, then by the first column that has them. ``children`` are entries too,
    each with its parent in ``owners``. An entry has a posting for each occurrence.
    """

    left: int
    right: int
    keys: Ints
    first_columns: Ints
    child_offsets: Ints
    children: Places
    owners: Places
    posting_offsets: Ints
    posting_entries: Places
    posting_columns: Places


@_compiled
def intern(ids: Ints, items: Ints, parents: Ints, n_labels: int) -> None:
    """Replace each parent's label in ``ids`` by a number for that label and its children's items.

    With ``items is ids`` the numbers stand for whole subtrees. They start at ``n_labels``.
    """
    bits = 1
    while 1 << bits < 2 * len(ids):
        bits += 1
    pairs = np.full(1 << bits, -1, np.int64)
    numbers = np.empty(1 << bits, np.int32)
    n_numbers = n_labels
    for node in range(len(ids) - 1, -1, -1):
        parent = parents[node]
        if parent < 0:
            continue
        pair = ids[parent] << 32 | items[node]
        # Fibonacci hashing; whole pairs are compared, so a collision only costs time.
        slot = np.int64(np.uint64(pair) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits))
        while pairs[slot] != pair and pairs[slot] >= 0:
            slot = (slot + 1) & (len(pairs) - 1)
        if pairs[slot] < 0:
            pairs[slot] = pair
            numbers[slot] = n_numbers
            n_numbers += 1
        ids[parent] = numbers[slot]


@_compiled
def _number(value: float, logs: bool | None) -> float:
    if logs is None:
        return value
    return math.log(value) if value > 0 else -math.inf


@_compiled
def _times(a: float, b: float, logs: bool | None) -> float:
    if logs is None:
        return a * b
    return a + b


@_compiled
def _plus(a: float, b: float, logs: bool | None) -> float:
    if logs is None:
        return a + b
    low, high = (a, b) if a < b else (b, a)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


@_compiled
def _first_above(values: Ints, low: int, high: int, bound: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if values[middle] <= bound:
            low = middle + 1
        else:
            high = middle
    return low


@_compiled
def _lookup(deltas: Floats, row: int, start: int, size: int, entry: int) -> float:
    """Return Δ of a node and an entry; one outside the node's group finds the row's final zero."""
    return deltas[np.uint64(row) + min(np.uint64(entry - start), np.uint64(size))]


@_compiled
def _score_productions(
    deltas: Floats,
    groups: Ints,
    node: int,
    children: Ints,
    index: Index,
    stop: float,
    decay: float,
    logs: bool | None,
) -> None:
    """Δ = λ Π (stop + Δ of the children), where ``stop`` is 1 if a fragment may end at a child."""
    row = groups[node, 0]
    start = groups[node, 1]
    size = groups[node, 2]
    scores = deltas[row : row + size]
    for member in range(size):
        scores[member] = decay
    arity = len(children)
    theirs = index.children[index.child_offsets[start] :]
    for place in range(arity):
        child = children[place]
        child_row = groups[child, 0]
        child_start = groups[child, 1]
        child_size = groups[child, 2]
        for member in range(size):
            entry = theirs[np.uint64(member * arity + place)]
            below = _lookup(deltas, child_row, child_start, child_size, entry)
            scores[member] = _times(scores[member], _plus(stop, below, logs), logs)


@_compiled
def _score_subsequences(
    deltas: Floats,
    groups: Ints,
    node: int,
    children: Ints,
    index: Index,
    reach: Floats,
    decay: float,
    mu: float,
    logs: bool | None,
) -> None:
    """Δ = μ (λ² + the sum over pairs of child subsequences), in time linear in each arity.

    With S(i, j) the sum over subsequences that end at children i and j, and D(i, j) that of
    S(a, b) λ^(i - a + j - b) over a ≤ i and b ≤ j: S(i, j) = Δ(i, j) (1 + D(i - 1, j - 1)).
    ``reach`` is one row of D, for all members of the group side by side.
    """
    zero = _number(0.0, logs)
    one = _number(1.0, logs)
    row = groups[node, 0]
    start = groups[node, 1]
    size = groups[node, 2]
    scores = deltas[row : row + size]
    for member in range(size):
        scores[member] = _times(decay, decay, logs)
    low = index.child_offsets[start]
    high = index.child_offsets[start + size]
    theirs = index.children[low:high]
    owners = index.owners[low:high]
    if len(children) > 1:
        for slot in range(high - low):
            reach[slot] = zero
    for child in children:
        child_row = groups[child, 0]
        child_start = groups[child, 1]
        child_size = groups[child, 2]
        if len(children) == 1:
            for slot in range(high - low if child_size else 0):
                below = _lookup(deltas, child_row, child_start, child_size, theirs[slot])
                owner = np.uint64(owners[slot] - start)
                scores[owner] = _plus(scores[owner], below, logs)
            break
        previous = np.uint64(size)
        diagonal = zero
        across = zero
        for slot in range(high - low):
            owner = np.uint64(owners[slot] - start)
            diagonal = diagonal if owner == previous else zero
            across = across if owner == previous else zero
            below = _lookup(deltas, child_row, child_start, child_size, theirs[slot])
            ending = _times(below, _plus(one, diagonal, logs), logs)
            scores[owner] = _plus(scores[owner], ending, logs)
            across = _plus(ending, _times(decay, across, logs), logs)
            previous = owner
            diagonal = reach[slot]
            reach[slot] = _plus(across, _times(decay, diagonal, logs), logs)
    for member in range(size):
        scores[member] = _times(mu, scores[member], logs)


@_compiled
def _find_groups(keys: Ints, index: Index, last_column: int) -> Ints:
    """Return, for each key, where its row of Δ starts and its group's first entry and size."""
    groups = np.empty((len(keys), 3), np.int64)
    row = 0
    for node in range(len(keys)):
        start = end = _first_above(index.keys, 0, len(index.keys), keys[node] - 1)
        if start < len(index.keys) and index.keys[start] == keys[node]:
            end = _first_above(index.keys, start, len(index.keys), keys[node])
            end = _first_above(index.first_columns, start, end, last_column)
        groups[node, 0] = row
        groups[node, 1] = start
        groups[node, 2] = end - start
        row += end - start + 1
    return groups


@_compiled
def fill(
    out: Floats,
    nodes: Nodes,
    trees: Ints,
    index: Index,
    diagonal: int,
    kernel: int,
    decay: float,
    mu: float,
    logs: bool | None,
) -> None:
    """Set the ``index``'s columns in a row of ``out`` for each of ``trees``.

    Row ``i`` is right only up to the column ``diagonal + i``, which spares work on a triangle.
    """
    zero = _number(0.0, logs)
    stop = _number(1.0 if kernel == SSTK else 0.0, logs)
    decay = _number(decay, logs)
    mu = _number(mu, logs)
    totals = np.full(len(index.keys), zero)
    pending = np.full(len(index.keys), 0, np.int64)
    reach = np.empty(len(index.children))
    deltas = np.empty(0)

    for place in range(len(trees)):
        root = nodes.offsets[trees[place]]
        keys = nodes.keys[root : nodes.offsets[trees[place] + 1]]
        groups = _find_groups(keys, index, diagonal + place)
        if len(deltas) <= groups[-1, 0] + groups[-1, 2]:
            deltas = np.empty(groups[-1, 0] + groups[-1, 2] + 1)
        first_slot = nodes.child_offsets[root]
        local = np.empty(len(groups) - 1, np.int64)
        for slot in range(len(local)):
            local[slot] = nodes.children[first_slot + slot] - root

        for node in range(len(groups) - 1, -1, -1):
            row = groups[node, 0]
            start = groups[node, 1]
            size = groups[node, 2]
            deltas[row + size] = zero
            if size == 0:
                continue
            low = nodes.child_offsets[root + node]
            high = nodes.child_offsets[root + node + 1]
            children = local[low - first_slot : high - first_slot]
            if kernel == PTK:
                _score_subsequences(deltas, groups, node, children, index, reach, decay, mu, logs)
            else:
                _score_productions(deltas, groups, node, children, index, stop, decay, logs)
            # Nodes with one key are summed first, so that its postings are walked only once.
            pending[start] = 1
            sums = totals[start:]
            scores = deltas[row:]
            for member in range(size):
                sums[member] = _plus(sums[member], scores[member], logs)

        values = out[place]
        for slot in range(index.left, index.right):
            values[slot] = zero
        for node in range(len(groups)):
            start = groups[node, 1]
            size = groups[node, 2]
            if size == 0 or not pending[start]:
                continue
            pending[start] = 0
            low = index.posting_offsets[start]
            high = index.posting_offsets[start + size]
            entries = index.posting_entries[low:high]
            columns = index.posting_columns[low:high]
            for posting in range(high - low):
                column = columns[posting]
                values[column] = _plus(values[column], totals[entries[posting]], logs)
            for member in range(size):
                totals[start + member] = zero
