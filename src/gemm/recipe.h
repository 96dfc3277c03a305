// A Recipe says, as plain data, how to run a solution. It needs nothing of the family that made it.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace gemmtune {

inline constexpr int kRecipeAbiVersion = 1;
inline constexpr const char* kKernelEntry = "gemmtune_kernel";

struct Preconditions {
  int64_t multipleOfM = 1;
  int64_t multipleOfN = 1;
  int64_t multipleOfK = 1;
  bool unitElementStrides = false;  // of A and B
  // Offsets within a tile may be 32-bit, which bounds the leading dimensions. 0: no bound.
  int64_t maxLdA = 0;
  int64_t maxLdB = 0;

  auto operator<=>(const Preconditions&) const = default;
};

// Values that the kernels take at launch, and that so need no compiling.
struct LaunchValues {
  int splits = 1;
  int tileBand = 1;
  int staggerCount = 0;
  int staggerSlices = 1;
  int staggerMapping = 0;
  std::array<int64_t, 3> cacheBlock{};
  int threadSplit = 0;

  auto operator<=>(const LaunchValues&) const = default;
};

// Columns of partial sums are padded to this, so that they take wide accesses whatever M is.
inline constexpr int kPartialColumnBytes = 16;

// What the workspace holds.
struct WorkspaceLayout {
  int elementBytes = 0;
  bool partialSums = false;  // a copy of D per split
  bool packedA = false;      // a block per CPU thread
  bool packedB = false;

  auto operator<=>(const WorkspaceLayout&) const = default;
};

enum class PassKind {
  Zero,      // D = beta C, ahead of atomic additions; only when K is split
  Multiply,  // the product
  Reduce,    // D from the partial sums; only when K is split
};

enum class GridRule {
  Tiles,     // a group per tile, batch and split
  TileLoop,  // a bounded number of groups, which loop over the tiles
  LaneLoop,  // a bounded number of groups, whose lanes each loop over small tiles
  CpuTasks,  // a group per part of D that a CPU thread takes
};

struct Pass {
  PassKind kind = PassKind::Multiply;
  std::string kernel;  // the generated source: named constants and an instantiation
  GridRule grid = GridRule::Tiles;
  std::array<int, 3> tile{1, 1, 1};  // M, N, K
  int lanes = 1;                     // threads per group
  int sharedBytes = 0;

  auto operator<=>(const Pass&) const = default;
};

struct Recipe {
  Preconditions preconditions;
  LaunchValues launch;
  WorkspaceLayout workspace;
  std::vector<Pass> passes;

  const Pass& multiply() const { return passes[passes.front().kind == PassKind::Zero ? 1 : 0]; }
  auto operator<=>(const Recipe&) const = default;
};

}  // namespace gemmtune
