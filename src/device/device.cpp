#include "device/device.h"

#include <filesystem>

#include "base/error.h"
#include "device/cpu_device.h"
#include "device/cuda_device.h"

namespace gemmtune {

std::unique_ptr<Device> openDevice(DeviceId id) {
  if (id.backend == Backend::Cpu) return openCpu();
  if (id.backend == Backend::Cuda) return openCuda(id.index);
  throw Error("gemmtune cannot run kernels on AMD GPUs yet");
}

bool hardwareIsPresent(Backend backend) {
  using std::filesystem::exists;
  if (backend == Backend::Cuda) return exists("/dev/nvidiactl") || exists("/proc/driver/nvidia");
  return backend == Backend::Cpu || exists("/dev/kfd");
}

}  // namespace gemmtune
