// The blocks that one host thread runs together, and the order in which their lanes run.
#pragma once

#include <fmt/core.h>

#include <array>
#include <bitset>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "simulator/calls.h"
#include "simulator/fiber.h"
#include "simulator/mbarrier.h"
#include "simulator/tma_model.h"
#include "simulator/wgmma_model.h"

namespace gemmtune::test::simulation {

constexpr int kWidestWave = 64;
constexpr int kMostLanes = 1024;
constexpr int kMostSharedBytes = 256 << 10;
constexpr int kNanByte = 0xFF;
// As on sm_90, the system has the addresses below a block's own shared memory.
constexpr unsigned kFirstSharedAddress = 1024;

struct Block;

// One cp.async.
struct Copy {
  void* to;
  const void* from;
  int bytes;
  int set;
};

void runLane();

struct Lane {
  LaneMask bit() const { return LaneMask{1} << inWarp; }
  // Lands copies until `count` of all that the lane has started have landed.
  void landCopies(int64_t count);

  Fiber fiber{runLane};
  Block* block = nullptr;
  Warp* warp = nullptr;
  int number = 0, inWarp = 0;
  bool started = false;

  // What it waits at, for the report of a deadlock.
  const char* waitsAt = nullptr;
  const Mbarrier* mbarrier = nullptr;
  // The warp's instruction that it has come to.
  SimulatedExchange exchange = nullptr;
  LaneMask partners = 0;

  std::deque<Copy> copies;
  int committedSets = 0;
  int64_t landedCopies = 0;
  int64_t copiesOfMbarriers = 0;  // The lane may end before so many have landed.
  TmaStores stores;
};

struct Warp {
  Block* block = nullptr;
  int firstLane = 0;
  LaneMask ready = 0;
  LaneMask readyWhenIdle = 0;  // These wait for asynchronous work, which ends as late as it may.
  LaneMask exchanging = 0;
  LaneMask ended = 0;  // or absent
  std::array<void*, kWidestWave> offers{};
  Wgmmas wgmmas;
};

struct NamedBarrier {
  int expected = 0, count = 0;
  std::bitset<kMostLanes> arrived;
  Waiters waiters;
};

// Its lanes and memory are kept for a later block.
struct Block {
  Block() { memory.open(0, kMostSharedBytes); }

  // Faults unless all the bytes are in shared memory, and aligned. `what` names the access.
  char* at(unsigned address, int64_t bytes, unsigned alignment, const char* what) const;

  ReservedPages memory{kMostSharedBytes};
  std::deque<Lane> lanes;
  std::vector<Warp> warps;
  int64_t number = 0;  // in the grid
  char* shared = nullptr;
  int sharedBytes = 0;
  int liveLanes = 0;
  bool followsPreviousKernel = false;
  std::array<NamedBarrier, 16> barriers;
  std::deque<Mbarrier> mbarriers;
};

// What all the clusters of a launch have in common.
struct KernelLaunch {
  SimulatedLane kernel;
  const void* arguments;
  const void* maps;
  int64_t blocks;
  int clusterSize, lanes, wave, sharedBytes;
};

struct Cluster {
  // Faults if there is no such block, or if it has ended.
  Block& blockOfRank(int rank, const char* what) const;

  const KernelLaunch& launch;
  std::vector<std::unique_ptr<Block>> blocks;
  int liveLanes = 0;
  int lanesAtBarrier = 0;
  Waiters barrier;
  std::string fault;
};

// Gives what the cluster did wrong, or nothing.
std::string runCluster(const KernelLaunch& launch, int64_t number);

// The rest is for a lane to use. These are plain pointers, since a thread_local with a constructor
// costs a call at each use.
inline constinit thread_local Cluster* runningCluster = nullptr;
inline constinit thread_local Lane* runningLane = nullptr;

// Returns once somebody has woken the lane.
void waitAt(const char* what);
// Returns once no other lane can run.
void waitUntilIdle();
// Waits for the whole warp.
void convergeWarp();

[[noreturn]] void abandonCluster();

template <typename... Arguments>
[[noreturn]] void fault(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  runningCluster->fault = fmt::format(format, std::forward<Arguments>(arguments)...);
  abandonCluster();
}

}  // namespace gemmtune::test::simulation
