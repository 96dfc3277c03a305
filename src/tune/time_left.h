#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

namespace gemmtune {

// Estimates the time that is left from work done so far, in any unit of work.
class TimeLeft {
 public:
  TimeLeft() = default;
  explicit TimeLeft(double work) : left_(work) {}

  // Work that was recalled instead of done says nothing about the pace.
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

}  // namespace gemmtune
