#pragma once

#include <algorithm>
#include <bit>
#include <bitset>
#include <cstdint>
#include <span>

#include "runtime/verdict.h"

namespace gemmtune {

// A Bloom filter of sizes, which tells in a few instructions that a call is none of ours. A
// vendor's smallest GEMMs take a tenth of a microsecond, so little more would show.
class SideFilter {
 public:
  void admitAll();
  void admit(int64_t m, int64_t n, int64_t k);
  void admitWithAnyN(int64_t m, int64_t k);
  // Admits the wins among verdicts of one key, and the sizes between close rungs that won.
  void admitWins(std::span<const Verdict> verdicts);

  // Returns false only if no such size was admitted, whichever of M and N is which.
  bool mayAdmit(int64_t m, int64_t n, int64_t k) const {
    return bits_[bitOf(m, k, bucketOf(n))] || bits_[bitOf(n, k, bucketOf(m))] ||
           bits_[bitAlongK(m, n, bucketOf(k))] || bits_[bitOf(m, k, kAnyBucket)] ||
           bits_[bitOf(n, k, kAnyBucket)];
  }

  // No call with a smaller M x N x K is taken.
  uint64_t leastVolume() const { return leastVolume_; }
  static uint64_t volumeOf(uint64_t m, uint64_t n, uint64_t k) { return m * n * k; }

 private:
  static constexpr int kLogOfBits = 18;
  static constexpr uint64_t kAnyBucket = UINT32_MAX;

  // Lengths share a bucket if their five leading bits agree, which makes 16 to an octave.
  static uint64_t bucketOf(uint64_t length) {
    const int shift = std::bit_width(length >> 5);
    return (length >> shift) + (static_cast<uint64_t>(shift) << 4);
  }

  // Hashes two sides and the bucket of the third.
  static size_t bitOf(uint64_t first, uint64_t second, uint64_t bucket) {
    constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
    return ((first * kOdd + second) * kOdd + bucket) * 0xD6E8FEB86659FD93 >> (64 - kLogOfBits);
  }
  static size_t bitAlongK(int64_t m, int64_t n, uint64_t bucket) {
    return bitOf(std::min(m, n), ~std::max(m, n), bucket);
  }

  std::bitset<1 << kLogOfBits> bits_;
  uint64_t leastVolume_ = UINT64_MAX;
};

}  // namespace gemmtune
