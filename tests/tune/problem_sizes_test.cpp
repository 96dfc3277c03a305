// Work for one size is done when that size is reached.
#include "tune/sweep/problem_sizes.h"

#include <fmt/core.h>

#include <random>

#include "formats/config/read_config.h"
#include "support/catch.h"
#include "support/program.h"
#include "tune/plan/row_index.h"
#include "tune/search/allowance.h"

namespace gemmtune::test {
namespace {

TEST_CASE("a size's candidates are those of all its groups that serve it") {
  const TinyConfig first{.fork = "AssertSummationElementMultiple: [1, 8]",
                         .sizes = "Exact: [8, 8, 1, 8], Exact: [8, 8, 1, 5], Exact: [8, 8, 1, 5]"};
  const TinyConfig second{.fork = "PackB: [0]", .sizes = "Exact: [8, 8, 1, 5]"};
  const Config config = readConfigText("two.yaml", first.text() + second.problem());
  const DeviceInfo device{.target = Target::named("avx2"), .units = 1, .memoryBytes = 1 << 30};
  const Plan plan = makePlan(config, device.target);
  const ProblemSizes sizes(plan.problems.at(0), config.settings, device);
  REQUIRE(sizes.size() == 2);
  CHECK(sizes.eligibleAt(0).race.candidates == CandidateIds{0, 1});
  CHECK(sizes.mostCandidatesAt(1) == 3);
  CHECK(sizes.eligibleAt(1).race.candidates == CandidateIds{0, 2});
  CHECK(sizes.eligibleAt(1).refusals.at("K is not a multiple of what it asserts") == 1);
  CHECK(sizes.isAnyWiderThan(1));
  CHECK_FALSE(sizes.isAnyWiderThan(2));
}

TEST_CASE("an index of rows finds the nearest that a look at each would") {
  std::mt19937 random(1);
  const auto draw = [&] {
    const auto side = [&] { return std::uniform_int_distribution(1, 12)(random) * 16; };
    return denseShape({}, side(), side(), side() / 100 + 1, side());
  };
  std::vector<LogicRow> rows(500);
  for (LogicRow& row : rows) row.shape = draw();
  const RowIndex index(rows);
  for (int query = 0; query < 200; ++query) {
    const Shape shape = draw();
    const LogicRow* own = nullptr;
    double least = INFINITY;
    for (const LogicRow& row : rows) {
      if (row.shape == shape) own = &row;
      if (row.shape != shape) least = std::min(least, distanceBetween(row.shape, shape));
    }
    CHECK(index.rowOf(shape) == own);
    CHECK(std::abs(distanceBetween(index.nearestOtherThan(shape)->shape, shape) - least) < 1e-9);
  }
}

}  // namespace
}  // namespace gemmtune::test
