#include "optimize/program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "base/files.h"
#include "base/interrupt.h"
#include "optimize/signal_witness.h"
#include "runtime/api/options.h"

namespace gemmtune {
namespace {

std::string joinedByColon(std::string_view first, std::string_view second) {
  return fmt::format("{}{}{}", first, first.empty() || second.empty() ? "" : ":", second);
}

// Returns only if exec fails, and then with errno.
int execute(const Command& program, const Variables& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  for (const std::string& word : program) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  return errno;
}

// Blocks the signals that are meant for the program, so that take() can receive them and the caller
// forward them.
class HeldSignals {
 public:
  HeldSignals() : childAction_(std::signal(SIGCHLD, SIG_DFL)) {
    sigemptyset(&held_);
    for (const int number :
         {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH}) {
      sigaddset(&held_, number);
    }
    sigprocmask(SIG_BLOCK, &held_, &before_);
  }
  ~HeldSignals() { release(); }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  void release() const {
    std::signal(SIGCHLD, childAction_);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

  // Returns 0 if no signal comes within the time.
  int take(const timespec* time = nullptr) const {
    return std::max(sigtimedwait(&held_, nullptr, time), 0);
  }

 private:
  sighandler_t childAction_;
  sigset_t held_{}, before_{};
};

pid_t startProgram(const Command& program, const Variables& variables, ProgramOutput output,
                   const HeldSignals& signals) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw NotStarted(program.front(), errno);
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  const pid_t child = fork();
  if (child < 0) throw NotStarted(program.front(), errno);
  int error = 0;
  if (child == 0) {
    // SIGKILL cannot be caught and forwarded, so the kernel is asked to kill the program with us.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals.release();
    if (output == ProgramOutput::ToStandardError) dup2(STDERR_FILENO, STDOUT_FILENO);
    error = execute(program, variables);
    _exit(write(writing.get(), &error, sizeof error) > 0 ? 1 : 2);
  }
  writing = Descriptor();
  if (read(reading.get(), &error, sizeof error) <= 0) return child;
  waitpid(child, nullptr, 0);
  throw NotStarted(program.front(), error);
}

bool asksToStop(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return (signal == SIGINT || signal == SIGTERM || signal == SIGHUP) &&
         action.sa_handler != SIG_IGN;
}

}  // namespace

Variables preloading(const Shims& shims) {
  Variables variables;
  std::string files;
  for (const auto& [backend, file] : shims) {
    const std::string folder = file.parent_path();
    if (folder.find(':') != folder.npos) {
      throw Error("the loader cannot preload from {}, which has a colon in its name", folder);
    }
    // LD_PRELOAD splits at spaces and LD_LIBRARY_PATH does not, so a folder with a space goes in
    // the latter.
    const bool hasSpace = folder.find(' ') != folder.npos;
    if (hasSpace)
      variables["LD_LIBRARY_PATH"] = joinedByColon(environment("LD_LIBRARY_PATH"), folder);
    files = joinedByColon(files, (hasSpace ? file.filename() : file).string());
  }
  if (files.empty()) return variables;
  variables["LD_PRELOAD"] = joinedByColon(files, environment("LD_PRELOAD"));
  // AddressSanitizer would otherwise abort a program in which another library is loaded before it.
  variables["ASAN_OPTIONS"] =
      joinedByColon("verify_asan_link_order=0", environment("ASAN_OPTIONS"));
  return variables;
}

void forgetPreloadedShims() {
  std::string list(environment("LD_PRELOAD"));
  if (list.find("libgemmtune_") == list.npos) return;
  std::ranges::replace(list, ':', ' ');
  std::istringstream files(list);
  std::string kept;
  for (std::string file; files >> file;) {
    const std::string name = std::filesystem::path(file).filename();
    if (!name.starts_with("libgemmtune_")) kept = joinedByColon(kept, file);
  }
  setenv("LD_PRELOAD", kept.c_str(), 1);
}

NotStarted::NotStarted(const std::string& program, int error)
    : InputError("cannot start {}: {}", program, std::strerror(error)),
      status(error == ENOENT ? 127 : 126) {}

void becomeProgram(const Command& program, const Variables& variables) {
  throw NotStarted(program.front(), execute(program, variables));
}

std::string ProgramRun::ending() const {
  return signal != 0 ? strsignal(signal) : fmt::format("exit status {}", exitStatus);
}

ProgramRun runRecorded(const Command& program, Variables variables, ProgramOutput output) {
  const HeldSignals signals;
  const TemporaryFolder folder;
  const std::filesystem::path table = absolute(folder.path()) / "calls";
  Recording::create(table);
  const Recording recording(table);
  variables[Recording::kVariable] = table;

  SignalWitness witness;
  ProgramRun run;
  const Moment start = Moment::clock::now();
  const pid_t child = startProgram(program, variables, output, signals);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const int signal = signals.take();
    if (signal == 0 || signal == SIGCHLD) continue;
    if (asksToStop(signal)) run.stopSignal = signal;
    const bool hasIt = witness.groupGot(signal) && getpgid(child) == getpgrp();
    if (!hasIt) kill(child, signal);
  }
  run.seconds = -secondsUntil(start);
  run.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  run.exitStatus = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  run.recorded = recording.read();
  // A signal to the whole job may have ended the program before this process took its own copy.
  constexpr timespec kAtOnce{};
  while (const int number = signals.take(&kAtOnce)) {
    if (asksToStop(number)) run.stopSignal = number;
  }
  return run;
}

}  // namespace gemmtune
