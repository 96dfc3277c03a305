// Gradient epilogues and stochastic rounding, against both references and under planted faults.
#include <cmath>

#include "base/error.h"
#include "kernels/flawed_gemm.h"
#include "simulator/amx_model.h"
#include "simulator/simulator.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/feature_types.h"
#include "support/sandbox.h"
#include "support/training_types.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

bool addsAtomically(const Recipe& recipe) {
  return recipe.reduction() == SplitKReduction::AtomicToD ||
         recipe.reduction() == SplitKReduction::AtomicToWorkspace;
}

void checkTraining(const Platform& platform, const Family& family, bool withEdges = true,
                   const Parameters& fixed = {}) {
  Dice dice(21);
  const std::vector<Sample> samples = trainingSamples(dice, family, platform.target(), fixed);
  REQUIRE_FALSE(samples.empty());
  const CompiledKernels kernels = platform.compile(samples);
  Bench bench = benchOn(platform);
  for (const Sample& sample : samples) {
    INFO(textOf(sample));
    REQUIRE_FALSE(whyUnsupported(sample.type));
    const LoadedRecipe loaded = platform.load(sample, kernels);
    for (const Case& subject : sample.cases) {
      INFO(textOf(subject));
      const Fit fit = dice.oneIn(2) ? Fit::Exact : Fit::Margins;
      Trial trial(platform, loaded, subject, fit);
      trial.run();
      CHECK_NO_FAULT(trial.fault());
      if (&subject != sample.cases.data() || addsAtomically(sample.recipe)) continue;
      Trial again(platform, loaded, subject, fit);
      again.run();
      CHECK((again.bytesOfD() == trial.bytesOfD()));
      if (sample.type.hasBiasGradient()) CHECK((again.bytesOfBias() == trial.bytesOfBias()));
    }
    if (!withEdges) continue;
    CHECK_NO_FAULT(bench.checkEdges(loaded, sample.recipe, sample.type).value_or(""));
    CHECK_NO_FAULT(takeSimulatorFault());
    bench.forget();
  }
}

const Platform& hostOfTraining() {
  static const Platform platform = Platform::on(openDevice({}));
  return platform;
}

TEST_CASE("gradients and stochastic rounding are right on the CPU", "[training]") {
  checkTraining(hostOfTraining(), generalFamily());
  checkTraining(hostOfTraining(), blockedFamily());
}

TEST_CASE("gradients are right in the CPU's dot and AMX kernels", "[training]") {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out all but the first training type");
  checkTraining(hostOfTraining(), dotFamily(), false, {{"DotTile", IntList{3, 4}}});
  if (const auto reason = AmxScope::whyUnavailable()) SKIP_BECAUSE(*reason);
  const AmxScope amx;
  checkTraining(Platform::withAmx(), amxFamily(), false, {{"AmxInterleave", "A"}});
}

TEST_CASE("gradients and stochastic rounding are right in the simulator", "[training]") {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out all but the first training type");
  SECTION("general") { checkTraining(Platform::simulator("sm_80"), generalFamily(), false); }
  SECTION("tiled") { checkTraining(Platform::simulator("sm_90"), tiledFamily(), false); }
  SECTION("mma") { checkTraining(Platform::simulator("sm_90"), mmaFamily(), false); }
  SECTION("hopper") { checkTraining(Platform::simulator("sm_90"), hopperFamily(), false); }
}

void checkTrainingOnCuda(const Family& family) {
  if (const auto reason = whyNotOnCuda(family)) SKIP_BECAUSE(*reason);
  checkTraining(Platform::cuda(), family);
}

TEST_CASE("the general kernel's gradients and rounding are right on CUDA",
          "[gpu][general][training]") {
  checkTrainingOnCuda(generalFamily());
}

TEST_CASE("tiled kernels' gradients and rounding are right on CUDA", "[gpu][tiled][training]") {
  checkTrainingOnCuda(tiledFamily());
}

TEST_CASE("mma kernels' gradients and rounding are right on CUDA", "[gpu][mma][training]") {
  checkTrainingOnCuda(mmaFamily());
}

