#include "optimize/signal_witness.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <string>
#include <utility>

namespace gemmtune {
namespace {

// The child executes another program, so that `pkill gemmtune` does not look like a signal to the
// group.
pid_t startWitness() {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == parent) execlp("sleep", "sleep", "2147483647", nullptr);
  _exit(1);
}

void endWitness(pid_t child) {
  if (child > 0 && kill(child, SIGKILL) == 0) waitpid(child, nullptr, 0);
}

// Signal 1 is the lowest bit.
uint64_t signalsPendingOn(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  uint64_t pending = 0;
  for (std::string word; status >> word;) {
    if (word == "ShdPnd:") status >> std::hex >> pending;
  }
  return pending;
}

}  // namespace

SignalWitness::SignalWitness() : child_(startWitness()) {}

SignalWitness::~SignalWitness() { endWitness(child_); }

// Linux signals the newest member of a group first, so the child has it by now.
bool SignalWitness::groupGot(int signal) {
  if (const uint64_t pending = signalsPendingOn(child_); pending != 0) {
    seen_ |= pending;
    // Another process's pending signals cannot be cleared, so the child is replaced.
    endWitness(std::exchange(child_, startWitness()));
  }
  const uint64_t bit = uint64_t{1} << (signal - 1);
  return (std::exchange(seen_, seen_ & ~bit) & bit) != 0;
}

}  // namespace gemmtune
