// AMX's candidates for a size. They are cut for a core with 48 KiB of L1 and 2 MiB of L2, which is
// what every CPU with AMX has.
#include <algorithm>
#include <set>
#include <utility>

#include "base/rounding.h"
#include "kernels/cpu/amx_family.h"
#include "kernels/proposals.h"

namespace gemmtune {
namespace {

// A thread's block of B leaves half of L2 to A and the sums.
constexpr int64_t kAmxBlockOfBBytes = 1 << 20;
// With no more of the other operand than this, a copy is hardly read again.
constexpr int64_t kMostForAmxInPlace = 512;
// With fewer register tiles than this for each thread, threads also share K.
constexpr int64_t kFewAmxTiles = 8;

// Chooses which operand is interleaved and which are packed.
std::vector<Parameters> amxLayoutsFor(const ProblemType& type, const Shape& shape) {
  std::vector<Parameters> layouts;
  // Interleaving B spares a K-major A its transposition, at the price of the sums'.
  if (type.a.transposed && !type.a.prepacked) {
    if (isPlainForAmx(operandA(type)) && shape.n <= kMostForAmxInPlace) {
      layouts.push_back({{"AmxInterleave", "B"}, {"PackA", 0}});
    }
    if (shape.n > kAmxTileSide || layouts.empty()) layouts.push_back({{"AmxInterleave", "B"}});
    if (shape.n <= kAmxTileSide && shape.m > kMostForAmxInPlace) return layouts;
  }
  if (isPlainForAmx(operandB(type)) && shape.m <= kMostForAmxInPlace) {
    layouts.push_back({{"AmxInterleave", "A"}, {"PackB", 0}});
  }
  layouts.push_back({{"AmxInterleave", "A"}});
  return layouts;
}

}  // namespace

std::vector<Parameters> proposeAmx(const ProblemType& type, const Shape& shape,
                                   const DeviceInfo& device) {
  if (!hasAmxInstruction(type, device.target)) return {};
  const Shape typical = typicalBatchOf(type, shape);
  const AmxInstruction instruction = amxInstructionFor(type).value();
  const int64_t bytes = instruction.packedBytes;
  // Memory delivers long runs faster. Those of a K-major A are long in any block.
  const int64_t rows = type.a.transposed ? kAmxTileSide : 256 / bytesOf(type.a.stored);
  // A panel of A stays in L1 at the first depth. The others store their sums less often.
  std::vector<std::pair<int64_t, int64_t>> blocks{
      {rows, 1024 / bytes}, {rows, 2048 / bytes}, {rows, 8192 / bytes}};
  if (instruction.parts > 1) blocks = {{rows, 256}, {rows, kDeepestSplitBlock}};
  // Where reading such an A is the work, a block has few columns of it, and long ones.
  const bool streamsColumns = !type.a.transposed && typical.n <= kAmxTileSide;
  if (streamsColumns) blocks = {{8 * rows, 64}, {2 * rows, 128}, blocks.front()};
  const int64_t tiles =
      ceilDiv(typical.m, kAmxTileSide) * ceilDiv(typical.n, kAmxTileSide) * typical.batch;
  const bool sharesK = device.units > 1 && (tiles < kFewAmxTiles * device.units || streamsColumns);

  std::vector<Parameters> proposals;
  for (const Parameters& layout : amxLayoutsFor(type, typical)) {
    std::set<int64_t> cuts;
    for (const auto& [height, depth] : blocks) {
      // Blocks that cut this size alike are one candidate.
      if (!cuts.insert(ceilDiv(typical.k, depth)).second) continue;
      const int64_t columns = kAmxBlockOfBBytes / (depth * bytes) / kAmxTileSide * kAmxTileSide;
      Parameters proposal = layout;
      proposal["CacheBlock"] = IntList{height, columns, depth};
      proposals.push_back(proposal);
      if (sharesK && depth == blocks.front().second) {
        proposal["ThreadSplitK"] = 64;
        proposals.push_back(proposal);
      }
    }
  }
  return proposals;
}

}  // namespace gemmtune
