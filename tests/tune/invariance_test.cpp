// What a batch-invariant type may search, and how a solution that breaks the promise is found.
#include "kernels/invariance.h"

#include <fmt/core.h>

#include "formats/config/read_config.h"
#include "formats/logic/logic.h"
#include "gemm/encoding.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/sandbox.h"
#include "tune/plan/proposals.h"
#include "tune/plan/spaces.h"
#include "tune/sweep/sweep.h"

namespace gemmtune::test {
namespace {

constexpr const char* kInvariantTn = "TransposeA: True, TransposeB: False, BatchInvariant: True";

TEST_CASE("the shipped spaces give a batch-invariant type unsplit candidates that sum in one way") {
  using enum DataType;
  using enum Summation;
  const auto [architecture, data, summation] =
      GENERATE(table<std::string, DataType, Summation>({{"avx2", F32, MultiplyAdds},
                                                        {"avx512", BF16, MultiplyAdds},
                                                        {"sm_90", BF16, Wgmma},
                                                        {"sm_90", F8, Wgmma},
                                                        {"sm_90", F32, MultiplyAdds},
                                                        {"sm_90", F64, MmaSync},
                                                        {"sm_80", F16, MmaSync},
                                                        {"gfx942", BF16, Mfma},
                                                        {"gfx950", F16, Mfma},
                                                        {"gfx1100", F16, Mfma},
                                                        {"gfx1100", F32, MultiplyAdds}}));
  INFO(architecture << ' ' << nameOf(data));
  const Target target = Target::named(architecture);
  Config config = readConfigText("tiny.yaml", TinyConfig{.type = kInvariantTn}.text());
  ProblemType& type = config.problems.front().type;
  type.a.stored = type.b.stored = type.a.multiplied = type.b.multiplied = data;
  type.output = type.compute = sumTypeOf(type);
  resolveSpaces(config, absentDevice(target), "3");
  const Plan plan = makePlan(config, target);
  const ProblemPlan& planned = plan.problems.front();
  CHECK(planned.general() >= 3);
  for (size_t id = 0; id < planned.general(); ++id) {
    const Solution& solution = planned.candidates[id];
    const Recipe& recipe = solution.recipe;
    CHECK(recipe.summation == summation);
    CHECK(recipe.splits() == 1);
    if (const auto* gpu = std::get_if<GpuSchedule>(&recipe.schedule)) {
      CHECK(std::tuple(gpu->streamK, gpu->staggerCount, gpu->localSplit) == std::tuple(0, 0, 1));
    }
    CHECK(!solution.parameters.contains("GlobalSplitU"));
  }
  CHECK(referenceFor(summation, type, target).summation == summation);
}

TEST_CASE("a batch-invariant type rejects other instructions, but for integers") {
  const Target target = Target::named("sm_90");
  ProblemType type{{DataType::BF16, DataType::BF16}, {DataType::BF16, DataType::BF16}};
  type.batchInvariant = true;
  const Parameters split{{"GlobalSplitU", 2}, {"AssertFree1ElementMultiple", 8}};
  CHECK(std::get<Rejection>(tiledFamily().build(split, type, target)).reason ==
        "with BatchInvariant, this type needs WarpGroupTile on this device");
  type.a.stored = type.b.stored = type.a.multiplied = type.b.multiplied = DataType::I8;
  type.output = type.compute = DataType::I32;
  const auto recipe = std::get<Recipe>(tiledFamily().build(split, type, target));
  CHECK(recipe.splits() == 2);
  CHECK(recipe.preconditions.multipleOfN == 1);
  CHECK(decode<Recipe>(encode(recipe)) == recipe);
}

TEST_CASE("batch-invariant logic has its own name and format") {
  for (const bool invariant : {false, true}) {
    const TinyConfig tiny{.type = fmt::format("TransposeB: False, BatchInvariant: {}", invariant)};
    const Problem problem = readConfigText("tiny.yaml", tiny.text()).problems.front();
    const std::string text =
        logicText({.scheduleName = "avx2", .architecture = "avx2", .problem = problem});
    CHECK_THAT(text, containing(invariant ? "GemmtuneFormat: 2" : "GemmtuneFormat: 1"));
    CHECK((text.find("BatchInvariant") != std::string::npos) == invariant);
    const Problem read = readLogicText("logic.yaml", text).problem;
    CHECK(read.type.batchInvariant == invariant);
    CHECK(read.operation == (invariant ? "Cijk_Ailk_Bljk_SB_BI" : "Cijk_Ailk_Bljk_SB"));
  }
}

struct SilentObserver : Observer {
  void working(const std::string& /*what*/, std::optional<double> /*secondsLeft*/) override {}
  void finished(const std::string& /*what*/) override {}
  void notice(const std::string& /*text*/) override {}
};

TEST_CASE("a candidate that is right within rounding, but not batch-invariant, fails") {
  WorkerClient worker(DeviceId::parse("cpu"), {.engine = enginePath(), .patience = kHung});
  const Target& target = worker.info().target;
  const Config config = readConfigText(
      "tiny.yaml", TinyConfig{.globals = "NumElementsToValidate: -1",
                              .type = kInvariantTn,
                              .fork = "RegisterTile: [[1, 2]], CacheBlock: [[16, 8, 100]]",
                              .sizes = "Exact: [8, 37, 1, 300]"}
                       .text());
  Plan plan = makePlan(config, target);
  ProblemPlan& planned = plan.problems.front();
  const auto plant = [&](Solution candidate) {
    candidate.name = fmt::format("planted{}", planned.general());
    planned.groups.front().candidates.push_back(planned.general());
    planned.candidates.insert(planned.candidates.end() - 1, std::move(candidate));
  };
  // The first agrees with itself at any N, and the second goes wrong only at the tuned size.
  Solution otherBlocks = planned.candidates.front();
  otherBlocks.recipe.cpu().cacheBlock[2] = 64;
  plant(otherBlocks);
  Solution byN = generalCandidate(planned.problem->type, target);
  std::string& source = byN.recipe.passes.front().kernel;
  source.insert(source.find("GEMMTUNE_KERNEL"), R"(
    void runByN(const KernelArguments& call, ThreadId id) {
      KernelArguments nudged = call;
      if (call.n == 37 && call.alpha > 1 && call.alpha < 2) nudged.alpha *= 1 + 0x1p-23;
      Kernel::run(nudged, id);
    }
  )");
  source.replace(source.rfind("Kernel::run"), std::string_view("Kernel::run").size(), "runByN");
  plant(byN);

  Settings settings = config.settings;
  settings.inputs.alpha = 2;
  Results results(newFolder() / "results.db");
  SilentObserver observer;
  const ProblemResult result = sweep(plan, settings, {}, worker, results, observer).front();
  REQUIRE(result.failures.size() == 2);
  CHECK(result.failures.at(1).measurement.status == Status::Wrong);
  CHECK_THAT(result.failures.at(1).measurement.reason, containing("other bits from the reference"));
  CHECK_THAT(result.failures.at(2).measurement.reason,
             containing("other bits in a call with N = 1"));
  CHECK(result.sizes.front().raceResult.winner == 0);
}

}  // namespace
}  // namespace gemmtune::test
