#include <random>
#include <set>
#include <utility>

#include "gemm/statistics.h"
#include "optimize/calls.h"
#include "optimize/library_update.h"
#include "runtime/shim/side_filter.h"
#include "support/catch.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

constexpr size_t kVersionAt = 8;  // in a library file

// Of 2,000 judgements of times with that much noise, and now and then a stall.
int winsAt(double ratio, double noise) {
  std::mt19937_64 engine(1);
  std::lognormal_distribution<double> jitter(0, noise);
  const auto time = [&](double usual) {
    return usual * jitter(engine) * (engine() % 20 == 0 ? 5 : 1);
  };
  int wins = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    wins += judge([&] { return SamplePair{time(ratio), time(1)}; }, 0.03).wins ? 1 : 0;
  }
  return wins;
}

Verdict verdictAt(int64_t m, int64_t n, int64_t k, bool wins = true) {
  return {denseShape({}, m, n, 1, k), 0, 0, 2, 1, wins ? 1 : 0};
}

// One whose only solution has that binary.
PackedLibrary judgedLibrary(const std::string& binary, Verdict verdict) {
  PackedProblem problem{.entries = {{verdict.shape, 0, verdict.microseconds}}};
  problem.solutions.push_back({{.name = binary}, {binary}, false, true});
  return {"avx2", "a CPU", {problem}, {{"key", {verdict}}}};
}

}  // namespace

TEST_CASE("a win is beyond the noise, and a false one is rare") {
  for (const double noise : {0.005, 0.05, 0.3}) {
    CAPTURE(noise);
    CHECK(winsAt(0.97, noise) <= 20);
    CHECK(winsAt(1.0, noise) <= 30);
  }
  CHECK(winsAt(1.0, 0.005) == 0);
  CHECK(winsAt(1.06, 0.005) > 1950);
  CHECK(winsAt(1.25, 0.05) > 1950);
  CHECK_FALSE(judge([] { return SamplePair{1, -0.1}; }, 0.03).wins);
}

TEST_CASE("verdicts speak for their own shape, and between close rungs along any side") {
  const std::vector verdicts{verdictAt(64, 16, 32),        verdictAt(64, 24, 32),
                             verdictAt(64, 32, 32, false), verdictAt(64, 96, 32),
                             verdictAt(96, 16, 32),        verdictAt(64, 16, 48)};
  const auto on = [&](const Shape& shape, bool onGpu = false) {
    std::vector<ptrdiff_t> positions;
    for (const Verdict* one : verdictsOn({}, shape, verdicts, onGpu)) {
      positions.push_back(one - verdicts.data());
    }
    return positions;
  };
  const auto dense = [](int64_t m, int64_t n, int64_t k) { return denseShape({}, m, n, 1, k); };
  using Positions = std::vector<ptrdiff_t>;
  CHECK(on(dense(64, 24, 32)) == Positions{1});
  CHECK(on(dense(64, 17, 32)) == Positions{0, 1});
  CHECK(on(dense(64, 25, 32)) == Positions{1, 2});
  CHECK(on(dense(71, 16, 32)) == Positions{0, 4});
  CHECK(on(dense(64, 16, 40)) == Positions{0, 5});
  CHECK(on(dense(64, 15, 32)).empty());
  CHECK(on(dense(64, 50, 32)).empty());
  CHECK(on(dense(71, 17, 32)).empty());
  CHECK(on(dense(71, 16, 32), true).empty());
  CHECK(on(dense(72, 16, 32), true) == Positions{0, 4});
  Shape padded = dense(64, 17, 32);
  padded.a = {1, 80, int64_t{80} * 32};
  CHECK(on(padded).empty());
}

TEST_CASE("the shims' filter admits all that won, and few of the sizes that lost beside it") {
  std::mt19937_64 engine(1);
  std::vector<Verdict> verdicts;
  for (int64_t rung = 1; rung < 5000; rung += 1 + rung / 4) {
    const auto wins = [&] { return rung < 200 && engine() % 4 != 0; };
    verdicts.push_back(verdictAt(384, rung, 1536, wins()));
    verdicts.push_back(verdictAt(rung, 700, 64, wins()));
    verdicts.push_back(verdictAt(96, 80, rung, wins()));
  }
  SideFilter filter;
  filter.admitWins(verdicts);
  int served = 0;
  int admittedBeyondWins = 0;
  for (int64_t side = 1; side < 1000; ++side) {
    for (const auto& [m, n, k] :
         {std::array<int64_t, 3>{384, side, 1536}, {side, 700, 64}, {96, 80, side}}) {
      const auto found = verdictsOn({}, denseShape({}, m, n, 1, k), verdicts, false);
      if (!found.empty() && found.front()->wins != 0 && found.back()->wins != 0) {
        CAPTURE(m, n, k);
        ++served;
        REQUIRE((filter.mayAdmit(m, n, k) && filter.mayAdmit(n, m, k)));
        REQUIRE(SideFilter::volumeOf(m, n, k) >= filter.leastVolume());
      }
      admittedBeyondWins += side > 220 && filter.mayAdmit(m, n, k) ? 1 : 0;
    }
  }
  CHECK(served > 200);
  CHECK(admittedBeyondWins < 40);
}

