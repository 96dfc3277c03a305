// Loads that widen a narrow type in registers, so that it needs no packing to be multiplied.
#pragma once

#include "kernels/cpu/vector_products.hpp"

namespace gemmtune {

// Integers of type `Narrow`, one for each lane. Their sign is extended if they have one.
template <typename Lane, int Bytes, typename Narrow>
GEMMTUNE_INLINE auto loadExtended(const void* from) {
  using Wide = typename VecOf<Lane, Bytes>::Type;
  using Loaded = typename VecOf<Narrow, Bytes / sizeof(Lane) * sizeof(Narrow)>::Type;
#if defined(__AVX2__)
  // This is assembly because GCC would widen the vector in parts.
  if constexpr (Bytes <= kX86Bytes) {
    const auto& memory = *static_cast<const char(*)[sizeof(Loaded)]>(from);
    Wide wide;
    if constexpr (kSame<Narrow, unsigned short>) {
      asm("vpmovzxwd %1, %0" : "=v"(wide) : "m"(memory));
    } else if constexpr (kSame<Narrow, unsigned char>) {
      asm("vpmovzxbd %1, %0" : "=v"(wide) : "m"(memory));
    } else if constexpr (sizeof(Lane) == 2) {
      asm("vpmovsxbw %1, %0" : "=v"(wide) : "m"(memory));
    } else {
      asm("vpmovsxbd %1, %0" : "=v"(wide) : "m"(memory));
    }
    return wide;
  }
#endif
  return __builtin_convertvector(loadVec<Loaded>(from), Wide);
}

// Returns a word for each of the adjacent elements, with its subwords `ld` apart.
template <int Bytes, typename Subword, typename Element>
GEMMTUNE_INLINE auto loadInterleaved(const Element* from, Index ld) {
  constexpr int kBits = 8 * sizeof(Subword);
  constexpr bool kWidens = sizeof(Element) < sizeof(Subword);
  using Narrow = Conditional<kWidens, Int8, Subword>;
  typename VecOf<unsigned, Bytes>::Type words = {};
  GEMMTUNE_UNROLL
  for (int shift = 0; shift < 32; shift += kBits, from += ld) {
    const auto subwords = loadExtended<unsigned, Bytes, Narrow>(from);
    words |= kWidens && shift == 0 ? subwords & 0xFFFF : subwords << shift;
  }
  return words;
}

template <typename Vec, typename Element>
GEMMTUNE_INLINE Vec loadFloats(const Element* from) {
  if constexpr (kSame<Element, BFloat16>) {
    return reinterpret_cast<Vec>(loadExtended<unsigned, sizeof(Vec), unsigned short>(from) << 16);
  } else if constexpr (!kSame<Element, Half>) {
    return loadVec<Vec>(from);
  } else {
#if defined(__aarch64__)
    return __builtin_convertvector(loadVec<typename VecOf<__fp16, sizeof(Vec) / 2>::Type>(from),
                                   Vec);
#else
    Vec floats;
#if defined(__AVX2__)
    // Every CPU with AVX2 has F16C.
    if constexpr (sizeof(Vec) <= kX86Bytes) {
      asm("vcvtph2ps %1, %0"
          : "=v"(floats)
          : "m"(*reinterpret_cast<const char(*)[sizeof(Vec) / 2]>(from)));
      return floats;
    }
#endif
    float lanes[sizeof(Vec) / sizeof(float)];
    GEMMTUNE_VECTORISED
    for (unsigned i = 0; i < sizeof(Vec) / sizeof(float); ++i) lanes[i] = widen(from[i]);
    __builtin_memcpy(&floats, lanes, sizeof floats);
    return floats;
#endif
  }
}

}  // namespace gemmtune
