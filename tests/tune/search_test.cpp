// Racing and cropping, on a device that is only arithmetic.
#include "tune/search/race.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "kernels/family.h"
#include "select/cpu_tasks.h"
#include "support/catch.h"
#include "tune/search/cropping.h"

namespace gemmtune::test {
namespace {

Case caseWith(int64_t m, int64_t n, int64_t batch, int64_t k) {
  return {.shape = denseShape({}, m, n, batch, k)};
}

const Case kSmall = caseWith(64, 64, 1, 64);
const Case kLarge = caseWith(8192, 4096, 1, 2048);

class FakeMeasurer : public Measurer {
 public:
  // Each candidate's microseconds at kSmall. Other sizes take longer in proportion.
  explicit FakeMeasurer(std::vector<double> times) : times_(std::move(times)) {}

  Race race(const Case& subject = kSmall) const {
    Race race{CandidateIds(times_.size()), subject};
    std::iota(race.candidates.begin(), race.candidates.end(), 0);
    return race;
  }

  std::vector<Measurement> time(const CandidateIds& candidates, const Case& subject,
                                Effort effort) override {
    const size_t rounds = effort == Effort::Screen ? 1 : effort == Effort::Final ? 7 : 3;
    const double scale = flopsOf(subject.shape) / flopsOf(kSmall.shape);
    std::vector<Measurement> measurements(candidates.size());
    for (size_t turn = 0; turn < rounds * candidates.size(); ++turn) {
      const size_t place = (turn + turn / candidates.size()) % candidates.size();
      const size_t id = candidates[place];
      const double luck = samples == luckyAt ? 0.6 : 1;
      measurements[place].samples.push_back(times_[id] * scale * luck *
                                            (samples++ < slowsAt ? 1 : 1.2));
      if (untimeable.contains(id)) measurements[place] = {Status::BadTiming};
      ++samplesOf[id];
      if (subject.shape == kLarge.shape) timedLarge.insert(id);
    }
    return measurements;
  }

  Measurement check(size_t candidate, const Case& subject, CheckInputs inputs) override {
    checked.insert(candidate);
    return {wrong.contains({candidate, subject.shape, inputs}) ? Status::Wrong : Status::Ok};
  }

  Measurement checkEdges(size_t candidate, const ProblemType& /*type*/) override {
    return {wrongAtEdges.contains(candidate) ? Status::Wrong : Status::Ok};
  }

  std::set<std::tuple<size_t, Shape, CheckInputs>> wrong;
  std::set<size_t> wrongAtEdges, untimeable;
  size_t slowsAt = SIZE_MAX;  // from this sample on, the device takes 20% longer
  size_t luckyAt = SIZE_MAX;  // this sample alone takes 40% less

  size_t samples = 0;
  std::map<size_t, size_t> samplesOf;
  std::set<size_t> checked, timedLarge;

