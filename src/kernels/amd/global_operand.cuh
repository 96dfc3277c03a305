// A workgroup's rows of A or B in global memory, as K tiles. A K tile is a set of lines, a leading
// dimension apart, that run along the rows or along K.
#pragma once

#include "kernels/amd/fragment.cuh"
#include "kernels/amd/intrinsics.cuh"

namespace gemmtune {

// The K tiles [begin, end), from `next` on and wrapping round. `left` of them are still to load.
struct KTiles {
  int begin, end, next, left;
};

template <typename Problem, typename Traits, typename Side, int Rows, int Depth>
class GlobalOperand {
  using Source = Operand<Problem, Traits>;
  using T = typename Traits::Stored;
  static constexpr bool kIsKMajor = Traits::kIsKMajor;
  static constexpr unsigned kBytes = sizeof(T);

 public:
  GEMMTUNE_INLINE GlobalOperand(const KernelArguments& arguments, Index batch, Index tile)
      : origin_(uniform(Source::matrix(arguments, batch) +
                        tile * Rows * (kIsKMajor ? Source::strides(arguments).ld : 1))),
        ldBytes_(static_cast<unsigned>(Source::strides(arguments).ld) * kBytes),
        rows_(static_cast<int>(minOf<Index>(Source::rows(arguments) - tile * Rows, Rows))),
        isDense_(Source::strides(arguments).ld == Source::rows(arguments)) {}

  // Counts the first K tiles, which vectors of `Width` can load with no guards. A vector may reach
  // over the last row only where the next line follows with no gap.
  template <int Width>
  GEMMTUNE_INLINE int wholeTiles(Index k) const {
    if (kIsKMajor || rows_ % Width == 0) return k / Depth;
    return isDense_ ? maxOf<Index>(k - (Width - 1), 0) / Depth : 0;
  }

  GEMMTUNE_INLINE bool isAlignedToWords() const {
    return (reinterpret_cast<unsigned long long>(origin_) | ldBytes_) % 4 == 0;
  }

  // Rows past the edge repeat the last vector. They only reach accumulators that are not stored.
  template <int Width>
  GEMMTUNE_INLINE unsigned offsetOf(RowAndK place) const {
    return bytesTo({minOf(place.row, kIsKMajor ? rows_ - 1 : (rows_ - 1) & -Width), place.k});
  }

  // Goes to the next of the K tiles. After the last, loads reach no memory.
  GEMMTUNE_INLINE void advance(KTiles& tiles) {
    seek(tiles.next, tiles.left > 0);
    tiles.next = tiles.next + 1 == tiles.end ? tiles.begin : tiles.next + 1;
    --tiles.left;
  }

  GEMMTUNE_INLINE void seek(int tileK, bool exists = true) {
    const unsigned stride = Depth * (kIsKMajor ? kBytes : ldBytes_);
    buffer_ = {reinterpret_cast<const char*>(origin_) + Index{stride} * unsigned(tileK), exists};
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

  // The rest are for a K tile of which only `depth` lies inside the matrix.

  // How far the matrix goes along a line.
  GEMMTUNE_INLINE int lengthOf(int depth) const { return kIsKMajor ? depth : rows_; }

  // Gives zeros unless the whole vector is inside.
  template <int Width>
  GEMMTUNE_INLINE Vector<T, Width> loadIfInside(RowAndK place, int depth) const {
    return buffer_.template load<Vector<T, Width>>(
        isInside(place, Width - 1, depth) ? bytesTo(place) : kOutsideBuffer);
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
  static GEMMTUNE_INLINE RowAndK along(RowAndK place, int elements) {
    return {place.row + (kIsKMajor ? 0 : elements), place.k + (kIsKMajor ? elements : 0)};
  }

  GEMMTUNE_INLINE bool isInside(RowAndK place, int element, int depth) const {
    return along(place, element).row < rows_ && along(place, element).k < depth;
  }

  GEMMTUNE_INLINE unsigned bytesTo(RowAndK place) const {
    return kIsKMajor ? place.row * ldBytes_ + place.k * kBytes
                     : place.k * ldBytes_ + place.row * kBytes;
  }

  const T* origin_;
  unsigned ldBytes_;
  int rows_;
  bool isDense_;
  RawBuffer<Side::kCachePolicy> buffer_;
  unsigned lineBytes_ = 0;
};

}  // namespace gemmtune
