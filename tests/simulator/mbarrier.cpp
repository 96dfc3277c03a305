#include "simulator/mbarrier.h"

#include <cstring>

#include "simulator/cluster.h"

namespace gemmtune::test::simulation {
namespace {

constexpr int kMbarrierBytes = 8;
constexpr int kLargestCount = (1 << 20) - 1;  // of arrivals, and of bytes
// In shared memory an mbarrier is this plus its number, so that it shows if it is overwritten.
constexpr uint64_t kMbarrierMark = 0xBA221E25'00000000;

char* bytesOfMbarrier(const Block& block, unsigned address) {
  return block.at(address, kMbarrierBytes, kMbarrierBytes, "an mbarrier");
}

}  // namespace

Mbarrier& Mbarrier::at(Block& block, unsigned address) {
  uint64_t mark = 0;
  std::memcpy(&mark, bytesOfMbarrier(block, address), sizeof mark);
  if (mark - kMbarrierMark >= block.mbarriers.size()) {
    fault("the mbarrier at offset {} is not initialised, or was overwritten",
          address - kFirstSharedAddress);
  }
  return block.mbarriers[mark - kMbarrierMark];
}

void Mbarrier::arrive(int expectedBytes) {
  if (pending_ == 0) fault("one arrival too many at {}", describe());
  if (expectedBytes < 0 || bytes_ + expectedBytes > kLargestCount) {
    fault("an mbarrier cannot expect {} more bytes", expectedBytes);
  }
  bytes_ += expectedBytes;
  --pending_;
  update();
}

void Mbarrier::arriveLater(Lane* copier) {
  if (copier != nullptr) {
    copier->copiesOfMbarriers = copier->landedCopies + std::ssize(copier->copies);
  }
  lateArrivals_.push_back({copier, copier != nullptr ? copier->copiesOfMbarriers : 0});
  update();
}

void Mbarrier::addLoad(const Box& box) {
  std::memset(block_.at(box.shared, box.bytes(), kBoxAlignment, "a TMA load"), kNanByte,
              box.bytes());
  loads_.push_back(box);
  update();
}

void Mbarrier::wait(unsigned parity) {
  if (parity > 1) fault("a wait for the parity {}", parity);
  runningLane->mbarrier = this;
  while (parity_ == parity) {
    waiters_.addRunningLane();
    if (canLand()) runningLane->warp->readyWhenIdle |= runningLane->bit();
    waitAt("an mbarrier");
    if (parity_ == parity && canLand()) {
      land();
      // The lane has woken itself with the others, and goes on in its turn.
      if (parity_ != parity) waitAt("an mbarrier");
    }
  }
  runningLane->mbarrier = nullptr;
}

void Mbarrier::requireIdle() const {
  if (loads_.empty() && lateArrivals_.empty()) return;
  fault("a block ended with {} on its way to {}", loads_.empty() ? "an arrival" : "a TMA load",
        describe());
}

std::string Mbarrier::describe() const {
  return fmt::format("the mbarrier at offset {}, which lacks {} arrivals and {} bytes",
                     address_ - kFirstSharedAddress, pending_, bytes_);
}

bool Mbarrier::canLand() const {
  return pending_ > 0 ? std::ssize(lateArrivals_) >= pending_ : !loads_.empty();
}

void Mbarrier::land() {
  for (; pending_ > 0; --pending_, lateArrivals_.pop_front()) {
    const auto [copier, copies] = lateArrivals_.front();
    if (copier != nullptr) copier->landCopies(copies);
  }
  for (const Box& box : loads_) {
    box.load(block_);
    bytes_ -= box.bytes();
  }
  loads_.clear();
  update();
}

void Mbarrier::update() {
  if (pending_ == 0 && (bytes_ < 0 || (bytes_ == 0 && !loads_.empty()))) {
    fault("more bytes come than the mbarrier at offset {} expects", address_ - kFirstSharedAddress);
  }
  if (pending_ == 0 && bytes_ == 0) {
    parity_ ^= 1;
    pending_ = arrivals_;
    waiters_.wake();
  } else if (canLand()) {
    waiters_.wakeWhenIdle();
  }
}

}  // namespace gemmtune::test::simulation

namespace simulation = gemmtune::test::simulation;
using simulation::runningLane;

void gemmtune_simulate_mbarrier_init(unsigned address, int arrivals) {
  if (arrivals < 1 || arrivals > simulation::kLargestCount) {
    simulation::fault("an mbarrier cannot expect {} arrivals", arrivals);
  }
  simulation::Block& block = *runningLane->block;
  const uint64_t mark = simulation::kMbarrierMark + block.mbarriers.size();
  std::memcpy(simulation::bytesOfMbarrier(block, address), &mark, sizeof mark);
  block.mbarriers.emplace_back(block, address, arrivals);
}

void gemmtune_simulate_mbarrier_arrive(unsigned address, int expectedBytes) {
  simulation::Mbarrier::at(*runningLane->block, address).arrive(expectedBytes);
}

void gemmtune_simulate_mbarrier_arrive_remote(unsigned address, int rank) {
  simulation::Block& block = simulation::runningCluster->blockOfRank(rank, "an arrival at");
  simulation::Mbarrier& mbarrier = simulation::Mbarrier::at(block, address);
  &block == runningLane->block ? mbarrier.arrive(0) : mbarrier.arriveLater(nullptr);
}

void gemmtune_simulate_mbarrier_arrive_after_copies(unsigned address) {
  simulation::Mbarrier::at(*runningLane->block, address).arriveLater(runningLane);
}

void gemmtune_simulate_mbarrier_wait(unsigned address, unsigned parity) {
  simulation::Mbarrier::at(*runningLane->block, address).wait(parity);
}
