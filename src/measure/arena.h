#pragma once

#include "device/device.h"

namespace gemmtune {

// Device memory that is kept from case to case, and only ever grows.
class Arena {
 public:
  explicit Arena(Device& device) : device_(device) {}

  // Returns true if the memory moved, which loses its content. Throws OutOfMemory.
  bool reserve(int64_t bytes) {
    if (bytes <= bytes_) return false;
    memory_.reset();
    bytes_ = 0;
    memory_ = device_.allocate(bytes);
    bytes_ = bytes;
    return true;
  }

  std::byte* data() const { return memory_.get(); }

 private:
  Device& device_;
  Memory memory_;
  int64_t bytes_ = 0;
};

}  // namespace gemmtune
