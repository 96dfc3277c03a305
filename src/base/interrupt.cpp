#include "base/interrupt.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace gemmtune {
namespace {

std::atomic<int> caught = 0;
std::atomic<Moment> cutOff = Moment::max();

}  // namespace

void catchInterrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(number, [](int signal) { caught = signal; });
    // A signal that was ignored, as under nohup, stays ignored.
    if (before == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

Moment momentIn(double seconds) {
  return Moment::clock::now() +
         std::chrono::duration_cast<Moment::duration>(std::chrono::duration<double>(seconds));
}

double secondsUntil(Moment moment) {
  return std::chrono::duration<double>(moment - Moment::clock::now()).count();
}

Deadline::Deadline(std::optional<Moment> moment) { cutOff = moment.value_or(Moment::max()); }

Deadline::~Deadline() { cutOff = Moment::max(); }

void throwIfInterrupted() {
  if (caught != 0) throw Interrupted(caught);
  if (Moment::clock::now() >= cutOff.load()) throw OutOfTime();
}

}  // namespace gemmtune
