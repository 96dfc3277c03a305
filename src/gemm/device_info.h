#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/architecture.h"

namespace gemmtune {

enum class Backend { Cpu, Cuda, Hip };

// Returns "cpu", "cuda" or "hip".
std::string_view nameOf(Backend backend);

struct DeviceId {
  Backend backend = Backend::Cpu;
  int index = 0;

  // Throws InputError unless the text is cpu, cuda:N or hip:N.
  static DeviceId parse(std::string_view text);
  std::string text() const;
};

// What kernels are generated and compiled for.
struct Target {
  Backend backend = Backend::Cpu;
  std::string architecture;  // avx2, sm_90, gfx942
  // These describe a CPU's vector unit.
  int vectorBytes = 0;
  int vectorRegisters = 0;
  std::vector<std::string> extensions;  // instructions beyond the architecture's own
  // These describe a GPU.
  int waveSize = 0;
  int maxSharedBytes = 0;
  int maxThreadsPerUnit = 0;
  bool asynchronousCopies = false;
  int computeCapability = 0;  // NVIDIA's, such as 90

  // Throws InputError for a name that is no CPU vector unit, sm_NN or gfxNNN.
  static Target named(std::string_view architecture);

  // Returns false for every target but NVIDIA's.
  bool has(NvidiaFeature feature) const {
    return computeCapability != 0 && nvidiaArchitecture(computeCapability).has(feature);
  }
};

struct DeviceInfo {
  Target target;
  std::string name;
  std::string driver;
  int units = 1;  // CPU threads, or a GPU's compute units
  int64_t lastLevelCacheBytes = 0;
  int64_t memoryBytes = 0;
  std::string uniqueId;  // the same whichever index a process sees the device at
};

// Returns the SMs that clusters of over two blocks can use. A cluster must lie in one GPC, and an
// H100's hold 120 of its 132 SMs in groups of 4 or 8. Most GPCs have 16 or 18.
inline double unitsInClusters(int units, int clusterSize) {
  const int ofGpc = std::min(18 - 18 % clusterSize, 16);
  return 0.91 * units * ofGpc / 16;
}

}  // namespace gemmtune
