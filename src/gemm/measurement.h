#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gemmtune {

// A candidate's failure is a result like any other.
enum class Status { Ok, NotCompiled, Wrong, Crashed, TimedOut, BadTiming };

std::string_view nameOf(Status status);
Status statusNamed(std::string_view name);

struct Measurement {
  Status status = Status::Ok;
  std::string reason;
  std::vector<double> samples;  // microseconds per launch; none for a check

  bool ok() const { return status == Status::Ok; }
  double median() const;
  // Returns half the interquartile range of the samples, divided by their median.
  double spread() const;
};

}  // namespace gemmtune
