// What a simulated kernel asks of the program that loaded it.
#pragma once

namespace gemmtune {
struct CpuLaunch;
}

extern "C" {

using SimulatedLane = void (*)(const void* arguments, const void* maps, long long block,
                               long long blocks, int thread);
using SimulatedExchange = void (*)(void* const* lanes);

// Runs `lane` once for each lane of each block.
void gemmtune_simulate_launch(const gemmtune::CpuLaunch* launch, int lanes, int wave,
                              SimulatedLane lane);

// The rest are for a lane to call.
void gemmtune_simulate_barrier();
void gemmtune_simulate_named_barrier(int number, int threads, bool waits);
void gemmtune_simulate_cluster_barrier();
void gemmtune_simulate_pdl_wait();
int gemmtune_simulate_lane();  // within its wave

char* gemmtune_simulate_shared();
unsigned gemmtune_simulate_shared_address(const void* shared);
char* gemmtune_simulate_shared_at(unsigned address, int bytes);
const char* gemmtune_simulate_remote_shared(unsigned address, int bytes, int rank);

void gemmtune_simulate_copy(void* shared, const void* global, int bytes);
void gemmtune_simulate_commit();
void gemmtune_simulate_await(int pendingSets);

// Waits for the wave's lanes. `exchange` is then called once, with what each gave as `own`.
void gemmtune_simulate_warp(void* own, SimulatedExchange exchange);
// The same among the lanes of the mask that have not ended. The others give null.
void gemmtune_simulate_lanes(unsigned mask, void* own, SimulatedExchange exchange);
// One of matrixUnitInstructions(), on the lane's registers.
void gemmtune_simulate_matrix(int instruction, const void* a, const void* b, void* sums);
// What gfx950's f8f6f4 instructions take beside those, for A and for B.
struct SimulatedFormats {
  int formats[2];  // 0 for E4M3, 1 for E5M2 and 4 for E2M1
  unsigned char scales[2];
};
void gemmtune_simulate_scaled_matrix(int instruction, const void* a, const void* b, void* sums,
                                     SimulatedFormats formats);
// An element in one of those formats, times an E8M0, as the bits of an fp16 or a bf16.
unsigned gemmtune_simulate_widening(int format, unsigned code, unsigned scale, bool toHalf);

void gemmtune_simulate_mbarrier_init(unsigned address, int arrivals);
void gemmtune_simulate_mbarrier_arrive(unsigned address, int expectedBytes);
void gemmtune_simulate_mbarrier_arrive_remote(unsigned address, int rank);
void gemmtune_simulate_mbarrier_arrive_after_copies(unsigned address);
void gemmtune_simulate_mbarrier_wait(unsigned address, unsigned parity);

// The box of a tensor map that starts at `rank` coordinates.
struct SimulatedBox {
  const void* map;
  const int* coordinates;
  int rank;
};
void gemmtune_simulate_tma_prefetch(SimulatedBox box);
void gemmtune_simulate_tma_load(SimulatedBox box, unsigned shared, unsigned mbarrier);
void gemmtune_simulate_tma_multicast(SimulatedBox box, unsigned shared, unsigned mbarrier,
                                     unsigned ranks);
void gemmtune_simulate_tma_store(SimulatedBox box, unsigned shared);
void gemmtune_simulate_tma_commit();
void gemmtune_simulate_tma_await(int pendingGroups);

// A lane's operands of a wgmma.
struct SimulatedWgmma {
  const char* name;   // such as m64n8k16.f32.f16.f16
  const char* modes;  // the operands that follow scale-d, each after a comma
  void* accumulators;
  int count;
  const unsigned* registersOfA;  // or null, if A has a descriptor
  unsigned long long a, b;
  bool accumulates;
};
void gemmtune_simulate_wgmma(SimulatedWgmma operands);
void gemmtune_simulate_wgmma_fence();
void gemmtune_simulate_wgmma_commit();
void gemmtune_simulate_wgmma_await(int pendingGroups);

// Abandons the cluster.
[[noreturn]] void gemmtune_simulate_fault(const char* what);
}
