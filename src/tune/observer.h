#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/interrupt.h"

namespace gemmtune {

// Receives a run's progress and notices, since only cli/ prints.
class Observer {
 public:
  virtual ~Observer() = default;
  // Reports the current step. It is called often, so it suits a status line.
  virtual void working(const std::string& what, std::optional<double> secondsLeft) = 0;
  // Reports a finished step that is worth a line in a log.
  virtual void finished(const std::string& what) = 0;
  virtual void notice(const std::string& text) = 0;
  // Passes on a line that a tuner in another process printed.
  virtual void relay(const std::string& line) { finished(line); }

  // Reports the kernel cache's progress.
  void compiling(size_t done, size_t all, std::optional<double> secondsLeft = std::nullopt) {
    working("compiling: " + std::to_string(done) + " of " + std::to_string(all) + " kernels",
            secondsLeft);
  }
  void notices(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) notice(text);
  }
};

// Estimates the time that is left from work done so far, in any unit of work.
class TimeLeft {
 public:
  TimeLeft() = default;
  explicit TimeLeft(double work) : left_(work) {}

  // `wasDone` is false for work that was read from results.db, which says nothing about the pace.
  void advance(double work, bool wasDone = true) {
    left_ = std::max(left_ - work, 0.0);
    if (wasDone) done_ += work;
  }

  std::optional<double> seconds() const {
    if (done_ <= 0) return std::nullopt;
    return std::chrono::duration<double>(Clock::now() - start_).count() * left_ / done_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  double left_ = 0;
  double done_ = 0;
};

// Caps an estimate, since the work stops at the deadline.
inline std::optional<double> withinDeadline(std::optional<double> secondsLeft,
                                            std::optional<Moment> deadline) {
  if (!secondsLeft || !deadline) return secondsLeft;
  return std::min(*secondsLeft, std::max(secondsUntil(*deadline), 0.0));
}

}  // namespace gemmtune
