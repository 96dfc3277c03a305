// The prelude for AMD GPUs, with the names of common/prelude_cuda.cuh. It uses the compiler's
// builtins and no HIP header.
#pragma once

#include "gemm/kernel_arguments.h"

#define GEMMTUNE_INLINE __attribute__((device, always_inline)) inline
#define GEMMTUNE_UNROLL _Pragma("unroll")
#define GEMMTUNE_NO_UNROLL _Pragma("unroll 1")

// A compute unit has four SIMDs, and a wave at most 64 threads.
#define GEMMTUNE_KERNEL(name, Arguments, threads, minBlocksPerSm, function)                        \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads),                 \
                            amdgpu_waves_per_eu((threads * minBlocksPerSm + 255) / 256))) void     \
  name(const Arguments arguments) {                                                                \
    function(arguments,                                                                            \
             ThreadId{__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_grid_size_x() / threads, \
                      static_cast<int>(__builtin_amdgcn_workitem_id_x())});                        \
  }

namespace gemmtune {

// In CUDA's terms these are blockIdx.x, gridDim.x and threadIdx.x.
struct ThreadId {
  Index block, blocks;
  int thread;
};

GEMMTUNE_INLINE void syncThreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

GEMMTUNE_INLINE char* sharedMemory() {
  extern __attribute__((shared, aligned(16))) char bytes[];
  return bytes;
}

GEMMTUNE_INLINE int atomicIncrement(int* counter) {
  return __hip_atomic_fetch_add(counter, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <typename T>
GEMMTUNE_INLINE void atomicAddTo(T* sum, T value) {
  __hip_atomic_fetch_add(sum, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <typename Integer>
GEMMTUNE_INLINE void atomicMaximum(Integer* most, Integer value) {
  __hip_atomic_fetch_max(most, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// Orders this thread's accesses to global memory, as other blocks see them.
GEMMTUNE_INLINE void threadFence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }

#define GEMMTUNE_CONVERTS_HALVES

GEMMTUNE_INLINE float halfToFloat(unsigned short bits) {
  return __builtin_bit_cast(_Float16, bits);
}

GEMMTUNE_INLINE unsigned packHalf2(float low, float high) {
  using Pair = _Float16 __attribute__((vector_size(4)));
  return __builtin_bit_cast(unsigned,
                            Pair{static_cast<_Float16>(low), static_cast<_Float16>(high)});
}

// Few targets have an instruction for this. Ties round to even.
GEMMTUNE_INLINE unsigned packBFloat2(float low, float high) {
  const auto rounded = [](float value) {
    const auto bits = __builtin_bit_cast(unsigned, value);
    return value == value ? (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 : 0x7FFF;
  };
  return rounded(low) | rounded(high) << 16;
}

GEMMTUNE_INLINE float exponential(float x) { return __builtin_expf(x); }
GEMMTUNE_INLINE float roundToNearest(float x) { return __builtin_rintf(x); }
GEMMTUNE_INLINE double roundToNearest(double x) { return __builtin_rint(x); }

// Shared code names these, but calls them only on targets with clusters.
template <typename T>
GEMMTUNE_INLINE T loadDistributedShared(const T* shared, int rank, bool wanted);
GEMMTUNE_INLINE void clusterSyncShared() {}
GEMMTUNE_INLINE void clusterSyncRelaxed() {}

// The instruction takes turns, not radians.
GEMMTUNE_INLINE double sine(double angle) {
  const double turns = angle / 6.283185307179586;
  return __builtin_amdgcn_sinf(static_cast<float>(turns - __builtin_floor(turns)));
}

// Only NVIDIA's compiler needs this fence.
GEMMTUNE_INLINE void schedulingFence() {}

// Hides an int's value from the compiler, which would otherwise merge the iterations that
// isIteration() picks among, and keep their array in scratch memory. Addresses and strides stay in
// view, or they would lose their address space or their scalar register.
GEMMTUNE_INLINE int opaque(int value) {
  asm volatile("" : "+v"(value));
  return value;
}

template <typename T>
GEMMTUNE_INLINE T opaque(T value) {
  return value;
}

// Makes the compiler finish computing the value by this point.
template <typename T>
GEMMTUNE_INLINE void pinInRegister(T& value) {
  if constexpr (__is_class(T)) {
    pinInRegister(value.real);
    pinInRegister(value.imaginary);
  } else {
    asm volatile("" : "+v"(value));
  }
}

// Shared code names these, but calls them only on targets with cp.async.
template <int Bytes>
GEMMTUNE_INLINE void cpAsync(void* shared, const void* global, bool wanted = true);
GEMMTUNE_INLINE void cpAsyncCommit() {}
template <int Pending>
GEMMTUNE_INLINE void cpAsyncWait();

}  // namespace gemmtune
