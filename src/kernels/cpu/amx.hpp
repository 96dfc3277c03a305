// The micro-kernel for AMX. Four tiles hold 32 x 32 sums, two hold a step of A and two a step of B:
//
//                 tmm6  tmm7   B, which comes from L2
//     A    tmm4   tmm0  tmm2
//          tmm5   tmm1  tmm3
//
// The instruction needs one operand interleaved, and a tile of sums runs along that one's rows.
// With A interleaved, that is down the columns of D. With B interleaved the sums must be
// transposed, but a K-major A, such as a layer's weight, is already as the instruction needs it.
#pragma once

#include "kernels/cpu/amx_packing.hpp"
#include "kernels/cpu/shared_packing.hpp"
#include "kernels/cpu/streamed_loops.hpp"

namespace gemmtune {

template <typename Problem, typename Config>
using AmxTask = CpuTask<
    Conditional<kIsPrepacked, StripView<typename Problem::A::Stored>,
                TileSource<Problem, typename Problem::A, Config::kInterleavesA, Config::kParts>>,
    TileSource<Problem, typename Problem::B, !Config::kInterleavesA, Config::kParts>, kPanelRows,
    kPanelRows>;

template <typename Problem, typename Config>
class AmxKernel : public AmxTask<Problem, Config> {
  using Task = AmxTask<Problem, Config>;
  using Accum = typename Problem::Accum;
  static constexpr int kStep = decltype(Task::b)::kStep;
  static constexpr int kTilesPerStep = decltype(Task::b)::kTilesPerStep;
  static constexpr bool kIsSplit = Config::kParts > 1;
  static constexpr int kTotals = kPanelRows * kPanelRows;
  static constexpr Index kColumnBytes = kPanelRows * sizeof(Accum);
  // A prepacked A is interleaved, and its tiles are all whole.
  static constexpr bool kHasEdgesOfA = !Config::kPackA && !kIsPrepacked;
  static_assert(!kIsPrepacked ||
                (Config::kInterleavesA && !Config::kPackA && kStripRows == kPanelRows));

 public:
  // The totals of split fp32 are followed by what their rounding has lost.
  static constexpr int kSums = kIsSplit ? 2 * kTotals : kTotals;

  using Task::Task;

  GEMMTUNE_INLINE void startK(const CacheBlock& block) const {
    if constexpr (Config::kPackB && !kSharesB) copyB(0, this->columns, block);
  }

  GEMMTUNE_INLINE void startBlock(const CacheBlock& block) {
    const bool cold = blockRow_ < 0;
    blockRow_ = block.row;
    if constexpr (Config::kPackA && !kSharesA) copyA(block, cold);
  }

  GEMMTUNE_INLINE void copyA(const CacheBlock& block, bool cold = true) const {
    this->a.pack(packedA(block), block, cold);
  }

  GEMMTUNE_INLINE void copyB(Index j, Index count, const CacheBlock& block) const {
    this->b.pack(packedB(j, block), {this->column + j, count, block.k, block.depth}, true);
  }

  GEMMTUNE_INLINE Region regionOf(const CacheBlock& block) const {
    if constexpr (!kSharesA) return Task::regionOf(block);
    const Index tiles = ceilDiv<Index>(block.rows, kPanelRows) * tilesPerPanel(block);
    return {packedA(block), tiles * Index{sizeof(PackedTile)}, 1, 0};
  }

  static GEMMTUNE_INLINE Index iterationsIn(Index depth) { return ceilDiv<Index>(depth, kStep); }

  __attribute__((noinline)) void multiply(const CacheBlock& panel, const TileRun<Accum>& tiles,
                                          Prefetcher& prefetcher) const {
    Prefetcher ahead = prefetcher;
    const PackedTile* const a = packedA(panel);
    const PackedTile* b = packedB(tiles.first, panel);
    Accum* sums = tiles.sums;
    for (Index j = tiles.first; j < tiles.end;
         j += kPanelRows, sums += kSums, b += tilesPerPanel(panel)) {
      const CacheBlock ofB{this->column + j, minOf<Index>(kPanelRows, tiles.end - j), panel.k,
                           panel.depth};
      const Halves halves{panel.rows > kTileRows, ofB.rows > kTileRows};
      const char* const nextSums = reinterpret_cast<const char*>(tiles.adds ? sums + kSums : sums);
      Accum* const inTiles = kIsSplit ? sums + kTotals : sums;
      if (tiles.adds) {
        loadSums(halves, inTiles);
      } else {
        zeroTile<0>(), zeroTile<1>(), zeroTile<2>(), zeroTile<3>();
      }
      if constexpr (kIsSplit) {
        addSplitSteps(halves, a, b, iterationsIn(panel.depth), ahead, nextSums);
      } else {
        addSteps(halves, panel, ofB, a, b, ahead, nextSums);
      }
      storeSums(halves, inTiles);
      if constexpr (kIsSplit) carry(sums, tiles.adds);
    }
    prefetcher = ahead;
  }

