"""What NumPy and PyTorch do differently."""

from collections.abc import Callable
from typing import Any, Protocol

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
