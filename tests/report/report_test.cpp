#include "report/benchmark_csv.h"
#include "report/table.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

const Shape kTimed = denseShape({}, 10, 20, 1, 30);
const Shape kSkipped = denseShape({}, 1, 2, 1, 3);

// "slow" and "fast" were timed, and "wrong" was not.
std::string csvOf(const Config& config, const std::vector<Shape>& sizes,
                  const Problem& problem = {}) {
  return benchmarkCsv(config, problem, {.sizes = sizes},
                      {{"slow", "wrong", "fast"}, {{kTimed, {{{0, 4.0}, {2, 2.0}}, 2}}}});
}

TEST_CASE("a classic CSV has Tensile's columns") {
  CHECK(csvOf({}, {kTimed}) ==
        "GFlops, SizeI, SizeJ, SizeK, SizeL, LDD, LDC, LDA, LDB, WinnerFreq, TotalFlops, "
        "WinnerPower, WinnerTemperature, slow, wrong, fast\n"
        "0, 10, 20, 1, 30, 10, 10, 10, 30, , 12000, , , 3.00000e+00, -1, 6\n");
  CHECK(csvOf({.settings = {.csvExportWinner = true}}, {kTimed, kSkipped}) ==
        "GFlops, SizeI, SizeJ, SizeK, SizeL, LDD, LDC, LDA, LDB, WinnerFreq, WinnerGFlops, "
        "WinnerTimeUS, WinnerIdx, WinnerName, TotalFlops, WinnerPower, WinnerTemperature, slow, "
        "wrong, fast\n"
        "0, 10, 20, 1, 30, 10, 10, 10, 30, , 6, 2.000, 2, fast, 12000, , , 3.00000e+00, -1, 6\n"
        "1, 1, 2, 1, 3, 1, 1, 1, 3, , -1, -1, -1, , 12, , , -1, -1, -1\n");
}

TEST_CASE("a lite CSV has TensileLite's columns") {
  const Dialect dialect = GENERATE(Dialect::Lite, Dialect::Lite5);
  CHECK(csvOf({dialect}, {kTimed}) ==
        "GFlops, SizeI, SizeJ, SizeK, SizeL, LDD, LDC, LDA, LDB, TotalFlops, slow, wrong, fast\n"
        "0, 10, 20, 1, 30, 10, 10, 10, 30, 12000, 3.00000e+00, -1, 6\n");
  CHECK(csvOf({dialect, {.csvExportWinner = true}}, {kTimed}) ==
        "GFlops, SizeI, SizeJ, SizeK, SizeL, LDD, LDC, LDA, LDB, TotalFlops, TilesPerCu, "
        "TotalGranularity, WinnerGFlops, WinnerTimeUS, WinnerIdx, WinnerName, slow, wrong, fast\n"
        "0, 10, 20, 1, 30, 10, 10, 10, 30, 12000, , , 6, 2.000, 2, fast, 3.00000e+00, -1, 6\n");
}

TEST_CASE("in a CSV the winner alone has no exponent, and no unchecked loser outranks it") {
  const std::string csv = benchmarkCsv(
      {}, {}, {.sizes = {kTimed}},
      {{"lucky", "slow", "winner"}, {{kTimed, {{{0, 1e-6}, {1, 4e-6}, {2, 2e-6}}, 2}}}});
  CHECK(csv.ends_with(", -1, 3.00000e+06, 6000000\n"));
}

TEST_CASE("a CSV of an unbatched problem has three sizes") {
  CHECK_THAT(csvOf({}, {kTimed}, {.type = {.grouping = Grouping::None}}),
             containing("SizeK, LDD") && containing("\n0, 10, 20, 30, 10, "));
}

TEST_CASE("a repeated size keeps its rows unless the config merges them") {
  const std::vector sizes{kTimed, kTimed, kSkipped};
  CHECK_THAT(csvOf({}, sizes), containing("\n1, 10, 20"));
  CHECK_THAT(csvOf({.settings = {.csvMergeRepeats = true}}, sizes),
             !containing("\n1, ") && containing("\n2, 1, 2"));
}

TEST_CASE("a table aligns its columns") {
  Table table({"M", "<name", "us"});
  table.add({"1024", "a", "7"});
  table.add({"8", "longest"});
  CHECK(table.text() ==
        "   M  name     us\n"
        "1024  a         7\n"
        "   8  longest\n");
}

}  // namespace
}  // namespace gemmtune::test