  static GEMMTUNE_INLINE void toTotals(Accum* sums, [[maybe_unused]] const RegisterTile& tile) {
    if constexpr (kIsSplit) {
      GEMMTUNE_VECTORISED
      for (int i = 0; i < kTotals; ++i) sums[i] += sums[kTotals + i];
    }
    if constexpr (!Config::kInterleavesA) {
      for (int j = 0; j < tile.columns; j += kTileRows) {
        for (int i = 0; i < tile.rows; i += kTileRows) {
          Accum* const quarter = sums + j * kPanelRows + i;
          transposeWords(quarter, kColumnBytes, quarter, kColumnBytes);
        }
      }
    }
  }

 private:
  // Says whether each panel has a second half.
  struct Halves {
    bool a, b;
  };

  // One step of a panel: its first tile, and the bytes to a tile's next line and to the other half.
  struct Step {
    const char* first;
    Index lineBytes, halfBytes;
  };

  static GEMMTUNE_INLINE Index tilesPerPanel(const CacheBlock& block) {
    return iterationsIn(block.depth) * kTilesPerStep;
  }

  GEMMTUNE_INLINE PackedTile* packedA(const CacheBlock& block) const {
    const Index panel = (block.row - (kSharesA ? 0 : blockRow_)) / kPanelRows;
    return reinterpret_cast<PackedTile*>(this->packingOfA(block.k)) + panel * tilesPerPanel(block);
  }

  // `j` counts the task's columns.
  GEMMTUNE_INLINE PackedTile* packedB(Index j, const CacheBlock& block) const {
    const Index panel = (j + (kSharesB ? this->column : 0)) / kPanelRows;
    return reinterpret_cast<PackedTile*>(this->packingOfB(block.k)) + panel * tilesPerPanel(block);
  }

  static GEMMTUNE_INLINE Step packedStep(const PackedTile* tiles) {
    return {reinterpret_cast<const char*>(tiles), kTileRowBytes,
            Config::kParts * sizeof(PackedTile)};
  }

  template <bool Packed, typename Source>
  static GEMMTUNE_INLINE Step firstStep(const Source& source, const CacheBlock& panel,
                                        const PackedTile* packed) {
    static_assert(Packed || Source::kIsTiled);
    if constexpr (Packed) return packedStep(packed);
    const auto* const first = source.at(panel.row, panel.k);
    const Index lineBytes = source.ld() * sizeof *first;
    return {reinterpret_cast<const char*>(first), lineBytes, kTileRows * lineBytes};
  }

  template <bool Packed, typename Stored>
  static GEMMTUNE_INLINE Step firstStep(const StripView<Stored>& strips, const CacheBlock& panel,
                                        const PackedTile* /*packed*/) {
    return {reinterpret_cast<const char*>(strips.at(panel.row, panel.k)), 2 * kTileRowBytes,
            kTileRowBytes};
  }

  // An operand is read in place only where its tiles are whole. Those at its edges are packed here.
  GEMMTUNE_INLINE void addSteps(Halves halves, const CacheBlock& ofA, const CacheBlock& ofB,
                                const PackedTile* packedA, const PackedTile* packedB,
                                Prefetcher& ahead, const char* nextSums) const {
    const Index steps = iterationsIn(ofA.depth);
    const Index rowsInPlace = kHasEdgesOfA ? ofA.rows : !Config::kPackB ? ofB.rows : 0;
    const Index whole = rowsInPlace == 0               ? steps
                        : rowsInPlace % kTileRows == 0 ? ofA.depth / kStep
                                                       : 0;
    Step a = firstStep<Config::kPackA>(this->a, ofA, packedA);
    Step b = firstStep<Config::kPackB>(this->b, ofB, packedB);
    constexpr Index kPackedBytes = kTilesPerStep * sizeof(PackedTile);
    const auto moveOn = [&](Index step) __attribute__((always_inline)) {
      a.first += kHasEdgesOfA ? kTileRowBytes : kPackedBytes;
      b.first += Config::kPackB ? kPackedBytes : kTileRowBytes;
      fetch(ahead, nextSums, step);
    };
    GEMMTUNE_NO_UNROLL
    for (Index step = 0; step < whole; ++step) {
      addStep(halves, a, b);
      moveOn(step);
    }
    if constexpr (kHasEdgesOfA || !Config::kPackB) {
      PackedTile edge[2];
      for (Index step = whole; step < steps; ++step) {
        for (int half = 0; half * kTileRows < rowsInPlace; ++half) {
          if constexpr (kHasEdgesOfA) this->a.packTile(edge + half, ofA, half, step);
          if constexpr (!Config::kPackB) this->b.packTile(edge + half, ofB, half, step);
        }
        addStep(halves, kHasEdgesOfA ? packedStep(edge) : a, Config::kPackB ? b : packedStep(edge));
        moveOn(step);
      }
    }
  }

