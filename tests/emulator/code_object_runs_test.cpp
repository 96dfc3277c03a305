// AMD's compiled kernels in the emulator, on small integers, against the host's reference.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/rounding.h"
#include "compile/headers.h"
#include "emulator/emulator.h"
#include "support/cases.h"
#include "support/catch.h"
#include "support/corpus.h"
#include "support/exhaustive.h"
#include "support/feature_samples.h"
#include "support/training_types.h"
#include "support/trial.h"
#include "wavefronts/instruction_samples.h"
#include "wavefronts/proposed_samples.h"

namespace gemmtune::test {
namespace {

// Whole tiles and slices, and parts of both.
Case caseAroundTile(const Sample& sample) {
  const auto [m, n, k] = sample.recipe.multiply().tile;
  return {sample.type, denseShape(sample.type, m + 3, n + 3, 1, 2 * k + 3)};
}

// No step but an activation then rounds.
Case withExactInputs(Case subject) {
  Inputs& inputs = subject.inputs;
  inputs.a = inputs.b = {Fill::Integers, 3};
  for (double* scalar : {&inputs.alpha, &inputs.beta, &inputs.alphaImaginary, &inputs.betaImaginary,
                         &inputs.activationP}) {
    *scalar = std::round(4 * *scalar) / 4;
  }
  return subject;
}

std::string emulatedFault(const Platform& platform, const LoadedRecipe& loaded,
                          const Case& subject) {
  try {
    return faultIn(platform, loaded, withExactInputs(subject), Fit::Margins);
  } catch (const Error& error) {
    return error.what();
  }
}

std::set<std::string> printRuns(const Platform& platform, size_t run, size_t wrong) {
  std::set<std::string> instructions = takeEmulatedMatrixInstructions();
  fmt::print("{}: {} kernels run, {} right, with {}\n", platform.target().architecture, run,
             run - wrong, fmt::join(instructions, " "));
  return instructions;
}

// Gives the matrix instructions that ran.
std::set<std::string> checkEmulated(const Platform& platform, const std::vector<Sample>& samples) {
  REQUIRE_FALSE(samples.empty());
  const CompiledKernels kernels = platform.compile(samples);
  std::set<std::string> run;
  std::set<std::string> wrong;
  for (const Sample& sample : samples) {
    INFO(platform.target().architecture << ": " << textOf(sample));
    INFO(kernels.at(sample.recipe.multiply().kernel).binary);
    const LoadedRecipe loaded = platform.load(sample, kernels);
    for (const Case& subject : sample.cases) {
      INFO(textOf(withExactInputs(subject)));
      const std::string fault = emulatedFault(platform, loaded, subject);
      CHECK_NO_FAULT(fault);
      run.insert(sample.recipe.multiply().kernel);
      if (!fault.empty()) wrong.insert(sample.recipe.multiply().kernel);
    }
  }
  return printRuns(platform, run.size(), wrong.size());
}

TEST_CASE("a code object is exact in the emulator, and one with a wrong lane layout is not") {
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  const Platform platform = emulatedPlatform("gfx942");
  Sample sample =
      sampleOf(mfmaFamily(), {{"MatrixInstruction", IntList{16, 16, 4, 1, 1, 1, 1, 1, 2}}},
               typeOf(DataType::F32, DataType::F32, DataType::F32), platform.target());
  sample.cases = {caseAroundTile(sample)};
  CHECK(checkEmulated(platform, {sample}) == std::set<std::string>{"v_mfma_f32_16x16x4_f32"});

  // This is how fp64's sums lie.
  const std::string right = "kRun = Shape::kAccumRun;";
  std::string& source = sample.recipe.passes.back().kernel;
  source = withHeaders(source);
  REQUIRE(source.find(right) != std::string::npos);
  source.replace(source.find(right), right.size(), "kRun = 1;");
  const LoadedRecipe planted = platform.load(sample, platform.compile({sample}));
  CHECK_THAT(emulatedFault(platform, planted, sample.cases[0]), containing("are wrong"));
}

void checkEveryInstruction(const Platform& platform) {
  std::vector<Sample> samples;
  std::set<std::string> expected;
  for (const MatrixUnitInstruction& one : matrixUnitInstructions()) {
    if (one.architecture != platform.target().architecture) continue;
    Sample& sample = samples.emplace_back(sampleOf(one, samples.size()));
    sample.cases = {caseAroundTile(sample)};
    expected.insert(one.mnemonic);
  }
  const std::set<std::string> ran = checkEmulated(platform, samples);
  for (const std::string& name : expected) {
    INFO(name);
    CHECK((ran.contains(name) || ran.contains(name + '*')));
  }
}

// The first sixteen reach every way of splitting K.
void checkDraws(const Platform& platform, const Family& family, size_t kernels) {
  Dice dice(kernels + std::stoi(platform.target().architecture.substr(3)));
  checkEmulated(platform, randomSamples(dice, family, platform.target(),
                                        {.kernels = kernels, .launches = 1, .cases = 1}));
}

// With a prefetch of two K tiles, on each path, and on gfx950 with transposing reads.
void checkPipelines(const Platform& platform) {
  using enum DataType;
  std::vector<Sample> samples;
  for (Parameters parameters : pipelineSamples()) {
    if (parameters.at("PrefetchGlobalRead") != Value{2}) continue;
    const int wavesN = parameters.contains("PingPong") ? 4 : 1;
    parameters.insert({{"MatrixInstruction", IntList{16, 16, 32, 1, 1, 2, 1, 2, wavesN}},
                       {"WavefrontSize", platform.target().waveSize},
                       {"DepthU", 64},
                       {"TransposeLDS", 1},
                       {"LDSTrInst", 1},
                       {"SourceSwap", std::ssize(samples) % 2},
                       {"WorkGroupMappingXCC", 2}});
    const ProblemType type = inLayout(
        samples.size() == 2 ? typeOf(I8, I32, I32) : typeOf(F16, F16, F32), samples.size());
    Sample& sample =
        samples.emplace_back(sampleOf(mfmaFamily(), parameters, type, platform.target()));
    sample.cases = {{type, denseShape(type, 72, 16 * wavesN + 4, 1, 4 * 64 + 4)}};
  }
  if (platform.target().waveSize == 64) samples.push_back(swizzledSample(platform.target()));
  checkEmulated(platform, samples);
}

void checkProposals(const Platform& platform) {
  using enum DataType;
  Dice dice(std::stoi(platform.target().architecture.substr(3)));
  std::vector<Sample> samples;
  for (const ProblemType& arithmetic :
       {typeOf(F16, F16, F32), typeOf(BF16, BF16, F32), typeOf(F32, F32, F32)}) {
    const ProblemType type = inLayout(arithmetic, dice.between(0, 3));
    for (const Shape& shape : largeAndSkinnySizes(type)) {
      Sample& sample =
          samples.emplace_back(dice.oneOf(shortlistAt(shape, type, platform.target())));
      sample.cases = {caseAroundTile(sample)};
      sample.cases[0].shape = denseShape(type, sample.cases[0].shape.m, 19, 1, 600);
      sample.cases.push_back(caseAroundTile(sample));
    }
  }
  checkEmulated(platform, samples);
}

void checkTrainingTypes(const Platform& platform) {
  Dice dice(21);
  std::vector<Sample> samples = trainingSamples(dice, mfmaFamily(), platform.target());
  samples.push_back(sampleOf(generalFamily(), {}, trainingTypes().at(0), platform.target()));
  for (Sample& sample : samples) {
    const Preconditions& needs = sample.recipe.preconditions;
    const Shape shape =
        denseShape(sample.type, roundUp(19, needs.multipleOfM), roundUp(21, needs.multipleOfN), 2,
                   roundUp(35, needs.multipleOfK));
    sample.cases = {{sample.type, shape, {.activation = Activation::DRelu}}};
  }
  checkEmulated(platform, samples);
}

// At one size that has an edge on every side. It gives the instructions that ran.
std::set<std::string> checkWithFeatures(const Platform& platform, std::vector<Sample> samples) {
  for (Sample& sample : samples) {
    const ProblemType& type = sample.type;
    sample.cases = {{type, denseShape(type, 72, 21, type.isGrouped() ? 3 : 1, 2 * 128 + 40)}};
  }
  std::set<std::string> wrong;  // by the fault's first line, which names the kernel
  checkFeatures(platform, samples, [&](const std::string& fault) {
    CHECK_NO_FAULT(fault);
    if (!fault.empty()) wrong.insert(fault.substr(0, fault.find('\n')));
  });
  return printRuns(platform, samples.size(), wrong.size());
}

// Small tiles of the types that models use most.
void checkModelTypes(const Platform& platform) {
  const std::string fp8 = platform.target().architecture == "gfx942" ? "F8N" : "F8";
  const std::string int4 = "DataTypeA: I4, UseScaleAB: Block, ";
  std::vector<Sample> samples;
  for (const std::string& keys : std::vector<std::string>{
           "DataType: b, Grouping: RaggedN, Gated: Halves",
           "DataType: b, Grouping: RaggedK, TransposeA: False, TransposeB: True",
           "DataType: " + fp8 +
               ", DestDataType: b, MXBlockA: [128, 128], MXBlockB: 128, "
               "DataTypeMXSA: s, DataTypeMXSB: s, Grouping: Masked",
           int4 + "DataType: b, ScaleBlockSizeA: 128, Grouping: RaggedN",
           int4 + "DataType: h, ScaleBlockSizeA: 32, ScaleZeroPointA: True",
           "DataType: b, DataTypeA: F4, MXBlockA: 32, Gated: Interleaved",
           "DataType: h, DataTypeA: F4, MXBlockA: 16, DataTypeMXSA: F8"}) {
    const ProblemType type = featureType(keys);
    const Parameters parameters{{"MatrixInstruction", IntList{16, 16, 32, 1, 1, 2, 1, 2, 1}},
                                {"DepthU", samples.size() % 2 == 0 ? 128 : 64},
                                {"PrefetchGlobalRead", 2},
                                {"TransposeLDS", 1}};
    samples.push_back(sampleOf(mfmaFamily(), parameters, type, platform.target()));
  }
  CHECK(checkWithFeatures(platform, samples).size() >= 3);
}

void checkScaledInstructions(const Platform& platform) {
  const std::set<std::string> ran = checkWithFeatures(platform, scaledSamples());
  for (const char* name :
       {"v_mfma_scale_f32_16x16x128_f8f6f4*", "v_mfma_scale_f32_32x32x64_f8f6f4*",
        "v_cvt_scalef32_pk_bf16_fp4*", "v_cvt_scalef32_pk_f16_fp4*", "v_cvt_scalef32_pk_bf16_fp8*",
        "v_cvt_scalef32_pk_f16_bf8*"}) {
    INFO(name);
    CHECK(ran.contains(name));
  }
}

void checkTarget(const char* architecture) {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out the emulator's sweeps");
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  const Platform platform = emulatedPlatform(architecture);
  SECTION("instructions") { checkEveryInstruction(platform); }
  SECTION("mfma") { checkDraws(platform, mfmaFamily(), 16); }
  SECTION("pipelines") { checkPipelines(platform); }
  SECTION("tiled") { checkDraws(platform, tiledFamily(), 4); }
  SECTION("proposals") { checkProposals(platform); }
  SECTION("training") { checkTrainingTypes(platform); }
  if (platform.target().waveSize == 64) {
    SECTION("models") { checkModelTypes(platform); }
  }
  if (platform.target().architecture == "gfx950") {
    SECTION("scaled") { checkScaledInstructions(platform); }
  }
}

TEST_CASE("gfx942's code objects are exact in the emulator") { checkTarget("gfx942"); }
TEST_CASE("gfx950's code objects are exact in the emulator") { checkTarget("gfx950"); }
TEST_CASE("gfx1100's code objects are exact in the emulator") { checkTarget("gfx1100"); }
TEST_CASE("gfx1201's code objects are exact in the emulator") { checkTarget("gfx1201"); }

}  // namespace
}  // namespace gemmtune::test
