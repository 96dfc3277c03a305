// A Recipe says, as plain data, how to run a solution. It needs nothing of the family that made it.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "gemm/kernel_arguments.h"

namespace gemmtune {

inline constexpr int kRecipeAbiVersion = 1;
inline constexpr const char* kKernelEntry = "gemmtune_kernel";
// In a kernel with this line, the compiler fuses no multiplication with an addition by itself.
inline constexpr const char* kNoContraction = "#define GEMMTUNE_NO_CONTRACTION\n";

struct Preconditions {
  int64_t multipleOfM = 1;
  int64_t multipleOfN = 1;
  int64_t multipleOfK = 1;
  bool unitElementStrides = false;  // of A and B
  // Offsets within a tile may be 32-bit, which bounds the leading dimensions. 0 means no bound.
  int64_t maxLdA = 0;
  int64_t maxLdB = 0;
  int64_t maxExtent = 0;   // of M, N, K and the batch, likewise
  std::string extension;   // one of Target::extensions, if the kernel uses one
  int64_t maxSpanOfA = 0;  // M times A's leading dimension, where offsets reach beyond a tile

  auto operator<=>(const Preconditions&) const = default;
};

// Columns of partial sums are padded to this, so that they take wide accesses whatever M is.
inline constexpr int kPartialColumnBytes = 16;

// Vector accesses and TMA need addresses and strides that are multiples of this.
inline constexpr int kAlignedBytes = 16;

// On NVIDIA GPUs, each block costs this much more shared memory than it asks for.
inline constexpr int kReservedSharedBytes = 1024;

inline constexpr int kRegistersPerUnit = 65536;

// These are the limits of a TMA tensor map. Coordinates are 32-bit, and a tile may reach past the
// edge.
inline constexpr int kLongestBox = 256;
inline constexpr int64_t kLongestMappedExtent = INT32_MAX / 2;

enum class Repacking { Never, IfMisaligned, Always };

// A matrix as the multiplying kernel finds it, which may be as a copy in workspace.
struct MatrixAccess {
  Repacking repacking = Repacking::Never;
  int elementBytes = 0;
  bool isKMajor = false;
  std::array<int, 2> box{};  // of its tensor map, if it has one
  bool swizzled = false;     // It has the 128-byte swizzle in shared memory.

  auto operator<=>(const MatrixAccess&) const = default;
};

// A schedule's `forEachField` calls `row` with a field, its key in a stored recipe's "launch" and
// when it is stored. If the kernel reads it unchanged, the path to its member of KernelArguments
// follows. A new field is stored IfChanged, which leaves the text of existing recipes as it is.
// Fields without a row have other places in format 1, which gemm/encoding.cpp gives them.
enum class Stored { Always, IfChanged };

// What only one family needs is in a schedule of its own. They are a closed set of plain data, so
// that a library file runs without its families' code.

// The general, tiled, mma and mfma families have nothing of their own.
struct PlainSchedule {
  static void forEachField(auto /*row*/) {}
  auto operator<=>(const PlainSchedule&) const = default;
};

// The direct family's fragments come straight from global memory.
struct DirectSchedule {
  static void forEachField(auto /*row*/) {}
  auto operator<=>(const DirectSchedule&) const = default;
};

// What the Hopper family adds to the MatrixAccess of A or B.
struct HopperOperand {
  int interleave = 1;       // So many elements have their TF32 parts interleaved.
  bool byPointers = false;  // Each batch has its own pointer, and there is no batch stride.
  int shrinkStep = 0;       // If not 0, its box shrinks to the matrix's lines, rounded up to this.
  bool isPacked = false;    // It is a 4-bit weight, mapped as words with a line for each 8 rows.

  auto operator<=>(const HopperOperand&) const = default;
};

// A producer warp loads, and consumer warp groups multiply. select/hopper_launch.h plans the
// launch.
struct HopperSchedule {
  std::array<int, 2> cluster{1, 1};  // blocks along M and N that take adjacent tiles together
  int countersPerTile = 1;           // of arrivals: one for each consumer of a cluster
  int stages = 0;                    // between the producer and the consumers
  bool pingPong = false;             // Two teams of consumers take tiles in turn.
  HopperOperand a, b;
  MatrixAccess d;  // It has a box if TMA may store it.

