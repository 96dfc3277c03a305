#include "tune/output/kept_results.h"

#include "formats/config/read_config.h"
#include "support/catch.h"
#include "support/program.h"

namespace gemmtune::test {
namespace {

// Three sizes and two candidates. A first run gave each size to candidate 0, at 10 us.
struct SecondRun {
  SecondRun() {
    ProblemResult first = unfinished();
    for (SizeResult& size : first.sizes) win(size, 0, 10);
    JoinedResults joined = joinWithEarlier(first, {}, config, device);
    joined.logic.solutions.at(0).fingerprint = "first";
    earlier = {{{"first.yaml", readLogicText("first.yaml", logicText(joined.logic))}},
               FinishedRun{{}, device, config.settings.timing, joined.winners}};
  }

  ProblemResult unfinished() const {
    ProblemResult made{&plan.problems.front()};
    const Problem& problem = config.problems.front();
    for (const Shape& shape : problem.groups.front().sizes) {
      made.sizes.push_back({caseOf(problem.type, problem.groups.front(), shape, config.settings)});
    }
    return made;
  }

  static void win(SizeResult& size, size_t id, double microseconds) {
    size.raceResult = {id, {{id, {.samples = {microseconds}}}}, {id}};
    size.finished = true;
  }

  // Each row's microseconds, which the winners must have too.
  std::vector<long> times() {
    joined = joinWithEarlier(result, earlier, config, device);
    std::vector<long> ofRows;
    std::vector<long> ofWinners;
    ofRows.reserve(joined.logic.rows.size());
    ofWinners.reserve(joined.winners.size());
    for (const LogicRow& row : joined.logic.rows) {
      ofRows.push_back(std::lround(microsecondsOf(joined.logic, row)));
    }
    for (const Winner& winner : joined.winners)
      ofWinners.push_back(std::lround(winner.microseconds));
    CHECK(ofRows == ofWinners);
    return ofRows;
  }

  DeviceInfo device{.target = Target::named("avx2"), .name = "Some CPU", .units = 4};
  Config config = readConfigText("three.yaml",
                                 TinyConfig{.sizes = "Range: [[8, 8, 24], [8], [1], [8]]"}.text());
  Plan plan = makePlan(config, device.target);
  EarlierOutputs earlier;
  ProblemResult result = unfinished();
  JoinedResults joined;
};

using Microseconds = std::vector<long>;

TEST_CASE("sizes that are unfinished or skipped keep their earlier results, in their places") {
  SecondRun run;
  SecondRun::win(run.result.sizes[1], 1, 20);
  run.result.sizes[2].finished = true;
  run.result.sizes[2].skipped = "out of memory";
  CHECK(run.times() == Microseconds{10, 20, 10});
  CHECK(run.joined.logic.solutions.at(run.joined.logic.rows[0].solution).fingerprint == "first");
  CHECK(run.result.kept.size() == 2);
}

TEST_CASE("a size that the config has lost is dropped, unless the problem failed altogether") {
  SecondRun run;
  run.result.sizes.resize(1);
  SECTION("tuned") {
    SecondRun::win(run.result.sizes[0], 1, 20);
    CHECK(run.times() == Microseconds{20});
  }
  SECTION("failed") {
    run.result.sizes[0].skipped = "every candidate failed";
    CHECK(run.times() == Microseconds{10, 10, 10});
  }
}

TEST_CASE("the general kernel does not replace an earlier winner for want of a candidate") {
  SecondRun run;
  SecondRun::win(run.result.sizes[0], 1, 20);
  SecondRun::win(run.result.sizes[1], run.result.plan->general(), 90);
  run.result.sizes[1].standsIn = true;
  CHECK(run.times() == Microseconds{20, 10, 10});
}

TEST_CASE("an earlier row goes only if its very binaries prove wrong") {
  SecondRun run;
  SecondRun::win(run.result.sizes[1], 1, 20);
  run.result.failures[0] = {{Status::Wrong}};
  SECTION("the same") {
    run.result.wrongFingerprints = {"first"};
    CHECK(run.times() == Microseconds{20});
    CHECK(run.joined.withdrawn == 2);
  }
  SECTION("another compiler's") {
    run.result.wrongFingerprints = {"second"};
    CHECK(run.times() == Microseconds{10, 20, 10});
  }
}

TEST_CASE("results of another thread count are counted, and never joined") {
  SecondRun run;
  run.device.units = 2;
  SecondRun::win(run.result.sizes[1], 1, 20);
  CHECK(run.times() == Microseconds{20});
  CHECK(run.joined.ofOtherDevices == 2);
}

TEST_CASE("rows of another beta stay under their own method, without their timings") {
  SecondRun run;
  run.earlier.logic[0].logic.solutions[0].timings = {{64, 64, 1, 64, 9}};
  run.config.settings.inputs.beta = 0;
  run.result = run.unfinished();
  SecondRun::win(run.result.sizes[1], 0, 20);
  CHECK(run.times() == Microseconds{10, 20, 10});
  const Logic& logic = run.joined.logic;
  CHECK(whyNotComparable(logic, logic.rows[0], logic, logic.rows[1]));
  CHECK(logic.solutions[logic.rows[0].solution].timings.empty());
}

}  // namespace
}  // namespace gemmtune::test
