// D from the partial sums of a split K.
#pragma once

#include "kernels/source/epilogue.h"
#include "kernels/source/partial_sums.h"

namespace gemmtune {

template <typename Problem, typename Config>
struct Combine {
  using Sum = typename Problem::Sum;
  static constexpr int kWidth = Config::kWidth;

  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, Place place) {
    forEachVectorOfD<kWidth, Config::kLanes>(
        arguments, place, [&](Index row, Index column, Index batch) {
          const Sum* const first = partialAt<Sum>(arguments, row, column, batch);
          Vector<Sum, kWidth> sums[1] = {};
          addCopies<8>(sums, arguments.partials, [&](int /*i*/, int copy) {
            return loadVector<kWidth>(first + copy * partialStride(arguments));
          });
          Epilogue<Problem, kWidth> epilogue(arguments, batch);
          epilogue.store(row, column, sums[0]);
          epilogue.finish();
        });
  }
};

}  // namespace gemmtune
