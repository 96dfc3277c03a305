// Building the solutions of library logic, ours or Tensile's, for a target.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "formats/logic/logic.h"
#include "select/chooser.h"
#include "tune/plan/candidates.h"

namespace gemmtune {

// Builds a logic's solution with the family that the target uses for its parameters, and keeps its
// name.
std::variant<Solution, Rejection> candidateOf(const LogicSolution& named, const ProblemType& type,
                                              const Target& target);

struct BuiltLogic {
  // These have an item for each solution that the target can run, which includes the general
  // kernel.
  std::vector<Solution> solutions;
  std::vector<std::optional<size_t>> positions;  // in the Logic; none for an added general kernel
  // These have an item for each row of those solutions.
  std::vector<TunedSize> entries;
  std::vector<size_t> rows;  // in the Logic
  // The solutions that were left out, and why.
  std::vector<std::string> notices;
};

// The logic's times are kept only if they are those of our kernels on that architecture. Throws
// Error if its problem type is not supported.
BuiltLogic buildLogic(const Logic& logic, const Target& target);

// Throws InputError if the logic names no architecture, as Tensile's fallback logic does not.
Target targetOf(const Logic& logic);

}  // namespace gemmtune
