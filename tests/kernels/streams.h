#pragma once

#include "support/platform.h"

namespace gemmtune::test {

// Four threads, each with a stream, make this many calls of one loaded recipe at once. They must
// end with the same bits as when they take turns.
void expectSerialResults(const Platform& platform, const Sample& sample, const Gemm& gemm,
                         int calls);

}  // namespace gemmtune::test
