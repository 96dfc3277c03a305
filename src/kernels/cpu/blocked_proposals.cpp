// The CPU's candidates for a size: register tiles that waste few columns, and blocks that fit the
// caches.
#include <algorithm>
#include <set>

#include "base/rounding.h"
#include "kernels/proposals.h"

namespace gemmtune {
namespace {

constexpr int64_t kMostVectors = 5;
constexpr int64_t kMostColumns = 16;
constexpr double kSlowestRegisterTile = 1.06;
// Past these, streaming A or reading B in place cannot make up for not packing it.
constexpr int64_t kMostColumnsToStream = 512;
constexpr int64_t kMostRowsForUnpackedB = 1024;
// A smaller A is mostly in the caches.
constexpr int64_t kLeastElementsFromMemory = 1 << 16;
// Blocks are cut evenly and no larger than the size, so one that is too large costs nothing.
constexpr int64_t kBlockColumns = 3072;
// This must match chains.hpp.
constexpr int64_t kLongestChain = 192;

struct RegisterTile {
  int64_t vectors, columns;

  auto operator<=>(const RegisterTile&) const = default;
};

// Rows of A in a block, for 4-byte numbers, and its depth.
struct BlockOfA {
  int64_t rows, depth;
};

class BlockedProposer {
 public:
  BlockedProposer(const ProblemType& type, const Shape& shape, const DeviceInfo& device)
      : type_(type),
        m_(std::max<int64_t>(shape.m, 1)),
        n_(std::max<int64_t>(shape.n, 1)),
        k_(std::max<int64_t>(shape.k, 1)),
        sumBytes_(bytesOf(sumTypeOf(type))),
        lanes_(std::max(device.target.vectorBytes / sumBytes_, 1)),
        registers_(device.target.vectorRegisters),
        threads_(device.units) {}

  std::vector<Parameters> propose() && {
    std::set<RegisterTile> tiles = bestTiles();
    // The blocks of A below fit in an L2 of 512 KiB, except that the last needs 1 MiB.
    const bool onlyStreams = type_.isGrouped() || type_.epilogue.gate == GateLayout::Halves;
    if (!onlyStreams) {
      add(tiles, {{128, 512}, {192, 384}, {80, 1024}, {256, 512}}, {});
      if (m_ <= kMostRowsForUnpackedB) add(tiles, {{64, 2048}}, {{"PackB", 0}});
      if (n_ > kMostColumnsToStream) return std::move(proposals_);
    }

    // A streamed panel stays in L1, which a low tile leaves more room in.
    tiles.insert({2, std::min<int64_t>(n_, registers_ / 4)});
    if (type_.a.prepacked) {
      addForStrips(tiles);
      return std::move(proposals_);
    }
    // Each block is fetched during the one before, in runs along the side that is adjacent.
    const std::vector<BlockOfA> streamed = type_.a.transposed
                                               ? std::vector<BlockOfA>{{16, 1024}, {48, 256}}
                                               : std::vector<BlockOfA>{{48, 256}, {96, 128}};
    add(tiles, streamed, {{"PackA", 0}});
    // The widest tile of two vectors loads least of A, whose panel may then be deeper.
    const std::set<RegisterTile> wide{{2, ceilDiv(n_, ceilDiv(n_, 3 * registers_ / 8))}};
    const bool readsBInPlace = m_ <= kMostRowsForUnpackedB && n_ >= registers_ / 2;
    if (!type_.a.transposed && n_ >= registers_ / 2) add(wide, {{32, 384}}, {{"PackA", 0}});
    if (readsBInPlace) add(wide, {{48, 256}}, {{"PackA", 0}, {"PackB", 0}});
    if (!type_.a.transposed && n_ <= registers_ / 2) addWholeColumns(threads_ > 1 && !onlyStreams);
    if (threads_ == 1 || onlyStreams) return std::move(proposals_);
    if (readsBInPlace) add(wide, {{96, 128}}, {{"PackA", 0}, {"PackB", 0}, {"ThreadSplitK", 64}});
    // Threads that share K read whole columns of A, which memory delivers faster.
    add(tiles,
        type_.a.transposed ? std::vector{streamed.back()}
                           : std::vector<BlockOfA>{{96, 128}, {256, 64}, {1024, 32}},
        {{"PackA", 0}, {"ThreadSplitK", 64}});
    return std::move(proposals_);
  }

 private:
  // Memory delivers a few whole columns of A at a time fastest, which with so little to multiply
  // outweighs storing the sums so often.
  void addWholeColumns(bool maySplitK) {
    if (m_ * k_ < kLeastElementsFromMemory) return;
    const int64_t columns = ceilDiv(n_, ceilDiv(n_, registers_ / 4));
    const int64_t vectors =
        std::min({ceilDiv(m_, lanes_), (registers_ - 1) / (columns + 1), int64_t{4}});
    const int64_t perWord = std::max(4 / bytesOf(type_.a.stored), 1);
    const auto blocksOf = [&](int64_t rows) {
      return std::vector<BlockOfA>{{rows, 4 * perWord}, {rows, 8 * perWord}};
    };
    constexpr int64_t kRows = 4096;
    add({{vectors, columns}}, blocksOf(kRows), {{"PackA", 0}, {"UnrollK", 4}});
    if (!maySplitK) return;
    // One token has so few sums that a taller A need not be cut, and each thread reads one run.
    add({{vectors, columns}}, blocksOf(n_ == 1 && m_ > kRows ? 4 * kRows : kRows),
        {{"PackA", 0}, {"UnrollK", 4}, {"ThreadSplitK", 64}});
  }

