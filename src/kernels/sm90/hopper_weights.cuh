// Hopper's main loop for a 4-bit or 8-bit weight under 16-bit activations. TMA loads the weight as
// it is stored. Each warp widens its 16 rows in registers, and gives them to wgmma from there.
//
// There are two sets of fragments, so one slab is widened while the one before it is multiplied:
//
//     threads        | widen 0 | widen 1 | widen 2 | widen 3 |
//     tensor cores             | wgmma 0 | wgmma 1 | wgmma 2 |
#pragma once

#include "kernels/sm80/dequantize.cuh"
#include "kernels/sm90/hopper_scales.cuh"

namespace gemmtune {

template <typename Problem, typename Config>
class WeightMainloop {
  using Pipeline = HopperPipeline<Config>;
  using Stored = typename Problem::A::Stored;
  using Multiplied = typename Problem::A::Multiplied;
  static constexpr bool kPacked = kIsPacked<Stored>;
  static constexpr int kMmas = Config::A::kPerWarpGroup / kWgmmaM;
  static constexpr int kAccumsPerMma = Config::B::kPerWarpGroup / 2;
  static constexpr int kSlabsPerChunk = 2;
  // An 8-bit weight's scales multiply its sums: each chunk's, or the whole sum if they never
  // change.
  static constexpr bool kScalesSums = !kPacked && BlocksOfA::kExist;
  static constexpr bool kPromotes = kScalesSums && BlocksOfA::kBlockDepth != kAllOfK;

  using Accums = float[kMmas][kAccumsPerMma];
  // Registers 0 and 2 of a step are of the thread's upper row, and 1 and 3 of the one 8 below.
  using Fragments = unsigned[kMmas][kStepsPerAtom][4];

  // What a thread has of one row's chunk of a packed weight.
  struct PackedRow {
    Vector<unsigned, 4> words;
    unsigned entries[kChunkK / 32];
  };

 public:
  // `row` and `column` are where the warp group's part starts in the tile.
  GEMMTUNE_INLINE WeightMainloop(int row, int column, unsigned thread)
      : row_(row), column_(column), thread_(thread) {}

  GEMMTUNE_INLINE void run(Accums& accum, Pipeline& pipeline, int tilesK) const {
    Accums partial = {};
    Accums& sums = kScalesSums ? partial : accum;
    Fragments fragments[kSlabsPerChunk];
    PackedRow packed[kMmas][2];
    int previous = -1;  // the stage whose wgmmas are in flight
    GEMMTUNE_UNROLL
    for (auto& ofMma : sums) fenceAccum(ofMma);
    GEMMTUNE_NO_UNROLL
    for (; tilesK > 0; --tilesK) {
      unsigned address;
      const int stage = pipeline.consumerWait(address);
      GEMMTUNE_UNROLL
      for (int slab = 0; slab < Config::kAtomsK; ++slab) {
        const int inChunk = slab % kSlabsPerChunk;
        if constexpr (kPacked) {
          if (inChunk == 0) readPacked(packed, stage, slab / kSlabsPerChunk);
          dequantize(fragments[inChunk], packed, inChunk);
        } else {
          widenBytes(fragments[inChunk], stage, slab);
        }
        issue(sums, fragments[inChunk], address, slab, !kPromotes || inChunk > 0);

        // The slab before this one has then finished, which frees its fragments.
        wgmmaWait<1>();
        if (slab == 0 && previous >= 0) pipeline.consumerRelease(previous, thread_);
        if constexpr (kPromotes) {
          if (inChunk > 0) promote(accum, partial, stage, slab / kSlabsPerChunk);
        }
      }
      previous = stage;
    }
    wgmmaWait<0>();
    GEMMTUNE_UNROLL
    for (auto& ofMma : sums) fenceAccum(ofMma);
    if (previous < 0) return;
    if constexpr (kScalesSums && !kPromotes) promote(accum, partial, previous, 0);
    pipeline.consumerRelease(previous, thread_);
  }

 private:
  // The row is counted within the tile. The thread's other row of a wgmma is 8 further on.
  GEMMTUNE_INLINE int upperRowOf(int mma) const {
    return row_ + mma * kWgmmaM + thread_ / kWarpSize * kMmaM + rowOfAccum(thread_, 0);
  }

