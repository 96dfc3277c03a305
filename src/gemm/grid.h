// What a device is told of a launch, beside the kernel's arguments.
#pragma once

#include <array>
#include <cstdint>

namespace gemmtune {

// A batch of matrices that a kernel moves with TMA, in boxes.
struct TensorMap {
  const void* address = nullptr;  // null: the kernel does not use it
  int elementBytes = 0;
  std::array<int64_t, 3> extents{};  // along a line, lines, batches
  std::array<int64_t, 2> strideBytes{};
  std::array<int, 2> box{};
  bool swizzled = false;
  bool promotesTo256Bytes = false;  // A miss in L2 fetches 256 bytes, and not 128.
};

struct Grid {
  int64_t blocks = 0;
  int cluster = 1;                  // blocks
  bool usePdl = false;              // It may start while the previous kernel ends.
  int minSharedBytes = 0;           // that a block reserves, even if it uses less
  std::array<TensorMap, 3> maps{};  // of A, B and D
  int threadLimit = 0;              // of a CPU, if it is not 0
};

}  // namespace gemmtune
