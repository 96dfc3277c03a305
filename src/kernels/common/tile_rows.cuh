// What groups and gates make of the rows of a tile of A or B.
#pragma once

#include "kernels/common/gate.cuh"
#include "kernels/common/groups.cuh"

namespace gemmtune {

// Whether groups divide or mask the rows of A, or those of B.
template <bool IsA>
constexpr bool kGroupsLimit = IsA ? kGrouping == Grouping::RaggedM
                                  : kGrouping == Grouping::RaggedN || kGrouping == Grouping::Masked;
constexpr bool kGroupsDivideK = kGrouping == Grouping::RaggedK;

// A tile then has some of the gates, followed by their up projections.
template <bool IsA>
constexpr bool kIsInHalves = IsA && kIsGated && !kGateIsInterleaved;

// Where a tile's rows lie in A or B, counted from its first. `InHalves`, the first half of them are
// gates, and the rest are the up projections that lie half of the weight further on.
template <int Tile, bool InHalves>
struct TileRows {
  static constexpr int kPart = InHalves ? Tile / 2 : Tile;

  // The range is from GroupTile::rowsToLoad().
  GEMMTUNE_INLINE explicit TileRows(GroupRange range)
      : count(static_cast<int>(minOf<Index>(range.end - range.first, kPart))),
        half(InHalves ? static_cast<int>(range.end) : 0) {}

  GEMMTUNE_INLINE bool has(int row) const { return (isUp(row) ? row - kPart : row) < count; }
  GEMMTUNE_INLINE int placeOf(int row) const { return isUp(row) ? row - kPart + half : row; }

  // Rows past `last` repeat it. They only reach accumulators that are not stored.
  GEMMTUNE_INLINE int placeOf(int row, int last) const {
    return isUp(row) ? minOf(row - kPart, last) + half : minOf(row, last);
  }

  int count;  // that lie inside the operand, or inside each half
  int half;

 private:
  static GEMMTUNE_INLINE bool isUp(int row) { return InHalves && row >= kPart; }
};

}  // namespace gemmtune
