// A problem's sizes, and which candidates are eligible at each.
#pragma once

#include "tune/plan/eligibility.h"
#include "tune/plan/plan.h"
#include "tune/search/race.h"

namespace gemmtune {

struct Eligibility {
  Race race;
  std::map<std::string, uint64_t> refusals;  // how many candidates stay out, by reason
};

// A problem's sizes, each once, in the config's order. A size that several groups name has one race
// among all their candidates. Eligibility is recomputed on demand, since storing it would take
// memory for sizes times candidates.
class ProblemSizes {
 public:
  ProblemSizes(const ProblemPlan& plan, const Settings& settings, const DeviceInfo& device);

  size_t size() const { return sizes_.size(); }
  const Shape& shapeAt(size_t index) const { return *sizes_[index].shape; }
  double callsAt(size_t index) const { return sizes_[index].calls; }
  // Returns a cheap upper bound on the number of eligible candidates.
  size_t mostCandidatesAt(size_t index) const { return sizes_[index].mostCandidates; }
  Case subjectAt(size_t index) const;
  std::optional<std::string> whyNotMeasured(size_t index) const;

  // Returns the eligible candidates, and the case that they are timed on. It goes through every
  // candidate.
  Eligibility eligibleAt(size_t index) const;

  // Says whether no space could serve the size, as with strides that no family takes.
  bool onlyGeneralServes(size_t index) const;
  bool isLeftToGeneral(size_t index) const;

  // Returns 0 if no group has proposed candidates.
  size_t longestShortlist() const;

  // Says whether more than `candidates` are eligible at some size. With very many sizes, a sample
  // decides.
  bool isAnyWiderThan(size_t candidates) const;

  // From now on, races whose launches would be slow are cropped. Returns the flops per second, if
  // it had to measure them.
  std::optional<double> startCropping(Measurer& measurer, const Failures& failures);
  // Estimates the flops of one launch in the size's race, after cropping.
  double racedFlopsAt(size_t index) const;

 private:
  struct Size {
    const Shape* shape;
    std::vector<const GroupPlan*> groups;
    size_t mostCandidates = 0;
    double calls = 1;
  };

  const ProblemPlan& plan_;
  const Settings& settings_;
  const DeviceInfo& device_;
  std::vector<Size> sizes_;
  std::optional<double> flopRate_;
};

}  // namespace gemmtune
