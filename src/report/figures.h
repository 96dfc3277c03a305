// The numbers that sum up a run.
#pragma once

#include <cmath>

#include "report/roofline.h"
#include "store/run_record.h"

namespace gemmtune {

// Of the positive values that it is given.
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

// A run's sizes of one problem type. It points into the run.
struct ProblemView {
  ProblemType type;
  std::vector<const SizeRecord*> sizes;
  std::optional<Roofline> roofline;
  uint64_t candidates = 0;  // 0 if that is not known
};

std::vector<ProblemView> problemsOf(const RunRecord& run);

// The time that is shown beside the peer's is the one that was taken beside it.
const Measurement& shownTime(const SizeRecord& size);
double speedOf(const SizeRecord& size, const Measurement& time);  // in GFLOP/s
double ratioOf(const PeerTimes& times);

// Whether two times are no further apart than their spreads together.
bool areTied(const Measurement& one, const Measurement& other);

GeometricMean ratioToPeer(const RunRecord& run);
// Whether any size of that ratio has other arithmetic than its peer.
bool arithmeticDiffers(const RunRecord& run);

}  // namespace gemmtune
