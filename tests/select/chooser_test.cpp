#include "select/chooser.h"

#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

#include "select/cost_model.h"
#include "select/probe_shapes.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

const DeviceInfo kH100{.target = Target::named("sm_90"), .units = 132};
const DeviceInfo kEightCores{.target = Target::named("avx2"), .units = 8};

Solution tiledSolution(int rows, int columns, int splits = 1) {
  return {
      .recipe = {.schedule = GpuSchedule{.splits = splits,
                                         .reduction = splits > 1 ? SplitKReduction::SecondKernel
                                                                 : SplitKReduction::None},
                 .accumulatorBytes = 4,
                 .passes = {{.tile = {rows, columns, 16}, .threads = 128, .sharedBytes = 32768}}}};
}

Solution generalSolution() {
  return {
      .recipe = {.passes = {{.grid = GridRule::TileLoop, .tile = {16, 16, 1}, .threads = 256}}}};
}

Call callOfSize(int64_t m, int64_t n, int64_t k) { return {denseShape({}, m, n, 1, k)}; }

size_t chosenSolution(const Chooser& chooser, const Call& call, int64_t limit = INT64_MAX) {
  return chooser.choose(call, limit).value().solution;
}

TEST_CASE("an entry is matched by its sizes, and among several by its strides") {
  const Call dense = callOfSize(512, 512, 512);
  Call padded = dense, wider = dense;
  padded.shape.a.ld = 520;
  wider.shape.b.ld = 1024;
  const Chooser chooser({}, {tiledSolution(128, 128), tiledSolution(64, 64), tiledSolution(16, 16)},
                        {{padded.shape, 2, 90}, {dense.shape, 0, 70}}, kH100);
  CHECK(chooser.choose(padded)->entry == 0);
  CHECK(chooser.choose(padded)->microseconds == 90);
  CHECK(chooser.choose(dense)->entry == 1);
  CHECK(chooser.choose(wider)->entry == 1);
  CHECK(chosenSolution(chooser, padded) == 2);
  CHECK(!chooser.choose(callOfSize(512, 512, 513))->entry);
}

TEST_CASE("neither an entry nor a prediction overrides a precondition or the workspace") {
  std::vector solutions{tiledSolution(64, 64, 32), tiledSolution(64, 64), generalSolution()};
  solutions[0].recipe.preconditions = {.multipleOfK = 16, .unitElementStrides = true};
  solutions[1].recipe.preconditions.multipleOfM = 2;
  // Not even a good time puts the general kernel ahead.
  solutions[2].timings = {{64, 64, 1, 60000, 0.001}};
  solutions[0].timings = {{64, 64, 1, 60000, 200}};
  solutions[1].timings = {{64, 64, 1, 60000, 3000}};
  Call tuned = callOfSize(64, 64, 65536);
  const Chooser chooser({}, solutions, {{tuned.shape, 0, 20}}, kH100);

  const Choice split = chooser.choose(tuned).value();
  CHECK(split.workspaceBytes == 32 * 64 * 64 * 4);
  CHECK(chosenSolution(chooser, tuned, split.workspaceBytes) == 0);
  CHECK(chosenSolution(chooser, tuned, split.workspaceBytes - 1) == 1);
  tuned.shape.a.element = 2;
  CHECK(chosenSolution(chooser, tuned) == 1);
  CHECK(chosenSolution(chooser, callOfSize(64, 64, 32768)) == 0);
  CHECK(chosenSolution(chooser, callOfSize(64, 64, 32769)) == 1);
  CHECK(chosenSolution(chooser, callOfSize(63, 64, 32769)) == 2);
  CHECK(!Chooser({}, {solutions[1]}, {}, kH100).choose(callOfSize(63, 64, 64)));
  CHECK(Chooser({}, {}, {}, kH100).rank(tuned).empty());
}

