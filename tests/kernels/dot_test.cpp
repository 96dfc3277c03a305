// The CPU's kernels for few columns, which widen A in registers.
#include "kernels/proposals.h"
#include "support/cases.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/problem_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

using enum DataType;

const std::vector<ProblemType> kWidenedTypes{typeOf(BF16, BF16, F32), typeOf(I8, I32, I32),
                                             typeOf(F16, F16, F32), typeOf(F32, F32, F32),
                                             typeOf(F64, F64, F64)};

void checkOnRandomCases(Dice& dice, const Platform& platform, const std::vector<Sample>& samples) {
  const CompiledKernels kernels = platform.compile(samples);
  for (const Sample& sample : samples) {
    const LoadedRecipe loaded = platform.load(sample, kernels);
    // The first has work for two threads, which may share K.
    std::vector<Case> cases{{sample.type, denseShape(sample.type, 101, 5, 1, 307)},
                            {sample.type, denseShape(sample.type, 9, 1, 1, 0), {.beta = 2}}};
    while (cases.size() < 10) cases.push_back(randomCase(dice, sample.type, sample.recipe));
    for (const Case& subject : cases) {
      INFO(textOf(sample) << '\n' << textOf(subject));
      CHECK_NO_FAULT(faultIn(platform, loaded, subject, Fit::Exact));
    }
  }
}

Platform platformForFewColumns(const std::string& vectorUnit) {
  return vectorUnit == "host" ? Platform::on(openDevice({})) : Platform::cpu(vectorUnit);
}

std::vector<std::string> vectorUnitsForFewColumns() {
  if (!isExhaustive()) return {"host"};
  return {"avx2", "avx512", "neon", "plain"};
}

TEST_CASE("dot kernels are right", "[dot]") {
  const Platform platform = platformForFewColumns(GENERATE(from_range(vectorUnitsForFewColumns())));
  Dice dice(1);
  const std::vector<IntList> tiles{{3, 4}, {4, 2}, {6, 1}, {2, 5}, {1, 1}};
  std::vector<Sample> samples;
  for (size_t draw = 0; draw < (isExhaustive() ? 15 : 4); ++draw) {
    const ProblemType type =
        withDrawnFeatures(inLayout(kWidenedTypes[draw % 5], 1 + 2 * draw), dice);
    for (const IntList& block : {IntList{1, 1, 1}, {20, 64, 100}, {8, 7, 4096}}) {
      samples.push_back(sampleOf(dotFamily(),
                                 {{"DotTile", tiles[(draw + draw / 5) % 5]},
                                  {"CacheBlock", block},
                                  {"ThreadSplitK", dice.oneOf({1, 2})}},
                                 type, platform.target()));
    }
  }
  checkOnRandomCases(dice, platform, samples);
}

TEST_CASE("a narrow A that is streamed in place is right", "[blocked]") {
  const Platform platform = platformForFewColumns(GENERATE(from_range(vectorUnitsForFewColumns())));
  Dice dice(2);
  std::vector<Sample> samples;
  for (const ProblemType& type : kWidenedTypes) {
    if (bytesOf(type.a.stored) > 2) continue;
    samples.push_back(sampleOf(
        blockedFamily(),
        {{"PackA", 0}, {"RegisterTile", IntList{2, 3}}, {"CacheBlock", IntList{64, 64, 50}}}, type,
        platform.target()));
  }
  checkOnRandomCases(dice, platform, samples);
}

TEST_CASE("the dot family says why it rejects a candidate", "[dot]") {
  const auto reasonFor = [](const IntList& tile, const ProblemType& type) {
    const Parameters parameters{{"DotTile", tile}};
    const Target target = Target::named("avx2");
    return std::get<Rejection>(familyFor(parameters, type, target).build(parameters, type, target))
        .reason;
  };
  CHECK_THAT(reasonFor({2, 2}, {}), containing("needs a transposed A"));
  CHECK_THAT(reasonFor({2, 2}, inLayout(typeOf(F8, F32, F32), 1)), containing("both operands in"));
  CHECK(reasonFor({4, 4}, {.a = {.transposed = true}}) ==
        "DotTile needs more than the 16 vector registers of avx2");
  CHECK_THAT(reasonFor({2, 2}, {.a = {.transposed = true}, .batchInvariant = true}),
             containing("needs the blocked family"));
}

TEST_CASE("a transposed A with few columns gets dot proposals that build", "[dot]") {
  for (const char* vectorUnit : {"avx2", "avx512", "neon"}) {
    const DeviceInfo device{.target = Target::named(vectorUnit), .units = 16};
    for (const ProblemType& arithmetic : kWidenedTypes) {
      const ProblemType type = inLayout(arithmetic, 1);
      for (int64_t n = 1; n <= 16; ++n) {
        const auto proposals = proposeDot(type, denseShape(type, 4096, n, 1, 4096), device);
        REQUIRE_FALSE(proposals.empty());
        for (const Parameters& proposal : proposals) {
          REQUIRE_NOTHROW(sampleOf(dotFamily(), proposal, type, device.target));
        }
      }
      CHECK(proposeDot(arithmetic, denseShape(arithmetic, 4096, 1, 1, 4096), device).empty());
    }
  }
}

}  // namespace
}  // namespace gemmtune::test
