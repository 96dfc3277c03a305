#include "select/cpu_tasks.h"

#include <algorithm>
#include <numeric>

#include "base/rounding.h"

namespace gemmtune {
namespace {

constexpr int64_t kLeastKPerCopy = 32;
constexpr int64_t kPageBytes = 4096;
constexpr int64_t kSharedBlockAlignment = 256;
// This bounds a thread's partial sums. With less, tasks get so few rows that packing B for each of
// them shows.
constexpr int64_t kMostSumBytes = 8 << 20;

// A thread reads its rows of A and its columns of B, so the best cut has the least sum of the two.
int64_t partsThatPackLeast(const Shape& shape, int64_t parts) {
  const auto edges = [&](int64_t alongM) {
    return ceilDiv(shape.m, alongM) + ceilDiv(shape.n, parts / alongM);
  };
  int64_t best = 1;
  for (int64_t alongM = 2; alongM <= parts; ++alongM) {
    if (parts % alongM == 0 && edges(alongM) < edges(best)) best = alongM;
  }
  return best;
}

// Returns the length of equal pieces, no longer than about `most`, whose count is a multiple of
// `parts`.
int64_t evenPiece(int64_t length, int64_t most, int64_t parts, int64_t multiple) {
  const int64_t pieces = roundUp(ceilDiv(length, roundUp(most, multiple)), parts);
  return roundUp(ceilDiv(length, pieces), multiple);
}

// One task reduces all the splits of a part of D, and that work must stay small beside its own
// share of K.
int64_t splitsOfK(const Recipe& recipe, int64_t k, int64_t parts) {
  int64_t splits = std::min<int64_t>(recipe.cpu().threadSplitK, parts);
  while (splits > 1 && (parts % splits != 0 || k / splits < kLeastKPerCopy * splits)) --splits;
  return splits;
}

CpuTasks cutInto(const Recipe& recipe, const Shape& shape, int64_t parts, int64_t splits) {
  const auto [tileM, tileN, tileK] = recipe.multiply().tile;
  const CpuSchedule& schedule = recipe.cpu();
  const auto [cacheM, cacheN, cacheK] = schedule.cacheBlock;
  const int split = schedule.walksGroups ? -1 : schedule.threadSplit;
  const int64_t partsM = split == 0  ? partsThatPackLeast(shape, parts)
                         : split < 0 ? parts
                                     : std::min<int64_t>(split, parts);

  CpuTasks tasks{};
  tasks.splits = static_cast<int>(splits);
  tasks.blockK = evenPiece(std::max<int64_t>(shape.k, 1), cacheK, splits, tileK);
  tasks.taskN = evenPiece(shape.n, cacheN, ceilDiv(parts, partsM), tileN);
  // A kernel that packs A buffers partial sums only if K has several blocks, or if it finishes them
  // last.
  const bool sumsWait =
      schedule.sums && (!schedule.packedA || schedule.finishesLast || shape.k > tasks.blockK);
  const int64_t rowOfSums = sumsWait ? tasks.taskN * recipe.accumulatorBytes : 0;
  const int64_t mostRows = rowOfSums == 0 ? shape.m : ceilDiv(kMostSumBytes, rowOfSums);
  tasks.taskM = evenPiece(shape.m, mostRows, partsM, tileM);
  tasks.blockM = evenPiece(tasks.taskM, cacheM, 1, tileM);

  // Each row of A has room for a sum too, which some dot products need. A kernel that streams A
  // packs one panel at a time.
  const int64_t bytesA = (schedule.sharedA   ? 0
                          : schedule.packedA ? tasks.blockM
                                             : tileM) *
                         (tasks.blockK * schedule.packedBytes[0] + recipe.accumulatorBytes);
  const int64_t bytesB = schedule.packedB && !schedule.sharedB
                             ? tasks.taskN * tasks.blockK * schedule.packedBytes[1]
                             : 0;
  tasks.packedBOffset = roundUp(bytesA, kPageBytes);
  tasks.sumsOffset = tasks.packedBOffset + roundUp(bytesB, kPageBytes);
  tasks.threadWorkspaceBytes = tasks.sumsOffset + roundUp(tasks.taskM * rowOfSums, kPageBytes);
  tasks.parts = ceilDiv(shape.m, tasks.taskM) * ceilDiv(shape.n, tasks.taskN) * shape.batch;
  return tasks;
}

}  // namespace

CpuTasks planCpuTasks(const Recipe& recipe, const Shape& shape, int units) {
  const int threads = recipe.cpu().threadsOf(units);
  const auto busy =
      static_cast<int64_t>(std::clamp<double>(flopsOf(shape) / kLeastFlopsPerThread, 1, threads));
  if (recipe.cpu().walksGroups) {
    const int64_t columns = std::min(shape.n, recipe.cpu().cacheBlock[1]);
    return cutInto(recipe, {shape.m, columns, 1, shape.k}, busy, 1);
  }
  // Batches are tasks too, so only as many parts are cut as it takes to even them out.
  const int64_t parts = shape.batch >= 8 * busy ? 1 : busy / std::gcd(busy, shape.batch);
  if (const int64_t splits = splitsOfK(recipe, shape.k, parts); splits > 1) {
    const CpuTasks tasks = cutInto(recipe, shape, parts / splits, splits);
    // Each split needs a workspace of its own, and there is one for each thread.
    if (tasks.parts * splits <= threads) return tasks;
  }
  return cutInto(recipe, shape, parts, 1);
}

KernelStrides sharedStridesOf(const Recipe& recipe, const Shape& shape, const CpuTasks& tasks,
                              size_t side) {
  const int64_t rows = roundUp(side == 0 ? shape.m : shape.n, recipe.multiply().tile.at(side));
  const int64_t rowBytes =
      tasks.blockK * recipe.cpu().packedBytes.at(side) + (side == 0 ? recipe.accumulatorBytes : 0);
  const int64_t blockBytes = roundUp(rows * rowBytes, kSharedBlockAlignment);
  return {1, blockBytes, blockBytes * ceilDiv(std::max<int64_t>(shape.k, 1), tasks.blockK)};
}

}  // namespace gemmtune
