// The reduce pass, which adds up the partial sums of split-K and runs the epilogue.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/common/split_k.cuh"

namespace gemmtune {

template <typename Problem, typename Config>
struct Reduce {
  using Accum = typename Problem::Accum;
  static constexpr int kWidth = Config::kWidth;

  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, ThreadId id) {
    forEachVectorOfD<kWidth, Config::kThreads>(
        arguments, id, [&](Index row, Index column, Index batch) {
          const Accum* first = partialAt<Accum>(arguments, row, column, batch);
          Vector<Accum, kWidth> accum[1] = {};
#if __CUDA_ARCH__ >= 900
          // The divisions that find the vector then overlap the previous kernel.
          first = opaque(first);
          pdlWait();
#endif
          EpilogueOfSums<Problem, kWidth> epilogue(arguments, batch);
          addCopies<8>(accum, arguments.partials, [&](int /*i*/, int copy, bool exists) {
            const Accum* const from = first + copy * partialStride(arguments);
            return exists ? loadVector<kWidth>(from) : Vector<Accum, kWidth>{};
          });
          storeSums(epilogue, row, column, accum[0]);
          epilogue.finish();
        });
  }
};

}  // namespace gemmtune
