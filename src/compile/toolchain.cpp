#include "compile/toolchain.h"

#include <cstdlib>

#include "base/error.h"

namespace gemmtune {
namespace {

std::string versionOf(Command program) {
  program.emplace_back("--version");
  const CommandResult result = runCommand(program, Seconds(60));
  const std::string firstLine = result.output.substr(0, result.output.find('\n'));
  if (result.failure) throw Error("{}", firstLine.empty() ? *result.failure : firstLine);
  return firstLine;
}

Toolchain hostToolchain(const Target& target) {
  const char* chosen = std::getenv("GEMMTUNE_CXX");
  Toolchain toolchain{.prelude = "#include \"kernels/source/prelude_cpu.h\"\n",
                      .program = {chosen != nullptr && *chosen != 0 ? chosen : "c++"},
                      .flags = {"-std=c++17", "-O2", "-ffp-contract=fast", "-fno-exceptions",
                                "-fwrapv", "-fopenmp-simd", "-fno-trapping-math",
                                "-fvisibility=hidden", "-fPIC", "-shared", "-s"}};
  // Not -march=native: the binary must need no more than its target's name says.
  if (target.architecture == "avx512") {
    toolchain.flags.insert(toolchain.flags.end(), {"-mavx512f", "-mavx512bw", "-mavx512vl"});
  }
  if (target.architecture.starts_with("avx")) {
    toolchain.flags.insert(toolchain.flags.end(), {"-mavx2", "-mfma"});
  }
  try {
    toolchain.version = versionOf(toolchain.program);
  } catch (const Error& error) {
    throw Error(
        "CPU kernels need a C++ compiler: {}. Install g++ or clang, or name one in GEMMTUNE_CXX",
        error.what());
  }
  return toolchain;
}

}  // namespace

Toolchain findToolchain(const Target& target, const std::filesystem::path& engine) {
  if (target.backend == Backend::Cpu) return hostToolchain(target);
  if (target.backend == Backend::Hip) throw Error("gemmtune cannot compile for AMD GPUs yet");
  const Command program{engine, "nvrtc"};
  return {.prelude = "#include \"kernels/source/prelude_cuda.h\"\n",
          .program = program,
          // Hopper's own instructions need the suffix.
          .flags = {"--arch", target.architecture + (target.computeCapability == 90 ? "a" : "")},
          .version = versionOf(program)};
}

}  // namespace gemmtune
