"""Tunes matrix products of NumPy arrays and PyTorch tensors, and runs the kernels that won."""

import math
import os
from pathlib import Path
from typing import Literal, cast, get_args

from gemmtune._errors import Error, NoKernel
from gemmtune._library import NOT_PLAIN, ArrayT, Choice, Library
from gemmtune._packing import PackedWeight, pack_weight
from gemmtune._places import default_library
from gemmtune._prepacking import Prepacked
from gemmtune._product import Gemm, Product

__all__ = [
    "Choice",
    "Error",
    "Library",
    "NoKernel",
    "PackedWeight",
    "Prepacked",
    "matmul",
    "pack_weight",
    "prepack",
    "tune",
]

Level = Literal["quick", "3", "5", "7"]

# The key is the absolute path and the device.
_open_libraries: dict[tuple[Path, str], Library] = {}


def _path_of(library: str | os.PathLike[str] | None, product: Product) -> Path:
    return default_library(product) if library is None else Path(library).absolute()


def prepack(b: object) -> Prepacked:
    """Copies a constant `b` of `tune` and `matmul` once, into the layout of a CPU's kernels.

    It is a matrix or a batch of them. One copy serves an `a` with any number of rows.
    """
    return Prepacked(b)


def tune(
    a: ArrayT,
    b: ArrayT | Prepacked,
    bias: ArrayT | None = None,
    *,
    library: str | os.PathLike[str] | None = None,
    budget: float = 60.0,
    level: Level = "5",
    verbose: bool = False,
) -> Library:
    """Finds the fastest kernel for a @ b + bias, and adds it to a library, which it returns.

    Only the arguments' sizes, strides, type and device matter. `library` is a .gtlib file, by
    default that of this model of device among the user's data. The search takes at most `budget`
    seconds, in the shipped spaces of that `level`. `verbose` shows its progress and its table.
    """
    from gemmtune._tuning import add_to_library

    product = Product(a, b, bias)
    if not product.is_plain():
        raise ValueError(NOT_PLAIN)
    if product.is_empty():
        raise ValueError("the product is empty, so there is nothing to tune")
    if not 0 < budget < math.inf:
        raise ValueError(f"the budget is {budget}, and must be a positive number of seconds")
    if str(level) not in get_args(Level):
        raise ValueError(f"the level is {level!r}; valid are {', '.join(get_args(Level))}")
    path = _path_of(library, product)
    add_to_library(Gemm(product), path, budget, str(level), verbose)
    _open_libraries.clear()
    return Library(path, product.device)


def matmul(
    a: ArrayT,
    b: ArrayT | Prepacked,
    bias: ArrayT | None = None,
    *,
    library: str | os.PathLike[str] | None = None,
    fallback: bool = True,
) -> ArrayT:
    """a @ b + bias, by the rules of `numpy.matmul`. The bias has a value for each column.

    A size that was tuned runs the library's kernel, on a GPU in PyTorch's current stream. Any
    other is left to NumPy or PyTorch. Without `fallback`, the library's best kernel for that type
    and layout runs instead, and NoKernel is raised if it has none. A prepacked `b` has no fallback.
    """
    product = Product(a, b, bias)
    fallback = fallback and not product.is_prepacked
    if not product.is_plain():
        if fallback:
            return cast(ArrayT, product.by_framework())
        raise NoKernel(NOT_PLAIN)
    path = _path_of(library, product)
    opened = _open_libraries.get((path, product.device))
    if opened is None:
        if library is None and not path.exists():
            if fallback or product.is_empty():
                return cast(ArrayT, product.by_framework())
            raise NoKernel(f"nothing has been tuned on {product.device}; gemmtune.tune does that")
        opened = _open_libraries[path, product.device] = Library(path, product.device)
    return cast(ArrayT, opened._multiply(product, fallback))