  // A chunk of 8 rows is 512 bytes, and has 16 for each lane in turn.
  GEMMTUNE_INLINE void readPacked(PackedRow (&packed)[kMmas][2], int stage, int chunk) const {
    using Scales = WeightScales<Config>;
    const auto* const words = reinterpret_cast<const unsigned*>(Pipeline::weightOf(stage, chunk));
    GEMMTUNE_UNROLL
    for (int line = 0; line < 2 * kMmas; ++line) {
      PackedRow& own = packed[line / 2][line % 2];
      const int row = upperRowOf(line / 2) + line % 2 * 8;
      own.words = loadVector<4>(words + (row * 4 + thread_ % 4) * 4);
      GEMMTUNE_UNROLL
      for (int entry = 0; entry < kChunkK / Scales::kLineDepth; ++entry) {
        own.entries[entry] =
            Scales::entryAt(stage, row, chunk * kChunkK + entry * Scales::kLineDepth);
      }
    }
  }

  static GEMMTUNE_INLINE void dequantize(Fragments& fragments, const PackedRow (&packed)[kMmas][2],
                                         int inChunk) {
    using Scales = WeightScales<Config>;
    GEMMTUNE_UNROLL
    for (int i = 0; i < kMmas * kStepsPerAtom * 4; ++i) {
      const int mma = i / 4 / kStepsPerAtom, step = i / 4 % kStepsPerAtom, part = i % 4;
      const int k = inChunk * Pipeline::kSlabK + step * Pipeline::kStepK + part / 2 * 8;
      const PackedRow& own = packed[mma][part % 2];
      const Dequantizer<Stored, Multiplied> block(
          Scales::bitsOf(own.entries[k / Scales::kLineDepth], k));
      fragments[mma][step][part] = block.pair(own.words.at[k / 32], k % 32 / 8);
    }
  }

  // A chunk of an 8-bit weight has a swizzled line for each row.
  GEMMTUNE_INLINE void widenBytes(Fragments& fragments, int stage, int slab) const {
    const char* const lines = Pipeline::weightOf(stage, slab / kSlabsPerChunk);
    GEMMTUNE_UNROLL
    for (int i = 0; i < kMmas * kStepsPerAtom * 4; ++i) {
      const int mma = i / 4 / kStepsPerAtom, step = i / 4 % kStepsPerAtom, part = i % 4;
      const unsigned row = upperRowOf(mma) + part % 2 * 8;
      const unsigned inLine = slab % kSlabsPerChunk * kStepsPerAtom + step;
      const char* const pair = lines + row * kSwizzleBytes +
                               (inLine ^ rowOfAccum(thread_, 0)) * kSwizzleChunkBytes +
                               part / 2 * 8 + thread_ % 4 * 2;
      fragments[mma][step][part] =
          widenPair<Multiplied, Stored>(*reinterpret_cast<const unsigned short*>(pair));
    }
  }

  GEMMTUNE_INLINE void issue(Accums& sums, Fragments& fragments, unsigned stageAddress, int slab,
                             bool accumulates) const {
    const SmemDescriptor b = makeSmemDescriptor(stageAddress + column_ * kSwizzleBytes);
    GEMMTUNE_UNROLL
    for (auto& ofMma : fragments) {
      GEMMTUNE_UNROLL
      for (auto& ofStep : ofMma) fenceOperand(ofStep);
    }
    wgmmaFence();
    GEMMTUNE_UNROLL
    for (int step = 0; step < kStepsPerAtom; ++step) {
      const int toStep =
          Pipeline::template offsetOfStep<typename Config::B>(slab * kStepsPerAtom + step);
      GEMMTUNE_UNROLL
      for (int mma = 0; mma < kMmas; ++mma) {
        wgmmaFromRegisters(sums[mma], fragments[mma][step], b + toStep, accumulates || step > 0);
      }
    }
    wgmmaCommit();
  }

  GEMMTUNE_INLINE void promote(Accums& accum, Accums& partial, int stage, int chunk) const {
    wgmmaWait<0>();
    GEMMTUNE_UNROLL
    for (int mma = 0; mma < kMmas; ++mma) {
      fenceAccum(partial[mma]);
      SumScales<Config>(row_, column_, thread_, stage, chunk, mma)
          .promote(accum[mma], partial[mma]);
      fenceAccum(partial[mma]);
    }
    // One lane releases the stage for them all.
    syncWarp();
  }

  int row_, column_;
  unsigned thread_;
};

}  // namespace gemmtune
