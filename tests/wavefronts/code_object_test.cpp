// What AMD's compiler makes of the kernels: their instructions and their use of registers.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "compile/kernel_cache.h"
#include "compile/resources.h"
#include "formats/config/read_config.h"
#include "support/catch.h"
#include "support/corpus.h"
#include "support/program.h"
#include "support/sandbox.h"
#include "support/trial.h"
#include "tune/candidates.h"
#include "wavefronts/instruction_samples.h"

namespace gemmtune::test {
namespace {

constexpr const char* kNoTools = "there is no compiler for this target, or no llvm-objdump";

std::optional<KernelCache> cacheFor(const Target& target) {
  try {
    return KernelCache(findToolchain(target, enginePath()), defaultCacheFolder());
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Release 19 does not decode gfx950.
std::optional<std::string> disassemblerFor(const std::string& architecture) {
  std::string program = architecture == "gfx950" ? "llvm-objdump-22" : "llvm-objdump-19";
  if (runCommand({"env", program, "--version"}, kHung).failure) return std::nullopt;
  return program;
}

// The matrix instructions in a code object.
std::set<std::string> mnemonicsIn(const std::string& disassembler, const std::string& binary) {
  const CommandResult result = runCommand({disassembler, "-d", binary}, kHung);
  REQUIRE_FALSE(result.failure);
  std::set<std::string> mnemonics;
  for (const std::string& line : split(result.output, '\n')) {
    if (line.starts_with("\tv_mfma") || line.starts_with("\tv_wmma")) {
      mnemonics.insert(line.substr(1, line.find(' ') - 1));
    }
  }
  return mnemonics;
}

// A kernel's instruction without the loops around it, which would take most of the time.
std::string instructionAlone(std::string source) {
  const std::string whole = "using Kernel = Mfma<Problem, Config>;";
  return source.replace(source.find(whole), whole.size(), R"(struct Kernel {
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, Place place) {
    using One = WaveInstruction<Problem, Config::Instruction>;
    const auto* inputs = static_cast<const One::Input*>(arguments.a) + 2 * place.lane;
    One::Sums& sums = static_cast<One::Sums*>(arguments.workspace)[place.lane];
    sums = One::multiply(inputs[0], inputs[1], sums);
  }
};)");
}

void checkInstructions(const std::string& architecture) {
  const auto cache = cacheFor(Target::named(architecture));
  const auto disassembler = disassemblerFor(architecture);
  if (!cache || !disassembler) SKIP_BECAUSE(kNoTools);
  std::set<std::string> sources;
  std::map<std::string, std::string> mnemonics;
  for (const MatrixUnitInstruction& one : matrixUnitInstructions()) {
    if (one.architecture != architecture) continue;
    const std::string source = instructionAlone(sampleOf(one, 0).recipe.multiply().kernel);
    sources.insert(source);
    mnemonics[source] = one.mnemonic;
  }
  for (const auto& [source, kernel] : cache->compile(sources)) {
    INFO(architecture << ' ' << mnemonics[source]);
    REQUIRE(kernel.failure.value_or("").empty());
    CHECK(mnemonicsIn(*disassembler, kernel.binary) == std::set{mnemonics[source]});
  }
}

TEST_CASE("every MFMA and WMMA instruction compiles to itself") {
  // gfx908's are among gfx90a's.
  checkInstructions(GENERATE("gfx90a", "gfx942", "gfx1100", "gfx1201"));
}

TEST_CASE("every MFMA instruction of gfx950 compiles to itself") { checkInstructions("gfx950"); }

TEST_CASE("the flagship configs compile, to the instructions that they name") {
  // Instructions, by what a solution's name says of them. It says nothing if all have the same.
  using Named = std::map<std::string, std::string>;
  const Named bertOn908{{"_MI32_32_1_2", "v_mfma_f32_32x32x1f32"},
                        {"_MI32_32_2_1", "v_mfma_f32_32x32x2f32"},
                        {"_MI16_16_1_4", "v_mfma_f32_16x16x1f32"},
                        {"_MI16_16_4_1", "v_mfma_f32_16x16x4f32"}};
  const Named bertOn942{{"_MI32_32_1_2", "v_mfma_f32_32x32x1_2b_f32"},
                        {"_MI32_32_2_1", "v_mfma_f32_32x32x2_f32"},
                        {"_MI16_16_1_4", "v_mfma_f32_16x16x1_4b_f32"},
                        {"_MI16_16_4_1", "v_mfma_f32_16x16x4_f32"}};
  const auto [config, architecture, sample, named] =
      GENERATE_COPY(table<std::string, std::string, int, Named>({
          {"bert_sgemm_xdlops", "gfx908", 6, bertOn908},
          {"bert_sgemm_xdlops", "gfx942", 4, bertOn942},
          {"gsuasb", "gfx942", 1000, Named{{"", "v_mfma_f32_16x16x16_f16"}}},
          {"deepbench_explore", "gfx906", 2, {}},
          {"deepbench_explore", "gfx942", 1, {}},
      }));
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  const auto disassembler = disassemblerFor(architecture);
  if (!cacheFor(Target::named(architecture)) || !disassembler) SKIP_BECAUSE(kNoTools);
  const Outcome outcome =
      runEngine({"compile", corpus() / "flagship" / (config + ".yaml"), "--arch", architecture,
                 "--sample", std::to_string(sample), "-o", newFolder(), "--json"});
  INFO(config << " for " << architecture << '\n' << outcome.err);
  REQUIRE(outcome.status == 0);
  const auto kernels = nlohmann::json::parse(outcome.out).at("kernels");
  REQUIRE_FALSE(kernels.empty());
  for (const auto& kernel : kernels) {
    if (kernel["pass"] != "multiply" || kernel["family"] == "general") continue;
    const std::string solution = kernel["solution"];
    std::set<std::string> expected;
    for (const auto& [part, mnemonic] : named) {
      if (solution.find(part) != std::string::npos) expected.insert(mnemonic);
    }
    INFO(solution);
    CHECK(mnemonicsIn(*disassembler, kernel["binary"]) == expected);
  }
}

// The kernels of a type's widest large space, by the area of their tile, largest first.
std::multimap<int64_t, Candidate, std::greater<>> largeKernels(const std::string& type,
                                                               const std::string& space,
                                                               const Target& target) {
  const Config config =
      compose({"boiler/header.yml", "types/" + type + ".yml",
               "solutions/hip/" + space + "_large_explore_7.yml", "problems/smoke.yml"})
          .config;
  const Problem& problem = config.problems.front();
  std::multimap<int64_t, Candidate, std::greater<>> kernels;
  std::set<std::string> seen;
  expand(problem.groups.front(), problem.type, target, [&](const Candidate& candidate) {
    const Pass& pass = candidate.recipe.multiply();
    if (seen.insert(pass.kernel).second) kernels.emplace(pass.tile[0] * pass.tile[1], candidate);
  });
  return kernels;
}

void checkForSpills(const std::string& architecture, const std::string& type,
                    const std::string& space, size_t most) {
  const Target target = Target::named(architecture);
  const auto cache = cacheFor(target);
  if (!cache) SKIP_BECAUSE(kNoTools);
  std::map<std::string, Sample> samples;
  std::set<std::string> sources;
  for (const auto& [area, candidate] : largeKernels(type, space, target)) {
    if (sources.size() == most) break;
    sources.insert(candidate.recipe.multiply().kernel);
    samples[candidate.recipe.multiply().kernel].solution = candidate.solution;
  }
  REQUIRE_FALSE(sources.empty());
  for (const auto& [source, kernel] : cache->compile(sources)) {
    INFO(architecture << ' ' << type << ' ' << split(textOf(samples[source]), '\n').back());
    REQUIRE(kernel.failure.value_or("").empty());
    CHECK(resourcesOf(readFile(kernel.binary), kKernelEntry).scratchBytes == 0);
  }
}

auto spacesOnTargets() {
  return Catch::Generators::table<std::string, std::string, std::string>(
      {{"gfx942", "sgemm_nn", "sgemm"},
       {"gfx942", "dgemm_nt", "dgemm"},
       {"gfx942", "hgemm_tn", "hgemm"},
       {"gfx942", "f8ngemm_tn", "f8gemm"},
       {"gfx90a", "igemm_tn", "igemm"},
       {"gfx908", "sgemm_tn", "sgemm"},
       {"gfx906", "sgemm_nt", "sgemm"},
       {"gfx1100", "hgemm_nn", "hgemm"}});
}

TEST_CASE("the largest tiles of AMD's spaces do not spill") {
  const auto [architecture, type, space] = GENERATE(spacesOnTargets());
  checkForSpills(architecture, type, space, 1);
}

// Hidden, as it takes minutes. It is for whoever changes a space or the kernels.
TEST_CASE("no tile of AMD's large spaces spills", "[.spills]") {
  const auto [architecture, type, space] = GENERATE(spacesOnTargets());
  checkForSpills(architecture, type, space, SIZE_MAX);
}

}  // namespace
}  // namespace gemmtune::test