  // Adds six of the nine products of parts. The small ones come first, while the sums are small
  // too, so that their rounding does not show. Each shares an operand with the one before.
  static GEMMTUNE_INLINE void addSplitSteps(Halves halves, const PackedTile* firstA,
                                            const PackedTile* firstB, Index steps,
                                            Prefetcher& ahead, const char* nextSums) {
    GEMMTUNE_NO_UNROLL
    for (Index step = 0; step < steps; ++step) {
      const auto a = [&](int part) { return packedStep(firstA + step * kTilesPerStep + part); };
      const auto b = [&](int part) { return packedStep(firstB + step * kTilesPerStep + part); };
      addStep(halves, a(2), b(0));
      addStep<true, false>(halves, a(1), b(0));
      addStep<false, true>(halves, a(1), b(1));
      addStep<true, false>(halves, a(0), b(1));
      addStep<false, true>(halves, a(0), b(2));
      fetch(ahead, nextSums, step);
    }
    GEMMTUNE_NO_UNROLL
    for (Index step = 0; step < steps; ++step) {
      addStep(halves, packedStep(firstA + step * kTilesPerStep),
              packedStep(firstB + step * kTilesPerStep));
    }
  }

  // Tile registers are not renamed, so each is loaded as long as it can be after its last use.
  template <bool LoadsA = true, bool LoadsB = true>
  static GEMMTUNE_INLINE void addStep(Halves halves, const Step& a, const Step& b) {
    if constexpr (LoadsB) loadTile<6, Config::kStreamsB>(b.first, b.lineBytes);
    if constexpr (LoadsA) loadTile<4>(a.first, a.lineBytes);
    addQuarter<0, 4, 6>();
    if (halves.a) {
      if constexpr (LoadsA) loadTile<5>(a.first + a.halfBytes, a.lineBytes);
      addQuarter<1, 5, 6>();
    }
    if (halves.b) {
      if constexpr (LoadsB) loadTile<7, Config::kStreamsB>(b.first + b.halfBytes, b.lineBytes);
      addQuarter<2, 4, 7>();
      if (halves.a) addQuarter<3, 5, 7>();
    }
  }

  template <int Sums, int A, int B>
  static GEMMTUNE_INLINE void addQuarter() {
    addTileProduct<Accum, Sums, Config::kInterleavesA ? B : A, Config::kInterleavesA ? A : B>();
  }

  // The first steps also bring the next register tile's sums into L2.
  static GEMMTUNE_INLINE void fetch(Prefetcher& ahead, const char* nextSums, Index step) {
    constexpr int kSteps = 8;
    constexpr int kBytes = kSums * sizeof(Accum) / kSteps;
    ahead.fetch();
    if (step >= kSteps) return;
    GEMMTUNE_UNROLL
    for (int i = 0; i < kBytes; i += kLineBytes) {
      __builtin_prefetch(nextSums + step * kBytes + i, 0, 2);
    }
  }

  static GEMMTUNE_INLINE void loadSums(Halves halves, const Accum* sums) {
    loadTile<0, true>(sums, kColumnBytes);
    if (halves.a) loadTile<1, true>(sums + kTileRows, kColumnBytes);
    if (halves.b) loadTile<2, true>(sums + kTotals / 2, kColumnBytes);
    if (halves.a && halves.b) loadTile<3, true>(sums + kTotals / 2 + kTileRows, kColumnBytes);
  }

  static GEMMTUNE_INLINE void storeSums(Halves halves, Accum* sums) {
    storeTile<0>(sums, kColumnBytes);
    if (halves.a) storeTile<1>(sums + kTileRows, kColumnBytes);
    if (halves.b) storeTile<2>(sums + kTotals / 2, kColumnBytes);
    if (halves.a && halves.b) storeTile<3>(sums + kTotals / 2 + kTileRows, kColumnBytes);
  }

  // This is Kahan's summation: it adds a block's sums to the totals, and what that loses starts the
  // next block's. So the error does not grow with K.
  static GEMMTUNE_INLINE void carry(Accum* totals, bool adds) {
    Accum* const block = totals + kTotals;
    if (!adds) __builtin_memset(totals, 0, kTotals * sizeof(Accum));
    GEMMTUNE_VECTORISED
    for (int i = 0; i < kTotals; ++i) {
      const Accum total = totals[i] + block[i];
      block[i] -= total - totals[i];
      totals[i] = total;
    }
  }

  TileConfiguration configuration_;
  Index blockRow_ = -1;  // of the block of A that was last started
};

template <typename Problem, typename Config>
using Amx = StreamedLoops<Problem, AmxKernel<Problem, Config>>;

template <typename Problem, typename Config>
using SharedPacking = SharedPackingOf<Problem, AmxKernel<Problem, Config>>;

}  // namespace gemmtune
