// That each of Tensile's parameters does to the mfma family's machine code what Tensile means by
// it.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>

#include "base/error.h"
#include "compile/kernel_cache.h"
#include "compile/main_loop.h"
#include "support/catch.h"
#include "support/exhaustive.h"
#include "support/program.h"
#include "support/sandbox.h"
#include "wavefronts/proposed_samples.h"

namespace gemmtune::test {
namespace {

// Of 64 x 64 x 64, in which each of four waves has two steps of eight instructions.
Sample halvesWith(Parameters parameters, const Target& target, size_t layout) {
  parameters.insert({{"MatrixInstruction", IntList{16, 16, 16, 1, 1, 2, 2, 2, 2}},
                     {"DepthU", 64},
                     {"TransposeLDS", 1}});
  return sampleOf(mfmaFamily(), parameters,
                  inLayout(typeOf(DataType::F16, DataType::F16, DataType::F32), layout), target);
}

struct MachineCode : Disassembly {
  int ldsBytes = 0;

  static int count(const std::vector<std::string>& among, const std::string& pattern) {
    const std::regex expression(pattern);
    return static_cast<int>(std::ranges::count_if(
        among, [&](const std::string& one) { return std::regex_search(one, expression); }));
  }
  int inLoop(const std::string& pattern) const { return count(mainLoop, pattern); }
  int inAll(const std::string& pattern) const { return count(instructions, pattern); }

