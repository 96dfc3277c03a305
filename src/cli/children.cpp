// The processes that gemmtune starts of itself.
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "base/error.h"
#include "base/files.h"
#include "cli/commands.h"
#include "compile/cuda_sdk.h"
#include "measure/worker.h"

namespace gemmtune {

int workerCommand(const std::string& device) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "gemmtune-worker");
  // A crash is a result, and not worth gigabytes of core file.
  const rlimit noCore{0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  // The worker is not in the terminal's foreground group, but may write to it.
  std::signal(SIGTTOU, SIG_IGN);
  // What a vendor's library prints must not get among the replies.
  const int replies = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  serveDevice(DeviceId::parse(device), std::cin,
              [&](const std::string& line) { dprintf(replies, "%s\n", line.c_str()); });
  return 0;
}

// It behaves as a compiler does, so that the kernel cache can run it like one.
int nvrtcCommand(const NvrtcOptions& options) {
  try {
    if (options.version) {
      fmt::print("{}\n", nvrtcVersionText());
    } else {
      replaceFile(options.output, compileWithNvrtc(readFile(options.source), options.architecture));
    }
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return kFailed;
  }
  return 0;
}

}  // namespace gemmtune
