// The dot kernel's candidates, for a size with few columns.
#include <algorithm>
#include <set>

#include "base/rounding.h"
#include "kernels/cpu/dot_family.h"
#include "kernels/proposals.h"

namespace gemmtune {
namespace {

// With more columns, transposing A costs less than the horizontal sums do.
constexpr int64_t kMostDotColumns = 64;
// Each row takes a general register for its address, and prefetching takes several.
constexpr int64_t kMostDotRows = 6;
constexpr int64_t kMostUnprefetchedRows = 8;

// Returns the most rows that fit. Those of a 4-bit weight divide its packed tile's.
IntList dotTileOf(const ProblemType& type, const Target& target, int64_t rows, int64_t columns) {
  while (rows > 1 && dotRegistersFor(type, target, rows, columns) > target.vectorRegisters) {
    rows = isPacked(type.a.stored) ? rows / 2 : rows - 1;
  }
  return {rows, columns};
}

}  // namespace

std::vector<Parameters> proposeDot(const ProblemType& type, const Shape& shape,
                                   const DeviceInfo& device) {
  const Target& target = device.target;
  const Shape typical = typicalBatchOf(type, shape);
  // No other fast kernel takes a 4-bit weight.
  const bool packed = isPacked(type.a.stored);
  if (target.backend != Backend::Cpu || !suitsDotKernel(type) ||
      (typical.n > kMostDotColumns && !packed)) {
    return {};
  }
  // Some groups are longer than their mean, and the shorter ones get narrower tiles.
  const int64_t n = std::max<int64_t>(typical.n, 1) * (type.isGrouped() ? 2 : 1);
  const int registers = target.vectorRegisters;
  std::set<IntList> tiles;
  for (const int64_t most : {registers / 8, registers / 4, registers / 4 + (packed ? 0 : 2)}) {
    tiles.insert(
        dotTileOf(type, target, packed ? kPackedRows : kMostDotRows, ceilDiv(n, ceilDiv(n, most))));
  }
  if (packed && n <= registers / 8) tiles.insert(dotTileOf(type, target, kPackedRows / 2, n));
  std::vector<Parameters> proposals;
  const auto add = [&](const IntList& tile, int64_t depth, Parameters proposal = {}) {
    proposal.insert({{"DotTile", tile}, {"CacheBlock", IntList{8, kMostDotColumns, depth}}});
    proposals.push_back(proposal);
    // On some CPUs vdpbf16ps is slower than widening.
    proposal["DotProduct"] = 0;
    if (hasBFloatPairs(type, target)) proposals.push_back(proposal);
  };
  // Several columns of B stay in L1 at the first depth. Memory delivers whole rows of A fastest.
  const auto depthOf = [&](int64_t bytes) { return bytes / bytesOf(sumTypeOf(type)); };
  constexpr int64_t kLongestRowBytes = 65536;
  std::set<int64_t> cuts;
  for (const int64_t bytes : {int64_t{bytesOf(type.b.stored) < 4 ? 4096 : 2048},
                              kLongestRowBytes / 4, kLongestRowBytes}) {
    if (!cuts.insert(ceilDiv(typical.k, depthOf(bytes))).second) continue;
    for (const IntList& tile : tiles) add(tile, depthOf(bytes));
  }
  if (!packed && n <= registers / 8) {
    add(dotTileOf(type, target, kMostUnprefetchedRows, n), depthOf(kLongestRowBytes),
        {{"PrefetchA", 0}});
    // A row at a time, a dense A is one stream, however short its rows are.
    add({1, n}, depthOf(kLongestRowBytes));
    add({2, n}, depthOf(kLongestRowBytes));
  }
  return proposals;
}

}  // namespace gemmtune
