#include "tune/plan/proposals.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "formats/config/read_config.h"
#include "kernels/proposals.h"
#include "select/tile_schedule.h"
#include "support/catch.h"
#include "tune/plan/spaces.h"
#include "tune/sweep/problem_sizes.h"

namespace gemmtune::test {
namespace {

// A plan of one bf16 TN problem, whose group has these keys.
struct ProposedPlan {
  ProposedPlan(const char* architecture, const char* keys, const char* sizes, int units = 132)
      : device{.target = Target::named(architecture), .units = units, .memoryBytes = INT64_MAX},
        config(readConfigText("proposed.yaml", fmt::format(R"(BenchmarkProblems:
- - {{OperationType: GEMM, DataType: b, HighPrecisionAccumulate: True, TransposeA: True,
     TransposeB: False, Batched: True}}
  - {{{}, BenchmarkFinalParameters: [ProblemSizes: [{}]]}})",
                                                           keys, sizes))) {
    resolveSpaces(config, device, std::nullopt);
    plan = makePlan(config, device.target);
  }

  std::vector<Solution> candidatesAt(size_t size) const {
    std::vector<Solution> candidates;
    const ProblemPlan& problem = plan.problems.at(0);
    for (const size_t id :
         ProblemSizes(problem, config.settings, device).eligibleAt(size).race.candidates) {
      candidates.push_back(problem.candidates[id]);
    }
    return candidates;
  }

  DeviceInfo device;
  Config config;
  Plan plan;
};

TEST_CASE("a small size on many cores is also tried with fewer threads") {
  const auto limitsOn = [](int units) {
    std::set<int> limits;
    for (const auto& candidate :
         ProposedPlan("avx512", "ProposeSolutions: 3", "Exact: [64, 32, 1, 64]", units)
             .candidatesAt(0)) {
      if (candidate.recipe.hasCpuTasks()) limits.insert(candidate.recipe.cpu().threadLimit);
    }
    return limits;
  };
  CHECK(limitsOn(16) == std::set{0, 4, 8});
  CHECK(limitsOn(2) == std::set{0});
}

TEST_CASE("proposals hold tiles that fit the size and fill the device") {
  const int units = GENERATE(114, 132);
  const ProposedPlan proposed("sm_90", "ProposeSolutions: 3",
                              "Exact: [5120, 168, 1, 2048], Exact: [128, 24, 1, 9000]", units);
  const auto fills = [&](size_t size, double share) {
    const Shape& shape = proposed.config.problems[0].groups[0].sizes[size];
    return std::ranges::any_of(proposed.candidatesAt(size), [&](const Solution& candidate) {
      const Recipe& recipe = candidate.recipe;
      const TileSchedule schedule = scheduleTiles(recipe, shape, units);
      const double area = 1.0 * recipe.multiply().tile[0] * recipe.multiply().tile[1];
      return schedule.blocks <= units && shape.m * shape.n * schedule.splits > share * area * units;
    });
  };
  CHECK(fills(0, 0.85));
  // Only a split of K can occupy more than six of the units.
  CHECK(fills(1, 0.3));
  CHECK(proposed.candidatesAt(0).size() >= 32);
  CHECK(proposed.candidatesAt(0).size() <= 40);
  CHECK(proposed.plan.problems[0].general() > proposed.candidatesAt(0).size());
}

TEST_CASE("a CPU's proposals waste no columns, and stream A only past few of them") {
  const ProposedPlan proposed(GENERATE("avx2", "avx512", "neon", "plain"), "ProposeSolutions: 5",
                              "Exact: [4096, 3, 1, 4096], Exact: [4096, 6000, 1, 4096]", 8);
  const auto anyAt = [&](size_t size, const auto& holds) {
    return std::ranges::any_of(proposed.candidatesAt(size), holds, &Solution::recipe);
  };
  CHECK(anyAt(0, [](const Recipe& recipe) {
    return recipe.multiply().tile[1] == 3 && !recipe.cpu().packedA && recipe.splits() > 1;
  }));
  CHECK(anyAt(1, [](const Recipe& recipe) { return recipe.cpu().packedA; }));
  CHECK(proposed.plan.problems[0].rejections.empty());

  const ProposedPlan wide("avx2", "ProposeSolutions: 5", "Exact: [4096, 6000, 1, 4096]", 8);
  CHECK(wide.candidatesAt(0).size() >= 8);
  for (const Solution& candidate : wide.candidatesAt(0)) CHECK(candidate.recipe.cpu().packedA);
}

TEST_CASE("one token's shortlist has a dot kernel that reads one row at a time") {
  const ProposedPlan proposed(GENERATE("avx2", "avx512"), "ProposeSolutions: 5",
                              "Exact: [8960, 1, 1, 1536], Exact: [8960, 4, 1, 1536]",
                              GENERATE(2, 16));
  CHECK(std::ranges::any_of(proposed.candidatesAt(0), [](const Solution& candidate) {
    return candidate.family == "dot" && candidate.parameters.at("DotTile") == Value(IntList{1, 1});
  }));
}

TEST_CASE("threads that share K for one token may read whole columns of a tall A") {
  const DeviceInfo device{.target = Target::named("avx2"), .units = 2};
  const auto proposals = proposeBlocked({}, denseShape({}, 8960, 1, 1, 1536), device);
  CHECK(std::ranges::any_of(proposals, [](const Parameters& proposal) {
    return proposal.contains("ThreadSplitK") &&
           std::get<IntList>(proposal.at("CacheBlock"))[0] >= 8960;
  }));
}

TEST_CASE("a group's own space is searched as written, beside its proposals") {
  const ProposedPlan proposed(GENERATE("sm_90", "sm_86", "gfx942", "avx2"),
                              "ProposeSolutions: quick, ForkParameters: [ThreadTile: [[1, 3]]]",
                              "Exact: [512, 512, 1, 512]");
  const auto candidates = proposed.candidatesAt(0);
  CHECK(proposed.config.problems[0].groups.size() == 2);
  CHECK(candidates.size() > 1);
  CHECK(candidates.at(0).parameters.at("ThreadTile") == Value(IntList{1, 3}));
}

TEST_CASE("empty and impossible sizes get proposals or none, and no failure") {
  const ProposedPlan proposed("sm_90", "ProposeSolutions: quick",
                              "Exact: [0, 8, 1, 8], Exact: [8, 8, 1, 0], "
                              "Exact: [1099511627776, 1099511627776, 1, 1]");
  CHECK_FALSE(proposed.candidatesAt(0).empty());
  CHECK_FALSE(proposed.candidatesAt(1).empty());
  CHECK(proposed.candidatesAt(2).empty());
}

}  // namespace
}  // namespace gemmtune::test
