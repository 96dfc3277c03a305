// The instructions of AMD's GPUs that the mfma family names itself. The simulator has its own.
#pragma once

#include "kernels/common/basics.cuh"

// Unless lambdas are inlined early, ROCm 5's compiler keeps the accumulators in scratch memory.
#define GEMMTUNE_LAMBDA __attribute__((always_inline))

namespace gemmtune {

// A buffer has fewer bytes than this. A load from this offset gives zeros, and a store is dropped.
constexpr unsigned kOutsideBuffer = 1U << 31;

#ifndef GEMMTUNE_SIMULATED

// Gives the first lane's value, in a scalar register.
GEMMTUNE_INLINE int uniform(int value) { return __builtin_amdgcn_readfirstlane(value); }

template <typename T>
GEMMTUNE_INLINE T* uniform(T* pointer) {
  const auto address = reinterpret_cast<unsigned long long>(pointer);
  const unsigned long long high = static_cast<unsigned>(uniform(address >> 32));
  return reinterpret_cast<T*>(high << 32 | static_cast<unsigned>(uniform(address)));
}

// Keeps the compiler from working out, once and in many registers, what follows from the value.
GEMMTUNE_INLINE int opaqueScalar(int value) {
  asm volatile("" : "+s"(value));
  return value;
}

// Puts the value in CDNA's accumulation registers at this point.
template <typename T>
GEMMTUNE_INLINE void pinInAgprs(T& value) {
  asm volatile("" : "+a"(value));
}

// The compiler's scheduler moves no instruction across this.
GEMMTUNE_INLINE void schedulingBarrier() {
#if __has_builtin(__builtin_amdgcn_sched_barrier)
  __builtin_amdgcn_sched_barrier(0);
#endif
}

// Of a SIMD's waves, the one with the highest priority, from 0 to 3, issues first.
template <int Priority>
GEMMTUNE_INLINE void setPriority() {
  __builtin_amdgcn_s_setprio(Priority);
}

// This is a barrier that orders only LDS. syncThreads() would also wait for the prefetches on RDNA,
// and any barrier that the compiler sees would on gfx908, or before LLVM 20.
GEMMTUNE_INLINE void syncLds() {
#if __clang_major__ >= 20 && !defined(__gfx908__)
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
#elif defined(__GFX12__)
  asm volatile("s_wait_dscnt 0\n s_barrier_signal -1\n s_barrier_wait -1" ::: "memory");
#else
  asm volatile("s_waitcnt lgkmcnt(0)\n s_barrier" ::: "memory");
#endif
}

// Waits for all the wave's RawBuffer::loadToLds() but the last `Pending`. The counter has 6 bits.
template <int Pending>
GEMMTUNE_INLINE void waitForLoadsToLds() {
  asm volatile("s_waitcnt vmcnt(%0)" ::"n"(minOf(Pending, 63)) : "memory");
}

// On gfx950, each 16 lanes point at the 8-byte pieces of a matrix with lines of 16 elements, line
// by line. Lane l gets element l of every line.
template <typename T>
GEMMTUNE_INLINE Vector<T, 8 / sizeof(T)> readTransposed([[maybe_unused]] const T* piece) {
#if __has_builtin(__builtin_amdgcn_ds_read_tr16_b64_v4i16)
  using Words = typename Registers<Conditional<sizeof(T) == 2, short, int>, 8>::Type;
  auto* const from = (__attribute__((address_space(3))) Words*)piece;
  if constexpr (sizeof(T) == 2) {
    return bitCast<Vector<T, 4>>(__builtin_amdgcn_ds_read_tr16_b64_v4i16(from));
  } else {
    return bitCast<Vector<T, 8>>(__builtin_amdgcn_ds_read_tr8_b64_v2i32(from));
  }
#else
  static_assert(sizeof(T) == 0, "this compiler has no transposing reads");
#endif
}

// On gfx950, gives a word's `Pair`th two elements of E4M3 (`Format` 0), E5M2 (1) or E2M1 (4) as
// fp16 or bf16. They are scaled by `scale`'s exponent alone, which counts as an E8M0.
template <int Format, bool ToHalf, int Pair>
GEMMTUNE_INLINE unsigned widenedPair([[maybe_unused]] unsigned word, [[maybe_unused]] float scale) {
#if __has_builtin(__builtin_amdgcn_cvt_scalef32_pk_bf16_fp4)
#define GEMMTUNE_WIDEN(format, from)                                                          \
  if constexpr (Format == format && ToHalf)                                                   \
    return bitCast<unsigned>(__builtin_amdgcn_cvt_scalef32_pk_f16_##from(word, scale, Pair)); \
  if constexpr (Format == format && !ToHalf)                                                  \
    return bitCast<unsigned>(__builtin_amdgcn_cvt_scalef32_pk_bf16_##from(word, scale, Pair));
  GEMMTUNE_WIDEN(0, fp8)
  GEMMTUNE_WIDEN(1, bf8)
  GEMMTUNE_WIDEN(4, fp4)
#else
  static_assert(Format < 0, "this compiler has no scaled conversions");
#endif
}

// Each byte of `picks` numbers one of the eight bytes, from `low`'s first.
GEMMTUNE_INLINE unsigned pickBytes(unsigned high, unsigned low, unsigned picks) {
  return __builtin_amdgcn_perm(high, low, picks);
}

// Gives the lower nibbles of one word's bytes, and the upper ones of the other's. For a constant
// mask, the compiler would take three instructions.
GEMMTUNE_INLINE unsigned nibblesOf(unsigned lower, unsigned upper) {
  asm("v_bfi_b32 %0, %1, %2, %3" : "=v"(lower) : "s"(0x0F0F0F0F), "v"(lower), "v"(upper));
  return lower;
}

// Gives a b + c for both of a register's fp16, each rounded once.
template <typename T>
GEMMTUNE_INLINE unsigned fmaPair(unsigned a, unsigned b, unsigned c) {
  asm("v_pk_fma_f16 %0, %1, %2, %3" : "=v"(c) : "v"(a), "v"(b), "v"(c));
  return c;
}

using Words2 = Registers<int, 8>::Type;
using Words4 = Registers<int, 16>::Type;

// Older compilers have these intrinsics, but no builtins for them.
#define GEMMTUNE_BUFFER_ACCESSES(Word, bytes, suffix)                                             \
  __attribute__((device)) Word bufferLoad##bytes(Words4, unsigned, unsigned,                      \
                                                 int) asm("llvm.amdgcn.raw.buffer.load." suffix); \
  __attribute__((device)) void bufferStore(Word, Words4, unsigned, unsigned,                      \
                                           int) asm("llvm.amdgcn.raw.buffer.store." suffix);
GEMMTUNE_BUFFER_ACCESSES(char, 1, "i8")
GEMMTUNE_BUFFER_ACCESSES(short, 2, "i16")
GEMMTUNE_BUFFER_ACCESSES(int, 4, "i32")
GEMMTUNE_BUFFER_ACCESSES(Words2, 8, "v2i32")
GEMMTUNE_BUFFER_ACCESSES(Words4, 16, "v4i32")

// Global memory behind a buffer descriptor. An access is at the sum of a lane's offset and the
// wave's, in bytes, and need not be aligned. `Policy` is the instruction's cache bits, as LLVM
// numbers them.
template <int Policy>
class RawBuffer {
 public:
  RawBuffer() = default;

  // If it does not `exist`, all offsets are outside it. Were any word of the descriptor left in a
  // vector register, the compiler would put a loop around each access.
  GEMMTUNE_INLINE RawBuffer(const void* base, bool exists)
      : descriptor_{uniform(reinterpret_cast<unsigned long long>(base)),
                    uniform(reinterpret_cast<unsigned long long>(base) >> 32 & 0xFFFF),
                    uniform(exists ? kOutsideBuffer : 0), kRawFormat} {}

  template <typename V>
  GEMMTUNE_INLINE V load(unsigned offset, unsigned waveOffset = 0) const {
    if constexpr (sizeof(V) == 1) {
      return bitCast<V>(bufferLoad1(descriptor_, offset, waveOffset, Policy));
    } else if constexpr (sizeof(V) == 2) {
      return bitCast<V>(bufferLoad2(descriptor_, offset, waveOffset, Policy));
    } else if constexpr (sizeof(V) == 4) {
      return bitCast<V>(bufferLoad4(descriptor_, offset, waveOffset, Policy));
    } else if constexpr (sizeof(V) == 8) {
      return bitCast<V>(bufferLoad8(descriptor_, offset, waveOffset, Policy));
    } else {
      return bitCast<V>(bufferLoad16(descriptor_, offset, waveOffset, Policy));
    }
  }

  template <typename V>
  GEMMTUNE_INLINE void store(unsigned offset, V value) const {
    using Unit = Conditional<sizeof(V) == 1, char, Conditional<sizeof(V) == 2, short, int>>;
    using Word = typename Registers<Unit, sizeof(V)>::Type;
    bufferStore(bitCast<Word>(value), descriptor_, offset, 0, Policy);
  }

  // Lane l's 4 or 16 bytes go to byte `first + l * Bytes` of sharedMemory(). They must be aligned
  // to
  // 4. This is assembly because the compiler would wait for such a load before any read of LDS.
  template <int Bytes>
  GEMMTUNE_INLINE void loadToLds(int first, unsigned offset, unsigned waveOffset) const {
    const auto start = (__attribute__((address_space(3))) char*)sharedMemory();
    const unsigned address = (unsigned long long)start + first;
    // The s_nop covers the hazards of writing M0, and any of the scalar operands, just before.
#define GEMMTUNE_LOAD_TO_LDS(bytes, suffix, policy, bits)                                    \
  if constexpr (Bytes == bytes && Policy == policy) {                                        \
    asm volatile("s_mov_b32 m0, %0\n s_nop 3\n buffer_load_" suffix " %1, %2, %3 offen" bits \
                 " lds" ::"s"(address),                                                      \
                 "v"(offset), "s"(descriptor_), "s"(waveOffset)                              \
                 : "memory");                                                                \
  }
#if defined(__gfx908__) || defined(__gfx90a__)
#define GEMMTUNE_LOADS_TO_LDS(policy, bits, olderBits) \
  GEMMTUNE_LOAD_TO_LDS(4, "dword", policy, olderBits)
#else
#define GEMMTUNE_LOADS_TO_LDS(policy, bits, olderBits) \
  GEMMTUNE_LOAD_TO_LDS(4, "dword", policy, bits) GEMMTUNE_LOAD_TO_LDS(16, "dwordx4", policy, bits)
#endif
    GEMMTUNE_LOADS_TO_LDS(0, "", "")
    GEMMTUNE_LOADS_TO_LDS(1, " sc0", " glc")
    GEMMTUNE_LOADS_TO_LDS(2, " nt", " slc")
    GEMMTUNE_LOADS_TO_LDS(3, " sc0 nt", " glc slc")
    GEMMTUNE_LOADS_TO_LDS(16, " sc1", "")
    GEMMTUNE_LOADS_TO_LDS(17, " sc0 sc1", "")
    GEMMTUNE_LOADS_TO_LDS(18, " nt sc1", "")
    GEMMTUNE_LOADS_TO_LDS(19, " sc0 nt sc1", "")
  }

 private:
  // This is the descriptor's last word, for bytes with no stride and with offsets checked against
  // the size.
#if defined(__GFX11__) || defined(__GFX12__)
  static constexpr int kRawFormat = 0x31004000;
#else
  static constexpr int kRawFormat = 0x00020000;
#endif

  Words4 descriptor_;
};

#endif

// This is loadVector() in whole words, since ROCm 5's compiler would forget a narrow vector's
// alignment.
template <int Width, typename T>
GEMMTUNE_INLINE Vector<T, Width> loadWords(const T* from) {
  if constexpr (sizeof(T) * Width < 4) {
    return loadVector<Width>(from);
  } else {
    typedef typename Registers<unsigned, sizeof(T) * Width>::Type Words __attribute__((may_alias));
    return bitCast<Vector<T, Width>>(*reinterpret_cast<const Words*>(from));
  }
}

template <int Value>
struct Constant {
  static constexpr int kValue = Value;
};

// Calls visit(Constant<i>) for each i of [First, End). Unlike a pragma, this never gives up.
template <int First, int End, typename Visit>
GEMMTUNE_INLINE void unrolled([[maybe_unused]] const Visit& visit) {
  if constexpr (End - First == 1) {
    visit(Constant<First>{});
  } else if constexpr (End > First) {
    unrolled<First, (First + End) / 2>(visit);
    unrolled<(First + End) / 2, End>(visit);
  }
}

}  // namespace gemmtune
