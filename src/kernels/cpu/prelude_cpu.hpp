// The prelude for CPUs, with the names of common/prelude_cuda.cuh. A block is a task of one thread,
// which one of the caller's worker threads runs.
#pragma once

#include "gemm/kernel_arguments.h"

#define GEMMTUNE_INLINE __attribute__((always_inline)) inline
#define GEMMTUNE_UNROLL _Pragma("GCC unroll 64")
#define GEMMTUNE_NO_UNROLL _Pragma("GCC unroll 1")
// This marks a loop whose iterations are independent.
#define GEMMTUNE_VECTORISED _Pragma("omp simd")

#define GEMMTUNE_KERNEL(name, Arguments, threads, minBlocksPerSm, function)              \
  extern "C" __attribute__((visibility("default"))) void name(const CpuLaunch* launch) { \
    launch->parallelFor(launch, [](const CpuLaunch* self, Index block, int worker) {     \
      function(*static_cast<const Arguments*>(self->arguments),                          \
               ThreadId{block, self->blocks, 0, worker});                                \
    });                                                                                  \
  }

namespace gemmtune {

// In CUDA's terms these are blockIdx.x, gridDim.x and threadIdx.x.
struct ThreadId {
  Index block, blocks;
  int thread;
  int worker;  // of the pool
};

inline int atomicIncrement(int* counter) {
  return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

template <typename T>
void atomicAddTo(T* sum, T value) {
  T before = *sum;
  T after;
  do {
    after = before + value;
  } while (
      !__atomic_compare_exchange(sum, &before, &after, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

template <typename Integer>
void atomicMaximum(Integer* most, Integer value) {
  Integer before = __atomic_load_n(most, __ATOMIC_RELAXED);
  while (before < value && !__atomic_compare_exchange_n(most, &before, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

template <typename T>
T opaque(T value) {
  return value;
}

// bf16 has fp32's exponents, so it needs fewer instructions than the other small floats.
#define GEMMTUNE_ROUNDS_TO_BFLOAT
GEMMTUNE_INLINE unsigned short roundToBFloat(float value) {
  unsigned bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return (value == value ? bits + 0x7FFF + (bits >> 16 & 1) : 0x7FFF0000) >> 16;
}

inline float exponential(float x) { return __builtin_expf(x); }
inline float roundToNearest(float x) { return __builtin_rintf(x); }
inline double roundToNearest(double x) { return __builtin_rint(x); }

// Shared code names these, but calls them only where a block has several threads.
void syncThreads();
char* sharedMemory();

inline double sine(double angle) { return __builtin_sin(angle); }

}  // namespace gemmtune
