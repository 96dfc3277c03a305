// The portable GPU family: tiles in LDS, multiplied with ordinary multiply-adds.
#pragma once

#include "kernels/source/slice_pipeline.h"

namespace gemmtune {

// A lane's elements of one operand, for Side::kReadDepth steps of K.
template <typename Source, typename Slice, typename Side>
struct Fragment {
  GEMMTUNE_INLINE explicit Fragment(const KernelArguments& arguments) : source(arguments) {}

  // Lanes interleave their vectors, so that neighbours read neighbouring LDS banks.
  static GEMMTUNE_INLINE constexpr int rowOf(int lane, int element) {
    constexpr int kWidth = Side::kVectorWidth;
    return (element / kWidth * Side::kLanes + lane) * kWidth + element % kWidth;
  }

  // `lds` points at the lane's first element. Steps that are already held are not read again.
  GEMMTUNE_INLINE void read(const typename Source::Stored* lds, int step) {
    if (step % Side::kReadDepth != 0) return;
    constexpr int kWidth = Side::kVectorWidth * Side::kReadDepth;  // one of the two is 1
    GEMMTUNE_UNROLL
    for (int element = 0; element < Side::kPerLane; element += Side::kVectorWidth) {
      const auto vector = loadVector<kWidth>(lds + ldsOffset<Slice>(rowOf(0, element), step));
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        at[i % Side::kReadDepth][element + i / Side::kReadDepth] = source.wide(vector.at[i]);
      }
    }
  }

  Source source;
  typename Source::Wide at[Side::kReadDepth][Side::kPerLane];
};

template <typename Problem, typename Config>
class Tiled {
  using Sum = typename Problem::Sum;
  using A = typename Config::A;
  using B = typename Config::B;
  using SliceA = typename Config::SliceA;
  using SliceB = typename Config::SliceB;
  using FragmentA = Fragment<Factor<Problem, typename Problem::A>, SliceA, A>;
  using FragmentB = Fragment<Factor<Problem, typename Problem::B>, SliceB, B>;
  static constexpr int kSteps = Config::kDepth / Config::kLocalSplit;

