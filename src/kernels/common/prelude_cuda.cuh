// The prelude for NVIDIA GPUs: the entry macros, and the instructions that shared code calls. AMD
// and the CPU have preludes with the same names.
#pragma once

#include "gemm/kernel_arguments.h"

#define GEMMTUNE_INLINE __device__ __forceinline__
#define GEMMTUNE_UNROLL _Pragma("unroll")
#define GEMMTUNE_NO_UNROLL _Pragma("unroll 1")

#define GEMMTUNE_ENTRY(name, Arguments, threads, minBlocksPerSm, function, waits)        \
  extern "C" __global__ void __launch_bounds__(threads, minBlocksPerSm)                  \
      name(const Arguments arguments) {                                                  \
    __builtin_assume(threadIdx.x < threads);                                             \
    if constexpr (waits) pdlWait();                                                      \
    function(arguments, ThreadId{blockIdx.x, gridDim.x, static_cast<int>(threadIdx.x)}); \
  }
#define GEMMTUNE_KERNEL(...) GEMMTUNE_ENTRY(__VA_ARGS__, true)
// A kernel with this entry has work to do first, and calls pdlWait() itself.
#define GEMMTUNE_EARLY_KERNEL(...) GEMMTUNE_ENTRY(__VA_ARGS__, false)

namespace gemmtune {

// In CUDA's terms these are blockIdx.x, gridDim.x and threadIdx.x.
struct ThreadId {
  Index block, blocks;
  int thread;
};

GEMMTUNE_INLINE void syncThreads() { __syncthreads(); }

GEMMTUNE_INLINE char* sharedMemory() {
  extern __shared__ __align__(1024) char bytes[];
  return bytes;
}

GEMMTUNE_INLINE int atomicIncrement(int* counter) { return atomicAdd(counter, 1); }

template <typename T>
GEMMTUNE_INLINE void atomicAddTo(T* sum, T value) {
  atomicAdd(sum, value);
}

template <typename Integer>
GEMMTUNE_INLINE void atomicMaximum(Integer* most, Integer value) {
  if (*static_cast<volatile Integer*>(most) < value) atomicMax(most, value);
}

// Orders this thread's accesses to global memory, as other blocks see them.
GEMMTUNE_INLINE void threadFence() { __threadfence(); }

// Programmatic dependent launch (PDL), from sm_90: the next kernel may start once every block of
// this one has called this, or has ended. A call's last pass does so only after its own pdlWait(),
// since somebody else's kernel that follows may assume that all earlier ones have ended.
GEMMTUNE_INLINE void pdlLaunchDependents() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Waits until the previous kernel has ended. Before it, a kernel must neither load nor store global
// memory. With `launchesDependents`, it then lets the next kernel start.
GEMMTUNE_INLINE void pdlWait(bool launchesDependents = true) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  if (launchesDependents) pdlLaunchDependents();
}

// Every write passes through L2, so a prefetch into it may come before pdlWait().
GEMMTUNE_INLINE void prefetchL2(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

// Waits for all the cluster's threads that have not ended, from sm_90. It makes no store visible,
// which would mean waiting for those to global memory. Nor does it wait for loads, so a thread must
// have used what it read from another block.
GEMMTUNE_INLINE void clusterSyncRelaxed() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

// This is the same wait, after which the cluster sees this thread's stores to its own shared
// memory.
GEMMTUNE_INLINE void clusterSyncShared() {
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
  asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
#else
  asm volatile("fence.acq_rel.cluster;" ::: "memory");
#endif
  clusterSyncRelaxed();
}

// Loads from the same address in the shared memory of the cluster's block `rank`. If it is not
// `wanted` it gives zeros, without a branch.
template <typename T>
GEMMTUNE_INLINE T loadDistributedShared(const T* shared, int rank, bool wanted) {
  union {
    unsigned words[sizeof(T) / 4];
    T value;
  } loaded{{}};
  unsigned* const words = loaded.words;
  auto address = reinterpret_cast<const unsigned*>(shared);
  asm("mapa.u64 %0, %0, %1;" : "+l"(address) : "r"(wanted ? rank : 0));
  if constexpr (sizeof(T) % 16 == 0) {
    GEMMTUNE_UNROLL
    for (unsigned word = 0; word < sizeof(T) / 4; word += 4) {
      asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.v4.b32 {%0, %1, %2, %3}, [%4]; }"
                   : "+r"(words[word]), "+r"(words[word + 1]), "+r"(words[word + 2]),
                     "+r"(words[word + 3])
                   : "l"(address + word), "r"(int{wanted})
                   : "memory");
    }
  } else {
    GEMMTUNE_UNROLL
    for (unsigned word = 0; word < sizeof(T) / 4; ++word) {
      asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.b32 %0, [%1]; }"
                   : "+r"(words[word])
                   : "l"(address + word), "r"(int{wanted})
                   : "memory");
    }
  }
  return loaded.value;
}

#if __CUDA_ARCH__ >= 800
#define GEMMTUNE_CONVERTS_HALVES

GEMMTUNE_INLINE float halfToFloat(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

GEMMTUNE_INLINE unsigned packHalf2(float low, float high) {
  unsigned bits;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  return bits;
}

GEMMTUNE_INLINE unsigned packBFloat2(float low, float high) {
  unsigned bits;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  return bits;
}
#endif

GEMMTUNE_INLINE float exponential(float x) { return expf(x); }
// It is within one unit in the last place, and has no branch.
GEMMTUNE_INLINE float reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
// expf() spends six more instructions on an argument that is itself rounded.
GEMMTUNE_INLINE float logistic(float x) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x * -1.4426950408889634F));
  return reciprocal(1 + power);
}
GEMMTUNE_INLINE float roundToNearest(float x) { return rintf(x); }
GEMMTUNE_INLINE double roundToNearest(double x) { return rint(x); }
GEMMTUNE_INLINE double sine(double angle) { return sin(angle); }

// The compiler moves no instruction across a pmevent, which otherwise only signals a profiler.
GEMMTUNE_INLINE void schedulingFence() { asm volatile("pmevent 0;" ::: "memory"); }

// Hides how a value was computed. The compiler then keeps it in a register, where it would
// otherwise compute it again in every iteration of a loop.
template <typename T>
GEMMTUNE_INLINE T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

template <typename T>
GEMMTUNE_INLINE const T* opaque(const T* global) {
  // NVRTC 13.0 fails on __isGlobal of a pointer to a one-byte struct.
  const void* address = global;
  asm volatile("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return static_cast<const T*>(address);
}

// cp.async, from sm_80, copies from global to shared memory without passing through registers. It
// is predicated, since a branch would keep the compiler from scheduling it among other
// instructions.
template <int Bytes>
GEMMTUNE_INLINE void cpAsync(void* shared, const void* global, bool wanted = true) {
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

// Makes a group of the copies that this thread has started since the last commit.
GEMMTUNE_INLINE void cpAsyncCommit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until at most `Pending` of this thread's groups are unfinished.
template <int Pending>
GEMMTUNE_INLINE void cpAsyncWait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

}  // namespace gemmtune
