// A device inside someone else's program, whose threads have their own idea of the current GPU.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "device/device.h"

namespace gemmtune {

class Context {
 public:
  using Work = std::function<void()>;

  virtual ~Context() = default;

  virtual DeviceId id() const = 0;
  // Makes the device current in this thread for the work, and then what was current before.
  virtual void within(const Work& work) const = 0;
  // Runs work that stream capture would forbid, though it is no part of the graph.
  virtual void despiteCapture(const Work& work) const = 0;
  // The device is opened, used and destroyed within().
  virtual std::unique_ptr<Device> open() const = 0;
};

// With no index, this takes the calling thread's current GPU, or else the first. `threads` is for a
// CPU; 0 is every core. Throws Error if the device is absent or unusable.
std::unique_ptr<Context> findContext(Backend backend, std::optional<int> index, int threads);

// Runs `restore` after the work, however that ends.
template <typename Restore>
void thenRestore(const Context::Work& work, const Restore& restore) {
  try {
    work();
  } catch (...) {
    restore();
    throw;
  }
  restore();
}

}  // namespace gemmtune
