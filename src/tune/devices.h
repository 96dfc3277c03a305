// Choosing, opening and naming the devices that a command works on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "measure/worker_client.h"
#include "tune/observer.h"

namespace gemmtune {

// The device that the command line asks for.
struct DeviceChoice {
  std::optional<std::string> name;
  std::optional<int> gpuIndex;

  bool isList() const { return name && name->find(',') != std::string::npos; }
};

// These options start workers from this process's own executable.
WorkerOptions workerOptions();

// Opens the named device, or else a GPU if the system has one, or else the CPU. `configIndex` is
// the config's Device key. Throws Error if that device cannot be used.
WorkerClient openWorker(const DeviceChoice& choice, int configIndex, Observer& observer,
                        const WorkerOptions& options = workerOptions());

Descriptor waitForDevice(DeviceId id, const DeviceInfo& info, Observer& observer);
inline Descriptor waitForDevice(const WorkerClient& worker, Observer& observer) {
  return waitForDevice(worker.device(), worker.info(), observer);
}

// Returns a text such as "cuda:0 (NVIDIA H100, sm_90, 132 compute units)".
std::string describe(DeviceId id, const DeviceInfo& info);

// Results of two devices may be mixed only if this text is the same for both.
std::string modelOf(const DeviceInfo& device);

// Splits a list such as cuda:0,cuda:1. Throws InputError if a device repeats or back ends are
// mixed.
std::vector<std::string> devicesIn(const std::string& list);

}  // namespace gemmtune
