// Which candidates enter the race at which size.
#pragma once

#include "tune/plan/plan.h"
#include "tune/search/race.h"

namespace gemmtune {

struct Admission {
  Race race;
  std::map<std::string, uint64_t> refusals;  // how many candidates stay out, by reason
};

// A problem's sizes, each once, in the config's order. One that several groups name is one race
// among all their candidates. Entrants are worked out when they are asked for, and never kept.
class Entries {
 public:
  Entries(const ProblemPlan& plan, const Settings& settings, const DeviceInfo& device);

  size_t size() const { return entries_.size(); }
  const Shape& shapeAt(size_t index) const { return *entries_[index].shape; }
  double callsAt(size_t index) const { return entries_[index].calls; }
  // No more than these enter.
  size_t offeredAt(size_t index) const { return entries_[index].offered; }
  Case subjectAt(size_t index) const;
  std::optional<std::string> whyNotMeasured(size_t index) const;

  // Who enters, and what they race on. It takes a look at every candidate.
  Admission admit(size_t index) const;

  // As with strides that no family takes, whatever the space.
  bool onlyGeneralServes(size_t index) const;
  bool isLeftToGeneral(size_t index) const;

  // 0 if no group is of proposals.
  size_t longestShortlist() const;

  // Whether more than `entrants` enter at some size. Of very many sizes, a sample decides.
  bool isAnyWiderThan(size_t entrants) const;

  // From now on, races whose launches would be slow are cropped. Gives the flops per second, if it
  // measured them.
  std::optional<double> startCropping(Measurer& measurer, const Failures& failures);
  // About those of a launch in the size's race.
  double racedFlopsAt(size_t index) const;

 private:
  struct Entry {
    const Shape* shape;
    std::vector<const GroupPlan*> groups;
    size_t offered = 0;
    double calls = 1;
  };

  const ProblemPlan& plan_;
  const Settings& settings_;
  const DeviceInfo& device_;
  std::vector<Entry> entries_;
  std::optional<double> flopRate_;
};

std::optional<std::string_view> whyNotEntered(const Recipe& recipe, const Case& subject,
                                              const Settings& settings, const DeviceInfo& device);

}  // namespace gemmtune
