// The instructions by which Hopper's threads work together: named barriers, shuffles, and moves to
// and from shared memory. tma.cuh and wgmma.cuh have the asynchronous ones.
#pragma once

#include "kernels/sm80/accumulator_layout.cuh"

namespace gemmtune {

// All the warp's lanes must call these three.
GEMMTUNE_INLINE void syncWarp() { __syncwarp(); }

template <typename T>
GEMMTUNE_INLINE T shuffle(T value, int fromLane) {
  return __shfl_sync(kAllLanes, value, fromLane);
}

template <typename T>
GEMMTUNE_INLINE T shuffleXor(T value, int laneMask) {
  return __shfl_xor_sync(kAllLanes, value, laneMask);
}

GEMMTUNE_INLINE unsigned sharedAddressOf(const void* shared) {
  return static_cast<unsigned>(__cvta_generic_to_shared(shared));
}

// The simulator has its own versions of the rest.
#ifndef GEMMTUNE_SIMULATED

// Waits until `Threads` threads, in whole warps, have come to the named barrier, from 0 to 15.
template <int Threads>
GEMMTUNE_INLINE void namedBarrierSync(int barrier) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "n"(Threads) : "memory");
}

// Counts among those threads, but does not wait.
template <int Threads>
GEMMTUNE_INLINE void namedBarrierArrive(int barrier) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "n"(Threads) : "memory");
}

// These move two 8 x 8 matrices of 16-bit elements. Each of the first 16 lanes gives the address of
// a line. Lane l has element l / 4 of lines 2 (l % 4) and 2 (l % 4) + 1 of each matrix.
GEMMTUNE_INLINE void stmatrixX2Transposed(unsigned line, unsigned first, unsigned second) {
  asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(line),
               "r"(first), "r"(second)
               : "memory");
}

GEMMTUNE_INLINE void ldmatrixX2Transposed(unsigned line, unsigned& first, unsigned& second) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
               : "=r"(first), "=r"(second)
               : "r"(line)
               : "memory");
}

// Loads from a shared address, which must be a multiple of the value's size.
template <typename T>
GEMMTUNE_INLINE T loadShared(unsigned address) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16);
  if constexpr (kSame<T, float>) {
    float value;
    asm volatile("ld.shared.f32 %0, [%1];" : "=f"(value) : "r"(address) : "memory");
    return value;
  } else {
    Vector<unsigned, sizeof(T) / 4> words;
    if constexpr (sizeof(T) == 4) {
      asm volatile("ld.shared.b32 %0, [%1];" : "=r"(words.at[0]) : "r"(address) : "memory");
    } else if constexpr (sizeof(T) == 8) {
      asm volatile("ld.shared.v2.b32 {%0, %1}, [%2];"
                   : "=r"(words.at[0]), "=r"(words.at[1])
                   : "r"(address)
                   : "memory");
    } else {
      asm volatile("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3])
                   : "r"(address)
                   : "memory");
    }
    return bitCast<T>(words);
  }
}

// This is a cp.async that reads nothing, and writes zeros, unless it is `wanted`.
template <int Bytes>
GEMMTUNE_INLINE void cpAsyncOrZero(void* shared, const void* global, bool wanted) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(sharedAddressOf(shared)),
               "l"(global), "n"(Bytes), "r"(wanted ? Bytes : 0)
               : "memory");
}

template <typename Word>
GEMMTUNE_INLINE void keepInRegister(Word word) {
  asm volatile("" ::"r"(word) : "memory");
}

// Keeps the compiler from merging the branch that calls it with another.
GEMMTUNE_INLINE void keepBranch() { asm volatile(""); }

#endif

// Makes the compiler work out these 32-bit values here, and not where they are next used.
template <typename... Words>
GEMMTUNE_INLINE void keepInRegisters(Words... words) {
  (keepInRegister(words), ...);
}

}  // namespace gemmtune
