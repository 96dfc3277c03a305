#include "cli/common.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "measure/device_lock.h"
#include "tune/plan.h"

namespace gemmtune {

// Not the program's path: a rebuild during the night must not change who the workers are.
LabOptions labOptions() { return {.engine = fmt::format("/proc/{}/exe", getpid())}; }

Lab openLab(const DeviceChoice& choice, int configIndex, const LabOptions& options) {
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
    Console().notice(fmt::format("{} asks for GPU {}, but there is no GPU here, so the CPU is used",
                                 choice.gpuIndex ? "-d" : "the config's Device", index));
  }
  return {DeviceId{}, options};
}

Descriptor waitForDevice(const Lab& lab, Console& console) {
  return lockDevice(lab.info(), [&] {
    console.notice(fmt::format("waiting for another gemmtune to leave {}", lab.device().text()));
  });
}

std::string describe(DeviceId id, const DeviceInfo& info) {
  return fmt::format("{} ({}, {}, {} {}{})", id.text(), info.name, info.target.architecture,
                     info.units, id.backend == Backend::Cpu ? "thread" : "compute unit",
                     info.units == 1 ? "" : "s");
}

void noteWhatIsIgnored(const Config& config, const Target& target, Console& console) {
  if (const auto keys = keysWithoutEffect(config, target); !keys.empty()) {
    console.notice(fmt::format("no effect on this device: {}", fmt::join(keys, ", ")));
  }
  if (std::ranges::count(config.skippedArchitectures, target.architecture) > 0) {
    console.notice(
        fmt::format("TestParameters marks this config as not meant for {}", target.architecture));
  }
}

}  // namespace gemmtune
