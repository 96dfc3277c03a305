// The forms of mma.sync that differ by GPU: sm_75's, and those for 8-bit floats.
#include <cmath>

#include "support/cases.h"
#include "support/catch.h"
#include "support/numbers.h"
#include "support/problem_types.h"
#include "support/trial.h"
#include "tune/plan/built_logic.h"

namespace gemmtune::test {
namespace {

using enum DataType;

constexpr size_t kNn = 0;
constexpr size_t kTn = 1;

const Parameters kFourWarps{{"MatrixInstruction", IntList{16, 16, 16, 1, 1, 2, 1, 2, 2}},
                            {"WavefrontSize", 32},
                            {"DepthU", 64},
                            {"TransposeLDS", 1},
                            {"PipelineStages", 3}};

ProblemType productOfFactors(DataType a, DataType b, size_t layout) {
  const DataType sum = a == I8 ? I32 : F32;
  return inLayout({{a, a}, {b, b}, sum, sum}, layout);
}

// Of a TN product of 8-bit floats.
std::vector<float> resultOfBytes(Device& device, const Gemm& gemm, const Shape& shape,
                                 const std::vector<uint8_t>& a, const std::vector<uint8_t>& b) {
  std::vector<float> d(shape.m * shape.n);
  const auto uploaded = [&](const auto& values) {
    const auto bytes = static_cast<int64_t>(values.size() * sizeof values[0]);
    Memory memory = device.allocate(bytes);
    device.write(memory.get(), values.data(), bytes);
    return memory;
  };
  const Memory onDevice[]{uploaded(a), uploaded(b), uploaded(d)};
  Call call{shape, onDevice[0].get(), onDevice[1].get(), onDevice[2].get(), onDevice[2].get()};
  call.stream = device.stream();
  gemm.run(call);
  device.read(d.data(), onDevice[2].get(), 4 * std::ssize(d));
  return d;
}

double valueOfByte(DataType type, int bits) {
  const auto byte = static_cast<std::byte>(bits);
  return valueAt(type, &byte);
}

// A single product is exact, with denormals, infinities and NaNs too.
void checkEveryPair(Device& device, const Gemm& gemm, const ProblemType& type) {
  constexpr int kValues = 256;
  constexpr int kDepth = 16;
  std::vector<uint8_t> values(size_t{kValues} * kDepth);
  for (int bits = 0; bits < kValues; ++bits) values[bits * kDepth + 6] = bits;
  const std::vector<float> d =
      resultOfBytes(device, gemm, denseShape(type, kValues, kValues, 1, kDepth), values, values);
  int wrong = 0;
  for (int index = 0; index < kValues * kValues; ++index) {
    const double exact =
        valueOfByte(type.a.stored, index % kValues) * valueOfByte(type.b.stored, index / kValues);
    if (std::isnan(exact) ? !std::isnan(d[index]) : d[index] != exact) ++wrong;
  }
  CHECK(wrong == 0);
}

// One product of 2^16, and then a 1 in each later block, which a sum of 14 bits would lose.
void checkLongSum(Device& device, const Gemm& gemm, const ProblemType& type) {
  constexpr int64_t kBlocks = 10;
  const auto factorOf = [](DataType factor) {
    std::vector<uint8_t> line(32 * kBlocks);
    for (int64_t block = 1; block < kBlocks; ++block) line[32 * block] = factor == F8 ? 0x38 : 0x3C;
    line[0] = factor == F8 ? 0x78 : 0x5C;
    return line;
  };
  const std::vector<float> d = resultOfBytes(device, gemm, denseShape(type, 1, 1, 1, 32 * kBlocks),
                                             factorOf(type.a.stored), factorOf(type.b.stored));
  CHECK(d[0] == 65536 + kBlocks - 1);
}

void checkForms(const Platform& platform, const std::vector<ProblemType>& types, int cases) {
  std::vector<Sample> samples;
  samples.reserve(types.size());
  for (const ProblemType& type : types) {
    const Family& family = familyFor(kFourWarps, type, platform.target());
    REQUIRE(family.name == "mma");
    samples.push_back(sampleOf(family, kFourWarps, type, platform.target()));
  }
  const CompiledKernels kernels = platform.compile(samples);
  Dice dice(12);
  for (const Sample& sample : samples) {
    INFO(platform.target().architecture << ": " << textOf(sample));
    const LoadedRecipe loaded = platform.load(sample, kernels);
    for (int count = 0; count < cases; ++count) {
      const Case subject = count == 0 ? Case{sample.type, denseShape(sample.type, 80, 48, 1, 208)}
                                      : randomCase(dice, sample.type, sample.recipe);
      INFO(textOf(subject));
      CHECK_NO_FAULT(faultIn(platform, loaded, subject, Fit::Margins));
    }
    if ((sample.type.a.stored == F8 || sample.type.a.stored == BF8) && sample.type.a.transposed) {
      checkEveryPair(platform.device(), loaded, sample.type);
      checkLongSum(platform.device(), loaded, sample.type);
    }
  }
}

TEST_CASE("sm_75's mma kernels are right in the simulator", "[mma]") {
  checkForms(Platform::simulator("sm_75"),
             {productOfFactors(F16, F16, kNn), productOfFactors(I8, I8, kTn),
              productOfFactors(F8, BF8, kTn)},
             3);
}

TEST_CASE("sm_89's mma kernels for 8-bit floats are right in the simulator", "[mma]") {
  checkForms(Platform::simulator("sm_89"), {productOfFactors(BF8, F8, kTn)}, 3);
}

TEST_CASE("a tiled solution of logic stays tiled where mma.sync could take its tile", "[mma]") {
  const ProblemType type = productOfFactors(F16, F16, kNn);
  const Target target = Target::named("sm_75");
  const LogicSolution named{{"tiled", kFourWarps}};
  CHECK(std::get<Solution>(candidateOf(named, type, target)).recipe ==
        sampleOf(tiledFamily(), kFourWarps, type, target).recipe);
}

TEST_CASE("older GPUs' mma kernels are right on CUDA", "[gpu][mma][forms]") {
  const char* architecture = GENERATE("sm_75", "sm_80", "sm_89");
  if (const auto reason = whyNotOnCuda(architecture)) SKIP_BECAUSE(*reason);
  std::vector<ProblemType> types;
  for (const size_t layout : {0, 1, 2}) {
    for (const auto& [a, b] :
         {std::pair{F16, F16}, {I8, I8}, {F8, F8}, {F8, BF8}, {BF8, F8}, {BF8, BF8}}) {
      types.push_back(productOfFactors(a, b, layout));
    }
  }
  checkForms(Platform::cudaAs(architecture), types, 8);
}

}  // namespace
}  // namespace gemmtune::test
