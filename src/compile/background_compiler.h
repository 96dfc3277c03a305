#pragma once

#include <condition_variable>
#include <future>
#include <list>
#include <map>
#include <mutex>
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
  explicit BackgroundCompiler(const KernelCache& cache) : cache_(cache) {}
  ~BackgroundCompiler();

  // Queues the sources that it has not been given before.
  void add(const std::vector<std::string>& sources);
  // Drops these sources from the queue, unless they have been started.
  void withdraw(const std::vector<std::string>& sources);

  // Waits for those of the sources that it was given. It returns false if the machine failed at
  // one, as when memory ran out.
  bool await(const std::set<std::string>& sources) const;

 private:
  void work(const std::stop_token& stop);

  const KernelCache& cache_;
  std::map<std::string, std::shared_future<bool>> outcomes_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::list<std::pair<std::string, std::promise<bool>>> queue_;
  std::vector<std::jthread> threads_;
};

}  // namespace gemmtune
