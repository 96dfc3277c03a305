from typing import Any

import torch
from torch.autograd import forward_ad

from gemmtune._framework import Array, Multiply


class Differentiable(torch.autograd.Function):
    """The gradients' own products are PyTorch's."""

    @staticmethod
    def forward(context: Any, multiply: Multiply, x: Array, y: Array, bias: Array | None) -> Array:
        context.save_for_backward(x, y)
        return multiply()

    @staticmethod
    def backward(context: Any, *gradients: Array) -> tuple[Array | None, ...]:
        (gradient,) = gradients
        x, y = context.saved_tensors
        _, of_x, of_y, of_bias = context.needs_input_grad
        return (
            None,
            gradient @ y.mH if of_x else None,
            x.mH @ gradient if of_y else None,
            gradient.flatten(0, -2).sum(0) if of_bias else None,
        )


class Torch:
    def type_name(self, array: Array) -> str:
        return str(array.dtype).removeprefix("torch.")

    def device(self, array: Array) -> str:
        # PyTorch calls AMD's GPUs cuda too.
        return str(array.device).replace("cuda", "hip" if torch.version.hip else "cuda")

    def threads(self) -> tuple[str, int]:
        return str(torch._C.__file__), torch.get_num_threads()

    def is_plain(self, array: Array) -> bool:
        if (
            torch.compiler.is_compiling()
            or torch.jit.is_tracing()
            or type(array) not in (torch.Tensor, torch.nn.Parameter)
            or array.layout != torch.strided
            or not (array.is_cpu or array.is_cuda)
            or torch.is_autocast_enabled(array.device.type)
            or forward_ad.unpack_dual(array).tangent is not None
        ):
            return False
        try:
            return bool(array.data_ptr() != 0 or array.numel() == 0)
        except RuntimeError:  # Under vmap, a tensor has no memory of its own.
            return False

    def strides(self, array: Array) -> tuple[int, ...] | None:
        return None if array.is_conj() or array.is_neg() else array.stride()

    def address(self, array: Array) -> int:
        return int(array.data_ptr())

    def dense(self, array: Array) -> Array:
        return array.clone(memory_format=torch.contiguous_format)

    def broadcast(self, array: Array, shape: tuple[int, ...]) -> Array:
        return array.expand(shape)

    def empty(self, like: Array, shape: tuple[int, ...]) -> Array:
        return like.new_empty(shape)

    def with_gradient(self, multiply: Multiply, x: Array, y: Array, bias: Array | None) -> Array:
        if any(one is not None and one.requires_grad for one in (x, y, bias)):
            if y is None and torch.is_grad_enabled():
                raise ValueError(
                    "no gradient flows through a prepacked weight; use torch.no_grad()"
                )
            return Differentiable.apply(multiply, x, y, bias)
        return multiply()


TORCH = Torch()


def gpu_model(like: Array) -> str:
    return str(torch.cuda.get_device_name(like.device))


def gpu_workspace(like: Array, size: int) -> tuple[Array, int]:
    """With the current stream. PyTorch only reuses the memory on that, after the product."""
    memory = like.new_empty(size, dtype=torch.uint8)
    return memory, torch.cuda.current_stream(like.device).cuda_stream
