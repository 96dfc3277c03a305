#pragma once

#include <chrono>
#include <filesystem>

namespace gemmtune {

// How long this process's threads have been ready to run, but without a core, since this was made.
class CoreWaits {
 public:
  // `threads` is the system's folder of them.
  explicit CoreWaits(std::filesystem::path threads = "/proc/self/task");

  // For so much of the time that timings show the scheduler more than the code. False where the
  // system does not tell.
  bool wereLong() const;

 private:
  std::chrono::nanoseconds soFar() const;

  std::filesystem::path threads_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::nanoseconds before_ = soFar();
};

}  // namespace gemmtune
