// Hopper's main loop for fp32 as three TF32 products (see common/tf32x3.cuh). One operand is loaded
// as fp32, split in registers, and given to wgmma from there. Only the other, which wgmma reads
// from shared memory, has to be split by the repack pass.
#pragma once

#include "kernels/common/tf32x3.cuh"
#include "kernels/sm90/hopper_pipeline.cuh"

namespace gemmtune {

// Only wgmma's first operand can come from registers, so with B there the operands are swapped.
template <typename Config>
class Tf32x3Mainloop {
  using Pipeline = HopperPipeline<Config>;
  static constexpr bool kBInRegisters = Config::kSwapAB;
  using InRegisters = Conditional<kBInRegisters, typename Config::B, typename Config::A>;
  using InSmem = Conditional<kBInRegisters, typename Config::A, typename Config::B>;
  static constexpr int kMmas = InRegisters::kPerWarpGroup / kWgmmaM;
  static constexpr int kWarpGroups = InRegisters::kWarpGroups * InSmem::kWarpGroups;
  static constexpr int kFirstTf32TurnBarrier = 8;  // of the named barriers
  static constexpr int kFloatBytes = sizeof(float);
  static constexpr int kPerLine = kSwizzleBytes / kFloatBytes;
  static constexpr int kPerChunk = kSwizzleChunkBytes / kFloatBytes;
  using Accums = float[kMmas][InSmem::kPerWarpGroup / 2];
  using Fragments = Tf32Parts<4>[kMmas][kStepsPerAtom];

 public:
  // `row` and `column` are where the warp group's part starts in the tile.
  GEMMTUNE_INLINE Tf32x3Mainloop(int warpGroup, int thread, int row, int column)
      : warpGroup_(warpGroup),
        thread_(thread),
        registerRow_((kBInRegisters ? column : row) + thread / kWarpSize * kMmaM),
        smemOffset_(kBInRegisters ? row * kSwizzleBytes
                                  : Pipeline::kOffsetOfB + column * kSwizzleBytes) {}

  // These start the turns before the first tile, and use up the last turn after the last tile.
  GEMMTUNE_INLINE void begin() const {
    if (warpGroup_ == kWarpGroups - 1) passTurn();
  }
  GEMMTUNE_INLINE void end() const {
    if (warpGroup_ == 0) waitForTurn();
  }

  GEMMTUNE_INLINE void run(Accums& accum, Pipeline& pipeline, int tilesK) const {
    Accums partial = {};
    GEMMTUNE_NO_UNROLL
    for (; tilesK > 0; --tilesK) {
      unsigned address;
      const int stage = pipeline.consumerWait(address);
      GEMMTUNE_UNROLL
      for (int slab = 0; slab < Config::kAtomsK; ++slab, address += Pipeline::kSlabBytes) {
        Fragments fragments;
        read(fragments, address + (kBInRegisters ? Pipeline::kOffsetOfB : 0));
        waitForTurn();
        issue(partial, fragments, makeSmemDescriptor(address + smemOffset_));
        passTurn();
        wgmmaWait<0>();
        if (slab == Config::kAtomsK - 1) pipeline.consumerRelease(stage, thread_);
        GEMMTUNE_UNROLL
        for (int mma = 0; mma < kMmas; ++mma) {
          fenceAccum(partial[mma]);
          GEMMTUNE_UNROLL
          for (int i = 0; i < InSmem::kPerWarpGroup / 2; ++i) {
            promote(accum[mma][i], partial[mma][i]);
          }
        }
      }
    }
  }

 private:
  // Warp groups take the tensor cores in turn, so that one promotes and splits while another
  // multiplies. Unlike PingPong's teams, they work on the same tile.
  GEMMTUNE_INLINE void waitForTurn() const {
    if constexpr (kWarpGroups > 1) {
      namedBarrierSync<2 * kWarpGroupSize>(kFirstTf32TurnBarrier + warpGroup_);
    }
  }

  GEMMTUNE_INLINE void passTurn() const {
    if constexpr (kWarpGroups > 1) {
      const int next = warpGroup_ == kWarpGroups - 1 ? 0 : warpGroup_ + 1;
      namedBarrierArrive<2 * kWarpGroupSize>(kFirstTf32TurnBarrier + next);
    }
  }

  // Returns the byte offset of an element in a swizzled slab. In an MN-major one, each 32 rows are
  // a box.
  static GEMMTUNE_INLINE unsigned offsetOf(unsigned row, unsigned k) {
    const unsigned line = InRegisters::kIsKMajor ? row : row / kPerLine * kPerLine + k;
    const unsigned position = InRegisters::kIsKMajor ? k : row % kPerLine;
    return line * kSwizzleBytes + (position ^ line % kLinesPerAtom * kPerChunk) * kFloatBytes;
  }

  // Reads a slab's A fragments, four elements for each step, and splits them.
  GEMMTUNE_INLINE void read(Fragments& fragments, unsigned tile) const {
    GEMMTUNE_UNROLL
    for (int i = 0; i < kMmas * kStepsPerAtom * 4; ++i) {
      const int mma = i / 4 / kStepsPerAtom, step = i / 4 % kStepsPerAtom, part = i % 4;
      const unsigned offset = offsetOf(registerRow_ + rowOfAccum(thread_, 0) + part % 2 * 8,
                                       step * 8 + part / 2 * 4 + thread_ % 4U);
      const float value = loadShared<float>(tile + mma * kWgmmaM * kSwizzleBytes + offset);
      fragments[mma][step].set(part, value);
    }
  }

  // In the operand in shared memory, even steps hold high parts, and odd steps their low parts.
  static GEMMTUNE_INLINE SmemDescriptor atStep(SmemDescriptor descriptor, int step) {
    return descriptor + (step / kStepsPerAtom * InSmem::kTile * kSwizzleBytes +
                         step % kStepsPerAtom * kWgmmaKBytes) /
                            kDescriptorUnit;
  }

  // The small products come first, where truncating loses nothing of note.
  static GEMMTUNE_INLINE void issue(Accums& partial, Fragments& fragments,
                                    SmemDescriptor descriptor) {
    GEMMTUNE_UNROLL
    for (int mma = 0; mma < kMmas; ++mma) {
      fenceAccum(partial[mma]);
      GEMMTUNE_UNROLL
      for (Tf32Parts<4>& parts : fragments[mma]) {
        fenceOperand(parts.high);
        fenceOperand(parts.low);
      }
    }
    wgmmaFence();
    GEMMTUNE_UNROLL
    for (int mma = 0; mma < kMmas; ++mma) {
      GEMMTUNE_UNROLL
      for (int step = 0; step < kStepsPerAtom; ++step) {
        wgmmaFromRegisters(partial[mma], fragments[mma][step].low, atStep(descriptor, 2 * step));
        wgmmaFromRegisters(partial[mma], fragments[mma][step].high,
                           atStep(descriptor, 2 * step + 1));
      }
      GEMMTUNE_UNROLL
      for (int step = 0; step < kStepsPerAtom; ++step) {
        wgmmaFromRegisters(partial[mma], fragments[mma][step].high, atStep(descriptor, 2 * step));
      }
    }
    wgmmaCommit();
  }

  int warpGroup_, thread_;
  int registerRow_;  // the warp's first
  int smemOffset_;
};

}  // namespace gemmtune
