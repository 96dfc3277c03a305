#include "runtime/api/checkpoint_weight.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/rounding.h"
#include "gemm/features.h"
#include "runtime/api/fields.h"

namespace gemmtune {
namespace {

constexpr int64_t kCodesPerWord = 8;
constexpr int64_t kLongestWeightSide = 1 << 24;
constexpr int64_t kMostExperts = 1 << 12;

// Checkpoints are little-endian, as every host is. A file's arrays need not be aligned.
uint32_t bytesAt(const void* array, int64_t offset, size_t count = sizeof(uint32_t)) {
  uint32_t bits = 0;
  std::memcpy(&bits, static_cast<const char*>(array) + offset, count);
  return bits;
}

uint32_t nibbleOfWord(const void* array, int64_t word, int64_t nibble) {
  return bytesAt(array, word * 4) >> 4 * nibble & 15;
}

// A word of AWQ's holds outputs 0, 2, 4, 6, 1, 3, 5 and 7.
int64_t awqNibbleOf(int64_t row) { return row % kCodesPerWord / 2 + row % 2 * 4; }

}  // namespace

CheckpointWeight::CheckpointWeight(const gemmtune_weight& given) : given_(given) {
  within(given.layout, GEMMTUNE_GPTQ, GEMMTUNE_GPT_OSS_BLOCKS, "layout");
  readFormat();
  shape_ = denseShape(type_, within(given.out_features, 1, kLongestWeightSide, "out_features"), 1,
                      std::max<int64_t>(within(given.experts, 0, kMostExperts, "experts"), 1),
                      within(given.in_features, 1, kLongestWeightSide, "in_features"));
  groups_ = ceilDiv(shape_.k, type_.a.blocks.depth());
  checkArrays();
}

void CheckpointWeight::readFormat() {
  using enum DataType;
  const DataType stored = typeIn(given_.type, 0, "type");
  const bool suitsLayout =
      stored == I4 ? given_.layout != GEMMTUNE_GPT_OSS_BLOCKS : stored == F4 && !hasOutputsLast();
  if (!suitsLayout) invalid("this layout holds no {} weights", nameOf(stored));
  const DataType scales = typeIn(given_.scale_type, 0, "scale_type");
  scaleBytes_ = bytesOf(scales);
  if (stored == I4 && scales != F16 && scales != BF16 && scales != F32) {
    invalid("the scales of int4 are fp16, bf16 or fp32, not {}", nameOf(scales));
  }
  const DataType other = typeIn(
      given_.activation_type, stored == I4 ? given_.scale_type : GEMMTUNE_BF16, "activation_type");
  const bool isMx = stored == F4 && scales == E8 && (other == F8 || other == BF8);
  if (other != F16 && other != BF16 && !isMx)
    invalid("activation_type must be fp16 or bf16, not {} (MXFP4 also takes OCP's 8-bit floats)",
            nameOf(other));
  if (stored == F4 && given_.zeros != nullptr) invalid("fp4 has no zero points");

  // Some checkpoints give a group for each row as the row's length.
  const int64_t size = given_.group_size;
  const bool isPowerOfTwo =
      size > 1 && size <= kLongestWeightSide && std::has_single_bit<uint64_t>(size);
  const bool allOfK = size == GEMMTUNE_ALL_OF_K || (size == given_.in_features && !isPowerOfTwo);
  if (!allOfK && !isPowerOfTwo)
    invalid("group_size is {}; it must be a power of two such as 128, or GEMMTUNE_ALL_OF_K", size);
  type_.a = {
      .stored = stored,
      .multiplied = other,
      .transposed = true,
      .blocks = BlockScaling::of(1, allOfK ? kAllOfK : size, stored == I4 ? other : scales,
                                 given_.zeros != nullptr ? ZeroPoint::Integer : ZeroPoint::None)};
  type_.b = {other, other};
  if (isMx) type_.b.blocks = type_.a.blocks;
  if (const auto clash = whyFeaturesClash(type_)) invalid("{} is not supported", *clash);
}

void CheckpointWeight::checkArrays() const {
  const auto [m, n, experts, k, a, b, c, d] = shape_;
  const auto require = [&, count = experts](size_t given, int64_t each, const char* field) {
    if (given == static_cast<size_t>(each * count)) return;
    invalid("{} is {}, but {} weight(s) of {} x {} with {} group(s) along K have {} in this layout",
            field, given, count, shape_.m, shape_.k, groups_, each * count);
  };
  const bool isFp4 = type_.a.stored == DataType::F4;
  if (isFp4 && k % type_.a.blocks.depth() != 0)
    invalid("in_features is {}, which is no multiple of fp4's group_size", k);
  const int64_t wordsAlongM = ceilDiv(m, kCodesPerWord);
  require(given_.data_bytes,
          4 * (given_.layout == GEMMTUNE_AWQ ? k * wordsAlongM : m * ceilDiv(k, kCodesPerWord)),
          "data_bytes");
  require(given_.scale_bytes, m * groups_ * scaleBytes_, "scale_bytes");
  if (given_.zeros != nullptr) require(given_.zero_bytes, 4 * groups_ * wordsAlongM, "zero_bytes");
  for (int64_t input = 0; given_.g_idx != nullptr && input < k; ++input) {
    if (given_.g_idx[input] == input / type_.a.blocks.depth()) continue;
    invalid("g_idx[{}] is {}: weights in activation order (desc_act) are not supported", input,
            given_.g_idx[input]);
  }
}

void CheckpointWeight::requireArrays() const {
  if (given_.data == nullptr) invalid("the weight's data is null");
  if (given_.scales == nullptr) invalid("the weight's scales are null");
}

uint32_t CheckpointWeight::eightCodes(int64_t expert, int64_t row, int64_t k) const {
  const int64_t wordsAlongK = ceilDiv(shape_.k, kCodesPerWord);
  if (given_.layout != GEMMTUNE_AWQ) {
    const int64_t word = hasOutputsLast() ? k / kCodesPerWord * shape_.m + row
                                          : row * wordsAlongK + k / kCodesPerWord;
    return bytesAt(given_.data, 4 * (expert * shape_.m * wordsAlongK + word));
  }
  const int64_t wordsAlongM = ceilDiv(shape_.m, kCodesPerWord);
  uint32_t codes = 0;
  for (int64_t step = 0; step < kCodesPerWord && k + step < shape_.k; ++step) {
    const int64_t word = (expert * shape_.k + k + step) * wordsAlongM + row / kCodesPerWord;
    codes |= nibbleOfWord(given_.data, word, awqNibbleOf(row)) << 4 * step;
  }
  return codes;
}

uint32_t CheckpointWeight::scaleBits(int64_t expert, int64_t row, int64_t group) const {
  const int64_t place = hasOutputsLast() ? group * shape_.m + row : row * groups_ + group;
  return bytesAt(given_.scales, (expert * shape_.m * groups_ + place) * scaleBytes_, scaleBytes_);
}

int CheckpointWeight::zeroPoint(int64_t expert, int64_t row, int64_t group) const {
  const int64_t wordsAlongM = ceilDiv(shape_.m, kCodesPerWord);
  const int64_t word = hasOutputsLast() ? group * wordsAlongM + row / kCodesPerWord
                                        : row / kCodesPerWord * groups_ + group;
  const uint32_t stored =
      nibbleOfWord(given_.zeros, expert * groups_ * wordsAlongM + word,
                   given_.layout == GEMMTUNE_AWQ ? awqNibbleOf(row) : row % kCodesPerWord);
  // GPTQ's 0 wraps round to 15.
  return static_cast<int>(given_.layout == GEMMTUNE_GPTQ ? (stored + 1) % 16 : stored);
}

}  // namespace gemmtune