  // The main loop, with a letter for each multiplication, load, read and write of LDS, barrier and
  // change of priority.
  std::string order() const {
    std::string letters;
    for (const std::string& one : mainLoop) {
      for (const auto& [start, letter] : {std::pair{"v_mfma", 'M'},
                                          {"buffer_load", 'L'},
                                          {"ds_read", 'r'},
                                          {"ds_write", 'w'},
                                          {"s_barrier", '|'},
                                          {"s_setprio", 'p'}}) {
        if (one.starts_with(start)) letters += letter;
      }
    }
    return letters;
  }
  bool goes(const std::string& pattern) const {
    return std::regex_match(order(), std::regex(pattern));
  }
};

std::optional<MachineCode> machineCodeOf(const Sample& sample, const Target& target,
                                         const std::string& appended = "") {
  static const auto disassembler = findDisassembler();
  static std::map<std::string, KernelCache> caches;
  if (!disassembler) return std::nullopt;
  try {
    if (!caches.contains(target.architecture)) {
      caches.emplace(target.architecture,
                     KernelCache(findToolchain(target, enginePath()), defaultCacheFolder()));
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  const std::string source = sample.recipe.multiply().kernel + appended;
  const CompiledKernel kernel = caches.at(target.architecture).compile({source}).at(source);
  REQUIRE(kernel.failure.value_or("").empty());
  return MachineCode{disassemble(*disassembler, kernel.binary),
                     sample.recipe.multiply().sharedBytes};
}

constexpr const char* kNoDisassembly =
    "there is no compiler for this target, or no llvm-objdump-22";

// `shows` must hold of the kernel with the parameters, and not of the one with only the others.
struct Effect {
  Parameters parameters;
  std::function<bool(const MachineCode&)> shows;
  Parameters others = {};
  std::string architecture = "gfx942";
  size_t layout = kTN;
};

std::vector<Effect> allEffects() {
  using Code = const MachineCode&;
  const IntList eightWaves{16, 16, 32, 1, 1, 2, 2, 4, 2};
  const IntList deep{16, 16, 32, 1, 1, 2, 2, 2, 2};
  return {
      // Each load follows a write, and stays in flight past the barrier.
      {{{"PrefetchGlobalRead", 2}},
       [](Code code) {
         return code.goes("([Mr]*wL){4}[Mr]*\\|[Mr]*") && code.inLoop("vmcnt\\(0\\)") == 0;
       }},
      {{{"PrefetchGlobalRead", 0}},
       [](Code code) { return code.goes("[Mr]*L{4}\\|w{4}\\|[Mr]*"); }},
      {{{"1LDSBuffer", 1}},
       [](Code code) {
         return code.goes("[Mr]*\\|(M*wL){4}M*\\|[Mr]*") && code.ldsBytes == 128 * 72 * 2;
       },
       {{"PrefetchGlobalRead", 2}}},
      {{{"DirectToLds", 1}},
       [](Code code) {
         return code.inLoop("^buffer_load_dword .* lds") == 16 && code.goes("[^w]*");
       }},
      {{{"DirectToLdsB", 1}},
       [](Code code) { return code.inLoop(" lds") == 8 && code.inLoop("ds_write") == 2; }},
      {{{"DirectToVgprA", 1}},
       [](Code code) { return code.inLoop("ds_read") == 4 && code.inLoop("buffer_load") == 6; }},
      {{{"DirectToVgprB", 1}},
       [](Code code) { return code.goes("[ML]+") && code.inLoop("buffer_load_dwordx4") == 8; },
       {{"DirectToVgprA", 1}}},
      {{{"ScheduleIterAlg", 0}}, [](Code code) { return code.goes("[Lr]{8}M{8}w{4}\\|r{4}M{8}"); }},
      {{{"ScheduleIterAlg", 1}},
       [](Code code) { return code.goes("r{4}(wL){2}M{8}(wL){2}\\|r{4}M{8}"); },
       {{"PrefetchGlobalRead", 2}}},
      {{{"ScheduleIterAlg", 2}}, [](Code code) { return code.goes("([^Mp]*pM{8}p){2}"); }},
      {{{"ScheduleIterAlg", 3}},
       [](Code code) { return code.goes(".*rL?Mr.*wMw.*"); },
       {{"ScheduleIterAlg", 1}}},
      // A lane then holds one row of each of its two tiles along M, instead of four.
      {{{"SourceSwap", 1}}, [](Code code) { return code.inAll("buffer_store_dword ") == 8; }},
      {{{"VectorWidthA", 2}}, [](Code code) { return code.inAll("buffer_store_dwordx4") == 2; }},
      {{{"StoreVectorWidth", 1}}, [](Code code) { return code.inAll("buffer_store_short") == 16; }},
      {{{"StoreRemapVectorWidth", 8}},
       [](Code code) { return code.inAll("buffer_store_dwordx4") > 0; }},
      {{{"NumElementsPerBatchStore", 1}},
       [](Code code) {
         std::string order;
         for (const std::string& one : code.instructions) {
           if (std::regex_search(one, std::regex("buffer_(load|store)_dwordx2"))) order += one[7];
         }
         return order.find("sl") != std::string::npos && order.find("ll") == std::string::npos;
       }},
      {{{"StorePriorityOpt", 1}},
       [](Code code) { return code.inAll("s_setprio 2") == 1 && code.inAll("s_setprio 0") >= 1; }},
      {{{"NonTemporalA", 4}, {"NonTemporalB", 3}, {"NonTemporalC", 1}, {"NonTemporalD", 6}},
       [](Code code) {
         return code.inLoop("offen nt$") == 2 && code.inLoop("offen sc0 sc1$") == 2 &&
                code.inAll("buffer_load.*offen sc0$") == 4 &&
                code.inAll("buffer_store.*offen nt sc1$") == 4;
       }},
      {{{"NonTemporal", 3}},
       [](Code code) { return code.inLoop("offen glc slc") == 10; },
       {{"DirectToLdsA", 1}},
       "gfx90a"},
      // A wave's two copies are then 8 rows of 144 bytes apart, and not 32.
      {{{"WaveSeparateGlobalReadA", 1}},
       [](Code code) { return code.inLoop("ds_write_b128.* offset:1152$") == 1; }},
      {{{"DirectToLds", 1}, {"PrefetchGlobalRead", 4}, {"DepthU", 128}},
       [](Code code) {
         return code.inLoop("^buffer_load_dwordx4 .* lds") == 8 && code.inLoop("vmcnt") == 1 &&
                code.inLoop("vmcnt\\(16\\)") == 1 && code.ldsBytes > 128 << 10;
       },
       {{"MatrixInstruction", deep}},
       "gfx950"},
      {{{"LDSTrInst", 1}},
       [](Code code) {
         return code.inLoop("ds_read_b64_tr_b16") == 16 && code.inLoop("v_perm") == 0;
       },
       {{"MatrixInstruction", deep}},
       "gfx950",
       kNT},
      {{{"PingPong", 1}},
       [](Code code) { return code.goes("([rwL]+\\|pM{4}p\\|){2}"); },
       {{"MatrixInstruction", eightWaves}},
       "gfx950"},
  };
}

TEST_CASE("each of Tensile's parameters has its effect on the machine code") {
  const Effect effect = GENERATE(from_range(everyNth(10, allEffects())));
  const Target target = Target::named(effect.architecture);
  Parameters all = effect.parameters;
  all.insert(effect.others.begin(), effect.others.end());
  const Sample sample = halvesWith(all, target, effect.layout);
  const auto with = machineCodeOf(sample, target);
  if (!with) SKIP_BECAUSE(kNoDisassembly);
  const auto without = machineCodeOf(halvesWith(effect.others, target, effect.layout), target);
  INFO(textOf(sample) << "\nwith: " << with->order() << "\nwithout: " << without->order());
  CHECK(mfmaFamily()
            .overridden(sample.solution.parameters, sample.recipe, sample.type, target)
            .empty());
  CHECK(effect.shows(*with));
  CHECK_FALSE(effect.shows(*without));
}

TEST_CASE("WorkGroupMappingXCC gives each chiplet adjacent tiles") {
  const Target target = Target::named("gfx942");
  const auto with = machineCodeOf(halvesWith({{"WorkGroupMappingXCC", 8}}, target, kTN), target, R"(
    constexpr auto place = gemmtune::byChiplet<8>;
    static_assert(place(8, 80, 0) == 1 && place(1, 80, 0) == 10 && place(79, 80, 0) == 79);
    static_assert(place(1, 999, 304) == 38 && place(305, 999, 304) == 342);
    static_assert(place(913, 999, 304) == 922 && place(997, 999, 304) == 997);
  )");
  if (!with) SKIP_BECAUSE(kNoDisassembly);
  const auto without = machineCodeOf(halvesWith({}, target, kTN), target);
  CHECK(with->instructions.size() > without->instructions.size());
  CHECK(with->order() == without->order());
}

TEST_CASE("tiled kernels reach LDS by its own instructions") {
  const Target target = Target::named("gfx1100");
  const auto code =
      machineCodeOf(sampleOf(tiledFamily(), {{"WorkGroup", IntList{8, 8, 2}}, {"DepthU", 4}},
                             typeOf(DataType::F32, DataType::F32, DataType::F32), target),
                    target);
  if (!code) SKIP_BECAUSE(kNoDisassembly);
  CHECK(code->inAll("^ds_store") > 0);
  CHECK(code->inAll("^flat_") == 0);
}

TEST_CASE("check and compile report overridden values, and compile describes the main loop") {
  const Target target = Target::named("gfx942");
  if (!machineCodeOf(halvesWith({}, target, kTN), target)) SKIP_BECAUSE(kNoDisassembly);
  const auto config = newFile("config.yaml", R"(BenchmarkProblems: [[
      {DataType: h, ComputeDataType: s, TransposeA: 1, TransposeB: 0, Batched: 1},
      {ForkParameters: [MatrixInstruction: [[16, 16, 16, 1, 1, 2, 2, 2, 2]], DepthU: [64],
                        TransposeLDS: [1], PrefetchLocalRead: [1, 3]]}]])");
  const std::string line = "PrefetchLocalRead 3 to 1, as LDS is read one step ahead";
  CHECK_THAT(runEngine({"check", config, "--arch", "gfx942"}).out,
             containing("1 overridden: " + line));
  const Outcome outcome =
      runEngine({"compile", config, "--arch", "gfx942", "-o", newFolder(), "--json"});
  CHECK_THAT(outcome.err, containing("overridden in 1 of the permutations: " + line));
  const auto kernel = nlohmann::json::parse(outcome.out).at("kernels").at(0);
  CHECK(kernel.at("loop_matrix_instructions") == 16);
  // It has at least its 4 loads, 4 writes, 8 reads, a barrier and a branch.
  CHECK(kernel.at("loop_other_instructions") >= 18);
  CHECK(kernel.at("waves_per_simd") == 1);
}

TEST_CASE("compile fails if a group has no candidate, and a mistyped AMD GPU is refused") {
  if (!machineCodeOf(halvesWith({}, Target::named("gfx942"), kTN), Target::named("gfx942")))
    SKIP_BECAUSE(kNoDisassembly);
  const auto config = newFile("config.yaml", R"(BenchmarkProblems: [[{DataType: s},
      {ForkParameters: [MatrixInstruction: [[16, 16, 4, 1, 1, 4, 4, 2, 2]], DepthU: [128]]}]])");
  const Outcome rejected = runEngine({"compile", config, "--arch", "gfx942", "-o", newFolder()});
  CHECK(rejected.status == 1);
  CHECK_THAT(rejected.err, containing("every permutation is rejected"));
  const Outcome mistyped = runEngine({"check", config, "--arch", "gfx924"});
  CHECK(mistyped.status == 2);
  CHECK_THAT(mistyped.err, containing("'gfx924' is no AMD GPU"));
}

}  // namespace
}  // namespace gemmtune::test
