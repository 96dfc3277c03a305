// The candidates that the mma and tiled families propose.
#include "kernels/proposals.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "compile/resources.h"
#include "kernels/parameter_reader.h"
#include "kernels/parameters.h"
#include "support/cases.h"
#include "support/catch.h"
#include "support/problem_types.h"
#include "support/sandbox.h"
#include "support/trial.h"

namespace gemmtune::test {
namespace {

using enum DataType;

const ProblemType kProposedFloat = typeOf(F32, F32, F32);
const ProblemType kProposedHalf = typeOf(F16, F16, F32);
const ProblemType kProposedInt8 = inLayout(typeOf(I8, I32, I32), 1);
const ProblemType kProposedFloat8 = inLayout(typeOf(F8, F32, F32), 1);

DeviceInfo gpuOf(const char* architecture, int units = 132) {
  return {.target = Target::named(architecture), .units = units};
}

std::vector<Parameters> proposalsFor(const ProblemType& type, int64_t m, int64_t n, int64_t k,
                                     const DeviceInfo& device) {
  const Shape shape{m, n, 1, k, {1, m}, {1, k}};
  for (const auto family : {proposeMma, proposeMfma}) {
    if (auto proposals = family(type, shape, device); !proposals.empty()) return proposals;
  }
  return proposeTiled(type, shape, device);
}

// Throws Error if it is rejected.
Sample proposedSample(const Parameters& proposal, const ProblemType& type, const Target& target) {
  return sampleOf(familyFor(proposal, type, target), proposal, type, target);
}

bool someHas(const std::vector<Parameters>& proposals, const Parameters& values) {
  return std::ranges::any_of(
      proposals, [&](const Parameters& one) { return std::ranges::includes(one, values); });
}

TEST_CASE("every NVIDIA GPU gets dozens of candidates that fit it", "[proposals]") {
  for (const auto& [architecture, units] : {std::pair{"sm_75", 40},
                                            {"sm_80", 108},
                                            {"sm_86", 82},
                                            {"sm_89", 128},
                                            {"sm_100", 148},
                                            {"sm_120", 170}}) {
    const DeviceInfo device = gpuOf(architecture, units);
    for (const ProblemType& type :
         {kProposedFloat, kProposedHalf, kProposedInt8, kProposedFloat8}) {
      for (const int64_t n : {4096, 16}) {
        INFO(architecture << ", " << textOf(type) << ", N " << n);
        std::set<Recipe> recipes;
        std::set<std::string> families;
        for (const Parameters& proposal : proposalsFor(type, 4096, n, 4096, device)) {
          const Sample sample = proposedSample(proposal, type, device.target);
          recipes.insert(sample.recipe);
          families.insert(sample.solution.family);
        }
        CHECK(recipes.size() >= 24);
        CHECK(recipes.size() <= 300);
        CHECK(families == std::set<std::string>{type.a.stored == F32 ? "tiled" : "mma"});
      }
    }
  }
}

TEST_CASE("proposals are valid and reproducible for any type and size", "[proposals]") {
  constexpr int64_t kHuge = int64_t{1} << 40;
  const std::vector<DeviceInfo> devices{gpuOf("sm_90"), gpuOf("sm_75", 1), gpuOf("gfx942", 304)};
  size_t turn = 0;
  for (const ProblemType& arithmetic : everyArithmetic()) {
    for (const auto& [m, n, k] : std::vector<std::array<int64_t, 3>>{
             {0, 0, 0}, {kHuge, kHuge, kHuge}, {1, 1, kHuge}, {35, 700, 2048}}) {
      const ProblemType type = inLayout(arithmetic, turn / 5);
      const DeviceInfo& device = devices[turn++ % devices.size()];
      INFO(device.target.architecture << ", " << textOf(type) << ", " << m << " x " << n);
      const std::vector<Parameters> proposals = proposalsFor(type, m, n, k, device);
      REQUIRE_FALSE(proposals.empty());
      CHECK_NOTHROW(proposedSample(proposals.front(), type, device.target));
      CHECK(std::ranges::all_of(proposals, [](const Parameters& proposal) {
        const auto isInTable = [](const auto& entry) {
          const Parameter* row = findParameter(entry.first);
          return row != nullptr && isValid(*row, entry.second);
        };
        const std::string reduction = ParameterReader(proposal).word("GlobalSplitUAlgorithm");
        return std::ranges::all_of(proposal, isInTable) &&
               (reduction == "MultipleBuffer" || reduction == "Cluster");
      }));
    }
  }
}

TEST_CASE("a family proposes nothing for what it cannot multiply", "[proposals]") {
  const Shape shape{512, 512, 1, 512};
  CHECK(proposeMma(kProposedFloat, shape, gpuOf("sm_90")).empty());
  CHECK(proposeMma(typeOf(BF16, BF16, F32), shape, gpuOf("sm_75")).empty());
  CHECK(proposeMma(kProposedHalf, shape, gpuOf("gfx942")).empty());
  CHECK(proposeTiled(kProposedFloat, shape, gpuOf("avx2")).empty());
  CHECK(proposeTiled(kProposedHalf, shape, gpuOf("sm_80")).empty());
}

TEST_CASE("proposals follow the size and the device", "[proposals]") {
  const DeviceInfo hopper = gpuOf("sm_90");
  const auto large = proposalsFor(kProposedFloat, 4096, 7000, 4096, hopper);
  CHECK(someHas(large, {{"ThreadTile", IntList{8, 8}},
                        {"WorkGroup", IntList{16, 8, 1}},
                        {"MinWorkGroupsPerCU", 4}}));
  CHECK(someHas(large, {{"ThreadTile", IntList{8, 8}}, {"WorkGroup", IntList{32, 4, 1}}}));
  CHECK(someHas(large, {{"BulkLoads", 1}, {"RepackOperand", "B"}, {"FenceSteps", 1}}));
  CHECK(std::ranges::none_of(large, [](const auto& one) { return one.contains("GlobalSplitU"); }));

  CHECK_FALSE(someHas(large, {{"GlobalReadVectorWidthA", 2}}));
  CHECK(someHas(proposalsFor(kProposedFloat, 4098, 7000, 4096, hopper),
                {{"GlobalReadVectorWidthA", 2}}));

  const auto skinny = proposalsFor(kProposedFloat, 2048, 16, 2048, hopper);
  CHECK(someHas(skinny, {{"BulkLoads", 1}, {"GlobalSplitUAlgorithm", "Cluster"}}));
  CHECK(std::ranges::all_of(
      skinny, [](const Parameters& one) { return ParameterReader(one).macroTile()[1] <= 16; }));

  // 400 tiles of 128 x 128 leave most SMs idle in their fourth round, and 396 leave none.
  const Parameters streamed{{"MatrixInstruction", IntList{16, 16, 16, 1, 1, 4, 2, 2, 4}},
                            {"StreamK", 3}};
  CHECK(someHas(proposalsFor(typeOf(F64, F64, F64), 2560, 2560, 2560, hopper), streamed));
  CHECK_FALSE(someHas(proposalsFor(typeOf(F64, F64, F64), 2304, 2816, 2560, hopper), streamed));

  const auto ampere = proposalsFor(kProposedFloat, 2048, 16, 2048, gpuOf("sm_80"));
  CHECK(someHas(ampere, {{"GlobalSplitU", -1}}));
  CHECK_FALSE(someHas(ampere, {{"GlobalSplitUAlgorithm", "Cluster"}}));
  CHECK_FALSE(someHas(ampere, {{"BulkLoads", 1}}));
}

TEST_CASE("the newer forms of mma.sync compile without spills", "[proposals][mma]") {
  const std::string architecture = GENERATE("sm_75", "sm_89", "sm_120");
  const DeviceInfo device = gpuOf(architecture.c_str());
  Toolchain toolchain;
  try {
    toolchain = findToolchain(device.target, enginePath());
  } catch (const Error& error) {
    SKIP_BECAUSE(error.what());
  }
  const ProblemType& type = architecture == "sm_75" ? kProposedHalf : kProposedFloat8;
  const Sample sample =
      proposedSample(proposalsFor(type, 8192, 8192, 8192, device).front(), type, device.target);
  INFO(architecture << ": " << textOf(sample));
  const std::string& source = sample.recipe.multiply().kernel;
  const CompiledKernel kernel =
      KernelCache(toolchain, defaultCacheFolder()).compile({source}).at(source);
  INFO(kernel.failure.value_or("compiled"));
  REQUIRE_FALSE(kernel.failure);
  CHECK(resourcesOf(readFile(kernel.binary), kKernelEntry).scratchBytes == 0);
}

TEST_CASE("proposed kernels are right on CUDA", "[gpu][proposals]") {
  const char* architecture = GENERATE("sm_75", "sm_89", "sm_90");
  if (const auto reason = whyNotOnCuda(architecture)) SKIP_BECAUSE(*reason);
  const Platform platform = Platform::cudaAs(architecture);
  Dice dice(13);
  std::vector<Sample> samples;
  for (const ProblemType& type :
       {kProposedFloat, kProposedHalf, kProposedInt8, kProposedFloat8, typeOf(F64, F64, F64)}) {
    for (const auto& [m, n] : {std::pair{4096, 4096}, {2048, 16}, {35, 700}}) {
      const auto proposals = proposalsFor(type, m, n, 4096, gpuOf(architecture));
      samples.push_back(proposedSample(dice.oneOf(proposals), type, platform.target()));
    }
  }
  const CompiledKernels kernels = platform.compile(samples);
  for (const Sample& sample : samples) {
    INFO(architecture << ": " << textOf(sample));
    const LoadedRecipe loaded = platform.load(sample, kernels);
    for (int count = 0; count < 3; ++count) {
      const Case subject = randomCase(dice, sample.type, sample.recipe);
      INFO(textOf(subject));
      CHECK_NO_FAULT(faultIn(platform, loaded, subject, Fit::Margins));
    }
  }
}

}  // namespace
}  // namespace gemmtune::test
