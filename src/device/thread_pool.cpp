#include "device/thread_pool.h"

#include <chrono>

namespace gemmtune {
namespace {

// Waking a thread takes tens of microseconds, which is longer than a small product.
constexpr std::chrono::microseconds kSpinTime(300);

uint32_t awaitChange(const std::atomic<uint32_t>& value, uint32_t from) {
  const auto giveUp = std::chrono::steady_clock::now() + kSpinTime;
  while (value == from && std::chrono::steady_clock::now() < giveUp) {
  }
  value.wait(from);
  return value;
}

}  // namespace

ThreadPool::ThreadPool(int threads) {
  for (int thread = 1; thread < threads; ++thread) {
    threads_.emplace_back([this, thread] { serve(thread); });
  }
}

ThreadPool::~ThreadPool() {
  launch_ = nullptr;
  ++round_;
  round_.notify_all();
}

void ThreadPool::run(const CpuLaunch& launch, CpuLaunch::Task task) {
  if (launch.groups == 1) {
    task(&launch, 0, 0);
    return;
  }
  const std::scoped_lock lock(turn_);
  launch_ = &launch;
  task_ = task;
  nextGroup_ = 0;
  working_ = threads_.size();
  ++round_;
  round_.notify_all();
  takeGroups(0);
  for (uint32_t left = working_; left != 0;) left = awaitChange(working_, left);
}

void ThreadPool::serve(int thread) {
  for (uint32_t seen = awaitChange(round_, 0); launch_ != nullptr;
       seen = awaitChange(round_, seen)) {
    takeGroups(thread);
    if (--working_ == 0) working_.notify_one();
  }
}

void ThreadPool::takeGroups(int thread) {
  for (Index group = nextGroup_++; group < launch_->groups; group = nextGroup_++) {
    task_(launch_, group, thread);
  }
}

}  // namespace gemmtune
