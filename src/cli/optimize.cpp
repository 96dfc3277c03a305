#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <exception>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/program_tables.h"
#include "optimize/library_update.h"
#include "optimize/optimizer.h"
#include "optimize/saved_calls.h"
#include "optimize/size_order.h"

namespace gemmtune {
namespace {

struct OptimizeOptions {
  std::vector<std::string> program;
  std::optional<std::filesystem::path> output;
  double budgetSeconds = 300;
  std::string allow;
  bool batchInvariant = false;
  bool resume = false;
  bool rerun = false;
  bool json = false;
};

constexpr const char* kHowToResume =
    "in this folder, `gemmtune optimize --resume` with the same options goes on without running "
    "the program";

// The program may run for hours, so whatever can be refused is refused before it starts.
void checkProgram(const OptimizeOptions& options) {
  if (options.resume && !options.program.empty()) {
    throw InputError("--resume goes on with recorded calls, and takes no program");
  }
  if (!options.resume && options.program.empty()) {
    throw InputError("a program is needed, as in: gemmtune optimize -- python model.py");
  }
  if (options.resume && !exists(lastRecordingFile())) {
    throw InputError(
        "no program's calls were recorded in this folder, so there is nothing to resume");
  }
}

void checkPlace(const LibraryPlace& library) {
  if (!library.isFolder) {
    checkOutput(library.path, {});
    libraryOrEmpty(library.path);
  }
  for (const auto& folder : {library.isFolder ? library.path : library.path.parent_path(),
                             lastRecordingFile().parent_path()}) {
    std::error_code error;
    create_directories(folder, error);
    if (error || access(folder.c_str(), W_OK) != 0) {
      throw InputError("cannot write in {}: {}", folder.string(),
                       error ? error.message() : std::strerror(errno));
    }
  }
}

ProgramRun runOptimized(const OptimizeOptions& options, const Variables& more) {
  Variables variables = preloading(findShims());
  variables.insert(more.begin(), more.end());
  return runRecorded(options.program, variables,
                     options.json ? ProgramOutput::ToStandardError : ProgramOutput::Usual);
}

// A program that serves until it is stopped is ended with Ctrl-C, so only a second one stops us.
ProgramRun recordProgram(const OptimizeOptions& options, const std::string& identity,
                         Console& console) {
  ProgramRun run = runOptimized(options, {{"GEMMTUNE_SERVE", "none"}});
  const bool hasCalls = !run.recorded.calls.empty();
  if (hasCalls) saveCalls(lastRecordingFile(), {identity, run.recorded});
  if (run.stopSignal != 0 && (run.stopSignal != SIGINT || !hasCalls)) {
    if (hasCalls) console.notice(fmt::format("stopped. The calls are kept; {}", kHowToResume));
    throw Interrupted(run.stopSignal);
  }
  if (run.stopSignal != 0) {
    console.notice("the program was interrupted; its calls so far are tuned, until another Ctrl-C");
  } else if (run.failed() && hasCalls) {
    console.notice(
        fmt::format("the program failed ({}); its calls so far are tuned", run.ending()));
  }
  return run;
}

void requireInvariance(const std::vector<CallOutcome>& outcomes) {
  uint64_t missed = 0;
  for (const CallOutcome& outcome : outcomes) {
    if (multipliesAWeight(*outcome.call) && flopsOf(outcome.call->subject.shape) > 0 &&
        outcome.remark != kKeptInvariant) {
      missed += outcome.call->recorded.count;
    }
  }
  if (missed > 0) throw Error("{} call(s) are not batch-invariant", missed);
}

int optimizeCommand(const OptimizeOptions& options) {
  checkProgram(options);
  const SavedCalls saved =
      options.resume ? loadCalls(lastRecordingFile()) : SavedCalls{identityOf(options.program)};
  const LibraryPlace usual = libraryPlaceOf(options.output);
  const LibraryPlace own = tf32x3PlaceOf(usual, saved.program);
  const bool allowsTf32x3 = !options.allow.empty();
  const LibraryPlace& library = usual.isDefault && allowsTf32x3 ? own : usual;
  checkPlace(library);
  forgetPreloadedShims();
  catchInterrupts();
  Console console;
  const ProgramRun run = options.resume ? ProgramRun{.recorded = saved.recorded}
                                        : recordProgram(options, saved.program, console);
  if (usual.isDefault && !allowsTf32x3 && !run.recorded.calls.empty() && remove_all(own.path) > 1) {
    console.notice("the program gives up tf32x3, since --allow tf32x3 is not given");
  }

  std::vector<ProgramCall> calls;
  for (const RecordedCall& recorded : run.recorded.calls) {
    if (auto call = programCallOf(recorded)) calls.push_back(std::move(*call));
  }
  Optimizer optimizer(
      {library, options.budgetSeconds, {allowsTf32x3, options.batchInvariant}, workerOptions()},
      std::move(calls), console);
  std::exception_ptr stop;
  try {
    optimizer.run();
  } catch (const Interrupted&) {
    stop = std::current_exception();
  } catch (const std::exception&) {
    console.notice(fmt::format("the calls are kept; {}", kHowToResume));
    throw;
  }
  console.clear();

  OptimizeReport report{optimizer.outcomes(), run.recorded, optimizer.libraries(),
                        optimizer.sizesLeft()};
  if (!options.resume) report.seconds = run.seconds;
  report.programFailed = run.failed() && run.stopSignal == 0;
  std::optional<ProgramRun> second;
  if (options.rerun && !stop && !report.libraries.empty()) {
    second =
        runOptimized(options, {{"GEMMTUNE_LIBRARY", library.path}, {"GEMMTUNE_SERVE", "wins"}});
    fmt::print(stderr, "{}", statsText(second->recorded));
    report.secondsOfRerun = second->seconds;
  }
  if (options.json) {
    printJson(optimizeJson(report));
  } else {
    fmt::print("{}", optimizeText(report));
  }
  std::fflush(stdout);
  if (optimizer.sizesCrowded() > 0) {
    console.notice(fmt::format(
        "the CPU was busy with other work while {} size(s) were timed, so their verdicts may not "
        "hold on an idle one. `gemmtune optimize --resume` with the same options times them again",
        optimizer.sizesCrowded()));
  }
  if (stop || report.sizesLeft > 0) {
    console.notice(fmt::format("{} with {} size(s) left. What was measured is kept; {}",
                               stop ? "stopped" : "the budget ended", report.sizesLeft,
                               kHowToResume));
  }
  if (stop) std::rethrow_exception(stop);
  if (report.programFailed) throw Error("the program failed ({})", run.ending());
  if (second && second->failed() && second->stopSignal == 0) {
    throw Error("the program's second run failed ({})", second->ending());
  }
  if (options.batchInvariant) requireInvariance(report.outcomes);
  return 0;
}

}  // namespace

void addOptimizeCommand(CLI::App& app, Action& action, const std::vector<std::string>& program) {
  const auto [optimize, optimizing] = addCommand(
      app, action, "optimize", "Tune a program's GEMMs, and keep those that win", optimizeCommand);
  optimizing->program = program;
  addProgram(*optimize);
  optimize->add_option("-o,--output", optimizing->output,
                       "The library to add to, or a folder of them; by default your own");
  optimize->add_option_function<std::string>(
      "--budget",
      [options = optimizing](const std::string& text) {
        options->budgetSeconds = parseDuration(text);
      },
      "The longest that tuning may take, such as 30s or 1h; by default 5m");
  optimize
      ->add_option("--allow", optimizing->allow, "Let fp32 be multiplied as three TF32 products")
      ->check(CLI::IsMember({"tf32x3"}));
  optimize
      ->add_flag("--batch-invariant", optimizing->batchInvariant,
                 "Serve every size of each weight, with bits that do not depend on the batch")
      ->excludes("--allow");
  optimize->add_flag("--resume", optimizing->resume,
                     "Run no program, and go on with the calls last recorded in this folder");
  optimize
      ->add_flag("--rerun", optimizing->rerun, "Run the program again at the end, with the wins")
      ->excludes("--resume");
  optimize->add_flag("--json", optimizing->json, "Report in JSON");
}

}  // namespace gemmtune
