// What a call needs of a problem type, and which problem types have it.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "gemm/problem_type.h"

namespace gemmtune {

// These follow the order of gemmtune_invariance.
enum class Invariance : uint8_t { Optional, Required, Preferred };

// The key describes the column-major call. It has no padding, so that it can be hashed and compared
// as bytes.
struct ProblemKey {
  ProblemType type;  // with just what the call uses, but for the three fields below
  bool batched, readsC;
  Invariance invariance;
  std::array<uint8_t, 8 - (sizeof(ProblemType) + 3) % 8> toWholeWords{};

  bool byPointers() const { return type.grouping == Grouping::PointerBatch; }
};

// A type may have more than is needed only where the extra can be made to do nothing.
bool serves(const ProblemType& type, const ProblemKey& problemKey);

// Returns the type with just what is needed.
ProblemType typeFor(const ProblemKey& problemKey);

// Returns text such as "TN fp16 x fp16 to fp16 in fp32 with fp16 bias along M".
std::string describe(const ProblemType& type);

}  // namespace gemmtune
