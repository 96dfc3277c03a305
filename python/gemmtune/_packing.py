"""4-bit weights, from a checkpoint's PyTorch tensors."""

import ctypes
import dataclasses
import math
from typing import Any, Literal

from gemmtune import _abi, _installation
from gemmtune._framework import Array

Layout = Literal["gptq", "gptq_v2", "awq", "compressed-tensors", "gpt-oss"]

TYPES_BY_NAME = {
    **{name: _abi.TYPES[name][0] for name in ("float32", "float16", "bfloat16")},
    "float8_e4m3fn": _abi.F8,
    "float8_e8m0fnu": _abi.E8,
}


def type_of(dtype: Any, name: str) -> int:
    """The number in gemmtune.h of one of PyTorch's types."""
    word = str(dtype).removeprefix("torch.")
    if word not in TYPES_BY_NAME:
        raise TypeError(f"{name} is of {word}; valid are {', '.join(TYPES_BY_NAME)}")
    return TYPES_BY_NAME[word]


@dataclasses.dataclass(frozen=True)
class PackedWeight:
    """What `pack_weight` returns, and `Library.linear` takes."""

    shape: tuple[int, ...]
    """The experts, if it has any, the outputs and the inputs."""
    data: Array
    scales: Array
    description: _abi.PackedWeight = dataclasses.field(repr=False)

    def to(self, device: Any) -> "PackedWeight":
        return dataclasses.replace(self, data=self.data.to(device), scales=self.scales.to(device))


def pack_weight(
    layout: Layout,
    data: Array,
    scales: Array,
    zeros: Array | None = None,
    *,
    group_size: int,
    in_features: int | None = None,
    g_idx: Array | None = None,
    dtype: Any = None,
) -> PackedWeight:
    """Packs a weight's tensors, as a checkpoint of that layout has them, for the device of `data`.

    They may have a first dimension of experts. `group_size` is -1 for whole rows. `in_features` is
    needed only if it is no multiple of 8. `dtype` is the activations', by default that of int4's
    scales.
    """
    import torch

    if layout not in _abi.WEIGHT_LAYOUTS:
        raise ValueError(f"the layout is {layout!r}; valid are {', '.join(_abi.WEIGHT_LAYOUTS)}")
    device = data.device
    if data.dtype not in (torch.int32, torch.uint8):
        raise TypeError(f"data is of {data.dtype}, but must be int32 for int4, or uint8 for fp4")
    if layout == "gpt-oss" and data.ndim > 2:
        data = data.flatten(-2)
    if scales.ndim not in (2, 3) or data.ndim != scales.ndim:
        raise ValueError(f"data is {tuple(data.shape)} and scales {tuple(scales.shape)}")
    outputs_last = layout in ("gptq", "gptq_v2", "awq")
    outputs = scales.shape[-1 if outputs_last else -2]
    if in_features is None:
        per_element = 1 if layout == "awq" else 2 * data.element_size()
        in_features = per_element * data.shape[-2 if outputs_last else -1]
    experts = tuple(scales.shape[:-2])
    if experts == (0,):
        raise ValueError("there are no experts")

    weight = _abi.Weight(ctypes.sizeof(_abi.Weight), _abi.WEIGHT_LAYOUTS[layout])
    weight.type = _abi.I4 if data.dtype == torch.int32 else _abi.F4
    weight.out_features, weight.in_features = outputs, in_features
    weight.experts, weight.group_size = math.prod(experts), group_size
    is_exponent = scales.dtype == torch.uint8 and group_size == 32
    weight.scale_type = _abi.E8 if is_exponent else type_of(scales.dtype, "scales")
    weight.activation_type = 0 if dtype is None else type_of(dtype, "dtype")
    data, scales = data.cpu().contiguous(), scales.cpu().contiguous()
    weight.data, weight.data_bytes = data.data_ptr(), data.nbytes
    weight.scales, weight.scale_bytes = scales.data_ptr(), scales.nbytes
    if zeros is not None:
        zeros = zeros.cpu().contiguous()
        weight.zeros, weight.zero_bytes = zeros.data_ptr(), zeros.nbytes
    if g_idx is not None:
        if tuple(g_idx.shape) != (in_features,):
            raise ValueError(f"g_idx is {tuple(g_idx.shape)}, but there are {in_features} inputs")
        g_idx = g_idx.to("cpu", torch.int32).contiguous()
        weight.g_idx = g_idx.data_ptr()

    pack = _abi.load(_installation.runtime()).gemmtune_pack_weight
    packed = _abi.PackedWeight(ctypes.sizeof(_abi.PackedWeight))
    pack(weight, None, 0, None, 0, packed)
    codes, factors = (
        torch.empty(size, dtype=torch.uint8, device="cpu")
        for size in (packed.data_bytes, packed.scale_bytes)
    )
    pack(weight, codes.data_ptr(), codes.nbytes, factors.data_ptr(), factors.nbytes, packed)
    return PackedWeight((*experts, outputs, in_features), codes, factors, packed).to(device)
