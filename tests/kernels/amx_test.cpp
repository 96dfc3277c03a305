// AMX's kernels, on the CPU's own tiles or on the model's.
#include <array>
#include <cstdint>

#include "compile/headers.h"
#include "device/amx_permission.h"
#include "gemm/extensions.h"
#include "kernels/proposals.h"
#include "simulator/amx_model.h"
#include "support/cases.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/problem_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

using enum DataType;

const ProblemType kAmxBFloat = typeOf(BF16, BF16, F32);
const ProblemType kAmxInteger = typeOf(I8, I32, I32);
const ProblemType kAmxSplit{.a = {.multiplied = TF32x3}, .b = {.multiplied = TF32x3}};

Target targetWithAmx() {
  Target target = Target::named("avx512");
  target.extensions = {std::string(kAmxBf16), std::string(kAmxInt8)};
  return target;
}

// Between them they pack every layout both ways, and read each operand in place.
std::vector<Sample> amxSamples(Dice& dice, const Target& target) {
  ProblemType narrowed = typeOf(BF16, F32, F32);
  narrowed.b.stored = F32;
  ProblemType withBias = kAmxBFloat;
  withBias.epilogue = {.bias = VectorSide::Either, .biasTypes = {BF16}};
  struct Kind {
    ProblemType type;
    const char* interleaved;
    int packs;
  };
  std::vector<Kind> kinds{{inLayout(withBias, 1), "B", 0},
                          {inLayout(kAmxInteger, 0), "A", 0},
                          {inLayout(kAmxBFloat, 2), "A", 1},
                          {inLayout(kAmxSplit, 0), "A", 1},
                          {inLayout(narrowed, 1), "A", 1}};
  for (int draw = 0; isExhaustive() && draw < 24; ++draw) {
    const ProblemType type = dice.oneOf<ProblemType>({kAmxBFloat, kAmxInteger, kAmxSplit, narrowed,
                                                      typeOf(I8x4, I32, I32), typeOf(I8, I8, F32)});
    kinds.push_back({withDrawnFeatures(inLayout(type, draw), dice), draw % 8 < 4 ? "A" : "B",
                     dice.oneOf<int>({0, 1})});
  }
  std::vector<Sample> samples;
  for (const auto& [type, interleaved, packs] : kinds) {
    const int sharing = std::array{0, 0, 3, 0, 2, 1, 3}.at(samples.size() / 3 % 7);
    for (const IntList& block : {IntList{32, 32, 1}, {70, 1000, 100}, {32, 64, 1024}}) {
      samples.push_back(sampleOf(amxFamily(),
                                 {{"AmxInterleave", interleaved},
                                  {"AmxStreamB", packs},
                                  {"PackA", packs},
                                  {"PackB", packs},
                                  {"SharedPacking", sharing},
                                  {"CacheBlock", block},
                                  {"ThreadSplitK", dice.oneOf({1, 2})}},
                                 type, target));
    }
  }
  return samples;
}

TEST_CASE("AMX kernels are right", "[amx]") {
  if (const auto reason = AmxScope::whyUnavailable()) SKIP_BECAUSE(*reason);
  const AmxScope amx;
  const Platform platform = Platform::withAmx();
  Dice dice(1);
  const std::vector<Sample> samples = amxSamples(dice, platform.target());
  const CompiledKernels kernels = platform.compile(samples);
  for (const Sample& sample : samples) {
    const LoadedRecipe loaded = platform.load(sample, kernels);
    std::vector<Case> cases{
        {sample.type, denseShape(sample.type, 48, 49, 1, 193), {.a = {Fill::Integers}}},
        {sample.type, denseShape(sample.type, 33, 16, 1, 0), {.beta = 2}}};
    for (int draw = 0; draw < (amx.isModelled() ? 2 : 12); ++draw) {
      cases.push_back(randomCase(dice, sample.type, sample.recipe));
    }
    for (const Case& subject : cases) {
      INFO(textOf(sample) << '\n' << textOf(subject));
      CHECK_NO_FAULT(faultIn(platform, loaded, subject, Fit::Exact));
      CHECK_NO_FAULT(AmxScope::takeFault());
    }
  }
}

