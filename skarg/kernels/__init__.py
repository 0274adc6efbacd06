"""Kernels that compare trees by the fragments they share."""

from skarg.kernels._tree_kernel import tree_kernel

__all__ = ["tree_kernel"]
