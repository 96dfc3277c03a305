#include "compile/background_compiler.h"

#include <unistd.h>

#include <algorithm>

#include "base/cores.h"

namespace gemmtune {

// All threads must be told before any is joined, or the others would go on with the queue.
BackgroundCompiler::~BackgroundCompiler() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void BackgroundCompiler::add(const std::vector<std::string>& sources) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& source : sources) {
    if (outcomes_.contains(source)) continue;
    outcomes_[source] = queue_.emplace_back(source, std::promise<bool>()).second.get_future();
  }
  while (threads_.size() < std::min<size_t>(usableThreads(), outcomes_.size()))
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  queued_.notify_all();
}

void BackgroundCompiler::withdraw(const std::vector<std::string>& sources) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& source : sources) {
    if (queue_.remove_if([&](const auto& queued) { return queued.first == source; }) > 0)
      outcomes_.erase(source);
  }
}

void BackgroundCompiler::work(const std::stop_token& stop) {
  // On Linux this lowers the priority of one thread, and of the compilers that it starts.
  [[maybe_unused]] const int niceness = nice(5);
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested()) {
    auto [source, outcome] = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    try {
      cache_.compile({source});
      outcome.set_value(true);
    } catch (...) {
      outcome.set_value(false);
    }
    lock.lock();
  }
}

bool BackgroundCompiler::await(const std::set<std::string>& sources) const {
  return std::ranges::all_of(sources, [&](const std::string& source) {
    const auto outcome = outcomes_.find(source);
    return outcome == outcomes_.end() || outcome->second.get();
  });
}

}  // namespace gemmtune
