#include "tune/tune.h"

#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"
#include "tune/output/destination.h"

namespace gemmtune::test {
namespace {

struct SettledSizes : Observer {
  void working(const std::string& /*what*/, std::optional<double> /*secondsLeft*/) override {}
  void finished(const std::string& what) override {
    if (what.starts_with("size ")) lines.push_back(what);
  }
  void notice(const std::string& text) override { FAIL_CHECK(text); }

  std::vector<std::string> lines;
};

TEST_CASE("hooks give a tuning its device, candidates and order, and take its library", "[slow]") {
  WorkerClient worker({}, {.engine = enginePath(), .patience = kHung});
  Results results(newFolder() / "measurements.db");
  const PackedLibrary nothingKnown;
  LibraryDestination destination(results, nothingKnown);
  const auto packsB = [](const Solution& one) { return one.parameters.at("PackB") == Value(1); };
  const TuneHooks hooks{
      .config = readConfigText("tiny", TinyConfig().text()),
      .worker = &worker,
      .destination = &destination,
      .admits = packsB,
      // The size with more work would otherwise come last.
      .sizeOrder = [](const ProblemType& /*type*/, const Shape& shape) { return -flopsOf(shape); }};
  const std::filesystem::path output = newFolder() / "out";
  SettledSizes observer;
  const TuneResult result = tune({.output = output, .budgetSeconds = 3600}, observer, hooks);

  CHECK(result.failures.empty());
  CHECK_FALSE(exists(output));
  REQUIRE(observer.lines.size() == 2);
  CHECK_THAT(observer.lines[0], containing("32x24x16"));
  const PackedProblem problem = destination.takeLibrary().problems.at(0);
  CHECK(std::ranges::all_of(problem.solutions, &PackedSolution::verified));
  REQUIRE(problem.entries.size() == 2);
  for (const TunedSize& entry : problem.entries) CHECK(packsB(problem.solutions[entry.solution]));

  CHECK_THROWS_WITH(tune({.device = {"cuda:0,cuda:1"}}, observer, hooks),
                    containing("cannot call hooks"));
}

}  // namespace
}  // namespace gemmtune::test
