#pragma once

#include <atomic>
#include <climits>

#include "gemm/kernel_arguments.h"

namespace gemmtune {

// Threads that start with the first call that needs them, and stay. They spin briefly for the next
// call, then sleep. A child of fork() starts its own.
class ThreadPool {
 public:
  // The calling thread counts as one. `root` is what holds sys/.
  explicit ThreadPool(int threads, const char* root = "/") : threads_(threads), root_(root) {}
  ~ThreadPool();

  int size() const { return threads_; }

  // Runs the task for every block of the launch, in the caller's floating-point modes. Callers work
  // side by side, each helped by the threads that are free.
  void run(const CpuLaunch& launch, CpuLaunch::Task task, int mostThreads = INT_MAX);

 private:
  class Workers;

  // Returns null if this process has none yet.
  Workers* ownWorkers() const;

  int threads_;
  const char* root_;
  std::atomic<Workers*> workers_ = nullptr;
};

}  // namespace gemmtune
