#pragma once

#include <vector>

#include "support/problem_types.h"
#include "support/samples.h"
#include "tune/plan/proposals.h"

namespace gemmtune::test {

// For inLayout().
inline constexpr size_t kTN = 1;
inline constexpr size_t kNT = 2;

inline std::vector<Shape> largeAndSkinnySizes(const ProblemType& type) {
  return {denseShape(type, 8192, 8192, 1, 8192), denseShape(type, 1024, 32, 1, 16384)};
}

// At the default level, for the architecture's usual device.
inline std::vector<Sample> shortlistAt(const Shape& shape, const ProblemType& type,
                                       const Target& target) {
  Config config;
  Problem& problem = config.problems.emplace_back();
  problem.type = type;
  Group& group = problem.groups.emplace_back();
  group.sizes = {shape};
  group.proposalLevel = "5";
  addProposals(config, absentDevice(target));
  std::vector<Sample> samples;
  expand(problem.groups.front(), type, target, [&](Solution candidate) {
    samples.push_back(
        {type, {candidate.family, candidate.parameters}, std::move(candidate.recipe)});
  });
  return samples;
}

}  // namespace gemmtune::test
