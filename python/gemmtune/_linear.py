"""From the arguments of Library.linear to one row-major call."""

import ctypes
from typing import Any

import torch

from gemmtune import _abi
from gemmtune._framework import Array
from gemmtune._packing import PackedWeight, type_of
from gemmtune._prepacking import Prepacked
from gemmtune._torch import TORCH

BLOCK = 128
GPT_OSS_ALPHA, GPT_OSS_LIMIT = 1.702, 7.0


class Linear:
    """x @ weight.mT, to which the methods add. It keeps the tensors that the call points to."""

    def __init__(
        self, x: Array, weight: Array | PackedWeight | Prepacked, offsets: Array | None
    ) -> None:
        self.x, self.weight = x, weight
        self._held: list[Array] = []
        shape = tuple(weight.shape)
        if isinstance(weight, Prepacked):
            shape = (*shape[:-2], shape[-1], shape[-2])
        if x.ndim != 2 or len(shape) not in (2, 3) or x.shape[1] != shape[-1]:
            raise ValueError(f"x is {tuple(x.shape)}, and the weight {shape}")
        self.experts: tuple[int, ...] = shape[:-2]
        outputs, inputs = shape[-2:]
        self.call = call = _abi.Call(ctypes.sizeof(_abi.Call), order=_abi.ROW_MAJOR, alpha=1)
        call.m, call.n, call.k, call.batch = x.shape[0], outputs, inputs, 1
        self.columns: int = outputs
        call.a = _abi.Matrix(self._address(x, "x"), type_of(x.dtype, "x"), ld=inputs)
        if isinstance(weight, PackedWeight):
            call.b, call.block_scales_b = weight.description.matrix, weight.description.scales
            call.b.data = self._address(weight.data, "the weight")
            call.block_scales_b.data = self._address(weight.scales, "the weight")
        elif isinstance(weight, Prepacked):
            call.b = weight.matrix
        else:
            address, kind = self._address(weight, "the weight"), type_of(weight.dtype, "the weight")
            call.b = _abi.Matrix(address, kind, _abi.TRANSPOSE, inputs, outputs * inputs)
        call.multiply_b = call.a.type
        if bool(self.experts) != (offsets is not None):
            raise ValueError("offsets and a weight with a first dimension of experts go together")
        if offsets is not None:
            call.batch_mode, call.batch = _abi.RAGGED_M, self.experts[0]
            call.groups = self._address(offsets, "offsets", self.experts, torch.int32)

    def add_bias(self, bias: Array) -> None:
        call = self.call
        call.bias = self._address(bias, "the bias", (*self.experts, call.n))
        call.bias_type, call.bias_side = type_of(bias.dtype, "the bias"), _abi.ALONG_N
        call.bias_stride = call.n if self.experts else 0

    def add_gate(self, gate: str, interleaved: bool) -> None:
        if gate not in _abi.GATES:
            raise ValueError(f"the gate is {gate!r}; valid are {', '.join(_abi.GATES)}")
        self.call.gate, self.call.gate_layout = _abi.GATES[gate], interleaved
        self.call.activation_p, self.call.activation_q = GPT_OSS_ALPHA, GPT_OSS_LIMIT
        self.columns //= 2

    def add_scales(self, of_x: Array | None, of_weight: Array) -> None:
        """Their shapes say what they are for: the tensor, rows, or blocks."""
        call = self.call
        if isinstance(self.weight, PackedWeight):
            if of_x is not None:
                raise ValueError("there are no x_scales beside a packed weight")
            call.scale_b = self._scales(of_weight, "weight_scales", *self.experts, 1)
            call.scale_b_stride = 1 if self.experts else 0
            return
        if tuple(of_weight.shape[-2:]) != (call.n, 1):
            rows, columns = -(-call.n // BLOCK), -(-call.k // BLOCK)
            data = self._scales(of_weight, "weight_scales", *self.experts, rows, columns)
            call.block_scales_b = _abi.BlockScales(
                data, 0, 0, BLOCK, BLOCK, rows, columns, columns, 1, rows * columns
            )
            if of_x is not None:
                data = self._scales(of_x, "x_scales", call.m, columns)
                call.block_scales_a = _abi.BlockScales(
                    data, 0, 0, 1, BLOCK, call.m, columns, columns, 1
                )
            return
        data = self._scales(of_weight, "weight_scales", *self.experts, call.n, 1)
        if of_x is None:
            call.block_scales_b = _abi.BlockScales(
                data, 0, 0, 1, _abi.ALL_OF_K, call.n, 1, 1, 1, call.n
            )
            return
        call.scale_mode, call.scale_b = _abi.VECTORS, data
        call.scale_b_stride = call.n if self.experts else 0
        call.scale_a = self._scales(of_x, "x_scales", call.m, 1)

    def new_result(self, dtype: Any) -> Array:
        if dtype is None:
            dtype = self.x.dtype if self.x.element_size() > 1 else torch.bfloat16
        result = self.x.new_empty((self.call.m, self.columns), dtype=dtype)
        self.call.d = _abi.Matrix(result.data_ptr(), type_of(dtype, "dtype"), ld=self.columns)
        return result

    def _scales(self, tensor: Array, name: str, *shape: int) -> int:
        return self._address(tensor, name, shape, torch.float32)

    def _address(
        self, tensor: Array, name: str, shape: tuple[int, ...] | None = None, dtype: Any = None
    ) -> int:
        if not TORCH.is_plain(tensor) or (tensor.requires_grad and torch.is_grad_enabled()):
            raise ValueError(f"{name} must be a plain tensor that needs no gradient")
        if tensor.device != self.x.device:
            raise ValueError(f"x is on {self.x.device}, but {name} on {tensor.device}")
        if shape is not None and tuple(tensor.shape) != shape:
            raise ValueError(f"{name} is {tuple(tensor.shape)}, but must be {shape}")
        if dtype is not None and tensor.dtype != dtype:
            raise TypeError(f"{name} is of {tensor.dtype}, but must be of {dtype}")
        self._held.append(tensor.resolve_neg().contiguous())
        return TORCH.address(self._held[-1])
