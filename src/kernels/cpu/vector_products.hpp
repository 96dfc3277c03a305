// The ways that a CPU multiplies a vector of A by one element of B.
//
// Operands are packed as words, each as wide as an accumulator. A word holds kDepth subwords, which
// are successive along K, and one multiplyAdd() takes them all. Instructions beyond a target's own
// are written in assembly, so that they need no compiler flag.
#pragma once

#include "kernels/common/numbers.cuh"

namespace gemmtune {

// This is the widest x86 register that assembly can name.
#if defined(__AVX512BW__)
constexpr int kX86Bytes = 64;
#elif defined(__AVX2__)
constexpr int kX86Bytes = 32;
#elif defined(__SSE2__)
constexpr int kX86Bytes = 16;
#else
constexpr int kX86Bytes = 0;
#endif

template <typename T, int Bytes>
struct VecOf {
  typedef T Type __attribute__((vector_size(Bytes)));
};

template <typename Vec>
GEMMTUNE_INLINE Vec loadVec(const void* from) {
  Vec lanes;
  __builtin_memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

template <typename Vec>
GEMMTUNE_INLINE void storeVec(void* to, Vec lanes) {
  __builtin_memcpy(to, &lanes, sizeof lanes);
}

// `bytes` must be under `Bound`. A call of memcpy would take several times as long.
template <int Bound, int Run = 1>
GEMMTUNE_INLINE void copyFew(void* to, const void* from, int bytes) {
  if constexpr (Run < Bound) {
    if ((bytes & Run) != 0) {
      const int at = bytes & -2 * Run;
      __builtin_memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, Run);
    }
    copyFew<Bound, 2 * Run>(to, from, bytes);
  }
}

// `b` is a vector too, or one number for every lane.
template <typename Vec, typename Multiplier>
GEMMTUNE_INLINE void addProduct(Vec& accum, Vec a, Multiplier b) {
#if defined(__FMA__)
  // Without assembly, compilers move the accumulators from register to register, and spill.
  if constexpr (sizeof(Vec) <= kX86Bytes) {
    const Vec fromB = b - Vec{};
    if constexpr (sizeof a[0] == sizeof(float)) {
      asm("vfmadd231ps %2, %1, %0" : "+v"(accum) : "v"(a), "v"(fromB));
    } else {
      asm("vfmadd231pd %2, %1, %0" : "+v"(accum) : "v"(a), "v"(fromB));
    }
    return;
  }
#endif
  accum += a * b;
}

// Each lane of the operands is two int16.
template <typename Vec>
GEMMTUNE_INLINE void addPairProducts(Vec& accum, Vec a, Vec b) {
  if constexpr (sizeof(Vec) > kX86Bytes) {
    accum += (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
  } else {
    // The sum is in the assembly too, or compilers put off the additions and spill.
    Vec products;
#if defined(__AVX2__)
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+v"(accum), "=&v"(products) : "v"(a), "v"(b));
#elif defined(__SSE2__)
    products = a;
    asm("pmaddwd %2, %1\n\tpaddd %1, %0" : "+x"(accum), "+x"(products) : "x"(b));
#endif
  }
}

// Each lane of the operands is two bf16. It needs AVX-512 BF16, and takes denormals as zero.
template <typename Vec>
GEMMTUNE_INLINE void addBFloatProducts([[maybe_unused]] Vec& accum, [[maybe_unused]] Vec a,
                                       [[maybe_unused]] Vec b) {
#if defined(__x86_64__)
  asm("vdpbf16ps %1, %2, %0" : "+v"(accum) : "v"(a), "v"(b));
#endif
}

template <typename Vec>
GEMMTUNE_INLINE auto totalOf(Vec lanes) {
  if constexpr (sizeof(Vec) == 2 * sizeof lanes[0]) {
    return lanes[0] + lanes[1];
  } else {
    typename VecOf<decltype(+lanes[0]), sizeof(Vec) / 2>::Type halves[2];
    __builtin_memcpy(halves, &lanes, sizeof lanes);
    return totalOf(halves[0] + halves[1]);
  }
}

// The defaults, which each product may override.
template <typename Lane, typename WordType, typename SubwordType, int Bytes>
struct VectorProduct {
  using Vec = typename VecOf<Lane, Bytes>::Type;
  using Word = WordType;
  using Subword = SubwordType;
  static constexpr int kDepth = sizeof(Word) / sizeof(Subword);
  static constexpr bool kHasImaginaryStep =
      false;                                   // whether a step has a second half, on timesI(a)
  static constexpr int kOffsetB = 0;           // added to every subword of B
  static constexpr bool kReadsMemory = false;  // whether it has multiplyAddFromMemory()

  template <typename Multiplied>
  static GEMMTUNE_INLINE Subword subwordOf(Multiplied element) {
    return static_cast<Subword>(widen(element));
  }

  static GEMMTUNE_INLINE auto broadcast(unsigned word) {
    return typename VecOf<unsigned, Bytes>::Type{} + word;
  }
};

template <typename Accum, int Bytes>
struct RealProduct : VectorProduct<Accum, Accum, Accum, Bytes> {
  template <typename Vec>
  static GEMMTUNE_INLINE void multiplyAdd(Vec& accum, Vec a, Accum b) {
    addProduct(accum, a, b);
  }

#if defined(__AVX512BW__)
  static constexpr bool kReadsMemory = Bytes == 64;

  // AVX-512 can broadcast as it multiplies.
  template <typename Vec>
  static GEMMTUNE_INLINE void multiplyAddFromMemory(Vec& accum, Vec a, const Accum& b) {
    if constexpr (kSame<Accum, float>) {
      asm("vfmadd231ps %2%{1to16%}, %1, %0" : "+v"(accum) : "v"(a), "m"(b));
    } else {
      asm("vfmadd231pd %2%{1to8%}, %1, %0" : "+v"(accum) : "v"(a), "m"(b));
    }
  }
#endif
};

// A complex product is two real steps on interleaved parts: a b = a real(b) + (i a) imaginary(b).
template <typename Accum, int Bytes>
struct ComplexProduct : VectorProduct<decltype(Accum::real), Accum, Accum, Bytes> {
  using Real = decltype(Accum::real);
  using Vec = typename VecOf<Real, Bytes>::Type;
  static constexpr bool kHasImaginaryStep = true;

  static GEMMTUNE_INLINE void multiplyAdd(Vec& accum, Vec a, const Accum& b) {
    addProduct(accum, a, b.real);
  }

  static GEMMTUNE_INLINE Vec timesI(Vec a) {
    Vec swapped = {};
    Vec signs = {};
    GEMMTUNE_UNROLL
    for (unsigned i = 0; i < Bytes / sizeof(Real); ++i) {
      swapped[i] = a[i ^ 1];
      signs[i] = i % 2 == 0 ? -1 : 1;
    }
    return swapped * signs;
  }

  static GEMMTUNE_INLINE void multiplyAddImaginary(Vec& accum, Vec aTimesI, const Accum& b) {
    addProduct(accum, aTimesI, b.imaginary);
  }
};

// Multiplies int8, widened to pairs of int16.
template <typename Accum, int Bytes>
struct PairProduct : VectorProduct<int, unsigned, unsigned short, Bytes> {
  template <typename Vec>
  static GEMMTUNE_INLINE void multiplyAdd(Vec& accum, Vec a, unsigned b) {
    if constexpr (Bytes > kX86Bytes) {
      accum += (a << 16 >> 16) * static_cast<short>(b) + (a >> 16) * static_cast<short>(b >> 16);
    } else {
      addPairProducts(accum, a, reinterpret_cast<Vec>(PairProduct::broadcast(b)));
    }
  }
};

#if defined(__x86_64__)

// Multiplies int8 by AVX-512 VNNI or AVX-VNNI. The instruction takes B as unsigned.
template <typename Accum, int Bytes>
struct VpdpbusdProduct : VectorProduct<int, unsigned, unsigned char, Bytes> {
  static constexpr int kOffsetB = 128;

  template <typename Vec>
  static GEMMTUNE_INLINE void multiplyAdd(Vec& accum, Vec a, unsigned b) {
    const auto fromB = VpdpbusdProduct::broadcast(b);
    if constexpr (Bytes == 64) {
      asm("vpdpbusd %1, %2, %0" : "+v"(accum) : "v"(a), "v"(fromB));
    } else {
      asm("%{vex%} vpdpbusd %1, %2, %0" : "+x"(accum) : "x"(a), "x"(fromB));
    }
  }
};

// Multiplies bf16 by AVX-512 BF16.
template <typename Accum, int Bytes>
struct Vdpbf16psProduct : VectorProduct<float, unsigned, unsigned short, Bytes> {
  static GEMMTUNE_INLINE unsigned short subwordOf(BFloat16 element) { return element.bits; }

  template <typename Vec>
  static GEMMTUNE_INLINE void multiplyAdd(Vec& accum, Vec a, unsigned b) {
    addBFloatProducts(accum, a, reinterpret_cast<Vec>(Vdpbf16psProduct::broadcast(b)));
  }
};

#elif defined(__aarch64__)

// Multiplies int8 by NEON's dot products.
template <typename Accum, int Bytes>
struct SdotProduct : VectorProduct<int, unsigned, unsigned char, Bytes> {
  template <typename Vec>
  static GEMMTUNE_INLINE void multiplyAdd(Vec& accum, Vec a, unsigned b) {
    asm(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.4b[0]"
        : "+w"(accum)
        : "w"(a), "w"(bitCast<float>(b)));
  }
};

#endif

}  // namespace gemmtune
