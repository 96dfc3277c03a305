"""What NumPy and PyTorch do differently. Neither is imported unless the program has."""

import sys
from collections.abc import Callable
from typing import Any, Protocol

from gemmtune import _abi

Array = Any
Multiply = Callable[[], Array]


class Framework(Protocol):
    def type_name(self, array: Array) -> str: ...

    def device(self, array: Array) -> str:
        """Such as "cpu" or "cuda:0", as gemmtune names it."""

    def threads(self) -> tuple[str, int]:
        """A shared library whose threads a CPU's kernels borrow, and their count, or 0 if unknown."""

    def is_plain(self, array: Array) -> bool:
        """False if a product means more than its memory shows, as for a subclass."""

    def strides(self, array: Array) -> tuple[int, ...] | None:
        """In elements, or None if a kernel cannot read the values where they lie."""

    def address(self, array: Array) -> int: ...

    def dense(self, array: Array) -> Array:
        """A row-major copy."""

    def broadcast(self, array: Array, shape: tuple[int, ...]) -> Array: ...

    def empty(self, like: Array, shape: tuple[int, ...]) -> Array: ...

    def with_gradient(self, multiply: Multiply, x: Array, y: Array, bias: Array | None) -> Array:
        """The result of `multiply`, which is x @ y + bias. A prepacked y is None."""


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
