// From library logic, ours or Tensile's, to what a target can run and choose among.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "formats/logic/logic.h"
#include "select/chooser.h"
#include "tune/plan/candidates.h"

namespace gemmtune {

// By the family that the target uses for such parameters. It has the solution's name.
std::variant<Solution, Rejection> candidateOf(const LogicSolution& named, const ProblemType& type,
                                              const Target& target);

struct BuiltLogic {
  // One of each per solution that the target can run. The general kernel is always among them.
  std::vector<Solution> solutions;
  std::vector<std::optional<size_t>> positions;  // in the Logic; none for an added general kernel
  // One of each per row of those solutions.
  std::vector<TunedSize> entries;
  std::vector<size_t> rows;  // in the Logic
  // The solutions that were left out, and why.
  std::vector<std::string> notices;
};

// Times are passed on only if they are those of our kernels on that architecture. Throws Error if
// the logic's problem type is not supported.
BuiltLogic buildLogic(const Logic& logic, const Target& target);

// The one that the logic is for. Throws InputError if it names none, as Tensile's fallback does.
Target targetOf(const Logic& logic);

}  // namespace gemmtune
