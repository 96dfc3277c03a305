#include <array>
#include <random>

#include "nightly/device_use.h"
#include "nightly/slowdowns.h"
#include "nightly/stand_ins/nvml.h"
#include "support/catch.h"

namespace gemmtune::test {
namespace {

// One night of one size, on which timing it again gives `again`.
bool isReported(History& history, double us, double again, double spread = 0.005) {
  std::vector<TimedSize> sizes{{.key = "case", .us = us, .spread = spread}};
  if (markSuspects(sizes, history)) reconsider(sizes[0], {.samples = {again}}, history);
  addToHistory(sizes, history);
  return sizes[0].slower;
}

TEST_CASE("a drift of 5% is never a slowdown, and a loss of 15% always is") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution drift(1.0, 1.05);
  for (const double us : {3.0, 100.0, 10000.0}) {
    int alarms = 0;
    int misses = 0;
    History history;
    for (int night = 0; night < 1000; ++night) {
      alarms += isReported(history, us * drift(random), us * drift(random)) ? 1 : 0;
      History other = history;
      misses += isReported(other, 1.15 * us * drift(random), 1.15 * us * drift(random)) ? 0 : 1;
    }
    CHECK(alarms == 0);
    CHECK(misses == 0);
  }
}

TEST_CASE("a slowdown must repeat, clear the samples' spread, and is reported once") {
  History history;
  CHECK_FALSE(isReported(history, 100, 100));
  CHECK_FALSE(isReported(history, 150, 101));
  CHECK_FALSE(isReported(history, 115, 150, 0.1));
  CHECK(isReported(history, 130, 130));
  CHECK_FALSE(isReported(history, 130, 130));
}

TEST_CASE("a slow creep is a slowdown") {
  History history;
  for (const double us : {100, 103, 106}) CHECK_FALSE(isReported(history, us, us));
  CHECK(isReported(history, 109, 109));
}

// Paired timings under a load that comes in bursts, and slows a share of the samples up to five
// times.
int slowdownsIn(int timings, double winnersTime, double busyShare) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution chance(0.0, 1.0);
  int found = 0;
  for (int count = 0; count < timings; ++count) {
    PairedTiming paired;
    bool isBusy = chance(random) < busyShare;
    while (paired.verdict() == PairedTiming::Verdict::Open) {
      std::array<Measurement, 2> times;
      for (int sample = 0; sample < 14; ++sample) {
        if (chance(random) < 0.5) isBusy = chance(random) < busyShare;
        const size_t who = (sample + sample / 2) % 2;
        const double load = isBusy ? 4 * chance(random) : 0.02 * chance(random);
        times.at(who).samples.push_back((who == 0 ? winnersTime : 1) * (1 + load));
      }
      paired.add(times[0], times[1]);
    }
    found += paired.verdict() == PairedTiming::Verdict::Slower ? 1 : 0;
  }
  return found;
}

TEST_CASE("no load makes a paired timing of equals a slowdown, and a real loss shows through it") {
  for (const double busyShare : {0.0, 0.5, 0.9, 1.0}) {
    CAPTURE(busyShare);
    CHECK(slowdownsIn(1000, 1, busyShare) == 0);
    CHECK(slowdownsIn(100, 4, busyShare) == 100);
  }
  CHECK(slowdownsIn(100, 1.05, 0) == 0);
  CHECK(slowdownsIn(100, 1.15, 0) == 100);
  CHECK(slowdownsIn(100, 1.15, 0.5) >= 95);
}

TEST_CASE("the same kernels are slower on a virtual machine only beyond what other guests cause") {
  const History history{.sizes = {{"case", {{100}}}}};
  const TimedSize size{.key = "case", .us = 900, .earlierUs = 100};
  CHECK_FALSE(isSlowerWhenIdle(size, 105, false, history));
  CHECK(isSlowerWhenIdle(size, 115, false, history));
  CHECK_FALSE(isSlowerWhenIdle(size, 220, true, history));
  CHECK(isSlowerWhenIdle(size, 300, true, history));
}

TEST_CASE("NVML tells a GPU that another process works on, or only has open") {
  DeviceInfo gpu{.target = {.backend = Backend::Cuda},
                 .uniqueId = "00112233445566778899aabbccddeeff"};
  const auto useOf = [&](OtherUse use, double patience = 0) {
    return lastingUseOf(gpu, use, Seconds(patience)).value_or("free");
  };
  stand_in::nvmlState() = {};
  CHECK(useOf(OtherUse::Present) == "free");

  stand_in::nvmlState() = {.processes = 1};
  CHECK(useOf(OtherUse::Working) == "free");
  CHECK(useOf(OtherUse::Present) == "another process has it open");

  // Our own last launches, which fade from the driver's average.
  stand_in::nvmlState() = {.percent = 97, .looksUntilIdle = 2};
  CHECK(useOf(OtherUse::Present, kSettlingTime.count()) == "free");

  // In a container, other processes may be hidden.
  stand_in::nvmlState() = {.percent = 97};
  CHECK(useOf(OtherUse::Working, 0.2) == "another process is using it (97% of the time)");
  gpu.uniqueId[0] = 'f';
  CHECK(useOf(OtherUse::Working) == "free");

  // A MIG instance.
  gpu.uniqueId[0] = '1';
  stand_in::nvmlState() = {.processes = 1};
  CHECK(useOf(OtherUse::Present) == "another process has it open");
}

}  // namespace
}  // namespace gemmtune::test
