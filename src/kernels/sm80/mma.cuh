// The mma family: a multistage GEMM on mma.sync, from sm_75. It runs in the skeleton of
// common/mainloop.cuh.
//
// A thread block is A::kWarps x B::kWarps x kLocalSplit warps. Each warp holds A::kBlocks x
// B::kBlocks blocks of 16 x 16 accumulators, and each of those takes two m16n8 instructions a step.
#pragma once

#include "kernels/common/copy_pipeline.cuh"
#include "kernels/common/tf32x3.cuh"
#include "kernels/sm80/accumulator_layout.cuh"
#include "kernels/sm80/mma_atom.cuh"
#include "kernels/sm80/scaled_fragments.cuh"

// The generated source gives the compute capability only where sm_80's instructions do not serve.
#ifndef GEMMTUNE_MMA_CAPABILITY
#define GEMMTUNE_MMA_CAPABILITY 80
#endif

namespace gemmtune {

// A lane's registers of one operand, for one step of K. A block is 16 rows by 8 words, in four
// quarters, which are ldmatrix's matrices. Lane l holds word l % 4 of row l / 4 of each quarter.
template <typename Problem, typename Traits, typename Smem, typename Side>
class MmaFragment {
  using Source = Operand<Problem, Traits>;
  using Element = typename Traits::Multiplied;
  static constexpr bool kIsA = kSame<Traits, typename Problem::A>;

 public:
  using Stored = typename Traits::Stored;
  using Word = Conditional<sizeof(Element) == 8, double, unsigned>;
  static constexpr int kPerWord = sizeof(Word) / sizeof(Element);
  static constexpr int kStepDepth = 8 * kPerWord;

  GEMMTUNE_INLINE explicit MmaFragment(const KernelArguments& arguments) : source_(arguments) {}

  // Gives the offset of the lane's first read, for a warp whose rows and K start here.
  static GEMMTUNE_INLINE int offsetOf(int row, int k, unsigned lane) {
    if constexpr (Side::kUsesLdmatrix) {
      const int line = lane % 8;
      return smemOffset<Smem>(row + rowOf(lane / 8) + (Smem::kIsKMajorInSmem ? line : 0),
                              k + depthOf(lane / 8) + (Smem::kIsKMajorInSmem ? 0 : line));
    } else {
      return smemOffset<Smem>(row + lane / 4, k + lane % 4 * kPerWord);
    }
  }

  GEMMTUNE_INLINE void read(const Stored* smem, int step) {
    GEMMTUNE_UNROLL
    for (int block = 0; block < Side::kBlocks; ++block) {
      const auto* const origin = smem + smemOffset<Smem>(kMmaM * block, step * kStepDepth);
      if constexpr (Side::kUsesLdmatrix) {
        ldmatrix<!Smem::kIsKMajorInSmem>(at[block], origin);
      } else {
        GEMMTUNE_UNROLL
        for (int quarter = 0; quarter < 4; ++quarter) {
          Vector<Element, kPerWord> word;
          GEMMTUNE_UNROLL
          for (int i = 0; i < kPerWord; ++i) {
            word.at[i] =
                source_.multiplied(origin[smemOffset<Smem>(rowOf(quarter), depthOf(quarter) + i)]);
          }
          at[block][quarter] = bitCast<Word>(word);
        }
      }
    }
  }

  Word at[Side::kBlocks][4];

 private:
  // The quarters come in the order that makes each instruction's registers adjacent.
  static GEMMTUNE_INLINE constexpr int rowOf(int quarter) {
    return (kIsA ? quarter % 2 : quarter / 2) * 8;
  }
  static GEMMTUNE_INLINE constexpr int depthOf(int quarter) {
    return (kIsA ? quarter / 2 : quarter % 2) * 4 * kPerWord;
  }

  Source source_;
};

template <typename Problem, typename Config>
class Mma {
  using Accum = typename Problem::Accum;
  using A = typename Config::A;
  using B = typename Config::B;
  using PlainA = MmaFragment<Problem, typename Problem::A, typename Config::SmemA, A>;
  using PlainB = MmaFragment<Problem, typename Problem::B, typename Config::SmemB, B>;
  static constexpr bool kPacked = kIsPacked<typename Problem::A::Stored>;
  static constexpr bool kScalesA = BlocksOfA::kExist && !kPacked, kScalesB = BlocksOfB::kExist;
  using FragmentA =
      Conditional<kPacked, PackedFragment<Problem, Config>,
                  Conditional<kScalesA, ScaledFragment<PlainA, Config, true>, PlainA>>;
  using FragmentB = Conditional<kScalesB, ScaledFragment<PlainB, Config, false>, PlainB>;
  static constexpr int kWarpRows = kMmaM * A::kBlocks;
  static constexpr int kWarpColumns = kMmaM * B::kBlocks;
  static constexpr int kSplitDepth = Config::kTileK / Config::kLocalSplit;
  // Without fences, the compiler issues so many blocks before promoting any that it spills.
  static constexpr bool kFencesProducts =
      (kIsFloat8<typename Problem::A::Multiplied> || kScalesA || kScalesB) &&
      A::kBlocks * B::kBlocks >= 4;

 public:
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, ThreadId id) {
    runWithCopyPipeline<Problem, Config, Mma>(arguments, id);
  }

  GEMMTUNE_INLINE explicit Mma(unsigned thread)
      : lane_(thread % kWarpSize),
        warpM_(thread / kWarpSize % A::kWarps),
        warpN_(thread / kWarpSize / A::kWarps % B::kWarps),
        localSplit_(Config::kLocalSplit == 1 ? 0 : thread / kWarpSize / A::kWarps / B::kWarps) {}