  // A prepacked strip is one long run, whatever the depth of a block is.
  void addForStrips(const std::set<RegisterTile>& tiles) {
    add(tiles, {{32, 4096}, {32, 384}}, {{"PackA", 0}});
    if (n_ > registers_ / 8) return;
    // Four strips at once, or as many as fit, keep the hardware's prefetchers busy.
    const int64_t perStrip = std::max<int64_t>(kStripRows / lanes_, 1);
    const int64_t vectors =
        std::min({4 * perStrip, int64_t{8}, (registers_ - 1) / (n_ + 1) / 2 * 2});
    add({{vectors, n_}}, {{32, 16384}}, {{"PackA", 0}, {"PrefetchA", 0}});
  }

  // The kernel drops the vectors that an edge has no rows for, but multiplies every column.
  double timeOf(RegisterTile tile) const {
    const auto [vectors, columns] = tile;
    const auto accums = static_cast<double>(vectors * columns);
    const double loads = static_cast<double>(vectors + columns) / accums;
    return static_cast<double>(roundUp(n_, columns)) * (1 + 0.3 * loads + 1 / accums);
  }

  std::set<RegisterTile> bestTiles() const {
    std::set<RegisterTile> all;
    for (int64_t vectors = 1; vectors <= std::min(ceilDiv(m_, lanes_), kMostVectors); ++vectors) {
      // The registers must hold the accumulators, one step of A, and one element of B.
      const int64_t widest = std::min((registers_ - 1 - vectors) / vectors, kMostColumns);
      for (const int64_t most : {widest, std::max<int64_t>(widest / 2 * 2, 1)}) {
        all.insert({vectors, ceilDiv(n_, ceilDiv(n_, most))});
      }
    }
    std::vector ranked(all.begin(), all.end());
    std::ranges::stable_sort(ranked, {}, [&](RegisterTile tile) { return timeOf(tile); });
    std::set<RegisterTile> best;
    for (const RegisterTile tile : ranked) {
      if (timeOf(tile) > kSlowestRegisterTile * timeOf(ranked.front())) break;
      if (std::ssize(best) <= registers_ / 8) best.insert(tile);
    }
    return best;
  }

  // The sums of a thread's blocks are a chain too. Shallower blocks would make it longer than a
  // BLAS's, and the result less exact. A BLAS has one chain for all of K if there is one column.
  int64_t leastDepthFor(int64_t k) const {
    const DataType sum = sumTypeOf(type_);
    if (n_ == 1 || type_.a.stored != sum || type_.output != sum) return 0;
    return std::min(roundUp(ceilDiv(k, kLongestChain), 4), kLongestChain);
  }

  void add(const std::set<RegisterTile>& tiles, const std::vector<BlockOfA>& blocks,
           const Parameters& packing) {
    std::set<std::pair<int64_t, int64_t>> cuts;
    const int64_t leastDepth = leastDepthFor(packing.contains("ThreadSplitK") ? k_ / 2 : k_);
    for (const auto [rowsOfFloats, wantedDepth] : blocks) {
      const int64_t depth = std::max(wantedDepth, leastDepth);
      const int64_t rows = std::max<int64_t>(rowsOfFloats * 4 / sumBytes_, lanes_);
      // Blocks that cut this size alike are one candidate.
      if (!cuts.emplace(ceilDiv(m_, rows), ceilDiv(k_, depth)).second) continue;
      for (const auto [vectors, columns] : tiles) {
        // A streamed panel meets all of a block of B, which must stay in L2.
        const int64_t width = packing.contains("PackA") && n_ > kMostColumnsToStream
                                  ? kMostColumnsToStream
                                  : kBlockColumns;
        Parameters& proposal = proposals_.emplace_back(packing);
        proposal.insert({{"RegisterTile", IntList{vectors, columns}},
                         {"CacheBlock", IntList{rows, width, depth}},
                         {"UnrollK", 8}});
      }
    }
  }

  const ProblemType& type_;
  int64_t m_, n_, k_;
  int sumBytes_;
  int64_t lanes_;
  int registers_, threads_;
  std::vector<Parameters> proposals_;
};

}  // namespace

std::vector<Parameters> proposeBlocked(const ProblemType& type, const Shape& shape,
                                       const DeviceInfo& device) {
  if (device.target.backend != Backend::Cpu) return {};
  return BlockedProposer(type, typicalBatchOf(type, shape), device).propose();
}

}  // namespace gemmtune
