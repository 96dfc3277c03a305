// The Tensor Memory Accelerator (TMA) of sm_90 and later, which copies a box of a matrix between
// global and shared memory, and the mbarriers that count the bytes it delivers.
#pragma once

#include "kernels/common/tile_scheduler.cuh"
#include "kernels/sm90/warp_instructions.cuh"

#ifndef GEMMTUNE_SIMULATED
// This is the entry of a kernel that also takes tensor maps. It must call pdlWait() itself.
#define GEMMTUNE_TMA_KERNEL(name, Arguments, threads, minBlocksPerSm, function)                    \
  extern "C" __global__ void __launch_bounds__(threads, minBlocksPerSm)                            \
      name(const __grid_constant__ Arguments arguments, const __grid_constant__ TensorMaps maps) { \
    function(arguments, maps, ThreadId{blockIdx.x, gridDim.x, static_cast<int>(threadIdx.x)});     \
  }
#endif

namespace gemmtune {

// With the 128-byte swizzle, a box lands in shared memory as lines of kSwizzleBytes. A line's
// eight 16-byte chunks are permuted by XOR with its number modulo 8, so that a column of chunks
// spreads over all the banks. Those eight lines are a swizzle atom.
constexpr int kSwizzleChunkBytes = 16;
constexpr int kLinesPerAtom = 8;

// The driver's CUtensorMap. It describes a batch of matrices, and the box that one copy moves.
struct alignas(64) TensorMap {
  char opaque[128];
};

struct TensorMaps {
  TensorMap a, b, d;
};

// A box's first element: its position along the contiguous dimension, its line, and its batch.
struct TmaCoord {
  int position, line, batch;
};

template <typename Side>
GEMMTUNE_INLINE TmaCoord tmaCoordOf(int row, int k, int batch) {
  return Side::kIsKMajor ? TmaCoord{k, row, batch} : TmaCoord{row, k, batch};
}

// The simulator has its own versions of the instructions.
#ifndef GEMMTUNE_SIMULATED

// Returns true in one lane of the warp. All the lanes must call it.
GEMMTUNE_INLINE bool electOne() {
  unsigned elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected != 0;
}

// An mbarrier's phase completes once the expected arrivals, and all the bytes that they announced,
// have come. It then starts the next phase, of the other parity.
struct Mbarrier {
  static constexpr int kBytes = 8;

  GEMMTUNE_INLINE void init(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals)
                 : "memory");
  }

  GEMMTUNE_INLINE void arriveExpectTx(int bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }

  GEMMTUNE_INLINE void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }

  // Arrives once this thread's earlier cp.async copies have landed. init() must count this arrival.
  GEMMTUNE_INLINE void arriveAfterCopies() const {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(address) : "memory");
  }

  // Arrives at the same mbarrier in another block of the cluster.
  GEMMTUNE_INLINE void arriveRemote(int rank) const {
    asm volatile(
        "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
        "  mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(address),
        "r"(rank)
        : "memory");
  }

  // Waits until the phase of this parity has completed. After many seconds it faults instead of
  // hanging. It does so by a store to null, since with a `trap` ptxas would keep every thread to
  // the registers that it has at launch, whatever setmaxnreg gives it.
  GEMMTUNE_INLINE void wait(unsigned parity) const {
    asm volatile(
        "{ .reg .pred done; .reg .u32 tries;\n"
        "  mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
        "  @done bra DONE;\n"
        "  mov.u32 tries, 0x10000000;\n"
        "AGAIN:\n"
        "  mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
        "  @done bra DONE;\n"
        "  sub.u32 tries, tries, 1;\n"
        "  setp.eq.u32 done, tries, 0;\n"
        "  @!done bra AGAIN;\n"
        "  { .reg .u64 null; mov.u64 null, 0; st.volatile.global.u32 [null], tries; }\n"
        "DONE: }" ::"r"(address),
        "r"(parity)
        : "memory");
  }

  unsigned address;
};

// Makes initialised mbarriers visible to TMA and to the cluster.
GEMMTUNE_INLINE void fenceBarrierInit() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// Makes this thread's ordinary stores to shared memory visible to TMA.
GEMMTUNE_INLINE void fenceProxyAsync() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

GEMMTUNE_INLINE void prefetchTensorMap(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// sm_120 has no instruction for .shared::cluster here, and calls into the driver for it.
#if __CUDA_ARCH__ >= 1200
#define GEMMTUNE_OWN_SHARED ".shared::cta"
#else
#define GEMMTUNE_OWN_SHARED ".shared::cluster"
#endif

// Starts to load a box, and counts its bytes at `done`. What lies outside the tensor comes as
// zeros.
GEMMTUNE_INLINE void tmaLoad(unsigned shared, const TensorMap& map, TmaCoord at, Mbarrier done) {
  asm volatile("cp.async.bulk.tensor.3d" GEMMTUNE_OWN_SHARED
               ".global.mbarrier::complete_tx::bytes"
               " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(shared),
               "l"(&map), "r"(at.position), "r"(at.line), "r"(at.batch), "r"(done.address)
               : "memory");
}

// Prefetches a box into L2, which is allowed before pdlWait().
GEMMTUNE_INLINE void tmaPrefetch(const TensorMap& map, TmaCoord at) {
  asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(&map),
               "r"(at.position), "r"(at.line), "r"(at.batch)
               : "memory");
}

// Loads a box once, into the same address of each block of the cluster whose bit is set.
GEMMTUNE_INLINE void tmaLoadMulticast(unsigned shared, const TensorMap& map, TmaCoord at,
                                      Mbarrier done, unsigned short mask) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(shared),
      "l"(&map), "r"(at.position), "r"(at.line), "r"(at.batch), "r"(done.address), "h"(mask)
      : "memory");
}

// Starts to store a box. What lies outside the tensor is left out.
GEMMTUNE_INLINE void tmaStore(const TensorMap& map, TmaCoord at, unsigned shared) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];" ::"l"(&map),
      "r"(at.position), "r"(at.line), "r"(at.batch), "r"(shared)
      : "memory");
}

GEMMTUNE_INLINE void tmaStoreCommit() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

// Waits until at most `Pending` of this thread's committed groups of stores are still reading
// shared memory.
template <int Pending>
GEMMTUNE_INLINE void tmaStoreWaitRead() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

#endif

// One thread prefetches up to `tilesK` of an operand's first K tiles while the previous kernel
// ends. The `sharers` blocks that read the same K tiles take them in turn, and this block is number
// `own` of those.
template <typename Side, int TileK, int BoxRows, int BoxK>
GEMMTUNE_INLINE void prefetchTilesK(const TensorMap& map, const WorkTile& work, int firstRow,
                                    int batch, int own, int sharers, int tilesK) {
  GEMMTUNE_NO_UNROLL
  for (int iter = own; tilesK > 0 && iter < work.end - work.begin; iter += sharers, --tilesK) {
    GEMMTUNE_UNROLL
    for (int k = 0; k < TileK; k += BoxK) {
      GEMMTUNE_UNROLL
      for (int row = 0; row < Side::kTile; row += BoxRows) {
        tmaPrefetch(map, tmaCoordOf<Side>(firstRow + row, work.tileKAt(iter) * TileK + k, batch));
      }
    }
  }
}

}  // namespace gemmtune
