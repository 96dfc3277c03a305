#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/program_tables.h"
#include "device/device.h"
#include "device/host.h"
#include "runtime/shim/library_folder.h"

namespace gemmtune {
namespace {

struct RunOptions {
  std::vector<std::string> program;
  std::optional<std::filesystem::path> library;
  bool stats = false;
};

// Returns the back ends that there is a library for. Throws InputError if there is none.
std::set<Backend> backendsServedBy(const LibraryPlace& library) {
  if (!library.isFolder) {
    const LibraryFile file(library.path);
    const Backend backend = Target::named(file.architecture()).backend;
    const DeviceInfo host = describeHost();
    if (backend == Backend::Cpu && !runsKernelsOf(host.target, file.architecture())) {
      throw InputError("{} is for {}, but this CPU is {}", library.path.string(),
                       file.architecture(), host.target.architecture);
    }
    // Where there is no such GPU, the program's first call on the CPU says so.
    return {backend, hardwareIsPresent(backend) ? backend : Backend::Cpu};
  }
  std::set<Backend> backends;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(library.path, absent)) {
    if (const auto backend = backendOfLibraryIn(entry)) backends.insert(*backend);
  }
  if (backends.empty()) {
    throw InputError("{} has no library; `gemmtune optimize` makes one", library.path.string());
  }
  return backends;
}

LibraryPlace libraryOfProgram(const RunOptions& options) {
  LibraryPlace usual = libraryPlaceOf(options.library);
  if (!usual.isDefault) return usual;
  LibraryPlace own = tf32x3PlaceOf(usual, identityOf(options.program));
  std::error_code absent;
  return is_empty(own.path, absent) || absent ? usual : own;
}

Variables variablesFor(const RunOptions& options) {
  Shims shims = findShims();
  Variables variables;
  std::set<Backend> backends;
  try {
    const LibraryPlace library = libraryOfProgram(options);
    backends = backendsServedBy(library);
    variables["GEMMTUNE_LIBRARY"] = library.path;
    // A shim that the folder has no library for is silent, and only counts.
    if (library.isFolder && options.stats) backends = {Backend::Cpu, Backend::Cuda, Backend::Hip};
  } catch (const InputError& error) {
    fmt::print(stderr, "gemmtune: {}; the program runs as stock\n", escapeControls(error.what()));
    if (!options.stats) return {};
    backends = {Backend::Cpu, Backend::Cuda, Backend::Hip};
    variables["GEMMTUNE_SERVE"] = "none";
  }
  std::erase_if(shims, [&](const auto& shim) { return !backends.contains(shim.first); });
  variables.merge(preloading(shims));
  return variables;
}

int endAs(const ProgramRun& run) {
  if (run.signal == 0) return run.exitStatus;
  // The program's core file is the one that matters.
  const rlimit noCore{0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  std::signal(run.signal, SIG_DFL);
  std::raise(run.signal);
  return 128 + run.signal;
}

int runProgramCommand(const RunOptions& options) {
  if (options.program.empty()) {
    throw InputError("a program is needed, as in: gemmtune run -- python model.py");
  }
  const Variables variables = variablesFor(options);
  try {
    if (!options.stats) becomeProgram(options.program, variables);
    const ProgramRun run = runRecorded(options.program, variables, ProgramOutput::Usual);
    // Whoever read standard error may have gone, which must not change the status.
    std::signal(SIGPIPE, SIG_IGN);
    std::fputs(statsText(run.recorded, !variables.contains("GEMMTUNE_LIBRARY")).c_str(), stderr);
    return endAs(run);
  } catch (const NotStarted& error) {
    fmt::print(stderr, "gemmtune: {}\n", escapeControls(error.what()));
    return error.status;
  }
}

}  // namespace

void addRunCommand(CLI::App& app, Action& action, const std::vector<std::string>& program) {
  const auto [run, running] =
      addCommand(app, action, "run", "Run a program with the wins of optimize", runProgramCommand);
  running->program = program;
  addProgram(*run);
  run->add_option("--library", running->library,
                  "A library, or a folder of them; by default your own");
  run->add_flag("--stats", running->stats, "Say at the end what was served, and why not the rest");
}

}  // namespace gemmtune
