"""Exact products of 8-bit matrices, by the fastest means that the processor has.

All three give the same integers, so the choice changes no result.
"""

from collections.abc import Callable
from functools import cache
from timeit import repeat
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils, codegen
from numba.extending import intrinsic
from numpy.typing import NDArray
from torch import Tensor

Product = Callable[[Tensor], Tensor]
Words = NDArray[np.int32]

# NUMBA_CPU_NAME=generic leaves the setting empty, and numba then compiles for no feature at all.
_CHOSEN = numba.config.CPU_FEATURES
_FEATURES = (codegen.get_host_cpu_features() if _CHOSEN is None else _CHOSEN).split(",")
# By how many int32 a vector holds: the instructions that multiply, and add neighbouring products.
_INSTRUCTIONS = {
    8: ("llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd"),
    16: ("llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512"),
}
_LANES = 16 if "+avx512bw" in _FEATURES else 8 if "+avx2" in _FEATURES else 0


def product_with(weight: Tensor) -> Product:
    """Return the function that takes int8 rows ``x`` to ``x @ weight.T`` in int32."""
    if _has_vnni():
        return by_torch(weight)
    if _LANES and weight.shape[0] % 4 == weight.shape[1] % 4 == 0:
        return by_pairs(weight)
    return by_floats(weight)


def by_torch(weight: Tensor) -> Product:
    """Use torch's own product, which without VNNI is slow or saturates."""
    columns = weight.T.contiguous()
    return lambda x: torch._int_mm(x, columns)


def by_floats(weight: Tensor) -> Product:
    """Use float32, which holds whole numbers up to 2**24, far beyond the sums that occur."""
    columns = weight.T.float()
    return lambda x: (x.float() @ columns).int()


