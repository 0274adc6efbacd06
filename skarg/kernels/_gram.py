"""Gram matrices: cutting the work into tiles, running them on threads, and normalising."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise, product
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from skarg.kernels._forest import Forest
from skarg.kernels._index import build_index, prepare
from skarg.kernels._loops import PTK, SSTK, STK, Floats, Index, Ints, fill
from skarg.kernels._threads import count_threads

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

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
        self._nodes = prepare(forest, kernel)
        self._sizes = np.diff(self._nodes.offsets)
        self._settings = {"stk": STK, "sstk": SSTK, "ptk": PTK}[kernel], decay, mu
        self._n_threads = count_threads(n_jobs)

    def raw(self, rows: Ints, columns: Ints | None, logs: bool | None = None) -> Floats:
        """Return kernel values, not finite where they overflow; or their logarithms."""
        out = self._tiles(rows, columns, logs)
        if columns is None:
            self._map(partial(_mirror, out), _strips(out))
        return out

    def normalized(self, rows: Ints, columns: Ints | None) -> Floats:
        """Return the cosines of the trees' fragment vectors."""
        out = self._tiles(rows, columns, None)
        if columns is None:
            own_rows = own_columns = out.diagonal().copy()
        else:
            own_rows = self._own(rows)
            own_columns = self._own(columns)
        row_norms = np.sqrt(own_rows)
        column_norms = np.sqrt(own_columns)

        def finish(strip: slice) -> None:
            wanted = slice(strip.stop if columns is None else None)
            values = out[strip, wanted]
            with np.errstate(all="ignore"):
                values /= np.outer(row_norms[strip], column_norms[wanted])
            np.minimum(values, 1.0, out=values)
            if columns is None:
                _mirror(out, strip)

        self._map(finish, _strips(out))

        # By Cauchy-Schwarz, a value can overflow only if one of its trees' own values does.
        extreme = _is_extreme(own_rows)
        if extreme.any():
            out[extreme] = self._from_logs(rows[extreme], rows if columns is None else columns)
            if columns is None:
                out[:, extreme] = out[extreme].T
                self._map(partial(_mirror, out), _strips(out))
        if columns is None:
            np.fill_diagonal(out, 1.0)
            return out
        extreme = _is_extreme(own_columns)
        if extreme.any():
            out[:, extreme] = self._from_logs(columns[extreme], rows).T
        return out

    def _tiles(self, rows: Ints, columns: Ints | None, logs: bool | None) -> Floats:
        """Return raw values; if they are symmetric, only the lower triangle is set."""
        symmetric = columns is None
        columns = rows if columns is None else columns
        out = np.empty((len(rows), len(columns)))
        blocks = self._cut(columns, min(_TILE_NODES, _MAX_PAIRS // self._sizes[rows].max()))

        def index_block(block: slice) -> Index:
            return build_index(self._nodes, columns[block], block.start)

        def run(tile: tuple[Index, slice]) -> None:
            index, strip = tile
            if symmetric:
                strip = slice(max(strip.start, index.left), strip.stop)
            diagonal = strip.start if symmetric else len(columns)
            fill(out[strip], self._nodes, rows[strip], index, diagonal, *self._settings, logs)

        indexes = self._map(index_block, blocks)
        self._map(run, list(product(indexes, self._cut(rows, _TILE_NODES // 4))))
        return out

    def _from_logs(self, rows: Ints, columns: Ints) -> Floats:
        norms = np.add.outer(self._own(rows, logs=True), self._own(columns, logs=True)) / 2
        return np.exp(np.minimum(self.raw(rows, columns, logs=True) - norms, 0.0))

    def _own(self, trees: Ints, logs: bool | None = None) -> Floats:
        """Return each tree's kernel with itself."""
        # Keys that differ from tree to tree let each match only itself, so all can share a column.
        tree = np.repeat(np.arange(len(self._sizes)), self._sizes) << 32
        nodes = self._nodes._replace(
            keys=self._nodes.keys + tree, subtrees=self._nodes.subtrees + tree
        )
        out = np.empty((len(trees), 1))

        def run(strip: slice) -> None:
            index = build_index(nodes, trees[strip], 0)
            index = index._replace(right=1, posting_columns=0 * index.posting_columns)
            fill(out[strip], nodes, trees[strip], index, len(trees), *self._settings, logs)

        self._map(run, self._cut(trees, _TILE_NODES))
        return out[:, 0]

    def _map(self, work: Callable[[_Task], _Result], tasks: Sequence[_Task]) -> list[_Result]:
        if self._n_threads == 1 or len(tasks) == 1:
            return list(map(work, tasks))
        # After an error or Ctrl-C, ``map`` cancels the tasks that have not started.
        with ThreadPoolExecutor(self._n_threads) as pool:
            return list(pool.map(work, tasks))

    def _cut(self, trees: Ints, n_nodes: int) -> list[slice]:
        """Cut ``trees`` into runs of about equal size, so that threads finish together."""
        ends = np.cumsum(self._sizes[trees])
        n_runs = -(-ends[-1] // max(n_nodes, 1))
        starts = np.flatnonzero(np.diff((ends - 1) * n_runs // ends[-1], prepend=-1))
        return [slice(*run) for run in pairwise([*starts.tolist(), len(trees)])]


def _is_extreme(own: Floats) -> NDArray[np.bool_]:
    return ~((own > 1 / _LIMIT) & (own < _LIMIT))


def _strips(matrix: Floats) -> list[slice]:
    """Return runs of rows, the last first, as a triangle's last rows are its longest."""
    return [slice(top, top + _STRIP) for top in range(0, len(matrix), _STRIP)][::-1]


def _mirror(square: Floats, strip: slice) -> None:
    """Copy some rows of the lower triangle to the upper one."""
    corner = square[strip, strip]
    corner[:] = np.where(np.tri(len(corner), dtype=bool), corner, corner.T)
    square[: strip.start, strip] = square[strip, : strip.start].T
