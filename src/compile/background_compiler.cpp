#include "compile/background_compiler.h"

#include <unistd.h>

#include <algorithm>

#include "base/cores.h"

namespace gemmtune {

BackgroundCompiler::BackgroundCompiler(const KernelCache& cache,
                                       const std::vector<std::string>& sources) {
  for (const std::string& source : sources) {
    if (outcomes_.contains(source)) continue;
    tasks_.emplace_back([&cache, source] {
      try {
        cache.compile({source});
        return true;
      } catch (...) {
        return false;
      }
    });
    outcomes_[source] = tasks_.back().get_future();
  }
  while (threads_.size() < std::min<size_t>(usableThreads(), tasks_.size())) {
    threads_.emplace_back([this] {
      // On Linux this lowers the priority of one thread, and of the compilers that it starts.
      [[maybe_unused]] const int niceness = nice(5);
      for (size_t task = next_++; task < tasks_.size(); task = next_++) {
        tasks_[task]();
      }
    });
  }
}

bool BackgroundCompiler::await(const std::set<std::string>& sources) const {
  return std::ranges::all_of(sources, [&](const std::string& source) {
    const auto outcome = outcomes_.find(source);
    return outcome == outcomes_.end() || outcome->second.get();
  });
}

}  // namespace gemmtune
