// Adds block scales to an operand's path. Each lane loads those of its own accumulators, straight
// from global memory and one K tile ahead.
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
  // Otherwise the whole wave has one scale.
  static constexpr bool kPerRow = Layout::kRows == 1;
  // Of one instruction's accumulators, a lane has one row of this side, or else one for each.
  static constexpr int kPerTile = IsA == Config::kSourceSwap ? 1 : Instruction::kAccums;
  static constexpr int kCount = kPerRow ? Side::kTiles * kPerTile : 1;

 public:
  static constexpr bool kHasScales = true;

  struct Inputs : Path::Inputs {
    float scales[kCount];

    GEMMTUNE_INLINE float scaleOf(int tile, int accum) const {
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
    const bool reached = Scales::offsetOf(scales_, rows, 0, 0) < kOutsideBuffer / sizeof(float);
    return reached ? Path::wholeTiles(k) : 0;
  }

  GEMMTUNE_INLINE void start(KTiles tiles) {
    Path::start(tiles);
    tiles_ = tiles;
    GEMMTUNE_UNROLL
    for (int n = 0; n < kCount; ++n)
      offsets_[n] = Scales::offsetOf(scales_, rowOf(n), 0, 0) * sizeof(float);
    fetch();
  }

  // Follows a K tile's last step, and the prologue.
  GEMMTUNE_INLINE void nextScales() {
    __builtin_memcpy(current_, next_, sizeof current_);
    fetch();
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
    const unsigned k = kOf(step / kStepsPerSlot);
    if (k + Layout::kDepth <= liveK_.first || k >= liveK_.end) return inputs;
    GEMMTUNE_UNROLL
    for (int n = 0; n < kCount; ++n)
      inputs.scales[n] = *Scales::scaleAt(scales_, opaque(rowOf(n)), k, batch_);
    return inputs;
  }

 private:
  // In the whole operand.
  GEMMTUNE_INLINE int rowOf(int n) const {
    const int inTile =
        kPerTile == 1 ? Instruction::lineOf(lane_) : Instruction::rowOfAccum(lane_, n % kPerTile);
    const TileRows<kRows, kIsInHalves<IsA>> rows(range_);
    return range_.first +
           rows.placeOf(waveRow_ + (kPerRow ? rowInWave<Side>(n / kPerTile, inTile) : 0),
                        rows.count - 1);
  }

  GEMMTUNE_INLINE unsigned kOf(int slot) const {
    return firstK_ + tiles_.next * Config::kTileK + slot * Layout::kDepth;
  }

  GEMMTUNE_INLINE void fetch() {
    GEMMTUNE_UNROLL
    for (int slot = 0; slot < kSlots; ++slot) {
      const RawBuffer<0> buffer(Scales::scaleAt(scales_, 0, kOf(slot), batch_), tiles_.left > 0);
      GEMMTUNE_UNROLL
      for (int n = 0; n < kCount; ++n) next_[slot][n] = buffer.template load<float>(offsets_[n]);
    }
    tiles_.advance();
  }

  const BlockScales& scales_;
  GroupRange range_;
  unsigned batch_, lane_;
  int waveRow_, firstK_;
  GroupRange liveK_;
  KTiles tiles_;
  unsigned offsets_[kCount];
  float current_[kSlots][kCount], next_[kSlots][kCount];
};

}  // namespace gemmtune
