// What a kernel may assume, on an NVIDIA GPU.
#pragma once

#include "gemm/kernel_arguments.h"

#define GEMMTUNE_INLINE __device__ __forceinline__
#define GEMMTUNE_UNROLL _Pragma("unroll")
#define GEMMTUNE_ROLLED _Pragma("unroll 1")

#define GEMMTUNE_KERNEL(name, Arguments, lanes, minGroupsPerUnit, function)           \
  extern "C" __global__ void __launch_bounds__(lanes, minGroupsPerUnit)               \
      name(const Arguments arguments) {                                               \
    __builtin_assume(threadIdx.x < lanes);                                            \
    function(arguments, Place{blockIdx.x, gridDim.x, static_cast<int>(threadIdx.x)}); \
  }

namespace gemmtune {

struct Place {
  Index group, groups;
  int lane;
};

GEMMTUNE_INLINE void barrier() { __syncthreads(); }

GEMMTUNE_INLINE char* sharedMemory() {
  extern __shared__ __align__(16) char bytes[];
  return bytes;
}

GEMMTUNE_INLINE int atomicIncrement(int* counter) { return atomicAdd(counter, 1); }

template <typename T>
GEMMTUNE_INLINE void atomicAddTo(T* sum, T value) {
  atomicAdd(sum, value);
}

GEMMTUNE_INLINE double sine(double angle) { return sin(angle); }

// Global to shared memory, without passing through registers. From sm_80.
template <int Bytes>
GEMMTUNE_INLINE void copyAsync(void* shared, const void* global) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  // Only whole 16-byte copies may bypass the L1 cache.
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(address), "l"(global)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2;" ::"r"(address), "l"(global),
                 "n"(Bytes)
                 : "memory");
  }
}

// Closes a set of copies.
GEMMTUNE_INLINE void commitCopies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until at most `Pending` of this lane's sets are unfinished.
template <int Pending>
GEMMTUNE_INLINE void awaitCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

}  // namespace gemmtune
