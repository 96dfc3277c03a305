#include "runtime/api/weight_packing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "runtime/api/checkpoint_weight.h"
#include "runtime/api/fields.h"

namespace gemmtune {
namespace {

// These two take fp16, bf16 and fp32. Neither function depends on the caller's floating-point mode.
double floatWithBits(uint32_t bits, const NumberEncoding& encoding) {
  const uint32_t sign = 1U << (encoding.bits - 1);
  const int exponent = std::max(static_cast<int>((bits & (sign - 1)) >> encoding.mantissaBits), 1);
  const uint32_t steps =
      (bits & (sign - 1)) - (static_cast<uint32_t>(exponent - 1) << encoding.mantissaBits);
  const double size = std::ldexp(steps, exponent - encoding.exponentBias - encoding.mantissaBits);
  return (bits & sign) != 0 ? -size : size;
}

// Rounds to the nearest 16-bit float, with ties to even. The value must be within its range.
uint16_t bitsOfNearest(double value, const NumberEncoding& encoding) {
  const double size = std::abs(value);
  const int least = 1 - encoding.exponentBias;
  const int exponent = size == 0 ? least : std::max(std::ilogb(size), least);
  const double steps = std::ldexp(size, encoding.mantissaBits - exponent);
  const auto bits = static_cast<int>(steps - std::remainder(steps, 1.0)) +
                    ((exponent - least) << encoding.mantissaBits);
  return static_cast<uint16_t>(value < 0 ? bits | 0x8000 : bits);
}

// Four words of 8 adjacent codes become those of a row's four lanes. Byte `lane` of each holds that
// lane's even and odd code.
uint32_t wordOfLane(const std::array<uint32_t, 4>& runs, int lane) {
  uint32_t word = 0;
  for (size_t run = 0; run < runs.size(); ++run) {
    const uint32_t pair = runs[run] >> 8 * lane;
    word |= ((pair & 15) | (pair >> 4 & 15) << 16) << 4 * run;
  }
  return word;
}

void packTile(const CheckpointWeight& weight, int64_t expert, int64_t firstRow, int64_t firstK,
              std::byte* tile) {
  const Shape& shape = weight.shape();
  std::array<uint32_t, kPackedRows * kPackedDepth / 8> words{};
  for (int64_t row = 0; row < kPackedRows && firstRow + row < shape.m; ++row) {
    for (int64_t quarter = 0; quarter < 4; ++quarter) {
      std::array<uint32_t, 4> runs{};
      for (int64_t run = 0; run < 4; ++run) {
        const int64_t k = firstK + 32 * quarter + 8 * run;
        if (k < shape.k) runs[run] = weight.eightCodes(expert, firstRow + row, k);
      }
      for (int lane = 0; lane < 4; ++lane)
        words[(row * 4 + lane) * 4 + quarter] = wordOfLane(runs, lane);
    }
  }
  std::memcpy(tile, words.data(), sizeof words);
}

void packCodes(const CheckpointWeight& weight, std::byte* data) {
  const Shape& shape = weight.shape();
  for (int64_t expert = 0; expert < shape.batch; ++expert) {
    for (int64_t row = 0; row < shape.m; row += kPackedRows) {
      for (int64_t k = 0; k < shape.k; k += kPackedDepth) {
        packTile(weight, expert, row, k,
                 data + (expert * shape.a.batch + row * shape.a.ld + k * kPackedRows) / 2);
      }
    }
  }
}

// The padding is left as it is.
void packScales(const CheckpointWeight& weight, DataType stored, const ScaleLayout& layout,
                std::byte* scales) {
  const BlockScaling& blocks = weight.type().a.blocks;
  const NumberEncoding& encoding = traitsOf(blocks.type).encoding;
  const auto [data, rowStride, depthStride, batchStride] = layout.strides;
  for (int64_t expert = 0; expert < layout.batches; ++expert) {
    for (int64_t group = 0; group < layout.depth; ++group) {
      for (int64_t row = 0; row < layout.rows; ++row) {
        const uint32_t bits = weight.scaleBits(expert, row, group);
        const int64_t start = expert * batchStride + row * rowStride;
        if (encoding.bits == 8) {
          scales[start + group / 4 * depthStride + group % 4] = static_cast<std::byte>(bits);
          continue;
        }
        const double scale = floatWithBits(bits, traitsOf(stored).encoding);
        if (std::abs(scale) > std::min(encoding.largest, traitsOf(stored).encoding.largest)) {
          invalid("the scale of output {}, group {} is no finite number in {}", row, group,
                  nameOf(blocks.type));
        }
        std::array<uint16_t, 2> entry{bitsOfNearest(scale, encoding)};
        if (blocks.zeroPoint != ZeroPoint::None)
          entry[1] = bitsOfNearest(weight.zeroPoint(expert, row, group), encoding);
        std::memcpy(scales + 2 * (start + group * depthStride), entry.data(), 2 * rowStride);
      }
    }
  }
}

}  // namespace

gemmtune_packed_weight packWeight(const gemmtune_weight& given, std::span<std::byte> data,
                                  std::span<std::byte> scales) {
  const CheckpointWeight weight(given);
  const Shape& shape = weight.shape();
  const BlockScaling& blocks = weight.type().a.blocks;
  const ScaleLayout layout = scaleLayoutOf(Operand::A, weight.type(), shape);
  const gemmtune_packed_weight packed{
      .struct_size = sizeof packed,
      .data_bytes = static_cast<size_t>(shape.batch * shape.a.batch / 2),
      .scale_bytes = static_cast<size_t>(shape.batch * layout.elements * bytesOf(blocks.type)),
      .matrix = {data.data(), given.type, GEMMTUNE_TRANSPOSE, shape.a.ld, shape.a.batch},
      .scales = {.data = scales.data(),
                 .type = GEMMTUNE_F32 + static_cast<gemmtune_type>(blocks.type),
                 .zero_point = static_cast<gemmtune_zero_point>(blocks.zeroPoint),
                 .block_rows = 1,
                 .block_k = blocks.depth() == kAllOfK ? int64_t{GEMMTUNE_ALL_OF_K} : blocks.depth(),
                 .rows = layout.rows,
                 .columns = layout.depth,
                 .batch_stride = layout.elements}};
  if (data.data() == nullptr && scales.data() == nullptr) return packed;
  if (data.size() < packed.data_bytes || scales.size() < packed.scale_bytes) {
    invalid("the packed weight needs {} bytes and its scales {}, but they have {} and {}",
            packed.data_bytes, packed.scale_bytes, data.size(), scales.size());
  }
  weight.requireArrays();
  std::ranges::fill(scales.first(packed.scale_bytes), std::byte{});
  packScales(weight, typeIn(given.scale_type, 0, "scale_type"), layout, scales.data());
  packCodes(weight, data.data());
  return packed;
}

}  // namespace gemmtune
