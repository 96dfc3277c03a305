// Tells which of a candidate's values an AMD kernel does not have as they were given.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/common/pipeline_plan.h"

namespace gemmtune {

class Overrides {
 public:
  explicit Overrides(const ParameterReader& parameters) : parameters_(parameters) {}

  // Notes a value that was given and is not `used`, unless it is -1, which leaves the choice open.
  int settle(const std::string& name, int used, std::string_view reason);
  // Notes a value that was given and is not the default.
  void ignore(const std::string& name, std::string_view reason);
  void add(std::string line);

  // Returns the first of these parameters that is not -1, or else the last.
  std::string nameSetAmong(std::vector<std::string> names) const;
  std::string nameOfLoadWidth(const SmemTile& smem) const;

  // These note where a PipelinePlan's load width or padding differs from what was given.
  void settleLoadWidth(const SmemTile& smem);
  void settlePadding(const SmemTile& smem, int depth);

  const std::vector<std::string>& lines() const { return lines_; }

 private:
  const ParameterReader& parameters_;
  std::vector<std::string> lines_;
};

// Lists the overrides that the mfma and tiled families share: those of the wave size, the scheduler
// and batch invariance.
std::vector<std::string> sharedOverridesOf(const Parameters& given, const Recipe& recipe,
                                           const ProblemType& type, const Target& target);

}  // namespace gemmtune