TEST_CASE("a fault in an AMX kernel is caught", "[amx]") {
  if (const auto reason = AmxScope::whyUnavailable()) SKIP_BECAUSE(*reason);
  const AmxScope amx;
  const Platform platform = Platform::withAmx();
  Sample sample = sampleOf(amxFamily(), {{"AmxInterleave", "A"}}, kAmxInteger, platform.target());
  std::string& source = sample.recipe.passes.front().kernel;
  source = withHeaders("#include \"kernels/cpu/prelude_cpu.hpp\"\n" + source);
  source.erase(0, withHeaders("#include \"kernels/cpu/prelude_cpu.hpp\"\n").size());
  const std::string right = "tdpbssd %%tmm%c2, %%tmm%c1";
  source.replace(source.find(right), right.size(), "tdpbssd %%tmm%c1, %%tmm%c2");
  const Case subject{kAmxInteger, denseShape(kAmxInteger, 32, 32, 1, 64)};
  CHECK_THAT(
      faultIn(platform, platform.load(sample, platform.compile({sample})), subject, Fit::Exact),
      containing("are wrong"));
}

#if defined(__x86_64__)
TEST_CASE("an AMX kernel leaves its caller's tiles configured as they were", "[amx]") {
  if (const auto reason = AmxScope::whyUnavailable()) SKIP_BECAUSE(*reason);
  const AmxScope amx;
  const Platform platform = Platform::withAmx();
  const Sample sample =
      sampleOf(amxFamily(), {{"AmxInterleave", "A"}, {"AmxStreamB", 0}, {"PackB", 0}}, kAmxInteger,
               platform.target());
  const LoadedRecipe loaded = platform.load(sample, platform.compile({sample}));
  std::array<uint8_t, 64> ownTiles{1};
  ownTiles[16] = 8, ownTiles[48] = 3;
  for (const std::array<uint8_t, 64>& before : {ownTiles, {}}) {
    std::array<uint8_t, 64> after{};
    asm volatile("ldtilecfg %0" ::"m"(before));
    CHECK_NO_FAULT(
        faultIn(platform, loaded, {kAmxInteger, denseShape(kAmxInteger, 9, 9, 1, 9)}, Fit::Exact));
    asm volatile("sttilecfg %0" : "=m"(after));
    CHECK(after == before);
  }
}
#endif

TEST_CASE("an AMX kernel is loaded only where the system permits AMX", "[amx]") {
  const Recipe recipe =
      sampleOf(amxFamily(), {{"AmxInterleave", "A"}}, kAmxBFloat, targetWithAmx()).recipe;
  const auto device = openDevice({});
  CHECK(device->enable(recipe.preconditions.extension) == isAmxPermitted());
  if (isAmxPermitted()) return;
  CHECK_THROWS_WITH(LoadedRecipe(*device, recipe, {}), containing("needs amxbf16 instructions"));
}

TEST_CASE("AMX says why it rejects a candidate", "[amx]") {
  const Parameters parameters{{"AmxInterleave", "B"}};
  const auto reasonFor = [&](const ProblemType& type, const Target& target) {
    return std::get<Rejection>(familyFor(parameters, type, target).build(parameters, type, target))
        .reason;
  };
  CHECK(reasonFor({}, targetWithAmx()) == "AMX multiplies only bf16, int8 and s3gemm");
  CHECK(reasonFor(kAmxInteger, Target::named("avx512")) ==
        "AmxInterleave needs amxint8 instructions, which this CPU may not use");
  ProblemType invariant = kAmxBFloat;
  invariant.batchInvariant = true;
  CHECK(reasonFor(invariant, targetWithAmx()) ==
        "with BatchInvariant, this type needs the blocked family on this device");
}

TEST_CASE("every proposal for AMX builds, and only a CPU with AMX gets any", "[amx]") {
  const DeviceInfo device{.target = targetWithAmx(), .units = 16};
  for (const ProblemType& arithmetic : {kAmxBFloat, kAmxInteger, kAmxSplit}) {
    for (size_t layout = 0; layout < 4; ++layout) {
      const ProblemType type = inLayout(arithmetic, layout);
      for (const int64_t n : {1, 96, 2048}) {
        const Shape shape = denseShape(type, 3072, n, 1, 768);
        CHECK(proposeAmx(type, shape, {.target = Target::named("avx512")}).empty());
        const std::vector<Parameters> proposals = proposeAmx(type, shape, device);
        CHECK_FALSE(proposals.empty());
        for (const Parameters& proposal : proposals) {
          const Family& family = familyFor(proposal, type, device.target);
          CHECK(isAmx(
              sampleOf(family, proposal, type, device.target).recipe.preconditions.extension));
        }
      }
    }
  }
  CHECK(proposeAmx({}, denseShape({}, 512, 512, 1, 512), device).empty());
}

}  // namespace
}  // namespace gemmtune::test
