"""Library.linear and pack_weight, against what other packages make of their own weights."""

import os
import unittest

import torch
from compressed_tensors.compressors.mxfp4 import MXFP4PackedCompressor
from compressed_tensors.compressors.nvfp4 import NVFP4PackedCompressor
from compressed_tensors.compressors.pack_quantized import PackedQuantizationCompressor
from compressed_tensors.quantization import preset_name_to_scheme
from compressed_tensors.quantization.utils import calculate_qparams, generate_gparam
from torch.nn import functional
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

import gemmtune

LIBRARY = gemmtune.Library(os.environ["LIBRARY"])
OUTPUTS, INPUTS = 44, 384
OFFSETS = torch.tensor([5, 5, 19], dtype=torch.int32)


def compressed(compressor, preset, dtype):
    """The tensors of a checkpoint, and the weight that the package reads back from them."""
    scheme = preset_name_to_scheme(preset, ["Linear"])
    weight = (torch.randn(OUTPUTS, INPUTS) + 0.3).to(dtype)
    state = {"weight": weight}
    if preset.startswith("NVFP4"):
        state["weight_global_scale"] = generate_gparam(weight.min(), weight.max())
    groups = weight.unflatten(1, (-1, scheme.weights.group_size))
    state["weight_scale"], state["weight_zero_point"] = calculate_qparams(
        groups.amin(2), groups.amax(2), scheme.weights, state.get("weight_global_scale")
    )
    state = compressor.compress(state, scheme)
    return state, compressor.decompress(state, scheme)["weight"].detach(), scheme.weights.group_size


def packed(state, group_size):
    tensors = state["weight_packed"], state["weight_scale"], state.get("weight_zero_point")
    return gemmtune.pack_weight("compressed-tensors", *tensors, group_size=group_size)


def by_expert(x, weights):
    parts = x.double().tensor_split(OFFSETS.tolist()[:-1])
    return [part @ weight.double().T for part, weight in zip(parts, weights, strict=True)]


def assert_rounded(found, exact):
    torch.testing.assert_close(found.double(), exact, rtol=2**-7, atol=1e-4 * exact.abs().max())


class Linear(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)

    def test_compressed_tensors_gives_its_own_dequantized_product(self):
        for compressor, preset, dtype in (
            (PackedQuantizationCompressor, "W4A16", torch.bfloat16),
            (PackedQuantizationCompressor, "W4A16_ASYM", torch.float16),
            (MXFP4PackedCompressor, "MXFP4A16", torch.bfloat16),
        ):
            with self.subTest(preset):
                state, dequantized, group_size = compressed(compressor, preset, dtype)
                weight = packed(state, group_size)
                identity = torch.eye(INPUTS, dtype=dtype)
                self.assertTrue(torch.equal(LIBRARY.linear(identity, weight), dequantized.T))
                x = torch.randn(7, INPUTS).to(dtype)
                assert_rounded(LIBRARY.linear(x, weight), x.double() @ dequantized.double().T)

    def test_nvfp4_is_within_a_rounding_of_compressed_tensors(self):
        state, dequantized, size = compressed(NVFP4PackedCompressor, "NVFP4A16", torch.bfloat16)
        identity = torch.eye(INPUTS, dtype=torch.bfloat16)
        scale = 1 / state["weight_global_scale"].float()
        found = LIBRARY.linear(identity, packed(state, size), weight_scales=scale)
        assert_rounded(found, dequantized.double().T)

    def test_the_experts_of_gpt_oss(self):
        blocks = torch.randint(256, (3, OUTPUTS, INPUTS // 32, 16), dtype=torch.uint8)
        scales = torch.randint(122, 126, blocks.shape[:-1], dtype=torch.uint8)
        x, bias = torch.randn(19, INPUTS).bfloat16(), torch.randn(3, OUTPUTS).bfloat16()
        weight = gemmtune.pack_weight("gpt-oss", blocks, scales, group_size=32)
        found = LIBRARY.linear(x, weight, bias, offsets=OFFSETS, gate="gpt-oss", interleaved=True)
        parts = by_expert(x, convert_moe_packed_tensors(blocks, scales).mT)
        both = torch.cat([part + own for part, own in zip(parts, bias, strict=True)])
        gate, up = both[:, ::2].clamp(max=7), both[:, 1::2].clamp(-7, 7)
        assert_rounded(found, (up + 1) * gate * torch.sigmoid(1.702 * gate))

    def test_experts_with_swiglu(self):
        x, weight = torch.randn(19, INPUTS).bfloat16(), torch.randn(3, OUTPUTS, INPUTS).bfloat16()
        gate, up = torch.cat(by_expert(x, weight)).chunk(2, 1)
        found = LIBRARY.linear(x, weight, offsets=OFFSETS, gate="swiglu")
        assert_rounded(found, functional.silu(gate) * up)

    def test_fp8_experts_with_scales_of_blocks_and_of_rows(self):
        x = torch.randn(19, 300).to(torch.float8_e4m3fn)
        weight = torch.randn(3, 200, 300).to(torch.float8_e4m3fn)
        for rows, columns in ((128, 128), (1, 300)):
            of_x = torch.rand(19, -(-300 // columns))
            of_weight = torch.rand(3, -(-200 // rows), -(-300 // columns))
            found = LIBRARY.linear(
                x, weight, offsets=OFFSETS, x_scales=of_x, weight_scales=of_weight
            )
            wide = of_weight.repeat_interleave(rows, 1).repeat_interleave(columns, 2)
            scaled_x = x.double() * of_x.repeat_interleave(columns, 1)[:, :300]
            exact = by_expert(scaled_x, weight.double() * wide[:, :200, :300])
            assert_rounded(found, torch.cat(exact))

    def test_an_fp8_weight_under_bf16(self):
        x, scales = torch.randn(7, INPUTS).bfloat16(), torch.rand(OUTPUTS, 1)
        weight = torch.randn(OUTPUTS, INPUTS).to(torch.float8_e4m3fn)
        found = LIBRARY.linear(x, weight, weight_scales=scales)
        assert_rounded(found, x.double() @ (weight.double() * scales).T)

    def test_bad_arguments_are_named(self):
        x, weight = torch.zeros(19, 256).bfloat16(), torch.zeros(3, 8, 256).bfloat16()
        for error, words, more in (
            (ValueError, "go together", {"offsets": None}),
            (ValueError, r"offsets is \(2,\)", {"offsets": OFFSETS[:2]}),
            (TypeError, "offsets is of torch.int64", {"offsets": OFFSETS.long()}),
            (ValueError, r"must be \(3, 1, 2\)", {"weight_scales": torch.ones(3, 1, 1)}),
            (ValueError, "needs no gradient", {"bias": torch.ones(3, 8, requires_grad=True)}),
            (gemmtune.NoKernel, "groups along N", {}),
        ):
            with self.subTest(words), self.assertRaisesRegex(error, words):
                LIBRARY.linear(x, weight, **{"offsets": OFFSETS, **more})
        codes, scales = torch.zeros(32, 8, dtype=torch.int32), torch.ones(2, 8).half()
        with self.assertRaisesRegex(gemmtune.Error, "desc_act"):
            gemmtune.pack_weight("gptq", codes, scales, group_size=128, g_idx=torch.arange(256) % 2)


if __name__ == "__main__":
    unittest.main()
