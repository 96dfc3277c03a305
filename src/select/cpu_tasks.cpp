#include "select/cpu_tasks.h"

#include <algorithm>
#include <numeric>

#include "base/rounding.h"

namespace gemmtune {
namespace {

// With less work than this, handing it to another thread costs more than it saves.
constexpr double kLeastFlopsPerThread = 1 << 17;
constexpr int64_t kPageBytes = 4096;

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

// The length of equal pieces, no longer than about `most`, whose count is a multiple of `parts`.
int64_t evenPiece(int64_t length, int64_t most, int64_t parts, int64_t multiple) {
  const int64_t pieces = roundUp(ceilDiv(length, roundUp(most, multiple)), parts);
  return roundUp(ceilDiv(length, pieces), multiple);
}

}  // namespace

CpuTasks planCpuTasks(const Recipe& recipe, const Shape& shape, int threads) {
  const auto [tileM, tileN, tileK] = recipe.multiply().tile;
  const auto [cacheM, cacheN, cacheK] = recipe.launch.cacheBlock;
  const auto busy =
      static_cast<int64_t>(std::clamp<double>(flopsOf(shape) / kLeastFlopsPerThread, 1, threads));
  // Batches are tasks too, so only as many parts are cut as it takes to even them out.
  const int64_t parts = shape.batch >= 8 * busy ? 1 : busy / std::gcd(busy, shape.batch);
  const int split = recipe.launch.threadSplit;
  const int64_t partsM = split == 0  ? partsThatPackLeast(shape, parts)
                         : split < 0 ? parts
                                     : std::min<int64_t>(split, parts);

  CpuTasks tasks{};
  tasks.taskM = evenPiece(shape.m, shape.m, partsM, tileM);
  tasks.taskN = evenPiece(shape.n, cacheN, ceilDiv(parts, partsM), tileN);
  tasks.blockM = evenPiece(tasks.taskM, cacheM, 1, tileM);
  tasks.blockK = evenPiece(std::max<int64_t>(shape.k, 1), cacheK, 1, tileK);

  const WorkspaceLayout& layout = recipe.workspace;
  const auto panelBytes = [&](int64_t width) {
    return roundUp(width * tasks.blockK * layout.elementBytes, kPageBytes);
  };
  // A kernel that reads A in place still packs a panel that is not whole.
  tasks.packedBOffset = panelBytes(layout.packedA ? tasks.blockM : tileM);
  tasks.threadWorkspaceBytes = tasks.packedBOffset + (layout.packedB ? panelBytes(tasks.taskN) : 0);
  return tasks;
}

}  // namespace gemmtune
