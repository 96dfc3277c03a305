// The mma family's fragments of operands that have block scales. Each finds its scales behind its
// operand's K tile, where common/scale_loader.cuh has put them.
#pragma once

#include "kernels/common/scale_loader.cuh"
#include "kernels/sm80/accumulator_layout.cuh"

// Older targets lack its conversions, and have no kernels with block scales.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
#include "kernels/sm80/dequantize.cuh"
#endif

namespace gemmtune {

template <typename Stored, typename Multiplied>
class Dequantizer;

// Where a warp's rows and its part of a K tile start.
struct WarpOrigin {
  int row, k;
};

// An ordinary fragment, with the scales of the lane's accumulators along its side.
template <typename Fragment, typename Config, bool IsA>
class ScaledFragment : public Fragment {
  using Layout = ScaleLayoutOf<Config, IsA>;
  using Side = Conditional<IsA, typename Config::A, typename Config::B>;
  static constexpr int kPerSlot =
      (IsA ? Config::SmemA::kTile : Config::SmemB::kTile) / Layout::kRows;
  // Unless scales are per row, the whole warp has one scale.
  static constexpr bool kPerRow = Layout::kRows == 1;
  static constexpr int kAdjacent = kPerRow && !IsA ? 2 : 1;
  static constexpr int kEights = kPerRow ? 2 * Side::kBlocks : 1;

 public:
  GEMMTUNE_INLINE ScaledFragment(const KernelArguments& arguments, WarpOrigin origin, unsigned lane)
      : Fragment(arguments) {
    const int own = !kPerRow ? 0 : IsA ? rowOfAccum(lane, 0) : columnOfAccum(lane, 0);
    const int entry = origin.k / Layout::kDepth * kPerSlot + origin.row / Layout::kRows + own;
    toScales_ = opaque<int>(Layout::kOffset + entry * sizeof(float) -
                            Fragment::offsetOf(origin.row, origin.k, lane) *
                                sizeof(typename Fragment::Stored));
  }

  GEMMTUNE_INLINE void read(const typename Fragment::Stored* smem, int step) {
    Fragment::read(smem, step);
    const int k = step * Fragment::kStepDepth;
    if (k % Layout::kDepth != 0) return;
    const auto* const first =
        reinterpret_cast<const float*>(reinterpret_cast<const char*>(smem) + toScales_);
    GEMMTUNE_UNROLL
    for (int eight = 0; eight < kEights; ++eight) {
      scales_[eight] = loadVector<kAdjacent>(first + k / Layout::kDepth * kPerSlot + 8 * eight);
    }
  }

  // Returns the scale of accumulator `index` of the warp's nth instruction along this side.
  GEMMTUNE_INLINE float scaleOf(int n, int index) const {
    if constexpr (!kPerRow) return scales_[0].at[0];
    return IsA ? scales_[2 * n + index / 2].at[0] : scales_[n].at[index % kAdjacent];
  }

 private:
  int toScales_;  // in bytes, from where the lane reads its operand
  Vector<float, kAdjacent> scales_[kEights];
};

// A's fragment, from a 4-bit weight. A stage holds the weight's words as they lie in memory, so one
// read gives a lane eight steps of a row.
template <typename Problem, typename Config>
class PackedFragment {
  using Layout = ScaleLayoutOf<Config, true>;
  using Weights = Dequantizer<typename Problem::A::Stored, typename Problem::A::Multiplied>;
  // A row's part of a slot: a scale with any zero point, or four scales that are bytes.
  using Unit = Conditional<Layout::kRows == 8, unsigned short, unsigned>;
  static constexpr int kEights = 2 * Config::A::kBlocks;
  static constexpr bool kScalesAreBytes = BlocksOfA::kAdjacentAlongK > 1;
  static constexpr int kScaleDepth = kScalesAreBytes ? BlocksOfA::kBlockDepth : Layout::kDepth;

 public:
  static constexpr int kStepDepth = 16;

  GEMMTUNE_INLINE PackedFragment(const KernelArguments& /*arguments*/, WarpOrigin origin,
                                 unsigned lane) {
    const int unit = origin.k / Layout::kDepth * Config::SmemA::kTile + origin.row + lane / 4;
    toScales_ = opaque<int>(Layout::kOffset + unit * sizeof(Unit) -
                            offsetOf(origin.row, origin.k, lane) * sizeof(unsigned));
  }

  // Eight rows have a word for each K.
  static GEMMTUNE_INLINE int offsetOf(int row, int k, unsigned lane) {
    return row / kPackedRows * Config::kTileK + k + 4 * lane;
  }

  GEMMTUNE_INLINE void read(const unsigned* smem, int step) {
    const int k = step * kStepDepth;
    const auto* const units =
        reinterpret_cast<const Unit*>(reinterpret_cast<const char*>(smem) + toScales_);
    GEMMTUNE_UNROLL
    for (int eight = 0; eight < kEights; ++eight) {
      if (k % kPackedDepth == 0) words_[eight] = loadVector<4>(smem + eight * Config::kTileK + k);
      if (k % Layout::kDepth == 0) {
        units_[eight] = units[k / Layout::kDepth * Config::SmemA::kTile + 8 * eight];
      }
      if (k % kScaleDepth == 0) {
        weights_[eight] = Weights(kScalesAreBytes ? units_[eight] >> k / kScaleDepth % 4 * 8 & 0xFF
                                                  : units_[eight]);
      }
      const unsigned word = words_[eight].at[k % kPackedDepth / 32];
      at[eight / 2][eight % 2] = weights_[eight].pair(word, step % 2 * 2);
      at[eight / 2][eight % 2 + 2] = weights_[eight].pair(word, step % 2 * 2 + 1);
    }
  }

  unsigned at[Config::A::kBlocks][4];

 private:
  int toScales_;
  Vector<unsigned, 4> words_[kEights];
  unsigned units_[kEights];
  Weights weights_[kEights];
};

}  // namespace gemmtune
