#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "gemm/device_info.h"
#include "gemm/grid.h"

namespace gemmtune {

// Device memory, aligned to 256 bytes at least.
using Memory = std::shared_ptr<std::byte>;

// Threads per block, and the shared memory that each block gets.
struct BlockShape {
  int threads = 1;
  int sharedBytes = 0;
};

class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;
  // `arguments` points to the one struct that the kernel takes.
  virtual void launch(const Grid& grid, const void* arguments, void* stream) const = 0;
};

// Runs some work again and gives the microseconds that it took.
using Replay = std::function<double()>;

// Failures throw Error. Memory, kernels and replays must not outlive their device.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  // Returns whether kernels may use one of the target's extensions, after asking the system if need
  // be.
  virtual bool enable(std::string_view extension);
  // Returns the stream that the functions below are ordered on.
  virtual void* stream() const = 0;

  // Throws OutOfMemory.
  virtual Memory allocate(int64_t bytes) = 0;
  virtual void setBytes(void* memory, uint8_t value, int64_t bytes) = 0;
  // These wait for earlier work, and for the copy.
  virtual void write(void* memory, const void* host, int64_t bytes) = 0;
  virtual void read(void* host, const void* memory, int64_t bytes) = 0;

  virtual std::unique_ptr<LoadedKernel> load(std::string_view binary, const char* entry,
                                             BlockShape shape) = 0;
  // A GPU records the launches that `work` makes on stream(), once. A CPU calls it every time.
  virtual Replay record(std::function<void()> work) = 0;
};

// Throws Error with the reason if the device is absent or unusable.
std::unique_ptr<Device> openDevice(DeviceId id);

// Returns whether the system shows a GPU of this kind, usable or not. It initialises nothing.
bool hardwareIsPresent(Backend backend);

}  // namespace gemmtune