def by_pairs(weight: Tensor) -> Product:
    """Use x86's older instruction, which adds two products of bytes in 16 bits.

    That saturates only where two neighbouring weights add up to more than 128. One pair in fifty
    does; its second weight is taken out, and multiplied in an extra step.
    """
    kept = weight.numpy().copy()
    taken = np.zeros_like(kept)
    large = np.abs(kept[:, ::2].astype(np.int16) + kept[:, 1::2]) > 128
    taken[:, 1::2] = kept[:, 1::2] * large
    kept -= taken
    # A step multiplies one word of four weights, for each of four neighbouring outputs.
    outputs, places = taken.view(np.int32).nonzero()
    counts = np.bincount(outputs, minlength=len(kept))
    bounds = np.append(0, counts.reshape(-1, 4).max(axis=1).cumsum())
    steps = bounds[outputs // 4] + np.arange(len(outputs)) - (counts.cumsum() - counts)[outputs]
    extras = np.zeros((bounds[-1], 4, 2), np.int32)
    extras[steps, outputs % 4] = np.stack([places, taken.view(np.int32)[outputs, places]], axis=1)
    # The instruction wants one side unsigned, so 128 is added to x and taken off the sums.
    starts = -128 * weight.numpy().sum(axis=1, dtype=np.int32)
    arrays = kept.view(np.int32), starts, extras, bounds
    return lambda x: torch.from_numpy(_multiply(x.numpy().view(np.int32), *arrays))


@cache
def _has_vnni() -> bool:
    """Try torch's product, since that also covers its build and its environment variables."""
    values = torch.full((384, 384), 127, dtype=torch.int8)
    integers, floats = by_torch(values), by_floats(values)
    try:
        exact = torch.equal(integers(values), floats(values))
    except (AttributeError, RuntimeError):
        return False

    def seconds(product: Product) -> float:
        return min(repeat(lambda: product(values), number=1, repeat=5))

    return exact and seconds(integers) < seconds(floats)


@numba.njit(cache=True, nogil=True)
def _multiply(x: Words, weights: Words, starts: Words, extras: Words, bounds: Any) -> Words:
    size = 2 * _LANES
    sums = np.empty((-(-len(x) // size) * size, len(weights)), np.int32)
    block = np.zeros((x.shape[1], size), np.int32)
    for first in range(0, len(x), size):
        for row in range(min(size, len(x) - first)):
            for place in range(x.shape[1]):
                block[place, row] = x[first + row, place] ^ np.int32(-0x7F7F7F80)  # 0x80808080
        for tile in range(len(bounds) - 1):
            _tile(
                block,
                weights,
                starts,
                extras,
                sums,
                first,
                4 * tile,
                bounds[tile],
                bounds[tile + 1],
            )
    return sums[: len(x)]


@intrinsic
def _tile(
    typing: Any, block: Any, weights: Any, starts: Any, extras: Any, sums: Any,
    row: Any, output: Any, begin: Any, end: Any,
) -> Any:  # fmt: skip
    """Fill four columns of ``sums`` for a block of rows, which lie across two vectors' lanes."""
    signature = numba.void(block, weights, starts, extras, sums, row, output, begin, end)
    return signature, _write_tile


def _write_tile(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
    block, weights, starts, extras, sums = (
        context.make_array(kind)(context, code, value)
        for kind, value in zip(signature.args[:5], arguments, strict=False)
    )
    row, output, begin, end = arguments[5:]
    n_outputs, n_places = cgutils.unpack_tuple(code, weights.shape)
    int8s, int16s, int32s = (ir.VectorType(ir.IntType(n), 32 * _LANES // n) for n in (8, 16, 32))
    multiply, widen = (
        cgutils.get_or_insert_function(code.module, ir.FunctionType(result, [given] * 2), name)
        for given, result, name in zip(
            (int8s, int16s), (int16s, int32s), _INSTRUCTIONS[_LANES], strict=True
        )
    )
    number = cgutils.intp_t

    def address(array: Any, line: Any, width: Any, column: Any, kind: Any = cgutils.int32_t) -> Any:
        found = code.gep(array.data, [code.add(code.mul(line, width), column)])
        return code.bitcast(found, kind.as_pointer())

    def pick(first: Any, second: Any, lanes: Any) -> Any:
        mask = ir.VectorType(cgutils.int32_t, len(lanes))(list(lanes))
        return code.shuffle_vector(first, second, mask)

    def spread(pointer: Any) -> Any:
        one = code.insert_element(int32s(None), code.load(pointer), cgutils.int32_t(0))
        return pick(one, one, [0] * _LANES)

    def add(column: int, place: Any, word: Any) -> None:
        four = code.bitcast(spread(word), int8s)
        for half, total in enumerate(totals[column]):
            given = address(block, place, number(2 * _LANES), number(half * _LANES), int8s)
            pairs = code.call(multiply, [code.load(given, align=1), four])
            code.store(code.add(code.load(total), code.call(widen, [pairs, int16s(1)])), total)

    outputs = [code.add(output, number(column)) for column in range(4)]
    totals = [
        [cgutils.alloca_once_value(code, spread(code.gep(starts.data, [each]))) for _ in range(2)]
        for each in outputs
    ]
    with cgutils.for_range(code, n_places) as loop:
        for column, each in enumerate(outputs):
            add(column, loop.index, address(weights, each, n_places, loop.index))
    with cgutils.for_range(code, end, begin) as loop:
        for column in range(4):
            place, word = (
                address(extras, loop.index, number(8), number(2 * column + i)) for i in range(2)
            )
            add(column, code.sext(code.load(place), number), word)
    for half in range(2):
        a, b, c, d = (code.load(each[half]) for each in totals)
        left, right = pick(a, b, range(2 * _LANES)), pick(c, d, range(2 * _LANES))
        for lane in range(_LANES):
            four = pick(left, right, range(lane, 4 * _LANES, _LANES))
            line = code.add(row, number(half * _LANES + lane))
            code.store(four, address(sums, line, n_outputs, output, four.type), align=4)
    return context.get_dummy_value()
