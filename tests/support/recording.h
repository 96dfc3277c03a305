// A recorded exhaustive run, as a device for searches to be replayed on.
//
// NAME.yaml is the config. NAME.times has the line "recording 1", the device, and a line for each
// candidate: 8 digits of its name's hash, then its microseconds at each size. A size's best 20 have
// "screen/careful/score", the last two from further samples in alternation. "-" is no time.
#pragma once

#include <set>

#include "tune/plan/plan.h"
#include "tune/search/guided_search.h"

namespace gemmtune::test {

class Recording {
 public:
  // Without the extension.
  explicit Recording(const std::string& path);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  struct Cell {
    double screen = 0, careful = 0, score = 0;
  };

  const DeviceInfo& device() const { return device_; }
  const std::vector<Solution>& candidates() const { return plan_.problems.front().candidates; }
  const std::vector<SearchTask>& tasks() const { return tasks_; }
  size_t trials() const;
  size_t kernels() const;

  const Cell& at(const Shape& shape, size_t candidate) const;
  // The best score at the size over the candidate's, so at most 1.
  double speedOf(const Shape& shape, size_t candidate) const;

 private:
  Config config_;
  DeviceInfo device_;
  Plan plan_;
  std::vector<SearchTask> tasks_;
  std::map<Shape, std::map<size_t, Cell>> cells_;
};

class Replayer : public Measurer {
 public:
  explicit Replayer(const Recording& recording) : recording_(recording) {}

  std::vector<Measurement> time(const CandidateIds& candidates, const Case& subject,
                                Effort effort) override;
  Measurement check(size_t candidate, const Case& subject, CheckInputs inputs) override;
  Measurement checkEdges(size_t candidate, const ProblemType& type) override;
  ScreeningTimes screened(const Case& subject) override { return screens[subject.shape]; }
  void noteScaled(size_t candidate, const Case& subject, const Measurement& time) override;

  size_t slowsAt = SIZE_MAX;  // from this measurement on, the device takes 20% longer
  std::set<size_t> wrong;

  size_t measurements = 0;  // one per candidate, size and round, at any effort
  size_t repeatedScreens = 0;
  std::set<std::string_view> kernels;
  std::map<Shape, ScreeningTimes> screens;

 private:
  const Recording& recording_;
};

}  // namespace gemmtune::test
