#include "simulator/tma_model.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "simulator/cluster.h"

namespace gemmtune::test::simulation {
namespace {

constexpr int kTmaChunkBytes = 16;
constexpr int kSwizzleSpan = 128;

void requireOfMap(bool holds, const char* rule) {
  if (!holds) throw Error("a tensor map's {}", rule);
}

// Visits each 16 bytes of the box that start in the tensor, with their offset in the box's shared
// memory, their global address, and how many of them are in the tensor.
template <typename Visit>
void forEachChunk(const Box& box, const Visit& visit) {
  const EncodedMap& map = *box.map;
  const int64_t elementBytes = map.strideBytes[0];
  const int lineBytes = static_cast<int>(map.box[0] * elementBytes);
  for (int line = 0, lines = box.bytes() / lineBytes; line < lines; ++line) {
    int64_t lineOffset = 0;
    bool inside = true;
    for (int axis = 1, rest = line; axis < map.rank && inside; rest /= map.box[axis++]) {
      const int64_t index = int64_t{box.origin[axis]} + rest % map.box[axis];
      inside = index >= 0 && index < map.extents[axis];
      if (inside) lineOffset += index * map.strideBytes[axis];
    }
    for (int byte = 0; inside && byte < lineBytes; byte += kTmaChunkBytes) {
      const int64_t inLine = box.origin[0] * elementBytes + byte;
      const int64_t left = map.extents[0] * elementBytes - inLine;
      if (inLine < 0 || left <= 0) continue;
      const unsigned address = box.shared + line * lineBytes + byte;
      visit((map.swizzled ? swizzled128(address) : address) - box.shared,
            map.address + lineOffset + inLine, std::min<int64_t>(left, kTmaChunkBytes));
    }
  }
}

Box checkedBox(SimulatedBox given, unsigned shared) {
  const auto* map = static_cast<const EncodedMap*>(given.map);
  if (map->address == nullptr) fault("TMA uses a tensor map that the launch did not give");
  if (given.rank != map->rank) {
    fault("{} coordinates for a tensor map of rank {}", given.rank, map->rank);
  }
  Box box{map, {}, shared};
  std::copy_n(given.coordinates, given.rank, box.origin.begin());
  if (box.origin[0] * map->strideBytes[0] % kTmaChunkBytes != 0) {
    fault("a box starts at element {} of a line, which is not on 16 bytes", box.origin[0]);
  }
  return box;
}

// Only a prefetch may overlap the previous kernel.
Box boxToCopy(SimulatedBox given, unsigned shared) {
  if (!runningLane->block->followsPreviousKernel) fault("a TMA copy before pdlWait()");
  return checkedBox(given, shared);
}

const char* sourceOfStore(const Box& box) {
  return runningLane->block->at(box.shared, box.bytes(), kBoxAlignment, "a TMA store");
}

}  // namespace

EncodedMap::EncodedMap(const TensorMap& map)
    : address(static_cast<char*>(const_cast<void*>(map.address))),
      rank(static_cast<int>(map.extents.size())),
      swizzled(map.swizzled) {
  if (address == nullptr) return;
  requireOfMap(rank >= 1 && rank <= kHighestRank, "rank is not from 1 to 5");
  std::ranges::copy(map.extents, extents.begin());
  strideBytes[0] = map.elementBytes;
  std::ranges::copy(map.strideBytes, strideBytes.begin() + 1);
  box.fill(1);
  std::ranges::copy(map.box, box.begin());

  requireOfMap(map.elementBytes > 0 && 8 % map.elementBytes == 0,
               "elements are not of 1, 2, 4 or 8 bytes");
  requireOfMap(reinterpret_cast<uintptr_t>(address) % kTmaChunkBytes == 0,
               "address is not a multiple of 16");
  for (int axis = 0; axis < rank; ++axis) {
    requireOfMap(extents[axis] >= 1 && extents[axis] <= int64_t{1} << 32,
                 "extent is not from 1 to 2^32");
    requireOfMap(box[axis] >= 1 && box[axis] <= 256, "box has a side that is not from 1 to 256");
    const int64_t stride = strideBytes[axis];
    requireOfMap(axis == 0 || (stride >= 0 && stride < int64_t{1} << 40 && stride % 16 == 0),
                 "stride is not a multiple of 16 below 2^40");
  }
  const int lineBytes = box[0] * map.elementBytes;
  requireOfMap(lineBytes % kTmaChunkBytes == 0,
               "box has lines that are not a multiple of 16 bytes");
  // The driver also takes shorter lines, whose layout the simulator does not know.
  requireOfMap(!swizzled || lineBytes == kSwizzleSpan, "swizzled box lacks lines of 128 bytes");
}

int Box::bytes() const {
  int64_t bytes = map->strideBytes[0];
  for (const int side : map->box) bytes *= side;
  return static_cast<int>(std::min<int64_t>(bytes, kMostSharedBytes + 1));
}

void Box::load(const Block& block) const {
  char* const to = block.at(shared, bytes(), kBoxAlignment, "a TMA load");
  std::memset(to, 0, bytes());
  forEachChunk(*this, [&](unsigned offset, const char* global, int64_t count) {
    std::memcpy(to + offset, global, count);
  });
}

void TmaStores::start(const Box& box) {
  if (std::ranges::min(box.origin) < 0) fault("a TMA store starts at a negative coordinate");
  const char* const from = sourceOfStore(box);
  stores_.push_back({box, committed_, {from, from + box.bytes()}});
}

void TmaStores::await(int pendingGroups) {
  const auto isDue = [&](const Store& store) { return store.group < committed_ - pendingGroups; };
  if (stores_.empty() || !isDue(stores_.front())) return;
  waitUntilIdle();
  for (const Store& store : stores_) {
    if (!isDue(store)) break;
    const char* const from = sourceOfStore(store.box);
    forEachChunk(store.box, [&](unsigned offset, char* global, int64_t count) {
      if (std::memcmp(from + offset, &store.atStart[offset], count) != 0) {
        fault("shared memory changed while a TMA store read it, at offset {}",
              store.box.shared + offset - kFirstSharedAddress);
      }
      std::memcpy(global, from + offset, count);
    });
  }
  std::erase_if(stores_, isDue);
}

}  // namespace gemmtune::test::simulation

namespace simulation = gemmtune::test::simulation;
using simulation::runningLane;

void gemmtune_simulate_tma_prefetch(SimulatedBox box) { simulation::checkedBox(box, 0); }

void gemmtune_simulate_tma_load(SimulatedBox box, unsigned shared, unsigned mbarrier) {
  simulation::Mbarrier::at(*runningLane->block, mbarrier)
      .addLoad(simulation::boxToCopy(box, shared));
}

void gemmtune_simulate_tma_multicast(SimulatedBox box, unsigned shared, unsigned mbarrier,
                                     unsigned ranks) {
  for (int rank = 0; ranks >> rank != 0; ++rank) {
    if ((ranks >> rank & 1) == 0) continue;
    simulation::Block& block = simulation::runningCluster->blockOfRank(rank, "a multicast to");
    simulation::Mbarrier::at(block, mbarrier).addLoad(simulation::boxToCopy(box, shared));
  }
}

void gemmtune_simulate_tma_store(SimulatedBox box, unsigned shared) {
  runningLane->stores.start(simulation::boxToCopy(box, shared));
}

void gemmtune_simulate_tma_commit() { runningLane->stores.commit(); }

void gemmtune_simulate_tma_await(int pendingGroups) { runningLane->stores.await(pendingGroups); }