TEST_CASE("with no times the model alone suits the tile to the size, among hundreds too") {
  std::vector solutions{generalSolution(), tiledSolution(128, 128), tiledSolution(32, 8),
                        tiledSolution(64, 64, 32)};
  solutions.resize(GENERATE(4, 300), tiledSolution(16, 256));
  std::ranges::reverse(solutions);
  const size_t last = solutions.size() - 1;
  const Chooser chooser({}, solutions, {}, kH100);
  CHECK(chosenSolution(chooser, callOfSize(4096, 4096, 4096)) == last - 1);
  CHECK(chosenSolution(chooser, callOfSize(16384, 8, 256)) == last - 2);
  CHECK(chosenSolution(chooser, callOfSize(128, 128, 100000)) == last - 3);

  for (const Call& call : {callOfSize(700, 30, 900), callOfSize(64, 64, 0), callOfSize(0, 9, 9)}) {
    const std::vector<Choice> ranking = chooser.rank(call);
    REQUIRE(ranking.size() == solutions.size());
    CHECK(ranking.front().solution == chosenSolution(chooser, call));
    CHECK(std::isfinite(ranking.front().microseconds));
    CHECK(ranking.back().solution == last);
    CHECK(
        std::ranges::is_sorted(ranking.begin() + 1, ranking.end() - 1, {}, &Choice::microseconds));
  }
}

TEST_CASE("timings, or else entries, tell apart kernels that the model cannot") {
  const bool cpu = GENERATE(false, true);
  const DeviceInfo& device = cpu ? kEightCores : kH100;
  Solution solution = tiledSolution(cpu ? 16 : 64, cpu ? 6 : 64);
  if (cpu) {
    solution.recipe.passes[0].grid = GridRule::CpuTasks;
    solution.recipe.schedule = CpuSchedule{.cacheBlock = {128, 2048, 256}};
  }
  // One is slow to start, and the other slow to multiply.
  const auto timeOf = [&](size_t which, const Shape& shape) {
    Cost cost = costOf({}, solution.recipe, shape, device);
    (which == 0 ? cost.fixed : cost.arithmetic) *= 2;
    return 3 * cost.microseconds();
  };
  std::vector timed(2, solution);
  std::vector<TunedSize> entries;
  for (const Shape& probe : probeShapes({}, device)) {
    for (size_t which = 0; which < 2; ++which) {
      timed[which].timings.push_back(
          {probe.m, probe.n, probe.batch, probe.k, timeOf(which, probe)});
      entries.push_back({probe, which, timeOf(which, probe)});
    }
  }
  timed[0].timings.insert(timed[0].timings.end(),
                          {{64, 64, 1, 64, NAN}, {64, 64, 1, 64, 0}, {-1, 64, 1, 64, 5}});
  const Call large = callOfSize(2000, 2000, 2000);
  for (const Chooser& chooser :
       {Chooser({}, timed, {}, device), Chooser({}, {solution, solution}, entries, device)}) {
    CHECK(chosenSolution(chooser, large) == 0);
    CHECK(chosenSolution(chooser, callOfSize(8, 4, 8)) == 1);
    CHECK(std::abs(chooser.choose(large)->microseconds / timeOf(0, large.shape) - 1) < 0.1);
  }
}

TEST_CASE("probe sizes are distinct, few, and batched only if the type is") {
  for (const DeviceInfo& device : {kH100, kEightCores}) {
    const auto probes = probeShapes({.grouping = Grouping::None}, device);
    CHECK(std::set(probes.begin(), probes.end()).size() == (device.units == 8 ? 12 : 160));
    CHECK(std::ranges::all_of(probes, [](const Shape& probe) { return probe.batch == 1; }));
  }
}