 public:
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, Place place) {
    computeTiles<Problem, Config, Tiled>(arguments, place);
  }

  GEMMTUNE_INLINE explicit Tiled(unsigned lane) {
    constexpr unsigned kLanesPerSplit = A::kLanes * B::kLanes;
    localSplit_ = lane / kLanesPerSplit;
    lane %= kLanesPerSplit;
    if constexpr (A::kLanes % 8 == 0 && B::kLanes % 4 == 0) {
      // 32 lanes cover 8 x 4, so that each of their LDS reads is at most 128 bytes.
      laneM_ = lane / 32 % (A::kLanes / 8) * 8 + lane % 8;
      laneN_ = lane / 32 / (A::kLanes / 8) * 4 + lane / 8 % 4;
    } else {
      laneM_ = lane % A::kLanes;
      laneN_ = lane / A::kLanes;
    }
  }

  template <typename Pipeline>
  GEMMTUNE_INLINE void accumulate(const KernelArguments& arguments, Pipeline& pipeline) {
    const int k = localSplit_ * kSteps;
    feed<kSteps>(pipeline, *this, FragmentA(arguments),
                 ldsOffset<SliceA>(FragmentA::rowOf(laneM_, 0), k), FragmentB(arguments),
                 ldsOffset<SliceB>(FragmentB::rowOf(laneN_, 0), k));
  }

  // Back and forth, so that each multiply-add shares an operand with the one before it. The shared
  // one is the one read along K, whose register bank changes from step to step.
  GEMMTUNE_INLINE void multiply(const FragmentA& a, const FragmentB& b, int step) {
    constexpr bool kSharesA = A::kReadDepth > B::kReadDepth;
    constexpr int kRun = kSharesA ? B::kPerLane : A::kPerLane;
    GEMMTUNE_UNROLL
    for (int shared = 0; shared < (kSharesA ? A::kPerLane : B::kPerLane); ++shared) {
      GEMMTUNE_UNROLL
      for (int turn = 0; turn < kRun; ++turn) {
        const int other = shared % 2 == 0 ? turn : kRun - 1 - turn;
        const int i = kSharesA ? shared : other, j = kSharesA ? other : shared;
        multiplyAdd(sums_[j][i], a.at[step % A::kReadDepth][i], b.at[step % B::kReadDepth][j]);
      }
    }
#ifdef __AMDGCN__
    // The stores to LDS that come next can branch. AMD's compiler would put off all of the slice's
    // multiplying until after them, and keep every operand in a register until then.
    if (step == kSteps - (Config::kReadAhead ? 2 : 1)) {
      GEMMTUNE_UNROLL
      for (int j = 0; j < B::kPerLane; ++j) {
        GEMMTUNE_UNROLL
        for (int i = 0; i < A::kPerLane; ++i) computeByNow(sums_[j][i]);
      }
    }
#endif
  }

  template <typename Output>
  GEMMTUNE_INLINE void store(Output& output) const {
    if constexpr (Problem::kPlain && !kIsComplex<Sum> && Config::kLocalSplit == 1 &&
                  A::kVectorWidth <= Output::kWidth) {
      PlainTarget<Sum> target;
      if (output.template findPlainTarget<A::kVectorWidth>(target)) {
        return storeFromRegisters(target, output.rows, output.columns);
      }
    }
    storeThroughLds(output);
  }

 private:
  GEMMTUNE_INLINE void storeFromRegisters(const PlainTarget<Sum>& target, int rows,
                                          int columns) const {
    constexpr int kWidth = A::kVectorWidth;
    constexpr int kVectors = A::kPerLane / kWidth;
    GEMMTUNE_UNROLL
    for (int j = 0; j < B::kPerLane; ++j) {
      const int column = FragmentB::rowOf(laneN_, j);
      if (column >= columns) return;

      // C may be D, so the compiler cannot gather the loads ahead of the stores by itself.
      Vector<Sum, kWidth> values[kVectors] = {};
      GEMMTUNE_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const int row = FragmentA::rowOf(laneM_, v * kWidth);
        if (target.c != nullptr && row < rows) {
          values[v] = loadVector<kWidth>(target.c + column * target.ldc + row);
        }
      }
      GEMMTUNE_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const int row = FragmentA::rowOf(laneM_, v * kWidth);
        GEMMTUNE_UNROLL
        for (int i = 0; i < kWidth; ++i) {
          values[v].at[i] = target.result(sums_[j][v * kWidth + i], values[v].at[i]);
        }
        if (row < rows) storeVector(target.d + column * target.ldd + row, values[v]);
      }
    }
  }

  // Serves any D, and is where local splits meet. In each round every lane gives some columns.
  template <typename Output>
  GEMMTUNE_INLINE void storeThroughLds(Output& output) const {
    constexpr int kRows = SliceA::kTile;
    constexpr int kPerRound = Config::kColumnsPerRound;
    // Wide stores would tie the sums to adjacent registers, and so to the banks that A is in.
    using Staged = Choose<kIsComplex<Sum>, Sum, volatile Sum>;
    Sum* const staged = reinterpret_cast<Sum*>(sharedMemory());
    barrier();
    GEMMTUNE_ROLLED
    for (int first = 0; first < B::kPerLane; first += kPerRound) {
      GEMMTUNE_UNROLL
      for (int each = 0; each < B::kPerLane; each += kPerRound) {
        if (!isPass(each, first)) continue;
        GEMMTUNE_UNROLL
        for (int j = 0; j < kPerRound; ++j) {
          Staged* const column =
              staged + ((localSplit_ * kPerRound + j) * B::kLanes + laneN_) * kRows;
          GEMMTUNE_UNROLL
          for (int i = 0; i < A::kPerLane; ++i)
            column[FragmentA::rowOf(laneM_, i)] = sums_[each + j][i];
        }
      }
      output.template drain<kRows, kPerRound * B::kLanes, kRows, Config::kLocalSplit>(
          staged, [&](Cell cell) {
            return Cell{cell.row,
                        FragmentB::rowOf(cell.column % B::kLanes, first + cell.column / B::kLanes)};
          });
    }
  }

  int laneM_, laneN_, localSplit_;
  Sum sums_[B::kPerLane][A::kPerLane] = {};
};

}  // namespace gemmtune
