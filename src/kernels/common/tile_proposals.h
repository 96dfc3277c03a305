// The rules for proposing candidates that the mma, mfma and tiled families share.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "kernels/proposals.h"

namespace gemmtune {

struct MacroTile {
  int rows = 0, columns = 0;

  int area() const { return rows * columns; }
  bool operator==(const MacroTile&) const = default;
};

struct RankedTile {
  MacroTile tile;
  double perUnit = 0;    // the size's tiles over the device's compute units
  bool whole = false;    // it is among the best with K unsplit
  bool split = false;    // it has too few tiles to fill the device, and is among the best if K does
  bool streams = false;  // it is among the best if Stream-K shares out its last round of tiles

  RankedTile unsplit() const { return {.tile = tile, .perUnit = perUnit, .whole = true}; }
};

// This is the side of the blocks that matrix instructions multiply.
inline constexpr int kBlockSide = 16;

struct WavePlan {
  int blocksM, blocksN;  // of each wave
  int wavesM, wavesN, localSplit;
  int waveSize;

  int threads() const { return wavesM * wavesN * localSplit * waveSize; }
  bool operator==(const WavePlan&) const = default;
};

// Up to `mostCuts` of the waves cut the tile so that each reads the least. Those that get no block
// share its K. Reading a block of A costs `costOfA` times as much as reading one of B.
WavePlan planWaves(MacroTile tile, int waveSize, int waves, int mostCuts, int costOfA = 1);

// Loading a row of a tile, or a column, takes as long as multiplying so many of its elements.
struct LoadCosts {
  int row, column;
};

// Returns the few tiles that leave the busiest compute unit the least to do, padding included.
std::vector<RankedTile> bestTilesOf(std::span<const MacroTile> tiles, LoadCosts costs,
                                    const Shape& shape, const DeviceInfo& device);

// Returns the usual tile sides, and each finer one of which four cover the extent. None is longer
// than the first that covers it alone.
std::vector<int> sidesFor(int64_t extent, std::vector<int> usual, std::initializer_list<int> finer);

// Returns the shared memory of one K tile of A and B, with the most padding that its lines get.
int stageBytesOf(const ProblemType& type, MacroTile tile, int depth, bool transposeLds);

// Counts the registers that a thread needs to load and hold the next K tile, on a target without
// asynchronous copies.
int prefetchRegistersOf(int stageBytes, int threads, const Target& target);

// This is the same count for AMD, with the registers of addresses, as clang 22 and hiprtc 5 allot
// them.
int amdLoadRegistersOf(const ProblemType& type, MacroTile tile, int depth, int threads);

// Counts the workgroups, up to four, that fit on a compute unit if a thread takes so many
// registers. It can be 0. MFMA's `accumulators` are counted apart from those.
int workgroupsThatFit(int threads, int registers, int sharedBytes, const Target& target,
                      int accumulators = 0);

int stagesThatFit(int stageBytes, int workgroups, const Target& target);

// On sm_120 each TMA load becomes a function call, so TMA gains nothing there.
bool gainsByTma(const ProblemType& type, const Target& target);

// Adds a kernel as it is, and with the splits of K and orders of tiles that suit the size. The
// splits add their parts in a fixed order. Of a plan's kernels, only the one that `leads` gets the
// rarer splits, such as those in a cluster, which need a binary of their own.
void addLaunchesOf(Parameters kernel, const RankedTile& ranked, bool leads, int64_t k,
                   const Target& target, std::vector<Parameters>& proposals);

}  // namespace gemmtune
