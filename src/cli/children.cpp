// The processes that gemmtune starts of itself.
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "cli/commands.h"
#include "compile/cuda_sdk.h"
#include "compile/rtc.h"
#include "measure/worker.h"
#include "optimize/replay.h"
#include "tune/tuner_process.h"

namespace gemmtune {
namespace {

struct NvrtcOptions {
  bool version = false;
  std::string library, architecture;
  std::filesystem::path source, output;
};

struct HiprtcOptions {
  bool version = false;
  std::vector<std::string> flags;
  std::filesystem::path source, output;
};

struct ReplayOptions {
  std::string device;
  std::filesystem::path folder;
};

// A crash is a result, and not worth gigabytes of core file.
void forgoCoreFiles() {
  const rlimit noCore{0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
}

// This lets the kernel cache run NVRTC and hiprtc as it runs any other compiler.
int actAsCompiler(const auto& options, const auto& version, const auto& compile) {
  forgoCoreFiles();
  try {
    if (options.version) {
      fmt::print("{}\n", version());
    } else {
      replaceFile(options.output, compile(readFile(options.source)));
    }
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return kFailed;
  }
  return 0;
}

// Returns the function that sends replies to the parent.
auto becomeWorker() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "gemmtune-worker");
  forgoCoreFiles();
  // The worker is not in the terminal's foreground group, but may write to it.
  std::signal(SIGTTOU, SIG_IGN);
  // What a vendor's library prints must not get among the replies.
  const int replies = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return [replies](const std::string& line) { dprintf(replies, "%s\n", line.c_str()); };
}

int workerCommand(const std::string& device) {
  serveDevice(DeviceId::parse(device), std::cin, becomeWorker());
  return 0;
}

int replayCommand(const ReplayOptions& options) {
  serveReplays(DeviceId::parse(options.device), options.folder, becomeWorker());
  return 0;
}

int nvrtcCommand(const NvrtcOptions& options) {
  const auto version = [&] { return describeNvrtc(options.library).text(); };
  return actAsCompiler(options, version, [&](const std::string& source) {
    return compileWithNvrtc(options.library, source, options.architecture);
  });
}

int hiprtcCommand(const HiprtcOptions& options) {
  return actAsCompiler(options, hiprtcVersionText, [&](const std::string& source) {
    return compileWithHiprtc(source, options.flags);
  });
}

int tunerCommand(const std::filesystem::path& folder) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  catchInterrupts();
  Console console;
  serveTuning(folder, console);
  return 0;
}

}  // namespace

void addChildren(CLI::App& app, Action& action) {
  const auto [worker, device] = addCommand(app, action, "worker", "", workerCommand);
  worker->group("")->add_option("device", *device)->required();
  const auto [nvrtc, compiling] = addCommand(app, action, "nvrtc", "", nvrtcCommand);
  nvrtc->group("")->add_flag("--version", compiling->version);
  nvrtc->add_option("--library", compiling->library);
  nvrtc->add_option("--arch", compiling->architecture);
  nvrtc->add_option("source", compiling->source);
  nvrtc->add_option("-o", compiling->output);
  const auto [hiprtc, compilingHip] = addCommand(app, action, "hiprtc", "", hiprtcCommand);
  hiprtc->group("")->add_flag("--version", compilingHip->version);
  hiprtc->add_option("--flag", compilingHip->flags)->allow_extra_args(false);
  hiprtc->add_option("source", compilingHip->source);
  hiprtc->add_option("-o", compilingHip->output);
  const auto [replay, replaying] = addCommand(app, action, "replay", "", replayCommand);
  replay->group("")->add_option("device", replaying->device)->required();
  replay->add_option("folder", replaying->folder)->required();
  const auto [tuner, folder] = addCommand(app, action, "tuner", "", tunerCommand);
  tuner->group("")->add_option("folder", *folder)->required();
}

}  // namespace gemmtune
