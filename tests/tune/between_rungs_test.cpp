#include "tune/sweep/between_rungs.h"

#include <dlfcn.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/planting.h"
#include "support/platform.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

constexpr const char* kTinyLadder = "Range: [[40], [32, 8, 56], [1], [24]]";

TEST_CASE("a kernel that is wrong only between rungs wins none of them") {
  const TinyConfig tiny{.sizes = kTinyLadder};
  Planting planting({});
  planting.options.probes = true;
  const std::string flaw = "if (call.m == 40 && call.k == 24 && call.n % 8 != 0) error = 1;";
  const ProblemResult result = planting.sweep({flaw}, tiny);
  REQUIRE(result.failures.contains(0));
  CHECK(result.failures.at(0).measurement.status == Status::Wrong);
  CHECK(result.failures.at(0).shape.value().n % 8 != 0);
  for (const SizeResult& size : result.sizes) CHECK_FALSE(size.raceResult.winner);
}

// Candidate i takes 100 + |N - 32 - 8i| microseconds, and so wins rung i.
class RungMeasurer : public Measurer {
 public:
  std::vector<Measurement> time(const CandidateIds& ids, const Case& subject, Effort) override {
    std::vector<Measurement> times;
    for (const size_t id : ids) {
      const auto own = static_cast<int64_t>(32 + 8 * id);
      times.push_back({.samples = {100.0 + static_cast<double>(std::abs(subject.shape.n - own))}});
    }
    return times;
  }
  Measurement check(size_t id, const Case& subject, CheckInputs) override {
    checked[subject.shape.n] = id;
    return {};
  }
  Measurement checkEdges(size_t, const ProblemType&) override { return {}; }

  std::map<int64_t, size_t> checked;
};

TEST_CASE("the winners near a gap are timed at its ends, and the library's choice is checked") {
  const DeviceInfo device{.target = Target::named("sm_90"), .units = 132};
  const Solution any{.recipe = {.passes = {{.tile = {64, 64, 16}, .threads = 128}}}};
  const ProblemPlan plan{.candidates = std::vector(5, any)};
  ProblemResult result{&plan};
  for (size_t id = 0; id < 4; ++id) {
    // The finals ran at half the pace.
    result.sizes.push_back({.subject = {{}, denseShape({}, 64, 32 + 8 * id, 1, 64)},
                            .raceResult = {id, {{id, {.samples = {200}}}}}});
  }
  RungMeasurer measurer;
  const Settings settings;
  BetweenRungs between(result, measurer, settings, device);
  between.time(0);
  std::map<int64_t, double> times;
  for (const Timing& timing : result.timings.at(0)) times[timing.n] = timing.microseconds;
  CHECK(times == std::map<int64_t, double>{{33, 101}, {40, 216}, {41, 109}, {48, 232}});

  // These times make the first rung's winner the fastest in the first two gaps.
  const TimingsByWinner timings{{0, {{64, 33, 1, 64, 1}, {64, 48, 1, 64, 1}}}};
  for (uint64_t seed = 0; seed < 20; ++seed) CHECK(between.check(timings, seed) == 1);
  CHECK(measurer.checked.size() > 5);
  for (const auto& [n, id] : measurer.checked) CHECK((id == 0) == (n < 48));
}

TEST_CASE("the winner of another weight is timed in a gap that its tile fits") {
  const DeviceInfo device{.target = Target::named("sm_90"), .units = 132};
  ProblemPlan plan{.candidates = std::vector<Solution>(7)};
  ProblemResult result{&plan};
  // Each winner is one tile wide, and the last two are of another K.
  for (const int n : {64, 96, 128, 192, 160, 256}) {
    const size_t id = result.sizes.size();
    plan.candidates[id].recipe = {
        .accumulatorBytes = 4,
        .passes = {{.tile = {64, n, 16}, .threads = 128, .sharedBytes = 200000}}};
    result.sizes.push_back({.subject = {{}, denseShape({}, 8192, n, 1, id < 4 ? 4096 : 4104)},
                            .raceResult = {id, {{id, {.samples = {1.0 * n}}}}}});
  }
  RungMeasurer measurer;
  const Settings settings;
  BetweenRungs(result, measurer, settings, device).time(0);
  CHECK(std::ranges::count(result.timings.at(4), 129, &Timing::n) == 1);
  CHECK(std::ranges::count(result.timings.at(4), 65, &Timing::n) == 0);
  CHECK_FALSE(result.timings.contains(5));
}

void tuneAndCompareBetween(const Command& tuning, const std::filesystem::path& out,
                           size_t ladders) {
  const Outcome tuned = runEngine(tuning);
  INFO(tuned.err);
  REQUIRE(tuned.status == 0);
  CHECK_THAT(tuned.err, containing("count(s) between rungs"));
  const Outcome compared =
      runEngine({"compare", out, "--no-peaks", "--between", "2", "--seed", "5", "--json"});
  INFO(compared.err);
  REQUIRE(compared.status == 0);
  const auto rows = nlohmann::ordered_json::parse(compared.out).at("rows");
  CHECK(rows.size() == 2 * ladders);
  for (const auto& row : rows) CHECK(row.at("size").at(1).get<int>() % 8 != 0);
}

TEST_CASE("compare times a CPU's library between rungs") {
  if (dlopen("libopenblas.so.0", RTLD_LAZY) == nullptr) SKIP_BECAUSE("there is no OpenBLAS");
  const std::filesystem::path out = newFolder();
  tuneAndCompareBetween(
      {"tune", TinyConfig{.fork = "", .sizes = kTinyLadder}.file(), out, "--device", "cpu"}, out,
      1);
}

TEST_CASE("a small model is tuned on CUDA, and compared between rungs", "[gpu]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  const std::filesystem::path json = newFile("config.json", R"({"model_type": "llama",
      "dtype": "bfloat16", "hidden_size": 512, "intermediate_size": 512, "vocab_size": 4096})");
  const std::filesystem::path config = json.parent_path() / "model.yaml", out = newFolder();
  REQUIRE(
      runEngine({"import", json, "--tokens", "48:96", "--level", "quick", "-o", config}).status ==
      0);
  tuneAndCompareBetween({"tune", config, out, "--device", "cuda:0"}, out, 2);
}

}  // namespace
}  // namespace gemmtune::test
