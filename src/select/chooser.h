// Which of a library's solutions serves a call.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "gemm/call.h"
#include "gemm/device_info.h"
#include "gemm/solution.h"

namespace gemmtune {

struct TunedSize {
  Shape shape;
  size_t solution = 0;
  double microseconds = 0;  // 0 if not known
};

struct Choice {
  size_t solution = 0;
  std::optional<size_t> entry;  // the tuned size with this M, N, batch and K, if it was chosen so
  double microseconds = 0;      // that entry's, or else predicted
  int64_t workspaceBytes = 0;
  bool betweenRungs = false;  // predicted from the nearby rungs of a ladder
};

// A Chooser is immutable, so threads may share it. Of a call it reads the shape, and how A, B and D
// are aligned.
class Chooser {
 public:
  Chooser(const ProblemType& type, std::vector<Solution> solutions, std::vector<TunedSize> entries,
          const DeviceInfo& device);

  // Returns nothing if no solution serves the call within that much workspace.
  std::optional<Choice> choose(const Call& call, int64_t workspaceLimit = INT64_MAX) const;
  // Returns every solution that serves the call. The first is what choose() gives; the rest are in
  // order of time, with the winners of nearby rungs ahead of all others.
  std::vector<Choice> rank(const Call& call, int64_t workspaceLimit = INT64_MAX) const;
  const Solution& solution(size_t position) const;
  // Returns whether any entry has this M and K, whatever its N.
  bool hasEntryWith(int64_t m, int64_t k) const;

 private:
  struct Tables;
  std::shared_ptr<const Tables> tables_;
};

}  // namespace gemmtune
