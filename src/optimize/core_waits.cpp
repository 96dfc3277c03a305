#include "optimize/core_waits.h"

#include <fstream>
#include <utility>

namespace gemmtune {

CoreWaits::CoreWaits(std::filesystem::path threads) : threads_(std::move(threads)) {}

// A thread's file has the nanoseconds that it has run, and then those that it has waited.
std::chrono::nanoseconds CoreWaits::soFar() const {
  std::chrono::nanoseconds all{};
  std::error_code absent;
  for (const auto& thread : std::filesystem::directory_iterator(threads_, absent)) {
    int64_t ran = 0;
    int64_t waited = 0;
    std::ifstream(thread.path() / "schedstat") >> ran >> waited;
    all += std::chrono::nanoseconds(waited);
  }
  return all;
}

bool CoreWaits::wereLong() const {
  constexpr double kLongShare = 0.25;
  return soFar() - before_ > kLongShare * (std::chrono::steady_clock::now() - start_);
}

}  // namespace gemmtune
