#include "tune/devices.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "measure/device_lock.h"

namespace gemmtune {
// Workers start from /proc and not from the program's path, so that a rebuild during a long run
// does not change them.
WorkerOptions workerOptions() { return {.engine = fmt::format("/proc/{}/exe", getpid())}; }

WorkerClient openWorker(const DeviceChoice& choice, int configIndex, Observer& observer,
                        const WorkerOptions& options) {
  if (choice.name) return {DeviceId::parse(*choice.name), options};
  const int index = choice.gpuIndex.value_or(configIndex);
  for (const Backend backend : {Backend::Cuda, Backend::Hip}) {
    if (!hardwareIsPresent(backend)) continue;
    try {
      return {DeviceId{backend, index}, options};
    } catch (const Error& error) {
      throw Error("{}. For the CPU instead, give --device cpu (to make, DEVICE=cpu)", error.what());
    }
  }
  if (choice.gpuIndex || index != 0) {
    observer.notice(fmt::format("{} asks for GPU {}, but there is no GPU here, so the CPU is used",
                                choice.gpuIndex ? "-d" : "the config's Device", index));
  }
  return {DeviceId{}, options};
}

Descriptor waitForDevice(DeviceId id, const DeviceInfo& info, Observer& observer) {
  return lockDevice(info, [&] {
    observer.notice(fmt::format("waiting for another gemmtune to leave {}", id.text()));
  });
}

std::string describe(DeviceId id, const DeviceInfo& info) {
  return fmt::format("{} ({}, {}, {} {}{})", id.text(), info.name, info.target.architecture,
                     info.units, id.backend == Backend::Cpu ? "thread" : "compute unit",
                     info.units == 1 ? "" : "s");
}

std::string modelOf(const DeviceInfo& device) {
  return fmt::format("{} ({} units)", device.name, device.units);
}

std::vector<std::string> devicesIn(const std::string& list) {
  std::vector<std::string> devices;
  std::istringstream names(list + ',');
  for (std::string name; std::getline(names >> std::ws, name, ',');) {
    const DeviceId device = DeviceId::parse(name);
    if (std::ranges::count(devices, device.text()) > 0) throw InputError("{} is named twice", name);
    if (!devices.empty() && DeviceId::parse(devices.front()).backend != device.backend) {
      throw InputError("{} and {} cannot share one logic", devices.front(), name);
    }
    devices.push_back(device.text());
  }
  return devices;
}

}  // namespace gemmtune
