#include "base/interrupt.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace gemmtune {
namespace {

std::atomic<int> caught = 0;

}  // namespace

void catchInterrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(number, [](int signal) { caught = signal; });
    // As under nohup.
    if (before == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

void throwIfInterrupted() {
  if (caught != 0) throw Interrupted(caught);
}

}  // namespace gemmtune
