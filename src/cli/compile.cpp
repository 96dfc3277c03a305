#include <fmt/format.h>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "cli/commands.h"
#include "cli/named_output.h"
#include "compile/headers.h"
#include "compile/main_loop.h"
#include "compile/resources.h"
#include "gemm/architecture.h"
#include "kernels/family.h"
#include "report/table.h"
#include "tune/output/output_folder.h"
#include "tune/plan/plan.h"
#include "tune/plan/proposals.h"
#include "tune/plan/spaces.h"

namespace gemmtune {
namespace {

struct CompileOptions {
  std::filesystem::path config;
  std::filesystem::path output;
  ReadOptions reading;
  std::string architecture;
  std::optional<std::string> builtinLevel;
  std::optional<size_t> sample;
  uint64_t seed = 0;
  bool json = false;
};

constexpr std::array kPassNames{"zero", "repack", "multiply", "reduce", "round", "bias"};

struct Kernel {
  const ProblemPlan* problem;
  const Solution* candidate;  // the first that uses it
  const Pass* pass;
};

// Returns the multiplying kernels that the seed ranks first. A hash ranks them alike on every
// system. The general kernel comes last, since it says nothing of the config's candidates.
std::set<std::string_view> sampleOf(const Plan& plan, size_t count, uint64_t seed) {
  std::map<std::pair<bool, std::string>, std::string_view> ranked;
  for (const ProblemPlan& problem : plan.problems) {
    for (const Solution& candidate : problem.candidates) {
      const std::string& source = candidate.recipe.multiply().kernel;
      ranked.emplace(std::pair{candidate.family == generalFamily().name,
                               hashOf(fmt::format("{} {}", seed, source))},
                     source);
      if (ranked.size() > count) ranked.erase(std::prev(ranked.end()));
    }
  }
  std::set<std::string_view> sample;
  for (const auto& [rank, source] : ranked) sample.insert(source);
  return sample;
}

std::vector<Kernel> kernelsOf(const Plan& plan, const CompileOptions& options) {
  const auto sample = sampleOf(plan, options.sample.value_or(SIZE_MAX), options.seed);
  std::vector<Kernel> kernels;
  std::set<std::string_view> seen;
  for (const ProblemPlan& problem : plan.problems) {
    for (const Solution& candidate : problem.candidates) {
      if (!sample.contains(candidate.recipe.multiply().kernel)) continue;
      for (const Pass& pass : candidate.recipe.passes) {
        if (seen.insert(pass.kernel).second) kernels.push_back({&problem, &candidate, &pass});
      }
    }
  }
  return kernels;
}

// Writes the kernel's files. A solution's own name can be too long for one.
Json write(const Kernel& kernel, const CompiledKernel& compiled, const Toolchain& toolchain,
           const Target& target, const std::filesystem::path& folder) {
  const Pass& pass = *kernel.pass;
  const bool amd = target.backend == Backend::Hip;
  const char* kind = kPassNames.at(static_cast<size_t>(pass.kind));
  const std::string name = fmt::format(
      "{}_{}_{}", kernel.problem->label,
      pass.kind == PassKind::Multiply ? fmt::format("MT{}", fmt::join(pass.tile, "x")) : kind,
      hashOf(pass.kernel).substr(0, 12));
  const std::string source = folder / (name + (amd ? ".hip" : ".cu"));
  writeNamedOutput(source, withHeaders(toolchain.prelude + pass.kernel));
  Json row{{"name", name},
           {"pass", kind},
           {"family", kernel.candidate->family},
           {"solution", kernel.candidate->name},
           {"tile", pass.tile},
           {"lanes", pass.threads},
           {"source", source}};
  if (compiled.failure) {
    row["failure"] = *compiled.failure;
    return row;
  }
  const std::string binary = readFile(compiled.binary);
  const std::string path = folder / (name + (amd ? ".hsaco" : ".cubin"));
  replaceFile(path, binary);
  const Resources used = resourcesOf(binary, kKernelEntry);
  row["binary"] = path;
  row["registers"] = used.registers;
  if (amd) row["scalar_registers"] = used.scalarRegisters;
  row["lds_bytes"] = used.sharedBytes + pass.sharedBytes;
  if (amd) row["spilled_registers"] = used.spilledRegisters;
  row["scratch_bytes"] = used.scratchBytes;
  row["groups_per_unit"] = residentBlocks(used, pass.threads, pass.sharedBytes, target);
  // A compute unit has four SIMDs, as has the pair that is counted on RDNA.
  const int waves = row["groups_per_unit"].get<int>() * pass.threads / used.waveSize;
  if (amd) row["waves_per_simd"] = waves / 4.0;
  return row;
}

// Counts the instructions in the main loops of the mfma family's kernels.
void addMainLoops(Json& rows, Console& console) {
  const auto hasLoop = [](const Json& row) {
    return row["family"] == "mfma" && row["pass"] == "multiply" && row.contains("binary");
  };
  if (std::none_of(rows.begin(), rows.end(), hasLoop)) return;
  const auto disassembler = findDisassembler();
  if (!disassembler) return console.notice("main loops are not counted: there is no llvm-objdump");
  for (Json& row : rows) {
    if (!hasLoop(row)) continue;
    try {
      const auto loop = disassemble(*disassembler, row["binary"].get<std::string>()).mainLoop;
      const int64_t matrix = std::ranges::count_if(loop, isMatrixInstruction);
      if (matrix == 0) continue;
      row["loop_matrix_instructions"] = matrix;
      row["loop_other_instructions"] = std::ssize(loop) - matrix;
    } catch (const Error& error) {
      return console.notice(fmt::format("main loops are not counted: {}", error.what()));
    }
  }
}

std::string othersPerMfmaOf(const Json& row) {
  if (!row.contains("loop_matrix_instructions")) return "-";
  return fmt::format("{:.2f}", row["loop_other_instructions"].get<double>() /
                                   row["loop_matrix_instructions"].get<double>());
}

std::string tableOf(const Json& rows, bool amd) {
  std::vector<std::string> titles{"<kernel",   "<family", "threads",       "registers",
                                  "LDS bytes", "spills",  "scratch bytes", "blocks/CU"};
  if (amd) titles.insert(titles.end(), {"waves/SIMD", "others/MFMA"});
  Table table(titles);
  for (const Json& row : rows) {
    std::vector<std::string> cells{row["name"].get<std::string>(),
                                   row["family"].get<std::string>()};
    for (const char* key : {"lanes", "registers", "lds_bytes", "spilled_registers", "scratch_bytes",
                            "groups_per_unit"}) {
      cells.push_back(row.contains(key) ? row[key].dump() : "-");
    }
    if (amd) {
      cells.push_back(
          row.contains("binary") ? fmt::format("{:g}", row["waves_per_simd"].get<double>()) : "-");
      cells.push_back(othersPerMfmaOf(row));
    }
    table.add(std::move(cells));
  }
  return table.text();
}

// The plan's notices give the reasons.
bool hasRejectedGroup(const Plan& plan) {
  return std::ranges::any_of(plan.problems, [](const ProblemPlan& problem) {
    return std::ranges::any_of(problem.groups, [](const GroupPlan& group) {
      return group.candidates.empty() && !group.leftToGeneral;
    });
  });
}

int compileCommand(const CompileOptions& options) {
  catchInterrupts();
  const Target target = targetOfFlag(options.architecture);
  if (target.backend == Backend::Cpu) {
    throw InputError("compile is for GPUs, named like sm_90 or gfx942, and {} is a CPU's",
                     target.architecture);
  }
  Config config = readConfig(options.config, options.reading);
  Console console;
  console.notices(config.notices);
  resolveSpaces(config, absentDevice(target), options.builtinLevel);
  const Toolchain toolchain = findToolchain(target, workerOptions().engine);
  config.settings.printRejections = true;
  const Plan plan = makePlan(config, target);
  noteWhatIsIgnored(config, target, console);
  console.notices(plan.refusals);
  console.notices(plan.notices);

  const std::vector<Kernel> kernels = kernelsOf(plan, options);
  std::set<std::string> sources;
  for (const Kernel& kernel : kernels) sources.insert(kernel.pass->kernel);
  makeOutputFolder(options.output);
  const CompiledKernels compiled =
      KernelCache(toolchain, defaultCacheFolder()).compile(sources, [&](size_t done, size_t all) {
        console.compiling(done, all);
      });

  Json rows = Json::array();
  size_t failures = 0;
  for (const Kernel& kernel : kernels) {
    const CompiledKernel& result = compiled.at(kernel.pass->kernel);
    rows.push_back(write(kernel, result, toolchain, target, options.output));
    if (!result.failure) continue;
    ++failures;
    console.notice(
        fmt::format("{}: {}", rows.back()["source"].get<std::string>(), *result.failure));
  }
  addMainLoops(rows, console);
  console.clear();
  if (options.json) {
    const Json report{
        {"architecture", target.architecture}, {"compiler", toolchain.version}, {"kernels", rows}};
    printJson(report);
  } else {
    fmt::print("{}, {}\n\n{}", target.architecture, toolchain.version,
               tableOf(rows, target.backend == Backend::Hip));
  }
  if (failures > 0) throw Error("{} of {} kernels did not compile", failures, kernels.size());
  return plan.refusals.empty() && !hasRejectedGroup(plan) ? 0 : kFailed;
}

}  // namespace

Target targetOfFlag(const std::string& architecture) {
  Target target = Target::named(architecture);
  if (target.backend != Backend::Hip || isKnownAmdArchitecture(target.architecture)) return target;
  try {
    findToolchain(target, workerOptions().engine);
  } catch (const Error&) {
    throw InputError(
        "'{}' is no AMD GPU that gemmtune or any compiler here knows; usual ones are gfx90a, "
        "gfx942, gfx950, gfx1100 and gfx1201",
        target.architecture);
  }
  return target;
}

void addCompileCommand(CLI::App& app, Action& action) {
  const auto [compile, building] =
      addCommand(app, action, "compile", "Compile a config's kernels for a GPU that is absent",
                 compileCommand);
  addFiles(*compile, building->config, building->reading, nullptr);
  compile->add_option("--arch", building->architecture, "Such as sm_90 or gfx942")->required();
  compile->add_option("-o,--output", building->output, "The folder for sources and binaries")
      ->required();
  addReading(*compile, building->reading);
  addBuiltin(*compile, building->builtinLevel);
  CLI::Option* sample =
      compile->add_option("--sample", building->sample, "Only this many multiplying kernels")
          ->check(CLI::Range(1, 1 << 30));
  compile->add_option("--seed", building->seed, "For another sample")->needs(sample);
  compile->add_flag("--json", building->json, "Report in JSON");
}

}  // namespace gemmtune
