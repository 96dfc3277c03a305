#pragma once

#include <utility>

#include "device/device.h"

namespace gemmtune::test {

// Passes everything to a real device, so that a test's device need override only what differs.
class ForwardingDevice : public Device {
 public:
  explicit ForwardingDevice(Device& real) : real_(real) {}

  const DeviceInfo& info() const override { return real_.info(); }
  void* stream() const override { return real_.stream(); }
  Memory allocate(int64_t bytes) override { return real_.allocate(bytes); }
  void setBytes(void* memory, uint8_t value, int64_t bytes) override {
    real_.setBytes(memory, value, bytes);
  }
  void write(void* memory, const void* host, int64_t bytes) override {
    real_.write(memory, host, bytes);
  }
  void read(void* host, const void* memory, int64_t bytes) override {
    real_.read(host, memory, bytes);
  }
  std::unique_ptr<LoadedKernel> load(std::string_view binary, const char* entry,
                                     BlockShape shape) override {
    return real_.load(binary, entry, shape);
  }
  Replay record(std::function<void()> work) override { return real_.record(std::move(work)); }

 private:
  Device& real_;
};

}  // namespace gemmtune::test
