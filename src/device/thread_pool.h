#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "gemm/kernel_arguments.h"

namespace gemmtune {

// Threads that stay between calls. They spin briefly for the next call, then sleep.
class ThreadPool {
 public:
  // The calling thread counts as one.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  // Runs the task for every group of the launch. Callers take turns.
  void run(const CpuLaunch& launch, CpuLaunch::Task task);

 private:
  void serve(int thread);
  void takeGroups(int thread);

  std::mutex turn_;
  const CpuLaunch* launch_ = nullptr;  // null tells the threads to end
  CpuLaunch::Task task_ = nullptr;
  std::atomic<uint32_t> round_ = 0;
  std::atomic<uint32_t> working_ = 0;
  std::atomic<Index> nextGroup_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace gemmtune