TEST_CASE("a slowdown that no term explains is foreseen at like sizes") {
  std::vector solutions(2, tiledSolution(64, 64));
  for (const Shape& probe : probeShapes({}, kH100)) {
    const double time = costOf({}, solutions[0].recipe, probe, kH100).microseconds();
    const bool suffers = probe.k > 1000 && probe.k < 3000;
    solutions[0].timings.push_back(
        {probe.m, probe.n, probe.batch, probe.k, time * (suffers ? 1.4 : 1)});
    solutions[1].timings.push_back({probe.m, probe.n, probe.batch, probe.k, time * 1.2});
  }
  const Chooser chooser({}, solutions, {}, kH100);
  CHECK(chosenSolution(chooser, callOfSize(1408, 1152, 256)) == 0);
  CHECK(chosenSolution(chooser, callOfSize(1408, 1152, 1792)) == 1);
  CHECK(chosenSolution(chooser, callOfSize(1408, 1152, 8192)) == 0);
}

struct RecordedLibrary {
  ProblemType type;
  std::vector<Solution> solutions;
  std::vector<Shape> shapes;
  std::vector<std::vector<double>> times;  // by shape and solution
};

RecordedLibrary readRecordedLibrary(DataType number) {
  const bool isHopper = number == DataType::F16;
  RecordedLibrary library{{{number, number}, {number, number}, number}};
  std::ifstream file(isHopper ? "tests/recordings/fp16_library.txt"
                              : "tests/recordings/fp32_library.txt");
  for (std::string line, kind; std::getline(file, line);) {
    std::istringstream in(line);
    in >> kind;
    if (kind == "solution") {
      Recipe recipe{.accumulatorBytes = 4};
      if (isHopper) {
        recipe.gpu().a = {Repacking::IfMisaligned, 2, false, {64, 64}, true};
        recipe.gpu().b = {Repacking::IfMisaligned, 2, true, {64, 64}, true};
      }
      Pass& pass = recipe.passes.emplace_back();
      GpuSchedule& launch = recipe.gpu();
      std::array<int, 2> cluster{};
      in >> pass.tile[0] >> pass.tile[1] >> pass.tile[2] >> cluster[0] >> cluster[1] >>
          pass.threads >> pass.sharedBytes >> launch.blocksPerSm >> launch.splits >>
          launch.splitsToFill >> launch.minBlocksPerSm >> launch.localSplit;
      if (isHopper) launch.family = HopperSchedule{.cluster = cluster};
      if (launch.splits > 1) {
        launch.reduction = launch.splitsToFill > 0 || !isHopper ? SplitKReduction::SecondKernel
                                                                : SplitKReduction::Cluster;
      }
      library.solutions.push_back({.recipe = recipe});
    } else if (int64_t m = 0, n = 0, batch = 0, k = 0;
               kind == "size" && in >> m >> n >> batch >> k) {
      library.shapes.push_back(denseShape(library.type, m, n, batch, k));
      for (double& time : library.times.emplace_back(library.solutions.size())) in >> time;
    }
  }
  return library;
}

TEST_CASE("on an H100's recorded times, sizes that were held out lose little") {
  auto [type, solutions, shapes, times] =
      readRecordedLibrary(GENERATE(DataType::F16, DataType::F32));
  REQUIRE(shapes.size() >= 193);
  const size_t known = shapes.size() - 100;
  for (size_t size = 0; size < known; ++size) {
    const Shape& shape = shapes[size];
    for (size_t id = 0; id < solutions.size(); ++id) {
      solutions[id].timings.push_back({shape.m, shape.n, shape.batch, shape.k, times[size][id]});
    }
  }
  const Chooser chooser(type, solutions, {}, kH100), another(type, solutions, {}, kH100);
  another.rank({shapes.back()});
  std::vector<double> losses;
  for (size_t size = known; size < shapes.size(); ++size) {
    const size_t solution = chosenSolution(chooser, {shapes[size]});
    CHECK(chosenSolution(another, {shapes[size]}) == solution);
    losses.push_back(times[size][solution] / std::ranges::min(times[size]) - 1);
  }
  std::ranges::sort(losses);
  fmt::print("{} solutions: median loss {:.1f}%, 90th percentile {:.1f}%\n", solutions.size(),
             100 * losses[49], 100 * losses[89]);
  CHECK(losses[49] <= 0.03);
  CHECK(losses[89] <= 0.12);
}

}  // namespace
}  // namespace gemmtune::test
