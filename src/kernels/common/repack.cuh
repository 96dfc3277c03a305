// The repack pass, which copies A and B into the workspace, aligned, in the type and the layout
// that a fast kernel takes.
#pragma once

#include "kernels/common/operand.cuh"
#include "kernels/common/tf32x3.cuh"

namespace gemmtune {

// Copies one operand in square tiles. Lines are padded to whole vectors with zeros. With `Splits`,
// each fp32 becomes its two TF32 parts.
template <typename Problem, typename Config, typename Traits, bool IsKMajor, bool Splits>
class OperandCopy {
  using Source = Operand<Problem, Traits>;
  using Stored = typename Source::Stored;
  using Multiplied = typename Source::Multiplied;
  using T = Conditional<Splits, Tf32Parts<1>, Multiplied>;
  static constexpr bool kTransposes = IsKMajor != Traits::kIsKMajor;
  static constexpr int kSide = Config::kSide;
  static constexpr int kPerThread = kSide * kSide / Config::kThreads;
  // A thread writes a vector of each of several lines. Elements are read one by one, so a warp's
  // reads of the same vectors are adjacent only if those are short.
  static constexpr int kWidth =
      Splits ? 4 : maxOf<int>((kTransposes ? 16 : 4) / sizeof(Multiplied), 1);
  static constexpr int kIterations = kPerThread / kWidth;
  static constexpr int kLineStep = kSide / kIterations;
  // When transposing, a thread reads a run of one line instead, and the tile is transposed in
  // shared memory.
  static constexpr int kReadWidth = kTransposes ? kPerThread : kWidth;
  static constexpr int kStagedStride = kSide + maxOf<int>(4 / sizeof(Multiplied), 1);

 public:
  GEMMTUNE_INLINE OperandCopy(const KernelArguments& arguments, void* target,
                              const KernelStrides& strides)
      : arguments_(arguments),
        target_(static_cast<T*>(target)),
        strides_(strides),
        length_(IsKMajor ? arguments.k : Source::rows(arguments)),
        lines_(IsKMajor ? Source::rows(arguments) : arguments.k) {}

  GEMMTUNE_INLINE Index tiles() const {
    return target_ == nullptr ? 0 : tilesPerBatch() * (strides_.batch == 0 ? 1 : arguments_.batch);
  }

  // In its first tile, a block prefetches and then waits for the previous kernel.
  GEMMTUNE_INLINE void copy(Index tile, unsigned thread, [[maybe_unused]] bool first) const {
    const Index batch = tile / tilesPerBatch();
    const Index firstLine = tile % tilesPerBatch() / tilesAlong() * kSide;
    const Index firstPosition = tile % tilesAlong() * kSide;
    const LineCoord size{static_cast<int>(minOf<Index>(lines_ - firstLine, kSide)),
                         static_cast<int>(minOf<Index>(length_ - firstPosition, kSide))};
    const LineCoord written{static_cast<int>(thread / (kSide / kWidth)),
                            static_cast<int>(thread % (kSide / kWidth) * kWidth)};
    const LineCoord read = kTransposes ? LineCoord{static_cast<int>(thread % kSide),
                                                   static_cast<int>(thread / kSide * kPerThread)}
                                       : written;
    const auto isInside = [&](LineCoord coord, int iter, int element) {
      return iter * kLineStep < size.line - coord.line && element < size.position - coord.position;
    };
    const auto sourceOf = [&](int iter, int element) {
      return Source::matrix(arguments_, batch) +
             (firstLine + read.line + iter * kLineStep) * lineStride() +
             (firstPosition + read.position + element) * alongStride();
    };
#if __CUDA_ARCH__ >= 900
    if (first) {
      GEMMTUNE_UNROLL
      for (int i = 0; i < kPerThread; i += kTransposes ? 1 : kWidth) {
        if (Problem::kPointerBatch || !isInside(read, i / kReadWidth, i % kReadWidth)) continue;
        prefetchL2(sourceOf(i / kReadWidth, i % kReadWidth));
      }
      pdlWait();
    }
#endif

    // All loads come before any store, which could otherwise hold them up.
    Stored elements[kPerThread] = {};
    GEMMTUNE_UNROLL
    for (int iter = 0; iter < kPerThread / kReadWidth; ++iter) {
      const Stored* element = sourceOf(iter, 0);
      GEMMTUNE_UNROLL
      for (int i = 0; i < kReadWidth; ++i, element += alongStride()) {
        if (isInside(read, iter, i)) elements[iter * kReadWidth + i] = *element;
      }
    }
    const Source source(arguments_);
    Multiplied values[kPerThread];
    GEMMTUNE_UNROLL
    for (int i = 0; i < kPerThread; ++i) values[i] = source.multiplied(elements[i]);
    if constexpr (kTransposes) exchange(values, read, written);

    T* const line =
        target_ + batch * strides_.batch + (firstLine + written.line) * strides_.ld + firstPosition;
    GEMMTUNE_UNROLL
    for (int iter = 0; iter < kIterations; ++iter) {
      // The parts of 8 elements are stored together, and so padded together.
      if (!isInside({written.line, written.position & (Splits ? ~7 : ~0)}, iter, 0)) break;
      store(line + iter * kLineStep * strides_.ld, written.position, &values[iter * kWidth]);
    }
  }

