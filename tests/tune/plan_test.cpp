#include "tune/plan/plan.h"

#include <set>

#include "formats/config/read_config.h"
#include "support/catch.h"
#include "support/program.h"
#include "tune/plan/proposals.h"
#include "tune/plan/spaces.h"

namespace gemmtune::test {
namespace {

Config configOf(const TinyConfig& first, const TinyConfig& second) {
  return readConfigText("two.yaml", first.text() + second.problem());
}

TEST_CASE("groups of one type share candidates, which are named by what varies") {
  const Config config = configOf({.fork = "RegisterTile: [[2, 6]], ThreadSplit: [-1, 0]"},
                                 {.fork = "RegisterTile: [[2, 6]], ThreadSplit: [0, 2]"});
  const Plan plan = makePlan(config, Target::named("avx2"));
  REQUIRE(plan.problems.size() == 1);
  const ProblemPlan& problem = plan.problems.front();
  CHECK(problem.groups.at(0).candidates == std::vector<size_t>{0, 1});
  CHECK(problem.groups.at(1).candidates == std::vector<size_t>{1, 2});
  REQUIRE(problem.general() == 3);
  CHECK_THAT(problem.candidates[0].name,
             containing("Cijk_Ailk_Bljk_SB_MT16x6x") && containing("_SN_TSn1"));
  CHECK(problem.candidates[3].name == "Cijk_Ailk_Bljk_SB_General");
}

TEST_CASE("two types with one operation name get a label each") {
  Config config = configOf({}, {.type = "TransposeB: True"});
  config.problems.at(1).operation = config.problems.at(0).operation;
  const Plan plan = makePlan(config, Target::named("avx2"));
  REQUIRE(plan.problems.size() == 2);
  CHECK(plan.problems[0].label == "Cijk_Ailk_Bljk_SB");
  CHECK(plan.problems[1].label == "Cijk_Ailk_Bljk_SB_v2");
}

TEST_CASE("a group that is not supported is refused, and the others are planned") {
  const Config config = configOf({.type = "Sparse: 1"}, {});
  const Plan plan = makePlan(config, Target::named("avx2"));
  REQUIRE(plan.refusals.size() == 1);
  CHECK_THAT(plan.refusals.front(), containing("two.yaml:5") && containing("spars"));
  CHECK(plan.problems.at(0).groups.size() == 1);
}

TEST_CASE("MXFP4 times MXFP4 is refused for that alone, and under its own name") {
  const Config config = readConfigText(
      "fp4.yaml",
      "BenchmarkProblems: [[{DataType: F4, DataTypeA: F4, DataTypeB: F4, DestDataType: s, "
      "MXBlockA: 32, MXBlockB: 32}, {}]]");
  const Problem& problem = config.problems.at(0);
  CHECK(unsupportedFeatures(problem, problem.groups.at(0)) ==
        std::vector<std::string>{
            "fp4 in more than the weight A, as in MXFP4 x MXFP4 (DataType: F4)"});
  CHECK_THAT(problem.operation, containing("_F4SS_"));
}

TEST_CASE("the built-in spaces give every back end candidates with distinct names") {
  const Target target = Target::named(GENERATE("avx2", "sm_90", "gfx942"));
  for (const char* level : {"quick", "5"}) {
    CAPTURE(target.architecture, level);
    Config config = readConfigText("tiny.yaml", TinyConfig{.fork = ""}.text());
    resolveSpaces(config, absentDevice(target), level);
    const Plan plan = makePlan(config, target);
    std::set<std::string> names;
    for (const Solution& candidate : plan.problems.at(0).candidates) names.insert(candidate.name);
    CHECK(names.size() == plan.problems.at(0).candidates.size());
    CHECK(names.size() > 2);
  }
}

}  // namespace
}  // namespace gemmtune::test
