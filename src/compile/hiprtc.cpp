#include "compile/hiprtc.h"

#include "base/error.h"

#ifdef GEMMTUNE_WITH_HIP

#include <dlfcn.h>
#include <hip/hiprtc.h>

#include <filesystem>

#include "base/shared_library.h"

namespace gemmtune {
namespace {

// Early in ROCm 5 it was part of the runtime.
SharedLibrary loadHiprtc() {
  return loadRocmLibrary(
      {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libamdhip64.so.5"});
}

}  // namespace

// hiprtcVersion does not tell releases apart, and the runtime's call would start the GPU. The
// library's file is named for its release.
std::string hiprtcVersionText() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(GEMMTUNE_IMPORT(loadHiprtc(), hiprtcCompileProgram)), &library);
  const std::string file = std::filesystem::canonical(library.dli_fname).filename();
  const size_t suffix = file.find(".so.");
  return "hiprtc " + (suffix == std::string::npos ? file : file.substr(suffix + 4));
}

std::string compileWithHiprtc(const std::string& source, const std::vector<std::string>& flags) {
  const SharedLibrary library = loadHiprtc();
  const auto require = [&](hiprtcResult result, std::string_view log = "") {
    if (result == HIPRTC_SUCCESS) return;
    throw Error("{}{}", log, GEMMTUNE_IMPORT(library, hiprtcGetErrorString)(result));
  };
  hiprtcProgram program = nullptr;
  require(GEMMTUNE_IMPORT(library, hiprtcCreateProgram)(&program, source.c_str(), "kernel.hip", 0,
                                                        nullptr, nullptr));
  const std::shared_ptr<hiprtcProgram> owner(&program,
                                             GEMMTUNE_IMPORT(library, hiprtcDestroyProgram));
  const auto fetch = [&](auto* getSize, auto* get) {
    size_t size = 0;
    require(getSize(program, &size));
    std::string bytes(size, '\0');
    if (size > 0) require(get(program, bytes.data()));
    return bytes;
  };

  std::vector<const char*> options;
  options.reserve(flags.size());
  for (const std::string& flag : flags) options.push_back(flag.c_str());
  const hiprtcResult result = GEMMTUNE_IMPORT(library, hiprtcCompileProgram)(
      program, static_cast<int>(options.size()), options.data());
  const std::string log = fetch(GEMMTUNE_IMPORT(library, hiprtcGetProgramLogSize),
                                GEMMTUNE_IMPORT(library, hiprtcGetProgramLog));
  require(result, std::string_view(log).substr(0, log.find('\0')));
  return fetch(GEMMTUNE_IMPORT(library, hiprtcGetCodeSize),
               GEMMTUNE_IMPORT(library, hiprtcGetCode));
}

}  // namespace gemmtune

#else

namespace gemmtune {

std::string hiprtcVersionText() { throw Error("no HIP headers were found for this build"); }

std::string compileWithHiprtc(const std::string& /*source*/,
                              const std::vector<std::string>& /*flags*/) {
  return hiprtcVersionText();
}

}  // namespace gemmtune

#endif
