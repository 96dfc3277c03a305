// The guided search, replayed on exhaustive runs of an H100.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/recording.h"

namespace gemmtune::test {
namespace {

using Winners = std::map<Shape, size_t>;

const Recording& recordingNamed(const std::string& name) {
  static std::map<std::string, Recording> recordings;
  return recordings.try_emplace(name, "tests/recordings/" + name).first->second;
}

SearchTasks tasksOf(const std::vector<SearchTask>& tasks, double callsOfFirst = 1) {
  SearchTasks all{.make = [&](size_t task) { return tasks[task]; }};
  for (const SearchTask& task : tasks) {
    all.calls.push_back(all.shapes.empty() ? callsOfFirst : 1);
    all.shapes.push_back(task.subject.shape);
  }
  return all;
}

void explore(GuidedSearch& search, const SizeBlock& block, const GuidedSearch::Stop& stop) {
  GuidedSearch::Exploration exploration = search.begin(block, 1, stop);
  while (search.advance(exploration)) continue;
}

Winners searchWithGuidance(const Recording& recording, Replayer& device,
                           const std::vector<SearchTask>& tasks, uint64_t seed = 0,
                           double callsOfFirst = 1) {
  Failures failures;
  GuidedSearch search(device, recording.candidates(), recording.device(),
                      tasksOf(tasks, callsOfFirst), failures, {seed});
  Winners winners;
  for (const SizeBlock& block : search.blocks()) {
    explore(search, block, [] { return false; });
    for (const size_t task : block) {
      const Case& subject = tasks[task].subject;
      winners[subject.shape] =
          raceFinalists(device, search, task, {.subject = subject}, failures).winner.value();
    }
  }
  return winners;
}

// It is spared the limit on kernels, and knows which of its draws is truly the best.
Winners searchAtRandom(const Recording& recording, size_t measurements, uint64_t seed) {
  std::mt19937_64 random(seed);
  Winners winners;
  for (const SearchTask& task : recording.tasks()) {
    CandidateIds drawn;
    std::ranges::sample(task.candidates, std::back_inserter(drawn),
                        static_cast<int>(measurements / recording.tasks().size() + 1), random);
    winners[task.subject.shape] = std::ranges::max(
        drawn, {}, [&](size_t id) { return recording.speedOf(task.subject.shape, id); });
  }
  return winners;
}

struct Speeds {
  double mean = 1;  // geometric
  double least = 1;
};

Speeds speedsOf(const Recording& recording, const Winners& winners) {
  Speeds speeds;
  for (const auto& [shape, id] : winners) {
    const double speed = recording.speedOf(shape, id);
    speeds.mean *= std::pow(speed, 1.0 / static_cast<double>(winners.size()));
    speeds.least = std::min(speeds.least, speed);
  }
  return speeds;
}

// Each size's speed is its geometric mean over the seeds.
Speeds replayWithSeeds(const std::string& name) {
  const uint64_t seeds = isExhaustive() ? 10 : 2;
  const Recording& recording = recordingNamed(name);
  REQUIRE(recording.tasks().front().candidates.size() >= 1000);
  REQUIRE(recording.kernels() >= 500);
  Speeds guided;
  double random = 1;
  std::map<Shape, double> ofSizes;
  double worstSeed = 1;
  double measured = 0;
  double compiled = 0;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    Replayer device(recording);
    const Winners winners = searchWithGuidance(recording, device, recording.tasks(), seed);
    for (const auto& [shape, id] : winners) {
      ofSizes[shape] += std::log(recording.speedOf(shape, id)) / seeds;
    }
    const Speeds speeds = speedsOf(recording, winners);
    guided = {guided.mean * std::pow(speeds.mean, 1.0 / seeds),
              std::min(guided.least, speeds.least)};
    worstSeed = std::min(worstSeed, speeds.mean);
    random *=
        std::pow(speedsOf(recording, searchAtRandom(recording, device.measurements, seed)).mean,
                 1.0 / seeds);
    measured = std::max(measured, 100.0 * device.measurements / recording.trials());
    compiled = std::max(compiled, 100.0 * device.kernels.size() / recording.kernels());
  }
  const double worstSize = std::exp(std::ranges::min(ofSizes | std::views::values));
  fmt::print(
      "{}: {:.2f}% of the best (worst size {:.1f}%, worst seed {:.1f}%, worst size of any seed "
      "{:.1f}%) from {:.2f}% of the measurements and {:.1f}% of the kernels; at random {:.2f}%\n",
      name, 100 * guided.mean, 100 * worstSize, 100 * worstSeed, 100 * guided.least, measured,
      compiled, 100 * random);
  CHECK(measured <= 5);
  CHECK(compiled <= 20);
  CHECK(1 - guided.mean <= (1 - random) / 2);
  return {guided.mean, worstSize};
}

TEST_CASE("guided search nearly finds the best of a recorded space", "[replay][slow]") {
  const std::string name =
      GENERATE(from_range(everyNth<std::string>(3, {"fp16", "fp32", "classic"})));
  const Speeds speeds = replayWithSeeds(name);
  CHECK(speeds.mean >= 0.99);
  CHECK(speeds.least >= 0.95);
}

std::vector<SearchTask> someTasksOf(const Recording& recording) {
  return {recording.tasks().begin() + 3, recording.tasks().begin() + 7};
}

TEST_CASE("a guided search that is stopped goes on, and one that is done measures no more") {
  const Recording& recording = recordingNamed("fp16");
  const std::vector<SearchTask> tasks = someTasksOf(recording);
  Replayer device(recording);
  for (const size_t stop : {7, 50, 120}) {
    Failures failures;
    GuidedSearch search(device, recording.candidates(), recording.device(), tasksOf(tasks),
                        failures, {});
    explore(search, search.blocks().at(0), [&] { return device.measurements >= stop; });
    CHECK(device.measurements <= stop + 1);
  }
  const Winners winners = searchWithGuidance(recording, device, tasks);
  CHECK(device.measurements <= tasks.size() * tasks[0].candidates.size() / 20);
  const size_t before = device.measurements;
  CHECK(searchWithGuidance(recording, device, tasks) == winners);
  CHECK(device.measurements - before <= 3 * tasks.size());
  CHECK(device.repeatedScreens == 0);
}

TEST_CASE("screens that were scaled for a drift that was only noise do not shut out the best") {
  const Recording& recording = recordingNamed("fp16");
  const std::vector<SearchTask> tasks = someTasksOf(recording);
  Replayer device(recording);
  const double undisturbed = speedsOf(recording, searchWithGuidance(recording, device, tasks)).mean;
  for (auto& [shape, screenings] : device.screens) {
    auto& slowest = std::ranges::max_element(screenings, {}, [](const auto& one) {
                      return one.second.time.ok() ? one.second.time.median() : 0;
                    })->second;
    slowest = {{.samples = {0.1}}, ScreeningTime::Origin::Scaled};
  }
  CHECK(speedsOf(recording, searchWithGuidance(recording, device, tasks)).mean >=
        undisturbed - 0.01);
}

TEST_CASE("a later guided search tries only what earlier runs did not, and loses nothing") {
  const Recording& recording = recordingNamed("fp16");
  const std::vector<SearchTask> tasks = someTasksOf(recording);
  Replayer device(recording);
  const double first = speedsOf(recording, searchWithGuidance(recording, device, tasks)).mean;
  for (auto& [shape, screenings] : device.screens) {
    for (auto& [id, screened] : screenings) screened.origin = ScreeningTime::Origin::EarlierRun;
  }
  const size_t before = std::exchange(device.measurements, 0);
  CHECK(speedsOf(recording, searchWithGuidance(recording, device, tasks)).mean >= first - 0.002);
  CHECK(device.measurements > before * 9 / 10);
  CHECK(device.repeatedScreens == 0);
}

TEST_CASE("guided search spends more on a size with more calls, and tries first candidates") {
  const Recording& recording = recordingNamed("fp32");
  std::vector<SearchTask> tasks = someTasksOf(recording);
  const auto screensAtFirstSize = [&](double calls) {
    Replayer device(recording);
    searchWithGuidance(recording, device, tasks, 0, calls);
    return device.screens.at(tasks[0].subject.shape);
  };
  const ScreeningTimes even = screensAtFirstSize(1);
  tasks[0].first = {
      *std::ranges::find_if_not(tasks[0].candidates, [&](size_t id) { return even.contains(id); })};
  const ScreeningTimes favoured = screensAtFirstSize(1000);
  CHECK(favoured.size() > even.size() * 5 / 4);
  CHECK(favoured.contains(tasks[0].first[0]));
}

TEST_CASE(
    "a guided search of many sizes looks at the candidates of only a few before it measures") {
  const Recording& recording = recordingNamed("fp16");
  const SearchTask& only = recording.tasks().at(3);
  size_t made = 0;
  SearchTasks tasks{std::vector(10'000, only.subject.shape), std::vector(10'000, 1.0), [&](size_t) {
                      ++made;
                      return only;
                    }};
  Replayer device(recording);
  Failures failures;
  GuidedSearch search(device, recording.candidates(), recording.device(), std::move(tasks),
                      failures, {});
  const SizeBlock& block = search.blocks().at(100);
  explore(search, block, [] { return true; });
  CHECK(raceFinalists(device, search, block.back(), {.subject = only.subject}, failures).winner);
  CHECK(made <= 32);
}

TEST_CASE("a device that slows halfway through does not mislead a guided search") {
  const Recording& recording = recordingNamed("fp16");
  Replayer device(recording);
  device.slowsAt = GENERATE(60, 300);
  CHECK(speedsOf(recording, searchWithGuidance(recording, device, recording.tasks())).mean >= 0.98);
}

TEST_CASE("wrong finalists give way in a guided search") {
  const Recording& recording = recordingNamed("fp16");
  const std::vector<SearchTask> tasks{recording.tasks().at(3)};
  Replayer device(recording);
  searchWithGuidance(recording, device, tasks);
  for (const auto& [id, screened] : device.screens.begin()->second) device.wrong.insert(id);
  CHECK_FALSE(device.wrong.contains(searchWithGuidance(recording, device, tasks).begin()->second));
}

}  // namespace
}  // namespace gemmtune::test
