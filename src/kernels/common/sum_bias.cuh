// The pass that writes the bias's gradient: the sum of each line of A, B or D. It uses no atomics,
// so its results repeat.
#pragma once

#include "kernels/common/epilogue.cuh"

namespace gemmtune {

// A block takes Config::kLines lines. Each has Config::kParts partial sums, which take its
// elements in turn.
template <typename Problem, typename Config>
struct SumBias {
  using Compute = typename Problem::Compute;
  static constexpr int kLines = Config::kLines;
  static constexpr int kParts = Config::kParts;

  template <typename T>
  struct Lines {
    const T* data;
    Index count, length;
    Index lineStride, elementStride;
  };

  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, ThreadId id) {
    const Index tiles = ceilDiv<Index>(linesOf(arguments, 0).count, kLines);
    for (Index tile = id.block; tile < tiles * arguments.batch; tile += id.blocks) {
      const Index batch = tile / tiles;
      const auto lines = linesOf(arguments, batch);
      const Index first = tile % tiles * kLines;
      sum(lines, first, id.thread, [&](int line, Compute total) {
        storeBiasGradient<Problem>(arguments, batch * lines.count + first + line, total);
      });
    }
  }

  static GEMMTUNE_INLINE auto linesOf(const KernelArguments& arguments, Index batch) {
    if constexpr (Config::kOfA) {
      return linesOf<typename Problem::A>(arguments, arguments.givenA, arguments.m, batch);
    } else if constexpr (Config::kOfB) {
      return linesOf<typename Problem::B>(arguments, arguments.givenB, arguments.n, batch);
    } else {
      const Index m = arguments.m;
      const Index n = arguments.n;
      const KernelStrides strides =
          kKeepsUnroundedD<Problem> ? KernelStrides{1, m, m * n} : arguments.stridesD;
      const Compute* d = nullptr;
      if constexpr (kKeepsUnroundedD<Problem>) {
        d = static_cast<const Compute*>(arguments.unroundedD) + batch * strides.batch;
      } else {
        d = matrixOf<Problem, const Compute>(arguments.d, strides, batch);
      }
      return biasRunsAlongN<Problem>(arguments)
                 ? Lines<Compute>{d, n, m, strides.ld, strides.element}
                 : Lines<Compute>{d, m, n, strides.element, strides.ld};
    }
  }

  template <typename Traits>
  static GEMMTUNE_INLINE auto linesOf(const KernelArguments& arguments, const GivenOperand& given,
                                      Index rows, Index batch) {
    // The sum uses all of an fp32's bits, even if it is multiplied as TF32.
    using Stored =
        Conditional<kSame<typename Traits::Stored, Tf32>, float, typename Traits::Stored>;
    const KernelStrides& strides = given.strides;
    return Lines<Stored>{
        arguments.k == 0 ? nullptr : matrixOf<Problem, const Stored>(given.data, strides, batch),
        rows, arguments.k, Traits::kIsKMajor ? strides.ld : strides.element,
        Traits::kIsKMajor ? strides.element : strides.ld};
  }

  // Calls store(line, its sum) for the block's lines that exist.
  template <typename T, typename Store>
  static GEMMTUNE_INLINE void sum(const Lines<T>& lines, Index first, int thread,
                                  const Store& store) {
    const int count = static_cast<int>(minOf<Index>(lines.count - first, kLines));
    const bool partsAreAdjacent = lines.elementStride < lines.lineStride;
    const auto elementAt = [&](int line, Index position) {
      return convert<Compute>(
          lines.data[(first + line) * lines.lineStride + position * lines.elementStride]);
    };
    const auto finish = [&](const Compute* sums, int line) {
      Compute total = 0;
      for (int part = 0; part < kParts; ++part) total += sums[part * kLines + line];
      store(line, total);
    };
    if constexpr (Config::kThreads == 1) {
      Compute sums[kParts * kLines] = {};
      for (int line = 0; partsAreAdjacent && line < count; ++line) {
        for (Index at = 0; at < lines.length; ++at)
          sums[(at & (kParts - 1)) * kLines + line] += elementAt(line, at);
      }
      for (Index at = 0; !partsAreAdjacent && at < lines.length; ++at) {
        for (int line = 0; line < count; ++line)
          sums[(at & (kParts - 1)) * kLines + line] += elementAt(line, at);
      }
      for (int line = 0; line < count; ++line) finish(sums, line);
    } else {
      constexpr int kInFlight = 8;
      const int line = partsAreAdjacent ? thread / kParts : thread % kLines;
      const int part = partsAreAdjacent ? thread % kParts : thread / kLines;
      Compute own = 0;
      GEMMTUNE_NO_UNROLL
      for (Index at = part; line < count && at < lines.length; at += kInFlight * kParts) {
        // Loads past the end repeat the first, so that none waits behind a branch.
        const auto exists = [&](int i) { return at + i * kParts < lines.length; };
        Compute loaded[kInFlight];
        GEMMTUNE_UNROLL
        for (int i = 0; i < kInFlight; ++i)
          loaded[i] = elementAt(line, exists(i) ? at + i * kParts : at);
        GEMMTUNE_UNROLL
        for (int i = 0; i < kInFlight; ++i) own += exists(i) ? loaded[i] : 0;
      }
      Compute* const sums = reinterpret_cast<Compute*>(sharedMemory());
      sums[part * kLines + line] = own;
      syncThreads();
      if (thread < count) finish(sums, thread);
      syncThreads();
    }
  }
};

}  // namespace gemmtune
