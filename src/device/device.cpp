#include "device/device.h"

#include <algorithm>

#include <filesystem>

#include "device/cpu_device.h"
#include "device/cuda_device.h"
#include "device/hip_device.h"

namespace gemmtune {

bool Device::enable(std::string_view extension) {
  return std::ranges::count(info().target.extensions, extension) > 0;
}

std::unique_ptr<Device> openDevice(DeviceId id) {
  if (id.backend == Backend::Cpu) return openCpu();
  if (id.backend == Backend::Cuda) return openCuda(id.index);
  return openHip(id.index);
}

std::unique_ptr<Context> findContext(Backend backend, std::optional<int> index, int threads) {
  if (backend == Backend::Cpu) return findCpuContext(threads);
  return backend == Backend::Cuda ? findCudaContext(index) : findHipContext(index);
}

bool hardwareIsPresent(Backend backend) {
  using std::filesystem::exists;
  if (backend == Backend::Cuda) return exists("/dev/nvidiactl") || exists("/proc/driver/nvidia");
  return backend == Backend::Cpu || exists("/dev/kfd");
}

}  // namespace gemmtune
