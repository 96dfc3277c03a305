// The twins of what kernels/sm90 keeps from the simulator: the instructions in
// warp_instructions.cuh, tma.cuh and wgmma.cuh.
#pragma once

#include "calls.h"
#include "cuda_builtins.h"

namespace gemmtune {

// ---- warp_instructions.cuh ----

template <int Threads>
void namedBarrierSync(int barrier) {
  gemmtune_simulate_named_barrier(barrier, Threads, true);
}

template <int Threads>
void namedBarrierArrive(int barrier) {
  gemmtune_simulate_named_barrier(barrier, Threads, false);
}

// ldmatrix and stmatrix, .m8n8.trans.b16: lanes 8 i to 8 i + 7 give the rows of matrix i.
template <bool Stores, int Matrices>
void moveTransposed(unsigned line, unsigned (&words)[Matrices]) {
  struct Own {
    unsigned short* line;
    unsigned* words;
  } own{nullptr, words};
  if (gemmtune_simulate_lane() < 8 * Matrices) {
    own.line = reinterpret_cast<unsigned short*>(gemmtune_simulate_shared_at(line, 16));
  }
  gemmtune_simulate_warp(&own, [](void* const* lanes) {
    const auto of = [&](int lane) { return static_cast<const Own*>(lanes[lane]); };
    for (int lane = 0; lane < 32; ++lane) {
      for (int matrix = 0; matrix < Matrices; ++matrix) {
        unsigned short& low = of(8 * matrix + lane % 4 * 2)->line[lane / 4];
        unsigned short& high = of(8 * matrix + lane % 4 * 2 + 1)->line[lane / 4];
        unsigned& word = of(lane)->words[matrix];
        if constexpr (Stores) {
          low = word;
          high = word >> 16;
        } else {
          word = low | static_cast<unsigned>(high) << 16;
        }
      }
    }
  });
}

inline void stmatrixX2Transposed(unsigned line, unsigned first, unsigned second) {
  unsigned words[2] = {first, second};
  moveTransposed<true>(line, words);
}

inline void ldmatrixX2Transposed(unsigned line, unsigned& first, unsigned& second) {
  unsigned words[2];
  moveTransposed<false>(line, words);
  first = words[0];
  second = words[1];
}

template <typename T>
T loadShared(unsigned address) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16);
  T value;
  __builtin_memcpy(&value, gemmtune_simulate_shared_at(address, sizeof(T)), sizeof(T));
  return value;
}

template <typename Word>
void keepInRegister(Word /*word*/) {
  static_assert(sizeof(Word) == 4);
}

inline void keepBranch() {}

template <int Bytes>
void cpAsyncOrZero(void* shared, const void* global, bool wanted) {
  alignas(Bytes) static const char kZeros[Bytes] = {};
  gemmtune_simulate_copy(shared, wanted ? global : kZeros, Bytes);
}

// ---- tma.cuh ----

struct TensorMap;
struct TmaCoord;

inline bool electOne() { return __ffs(__ballot_sync(~0U, true)) - 1 == gemmtune_simulate_lane(); }

struct Mbarrier {
  static constexpr int kBytes = 8;

  void init(int arrivals) const { gemmtune_simulate_mbarrier_init(address, arrivals); }
  void arriveExpectTx(int bytes) const { gemmtune_simulate_mbarrier_arrive(address, bytes); }
  void arrive() const { gemmtune_simulate_mbarrier_arrive(address, 0); }
  void arriveAfterCopies() const { gemmtune_simulate_mbarrier_arrive_after_copies(address); }
  void arriveRemote(int rank) const { gemmtune_simulate_mbarrier_arrive_remote(address, rank); }
  void wait(unsigned parity) const { gemmtune_simulate_mbarrier_wait(address, parity); }

  unsigned address;
};

inline void fenceBarrierInit() {}
inline void fenceProxyAsync() {}
inline void prefetchTensorMap(const TensorMap& /*map*/) {}

// Coordinates are a struct of one int for each dimension.
template <typename Coordinates>
SimulatedBox simulatedBox(const TensorMap& map, const Coordinates& at) {
  return {&map, reinterpret_cast<const int*>(&at), sizeof at / sizeof(int)};
}

template <typename Coordinates = TmaCoord>
void tmaLoad(unsigned shared, const TensorMap& map, Coordinates at, Mbarrier done) {
  gemmtune_simulate_tma_load(simulatedBox(map, at), shared, done.address);
}

template <typename Coordinates = TmaCoord>
void tmaPrefetch(const TensorMap& map, Coordinates at) {
  gemmtune_simulate_tma_prefetch(simulatedBox(map, at));
}

template <typename Coordinates = TmaCoord>
void tmaLoadMulticast(unsigned shared, const TensorMap& map, Coordinates at, Mbarrier done,
                      unsigned short mask) {
  gemmtune_simulate_tma_multicast(simulatedBox(map, at), shared, done.address, mask);
}

template <typename Coordinates = TmaCoord>
void tmaStore(const TensorMap& map, Coordinates at, unsigned shared) {
  gemmtune_simulate_tma_store(simulatedBox(map, at), shared);
}

inline void tmaStoreCommit() { gemmtune_simulate_tma_commit(); }

template <int Pending>
void tmaStoreWaitRead() {
  gemmtune_simulate_tma_await(Pending);
}

// ---- wgmma.cuh ----

template <typename Accum, int Count>
void simulateWgmma(const char* name, const char* modes, Accum (&accum)[Count], unsigned long long a,
                   unsigned long long b, int accumulates) {
  gemmtune_simulate_wgmma({name, modes, accum, Count, nullptr, a, b, accumulates != 0});
}

template <typename Accum, int Count>
void simulateWgmma(const char* name, const char* modes, Accum (&accum)[Count],
                   const unsigned (&a)[4], unsigned long long b, int accumulates = 1) {
  gemmtune_simulate_wgmma({name, modes, accum, Count, a, 0, b, accumulates != 0});
}

// These are macros, since a kernel's source defines the instruction's text after the prelude.
#define wgmma(...) simulateWgmma(GEMMTUNE_WGMMA, GEMMTUNE_WGMMA_MODES, __VA_ARGS__)
#define wgmmaFromRegisters(...) wgmma(__VA_ARGS__)

inline void wgmmaFence() { gemmtune_simulate_wgmma_fence(); }
inline void wgmmaCommit() { gemmtune_simulate_wgmma_commit(); }

template <int Pending>
void wgmmaWait() {
  gemmtune_simulate_wgmma_await(Pending);
}

template <typename Accum, int Count>
void fenceAccum(Accum (& /*accum*/)[Count]) {}

inline void fenceOperand(unsigned (& /*operand*/)[4]) {}

template <int Registers>
void releaseRegisters() {
  static_assert(Registers >= 24 && Registers <= 256 && Registers % 8 == 0);
  gemmtune_simulate_warp(nullptr, [](void* const* /*lanes*/) {});
}

template <int Registers>
void acquireRegisters() {
  releaseRegisters<Registers>();
}

}  // namespace gemmtune
