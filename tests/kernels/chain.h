#pragma once

#include "support/platform.h"

namespace gemmtune::test {

// Whether one call's D can be the next one's B.
bool canChain(const ProblemType& type);

// Makes square calls back to back, with one workspace, each of which rotates the rows of the last
// one's D. A kernel that starts early must not read what the one before has yet to write.
void expectChainedResult(const Platform& platform, const ProblemType& type, const Gemm& gemm,
                         int64_t side, int calls);

}  // namespace gemmtune::test
