"""Sums over graphs and edges. On a CPU, compiled loops spare the large temporary tensors."""

from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.autograd.function import once_differentiable

_compiled = numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
Array = NDArray[Any]


def segment_sum(values: Tensor, segment: Tensor, n_segments: int) -> Tensor:
    """Add up the rows of ``values`` that share a ``segment``."""
    return values.new_zeros(n_segments, *values.shape[1:]).index_add_(0, segment, values)


def segment_outer(a: Tensor, b: Tensor, segment: Tensor, n_segments: int) -> Tensor:
    """Return ``aᵀb`` over the rows of each segment."""
    if is_compiled(a, b):
        return _SegmentOuter.apply(a, b, segment, n_segments)
    return segment_sum(a[:, :, None] * b[:, None, :], segment, n_segments)


def edge_sum(x: Tensor, edges: Tensor, weights: Tensor) -> Tensor:
    """Give each node the weighted sum of its senders' rows; ``weights`` get no gradient."""
    if is_compiled(x):
        return _EdgeSum.apply(x, edges, weights)
    return segment_sum(x.index_select(0, edges[0]) * weights.detach()[:, None], edges[1], len(x))


def is_compiled(*tensors: Tensor) -> bool:
    """Tell whether the compiled loops take these tensors."""
    return all(tensor.is_cpu and tensor.dtype == torch.float32 for tensor in tensors)


def arrays(*tensors: Tensor) -> list[Array]:
    """Return the tensors' values in the one layout that the loops are compiled for."""
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


class _SegmentOuter(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, segment: Tensor, n_segments: int) -> Tensor:
        ctx.save_for_backward(a, b, segment)
        return torch.from_numpy(_outer(*arrays(a, b, segment), n_segments))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        by_a, by_b = _outer_gradients(*arrays(*ctx.saved_tensors, gradient))
        return torch.from_numpy(by_a), torch.from_numpy(by_b), None, None


class _EdgeSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, edges: Tensor, weights: Tensor) -> Tensor:
        ctx.graph = arrays(edges[0], edges[1], weights)
        return torch.from_numpy(_send(*arrays(x), *ctx.graph))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        senders, receivers, weights = ctx.graph
        return torch.from_numpy(_send(*arrays(gradient), receivers, senders, weights)), None, None


@_compiled
def check_indices(indices: Array, size: int) -> None:
    """Refuse what torch would; compiled loops do not check their bounds."""
    if indices.size and (indices.min() < 0 or indices.max() >= size):
        raise IndexError("An edge or batch index is out of range.")


@_compiled
def _outer(a: Array, b: Array, segment: Array, n_segments: int) -> Array:
    check_indices(segment, n_segments)
    if not len(a) == len(b) == len(segment):
        raise ValueError("States, assignment and batch must have one row for each node.")
    out = np.zeros((n_segments, a.shape[1], b.shape[1]), np.float32)
    for row in range(len(a)):
        right = b[row]
        for i in range(a.shape[1]):
            left = a[row, i]
            target = out[segment[row], i]
            for j in range(len(right)):
                target[j] += left * right[j]
    return out


@_compiled
def _outer_gradients(a: Array, b: Array, segment: Array, gradient: Array) -> tuple[Array, Array]:
    by_a = np.empty_like(a)
    by_b = np.zeros_like(b)
    for row in range(len(a)):
        right = b[row]
        target = by_b[row]
        for i in range(a.shape[1]):
            left = a[row, i]
            above = gradient[segment[row], i]
            total = np.float32(0)
            for j in range(len(right)):
                total += above[j] * right[j]
                target[j] += left * above[j]
            by_a[row, i] = total
    return by_a, by_b


@_compiled
def _send(x: Array, senders: Array, receivers: Array, weights: Array) -> Array:
    check_indices(senders, len(x))
    check_indices(receivers, len(x))
    out = np.zeros_like(x)
    for edge in range(len(senders)):
        source = x[senders[edge]]
        target = out[receivers[edge]]
        weight = weights[edge]
        for j in range(len(source)):
            target[j] += weight * source[j]
    return out
