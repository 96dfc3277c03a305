// When one time counts as faster than another. Every verdict of the tuner, the report, nightly
// runs and `optimize` comes from here. docs/measuring.md lists them.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "gemm/measurement.h"

namespace gemmtune {

// These are the least relative differences that count, however steady the samples are.
inline constexpr double kLeastGain = 0.01;         // over an incumbent
inline constexpr double kLeastClearChange = 0.03;  // in a report's trend
inline constexpr double kLeastCpuWin = 0.03;       // over a program's own call
inline constexpr double kLeastGpuWin = 0.015;
// A power-capped GPU drifts by up to 5% between nights, which no run's own spread shows. A loss of
// 15% must still show on a night that drifts the other way.
inline constexpr double kLeastSlowdown = 0.08;

// Returns the relative difference that two medians with these spreads must exceed to be clearly
// apart: twice the spreads together, or `least` if that is more.
double marginOf(double spread, double otherSpread, double least);

// Returns whether two times are no further apart than their spreads together.
bool areTied(const Measurement& one, const Measurement& other);

// Only positive values count towards the mean.
class GeometricMean {
 public:
  void add(double value) {
    if (!(value > 0) || !std::isfinite(value)) return;
    logarithms_ += std::log(value);
    ++count_;
  }
  size_t count() const { return count_; }
  double value() const {
    return count_ > 0 ? std::exp(logarithms_ / static_cast<double>(count_)) : 1;
  }

 private:
  double logarithms_ = 0;
  size_t count_ = 0;
};

// Microseconds per call, of two samples that followed one another.
struct SamplePair {
  double vendor = 0;
  double ours = 0;
};

struct Judgement {
  SamplePair times;      // the medians
  bool wins = false;     // by more than the margin, beyond the noise
  bool keepsUp = false;  // it is no slower, as far as the medians tell
};

// Takes pairs until they decide: 7, 15 or 31. Were ours faster by exactly the margin, a sign test
// would let it win less than once in 50 times, and so much more rarely if it is not faster at all.
Judgement judge(const std::function<SamplePair()>& takePair, double margin);

// Tonight's winner against the size's reference kernels, timed in alternation on a CPU. Load only
// adds time, and it meets both alike. So if the winner were no slower, the fastest samples would
// belong to either as if by the toss of a coin, however busy the machine.
class PairedTiming {
 public:
  enum class Verdict { Open, NotShown, Slower };

  // Adds the samples of one round, which were taken in alternation.
  void add(const Measurement& winner, const Measurement& reference);
  Verdict verdict() const;
  // Returns whether the winner may take the reference's place. Otherwise small losses would add up
  // unseen.
  bool winnerKeptUp() const;
  double winnersBest() const;
  double referencesBest() const;

 private:
  std::vector<double> winner_, reference_;
  int rounds_ = 0;
};

}  // namespace gemmtune