 private:
  std::vector<double> times_;
};

TEST_CASE("the fastest wins, and the clearly slow are dropped after one sample") {
  FakeMeasurer device({500, 101, 100, 200});
  Failures failures;
  const RaceResult raceResult = runRace(device, device.race(), failures);
  CHECK(raceResult.winner == 2);
  CHECK(raceResult.times.at(2).median() == 100);
  CHECK(raceResult.times.at(0).median() == 500);
  CHECK(device.samplesOf.at(0) == 1);
  CHECK(device.samplesOf.at(1) > 1);
  CHECK(device.checked == std::set<size_t>{2});
  CHECK(failures.empty());
}

TEST_CASE("a leader that fails any check, or has no time, gives way and stays out") {
  FakeMeasurer device({10, 20, 30, 40, 50, 60});
  device.wrongAtEdges = {0};
  device.wrong = {{1, kSmall.shape, CheckInputs::Integers}, {2, kSmall.shape, CheckInputs::Random}};
  device.untimeable = {3};
  Failures failures;
  CHECK(runRace(device, device.race(), failures).winner == 4);
  CHECK(failures.size() == 4);
  CHECK(failures.at(1).shape == kSmall.shape);
  CHECK(failures.at(3).measurement.status == Status::BadTiming);
  CHECK(runRace(device, device.race(caseWith(1, 2, 3, 4)), failures).winner == 4);

  device.wrongAtEdges = {4, 5};
  CHECK_FALSE(runRace(device, device.race(), failures).winner);
}

TEST_CASE("an incumbent is always timed again, and gives way only to a clear gain") {
  const auto [time, winner] = GENERATE(table<double, size_t>({{100.5, 1}, {103, 0}, {900, 0}}));
  FakeMeasurer device({100, time, 101, 102, 102.5});
  Race race = device.race();
  race.incumbent = 1;
  Failures failures;
  const RaceResult raceResult = runRace(device, race, failures);
  CHECK(raceResult.winner == winner);
  CHECK(raceResult.times.at(1).samples.size() == 7);
}

TEST_CASE("checking without timing checks every candidate") {
  FakeMeasurer device({10, 20, 30});
  device.wrongAtEdges = {1};
  Failures failures;
  const RaceResult raceResult = checkCandidates(device, device.race(), failures);
  CHECK(raceResult.checked == CandidateIds{0, 2});
  CHECK_FALSE(raceResult.winner);
  CHECK(device.samples == 0);
}

TEST_CASE("a device that slows at any moment gives the same winner in either order") {
  std::vector<double> times(24);
  std::iota(times.begin(), times.end(), 100);
  for (const size_t fastest : {size_t{0}, times.size() - 1}) {
    std::vector<size_t> misleadingMoments;
    for (size_t moment = 0, last = 1; moment < last; ++moment) {
      FakeMeasurer device(times);
      device.slowsAt = moment;
      Failures failures;
      if (runRace(device, device.race(), failures).winner != fastest) {
        misleadingMoments.push_back(moment);
      }
      last = device.samples;
    }
    CAPTURE(fastest, misleadingMoments);
    CHECK(misleadingMoments.empty());
    std::ranges::reverse(times);
  }
}

TEST_CASE("on shared cores, one lucky sample does not put the fastest out") {
  std::vector<double> times(24);
  std::iota(times.begin(), times.end(), 100);
  for (size_t moment = 0; moment < times.size(); ++moment) {
    FakeMeasurer device(times);
    device.luckyAt = moment;
    Race race = device.race();
    race.sharedCores = true;
    Failures failures;
    CHECK(runRace(device, race, failures).winner == 0);
  }
}

TEST_CASE("a race on a crop reports and checks only the full size") {
  FakeMeasurer device({100, 101, 102});
  device.wrong = {{0, kLarge.shape, GENERATE(CheckInputs::Integers, CheckInputs::Random)}};
  Race race = device.race(kLarge);
  race.cropped = kSmall;
  Failures failures;
  const RaceResult raceResult = runRace(device, race, failures);
  CHECK(raceResult.winner == 1);
  REQUIRE(raceResult.times.size() == 1);
  CHECK(raceResult.times.at(1).median() == 101 * flopsOf(kLarge.shape) / flopsOf(kSmall.shape));
  CHECK_FALSE(device.timedLarge.contains(2));
}

TEST_CASE("a crop keeps the leading dimensions, short sides and multiples") {
  const Case skinny = caseWith(100000, 35, 1, 9999);
  const Shape crop = cropTo(skinny, 1e9, 96).shape;
  CHECK(flopsOf(crop) <= 1e9);
  CHECK(flopsOf(crop) > 1e9 / 4);
  CHECK(crop.n == 35);
  CHECK(crop.m % 96 == 0);
  CHECK(crop.k % 96 == 0);
  CHECK(crop.a.ld == skinny.shape.a.ld);
  CHECK(crop.b.ld == skinny.shape.b.ld);

  CHECK(cropTo(kSmall, 1e9, 96).shape == kSmall.shape);
  CHECK(describe(cropTo(caseWith(64, 64, 1000, 64), 1, 96).shape) == "64x64x64");
}

TEST_CASE("a crop keeps a CPU's blocks nearly as large as the full size has them") {
  const DeviceInfo device{.target = Target::named("avx2"),
                          .units = GENERATE(1, 2, 16),
                          .lastLevelCacheBytes = 256 << 20};
  const IntList block =
      GENERATE(IntList{80, 3072, 1024}, IntList{64, 1536, 2048}, IntList{1024, 3072, 1024});
  CAPTURE(device.units, block);
  const auto recipe =
      std::get<Recipe>(blockedFamily().build({{"CacheBlock", block}}, {}, device.target));
  const auto elementsIn = [&](const Case& subject) {
    const CpuTasks tasks = planCpuTasks(recipe, subject.shape, device.units);
    return tasks.blockM * tasks.blockK;
  };
  const Case plain = cropTo(kLarge, 1e9, 384);
  REQUIRE(elementsIn(plain) < 0.8 * elementsIn(kLarge));
  const Case crop = keepBlocks(plain, kLarge.shape, std::array{&recipe}, device, 384).value();
  CHECK(elementsIn(crop) >= 0.8 * elementsIn(kLarge));
  CHECK(flopsOf(crop.shape) < flopsOf(kLarge.shape) / 4);
}

TEST_CASE("only sizes that are slow at the measured pace are cropped") {
  FakeMeasurer device({20, 10, 5});
  device.untimeable = {2};
  const std::optional<double> pace = measureFlopRate(device, {0, 1, 2}, kLarge, 96);
  REQUIRE(pace);
  CHECK(std::abs(*pace * 10e-6 / flopsOf(kSmall.shape) - 1) < 1e-9);
  CHECK(device.timedLarge.empty());
  CHECK_FALSE(measureFlopRate(device, {2}, kLarge, 96));

  const double flops = flopsOf(kLarge.shape);
  CHECK_FALSE(cropIfSlow(kLarge, flops / 0.19, 96));
  CHECK(flopsOf(cropIfSlow(kLarge, flops / 0.21, 96).value().shape) < flops / 2);
}

}  // namespace
}  // namespace gemmtune::test
