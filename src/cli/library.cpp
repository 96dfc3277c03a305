#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/interrupt.h"
#include "cli/commands.h"
#include "cli/named_output.h"
#include "report/table.h"
#include "tune/pack/pack.h"
#include "tune/pack/verify.h"
#include "tune/plan/built_logic.h"
#include "tune/plan/incumbents.h"

namespace gemmtune {
namespace {

namespace fs = std::filesystem;

struct LibraryOptions {
  std::vector<std::filesystem::path> inputs;  // logic, or one library file
  std::filesystem::path output;
  DeviceChoice device;
  std::optional<std::string> architecture;
  bool verify = false;
  bool json = false;
};

struct LibraryOutcome {
  fs::path file;
  PackedLibrary library;
  std::vector<std::string> failures;
};

Target commonTargetOf(const std::vector<LogicFile>& sources) {
  const LogicFile& first = sources.front();
  for (const LogicFile& source : sources) {
    if (source.logic.architecture == first.logic.architecture) continue;
    throw InputError("a library is for one device, but {} is for {} and {} for {}",
                     first.file.string(), first.logic.architecture, source.file.string(),
                     source.logic.architecture);
  }
  return targetOf(first.logic);
}

// Opens the named device, or else the one of this kind, if the system shows one.
void openWorkerFor(std::optional<WorkerClient>& worker, const DeviceChoice& choice,
                   Backend backend) {
  if (choice.name) {
    worker.emplace(DeviceId::parse(*choice.name), workerOptions());
  } else if (hardwareIsPresent(backend)) {
    worker.emplace(DeviceId{backend, backend == Backend::Cpu ? 0 : choice.gpuIndex.value_or(0)},
                   workerOptions());
  }
}

Error noDeviceToVerifyOn(const std::optional<WorkerClient>& worker,
                         const std::string& architecture) {
  return Error("kernels for {} cannot be verified here: {}", architecture,
               worker ? "the device is " + describe(worker->device(), worker->info())
                      : "there is no such GPU");
}

// Returns the logic's own target, unless --arch names another or --device cannot run that one's
// kernels.
Target chooseTarget(const LibraryOptions& options, const std::vector<LogicFile>& sources,
                    std::optional<WorkerClient>& worker) {
  if (options.architecture || !options.device.name) {
    Target target =
        options.architecture ? targetOfFlag(*options.architecture) : commonTargetOf(sources);
    openWorkerFor(worker, options.device, target.backend);
    return worker && worker->info().target.architecture == target.architecture
               ? worker->info().target
               : target;
  }
  openWorkerFor(worker, options.device, {});
  const Target& here = worker->info().target;
  const std::string& first = sources.front().logic.architecture;
  const bool keepsOwn = first != here.architecture && runsKernelsOf(here, first);
  return keepsOwn ? commonTargetOf(sources) : here;
}

LibraryOutcome packFromLogic(const LibraryOptions& options, Console& console) {
  if (options.output.empty()) throw InputError("-o FILE is needed, to say where the library goes");
  const auto sources = readLogicFiles(options.inputs);
  for (const LogicFile& source : sources) checkOutput(options.output, {&source.file, 1});
  checkNamedOutput(options.output, FileKind::Library, {});
  std::optional<WorkerClient> worker;
  const Target target = chooseTarget(options, sources, worker);
  const bool runsHere = worker && runsKernelsOf(worker->info().target, target.architecture);
  if (options.verify && !runsHere) throw noDeviceToVerifyOn(worker, target.architecture);

  std::optional<KernelCache> cache;
  const auto openCache = [&]() -> const KernelCache& {
    return cache.emplace(findToolchain(target, workerOptions().engine), defaultCacheFolder());
  };
  const Evidence evidence = runsHere ? Evidence::StoredVerdict : Evidence::Logic;
  LibraryOutcome outcome{options.output, pack(sources, target, openCache, console, evidence)};
  if (runsHere) {
    const Descriptor lock = waitForDevice(*worker, console);
    outcome.failures = verifyLibrary(
        outcome.library, options.verify ? VerifyScope::Everything : VerifyScope::Unverified,
        *worker, console);
  }
  writeNamedOutput(outcome.file, libraryBytes(outcome.library));
  return outcome;
}

LibraryOutcome revisitLibrary(const LibraryOptions& options, Console& console) {
  const fs::path& input = options.inputs.front();
  if (options.inputs.size() > 1 || options.architecture) {
    throw InputError("a library file can only be shown or verified, on its own; pack from logic");
  }
  LibraryOutcome outcome{options.output.empty() ? input : options.output,
                         LibraryFile(input).whole()};
  if (!options.output.empty()) checkNamedOutput(options.output, FileKind::Library, {});
  const std::string before = libraryBytes(outcome.library);
  if (options.verify) {
    const std::string& architecture = outcome.library.architecture;
    std::optional<WorkerClient> worker;
    openWorkerFor(worker, options.device, Target::named(architecture).backend);
    if (!worker || !runsKernelsOf(worker->info().target, architecture)) {
      throw noDeviceToVerifyOn(worker, architecture);
    }
    const Descriptor lock = waitForDevice(*worker, console);
    outcome.failures = verifyLibrary(outcome.library, VerifyScope::Everything, *worker, console);
  }
  if (const std::string after = libraryBytes(outcome.library);
      after != before || outcome.file != input) {
    writeNamedOutput(outcome.file, after);
  }
  return outcome;
}

size_t unverifiedIn(const PackedProblem& problem) {
  return std::ranges::count(problem.solutions, false, &PackedSolution::verified);
}

void printLibrary(const LibraryOutcome& outcome, bool json) {
  const PackedLibrary& library = outcome.library;
  Table table({"<operation", "entries", "solutions", "unverified"});
  Json problems = Json::array();
  for (const PackedProblem& problem : library.problems) {
    table.add({problem.operation, std::to_string(problem.entries.size()),
               std::to_string(problem.solutions.size()), std::to_string(unverifiedIn(problem))});
    Json solutions = Json::array();
    for (const PackedSolution& solution : problem.solutions) {
      solutions.push_back({{"name", solution.name}, {"verified", solution.verified}});
    }
    problems.push_back({{"operation", problem.operation},
                        {"entries", problem.entries.size()},
                        {"solutions", solutions}});
  }
  if (json) {
    const Json report{{"file", outcome.file.string()},
                      {"architecture", library.architecture},
                      {"device", library.deviceName},
                      {"problems", problems},
                      {"failures", outcome.failures}};
    printJson(report);
    return;
  }
  fmt::print("{}: for {}{}\n{}", outcome.file.string(), library.architecture,
             library.deviceName.empty() ? "" : ", tuned on " + library.deviceName, table.text());
  size_t verdicts = 0;
  size_t wins = 0;
  for (const auto& [key, ofKind] : library.verdicts) {
    verdicts += ofKind.size();
    wins += std::ranges::count(ofKind, 1, &Verdict::wins);
  }
  if (verdicts > 0) fmt::print("{} verdict(s), of which {} are wins\n", verdicts, wins);
}

// Throws Error if a solution failed its checks.
void concludeLibrary(const LibraryOutcome& outcome, Console& console) {
  console.notices(outcome.failures);
  if (!outcome.failures.empty()) {
    throw Error("{} solution(s) failed, and stay unverified; programs will not run them",
                outcome.failures.size());
  }
  size_t unverified = 0;
  for (const PackedProblem& problem : outcome.library.problems) unverified += unverifiedIn(problem);
  if (unverified == 0) return;
  console.notice(
      fmt::format("{} solution(s) are unverified, and programs will not run them until `gemmtune "
                  "library --verify {}` passes on a device with {}",
                  unverified, outcome.file.string(), outcome.library.architecture));
}

int libraryCommand(const LibraryOptions& options) {
  catchInterrupts();
  Console console;
  const bool packed = std::ranges::any_of(options.inputs, [](const fs::path& input) {
    return input.extension() == ".gtlib" || isLibraryFile(input);
  });
  const LibraryOutcome outcome = (packed ? revisitLibrary : packFromLogic)(options, console);
  console.clear();
  printLibrary(outcome, options.json);
  concludeLibrary(outcome, console);
  return 0;
}

}  // namespace

void addLibraryCommand(CLI::App& app, Action& action) {
  const auto [library, options] =
      addCommand(app, action, "library", "Pack logic and its kernels into a file that programs run",
                 libraryCommand);
  library
      ->add_option("files", options->inputs,
                   "Logic files or folders, or one library file to show or verify")
      ->required();
  library->add_option("-o,--output", options->output, "The library file to write");
  library->add_option("--device", options->device.name,
                      "cpu, cuda:N or hip:N; by default the first of the logic's kind");
  library->add_option("-d", options->device.gpuIndex, "The GPU's number")
      ->check(CLI::Range(0, 1023))
      ->excludes("--device");
  library->add_option("--arch", options->architecture,
                      "Compile for this target instead of the logic's, such as sm_80 or gfx942");
  library->add_flag("--verify", options->verify, "Check every kernel on the device");
  library->add_flag("--json", options->json, "Report in JSON");
}

}  // namespace gemmtune
