// The general kernel of groups, block scales, packed weights and gates, under the tuner's checks,
// and those checks under planted faults.
#include <functional>

#include "base/error.h"
#include "kernels/flawed_gemm.h"
#include "simulator/simulator.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/feature_types.h"
#include "support/sandbox.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

std::vector<Sample> generalSamples(const std::vector<ProblemType>& types, const Target& target) {
  std::vector<Sample> samples;
  samples.reserve(types.size());
  for (const ProblemType& type : types)
    samples.push_back(sampleOf(generalFamily(), {}, type, target));
  return samples;
}

// With `side`, also at sizes that are longer than the reference's blocks.
void passChecks(const Platform& platform, const std::vector<ProblemType>& types, int64_t side) {
  const std::vector<Sample> samples = generalSamples(types, platform.target());
  const CompiledKernels kernels = platform.compile(samples);
  Bench bench = benchOn(platform);
  for (const Sample& sample : samples) {
    const ProblemType& type = sample.type;
    INFO(featureWords(type, Activation::None) << " in " << textOf(type));
    REQUIRE_FALSE(whyUnsupported(type));
    const LoadedRecipe loaded = platform.load(sample, kernels);
    CHECK_NO_FAULT(bench.checkEdges(loaded, sample.recipe, type).value_or(""));
    CHECK_NO_FAULT(takeSimulatorFault());
    const int64_t groups = type.grouping == Grouping::None ? 1 : 2;
    for (const Shape& shape : {denseShape(type, 2 * side, 3, groups, side / 4),
                               denseShape(type, 6, 2 * side, groups, 9)}) {
      for (const CheckInputs inputs : {CheckInputs::Integers, CheckInputs::Random}) {
        if (side > 0)
          CHECK_NO_FAULT(
              bench.check(loaded, {type, shape, {.alpha = 2, .beta = 2}}, inputs).value_or(""));
      }
    }
    bench.forget();
  }
}

// On a CPU the groups are in the host's memory. The call gets a changed copy.
Flaw changingGroups(const std::function<void(std::vector<int>&, const Shape&)>& change) {
  return [change, ends = std::vector<int>()](Call& call) mutable {
    ends.assign(call.groups.ends, call.groups.ends + call.shape.batch);
    change(ends, call.shape);
    call.groups.ends = ends.data();
  };
}

TEST_CASE("the general kernel of models' features passes the checks on the CPU") {
  passChecks(Platform::on(openDevice({})), featureTypes(), isExhaustive() ? 1601 : 0);
}

TEST_CASE("the reference of models' features works a block at a time") {
  passChecks(Platform::on(openDevice({})), {featureTypes().at(1)}, 801);
}

TEST_CASE("the general kernel of models' features passes the checks in the simulator") {
  passChecks(Platform::simulator("sm_80"),
             isExhaustive() ? featureTypes() : std::vector{featureTypes().at(2)}, 0);
}

TEST_CASE("the general kernel of models' features passes the checks on CUDA", "[gpu][general]") {
  if (!hardwareIsPresent(Backend::Cuda)) SKIP_BECAUSE(kNoCuda);
  passChecks(Platform::cuda(), featureTypes(), 4201);
}

TEST_CASE("the general kernel of models' features compiles for GPUs") {
  const Target target = Target::named(GENERATE("sm_90", "gfx942"));
  Toolchain toolchain;
  try {
    toolchain = findToolchain(target, enginePath());
  } catch (const Error& error) {
    SKIP_BECAUSE(error.what());
  }
  std::set<std::string> sources;
  for (const Sample& sample : generalSamples(everyNth(5, featureTypes()), target))
    sources.insert(sample.recipe.multiply().kernel);
  if (isExhaustive()) sources.insert(probeSource(target.backend));
  for (const auto& [source, kernel] :
       KernelCache(toolchain, defaultCacheFolder()).compile(sources)) {
    CHECK_NO_FAULT(kernel.failure.value_or(""));
  }
}