  template <typename Pipeline>
  GEMMTUNE_INLINE void accumulate(const KernelArguments& arguments, Pipeline& pipeline) {
    const int k = localSplit_ * kSplitDepth;
    mainloop<kSplitDepth / FragmentA::kStepDepth>(
        pipeline, *this, fragmentAt<FragmentA, kWarpRows>(arguments, warpM_, k),
        FragmentA::offsetOf(warpM_ * kWarpRows, k, lane_),
        fragmentAt<FragmentB, kWarpColumns>(arguments, warpN_, k),
        FragmentB::offsetOf(warpN_ * kWarpColumns, k, lane_));
  }

  // The order is serpentine, so that each instruction reuses an operand of the one before it.
  GEMMTUNE_INLINE void multiply(const FragmentA& a, const FragmentB& b, int /*step*/) {
    GEMMTUNE_UNROLL
    for (int j = 0; j < 2 * B::kBlocks; ++j) {
      if constexpr (kFencesProducts) {
        if (j * A::kBlocks % 8 < A::kBlocks) schedulingFence();
      }
      GEMMTUNE_UNROLL
      for (int iter = 0; iter < A::kBlocks; ++iter) {
        const int i = j % 2 == 0 ? iter : A::kBlocks - 1 - iter;
        const auto* const fromB = &b.at[j / 2][j % 2 * 2];
        if constexpr (Config::kTf32x3) {
          multiplyTf32x3(&accum_[i][4 * j], &partials_[i][4 * j], partsOf<4>(a.at[i]),
                         partsOf<2>(fromB));
        } else if constexpr (kScalesA || kScalesB) {
          multiplyScaled(a, b, i, j);
        } else {
          multiplyAccumulate<typename Problem::A::Multiplied, typename Problem::B::Multiplied,
                             GEMMTUNE_MMA_CAPABILITY>(&accum_[i][4 * j], a.at[i], fromB[0],
                                                      fromB[1]);
        }
      }
    }
  }

  // In each round, every warp stages some of its columns. The epilogue adds up the local splits.
  template <typename Output>
  GEMMTUNE_INLINE void store(Output& output) const {
    constexpr int kColumns = Config::kColumnsPerRound;
    constexpr int kStride = Config::kStagingStride;
    Accum* const staged = reinterpret_cast<Accum*>(sharedMemory());
    Accum* const own =
        staged + (localSplit_ * B::kWarps + warpN_) * kColumns * kStride + warpM_ * kWarpRows;
    syncThreads();
    GEMMTUNE_NO_UNROLL
    for (int round = 0; round < kWarpColumns / kColumns; ++round) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < A::kBlocks; ++i) {
        stageAccum<kColumns, kStride>(own + kMmaM * i, accum_[i], round, lane_);
      }
      output.template storeStaged<kWarpRows * A::kWarps, kColumns * B::kWarps, kStride,
                                  Config::kLocalSplit>(staged, [&](Coord coord) {
        return Coord{coord.row, coord.column / kColumns * kWarpColumns + round * kColumns +
                                    coord.column % kColumns};
      });
    }
  }

 private:
  template <typename Fragment, int WarpRows>
  GEMMTUNE_INLINE Fragment fragmentAt(const KernelArguments& arguments, [[maybe_unused]] int warp,
                                      [[maybe_unused]] int k) const {
    if constexpr (kSame<Fragment, PlainA> || kSame<Fragment, PlainB>) {
      return Fragment(arguments);
    } else {
      return Fragment(arguments, {warp * WarpRows, k}, lane_);
    }
  }

  // An instruction on 8-bit floats is promoted in any case, so it takes its scales on the way.
  GEMMTUNE_INLINE void multiplyScaled(const FragmentA& a, const FragmentB& b, int i, int j) {
    const unsigned* const fromB = &b.at[j / 2][j % 2 * 2];
    float partial[4] = {};
    const float factor =
        multiplyFromZero<typename Problem::A::Multiplied, typename Problem::B::Multiplied,
                         GEMMTUNE_MMA_CAPABILITY>(partial, a.at[i], fromB[0], fromB[1]);
    GEMMTUNE_UNROLL
    for (int index = 0; index < 4; ++index) {
      float scale = factor;
      if constexpr (kScalesA) scale *= a.scaleOf(i, index);
      if constexpr (kScalesB) scale *= b.scaleOf(j, index);
      accum_[i][4 * j + index] += scale * partial[index];
    }
  }

  template <int Count>
  static GEMMTUNE_INLINE Tf32Parts<Count> partsOf(const unsigned* words) {
    Tf32Parts<Count> parts;
    GEMMTUNE_UNROLL
    for (int i = 0; i < Count; ++i) parts.set(i, bitCast<float>(words[i]));
    return parts;
  }

  // The small products go first, where truncating loses nothing of note.
  static GEMMTUNE_INLINE void multiplyTf32x3(float* accum, float* partial, const Tf32Parts<4>& a,
                                             const Tf32Parts<2>& b) {
    mmaSync<Tf32>(partial, a.low, b.high[0], b.high[1]);
    mmaSync<Tf32>(partial, a.high, b.low[0], b.low[1]);
    mmaSync<Tf32>(partial, a.high, b.high[0], b.high[1]);
    GEMMTUNE_UNROLL
    for (int i = 0; i < 4; ++i) promote(accum[i], partial[i]);
  }

  int lane_, warpM_, warpN_, localSplit_;
  Accum accum_[A::kBlocks][8 * B::kBlocks] = {};
  Accum partials_[A::kBlocks][Config::kTf32x3 ? 8 * B::kBlocks : 1] = {};
};

}  // namespace gemmtune
