#include "simulator/cluster.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>
#include <set>

#include "simulator/address_sanitizer.h"

namespace gemmtune::test::simulation {
namespace {

constexpr int kRedZoneBytes = 4096;

// Each lane's stack takes two of the process's limited mappings, so host threads share blocks.
class SpareBlocks {
 public:
  std::unique_ptr<Block> take() {
    const std::scoped_lock lock(mutex_);
    if (blocks_.empty()) return std::make_unique<Block>();
    std::unique_ptr<Block> block = std::move(blocks_.back());
    blocks_.pop_back();
    return block;
  }

  void give(std::unique_ptr<Block> block) {
    const std::scoped_lock lock(mutex_);
    blocks_.push_back(std::move(block));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Block>> blocks_;
} spareBlocks;

LaneMask firstLanes(int count) { return ~LaneMask{0} >> (kWidestWave - count); }

void prepare(Block& block, const KernelLaunch& launch, int64_t number) {
  block.number = number;
  block.sharedBytes = launch.sharedBytes;
  block.shared =
      reinterpret_cast<char*>(block.memory.data()) + kMostSharedBytes - launch.sharedBytes;
  std::memset(block.shared, kNanByte, launch.sharedBytes);
  setAddressable(block.shared - kRedZoneBytes, kRedZoneBytes, false);
  block.liveLanes = launch.lanes;
  block.followsPreviousKernel = false;
  block.barriers = {};
  block.mbarriers.clear();
  block.warps.clear();
  for (int first = 0; first < launch.lanes; first += launch.wave) {
    const LaneMask present = firstLanes(std::min(launch.wave, launch.lanes - first));
    block.warps.push_back(
        {.block = &block, .firstLane = first, .ready = present, .ended = ~present});
  }
  while (std::ssize(block.lanes) < launch.lanes) block.lanes.emplace_back();
  for (int index = 0; index < launch.lanes; ++index) {
    Lane& lane = block.lanes[index];
    lane.block = &block;
    lane.warp = &block.warps[index / launch.wave];
    lane.number = index;
    lane.inWarp = index % launch.wave;
    lane.started = false;
    lane.mbarrier = nullptr;
    lane.copies.clear();
    lane.committedSets = 0;
    lane.landedCopies = lane.copiesOfMbarriers = 0;
    lane.stores = {};
  }
}

// Runs the warp's lanes in turn, until all of them wait or have ended.
void runWarp(Warp& warp) {
  while (warp.ready != 0) {
    for (LaneMask turn = warp.ready; turn != 0; turn &= turn - 1) {
      Lane& lane = warp.block->lanes[warp.firstLane + std::countr_zero(turn)];
      warp.ready &= ~lane.bit();
      warp.readyWhenIdle &= ~lane.bit();
      runningLane = &lane;
      std::exchange(lane.started, true) ? lane.fiber.resume() : lane.fiber.restart();
      if (!runningCluster->fault.empty()) return;
    }
  }
}

Warp* nextToRun(const std::vector<Warp*>& order) {
  for (Warp* warp : order) {
    if (warp->ready != 0) return warp;
  }
  for (Warp* warp : order) {
    warp->ready = warp->readyWhenIdle;
    if (warp->ready != 0) return warp;
  }
  return nullptr;
}

// Names the first lane of each block that waits at each thing.
std::string describeDeadlock(const Cluster& cluster) {
  std::string text;
  for (const auto& block : cluster.blocks) {
    std::set<std::string> told;
    for (int index = 0; index < cluster.launch.lanes; ++index) {
      const Lane& lane = block->lanes[index];
      if ((lane.warp->ended & lane.bit()) != 0) continue;
      const std::string what = lane.mbarrier != nullptr ? lane.mbarrier->describe() : lane.waitsAt;
      if (!told.insert(what).second) continue;
      text += fmt::format("{} thread {} of block {} waits at {}",
                          text.empty() ? "a deadlock:" : ";", index, block->number, what);
    }
  }
  return text;
}

// Lanes that have ended are not waited for.
void releaseClusterIfAllCame() {
  Cluster& cluster = *runningCluster;
  if (cluster.lanesAtBarrier < cluster.liveLanes) return;
  cluster.lanesAtBarrier = 0;
  cluster.barrier.wake();
}

void arriveAtBarrier(int number, int threads, bool waits) {
  NamedBarrier& barrier = runningLane->block->barriers[number];
  if (barrier.count > 0 && barrier.expected != threads) {
    fault("barrier {} is given counts of both {} and {} threads", number, barrier.expected,
          threads);
  }
  if (barrier.arrived[runningLane->number]) fault("a second arrival at barrier {}", number);
  barrier.expected = threads;
  barrier.arrived[runningLane->number] = true;
  if (waits) barrier.waiters.addRunningLane();
  if (++barrier.count == threads) {
    barrier.count = 0;
    barrier.arrived.reset();
    barrier.waiters.wake();
  }
  if (waits) waitAt(number == 0 ? "the block's barrier" : "a named barrier");
}

bool haveAllCome(LaneMask lanes) {
  const Lane& own = *runningLane;
  if ((own.warp->exchanging & lanes) != lanes) return false;
  for (; lanes != 0; lanes &= lanes - 1) {
    const Lane& other = own.block->lanes[own.warp->firstLane + std::countr_zero(lanes)];
    if (other.exchange != own.exchange || other.partners != own.partners) return false;
  }
  return true;
}

void exchangeAmong(LaneMask partners, bool someMayHaveEnded, void* own,
                   SimulatedExchange exchange) {
  Lane& lane = *runningLane;
  Warp& warp = *lane.warp;
  lane.exchange = exchange;
  lane.partners = partners;
  warp.offers[lane.inWarp] = own;
  warp.exchanging |= lane.bit();
  while ((warp.exchanging & lane.bit()) != 0) {
    const LaneMask needed = someMayHaveEnded ? partners & ~warp.ended : partners;
    if (haveAllCome(needed)) {
      std::array<void*, kWidestWave> offers{};
      for (int index = 0; index < kWidestWave; ++index) {
        if ((needed >> index & 1) != 0) offers[index] = warp.offers[index];
      }
      exchange(offers.data());
      warp.exchanging &= ~needed;
      warp.ready |= needed;
    }
    waitAt("a warp's instruction, to which only some lanes came");
  }
}

}  // namespace

void Waiters::addRunningLane() {
  Warp* const warp = runningLane->warp;
  if (warps_.empty() || warps_.back().first != warp) warps_.emplace_back(warp, 0);
  warps_.back().second |= runningLane->bit();
}

void Waiters::wake() {
  for (const auto& [warp, lanes] : warps_) warp->ready |= lanes;
  warps_.clear();
}

void Waiters::wakeWhenIdle() const {
  for (const auto& [warp, lanes] : warps_) warp->readyWhenIdle |= lanes;
}

void Lane::landCopies(int64_t count) {
  for (; landedCopies < count; ++landedCopies, copies.pop_front()) {
    std::memcpy(copies.front().to, copies.front().from, copies.front().bytes);
  }
}

char* Block::at(unsigned address, int64_t bytes, unsigned alignment, const char* what) const {
  const int64_t offset = int64_t{address} - kFirstSharedAddress;
  if (offset < 0 || offset + bytes > sharedBytes) fault("{} outside shared memory", what);
  if (address % alignment != 0) fault("{} that is not aligned to {} bytes", what, alignment);
  return shared + offset;
}

Block& Cluster::blockOfRank(int rank, const char* what) const {
  if (rank < 0 || rank >= std::ssize(blocks)) {
    simulation::fault("{} rank {}, in a cluster of {}", what, rank, blocks.size());
  }
  if (blocks[rank]->liveLanes == 0) simulation::fault("{} a block that has ended", what);
  return *blocks[rank];
}

void runLane() {
  Lane& lane = *runningLane;
  Block& block = *lane.block;
  const KernelLaunch& launch = runningCluster->launch;
  launch.kernel(launch.arguments, launch.maps, block.number, launch.blocks, lane.number);
  if (!lane.copies.empty() &&
      lane.landedCopies + std::ssize(lane.copies) > lane.copiesOfMbarriers) {
    fault("a lane ended with copies in flight");
  }
  if (!lane.stores.isIdle()) fault("a lane ended while its TMA stores still read shared memory");
  if (!lane.warp->wgmmas.isIdle()) fault("a lane ended with wgmmas in flight");
  if (--block.liveLanes == 0) {
    for (const Mbarrier& mbarrier : block.mbarriers) mbarrier.requireIdle();
    requireWholeWarpGroups(block);
  }
  lane.warp->ended |= lane.bit();
  lane.warp->ready |= lane.warp->exchanging;
  --runningCluster->liveLanes;
  releaseClusterIfAllCame();
  lane.fiber.pause();
}

std::string runCluster(const KernelLaunch& launch, int64_t number) {
  Cluster cluster{.launch = launch, .liveLanes = launch.clusterSize * launch.lanes};
  std::vector<Warp*> order;
  for (int rank = 0; rank < launch.clusterSize; ++rank) {
    Block& block = *cluster.blocks.emplace_back(spareBlocks.take());
    prepare(block, launch, number * launch.clusterSize + rank);
    for (Warp& warp : block.warps) order.push_back(&warp);
  }
  if (number % 2 != 0) std::ranges::reverse(order);
  runningCluster = &cluster;
  while (cluster.fault.empty() && cluster.liveLanes > 0) {
    if (Warp* const warp = nextToRun(order)) {
      runWarp(*warp);
    } else {
      cluster.fault = describeDeadlock(cluster);
    }
  }
  runningCluster = nullptr;
  for (auto& block : cluster.blocks) {
    setAddressable(block->shared - kRedZoneBytes, kRedZoneBytes, true);
    spareBlocks.give(std::move(block));
  }
  return cluster.fault;
}

void waitAt(const char* what) {
  runningLane->waitsAt = what;
  runningLane->fiber.pause();
}

void waitUntilIdle() {
  runningLane->warp->readyWhenIdle |= runningLane->bit();
  runningLane->fiber.pause();
}

void convergeWarp() {
  gemmtune_simulate_warp(nullptr, [](void* const* /*lanes*/) {});
}

void abandonCluster() {
  runningCluster->fault +=
      fmt::format(", in thread {} of block {}", runningLane->number, runningLane->block->number);
  for (;;) runningLane->fiber.pause();
}

}  // namespace gemmtune::test::simulation

namespace simulation = gemmtune::test::simulation;
using simulation::runningCluster;
using simulation::runningLane;

void gemmtune_simulate_barrier() {
  simulation::arriveAtBarrier(0, runningCluster->launch.lanes, true);
}

void gemmtune_simulate_named_barrier(int number, int threads, bool waits) {
  if (number < 0 || number >= std::ssize(runningLane->block->barriers)) {
    simulation::fault("there is no barrier {}", number);
  }
  if (threads <= 0 || threads % runningCluster->launch.wave != 0) {
    simulation::fault("a barrier for {} threads, which are not whole warps", threads);
  }
  simulation::convergeWarp();
  simulation::arriveAtBarrier(number, threads, waits);
}

void gemmtune_simulate_cluster_barrier() {
  runningCluster->barrier.addRunningLane();
  ++runningCluster->lanesAtBarrier;
  simulation::releaseClusterIfAllCame();
  simulation::waitAt("the cluster's barrier");
}

char* gemmtune_simulate_shared() { return runningLane->block->shared; }

unsigned gemmtune_simulate_shared_address(const void* shared) {
  return static_cast<const char*>(shared) - runningLane->block->shared +
         simulation::kFirstSharedAddress;
}

char* gemmtune_simulate_shared_at(unsigned address, int bytes) {
  return runningLane->block->at(address, bytes, bytes, "an access");
}

const char* gemmtune_simulate_remote_shared(unsigned address, int bytes, int rank) {
  return runningCluster->blockOfRank(rank, "a load from").at(address, bytes, 4, "a remote load");
}

int gemmtune_simulate_lane() { return runningLane->inWarp; }

void gemmtune_simulate_pdl_wait() { runningLane->block->followsPreviousKernel = true; }

void gemmtune_simulate_copy(void* shared, const void* global, int bytes) {
  if ((reinterpret_cast<uintptr_t>(shared) | reinterpret_cast<uintptr_t>(global)) % bytes != 0) {
    simulation::fault("a misaligned asynchronous copy");
  }
  if (const auto offset = static_cast<char*>(shared) - runningLane->block->shared;
      offset < 0 || offset + bytes > runningLane->block->sharedBytes) {
    simulation::fault("an asynchronous copy outside shared memory");
  }
  std::memset(shared, simulation::kNanByte, bytes);
  runningLane->copies.push_back({shared, global, bytes, runningLane->committedSets});
}

void gemmtune_simulate_commit() { ++runningLane->committedSets; }

void gemmtune_simulate_await(int pendingSets) {
  simulation::Lane& lane = *runningLane;
  while (!lane.copies.empty() && lane.copies.front().set < lane.committedSets - pendingSets) {
    lane.landCopies(lane.landedCopies + 1);
  }
}

void gemmtune_simulate_warp(void* own, SimulatedExchange exchange) {
  simulation::exchangeAmong(simulation::firstLanes(runningCluster->launch.wave), false, own,
                            exchange);
}

void gemmtune_simulate_lanes(unsigned mask, void* own, SimulatedExchange exchange) {
  if ((mask & runningLane->bit()) == 0) simulation::fault("a lane is not in its own mask");
  simulation::exchangeAmong(mask, true, own, exchange);
}

void gemmtune_simulate_fault(const char* what) { simulation::fault("{}", what); }
