// What a config may ask for. The limits on its text are in formats/yaml/.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gemmtune {

// This is the newest GemmtuneFormat that this release reads.
inline constexpr int kConfigFormat = 1;

// Both limits apply to all the groups of a config together.
inline constexpr uint64_t kMaxPermutations = 10'000'000;
inline constexpr uint64_t kMaxSizes = 250'000;

// This bounds any one size, leading dimension, stride or offset.
inline constexpr int64_t kMaxExtent = int64_t{1} << 40;

inline constexpr size_t kMaxGroups = 10'000;
inline constexpr size_t kMaxUnknownKeys = 100;

// A matrix this large is never run, but its size must still be reported.
inline int64_t saturatedProduct(int64_t left, int64_t right) {
  int64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? INT64_MAX : product;
}

}  // namespace gemmtune
