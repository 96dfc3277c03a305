#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "base/error.h"
#include "compile/cuda_sdk.h"
#include "compile/toolchain.h"
#include "gemm/architecture.h"

namespace gemmtune {
namespace {

std::string cudaReleaseText(int release) {
  return fmt::format("{}.{}", release / 1000, release % 1000 / 10);
}

// A driver loads the kernels of every release up to the end of its own major one.
bool driverRuns(int driver, int release) { return driver == 0 || release / 1000 <= driver / 1000; }

std::string cudaToInstall(const Target& target, int driver) {
  const NvidiaArchitecture row = nvidiaArchitecture(target.computeCapability);
  const int oldest = row.oldestCuda;
  if (oldest == 0) return fmt::format("Install a CUDA toolkit that knows {}", target.architecture);
  const bool droppedBy13 = row.lastCuda != 0 && row.lastCuda < 13000;
  const int release = oldest >= 13000 || (driver >= 13000 && !droppedBy13) ? 13000 : 12090;
  std::string advice = fmt::format(
      "{0} needs CUDA {1} {2}. Install CUDA {3} (from NVIDIA's apt repository, cuda-nvrtc-dev-{4} "
      "cuda-cudart-dev-{4} cuda-nvcc-{4} libcublas-dev-{4})",
      target.architecture, cudaReleaseText(oldest),
      row.lastCuda != 0 ? "to " + cudaReleaseText(row.lastCuda) : "or later",
      cudaReleaseText(release), release == 13000 ? "13-0" : "12-9");
  if (!driverRuns(driver, release)) {
    advice += fmt::format(" and NVIDIA's driver {} or later", release == 13000 ? 580 : 525);
  }
  if (!environment("CUDA_HOME").empty()) advice += ", and set CUDA_HOME to its folder";
  return advice;
}

Toolchain toolchainOf(const Nvrtc& nvrtc, const Target& target,
                      const std::filesystem::path& engine) {
  return {.prelude = "#include \"kernels/common/prelude_cuda.cuh\"\n",
          .program = {engine, "nvrtc", "--library", nvrtc.file},
          .flags = {"--arch", target.architecture +
                                  std::string(nvidiaArchitecture(target.computeCapability).suffix)},
          .version = "NVRTC " + cudaReleaseText(nvrtc.release),
          .build = fmt::format("{} {}", file_size(nvrtc.file),
                               last_write_time(nvrtc.file).time_since_epoch().count())};
}

}  // namespace

Toolchain cudaToolchain(const Target& target, const std::filesystem::path& engine, RunsOn runsOn) {
  const int capability = target.computeCapability;
  const int driver = cudaDriverRelease();
  const bool here = runsOn == RunsOn::ThisMachine;
  const std::string advice = cudaToInstall(target, here ? driver : 0);

  std::optional<Nvrtc> forOtherDrivers;
  std::vector<std::string> reasons;
  std::set<std::filesystem::path> seen;
  for (const std::string& file : cudaLibraryFiles("nvrtc")) {
    const CommandResult answer =
        runCommand({engine, "nvrtc", "--library", file, "--version"}, Seconds(60));
    if (answer.failure) {
      const std::string line = answer.output.substr(0, answer.output.find('\n'));
      // Bare names are only guesses at the system's libraries, so a missing one is not reported.
      if (!line.starts_with(file + ":") || file.find('/') != std::string::npos) {
        reasons.push_back(line.empty() ? fmt::format("{}: {}", file, *answer.failure) : line);
      }
      continue;
    }
    const Nvrtc nvrtc = Nvrtc::parse(answer.output);
    if (!seen.insert(weakly_canonical(nvrtc.file)).second) continue;
    const std::string name =
        fmt::format("NVRTC {} ({})", cudaReleaseText(nvrtc.release), nvrtc.file.string());
    if (std::ranges::count(nvrtc.capabilities, capability) == 0 ||
        nvrtc.release < nvidiaArchitecture(capability).oldestCuda) {
      reasons.push_back(fmt::format("{} cannot compile for {}", name, target.architecture));
    } else if (driverRuns(driver, nvrtc.release)) {
      return toolchainOf(nvrtc, target, engine);
    } else {
      reasons.push_back(fmt::format("{} needs a driver for CUDA {}, and this one is for CUDA {}",
                                    name, nvrtc.release / 1000, cudaReleaseText(driver)));
      if (!forOtherDrivers) forOtherDrivers = nvrtc;
    }
  }
  if (forOtherDrivers && !here) return toolchainOf(*forOtherDrivers, target, engine);
  if (reasons.empty()) reasons.emplace_back("no NVRTC was found");
  throw Error("{}. {}", fmt::join(reasons, "; "), advice);
}

}  // namespace gemmtune
