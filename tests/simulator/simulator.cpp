#include "simulator/simulator.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "gemm/kernel_arguments.h"
#include "simulator/address_sanitizer.h"
#include "simulator/cluster.h"
#include "simulator/matrix_units.h"
#include "support/forwarding_device.h"
#include "support/sandbox.h"

namespace gemmtune::test {
namespace {

constexpr int kLargestCluster = 8;

std::mutex faultMutex;
std::string firstFault;

void reportFault(const std::string& fault) {
  if (fault.empty()) return;
  const std::scoped_lock lock(faultMutex);
  if (firstFault.empty()) firstFault = fault;
}

// The launch that this thread is making. The CPU device does not pass it on to a kernel.
thread_local Grid launchedGrid;

class SimulatedKernel : public LoadedKernel {
 public:
  explicit SimulatedKernel(std::unique_ptr<LoadedKernel> onCpu) : onCpu_(std::move(onCpu)) {}

  void launch(const Grid& grid, const void* arguments, void* stream) const override {
    launchedGrid = grid;
    // The process could not map the stacks of a cluster for each of many cores.
    if (grid.cluster > 1) launchedGrid.threadLimit = std::max(kLargestCluster / grid.cluster, 1);
    onCpu_->launch(launchedGrid, arguments, stream);
    launchedGrid = {};
  }

 private:
  std::unique_ptr<LoadedKernel> onCpu_;
};

class SimulatedDevice : public ForwardingDevice {
 public:
  explicit SimulatedDevice(std::unique_ptr<Device> cpu)
      : ForwardingDevice(*cpu), cpu_(std::move(cpu)) {}

  std::unique_ptr<LoadedKernel> load(std::string_view binary, const char* entry,
                                     BlockShape shape) override {
    return std::make_unique<SimulatedKernel>(cpu_->load(binary, entry, shape));
  }

 private:
  std::unique_ptr<Device> cpu_;
};

// Throws Error if a GPU's driver would refuse the launch.
void simulateLaunch(const CpuLaunch& launch, int lanes, int wave, SimulatedLane lane) {
  const int cluster = launchedGrid.cluster;
  if (launch.threads != lanes) throw Error("it was compiled for another lane count");
  if (lanes > simulation::kMostLanes || launch.sharedBytes > simulation::kMostSharedBytes) {
    throw Error("a block of {} threads and {} shared bytes", lanes, launch.sharedBytes);
  }
  if (cluster < 1 || cluster > kLargestCluster || launch.blocks % cluster != 0) {
    throw Error("{} blocks in clusters of {}", launch.blocks, cluster);
  }
  std::array<simulation::EncodedMap, std::tuple_size_v<decltype(Grid::maps)>> maps;
  std::ranges::transform(launchedGrid.maps, maps.begin(),
                         [](const TensorMap& map) { return simulation::EncodedMap(map); });
  const simulation::KernelLaunch kernel{
      lane, launch.arguments, maps.data(), launch.blocks, cluster, lanes, wave, launch.sharedBytes};
  CpuLaunch ofClusters = launch;
  ofClusters.arguments = &kernel;
  ofClusters.blocks /= cluster;
  launch.parallelFor(&ofClusters, [](const CpuLaunch* self, Index number, int /*worker*/) {
    reportFault(runCluster(*static_cast<const simulation::KernelLaunch*>(self->arguments), number));
  });
}

}  // namespace

Toolchain simulatorToolchain(const Target& target) {
  Toolchain toolchain = findToolchain(Target::named("plain"), enginePath());
  toolchain.prelude =
      fmt::format("#define GEMMTUNE_SIMULATED_WAVE {}\n", target.waveSize) +
      fmt::format("#define GEMMTUNE_SIMULATED_CAPABILITY {}\n", target.computeCapability) +
      builtinsOf(target.architecture) +
      "#include \"gemm/kernel_arguments.h\"\n#include <simulator/prelude.h>\n";
  toolchain.flags.insert(toolchain.flags.end(),
                         {"-Itests", "-O1", "-fno-strict-aliasing", "-fsanitize=alignment",
                          "-nostdlib", "-Wno-psabi"});
  if (hasAddressSanitizer()) {
    // A lane's stack is not watched: the sanitizer is not told when lanes switch.
    const bool clang = toolchain.version.find("clang") != std::string::npos;
    toolchain.flags.insert(toolchain.flags.end(),
                           {"-O0", "-fsanitize=address", clang ? "-mllvm" : "--param",
                            clang ? "-asan-stack=0" : "asan-stack=0"});
  }
  return toolchain;
}

std::unique_ptr<Device> openSimulator() {
  return std::make_unique<SimulatedDevice>(openDevice({}));
}

std::string takeSimulatorFault() {
  const std::scoped_lock lock(faultMutex);
  return std::exchange(firstFault, {});
}

}  // namespace gemmtune::test

void gemmtune_simulate_launch(const gemmtune::CpuLaunch* launch, int lanes, int wave,
                              SimulatedLane lane) {
  try {
    gemmtune::test::simulateLaunch(*launch, lanes, wave, lane);
  } catch (const gemmtune::Error& error) {
    gemmtune::test::reportFault(error.what());
  }
}
