// What groups and gates make of the rows of a tile of A or B.
#pragma once

#include "kernels/common/gate.cuh"
#include "kernels/common/groups.cuh"

namespace gemmtune {

// This is true if groups divide or mask the rows of this operand.
template <bool IsA>
constexpr bool kGroupsLimit = IsA ? kGrouping == Grouping::RaggedM
                                  : kGrouping == Grouping::RaggedN || kGrouping == Grouping::Masked;
constexpr bool kGroupsDivideK = kGrouping == Grouping::RaggedK;

// A tile then has some of the gates, followed by their up projections.
template <bool IsA>
constexpr bool kIsInHalves = IsA && kIsGated && !kGateIsInterleaved;

// Where a tile's rows lie in A or B, counted from its first.
template <int Tile, bool InHalves>
struct TileRows {
  // The range is from GroupTile::rowsToLoad().
  GEMMTUNE_INLINE explicit TileRows(GroupRange range)
      : count(static_cast<int>(minOf<Index>(range.end - range.first, Tile))) {}

  GEMMTUNE_INLINE bool has(int row) const { return row < count; }
  GEMMTUNE_INLINE int placeOf(int row) const { return row; }
  // Rows past `last` repeat it. They only reach accumulators that are not stored.
  GEMMTUNE_INLINE int placeOf(int row, int last) const { return minOf(row, last); }

  int count;  // that lie inside the operand
};

// The first half of the rows are gates. The rest are their up projections, which lie half of the
// weight further on. `count` is that of each half.
template <int Tile>
struct TileRows<Tile, true> : TileRows<Tile / 2, false> {
  using Gates = TileRows<Tile / 2, false>;

  GEMMTUNE_INLINE explicit TileRows(GroupRange range)
      : Gates(range), half_(static_cast<int>(range.end)) {}

  GEMMTUNE_INLINE bool has(int row) const { return Gates::has(gateOf(row)); }
  GEMMTUNE_INLINE int placeOf(int row) const { return gateOf(row) + startOf(row); }
  GEMMTUNE_INLINE int placeOf(int row, int last) const {
    return minOf(gateOf(row), last) + startOf(row);
  }

 private:
  static GEMMTUNE_INLINE int gateOf(int row) { return row < Tile / 2 ? row : row - Tile / 2; }
  GEMMTUNE_INLINE int startOf(int row) const { return row < Tile / 2 ? 0 : half_; }

  int half_;
};

}  // namespace gemmtune
