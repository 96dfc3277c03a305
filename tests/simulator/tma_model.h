// Tensor maps, and the copies that TMA makes by them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "gemm/grid.h"

namespace gemmtune::test::simulation {

struct Block;

constexpr int kHighestRank = 5;
constexpr unsigned kBoxAlignment = 128;  // in shared memory

// With the 128-byte swizzle, bits 7 to 9 of a shared address are XORed into bits 4 to 6.
constexpr unsigned swizzled128(unsigned address) { return address ^ (address >> 7 & 7) << 4; }

// What a kernel gets in place of a CUtensorMap.
struct alignas(64) EncodedMap {
  EncodedMap() = default;
  // Throws Error if cuTensorMapEncodeTiled would refuse it.
  explicit EncodedMap(const TensorMap& map);

  char* address = nullptr;
  std::array<int64_t, kHighestRank> extents{}, strideBytes{};
  std::array<int, kHighestRank> box{};
  int rank = 0;
  bool swizzled = false;
};
static_assert(sizeof(EncodedMap) == 128);

// A box of a tensor, and its place in shared memory.
struct Box {
  int bytes() const;
  void load(const Block& block) const;

  const EncodedMap* map;
  std::array<int, kHighestRank> origin;
  unsigned shared;
};

// A lane's TMA stores that have yet to read shared memory.
class TmaStores {
 public:
  void start(const Box& box);
  void commit() { ++committed_; }
  void await(int pendingGroups);
  bool isIdle() const { return stores_.empty(); }

 private:
  struct Store {
    Box box;
    int group;
    std::vector<char> atStart;  // of shared memory, which must stay so
  };

  std::vector<Store> stores_;
  int committed_ = 0;
};

}  // namespace gemmtune::test::simulation
