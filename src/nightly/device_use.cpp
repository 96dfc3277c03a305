#include "nightly/device_use.h"

#include <chrono>
#include <fstream>
#include <string>
#include <thread>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "base/shared_library.h"

namespace gemmtune {
namespace {

// A desktop's display stays below this.
constexpr unsigned kWorkingPercent = 10;
constexpr std::chrono::milliseconds kLookEvery(100);

struct GpuLoad {
  unsigned percent = 0;
  unsigned processes = 0;
};

// NVML comes with the driver, but its header is a package of its own. 0 is success.
GpuLoad nvidiaLoad(std::string uuid) {
  struct Utilization {
    unsigned gpu, memory;
  };
  constexpr int kInsufficientSize = 7;

  static const SharedLibrary nvml("libnvidia-ml.so.1");
  static const int started = nvml.function<int()>("nvmlInit_v2")();
  for (const size_t position : {8, 13, 18, 23}) uuid.insert(position, "-");
  void* gpu = nullptr;
  const auto isFoundAs = [&](const char* kind) {
    return nvml.function<int(const char*, void**)>("nvmlDeviceGetHandleByUUID")(
               (kind + uuid).c_str(), &gpu) == 0;
  };
  if (started != 0 || (!isFoundAs("GPU-") && !isFoundAs("MIG-"))) return {};
  GpuLoad load;
  Utilization rates{};
  if (nvml.function<int(void*, Utilization*)>("nvmlDeviceGetUtilizationRates")(gpu, &rates) == 0) {
    load.percent = rates.gpu;
  }
  unsigned count = 0;
  if (nvml.function<int(void*, unsigned*, void*)>("nvmlDeviceGetComputeRunningProcesses_v2")(
          gpu, &count, nullptr) == kInsufficientSize) {
    load.processes = count;
  }
  return load;
}

GpuLoad amdLoad(std::string_view uniqueId) {
  const std::string_view address = uniqueId.substr(uniqueId.find('-') + 1);
  GpuLoad load;
  std::ifstream(fmt::format("/sys/bus/pci/devices/{}/gpu_busy_percent", address)) >> load.percent;
  return load;
}

GpuLoad loadOf(const DeviceInfo& device) {
  if (device.target.backend == Backend::Hip) return amdLoad(device.uniqueId);
  try {
    if (device.target.backend == Backend::Cuda) return nvidiaLoad(device.uniqueId);
  } catch (const Error&) {
    return {};  // a container may be given CUDA without NVML
  }
  return {};
}

}  // namespace

std::optional<std::string> lastingUseOf(const DeviceInfo& device, OtherUse use, Seconds patience) {
  for (;; patience -= kLookEvery) {
    const GpuLoad load = loadOf(device);
    const bool working = load.percent >= kWorkingPercent;
    if (!working && (use == OtherUse::Working || load.processes == 0)) return std::nullopt;
    if (patience <= Seconds::zero()) {
      return working ? fmt::format("another process is using it ({}% of the time)", load.percent)
                     : "another process has it open";
    }
    std::this_thread::sleep_for(kLookEvery);
    throwIfInterrupted();
  }
}

}  // namespace gemmtune
