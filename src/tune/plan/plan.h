// What a config asks of one target, worked out without compiling anything.
#pragma once

#include <string>
#include <vector>

#include "formats/config/config.h"
#include "formats/logic/logic.h"
#include "tune/observer.h"
#include "tune/plan/candidates.h"
#include "tune/plan/sharding.h"
#include "tune/search/measurer.h"

namespace gemmtune {

struct GroupPlan {
  const Group* group = nullptr;
  std::vector<size_t> candidates;  // indices into the problem's candidates
  std::vector<Shape> otherShards;  // the group's sizes that this run leaves to others
  // The group has no candidates, since its families lack the type's features.
  bool leftToGeneral = false;
};

struct LogicFile {
  std::filesystem::path file;
  Logic logic;
};

// What earlier logic runs at a size.
struct Incumbent {
  size_t candidate = 0;
  const LogicFile* source = nullptr;  // only if it was measured on this kind of device
  const LogicRow* row = nullptr;
};

// The plan of one problem type. A config's problems that have the same type are merged into one.
struct ProblemPlan {
  const Problem* problem = nullptr;
  std::string label;                 // the operation's name, made unique among the problems
  std::vector<Solution> candidates;  // each once; the last is the general kernel
  std::vector<GroupPlan> groups;
  std::map<std::string, uint64_t> rejections;  // by reason, in permutations
  std::map<Shape, Incumbent> incumbents;
  std::map<Shape, CandidateIds> firstCandidates;
  size_t inherited = 0;  // candidates that only earlier logic has. They follow the config's own
  // This maps each size that has a winner in the output folder to that candidate, if the space has
  // it.
  std::map<Shape, std::optional<size_t>> earlierWinners;

  size_t general() const { return candidates.size() - 1; }
};

// A plan points into its config, which must outlive it.
struct Plan {
  std::vector<ProblemPlan> problems;
  std::vector<std::string> refusals;  // one per group that is not supported
  std::vector<std::string> notices;
  std::map<std::string, uint64_t> overridden;  // in permutations. Each has a notice
};

Plan makePlan(const Config& config, const Target& target);

// Calls makePlan() after fitting the config to the device: it sets the timing method, fills in the
// shipped and proposed spaces, and keeps only this shard's sizes.
Plan planTuning(Config& config, const DeviceInfo& device,
                const std::optional<std::string>& builtinLevel = {}, Shard shard = {});

// Says which keys do nothing here, whether TestParameters says to skip this target, and which types
// get no matrix instructions.
void noteWhatIsIgnored(const Config& config, const Target& target, Observer& observer);

// Names the features of a group that gemmtune cannot compute.
std::vector<std::string> unsupportedFeatures(const Problem& problem, const Group& group);

// Lists the config's keys and solution parameters that do nothing on this target, each once.
std::vector<std::string> keysWithoutEffect(const Config& config, const Target& target);

// If the group lists several activations, bias types or sides, the case has the first of each.
Case caseOf(const ProblemType& type, const Group& group, const Shape& shape,
            const Settings& settings);

// Returns a text such as "12: it needs more LDS than a workgroup has; 4: ...".
std::string describeCounts(const std::map<std::string, uint64_t>& reasons);

}  // namespace gemmtune
