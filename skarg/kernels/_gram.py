"""Gram matrices: cutting the work into tiles, running them on threads, and normalising."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

from skarg.kernels._forest import Forest
from skarg.kernels._index import build_index, prepare
from skarg.kernels._loops import PTK, SSTK, STK, Floats, Index, Ints, fill

_Task = TypeVar("_Task")

# Nodes along each side of a tile. Ctrl-C is heard between tiles.
_TILE_NODES = 1 << 15
# A tree's nodes times a block's bounds the scratch memory, so huge trees get smaller blocks.
_MAX_PAIRS = 1 << 25
# Rows that one NumPy call handles, to keep its temporary arrays small.
_STRIP = 128
# Trees whose own kernel lies outside (1 / _LIMIT, _LIMIT) are compared in logarithms.
_LIMIT = 1e290


class Gram:
    """One kernel over one forest. Rows and columns are numbers of its trees.

    ``columns=None`` means the rows again, and only one triangle is computed.
    """

    def __init__(
        self, forest: Forest, kernel: str, decay: float, mu: float, n_jobs: int | None
    ) -> None:
        self._corpus = prepare(forest, kernel)
        self._sizes = np.diff(self._corpus.nodes.offsets)
        self._settings = {"stk": STK, "sstk": SSTK, "ptk": PTK}[kernel], decay, mu
        self._n_threads = effective_n_jobs(n_jobs)

    def raw(self, rows: Ints, columns: Ints | None, logs: bool | None = None) -> Floats:
        """Return kernel values, not finite where they overflow; or their logarithms."""
        symmetric = columns is None
        columns = rows if columns is None else columns
        out = np.empty((len(rows), len(columns)))
        blocks = self._cut(columns, min(_TILE_NODES, _MAX_PAIRS // self._sizes[rows].max()))
        index = build_index(self._corpus, columns, blocks)

        def run(tile: tuple[int, int, int]) -> None:
            block, top, bottom = tile
            places = np.arange(top, bottom)
            last = places if symmetric else len(columns)
            jobs = np.broadcast_arrays(places, block, last, places * len(columns) + blocks[block])
            self._fill(out, rows, index, np.column_stack(jobs), logs)

        strips = list(pairwise(self._cut(rows, _TILE_NODES // 4).tolist()))
        tiles = [
            (block, max(top, left) if symmetric else top, bottom)
            for block, left in enumerate(blocks[:-1].tolist())
            for top, bottom in strips
            if bottom > left or not symmetric
        ]
        self._run(run, tiles)
        if symmetric:
            _mirror(out)
        return out

    def normalized(self, rows: Ints, columns: Ints | None) -> Floats:
        """Return the cosines of the trees' fragment vectors."""
        out = self.raw(rows, columns)
        if columns is None:
            own_rows = own_columns = out.diagonal().copy()
        else:
            own_rows, own_columns = self._own(rows), self._own(columns)
        row_norms, column_norms = np.sqrt(own_rows), np.sqrt(own_columns)
        with np.errstate(all="ignore"):
            for top in range(0, len(rows), _STRIP):
                out[top : top + _STRIP] /= np.outer(row_norms[top : top + _STRIP], column_norms)

        # By Cauchy-Schwarz, a value can overflow only if one of its trees' own values does.
        if (extreme := _is_extreme(own_rows)).any():
            out[extreme] = self._from_logs(rows[extreme], rows if columns is None else columns)
            if columns is None:
                out[:, extreme] = out[extreme].T
                _mirror(out)
        if columns is None:
            np.fill_diagonal(out, 1.0)
        elif (extreme := _is_extreme(own_columns)).any():
            out[:, extreme] = self._from_logs(columns[extreme], rows).T
        return np.minimum(out, 1.0, out=out)

    def _from_logs(self, rows: Ints, columns: Ints) -> Floats:
        norms = np.add.outer(self._own(rows, logs=True), self._own(columns, logs=True)) / 2
        return np.exp(self.raw(rows, columns, logs=True) - norms)

    def _own(self, trees: Ints, logs: bool | None = None) -> Floats:
        """Return each tree's kernel with itself."""
        out = np.empty(len(trees))

        def run(strip: tuple[int, int]) -> None:
            some = trees[strip[0] : strip[1]]
            index = build_index(self._corpus, some, np.arange(len(some) + 1))
            jobs = np.repeat(np.arange(len(some)), 4).reshape(-1, 4)
            self._fill(out[strip[0] : strip[1]], some, index, jobs, logs)

        self._run(run, list(pairwise(self._cut(trees, _TILE_NODES).tolist())))
        return out

    def _fill(self, out: Floats, trees: Ints, index: Index, jobs: Ints, logs: bool | None) -> None:
        fill(out.reshape(-1), self._corpus.nodes, trees, index, jobs, *self._settings, logs)

    def _cut(self, trees: Ints, n_nodes: int) -> Ints:
        """Return the offsets of runs of ``trees`` with about ``n_nodes`` nodes each."""
        runs = (np.cumsum(self._sizes[trees]) - 1) // max(n_nodes, 1)
        return np.append(np.flatnonzero(np.diff(runs, prepend=-1)), len(trees))

    def _run(self, work: Callable[[_Task], None], tasks: Sequence[_Task]) -> None:
        if self._n_threads == 1 or len(tasks) == 1:
            for task in tasks:
                work(task)
            return
        queue = deque(tasks)

        def drain() -> None:
            try:
                while True:
                    try:
                        task = queue.popleft()
                    except IndexError:
                        return
                    work(task)
            finally:
                # After an error or Ctrl-C, only the tiles that have started are waited for.
                queue.clear()

        n_others = min(self._n_threads, len(tasks)) - 1
        with ThreadPoolExecutor(n_others) as pool:
            others = [pool.submit(drain) for _ in range(n_others)]
            # Python delivers Ctrl-C to the calling thread, so that one takes tiles too.
            drain()
        for other in others:
            other.result()


def _is_extreme(own: Floats) -> NDArray[np.bool_]:
    return ~((own > 1 / _LIMIT) & (own < _LIMIT))


def _mirror(square: Floats) -> None:
    """Copy the lower triangle over the upper one."""
    for top in range(0, len(square), _STRIP):
        bottom = top + _STRIP
        corner = square[top:bottom, top:bottom]
        corner[:] = np.where(np.tri(len(corner), dtype=bool), corner, corner.T)
        square[top:bottom, bottom:] = square[bottom:, top:bottom].T
