"""A constant operand, copied once into the layout that a CPU's kernels read in place."""

import contextlib
import ctypes
import mmap

from gemmtune import _abi, _installation
from gemmtune._arrays import framework_of, readable
from gemmtune._framework import Array


class Prepacked:
    """What `gemmtune.prepack` gives. It is a copy, so later changes to the array do not reach it."""

    def __init__(self, b: Array) -> None:
        framework = framework_of(b, "b")
        self.type_name = framework.type_name(b)
        self.shape: tuple[int, ...] = tuple(b.shape)
        self.ndim = len(self.shape)
        valid = [name for name in _abi.TYPES if "complex" not in name]
        if self.type_name not in valid:
            raise TypeError(f"b is of {self.type_name}; valid are {', '.join(valid)}")
        if framework.device(b) != "cpu" or not framework.is_plain(b):
            raise ValueError("only a plain array in the CPU's memory can be prepacked")
        if self.ndim not in (2, 3) or 0 in self.shape:
            raise ValueError(
                f"b is {self.shape}, but must be a matrix or a batch of them, and not empty"
            )

        call = _abi.Call(ctypes.sizeof(_abi.Call), order=_abi.ROW_MAJOR)
        call.batch, call.k, call.n = (1, *self.shape)[-3:]
        b, call.b = readable(framework, b, call.batch)
        api = _abi.load(_installation.runtime())
        size = ctypes.c_size_t()
        api.gemmtune_prepacked_bytes(call, size)
        self._memory = mmap.mmap(-1, size.value, mmap.MAP_PRIVATE)
        # Kernels stream it faster from huge pages, which a system need not have.
        with contextlib.suppress(OSError):
            self._memory.madvise(mmap.MADV_HUGEPAGE)
        self.matrix = _abi.Matrix()
        start = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        api.gemmtune_prepack(call, start, size, self.matrix)

    def __deepcopy__(self, memo: object) -> "Prepacked":
        """It never changes, so a model's copy may share it."""
        return self

    def __repr__(self) -> str:
        return f"<gemmtune.Prepacked {self.type_name} {self.shape}>"
