// From a group's search space to the distinct recipes that a target can run.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "formats/config/config.h"
#include "gemm/device_info.h"
#include "gemm/recipe.h"
#include "kernels/family.h"

namespace gemmtune {

struct Expansion {
  uint64_t candidates = 0;
  uint64_t kernels = 0;  // distinct GEMM kernels, without the other passes
  // These count permutations, by reason.
  std::map<std::string, uint64_t> rejections;
  std::map<std::string, uint64_t> overridden;
};

// Returns the families that the group's candidates belong to.
std::vector<const Family*> familiesOf(const Group& group, const ProblemType& type,
                                      const Target& target);

// Says whether none of those families has the type's features, which leaves only the general
// kernel.
bool isLeftToGeneral(const Group& group, const ProblemType& type, const Target& target);

// Calls `take` once for each candidate, however many permutations build its recipe. Candidates have
// no names yet.
Expansion expand(const Group& group, const ProblemType& type, const Target& target,
                 const std::function<void(Solution)>& take);

Solution generalCandidate(const ProblemType& type, const Target& target);

// Names them as Tensile does: the operation, the tile, and the parameters that vary among them.
void nameCandidates(std::vector<Solution>& candidates, const std::string& operation);

}  // namespace gemmtune
