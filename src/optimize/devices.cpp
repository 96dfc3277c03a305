#include "optimize/devices.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "optimize/library_update.h"
#include "runtime/shim/library_folder.h"

namespace gemmtune {
namespace {

// Finds the call's device by its name, since the program may have numbered the GPUs differently.
// Throws Error if there is no such device, or no compiler for it.
std::pair<DeviceId, DeviceInfo> deviceLike(const ProgramCall& call, const WorkerOptions& options) {
  const Backend backend = call.recorded.sample.device.backend;
  for (int index = 0; index == 0 || backend != Backend::Cpu; ++index) {
    WorkerClient worker({backend, index}, options);
    if (worker.info().name != call.deviceName()) continue;
    worker.cache();
    return {worker.device(), worker.info()};
  }
  throw Error("this machine has another CPU");
}

// A device that cannot be tuned is an error only if all are. Otherwise a GPU program would fail for
// want of a compiler for its few calls on the CPU.
DevicesByName findDevices(const std::vector<ProgramCall>& calls, const WorkerOptions& options,
                          Observer& observer) {
  DevicesByName devices;
  std::vector<std::string> troubles;
  for (const ProgramCall& call : calls) {
    if (devices.contains(call.deviceName())) continue;
    DeviceWork device;
    try {
      std::tie(device.id, device.info) = deviceLike(call, options);
    } catch (const Error& error) {
      device.refusal = "its device cannot be tuned here";
      troubles.push_back(
          fmt::format("the calls on {} cannot be tuned: {}", call.deviceName(), error.what()));
    }
    devices.emplace(call.deviceName(), std::move(device));
  }
  if (!troubles.empty() && troubles.size() == devices.size()) {
    throw Error("{}", fmt::join(troubles, "\n"));
  }
  for (const std::string& trouble : troubles) observer.notice(trouble);
  return devices;
}

// A single library file is for one device: the one that it already has, or else the one that takes
// most of the program's time.
void assignLibraries(DevicesByName& devices, const std::vector<ProgramCall>& calls,
                     const LibraryPlace& place, Observer& observer) {
  const auto& [path, isFolder, isDefault] = place;
  const PackedLibrary named = isFolder ? PackedLibrary{} : libraryOrEmpty(path);
  std::map<std::string, double> weights;
  for (const ProgramCall& call : calls) {
    const DeviceWork& device = devices.at(call.deviceName());
    const bool fits = named.architecture.empty() ||
                      (named.architecture == device.info.target.architecture &&
                       (named.deviceName.empty() || named.deviceName == device.info.name));
    if (device.refusal.empty() && fits) weights[device.info.name] += call.weight;
  }
  const auto heaviest = std::ranges::max_element(weights, {}, [](auto& one) { return one.second; });
  for (auto& [name, device] : devices) {
    if (!device.refusal.empty()) continue;
    if (weights.empty()) {
      throw InputError(
          "{} is for {} ({}), but the program multiplies on {}; give another name with -o",
          path.string(), named.deviceName, named.architecture, name);
    }
    if (!isFolder && name != heaviest->first) {
      device.refusal = "the library is for another device; -o can name a folder";
      continue;
    }
    device.file = isFolder ? libraryIn(path, device.info) : path;
    checkOutput(device.file, {});
    device.library = libraryOrEmpty(device.file);
    if (!device.library.problems.empty() && device.library.verdicts.empty()) {
      observer.notice(fmt::format(
          "{} has no verdicts yet. Once it has, shims take only the calls that were timed and won",
          device.file.string()));
    }
  }
}

}  // namespace

DevicesByName devicesOf(const std::vector<ProgramCall>& calls, const LibraryPlace& place,
                        const WorkerOptions& options, Observer& observer) {
  DevicesByName devices = findDevices(calls, options, observer);
  assignLibraries(devices, calls, place, observer);
  return devices;
}

}  // namespace gemmtune
