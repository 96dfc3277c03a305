// Stochastic rounding to 8-bit floats. An element's random bits depend only on the call's seed and
// the element's place, so every kernel rounds it the same way.
#pragma once

#include "kernels/common/numbers.cuh"

#ifndef GEMMTUNE_STOCHASTIC_ROUNDING
#define GEMMTUNE_STOCHASTIC_ROUNDING 0
#endif

namespace gemmtune {

constexpr bool kRoundsAtRandom = GEMMTUNE_STOCHASTIC_ROUNDING != 0;

// The three matrices take the numbers of one SplitMix64 sequence in turn.
enum class Rounded { A, B, D };

template <typename To>
GEMMTUNE_INLINE To roundAtRandom(const KernelArguments& arguments, Rounded matrix, Index serial,
                                 float value) {
  const unsigned long long number = 3ULL * serial + static_cast<unsigned>(matrix) + 1;
  unsigned long long state = arguments.roundingSeed + number * 0x9E3779B97F4A7C15ULL;
  state = (state ^ (state >> 30)) * 0xBF58476D1CE4E5B9ULL;
  state = (state ^ (state >> 27)) * 0x94D049BB133111EBULL;
  return To::of(value, static_cast<unsigned>((state ^ (state >> 31)) >> 32));
}

// `Traits` is Problem::A or Problem::B.
template <typename Traits>
constexpr bool kIsRoundedAtRandom = kRoundsAtRandom && sizeof(typename Traits::Stored) > 1 &&
                                    kIsEightBitFloat<typename Traits::Multiplied>;

// Converts the elements of such an operand. Its rows run along M for A, and along N for B.
template <typename Problem, typename Traits>
class RandomRounder {
  static constexpr bool kIsA = kSame<Traits, typename Problem::A>;

 public:
  GEMMTUNE_INLINE explicit RandomRounder(const KernelArguments& arguments) : arguments_(arguments) {
    if constexpr (Traits::kScaledFirst) {
      const void* const scale = kIsA ? arguments.givenA.scale : arguments.givenB.scale;
      scale_ = convert<float>(*static_cast<const typename Problem::Scalar*>(scale));
    }
  }

  GEMMTUNE_INLINE typename Traits::Multiplied operator()(typename Traits::Stored element, Index row,
                                                         Index k, Index batch) const {
    const Index serial = row + (kIsA ? arguments_.m : arguments_.n) * (k + arguments_.k * batch);
    return roundAtRandom<typename Traits::Multiplied>(arguments_, kIsA ? Rounded::A : Rounded::B,
                                                      serial, convert<float>(element) * scale_);
  }

 private:
  const KernelArguments& arguments_;
  float scale_ = 1;
};

}  // namespace gemmtune
