// The rounding pass, which narrows A and B stochastically into the workspace. The product is then
// an ordinary one of 8-bit floats.
#pragma once

#include "kernels/common/stochastic_rounding.cuh"

namespace gemmtune {

template <typename Problem, typename Config>
struct RoundOperands {
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, ThreadId id) {
    const EpilogueOperands& epilogue = arguments.epilogue;
    round<typename Problem::A>(arguments, id, arguments.m, arguments.givenA,
                               {arguments.a, arguments.stridesA, epilogue.scaleA});
    round<typename Problem::B>(arguments, id, arguments.n, arguments.givenB,
                               {arguments.b, arguments.stridesB, epilogue.scaleB});
  }

  // A block takes runs of the copy's memory, which may span several lines. Padding becomes zeros.
  template <typename Traits>
  static GEMMTUNE_INLINE void round(const KernelArguments& arguments, ThreadId id, Index rows,
                                    const GivenOperand& from, const GivenOperand& copy) {
    if constexpr (kIsRoundedAtRandom<Traits>) {
      constexpr int kWidth = Config::kWidth;
      constexpr int kRun = Config::kRun;
      using Multiplied = typename Traits::Multiplied;
      if (Traits::kScaledFirst && id.block == 0 && id.thread == 0) {
        *static_cast<float*>(const_cast<void*>(copy.scale)) = 1;
      }
      const RandomRounder<Problem, Traits> rounded(arguments);
      const Index length = Traits::kIsKMajor ? arguments.k : rows;
      const Index count = copy.strides.batch * arguments.batch;
      for (Index run = id.block * kRun; run < count; run += id.blocks * kRun) {
        for (Index at = run + id.thread * kWidth; at < minOf(run + kRun, count);
             at += Config::kThreads * kWidth) {
          const Index batch = at / copy.strides.batch;
          const Index line = at % copy.strides.batch / copy.strides.ld;
          const Index first = at % copy.strides.batch % copy.strides.ld;
          const auto* const source = static_cast<const typename Traits::Stored*>(from.data) +
                                     batch * from.strides.batch + line * from.strides.ld;
          Vector<Multiplied, kWidth> values = {};
          GEMMTUNE_UNROLL
          for (int i = 0; i < kWidth; ++i) {
            const Index position = first + i;
            if (position >= length) continue;
            values.at[i] = rounded(source[position * from.strides.element],
                                   Traits::kIsKMajor ? line : position,
                                   Traits::kIsKMajor ? position : line, batch);
          }
          storeVector(static_cast<Multiplied*>(const_cast<void*>(copy.data)) + at, values);
        }
      }
    }
  }
};

}  // namespace gemmtune