  static void forEachField(auto row) {
    using enum Stored;
    row(&HopperSchedule::stages, "stages", IfChanged);
    row(&HopperSchedule::pingPong, "pingPong", IfChanged);
  }
  auto operator<=>(const HopperSchedule&) const = default;
};

// How a grid of blocks divides the tiles of D. The general kernel has one on a CPU too.
struct GpuSchedule {
  // These set split-K and Stream-K.
  int splits = 1;
  int splitsToFill = 0;  // If not 0, only as many splits are used as fill the device this often.
  SplitKReduction reduction = SplitKReduction::None;
  bool adaptive = false;  // SecondKernel replaces LastArrival where it would be faster.
  int streamK = 0;        // Tensile's modes 1 to 3

  // These size the grid and its blocks.
  int blocksPerSm = 0;     // of a persistent kernel, or 0 for a block per tile
  int minBlocksPerSm = 1;  // as in __launch_bounds__
  int localSplit = 1;      // parts of a block that each take a share of K for the whole tile

  // Programmatic dependent launch (PDL), which lets a kernel start while the one before it ends.
  bool usePdl = false;
  bool firstPassWaits = false;  // PDL is used only between the passes of one call.
  int sharedBytesToSpread = 0;  // an SM's shared memory, if each block is to reserve its share
  int earlyPrefetchBytes = 0;   // of each operand, which a block brings into L2 before its wait

  // These set the raster order of the tiles, and where each starts in K.
  int rasterGroupSize = 1;  // in tiles along N, or along M if it is negative
  int staggerCount = 0;
  int staggerStride = 1;  // in K tiles
  int staggerMapping = 0;

  MatrixAccess a, b;

  // These are the groups for which the grid has slots, as in kernels/common/group_scheduler.cuh,
  // and what a group's first tile starts at a multiple of.
  Grouping slots = Grouping::None;
  int slotAlignment = 1;

  std::variant<PlainSchedule, DirectSchedule, HopperSchedule> family;

  static void forEachField(auto row) {
    using enum Stored;
    row(&GpuSchedule::splits, "splits", Always);
    row(&GpuSchedule::splitsToFill, "splitsToFill", Always);
    row(&GpuSchedule::reduction, "meeting", Always);
    row(&GpuSchedule::adaptive, "adaptive", Always);
    row(&GpuSchedule::streamK, "streamK", Always);
    row(&GpuSchedule::blocksPerSm, "groupsPerUnit", Always);
    row(&GpuSchedule::minBlocksPerSm, "leastResident", Always);
    row(&GpuSchedule::usePdl, "overlaps", Always);
    row(&GpuSchedule::firstPassWaits, "firstPassWaits", IfChanged);
    row(&GpuSchedule::sharedBytesToSpread, "sharedBytesToSpread", Always);
    row(&GpuSchedule::earlyPrefetchBytes, "earlyPrefetchBytes", Always);
    row(&GpuSchedule::rasterGroupSize, "tileBand", Always);
    row(&GpuSchedule::staggerCount, "staggerCount", Always);
    row(&GpuSchedule::staggerStride, "staggerSlices", Always, &KernelArguments::order,
        &TileOrder::staggerStride);
    row(&GpuSchedule::staggerMapping, "staggerMapping", Always, &KernelArguments::order,
        &TileOrder::staggerMapping);
    row(&GpuSchedule::slots, "slots", IfChanged);
    row(&GpuSchedule::slotAlignment, "slotAlignment", IfChanged);
  }
  bool isDirect() const { return std::holds_alternative<DirectSchedule>(family); }
  // Returns null unless the schedule is of the Hopper family.
  const HopperSchedule* hopper() const { return std::get_if<HopperSchedule>(&family); }
  // Returns the blocks along M and N that take adjacent tiles together.
  std::array<int, 2> cluster() const { return hopper() ? hopper()->cluster : std::array{1, 1}; }
  int clusterSize() const { return cluster()[0] * cluster()[1]; }
  auto operator<=>(const GpuSchedule&) const = default;
};

// How the CPU's threads divide a product into tasks, and what a task keeps in its workspace.
struct CpuSchedule {
  std::array<int64_t, 3> cacheBlock{};  // MC, NC, KC
  int threadSplit = 0;
  int threadSplitK = 1;
  int threadLimit = 0;   // 0: all
  bool packedA = false;  // Each thread has a packed cache block of A.
  bool packedB = false;
  bool sums = false;                 // A task keeps its partial sums there, and not in D.
  std::array<int, 2> packedBytes{};  // per element of A and of B
  bool sharedA = false;              // A repacking pass packs all of it, once for all threads.
  bool sharedB = false;
  bool walksGroups = false;   // A task takes its rows of every group, and all of their columns.
  bool finishesLast = false;  // All of a task's sums wait, even if K is one block.

