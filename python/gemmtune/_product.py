"""From the arguments of matmul to one GEMM."""

import ctypes
import itertools
import math

from gemmtune import _abi
from gemmtune._arrays import framework_of, readable
from gemmtune._framework import Array
from gemmtune._prepacking import Prepacked


def batch_shape_of(a: Array, b: Array) -> tuple[int, ...] | None:
    """None if they do not broadcast."""
    pairs = list(
        itertools.zip_longest(
            a.shape[-3::-1] if a.ndim > 2 else (),
            b.shape[-3::-1] if b.ndim > 2 else (),
            fillvalue=1,
        )
    )
    if any(left != right and 1 not in (left, right) for left, right in pairs):
        return None
    return tuple(right if left == 1 else left for left, right in reversed(pairs))


class Product:
    """a @ b + bias, checked. Nothing is copied yet."""

    def __init__(self, a: Array, b: Array, bias: Array | None) -> None:
        self.a, self.b, self.bias = a, b, bias
        self.given = {"a": a, "b": b} if bias is None else {"a": a, "b": b, "bias": bias}
        self.framework = framework = framework_of(a, "a")
        self.type_name = framework.type_name(a)
        self.device = framework.device(a)
        if self.type_name not in _abi.TYPES:
            raise TypeError(f"a is of {self.type_name}; valid are {', '.join(_abi.TYPES)}")
        self.is_prepacked = isinstance(b, Prepacked)
        if self.is_prepacked:
            del self.given["b"]
            if b.type_name != self.type_name:
                raise TypeError(f"a is of {self.type_name}, but b of {b.type_name}")
            if self.device != "cpu":
                raise ValueError(f"a is on {self.device}, but b is prepacked for a CPU")
        for name, array in list(self.given.items())[1:]:
            if framework_of(array, name) is not framework:
                raise TypeError(f"a and {name} must both be of NumPy, or both of PyTorch")
            # Autocast gives them one type itself.
            if framework.type_name(array) != self.type_name and framework.is_plain(a):
                raise TypeError(
                    f"a is of {self.type_name}, but {name} of {framework.type_name(array)}"
                )
            if framework.device(array) != self.device:
                raise ValueError(f"a is on {self.device}, but {name} on {framework.device(array)}")

        batch = batch_shape_of(a, b)
        if 0 in (a.ndim, b.ndim) or batch is None or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
            raise ValueError(f"cannot multiply {tuple(a.shape)} by {tuple(b.shape)}")
        if self.is_prepacked and b.ndim > 2 and batch != b.shape[:-2]:
            raise ValueError(f"a is {tuple(a.shape)}, but a prepacked {b.shape} is not broadcast")
        self.batch_shape = batch
        self.columns: int = b.shape[-1] if b.ndim > 1 else 1
        self.shape = (*batch, *a.shape[-2:-1], *((self.columns,) if b.ndim > 1 else ()))
        if bias is not None and tuple(bias.shape) != (self.columns,):
            raise ValueError(
                f"the bias is {tuple(bias.shape)}, but needs a value for each of "
                f"{self.columns} column(s)"
            )

    def is_empty(self) -> bool:
        return 0 in self.shape or self.a.shape[-1] == 0

    def is_plain(self) -> bool:
        return all(self.framework.is_plain(array) for array in self.given.values())

    def layout(self) -> tuple[object, ...]:
        """All that decides which GEMM it is."""
        arrays = self.given.values()
        return (self.type_name, *((one.shape, self.framework.strides(one)) for one in arrays))

    def by_framework(self) -> Array:
        if self.is_prepacked:
            # It is asked only for an empty product, and the weight is not empty.
            return self.framework.empty(self.a, self.shape)
        result = self.a @ self.b
        if self.bias is None:
            return result
        return result + (self.bias if self.b.ndim > 1 else self.bias[0])


class Gemm:
    """A product that is not empty, as x @ y + bias of matrices or of equal batches of them."""

    def __init__(self, product: Product) -> None:
        self.product = product
        framework = product.framework
        x = product.a if product.a.ndim > 1 else product.a[None, :]
        y = product.b if product.b.ndim > 1 else product.b[:, None]
        batch = 1
        if y.ndim == 2:
            # The rows of all batches meet one matrix, so they are one larger product.
            x = x.reshape(-1, x.shape[-1])
        else:
            batch = math.prod(product.batch_shape)

            def batched(one: Array) -> Array:
                whole = framework.broadcast(one, (*product.batch_shape, *one.shape[-2:]))
                return whole.reshape(batch, *one.shape[-2:])

            x, y = batched(x), y if product.is_prepacked else batched(y)

        self.call = call = _abi.Call(ctypes.sizeof(_abi.Call), order=_abi.ROW_MAJOR, alpha=1)
        call.m, call.n, call.k, call.batch = x.shape[-2], y.shape[-1], x.shape[-1], batch
        self.type = _abi.TYPES[product.type_name][0]
        self.x, call.a = readable(framework, x, batch)
        self.y, call.b = (y, y.matrix) if product.is_prepacked else readable(framework, y, batch)
        call.d = _abi.Matrix(type=self.type, ld=call.n, batch_stride=call.m * call.n)
        self.bias = product.bias
        if self.bias is not None:
            if framework.strides(self.bias) != (1,):
                self.bias = framework.dense(self.bias)
            call.bias, call.bias_side = framework.address(self.bias), _abi.ALONG_N

    def row(self) -> dict[str, object]:
        """For `gemmtune import`, whose matrices are column-major."""
        call = self.call
        row = {"m": call.n, "n": call.m, "k": call.k, "batch": call.batch}
        for name, matrix in (("a", call.b), ("b", call.a)):
            row |= {f"trans_{name}": "T" if matrix.op else "N", f"ld{name}": matrix.ld}
            if call.batch > 1:
                row[f"stride_{name}"] = matrix.batch_stride
        words = ["bias"] * (self.bias is not None) + ["prepacked"] * self.product.is_prepacked
        epilogue = "+".join(words) or "none"
        return row | {"type": _abi.TYPES[self.product.type_name][1], "epilogue": epilogue}
