#include "compile/toolchain.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/files.h"

namespace gemmtune {
namespace {

constexpr const char* kHipPrelude = "#include \"kernels/amd/prelude_hip.cuh\"\n";

std::string versionOf(Command program) {
  program.emplace_back("--version");
  const CommandResult result = runCommand(program, Seconds(60));
  const std::string firstLine = result.output.substr(0, result.output.find('\n'));
  if (result.failure) throw Error("{}", firstLine.empty() ? *result.failure : firstLine);
  return firstLine;
}

Toolchain hostToolchain(const Target& target) {
  const std::string chosen(environment("GEMMTUNE_CXX"));
  Toolchain toolchain{.prelude = "#include \"kernels/cpu/prelude_cpu.hpp\"\n",
                      .program = {chosen.empty() ? "c++" : chosen},
                      .flags = {"-std=c++17", "-O2", "-ffp-contract=fast", "-fno-exceptions",
                                "-fwrapv", "-fopenmp-simd", "-fno-trapping-math",
                                "-fvisibility=hidden", "-fPIC", "-shared", "-s"},
                      .noContraction = "-ffp-contract=off"};
  // -march=native is avoided, since the binary must need no more than its target's name says.
  if (target.architecture == "avx512") {
    toolchain.flags.insert(toolchain.flags.end(), {"-mavx512f", "-mavx512bw", "-mavx512vl"});
  }
  try {
    toolchain.version = versionOf(toolchain.program);
  } catch (const Error& error) {
    throw Error(
        "CPU kernels need a C++ compiler: {}. Install g++ or clang, or name one in GEMMTUNE_CXX",
        error.what());
  }
  if (target.architecture.starts_with("avx")) {
    // Intel's Skylake cores decode a loop afresh if one of its branches touches a 32-byte boundary.
    const std::string alignBranches = "-mbranches-within-32B-boundaries";
    const bool clang = toolchain.version.find("clang") != std::string::npos;
    toolchain.flags.insert(toolchain.flags.end(),
                           {"-mavx2", "-mfma", clang ? alignBranches : "-Wa," + alignBranches});
  }
  return toolchain;
}

// Only a trial shows whether the compiler knows its target and has its linker.
bool compilesAnEmptyKernel(const Toolchain& toolchain) {
  const TemporaryFolder folder;
  replaceFile(folder.path() / "empty.cpp",
              "extern \"C\" __attribute__((global)) void empty() {}\n");
  Command command = toolchain.program;
  command.insert(command.end(), toolchain.flags.begin(), toolchain.flags.end());
  command.insert(command.end(), {folder.path() / "empty.cpp", "-o", folder.path() / "empty.bin"});
  return !runCommand(command, Seconds(60)).failure;
}

// The code names no target features, such as xnack, and so loads however they are set. The version
// of code object that the installed ROCm writes is one that it loads.
Command amdFlags(const Target& target, const std::string& hiprtcVersion) {
  return {"--offload-arch=" + target.architecture, "-std=c++17", "-O3",
          hiprtcVersion.starts_with("hiprtc 5") ? "-mcode-object-version=4"
                                                : "-mcode-object-version=5"};
}

Toolchain hiprtcToolchain(const Command& program, const Command& flags,
                          const std::string& version) {
  Toolchain toolchain{.prelude = kHipPrelude,
                      .program = program,
                      .version = version,
                      .noContraction = "--flag=-ffp-contract=off"};
  for (const std::string& flag : flags) toolchain.flags.push_back("--flag=" + flag);
  return toolchain;
}

Toolchain hipClangToolchain(const std::string& program, const Command& flags) {
  // Without -fuse-cuid=none the binary would depend on its file's name.
  Toolchain toolchain{.prelude = kHipPrelude,
                      .program = {program},
                      .flags = {"-x", "hip", "--cuda-device-only", "-nogpuinc", "-nogpulib",
                                "--no-gpu-bundle-output", "-fuse-cuid=none"},
                      .version = versionOf({program}),
                      .noContraction = "-ffp-contract=off"};
  toolchain.flags.insert(toolchain.flags.end(), flags.begin(), flags.end());
  return toolchain;
}

// Returns the clang that the user names; else hiprtc, or one of the clangs that make installs for a
// GPU that the distribution's hiprtc does not know.
Toolchain amdToolchain(const Target& target, const std::filesystem::path& engine) {
  const std::string chosen(environment("GEMMTUNE_HIP_CLANG"));
  const bool named = !chosen.empty();
  std::vector<std::string> reasons;
  const auto works = [&](const Toolchain& toolchain) {
    if (compilesAnEmptyKernel(toolchain)) return true;
    reasons.push_back(toolchain.version + " fails on an empty kernel");
    return false;
  };

  const Command hiprtc{engine, "hiprtc"};
  std::string rocm;
  try {
    rocm = versionOf(hiprtc);
  } catch (const Error& error) {
    if (!named) reasons.push_back(fmt::format("hiprtc: {}", error.what()));
  }
  const Command flags = amdFlags(target, rocm);
  if (Toolchain own = hiprtcToolchain(hiprtc, flags, rocm); !named && !rocm.empty() && works(own))
    return own;
  for (const std::string& program :
       named ? Command{chosen} : Command{"clang++-22", "clang++-19", "clang++"}) {
    try {
      if (Toolchain clang = hipClangToolchain(program, flags); works(clang)) return clang;
    } catch (const Error& error) {
      if (named) reasons.push_back(fmt::format("GEMMTUNE_HIP_CLANG: {}", error.what()));
    }
  }
  throw Error(
      "no compiler for {} was found ({}). Install a ROCm, or a clang and its lld, that knows this "
      "GPU; GEMMTUNE_HIP_CLANG can name the clang",
      target.architecture, fmt::join(reasons, "; "));
}

}  // namespace

Toolchain findToolchain(const Target& target, const std::filesystem::path& engine) {
  if (target.backend == Backend::Cpu) return hostToolchain(target);
  if (target.backend == Backend::Hip) return amdToolchain(target, engine);
  return cudaToolchain(target, engine, RunsOn::AnyMachine);
}

Toolchain findToolchain(const DeviceInfo& device, const std::filesystem::path& engine) {
  if (device.target.backend != Backend::Cuda) return findToolchain(device.target, engine);
  return cudaToolchain(device.target, engine, RunsOn::ThisMachine);
}

}  // namespace gemmtune
