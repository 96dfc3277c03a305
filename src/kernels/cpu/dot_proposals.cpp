// The dot kernel's candidates, for a size with few columns.
#include <algorithm>
#include <set>

#include "base/rounding.h"
#include "kernels/cpu/dot_family.h"
#include "kernels/proposals.h"

namespace gemmtune {
namespace {

// With more, transposing A costs less than adding up lanes does.
constexpr int64_t kMostDotColumns = 64;
// Each row takes a general register for its address.
constexpr int64_t kMostDotRows = 6;

}  // namespace

std::vector<Parameters> proposeDot(const ProblemType& type, const Shape& shape,
                                   const DeviceInfo& device) {
  if (device.target.backend != Backend::Cpu || !suitsDotKernel(type) || shape.n > kMostDotColumns) {
    return {};
  }
  const int64_t n = std::max<int64_t>(shape.n, 1);
  const int registers = device.target.vectorRegisters;
  std::set<IntList> tiles;
  for (const int64_t most : {registers / 4, registers / 4 + 2}) {
    const int64_t columns = ceilDiv(n, ceilDiv(n, most));
    int64_t rows = kMostDotRows;
    while (dotRegistersFor(type, rows, columns) > registers) --rows;
    tiles.insert({rows, columns});
  }
  std::vector<Parameters> proposals;
  std::set<int64_t> cuts;
  // Several columns of B stay in L1 at the first depth. Memory delivers whole rows of A fastest.
  for (const int64_t bytes : {2048, 16384, 65536}) {
    const int64_t depth = bytes / bytesOf(sumTypeOf(type));
    if (!cuts.insert(ceilDiv(shape.k, depth)).second) continue;
    for (const IntList& tile : tiles) {
      proposals.push_back({{"DotTile", tile}, {"CacheBlock", IntList{8, kMostDotColumns, depth}}});
    }
  }
  return proposals;
}

}  // namespace gemmtune
