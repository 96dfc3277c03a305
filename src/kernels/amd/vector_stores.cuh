// The usual way in which the mfma family finishes a tile: in vectors along M, by buffer
// instructions. A tile that this does not apply to goes through common/tile_epilogue.cuh.
#pragma once

#include "kernels/amd/intrinsics.cuh"
#include "kernels/common/group_scheduler.cuh"
#include "kernels/common/tile_epilogue.cuh"

namespace gemmtune {

template <typename Problem, typename Config>
class VectorStores {
  using Output = typename Problem::Output;
  static constexpr int kRows = Config::SmemA::kTile, kColumns = Config::SmemB::kTile;

 public:
  static constexpr int kWidth = Config::Store::kWidth;
  using Accums = Vector<typename Problem::Accum, kWidth>;
  using Outputs = Vector<Output, kWidth>;

  GEMMTUNE_INLINE VectorStores(const KernelArguments& arguments, const GroupTile& work)
      : arguments_(arguments),
        epilogue_(arguments, work.batch),
        row_(work.firstRow<true, kRows>()),
        column_(work.firstRow<false, kColumns>()),
        rows_(minOf<Index>((kGroupsLimit<true> ? work.last : arguments.m) - row_, kRows)),
        columns_(minOf<Index>((kGroupsLimit<false> ? work.last : arguments.n) - column_, kColumns)),
        c_(tileOf(arguments.c, arguments.stridesC, work.batch), epilogue_.readsC()),
        d_(tileOf(arguments.d, arguments.stridesD, work.batch), true) {}

  // Returns whether these buffer stores can write the tile's finished sums.
  GEMMTUNE_INLINE bool applies() const {
    constexpr Index kLargestLd = kOutsideBuffer / sizeof(Output) / kColumns - kRows;
    return !kIsGated && epilogue_.hasAdjacentRows() && rows_ % kWidth == 0 &&
           arguments_.stridesD.ld <= kLargestLd &&
           (!epilogue_.readsC() || arguments_.stridesC.ld <= kLargestLd);
  }

  // Stores `Count` vectors, whose loads of C are in flight together. The ith is accumsOf(i), and
  // goes to coordOf(i) in the tile, unless that is outside D.
  template <int Count, typename CoordOf, typename AccumsOf>
  GEMMTUNE_INLINE void store(const CoordOf& coordOf, const AccumsOf& accumsOf) {
    Packed<Outputs> oldC[Count] = {};
    if (epilogue_.readsC()) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Count; ++i) {
        oldC[i] = c_.template load<Outputs>(offsetOf(coordOf(i), arguments_.stridesC));
      }
    }
    GEMMTUNE_UNROLL
    for (int i = 0; i < Count; ++i) {
      const Coord coord = coordOf(i);
      const Accums accum = accumsOf(i);
      // Features read and write more than C and D.
      if (Problem::kHasFeatures && !isInside(coord)) continue;
      d_.store(offsetOf(coord, arguments_.stridesD), finished(coord, accum, oldC[i]));
      // The compiler would otherwise copy all the accumulators out first.
      schedulingBarrier();
    }
  }

  GEMMTUNE_INLINE void finish() const { epilogue_.finish(); }

 private:
  GEMMTUNE_INLINE const Output* tileOf(const void* operand, const KernelStrides& strides,
                                       Index batch) const {
    return matrixOf<Problem, const Output>(operand, strides, batch) + row_ + column_ * strides.ld;
  }

  GEMMTUNE_INLINE Outputs finished(Coord coord, Accums accum, Outputs oldC) {
    typename Problem::Compute results[kWidth];
    epilogue_.compute(OutputFragment<kWidth>{row_ + coord.row, column_ + coord.column, kWidth, 1},
                      accum.at, oldC.at, results);
    Outputs values;
    GEMMTUNE_UNROLL
    for (int i = 0; i < kWidth; ++i) values.at[i] = convert<Output>(results[i]);
    return values;
  }

  GEMMTUNE_INLINE bool isInside(Coord coord) const {
    return coord.row < rows_ && coord.column < columns_;
  }

  GEMMTUNE_INLINE unsigned offsetOf(Coord coord, const KernelStrides& strides) const {
    const unsigned element = coord.column * static_cast<unsigned>(strides.ld) + coord.row;
    return isInside(coord) ? element * unsigned{sizeof(Output)} : kOutsideBuffer;
  }

  const KernelArguments& arguments_;
  Epilogue<Problem, kWidth> epilogue_;
  Index row_, column_;
  int rows_, columns_;
  RawBuffer<Config::Store::kCachePolicyC> c_;
  RawBuffer<Config::Store::kCachePolicyD> d_;
};

}  // namespace gemmtune