TEST_CASE("Hopper kernels' gradients and rounding are right on CUDA", "[gpu][hopper][training]") {
  checkTrainingOnCuda(hopperFamily());
}

TEST_CASE("gradients and stochastic rounding compile for GPUs", "[training]") {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out all but the first training type");
  const auto [architecture, family] =
      GENERATE(table<const char*, const Family*>({{"sm_90", &generalFamily()},
                                                  {"sm_90", &hopperFamily()},
                                                  {"gfx942", &generalFamily()},
                                                  {"gfx942", &mfmaFamily()}}));
  const Target target = Target::named(architecture);
  Toolchain toolchain;
  try {
    toolchain = findToolchain(target, enginePath());
  } catch (const Error& error) {
    SKIP_BECAUSE(error.what());
  }
  Dice dice(21);
  std::set<std::string> sources{probeSource(target.backend)};
  for (const Sample& sample : trainingSamples(dice, *family, target)) {
    for (const Pass& pass : sample.recipe.passes) sources.insert(pass.kernel);
  }
  for (const auto& [source, kernel] :
       KernelCache(toolchain, defaultCacheFolder()).compile(sources)) {
    CHECK_NO_FAULT(kernel.failure.value_or(""));
  }
}

TEST_CASE("the edge cases find flawed gradients and roundings", "[training]") {
  const ProblemType type = trainingTypes().at(0);
  const auto with = [&](const Flaw& flaw) { return faultInGeneral(type, flaw); };
  CHECK(with([](Call&) {}) == "no fault");
  CHECK_THAT(with([](Call& call) { call.epilogue.roundingSeed = 0; }), containing("D["));
  CHECK_THAT(with([](Call& call) { call.epilogue.stridesE.ld = 0; }), containing("D["));
  CHECK_THAT(with([](Call& call) {
               if (call.epilogue.activation == Activation::DGelu)
                 call.epilogue.activation = Activation::Sigmoid;
             }),
             containing("dgelu, D["));
  CHECK_THAT(with([](Call& call) { call.epilogue.alongN &= call.shape.m != call.shape.n; }),
             containing("vectors along N") && containing("the bias's gradient"));
  CHECK_THAT(with([](Call& call) { call.epilogue.biasType = 1; }),
             containing("the bias's gradient"));
  if (!isExhaustive()) return;

  const auto asItIs = [](Call&) {};
  ProblemType other = type;
  other.epilogue.stochasticRounding = false;
  CHECK_THAT(faultInGeneral(type, asItIs, other), containing("D["));
  const ProblemType ofD = trainingTypes().at(7);
  other = ofD;
  other.epilogue.stochasticRounding = false;
  CHECK_THAT(faultInGeneral(ofD, asItIs, other), containing("D["));
  const ProblemType ofA = trainingTypes().at(1);
  other = ofA;
  other.epilogue.biasSource = BiasSource::B;
  CHECK_THAT(faultInGeneral(ofA, asItIs, other), containing("the bias's gradient"));
}

TEST_CASE("the edge cases find a flawed sum for the bias's gradient", "[training]") {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out all but the first training type");
  const Platform& platform = hostOfTraining();
  const auto [position, flaw] = GENERATE(table<size_t, std::string>({
      {1, "call.k = minOf<Index>(call.k, 512);"},
      {1, "call.batch = 1;"},
      {2, "call.n = minOf<Index>(call.n, 600);"},
      // It sums D as it is after its conversion.
      {2,
       "auto* d = static_cast<float*>(call.unroundedD); for (Index i = 0; i < call.m * call.n; "
       "++i) d[i] = widen(convert<BFloat16>(d[i]));"},
  }));
  const ProblemType& type = trainingTypes().at(position);
  Sample sample = sampleOf(blockedFamily(), {}, type, platform.target());
  std::string& text = sample.recipe.passes.back().kernel;
  const std::string entry = "Kernel::run";
  text.replace(text.rfind(entry), entry.size(), "flawed");
  text.insert(text.rfind("GEMMTUNE_KERNEL"),
              "GEMMTUNE_INLINE void flawed(KernelArguments call, ThreadId id) {" + flaw +
                  " Kernel::run(call, id); }\n");
  const LoadedRecipe loaded = platform.load(sample, platform.compile({sample}));
  CHECK_THAT(benchOn(platform).checkEdges(loaded, sample.recipe, type).value_or("no fault"),
             containing("the bias's gradient"));
}