 private:
  struct LineCoord {
    int line, position;
  };

  GEMMTUNE_INLINE Index tilesAlong() const { return ceilDiv<Index>(length_, kSide); }
  GEMMTUNE_INLINE Index tilesPerBatch() const {
    return tilesAlong() * ceilDiv<Index>(lines_, kSide);
  }
  GEMMTUNE_INLINE Index alongStride() const {
    return IsKMajor ? Source::strideK(arguments_) : Source::rowStride(arguments_);
  }
  GEMMTUNE_INLINE Index lineStride() const {
    return IsKMajor ? Source::rowStride(arguments_) : Source::strideK(arguments_);
  }

  // Transposes: replaces the elements that a thread has read by those that it writes.
  static GEMMTUNE_INLINE void exchange(Multiplied (&values)[kPerThread], LineCoord read,
                                       LineCoord written) {
    const auto staged = [](LineCoord coord) {
      return reinterpret_cast<Multiplied*>(sharedMemory()) + coord.line * kStagedStride +
             coord.position;
    };
    syncThreads();
    GEMMTUNE_UNROLL
    for (int i = 0; i < kPerThread; ++i) staged(read)[i] = values[i];
    syncThreads();
    GEMMTUNE_UNROLL
    for (int i = 0; i < kPerThread; ++i) {
      values[i] = staged(written)[i / kWidth * kLineStep * kStagedStride + i % kWidth];
    }
  }

  static GEMMTUNE_INLINE void store(T* line, int position, const Multiplied* values) {
    if constexpr (Splits) {
      Tf32Parts<kWidth> parts;
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i) parts.set(i, values[i]);
      // The high parts of 8 elements come first, and then their low parts.
      using Words = Vector<unsigned, kWidth>;
      unsigned* const to = reinterpret_cast<unsigned*>(line + position / 8 * 8) + position % 8;
      storeVector(to, bitCast<Vector<Words, 2>>(parts).at[0]);
      storeVector(to + 8, bitCast<Vector<Words, 2>>(parts).at[1]);
    } else {
      Vector<T, kWidth> vector;
      GEMMTUNE_UNROLL
      for (int i = 0; i < kWidth; ++i) vector.at[i] = values[i];
      storeVector(line + position, vector);
    }
  }

  const KernelArguments& arguments_;
  T* target_;
  const KernelStrides& strides_;
  Index length_, lines_;
};

template <typename Problem, typename Config>
struct Repack {
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, ThreadId id) {
#if __CUDA_ARCH__ >= 900
    pdlLaunchDependents();  // This may precede the wait, since the next kernel is this call's own.
#endif
    const OperandCopy<Problem, Config, typename Problem::A, Config::kIsKMajorA, Config::kSplitsA> a(
        arguments, arguments.repackedA, arguments.repackedStridesA);
    const OperandCopy<Problem, Config, typename Problem::B, Config::kIsKMajorB, Config::kSplitsB> b(
        arguments, arguments.repackedB, arguments.repackedStridesB);
    for (Index tile = id.block; tile < a.tiles() + b.tiles(); tile += id.blocks) {
      if (tile < a.tiles()) {
        a.copy(tile, id.thread, tile == id.block);
      } else {
        b.copy(tile - a.tiles(), id.thread, tile == id.block);
      }
    }
  }
};

}  // namespace gemmtune
