import ctypes
import functools
import os
import threading
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from gemmtune import _abi, _installation
from gemmtune._arrays import framework_of
from gemmtune._errors import NoKernel
from gemmtune._framework import Array, Framework
from gemmtune._packing import PackedWeight
from gemmtune._prepacking import Prepacked
from gemmtune._product import Gemm, Product

ArrayT = TypeVar("ArrayT")

MOST_DECLINED_LAYOUTS = 4096
ANY_WORKSPACE = ctypes.c_size_t(-1)
NOT_PLAIN = "only plain arrays in memory are multiplied, outside autocast, tracing and transforms"

_of_this_thread = threading.local()


def cpu_workspace(size: int) -> int:
    """This thread's, which only grows, since new memory would fault at every call."""
    if len(getattr(_of_this_thread, "workspace", ())) <= size:
        _of_this_thread.workspace = ctypes.create_string_buffer(size + 1)
    return ctypes.addressof(_of_this_thread.workspace)


@dataclass(frozen=True)
class Choice:
    """The kernel that a library has for a product."""

    solution: str
    tuned: bool
    """Whether it won at this very size."""
    microseconds: float
    """As tuned, or else predicted; 0 if not known."""


class Library:
    """An open .gtlib file. Threads may share it.

    `device` is "cpu", "cuda:N" or "hip:N", by default the file's kind and the current GPU.
    `runtime` names another libgemmtune than the package's.
    """

    def __init__(
        self, path: str | os.PathLike[str], device: str | None = None, *, runtime: str | None = None
    ) -> None:
        self.path = Path(path).resolve()
        self._runtime = runtime
        self._api = _abi.load(runtime or _installation.runtime())
        self._handle = self._open(_abi.Options(device=device.encode() if device else None))
        self.device: str = self._api.gemmtune_device(self._handle).decode()
        self._handles_by_threads: dict[tuple[str, int], ctypes.c_void_p] = {}
        self._declined: set[tuple[object, ...]] = set()

    def __repr__(self) -> str:
        return f"gemmtune.Library({str(self.path)!r}, {self.device!r})"

    def __fspath__(self) -> str:
        return str(self.path)

    def __reduce__(self) -> tuple[object, ...]:
        """A copy opens the file again, since each closes its own handles."""
        return functools.partial(Library, runtime=self._runtime), (self.path, self.device)

    def choose(self, a: ArrayT, b: ArrayT | Prepacked, bias: ArrayT | None = None) -> Choice:
        """What `matmul` would run without its fallback. Raises NoKernel."""
        product = self._checked(Product(a, b, bias))
        if not product.is_plain():
            raise NoKernel(NOT_PLAIN)
        if product.is_empty():
            return Choice("", False, 0.0)
        gemm = Gemm(product)
        choice = self._choose(gemm.call, product.framework)
        return Choice(choice.solution.decode(), bool(choice.tuned), choice.microseconds)

    def matmul(
        self, a: ArrayT, b: ArrayT | Prepacked, bias: ArrayT | None = None, *, fallback: bool = True
    ) -> ArrayT:
        """a @ b + bias, as `gemmtune.matmul` has it."""
        return cast(ArrayT, self._multiply(Product(a, b, bias), fallback))

    def linear(
        self,
        x: ArrayT,
        weight: ArrayT | PackedWeight | Prepacked,
        bias: ArrayT | None = None,
        *,
        offsets: ArrayT | None = None,
        x_scales: ArrayT | None = None,
        weight_scales: ArrayT | None = None,
        gate: Literal["swiglu", "geglu", "gpt-oss"] | None = None,
        interleaved: bool = False,
        dtype: Any = None,
    ) -> ArrayT:
        """x @ weight.mT + bias for PyTorch's tensors, with a language model's features.

        With `offsets`, the cumulative ends of each expert's rows of x, the weight and its bias and
        scales have a first dimension of experts. A prepacked weight is `prepack(weight.mT)`.
        There are no gradients. Raises NoKernel.
        """
        from gemmtune._linear import Linear
        from gemmtune._torch import TORCH

        if framework_of(x, "x") is not TORCH:
            raise TypeError("linear takes PyTorch's tensors")
        if TORCH.device(x) != self.device:
            raise ValueError(f"{self.path} is open on {self.device}, but x is on {TORCH.device(x)}")
        linear = Linear(x, weight, offsets)
        if bias is not None:
            linear.add_bias(bias)
        if weight_scales is not None:
            linear.add_scales(x_scales, weight_scales)
        elif x_scales is not None:
            raise ValueError("x_scales needs weight_scales")
        if gate is not None:
            linear.add_gate(gate, interleaved)
        result = linear.new_result(dtype)
        size = self._choose(linear.call, TORCH).workspace_bytes
        self._launch(linear.call, TORCH, result, size)
        return cast(ArrayT, result)

    def _open(self, options: _abi.Options) -> ctypes.c_void_p:
        options.struct_size = ctypes.sizeof(options)
        handle = ctypes.c_void_p()
        self._api.gemmtune_open(os.fsencode(self.path), options, handle)
        # A GPU's kernels stay loaded, since a stream or a graph may still hold them.
        if self._api.gemmtune_device(handle) == b"cpu":
            weakref.finalize(self, self._api.gemmtune_close, handle).atexit = False
        return handle

    def _handle_for(self, framework: Framework) -> ctypes.c_void_p:
        """libgemmtune takes a CPU's threads as it opens the file."""
        if self.device != "cpu":
            return self._handle
        threads = framework.threads()
        if threads not in self._handles_by_threads:
            options = _abi.Options(threads_of=os.fsencode(threads[0]))
            self._handles_by_threads[threads] = self._open(options)
        return self._handles_by_threads[threads]

    def _checked(self, product: Product) -> Product:
        if product.device != self.device:
            raise ValueError(f"{self.path} is open on {self.device}, but a is on {product.device}")
        return product

    def _choose(self, call: _abi.Call, framework: Framework) -> _abi.Choice:
        choice = _abi.Choice(ctypes.sizeof(_abi.Choice))
        self._api.gemmtune_choose(self._handle_for(framework), call, ANY_WORKSPACE, choice)
        return choice

    def _multiply(self, product: Product, fallback: bool) -> Array:
        plain = self._checked(product).is_plain()
        fallback = fallback and not product.is_prepacked
        if not plain and not fallback:
            raise NoKernel(NOT_PLAIN)
        if not plain or product.is_empty() or (fallback and product.layout() in self._declined):
            return product.by_framework()

        gemm = Gemm(product)
        gemm.call.tuned_only = fallback
        try:
            size = self._choose(gemm.call, product.framework).workspace_bytes
        except NoKernel:
            if not fallback:
                raise
            # The next such call is spared the copies.
            if len(self._declined) >= MOST_DECLINED_LAYOUTS:
                self._declined.clear()
            self._declined.add(product.layout())
            return product.by_framework()
        result = product.framework.with_gradient(
            lambda: self._run(gemm, size),
            gemm.x,
            None if product.is_prepacked else gemm.y,
            gemm.bias,
        )
        if result.shape == product.shape:
            return result
        # NumPy gives a scalar for two vectors.
        return result.reshape(product.shape)[()]

    def _run(self, gemm: Gemm, workspace_bytes: int) -> Array:
        framework = gemm.product.framework
        result = framework.empty(gemm.x, (*gemm.x.shape[:-1], gemm.call.n))
        gemm.call.d.data = framework.address(result)
        self._launch(gemm.call, framework, result, workspace_bytes)
        return result

    def _launch(
        self, call: _abi.Call, framework: Framework, result: Array, workspace_bytes: int
    ) -> None:
        if self.device == "cpu":
            workspace, stream = cpu_workspace(workspace_bytes), None
        else:
            from gemmtune._torch import gpu_workspace

            memory, stream = gpu_workspace(result, workspace_bytes)
            workspace = framework.address(memory)
        self._api.gemmtune_gemm(
            self._handle_for(framework), call, workspace, workspace_bytes, stream
        )
