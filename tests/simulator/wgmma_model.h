// wgmma, from the descriptors' canonical layouts and the fragment layouts in the PTX ISA. Each warp
// of a warp group computes its own 16 rows, when it waits for them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "simulator/calls.h"

namespace gemmtune::test::simulation {

struct Block;

// While one exists, sums of 8-bit floats keep all their bits. That is for the tuner's checks on a
// CPU, which allow no more error than a CPU makes.
struct ExactFloat8Sums {
  ExactFloat8Sums();
  ~ExactFloat8Sums();
  ExactFloat8Sums(const ExactFloat8Sums&) = delete;
  ExactFloat8Sums& operator=(const ExactFloat8Sums&) = delete;
};

// A warp's unfinished wgmmas.
class Wgmmas {
 public:
  static constexpr int kLanes = 32;
  enum class Type { F16, BF16, TF32, S8, U8, E4M3, E5M2 };

  // Rows of 32 bytes of K.
  struct Operand {
    Type type = Type::F16;
    int firstRow = 0, rows = 0;
    bool isMnMajor = false;
    uint64_t descriptor = 0;
    std::array<const unsigned*, kLanes> registers{};  // or nulls
    std::vector<unsigned char> atStart;               // It must stay so.
  };

  void fence() { ++fences_; }
  // Each lane gives a SimulatedWgmma.
  void start(void* const* lanes);
  void commit() { ++committed_; }
  bool hasDue(int pendingGroups) const;
  void finishDue(int pendingGroups);

  bool isIdle() const { return products_.empty(); }
  int64_t started() const { return started_; }

 private:
  // The values of accumulators in flight are here, and their registers hold a signalling NaN.
  struct Accumulators {
    std::array<void*, kLanes> registers;
    int columns;
    std::vector<uint32_t> values;  // row by row
    int inFlight = 0;
    int fencesWhenFinished = 0;
  };

  struct Product {
    Operand a, b;
    size_t accumulators = 0;
    bool accumulates = false;
    int group = 0;
  };

  size_t takeAccumulators(void* const* lanes, int columns);

  std::vector<Accumulators> accumulators_;
  std::vector<Product> products_;
  int fences_ = 0, committed_ = 0;
  int64_t started_ = 0;
};

// Once a block has ended, faults unless the warps of each warp group started as many wgmmas.
void requireWholeWarpGroups(const Block& block);

}  // namespace gemmtune::test::simulation
