import sys

import numpy as np

from gemmtune._framework import Array, Multiply

# This is the extension that links the BLAS.
CORE = (
    sys.modules.get("numpy._core._multiarray_umath") or sys.modules["numpy.core._multiarray_umath"]
)


class NumPy:
    def type_name(self, array: Array) -> str:
        return str(array.dtype.type.__name__)

    def device(self, array: Array) -> str:
        return "cpu"

    def threads(self) -> tuple[str, int]:
        return str(CORE.__file__), 0

    def is_plain(self, array: Array) -> bool:
        return type(array) in (np.ndarray, np.memmap)

    def strides(self, array: Array) -> tuple[int, ...] | None:
        size = array.itemsize
        if not array.dtype.isnative or not array.flags.aligned:
            return None
        if any(stride % size for stride in array.strides):
            return None
        return tuple(stride // size for stride in array.strides)

    def address(self, array: Array) -> int:
        return int(array.ctypes.data)

    def dense(self, array: Array) -> Array:
        return np.array(array, array.dtype.type, order="C")

    def broadcast(self, array: Array, shape: tuple[int, ...]) -> Array:
        return np.broadcast_to(array, shape)

    def empty(self, like: Array, shape: tuple[int, ...]) -> Array:
        return np.empty(shape, like.dtype.type)

    def with_gradient(self, multiply: Multiply, x: Array, y: Array, bias: Array | None) -> Array:
        return multiply()


NUMPY = NumPy()
