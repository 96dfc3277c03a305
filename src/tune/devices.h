// Choosing, opening and naming the devices that a command works on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "measure/worker_client.h"
#include "tune/observer.h"

namespace gemmtune {

// Which device, as the command line says.
struct DeviceChoice {
  std::optional<std::string> name;
  std::optional<int> gpuIndex;

  bool isList() const { return name && name->find(',') != std::string::npos; }
};

// With this process's own program as the engine.
WorkerOptions workerOptions();

// The named device; else a GPU, if the system shows one; else the CPU. `configIndex` is the
// config's Device key. Throws Error if that device cannot be used.
WorkerClient openWorker(const DeviceChoice& choice, int configIndex, Observer& observer,
                        const WorkerOptions& options = workerOptions());

Descriptor waitForDevice(DeviceId id, const DeviceInfo& info, Observer& observer);
inline Descriptor waitForDevice(const WorkerClient& worker, Observer& observer) {
  return waitForDevice(worker.device(), worker.info(), observer);
}

// Such as "cuda:0 (NVIDIA H100, sm_90, 132 compute units)".
std::string describe(DeviceId id, const DeviceInfo& info);

// Equal for devices whose results may be mixed.
std::string modelOf(const DeviceInfo& device);

// From a list such as cuda:0,cuda:1. Throws InputError if a device repeats or back ends are mixed.
std::vector<std::string> devicesIn(const std::string& list);

}  // namespace gemmtune
