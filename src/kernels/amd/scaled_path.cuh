// Adds block scales to an operand's path. Each lane loads those of its own accumulators, or with MX
// formats those that it gives to the instruction, straight from global memory and one K tile ahead.
#pragma once

#include "kernels/amd/operand_paths.cuh"
#include "kernels/common/block_scales.cuh"

namespace gemmtune {

template <typename Path, typename Config, typename Instruction, bool IsA>
class ScaledPath : public Path {
  using Scales = BlocksOf<IsA>;
  using Layout = ScaleLayoutOf<Config, IsA>;
  using Side = Conditional<IsA, typename Config::A, typename Config::B>;
  static constexpr int kRows = IsA ? Config::SmemA::kTile : Config::SmemB::kTile;
  static constexpr int kSplitDepth = Config::kTileK / Config::kLocalSplit;
  static constexpr int kSlots = kSplitDepth / Layout::kDepth;
  static constexpr int kStepsPerSlot = Config::kSteps / kSlots;
  // Unless scales are per row, the whole wave has one scale.
  static constexpr bool kPerRow = Layout::kRows == 1;
  // A lane's accumulators of one instruction lie either in one row of this side, or each in its
  // own.
  static constexpr int kPerTile =
      kIsMicroscaled || IsA == Config::kSourceSwap ? 1 : Instruction::kAccums;
  static constexpr int kCount = kPerRow ? Side::kTiles * kPerTile : 1;
  static constexpr int kLaneDepth = kIsMicroscaled ? Scales::kBlockDepth : Layout::kDepth;
  using Stored = Conditional<kIsMicroscaled, unsigned char, float>;
  using Scale = Conditional<kIsMicroscaled, int, float>;

 public:
  static constexpr bool kHasScales = true;

  struct Inputs : Path::Inputs {
    Scale scales[kCount];

    GEMMTUNE_INLINE Scale scaleOf(int tile, int accum) const {
      return scales[kPerRow ? tile * kPerTile + accum % kPerTile : 0];
    }
  };

  GEMMTUNE_INLINE ScaledPath(const KernelArguments& arguments, const OperandTile& tile,
                             unsigned thread, RowAndK first)
      : Path(arguments, tile, thread, first),
        scales_(IsA ? arguments.blockScalesA : arguments.blockScalesB),
        range_(tile.work.rowsToLoad<IsA, kRows, true>(arguments)),
        batch_(tile.batch),
        lane_(thread % Instruction::kWave),
        waveRow_(first.row - rowInWave<Side>(0, Instruction::lineOf(lane_))),
        firstK_(tile.work.firstK() + uniform(first.k / kSplitDepth * kSplitDepth)),
        liveK_{kGroupsDivideK ? tile.work.range() : GroupRange{0, arguments.k}} {}

  // Scales that 32-bit offsets cannot reach are left to the guarded loop.
  GEMMTUNE_INLINE int wholeTiles(Index k) const {
    const Index rows = kIsInHalves<IsA> ? 2 * range_.end : range_.end;
    const bool reached = Scales::offsetOf(scales_, rows, kIsMicroscaled ? kSplitDepth : 0, 0) <
                         kOutsideBuffer / sizeof(Stored);
    return reached ? Path::wholeTiles(k) : 0;
  }

  GEMMTUNE_INLINE void start(KTiles tiles) {
    Path::start(tiles);
    tiles_ = tiles;
    GEMMTUNE_UNROLL
    for (int n = 0; n < kCount; ++n)
      offsets_[n] = Scales::offsetOf(scales_, rowOf(n), laneK(), 0) * sizeof(Stored);
    fetchScales();
  }

  // Comes before a K tile's other loads, so that the wait for the scales leaves those in flight.
  GEMMTUNE_INLINE void fetchScales() {
    GEMMTUNE_UNROLL
    for (int slot = 0; slot < kSlots; ++slot) {
      // Every slot has whole MX blocks, so one buffer serves them all.
      const int first = kIsMicroscaled ? 0 : slot;
      const RawBuffer<0> buffer(Scales::scaleAt(scales_, 0, kOf(first), batch_), tiles_.left > 0);
      const unsigned beyond = Scales::offsetOf(scales_, 0, (slot - first) * Layout::kDepth, 0);
      GEMMTUNE_UNROLL
      for (int n = 0; n < kCount; ++n)
        next_[slot][n] = buffer.template load<Stored>(offsets_[n], beyond);
    }
    tiles_.advance();
  }

  // Follows a K tile's last step, and the prologue. If the compiler saw that an MX scale is a byte,
  // it would widen it again for each use.
  GEMMTUNE_INLINE void nextScales() {
    GEMMTUNE_UNROLL
    for (int n = 0; n < kSlots * kCount; ++n)
      current_[n / kCount][n % kCount] = opaque(next_[n / kCount][n % kCount]);
  }

  GEMMTUNE_INLINE Inputs inputs(int step) const {
    Inputs inputs{Path::inputs(step), {}};
    __builtin_memcpy(inputs.scales, current_[step / kStepsPerSlot], sizeof inputs.scales);
    return inputs;
  }

  GEMMTUNE_INLINE void copyGuarded(int tileK, int depth) {
    Path::copyGuarded(tileK, depth);
    tiles_.next = tileK;
  }

  GEMMTUNE_INLINE Inputs guardedInputs(int step, int depth) {
    Inputs inputs{Path::guardedInputs(step, depth), {}};
    const unsigned k = kOf(step / kStepsPerSlot) + laneK();
    if (k + kLaneDepth <= liveK_.first || k >= liveK_.end) return inputs;
    GEMMTUNE_UNROLL
    for (int n = 0; n < kCount; ++n)
      inputs.scales[n] = bitCast<Stored>(*Scales::scaleAt(scales_, opaque(rowOf(n)), k, batch_));
    return inputs;
  }

 private:
  // The row is counted from the start of the whole operand.
  GEMMTUNE_INLINE int rowOf(int n) const {
    const int inTile =
        kPerTile == 1 ? Instruction::lineOf(lane_) : Instruction::rowOfAccum(lane_, n % kPerTile);
    const TileRows<kRows, kIsInHalves<IsA>> rows(range_);
    return range_.first +
           rows.placeOf(waveRow_ + (kPerRow ? rowInWave<Side>(n / kPerTile, inTile) : 0),
                        rows.count - 1);
  }

  // The lane's K is counted from the start of a slot.
  GEMMTUNE_INLINE unsigned laneK() const {
    return kIsMicroscaled ? Instruction::partOf(lane_) * kLaneDepth : 0;
  }

  GEMMTUNE_INLINE unsigned kOf(int slot) const {
    return firstK_ + tiles_.next * Config::kTileK + slot * Layout::kDepth;
  }

  const BlockScales& scales_;
  GroupRange range_;
  unsigned batch_, lane_;
  int waveRow_, firstK_;
  GroupRange liveK_;
  KTiles tiles_;
  unsigned offsets_[kCount];
  Scale current_[kSlots][kCount], next_[kSlots][kCount];
};

}  // namespace gemmtune