// One value fills A, and B is one column of ones. So D is A as it was rounded, times alpha.
std::vector<double> roundedCopiesOf(double value, double alpha, const Sample& sample,
                                    uint64_t seed) {
  constexpr int64_t kCopies = 20000;
  const Platform& platform = hostOfTraining();
  const LoadedRecipe loaded = platform.load(sample, platform.compile({sample}));
  const Case subject{
      sample.type, denseShape(sample.type, kCopies, 1, 1, 1), {.alpha = alpha, .seed = seed}};
  Operands operands(platform, subject, Fit::Margins);
  for (const auto& [matrix, content] : {std::pair{&operands.a, value}, {&operands.b, 1.0}}) {
    matrix->forEach(
        [&, matrix = matrix, content = content](Spot spot) { matrix->set(spot, content); });
    matrix->upload();
  }
  loaded.run(operands.callFor(subject));
  operands.d.download();
  std::vector<double> results;
  operands.d.forEach([&](Spot spot) { results.push_back(operands.d.at(spot)); });
  return results;
}

TEST_CASE("stochastic rounding gives the two neighbours, without bias, by the seed", "[training]") {
  using enum DataType;
  const DataType format = GENERATE(from_range(everyNth(4, std::vector{F8, BF8, F8Fnuz, BF8Fnuz})));
  ProblemType type{{F32, format}, {F32, format}, format, F32};
  type.epilogue.stochasticRounding = true;
  const Sample sample = sampleOf(generalFamily(), {}, type, hostOfTraining().target());
  const double least = neighboursOf(format, 1e-30)[1];
  for (const double exact : {1.03, -1.97, 0.999, 77.7, 0.3 * least, -2.6 * least, 1.5, 1e9}) {
    const double value = rounded(F32, exact);
    const auto [inner, outer] = neighboursOf(format, value);
    for (const bool inD : {false, true}) {
      CAPTURE(nameOf(format), value, inD);
      const auto copiesWith = [&](uint64_t seed) {
        return roundedCopiesOf(inD ? 1 : value, inD ? value : 1, sample, seed);
      };
      const std::vector<double> results = copiesWith(5);
      const auto count = static_cast<double>(results.size());
      const auto outward = static_cast<double>(std::ranges::count(results, outer));
      if (inner == outer) {
        CHECK(outward == count);
        continue;
      }
      CHECK(outward + static_cast<double>(std::ranges::count(results, inner)) == count);
      const double chance = (value - inner) / (outer - inner);
      CHECK(std::abs(outward - chance * count) < 4 * std::sqrt(count * chance * (1 - chance)));
      CHECK((results == copiesWith(5)));
      CHECK((results != copiesWith(6)));
    }
  }
  CHECK(std::isnan(roundedCopiesOf(NAN, 1, sample, 5).at(0)));
}

TEST_CASE("a sum of A or B leaves the multiplying kernel as it is without one", "[training]") {
  const Target target = Target::named("sm_90");
  const auto kernelOf = [&](const std::string& keys) {
    return sampleOf(hopperFamily(), {{"WarpGroupTile", IntList{64, 128}}}, featureType(keys),
                    target)
        .recipe.multiply()
        .kernel;
  };
  CHECK(kernelOf("DataType: b, Gradient: True, UseBias: 1, BiasSrc: B") == kernelOf("DataType: b"));
  CHECK(kernelOf("DataType: F8, DataTypeA: h, DestDataType: h, StochasticRounding: True") ==
        kernelOf("DataType: F8, DestDataType: h"));
}

}  // namespace
}  // namespace gemmtune::test