TEST_CASE("the edge cases find flawed groups") {
  const ProblemType ragged = featureTypes().at(0);
  const auto lengthen = [](std::vector<int>& ends, const Shape& shape) {
    ends.back() = static_cast<int>(shape.n);
  };
  CHECK_THAT(faultInGeneral(ragged, changingGroups(lengthen)),
             containing("mostly empty groups") && containing("is in no group"));
  const auto sort = [](std::vector<int>& ends, const Shape&) { std::ranges::sort(ends); };
  CHECK_THAT(faultInGeneral(ragged, changingGroups(sort)), containing("out of order"));
  const auto onlyAWarps = [](Call& call) {
    call.shape.batch = std::min<int64_t>(call.shape.batch, 64);
  };
  CHECK_THAT(faultInGeneral(ragged, onlyAWarps), containing("(batch 70)"));
  CHECK_THAT(faultInGeneral(ragged, [](Call& call) { call.groups.biasStride = 0; }),
             containing("of group 1"));
  CHECK_THAT(faultInGeneral(ragged, [](Call& call) { call.blockScalesA.batchStride = 0; }),
             containing("of group 1"));

  const auto oneMore = [](std::vector<int>& counts, const Shape&) { ++counts.front(); };
  CHECK_THAT(faultInGeneral(featureTypes().at(1), changingGroups(oneMore)),
             containing("is in no group"));
  const auto allOfK = [](std::vector<int>& ends, const Shape& shape) {
    ends.back() = static_cast<int>(shape.k);
  };
  CHECK_THAT(faultInGeneral(featureTypes().at(3), changingGroups(allOfK)),
             containing("mostly empty groups"));
  CHECK_THAT(faultInGeneral(featureTypes().at(4), [](Call& call) { call.groups.scaleAStride = 0; }),
             containing("of group"));
}

TEST_CASE("the edge cases find flawed block scales, weights and gates") {
  const ProblemType fp8 = featureTypes().at(1);
  CHECK_THAT(faultInGeneral(fp8, [](Call& call) { call.blockScalesA.depthStride = 0; }),
             containing("D["));
  CHECK_THAT(faultInGeneral(fp8, [](Call& call) { call.blockScalesA.rowStride = 0; }),
             containing("D["));
  CHECK_THAT(faultInGeneral(fp8, [](Call& call) { call.blockScalesB.rowStride = 1; }),
             containing("turned block scales"));
  const auto wholeBlocks = [](Call& call) {
    call.shape.k -= call.shape.k > 128 ? call.shape.k % 128 : 0;
  };
  CHECK_THAT(faultInGeneral(fp8, wholeBlocks), containing("D["));
  CHECK_THAT(faultInGeneral(fp8, [](Call& call) { call.epilogue.gate = GateFunction::SwiGlu; }),
             containing("GeGLU"));
  CHECK_THAT(faultInGeneral(fp8, [](Call& call) { call.epilogue.activationQ = 1e9; }),
             containing("gpt-oss"));

  const ProblemType int4 = featureTypes().at(2);
  CHECK_THAT(
      faultInGeneral(int4, [](Call& call) { call.shape.a.ld = (call.shape.k + 127) / 128 * 128; }),
      containing("D["));
  if (!isExhaustive()) return;
  const auto asItIs = [](Call&) {};
  ProblemType other = fp8;
  other.epilogue.gate = GateLayout::Interleaved;
  CHECK_THAT(faultInGeneral(fp8, asItIs, other), containing("D["));
  other = int4;
  other.a.blocks.zeroPoint = ZeroPoint::Offset;
  CHECK_THAT(faultInGeneral(int4, asItIs, other), containing("D["));
  // The weight must be rounded to B's type.
  other = int4;
  other.a.multiplied = DataType::F32;
  CHECK_THAT(faultInGeneral(int4, asItIs, other), containing("D["));
}

TEST_CASE("the scales of an MX product cancel, however large the weight's is") {
  const Platform platform = Platform::on(openDevice({}));
  const ProblemType type =
      featureType("DataType: F8, DataTypeA: F4, DestDataType: s, MXBlockA: 32, MXBlockB: 32");
  const Sample sample = sampleOf(generalFamily(), {}, type, platform.target());
  // Every weight is 6 times 2^127, and every element of B 2 times 2^-127.
  const std::vector<uint8_t> a(512, 0x77), scalesOfA(32, 254), b(32, 0x40), scalesOfB(1, 0);
  float d = 0;
  platform.load(sample, platform.compile({sample}))
      .run({.shape = denseShape(type, 1, 1, 1, 32),
            .a = a.data(),
            .b = b.data(),
            .d = &d,
            .blockScalesA = {scalesOfA.data()},
            .blockScalesB = {scalesOfB.data()}});
  CHECK(d == 32 * 6 * 2);
}

TEST_CASE("a family rejects the features that it has no kernels for") {
  const auto built = tiledFamily().build({}, featureTypes().at(2), Target::named("sm_90"));
  CHECK(std::get<Rejection>(built).reason == "the tiled family has no kernels for 4-bit weights");
}

}  // namespace
}  // namespace gemmtune::test
