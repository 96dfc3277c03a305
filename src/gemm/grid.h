// What a device is told of a launch, beside the kernel's arguments.
#pragma once

#include <array>
#include <cstdint>

namespace gemmtune {

// A batch of matrices that a kernel moves in boxes, by bulk copies.
struct TensorMap {
  const void* address = nullptr;  // null: the kernel does not use it
  int elementBytes = 0;
  std::array<int64_t, 3> extents{};  // along a line, lines, batches
  std::array<int64_t, 2> strideBytes{};
  std::array<int, 2> box{};
  bool swizzled = false;
  bool fetchesAhead = false;  // the cache takes 256 bytes of a line at a time, not 128
};

struct Grid {
  int64_t groups = 0;
  int cluster = 1;                  // groups
  bool overlaps = false;            // it may start while the launch before it ends
  int leastSharedBytes = 0;         // that a group reserves, even if it uses less
  std::array<TensorMap, 3> maps{};  // of A, B and D
};

}  // namespace gemmtune