  static void forEachField(auto row) {
    using enum Stored;
    row(&CpuSchedule::cacheBlock, "cacheBlock", Always);
    row(&CpuSchedule::threadSplit, "threadSplit", Always);
    row(&CpuSchedule::threadLimit, "threadLimit", IfChanged);
    row(&CpuSchedule::sharedA, "sharedA", IfChanged);
    row(&CpuSchedule::sharedB, "sharedB", IfChanged);
    row(&CpuSchedule::walksGroups, "walksGroups", IfChanged);
    row(&CpuSchedule::finishesLast, "finishesLast", IfChanged);
  }
  int threadsOf(int units) const { return threadLimit > 0 ? std::min(threadLimit, units) : units; }
  auto operator<=>(const CpuSchedule&) const = default;
};

// How A or B is rounded stochastically, into a copy in the workspace that the product then reads.
struct RoundedCopy {
  bool exists = false;
  bool isKMajor = false;
  bool takesScale = false;  // The scalar scale is in the copy, so the product gets a scale of 1.

  auto operator<=>(const RoundedCopy&) const = default;
};

// A pass that has nothing to do for a call is not launched.
enum class PassKind {
  Zero,      // counters, amax, and whatever is added to atomically
  Repack,    // A and B into workspace
  Multiply,  // the product
  Reduce,    // D from the partial sums
  Round,     // A and B to 8-bit floats in workspace, stochastically
  SumBias,   // the bias's gradient
};

enum class GridRule {
  Tiles,       // a block per tile, batch and split, or as the GpuSchedule says
  TileLoop,    // a bounded number of blocks, which loop over the tiles
  ThreadLoop,  // a bounded number of blocks, whose threads each loop over small tiles
  CpuTasks,    // a block per task of the CpuSchedule
};

struct Pass {
  PassKind kind = PassKind::Multiply;
  std::string kernel;  // the generated source: named constants and an instantiation
  GridRule grid = GridRule::Tiles;
  std::array<int, 3> tile{1, 1, 1};  // M, N, K
  int threads = 1;                   // per block
  int sharedBytes = 0;

  auto operator<=>(const Pass&) const = default;
};

// How a batch-invariant type's products are added up. On one target, recipes of one type with the
// same summation give the same bits. Other types' recipes have Any.
enum class Summation { Any, Exact, MultiplyAdds, Wgmma, MmaSync, Mfma };

struct Recipe {
  Preconditions preconditions;
  std::variant<GpuSchedule, CpuSchedule> schedule;
  int accumulatorBytes = 0;  // if the workspace holds any
  std::vector<Pass> passes;
  Summation summation = Summation::Any;
  RoundedCopy roundedA, roundedB;
  int unroundedBytes = 0;  // per element, if the workspace holds D as it is before its conversion

  bool hasCpuTasks() const { return std::holds_alternative<CpuSchedule>(schedule); }
  const CpuSchedule& cpu() const { return std::get<CpuSchedule>(schedule); }
  const GpuSchedule& gpu() const { return std::get<GpuSchedule>(schedule); }
  CpuSchedule& cpu() { return std::get<CpuSchedule>(schedule); }
  GpuSchedule& gpu() { return std::get<GpuSchedule>(schedule); }

  // Returns the most parts that K is split into.
  int splits() const { return hasCpuTasks() ? cpu().threadSplitK : gpu().splits; }
  SplitKReduction reduction() const {
    if (!hasCpuTasks()) return gpu().reduction;
    return splits() > 1 ? SplitKReduction::LastArrival : SplitKReduction::None;
  }
  const Pass& multiply() const {
    return *std::ranges::find(passes, PassKind::Multiply, &Pass::kind);
  }
  auto operator<=>(const Recipe&) const = default;
};

}  // namespace gemmtune
