// Problem types for tests to draw.
#pragma once

#include <vector>

#include "gemm/problem_type.h"
#include "support/dice.h"

namespace gemmtune::test {

// NN, strided and with no features.
ProblemType typeOf(DataType data, DataType output, DataType compute);

// Every element type in every role that it can have.
const std::vector<ProblemType>& everyArithmetic();

// NN, TN, NT and TT, round and round.
ProblemType inLayout(ProblemType type, size_t number);

// With conjugation and the batch mode drawn, and half of the time with epilogue features.
ProblemType withDrawnFeatures(ProblemType type, Dice& dice);

}  // namespace gemmtune::test
