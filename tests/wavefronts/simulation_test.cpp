// AMD's kernels in the simulator, under AddressSanitizer, and the simulator itself.
#include "compile/headers.h"
#include "simulator/address_sanitizer.h"
#include "support/cases.h"
#include "support/catch.h"
#include "support/corpus.h"
#include "support/exhaustive.h"
#include "support/training_types.h"
#include "support/trial.h"
#include "tune/plan/matrix.h"
#include "wavefronts/instruction_samples.h"
#include "wavefronts/proposed_samples.h"

// A lane that faults is abandoned with what it holds.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __asan_default_options() { return "detect_leaks=0"; }

namespace gemmtune::test {
namespace {

void checkSamples(const Platform& platform, const std::vector<Sample>& samples,
                  Fit fit = Fit::Margins) {
  REQUIRE(hasAddressSanitizer());
  REQUIRE_FALSE(samples.empty());
  const CompiledKernels kernels = platform.compile(samples);
  for (const Sample& sample : samples) {
    INFO(platform.target().architecture << ": " << textOf(sample));
    const LoadedRecipe loaded = platform.load(sample, kernels);
    for (const Case& subject : sample.cases) {
      INFO(textOf(subject));
      CHECK_NO_FAULT(faultIn(platform, loaded, subject, fit));
    }
  }
}

// Whole tiles and K tiles, and parts of both. The sums are exact.
Case raggedCase(const Sample& sample, int64_t beyond = 3) {
  const auto [m, n, k] = sample.recipe.multiply().tile;
  Case subject{sample.type, denseShape(sample.type, m + beyond, n + beyond, 1, 2 * k + beyond)};
  subject.inputs.a = subject.inputs.b = {Fill::Integers, 3};
  return subject;
}

const MatrixUnitInstruction& instructionNamed(const std::string& architecture,
                                              const std::string& mnemonic) {
  const auto found = std::ranges::find_if(matrixUnitInstructions(), [&](const auto& one) {
    return one.architecture == architecture && one.mnemonic == mnemonic;
  });
  REQUIRE(found != matrixUnitInstructions().end());
  return *found;
}

TEST_CASE("the simulator's lane layouts are those of AMD's calculator") {
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  const std::string architecture = GENERATE("gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1201");
  const auto table = readTable(corpus().parent_path() / "amd-layouts" / (architecture + ".tsv"));
  REQUIRE_FALSE(table.empty());
  for (const Row& row : table) {
    const auto number = [&](const char* column) { return std::stoi(row.at(column)); };
    const MatrixUnitInstruction& one = instructionNamed(architecture, row.at("instruction"));
    const std::string& operand = row.at("operand");
    const int copy = one.copies() == 2 ? number("lane") / 16 : 0;
    const Holder holder =
        operand == "A"   ? one.holderOfInput(number("block"), number("row"), number("col"), copy)
        : operand == "B" ? one.holderOfInput(number("block"), number("col"), number("row"), copy)
                         : one.holderOfSum(number("block"), number("row"), number("col"));
    const int bytes = bytesOf(operand == "D" ? one.sum : one.a);
    INFO(one.mnemonic << ' ' << operand << '[' << number("row") << "][" << number("col") << ']');
    REQUIRE(holder.lane == number("lane"));
    REQUIRE(holder.element == number("register") * 4 / bytes + number("sub_element"));
  }
}

TEST_CASE("every MFMA and WMMA instruction is right in the simulator") {
  std::set<std::string> seen;
  std::map<std::string, std::vector<Sample>> samples;
  for (const MatrixUnitInstruction& one : matrixUnitInstructions()) {
    Sample sample = sampleOf(one, seen.size());
    INFO(one.architecture << ' ' << one.builtin);
    CHECK_THAT(sample.recipe.multiply().kernel, containing("amdgcn_" + one.builtin + '\n'));
    // gfx950's OCP instructions have the names of gfx942's FNUZ ones.
    const bool again = one.architecture == "gfx950" && one.a == DataType::F8 && one.a != one.b;
    if (!seen.insert(one.builtin).second && !again) continue;
    sample.cases = {raggedCase(sample), raggedCase(sample, 16)};
    samples[one.architecture].push_back(std::move(sample));
  }
  for (const auto& [architecture, own] : samples) {
    checkSamples(Platform::simulator(architecture), thinnedOut(9, own, kByKernel));
  }
}

void checkRandomKernels(const char* architecture, const Family& family, size_t kernels) {
  const Platform platform = Platform::simulator(architecture);
  Dice dice(kernels);
  checkSamples(platform, randomSamples(dice, family, platform.target(),
                                       {.kernels = kernels, .launches = 1, .cases = 1}));
}

// Sixteen kernels reach every way of splitting K.
TEST_CASE("random MFMA kernels are right in the simulator") {
  checkRandomKernels("gfx942", mfmaFamily(), isExhaustive() ? 16 : 3);
}

TEST_CASE("MFMA kernels' gradients and rounding are right in the simulator", "[training]") {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out the simulated training types");
  const Platform platform = Platform::simulator("gfx942");
  Dice dice(21);
  checkSamples(platform, trainingSamples(dice, mfmaFamily(), platform.target()));
}

TEST_CASE("buffers that have no room for padding are swizzled, and right in the simulator") {
  using enum DataType;
  const Platform platform = Platform::simulator("gfx942");
  std::vector samples{swizzledSample(platform.target())};
  for (const auto& [data, side, depth, toLds] :
       {std::tuple{F16, 16, 64, 1}, {F16, 32, 64, 0}, {F32, 16, 32, 1}, {I8, 32, 128, 0}}) {
    const DataType sum = data == I8 ? I32 : F32;
    Sample sample =
        sampleOf(mfmaFamily(),
                 {{"MatrixInstruction", IntList{side, side, 16, 1, 1, 64 / side, 64 / side, 2, 2}},
                  {"DepthU", depth},
                  {"TransposeLDS", 1},
                  {"DirectToLds", toLds}},
                 inLayout(typeOf(data, sum, sum), kTN), platform.target());
    CHECK(sample.recipe.multiply().sharedBytes == 64 << 10);
    sample.cases = {raggedCase(sample), raggedCase(sample, 16)};
    if (isExhaustive()) samples.push_back(sample);
  }
  CHECK_THAT(samples[0].recipe.multiply().kernel, containing("kSwizzled = true"));
  checkSamples(platform, samples);
}

TEST_CASE("every pipeline and schedule of the mfma family is right in the simulator") {
  using enum DataType;
  const Platform platform = Platform::simulator("gfx950");
  Dice dice(950);
  std::vector<Sample> samples;
  for (Parameters parameters : everyNth(14, pipelineSamples())) {
    const bool inTurns = parameters.contains("PingPong");
    parameters.insert(
        {{"MatrixInstruction", IntList{16, 16, 32, 1, 1, 2, 2, 2, inTurns ? 4 : 1}},
         {"DepthU", inTurns ? dice.oneOf<int>({64, 128}) : dice.oneOf<int>({32, 64, 96})},
         {"ScheduleIterAlg", dice.oneOf<int>({0, 1, 2, 3, 3, 3})},
         {"PrefetchLocalRead", dice.between(0, 2)},
         {"TransposeLDS", 1},
         {"LDSTrInst", dice.between(0, 1)},
         {"SourceSwap", dice.between(0, 1)},
         {"WorkGroupMappingXCC", 2}});
    const ProblemType type =
        inLayout(dice.oneIn(4) ? typeOf(I8, I32, I32) : typeOf(F16, F16, F32), samples.size());
    Sample sample = sampleOf(mfmaFamily(), parameters, type, platform.target());
    // Every buffer is used again in the first. The second has one K tile, and ragged vectors.
    const auto [m, n, k] = sample.recipe.multiply().tile;
    sample.cases = {raggedCase(sample), raggedCase(sample), raggedCase(sample)};
    sample.cases[0].shape = denseShape(type, m + 8, n + 4, 1, 6 * k + 4);
    sample.cases[1].shape = denseShape(type, m + 4, 12, 1, k);
    samples.push_back(std::move(sample));
  }
  checkSamples(platform, samples, Fit::Exact);
}

TEST_CASE("random WMMA kernels are right in the simulator") {
  checkRandomKernels("gfx1100", mfmaFamily(), 3);
  checkRandomKernels("gfx1201", mfmaFamily(), 2);
}

TEST_CASE("every epilogue is right after MFMA and WMMA in the simulator") {
  using enum DataType;
  const Platform platform = Platform::simulator(GENERATE("gfx942", "gfx1100"));
  Dice dice(platform.target().waveSize);
  std::vector<Sample> samples;
  for (const ScaleKind scale : {ScaleKind::Scalar, ScaleKind::Vector}) {
    ProblemType type = typeOf(F16, F16, F32);
    type.setScales(scale);
    type.epilogue = {.scaleCD = true,
                     .alphaVector = VectorSide::Either,
                     .bias = VectorSide::Either,
                     .biasTypes = {F32, F16, BF16},
                     .activation = true,
                     .outputE = true,
                     .amax = true};
    Sample sample = sampleOf(mfmaFamily(),
                             {{"MatrixInstruction", IntList{16, 16, 16, 1, 1, 2, 1, 1, 2}},
                              {"WavefrontSize", platform.target().waveSize}},
                             type, platform.target());
    while (sample.cases.size() < 8) sample.cases.push_back(randomCase(dice, type, sample.recipe));
    samples.push_back(std::move(sample));
  }
  checkSamples(platform, samples);
}

TEST_CASE("random tiled kernels are right in waves of 64 and of 32") {
  checkRandomKernels("gfx906", tiledFamily(), 2);
  checkRandomKernels("gfx1030", tiledFamily(), 3);
}

TEST_CASE("a sample of AMD's proposals is right in the simulator") {
  using enum DataType;
  std::vector<std::pair<std::string, ProblemType>> subjects{
      {"gfx942", inLayout(typeOf(BF16, BF16, F32), kTN)}};
  if (isExhaustive()) {
    subjects.insert(subjects.end(), {{"gfx950", typeOf(I8, I32, I32)},
                                     {"gfx90a", inLayout(typeOf(F64, F64, F64), kNT)},
                                     {"gfx908", typeOf(F32, F32, F32)},
                                     {"gfx906", typeOf(ComplexF32, ComplexF32, ComplexF32)},
                                     {"gfx1030", inLayout(typeOf(F16, F16, F32), kTN)},
                                     {"gfx1100", typeOf(F16, F16, F32)},
                                     {"gfx1201", inLayout(typeOf(F8, F32, F32), kTN)}});
  }
  Dice dice(1);
  for (const auto& [architecture, type] : subjects) {
    const Platform platform = Platform::simulator(architecture);
    std::vector<Sample> samples;
    for (const Shape& shape : largeAndSkinnySizes(type)) {
      Sample sample = dice.oneOf(shortlistAt(shape, type, platform.target()));
      sample.cases = {raggedCase(sample), randomCase(dice, type, sample.recipe)};
      samples.push_back(std::move(sample));
    }
    checkSamples(platform, samples);
  }
}

TEST_CASE("a sample of the matrix's cells is right in the simulator") {
  const Platform platform = Platform::simulator(GENERATE("gfx942", "gfx1201"));
  Dice dice(platform.target().waveSize);
  std::vector<Sample> samples;
  for (int draw = 0; draw < 1000 && samples.size() < 4; ++draw) {
    MatrixCell cell;
    for (const MatrixFactor& factor : matrixFactors()) {
      cell.push_back(dice.between(0, std::ssize(factor.values) - 1));
    }
    const auto built = recipeOf(cell, platform.target());
    const auto* recipe = std::get_if<Recipe>(&built);
    if (recipe == nullptr || recipe->multiply().kernel.find("Mfma<") == std::string::npos) continue;
    Sample sample{gemmtune::typeOf(cell), {describe(cell)}, *recipe};
    sample.cases = casesOf(cell);
    std::erase_if(sample.cases, [](const Case& subject) { return subject.shape.k > 65; });
    samples.push_back(std::move(sample));
  }
  checkSamples(platform, samples);
}

TEST_CASE("the simulator catches planted faults") {
  const auto [right, planted, symptom] = GENERATE(table<std::string, std::string, std::string>({
      {"kRun = Shape::kAccumRun;", "kRun = 2 * Shape::kAccumRun;", "are wrong"},
      {"if constexpr (Syncs) barrier();", "", "are wrong"},
      {"waitForLoadsToLds<InFlight *", "waitForLoadsToLds<1 + InFlight *", "are wrong"},
      // Rows past the edge reach no sum that is stored, so no comparison would see this.
      {"rows_.has(along(place, element).row)", "rows_.has(along(place, element).row - 1)",
       "AddressSanitizer refused a load"},
  }));
  const Platform platform = Platform::simulator("gfx942");
  Sample sample = sampleOf(instructionNamed("gfx942", "v_mfma_f32_32x32x2_f32"), 0);
  sample.solution.parameters["DirectToLdsB"] = 1;
  sample = sampleOf(mfmaFamily(), sample.solution.parameters, sample.type, platform.target());
  std::string& source = sample.recipe.passes.back().kernel;
  source = withHeaders(source);
  REQUIRE(source.find(right) != std::string::npos);
  source.replace(source.find(right), right.size(), planted);
  const LoadedRecipe loaded = platform.load(sample, platform.compile({sample}));
  CHECK_THAT(faultIn(platform, loaded, raggedCase(sample), Fit::Margins), containing(symptom));
}

}  // namespace
}  // namespace gemmtune::test
