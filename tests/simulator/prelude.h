// Takes the place of a GPU's prelude, so that its kernels run on the CPU device. It follows
// gemm/kernel_arguments.h.
#pragma once

#include "calls.h"
#include "hopper_instructions.h"
#include "pair_instructions.h"
#include "warp_instructions.h"
#include "wave_instructions.h"

#define GEMMTUNE_SIMULATED

// Unrolling changes no result, and would take most of the compiler's time.
#define GEMMTUNE_INLINE inline
#define GEMMTUNE_UNROLL
#define GEMMTUNE_NO_UNROLL

#define GEMMTUNE_SIMULATED_ENTRY(name, threads, function, ...)                           \
  extern "C" __attribute__((visibility("default"))) void name(const CpuLaunch* launch) { \
    gemmtune_simulate_launch(                                                            \
        launch, threads, GEMMTUNE_SIMULATED_WAVE,                                        \
        [](const void* arguments, const void* maps, long long block, long long blocks,   \
           int thread) { function(__VA_ARGS__, ThreadId{block, blocks, thread}); });     \
  }
#define GEMMTUNE_KERNEL(name, Arguments, threads, minBlocksPerSm, function) \
  GEMMTUNE_SIMULATED_ENTRY(name, threads, function, *static_cast<const Arguments*>(arguments))
#define GEMMTUNE_EARLY_KERNEL GEMMTUNE_KERNEL
#define GEMMTUNE_TMA_KERNEL(name, Arguments, threads, minBlocksPerSm, function)                \
  GEMMTUNE_SIMULATED_ENTRY(name, threads, function, *static_cast<const Arguments*>(arguments), \
                           *static_cast<const TensorMaps*>(maps))

// -fsanitize=alignment calls this before an access that a GPU would refuse.
extern "C" void __ubsan_handle_type_mismatch_v1(void* /*where*/, void* /*address*/) {
  gemmtune_simulate_fault("a misaligned access");
}

// AddressSanitizer calls these before an access to memory that is not addressable. Its own would
// end the test program.
#define GEMMTUNE_REPORT(access, ...)                                \
  extern "C" void __asan_report_##access(__VA_ARGS__) {             \
    gemmtune_simulate_fault("AddressSanitizer refused a " #access); \
  }
#define GEMMTUNE_REPORTS(access)     \
  GEMMTUNE_REPORT(access##1, void*)  \
  GEMMTUNE_REPORT(access##2, void*)  \
  GEMMTUNE_REPORT(access##4, void*)  \
  GEMMTUNE_REPORT(access##8, void*)  \
  GEMMTUNE_REPORT(access##16, void*) \
  GEMMTUNE_REPORT(access##_n, void*, long)
GEMMTUNE_REPORTS(load)
GEMMTUNE_REPORTS(store)
extern "C" void __asan_handle_no_return() {}

// Only their bits matter here, and not every host compiler has them.
#define _Float16 short
#define __bf16 short

namespace gemmtune {

template <typename Input, typename Sums>
Sums simulateWmma(int instruction, const Input& a, const Input& b, Sums sums) {
  gemmtune_simulate_matrix(instruction, &a, &b, &sums);
  return sums;
}

template <typename Input, typename Sums>
Sums simulateWmma(int instruction, bool signedA, const Input& a, bool signedB, const Input& b,
                  Sums sums, bool clamp) {
  if (!signedA || !signedB || clamp) gemmtune_simulate_fault("unsigned or clamped integers");
  return simulateWmma(instruction, a, b, sums);
}

template <typename Input, typename Sums>
Sums simulateMfma(int instruction, const Input& a, const Input& b, Sums sums, int cbsz, int abid,
                  int blgp) {
  if (cbsz != 0 || abid != 0 || blgp != 0) gemmtune_simulate_fault("a broadcast between lanes");
  return simulateWmma(instruction, a, b, sums);
}

template <typename Input, typename Sums>
Sums simulateFormats(int instruction, const Input& a, const Input& b, Sums sums, int formatA,
                     int formatB, int byteOfA, int scalesOfA, int byteOfB, int scalesOfB) {
  gemmtune_simulate_scaled_matrix(instruction, &a, &b, &sums,
                                  {{formatA, formatB},
                                   {static_cast<unsigned char>(scalesOfA >> 8 * byteOfA),
                                    static_cast<unsigned char>(scalesOfB >> 8 * byteOfB)}});
  return sums;
}

struct ThreadId {
  Index block, blocks;
  int thread;
};

inline void syncThreads() { gemmtune_simulate_barrier(); }

inline char* sharedMemory() { return gemmtune_simulate_shared(); }

template <typename T>
void atomicAddTo(T* sum, T value) {
  T before = *sum;
  T after;
  do {
    after = before + value;
  } while (
      !__atomic_compare_exchange(sum, &before, &after, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

inline int atomicIncrement(int* counter) {
  return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

template <typename Integer>
void atomicMaximum(Integer* most, Integer value) {
  Integer before = __atomic_load_n(most, __ATOMIC_RELAXED);
  while (before < value && !__atomic_compare_exchange_n(most, &before, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

inline void threadFence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

inline void pdlLaunchDependents() {}
inline void pdlWait(bool /*launchesDependents*/ = true) { gemmtune_simulate_pdl_wait(); }
inline void prefetchL2(const void* /*global*/) {}

inline void clusterSyncRelaxed() { gemmtune_simulate_cluster_barrier(); }
inline void clusterSyncShared() { gemmtune_simulate_cluster_barrier(); }

template <typename T>
T loadDistributedShared(const T* shared, int rank, bool wanted) {
  if (!wanted) return {};
  return *reinterpret_cast<const T*>(
      gemmtune_simulate_remote_shared(gemmtune_simulate_shared_address(shared), sizeof(T), rank));
}

template <typename Small>
unsigned packPair(float low, float high) {
  return Small::of(low).bits | static_cast<unsigned>(Small::of(high).bits) << 16;
}

// These are macros, since their types come after the prelude.
#define packHalf2 packPair<Half>
#define packBFloat2 packPair<BFloat16>

inline float exponential(float x) { return __builtin_expf(x); }
inline float roundToNearest(float x) { return __builtin_rintf(x); }
inline double roundToNearest(double x) { return __builtin_rint(x); }

inline void schedulingFence() {}

template <typename T>
T opaque(T value) {
  return value;
}

template <int Bytes>
void cpAsync(void* shared, const void* global, bool wanted = true) {
  static_assert(Bytes == 4 || Bytes == 8 || Bytes == 16);
  if (wanted) gemmtune_simulate_copy(shared, global, Bytes);
}

inline void cpAsyncCommit() { gemmtune_simulate_commit(); }

template <int Pending>
void cpAsyncWait() {
  gemmtune_simulate_await(Pending);
}

}  // namespace gemmtune
