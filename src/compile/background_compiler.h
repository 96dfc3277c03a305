#pragma once

#include <atomic>
#include <future>
#include <map>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "compile/kernel_cache.h"

namespace gemmtune {

// Brings kernels into a cache in the order given, on all cores and at a low priority. It reports
// no failure: whoever needs that kernel meets it again. Its destructor waits only for the kernels
// that have been started.
class BackgroundCompiler {
 public:
  BackgroundCompiler(const KernelCache& cache, const std::vector<std::string>& sources);
  ~BackgroundCompiler() { next_ = tasks_.size(); }

  // Waits for those of the sources that it was given. It returns false if the machine failed at
  // one, as when memory ran out.
  bool await(const std::set<std::string>& sources) const;

 private:
  std::map<std::string, std::shared_future<bool>> outcomes_;
  std::vector<std::packaged_task<bool()>> tasks_;
  std::atomic<size_t> next_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace gemmtune