TEST_CASE("a library keeps the better of two wins, and a solution's latest verdict") {
  const Verdict win = verdictAt(64, 16, 32);
  const auto after = [&](const std::string& binary, double microseconds, bool wins) {
    const auto file = newFolder() / "x.gtlib";
    for (const PackedLibrary& more :
         {judgedLibrary("other", verdictAt(8, 8, 8)), judgedLibrary("first", win),
          judgedLibrary(binary, {win.shape, 0, 0, 2, microseconds, wins ? 1 : 0})}) {
      updateLibrary(file, [&](PackedLibrary& library) { addVerdicts(library, more); });
    }
    const PackedLibrary library = libraryOrEmpty(file);
    REQUIRE(library.verdicts.at("key").size() == 2);
    const Verdict& kept = library.verdicts.at("key").back();
    const PackedProblem& problem = library.problems.at(kept.problem);
    CHECK(std::cmp_equal(problem.entries.back().solution, kept.solution));
    return problem.solutions.at(kept.solution).binaries.front() +
           (kept.wins != 0 ? " wins" : " loses");
  };
  CHECK(after("second", 0.5, true) == "second wins");
  CHECK(after("second", 1.5, true) == "first wins");
  CHECK(after("second", 3, false) == "first wins");
  CHECK(after("first", 3, false) == "first loses");

  // A win by far, from a busy machine, is slower than the vendor now is.
  PackedLibrary crowded = judgedLibrary("first", {win.shape, 0, 0, 900, 90, 1});
  addVerdicts(crowded, judgedLibrary("second", {win.shape, 0, 0, 2, 3, 0}));
  CHECK(crowded.verdicts.at("key").at(0).wins == 0);

  PackedLibrary library = judgedLibrary("first", win);
  PackedLibrary foreign = library;
  foreign.deviceName = "another CPU";
  CHECK_THROWS_WITH(addVerdicts(library, foreign), containing("one device"));
}

TEST_CASE("a library is of the second format, with verdicts or without") {
  PackedLibrary library = judgedLibrary("first", verdictAt(8, 8, 8));
  CHECK(libraryBytes(library).at(kVersionAt) == 2);
  library.verdicts.clear();
  CHECK(libraryBytes(library).at(kVersionAt) == 2);
  CHECK_THAT(libraryBytes(library), !containing("verdicts"));
}

TEST_CASE("a verdict's key changes with all that speed depends on") {
  const RecordedCall usual = programCall(8, 8, 8).recorded;
  alignas(16) static constexpr std::array<float, 2> kData{};
  const std::vector<void (*)(RecordedCall&)> changes{
      [](RecordedCall&) {},
      [](RecordedCall& call) { call.vendor.id = 2; },
      [](RecordedCall& call) { call.sample.threads = 2; },
      [](RecordedCall& call) { call.sample.units = 2; },
      [](RecordedCall& call) { call.sample.deviceName = {'x'}; },
      [](RecordedCall& call) { call.sample.workspaceBytes = 4096; },
      [](RecordedCall& call) { call.sample.settings.back() = 1; },
      [](RecordedCall& call) { call.sample.call.alpha = 2; },
      [](RecordedCall& call) { call.sample.call.beta = 1; },
      [](RecordedCall& call) { call.sample.call.beta = 2; },
      [](RecordedCall& call) { call.sample.call.a.data = &kData[1]; },
      [](RecordedCall& call) { call.sample.call.b.op = GEMMTUNE_TRANSPOSE; },
      [](RecordedCall& call) { call.sample.call.multiply_a = GEMMTUNE_TF32; },
      [](RecordedCall& call) { call.sample.call.bias = kData.data(); },
      [](RecordedCall& call) { call.sample.call.activation = GEMMTUNE_RELU; }};
  std::set<std::string> keys;
  for (const auto change : changes) {
    RecordedCall call = usual;
    change(call);
    keys.insert(programCallOf(call).value().key);
  }
  CHECK(keys.size() == changes.size());
  // Libraries store it.
  CHECK(
      programCall(8, 8, 8).key ==
      "; 1 units; 1 threads; vendor 0000000000000001 0 0 0 0 0 0 0 0; workspace 0; fp32 fp32 fp32 "
      "fp32 fp32 fp32 fp32 fp32; 000000000110; 0 0 0 0 0; aligned 16 16 16 16");
}

}  // namespace gemmtune::test
