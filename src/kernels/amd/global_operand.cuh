// A workgroup's rows of A or B in global memory, as K tiles. A K tile is a set of lines, a leading
// dimension apart, that run along the rows or along K.
#pragma once

#include "kernels/amd/fragment.cuh"
#include "kernels/amd/intrinsics.cuh"
#include "kernels/common/block_scales.cuh"
#include "kernels/common/group_scheduler.cuh"

namespace gemmtune {

// The K tiles [begin, end), from `next` on and wrapping round. `left` of them are still to load.
struct KTiles {
  int begin, end, next, left;

  GEMMTUNE_INLINE void advance() {
    next = next + 1 == end ? begin : next + 1;
    --left;
  }
};

// One operand's side of a tile of work.
struct OperandTile {
  const GroupTile& work;
  Index batch, number;
};

template <typename Problem, typename Traits, typename Side, int Rows, int Depth>
class GlobalOperand {
  using Source = Operand<Problem, Traits>;
  using T = typename Traits::Stored;
  static constexpr bool kIsKMajor = Traits::kIsKMajor;
  static constexpr unsigned kBytes = sizeof(T);
  static constexpr bool kIsA = kSame<Traits, typename Problem::A>;
  static constexpr bool kInHalves = kIsInHalves<kIsA>;
  // Only block scales make the K tiles start before their group.
  static constexpr bool kSkipsK = kGroupsDivideK && (BlocksOfA::kExist || BlocksOfB::kExist);

 public:
  GEMMTUNE_INLINE GlobalOperand(const KernelArguments& arguments, const OperandTile& tile)
      : origin_(uniform(Source::matrix(arguments, tile.batch) +
                        rangeOf(arguments, tile).first *
                            (kIsKMajor ? Source::strides(arguments).ld : 1) +
                        tile.work.firstK() * Source::strideK(arguments))),
        ldBytes_(static_cast<unsigned>(Source::strides(arguments).ld) * kBytes),
        rows_(rangeOf(arguments, tile)),
        isDense_(Source::strides(arguments).ld == Source::rows(arguments)),
        skippedK_(tile.work.skippedK()) {}

  // Counts the first K tiles, which vectors of `Width` can load with no guards. A vector may reach
  // over the last row only where the next line follows with no gap.
  template <int Width>
  GEMMTUNE_INLINE int wholeTiles(Index k) const {
    if (kSkipsK && skippedK_ > 0) return 0;
    if (kIsKMajor || rows_.count % Width == 0) return k / Depth;
    return isDense_ ? maxOf<Index>(k - (Width - 1), 0) / Depth : 0;
  }

  GEMMTUNE_INLINE bool isAlignedToWords() const {
    return (reinterpret_cast<unsigned long long>(origin_) | ldBytes_) % 4 == 0;
  }

  // Rows past the edge repeat the last vector. They only reach accumulators that are not stored.
  template <int Width>
  GEMMTUNE_INLINE unsigned offsetOf(RowAndK place) const {
    const int last = kIsKMajor ? rows_.count - 1 : (rows_.count - 1) & -Width;
    return bytesTo({rows_.placeOf(place.row, last), place.k});
  }

  // Goes to the next of the K tiles. After the last, loads reach no memory.
  GEMMTUNE_INLINE void advance(KTiles& tiles) {
    seek(tiles.next, tiles.left > 0);
    tiles.advance();
  }

  GEMMTUNE_INLINE void seek(int tileK, bool exists = true) {
    const unsigned stride = Depth * (kIsKMajor ? kBytes : ldBytes_);
    buffer_ = {reinterpret_cast<const char*>(origin_) + Index{stride} * unsigned(tileK), exists};
    if constexpr (kSkipsK) skippedHere_ = tileK == 0 ? skippedK_ : 0;
    if constexpr (!kIsKMajor) lineBytes_ = opaqueScalar(ldBytes_);
  }

  // These load from `k` further on than the offset. That is a constant, and costs no register.
  template <int Width>
  GEMMTUNE_INLINE Vector<T, Width> load(unsigned offset, int k) const {
    using V = Vector<T, Width>;
    return kIsKMajor ? buffer_.template load<V>(offset + k * kBytes)
                     : buffer_.template load<V>(offset, k * lineBytes_);
  }

  template <int Width>
  GEMMTUNE_INLINE void loadToLds(int first, unsigned offset, int k) const {
    buffer_.template loadToLds<Width * kBytes>(first, offset,
                                               k * (kIsKMajor ? kBytes : lineBytes_));
  }

  // The remaining methods load a partial K tile, of which only `depth` lies inside the matrix.

  // Returns how far the matrix goes along a line. No vector straddles the end of a half.
  GEMMTUNE_INLINE int lengthOf(int depth) const {
    return kIsKMajor ? depth : kInHalves ? Rows : rows_.count;
  }

  // Gives zeros unless the whole vector is inside.
  template <int Width>
  GEMMTUNE_INLINE Vector<T, Width> loadIfInside(RowAndK place, int depth) const {
    auto values = buffer_.template load<Vector<T, Width>>(
        isInside(place, Width - 1, depth) ? bytesTo({rows_.placeOf(place.row), place.k})
                                          : kOutsideBuffer);
    if constexpr (kSkipsK) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < Width; ++i) {
        if (along(place, i).k < skippedHere_) values.at[i] = {};
      }
    }
    return values;
  }

  // Goes element by element, with zeros outside.
  template <int Width>
  GEMMTUNE_INLINE Vector<T, Width> gather(RowAndK place, int depth) const {
    Vector<T, Width> values;
    GEMMTUNE_UNROLL
    for (int i = 0; i < Width; ++i) values.at[i] = loadIfInside<1>(along(place, i), depth).at[0];
    return values;
  }

 private:
  static GEMMTUNE_INLINE GroupRange rangeOf(const KernelArguments& arguments,
                                            const OperandTile& tile) {
    return tile.work.rowsToLoad<kIsA, Rows, kIsKMajor>(arguments, tile.number);
  }

  static GEMMTUNE_INLINE RowAndK along(RowAndK place, int elements) {
    return {place.row + (kIsKMajor ? 0 : elements), place.k + (kIsKMajor ? elements : 0)};
  }

  GEMMTUNE_INLINE bool isInside(RowAndK place, int element, int depth) const {
    return rows_.has(along(place, element).row) && along(place, element).k < depth;
  }

  GEMMTUNE_INLINE unsigned bytesTo(RowAndK place) const {
    return kIsKMajor ? place.row * ldBytes_ + place.k * kBytes
                     : place.k * ldBytes_ + place.row * kBytes;
  }

  const T* origin_;
  unsigned ldBytes_;
  TileRows<Rows, kInHalves> rows_;
  bool isDense_;
  int skippedK_, skippedHere_ = 0;
  RawBuffer<Side::kCachePolicy> buffer_;
  unsigned lineBytes_ = 0;
};

}  // namespace gemmtune
