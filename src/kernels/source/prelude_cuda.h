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

// Hides how a value came about. The compiler then keeps it in a register, where it would otherwise
// work it out again in every pass of a loop.
template <typename T>
GEMMTUNE_INLINE T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

template <typename T>
GEMMTUNE_INLINE const T* opaque(const T* global) {
  asm volatile("" : "+l"(global));
  __builtin_assume(__isGlobal(global));
  return global;
}

// Global to shared memory, without passing through registers. From sm_80. Being predicated, it
// does not end the run of instructions that it can be scheduled among.
template <int Bytes>
GEMMTUNE_INLINE void copyAsync(void* shared, const void* global, bool wanted = true) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  // Only whole 16-byte copies may bypass the L1 cache.
  if constexpr (Bytes == 16) {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %2, 0;"
        "  @p cp.async.cg.shared.global.L2::128B [%0], [%1], 16; }" ::"r"(address),
        "l"(global), "r"(int{wanted}));
  } else {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %2, 0;"
        "  @p cp.async.ca.shared.global.L2::128B [%0], [%1], %3; }" ::"r"(address),
        "l"(global), "r"(int{wanted}), "n"(Bytes));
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
