"""A program's arrays as kernels take them. No framework is imported unless the program has."""

import sys

from gemmtune import _abi
from gemmtune._framework import Array, Framework


def framework_of(array: object, name: str) -> Framework:
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        from gemmtune._torch import TORCH

        return TORCH
    if (numpy := sys.modules.get("numpy")) and isinstance(array, numpy.ndarray):
        from gemmtune._numpy import NUMPY

        return NUMPY
    raise TypeError(f"{name} is a {type(array).__name__}, not a NumPy array or a PyTorch tensor")


def readable(framework: Framework, array: Array, batch: int) -> tuple[Array, _abi.Matrix]:
    """As it lies if its rows or its columns are contiguous, and else a copy."""
    if (strides := framework.strides(array)) is not None:
        # The stride of a side of 1 means nothing.
        batch_stride = strides[0] if batch > 1 else 0
        for op, outer, inner in ((0, -2, -1), (_abi.TRANSPOSE, -1, -2)):
            length = array.shape[inner]
            ld = strides[outer] if array.shape[outer] > 1 else length
            if (length == 1 or strides[inner] == 1) and ld >= length and batch_stride >= 0:
                kind = _abi.TYPES[framework.type_name(array)][0]
                return array, _abi.Matrix(framework.address(array), kind, op, ld, batch_stride)
    return readable(framework, framework.dense(array), batch)
