#include <fmt/core.h>

#include "base/error.h"
#include "cli/commands.h"

namespace gemmtune {
namespace {

struct DevicesOptions {
  bool onlyDefault = false;
  DeviceChoice device;
  bool json = false;
};

// Adds the device, or why it cannot be used. Returns false if it did not open.
bool look(DeviceId id, Json& devices, std::string& text) {
  std::optional<WorkerClient> worker;
  try {
    worker.emplace(id, workerOptions());
    const DeviceInfo& info = worker->info();
    const std::string compiler = findToolchain(info, workerOptions().engine).version;
    devices.push_back({{"device", id.text()},
                       {"usable", true},
                       {"name", info.name},
                       {"architecture", info.target.architecture},
                       {"units", info.units},
                       {"memory_bytes", info.memoryBytes},
                       {"driver", info.driver},
                       {"compiler", compiler}});
    text += fmt::format("{}: {:.1f} GiB, {}{}\n", describe(id, info),
                        static_cast<double>(info.memoryBytes) / (1 << 30),
                        info.driver.empty() ? "" : "driver for " + info.driver + ", ", compiler);
  } catch (const Error& error) {
    // Past the last GPU there is nothing to explain.
    if (!worker && id.index > 0) return false;
    devices.push_back({{"device", id.text()}, {"usable", false}, {"reason", error.what()}});
    text += worker ? fmt::format("{} cannot be used: {}\n", id.text(), error.what())
                   : fmt::format("{}\n", error.what());
  }
  return worker.has_value();
}

int devicesCommand(const DevicesOptions& options) {
  if (options.onlyDefault) {
    Console console;
    fmt::print("{}\n", openWorker(options.device, 0, console).device().text());
    return 0;
  }
  Json devices = Json::array();
  std::string text;
  look({}, devices, text);
  for (const Backend backend : {Backend::Cuda, Backend::Hip}) {
    for (int index = 0; look({backend, index}, devices, text);) ++index;
  }
  if (options.json) {
    printJson({{"devices", devices}});
  } else {
    fmt::print("{}", text);
  }
  return 0;
}

}  // namespace

void addDevicesCommand(CLI::App& app, Action& action) {
  const auto [devices, listing] =
      addCommand(app, action, "devices", "List what can be tuned here", devicesCommand);
  CLI::Option* onlyDefault =
      devices->add_flag("--default", listing->onlyDefault, "Only name the device that tune takes");
  addDevice(*devices, listing->device)->needs(onlyDefault);
  devices->add_flag("--json", listing->json, "Report in JSON")->excludes(onlyDefault);
}

}  // namespace gemmtune
