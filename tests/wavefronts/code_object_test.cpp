// What AMD's compiler makes of the kernels: their instructions and their use of registers.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "compile/kernel_cache.h"
#include "compile/resources.h"
#include "support/catch.h"
#include "support/corpus.h"
#include "support/exhaustive.h"
#include "support/program.h"
#include "support/sandbox.h"
#include "support/trial.h"
#include "wavefronts/instruction_samples.h"
#include "wavefronts/proposed_samples.h"

namespace gemmtune::test {
namespace {

// Release 19 does not decode gfx950.
constexpr const char* kDisassembler = "llvm-objdump-22";
constexpr const char* kNoTools = "there is no compiler for this target, or no llvm-objdump-22";

std::optional<KernelCache> cacheFor(const Target& target) {
  try {
    return KernelCache(findToolchain(target, enginePath()), defaultCacheFolder());
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool hasDisassembler() { return !runCommand({"env", kDisassembler, "--version"}, kHung).failure; }

// The matrix instructions in a code object.
std::set<std::string> mnemonicsIn(const std::string& binary) {
  const CommandResult result = runCommand({kDisassembler, "-d", binary}, kHung);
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
  static GEMMTUNE_INLINE void run(const KernelArguments& arguments, ThreadId id) {
    using One = WaveInstruction<Problem, Config::Instruction>;
    const auto* inputs = static_cast<const One::Input*>(arguments.a) + 2 * id.thread;
    One::Accums& sums = static_cast<One::Accums*>(arguments.workspace)[id.thread];
    sums = One::multiply(inputs[0], inputs[1], sums);
  }
};)");
}

void checkInstructions(const std::string& architecture) {
  const auto cache = cacheFor(Target::named(architecture));
  if (!cache || !hasDisassembler()) SKIP_BECAUSE(kNoTools);
  std::set<std::string> sources;
  std::map<std::string, std::string> mnemonics;
  for (const MatrixUnitInstruction& one :
       thinnedOut(5, matrixUnitInstructions(), &MatrixUnitInstruction::builtin)) {
    if (one.architecture != architecture) continue;
    const std::string source = instructionAlone(sampleOf(one, 0).recipe.multiply().kernel);
    sources.insert(source);
    mnemonics[source] = one.mnemonic;
  }
  REQUIRE_FALSE(sources.empty());
  for (const auto& [source, kernel] : cache->compile(sources)) {
    INFO(architecture << ' ' << mnemonics[source]);
    REQUIRE(kernel.failure.value_or("").empty());
    CHECK(mnemonicsIn(kernel.binary) == std::set{mnemonics[source]});
  }
}

TEST_CASE("every MFMA and WMMA instruction compiles to itself") {
  // gfx908's are among gfx90a's.
  checkInstructions(GENERATE("gfx90a", "gfx942", "gfx1100", "gfx1201"));
}

TEST_CASE("every MFMA instruction of gfx950 compiles to itself") { checkInstructions("gfx950"); }

TEST_CASE("the flagship configs compile, to the instructions that they name") {
  if (!isExhaustive()) SKIP_BECAUSE("EXHAUSTIVE=0 leaves out the flagship configs");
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
  constexpr int kAll = 1'000'000;
  const auto [config, architecture, sample, named] =
      GENERATE_COPY(table<std::string, std::string, int, Named>({
          {"bert_sgemm_xdlops", "gfx908", kAll, bertOn908},
          {"bert_sgemm_xdlops", "gfx942", 4, bertOn942},
          {"gsuasb", "gfx942", kAll, Named{{"", "v_mfma_f32_16x16x16_f16"}}},
          {"deepbench_explore", "gfx906", 2, {}},
          {"deepbench_explore", "gfx942", 1, {}},
      }));
  if (corpus().empty()) SKIP_BECAUSE(kNoReference);
  if (!cacheFor(Target::named(architecture)) || !hasDisassembler()) SKIP_BECAUSE(kNoTools);
  const Outcome outcome =
      runEngine({"compile", corpus() / "flagship" / (config + ".yaml"), "--arch", architecture,
                 "--sample", std::to_string(sample), "-o", newFolder(), "--json"});
  INFO(config << " for " << architecture << '\n' << outcome.err);
  REQUIRE(outcome.status == 0);
  const auto kernels = nlohmann::json::parse(outcome.out).at("kernels");
  int inspected = 0;
  std::set<std::string> found;
  for (const auto& kernel : kernels) {
    if (kernel["pass"] != "multiply" || kernel["family"] == "general") continue;
    const std::string solution = kernel["solution"];
    std::set<std::string> expected;
    for (const auto& [part, mnemonic] : named) {
      if (solution.find(part) != std::string::npos) expected.insert(mnemonic);
    }
    INFO(solution);
    CHECK(mnemonicsIn(kernel["binary"]) == expected);
    ++inspected;
    found.merge(expected);
  }
  if (sample == kAll) {
    CHECK(found.size() == named.size());
  } else {
    CHECK(inspected > 0);
  }
}

TEST_CASE("no kernel in a sample of AMD's proposals spills") {
  using enum DataType;
  const auto [architecture, type] =
      GENERATE(from_range(everyNth<std::pair<std::string, ProblemType>>(
          6, {
                 {"gfx942", typeOf(F32, F32, F32)},
                 {"gfx942", inLayout(typeOf(F64, F64, F64), kNT)},
                 {"gfx942", typeOf(ComplexF32, ComplexF32, ComplexF32)},
                 {"gfx942", inLayout(typeOf(F16, F16, F32), kTN)},
                 {"gfx942", inLayout(typeOf(F8Fnuz, F32, F32), kTN)},
                 {"gfx950", inLayout(typeOf(BF16, BF16, F32), kNT)},
                 {"gfx90a", inLayout(typeOf(I8, I32, I32), kTN)},
                 {"gfx908", inLayout(typeOf(F32, F32, F32), kTN)},
                 {"gfx906", inLayout(typeOf(F32, F32, F32), kNT)},
                 {"gfx1100", typeOf(F16, F16, F32)},
                 {"gfx1201", inLayout(typeOf(F16, F16, F32), kTN)},
             })));
  const Target target = Target::named(architecture);
  const auto cache = cacheFor(target);
  if (!cache) SKIP_BECAUSE(kNoTools);
  Dice dice(1);
  std::set<std::string> sources;
  std::map<std::string, Sample> samples;
  for (const Shape& shape : largeAndSkinnySizes(type)) {
    const std::vector<Sample> shortlist = shortlistAt(shape, type, target);
    REQUIRE_FALSE(shortlist.empty());
    for (int draw = 0; draw < (isExhaustive() ? 7 : 1); ++draw) {
      const Sample sample = dice.oneOf(shortlist);
      sources.insert(sample.recipe.multiply().kernel);
      samples.emplace(sample.recipe.multiply().kernel, sample);
    }
  }
  for (const auto& [source, kernel] : cache->compile(sources)) {
    INFO(architecture << ' ' << textOf(samples.at(source)));
    REQUIRE(kernel.failure.value_or("").empty());
    const Resources used = resourcesOf(readFile(kernel.binary), kKernelEntry);
    CHECK(used.spilledRegisters == 0);
    CHECK(used.scratchBytes == 0);
  }
}

}  // namespace
}  // namespace gemmtune::test
