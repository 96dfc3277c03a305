#pragma once

#include <atomic>
#include <climits>

#include "gemm/kernel_arguments.h"

namespace gemmtune {

// Threads that start with the first call that needs them, and stay. They spin briefly for the next
// call, then sleep. A child of fork() starts its own.
class ThreadPool {
 public:
  // The calling thread counts as one.
  explicit ThreadPool(int threads) : threads_(threads) {}
  ~ThreadPool();

  int size() const { return threads_; }

  // Runs the task for every block of the launch, in the caller's floating-point modes. Callers work
  // side by side, each helped by the threads that are free.
  void run(const CpuLaunch& launch, CpuLaunch::Task task, int mostThreads = INT_MAX);

 private:
  class Crew;

  // Null if this process has none yet.
  Crew* ownCrew() const;

  int threads_;
  std::atomic<Crew*> crew_ = nullptr;
};

}  // namespace gemmtune
