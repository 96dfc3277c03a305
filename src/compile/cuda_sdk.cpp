#include "compile/cuda_sdk.h"

#include "base/error.h"

#ifdef GEMMTUNE_WITH_CUDA

#include <cuda.h>
#include <nvrtc.h>

#include <array>
#include <cstdlib>
#include <filesystem>

namespace gemmtune {

SharedLibrary loadCudaLibrary(std::string_view name) {
  // CUDA 11's NVRTC is the one library whose name has a minor version.
  const int major = CUDA_VERSION / 1000;
  const std::string file =
      fmt::format("lib{}.so.{}{}", name, major, major == 11 && name == "nvrtc" ? ".2" : "");
  const char* home = std::getenv("CUDA_HOME");
  for (const std::filesystem::path root : {home != nullptr ? home : "", "/usr/local/cuda"}) {
    for (const char* folder : {"lib64", "lib"}) {
      if (!root.empty() && exists(root / folder / file)) return SharedLibrary(root / folder / file);
    }
  }
  try {
    return SharedLibrary(file);
  } catch (const Error& error) {
    throw Error("{}. Install the CUDA {} toolkit, or set CUDA_HOME to its folder", error.what(),
                major);
  }
}

std::string nvrtcVersionText() {
  int major = 0;
  int minor = 0;
  GEMMTUNE_IMPORT(loadCudaLibrary("nvrtc"), nvrtcVersion)(&major, &minor);
  return fmt::format("NVRTC {}.{}", major, minor);
}

std::string compileWithNvrtc(const std::string& source, const std::string& architecture) {
  const SharedLibrary library = loadCudaLibrary("nvrtc");
  const auto require = [&](nvrtcResult result, std::string_view log = "") {
    if (result == NVRTC_SUCCESS) return;
    throw Error("{}{}", log, GEMMTUNE_IMPORT(library, nvrtcGetErrorString)(result));
  };
  nvrtcProgram program = nullptr;
  require(GEMMTUNE_IMPORT(library, nvrtcCreateProgram)(&program, source.c_str(), "kernel.cu", 0,
                                                       nullptr, nullptr));
  const std::shared_ptr<nvrtcProgram> owner(&program,
                                            GEMMTUNE_IMPORT(library, nvrtcDestroyProgram));
  const auto fetch = [&](auto* getSize, auto* get) {
    size_t size = 0;
    require(getSize(program, &size));
    std::string bytes(size, '\0');
    require(get(program, bytes.data()));
    return bytes;
  };

  const std::string target = "--gpu-architecture=" + architecture;
  const std::array options{target.c_str(), "--std=c++17", "--device-as-default-execution-space"};
  const nvrtcResult result =
      GEMMTUNE_IMPORT(library, nvrtcCompileProgram)(program, options.size(), options.data());
  const std::string log = fetch(GEMMTUNE_IMPORT(library, nvrtcGetProgramLogSize),
                                GEMMTUNE_IMPORT(library, nvrtcGetProgramLog));
  require(result, std::string_view(log).substr(0, log.find('\0')));
  return fetch(GEMMTUNE_IMPORT(library, nvrtcGetCUBINSize),
               GEMMTUNE_IMPORT(library, nvrtcGetCUBIN));
}

}  // namespace gemmtune

#else

namespace gemmtune {
namespace {

[[noreturn]] void refuse() {
  throw Error("this build has no CUDA back end, because no CUDA headers were found for it");
}

}  // namespace

SharedLibrary loadCudaLibrary(std::string_view /*name*/) { refuse(); }
std::string nvrtcVersionText() { refuse(); }
std::string compileWithNvrtc(const std::string& /*source*/, const std::string& /*architecture*/) {
  refuse();
}

}  // namespace gemmtune

#endif
