"""gemmtune.h and pack.h, for ctypes. A test compares them."""

import ctypes
import functools
from ctypes import POINTER, c_char_p, c_double, c_int32, c_int64, c_size_t, c_void_p

from gemmtune._errors import Error, NoKernel

NO_KERNEL = 5
ROW_MAJOR = 1
TRANSPOSE = 1
ALONG_N = 1
RAGGED_M = 2
VECTORS = 1
ALL_OF_K = -1
F8, I4, F4, E8 = 12, 17, 18, 19
GATES = {"swiglu": 1, "geglu": 2, "gpt-oss": 3}
WEIGHT_LAYOUTS = {"gptq": 1, "gptq_v2": 2, "awq": 3, "compressed-tensors": 4, "gpt-oss": 5}

# Maps NumPy's and PyTorch's name to the number in gemmtune.h and the name in a table of sizes.
TYPES = {
    "float32": (1, "fp32"),
    "float64": (2, "fp64"),
    "complex64": (3, "complex fp32"),
    "complex128": (4, "complex fp64"),
    "float16": (5, "fp16"),
    "bfloat16": (6, "bf16"),
}


class Matrix(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        *((name, c_int32) for name in ("type", "op")),
        *((name, c_int64) for name in ("ld", "batch_stride", "element_stride")),
    )


class BlockScales(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        *((name, c_int32) for name in ("type", "zero_point")),
        *((name, c_int64) for name in ("block_rows", "block_k", "rows", "columns")),
        *((name, c_int64) for name in ("row_stride", "column_stride", "batch_stride")),
    )


class Call(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        *((name, c_int32) for name in ("order", "batch_mode")),
        *((name, c_int64) for name in ("m", "n", "k", "batch")),
        *((name, Matrix) for name in ("a", "b", "c", "d")),
        *((name, c_double) for name in ("alpha", "beta", "alpha_imaginary", "beta_imaginary")),
        *((name, c_int32) for name in ("multiply_a", "multiply_b", "compute_type", "scale_mode")),
        *((name, c_void_p) for name in ("scale_a", "scale_b", "alpha_vector", "scale_c", "bias")),
        *((name, c_int32) for name in ("bias_type", "alpha_vector_side", "bias_side")),
        ("activation", c_int32),
        *((name, c_double) for name in ("activation_p", "activation_q")),
        ("e", Matrix),
        *((name, c_void_p) for name in ("amax", "scale_d")),
        *((name, c_int64) for name in ("tuned_only", "batch_invariance")),
        ("groups", c_void_p),
        *((name, c_int64) for name in ("expected_count", "scale_a_stride", "scale_b_stride")),
        *((name, c_int64) for name in ("alpha_vector_stride", "bias_stride")),
        *((name, BlockScales) for name in ("block_scales_a", "block_scales_b")),
        *((name, c_int32) for name in ("gate", "gate_layout", "gradient", "bias_source")),
        ("stochastic_rounding", c_int64),
        ("rounding_seed", ctypes.c_uint64),
    )


class Weight(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        *((name, c_int32) for name in ("layout", "type")),
        *((name, c_int64) for name in ("out_features", "in_features", "experts", "group_size")),
        *((name, c_int32) for name in ("scale_type", "activation_type")),
        ("data", c_void_p),
        ("data_bytes", c_size_t),
        ("scales", c_void_p),
        ("scale_bytes", c_size_t),
        ("zeros", c_void_p),
        ("zero_bytes", c_size_t),
        ("g_idx", c_void_p),
    )


class PackedWeight(ctypes.Structure):
    _fields_ = (
        *((name, c_size_t) for name in ("struct_size", "data_bytes", "scale_bytes")),
        ("matrix", Matrix),
        ("scales", BlockScales),
    )


class Options(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        *((name, c_char_p) for name in ("device", "untuned_log")),
        ("threads", c_int64),
        ("threads_of", c_char_p),
    )


class Choice(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("solution", c_char_p),
        ("workspace_bytes", c_size_t),
        ("microseconds", c_double),
        *((name, c_int64) for name in ("tuned", "batch_invariant")),
    )


@functools.cache
def load(runtime: str) -> ctypes.CDLL:
    """libgemmtune, whose functions raise what their status says."""
    try:
        api = ctypes.CDLL(runtime)
    except OSError as error:
        raise Error(f"libgemmtune does not load: {error}") from None

    def check(status: int, *_: object) -> int:
        if status != 0:
            reason = api.gemmtune_last_error().decode(errors="replace")
            raise NoKernel(reason) if status == NO_KERNEL else Error(reason)
        return status

    api.gemmtune_open.argtypes = (c_char_p, POINTER(Options), POINTER(c_void_p))
    api.gemmtune_choose.argtypes = (c_void_p, POINTER(Call), c_size_t, POINTER(Choice))
    api.gemmtune_gemm.argtypes = (c_void_p, POINTER(Call), c_void_p, c_size_t, c_void_p)
    pack = api.gemmtune_pack_weight
    pack.argtypes = (POINTER(Weight), *(c_void_p, c_size_t) * 2, POINTER(PackedWeight))
    api.gemmtune_prepacked_bytes.argtypes = (POINTER(Call), POINTER(c_size_t))
    api.gemmtune_prepack.argtypes = (POINTER(Call), c_void_p, c_size_t, POINTER(Matrix))
    for name in ("open", "choose", "gemm", "pack_weight", "prepacked_bytes", "prepack"):
        function = getattr(api, f"gemmtune_{name}")
        function.errcheck = check
    api.gemmtune_close.argtypes = api.gemmtune_device.argtypes = (c_void_p,)
    api.gemmtune_close.restype = None
    api.gemmtune_last_error.restype = api.gemmtune_device.restype = c_char_p
    return api
