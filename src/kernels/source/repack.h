// Copies A and B into workspace, aligned, in the type and the layout that a fast kernel takes.
#pragma once

#include "kernels/source/factor.h"
#include "kernels/source/triple_tf32.h"

namespace gemmtune {

// One operand, in square tiles. Lines are padded to whole vectors with zeros.
template <typename Problem, typename Config, typename Operand, bool DepthContiguous, bool Splits>
class OperandCopy {
  using Source = Factor<Problem, Operand>;
  using Stored = typename Source::Stored;
  using T = Choose<Splits, Tf32Parts<1>, typename Source::Multiplied>;
  static constexpr bool kTransposes = DepthContiguous != Operand::kDepthContiguous;
  // Elements are read one by one, so a warp's reads are adjacent only if its vectors are short.
  static constexpr int kWidth = Splits ? 8 : greater<int>((kTransposes ? 16 : 4) / sizeof(T), 1);
  static constexpr int kSide = Config::kSide;
  static constexpr int kTurns = kSide * kSide / kWidth / Config::kLanes;
  // A lane's vectors are on one line, or at one position. When transposing, two adjacent lanes fill
  // a memory sector.
  static constexpr int kRun = kTransposes ? 2 : kSide / kWidth;
  static constexpr int kLineStep = kTransposes ? 0 : Config::kLanes / kRun;
  static constexpr int kPositionStep = kTransposes ? Config::kLanes / kSide * kWidth : 0;

 public:
  GEMMTUNE_INLINE OperandCopy(const KernelArguments& arguments, void* target,
                              const KernelStrides& strides)
      : arguments_(arguments),
        target_(static_cast<T*>(target)),
        strides_(strides),
        length_(DepthContiguous ? arguments.k : Source::rows(arguments)),
        lines_(DepthContiguous ? Source::rows(arguments) : arguments.k) {}

  GEMMTUNE_INLINE Index tiles() const {
    return target_ == nullptr ? 0 : tilesPerBatch() * (strides_.batch == 0 ? 1 : arguments_.batch);
  }

  // A group's first tile is where it waits for earlier launches.
  GEMMTUNE_INLINE void copy(Index tile, unsigned lane, [[maybe_unused]] bool first) const {
    const Index batch = tile / tilesPerBatch();
    const Index line = tile % tilesPerBatch() / tilesAlong() * kSide + lane / kRun % kSide;
    const Index position =
        tile % tilesAlong() * kSide + (lane / kRun / kSide * kRun + lane % kRun) * kWidth;
    const int linesLeft = lesser<Index>(lines_ - line, kSide);
    const int lengthLeft = lesser<Index>(length_ - position, kSide);
    const auto isInside = [&](int turn, int element) {
      return turn * kLineStep < linesLeft && turn * kPositionStep + element < lengthLeft;
    };
    const auto sourceOf = [&](int turn, int element) {
      return Source::matrix(arguments_, batch) + (line + turn * kLineStep) * lineStride() +
             (position + turn * kPositionStep + element) * alongStride();
    };
#if __CUDA_ARCH__ >= 900
    if (first) {
      GEMMTUNE_UNROLL
      for (int turn = 0; turn < kTurns; ++turn) {
        GEMMTUNE_UNROLL
        for (int i = 0; i < (kTransposes ? kWidth : 1); ++i) {
          if (!Problem::kPointerBatch && isInside(turn, i)) prefetchLine(sourceOf(turn, i));
        }
      }
      awaitEarlierLaunches();
    }
#endif

    // All loads come before any store, which could otherwise hold them up.
    const Source source(arguments_);
    Stored elements[kTurns][kWidth] = {};
    GEMMTUNE_UNROLL
    for (int turn = 0; turn < kTurns; ++turn) {
      const Stored* element = sourceOf(turn, 0);
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i, element += alongStride()) {
        if (isInside(turn, i)) elements[turn][i] = *element;
      }
    }
    T* const to = target_ + batch * strides_.batch + line * strides_.ld + position;
    GEMMTUNE_UNROLL
    for (int turn = 0; turn < kTurns; ++turn) {
      if (!isInside(turn, 0)) break;
      store(to + turn * (kLineStep * strides_.ld + kPositionStep), source, elements[turn]);
    }
  }

 private:
  GEMMTUNE_INLINE Index tilesAlong() const { return ceilDiv<Index>(length_, kSide); }
  GEMMTUNE_INLINE Index tilesPerBatch() const {
    return tilesAlong() * ceilDiv<Index>(lines_, kSide);
  }
  GEMMTUNE_INLINE Index alongStride() const {
    return DepthContiguous ? Source::depthStride(arguments_) : Source::rowStride(arguments_);
  }
  GEMMTUNE_INLINE Index lineStride() const {
    return DepthContiguous ? Source::rowStride(arguments_) : Source::depthStride(arguments_);
  }

  static GEMMTUNE_INLINE void store(T* to, const Source& source, const Stored (&elements)[kWidth]) {
    if constexpr (Splits) {
      Tf32Parts<kWidth> parts;
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i) parts.set(i, elements[i]);
      GEMMTUNE_UNROLL
      for (int first = 0; first < 2 * kWidth; first += 4) {
        const unsigned* const words =
            first < kWidth ? &parts.high[first] : &parts.low[first - kWidth];
        storeVector(reinterpret_cast<unsigned*>(to) + first,
                    Vector<unsigned, 4>{{words[0], words[1], words[2], words[3]}});
      }
    } else {
      Vector<T, kWidth> values;
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i) values.at[i] = source.multiplied(elements[i]);
      storeVector(to, values);
    }
  }

  const KernelArguments& arguments_;
  T* target_;
  const KernelStrides& strides_;
  Index length_, lines_;
};

template <typename Problem, typename Config>
struct Repack {
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, Place place) {
    const OperandCopy<Problem, Config, typename Problem::A, Config::kDepthContiguousA,
                      Config::kSplitsA>
        a(arguments, arguments.repackedA, arguments.repackedStridesA);
    const OperandCopy<Problem, Config, typename Problem::B, Config::kDepthContiguousB,
                      Config::kSplitsB>
        b(arguments, arguments.repackedB, arguments.repackedStridesB);
    for (Index tile = place.group; tile < a.tiles() + b.tiles(); tile += place.groups) {
      if (tile < a.tiles()) {
        a.copy(tile, place.lane, tile == place.group);
      } else {
        b.copy(tile - a.tiles(), place.lane, tile == place.group);
      }
    }
  }
};

}  // namespace gemmtune
